#include "file_reader.c"
#include "sources.c"
