#include "agent_restore.c"
#include "agent_save.c"
#include "methods.c"
#include "world_reload.c"
