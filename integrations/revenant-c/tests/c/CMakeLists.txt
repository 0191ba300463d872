# The tests of the C library, against an installed copy. check.sh runs them.
cmake_minimum_required(VERSION 3.21)
project(RevenantTests C)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)
enable_testing()

find_package(Revenant REQUIRED)
find_package(Python3 REQUIRED)

get_target_property(headers Revenant::shared INTERFACE_INCLUDE_DIRECTORIES)
add_custom_command(OUTPUT misuse.c
    COMMAND Python3::Interpreter "${PROJECT_SOURCE_DIR}/misuse.py" "${headers}/revenant.h" > misuse.c
    DEPENDS misuse.py "${headers}/revenant.h")

function(add_program name source library)
    add_executable(${name} ${source})
    target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
    target_link_libraries(${name} PRIVATE ${library})
    add_test(${name} ${name})
endfunction()

add_program(squares ../../examples/squares.c Revenant::static)
add_program(types types.c Revenant::shared)
add_program(match match.c Revenant::shared)
add_program(misuse misuse.c Revenant::shared)
