/* Keeping alive the Lua values that the engine refers to, and no longer. The engine's notices come
 * where Lua may not be touched, so they are listed and swept up afterwards. */
#include "../worlds.h"

bool grow_block(const world_box *box, void *block_field, size_t size, size_t new_size)
{
    void *block;
    memcpy((void *)&block, block_field, sizeof block);
    block = box->allocator.resize(box->allocator.user, block, size, new_size);
    if (block)
        memcpy(block_field, (const void *)&block, sizeof block);
    return block != NULL;
}

void free_block(const world_box *box, void *block, size_t size)
{
    if (block)
        box->allocator.resize(box->allocator.user, block, size, 0);
}

void push_anchors(lua_State *L, int self)
{
    if (compat_length(L, self) == sizeof(agent_ref))
        lua_getmetatable(L, self);
    else
        compat_push_user_table(L, self);
}

void push_anchor(lua_State *L, int self, int anchor)
{
    push_anchors(L, self);
    lua_rawgeti(L, -1, anchor);
    lua_replace(L, -2);
}

void push_by_slot(lua_State *L, int self, int anchor, uint32_t slot)
{
    push_anchor(L, self, anchor);
    lua_rawgeti(L, -1, key_of_slot(slot));
    lua_replace(L, -2);
}

void set_anchor(lua_State *L, int self, int anchor)
{
    push_anchors(L, self);
    lua_insert(L, -2);
    lua_rawseti(L, -2, anchor);
    lua_pop(L, 1);
}

bool keep_first(lua_State *L, int table, int key)
{
    table = compat_absolute(L, table);
    lua_rawgeti(L, table, key);
    bool is_first = lua_isnil(L, -1);
    lua_pop(L, is_first ? 1 : 2);
    if (is_first)
        lua_rawseti(L, table, key);
    return is_first;
}

lode_keeper keeper_for(world_box *box)
{
    lode_keeper keeper = {on_retain_data,    on_release_data,    on_release_agent,
                          on_retain_machine, on_release_machine, box};
    return keeper;
}

void sweep_refs(lua_State *L, int self, world_box *box)
{
    box->needs_sweep = false;
    sweep_data(L, self, box);
    sweep_agents(L, self, box);
    sweep_machines(L, self, box);
}

void free_refs(world_box *box)
{
    free_machine_refs(box);
    free_data_refs(box);
    free_agent_refs(box);
    cache_free(&box->messages, &box->allocator);
}
