/* Lua values as the engine's data: each is a numbered cell with a count of references. */
#ifndef LODE_BINDING_REFS_DATA_REFS_H
#define LODE_BINDING_REFS_DATA_REFS_H

#include "world_box.h"

/* After it, `count` calls of take_data cannot fail. */
BINDING void reserve_data(lua_State *L, int self, world_box *box, uint32_t count);

/* Pops a value. The caller has one reference to it, for drop_data. */
BINDING lode_data take_data(lua_State *L, int self, world_box *box);

/* reserve_data and take_data in one, for the value at `index`, which may be nil or absent. */
BINDING lode_data make_data(lua_State *L, int self, world_box *box, int index);
BINDING void drop_data(world_box *box, lode_data data);

/* It allocates nothing. A number or pointer of a C host becomes a number. */
BINDING void push_data(lua_State *L, int self, lode_data data);

/* The data's key in ANCHOR_DATA. 0 for a host's own data, and for a value that has been let go. */
BINDING uint32_t cell_of_data(const world_box *box, lode_data data);

/* These keep data in a table of the caller, for use after a finaliser may have let it go. */
BINDING void copy_data(lua_State *L, int self, int table, lode_data data);
BINDING void push_copied_data(lua_State *L, int table, lode_data data);

/* Hands the caller's reference to a list, which recall_lent_data drops. It is for a C host. */
BINDING void lend_data(world_box *box, lode_data data);
BINDING void recall_lent_data(world_box *box);

/* For refs.c. */
BINDING void on_retain_data(void *user, lode_data data);
BINDING void on_release_data(void *user, lode_data data);
BINDING void sweep_data(lua_State *L, int self, world_box *box);
BINDING void free_data_refs(world_box *box);

#endif
