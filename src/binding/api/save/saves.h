/* Saving, restoring and reloading. */
#ifndef LODE_BINDING_API_SAVE_SAVES_H
#define LODE_BINDING_API_SAVE_SAVES_H

#include "../../refs/world_box.h"

/* Adds the methods of an agent to the table at the top. */
BINDING void put_agent_save_methods(lua_State *L);

/* Adds the methods of a world to the table at the top. */
BINDING void put_world_save_methods(lua_State *L);
BINDING int l_agent_save(lua_State *L);
BINDING int l_agent_restore(lua_State *L);
BINDING int l_world_reload(lua_State *L);

/* Reads the table at `index`, and pushes what keeps the result alive. Its data is not made yet. */
BINDING const lode_save *read_save_table(lua_State *L, int index);

/* `kept` is where that was pushed. Nothing may raise between these two. */
BINDING void make_saved_data(lua_State *L, world_box *box, int kept);
BINDING void drop_saved_data(lua_State *L, world_box *box, int kept);

#endif
