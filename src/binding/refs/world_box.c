/* The userdata of worlds and agents: making, telling and closing them. */
#include "../worlds.h"

#define WORLD_TYPE "lodestate.world"
#define AGENT_METHODS "lodestate.agent_methods"

/* Only their addresses matter. Checking a mark is quicker than comparing metatables. */
static const char world_mark = 'w';
static const char agent_mark = 'a';

static inline void *to_marked(lua_State *L, int index, size_t size, const char *mark)
{
    const void **block = (const void **)lua_touserdata(L, index);
    return block && compat_length(L, index) == size && *block == mark ? (void *)block : NULL;
}

world_box *to_world(lua_State *L, int index)
{
    return (world_box *)to_marked(L, index, sizeof(world_box), &world_mark);
}

agent_ref *to_agent(lua_State *L, int index)
{
    return (agent_ref *)to_marked(L, index, sizeof(agent_ref), &agent_mark);
}

static NEVER_INLINE void refuse_self(lua_State *L, const char *expected)
{
    luaL_error(L, "expected %s, not %s (call methods with a colon)", expected, luaL_typename(L, 1));
    COMPAT_UNREACHABLE();
}

world_box *check_world(lua_State *L)
{
    world_box *box = to_world(L, 1);
    if (!box)
        refuse_self(L, "a world");
    else if (!box->world)
        raise_status(L, box);
    return box;
}

agent_ref *check_agent(lua_State *L)
{
    agent_ref *ref = to_agent(L, 1);
    if (!ref)
        refuse_self(L, "an agent");
    return ref;
}

/* A C host may have given the agent any machine. Finalisers may run here, so it is asked twice. */
static NEVER_INLINE const lode_machine *check_shared_machine(lua_State *L, const agent_ref *ref)
{
    register_pending_spawn(L, 1, ref->box);
    (void)use_host_machine(L, 1, ref->box, lode_agent_machine(handle_in(ref)));
    const lode_machine *machine = lode_agent_machine(handle_in(ref));
    if (machine && !is_in_use(ref->box, machine))
        luaL_error(L, "the agent's machine was not made by a script");
    return machine;
}

script_machine *check_alive(lua_State *L, const agent_ref *ref)
{
    const lode_machine *machine =
        ref->box->has_c_host ? check_shared_machine(L, ref) : lode_agent_machine(handle_in(ref));
    if (!machine) {
        luaL_error(L, ref->box->world ? "the agent has been removed" : "the world is closed");
        COMPAT_UNREACHABLE();
    }
    return (script_machine *)lode_machine_about(machine).user;
}

agent_ref *push_new_agent(lua_State *L, int self, world_box *box)
{
    agent_ref *ref = (agent_ref *)compat_new_bare_userdata(L, sizeof *ref);
    ref->mark = &agent_mark;
    ref->box = box;
    ref->slot = UINT32_MAX;
    ref->generation = 0;
    push_anchors(L, self);
    lua_setmetatable(L, -2);
    return ref;
}

world_box *push_world_of(lua_State *L, const lode_world *world)
{
    push_remembered(L, world);
    world_box *box = to_world(L, -1);
    if (box && world && box->world == world)
        return box;
    lua_pop(L, 1);
    return NULL;
}

void close_box(world_box *box)
{
    if (box->session || lode_world_destroy(box->world) != LODE_OK)
        return;
    box->world = NULL;
    free_refs(box);
}

static int collect_world(lua_State *L)
{
    world_box *box = to_world(L, 1);
    if (box) {
        box->is_finalised = true;
        close_box(box);
    }
    return 0;
}

/* Fresh tables let go of everything that the world referred to. */
static void reset_anchors(lua_State *L)
{
    for (int anchor = ANCHOR_OWNERS; anchor <= ANCHOR_OBSERVERS; anchor++) {
        lua_newtable(L);
        lua_rawseti(L, -2, anchor);
    }
}

static int l_world_close(lua_State *L)
{
    world_box *box = to_world(L, 1);
    if (!box) {
        refuse_self(L, "a world");
        return 0;
    }
    close_box(box);
    if (box->world)
        return luaL_error(L, "cannot close the world from inside a handler");
    clear_pending_spawn(L, 1, box);
    push_anchors(L, 1);
    reset_anchors(L);
    return 0;
}

static void push_new_anchors(lua_State *L, int world, int on_error)
{
    static const char *const endings[] = {"done", "expired", "overridden", "cancelled"};
    lua_createtable(L, ANCHOR_ENDINGS + LODE_CANCELLED, 4);
    lua_pushvalue(L, world);
    lua_rawseti(L, -2, ANCHOR_WORLD);
    reset_anchors(L);
    lua_newtable(L);
    lua_rawseti(L, -2, ANCHOR_ERRORS);
    lua_pushvalue(L, on_error);
    lua_rawseti(L, -2, ANCHOR_ON_ERROR);
    lua_pushvalue(L, world);
    lua_pushcclosure(L, trace_error, 1);
    lua_rawseti(L, -2, ANCHOR_TRACER);
    lua_pushcfunction(L, run_protected_job);
    lua_rawseti(L, -2, ANCHOR_TRAMPOLINE);
    for (int ending = LODE_DONE; ending <= LODE_CANCELLED; ending++) {
        lua_pushstring(L, endings[ending]);
        lua_rawseti(L, -2, ANCHOR_ENDINGS + ending);
    }

    luaL_getmetatable(L, AGENT_METHODS);
    lua_setfield(L, -2, "__index");
    lua_pushcfunction(L, l_agent_tostring);
    lua_setfield(L, -2, "__tostring");
    put_name(L, "__name", "lodestate.agent");
    put_name(L, "__metatable", "lodestate.agent");
}

static int new_world(lua_State *L)
{
    static const char *const keys[] = {"on_error", NULL};
    lua_settop(L, 1);
    if (check_options(L, 1, keys))
        push_option(L, 1, "on_error", LUA_TFUNCTION);
    lua_settop(L, 2);

    world_box *box = (world_box *)memset(lua_newuserdata(L, sizeof *box), 0, sizeof *box);
    box->mark = &world_mark;
    box->allocator = state_allocator(L);
    box->nested_runs = count_of_nested_runs(L);
    push_new_anchors(L, 3, 2);
    compat_set_user_table(L, 3);
    luaL_getmetatable(L, WORLD_TYPE);
    lua_setmetatable(L, 3);

    lode_world_def def = {box->allocator, keeper_for(box)};
    box->world = lode_world_create(&def);
    if (!box->world)
        return luaL_error(L, "not enough memory");
    remember(L, box->world);
    return 1;
}

static int l_world_tostring(lua_State *L)
{
    const world_box *box = to_world(L, 1);
    if (box && box->world)
        lua_pushfstring(L, "world (agents: %d)", (int)lode_world_agents(box->world, NULL, 0));
    else
        lua_pushliteral(L, "closed world");
    return 1;
}

void open_worlds(lua_State *L)
{
    static const luaL_Reg events[] = {{"__gc", collect_world},
                                      {"__close", l_world_close},
                                      {"__tostring", l_world_tostring},
                                      {NULL, NULL}};
    luaL_newmetatable(L, WORLD_TYPE);
    put_functions(L, events);
    put_name(L, "__metatable", WORLD_TYPE);
    lua_newtable(L);
    put_world_methods(L);
    lua_pushcfunction(L, l_world_close);
    lua_setfield(L, -2, "close");
    lua_pushvalue(L, -1);
    lua_setfield(L, -4, "world_methods");
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);

    /* Roomy, so that finding a method seldom meets a collision. */
    lua_createtable(L, 0, 128);
    put_asking_methods(L);
    put_reading_methods(L);
    put_waiting_methods(L);
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, AGENT_METHODS);
    lua_setfield(L, -2, "agent_methods");

    lua_pushcfunction(L, new_world);
    lua_setfield(L, -2, "world");
}
