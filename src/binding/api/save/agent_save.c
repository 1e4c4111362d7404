/* agent:save and agent:restore. */
#include "../../call/call.h"
#include "saves.h"

int l_agent_save(lua_State *L)
{
    enum { COPIES = 2 };
    const agent_ref *ref = check_agent(L);
    lua_settop(L, 1);
    lua_newtable(L);
    held *result = push_held(L, lode_free);
    const lode_save *save = NULL;
    if (lode_agent_save(handle_in(ref), &save) != LODE_OK)
        return raise_status(L, ref->box);
    result->thing = save;
    push_saved_table(L, COPIES, lode_save_layout(), save);
    release_held(result);
    return 1;
}

int l_agent_restore(lua_State *L)
{
    enum { SAVE = 2, OPTIONS, KEPT };
    static const char *const keys[] = {"lenient", NULL};
    const agent_ref *ref = check_agent(L);
    lua_settop(L, OPTIONS);
    /* Options are read only from a table, since a caller may pass on arguments of its own. */
    bool is_lenient = lua_istable(L, OPTIONS) && check_options(L, OPTIONS, keys) &&
                      push_option(L, OPTIONS, "lenient", LUA_TBOOLEAN) && lua_toboolean(L, -1);
    lua_settop(L, OPTIONS);
    const lode_save *save = read_save_table(L, SAVE);
    held *losses = is_lenient ? push_held(L, lode_free) : NULL;
    make_saved_data(L, ref->box, KEPT);

    session s;
    void *context = open_session(&s, L, ref->box);
    const lode_losses *lost = NULL;
    lode_status status = losses ? lode_agent_restore_lenient(handle_in(ref), save, &lost, context)
                                : lode_agent_restore(handle_in(ref), save, context);
    if (losses)
        losses->thing = lost;
    drop_saved_data(L, ref->box, KEPT);
    close_session(&s, status);
    if (!losses)
        return 0;
    push_losses(L, ref->box, lost);
    release_held(losses);
    return 1;
}
