/* On LuaJIT, a loop in Lua makes the calls of a tick.
 *
 * LuaJIT cannot compile a call from C to Lua. So the loop gets its calls from the engine through
 * the FFI, and the handlers are compiled into it. An FFI call must never run Lua, so the loop
 * returns to C whenever the engine has anything else to do. */
#include "call.h"

/* Its address is the registry's key to a table that the chunk below shares with C. */
static const char lua_loop_key = 'l';
enum { AGENTS_BY_SLOT = 1, TAG_BITS_BY_NAME, LOOP_FUNCTION, LOOP_CALLS };

/* The steps of the loop, besides the hooks LODE_ENTER, LODE_UPDATE and LODE_EXIT. */
enum { FIRE_CUE = 3, LEAVE_LOOP = 4 };

STATIC_ASSERT(LODE_ENTER == 0 && LODE_UPDATE == 1 && LODE_EXIT == 2 && LODE_STATES == 0 &&
                  LODE_TAGS == 1 && MOST_LOOP_CALLS == 128,
              "the chunk has these numbers");

/* ---- Describing calls ---- */

/* Tells the loop where the handler and its agent are. False if the loop cannot make this call. */
static inline bool describe_callee(const world_box *box, int at, lode_handler handler,
                                   uint32_t slot)
{
    loop_calls *loop = box->module->loop;
    if (UNLIKELY(handler.fn != run_lua_handler || !is_registered(box, slot)))
        return false;
    loop->machine[at] = ((const lua_handler *)handler.user)->machine_key;
    loop->handler[at] = ((const lua_handler *)handler.user)->index;
    loop->slot[at] = key_of_slot(slot);
    return true;
}

static inline bool list_update(const world_box *box, int at, const lode_update *update)
{
    loop_calls *loop = box->module->loop;
    loop->of[at] = update->of;
    loop->time[at] = update->time;
    loop->tags[at] = update->tags;
    return describe_callee(box, at, update->handler, update->slot);
}

/* Handlers that keep changing other agents make lists useless, so the length follows their use. */
static FLATTEN NEVER_INLINE int list_updates(const world_box *box)
{
    lode_update update;
    lode_world_last_update(box->world, &update);
    loop_calls *loop = box->module->loop;
    const lode_world *world = box->world;
    int wanted = loop->session && loop->engine_at + 1 < loop->listed_end ? 2 : 2 * loop->wanted + 2;
    wanted = loop->wanted = wanted < MOST_LOOP_CALLS ? wanted : (int)MOST_LOOP_CALLS;
    int end = 1;
    while (list_update(box, end, &update) && ++end < wanted &&
           lode_world_peek_update(world, &update))
        continue;
    loop->session = box->session;
    loop->world = box->world;
    loop->lookahead_version = lode_world_lookahead_version(world);
    loop->listed_end = end;
    return end > 1 ? 1 : 0;
}

/* Where the last list has that update, if the list is still right. Otherwise 0. */
static inline int find_listed(const world_box *box, uint32_t slot)
{
    const loop_calls *loop = box->module->loop;
    if (loop->session != box->session ||
        loop->lookahead_version != lode_world_lookahead_version(box->world))
        return 0;
    for (int at = loop->engine_at + 1; at < loop->listed_end; at++)
        if (loop->slot[at] == key_of_slot(slot))
            return at;
    return 0;
}

/* A C host could call the engine from a handler without passing the binding, so it gets no list. */
static inline int describe_update_call(const world_box *box, uint32_t slot)
{
    loop_calls *loop = box->module->loop;
    int at = 0;
    if (lode_world_can_peek(box->world) && !box->has_c_host) {
        at = find_listed(box, slot);
        at = at ? at : list_updates(box);
    }
    if (at) {
        loop->step = LODE_UPDATE;
        loop->engine_at = at;
        loop->end = loop->listed_end;
        return at;
    }
    lode_update update;
    lode_world_last_update(box->world, &update);
    loop->step = list_update(box, 0, &update) ? (int)LODE_UPDATE : (int)LEAVE_LOOP;
    return 0;
}

/* Gives the number of the call that the loop is to make. */
static inline int describe_call(const world_box *box, lode_due_call due)
{
    loop_calls *loop = box->module->loop;
    const lode_call *call = due.call;
    if (call && call->hook == LODE_UPDATE) {
        loop->dt = call->dt;
        return describe_update_call(box, call->agent.slot);
    }
    lode_handler handler = {due.fn, call ? call->user : NULL};
    if (!call || !describe_callee(box, 0, handler, call->agent.slot)) {
        loop->step = LEAVE_LOOP;
    } else if (call->hook == LODE_ENTER) {
        loop->argument = call->data ? (int)cell_of_data(box, call->data) : 0;
        loop->step = call->data && !loop->argument ? (int)LEAVE_LOOP : (int)LODE_ENTER;
    } else {
        loop->argument = call->to + 1;
        loop->step = call->hook == LODE_EXIT ? (int)LODE_EXIT : (int)FIRE_CUE;
    }
    return 0;
}

/* ---- The loop ---- */

/* `result` is the name that the last handler returned, or NULL. It gives -1, and changes nothing,
 * if C must look at that name. */
static FLATTEN int ffi_next_call(const world_box *box, const void *result)
{
    catch_up_with_loop(box->module);
    if (result) {
        const lua_handler *last = (const lua_handler *)box->session->due.call->user;
        lode_id id = cache_find(&last->machine->names[LODE_STATES], result);
        if (id == LODE_NONE || !lode_world_take_result(box->world, id))
            return -1;
    }
    lode_due_call due = lode_world_next_call(box->world, false);
    box->session->due = due;
    return box->module->loop->at = describe_call(box, due);
}

/* A pointer to a function is no `void *`, so the chunk gets the address of this. */
static int (*const ffi_next_call_pointer)(const world_box *, const void *) = ffi_next_call;

/* The loop returns nothing, or the results of a handler that C must look at. `pull` is a function
 * of its own, so that it is compiled even if the handlers cannot be. A finaliser can run at any
 * line of it and end the list, so it looks again after it has gone on to the next update.
 *
 * Most `update` handlers ask their agent for `has` or `time`. The answers come with the call, so
 * those two methods need not leave Lua. */
static const char lua_loop_chunk[] =
    "local ffi, type, _, block, shared = ...\n"
    "local next_call = ffi.cast('int (**)(void *, const void *)', block)[0]\n"
    "local calls = ffi.cast([[struct {\n"
    "  int at, end_; double dt, machine[128], time[128];\n"
    "  int tags[128], handler[128], slot[128], step, argument, engine_at;\n"
    "} *]], shared[4])\n"
    "local keys, times, tags = calls.machine, calls.time, calls.tags\n"
    "local handlers, slots = calls.handler, calls.slot\n"
    "local methods, band = shared.methods, shared.band\n"
    "local has, time = methods.has, methods.time\n"
    "local function is_updating(agent)\n"
    "  local agents = shared[1]\n"
    "  return agents and agents[slots[calls.at]] == agent and calls.step == 1\n"
    "end\n"
    "function methods.has(agent, name)\n"
    "  local bits = shared[2]\n"
    "  local bit = band and is_updating(agent) and bits[name]\n"
    "  if not bit then return has(agent, name) end\n"
    "  return band(tags[calls.at], bit) ~= 0\n"
    "end\n"
    "function methods.time(agent)\n"
    "  if not is_updating(agent) then return time(agent) end\n"
    "  return times[calls.at]\n"
    "end\n"
    "local function find_tag_bits(machine)\n"
    "  local names, bits = machine[2], {}\n"
    "  for id = 0, 31 do\n"
    "    if names[id + 1] then bits[names[id + 1]] = id < 31 and 2 ^ id or -2 ^ 31 end\n"
    "  end\n"
    "  machine.tag_bits = bits\n"
    "  return bits\n"
    "end\n"
    "local function pull(world, result)\n"
    "  local at = calls.at + 1\n"
    "  local is_listed = not result and at < calls.end_\n"
    "  if is_listed then\n"
    "    calls.at = at\n"
    "    is_listed = calls.end_ ~= 0 or calls.engine_at == at\n"
    "  end\n"
    "  if not is_listed then\n"
    "    at = next_call(world, result)\n"
    "    if at < 0 then return end\n"
    "  end\n"
    "  return calls.step, keys[at], handlers[at], slots[at]\n"
    "end\n"
    "return function(world, owners, agents, data, machines)\n"
    "  local step, key = calls.step, keys[calls.at]\n"
    "  local index, slot = handlers[calls.at], slots[calls.at]\n"
    "  local last_key, machine = 0, machines\n"
    "  shared[1] = agents\n"
    "  while step ~= 4 do\n"
    "    if key ~= last_key then\n"
    "      last_key, machine = key, machines[key]\n"
    "      shared[2] = machine.tag_bits or find_tag_bits(machine)\n"
    "    end\n"
    "    local target, payload\n"
    "    if step == 1 then\n"
    "      target, payload = machine[index](owners[slot], agents[slot], calls.dt)\n"
    "    elseif step == 0 then\n"
    "      machine[index](owners[slot], agents[slot], data[calls.argument])\n"
    "    elseif step == 2 then\n"
    "      machine[index](owners[slot], agents[slot], machine[1][calls.argument])\n"
    "    else\n"
    "      target, payload = machine[index](owners[slot], agents[slot])\n"
    "    end\n"
    "    if target and (type(target) ~= 'string' or type(payload) ~= 'nil') then\n"
    "      return target, payload\n"
    "    end\n"
    "    step, key, index, slot = pull(world, target or nil)\n"
    "    if not step then return target end\n"
    "  end\n"
    "end\n";

static void push_shared_with_loop(lua_State *L)
{
    lua_pushlightuserdata(L, (void *)&lua_loop_key);
    lua_rawget(L, LUA_REGISTRYINDEX);
}

/* The module can be opened again, even by a handler, so the shared table is made only once. */
void open_lua_loop(lua_State *L)
{
    if (!COMPAT_MAY_BE_LUAJIT)
        return;
    int methods = lua_gettop(L);
    push_shared_with_loop(L);
    if (lua_isnil(L, -1)) {
        lua_createtable(L, LOOP_CALLS, 2);
        memset(lua_newuserdata(L, sizeof(loop_calls)), 0, sizeof(loop_calls));
        lua_rawseti(L, -2, LOOP_CALLS);
        lua_pushlightuserdata(L, (void *)&lua_loop_key);
        lua_pushvalue(L, -2);
        lua_rawset(L, LUA_REGISTRYINDEX);
    }
    lua_pushvalue(L, methods);
    lua_setfield(L, -2, "methods");
    push_registered_module(L, "_LOADED", "bit");
    replace_with_field(L, "band");
    lua_setfield(L, -2, "band");
    lua_pushvalue(L, -1);
    if (run_ffi_chunk(L, lua_loop_chunk, (const void *)&ffi_next_call_pointer)) {
        lua_rawseti(L, -2, LOOP_FUNCTION);
        lua_rawgeti(L, -1, LOOP_CALLS);
        module_state_of(L)->loop = (loop_calls *)lua_touserdata(L, -1);
    }
    lua_settop(L, methods);
}

/* A debugger would stop in the loop. A machine that no script has used has no table for it. */
bool can_use_lua_loop(lua_State *L, const world_box *box)
{
    return COMPAT_MAY_BE_LUAJIT && box->module->loop && !box->unknown_machines && !lua_gethook(L);
}

/* From here on, `has` and `time` ask the engine. */
static void leave_lua_loop(lua_State *L, const module_state *module)
{
    catch_up_with_loop(module);
    push_shared_with_loop(L);
    lua_pushboolean(L, false);
    lua_rawseti(L, -2, AGENTS_BY_SLOT);
    lua_pop(L, 1);
}

/* A handler may tick another world, which then overwrites the list. */
void reset_lua_loop(lua_State *L, const module_state *module)
{
    leave_lua_loop(L, module);
    module->loop->session = NULL;
}

loop_place keep_loop_place(const module_state *module)
{
    catch_up_with_loop(module);
    const loop_calls *loop = module->loop;
    int at = loop->at;
    loop_place place = {loop->dt,          loop->machine[at], loop->time[at], loop->tags[at], at,
                        loop->handler[at], loop->slot[at],    loop->step,     loop->argument};
    return place;
}

void return_to_loop_place(const module_state *module, const loop_place *place)
{
    loop_calls *loop = module->loop;
    int at = loop->at = loop->engine_at = place->at;
    loop->dt = place->dt;
    loop->machine[at] = place->machine;
    loop->time[at] = place->time;
    loop->tags[at] = place->tags;
    loop->handler[at] = place->handler;
    loop->slot[at] = place->slot;
    loop->step = place->step;
    loop->argument = place->argument;
    loop->session = NULL;
}

NEVER_INLINE lode_answer run_lua_loop(session *s)
{
    static const int tables[] = {ANCHOR_OWNERS, ANCHOR_AGENTS, ANCHOR_DATA, ANCHOR_MACHINES};
    enum { TABLES = sizeof tables / sizeof *tables, RESULTS = 2 };
    lua_State *L = s->L;
    loop_calls *loop = s->box->module->loop;
    loop->at = describe_call(s->box, s->due);
    push_shared_with_loop(L);
    lua_rawgeti(L, -1, LOOP_FUNCTION);
    lua_replace(L, -2);
    lua_pushvalue(L, s->self);
    for (int i = 0; i < TABLES; i++)
        lua_rawgeti(L, s->base + SESSION_ANCHORS, tables[i]);
    s->is_in_lua_loop = true;
    lua_call(L, 1 + TABLES, RESULTS);
    s->is_in_lua_loop = false;
    leave_lua_loop(L, s->box->module);
    if (lua_toboolean(L, -RESULTS))
        return take_change(s, s->due.call, RESULTS);
    lua_pop(L, RESULTS);
    return s->due.call ? make_due_call(s, s->due) : LODE_NO;
}
