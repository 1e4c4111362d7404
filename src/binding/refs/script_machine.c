/* A machine's userdata, and the count of references that keeps the machine alive. */
#include "script_machine.h"
#include "../../lodestate_lua.h"
#include "../util/addresses.h"
#include "../util/held.h"
#include "../util/module_state.h"
#include "../util/name_cache.h"
#include "../util/values.h"
#include "lua_handler.h"

typedef struct layer_reference {
    script_machine *layer;
    struct layer_reference *next;
} layer_reference;

/* It recurses through the layers, which nest LODE_MAX_LAYER_DEPTH deep at most. */
void release_script_machine(script_machine *shared)
{
    if (--shared->references > 0)
        return;
    lode_allocator allocator = shared->allocator;
    if (shared->machine)
        lode_machine_destroy(shared->machine);
    for (int space = 0; space < LODE_RULES; space++)
        cache_free(&shared->names[space], &allocator);
    for (lua_handler *next; shared->handlers; shared->handlers = next) {
        next = shared->handlers->next;
        allocator.resize(allocator.user, shared->handlers, sizeof *next, 0);
    }
    for (layer_reference *next; shared->layers; shared->layers = next) {
        next = shared->layers->next;
        release_script_machine(shared->layers->layer);
        allocator.resize(allocator.user, shared->layers, sizeof *next, 0);
    }
    allocator.resize(allocator.user, shared, sizeof *shared, 0);
}

/* NULL for any other value. The slot holds NULL once the collector has finalised it. */
static script_machine **machine_slot_at(lua_State *L, int index)
{
    void *slot = lua_touserdata(L, index);
    if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index))
        return NULL;
    luaL_getmetatable(L, MACHINE_TYPE);
    bool is_machine = lua_rawequal(L, -1, -2) != 0;
    lua_pop(L, 2);
    return is_machine ? (script_machine **)slot : NULL;
}

script_machine *check_machine(lua_State *L, int index)
{
    script_machine **slot = machine_slot_at(L, index);
    if (!slot)
        luaL_error(L, "expected a machine, not %s", luaL_typename(L, index));
    else if (!*slot || !(*slot)->machine)
        luaL_error(L, "the machine has been collected");
    return slot ? *slot : NULL;
}

const lode_machine *lode_lua_machine(lua_State *L, int index)
{
    script_machine **slot = lua_checkstack(L, 2) ? machine_slot_at(L, index) : NULL;
    return slot && *slot ? (*slot)->machine : NULL;
}

script_machine *push_empty_machine(lua_State *L)
{
    script_machine **slot = (script_machine **)lua_newuserdata(L, sizeof *slot);
    *slot = NULL;
    luaL_getmetatable(L, MACHINE_TYPE);
    lua_setmetatable(L, -2);

    lua_createtable(L, FIRST_HANDLER, 2);
    for (int space = 0; space < LODE_RULES; space++) {
        lua_newtable(L);
        lua_rawseti(L, -2, 1 + space);
    }
    compat_set_user_table(L, -2);

    lode_allocator allocator = state_allocator(L);
    script_machine *shared =
        (script_machine *)allocator.resize(allocator.user, NULL, 0, sizeof *shared);
    if (!shared) {
        luaL_error(L, "not enough memory");
        return NULL;
    }
    memset(shared, 0, sizeof *shared);
    shared->allocator = allocator;
    shared->references = 1;
    *slot = shared;
    remember(L, shared);
    return shared;
}

void drop_machine_hold(const void *shared)
{
    release_script_machine((script_machine *)(uintptr_t)shared);
}

held *push_machine_hold(lua_State *L, int index)
{
    check_machine(L, index);
    held *hold = push_held(L, drop_machine_hold);
    script_machine *shared = check_machine(L, index); /* a finaliser may just have run */
    shared->references++;
    hold->thing = shared;
    return hold;
}

const lode_machine *keep_layer_machine(lua_State *L, script_machine *outer, int index)
{
    script_machine *layer = check_machine(L, index);
    layer_reference *added =
        (layer_reference *)outer->allocator.resize(outer->allocator.user, NULL, 0, sizeof *added);
    if (!added) {
        luaL_error(L, "not enough memory");
        return NULL;
    }
    added->layer = layer;
    added->next = outer->layers;
    outer->layers = added;
    layer->references++;
    return layer->machine;
}

int collect_machine(lua_State *L)
{
    script_machine **slot = machine_slot_at(L, 1);
    if (slot && *slot) {
        release_script_machine(*slot);
        *slot = NULL;
    }
    return 0;
}
