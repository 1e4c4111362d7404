/* Errors in handlers: caught with their traceback, kept during the call, reported after it. */
#include "worlds.h"

/* A failure is a list of these, and a kept error one of those. */
enum { FAILURE_MARK = 1, FAILURE_VALUE, FAILURE_TRACEBACK };
enum { KEPT_MESSAGE = 1, KEPT_AGENT, KEPT_DETAILS, KEPT_RAISED };

static const char failure_mark = 'f';

static bool is_failure(lua_State *L, int index)
{
    if (!lua_istable(L, index))
        return false;
    lua_rawgeti(L, index, FAILURE_MARK);
    bool is_marked = lua_touserdata(L, -1) == &failure_mark;
    lua_pop(L, 1);
    return is_marked;
}

void wrap_failure(lua_State *L, lua_State *thread, int level)
{
    lua_createtable(L, FAILURE_TRACEBACK, 0);
    lua_insert(L, -2);
    lua_rawseti(L, -2, FAILURE_VALUE);
    lua_pushlightuserdata(L, (void *)&failure_mark);
    lua_rawseti(L, -2, FAILURE_MARK);
    compat_push_traceback(L, thread, level);
    lua_rawseti(L, -2, FAILURE_TRACEBACK);
}

int trace_failure(lua_State *L)
{
    lua_settop(L, 1);
    if (!is_failure(L, 1))
        wrap_failure(L, L, 1);
    return 1;
}

/* The value's own __tostring may fail too. */
static void push_error_text(lua_State *L, int value)
{
    if (lua_isstring(L, value)) {
        lua_pushvalue(L, value);
        return;
    }
    if (luaL_getmetafield(L, value, "__tostring")) {
        lua_pushvalue(L, value);
        if (lua_pcall(L, 1, 1, 0) == 0 && lua_isstring(L, -1))
            return;
        lua_pop(L, 1);
    }
    lua_pushfstring(L, "(the error is a %s value)", luaL_typename(L, value));
}

static void push_handler_name(lua_State *L, const world_box *box, const culprit *who)
{
    lua_pushstring(L, who->handler);
    if (who->message == LODE_NONE)
        return;
    lua_pushliteral(L, ".");
    push_name(L, lode_world_message_name(box->world, who->message));
    lua_concat(L, 3);
}

static void push_error_details(lua_State *L, const world_box *box, const culprit *who, int failure)
{
    const lode_machine *machine = lode_agent_machine(who->agent);
    lua_createtable(L, 0, 4);
    /* Running out of memory or of stack passes by the message handler. */
    if (is_failure(L, failure)) {
        lua_rawgeti(L, failure, FAILURE_TRACEBACK);
        lua_setfield(L, -2, "traceback");
        lua_rawgeti(L, failure, FAILURE_VALUE);
        lua_replace(L, failure);
    }
    lua_pushvalue(L, failure);
    lua_setfield(L, -2, "value");
    push_handler_name(L, box, who);
    lua_setfield(L, -2, "handler");
    if (machine)
        put_name(
            L, "state",
            lode_machine_name(machine, LODE_STATES,
                              who->state == LODE_NONE ? lode_agent_state(who->agent) : who->state));
}

/* guard #1, state "chase", update: guard.lua:3: boom */
static void push_error_message(lua_State *L, const culprit *who, int value, int details)
{
    int first = lua_gettop(L) + 1;
    if (lode_agent_machine(who->agent)) {
        push_agent_name(L, who->agent);
        lua_pushliteral(L, ", state \"");
        lua_getfield(L, details, "state");
        lua_pushliteral(L, "\", ");
    }
    lua_getfield(L, details, "handler");
    lua_pushliteral(L, ": ");
    push_error_text(L, value);
    lua_pushliteral(L, "\n");
    lua_getfield(L, details, "traceback");
    if (lua_isnil(L, -1))
        lua_pop(L, 2);
    lua_concat(L, lua_gettop(L) - first + 1);
}

static lode_answer keep_error(lua_State *L, world_box *box, const void *subject)
{
    enum { VALUE = 2, KEPT, DETAILS };
    const culprit *who = (const culprit *)subject;
    lua_createtable(L, KEPT_RAISED, 0);
    push_error_details(L, box, who, VALUE);
    push_error_message(L, who, VALUE, DETAILS);
    /* An error that is an object is raised as that object. */
    lua_pushvalue(L, lua_isstring(L, VALUE) || lua_isnil(L, VALUE) ? -1 : (int)VALUE);
    lua_rawseti(L, KEPT, KEPT_RAISED);
    lua_rawseti(L, KEPT, KEPT_MESSAGE);
    lua_rawseti(L, KEPT, KEPT_DETAILS);
    if (who->agent.world) {
        push_by_slot(L, 1, ANCHOR_AGENTS, who->agent.slot);
        lua_rawseti(L, KEPT, KEPT_AGENT);
    }
    push_anchor(L, 1, ANCHOR_ERRORS);
    lua_pushvalue(L, KEPT);
    lua_rawseti(L, -2, box->error_count + 1);
    box->error_count++;
    return LODE_NO;
}

/* Without memory to keep it, the engine's own short text is reported. */
lode_answer keep_failure(session *s, const culprit *who)
{
    if (call_protected(s, keep_error, who, 1) == LODE_ERROR)
        lua_pop(s->L, 1);
    return LODE_ERROR;
}

static void forget_errors(lua_State *L, int errors, world_box *box, int first)
{
    for (; box->error_count > first; box->error_count--) {
        lua_pushnil(L);
        lua_rawseti(L, errors, box->error_count);
    }
}

/* on_error may drive the world and so add errors, which then start a list of their own. */
static bool call_on_error(lua_State *L, int self, world_box *box, int errors)
{
    int on_error = errors + 1;
    push_anchors(L, self);
    lua_newtable(L);
    lua_rawseti(L, -2, ANCHOR_ERRORS);
    lua_pop(L, 1);
    int count = box->error_count;
    box->error_count = 0;

    for (int i = 1; i <= count; i++) {
        int top = lua_gettop(L);
        lua_rawgeti(L, errors, i);
        lua_pushvalue(L, on_error);
        for (int part = KEPT_MESSAGE; part <= KEPT_DETAILS; part++)
            lua_rawgeti(L, top + 1, part);
        bool is_first_failure = lua_pcall(L, KEPT_DETAILS, 0, 0) != 0 && top == on_error;
        if (is_first_failure)
            lua_replace(L, top + 1);
        lua_settop(L, top + is_first_failure);
    }
    return lua_gettop(L) == on_error;
}

bool report_errors(lua_State *L, int self, world_box *box, int first, bool is_outermost)
{
    push_anchor(L, self, ANCHOR_ERRORS);
    int errors = lua_gettop(L);
    push_anchor(L, self, ANCHOR_ON_ERROR);
    bool is_handled = !lua_isnil(L, -1);
    if (!is_handled) {
        lua_rawgeti(L, errors, first + 1);
        lua_rawgeti(L, -1, KEPT_RAISED);
        forget_errors(L, errors, box, first);
    } else if (is_outermost) {
        is_handled = call_on_error(L, self, box, errors);
    }
    if (!is_handled)
        lua_replace(L, errors);
    lua_settop(L, is_handled ? errors - 1 : errors);
    return is_handled;
}
