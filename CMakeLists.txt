cmake_minimum_required(VERSION 3.21)

file(STRINGS src/lodestate.h version REGEX "^#define LODE_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(lodestate VERSION ${version} LANGUAGES C
        DESCRIPTION "A state machine runtime for games")

option(LODESTATE_LUA "Build the Lua binding" ON)
option(LODESTATE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
set(LODESTATE_LUA_PACKAGE lua5.4 CACHE STRING "The pkg-config name of the Lua to build for")

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/development.cmake)
endif()

add_library(lodestate_engine src/engine.c)
add_library(lodestate::engine ALIAS lodestate_engine)
set_target_properties(lodestate_engine PROPERTIES OUTPUT_NAME lodestate C_STANDARD 11
                      POSITION_INDEPENDENT_CODE ON)
target_include_directories(lodestate_engine PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
target_link_libraries(lodestate_engine PRIVATE $<$<BOOL:${UNIX}>:m>)

if(LODESTATE_LUA)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(LODESTATE_FOUND_LUA REQUIRED ${LODESTATE_LUA_PACKAGE})
  add_library(lodestate_module MODULE src/binding/core.c)
  set_target_properties(lodestate_module PROPERTIES PREFIX "" OUTPUT_NAME core C_STANDARD 11
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lodestate)
  target_include_directories(lodestate_module SYSTEM PRIVATE ${LODESTATE_FOUND_LUA_INCLUDE_DIRS})
  target_link_libraries(lodestate_module PRIVATE $<$<BOOL:${UNIX}>:m>)
  target_compile_options(lodestate_module PRIVATE $<$<PLATFORM_ID:Linux>:-fno-plt>)
endif()

if(LODESTATE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
