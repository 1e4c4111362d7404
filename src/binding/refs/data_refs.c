/* Lua values as the engine's data: each is a numbered cell with a count of references. */
#include "refs.h"

#include <limits.h>

/* A C host may pass any number or pointer as data. So a cell's lode_data has a tag in its top bits,
 * which small numbers, negative numbers and pointers lack. Below are the generation and the index.
 */
enum {
    DATA_BITS = sizeof(lode_data) * CHAR_BIT,
    INDEX_BITS = DATA_BITS > 32 ? 28 : 23,
    GENERATION_BITS = DATA_BITS > 32 ? 16 : 2,
    MOST_CELLS = 1 << INDEX_BITS
};
#define CELL_TAG ((lode_data)0xFA << (DATA_BITS - 8))
#define CELL_TAG_MASK (~(lode_data)0 << (INDEX_BITS + GENERATION_BITS))

static bool is_cell_data(lode_data data)
{
    return (data & CELL_TAG_MASK) == CELL_TAG;
}

static uint32_t index_in_data(lode_data data)
{
    return (uint32_t)(data % MOST_CELLS);
}

static lode_data data_of_cell(const world_box *box, uint32_t id)
{
    lode_data generation = box->cells[id].generation % (1U << GENERATION_BITS);
    return CELL_TAG | generation << INDEX_BITS | id;
}

uint32_t cell_of_data(const world_box *box, lode_data data)
{
    uint32_t id = index_in_data(data);
    return id > 0 && id < box->cell_count && data == data_of_cell(box, id) ? id : 0;
}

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
    uint32_t id = cell_of_data(box, data);
    if (id)
        box->cells[id].references++;
}

static void drop_cell(world_box *box, uint32_t id)
{
    ASSERT(box->cells[id].references > 0);
    if (--box->cells[id].references > 0 || box->cells[id].is_listed)
        return;
    list_cell(box, &box->dead_cells, id);
    box->needs_sweep = true;
}

void drop_data(world_box *box, lode_data data)
{
    uint32_t id = data ? cell_of_data(box, data) : 0;
    if (id)
        drop_cell(box, id);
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
        box->cells[id].generation++;
        list_cell(box, &box->free_cells, id);
        box->free_count++;
    }
    lua_pop(L, 1);
}

static void add_cell(lua_State *L, int self, world_box *box)
{
    uint32_t id = box->cell_count > 0 ? box->cell_count : 1;
    if (id >= MOST_CELLS || (id >= box->cell_capacity &&
                             !array_grow(&box->allocator, (void *)&box->cells, &box->cell_capacity,
                                         (size_t)id + 1, sizeof(data_cell))))
        luaL_error(L, "not enough memory");
    push_anchor(L, self, ANCHOR_DATA);
    lua_pushboolean(L, false);
    lua_rawseti(L, -2, (int)id);
    lua_pop(L, 1);
    box->cell_count = id + 1;
    box->cells[id].references = 0;
    box->cells[id].generation = 0;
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
    ASSERT(box->free_count > 0);
    uint32_t id = unlist_cell(box, &box->free_cells);
    box->free_count--;
    box->cells[id].references = 1;
    push_anchor(L, self, ANCHOR_DATA);
    lua_insert(L, -2);
    lua_rawseti(L, -2, (int)id);
    lua_pop(L, 1);
    return data_of_cell(box, id);
}

lode_data make_data(lua_State *L, int self, world_box *box, int index)
{
    if (lua_isnoneornil(L, index))
        return 0;
    reserve_data(L, self, box, 1);
    lua_pushvalue(L, index);
    return take_data(L, self, box);
}

/* A host's own data reaches scripts as a number. */
static void push_plain_data(lua_State *L, lode_data data)
{
    if (data == 0 || is_cell_data(data))
        lua_pushnil(L);
    else
        compat_push_number(L, (double)(intptr_t)data);
}

NEVER_INLINE void push_data(lua_State *L, int self, lode_data data)
{
    uint32_t id = is_cell_data(data) ? cell_of_data(box_at(L, self), data) : 0;
    if (id)
        push_by_slot(L, self, ANCHOR_DATA, id - 1);
    else
        push_plain_data(L, data);
}

/* Setting a field runs no finaliser. */
void copy_data(lua_State *L, int self, int table, lode_data data)
{
    if (!is_cell_data(data) || !cell_of_data(box_at(L, self), data))
        return;
    push_data(L, self, data);
    lua_rawseti(L, table, (int)index_in_data(data));
}

void push_copied_data(lua_State *L, int table, lode_data data)
{
    if (is_cell_data(data))
        lua_rawgeti(L, table, (int)index_in_data(data));
    else
        push_plain_data(L, data);
}

void lend_data(world_box *box, lode_data data)
{
    if (data)
        list_cell(box, &box->lent_cells, index_in_data(data));
}

void recall_lent_data(world_box *box)
{
    while (box->lent_cells)
        drop_cell(box, unlist_cell(box, &box->lent_cells));
}

void free_data_refs(world_box *box)
{
    deallocate(&box->allocator, box->cells, box->cell_capacity * sizeof *box->cells);
    box->cells = NULL;
    box->cell_capacity = box->cell_count = box->free_count = 0;
    box->free_cells = box->dead_cells = box->lent_cells = 0;
}
