# cmake -DOUT=FOLDER -P cmake/embed.cmake
# Writes library_scripts.h: the library's Lua for src/binding/open.c. Each line is a string of its
# own, since MSVC limits the length of one.
cmake_minimum_required(VERSION 3.21)

get_filename_component(library ${CMAKE_CURRENT_LIST_DIR}/../lua/lodestate ABSOLUTE)
file(GLOB_RECURSE scripts RELATIVE ${library} ${library}/*.lua)
list(FILTER scripts EXCLUDE REGEX "^(cli|types)/")
set(embedded "/* Generated from lua/lodestate by cmake/embed.cmake. */\n")
set(entries "")
foreach(script IN LISTS scripts)
  file(READ ${library}/${script} lines)
  string(REGEX REPLACE "(/init)?\\.lua$" "" module lodestate/${script})
  string(REPLACE / . module ${module})
  string(MAKE_C_IDENTIFIER ${module} name)

  string(REPLACE "\r" "" lines "${lines}")
  string(REPLACE "\\" "\\\\" lines "${lines}")
  string(REPLACE "\"" "\\\"" lines "${lines}")
  string(REPLACE "?" "\\?" lines "${lines}") # no trigraphs
  string(REPLACE "\n" "\",\n\"" lines "${lines}")
  string(APPEND embedded "static const char *const lines_of_${name}[] = {\n\"${lines}\", NULL};\n")
  string(APPEND entries "{\"${module}\", \"@lodestate/${script}\", lines_of_${name}},\n")
endforeach()
string(APPEND embedded
       "static const library_script library_scripts[] = {\n${entries}{NULL, NULL, NULL}};\n")
file(WRITE ${OUT}/library_scripts.h "${embedded}")
