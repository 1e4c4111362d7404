/* Starting and stopping a recording. */
#include "trace.h"

void free_recorders(lode_world *world)
{
    (void)world;
}

void lode_world_note_error(lode_world *world, lode_agent handle, const char *message)
{
    (void)world;
    (void)handle;
    (void)message;
}
