/* Reporting the kept errors, once the call into the engine is over. */
#include "on_error.h"
#include "../refs/world_box.h"
#include "../util/module_state.h"
#include "errors.h"

static void forget_errors(lua_State *L, int errors, world_box *box, int first)
{
    for (; box->error_count > first; box->error_count--) {
        lua_pushnil(L);
        lua_rawseti(L, errors, box->error_count);
    }
}

/* Pushes a part of the first error of those from `first` on, and forgets them all. */
static void take_first_error(lua_State *L, int self, world_box *box, int first, int part)
{
    push_anchor(L, self, ANCHOR_ERRORS);
    int errors = lua_gettop(L);
    lua_rawgeti(L, errors, first + 1);
    lua_rawgeti(L, -1, part);
    forget_errors(L, errors, box, first);
    lua_replace(L, errors);
    lua_settop(L, errors);
}

/* on_error may drive the world and so add errors, which then start a list of their own. That list
 * is made first, since a finaliser may do the same. */
static bool call_on_error(lua_State *L, int self, world_box *box)
{
    lua_newtable(L);
    push_anchor(L, self, ANCHOR_ERRORS);
    lua_insert(L, -2);
    set_anchor(L, self, ANCHOR_ERRORS);
    int errors = lua_gettop(L);
    int count = box->error_count;
    box->error_count = 0;

    bool has_failed = false;
    module_state *module = box->module;
    for (int i = 1; i <= count && !module->has_on_error_overflowed; i++) {
        int kept = lua_gettop(L) + 1;
        lua_rawgeti(L, errors, i);
        push_anchor(L, self, ANCHOR_ON_ERROR);
        for (int part = KEPT_MESSAGE; part <= KEPT_DETAILS; part++)
            lua_rawgeti(L, kept, part);
        module->nested_on_error++;
        int status = lua_pcall(L, KEPT_DETAILS, 0, 0);
        module->has_on_error_overflowed &= --module->nested_on_error > 0;
        if (status != 0 && !has_failed) {
            lua_replace(L, kept);
            has_failed = true;
        }
        lua_settop(L, errors + has_failed);
    }
    lua_remove(L, errors);
    return !has_failed;
}

bool has_on_error(lua_State *L, int self)
{
    push_anchor(L, self, ANCHOR_ON_ERROR);
    bool is_there = !lua_isnil(L, -1);
    lua_pop(L, 1);
    return is_there;
}

/* An on_error that drives the world can fail again each time, and may do so twice. So once the
 * limit is reached, on_error is not called again until the outermost one has returned. */
static void push_overflow(lua_State *L, int self, world_box *box)
{
    box->module->has_on_error_overflowed = true;
    take_first_error(L, self, box, 0, KEPT_MESSAGE);
    lua_pushfstring(L, "stack overflow: on_error nests more than %d deep, at ", LODE_MAX_NESTING);
    lua_insert(L, -2);
    lua_concat(L, 2);
}

bool report_errors(lua_State *L, int self, world_box *box, int first, bool is_outermost)
{
    if (!has_on_error(L, self)) {
        take_first_error(L, self, box, first, KEPT_RAISED);
        return false;
    }
    if (!is_outermost)
        return true;
    if (box->module->nested_on_error < LODE_MAX_NESTING && !box->module->has_on_error_overflowed)
        return call_on_error(L, self, box);
    push_overflow(L, self, box);
    return false;
}
