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
    SNAPSHOT_MEMORIES,  /* each table of agent:memory followed by its copy, or false for none */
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
    lua_rawseti(L, 2, SNAPSHOT_MEMORIES);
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
    lua_rawseti(L, -2, SNAPSHOT_MEMORIES);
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

/* Pushes the value for SNAPSHOT_MEMORIES. */
static void push_memory_copies(lua_State *L)
{
    size_t room = lode_world_memories(check_world(L)->world, NULL, 0);
    if (room == 0) {
        lua_pushboolean(L, false);
        return;
    }
    lua_createtable(L, (int)(2 * room), 0);
    lode_data *memories = (lode_data *)compat_new_bare_userdata(L, room * sizeof *memories);
    size_t count = lode_world_memories(check_world(L)->world, memories, room);
    int length = 0;
    for (size_t i = 0; i < count && i < room; i++) {
        push_data(L, 1, memories[i]);
        length += lua_istable(L, -1) ? 2 : 0;
        if (lua_istable(L, -1))
            lua_rawseti(L, -3, length - 1);
        else
            lua_pop(L, 1);
    }
    lua_pop(L, 1);
    /* Only now may finalisers run, which could let the data go. */
    for (int key = 1; key < length; key += 2) {
        lua_rawgeti(L, -1, key);
        lua_newtable(L);
        copy_fields(L, -2, -1);
        lua_rawseti(L, -3, key + 1);
        lua_pop(L, 1);
    }
}

int l_world_snapshot(lua_State *L)
{
    enum { SNAPSHOT = 2, MEMORIES };
    world_box *box = check_world(L);
    lua_settop(L, SNAPSHOT);
    if (lua_isnil(L, SNAPSHOT)) {
        pace_collector(L);
        push_empty_snapshot(L, box);
        lua_replace(L, SNAPSHOT);
    }
    snapshot_ref *ref = check_own_snapshot(L, SNAPSHOT, box);
    push_memory_copies(L);
    check_status(L, box, lode_world_snapshot(check_world(L)->world, &ref->snapshot));

    compat_push_user_table(L, SNAPSHOT);
    lua_pushvalue(L, MEMORIES);
    lua_rawseti(L, -2, SNAPSHOT_MEMORIES);
    if (box->needs_sweep && !box->session)
        sweep_refs(L, 1, box);
    lua_settop(L, SNAPSHOT);
    return 1;
}

/* Each table is refilled in place, since a handler or a `run` may refer to it. */
static void refill_memories(lua_State *L, int memories)
{
    for (int key = 1, length = (int)compat_length(L, memories); key < length; key += 2) {
        lua_rawgeti(L, memories, key);
        lua_rawgeti(L, memories, key + 1);
        int copy = lua_gettop(L);
        for (lua_pushnil(L); lua_next(L, copy - 1);) {
            lua_pop(L, 1);
            lua_pushvalue(L, -1);
            lua_pushvalue(L, -1);
            lua_rawget(L, copy);
            lua_rawset(L, copy - 1);
        }
        copy_fields(L, copy, copy - 1);
        lua_pop(L, 2);
    }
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
    enum { SNAPSHOT = 2, USER_TABLE, MEMORIES };
    world_box *box = check_world(L);
    lua_settop(L, SNAPSHOT);
    const snapshot_ref *ref = check_own_snapshot(L, SNAPSHOT, box);
    if (!ref->snapshot)
        return luaL_error(L, "the snapshot is closed");
    check_status(L, box, lode_world_prepare_rewind(box->world, ref->snapshot));
    compat_push_user_table(L, SNAPSHOT);
    lua_rawgeti(L, USER_TABLE, SNAPSHOT_MEMORIES);
    if (lua_istable(L, MEMORIES))
        refill_memories(L, MEMORIES);

    session s;
    lode_rewound report;
    lode_status status =
        lode_world_rewind(box->world, ref->snapshot, &report, open_session(&s, L, box));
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
