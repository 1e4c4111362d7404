# The two C examples, built against an installed Lodestate.
cmake_minimum_required(VERSION 3.21)
project(embed C)

find_package(lodestate 0.1 REQUIRED)
find_package(Lua 5.4 EXACT REQUIRED)

add_executable(turret engine/main.c)
target_link_libraries(turret PRIVATE lodestate::engine)

add_executable(wolves host/main.c)
target_include_directories(wolves PRIVATE ${LUA_INCLUDE_DIR})
target_link_libraries(wolves PRIVATE lodestate::lua ${LUA_LIBRARIES})
