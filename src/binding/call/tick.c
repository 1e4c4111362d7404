/* Driving a tick of the world: under one protected call and, on LuaJIT, from a loop in Lua. */
#include "call.h"

/* LuaJIT cannot compile a call from C to Lua. So a loop in Lua pulls each call from the engine
 * through the FFI, and the handlers are compiled into that loop. An FFI call must never run Lua, so
 * the loop returns to C whenever the engine has anything else to do. */

/* Its address is the registry's key to the loop. */
static const char lua_loop_key = 'l';

/* What the loop must do next, besides the hooks LODE_ENTER, LODE_UPDATE and LODE_EXIT. */
enum { TAKE_MACHINE = 3, LEAVE_LOOP = 4 };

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
static inline int describe_call(session *s, const world_box *box, const lode_call *call)
{
    const lua_handler *handler = (const lua_handler *)call->user;
    if (!is_registered(box, call->agent.slot))
        return LEAVE_LOOP;
    if (handler->machine != s->loop_machine)
        return ask_for_machine(s, handler->machine);
    pulled_call *out = &box->module->pulled_call;
    out->handler = handler->index;
    out->slot = key_of_slot(call->agent.slot);
    if (call->hook == LODE_UPDATE)
        return LODE_UPDATE;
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
        s->pulled = lode_world_next_call(box->world, false);
    return s->pulled ? describe_call(s, box, s->pulled) : LEAVE_LOOP;
}

/* Asks for the state that an `update` has named. It gives 0 if it has changed nothing. */
static FLATTEN int ffi_take_target(const world_box *box, const void *name)
{
    const session *s = box->session;
    lode_id id = cache_find(&s->loop_machine->names[LODE_STATES], name);
    return id != LODE_NONE && lode_agent_change(s->pulled->agent, id, 0, 0) == LODE_OK;
}

static const struct {
    int (*next_call)(const world_box *);
    int (*take_target)(const world_box *, const void *);
} ffi_loop_functions = {ffi_next_call, ffi_take_target};

/* The loop returns nothing, or the results of an `update` that C must look at. `pull` is a function
 * of its own, so that it is compiled even if the handlers cannot be. */
static const char lua_loop_chunk[] =
    "local ffi, type, _, block, pulled_call = ...\n"
    "local c = ffi.cast([[const struct {\n"
    "  int (*next_call)(void *), (*take_target)(void *, const void *);\n"
    "} *]], block)\n"
    "local next_call, take_target = c.next_call, c.take_target\n"
    "local out = ffi.cast('struct { double machine; int handler, slot, argument; } *', "
    "pulled_call)\n"
    "local function pull(world)\n"
    "  return next_call(world), out.handler, out.slot, out.argument\n"
    "end\n"
    "return function(world, dt, owners, agents, data, machines)\n"
    "  local machine = machines\n"
    "  while true do\n"
    "    local step, index, slot, argument = pull(world)\n"
    "    if step == 1 then\n"
    "      local target, payload = machine[index](owners[slot], agents[slot], dt)\n"
    "      if target then\n"
    "        local is_bare = type(target) == 'string' and type(payload) == 'nil'\n"
    "        if not is_bare or take_target(world, target) == 0 then return target, payload end\n"
    "      end\n"
    "    elseif step == 0 then\n"
    "      machine[index](owners[slot], agents[slot], data[argument])\n"
    "    elseif step == 2 then\n"
    "      machine[index](owners[slot], agents[slot], machine[1][argument])\n"
    "    elseif step == 3 then\n"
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
    lua_pushvalue(L, s->self);
    lua_pushnumber(L, (lua_Number)s->pulled->dt);
    for (int i = 0; i < TABLES; i++)
        lua_rawgeti(L, s->base + SESSION_ANCHORS, tables[i]);
    s->loop_machine = NULL;
    s->is_call_waiting = true;
    lua_call(L, 2 + TABLES, RESULTS);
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
        if (enter_lua_loop(s))
            answer = take_change(s, s->pulled, 2);
        else if (s->pulled)
            answer = run_lua_handler(s->pulled);
        if (answer == LODE_ERROR)
            return;
    }
}

/* A tick under one protected call. */

typedef struct protected_tick {
    double dt;
    void *context;
    lode_status status;
    bool is_pulled; /* lode_world_begin_tick has begun it */
    bool is_over;
} protected_tick;

static void run_pulled_tick(session *s, protected_tick *tick)
{
    tick->status = lode_world_begin_tick(s->box->world, tick->dt, tick->context);
    if (tick->status != LODE_OK)
        return;
    tick->is_pulled = true;
    run_lua_loop(s);
    s->is_in_engine = true;
    tick->status = lode_world_end_tick(s->box->world, s->pulled ? LODE_ERROR : LODE_NO);
}

/* This is a new frame of Lua's stack, so the session's values are pushed again. */
static lode_answer run_protected_tick(lua_State *L, world_box *box, const void *subject)
{
    protected_tick *tick = (protected_tick *)subject;
    session *s = box->session;
    s->base = 0;
    s->machine = NULL;
    s->is_protected_tick = true;
    if (can_use_lua_loop(L, box) && prepare_stack(s))
        run_pulled_tick(s, tick);
    else
        tick->status = lode_world_tick(box->world, tick->dt, tick->context);
    tick->is_over = true;
    forget_kept_handlers(s); /* From here on a finaliser could free them. */
    return LODE_NO;
}

/* The error is at the top. It came from a call that the engine handed out, or from the loop itself,
 * as when a signal interrupts the script. */
static lode_status end_pulled_tick(session *s, const lode_call *failed)
{
    error_source loop = {{NULL, 0, 0}, LODE_NONE, "tick", LODE_NONE};
    (void)(failed ? fail_call(s, failed) : keep_error(s, &loop));
    return lode_world_end_tick(s->box->world, failed ? LODE_ERROR : LODE_NO);
}

/* After a first error each handler gets its own protected call, so nothing can unwind again. */
lode_status tick_protected(session *s, double dt, void *context)
{
    protected_tick tick = {dt, context, LODE_OK, false, false};
    if (!prepare_stack(s))
        return LODE_NO_MEMORY;
    s->bare = s->pulled = NULL;
    s->is_in_engine = false;
    session before = *s;
    lode_answer answer = call_protected(s, run_protected_tick, &tick, 0);
    session after = *s;
    forget_kept_handlers(s);
    *s = before;
    if (!tick.is_over && tick.is_pulled && !after.is_in_engine)
        return end_pulled_tick(s, after.pulled);
    /* A finaliser can fail just before the tick or just after, and the call can lack room. */
    if (answer == LODE_ERROR && (tick.is_over || !after.bare))
        drop_error(s);
    if (tick.is_over)
        return tick.status;
    if (!after.bare)
        return lode_world_tick(s->box->world, dt, context);
    (void)fail_call(s, after.bare);
    return lode_world_recover(s->box->world, context);
}
