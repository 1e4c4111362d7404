#include "sources.c"
