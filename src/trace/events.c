/* The lines that a trace has for each event of the world. */
#include "events.h"
#include "../runtime/clock.h"
#include "../runtime/request_list.h"
#include "lines.h"
#include "samples.h"
#include "tracks.h"
#include "why_key.h"
#include "why_lines.h"

static void catch_up(recorder *rec, bool is_restoring)
{
    const lode_world *world = rec->world;
    if (world->ticks != rec->tick || world->now != rec->tick_time) {
        rec->in_tick = !is_restoring && world->ticks > rec->tick;
        write_tick_line(rec, rec->in_tick ? NULL : lode_cause_name(LODE_BY_RESTORE));
    }
    rec->moment = world->turn.a ? moment_of(world, world->turn.a) : world->now;
}

void keep_up_with_world(recorder *rec)
{
    catch_up(rec, false);
}

/* A call from a handler is reported later, when the agent's arrival may have listed its request. */
static bool was_listed(const track *t, const agent *a, lode_id id)
{
    const pending_request *r = find_request(a, id);
    return r && r->arrival <= t->listed_until;
}

static void write_decision(recorder *rec, agent *a, const lode_event *event)
{
    track *t = track_of(rec, a);
    if (event->to != LODE_NONE) {
        sample_clock(rec, a);
        t->decision = define_why(rec, a, key_of_whys(rec->world, outer_of(a)));
    } else if (a->changes) {
        sample_agent(rec, outer_of(a)); /* The change is gone by the end of the tick. */
    }
}

static void write_move_line(recorder *rec, agent *a, const lode_event *event)
{
    track *t = track_of(rec, a);
    const lode_machine *machine = machine_of(a);
    /* A recording that began during this move has not seen its decision. */
    uint64_t why =
        t->decision ? t->decision : define_why(rec, a, key_of_whys(rec->world, outer_of(a)));
    text *out = begin_event_line(rec, "move", a);
    json_string(out, name_of(machine, LODE_STATES, event->to));
    json_integer(out, (int64_t)why);
    json_string(out, lode_cause_name(event->cause));
    if (event->cause == LODE_BY_RULE)
        json_integer(out, machine->rules[event->name].number);
    else if (event->cause == LODE_BY_REQUEST)
        json_string(out, name_of(machine, LODE_REQUESTS, event->name));
    else
        json_string(out, event->cause == LODE_BY_MESSAGE
                             ? lode_world_message_name(rec->world, event->name)
                             : NULL);
    end_line(rec);
    t->why = t->decision = 0;
    t->spent = 0;
    t->since = rec->moment;
}

/* The lines that only repeat their event's fields. */
static void write_plain_line(recorder *rec, const agent *a, const lode_event *event)
{
    const lode_machine *machine = machine_of(a);
    text *out = begin_event_line(rec, lode_event_name(event->kind), a);
    if (event->kind == LODE_EVENT_ENDED) {
        json_string(out, name_of(machine, LODE_REQUESTS, event->name));
        json_string(out, lode_ending_name(event->ending));
    } else if (event->kind == LODE_EVENT_OSCILLATED) {
        json_string(out, name_of(machine, LODE_STATES, event->from));
        json_string(out, name_of(machine, LODE_STATES, event->to));
    } else if (event->kind == LODE_EVENT_CUE) {
        const timeline_cue *cue = &machine->states[event->from].cues[event->name];
        json_string(out, name_of(machine, LODE_STATES, event->from));
        json_integer(out, cue->number);
        json_seconds(out, cue->time);
    } else {
        if (event->kind != LODE_EVENT_BACKLOG)
            json_string(out, lode_world_message_name(rec->world, event->name));
        if (event->kind == LODE_EVENT_MESSAGE)
            json_boolean(out, event->handled);
        json_integer(out, event->number);
    }
    end_line(rec);
}

/* `a` is followed. It is the layer in which the event happened, or else the agent. */
static void write_followed_event(recorder *rec, agent *a, const lode_event *event)
{
    switch (event->kind) {
    case LODE_EVENT_REQUESTED:
        if (!was_listed(track_of(rec, a), a, event->name))
            write_request_line(rec, a, event->name, event->priority);
        break;
    case LODE_EVENT_ENDED:
        if (!was_listed(track_of(rec, a), a, event->name))
            write_plain_line(rec, a, event);
        break;
    case LODE_EVENT_DECIDED:
        write_decision(rec, a, event);
        break;
    case LODE_EVENT_MOVED:
        write_move_line(rec, a, event);
        break;
    case LODE_EVENT_RESTORED:
        write_arrival(rec, a, lode_cause_name(event->cause));
        break;
    case LODE_EVENT_REMOVED:
    case LODE_EVENT_LAYER_STOPPED:
        begin_event_line(rec, "removed", a);
        end_line(rec);
        track_of(rec, a)->is_followed = false;
        break;
    case LODE_EVENT_SENT:
        write_sent_line(rec, outer_of(a), event);
        break;
    case LODE_EVENT_PARAM:
        write_param_line(rec, outer_of(a), event->name, event->value);
        break;
    case LODE_EVENT_CLOCK_CHANGED:
        sample_speed_and_pause(rec, outer_of(a));
        break;
    case LODE_EVENT_LAYER_STARTED: /* Its agent's arrival has written it. */
        break;
    default:
        write_plain_line(rec, a, event);
    }
}

static void write_agent_event(recorder *rec, agent *outer, const lode_event *event)
{
    agent *a = event->layer.world ? agent_at(rec->world, event->layer.slot) : outer;
    /* A reload can run handlers of the new machine before it is reported. */
    if (track_of(rec, outer)->population != outer->population->number &&
        event->kind != LODE_EVENT_RESTORED)
        write_arrival(rec, outer, lode_cause_name(LODE_BY_RELOAD));
    if (track_of(rec, a))
        write_followed_event(rec, a, event);
    else if (event->kind == LODE_EVENT_LAYER_STARTED)
        write_arrival(rec, a, "start");

    bool will_move = event->kind == LODE_EVENT_DECIDED && event->to != LODE_NONE;
    if (!rec->in_tick && !will_move && track_of(rec, outer)) {
        sample_agent(rec, outer);
    } else if (track_of(rec, a)) {
        /* A window can close again, and a loss be replaced, before the tick is over. */
        sample_windows(rec, a);
        if (*lost_of(a))
            write_losses(rec, a);
    }
}

void write_event(recorder *rec, const lode_event *event)
{
    const lode_world *world = rec->world;
    bool is_restoring = event->kind == LODE_EVENT_SPAWNED && event->cause == LODE_BY_RESTORE;
    if (event->kind == LODE_EVENT_REWOUND)
        write_tick_line(rec, "rewind");
    catch_up(rec, is_restoring && world->end == 0);
    agent *outer = event->agent.world ? agent_at(world, event->agent.slot) : NULL;
    if (event->kind == LODE_EVENT_TICKED) {
        sample_all_agents(rec);
        rec->in_tick = false;
        rec->needs_host_line = true;
    } else if (event->kind == LODE_EVENT_REWOUND) {
        write_all_agents(rec, "rewind");
        rec->needs_host_line = true;
    } else if (event->kind == LODE_EVENT_SPAWNED) {
        consider_agent(rec, outer, lode_cause_name(is_restoring ? LODE_BY_RESTORE : LODE_BY_SPAWN));
    } else if (outer && track_of(rec, outer)) {
        write_agent_event(rec, outer, event);
    }
}
