/* world:reload, and its report of what the agents could not keep. */
#include "../../call/call.h"
#include "saves.h"

/* In C, since the engine tells of a loss where no finaliser may run. */
typedef struct loss_list {
    lode_allocator allocator;
    lode_loss *items;
    size_t count, capacity;
    bool is_incomplete;
} loss_list;

static void note_loss(void *user, const lode_loss *loss)
{
    loss_list *list = (loss_list *)user;
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 8;
        void *items = list->allocator.resize(list->allocator.user, list->items,
                                             list->capacity * sizeof(lode_loss),
                                             capacity * sizeof(lode_loss));
        list->is_incomplete |= !items;
        if (!items)
            return;
        list->items = (lode_loss *)items;
        list->capacity = capacity;
    }
    list->items[list->count++] = *loss;
}

static void free_losses(const void *thing)
{
    const loss_list *list = (const loss_list *)thing;
    lode_allocator allocator = list->allocator;
    if (list->items)
        allocator.resize(allocator.user, list->items, list->capacity * sizeof(lode_loss), 0);
    allocator.resize(allocator.user, (void *)list, sizeof *list, 0);
}

static loss_list *hold_losses(lua_State *L, held *hold)
{
    lode_allocator allocator = state_allocator(L);
    loss_list *list = (loss_list *)allocator.resize(allocator.user, NULL, 0, sizeof *list);
    if (!list) {
        luaL_error(L, "not enough memory");
        COMPAT_UNREACHABLE();
    }
    hold->thing = memset(list, 0, sizeof *list);
    list->allocator = allocator;
    return list;
}

static size_t count_agents_of(lua_State *L, const lode_machine *machine)
{
    size_t count;
    const lode_agent *handles = list_handles(L, &count);
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += lode_agent_machine(handles[i]) == machine;
    return found;
}

int l_world_reload(lua_State *L)
{
    world_box *box = check_world(L);
    lua_settop(L, 3);
    check_machine(L, 3);
    held *old_hold = push_machine_hold(L, 2);
    const lode_machine *old_machine = ((const script_machine *)old_hold->thing)->machine;
    held *losses = push_held(L, free_losses);
    loss_list *list = hold_losses(L, losses);
    lode_loss_listener listener = {NULL, list, note_loss};
    size_t count = count_agents_of(L, old_machine);
    const lode_machine *new_machine = use_machine(L, 1, box, 3)->machine;

    session s;
    close_session(&s, lode_world_reload(box->world, old_machine, new_machine, &listener,
                                        open_session(&s, L, box)));
    if (list->is_incomplete)
        luaL_error(L, "the agents were reloaded, but there is not enough memory for the report");
    lode_losses lost = {list->items, list->count};
    push_loss_report(L, box, count, &lost);
    release_held(losses);
    release_held(old_hold);
    return 1;
}
