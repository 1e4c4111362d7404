#include "bytes.c"
#include "reload.c"
#include "restore.c"
#include "save.c"
