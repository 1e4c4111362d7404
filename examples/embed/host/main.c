/* A game loop that hosts Lua 5.4. Scripts decide what the wolves do. C owns them, ticks them,
 * knocks them down from its physics, and watches their moves for its animation. */
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>

#include <lodestate.h>
#ifndef LODESTATE_LUA_H /* the one-file build has both headers in one */
#include <lodestate_lua.h>
#endif

#include <stdio.h>

enum { WOLVES = 2, FRAMES = 40 };
static const double prey_at = 12, trap_at = 8, frame_time = 0.25;

typedef struct entity {
    const char *name;
    double x;
    lode_agent agent;
} entity;

typedef struct game {
    lode_world *world;
    entity *wolves[WOLVES];
    bool trap_is_set;
} game;

static int entity_move(lua_State *L)
{
    entity *wolf = luaL_checkudata(L, 1, "entity");
    wolf->x += luaL_checknumber(L, 2);
    return 0;
}

static int entity_distance_to_prey(lua_State *L)
{
    const entity *wolf = luaL_checkudata(L, 1, "entity");
    lua_pushnumber(L, prey_at - wolf->x);
    return 1;
}

static void register_entity(lua_State *L)
{
    static const luaL_Reg methods[] = {
        {"move", entity_move}, {"distance_to_prey", entity_distance_to_prey}, {NULL, NULL}};
    luaL_newmetatable(L, "entity");
    luaL_newlib(L, methods);
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);
}

/* Calls the script's spawn function. The world keeps the agent alive, and the agent its owner. */
static entity *spawn_wolf(lua_State *L, int spawn, const char *name, double x)
{
    lua_pushvalue(L, spawn);
    entity *wolf = lua_newuserdatauv(L, sizeof *wolf, 0);
    *wolf = (entity){.name = name, .x = x};
    luaL_setmetatable(L, "entity");
    lua_call(L, 1, 1);
    wolf->agent = lode_lua_agent(L, -1);
    lua_pop(L, 1);
    return wolf;
}

static lode_answer animate(const lode_event *event)
{
    const game *play = event->user;
    const char *clip = lode_machine_name(lode_agent_machine(event->agent), LODE_STATES, event->to);
    for (int i = 0; i < WOLVES; i++)
        if (play->wolves[i]->agent.slot == event->agent.slot)
            printf("%.2f s  %s, at %.1f, plays %s\n", lode_world_time(play->world),
                   play->wolves[i]->name, play->wolves[i]->x, clip);
    return LODE_NO;
}

static void spring_trap(lua_State *L, game *play, const entity *wolf)
{
    lode_id down = lode_machine_find(lode_agent_machine(wolf->agent), LODE_REQUESTS, "down");
    lua_pushnumber(L, 15); /* the force, which the script's `enter` gets */
    lode_data force = lode_lua_data(L, play->world);
    if (lode_agent_request(wolf->agent, down, force, LODE_DECLARED, L) != LODE_OK)
        luaL_error(L, "%s", lode_world_error(play->world));
    play->trap_is_set = false;
}

static void run_frame(lua_State *L, game *play)
{
    for (int i = 0; i < WOLVES; i++)
        if (play->trap_is_set && play->wolves[i]->x >= trap_at)
            spring_trap(L, play, play->wolves[i]);

    if (!lode_lua_tick(L, play->world, frame_time))
        lua_error(L); /* such as a handler's error, with its traceback */
}

static int run_game(lua_State *L)
{
    game *play = lua_touserdata(L, 1);
    const char *script = lua_tostring(L, 2);
    luaL_openlibs(L);
    luaL_requiref(L, "lodestate", luaopen_lodestate, 1);
    register_entity(L);

    /* The script returns its world, which lives as long as it stays on this stack. */
    if (luaL_loadfile(L, script) != LUA_OK)
        return lua_error(L);
    lua_call(L, 0, 2);
    play->world = lode_lua_world(L, -2);
    if (!play->world)
        return luaL_error(L, "%s must return a world and a function that spawns", script);

    play->wolves[0] = spawn_wolf(L, lua_gettop(L), "Ash", 4);
    play->wolves[1] = spawn_wolf(L, lua_gettop(L), "Birch", 0);
    if (lode_world_observe(play->world, animate, play, 1U << LODE_EVENT_MOVED) != LODE_OK)
        return luaL_error(L, "%s", lode_world_error(play->world));
    for (int frame = 0; frame < FRAMES; frame++)
        run_frame(L, play);
    return 0;
}

int main(int argc, char **argv)
{
    game play = {.trap_is_set = true};
    lua_State *L = luaL_newstate();
    if (!L)
        return 1;
    lua_pushcfunction(L, run_game);
    lua_pushlightuserdata(L, &play);
    lua_pushstring(L, argc > 1 ? argv[1] : "wolf.lua");
    bool failed = lua_pcall(L, 2, 0, 0) != LUA_OK;
    if (failed)
        fprintf(stderr, "%s\n", lua_tostring(L, -1));
    lua_close(L);
    return failed;
}
