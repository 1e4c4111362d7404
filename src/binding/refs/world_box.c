/* The userdata of worlds and agents, and the errors that their methods raise. */
#include "refs.h"

#include <stdio.h>

/* The userdata of worlds and agents, and their table of anchors. */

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
    world_box *box = (world_box *)to_marked(L, index, sizeof(world_box), &world_mark);
    if (box)
        catch_up_with_loop(box->module);
    return box;
}

bool has_agent_mark(const agent_ref *ref)
{
    return ref->mark == &agent_mark;
}

agent_ref *to_agent(lua_State *L, int index)
{
    agent_ref *ref = (agent_ref *)to_marked(L, index, sizeof(agent_ref), &agent_mark);
    if (ref)
        catch_up_with_loop(ref->box->module);
    return ref;
}

NEVER_INLINE void refuse_self(lua_State *L, const char *expected)
{
    /* A method's FFI form passes nil on for an argument that is absent. */
    const char *given = lua_isnil(L, 1) ? "no value" : luaL_typename(L, 1);
    luaL_error(L, "expected %s, not %s (call methods with a colon)", expected, given);
    COMPAT_UNREACHABLE();
}

agent_ref *check_agent(lua_State *L)
{
    agent_ref *ref = to_agent(L, 1);
    if (!ref)
        refuse_self(L, "an agent");
    return ref;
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

world_box *box_at(lua_State *L, int self)
{
    void *block = lua_touserdata(L, self);
    ASSERT(to_world(L, self) || to_agent(L, self));
    return *(const void **)block == &agent_mark ? ((agent_ref *)block)->box : (world_box *)block;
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

world_box *push_new_box(lua_State *L)
{
    world_box *box = (world_box *)memset(lua_newuserdata(L, sizeof *box), 0, sizeof *box);
    box->mark = &world_mark;
    box->module = module_state_of(L);
    box->allocator = state_allocator(L);
    return box;
}

/* The engine's refusals as Lua errors. */

void push_placed(lua_State *L, const char *copy)
{
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    luaL_where(L, 1);
    push_name(L, copy);
    lua_concat(L, 2);
}

NEVER_INLINE void push_status(lua_State *L, world_box *box, lode_status status)
{
    const char *cause = box->world ? lode_world_error(box->world) : "the world is closed";
    const char *lost = status == LODE_FAILED ? box->lost_error : NULL;
    if (status == LODE_NO_MEMORY)
        cause = box->lost_error ? box->lost_error : "not enough memory";
    char copy[LONGEST_ERROR + LODE_MAX_NAME];
    (void)snprintf(copy, sizeof copy, "%s%s%s", cause, lost ? ": " : "", lost ? lost : "");
    box->lost_error = NULL;
    push_placed(L, copy);
}

NEVER_INLINE int raise_status(lua_State *L, world_box *box)
{
    push_status(L, box, LODE_INVALID);
    return lua_error(L);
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
