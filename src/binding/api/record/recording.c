/* core.start_recording(world, write, follows): the engine's recorder, calling Lua functions. */
#include "recording.h"
#include "../../call/observer_call.h"
#include "../../call/session.h"
#include "../../refs/agent_refs.h"
#include "../../refs/machine_refs.h"
#include "../../refs/status.h"
#include "../../util/values.h"
#include "../machine/machines.h"

/* A recording is a list of these among the world's observers, under its userdata's address. */
enum { RECORDING_WRITE = 1, RECORDING_FOLLOWS, RECORDING_USERDATA, RECORDING_FILE_NAME };

/* A recording's userdata. */
typedef struct lua_recording {
    const world_box *box;
} lua_recording;

/* One call from the recorder. Each function uses some of the fields. */
typedef struct recorder_call {
    void *user;
    const char *bytes;
    size_t size;
    lode_agent about;
    const lode_machine *machine;
    lode_place *place;
    bool *is_followed;
} recorder_call;

/* False if a finaliser has just stopped it. */
static bool push_recording(lua_State *L, void *user)
{
    push_anchor(L, 1, ANCHOR_OBSERVERS);
    lua_pushlightuserdata(L, user);
    lua_rawget(L, -2);
    return lua_istable(L, -1);
}

static void set_recording(lua_State *L, void *user, int value)
{
    push_anchor(L, 1, ANCHOR_OBSERVERS);
    lua_pushlightuserdata(L, user);
    lua_pushvalue(L, value);
    lua_rawset(L, -3);
    lua_pop(L, 1);
}

static lode_answer call_lua_write(lua_State *L, world_box *box, const void *subject)
{
    const recorder_call *call = (const recorder_call *)subject;
    (void)box;
    if (push_recording(L, call->user)) {
        lua_rawgeti(L, -1, RECORDING_WRITE);
        lua_pushlstring(L, call->bytes, call->size);
        lua_call(L, 1, 0);
    }
    return LODE_NO;
}

static lode_answer call_lua_follows(lua_State *L, world_box *box, const void *subject)
{
    const recorder_call *call = (const recorder_call *)subject;
    if (!push_recording(L, call->user))
        return LODE_NO;
    lua_rawgeti(L, -1, RECORDING_FOLLOWS);
    /* Scripts do not know an agent of a machine that a C host built. */
    if (push_known_agent(L, 1, box, call->about)) {
        lua_call(L, 1, 1);
        *call->is_followed = lua_toboolean(L, -1);
    }
    return LODE_NO;
}

static lode_answer call_lua_locate(lua_State *L, world_box *box, const void *subject)
{
    const recorder_call *call = (const recorder_call *)subject;
    lode_machine_info about = lode_machine_about(call->machine);
    if (!is_in_use(box, call->machine) || !push_recording(L, call->user))
        return LODE_NO;
    int recording = lua_gettop(L);
    push_machine_table(L, 1, (const script_machine *)about.user);
    if (!lua_istable(L, -1))
        return LODE_NO;
    lua_newtable(L);
    put_place(L, call->place, recording + 1);
    lua_getfield(L, -1, "line");
    call->place->line = (uint32_t)lua_tointeger(L, -1);
    lua_getfield(L, -2, "file");
    call->place->file = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : NULL;
    lua_rawseti(L, recording, RECORDING_FILE_NAME);
    return LODE_NO;
}

static lode_answer call_for_recorder(protected_job job, const recorder_call *call, void *context)
{
    const lua_recording *recording = (const lua_recording *)call->user;
    return call_as_observer(context, recording->box->world, call->about, job, call);
}

static lode_answer on_trace_write(void *user, const char *bytes, size_t size, void *context)
{
    recorder_call call;
    memset(&call, 0, sizeof call);
    call.user = user;
    call.bytes = bytes;
    call.size = size;
    return call_for_recorder(call_lua_write, &call, context);
}

static lode_answer on_trace_follows(void *user, lode_agent handle, void *context)
{
    bool is_followed = false;
    recorder_call call;
    memset(&call, 0, sizeof call);
    call.user = user;
    call.about = handle;
    call.is_followed = &is_followed;
    if (call_for_recorder(call_lua_follows, &call, context) == LODE_ERROR)
        return LODE_ERROR;
    return is_followed ? LODE_YES : LODE_NO;
}

static lode_answer on_trace_locate(void *user, const lode_machine *machine, lode_place *place,
                                   void *context)
{
    lode_place found = *place;
    recorder_call call;
    memset(&call, 0, sizeof call);
    call.user = user;
    call.machine = machine;
    call.place = &found;
    lode_answer answer = call_for_recorder(call_lua_locate, &call, context);
    if (answer != LODE_ERROR)
        *place = found;
    return answer;
}

/* Its upvalues are the world and the recording's userdata. */
static int l_stop_recording(lua_State *L)
{
    lua_recording *recording = (lua_recording *)lua_touserdata(L, lua_upvalueindex(2));
    lua_settop(L, 0);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushnil(L);
    world_box *box = to_world(L, 1);
    if (!box || !box->world)
        return 0;
    session s;
    lode_status status = lode_world_stop_recording(box->world, recording, open_session(&s, L, box));
    set_recording(L, recording, 2);
    close_session(&s, status);
    return 0;
}

/* Returns the function that stops the recording, and whether it has begun. */
static int l_start_recording(lua_State *L)
{
    enum { WRITE = 2, FOLLOWS, RECORDING, STOP };
    world_box *box = check_world(L);
    luaL_checktype(L, WRITE, LUA_TFUNCTION);
    lua_settop(L, FOLLOWS);
    lua_createtable(L, RECORDING_FILE_NAME, 0);
    lua_pushvalue(L, WRITE);
    lua_rawseti(L, RECORDING, RECORDING_WRITE);
    lua_pushvalue(L, FOLLOWS);
    lua_rawseti(L, RECORDING, RECORDING_FOLLOWS);
    lua_pushvalue(L, 1);
    lua_recording *recording = (lua_recording *)compat_new_bare_userdata(L, sizeof *recording);
    recording->box = box;
    lua_pushvalue(L, -1);
    lua_rawseti(L, RECORDING, RECORDING_USERDATA);
    lua_pushcclosure(L, l_stop_recording, 2);
    set_recording(L, recording, RECORDING);

    lode_record_def def = {on_trace_write, lua_isnil(L, FOLLOWS) ? NULL : on_trace_follows,
                           on_trace_locate, recording};
    lode_world *world = check_world(L)->world;
    lua_pushnil(L);
    session s;
    lode_status status = lode_world_record(world, &def, open_session(&s, L, box));
    if (status != LODE_OK)
        set_recording(L, recording, STOP + 1);
    close_session(&s, status);
    lua_settop(L, STOP);
    lua_pushboolean(L, status == LODE_OK);
    return 2;
}

void put_recording_functions(lua_State *L)
{
    static const luaL_Reg functions[] = {{"start_recording", l_start_recording}, {NULL, NULL}};
    put_functions(L, functions);
}
