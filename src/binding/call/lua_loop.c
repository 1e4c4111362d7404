/* LuaJIT cannot compile a call from C to Lua. So a loop in Lua pulls each call from the engine
 * through the FFI, and the handlers are compiled into that loop. An FFI call must never run Lua, so
 * the loop returns to C whenever the engine has anything else to do. */
#include "lua_loop.h"
#include "../refs/agent_refs.h"
#include "../refs/data_refs.h"
#include "../refs/lua_handler.h"
#include "../refs/machine_refs.h"
#include "../refs/script_machine.h"
#include "../refs/world_box.h"
#include "../util/luajit.h"
#include "../util/module_state.h"
#include "../util/name_cache.h"
#include "dispatch.h"
#include "frame.h"

/* Its address is the registry's key to the loop. */
static const char lua_loop_key = 'l';

enum { NO_CALL = -1, UNKNOWN_TARGET = -2 };

STATIC_ASSERT(LODE_ENTER == 0 && LODE_UPDATE == 1 && LODE_EXIT == 2 && LODE_STATES == 0,
              "the chunk has these numbers");

/* Tells the loop where the handler and its arguments are. False if it cannot make this call. */
static bool describe_call(const session *s, const lode_call *call)
{
    const lua_handler *handler = (const lua_handler *)call->user;
    pulled_call *out = &s->box->module->pulled_call;
    out->machine = key_of_machine(handler->machine);
    out->handler = handler->index;
    out->slot = key_of_slot(call->agent.slot);
    if (call->hook == LODE_EXIT)
        out->argument = call->to + 1;
    else if (call->hook == LODE_ENTER)
        out->argument = call->data ? (int)cell_of_data(s->box, call->data) : 0;
    bool has_host_data = call->hook == LODE_ENTER && call->data && !out->argument;
    return is_registered(s->box, call->agent.slot) && !has_host_data;
}

/* `target` is the name that the last `update` returned, or NULL. Gives the next call's hook. */
static FLATTEN int ffi_next_call(session *s, const void *target)
{
    if (target) {
        const script_machine *shared = ((const lua_handler *)s->pulled->user)->machine;
        lode_id id = cache_find(&shared->names[LODE_STATES], target);
        if (id == LODE_NONE || lode_agent_change(s->pulled->agent, id, 0, 0) != LODE_OK)
            return UNKNOWN_TARGET;
    }
    const lode_call *call = s->pulled = lode_world_next_call(s->box->world, false);
    return call && describe_call(s, call) ? (int)call->hook : (int)NO_CALL;
}

static const struct {
    int (*next_call)(session *, const void *);
} ffi_loop_functions = {ffi_next_call};

/* The loop starts with a call that has been described. It returns false when the engine has no
 * call for it, and otherwise the results of an `update` that C must look at.
 *
 * `pull` is a function of its own, so that it is compiled even if the handlers cannot be. */
static const char lua_loop_chunk[] =
    "local ffi, type, _, block, pulled_call = ...\n"
    "local next_call = ffi.cast('const struct { int (*f)(void *, const void *); } *', block).f\n"
    "local out = ffi.cast('struct { double machine; int handler, slot, argument; } *', "
    "pulled_call)\n"
    "local function pull(session, target)\n"
    "  return next_call(session, target), out.machine, out.handler, out.slot, out.argument\n"
    "end\n"
    "return function(session, hook, dt, owners, agents, data, machines)\n"
    "  local key, index, slot, argument = out.machine, out.handler, out.slot, out.argument\n"
    "  while true do\n"
    "    local machine, target, payload = machines[key], nil, nil\n"
    "    if hook == 1 then\n"
    "      target, payload = machine[index](owners[slot], agents[slot], dt)\n"
    "      if not target then\n"
    "        target = nil\n"
    "      elseif type(target) ~= 'string' or type(payload) ~= 'nil' then\n"
    "        return target, payload\n"
    "      end\n"
    "    elseif hook == 0 then\n"
    "      machine[index](owners[slot], agents[slot], data[argument])\n"
    "    else\n"
    "      machine[index](owners[slot], agents[slot], machine[1][argument])\n"
    "    end\n"
    "    hook, key, index, slot, argument = pull(session, target)\n"
    "    if hook < 0 then\n"
    "      return hook == -2 and target\n"
    "    end\n"
    "  end\n"
    "end\n";

void open_lua_loop(lua_State *L)
{
    module_state *module = module_state_of(L);
    lua_pushlightuserdata(L, (void *)&lua_loop_key);
    lua_pushlightuserdata(L, &module->pulled_call);
    if (!run_ffi_chunk(L, lua_loop_chunk, &ffi_loop_functions)) {
        lua_pop(L, 2);
        return;
    }
    lua_rawset(L, LUA_REGISTRYINDEX);
    module->has_lua_loop = true;
}

/* A debugger would stop in the loop. A machine that was built in C has no Lua handlers. */
bool can_use_lua_loop(lua_State *L, const world_box *box)
{
    return COMPAT_MAY_BE_LUAJIT && box->module->has_lua_loop && !box->unknown_machines &&
           !lua_gethook(L);
}

/* True if it leaves the two results of an `update`. Otherwise the loop has stopped at a call that
 * it cannot make, or with none in progress. */
static bool enter_lua_loop(session *s)
{
    static const int tables[] = {ANCHOR_OWNERS, ANCHOR_AGENTS, ANCHOR_DATA, ANCHOR_MACHINES};
    enum { TABLES = sizeof tables / sizeof *tables, RESULTS = 2 };
    lua_State *L = s->L;
    lua_pushlightuserdata(L, (void *)&lua_loop_key);
    lua_rawget(L, LUA_REGISTRYINDEX);
    lua_pushlightuserdata(L, s);
    lua_pushinteger(L, s->pulled->hook);
    lua_pushnumber(L, (lua_Number)s->pulled->dt);
    for (int i = 0; i < TABLES; i++)
        lua_rawgeti(L, s->base + SESSION_ANCHORS, tables[i]);
    lua_call(L, 3 + TABLES, RESULTS);
    if (lua_toboolean(L, -RESULTS))
        return true;
    lua_pop(L, RESULTS);
    return false;
}

void run_lua_loop(session *s)
{
    for (;;) {
        s->pulled = NULL;
        s->is_in_engine = true;
        const lode_call *call = lode_world_next_call(s->box->world, true);
        s->is_in_engine = false;
        if (!call)
            return;
        s->pulled = call;
        lode_answer answer = LODE_NO;
        if (describe_call(s, call) && enter_lua_loop(s))
            answer = take_change(s, s->pulled, 2);
        else if (s->pulled)
            answer = run_lua_handler(s->pulled);
        if (answer == LODE_ERROR)
            return;
    }
}
