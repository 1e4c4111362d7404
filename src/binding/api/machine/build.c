/* Builds a machine from a plan. */
#include "machines.h"
#include "planner.h"

static void follow_plan(planner *p)
{
    lua_State *L = p->L;
    lua_getfield(L, AT_PLAN, "file");
    p->place.file = lua_tostring(L, AT_PLAN_FILE);
    lua_pushvalue(L, AT_PLAN);
    p->place.line = (uint32_t)entry_integer(L, "line", 0);
    lua_settop(L, AT_PLAN_FILE);

    for (int i = 1;; i++) {
        lua_rawgeti(L, AT_PLAN, i);
        if (lua_isnil(L, AT_ENTRY) || !follow_entry(p))
            break;
        lua_settop(L, AT_PLAN_FILE);
    }
}

static void drop_builder(const void *builder)
{
    lode_builder_destroy((lode_builder *)(uintptr_t)builder);
}

static void keep_plan_field(lua_State *L, const char *field)
{
    lua_getfield(L, AT_PLAN, field);
    lua_setfield(L, AT_HANDLERS, field);
}

int build_from_plan(lua_State *L)
{
    luaL_checktype(L, AT_PLAN, LUA_TTABLE);
    lua_settop(L, AT_PLAN);
    pace_collector(L);
    luaL_checkstack(L, AT_ENTRY + ENTRY_ROOM, NULL);
    planner p = {L, NULL, push_empty_machine(L), FIRST_HANDLER, {NULL, 0, 0, NULL, 0, false}};
    compat_push_user_table(L, AT_NEW_MACHINE);
    lua_newtable(L);
    held *builder = push_held(L, drop_builder);
    builder->thing = p.builder = lode_builder_create(&p.shared->allocator);
    if (!p.builder)
        return luaL_error(L, "not enough memory");

    follow_plan(&p);
    lode_status status = lode_builder_finish(p.builder, &p.shared->machine);
    if (status == LODE_NO_MEMORY) {
        release_held(builder);
        return luaL_error(L, "not enough memory");
    }
    keep_plan_field(L, "locate");
    keep_plan_field(L, "allow");

    /* A sound machine's warnings wait for `check`, since finding their lines takes time. */
    lode_report none = {NULL, 0};
    bool is_sound = status == LODE_OK && lode_machine_about(p.shared->machine).user == p.shared;
    if (is_sound)
        lua_pushvalue(L, AT_NEW_MACHINE);
    else
        lua_pushboolean(L, false);
    push_findings(L, is_sound ? none : lode_builder_report(p.builder), AT_HANDLERS);
    release_held(builder);
    return 2;
}
