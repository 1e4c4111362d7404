/* Agents as Lua values, and letting go of all that a world no longer needs. */
#include "refs.h"

#include <stdio.h>

/* The userdata and the owner of each agent, by its slot. */

static void make_room_for_slot(lua_State *L, world_box *box, uint32_t slot)
{
    size_t had = box->registered_words, wanted = slot / SLOTS_IN_WORD + 1;
    if (wanted <= had)
        return;
    if (!array_grow(&box->allocator, (void *)&box->registered, &box->registered_words, wanted,
                    sizeof(uint32_t)))
        luaL_error(L, "not enough memory");
    memset(box->registered + had, 0, (box->registered_words - had) * sizeof(uint32_t));
}

void register_agent(lua_State *L, int self, world_box *box, lode_agent handle)
{
    agent_ref *ref = (agent_ref *)lua_touserdata(L, -2);
    ref->slot = handle.slot;
    ref->generation = handle.generation;
    box->has_owner_ids = false;
    make_room_for_slot(L, box, handle.slot);
    for (int anchor = ANCHOR_OWNERS; anchor <= ANCHOR_AGENTS; anchor++) {
        push_anchor(L, self, anchor);
        lua_insert(L, -2);
        lua_rawseti(L, -2, key_of_slot(handle.slot));
        lua_pop(L, 1);
    }
    box->registered[handle.slot / SLOTS_IN_WORD] |= 1U << handle.slot % SLOTS_IN_WORD;
}

void set_pending_spawn(lua_State *L, int self)
{
    set_anchor(L, self, ANCHOR_PENDING_OWNER);
    set_anchor(L, self, ANCHOR_PENDING_AGENT);
}

void identify_pending_spawn(lua_State *L, int self, const world_box *box)
{
    push_anchor(L, self, ANCHOR_PENDING_AGENT);
    agent_ref *ref = (agent_ref *)lua_touserdata(L, -1);
    ref->slot = box->pending_spawn.slot;
    ref->generation = box->pending_spawn.generation;
    lua_pop(L, 1);
}

void clear_pending_spawn(lua_State *L, int self, world_box *box)
{
    box->pending_spawn.world = NULL;
    lua_pushnil(L);
    lua_pushnil(L);
    set_pending_spawn(L, self);
}

void register_pending_spawn(lua_State *L, int self, world_box *box)
{
    if (!box->pending_spawn.world)
        return;
    identify_pending_spawn(L, self, box);
    if (lode_agent_machine(box->pending_spawn)) {
        push_anchor(L, self, ANCHOR_PENDING_AGENT);
        push_anchor(L, self, ANCHOR_PENDING_OWNER);
        register_agent(L, self, box, box->pending_spawn);
    }
    clear_pending_spawn(L, self, box);
}

static bool push_registered(lua_State *L, int self, lode_agent handle)
{
    push_by_slot(L, self, ANCHOR_AGENTS, handle.slot);
    const agent_ref *ref = to_agent(L, -1);
    if (ref && ref->generation == handle.generation)
        return true;
    lua_pop(L, 1);
    return false;
}

/* A layer has its agent's owner, and that agent is registered already. */
static void push_owner_of_new(lua_State *L, int self, lode_agent handle)
{
    if (is_layer_handle(handle))
        push_by_slot(L, self, ANCHOR_OWNERS, lode_agent_outer(handle).slot);
    else if (lode_agent_owner(handle))
        lua_pushlightuserdata(L, lode_agent_owner(handle));
    else
        lua_pushnil(L);
}

/* For a layer, or an agent that a C host spawned. A finaliser may register it, or remove it,
 * meanwhile. */
static void register_new_handle(lua_State *L, int self, world_box *box, lode_agent handle)
{
    int top = lua_gettop(L);
    push_new_agent(L, self, box);
    if (box->world && lode_agent_machine(handle) && !push_registered(L, self, handle)) {
        push_owner_of_new(L, self, handle);
        register_agent(L, self, box, handle);
    }
    lua_settop(L, top);
}

static bool push_or_register(lua_State *L, int self, world_box *box, lode_agent handle)
{
    if (push_registered(L, self, handle))
        return true;
    if (!box->world || !use_host_machine(L, self, box, lode_agent_machine(handle)))
        return false;
    register_new_handle(L, self, box, handle);
    return push_registered(L, self, handle);
}

bool push_known_agent(lua_State *L, int self, world_box *box, lode_agent handle)
{
    register_pending_spawn(L, self, box);
    if (box->world && is_layer_handle(handle)) {
        if (!push_or_register(L, self, box, lode_agent_outer(handle)))
            return false;
        lua_pop(L, 1);
    }
    return push_or_register(L, self, box, handle);
}

void register_layers(lua_State *L, int self, world_box *box, lode_agent handle)
{
    for (lode_id index = 0; box->world; index++) {
        lode_agent layer = lode_agent_layer_at(handle, index);
        if (!layer.world || !push_known_agent(L, self, box, layer))
            return;
        lua_pop(L, 1);
    }
}

/* Without memory the owner stays anchored until its slot is used again. */
void on_release_slot(void *user, uint32_t slot)
{
    world_box *box = (world_box *)user;
    if (!is_registered(box, slot))
        return;
    box->registered[slot / SLOTS_IN_WORD] &= ~(1U << slot % SLOTS_IN_WORD);
    box->needs_sweep |= ARRAY_PUSH(&box->allocator, box->removed, slot);
}

void on_release_agent(void *user, uint32_t slot, void *owner)
{
    (void)owner;
    on_release_slot(user, slot);
}

/* False, not nil: the lists stay arrays, and a slot that is there needs no memory. */
static void clear_slot(lua_State *L, int self, int anchor, uint32_t slot)
{
    push_anchor(L, self, anchor);
    lua_rawgeti(L, -1, key_of_slot(slot));
    if (!lua_isnil(L, -1)) {
        lua_pushboolean(L, false);
        lua_rawseti(L, -3, key_of_slot(slot));
    }
    lua_pop(L, 2);
}

void sweep_agents(lua_State *L, int self, world_box *box)
{
    while (box->removed.count > 0) {
        uint32_t slot = box->removed.items[--box->removed.count];
        bool is_reused = is_registered(box, slot);
        for (int anchor = ANCHOR_OWNERS; !is_reused && anchor <= ANCHOR_WAITS; anchor++)
            clear_slot(L, self, anchor, slot);
    }
}

void free_agent_refs(world_box *box)
{
    ARRAY_FREE(&box->allocator, box->removed);
    deallocate(&box->allocator, box->registered, box->registered_words * sizeof(uint32_t));
    box->removed.items = box->registered = NULL;
    box->registered_words = 0;
    box->removed.count = box->removed.capacity = 0;
    box->pending_spawn.world = NULL;
}

/* A C host may have given the agent any machine. Finalisers may run here, so it is asked twice. */
static NEVER_INLINE const lode_machine *check_doubtful_machine(lua_State *L, const agent_ref *ref)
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
    const lode_machine *machine = has_doubtful_agents(ref->box)
                                      ? check_doubtful_machine(L, ref)
                                      : lode_agent_machine(handle_in(ref));
    if (!machine) {
        luaL_error(L, ref->box->world ? "the agent has been removed" : "the world is closed");
        COMPAT_UNREACHABLE();
    }
    return script_machine_of(machine);
}

const lode_agent *list_handles(lua_State *L, size_t *count)
{
    size_t room = lode_world_agents(check_world(L)->world, NULL, 0);
    lode_agent *handles = (lode_agent *)compat_new_bare_userdata(L, (room + 1) * sizeof *handles);
    *count = lode_world_agents(check_world(L)->world, handles, room);
    *count = *count < room ? *count : room;
    return handles;
}

held *hold_machine_of(lua_State *L, const agent_ref *ref)
{
    held *hold = push_held(L, drop_machine_hold);
    script_machine *shared = check_alive(L, ref);
    shared->references++;
    hold->thing = shared;
    return hold;
}

void push_agent_name(lua_State *L, lode_agent handle)
{
    char name[2 * (size_t)LODE_MAX_NAME + sizeof " #4294967295, layer ''"];
    const char *layer = lode_agent_layer_name(handle);
    int length = snprintf(name, sizeof name, "%s #%lu",
                          lode_machine_about(lode_agent_machine(lode_agent_outer(handle))).name,
                          (unsigned long)lode_agent_number(handle));
    if (layer)
        (void)snprintf(name + length, sizeof name - (size_t)length, ", layer \"%s\"", layer);
    push_name(L, name);
}

/* ---- The engine's notices of what it refers to ---- */

lode_keeper keeper_for(world_box *box)
{
    lode_keeper keeper = {on_retain_data,    on_release_data,    on_release_agent,
                          on_retain_machine, on_release_machine, box,
                          on_release_slot};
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

void close_box(world_box *box)
{
    if (box->session)
        return;
    lode_world *world = box->world ? box->world : box->closed_world;
    bool keeps_shell = box->has_c_host && !box->is_finalised;
    if (!world || (keeps_shell ? lode_world_close(world) : lode_world_destroy(world)) != LODE_OK)
        return;
    box->world = NULL;
    box->closed_world = keeps_shell ? world : NULL;
    free_refs(box);
}
