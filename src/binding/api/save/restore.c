/* agent:restore, world:restore and world:reload, and their reports of what was lost. */
#include "saves.h"

void push_losses(lua_State *L, world_box *box, const lode_losses *lost)
{
    size_t count = lost ? lost->count : 0;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_createtable(L, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        const lode_loss *loss = &lost->items[i];
        lua_createtable(L, 0, 4);
        if (loss->agent.world && push_known_agent(L, 1, box, loss->agent))
            lua_setfield(L, -2, "agent");
        put_number(L, "id", loss->id);
        put_name(L, "layer", loss->layer);
        put_name(L, "what", lode_loss_name(loss->kind));
        put_name(L, "name", loss->name);
        lua_rawseti(L, -2, (int)i + 1);
    }
}

void push_loss_report(lua_State *L, world_box *box, size_t agents, const lode_losses *lost)
{
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_createtable(L, 0, 2);
    put_number(L, "agents", (double)agents);
    push_losses(L, box, lost);
    lua_setfield(L, -2, "lost");
}

int l_agent_restore(lua_State *L)
{
    enum { SAVE = 2, OPTIONS, KEPT };
    static const char *const keys[] = {"lenient", NULL};
    const agent_ref *ref = check_agent(L);
    lua_settop(L, OPTIONS);
    bool is_lenient = check_options(L, OPTIONS, keys) && check_flag_option(L, OPTIONS, "lenient");
    lua_settop(L, OPTIONS);
    const lode_save *save = read_save_table(L, SAVE);
    held *losses = is_lenient ? push_held(L, lode_free) : NULL;
    make_saved_data(L, ref->box, KEPT);

    session s;
    void *context = open_session(&s, L, ref->box);
    const lode_losses *lost = NULL;
    lode_status status = losses ? lode_agent_restore_lenient(handle_in(ref), save, &lost, context)
                                : lode_agent_restore(handle_in(ref), save, context);
    if (losses)
        losses->thing = lost;
    drop_saved_data(L, ref->box, KEPT);
    close_session_late(&s, status);
    if (!losses)
        return 0;
    push_losses(L, ref->box, lost);
    release_held(losses);
    return 1;
}

/* ---- world:restore ---- */

/* Where its values are on the stack. The last two are lists in spawn order. */
enum {
    RESTORED_SAVE = 2,
    RESTORE_OPTIONS,
    RESTORED_KEPT,
    RESTORED_MACHINES,
    OWNER_FUNCTION,
    RESTORED_AGENTS,
    RESTORED_OWNERS
};

typedef struct world_restore {
    const lode_saved_world *save;
    lode_restore_def def;
    const lode_machine **machines;
    const char **machine_names; /* for each saved agent, as its machine is called today */
    size_t found;               /* agents that the engine has asked about */
    lode_agent agent;           /* the last of them */
    session call;
    bool lacks_memory;
} world_restore;

/* Pushes a copy of the list, which the `owner` function cannot change. */
static size_t push_machine_list(lua_State *L)
{
    if (!push_option(L, RESTORE_OPTIONS, "machines", LUA_TTABLE))
        luaL_error(L, "restore needs the option \"machines\": a list of the game's machines");
    size_t count = count_keys(L, lua_gettop(L));
    lua_createtable(L, (int)count, 0);
    for (int i = 1; i <= (int)count; i++) {
        lua_rawgeti(L, -2, i);
        if (lua_type(L, -1) != LUA_TUSERDATA)
            luaL_error(L, "option \"machines\" must be a list of machines, but item %d is %s", i,
                       luaL_typename(L, -1));
        lua_rawseti(L, -2, i);
    }
    lua_replace(L, -2);
    return count;
}

static bool are_all_in_use(const world_box *box, const world_restore *r)
{
    for (size_t i = 0; i < r->def.machine_count; i++)
        if (!is_in_use(box, r->machines[i]))
            return false;
    return true;
}

/* The world lets go of a machine that has no agent whenever a finaliser drives it. */
static void use_machines(lua_State *L, world_restore *r)
{
    enum { MOST_ATTEMPTS = 8 };
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        for (size_t i = 0; i < r->def.machine_count; i++) {
            lua_rawgeti(L, RESTORED_MACHINES, (int)i + 1);
            r->machines[i] = use_machine(L, 1, check_world(L), lua_gettop(L))->machine;
            lua_pop(L, 1);
        }
        if (are_all_in_use(check_world(L), r))
            return;
    }
    luaL_error(L, "restore: a finaliser keeps driving the world");
}

static bool note_machine_name(void *user, lode_agent handle, void **owner)
{
    world_restore *r = (world_restore *)user;
    (void)owner;
    r->machine_names[r->found++] = lode_machine_about(lode_agent_machine(handle)).name;
    return true;
}

/* This comes first, so that the game makes no owner for a save that is then refused. */
static void check_saved_world(lua_State *L, world_box *box, world_restore *r)
{
    size_t count = r->save->agent_count;
    r->machine_names = (const char **)compat_new_bare_userdata(L, (count + 1) * sizeof(char *));
    /* These holds outlast the names, whatever finalisers do. */
    lua_createtable(L, (int)r->def.machine_count, 0);
    for (int i = 1; i <= (int)r->def.machine_count; i++) {
        lua_rawgeti(L, RESTORED_MACHINES, i);
        push_machine_hold(L, lua_gettop(L));
        lua_rawseti(L, -3, i);
        lua_pop(L, 1);
    }
    use_machines(L, r);
    r->def.find_owner = note_machine_name;
    r->def.check_only = true;
    check_status(L, box, lode_world_restore(box->world, r->save, &r->def, NULL, NULL));
}

static void make_owners(lua_State *L, world_box *box, const world_restore *r)
{
    for (size_t i = 0; i < r->save->agent_count; i++) {
        push_new_agent(L, 1, box);
        lua_rawseti(L, RESTORED_AGENTS, (int)i + 1);
        if (lua_isnil(L, OWNER_FUNCTION))
            continue;
        lua_pushvalue(L, OWNER_FUNCTION);
        compat_push_number(L, r->save->agents[i].id);
        push_name(L, r->machine_names[i]);
        lua_call(L, 2, 1);
        lua_rawseti(L, RESTORED_OWNERS, (int)i + 1);
    }
}

/* The agent's userdata and its owner are at 2 and 3. */
static lode_answer register_restored(lua_State *L, world_box *box, const void *subject)
{
    lode_agent handle = ((const world_restore *)subject)->agent;
    agent_ref *ref = (agent_ref *)lua_touserdata(L, 2);
    ref->slot = handle.slot;
    ref->generation = handle.generation;
    register_agent(L, 1, box, handle);
    return LODE_NO;
}

static bool adopt_restored(void *user, lode_agent handle, void **owner)
{
    world_restore *r = (world_restore *)user;
    lua_State *L = r->call.L;
    (void)owner;
    r->agent = handle;
    r->found++;
    r->lacks_memory = !prepare_stack(&r->call);
    if (r->lacks_memory)
        return false;
    lua_rawgeti(L, RESTORED_AGENTS, (int)r->found);
    lua_rawgeti(L, RESTORED_OWNERS, (int)r->found);
    r->lacks_memory = call_protected(&r->call, register_restored, r, 2) == LODE_ERROR;
    if (r->lacks_memory)
        drop_error(&r->call);
    return !r->lacks_memory;
}

int l_world_restore(lua_State *L)
{
    static const char *const keys[] = {"machines", "owner", NULL};
    world_box *box = check_world(L);
    lua_settop(L, RESTORE_OPTIONS);
    world_restore r;
    memset(&r, 0, sizeof r);
    r.save = read_saved_world_table(L, RESTORED_SAVE);
    if (!check_options(L, RESTORE_OPTIONS, keys)) {
        lua_newtable(L);
        lua_replace(L, RESTORE_OPTIONS);
    }
    r.def.machine_count = push_machine_list(L);
    push_option(L, RESTORE_OPTIONS, "owner", LUA_TFUNCTION);
    lua_createtable(L, (int)r.save->agent_count, 0);
    lua_createtable(L, (int)r.save->agent_count, 0);
    r.def.machines = r.machines = (const lode_machine **)compat_new_bare_userdata(
        L, (r.def.machine_count + 1) * sizeof(lode_machine *));
    r.def.user = &r;
    held *losses = push_held(L, lode_free);

    check_saved_world(L, box, &r);
    make_owners(L, box, &r);
    use_machines(L, &r);
    make_saved_data(L, box, RESTORED_KEPT);

    r.found = 0;
    r.def.find_owner = adopt_restored;
    r.def.check_only = false;
    const lode_losses *lost = NULL;
    lode_status status =
        lode_world_restore(box->world, r.save, &r.def, &lost, open_session(&r.call, L, box));
    losses->thing = lost;
    drop_saved_data(L, box, RESTORED_KEPT);
    close_session_late(&r.call, r.lacks_memory ? LODE_OK : status);
    if (r.lacks_memory)
        return luaL_error(L, "not enough memory");
    push_loss_report(L, box, r.save->agent_count, lost);
    release_held(losses);
    return 1;
}

/* ---- world:reload ---- */

/* In C, since the engine tells of a loss where no finaliser may run. */
typedef struct loss_list {
    lode_allocator allocator;
    lode_loss *items;
    size_t count, capacity;
    bool is_incomplete;
} loss_list;

static void note_loss(void *user, const lode_loss *loss)
{
    loss_list *list = (loss_list *)user;
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 8;
        void *items = list->allocator.resize(list->allocator.user, list->items,
                                             list->capacity * sizeof(lode_loss),
                                             capacity * sizeof(lode_loss));
        list->is_incomplete |= !items;
        if (!items)
            return;
        list->items = (lode_loss *)items;
        list->capacity = capacity;
    }
    list->items[list->count++] = *loss;
}

static void free_losses(const void *thing)
{
    const loss_list *list = (const loss_list *)thing;
    lode_allocator allocator = list->allocator;
    if (list->items)
        allocator.resize(allocator.user, list->items, list->capacity * sizeof(lode_loss), 0);
    allocator.resize(allocator.user, (void *)list, sizeof *list, 0);
}

static loss_list *hold_losses(lua_State *L, held *hold)
{
    lode_allocator allocator = state_allocator(L);
    loss_list *list = (loss_list *)allocator.resize(allocator.user, NULL, 0, sizeof *list);
    if (!list) {
        luaL_error(L, "not enough memory");
        COMPAT_UNREACHABLE();
    }
    hold->thing = memset(list, 0, sizeof *list);
    list->allocator = allocator;
    return list;
}

static size_t count_agents_of(lua_State *L, const lode_machine *machine)
{
    size_t count;
    const lode_agent *handles = list_handles(L, &count);
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += lode_agent_machine(handles[i]) == machine;
    return found;
}

int l_world_reload(lua_State *L)
{
    world_box *box = check_world(L);
    lua_settop(L, 3);
    check_machine(L, 3);
    held *old_hold = push_machine_hold(L, 2);
    const lode_machine *old_machine = ((const script_machine *)old_hold->thing)->machine;
    held *losses = push_held(L, free_losses);
    loss_list *list = hold_losses(L, losses);
    lode_loss_listener listener = {note_loss, list};
    size_t count = count_agents_of(L, old_machine);
    const lode_machine *new_machine = use_machine(L, 1, box, 3)->machine;

    session s;
    close_session_late(&s, lode_world_reload(box->world, old_machine, new_machine, &listener,
                                             open_session(&s, L, box)));
    if (list->is_incomplete)
        luaL_error(L, "the agents were reloaded, but there is not enough memory for the report");
    lode_losses lost = {list->items, list->count};
    push_loss_report(L, box, count, &lost);
    release_held(losses);
    release_held(old_hold);
    return 1;
}
