# Every test is found by its file's name: engine/NAME_test.c is the test engine/NAME, and
# lua/NAME_spec.lua is lua/NAME. All run from the root of the checkout.

find_package(Threads REQUIRED)

add_library(check_library INTERFACE)
if(WIN32)
  target_include_directories(check_library INTERFACE packaging/windows)
else()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
  target_link_libraries(check_library INTERFACE PkgConfig::CHECK)
endif()

# Building nothing makes CMake look for new files.
add_custom_target(find_tests)

function(add_programs folder suffix)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_${suffix}.c)
  set(programs "")
  foreach(source IN LISTS sources)
    get_filename_component(program ${source} NAME_WE)
    add_executable(${program} ${ARGN} ${source})
    target_include_directories(${program} BEFORE PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(${program} PRIVATE lodestate::engine Threads::Threads m)
    set_target_properties(${program} PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
    list(APPEND programs ${program})
  endforeach()
  add_custom_target(${folder}_programs)
  if(programs)
    add_dependencies(${folder}_programs ${programs})
  endif()
  set(programs ${programs} PARENT_SCOPE)
endfunction()

add_programs(engine test)
foreach(program IN LISTS programs)
  string(REGEX REPLACE "(.*)_test$" "engine/\\1" name ${program})
  target_link_libraries(${program} PRIVATE check_library)
  # Check's macros use an extension.
  target_compile_options(${program} PRIVATE
                         $<$<C_COMPILER_ID:Clang>:-Wno-gnu-zero-variadic-macro-arguments>)
  add_test(NAME ${name} COMMAND ${program} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  # Only a hang is a failure of time, and CTest watches for that.
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT CK_TIMEOUT_MULTIPLIER=0)
endforeach()

add_programs(bench bench EXCLUDE_FROM_ALL)

if(LODESTATE_SANITIZE MATCHES "fuzzer")
  add_programs(fuzz fuzz)
  foreach(program IN LISTS programs)
    target_link_options(${program} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()

if(NOT LODESTATE_LUA)
  return()
endif()

find_program(LODESTATE_LUA_PROGRAM NAMES ${LODESTATE_LUA_PACKAGE} lua REQUIRED)
find_program(LODESTATE_BUSTED busted REQUIRED)

# bin/lua in the build folder is a Lua that finds this build of the module.
set(launcher "")
if(LODESTATE_SANITIZE MATCHES "address")
  # ASan must load first. LD_PRELOAD would also put it into every program that a test starts.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so OUTPUT_VARIABLE asan
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  execute_process(COMMAND ldd ${LODESTATE_LUA_PROGRAM} OUTPUT_VARIABLE libraries)
  string(REGEX MATCH "/[^ \t]*/ld-[^ ]*" loader "${libraries}")
  set(launcher "${loader} --preload ${asan} --argv0 \"$0\"")
endif()
set(lua ${PROJECT_BINARY_DIR}/bin/lua)
configure_file(lua.in ${lua} @ONLY)

file(GLOB_RECURSE specs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_spec.lua)
foreach(spec IN LISTS specs)
  string(REGEX REPLACE "_spec\\.lua$" "" name ${spec})
  add_test(NAME ${name} COMMAND ${lua} ${LODESTATE_BUSTED} tests/${spec}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
                       "LUA='${lua}';LODESTATE='${lua}' '${PROJECT_SOURCE_DIR}/bin/lodestate'")
endforeach()
