# cmake -DOUT=FOLDER -P cmake/embed.cmake
# Writes library_scripts.h: the library's Lua for src/binding/open.c. Each line is a string of its
# own, since MSVC limits the length of one.
cmake_minimum_required(VERSION 3.21)

file(GLOB scripts ${CMAKE_CURRENT_LIST_DIR}/../lua/lodestate/*.lua)
set(embedded "/* Generated from lua/lodestate by cmake/embed.cmake. */\n")
set(entries "")
foreach(script IN LISTS scripts)
  file(READ ${script} lines)
  if(lines MATCHES "(^|\n)---@meta")
    continue()
  endif()
  get_filename_component(stem ${script} NAME_WE)
  string(REGEX REPLACE "\\.init$" "" module lodestate.${stem})

  string(REPLACE "\r" "" lines "${lines}")
  string(REPLACE "\\" "\\\\" lines "${lines}")
  string(REPLACE "\"" "\\\"" lines "${lines}")
  string(REPLACE "?" "\\?" lines "${lines}") # no trigraphs
  string(REPLACE "\n" "\",\n\"" lines "${lines}")
  string(APPEND embedded "static const char *const lines_of_${stem}[] = {\n\"${lines}\", NULL};\n")
  string(APPEND entries "{\"${module}\", \"@lodestate/${stem}.lua\", lines_of_${stem}},\n")
endforeach()
string(APPEND embedded
       "static const library_script library_scripts[] = {\n${entries}{NULL, NULL, NULL}};\n")
file(WRITE ${OUT}/library_scripts.h "${embedded}")
