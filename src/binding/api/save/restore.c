/* agent:restore, world:restore and world:reload, and their reports of what was lost. */
#include "../machine/machines.h"
#include "saves.h"

void push_losses(lua_State *L, world_box *box, const lode_losses *lost, const read_save *read)
{
    int count = lost ? (int)lost->count : 0;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_createtable(L, count, 0);
    for (int i = 0; i < count; i++) {
        const lode_loss *loss = &lost->items[i];
        lua_createtable(L, 0, 4);
        if (loss->agent.world && push_known_agent(L, 1, box, loss->agent))
            lua_setfield(L, -2, "agent");
        put_number(L, "id", loss->id);
        put_name(L, "layer", loss->layer);
        put_name(L, "what", lode_loss_name(loss->kind));
        put_name(L, "name", loss->name);
        lua_rawseti(L, -2, i + 1);
    }
    for (int i = 1; read && i <= (int)compat_length(L, read->missing_owners); i++) {
        lua_createtable(L, 0, 3);
        lua_rawgeti(L, read->missing_owners, i);
        lua_pushvalue(L, -1);
        lua_setfield(L, -3, "id");
        (void)lua_tostring(L, -1);
        lua_setfield(L, -2, "name");
        put_name(L, "what", "owner");
        lua_rawseti(L, -2, count + i);
    }
}

/* Pushes `{ agents, lost }`. */
static void push_loss_report(lua_State *L, world_box *box, size_t agents, const lode_losses *lost,
                             const read_save *read)
{
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_createtable(L, 0, 2);
    put_number(L, "agents", (double)agents);
    push_losses(L, box, lost, read);
    lua_setfield(L, -2, "lost");
}

int l_agent_restore(lua_State *L)
{
    enum { SAVE = 2, OPTIONS, OWNER };
    static const char *const keys[] = {"lenient", NULL};
    const agent_ref *ref = check_agent(L);
    lua_settop(L, OPTIONS);
    bool is_lenient = check_options(L, OPTIONS, keys) && check_flag_option(L, OPTIONS, "lenient");
    push_owner(L, ref->box, check_handle(L));
    read_save read = read_agent_save(L, ref->box, SAVE, 1, OWNER, is_lenient);
    held *losses = is_lenient ? push_held(L, lode_free) : NULL;
    make_saved_data(&read);

    session s;
    void *context = open_session(&s, L, ref->box);
    const lode_losses *lost = NULL;
    lode_status status =
        losses ? lode_agent_restore_lenient(handle_in(ref), read.agent, &lost, context)
               : lode_agent_restore(handle_in(ref), read.agent, context);
    if (losses)
        losses->thing = lost;
    drop_saved_data(&read);
    close_session_late(&s, status);
    if (!losses)
        return 0;
    push_losses(L, ref->box, lost, &read);
    release_held(losses);
    return 1;
}

/* ---- A list of machines ---- */

typedef struct machine_list {
    int index; /* of a copy on the stack, which no script can change */
    size_t count;
    const lode_machine **items;
} machine_list;

/* Pushes three values. The holds among them outlast any names, whatever finalisers do. */
static machine_list push_machine_list(lua_State *L, int given, const char *what)
{
    machine_list list = {lua_gettop(L) + 1, count_keys(L, given), NULL};
    lua_createtable(L, (int)list.count, 0);
    lua_createtable(L, (int)list.count, 0);
    for (int i = 1; i <= (int)list.count; i++) {
        lua_rawgeti(L, given, i);
        if (lua_type(L, -1) != LUA_TUSERDATA)
            luaL_error(L, "%s must be a list of machines, but item %d is %s", what, i,
                       luaL_typename(L, -1));
        push_machine_hold(L, lua_gettop(L));
        lua_rawseti(L, list.index + 1, i);
        lua_rawseti(L, list.index, i);
    }
    list.items = (const lode_machine **)compat_new_bare_userdata(L, (list.count + 1) *
                                                                        sizeof(lode_machine *));
    return list;
}

/* The world lets go of a machine that has no agent whenever a finaliser drives it. */
static void use_machines(lua_State *L, const machine_list *list)
{
    enum { MOST_ATTEMPTS = 8 };
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        for (size_t i = 0; i < list->count; i++) {
            lua_rawgeti(L, list->index, (int)i + 1);
            list->items[i] = use_machine(L, 1, check_world(L), lua_gettop(L))->machine;
            lua_pop(L, 1);
        }
        size_t used = 0;
        while (used < list->count && is_in_use(check_world(L), list->items[used]))
            used++;
        if (used == list->count)
            return;
    }
    luaL_error(L, "a finaliser keeps driving the world");
}

/* ---- world:restore ---- */

/* An agent that the restore will bring back. */
typedef struct restored_agent {
    uint32_t id;
    const char *machine_name; /* as its machine is called today */
} restored_agent;

typedef struct world_restore {
    read_save read;
    machine_list machines;
    lode_restore_def def;
    restored_agent *agents;
    size_t agent_count;
    int adopted; /* on the stack: the userdata, the owner and the layers of each of those */
    int adopted_count;
    lode_agent agent; /* that is being adopted */
    session call;
    bool lacks_memory;
} world_restore;

enum { ADOPTED_PARTS = 3 };

static bool note_restored_agent(void *user, lode_agent handle, void **owner)
{
    world_restore *r = (world_restore *)user;
    restored_agent noted = {lode_agent_number(handle),
                            lode_machine_about(lode_agent_machine(handle)).name};
    (void)owner;
    r->agents[r->agent_count++] = noted;
    return true;
}

/* This comes first, so that the game makes no owner for a save that is then refused. */
static void check_saved_world(lua_State *L, world_box *box, world_restore *r)
{
    r->agents = (restored_agent *)compat_new_bare_userdata(L, (r->read.world->agent_count + 1) *
                                                                  sizeof *r->agents);
    use_machines(L, &r->machines);
    r->def.find_owner = note_restored_agent;
    r->def.check_only = true;
    check_status(L, box, lode_world_restore(box->world, r->read.world, &r->def, NULL, NULL));
}

/* An agent keeps its saved owner, unless the function gives another. */
static void push_restored_owner(lua_State *L, world_restore *r, int function,
                                const restored_agent *restored)
{
    push_saved_owner(&r->read.values, restored->id);
    if (lua_isnil(L, function))
        return;
    bool is_saved = !lua_isnil(L, -1);
    lua_pushvalue(L, function);
    compat_push_number(L, restored->id);
    push_name(L, restored->machine_name);
    if (is_saved)
        lua_pushvalue(L, -4);
    lua_call(L, 2 + is_saved, 1);
    lua_remove(L, lua_isnil(L, -1) ? -1 : -2);
    set_restored_owner(&r->read.values, restored->id);
}

static void make_owners(lua_State *L, world_restore *r, int function)
{
    lua_createtable(L, ADOPTED_PARTS * (int)r->agent_count, 0);
    r->adopted = lua_gettop(L);
    for (int i = 0; i < (int)r->agent_count; i++) {
        push_saved_agent(&r->read.values, r->agents[i].id);
        push_restored_owner(L, r, function, &r->agents[i]);
        compat_push_number(L, r->agents[i].id);
        lua_rawget(L, r->read.values.layers);
        for (int part = ADOPTED_PARTS; part > 0; part--)
            lua_rawseti(L, r->adopted, ADOPTED_PARTS * i + part);
    }
    place_owners(&r->read.values);
    r->read.missing_owners = lua_gettop(L);
}

/* The agent's ADOPTED_PARTS are from 2 on. */
static lode_answer register_restored(lua_State *L, world_box *box, const void *subject)
{
    lode_agent handle = ((const world_restore *)subject)->agent;
    lua_insert(L, 2);
    register_agent(L, 1, box, handle);
    adopt_layers(L, box, handle);
    return LODE_NO;
}

static bool adopt_restored(void *user, lode_agent handle, void **owner)
{
    world_restore *r = (world_restore *)user;
    (void)owner;
    r->agent = handle;
    r->lacks_memory = !prepare_stack(&r->call);
    if (r->lacks_memory)
        return false;
    for (int part = 0; part < ADOPTED_PARTS; part++)
        lua_rawgeti(r->call.L, r->adopted, ++r->adopted_count);
    r->lacks_memory = call_protected(&r->call, register_restored, r, ADOPTED_PARTS) == LODE_ERROR;
    if (r->lacks_memory)
        drop_error(&r->call);
    return !r->lacks_memory;
}

int l_world_restore(lua_State *L)
{
    enum { SAVE = 2, OPTIONS, OWNER_FUNCTION };
    static const char *const keys[] = {"machines", "owner", "dropped", NULL};
    world_box *box = check_world(L);
    lua_settop(L, OPTIONS);
    if (!check_options(L, OPTIONS, keys)) {
        lua_newtable(L);
        lua_replace(L, OPTIONS);
    }
    world_restore r;
    memset(&r, 0, sizeof r);
    r.read = read_world_save(L, box, SAVE, push_option(L, OPTIONS, "owner", LUA_TFUNCTION));
    if (push_option(L, OPTIONS, "dropped", LUA_TTABLE))
        r.def.dropped = check_name_list(L, lua_gettop(L), "a name in \"dropped\"");
    if (!push_option(L, OPTIONS, "machines", LUA_TTABLE))
        luaL_error(L, "restore needs the option \"machines\": a list of the game's machines");
    r.machines = push_machine_list(L, lua_gettop(L), "option \"machines\"");
    r.def.machines = r.machines.items;
    r.def.machine_count = r.machines.count;
    r.def.user = &r;
    held *losses = push_held(L, lode_free);

    check_saved_world(L, box, &r);
    make_owners(L, &r, OWNER_FUNCTION);
    use_machines(L, &r.machines);
    make_saved_data(&r.read);

    r.def.find_owner = adopt_restored;
    r.def.check_only = false;
    const lode_losses *lost = NULL;
    lode_status status =
        lode_world_restore(box->world, r.read.world, &r.def, &lost, open_session(&r.call, L, box));
    losses->thing = lost;
    drop_saved_data(&r.read);
    if (r.lacks_memory) {
        close_session(&r.call, LODE_OK);
        return luaL_error(L, "not enough memory");
    }
    close_session_late(&r.call, status);
    push_loss_report(L, box, r.agent_count, lost, &r.read);
    release_held(losses);
    return 1;
}

/* ---- world:reload ---- */

static size_t count_agents_of(lua_State *L, const lode_machine *machine)
{
    size_t count;
    const lode_agent *handles = list_handles(L, &count);
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += lode_agent_machine(handles[i]) == machine;
    return found;
}

/* In C, since the engine tells of a loss where no finaliser may run. The names are copies, because
 * the old machine can go with its last agent. */
typedef struct loss_list {
    lode_allocator allocator;
    ARRAY(lode_loss) losses;
    bool is_incomplete;
} loss_list;

static const char *copy_lost_name(loss_list *list, const char *name)
{
    size_t size = name ? strlen(name) + 1 : 0;
    void *copy = name ? allocate(&list->allocator, size) : NULL;
    list->is_incomplete |= name && !copy;
    return copy ? (const char *)memcpy(copy, name, size) : NULL;
}

static void free_lost_name(const loss_list *list, const char *name)
{
    if (name)
        deallocate(&list->allocator, (void *)name, strlen(name) + 1);
}

static void note_loss(void *user, const lode_loss *loss)
{
    loss_list *list = (loss_list *)user;
    if (!ARRAY_PUSH(&list->allocator, list->losses, *loss)) {
        list->is_incomplete = true;
        return;
    }
    lode_loss *copy = &list->losses.items[list->losses.count - 1];
    copy->layer = copy_lost_name(list, loss->layer);
    copy->name = copy_lost_name(list, loss->name);
}

static void free_losses(const void *thing)
{
    const loss_list *list = (const loss_list *)thing;
    lode_allocator allocator = list->allocator;
    for (size_t i = 0; i < list->losses.count; i++) {
        free_lost_name(list, list->losses.items[i].layer);
        free_lost_name(list, list->losses.items[i].name);
    }
    ARRAY_FREE(&allocator, list->losses);
    deallocate(&allocator, (void *)list, sizeof *list);
}

static loss_list *hold_losses(lua_State *L, held *hold)
{
    lode_allocator allocator = state_allocator(L);
    loss_list *list = (loss_list *)allocate(&allocator, sizeof *list);
    if (!list) {
        luaL_error(L, "not enough memory");
        COMPAT_UNREACHABLE();
    }
    hold->thing = memset(list, 0, sizeof *list);
    list->allocator = allocator;
    return list;
}

int l_world_reload(lua_State *L)
{
    enum { OLD = 2, NEW };
    world_box *box = check_world(L);
    lua_settop(L, NEW);
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    held *losses = push_held(L, free_losses);
    loss_list *list = hold_losses(L, losses);
    lode_loss_listener listener = {note_loss, list};
    size_t count = 0;
    session s;
    lode_status status;
    if (lua_istable(L, OLD) && lua_isnil(L, NEW)) {
        machine_list machines = push_machine_list(L, OLD, "reload's argument");
        use_machines(L, &machines);
        status = lode_world_reload_by_name(box->world, machines.items, machines.count, &listener,
                                           &count, open_session(&s, L, box));
    } else {
        check_machine(L, NEW);
        const lode_machine *old_machine =
            ((const script_machine *)push_machine_hold(L, OLD)->thing)->machine;
        count = count_agents_of(L, old_machine);
        const lode_machine *new_machine = use_machine(L, 1, box, NEW)->machine;
        status = lode_world_reload(box->world, old_machine, new_machine, &listener,
                                   open_session(&s, L, box));
    }
    close_session_late(&s, status);
    if (list->is_incomplete)
        luaL_error(L, "the agents were reloaded, but there is not enough memory for the report");
    lode_losses lost = {list->losses.items, list->losses.count};
    push_loss_report(L, box, count, &lost, NULL);
    release_held(losses);
    return 1;
}
