/* `run` as a Lua coroutine, with a debugger's hook. */
#include "call.h"

/* Each thread has its own hook, except in LuaJIT. A `run` borrows the hook of the thread that
 * resumes it, so that it behaves as other handlers do when a debugger comes or goes. */

lua_State *push_unhooked_thread(lua_State *L)
{
    lua_State *thread = lua_newthread(L);
    lua_Hook hook = lua_gethook(L);
    if (!hook)
        return thread;
    int mask = lua_gethookmask(L);
    int count = lua_gethookcount(L);
    lua_sethook(thread, NULL, 0, 0);
    if (!lua_gethook(L))
        lua_sethook(L, hook, mask, count); /* LuaJIT's threads share one hook. */
    return thread;
}

/* Pushes a function of the `debug` library, or nil. A sandbox need not show it to scripts. */
static void push_debug_function(lua_State *L, const char *name)
{
    lua_getfield(L, LUA_REGISTRYINDEX, "_LOADED");
    replace_with_field(L, "debug");
    replace_with_field(L, name);
}

/* The `debug` library keeps a hook that is a Lua function in a table of its own, by thread. */
static void copy_lua_hook(lua_State *L, int index)
{
    enum { FUNCTION_MASK_AND_COUNT = 3 };
    int top = lua_gettop(L);
    push_debug_function(L, "sethook");
    lua_pushvalue(L, index);
    push_debug_function(L, "gethook");
    if (lua_iscfunction(L, top + 1) && lua_iscfunction(L, -1)) {
        lua_call(L, 0, FUNCTION_MASK_AND_COUNT);
        if (lua_isfunction(L, -FUNCTION_MASK_AND_COUNT))
            lua_call(L, 1 + FUNCTION_MASK_AND_COUNT, 0);
    }
    lua_settop(L, top);
}

bool lend_hook(lua_State *L, int index)
{
    lua_State *thread = lua_gethook(L) ? lua_tothread(L, index) : NULL;
    if (!thread || lua_gethook(thread))
        return false;
    copy_lua_hook(L, index);
    lua_sethook(thread, lua_gethook(L), lua_gethookmask(L), lua_gethookcount(L));
    return true;
}

void take_back_hook(lua_State *thread)
{
    lua_sethook(thread, NULL, 0, 0);
}

/* `run` as a Lua coroutine. */

void set_by_slot(lua_State *L, int anchor, uint32_t slot)
{
    push_anchor(L, 1, anchor);
    lua_insert(L, -2);
    lua_rawseti(L, -2, key_of_slot(slot));
    lua_pop(L, 1);
}

static void clear_by_slot(lua_State *L, int anchor, uint32_t slot)
{
    lua_pushboolean(L, false);
    set_by_slot(L, anchor, slot);
}

void push_owner_and_agent(lua_State *L, uint32_t slot)
{
    push_by_slot(L, 1, ANCHOR_OWNERS, slot);
    push_by_slot(L, 1, ANCHOR_AGENTS, slot);
}

static void forget_run(lua_State *L, uint32_t slot)
{
    clear_by_slot(L, ANCHOR_THREADS, slot);
    clear_by_slot(L, ANCHOR_WAITS, slot);
}

/* Ends the run with the error and its traceback at the top, after its `<close>` variables. */
static lode_answer fail_run(lua_State *L, lua_State *thread, uint32_t slot)
{
    forget_run(L, slot);
    (void)compat_close_thread(thread, L);
    set_anchor(L, 1, ANCHOR_TRACEBACK);
    return (lode_answer)lua_error(L);
}

/* Runs nest by driving other worlds. Lua 5.1 and LuaJIT would let that overflow the C stack. */
enum { MOST_NESTED_RUNS = LODE_MAX_NESTING };

/* The thread is at 2, and the values to resume it with come after. */
static lode_answer resume_thread(lua_State *L, world_box *box, const lode_call *call, int arguments)
{
    lua_State *thread = lua_tothread(L, 2);
    uint32_t slot = call->agent.slot;
    clear_by_slot(L, ANCHOR_WAITS, slot);
    if (box->module->nested_runs >= MOST_NESTED_RUNS) {
        lua_pushfstring(L, "runs nest more than %d deep", MOST_NESTED_RUNS);
        lua_pushnil(L);
        return fail_run(L, thread, slot);
    }
    bool has_lent_hook = lend_hook(L, 2);
    /* A thread that is new, or waits in a C function, has room for these. */
    lua_xmove(L, thread, lua_gettop(L) - 2);

    int results = 0;
    box->module->nested_runs++;
    int status = compat_resume(thread, L, arguments, &results);
    box->module->nested_runs--;
    if (has_lent_hook)
        take_back_hook(thread);
    if (status == LUA_YIELD) {
        lua_pop(thread, results);
        return LODE_YES;
    }
    if (status != 0) {
        lua_xmove(thread, L, 1);
        push_traceback(L, 1, thread, 0);
        return fail_run(L, thread, slot);
    }
    clear_by_slot(L, ANCHOR_THREADS, slot);
    int kept = results < 2 ? results : 2;
    lua_pop(thread, results - kept);
    lua_xmove(thread, L, kept);
    lua_remove(L, 2);
    return take_results(L, box, call);
}

static lode_answer start_run(lua_State *L, world_box *box, const lode_call *call)
{
    const lua_handler *handler = (const lua_handler *)call->user;
    push_unhooked_thread(L);
    lua_pushvalue(L, 2);
    set_by_slot(L, ANCHOR_THREADS, call->agent.slot);
    push_machine_table(L, 1, handler->machine);
    lua_rawgeti(L, -1, handler->index);
    lua_replace(L, -2);
    push_owner_and_agent(L, call->agent.slot);
    return resume_thread(L, box, call, 2);
}

/* The thread, if it still waits, is at 2. */
static lode_answer close_thread(lua_State *L, lua_State *thread, uint32_t slot)
{
    forget_run(L, slot);
    if (!thread)
        return LODE_NO;
    (void)lend_hook(L, 2);
    if (compat_close_thread(thread, L) == 0)
        return LODE_NO;
    lua_xmove(thread, L, 1);
    return (lode_answer)lua_error(L);
}

/* Calls wait_until's function, which is at the top, and leaves its answer there. */
static bool poll_function(lua_State *L, lua_State *thread, uint32_t slot)
{
    push_anchor(L, 1, ANCHOR_TRACER);
    lua_insert(L, -2);
    push_owner_and_agent(L, slot);
    if (lua_pcall(L, 2, 1, -4) != 0) {
        take_traceback(L, 1);
        fail_run(L, thread, slot);
    }
    bool holds = lua_toboolean(L, -1) != 0;
    lua_pop(L, 2);
    return holds;
}

/* A script can get hold of its own coroutine, and resume or close it. */
static lua_State *waiting_thread(lua_State *L)
{
    lua_State *thread = lua_tothread(L, 2);
    return thread && lua_status(thread) == LUA_YIELD ? thread : NULL;
}

lode_answer drive_run(lua_State *L, world_box *box, const void *subject)
{
    const lode_call *call = (const lode_call *)subject;
    uint32_t slot = call->agent.slot;
    if (call->wake == LODE_WAKE_START)
        return start_run(L, box, call);
    push_by_slot(L, 1, ANCHOR_THREADS, slot);
    if (call->wake == LODE_WAKE_CLOSE)
        return close_thread(L, waiting_thread(L), slot);

    push_by_slot(L, 1, ANCHOR_WAITS, slot);
    bool has_outcome = lua_toboolean(L, 3) != 0;
    bool is_met = call->wake == LODE_WAKE_MESSAGE;
    if (lua_isfunction(L, 3) && waiting_thread(L))
        is_met = poll_function(L, waiting_thread(L), slot);
    lua_settop(L, 2);
    if (!waiting_thread(L)) {
        forget_run(L, slot);
        luaL_error(L, "its coroutine was resumed or closed by a script");
    }
    if (!is_met && call->wake == LODE_WAKE_POLL)
        return LODE_YES;
    if (has_outcome)
        lua_pushboolean(L, is_met);
    if (call->wake == LODE_WAKE_MESSAGE)
        push_data(L, 1, call->data);
    return resume_thread(L, box, call, lua_gettop(L) - 2);
}
