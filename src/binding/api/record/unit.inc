#include "recording.c"
