/* Looking through the tables of memory, data and owners, and hashing them. */
#include "saves.h"

#include <math.h>

void clear_table(lua_State *L, int table)
{
    for (lua_pushnil(L); lua_next(L, table);) {
        lua_pop(L, 1);
        lua_pushvalue(L, -1);
        lua_pushnil(L);
        lua_rawset(L, table);
    }
}

void *push_spare_block(lua_State *L, size_t size)
{
    push_anchor(L, 1, ANCHOR_SPARE_BLOCK);
    if (lua_type(L, -1) == LUA_TUSERDATA && compat_length(L, -1) >= size)
        return lua_touserdata(L, -1);
    lua_pop(L, 1);
    void *block = compat_new_bare_userdata(L, 2 * size);
    lua_pushvalue(L, -1);
    set_anchor(L, 1, ANCHOR_SPARE_BLOCK);
    return block;
}

/* ---- Owners ---- */

void push_owner(lua_State *L, const world_box *box, lode_agent handle)
{
    if (handle.world && is_registered(box, handle.slot))
        push_by_slot(L, 1, ANCHOR_OWNERS, handle.slot);
    else if (lode_agent_owner(handle))
        lua_pushlightuserdata(L, lode_agent_owner(handle));
    else
        lua_pushnil(L);
}

/* The world keeps the result, so that saving its agents one by one does not take quadratic time. */
static void index_owners(table_walk *walk)
{
    lua_State *L = walk->L;
    world_box *box = walk->box;
    box->has_owner_ids = false;
    push_anchor(L, 1, ANCHOR_OWNER_IDS);
    if (lua_isnil(L, -1)) {
        lua_pop(L, 1);
        lua_newtable(L);
        lua_createtable(L, 0, 1);
        put_name(L, "__mode", "k");
        lua_setmetatable(L, -2);
        lua_pushvalue(L, -1);
        set_anchor(L, 1, ANCHOR_OWNER_IDS);
    }
    lua_replace(L, walk->owner_ids);
    size_t room = lode_world_agents(box->world, NULL, 0);
    lode_agent *handles = (lode_agent *)push_spare_block(L, (room + 1) * sizeof *handles);
    register_pending_spawn(L, 1, box);
    clear_table(L, walk->owner_ids);

    size_t count = lode_world_agents(box->world, handles, room);
    for (size_t i = count < room ? count : room; i-- > 0;) {
        push_owner(L, box, handles[i]);
        if (lua_istable(L, -1) || lua_isuserdata(L, -1)) {
            lua_pushnumber(L, (lua_Number)lode_agent_number(handles[i]));
            lua_rawset(L, walk->owner_ids);
        } else {
            lua_pop(L, 1);
        }
    }
    lua_pop(L, 1);
    walk->has_fresh_owner_ids = true;
    box->has_owner_ids = count <= room;
}

static bool find_owner(table_walk *walk, int index, lode_agent *who)
{
    lua_State *L = walk->L;
    if (walk->own_id) {
        *who = lode_world_agent(walk->box->world, walk->own_id);
        push_owner(L, walk->box, *who);
        bool is_first = lua_rawequal(L, -1, index);
        lua_pop(L, 1);
        if (is_first)
            return true;
    }
    if (lua_isnil(L, walk->owner_ids))
        index_owners(walk);
    lua_pushvalue(L, index);
    lua_rawget(L, walk->owner_ids);
    uint32_t id = (uint32_t)lua_tonumber(L, -1);
    lua_pop(L, 1);
    if (id == 0)
        return false;
    *who = lode_world_agent(walk->box->world, id);
    if (who->world || walk->has_fresh_owner_ids)
        return who->world != NULL;
    index_owners(walk); /* That agent has been removed, but a younger one may share its owner. */
    return find_owner(walk, index, who);
}

/* ---- The walk ---- */

table_walk begin_walk(lua_State *L, world_box *box)
{
    table_walk walk = {L, box, lua_gettop(L), 0, lua_gettop(L) + 1, false, 0};
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    register_pending_spawn(L, 1, box);
    /* The binding is not told when a C host spawns. */
    if (box->has_owner_ids && !box->has_c_host)
        push_anchor(L, 1, ANCHOR_OWNER_IDS);
    else
        lua_pushnil(L);
    return walk;
}

value_kind classify_value(table_walk *walk, int index, lode_agent *who)
{
    lua_State *L = walk->L;
    int type = lua_type(L, index);
    if (type != LUA_TTABLE && type != LUA_TUSERDATA && type != LUA_TLIGHTUSERDATA)
        return USER_VALUE;
    index = compat_absolute(L, index);
    const agent_ref *ref = type == LUA_TUSERDATA ? to_agent(L, index) : NULL;
    if (ref && ref->box == walk->box) {
        *who = handle_in(ref);
        return AGENT_VALUE;
    }
    if (type == LUA_TUSERDATA && to_world(L, index) == walk->box)
        return WORLD_VALUE;
    if (find_owner(walk, index, who))
        return OWNER_VALUE;
    if (type != LUA_TTABLE)
        return USER_VALUE;
    if (!lua_getmetatable(L, index))
        return PLAIN_TABLE;
    lua_pop(L, 1);
    return USER_VALUE;
}

int listed_number(const table_walk *walk, int index)
{
    ASSERT(lua_istable(walk->L, index));
    lua_pushvalue(walk->L, index);
    lua_rawget(walk->L, walk->list);
    int number = (int)lua_tointeger(walk->L, -1);
    lua_pop(walk->L, 1);
    return number;
}

int list_table(table_walk *walk, int index)
{
    lua_State *L = walk->L;
    lua_pushvalue(L, index);
    lua_pushvalue(L, -1);
    lua_rawseti(L, walk->list, ++walk->count);
    lua_pushinteger(L, walk->count);
    lua_rawset(L, walk->list);
    return walk->count;
}

stack_array push_stack_array(lua_State *L, size_t item_size)
{
    lua_pushnil(L);
    stack_array array = {lua_gettop(L), item_size, 0, NULL};
    return array;
}

void *array_item(lua_State *L, stack_array *array, size_t at)
{
    if (at >= array->capacity) {
        if (at > SIZE_MAX / 4 / array->item_size)
            luaL_error(L, "not enough memory");
        size_t old_size = array->capacity * array->item_size;
        size_t size = (2 * at + 8) * array->item_size;
        char *items = (char *)compat_new_bare_userdata(L, size);
        if (array->items)
            memcpy(items, array->items, old_size);
        memset(items + old_size, 0, size - old_size);
        lua_replace(L, array->index);
        array->items = items;
        array->capacity = size / array->item_size;
    }
    return array->items + at * array->item_size;
}

/* ---- The hash ----
 *
 * Each table has a label that says where it is: the sum, over all the shortest ways to it, of the
 * holder's label mixed with the key. The hash is the sum of every field mixed with its table's
 * label. Sums have no order, so neither depends on `pairs`. */

typedef struct table_hasher {
    table_walk walk;
    stack_array labels;
    int labelled; /* tables up to this number have their whole labels */
    uint64_t sum;
} table_hasher;

enum { HASH_NUMBER = 1, HASH_FLOAT, HASH_TEXT, HASH_OTHER, HASH_AGENT, HASH_OWNER, HASH_MEMORY };

/* The last step of SplitMix64, so that sums of results do not cancel. */
static uint64_t mix_values(uint64_t one, uint64_t other)
{
    uint64_t hash = one * 0x9e3779b97f4a7c15U + other;
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9U;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111ebU;
    return hash ^ hash >> 31;
}

static uint64_t hash_of_text(const char *chars, size_t size)
{
    uint64_t hash = HASH_TEXT;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (unsigned char)chars[i]) * 0x100000001b3U;
    return mix_values(hash, size);
}

/* An integer and an equal float are one number, since some Luas have only floats. */
static uint64_t hash_of_number(lua_State *L, int index)
{
    const double too_large = 9223372036854775808.0;
    if (compat_is_integer(L, index))
        return mix_values(HASH_NUMBER, (uint64_t)lua_tointeger(L, index));
    double value = (double)lua_tonumber(L, index);
    if (value >= -too_large && value < too_large && value == (double)(int64_t)value)
        return mix_values(HASH_NUMBER, (uint64_t)(int64_t)value);
    uint64_t bits = 0;
    if (!isnan(value))
        memcpy(&bits, &value, sizeof bits);
    return mix_values(HASH_FLOAT, bits);
}

static uint64_t hash_of_handle(uint64_t kind, lode_agent handle)
{
    const char *layer = lode_agent_layer_name(handle);
    uint64_t hash = mix_values(kind, lode_agent_number(handle));
    return layer ? mix_values(hash, hash_of_text(layer, strlen(layer))) : hash;
}

static uint64_t *label_of(table_hasher *h, int number)
{
    return (uint64_t *)array_item(h->walk.L, &h->labels, (size_t)number);
}

static int number_table(table_hasher *h, int index)
{
    int number = listed_number(&h->walk, index);
    return number ? number : list_table(&h->walk, index);
}

/* For a table whose label is not whole yet, it gives 0 and sets `unlabelled` to its number. */
static uint64_t hash_of_value(table_hasher *h, int index, int *unlabelled)
{
    lua_State *L = h->walk.L;
    lode_agent who;
    size_t size;
    *unlabelled = 0;
    switch (classify_value(&h->walk, index, &who)) {
    case AGENT_VALUE:
        return hash_of_handle(HASH_AGENT, who);
    case OWNER_VALUE:
        return hash_of_handle(HASH_OWNER, who);
    case PLAIN_TABLE: {
        int number = number_table(h, index);
        *unlabelled = number > h->labelled ? number : 0;
        return *unlabelled ? 0 : *label_of(h, number);
    }
    default:
        break;
    }
    if (lua_type(L, index) == LUA_TNUMBER)
        return hash_of_number(L, index);
    if (lua_type(L, index) != LUA_TSTRING)
        return mix_values(HASH_OTHER, 2U * (uint64_t)lua_type(L, index) + !lua_toboolean(L, index));
    const char *chars = lua_tolstring(L, index, &size);
    return hash_of_text(chars, size);
}

static void hash_fields(table_hasher *h, int number)
{
    lua_State *L = h->walk.L;
    uint64_t label = *label_of(h, number);
    lua_rawgeti(L, h->walk.list, number);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        int new_key, new_value;
        uint64_t key = hash_of_value(h, -2, &new_key);
        uint64_t field = mix_values(mix_values(label, key), hash_of_value(h, -1, &new_value));
        h->sum += field;
        if (new_key)
            *label_of(h, new_key) += mix_values(field, 1);
        if (new_value)
            *label_of(h, new_value) += mix_values(field, 2);
    }
    lua_pop(L, 1);
}

/* Pops a table where the walk begins. An empty `memory()` adds nothing, like one never made. */
static void label_root(table_hasher *h, uint64_t label)
{
    if (lua_istable(h->walk.L, -1))
        *label_of(h, number_table(h, -1)) += label;
    lua_pop(h->walk.L, 1);
}

static void label_memories(table_hasher *h)
{
    lua_State *L = h->walk.L;
    const world_box *box = h->walk.box;
    size_t room = lode_world_memories(box->world, NULL, 0);
    lode_data *memories = (lode_data *)compat_new_bare_userdata(L, (room + 1) * sizeof *memories);
    lode_agent *holders = (lode_agent *)compat_new_bare_userdata(L, (room + 1) * sizeof *holders);
    (void)label_of(h, (int)room);
    /* No finaliser runs from here on. */
    size_t count = lode_world_memories(box->world, memories, room);
    (void)lode_world_memory_holders(box->world, holders, room);
    uint64_t nth = 0;
    for (size_t i = 0; i < count && i < room; i++) {
        nth = i > 0 && holders[i].slot == holders[i - 1].slot ? nth + 1 : 0;
        push_data(L, 1, memories[i]);
        label_root(h, mix_values(hash_of_handle(HASH_MEMORY, holders[i]), nth));
    }
    lua_pop(L, 2);
}

static void label_owners(table_hasher *h)
{
    lua_State *L = h->walk.L;
    size_t count;
    const lode_agent *handles = list_handles(L, &count);
    for (size_t i = 0; i < count; i++) {
        int unlabelled;
        lode_agent handle = {h->walk.box->world, handles[i].slot, handles[i].generation};
        uint64_t label = hash_of_handle(HASH_OWNER, handle);
        push_owner(L, h->walk.box, handle);
        h->sum += mix_values(label, hash_of_value(h, -1, &unlabelled));
        label_root(h, label);
    }
    lua_pop(L, 1);
}

uint64_t hash_tables(lua_State *L, world_box *box, uint64_t hash, bool with_owners)
{
    if (!with_owners && lode_world_memories(box->world, NULL, 0) == 0)
        return hash;
    lua_newtable(L);
    table_hasher h;
    h.walk = begin_walk(L, box);
    h.labels = push_stack_array(L, sizeof(uint64_t));
    h.labelled = 0;
    h.sum = 0;
    label_memories(&h);
    if (with_owners)
        label_owners(&h);
    int roots = h.walk.count;
    for (int number = 1; number <= h.walk.count; number++) {
        if (number > h.labelled)
            h.labelled = h.walk.count;
        if (number > roots)
            h.sum += mix_values(*label_of(&h, number), 0);
        hash_fields(&h, number);
    }
    return hash + h.sum;
}
