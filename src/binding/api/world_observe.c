/* world:observe. */
#include "../call/observer_call.h"
#include "../refs/status.h"
#include "../refs/world_box.h"
#include "../util/arguments.h"
#include "../util/module_state.h"
#include "methods.h"
#include "world_events.h"

/* An observer is a list: its functions by kind + 1, the one for `closed`, then its observer_ref. */
enum { EVENT_KINDS = LODE_EVENT_CLOCK_CHANGED + 1, CLOSED_FUNCTION, OBSERVER_REF };

/* A userdata. Its address is the engine's `user`, and the observer's key in ANCHOR_OBSERVERS. */
typedef struct observer_ref {
    world_box *box;
    uint64_t serial; /* observers are told in the order in which they began */
    uint32_t kinds;
} observer_ref;

static void push_observer(lua_State *L, void *user)
{
    push_anchor(L, 1, ANCHOR_OBSERVERS);
    lua_pushlightuserdata(L, user);
    lua_rawget(L, -2);
    lua_replace(L, -2);
}

static lode_answer call_observer(lua_State *L, world_box *box, const void *subject)
{
    const lode_event *event = (const lode_event *)subject;
    push_observer(L, event->user);
    if (!lua_istable(L, -1))
        return LODE_NO; /* A finaliser has just stopped it. */
    lua_rawgeti(L, -1, (int)event->kind + 1);
    bool is_numbered = ((const observer_ref *)event->user)->kinds >> LODE_EVENT_SENT & 1;
    if (push_event(L, box, event, is_numbered))
        lua_call(L, 1, 0);
    return LODE_NO;
}

static lode_answer run_observer(const lode_event *event)
{
    const world_box *box = ((const observer_ref *)event->user)->box;
    return call_as_observer(event->context, box->world, event->agent, call_observer, event);
}

static void set_observer(lua_State *L, void *user, int value)
{
    push_anchor(L, 1, ANCHOR_OBSERVERS);
    lua_pushlightuserdata(L, user);
    lua_pushvalue(L, value);
    lua_rawset(L, -3);
}

static int stop_observing(lua_State *L)
{
    void *user = lua_touserdata(L, lua_upvalueindex(2));
    const world_box *box = ((const observer_ref *)user)->box;
    lua_settop(L, 0);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushnil(L);
    if (box->world)
        (void)lode_world_observe(box->world, run_observer, user, 0);
    set_observer(L, user, 2);
    return 0;
}

/* Pushes the observer's list of functions, and returns the engine's mask for them. */
static uint32_t push_observer_functions(lua_State *L, int given)
{
    const char *keys[CLOSED_FUNCTION + 1] = {NULL};
    for (int kind = 0; kind < EVENT_KINDS; kind++)
        keys[kind] = lode_event_name((lode_event_kind)kind);
    keys[CLOSED_FUNCTION - 1] = "closed";
    if (!check_options(L, given, keys))
        luaL_error(L, "observe needs a table of functions");
    lua_createtable(L, OBSERVER_REF, 0);
    uint32_t kinds = 0;
    for (int kind = 0; keys[kind]; kind++) {
        kinds |= (uint32_t)push_option(L, given, keys[kind], LUA_TFUNCTION) << kind;
        lua_rawseti(L, -2, kind + 1);
    }
    return kinds & ((1U << EVENT_KINDS) - 1);
}

int l_world_observe(lua_State *L)
{
    enum { FUNCTIONS = 2, OBSERVER, REF, STOP };
    world_box *box = check_world(L);
    lua_settop(L, FUNCTIONS);
    observer_ref made = {box, box->observers_begun++, push_observer_functions(L, FUNCTIONS)};
    observer_ref *ref = (observer_ref *)compat_new_bare_userdata(L, sizeof *ref);
    *ref = made;
    lua_pushvalue(L, REF);
    lua_rawseti(L, OBSERVER, OBSERVER_REF);
    lua_pushvalue(L, 1);
    lua_pushvalue(L, REF);
    lua_pushcclosure(L, stop_observing, 2);

    lode_world *world = check_world(L)->world;
    set_observer(L, ref, OBSERVER);
    if (lode_world_observe(world, run_observer, ref, ref->kinds) != LODE_OK) {
        lua_pushnil(L);
        set_observer(L, ref, lua_gettop(L));
        return raise_status(L, box);
    }
    lua_settop(L, STOP);
    return 1;
}

/* Of the observers that began before `end` and have `closed`, the first. */
static observer_ref *first_to_tell_of_closing(lua_State *L, uint64_t end)
{
    observer_ref *first = NULL;
    push_anchor(L, 1, ANCHOR_OBSERVERS);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 2)) {
        observer_ref *ref = (observer_ref *)lua_touserdata(L, -2);
        lua_rawgeti(L, -1, CLOSED_FUNCTION);
        if (!lua_isnil(L, -1) && ref->serial < (first ? first->serial : end))
            first = ref;
    }
    lua_pop(L, 1);
    return first;
}

bool tell_of_closing(lua_State *L, world_box *box)
{
    int top = lua_gettop(L);
    uint64_t end = box->observers_begun;
    bool has_failed = false;
    for (observer_ref *ref; box->world && (ref = first_to_tell_of_closing(L, end)) != NULL;) {
        if (box->module->nested_calls >= MOST_NESTED_CALLS)
            luaL_error(L, TOO_DEEP);
        /* Each is told once, even if it closes the world itself. */
        push_observer(L, ref);
        lua_rawgeti(L, -1, CLOSED_FUNCTION);
        lua_pushnil(L);
        lua_rawseti(L, -3, CLOSED_FUNCTION);
        lua_replace(L, -2);
        push_bare_event(L, box, "closed");
        box->module->nested_calls++;
        has_failed |= lua_pcall(L, 1, 0, 0) != 0;
        box->module->nested_calls--;
        lua_settop(L, top + has_failed);
    }
    return !has_failed;
}
