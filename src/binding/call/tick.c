/* Making the calls that a tick hands out: under one protected call and, on LuaJIT, from a loop in
 * Lua. */
#include "call.h"

/* LuaJIT cannot compile a call from C to Lua. So a loop in Lua pulls each call from the engine
 * through the FFI, and the handlers are compiled into that loop. An FFI call must never run Lua, so
 * the loop returns to C whenever the engine has anything else to do. */

/* Its address is the registry's key to a table that the chunk below shares with C. */
static const char lua_loop_key = 'l';
enum { UPDATED_AGENT = 1, TAG_BITS_BY_NAME, LOOP_FUNCTION };

/* What the loop must do next, besides the hooks LODE_ENTER, LODE_UPDATE and LODE_EXIT. NEW_MACHINE
 * is added if the handler's machine differs from the last one's. */
enum { FIRE_CUE = 3, LEAVE_LOOP = 4, NEW_MACHINE = 8 };

STATIC_ASSERT(LODE_ENTER == 0 && LODE_UPDATE == 1 && LODE_EXIT == 2 && LODE_STATES == 0 &&
                  LODE_TAGS == 1,
              "the chunk has these numbers");

/* Tells the loop where the handler and its arguments are, if it can make this call. */
static inline int describe_call(session *s, const world_box *box, lode_due_call due)
{
    const lode_call *call = due.call;
    if (UNLIKELY(due.fn != run_lua_handler || !is_registered(box, call->agent.slot)))
        return LEAVE_LOOP;
    const lua_handler *handler = (const lua_handler *)call->user;
    pulled_call *out = &box->module->pulled_call;
    int step = (int)call->hook;
    out->handler = handler->index;
    out->slot = key_of_slot(call->agent.slot);
    if (step == LODE_UPDATE) {
        out->dt = call->dt;
        if (handler->arity > 1) {
            out->time = lode_world_time_in_call(box->world);
            out->tags = lode_world_tags_in_call(box->world);
        }
        out->argument = handler->arity > 1;
    } else if (step == LODE_EXIT) {
        out->argument = call->to + 1;
    } else if (step == LODE_ENTER) {
        out->argument = call->data ? (int)cell_of_data(box, call->data) : 0;
        if (call->data && !out->argument)
            return LEAVE_LOOP;
    } else {
        step = FIRE_CUE;
    }
    if (handler->machine == s->loop_machine)
        return step;
    s->loop_machine = handler->machine;
    out->machine = key_of_machine(handler->machine);
    return step + NEW_MACHINE;
}

static FLATTEN int ffi_next_call(const world_box *box)
{
    lode_due_call due = lode_world_next_call(box->world, false);
    box->session->due = due;
    return describe_call(box->session, box, due);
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
 * of its own, so that it is compiled even if the handlers cannot be.
 *
 * Most `update` handlers ask their agent for `has` or `time`. The answers cannot change during the
 * call, so they come with it, and those two methods need no call of their own. */
static const char lua_loop_chunk[] =
    "local ffi, type, _, block, shared = ...\n"
    "local c = ffi.cast([[const struct {\n"
    "  int (*next_call)(void *), (*take_target)(void *, const void *);\n"
    "} *]], block)\n"
    "local next_call, take_target = c.next_call, c.take_target\n"
    "local out = ffi.cast([[struct {\n"
    "  double machine, dt, time; int tags, handler, slot, argument;\n"
    "} *]], shared.pulled_call)\n"
    "local methods, band = shared.methods, shared.band\n"
    "local has, time = methods.has, methods.time\n"
    "function methods.has(agent, name)\n"
    "  local bit = agent and agent == shared[1] and band and shared[2][name]\n"
    "  if not bit then return has(agent, name) end\n"
    "  return band(out.tags, bit) ~= 0\n"
    "end\n"
    "function methods.time(agent)\n"
    "  if not agent or agent ~= shared[1] then return time(agent) end\n"
    "  return out.time\n"
    "end\n"
    "local function find_tag_bits(machine)\n"
    "  local names, bits = machine[2], {}\n"
    "  for id = 0, 31 do\n"
    "    if names[id + 1] then bits[names[id + 1]] = id < 31 and 2 ^ id or -2 ^ 31 end\n"
    "  end\n"
    "  machine.tag_bits = bits\n"
    "  return bits\n"
    "end\n"
    "local function pull(world)\n"
    "  return next_call(world), out.handler, out.slot, out.argument\n"
    "end\n"
    "return function(world, step, owners, agents, data, machines)\n"
    "  local machine, bits = machines, machines\n"
    "  local index, slot, argument = out.handler, out.slot, out.argument\n"
    "  while true do\n"
    "    if step >= 8 then\n"
    "      machine, step = machines[out.machine], step - 8\n"
    "      bits = machine.tag_bits or find_tag_bits(machine)\n"
    "    end\n"
    "    local target, payload\n"
    "    if step == 1 then\n"
    "      local agent = agents[slot]\n"
    "      shared[1], shared[2] = argument == 1 and agent, bits\n"
    "      target, payload = machine[index](owners[slot], agent, out.dt)\n"
    "      shared[1] = false\n"
    "    elseif step == 0 then\n"
    "      machine[index](owners[slot], agents[slot], data[argument])\n"
    "    elseif step == 2 then\n"
    "      machine[index](owners[slot], agents[slot], machine[1][argument])\n"
    "    elseif step == 3 then\n"
    "      target, payload = machine[index](owners[slot], agents[slot])\n"
    "    else\n"
    "      return\n"
    "    end\n"
    "    if target then\n"
    "      local is_bare = type(target) == 'string' and type(payload) == 'nil'\n"
    "      if not is_bare or take_target(world, target) == 0 then return target, payload end\n"
    "    end\n"
    "    step, index, slot, argument = pull(world)\n"
    "  end\n"
    "end\n";

static void push_shared_with_loop(lua_State *L)
{
    lua_pushlightuserdata(L, (void *)&lua_loop_key);
    lua_rawget(L, LUA_REGISTRYINDEX);
}

void open_lua_loop(lua_State *L)
{
    module_state *module = module_state_of(L);
    int methods = lua_gettop(L);
    lua_createtable(L, LOOP_FUNCTION, 3);
    lua_pushvalue(L, methods);
    lua_setfield(L, -2, "methods");
    lua_pushlightuserdata(L, &module->pulled_call);
    lua_setfield(L, -2, "pulled_call");
    push_registered_module(L, "_LOADED", "bit");
    replace_with_field(L, "band");
    lua_setfield(L, -2, "band");
    lua_pushvalue(L, -1);
    module->has_lua_loop = run_ffi_chunk(L, lua_loop_chunk, &ffi_loop_functions);
    if (module->has_lua_loop) {
        lua_rawseti(L, -2, LOOP_FUNCTION);
        lua_pushlightuserdata(L, (void *)&lua_loop_key);
        lua_insert(L, -2);
        lua_rawset(L, LUA_REGISTRYINDEX);
    }
    lua_settop(L, methods);
}

/* After an error the table may still hold an agent. So it may while a handler ticks another world,
 * which overwrites the answers. */
static void forget_updated_agent(lua_State *L)
{
    push_shared_with_loop(L);
    lua_pushboolean(L, false);
    lua_rawseti(L, -2, UPDATED_AGENT);
    lua_pop(L, 1);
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
    s->loop_machine = NULL;
    int step = describe_call(s, s->box, s->due);
    if (step == LEAVE_LOOP)
        return make_due_call(s, s->due);
    push_shared_with_loop(L);
    lua_rawgeti(L, -1, LOOP_FUNCTION);
    lua_replace(L, -2);
    lua_pushvalue(L, s->self);
    lua_pushinteger(L, step);
    for (int i = 0; i < TABLES; i++)
        lua_rawgeti(L, s->base + SESSION_ANCHORS, tables[i]);
    s->is_in_lua_loop = true;
    lua_call(L, 2 + TABLES, RESULTS);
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
    if (uses_lua_loop)
        forget_updated_agent(L);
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
        if (after.is_in_lua_loop)
            forget_updated_agent(s->L);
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
