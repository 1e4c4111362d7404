#include "recorder.c"
