/* Machines as Lua values, and what keeps them alive. */
#include "../../lodestate_lua.h"
#include "refs.h"

/* A machine's userdata, and the count of references that keeps the machine alive. */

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

/* The machines that a world keeps alive, for as long as it has agents of them. */

/* A machine that has agents in the world, or had some since the last sweep. */
typedef struct machine_ref {
    struct machine_ref *next; /* in its bucket */
    struct machine_ref *next_idle;
    const lode_machine *machine;
    script_machine *shared; /* NULL until a script uses it, and for a machine built in C */
    bool has_agents;
    bool is_listed_as_idle;
} machine_ref;

static void push_machine_key(lua_State *L, const script_machine *shared)
{
    if (COMPAT_MAY_BE_LUAJIT)
        lua_pushnumber(L, (lua_Number)key_of_machine(shared));
    else
        lua_pushlightuserdata(L, (void *)shared);
}

static machine_ref **bucket_of(const world_box *box, const lode_machine *machine)
{
    return &box->machines[hash_of_address(machine) & (box->machine_buckets - 1)];
}

static machine_ref *find_machine_ref(const world_box *box, const lode_machine *machine)
{
    machine_ref *ref = box->machines ? *bucket_of(box, machine) : NULL;
    while (ref && ref->machine != machine)
        ref = ref->next;
    return ref;
}

static void link_machine_ref(const world_box *box, machine_ref *ref)
{
    machine_ref **bucket = bucket_of(box, ref->machine);
    ref->next = *bucket;
    *bucket = ref;
}

static bool double_machine_buckets(world_box *box)
{
    machine_ref **old = box->machines;
    size_t old_count = box->machine_buckets;
    size_t count = old ? 2 * old_count : 2;
    machine_ref **buckets =
        (machine_ref **)allocate_zeroed(&box->allocator, count * sizeof(machine_ref *));
    if (!buckets)
        return false;
    box->machines = buckets;
    box->machine_buckets = count;
    for (size_t i = 0; old && i < old_count; i++) {
        for (machine_ref *ref = old[i], *next; ref; ref = next) {
            next = ref->next;
            link_machine_ref(box, ref);
        }
    }
    deallocate(&box->allocator, (void *)old, old_count * sizeof(machine_ref *));
    return true;
}

/* NULL if out of memory. */
static machine_ref *find_or_add_machine_ref(world_box *box, const lode_machine *machine)
{
    machine_ref *ref = find_machine_ref(box, machine);
    if (ref)
        return ref;
    if (box->machine_count == box->machine_buckets && !double_machine_buckets(box))
        return NULL;
    ref = (machine_ref *)allocate_zeroed(&box->allocator, sizeof *ref);
    if (!ref)
        return NULL;
    ref->machine = machine;
    link_machine_ref(box, ref);
    box->machine_count++;
    return ref;
}

static void list_as_idle(world_box *box, machine_ref *ref)
{
    box->needs_sweep = true;
    if (ref->is_listed_as_idle)
        return;
    ref->is_listed_as_idle = true;
    ref->next_idle = box->idle_machines;
    box->idle_machines = ref;
}

void on_retain_machine(void *user, const lode_machine *machine)
{
    world_box *box = (world_box *)user;
    machine_ref *ref = find_or_add_machine_ref(box, machine);
    if (ref && ref->has_agents)
        return;
    if (ref)
        ref->has_agents = true;
    else
        box->has_unlisted_machine = true;
    box->unknown_machines += !ref || !ref->shared;
}

void on_release_machine(void *user, const lode_machine *machine)
{
    world_box *box = (world_box *)user;
    machine_ref *ref = find_machine_ref(box, machine);
    if (!ref || !ref->has_agents)
        return;
    ref->has_agents = false;
    box->unknown_machines -= !ref->shared;
    list_as_idle(box, ref);
}

/* Makes every name a Lua string now, so that running the machine never has to. */
static void list_names(lua_State *L, script_machine *shared, lode_space space)
{
    lua_rawgeti(L, -1, 1 + (int)space);
    const char *name;
    for (lode_id id = (lode_id)compat_length(L, -1);
         (name = lode_machine_name(shared->machine, space, id)) != NULL; id++) {
        push_name(L, name);
        const void *address = compat_string_address(L, -1);
        if (!keep_first(L, -2, id + 1))
            continue; /* a finaliser listed it meanwhile */
        if (id < lode_machine_count(shared->machine, space))
            cache_add(&shared->names[space], &shared->allocator, address, id);
    }
    lua_pop(L, 1);
}

/* The machine's user table is at the top. Nothing here runs a finaliser. */
static void anchor_machine(lua_State *L, int self, world_box *box, script_machine *shared)
{
    machine_ref *ref = find_or_add_machine_ref(box, shared->machine);
    if (!ref) {
        luaL_error(L, "not enough memory");
        COMPAT_UNREACHABLE();
    }
    if (!ref->has_agents)
        list_as_idle(box, ref);
    push_anchor(L, self, ANCHOR_MACHINES);
    push_machine_key(L, shared);
    lua_pushvalue(L, -3);
    lua_rawset(L, -3);
    lua_pop(L, 1);

    ref->shared = shared;
    shared->references++;
    box->unknown_machines -= ref->has_agents;
    /* This may be the unlisted one, of which the engine gives no notice until its agents go. */
    ref->has_agents |= box->has_unlisted_machine;
}

/* The machine's user table is at the top. Layers nest only a few levels deep. */
static void use_layer_machines(lua_State *L, int self, world_box *box)
{
    lua_getfield(L, -1, "layers");
    int count = lua_istable(L, -1) ? (int)compat_length(L, -1) : 0;
    for (int i = 1; i <= count; i++) {
        lua_rawgeti(L, -1, i);
        use_machine(L, self, box, lua_gettop(L));
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
}

script_machine *use_machine(lua_State *L, int self, world_box *box, int index)
{
    script_machine *shared = check_machine(L, index);
    if (is_in_use(box, shared->machine))
        return shared;

    luaL_checkstack(L, LUA_MINSTACK, NULL);
    int top = lua_gettop(L);
    held *hold = push_machine_hold(L, index);
    compat_push_user_table(L, index);
    for (int space = 0; space < LODE_RULES; space++)
        list_names(L, shared, (lode_space)space);
    lua_pushvalue(L, index);
    lua_setfield(L, -2, "machine");
    use_layer_machines(L, self, box);
    if (!box->world)
        raise_status(L, box);
    if (!is_in_use(box, shared->machine))
        anchor_machine(L, self, box, shared);
    release_held(hold);
    lua_settop(L, top);
    return shared;
}

bool is_in_use(const world_box *box, const lode_machine *machine)
{
    const machine_ref *ref = find_machine_ref(box, machine);
    return ref && ref->shared;
}

bool use_host_machine(lua_State *L, int self, world_box *box, const lode_machine *machine)
{
    if (!machine || is_in_use(box, machine))
        return machine != NULL;
    push_remembered(L, lode_machine_about(machine).user);
    bool is_a_scripts = lode_lua_machine(L, -1) == machine;
    if (is_a_scripts)
        use_machine(L, self, box, lua_gettop(L));
    lua_pop(L, 1);
    return is_a_scripts;
}

void push_machine_table(lua_State *L, int self, const script_machine *shared)
{
    push_anchor(L, self, ANCHOR_MACHINES);
    push_machine_key(L, shared);
    lua_rawget(L, -2);
    lua_replace(L, -2);
}

static void remove_machine_ref(world_box *box, machine_ref *ref)
{
    machine_ref **link = bucket_of(box, ref->machine);
    while (*link != ref)
        link = &(*link)->next;
    *link = ref->next;
    box->machine_count--;
    if (ref->shared)
        release_script_machine(ref->shared);
    deallocate(&box->allocator, ref, sizeof *ref);
}

void sweep_machines(lua_State *L, int self, world_box *box)
{
    while (box->idle_machines) {
        machine_ref *ref = box->idle_machines;
        box->idle_machines = ref->next_idle;
        ref->is_listed_as_idle = false;
        if (ref->has_agents)
            continue;
        if (ref->shared) {
            push_anchor(L, self, ANCHOR_MACHINES);
            push_machine_key(L, ref->shared);
            lua_pushnil(L);
            lua_rawset(L, -3);
            lua_pop(L, 1);
        }
        remove_machine_ref(box, ref);
    }
}

void free_machine_refs(world_box *box)
{
    for (size_t i = 0; i < box->machine_buckets; i++)
        while (box->machines[i])
            remove_machine_ref(box, box->machines[i]);
    deallocate(&box->allocator, (void *)box->machines,
               box->machine_buckets * sizeof(machine_ref *));
    box->machines = NULL;
    box->idle_machines = NULL;
    box->machine_buckets = box->unknown_machines = 0;
}

void push_names_of(lua_State *L, const script_machine *shared, lode_space space)
{
    push_machine_table(L, 1, shared);
    lua_rawgeti(L, -1, 1 + (int)space);
    lua_replace(L, -2);
}
