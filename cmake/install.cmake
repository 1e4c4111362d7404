# Installs the libraries for C hosts, with files for find_package and pkg-config.
# The module and the command are installed by LuaRocks.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lodestate)

# The .pc files find the prefix from where they are, so an installed tree can be moved.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})

function(lodestate_install target header pc_name pc_requires pc_libs)
  install(TARGETS ${target} EXPORT lodestate)
  install(FILES ${PROJECT_BINARY_DIR}/include/${header} TYPE INCLUDE)
  configure_file(cmake/lodestate.pc.in ${pc_name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${pc_name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

lodestate_install(lodestate_engine lodestate.h lodestate "" "-llodestate -lm")
if(LODESTATE_LUA)
  lodestate_install(lodestate_lua lodestate_lua.h lodestate-lua lodestate -llodestate-lua)
  if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    set_target_properties(lodestate_lua PROPERTIES INSTALL_RPATH $ORIGIN)
  endif()
endif()

install(EXPORT lodestate NAMESPACE lodestate:: FILE lodestate-config.cmake
        DESTINATION ${package_folder})
write_basic_package_version_file(lodestate-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/lodestate-config-version.cmake DESTINATION ${package_folder})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/lodestate)
