/* Changing an agent's clock: its speed and its pauses. */
#include "act.h"

/* Its alarm is now wrong, and a pause holds back its moves, so the agent needs a turn. */
static void note_clock_change(lode_world *world, agent *outer)
{
    mark_all_dirty(world, outer);
    defer_event(world, outer, LODE_EVENT_CLOCK_CHANGED, LODE_NONE);
}

static void apply_speed(lode_world *world, agent *outer, double speed)
{
    if (speed == outer->rare_data->speed)
        return;
    rebase_clock(world, outer);
    outer->rare_data->speed = speed;
    note_clock_change(world, outer);
}

void restart_clock(const lode_world *world, agent *outer)
{
    rebase_clock(world, outer);
    outer->rare_data->since = outer->rare_data->runs_from = moment_of(world, outer);
}

/* In a tick by hand, it begins when that tick is over. */
void begin_pause(lode_world *world, agent *outer, flicks length)
{
    if (length == 0 || outer->flags & PAUSED)
        return;
    if (outer == world->tick.by_hand) {
        world->tick.hand_pause = later(world->tick.hand_pause, length);
    } else {
        rebase_clock(world, outer);
        agent_rare_data *rare_data = outer->rare_data;
        rare_data->since = rare_data->runs_from = later(rare_data->since, world->moment + length);
    }
    note_clock_change(world, outer);
}

void apply_asked_clock(lode_world *world, agent *outer)
{
    agent_rare_data *rare_data = outer->rare_data;
    if (rare_data->asked_speed != NO_SPEED)
        apply_speed(world, outer, rare_data->asked_speed);
    if (rare_data->pause_asked > 0)
        wake(world, outer);
    rare_data->pause_due = later(rare_data->pause_due, rare_data->pause_asked);
    rare_data->asked_speed = NO_SPEED;
    rare_data->pause_asked = 0;
}

static bool is_from_another_agent(const lode_world *world, const agent *outer)
{
    return is_ticking(world) && world->turn.a != outer;
}

/* What another agent asks for waits until the round is over, so that the order of turns makes no
 * difference. False if out of memory. */
static bool prepare_clock_change(lode_world *world, agent *outer)
{
    const agent_rare_data *rare_data = need_rare_data(world, outer);
    if (!rare_data || !is_from_another_agent(world, outer) || rare_data->pause_asked > 0 ||
        rare_data->asked_speed != NO_SPEED)
        return rare_data != NULL;
    void *node = pool_alloc(&world->nodes);
    return node && defer(world, node, DEFERRED_CLOCK, outer);
}

lode_status lode_agent_set_speed(lode_agent handle, double speed)
{
    agent *a;
    lode_world *world = handle.world;
    lode_status status = whole_agent_of(handle, "set the speed", &a);
    if (status != LODE_OK)
        return status;
    if (!(speed >= 0 && speed <= LODE_MAX_SPEED))
        return set_error(world, LODE_INVALID, "a speed must be from 0 to %d, not %s",
                         LODE_MAX_SPEED, number_format(speed).digits);
    if (speed == 1 && !(a->flags & HAS_RARE_DATA))
        return LODE_OK;
    if (!prepare_clock_change(world, a))
        return refuse_memory(world);
    speed = speed == 0 ? 0 : speed; /* It is never -0. */
    if (is_from_another_agent(world, a))
        a->rare_data->asked_speed = speed;
    else
        apply_speed(world, a, speed);
    return LODE_OK;
}

lode_status lode_agent_pause_for(lode_agent handle, double seconds)
{
    agent *a = agent_of(lode_agent_outer(handle));
    lode_world *world = handle.world;
    if (!a)
        return refuse_stale(handle);
    if (!is_valid_seconds(seconds))
        return refuse_seconds(world, "a pause", seconds);
    flicks length = flicks_from(seconds);
    if (length == 0 || a->flags & PAUSED)
        return LODE_OK;
    if (!need_alarms(world) || !prepare_clock_change(world, a))
        return refuse_memory(world);
    if (world->turn.a == a) {
        begin_pause(world, a, length);
        return LODE_OK;
    }
    a->rare_data->pause_asked = later(a->rare_data->pause_asked, length);
    if (!is_ticking(world))
        apply_asked_clock(world, a);
    return LODE_OK;
}

static lode_status set_paused(lode_agent handle, bool paused)
{
    agent *a;
    lode_world *world = handle.world;
    lode_status status = whole_agent_of(handle, paused ? "pause" : "resume", &a);
    if (status != LODE_OK)
        return status;
    if (a->flags & HAS_RARE_DATA)
        a->rare_data->pause_asked = a->rare_data->pause_due = 0;
    if (paused == ((a->flags & PAUSED) != 0) && pause_left(world, a) == 0)
        return LODE_OK;

    /* During a tick, the clock must remember what it read at the start. */
    bool has_own_clock = is_ticking(world) || a->flags & OWN_CLOCK;
    if (has_own_clock && !need_rare_data(world, a))
        return refuse_memory(world);
    note_skipped_end(world, a);
    flicks clock = clock_of(world, a);
    if (has_own_clock)
        restart_clock(world, a);
    a->flags = (uint16_t)(paused ? a->flags | PAUSED : a->flags & ~PAUSED);
    if (!has_own_clock)
        set_clock(world, a, clock);
    if (a == world->tick.by_hand)
        world->tick.hand_pause = 0;
    note_clock_change(world, a);
    return LODE_OK;
}

lode_status lode_agent_pause(lode_agent handle)
{
    return set_paused(handle, true);
}

lode_status lode_agent_resume(lode_agent handle)
{
    return set_paused(handle, false);
}

bool lode_agent_paused(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a && (outer_of(a)->flags & PAUSED || pause_left(handle.world, outer_of(a)) > 0);
}

double lode_agent_speed(lode_agent handle)
{
    const agent *a = agent_of(handle);
    if (!a)
        return 0;
    return newest_speed(outer_of(a));
}
