# A game that has a Lua target of its own, and takes Lodestate from a git URL.
cmake_minimum_required(VERSION 3.24)
project(game C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(LUA REQUIRED IMPORTED_TARGET lua5.4)
add_library(game_lua ALIAS PkgConfig::LUA)

include(FetchContent)
set(LODESTATE_LUA_TARGET game_lua)
FetchContent_Declare(lodestate GIT_REPOSITORY ${LODESTATE_URL} GIT_TAG main)
FetchContent_MakeAvailable(lodestate)

add_executable(wolves ${EXAMPLES}/host/main.c)
target_link_libraries(wolves PRIVATE lodestate::lua game_lua)

add_executable(turret ${EXAMPLES}/engine/main.c)
target_link_libraries(turret PRIVATE lodestate::engine)

enable_testing()
