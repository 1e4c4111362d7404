# Every test is found by its file's name: engine/NAME_test.c is the test engine/NAME, and
# lua/NAME_spec.lua is lua/NAME. All run from the root of the checkout.

find_package(Threads REQUIRED)

add_library(check_library INTERFACE)
target_compile_options(check_library INTERFACE
                       $<$<C_COMPILER_ID:Clang>:-Wno-gnu-zero-variadic-macro-arguments>)
if(WIN32)
  target_include_directories(check_library INTERFACE packaging/windows)
else()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check)
  target_link_libraries(check_library INTERFACE PkgConfig::CHECK)
endif()

# Building nothing makes CMake look for new files.
add_custom_target(find_tests)

# FOLDER/NAME_SUFFIX.c becomes the target FOLDER_NAME_SUFFIX. A / in NAME becomes _.
function(add_programs folder suffix)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${folder}
       ${folder}/*_${suffix}.c)
  add_custom_target(${folder}_programs)
  set(programs "")
  foreach(source IN LISTS sources)
    string(REGEX REPLACE "\\.c$" "" program ${source})
    string(REPLACE / _ file_name ${program})
    set(target ${folder}_${file_name})
    add_executable(${target} ${ARGN} ${folder}/${source})
    target_include_directories(${target} BEFORE PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(${target} PRIVATE lodestate::engine Threads::Threads m)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file_name}
                          RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
    add_dependencies(${folder}_programs ${target})
    list(APPEND programs ${program})
  endforeach()
  set(programs ${programs} PARENT_SCOPE)
endfunction()

# add_program_test(NAME ENVIRONMENT COMMAND...)
function(add_program_test name environment)
  if(CMAKE_HOST_UNIX)
    set(runner ${CMAKE_CURRENT_SOURCE_DIR}/run_test)
  endif()
  add_test(NAME ${name} COMMAND ${runner} ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77
                       ENVIRONMENT "${environment}")
endfunction()

function(add_check_tests folder)
  add_programs(${folder} test)
  foreach(program IN LISTS programs)
    string(REGEX REPLACE "(.*)_test$" "${folder}/\\1" name ${program})
    string(REPLACE / _ target ${folder}_${program})
    target_link_libraries(${target} PRIVATE check_library ${ARGN})
    # The libraries are what is tested. To optimise the tests too would take longer than to run them.
    target_compile_options(${target} PRIVATE $<$<C_COMPILER_ID:GNU,Clang,AppleClang>:-O0>)
    # Only a hang is a failure of time, and CTest watches for that.
    add_program_test(${name} CK_TIMEOUT_MULTIPLIER=0 ${CMAKE_CROSSCOMPILING_EMULATOR}
                     $<TARGET_FILE:${target}>)
  endforeach()
endfunction()

add_check_tests(engine)
add_programs(bench bench EXCLUDE_FROM_ALL)
set(benchmarks ${programs})

if(LODESTATE_SANITIZE MATCHES "fuzzer")
  add_programs(fuzz fuzz)
  foreach(program IN LISTS programs)
    target_link_options(fuzz_${program} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()

if(NOT LODESTATE_LUA)
  return()
endif()

add_library(lua_library INTERFACE)
target_include_directories(lua_library SYSTEM INTERFACE ${lua_includes})
target_link_libraries(lua_library INTERFACE ${lua_libraries})
add_check_tests(binding lodestate::lua lua_library)
foreach(program IN LISTS benchmarks)
  string(REPLACE / _ target bench_${program})
  target_link_libraries(${target} PRIVATE lodestate::lua lua_library)
endforeach()

find_program(LODESTATE_LUA_PROGRAM NAMES ${LODESTATE_LUA_PACKAGE} lua REQUIRED)
find_program(LODESTATE_BUSTED busted REQUIRED)
option(LODESTATE_BROWSERS "Try the inspector's page in browsers" ON)
if(NOT LODESTATE_BROWSERS)
  set(busted_options --filter-out=Chromium --filter-out=Firefox)
endif()

# bin/lua in the build folder is a Lua that finds this build of the module.
set(launcher "")
if(LODESTATE_SANITIZE MATCHES "address")
  # ASan must load first. LD_PRELOAD would also put it into every program that a test starts.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so OUTPUT_VARIABLE asan
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  execute_process(COMMAND ldd ${LODESTATE_LUA_PROGRAM} OUTPUT_VARIABLE libraries)
  string(REGEX MATCH "/[^ \t]*/ld-[^ ]*" loader "${libraries}")
  set(leaks "print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp")
  set(launcher "env 'LSAN_OPTIONS=${leaks}' ${loader} --preload ${asan} --argv0 \"$0\"")
endif()
set(lua ${PROJECT_BINARY_DIR}/bin/lua)
configure_file(lua.in ${lua} @ONLY)

set(environment "LUA='${lua}'" "LODESTATE='${lua}' '${PROJECT_SOURCE_DIR}/bin/lodestate'")

if(LODESTATE_BROWSERS AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/page/run.js)
  foreach(browser chromium firefox)
    add_program_test(page/${browser} "${environment}" node tests/page/run.js ${browser})
    set_tests_properties(page/${browser} PROPERTIES RESOURCE_LOCK browser)
  endforeach()
endif()

if(NOT LODESTATE_SANITIZE)
  # A game's script thread often has this much stack, as has the main thread on Windows.
  list(APPEND environment STACK_KB=1024)
endif()

file(GLOB_RECURSE specs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_spec.lua)
foreach(spec IN LISTS specs)
  string(REGEX REPLACE "_spec\\.lua$" "" name ${spec})
  add_program_test(${name} "${environment}" ${lua} ${LODESTATE_BUSTED} ${busted_options}
                   tests/${spec})
endforeach()
