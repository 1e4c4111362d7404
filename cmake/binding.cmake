# The Lua binding in its two forms: lodestate::lua for hosts, and modules for `require`.

if(LODESTATE_LUA_TARGET)
  set(lua_includes $<TARGET_PROPERTY:${LODESTATE_LUA_TARGET},INTERFACE_INCLUDE_DIRECTORIES>)
  set(lua_libraries ${LODESTATE_LUA_TARGET})
else()
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND AND NOT LUA_INCLUDE_DIR)
    pkg_check_modules(LODESTATE_FOUND_LUA QUIET ${LODESTATE_LUA_PACKAGE})
  endif()
  if(LODESTATE_FOUND_LUA_FOUND AND NOT LUA_INCLUDE_DIR)
    set(lua_includes ${LODESTATE_FOUND_LUA_INCLUDE_DIRS})
    set(lua_libraries ${LODESTATE_FOUND_LUA_LINK_LIBRARIES})
  else()
    # Another Lua will do for the default, but not for one that was asked for by name.
    if(LODESTATE_LUA_PACKAGE STREQUAL "lua5.4" OR LUA_INCLUDE_DIR)
      find_package(Lua QUIET)
    endif()
    if(NOT LUA_INCLUDE_DIR)
      message(FATAL_ERROR "Lodestate did not find ${LODESTATE_LUA_PACKAGE}. Set "
              "LODESTATE_LUA_PACKAGE, LODESTATE_LUA_TARGET or LUA_INCLUDE_DIR, or set "
              "LODESTATE_LUA to OFF for the engine alone.")
    endif()
    set(lua_includes ${LUA_INCLUDE_DIR})
    set(lua_libraries ${LUA_LIBRARIES})
  endif()
endif()

# Lua's functions come from the host, since a second copy of Lua corrupts the first. Only a DLL
# has to name where they are.
function(lodestate_use_lua target)
  target_include_directories(${target} SYSTEM PRIVATE ${lua_includes})
  get_target_property(type ${target} TYPE)
  if(WIN32 AND NOT type STREQUAL "STATIC_LIBRARY")
    target_link_libraries(${target} PRIVATE ${lua_libraries})
  elseif(APPLE AND NOT type STREQUAL "STATIC_LIBRARY")
    target_link_options(${target} PRIVATE -undefined dynamic_lookup)
  endif()
endfunction()

file(GLOB_RECURSE library_scripts CONFIGURE_DEPENDS lua/lodestate/*.lua)
list(FILTER library_scripts EXCLUDE REGEX "/lua/lodestate/(cli|types)/")
set(generated ${PROJECT_BINARY_DIR}/generated)
add_custom_command(OUTPUT ${generated}/library_scripts.h
                   COMMAND ${CMAKE_COMMAND} -DOUT=${generated} -P cmake/embed.cmake
                   WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                   DEPENDS cmake/embed.cmake ${library_scripts} VERBATIM)

lodestate_add_library(lua lodestate-lua src/binding/binding.c src/binding/open.c
                      ${generated}/library_scripts.h)
lodestate_use_lua(lodestate_lua)
target_include_directories(lodestate_lua PRIVATE ${generated})
target_link_libraries(lodestate_lua PUBLIC lodestate_engine)

foreach(source binding/core cli/terminal)
  get_filename_component(module ${source} NAME)
  add_library(lodestate_${module} MODULE ${on_demand} src/${source}.c)
  lodestate_use_lua(lodestate_${module})
  set_target_properties(lodestate_${module} PROPERTIES PREFIX "" OUTPUT_NAME ${module}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lodestate)
endforeach()
target_link_libraries(lodestate_core PRIVATE $<$<BOOL:${UNIX}>:m>)
target_compile_options(lodestate_core PRIVATE $<$<PLATFORM_ID:Linux>:-fno-plt>)
add_custom_target(lodestate_module DEPENDS lodestate_core lodestate_terminal)
