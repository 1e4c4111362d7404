#include "expressions.c"
#include "layers.c"
#include "reading.c"
#include "wording.c"
