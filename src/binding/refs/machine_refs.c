/* The machines that a world keeps alive, for as long as it has agents of them. */
#include "machine_refs.h"
#include "../../lodestate_lua.h"
#include "../util/addresses.h"
#include "../util/held.h"
#include "../util/name_cache.h"
#include "../util/values.h"
#include "script_machine.h"
#include "status.h"
#include "world_box.h"

static machine_ref *find_machine_ref(const world_box *box, const lode_machine *machine)
{
    machine_ref *use = box->machines;
    while (use && use->shared->machine != machine)
        use = use->next;
    return use;
}

void on_retain_machine(void *user, const lode_machine *machine)
{
    machine_ref *use = find_machine_ref((world_box *)user, machine);
    if (use)
        use->is_idle = false;
}

void on_release_machine(void *user, const lode_machine *machine)
{
    world_box *box = (world_box *)user;
    machine_ref *use = find_machine_ref(box, machine);
    if (use)
        use->is_idle = box->needs_sweep = true;
}

/* Makes every name a Lua string now, so that running the machine never has to. */
static void list_names(lua_State *L, script_machine *shared, lode_space space)
{
    lua_rawgeti(L, -1, 1 + (int)space);
    const char *name;
    for (lode_id id = (lode_id)compat_length(L, -1);
         (name = lode_machine_name(shared->machine, space, id)) != NULL; id++) {
        push_name(L, name);
        const void *address = compat_string_address(L, -1);
        if (!keep_first(L, -2, id + 1))
            continue; /* a finaliser listed it meanwhile */
        if (id < lode_machine_count(shared->machine, space))
            cache_add(&shared->names[space], &shared->allocator, address, id);
    }
    lua_pop(L, 1);
}

/* The machine's user table is at the top. Nothing here runs a finaliser. */
static void add_machine_ref(lua_State *L, int self, world_box *box, script_machine *shared)
{
    push_anchor(L, self, ANCHOR_MACHINES);
    lua_pushlightuserdata(L, shared);
    lua_pushvalue(L, -3);
    lua_rawset(L, -3);

    machine_ref *use = NULL;
    if (!grow_block(box, (void *)&use, 0, sizeof *use)) {
        lua_pushlightuserdata(L, shared);
        lua_pushnil(L);
        lua_rawset(L, -3);
        luaL_error(L, "not enough memory");
        COMPAT_UNREACHABLE();
    }
    use->next = box->machines;
    use->shared = shared;
    /* If a host's agents have it already, the engine gives no notice until they are gone. */
    use->is_idle = !box->has_c_host;
    box->needs_sweep = true;
    box->machines = use;
    shared->references++;
}

script_machine *use_machine(lua_State *L, int self, world_box *box, int index)
{
    script_machine *shared = check_machine(L, index);
    if (find_machine_ref(box, shared->machine))
        return shared;

    luaL_checkstack(L, LUA_MINSTACK, NULL);
    int top = lua_gettop(L);
    held *hold = push_machine_hold(L, index);
    compat_push_user_table(L, index);
    for (int space = 0; space < LODE_RULES; space++)
        list_names(L, shared, (lode_space)space);
    lua_pushvalue(L, index);
    lua_setfield(L, -2, "machine");
    if (!box->world)
        raise_status(L, box);
    if (!find_machine_ref(box, shared->machine))
        add_machine_ref(L, self, box, shared);
    release_held(hold);
    lua_settop(L, top);
    return shared;
}

bool is_in_use(const world_box *box, const lode_machine *machine)
{
    return find_machine_ref(box, machine) != NULL;
}

bool use_host_machine(lua_State *L, int self, world_box *box, const lode_machine *machine)
{
    if (!machine || is_in_use(box, machine))
        return machine != NULL;
    push_remembered(L, lode_machine_about(machine).user);
    bool is_a_scripts = lode_lua_machine(L, -1) == machine;
    if (is_a_scripts)
        use_machine(L, self, box, lua_gettop(L));
    lua_pop(L, 1);
    return is_a_scripts;
}

void push_machine_table(lua_State *L, int self, const script_machine *shared)
{
    push_anchor(L, self, ANCHOR_MACHINES);
    lua_pushlightuserdata(L, (void *)shared);
    lua_rawget(L, -2);
    lua_replace(L, -2);
}

static void remove_machine_ref(world_box *box, machine_ref **link)
{
    machine_ref *use = *link;
    *link = use->next;
    release_script_machine(use->shared);
    free_block(box, use, sizeof *use);
}

void sweep_machines(lua_State *L, int self, world_box *box)
{
    for (machine_ref **link = &box->machines; *link;) {
        if (!(*link)->is_idle) {
            link = &(*link)->next;
            continue;
        }
        push_anchor(L, self, ANCHOR_MACHINES);
        lua_pushlightuserdata(L, (*link)->shared);
        lua_pushnil(L);
        lua_rawset(L, -3);
        lua_pop(L, 1);
        remove_machine_ref(box, link);
    }
}

void free_machine_refs(world_box *box)
{
    while (box->machines)
        remove_machine_ref(box, &box->machines);
}

void push_names_of(lua_State *L, const script_machine *shared, lode_space space)
{
    push_machine_table(L, 1, shared);
    lua_rawgeti(L, -1, 1 + (int)space);
    lua_replace(L, -2);
}
