#include "explain.c"
#include "why.c"
