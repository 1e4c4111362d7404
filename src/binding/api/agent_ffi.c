/* The hot methods of an agent as Lua functions over the FFI, which LuaJIT compiles into its caller.
 *
 * A userdata arrives here as a pointer to its block, and a string as its interned address. These
 * functions must never run Lua or raise. So they do only the usual case. For any other they change
 * nothing and answer UNUSUAL, and the Lua function then calls the ordinary method.
 *
 * A number must come back as the function's result. LuaJIT can delay its read of a shared cell
 * until after the next call has overwritten that cell. */
#include "api.h"

#include <math.h>

enum { UNUSUAL = -1, LONGEST_FFI_NAME = 64 };

/* The id of a name that is in the cache of the live agent's machine, or LODE_NONE. */
static inline lode_id cached_id(const agent_ref *ref, lode_space space, const void *name)
{
    if (!has_agent_mark(ref) || has_doubtful_agents(ref->box))
        return LODE_NONE;
    const lode_machine *machine = lode_agent_machine(handle_in(ref));
    return machine ? cache_find(&script_machine_of(machine)->names[space], name) : LODE_NONE;
}

/* The same, for a call that depends on whose turn it is. */
static inline lode_id cached_id_in_turn(const agent_ref *ref, lode_space space, const void *name)
{
    lode_id id = cached_id(ref, space, name);
    if (id != LODE_NONE)
        catch_up_with_loop(ref->box->module);
    return id;
}

static inline bool is_usual_agent(const agent_ref *ref)
{
    return has_agent_mark(ref) && !has_doubtful_agents(ref->box) &&
           lode_agent_machine(handle_in(ref));
}

static int answer_for(lode_status status)
{
    return status == LODE_OK ? 0 : UNUSUAL;
}

static FLATTEN int ffi_is(const agent_ref *ref, const void *name)
{
    lode_id id = cached_id(ref, LODE_STATES, name);
    return id == LODE_NONE ? UNUSUAL : (int)lode_agent_is(handle_in(ref), id);
}

static FLATTEN int ffi_has(const agent_ref *ref, const void *name)
{
    lode_id id = cached_id_in_turn(ref, LODE_TAGS, name);
    return id == LODE_NONE ? UNUSUAL : (int)lode_agent_has(handle_in(ref), id);
}

static FLATTEN double ffi_time(const agent_ref *ref)
{
    return is_usual_agent(ref) ? lode_agent_time(handle_in(ref)) : (double)UNUSUAL;
}

static FLATTEN double ffi_progress(const agent_ref *ref)
{
    return is_usual_agent(ref) ? lode_agent_progress(handle_in(ref)) : (double)UNUSUAL;
}

/* Copies the name, and gives its length. A returned pointer would be garbage in the interpreter.
 * ffi.string is a call, so the compiler does not delay its read of the copy. */
static FLATTEN int ffi_state(const agent_ref *ref, char *copy)
{
    if (!is_usual_agent(ref))
        return UNUSUAL;
    lode_agent handle = handle_in(ref);
    const char *name =
        lode_machine_name(lode_agent_machine(handle), LODE_STATES, lode_agent_state(handle));
    /* The byte C0 begins the engine's spelling of NUL. */
    for (int length = 0; name && length < LONGEST_FFI_NAME && name[length] != '\xC0'; length++) {
        if (!name[length])
            return length;
        copy[length] = name[length];
    }
    return UNUSUAL;
}

/* Gives true as infinity, false as minus infinity, and NaN in place of UNUSUAL. So a parameter
 * that holds an infinite number is left to the ordinary method. */
static FLATTEN double ffi_get(const agent_ref *ref, const void *name)
{
    lode_id id = cached_id(ref, LODE_PARAMS, name);
    lode_param_def param;
    if (id == LODE_NONE || !lode_machine_param(lode_agent_machine(handle_in(ref)), id, &param))
        return (double)NAN;
    double value = lode_agent_get(handle_in(ref), id);
    if (param.is_boolean)
        return value != 0 ? HUGE_VAL : -HUGE_VAL;
    return isinf(value) ? (double)NAN : value;
}

static FLATTEN int ffi_set_number(const agent_ref *ref, const void *name, double value)
{
    lode_id id = cached_id_in_turn(ref, LODE_PARAMS, name);
    return id == LODE_NONE ? UNUSUAL : answer_for(lode_agent_set_number(handle_in(ref), id, value));
}

static FLATTEN int ffi_set_boolean(const agent_ref *ref, const void *name, bool value)
{
    lode_id id = cached_id_in_turn(ref, LODE_PARAMS, name);
    return id == LODE_NONE ? UNUSUAL
                           : answer_for(lode_agent_set_boolean(handle_in(ref), id, value));
}

static FLATTEN int ffi_change(const agent_ref *ref, const void *name)
{
    lode_id id = cached_id_in_turn(ref, LODE_STATES, name);
    return id == LODE_NONE ? UNUSUAL : answer_for(lode_agent_change(handle_in(ref), id, 0, 0));
}

static FLATTEN int ffi_send(const agent_ref *ref, const void *name)
{
    lode_id id = has_agent_mark(ref) ? cache_find(&ref->box->messages, name) : LODE_NONE;
    if (id == LODE_NONE)
        return UNUSUAL;
    catch_up_with_loop(ref->box->module);
    return answer_for(lode_agent_send(handle_in(ref), id, 0, 0));
}

/* The chunk below declares the same struct. A static host exports no symbol for `ffi.C` to find. */
static const struct {
    int (*is)(const agent_ref *, const void *);
    int (*has)(const agent_ref *, const void *);
    int (*change)(const agent_ref *, const void *);
    int (*send)(const agent_ref *, const void *);
    double (*time)(const agent_ref *);
    double (*progress)(const agent_ref *);
    int (*state)(const agent_ref *, char *);
    double (*get)(const agent_ref *, const void *);
    int (*set_number)(const agent_ref *, const void *, double);
    int (*set_boolean)(const agent_ref *, const void *, bool);
} ffi_functions = {ffi_is,       ffi_has,   ffi_change, ffi_send,       ffi_time,
                   ffi_progress, ffi_state, ffi_get,    ffi_set_number, ffi_set_boolean};

/* Each method is a function of its own, since LuaJIT compiles one trace for all closures of a
 * function. Each ends in a tail call, so that an error names the line of the script. */
static const char ffi_methods_chunk[] =
    "local ffi, type, getmetatable, block, methods = ...\n"
    "local c = ffi.cast([[const struct {\n"
    "  int (*is)(void *, const void *), (*has)(void *, const void *);\n"
    "  int (*change)(void *, const void *), (*send)(void *, const void *);\n"
    "  double (*time)(void *), (*progress)(void *);\n"
    "  int (*state)(void *, char *);\n"
    "  double (*get)(void *, const void *);\n"
    "  int (*set_number)(void *, const void *, double);\n"
    "  int (*set_boolean)(void *, const void *, bool);\n"
    "} *]], block)\n"
    "local text, to_string = ffi.new 'char[64]', ffi.string\n"
    "local function is_agent(value)\n"
    "  return type(value) == 'userdata' and getmetatable(value) == 'lodestate.agent'\n"
    "end\n"
    "local function is_named(agent, name)\n"
    "  return is_agent(agent) and type(name) == 'string'\n"
    "end\n"
    "local ffi_is, is = c.is, methods.is\n"
    "function methods.is(agent, name)\n"
    "  local answer = is_named(agent, name) and ffi_is(agent, name) or -1\n"
    "  if answer < 0 then return is(agent, name) end\n"
    "  return answer == 1\n"
    "end\n"
    "local ffi_has, has = c.has, methods.has\n"
    "function methods.has(agent, name)\n"
    "  local answer = is_named(agent, name) and ffi_has(agent, name) or -1\n"
    "  if answer < 0 then return has(agent, name) end\n"
    "  return answer == 1\n"
    "end\n"
    "local ffi_time, time = c.time, methods.time\n"
    "function methods.time(agent)\n"
    "  local seconds = is_agent(agent) and ffi_time(agent) or -1\n"
    "  if seconds < 0 then return time(agent) end\n"
    "  return seconds\n"
    "end\n"
    "local ffi_progress, progress = c.progress, methods.progress\n"
    "function methods.progress(agent)\n"
    "  local fraction = is_agent(agent) and ffi_progress(agent) or -1\n"
    "  if fraction < 0 then return progress(agent) end\n"
    "  return fraction\n"
    "end\n"
    "local ffi_state, state = c.state, methods.state\n"
    "function methods.state(agent)\n"
    "  local length = is_agent(agent) and ffi_state(agent, text) or -1\n"
    "  if length < 0 then return state(agent) end\n"
    "  return (to_string(text, length))\n"
    "end\n"
    "local ffi_get, get = c.get, methods.get\n"
    "function methods.get(agent, name)\n"
    "  local value = is_named(agent, name) and ffi_get(agent, name)\n"
    "  if not value or value ~= value then return get(agent, name) end\n"
    "  if value == 1 / 0 or value == -1 / 0 then return value > 0 end\n"
    "  return value\n"
    "end\n"
    "local ffi_set_number, ffi_set_boolean, set = c.set_number, c.set_boolean, methods.set\n"
    "function methods.set(agent, name, value)\n"
    "  local kind = is_named(agent, name) and type(value)\n"
    "  if kind == 'number' and ffi_set_number(agent, name, value) == 0 then return end\n"
    "  if kind == 'boolean' and ffi_set_boolean(agent, name, value) == 0 then return end\n"
    "  return set(agent, name, value)\n"
    "end\n"
    "local ffi_change, change = c.change, methods.change\n"
    "function methods.change(agent, name, data, options)\n"
    "  local is_bare = type(data) == 'nil' and type(options) == 'nil' and is_named(agent, name)\n"
    "  if is_bare and ffi_change(agent, name) == 0 then return end\n"
    "  return change(agent, name, data, options)\n"
    "end\n"
    "local ffi_send, send = c.send, methods.send\n"
    "function methods.send(agent, name, data, options)\n"
    "  local is_bare = type(data) == 'nil' and type(options) == 'nil' and is_named(agent, name)\n"
    "  if is_bare and ffi_send(agent, name) == 0 then return end\n"
    "  return send(agent, name, data, options)\n"
    "end\n"
    "return methods\n";

bool put_ffi_methods(lua_State *L)
{
    return run_ffi_chunk(L, ffi_methods_chunk, &ffi_functions);
}
