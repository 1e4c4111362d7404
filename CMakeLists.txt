cmake_minimum_required(VERSION 3.21)

file(STRINGS src/lodestate.h version REGEX "^#define LODE_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(lodestate VERSION ${version} LANGUAGES C
        DESCRIPTION "A state machine runtime for games")

option(LODESTATE_LUA "Build the Lua binding" ON)
option(LODESTATE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(LODESTATE_INSTALL "Add the rules that install Lodestate" ${PROJECT_IS_TOP_LEVEL})
set(LODESTATE_LUA_PACKAGE lua5.4 CACHE STRING "The pkg-config name of the Lua to build for")
set(LODESTATE_LUA_TARGET "" CACHE STRING "The host's own Lua target, instead of a package")
option(LODESTATE_LUA_IS_CXX "That Lua is compiled as C++, so compile Lodestate as C++ too" OFF)
option(LODESTATE_FILES "Read files through the operating system" ON)

include(GNUInstallDirs)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/development.cmake)
else()
  set(on_demand EXCLUDE_FROM_ALL)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT LODESTATE_FILES)
  add_compile_definitions(LODE_NO_FILES)
endif()

# Such a Lua has mangled names, and its errors are exceptions, which pass through the engine too.
if(LODESTATE_LUA_IS_CXX)
  enable_language(CXX)
  if(NOT CMAKE_CXX_STANDARD)
    set(CMAKE_CXX_STANDARD 11)
  endif()
  set_source_files_properties(src/engine.c src/binding/binding.c src/binding/open.c
                              src/binding/core.c PROPERTIES LANGUAGE CXX)
  # By default MSVC assumes that an extern "C" function throws nothing.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/EHsc->)
endif()

# Everything but the public names is static, so exporting all symbols exports only those.
function(lodestate_add_library name file_name)
  add_library(lodestate_${name} ${on_demand} ${ARGN})
  add_library(lodestate::${name} ALIAS lodestate_${name})
  set_target_properties(lodestate_${name} PROPERTIES OUTPUT_NAME ${file_name} EXPORT_NAME ${name}
                        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                        WINDOWS_EXPORT_ALL_SYMBOLS ON)
  target_include_directories(lodestate_${name} PUBLIC
                             $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  if(UNIX)
    target_link_libraries(lodestate_${name} PRIVATE m)
  endif()
endfunction()

# A host sees these two, and not the rest of src. The first is joined with its parts.
set(root ${PROJECT_SOURCE_DIR})
include(cmake/expand.cmake)
expand(${root}/src/lodestate.h joined_header)
file(WRITE ${PROJECT_BINARY_DIR}/joined.h "${joined_header}")
configure_file(${PROJECT_BINARY_DIR}/joined.h include/lodestate.h COPYONLY)
file(GLOB header_parts src/lodestate.h src/public/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header_parts})
configure_file(src/lodestate_lua.h include/lodestate_lua.h COPYONLY)

lodestate_add_library(engine lodestate src/engine.c)

if(LODESTATE_LUA)
  include(cmake/binding.cmake)
endif()

if(LODESTATE_INSTALL)
  include(cmake/install.cmake)
endif()

if(LODESTATE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
