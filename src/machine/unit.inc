#include "reading.c"
#include "wording.c"
