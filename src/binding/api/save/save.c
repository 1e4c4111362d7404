/* agent:save, world:save, world:hash and world:agent, and the lists of methods. */
#include "saves.h"

bool check_owners_option(lua_State *L, int index)
{
    static const char *const keys[] = {"owners", NULL};
    return check_options(L, index, keys) && check_flag_option(L, index, "owners");
}

static int l_agent_save(lua_State *L)
{
    enum { COPIES = 2 };
    const agent_ref *ref = check_agent(L);
    lua_settop(L, 1);
    lua_newtable(L);
    held *result = push_held(L, lode_free);
    const lode_save *save = NULL;
    if (lode_agent_save(handle_in(ref), &save) != LODE_OK)
        return raise_status(L, ref->box);
    result->thing = save;
    push_agent_save(L, COPIES, save, lode_agent_number(handle_in(ref)));
    release_held(result);
    return 1;
}

static int l_world_save(lua_State *L)
{
    enum { COPIES = 2 };
    world_box *box = check_world(L);
    bool with_owners = check_owners_option(L, 2);
    lua_settop(L, 1);
    lua_newtable(L);
    held *result = push_held(L, lode_free);
    const lode_saved_world *save = NULL;
    check_status(L, box, lode_world_save(check_world(L)->world, &save));
    result->thing = save;
    push_world_save(L, COPIES, save, with_owners);
    release_held(result);
    return 1;
}

static int l_world_agent(lua_State *L)
{
    world_box *box = check_world(L);
    double id = check_number(L, 2, "an agent's id");
    bool is_an_id = id >= 1 && id <= UINT32_MAX && id == (double)(uint32_t)id;
    lode_agent found = lode_world_agent(box->world, is_an_id ? (uint32_t)id : 0);
    if (!found.world || !push_known_agent(L, 1, box, found))
        lua_pushnil(L);
    return 1;
}

static int l_world_hash(lua_State *L)
{
    world_box *box = check_world(L);
    bool with_owners = check_owners_option(L, 2);
    uint64_t hash;
    check_status(L, box, lode_world_hash(check_world(L)->world, &hash));
    hash = hash_tables(L, box, hash, with_owners);
    char digits[16];
    for (size_t i = sizeof digits; i-- > 0; hash >>= 4)
        digits[i] = "0123456789abcdef"[hash & 15];
    lua_pushlstring(L, digits, sizeof digits);
    return 1;
}

void put_agent_save_methods(lua_State *L)
{
    static const luaL_Reg methods[] = {
        {"save", l_agent_save}, {"restore", l_agent_restore}, {NULL, NULL}};
    put_functions(L, methods);
}

void put_world_save_methods(lua_State *L)
{
    static const luaL_Reg methods[] = {{"save", l_world_save},         {"restore", l_world_restore},
                                       {"agent", l_world_agent},       {"hash", l_world_hash},
                                       {"snapshot", l_world_snapshot}, {"rewind", l_world_rewind},
                                       {"reload", l_world_reload},     {NULL, NULL}};
    put_functions(L, methods);
}
