/* Lua values as the engine's data: each is a numbered cell with a count of references. */
#include "data_refs.h"
#include "status.h"
#include "world_box.h"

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

void on_retain_data(void *user, lode_data data)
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

void on_release_data(void *user, lode_data data)
{
    drop_data((world_box *)user, data);
}

void sweep_data(lua_State *L, int self, world_box *box)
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

NEVER_INLINE void reserve_data(lua_State *L, int self, world_box *box, uint32_t count)
{
    if (!box->world)
        raise_status(L, box);
    if (box->free_count < count)
        sweep_data(L, self, box);
    while (box->free_count < count)
        add_cell(L, self, box);
}

NEVER_INLINE lode_data take_data(lua_State *L, int self, world_box *box)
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

NEVER_INLINE void push_data(lua_State *L, int self, lode_data data)
{
    if (data == 0 || data > INT32_MAX)
        lua_pushnil(L);
    else
        push_by_slot(L, self, ANCHOR_DATA, (uint32_t)data - 1);
}

/* Setting a field runs no finaliser. */
void copy_data(lua_State *L, int self, int table, lode_data data)
{
    if (data == 0 || data > INT32_MAX)
        return;
    push_data(L, self, data);
    lua_rawseti(L, table, (int)data);
}

void push_copied_data(lua_State *L, int table, lode_data data)
{
    lua_rawgeti(L, table, data > INT32_MAX ? 0 : (int)data);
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

void free_data_refs(world_box *box)
{
    free_block(box, box->cells, box->cell_capacity * sizeof *box->cells);
    box->cells = NULL;
    box->cell_count = box->cell_capacity = box->free_count = 0;
    box->free_cells = box->dead_cells = box->lent_cells = 0;
}
