/* Keeping alive the Lua values that the engine refers to, and no longer. The engine's notices come
 * where Lua may not be touched, so they are listed here and swept up afterwards. */
#include "worlds.h"

static bool grow_block(const world_box *box, void *block_field, size_t size, size_t new_size)
{
    void *block;
    memcpy((void *)&block, block_field, sizeof block);
    block = box->allocator.resize(box->allocator.user, block, size, new_size);
    if (block)
        memcpy(block_field, (const void *)&block, sizeof block);
    return block != NULL;
}

static void free_block(const world_box *box, void *block, size_t size)
{
    if (block)
        box->allocator.resize(box->allocator.user, block, size, 0);
}

/* ---- Data ---- */

static void list_cell(world_box *box, uint32_t *list, uint32_t id)
{
    box->cells[id].next = *list;
    box->cells[id].is_listed = true;
    *list = id;
}

static uint32_t unlist_cell(world_box *box, uint32_t *list)
{
    uint32_t id = *list;
    *list = box->cells[id].next;
    box->cells[id].is_listed = false;
    return id;
}

static void on_retain_data(void *user, lode_data data)
{
    world_box *box = (world_box *)user;
    if (data < box->cell_count)
        box->cells[data].references++;
}

void drop_data(world_box *box, lode_data data)
{
    if (data == 0 || data >= box->cell_count || --box->cells[data].references > 0 ||
        box->cells[data].is_listed)
        return;
    list_cell(box, &box->dead_cells, (uint32_t)data);
    box->needs_sweep = true;
}

static void on_release_data(void *user, lode_data data)
{
    drop_data((world_box *)user, data);
}

static void sweep_data(lua_State *L, int self, world_box *box)
{
    push_anchor(L, self, ANCHOR_DATA);
    while (box->dead_cells) {
        uint32_t id = unlist_cell(box, &box->dead_cells);
        if (box->cells[id].references > 0)
            continue;
        /* Not nil, so that the table keeps the room. */
        lua_pushboolean(L, false);
        lua_rawseti(L, -2, (int)id);
        list_cell(box, &box->free_cells, id);
        box->free_count++;
    }
    lua_pop(L, 1);
}

static void add_cell(lua_State *L, int self, world_box *box)
{
    uint32_t id = box->cell_count > 0 ? box->cell_count : 1;
    if (id >= box->cell_capacity) {
        if (id > INT32_MAX / sizeof(data_cell) ||
            !grow_block(box, (void *)&box->cells, box->cell_capacity * sizeof(data_cell),
                        2 * sizeof(data_cell) * id))
            luaL_error(L, "not enough memory");
        box->cell_capacity = 2 * id;
    }
    push_anchor(L, self, ANCHOR_DATA);
    lua_pushboolean(L, false);
    lua_rawseti(L, -2, (int)id);
    lua_pop(L, 1);
    box->cell_count = id + 1;
    box->cells[id].references = 0;
    list_cell(box, &box->free_cells, id);
    box->free_count++;
}

COLD void reserve_data(lua_State *L, int self, world_box *box, uint32_t count)
{
    if (!box->world)
        raise_status(L, box);
    if (box->free_count < count)
        sweep_data(L, self, box);
    while (box->free_count < count)
        add_cell(L, self, box);
}

COLD lode_data take_data(lua_State *L, int self, world_box *box)
{
    uint32_t id = unlist_cell(box, &box->free_cells);
    box->free_count--;
    box->cells[id].references = 1;
    push_anchor(L, self, ANCHOR_DATA);
    lua_insert(L, -2);
    lua_rawseti(L, -2, (int)id);
    lua_pop(L, 1);
    return id;
}

lode_data make_data(lua_State *L, int self, world_box *box, int index)
{
    if (lua_isnoneornil(L, index))
        return 0;
    reserve_data(L, self, box, 1);
    lua_pushvalue(L, index);
    return take_data(L, self, box);
}

COLD void push_data(lua_State *L, int self, lode_data data)
{
    if (data == 0 || data > INT32_MAX)
        lua_pushnil(L);
    else
        push_by_slot(L, self, ANCHOR_DATA, (uint32_t)data - 1);
}

void lend_data(world_box *box, lode_data data)
{
    if (data)
        list_cell(box, &box->lent_cells, (uint32_t)data);
}

void recall_lent_data(world_box *box)
{
    while (box->lent_cells)
        drop_data(box, unlist_cell(box, &box->lent_cells));
}

/* ---- Agents ---- */

/* Without memory the owner stays anchored until its slot is used again. */
static void on_release_agent(void *user, uint32_t slot, void *owner)
{
    (void)owner;
    world_box *box = (world_box *)user;
    if (box->removed_count == box->removed_capacity) {
        size_t capacity = 2 * box->removed_capacity + 8;
        if (!grow_block(box, (void *)&box->removed, box->removed_capacity * sizeof slot,
                        capacity * sizeof slot))
            return;
        box->removed_capacity = capacity;
    }
    box->removed[box->removed_count++] = slot;
    box->needs_sweep = true;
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

static void sweep_agents(lua_State *L, int self, world_box *box)
{
    while (box->removed_count > 0) {
        uint32_t slot = box->removed[--box->removed_count];
        push_by_slot(L, self, ANCHOR_AGENTS, slot);
        const agent_ref *ref = to_agent(L, -1);
        bool is_reused = ref && lode_agent_machine(handle_in(ref));
        lua_pop(L, 1);
        for (int anchor = ANCHOR_OWNERS; !is_reused && anchor <= ANCHOR_WAITS; anchor++)
            clear_slot(L, self, anchor, slot);
    }
}

/* ---- Machines ---- */

static machine_use *find_use(const world_box *box, const lode_machine *machine)
{
    machine_use *use = box->machines;
    while (use && use->shared->machine != machine)
        use = use->next;
    return use;
}

static void on_retain_machine(void *user, const lode_machine *machine)
{
    machine_use *use = find_use((world_box *)user, machine);
    if (use)
        use->is_idle = false;
}

static void on_release_machine(void *user, const lode_machine *machine)
{
    world_box *box = (world_box *)user;
    machine_use *use = find_use(box, machine);
    if (use)
        use->is_idle = box->needs_sweep = true;
}

/* Makes every name a Lua string now, so that running the machine never has to. */
static void list_names(lua_State *L, int index, lode_space space)
{
    script_machine *shared = check_machine(L, index);
    lua_rawgeti(L, -1, 1 + (int)space);
    const char *name;
    for (lode_id id = (lode_id)compat_length(L, -1);
         (name = lode_machine_name(shared->machine, space, id)) != NULL; id++) {
        push_name(L, name);
        const void *address = compat_string_address(L, -1);
        lua_rawseti(L, -2, id + 1);
        shared = check_machine(L, index);
        if (id < lode_machine_count(shared->machine, space))
            cache_add(&shared->names[space], &shared->allocator, address, id);
    }
    lua_pop(L, 1);
}

script_machine *use_machine(lua_State *L, world_box *box, int index)
{
    script_machine *shared = check_machine(L, index);
    if (find_use(box, shared->machine))
        return shared;

    compat_push_user_table(L, index);
    for (int space = 0; space < LODE_RULES; space++)
        list_names(L, index, (lode_space)space);
    lua_pushvalue(L, index);
    lua_setfield(L, -2, "machine");
    shared = check_machine(L, index);
    check_world(L);
    push_anchor(L, 1, ANCHOR_MACHINES);
    lua_pushlightuserdata(L, shared);
    lua_pushvalue(L, -3);
    lua_rawset(L, -3);
    lua_pop(L, 2);

    machine_use *use = NULL;
    if (find_use(box, shared->machine))
        return shared; /* by a finaliser, meanwhile */
    if (!grow_block(box, (void *)&use, 0, sizeof *use)) {
        luaL_error(L, "not enough memory");
        COMPAT_UNREACHABLE();
    }
    use->next = box->machines;
    use->shared = shared;
    use->is_idle = box->needs_sweep = true;
    box->machines = use;
    shared->references++;
    return shared;
}

void push_machine_table(lua_State *L, int self, const script_machine *shared)
{
    push_anchor(L, self, ANCHOR_MACHINES);
    lua_pushlightuserdata(L, (void *)shared);
    lua_rawget(L, -2);
    lua_replace(L, -2);
}

static void end_use(world_box *box, machine_use **link)
{
    machine_use *use = *link;
    *link = use->next;
    release_script_machine(use->shared);
    free_block(box, use, sizeof *use);
}

static void sweep_machines(lua_State *L, int self, world_box *box)
{
    for (machine_use **link = &box->machines; *link;) {
        if (!(*link)->is_idle) {
            link = &(*link)->next;
            continue;
        }
        push_anchor(L, self, ANCHOR_MACHINES);
        lua_pushlightuserdata(L, (*link)->shared);
        lua_pushnil(L);
        lua_rawset(L, -3);
        lua_pop(L, 1);
        end_use(box, link);
    }
}

/* ---- All three ---- */

lode_keeper keeper_for(world_box *box)
{
    lode_keeper keeper = {on_retain_data,    on_release_data,    on_release_agent,
                          on_retain_machine, on_release_machine, box};
    return keeper;
}

void sweep(lua_State *L, int self, world_box *box)
{
    box->needs_sweep = false;
    sweep_data(L, self, box);
    sweep_agents(L, self, box);
    sweep_machines(L, self, box);
}

void free_anchored(world_box *box)
{
    while (box->machines)
        end_use(box, &box->machines);
    cache_free(&box->messages, &box->allocator);
    free_block(box, box->cells, box->cell_capacity * sizeof *box->cells);
    free_block(box, box->removed, box->removed_capacity * sizeof *box->removed);
    box->cells = NULL;
    box->removed = NULL;
    box->cell_count = box->cell_capacity = box->free_count = 0;
    box->free_cells = box->dead_cells = box->lent_cells = 0;
    box->removed_count = box->removed_capacity = 0;
}
