/* The module lodestate.terminal: what the command needs of a terminal or the system, and Lua lacks.
 *
 * It is built apart from the library and uses no engine. A signal belongs to the process, so this
 * file alone has global state. */
#ifndef _WIN32
#define _POSIX_C_SOURCE 200809L
#include <poll.h>
#include <unistd.h>
#else
#define _CRT_RAND_S
#include <io.h>
#include <stdlib.h>
#define isatty _isatty
#endif

#include <lauxlib.h>
#include <lua.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    IDLE_STRIDE = 100,  /* instructions between looks at `presses` */
    CLOCK_STRIDE = 256, /* and between looks at the clock, after a press */
    FIRST_GRACE = CLOCKS_PER_SEC / 5,
    LATER_GRACE = CLOCKS_PER_SEC / 100
};

static volatile sig_atomic_t presses;

static struct {
    bool armed, noticed;
    bool ends_all; /* the script is to stop, so no code runs on after the first error */
    clock_t deadline;
    unsigned steps;
    const lua_State *unwinding; /* only compared */
} watch;

static void set_press_handler(void (*handler)(int))
{
#ifdef _WIN32
    signal(SIGINT, handler);
#else
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_handler = handler; /* without SA_RESTART, so that a press ends a blocked read */
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
#endif
}

static void on_press(int number)
{
    (void)number;
    presses = presses ? 2 : 1;
#ifdef _WIN32
    set_press_handler(on_press);
#endif
}

/* A sound handler gets time to finish, so that stopping a loop of ticks cuts none in half. */
static bool grace_is_over(void)
{
    if (!watch.noticed) {
        watch.noticed = true;
        watch.deadline = clock() + FIRST_GRACE;
    }
    return ++watch.steps % CLOCK_STRIDE == 0 && clock() >= watch.deadline;
}

/* After a press it sees every instruction. A top-level chunk stops at once, any other code after
 * its grace, and everything at a second press. The error is raised again until a new function
 * starts, so that a pcall inside a loop cannot swallow it. */
static void hook(lua_State *L, lua_Debug *frame)
{
    if (!presses || !watch.armed) {
        if (lua_gethookcount(L) != IDLE_STRIDE)
            lua_sethook(L, hook, LUA_MASKCOUNT, IDLE_STRIDE);
        return;
    }
    if (lua_gethookcount(L) != 1)
        lua_sethook(L, hook, LUA_MASKCOUNT | LUA_MASKCALL, 1);
    lua_getinfo(L, "S", frame);
    if (frame->event != LUA_HOOKCOUNT) {
        if (strcmp(frame->what, "C") != 0)
            watch.unwinding = NULL;
        return;
    }
    if (watch.unwinding == L || presses > 1 || !strcmp(frame->what, "main") || grace_is_over()) {
        watch.unwinding = L;
        presses = watch.ends_all ? 2 : presses;
        watch.noticed = true;
        watch.deadline = clock() + LATER_GRACE;
        luaL_where(L, 0);
        lua_pushliteral(L, "interrupted");
        lua_concat(L, 2);
        lua_error(L);
    }
}

/* A message handler that is interrupted loses the error that it was handling. */
static int handle_error_undisturbed(lua_State *L)
{
    bool was_armed = watch.armed;
    watch.armed = false;
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, 1);
    watch.armed = was_armed;
    return 1;
}

static void prepare_call(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TFUNCTION);
    luaL_checktype(L, 2, LUA_TFUNCTION);
    lua_settop(L, 2);
    lua_pushcclosure(L, handle_error_undisturbed, 1);
    lua_insert(L, 1);
    memset(&watch, 0, sizeof watch);
    presses = 0;
}

static int make_call(lua_State *L)
{
    bool ok = lua_pcall(L, 0, 1, 1) == 0;
    watch.armed = false;
    lua_pushboolean(L, ok);
    lua_insert(L, -2);
    return 2;
}

/* interruptible(fn, handler): xpcall without results, in which Ctrl-C raises an error.
 * Coroutines inherit the hook, so it stays set between calls. */
static int interruptible(lua_State *L)
{
    prepare_call(L);
    set_press_handler(on_press);
    lua_sethook(L, hook, LUA_MASKCOUNT, IDLE_STRIDE);
    watch.armed = true;
    return make_call(L);
}

static lua_State *volatile stoppable_thread;

/* Lua allows lua_sethook in a signal's handler. Where no hook is called, as in a coroutine or in
 * LuaJIT's compiled loops, a second press ends the process. */
static void on_press_to_stop(int number)
{
    signal(number, SIG_DFL);
    presses = 1;
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c) */
    lua_sethook(stoppable_thread, hook, LUA_MASKCOUNT | LUA_MASKCALL, 1);
}

/* stoppable(fn, handler): xpcall without results, which Ctrl-C ends even if `fn` catches errors.
 * No hook is set before the press, so the script runs at full speed and may set its own. */
static int stoppable(lua_State *L)
{
    prepare_call(L);
    watch.armed = watch.ends_all = true;
    stoppable_thread = L;
    set_press_handler(on_press_to_stop);
    int results = make_call(L);
    signal(SIGINT, SIG_DFL);
    if (presses)
        lua_sethook(L, NULL, 0, 0);
    return results;
}

/* has_output_failed(): whether any write to stdout has failed. */
static int has_output_failed(lua_State *L)
{
    lua_pushboolean(L, ferror(stdout));
    return 1;
}

/* interrupted(): whether Ctrl-C was pressed in this `interruptible`. */
static int interrupted(lua_State *L)
{
    lua_pushboolean(L, presses != 0);
    return 1;
}

/* await_key(): true once there is input to read, false if Ctrl-C comes first. */
static int await_key(lua_State *L)
{
    presses = 0;
    set_press_handler(on_press);
#ifndef _WIN32
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    while (!presses && poll(&input, 1, 200) <= 0)
        continue;
#endif
    lua_pushboolean(L, !presses);
    return 1;
}

/* is_terminal(descriptor) */
static int is_terminal(lua_State *L)
{
    lua_pushboolean(L, isatty((int)luaL_checkinteger(L, 1)));
    return 1;
}

/* secret(): 128 bits from the system's own generator, as hexadecimal digits. */
static int secret(lua_State *L)
{
    unsigned words[4];
    size_t count = 0;
#ifdef _WIN32
    while (count < 4 && rand_s(&words[count]) == 0)
        count++;
#else
    FILE *source = fopen("/dev/urandom", "rb");
    if (source) {
        count = fread(words, sizeof *words, 4, source);
        fclose(source);
    }
#endif
    if (count < 4)
        return luaL_error(L, "the system gives no random numbers");
    char digits[33];
    snprintf(digits, sizeof digits, "%08x%08x%08x%08x", words[0], words[1], words[2], words[3]);
    lua_pushstring(L, digits);
    return 1;
}

#ifdef _WIN32
__declspec(dllexport)
#else
__attribute__((visibility("default")))
#endif
    int luaopen_lodestate_terminal(lua_State *L);

int luaopen_lodestate_terminal(lua_State *L)
{
    static const luaL_Reg functions[] = {{"interruptible", interruptible},
                                         {"stoppable", stoppable},
                                         {"has_output_failed", has_output_failed},
                                         {"interrupted", interrupted},
                                         {"await_key", await_key},
                                         {"secret", secret},
                                         {"is_terminal", is_terminal}};
    lua_newtable(L);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        lua_pushcfunction(L, functions[i].func);
        lua_setfield(L, -2, functions[i].name);
    }
    return 1;
}
