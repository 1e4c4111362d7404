#include "agent_why.c"
#include "build.c"
#include "describe.c"
#include "machine.c"
