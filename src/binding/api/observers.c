/* Telling scripts what happens in a world: observers and the recorder. */
#include "api.h"
#include "machine/machines.h"

/* The engine's events as tables. */

static const char *name_in(lode_agent holder, lode_space space, lode_id id)
{
    return lode_machine_name(lode_agent_machine(holder), space, id);
}

/* The handle whose machine the event's ids belong to. */
static lode_agent holder_of(const lode_event *event)
{
    return event->layer.world ? event->layer : event->agent;
}

static void put_message_name(lua_State *L, const lode_event *event)
{
    put_name(L, "name", lode_world_message_name(event->agent.world, event->name));
}

static void put_move(lua_State *L, const lode_event *event)
{
    put_name(L, "from", name_in(holder_of(event), LODE_STATES, event->from));
    put_name(L, "to", name_in(holder_of(event), LODE_STATES, event->to));
    if (event->to == LODE_NONE)
        return;
    put_name(L, "cause", lode_cause_name(event->cause));
    if (event->cause < LODE_BY_SPAWN)
        put_number(L, "priority", event->priority);
    if (event->cause == LODE_BY_REQUEST)
        put_name(L, "name", name_in(holder_of(event), LODE_REQUESTS, event->name));
    else if (event->cause == LODE_BY_MESSAGE)
        put_message_name(L, event);
    else if (event->cause == LODE_BY_RULE)
        put_rule(L, lode_agent_machine(holder_of(event)), event->name);
}

static void put_request(lua_State *L, const lode_event *event)
{
    put_name(L, "name", name_in(holder_of(event), LODE_REQUESTS, event->name));
    put_number(L, "priority", event->priority);
    if (event->kind == LODE_EVENT_ENDED)
        put_name(L, "how", lode_ending_name(event->ending));
}

static void put_message(lua_State *L, const lode_event *event)
{
    put_message_name(L, event);
    put_number(L, "number", event->number);
    if (event->kind == LODE_EVENT_MESSAGE)
        put_boolean(L, "handled", event->handled);
    if (event->kind == LODE_EVENT_SENT)
        put_number(L, "delay", event->value);
    if (event->kind == LODE_EVENT_SENT && event->sender > 0)
        put_number(L, "sender", event->sender);
}

static void put_param(lua_State *L, const lode_event *event)
{
    lode_param_def param;
    if (!lode_machine_param(lode_agent_machine(event->agent), event->name, &param))
        return;
    put_name(L, "name", param.name);
    if (param.is_boolean)
        put_boolean(L, "value", event->value != 0);
    else
        put_number(L, "value", event->value);
}

static void put_agent_fields(lua_State *L, const lode_event *event)
{
    put_name(L, "layer", lode_agent_layer_name(event->layer));
    switch (event->kind) {
    case LODE_EVENT_REQUESTED:
    case LODE_EVENT_ENDED:
        put_request(L, event);
        break;
    case LODE_EVENT_MESSAGE:
    case LODE_EVENT_SENT:
    case LODE_EVENT_DROPPED:
        put_message(L, event);
        break;
    case LODE_EVENT_CUE:
        put_name(L, "state", name_in(holder_of(event), LODE_STATES, event->from));
        put_number(L, "cue", event->name + 1);
        put_number(L, "seconds", event->value);
        break;
    case LODE_EVENT_PARAM:
        put_param(L, event);
        break;
    case LODE_EVENT_CLOCK_CHANGED:
        put_number(L, "speed", lode_agent_speed(event->agent));
        put_boolean(L, "paused", lode_agent_paused(event->agent));
        break;
    default:
        put_move(L, event);
    }
}

void push_bare_event(lua_State *L, const world_box *box, const char *kind)
{
    double tick = (double)lode_world_ticks(box->world);
    lua_createtable(L, 0, 8);
    put_name(L, "kind", kind);
    put_number(L, "tick", tick);
}

/* False if scripts do not know the agent, whose machine a C host built. */
static bool push_event(lua_State *L, world_box *box, const lode_event *event)
{
    push_bare_event(L, box, lode_event_name(event->kind));
    if (!event->agent.world)
        return true;
    if (!push_known_agent(L, 1, box, event->agent))
        return false;
    lua_setfield(L, -2, "agent");
    put_agent_fields(L, event);
    return true;
}

/* world:observe. */

/* An observer is a list: its functions by kind + 1, the one for `closed`, then its observer_ref. */
enum { EVENT_KINDS = LODE_EVENT_CLOCK_CHANGED + 1, CLOSED_FUNCTION, OBSERVER_REF };

/* A userdata. Its address is the engine's `user`, and the observer's key in ANCHOR_OBSERVERS. */
typedef struct observer_ref {
    world_box *box;
    uint64_t serial; /* observers are told in the order in which they began */
    uint32_t kinds;
} observer_ref;

static void push_observer(lua_State *L, void *user)
{
    push_anchor(L, 1, ANCHOR_OBSERVERS);
    lua_pushlightuserdata(L, user);
    lua_rawget(L, -2);
    lua_replace(L, -2);
}

static lode_answer call_observer(lua_State *L, world_box *box, const void *subject)
{
    const lode_event *event = (const lode_event *)subject;
    push_observer(L, event->user);
    if (!lua_istable(L, -1))
        return LODE_NO; /* A finaliser has just stopped it. */
    lua_rawgeti(L, -1, (int)event->kind + 1);
    if (push_event(L, box, event))
        lua_call(L, 1, 0);
    return LODE_NO;
}

static lode_answer run_observer(const lode_event *event)
{
    const world_box *box = ((const observer_ref *)event->user)->box;
    return call_as_observer(event->context, box->world, event->agent, call_observer, event);
}

static void set_observer(lua_State *L, void *user, int value)
{
    push_anchor(L, 1, ANCHOR_OBSERVERS);
    lua_pushlightuserdata(L, user);
    lua_pushvalue(L, value);
    lua_rawset(L, -3);
}

static int stop_observing(lua_State *L)
{
    void *user = lua_touserdata(L, lua_upvalueindex(2));
    const world_box *box = ((const observer_ref *)user)->box;
    lua_settop(L, 0);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushnil(L);
    if (box->world)
        (void)lode_world_observe(box->world, run_observer, user, 0);
    set_observer(L, user, 2);
    return 0;
}

/* Pushes the observer's list of functions, and returns the engine's mask for them. */
static uint32_t push_observer_functions(lua_State *L, int given)
{
    const char *keys[CLOSED_FUNCTION + 1] = {NULL};
    for (int kind = 0; kind < EVENT_KINDS; kind++)
        keys[kind] = lode_event_name((lode_event_kind)kind);
    keys[CLOSED_FUNCTION - 1] = "closed";
    if (!check_options(L, given, keys))
        luaL_error(L, "observe needs a table of functions");
    lua_createtable(L, OBSERVER_REF, 0);
    uint32_t kinds = 0;
    for (int kind = 0; keys[kind]; kind++) {
        kinds |= (uint32_t)push_option(L, given, keys[kind], LUA_TFUNCTION) << kind;
        lua_rawseti(L, -2, kind + 1);
    }
    return kinds & ((1U << EVENT_KINDS) - 1);
}

int l_world_observe(lua_State *L)
{
    enum { FUNCTIONS = 2, OBSERVER, REF, STOP };
    world_box *box = check_world(L);
    lua_settop(L, FUNCTIONS);
    observer_ref made = {box, box->observers_begun++, push_observer_functions(L, FUNCTIONS)};
    observer_ref *ref = (observer_ref *)compat_new_bare_userdata(L, sizeof *ref);
    *ref = made;
    lua_pushvalue(L, REF);
    lua_rawseti(L, OBSERVER, OBSERVER_REF);
    lua_pushvalue(L, 1);
    lua_pushvalue(L, REF);
    lua_pushcclosure(L, stop_observing, 2);

    lode_world *world = check_world(L)->world;
    set_observer(L, ref, OBSERVER);
    if (lode_world_observe(world, run_observer, ref, ref->kinds) != LODE_OK) {
        lua_pushnil(L);
        set_observer(L, ref, lua_gettop(L));
        return raise_status(L, box);
    }
    lua_settop(L, STOP);
    return 1;
}

/* Of the observers that began before `end` and have `closed`, the first. */
static observer_ref *first_to_tell_of_closing(lua_State *L, uint64_t end)
{
    observer_ref *first = NULL;
    push_anchor(L, 1, ANCHOR_OBSERVERS);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 2)) {
        observer_ref *ref = (observer_ref *)lua_touserdata(L, -2);
        lua_rawgeti(L, -1, CLOSED_FUNCTION);
        if (!lua_isnil(L, -1) && ref->serial < (first ? first->serial : end))
            first = ref;
    }
    lua_pop(L, 1);
    return first;
}

bool tell_of_closing(lua_State *L, world_box *box)
{
    int top = lua_gettop(L);
    uint64_t end = box->observers_begun;
    bool has_failed = false;
    for (observer_ref *ref; box->world && (ref = first_to_tell_of_closing(L, end)) != NULL;) {
        if (box->module->nested_calls >= MOST_NESTED_CALLS)
            luaL_error(L, TOO_DEEP);
        /* Each is told once, even if it closes the world itself. */
        push_observer(L, ref);
        lua_rawgeti(L, -1, CLOSED_FUNCTION);
        lua_pushnil(L);
        lua_rawseti(L, -3, CLOSED_FUNCTION);
        lua_replace(L, -2);
        push_bare_event(L, box, "closed");
        box->module->nested_calls++;
        has_failed |= lua_pcall(L, 1, 0, 0) != 0;
        box->module->nested_calls--;
        lua_settop(L, top + has_failed);
    }
    return !has_failed;
}

/* core.start_recording(world, write, follows, folder): the engine's recorder, calling Lua
 * functions. */

/* A recording is a list of these among the world's observers, under its userdata's address. */
enum {
    RECORDING_WRITE = 1,
    RECORDING_FOLLOWS,
    RECORDING_FOLDER,
    RECORDING_USERDATA,
    RECORDING_FILE_NAME
};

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
    enum { WRITE = 2, FOLLOWS, FOLDER, RECORDING, STOP };
    world_box *box = check_world(L);
    luaL_checktype(L, WRITE, LUA_TFUNCTION);
    lua_settop(L, FOLDER);
    const char *folder = luaL_optstring(L, FOLDER, NULL);
    lua_createtable(L, RECORDING_FILE_NAME, 0);
    for (int argument = WRITE; argument <= FOLDER; argument++) {
        lua_pushvalue(L, argument);
        lua_rawseti(L, RECORDING, RECORDING_WRITE + argument - WRITE);
    }
    lua_pushvalue(L, 1);
    lua_recording *recording = (lua_recording *)compat_new_bare_userdata(L, sizeof *recording);
    recording->box = box;
    lua_pushvalue(L, -1);
    lua_rawseti(L, RECORDING, RECORDING_USERDATA);
    lua_pushcclosure(L, l_stop_recording, 2);
    set_recording(L, recording, RECORDING);

    lode_record_def def = {on_trace_write, lua_isnil(L, FOLLOWS) ? NULL : on_trace_follows,
                           on_trace_locate, recording, folder};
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

static int l_has_on_error(lua_State *L)
{
    lua_pushboolean(L, to_world(L, 1) && has_on_error(L, 1));
    return 1;
}

void put_recording_functions(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"start_recording", l_start_recording}, {"has_on_error", l_has_on_error}, {NULL, NULL}};
    put_functions(L, functions);
}
