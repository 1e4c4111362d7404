/* A recording: the lines for each event of the world, and handing them to the host. */
#include "trace.h"

enum { MOST_BUFFERED_BYTES = 1 << 20 };

#define ALL_EVENTS ((1U << EVENT_KIND_COUNT) - 1)

/* ---- The lines for each event ---- */

static void catch_up(recorder *rec, bool is_restoring)
{
    const lode_world *world = rec->world;
    if (world->ticks != rec->tick || world->now != rec->tick_time) {
        rec->in_tick = !is_restoring && world->ticks > rec->tick;
        write_tick_line(rec, rec->in_tick ? NULL : lode_cause_name(LODE_BY_RESTORE));
    }
    rec->moment = world->moment;
}

/* Brings the trace to the world's tick and moment. Call it before writing an event's line. */
static void keep_up_with_world(recorder *rec)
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
        json_seconds(out, flicks_from(event->value));
    } else {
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
        write_param_line(rec, outer_of(a), event->name, event->value, event->ending);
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

static void write_event(recorder *rec, const lode_event *event)
{
    const lode_world *world = rec->world;
    bool is_restoring = event->kind == LODE_EVENT_SPAWNED && event->cause == LODE_BY_RESTORE;
    if (event->kind == LODE_EVENT_REWOUND)
        write_tick_line(rec, "rewind");
    catch_up(rec, is_restoring && !is_ticking(world));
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

/* ---- Starting, stopping and handing over ---- */

static lode_answer record_event(const lode_event *event);

/* A world knows its recorders only as observers. NULL for any other observer. */
static recorder *recorder_at(const lode_world *world, size_t index)
{
    const observer_entry *entry = &world->observers.items[index];
    return entry->fn == record_event && entry->kinds != 0 ? (recorder *)entry->user : NULL;
}

static recorder *find_recorder(const lode_world *world, const void *user)
{
    for (size_t i = 0; world && i < world->observers.count; i++)
        if (recorder_at(world, i) && recorder_at(world, i)->def.user == user)
            return recorder_at(world, i);
    return NULL;
}

/* It calls no host, so it can be called in the middle of a delivery. */
static void write_taken_lines(lode_world *world, const agent *a, const pending_message *message,
                              message_taker taker)
{
    static const char *const words[] = {"item", "run", "kept"};
    for (size_t i = 0; i < world->observers.count; i++) {
        recorder *rec = recorder_at(world, i);
        const track *t = rec ? track_of(rec, a) : NULL;
        if (!t || t->population != a->population->number)
            continue;
        keep_up_with_world(rec);
        text *out = begin_event_line(rec, "taken", a);
        json_string(out, lode_world_message_name(world, message->id));
        json_boolean(out, message->sent == 0); /* One that was kept has lost its number. */
        json_string(out, words[taker.how]);
        json_string(out, lode_machine_name(machine_of(a), LODE_STATES, taker.holder));
        json_integer(out, taker.item);
        end_line(rec);
    }
}

static void free_recorder(recorder *rec)
{
    const lode_allocator *allocator = &rec->world->allocator;
    free_tracks(rec);
    memo_free(&rec->known, allocator);
    text_free(&rec->out);
    text_free(&rec->scratch);
    deallocate(allocator, rec, sizeof *rec);
}

static void free_all_recorders(lode_world *world)
{
    for (size_t i = 0; i < world->observers.count; i++) {
        if (recorder_at(world, i)) {
            free_recorder(recorder_at(world, i));
            world->observers.items[i].kinds = 0;
        }
    }
}

static void stop_observing_world(recorder *rec)
{
    if (!rec->is_stopped)
        (void)lode_world_observe(rec->world, record_event, rec, 0);
    rec->is_stopped = true;
}

/* The host's `write` may cause more lines, so they must not go to the text that it is reading. */
static void hand_over_lines(recorder *rec)
{
    if (rec->is_stopped || rec->out.failed || rec->out.bytes.count == 0)
        return;
    text lines = rec->out;
    rec->out = text_make(&lines.allocator);
    const lode_record_def *def = &rec->def;
    if (def->write(def->user, lines.bytes.items, lines.bytes.count, rec->world->context) ==
        LODE_ERROR) {
        rec->has_failed = true;
        stop_observing_world(rec);
    }
    if (rec->out.bytes.capacity == 0 && !rec->out.failed) {
        lines.bytes.count = 0;
        rec->out = lines;
    } else {
        text_free(&lines);
    }
}

/* Ends a piece of work that began with `busy++`. The recorder may be gone afterwards. */
static lode_status release_recorder(recorder *rec)
{
    lode_status status = rec->has_failed ? LODE_FAILED : LODE_OK;
    if (rec->out.failed && !rec->is_stopped) {
        status = LODE_NO_MEMORY;
        stop_observing_world(rec);
    }
    rec->has_failed = false;
    if (--rec->busy == 0 && rec->is_stopped)
        free_recorder(rec);
    return status;
}

static lode_answer record_event(const lode_event *event)
{
    recorder *rec = (recorder *)event->user;
    lode_world *world = rec->world;
    rec->busy++;
    write_event(rec, event);
    /* A game may set every parameter in every frame, and a write for each would be slow. */
    bool can_wait = rec->in_tick || event->kind == LODE_EVENT_PARAM;
    if (!can_wait || rec->out.bytes.count > MOST_BUFFERED_BYTES)
        hand_over_lines(rec);
    lode_status status = release_recorder(rec);
    if (status == LODE_NO_MEMORY) {
        (void)set_error(world, status, "record: out of memory, so the recording has ended");
        report_error(world, NULL);
    }
    return status == LODE_FAILED ? LODE_ERROR : LODE_NO;
}

/* Runs work that calls the host as an observer is run, so that the same things are deferred. */
static lode_status work_as_observer(recorder *rec, void (*work)(recorder *rec), void *context)
{
    lode_world *world = rec->world;
    saved_call_state outer = begin_call(world, context);
    frame f = ZEROED;
    f.outer = world->running;
    world->running = &f;
    rec->busy++;
    work(rec);
    lode_status status = release_recorder(rec);
    world->running = f.outer;
    if (status == LODE_FAILED)
        note_failure(world, &f);
    lode_status ended = end_call(world, outer);
    return status == LODE_NO_MEMORY ? refuse_memory(world) : ended;
}

static void write_beginning(recorder *rec)
{
    JSON_LITERAL(&rec->out, "{\"lodestate\":\"trace\",\"format\":3}\n");
    write_tick_line(rec, NULL);
    keep_up_with_world(rec);
    write_all_agents(rec, "found");
    rec->in_tick = is_ticking(rec->world) && !rec->world->tick.by_hand;
    rec->needs_host_line = !rec->in_tick;
    hand_over_lines(rec);
}

static void write_ending(recorder *rec)
{
    rec->is_ending = true;
    begin_line(rec, "end");
    end_line(rec);
    hand_over_lines(rec);
    if (!rec->out.failed)
        stop_observing_world(rec);
}

lode_status lode_world_record(lode_world *world, const lode_record_def *def, void *context)
{
    if (lode_world_closed(world))
        return refuse_closed(world);
    if (!def || !def->write)
        return set_error(world, LODE_INVALID, "record: a `write` function is required");
    if (find_recorder(world, def->user))
        return set_error(world, LODE_INVALID, "record: another recording has the same `user`");
    recorder *rec = (recorder *)allocate_zeroed(&world->allocator, sizeof *rec);
    if (!rec)
        return refuse_memory(world);
    rec->world = world;
    rec->def = *def;
    rec->out = text_make(&world->allocator);
    rec->scratch = text_make(&world->allocator);
    lode_status status = lode_world_observe(world, record_event, rec, ALL_EVENTS);
    if (status != LODE_OK) {
        free_recorder(rec);
        return status;
    }
    world->free_recorders = free_all_recorders;
    world->record_taker = write_taken_lines;
    const void *user = def->user;
    status = work_as_observer(rec, write_beginning, context);
    rec = status != LODE_OK ? find_recorder(world, user) : NULL;
    if (rec) {
        stop_observing_world(rec);
        free_recorder(rec);
    }
    return status;
}

lode_status lode_world_stop_recording(lode_world *world, const void *user, void *context)
{
    if (!find_recorder(world, user))
        return LODE_OK;
    /* The events of the host's last calls are still waiting. They may end the recording. */
    saved_call_state outer = begin_call(world, context);
    if (world->depth == 1 && world->deferred.first)
        run_deferred(world);
    recorder *rec = find_recorder(world, user);
    lode_status status =
        rec && !rec->is_ending ? work_as_observer(rec, write_ending, context) : LODE_OK;
    lode_status flushed = end_call(world, outer);
    return status != LODE_OK ? status : flushed;
}

void lode_world_note_error(lode_world *world, lode_agent handle, const char *message)
{
    const agent *a = handle.world == world ? agent_of(handle) : NULL;
    for (size_t i = 0; world && world->free_recorders && i < world->observers.count; i++) {
        recorder *rec = recorder_at(world, i);
        if (!rec || (a && !track_of(rec, outer_of(a)) && rec->def.follows))
            continue;
        const agent *about = a && !track_of(rec, a) ? outer_of(a) : a;
        keep_up_with_world(rec);
        write_error_text(
            rec, begin_event_line(rec, "error", about && track_of(rec, about) ? about : NULL),
            message ? message : "");
        end_line(rec);
    }
}
