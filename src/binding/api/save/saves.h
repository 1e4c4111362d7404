/* Saving, restoring, reloading and rollback. The world or agent is at 1. */
#ifndef LODE_BINDING_API_SAVE_SAVES_H
#define LODE_BINDING_API_SAVE_SAVES_H

#include "../../call/call.h"

/* These add to the table of methods at the top. */
BINDING void put_agent_save_methods(lua_State *L);
BINDING void put_world_save_methods(lua_State *L);

BINDING int l_agent_save(lua_State *L);
BINDING int l_agent_restore(lua_State *L);
BINDING int l_world_save(lua_State *L);
BINDING int l_world_restore(lua_State *L);
BINDING int l_world_agent(lua_State *L);
BINDING int l_world_hash(lua_State *L);
BINDING int l_world_snapshot(lua_State *L);
BINDING int l_world_rewind(lua_State *L);
BINDING int l_world_reload(lua_State *L);

/* ---- table_writer.c ---- */

/* Pushes the save as a table. It must come straight from the engine, while its data is alive.
 * `copies` is an empty table for its own use. */
BINDING void push_saved_table(lua_State *L, int copies, const lode_layout *layout,
                              const void *save);
/* Sets each field of one table in another. It runs no finaliser. */
BINDING void copy_fields(lua_State *L, int from, int to);

/* ---- table_reader.c ---- */

/* These read the table at `index`, and push what keeps the result alive. Its data is still 0. */
BINDING const lode_save *read_save_table(lua_State *L, int index);
BINDING const lode_saved_world *read_saved_world_table(lua_State *L, int index);

/* `kept` is where that was pushed. Nothing may raise between these two. */
BINDING void make_saved_data(lua_State *L, world_box *box, int kept);
BINDING void drop_saved_data(lua_State *L, world_box *box, int kept);

/* ---- restore.c ---- */

/* Pushes the list of `{ agent, layer, what, name }`. NULL counts as no loss. */
BINDING void push_losses(lua_State *L, world_box *box, const lode_losses *lost);
/* Pushes `{ agents, lost }`. */
BINDING void push_loss_report(lua_State *L, world_box *box, size_t agents, const lode_losses *lost);

#endif
