# Builds the library with cargo, and installs it with its headers and its CMake and pkg-config files.
cmake_minimum_required(VERSION 3.21)
project(Revenant VERSION 0.1.0 LANGUAGES C)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

find_program(CARGO cargo REQUIRED)
set(REVENANT_CARGO_PROFILE release CACHE STRING "The cargo profile: release or dev")
set(REVENANT_CARGO_SELECTION --package=revenant-c CACHE STRING "What cargo is to build")
set(REVENANT_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")

string(REGEX REPLACE "^dev$" debug profile_folder ${REVENANT_CARGO_PROFILE})
set(built "${REVENANT_CARGO_TARGET_DIR}/${profile_folder}")
set(static_name ${CMAKE_STATIC_LIBRARY_PREFIX}revenant_c${CMAKE_STATIC_LIBRARY_SUFFIX})
set(shared_name ${CMAKE_SHARED_LIBRARY_PREFIX}revenant_c${CMAKE_SHARED_LIBRARY_SUFFIX})

# What Rust's standard library and the QUIC transport need, in a program that links statically.
if(WIN32)
    set(system_libraries ws2_32 bcrypt crypt32 ntdll userenv)
elseif(APPLE)
    set(system_libraries "-framework Security" "-framework CoreFoundation")
else()
    set(system_libraries -lpthread -ldl -lm)
endif()

# cargo knows what is out of date, so this always runs.
add_custom_target(revenant_cargo ALL
    COMMAND "${CARGO}" build --locked ${REVENANT_CARGO_SELECTION} --profile ${REVENANT_CARGO_PROFILE}
            --target-dir "${REVENANT_CARGO_TARGET_DIR}"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    USES_TERMINAL VERBATIM)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Revenant)
set(flecs_folder ${CMAKE_INSTALL_DATADIR}/revenant/flecs)
configure_package_config_file(cmake/RevenantConfig.cmake.in RevenantConfig.cmake
    INSTALL_DESTINATION ${cmake_folder}
    PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR flecs_folder)
write_basic_package_version_file(RevenantConfigVersion.cmake COMPATIBILITY SameMajorVersion)

# The prefix is found from the file's own place, so an installed tree can be moved.
file(RELATIVE_PATH up_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
list(JOIN system_libraries " " system_flags)
configure_file(cmake/revenant.pc.in revenant.pc @ONLY)

install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY flecs/ DESTINATION ${flecs_folder} OPTIONAL FILES_MATCHING PATTERN *.c PATTERN *.h)
install(FILES "${built}/${static_name}" "${built}/${shared_name}" TYPE LIB)
if(WIN32)
    install(FILES "${built}/${shared_name}.lib" TYPE LIB OPTIONAL)
endif()
install(FILES "${PROJECT_BINARY_DIR}/RevenantConfig.cmake" "${PROJECT_BINARY_DIR}/RevenantConfigVersion.cmake"
    DESTINATION ${cmake_folder})
install(FILES "${PROJECT_BINARY_DIR}/revenant.pc" DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
