/* An agent's clock, with its speed and its pauses. */
#include "parts.h"

/* What other agents have asked for in this tick is saved as if the tick were over. */
static void give_extended_clock(const lode_world *world, const agent *a, lode_save *save)
{
    const agent_details *details = details_of(a);
    save->has_speed = details->next_speed != 1;
    save->speed = save->has_speed ? details->next_speed : 0;
    if (a->flags & PAUSED)
        return;
    save->pause_left = pause_left(world, a);
    save->pause_due = later(details->pause_due, details->pause_asked);
    /* At the speeds 0 and 1 nothing is rounded, so the time of the last change does not matter. */
    flicks moment = moment_of(world, a);
    if (save->speed > 0 && details->speed == save->speed && clock_at(a, moment) == save->clock)
        save->at_speed_for = later(moment - details->since, 0);
}

static void give_clock(lode_world *world, agent *a, lode_save *save)
{
    save->machine = machine_of(a)->name;
    save->clock = clock_of(world, a);
    save->paused = (a->flags & PAUSED) != 0;
    if (a->flags & EXTENDED)
        give_extended_clock(world, a, save);
}

static bool is_length(flicks time)
{
    return time >= 0 && time <= LATEST_CLOCK;
}

static void take_extended_clock(transfer *t)
{
    const lode_save *save = t->record.save;
    agent *a = t->record.a;
    double speed = save->has_speed ? save->speed : 1;
    require(t, speed >= 0 && speed <= LODE_MAX_SPEED, "out of range:", "speed");
    require(t, is_length(save->pause_left), "out of range:", "pause_left");
    require(t, is_length(save->pause_due), "out of range:", "pause_due");
    if (!require(t, is_length(save->at_speed_for) && !(save->at_speed_for && save->pause_left),
                 "out of range:", "at_speed_for"))
        return;
    flicks passed = scale_time(save->at_speed_for, speed);
    if (!require(t, passed <= save->clock || save->clock == LATEST_CLOCK,
                 "out of range:", "at_speed_for") ||
        !require_memory(t, extend_agent(t->world, a)))
        return;
    agent_details *details = a->details;
    details->speed = details->next_speed = speed;
    if (save->paused)
        return;
    a->epoch = later(save->clock - passed, 0);
    details->since = t->world->now - save->at_speed_for + save->pause_left;
    details->pause_due = save->pause_due;
}

static void take_clock(transfer *t)
{
    const lode_save *save = t->record.save;
    agent *a = t->record.a;
    if (!require(t, is_length(save->clock), "out of range:", "clock"))
        return;
    t->clock = save->clock;
    a->flags |= save->paused ? PAUSED : 0;
    set_clock(t->world, a, save->clock);
    if (t->has_format_2 && (save->has_speed || save->pause_left || save->pause_due))
        take_extended_clock(t);
}

static void carry_clock(transfer *t)
{
    t->clock = clock_of(t->world, t->record.a);
}

const agent_part *clock_part(void)
{
    static const agent_part part = {SHARED_PART, NO_ROOM, NO_LIST,    give_clock,
                                    take_clock,  NULL,    carry_clock};
    return &part;
}
