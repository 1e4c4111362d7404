/* Making the calls that a tick hands out: under one protected call and, on LuaJIT, from a loop in
 * Lua. */
#include "call.h"

/* LuaJIT cannot compile a call from C to Lua. So a loop in Lua pulls each call from the engine
 * through the FFI, and the handlers are compiled into that loop. An FFI call must never run Lua, so
 * the loop returns to C whenever the engine has anything else to do. */

/* Its address is the registry's key to the loop. */
static const char lua_loop_key = 'l';

/* What the loop must do next, besides the hooks LODE_ENTER, LODE_UPDATE and LODE_EXIT. */
enum { FIRE_CUE = 3, TAKE_MACHINE = 4, LEAVE_LOOP = 5 };

STATIC_ASSERT(LODE_ENTER == 0 && LODE_UPDATE == 1 && LODE_EXIT == 2 && LODE_STATES == 0,
              "the chunk has these numbers");

/* The loop gets the call again, once it has the table of the handler's machine. */
static NEVER_INLINE int ask_for_machine(session *s, const script_machine *shared)
{
    s->loop_machine = shared;
    s->is_call_waiting = true;
    s->box->module->pulled_call.machine = key_of_machine(shared);
    return TAKE_MACHINE;
}

/* Tells the loop where the handler and its arguments are, if it can make this call. */
static inline int describe_call(session *s, const world_box *box)
{
    const lode_call *call = s->due.call;
    const lua_handler *handler = (const lua_handler *)call->user;
    if (s->due.fn != run_lua_handler || !is_registered(box, call->agent.slot))
        return LEAVE_LOOP;
    if (handler->machine != s->loop_machine)
        return ask_for_machine(s, handler->machine);
    pulled_call *out = &box->module->pulled_call;
    out->handler = handler->index;
    out->slot = key_of_slot(call->agent.slot);
    out->dt = call->dt;
    if (call->hook == LODE_UPDATE || call->hook == LODE_CUE)
        return call->hook == LODE_CUE ? (int)FIRE_CUE : (int)LODE_UPDATE;
    if (call->hook == LODE_EXIT) {
        out->argument = call->to + 1;
        return LODE_EXIT;
    }
    out->argument = call->data ? (int)cell_of_data(box, call->data) : 0;
    return call->data && !out->argument ? (int)LEAVE_LOOP : (int)LODE_ENTER;
}

static FLATTEN int ffi_next_call(const world_box *box)
{
    session *s = box->session;
    if (s->is_call_waiting)
        s->is_call_waiting = false;
    else
        s->due = lode_world_next_call(box->world, false);
    return s->due.call ? describe_call(s, box) : LEAVE_LOOP;
}

/* Asks for the state that a handler has named. It gives 0 if it has changed nothing. */
static FLATTEN int ffi_take_target(const world_box *box, const void *name)
{
    const session *s = box->session;
    lode_id id = cache_find(&s->loop_machine->names[LODE_STATES], name);
    return id != LODE_NONE && lode_agent_change(s->due.call->agent, id, 0, 0) == LODE_OK;
}

static const struct {
    int (*next_call)(const world_box *);
    int (*take_target)(const world_box *, const void *);
} ffi_loop_functions = {ffi_next_call, ffi_take_target};

/* The loop returns nothing, or the results of a handler that C must look at. `pull` is a function
 * of its own, so that it is compiled even if the handlers cannot be. */
static const char lua_loop_chunk[] =
    "local ffi, type, _, block, pulled_call = ...\n"
    "local c = ffi.cast([[const struct {\n"
    "  int (*next_call)(void *), (*take_target)(void *, const void *);\n"
    "} *]], block)\n"
    "local next_call, take_target = c.next_call, c.take_target\n"
    "local out = ffi.cast('struct { double machine, dt; int handler, slot, argument; } *', "
    "pulled_call)\n"
    "local function pull(world)\n"
    "  return next_call(world), out.handler, out.slot, out.argument\n"
    "end\n"
    "return function(world, owners, agents, data, machines)\n"
    "  local machine = machines\n"
    "  while true do\n"
    "    local step, index, slot, argument = pull(world)\n"
    "    if step == 1 or step == 3 then\n"
    "      local target, payload\n"
    "      if step == 1 then\n"
    "        target, payload = machine[index](owners[slot], agents[slot], out.dt)\n"
    "      else\n"
    "        target, payload = machine[index](owners[slot], agents[slot])\n"
    "      end\n"
    "      if target then\n"
    "        local is_bare = type(target) == 'string' and type(payload) == 'nil'\n"
    "        if not is_bare or take_target(world, target) == 0 then return target, payload end\n"
    "      end\n"
    "    elseif step == 0 then\n"
    "      machine[index](owners[slot], agents[slot], data[argument])\n"
    "    elseif step == 2 then\n"
    "      machine[index](owners[slot], agents[slot], machine[1][argument])\n"
    "    elseif step == 4 then\n"
    "      machine = machines[out.machine]\n"
    "    else\n"
    "      return\n"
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

/* A debugger would stop in the loop. A machine that no script has used has no table for it. */
static bool can_use_lua_loop(lua_State *L, const world_box *box)
{
    return COMPAT_MAY_BE_LUAJIT && box->module->has_lua_loop && !box->unknown_machines &&
           !lua_gethook(L);
}

/* Makes the due call, and as many after it as the loop can. It gives the answer of the last. */
static NEVER_INLINE lode_answer run_lua_loop(session *s)
{
    static const int tables[] = {ANCHOR_OWNERS, ANCHOR_AGENTS, ANCHOR_DATA, ANCHOR_MACHINES};
    enum { TABLES = sizeof tables / sizeof *tables, RESULTS = 2 };
    lua_State *L = s->L;
    lua_pushlightuserdata(L, (void *)&lua_loop_key);
    lua_rawget(L, LUA_REGISTRYINDEX);
    lua_pushvalue(L, s->self);
    for (int i = 0; i < TABLES; i++)
        lua_rawgeti(L, s->base + SESSION_ANCHORS, tables[i]);
    s->loop_machine = NULL;
    s->is_call_waiting = s->is_in_lua_loop = true;
    lua_call(L, 1 + TABLES, RESULTS);
    s->is_in_lua_loop = false;
    if (lua_toboolean(L, -RESULTS))
        return take_change(s, s->due.call, RESULTS);
    lua_pop(L, RESULTS);
    return s->due.call ? make_due_call(s, s->due) : LODE_NO;
}

/* ---- The tick ---- */

/* This is a new frame of Lua's stack, so the session's values are pushed again. */
static FLATTEN lode_answer make_calls(lua_State *L, world_box *box, const void *subject)
{
    (void)subject;
    session *s = box->session;
    lode_world *world = box->world;
    s->self = 1;
    s->base = 0;
    s->machine = NULL;
    if (!prepare_stack(s))
        return LODE_NO;
    bool uses_lua_loop = can_use_lua_loop(L, box);
    for (lode_due_call due; (s->due = due = lode_world_next_call(world, true)).call;)
        if (UNLIKELY((uses_lua_loop ? run_lua_loop(s) : make_due_call(s, due)) == LODE_ERROR))
            lode_world_fail_call(world);
    forget_kept_handlers(s); /* From here on a finaliser could free them. */
    return LODE_NO;
}

/* A handler's error ends the protected call, and the tick goes on in a new one. After any other
 * error the engine makes the calls that are left, each with a protected call of its own. */
static lode_answer make_calls_protected(session *s, const void *subject)
{
    lode_due_call none = {NULL, NULL};
    s->due = none;
    s->kept = NULL;
    s->is_in_lua_loop = false;
    while (prepare_stack(s)) {
        session before = *s;
        lode_answer answer = call_protected(s, make_calls, subject, 0);
        session after = *s;
        forget_kept_handlers(s);
        *s = before;
        if (answer != LODE_ERROR)
            break;
        if (!after.due.call) {
            /* A signal can interrupt the loop. A finaliser can fail just before it or just after.
             */
            error_source loop = {{NULL, 0, 0}, LODE_NONE, "tick", LODE_NONE};
            if (after.is_in_lua_loop)
                return keep_error(s, &loop);
            drop_error(s);
            break;
        }
        (void)fail_call(s, after.due.call);
        lode_world_fail_call(s->box->world);
    }
    return LODE_NO;
}

void drive_tick(void *user, void *context)
{
    (void)work_in_session(context, ((const world_box *)user)->world, make_calls_protected, NULL);
}
