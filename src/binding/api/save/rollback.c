/* world:snapshot, world:rewind, and a snapshot's userdata. */
#include "saves.h"

#define SNAPSHOT_TYPE "lodestate.snapshot"

typedef struct snapshot_ref {
    const void *mark;
    world_box *box;
    lode_snapshot *snapshot; /* NULL once closed */
} snapshot_ref;

/* A snapshot's user table. */
enum {
    SNAPSHOT_WORLD = 1, /* keeps the box alive, even among finalisers */
    SNAPSHOT_REPORT,    /* what every rewind to it returns, so that a rewind makes no garbage */
    SNAPSHOT_CONTENTS,  /* of the tables that it has copied, or false for none */
    SNAPSHOT_REFILL,    /* refill_all_tables, since pushing a C function can allocate */
    SNAPSHOT_LISTS      /* the report's three lists, whatever a script does to the report */
};

enum { REPORT_LISTS = 3 };
static const char *const report_keys[REPORT_LISTS] = {"vanished", "revived", "restarted"};

/* Only its address matters. */
static const char snapshot_mark = 's';

static snapshot_ref *check_snapshot(lua_State *L, int index)
{
    snapshot_ref *ref = (snapshot_ref *)lua_touserdata(L, index);
    if (!ref || compat_length(L, index) != sizeof *ref || ref->mark != &snapshot_mark) {
        luaL_error(L, "expected a snapshot, not %s", luaL_typename(L, index));
        COMPAT_UNREACHABLE();
    }
    return ref;
}

static snapshot_ref *check_own_snapshot(lua_State *L, int index, const world_box *box)
{
    snapshot_ref *ref = check_snapshot(L, index);
    if (ref->box != box)
        luaL_error(L, "the snapshot belongs to another world");
    return ref;
}

static int collect_snapshot(lua_State *L)
{
    snapshot_ref *ref = check_snapshot(L, 1);
    lode_snapshot_destroy(ref->snapshot);
    ref->snapshot = NULL;
    return 0;
}

static int close_snapshot(lua_State *L)
{
    collect_snapshot(L);
    world_box *box = check_snapshot(L, 1)->box;
    lua_settop(L, 1);
    compat_push_user_table(L, 1);
    lua_pushboolean(L, false);
    lua_rawseti(L, 2, SNAPSHOT_CONTENTS);
    lua_rawgeti(L, 2, SNAPSHOT_WORLD);
    if (box->world && !box->session)
        sweep_refs(L, 3, box);
    return 0;
}

static int name_snapshot(lua_State *L)
{
    const snapshot_ref *ref = check_snapshot(L, 1);
    lua_pushstring(L, ref->snapshot && ref->box->world ? "snapshot" : "closed snapshot");
    return 1;
}

/* `__metatable` is set last, since an earlier attempt may have run out of memory half-way. */
static void push_snapshot_metatable(lua_State *L)
{
    static const luaL_Reg events[] = {{"__gc", collect_snapshot},
                                      {"__close", close_snapshot},
                                      {"__tostring", name_snapshot},
                                      {NULL, NULL}};
    static const luaL_Reg methods[] = {{"close", close_snapshot}, {NULL, NULL}};
    luaL_newmetatable(L, SNAPSHOT_TYPE);
    lua_getfield(L, -1, "__metatable");
    bool is_whole = !lua_isnil(L, -1);
    lua_pop(L, 1);
    if (is_whole)
        return;
    put_functions(L, events);
    lua_newtable(L);
    put_functions(L, methods);
    lua_setfield(L, -2, "__index");
    put_name(L, "__metatable", SNAPSHOT_TYPE);
}

static int refill_all_tables(lua_State *L);

static snapshot_ref *push_empty_snapshot(lua_State *L, world_box *box)
{
    snapshot_ref *ref = (snapshot_ref *)lua_newuserdata(L, sizeof *ref);
    ref->mark = &snapshot_mark;
    ref->box = box;
    ref->snapshot = NULL;
    lua_createtable(L, SNAPSHOT_LISTS + REPORT_LISTS - 1, 0);
    lua_pushvalue(L, 1);
    lua_rawseti(L, -2, SNAPSHOT_WORLD);
    lua_pushboolean(L, false);
    lua_rawseti(L, -2, SNAPSHOT_CONTENTS);
    lua_pushcfunction(L, refill_all_tables);
    lua_rawseti(L, -2, SNAPSHOT_REFILL);
    lua_createtable(L, 0, REPORT_LISTS);
    for (int i = 0; i < REPORT_LISTS; i++) {
        lua_newtable(L);
        lua_pushvalue(L, -1);
        lua_rawseti(L, -4, SNAPSHOT_LISTS + i);
        lua_setfield(L, -2, report_keys[i]);
    }
    lua_rawseti(L, -2, SNAPSHOT_REPORT);
    compat_set_user_table(L, -2);
    push_snapshot_metatable(L);
    lua_setmetatable(L, -2);
    return ref;
}

/* ---- The contents of tables ----
 *
 * They are one flat list: each table, the number of its fields, and then their keys and values. The
 * list's length is its item 0. The world keeps the last list that was let go, and the walk's own,
 * so that a snapshot which is reused makes no garbage. */

static void push_spare_table(lua_State *L, int anchor)
{
    push_anchor(L, 1, anchor);
    if (!lua_istable(L, -1)) {
        lua_pop(L, 1);
        lua_newtable(L);
    }
    lua_pushboolean(L, false);
    set_anchor(L, 1, anchor);
}

static int integer_at(lua_State *L, int table, int key)
{
    lua_rawgeti(L, table, key);
    int value = (int)lua_tointeger(L, -1);
    lua_pop(L, 1);
    return value;
}

/* Pops a list of contents, or false. With false in place of nil, the list keeps its room. */
static void keep_spare_contents(lua_State *L)
{
    if (!lua_istable(L, -1)) {
        lua_pop(L, 1);
        return;
    }
    for (int key = integer_at(L, -1, 0); key > 0; key--) {
        lua_pushboolean(L, false);
        lua_rawseti(L, -2, key);
    }
    lua_pushinteger(L, 0);
    lua_rawseti(L, -2, 0);
    set_anchor(L, 1, ANCHOR_SPARE_CONTENTS);
}

/* Pops a value where the walk begins. */
static void list_root(table_walk *walk)
{
    if (lua_istable(walk->L, -1) && !listed_number(walk, -1))
        list_table(walk, -1);
    lua_pop(walk->L, 1);
}

static void list_roots(table_walk *walk, size_t room, bool with_owners)
{
    lua_State *L = walk->L;
    lode_data *memories = (lode_data *)push_spare_block(L, (room + 1) * sizeof *memories);
    size_t count = lode_world_memories(walk->box->world, memories, room);
    for (size_t i = 0; i < count && i < room; i++) {
        push_data(L, 1, memories[i]);
        list_root(walk);
    }
    room = with_owners ? lode_world_agents(walk->box->world, NULL, 0) : 0;
    lode_agent *handles = (lode_agent *)push_spare_block(L, (room + 1) * sizeof *handles);
    count = with_owners ? lode_world_agents(walk->box->world, handles, room) : 0;
    for (size_t i = 0; i < count && i < room; i++) {
        push_owner(L, walk->box, handles[i]);
        list_root(walk);
    }
    lua_pop(L, 2);
}

static void list_if_plain(table_walk *walk, int index)
{
    lode_agent who;
    if (lua_istable(walk->L, index) && !listed_number(walk, index) &&
        classify_value(walk, index, &who) == PLAIN_TABLE)
        list_table(walk, index);
}

/* Pushes the value for SNAPSHOT_CONTENTS. */
static void push_contents(lua_State *L, world_box *box, bool with_owners)
{
    size_t memory_count = lode_world_memories(check_world(L)->world, NULL, 0);
    if (memory_count == 0 && !with_owners) {
        lua_pushboolean(L, false);
        return;
    }
    push_spare_table(L, ANCHOR_SPARE_CONTENTS);
    int contents = lua_gettop(L), length = 0;
    push_spare_table(L, ANCHOR_SPARE_WALK);
    table_walk walk = begin_walk(L, box);
    list_roots(&walk, memory_count, with_owners);
    for (int number = 1; number <= walk.count; number++) {
        int first = length + 1;
        lua_rawgeti(L, walk.list, number);
        for (int part = 0; part < 2; part++) {
            lua_pushvalue(L, -1);
            lua_rawseti(L, contents, ++length);
        }
        for (lua_pushnil(L); lua_next(L, -2); length += 2) {
            list_if_plain(&walk, -2);
            list_if_plain(&walk, -1);
            lua_pushvalue(L, -2);
            lua_rawseti(L, contents, length + 1);
            lua_rawseti(L, contents, length + 2);
        }
        lua_pushinteger(L, (length - first) / 2);
        lua_rawseti(L, contents, first + 1);
        lua_pop(L, 1);
    }
    lua_pushinteger(L, length);
    lua_rawseti(L, contents, 0);
    lua_settop(L, walk.list);
    clear_table(L, walk.list);
    set_anchor(L, 1, ANCHOR_SPARE_WALK);
}

int l_world_snapshot(lua_State *L)
{
    enum { SNAPSHOT = 2, OPTIONS, CONTENTS, USER_TABLE };
    world_box *box = check_world(L);
    lua_settop(L, OPTIONS);
    bool with_owners = check_owners_option(L, OPTIONS);
    if (lua_isnil(L, SNAPSHOT)) {
        pace_collector(L);
        push_empty_snapshot(L, box);
        lua_replace(L, SNAPSHOT);
    }
    snapshot_ref *ref = check_own_snapshot(L, SNAPSHOT, box);
    push_contents(L, box, with_owners);
    check_status(L, box, lode_world_snapshot(check_world(L)->world, &ref->snapshot));

    compat_push_user_table(L, SNAPSHOT);
    lua_rawgeti(L, USER_TABLE, SNAPSHOT_CONTENTS);
    keep_spare_contents(L);
    lua_pushvalue(L, CONTENTS);
    lua_rawseti(L, USER_TABLE, SNAPSHOT_CONTENTS);
    if (box->needs_sweep && !box->session)
        sweep_refs(L, 1, box);
    lua_settop(L, SNAPSHOT);
    return 1;
}

/* A refill needs memory only for keys that a table has lost. So it first adds those, with the list
 * itself as their value, and takes them out again if that fails. */
typedef enum refill_step { ADD_KEYS, REMOVE_ADDED_KEYS, REFILL } refill_step;

static void refill_tables(lua_State *L, int contents, refill_step step)
{
    int table = lua_gettop(L) + 1;
    for (int at = 1, length = integer_at(L, contents, 0); at < length; lua_pop(L, 1)) {
        lua_rawgeti(L, contents, at);
        int end = at + 2 + 2 * integer_at(L, contents, at + 1);
        if (step == REFILL)
            clear_table(L, table);
        for (at += 2; at < end; at += 2) {
            if (step != REFILL) {
                lua_rawgeti(L, contents, at);
                lua_rawget(L, table);
                bool is_due = step == ADD_KEYS ? lua_isnil(L, -1) : lua_rawequal(L, -1, contents);
                lua_pop(L, 1);
                if (!is_due)
                    continue;
            }
            lua_rawgeti(L, contents, at);
            if (step == REFILL)
                lua_rawgeti(L, contents, at + 1);
            else if (step == ADD_KEYS)
                lua_pushvalue(L, contents);
            else
                lua_pushnil(L);
            lua_rawset(L, table);
        }
    }
}

/* Each table is refilled in place, since the game refers to it. The contents are at 1. */
static int refill_all_tables(lua_State *L)
{
    refill_tables(L, 1, ADD_KEYS);
    refill_tables(L, 1, REFILL);
    return 0;
}

/* The list is at the top. Vanished agents keep their userdata until the session closes. */
static void refill_agent_list(lua_State *L, const lode_agent *handles, size_t count)
{
    int length = 0;
    for (size_t i = 0; i < count; i++) {
        push_by_slot(L, 1, ANCHOR_AGENTS, handles[i].slot);
        const agent_ref *ref = to_agent(L, -1);
        if (ref && ref->generation == handles[i].generation)
            lua_rawseti(L, -2, ++length);
        else
            lua_pop(L, 1);
    }
    for (int extra = (int)compat_length(L, -1); extra > length; extra--) {
        lua_pushnil(L);
        lua_rawseti(L, -2, extra);
    }
}

/* The snapshot's user table is at 2. */
static lode_answer refill_report(lua_State *L, world_box *box, const void *subject)
{
    const lode_rewound *report = (const lode_rewound *)subject;
    const lode_agent *lists[REPORT_LISTS] = {report->vanished, report->revived, report->restarted};
    size_t counts[REPORT_LISTS] = {report->vanished_count, report->revived_count,
                                   report->restarted_count};
    (void)box;
    for (int i = 0; i < REPORT_LISTS; i++) {
        lua_rawgeti(L, 2, SNAPSHOT_LISTS + i);
        refill_agent_list(L, lists[i], counts[i]);
        lua_pop(L, 1);
    }
    return LODE_NO;
}

int l_world_rewind(lua_State *L)
{
    enum { SNAPSHOT = 2, USER_TABLE, CONTENTS };
    world_box *box = check_world(L);
    lua_settop(L, SNAPSHOT);
    const snapshot_ref *ref = check_own_snapshot(L, SNAPSHOT, box);
    if (!ref->snapshot)
        return luaL_error(L, "the snapshot is closed");
    check_status(L, box, lode_world_prepare_rewind(box->world, ref->snapshot));
    compat_push_user_table(L, SNAPSHOT);
    lua_rawgeti(L, USER_TABLE, SNAPSHOT_CONTENTS);
    if (lua_istable(L, CONTENTS)) {
        lua_rawgeti(L, USER_TABLE, SNAPSHOT_REFILL);
        lua_pushvalue(L, CONTENTS);
        if (lua_pcall(L, 1, 0, 0) != 0) {
            refill_tables(L, CONTENTS, REMOVE_ADDED_KEYS);
            return lua_error(L);
        }
    }

    session s;
    lode_rewound report;
    lode_status status =
        lode_world_rewind(box->world, ref->snapshot, &report, open_session(&s, L, box));
    box->has_owner_ids &= report.revived_count == 0;
    bool has_report = prepare_stack(&s);
    if (has_report) {
        lua_pushvalue(L, USER_TABLE);
        has_report = call_protected(&s, refill_report, &report, 1) != LODE_ERROR;
        if (!has_report)
            drop_error(&s);
    }
    close_session(&s, status);
    if (!has_report)
        return luaL_error(L,
                          "the world was rewound, but there is not enough memory for the report");
    lua_rawgeti(L, USER_TABLE, SNAPSHOT_REPORT);
    return 1;
}
