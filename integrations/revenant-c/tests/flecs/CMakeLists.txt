# Builds the flecs game, the tests and the manual's code against an installed Revenant.
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=<prefix> -DFLECS_DIR=<folder with flecs.c and flecs.h>
cmake_minimum_required(VERSION 3.21)
project(RevenantFlecsTests LANGUAGES C CXX)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(FLECS_DIR "" CACHE PATH "The folder with flecs.c and flecs.h")
find_package(Revenant REQUIRED)
find_package(Threads REQUIRED)
enable_testing()

# Only the addons that the module needs, and with flecs' asserts on.
add_library(flecs STATIC "${FLECS_DIR}/flecs.c")
target_include_directories(flecs SYSTEM PUBLIC "${FLECS_DIR}")
target_compile_definitions(flecs PUBLIC FLECS_CUSTOM_BUILD FLECS_CPP FLECS_LOG FLECS_META
    FLECS_MODULE FLECS_OS_API_IMPL FLECS_PIPELINE FLECS_SYSTEM FLECS_DEBUG)
target_link_libraries(flecs PUBLIC Threads::Threads m)

add_compile_options(-Wall -Wextra -Werror)

# The module is compiled once, for all the programs.
add_library(module STATIC)
target_compile_options(module PRIVATE -Wpedantic -Wshadow)
target_link_libraries(module PRIVATE Revenant::flecs PUBLIC Revenant::shared flecs)

set(game_folder "${PROJECT_SOURCE_DIR}/../../examples/flecs")
add_executable(ships "${game_folder}/main.cpp")
target_link_libraries(ships PRIVATE module)
add_test(NAME the_game_runs COMMAND ships)

add_executable(plain_c plain_c.c)
target_link_libraries(plain_c PRIVATE module)
add_test(NAME a_c_program_replicates_strings_vectors_and_bitmasks COMMAND plain_c)

# flecs' C++ header is slow to compile, so the claims are one translation unit.
set(claim_files game.cpp data.cpp ids.cpp lives.cpp prefabs.cpp step.cpp mistakes.cpp
    bad_input.cpp)
add_executable(claims main.cpp ${claim_files})
set_target_properties(claims PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(claims PRIVATE "${game_folder}")
target_link_libraries(claims PRIVATE module)
foreach(claim_file IN LISTS claim_files)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${claim_file})
    file(STRINGS ${claim_file} lines REGEX "^CLAIM\\(")
    foreach(line IN LISTS lines)
        string(REGEX REPLACE "^CLAIM\\(([a-z0-9_]+)\\).*" "\\1" claim "${line}")
        add_test(NAME ${claim} COMMAND claims ${claim})
    endforeach()
endforeach()

# The manual's C++ blocks, one after another, are one program.
set(page "${PROJECT_SOURCE_DIR}/../../docs/cpp-flecs.md")
if(NOT EXISTS "${page}")
    set(page "${PROJECT_SOURCE_DIR}/../../../../docs/cpp-flecs.md")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${page}")
file(READ "${page}" rest)
set(code "")
while(rest MATCHES "```cpp\n(.*)")
    set(rest "${CMAKE_MATCH_1}")
    string(FIND "${rest}" "```" end)
    string(SUBSTRING "${rest}" 0 ${end} block)
    string(APPEND code "${block}\n")
endwhile()
file(WRITE "${PROJECT_BINARY_DIR}/manual.new" "${code}")
configure_file("${PROJECT_BINARY_DIR}/manual.new" manual.cpp COPYONLY)
add_executable(manual "${PROJECT_BINARY_DIR}/manual.cpp")
target_link_libraries(manual PRIVATE module)
add_test(NAME the_manuals_code_runs COMMAND manual)
