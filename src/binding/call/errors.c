/* Errors in handlers: caught with their traceback, kept during the call, reported after it. */
#include "errors.h"
#include "../refs/agent_refs.h"
#include "../refs/world_box.h"
#include "../util/module_state.h"
#include "../util/values.h"
#include "frame.h"
#include "protected_call.h"
#include "traceback.h"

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

static void push_handler_name(lua_State *L, const world_box *box, const error_source *who)
{
    lua_pushstring(L, who->handler ? who->handler : "engine");
    if (who->message == LODE_NONE)
        return;
    lua_pushliteral(L, ".");
    push_name(L, lode_world_message_name(box->world, who->message));
    lua_concat(L, 3);
}

static void push_error_details(lua_State *L, const world_box *box, const error_source *who,
                               int value)
{
    const lode_machine *machine = lode_agent_machine(who->agent);
    lua_createtable(L, 0, 4);
    lua_pushvalue(L, value + 1);
    lua_setfield(L, -2, "traceback");
    lua_pushvalue(L, value);
    lua_setfield(L, -2, "value");
    push_handler_name(L, box, who);
    lua_setfield(L, -2, "handler");
    put_name(L, "layer", lode_agent_layer_name(who->agent));
    if (machine)
        put_name(
            L, "state",
            lode_machine_name(machine, LODE_STATES,
                              who->state == LODE_NONE ? lode_agent_state(who->agent) : who->state));
}

/* guard #1, state "chase", update: guard.lua:3: boom */
static void push_error_message(lua_State *L, const error_source *who, int value, int details)
{
    int first = lua_gettop(L) + 1;
    if (lode_agent_machine(who->agent)) {
        push_agent_name(L, who->agent);
        lua_pushliteral(L, ", state \"");
        lua_getfield(L, details, "state");
        if (lua_isnil(L, -1))
            lua_pop(L, 2); /* A layer that has stopped is in no state. */
        else
            lua_pushliteral(L, "\"");
        lua_pushliteral(L, ", ");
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

static lode_answer keep_error_job(lua_State *L, world_box *box, const void *subject)
{
    /* Running out of memory leaves no traceback. */
    enum { VALUE = 2, TRACEBACK, KEPT, DETAILS };
    const error_source *who = (const error_source *)subject;
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    lua_createtable(L, KEPT_RAISED, 0);
    push_error_details(L, box, who, VALUE);
    if (who->handler)
        push_error_message(L, who, VALUE, DETAILS);
    else
        lua_pushvalue(L, VALUE);
    if (box->world && who->handler)
        lode_world_note_error(box->world, who->agent, lua_tostring(L, -1));
    /* An error that is an object is raised as that object. */
    lua_pushvalue(L, lua_isstring(L, VALUE) || lua_isnil(L, VALUE) ? -1 : (int)VALUE);
    lua_rawseti(L, KEPT, KEPT_RAISED);
    lua_rawseti(L, KEPT, KEPT_MESSAGE);
    lua_rawseti(L, KEPT, KEPT_DETAILS);
    if (box->world && who->agent.world && push_known_agent(L, 1, box, lode_agent_outer(who->agent)))
        lua_rawseti(L, KEPT, KEPT_AGENT);
    push_anchor(L, 1, ANCHOR_ERRORS);
    lua_pushvalue(L, KEPT);
    lua_rawseti(L, -2, box->error_count + 1);
    box->error_count++;
    return LODE_NO;
}

void drop_error(const session *s)
{
    take_traceback(s->L, s->self);
    lua_pop(s->L, 2);
}

lode_answer lose_error(session *s)
{
    count_deep_error(s->box->module);
    drop_error(s);
    s->box->lost_error = "not enough memory or stack";
    return LODE_ERROR;
}

typedef struct engine_error {
    error_source source;
    const char *message;
} engine_error;

static lode_answer keep_engine_error_job(lua_State *L, world_box *box, const void *subject)
{
    const engine_error *error = (const engine_error *)subject;
    push_name(L, error->message);
    lua_pushnil(L);
    return keep_error_job(L, box, &error->source);
}

lode_answer keep_engine_error(session *s, lode_agent about, const char *message)
{
    engine_error error = {{about, LODE_NONE, NULL, LODE_NONE}, message};
    return call_protected(s, keep_engine_error_job, &error, 0) == LODE_ERROR ? lose_error(s)
                                                                             : LODE_ERROR;
}

lode_answer keep_error(session *s, const error_source *who)
{
    count_deep_error(s->box->module);
    take_traceback(s->L, s->self);
    return call_protected(s, keep_error_job, who, 2) == LODE_ERROR ? lose_error(s) : LODE_ERROR;
}

NEVER_INLINE lode_answer fail_call(session *s, const lode_call *call)
{
    bool has_message =
        call->hook == LODE_ON || call->hook == LODE_CALL || call->hook == LODE_ON_WHEN;
    error_source who = {call->agent, call->state,
                        lode_hook_name(has_message ? LODE_ON : call->hook),
                        has_message ? call->name : LODE_NONE};
    return keep_error(s, &who);
}
