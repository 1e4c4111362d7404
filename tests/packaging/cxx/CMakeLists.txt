# A game that compiles Lua's sources as C++, and has Lodestate in a folder.
cmake_minimum_required(VERSION 3.21)
project(game CXX)

file(GLOB lua_sources ${LUA_SOURCES}/*.c)
list(FILTER lua_sources EXCLUDE REGEX "/luac?\\.c$")
set(host ${LODESTATE}/tests/packaging/sandbox.c)
set_source_files_properties(${lua_sources} ${host} PROPERTIES LANGUAGE CXX)
add_library(game_lua STATIC ${lua_sources})
target_include_directories(game_lua PUBLIC ${LUA_SOURCES})

set(LODESTATE_LUA_TARGET game_lua)
set(LODESTATE_LUA_IS_CXX ON)
add_subdirectory(${LODESTATE} lodestate)

add_executable(sandbox ${host})
target_link_libraries(sandbox PRIVATE lodestate::lua game_lua)
