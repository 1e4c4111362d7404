#include "explain.c"
#include "rank.c"
#include "why.c"
#include "why_text.c"
