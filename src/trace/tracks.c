/* Which agents and layers a trace follows, their arrival in it, and what it has said of each. */
#include "trace.h"

/* ---- What has changed about an agent though no event tells of it ---- */

static flicks pause_end_of(const lode_world *world, const agent *outer)
{
    if (outer->flags & PAUSED)
        return LODE_NEVER;
    return pause_left(world, outer) > 0 ? outer->rare_data->since : 0;
}

/* A reader works the time in the state out as this does, so a line is needed only where that
 * would go wrong: after a pause, a change of speed, a twin's move or a tick by hand. */
void sample_clock(recorder *rec, const agent *a)
{
    track *t = &rec->tracks.items[a->slot];
    flicks spent = clock_of(rec->world, a) - a->entered;
    flicks passed = rec->moment - t->since;
    double rate = pause_end_of(rec->world, outer_of(a)) != 0 ? 0 : rare_data_of(outer_of(a))->speed;
    if (t->rate != 1)
        passed = (flicks)((double)passed * t->rate + 0.5);
    if (spent == t->spent + passed && rate == t->rate)
        return;
    t->spent = spent;
    t->since = rec->moment;
    t->rate = rate;
    text *out = begin_event_line(rec, "clock", a);
    json_seconds(out, spent);
    json_number(out, rate);
    end_line(rec);
}

void sample_speed_and_pause(recorder *rec, const agent *outer)
{
    track *t = &rec->tracks.items[outer->slot];
    if (rare_data_of(outer)->speed != t->speed) {
        t->speed = rare_data_of(outer)->speed;
        json_number(begin_event_line(rec, "speed", outer), t->speed);
        end_line(rec);
    }
    flicks end = pause_end_of(rec->world, outer);
    if (end != t->pause_end) {
        t->pause_end = end;
        text *out = begin_event_line(rec, "paused", outer);
        json_boolean(out, end != 0);
        json_seconds(out, end == LODE_NEVER ? 0 : later(end - rec->moment, 0));
        end_line(rec);
    }
}

static void write_window_line(recorder *rec, const agent *a, lode_id tag, bool is_open)
{
    text *out = begin_event_line(rec, "window", a);
    json_string(out, name_of(machine_of(a), LODE_TAGS, tag));
    json_boolean(out, is_open);
    end_line(rec);
}

static void note_open_window(recorder *rec, const agent *a, lode_id tag)
{
    track *t = &rec->tracks.items[a->slot];
    for (size_t i = 0; i < t->open_windows.count; i++)
        if (t->open_windows.items[i] == tag)
            return;
    rec->out.failed |= !ARRAY_PUSH(&rec->world->allocator, t->open_windows, tag);
    write_window_line(rec, a, tag, true);
}

void sample_windows(recorder *rec, const agent *a)
{
    if (!machine_of(a)->has_windows)
        return;
    track *t = &rec->tracks.items[a->slot];
    size_t kept = 0;
    for (size_t i = 0; i < t->open_windows.count; i++) {
        lode_id tag = t->open_windows.items[i];
        if (is_in_window(a, tag, clock_of(rec->world, a)))
            t->open_windows.items[kept++] = tag;
        else
            write_window_line(rec, a, tag, false);
    }
    t->open_windows.count = kept;
    for (unsigned depth = 0; depth <= leaf_of(a)->depth; depth++) {
        const state *s = level_of(a, leaf_of(a), depth);
        flicks position = position_of(a, s, clock_of(rec->world, a));
        for (uint32_t i = 0; i < s->window_count; i++)
            if (is_window_open(a, &s->windows[i], position))
                note_open_window(rec, a, s->windows[i].tag);
    }
}

void sample_record(recorder *rec, agent *a, uint64_t key)
{
    track *t = &rec->tracks.items[a->slot];
    if (!(a->flags & IS_LAYER))
        sample_speed_and_pause(rec, a);
    sample_clock(rec, a);
    sample_windows(rec, a);
    if (*lost_of(a))
        write_losses(rec, a);
    if (key == t->why_key && t->why != 0)
        return;
    t->why_key = key;
    uint64_t why = define_why(rec, a, key);
    if (why != t->why) {
        t->why = why;
        json_integer(begin_event_line(rec, "stay", a), (int64_t)why);
        end_line(rec);
    }
}

/* ---- Arrivals ---- */

void write_request_line(recorder *rec, const agent *a, lode_id id, int32_t priority)
{
    text *out = begin_event_line(rec, "request", a);
    json_string(out, name_of(machine_of(a), LODE_REQUESTS, id));
    json_integer(out, priority);
    end_line(rec);
}

void write_param_line(recorder *rec, const agent *outer, lode_id id, double value,
                      lode_ending ending)
{
    const lode_machine *machine = machine_of(outer);
    bool is_trigger = is_trigger_param(machine, id);
    text *out = begin_event_line(rec, is_trigger ? "trigger" : "param", outer);
    json_string(out, name_of(machine, LODE_PARAMS, id));
    const char *how = ending == LODE_DONE ? "used" : ending == LODE_EXPIRED ? "expired" : "cleared";
    if (is_trigger)
        json_string(out, value != 0 ? "set" : how);
    else
        write_param_value(out, machine, id, value);
    end_line(rec);
}

void write_sent_line(recorder *rec, const agent *outer, const lode_event *sent)
{
    text *out = begin_event_line(rec, "sent", outer);
    json_string(out, lode_world_message_name(rec->world, sent->name));
    json_integer(out, sent->number);
    json_seconds(out, flicks_from(sent->value));
    if (sent->sender != 0)
        json_integer(out, sent->sender);
    else
        json_string(out, NULL);
    end_line(rec);
}

static void write_pending_messages(recorder *rec, const agent *outer)
{
    arena storage = arena_make(&rec->world->allocator);
    size_t count = 0;
    const pending_message **pending = list_messages(outer, &storage, &count);
    for (size_t i = 0; pending && i < count; i++) {
        lode_event sent = event_of(LODE_EVENT_SENT);
        sent.name = pending[i]->id;
        sent.number = (uint32_t)pending[i]->sent;
        sent.value = seconds_from(later(pending[i]->due - clock_of(rec->world, outer), 0));
        write_sent_line(rec, outer, &sent);
    }
    rec->out.failed |= storage.failed;
    arena_free(&storage);
}

/* NULL if out of memory, which ends the recording. */
static track *need_track(recorder *rec, uint32_t slot)
{
    if (slot >= rec->tracks.count) {
        if (!ARRAY_RESERVE(&rec->world->allocator, rec->tracks, slot + (size_t)1)) {
            rec->out.failed = true;
            return NULL;
        }
        size_t added = slot + (size_t)1 - rec->tracks.count;
        memset(&rec->tracks.items[rec->tracks.count], 0, added * sizeof(track));
        rec->tracks.count += added;
    }
    return &rec->tracks.items[slot];
}

/* Gives the track the values that a reader assumes at an `agent` line. */
static void reset_track(recorder *rec, track *t, const agent *a)
{
    t->why = t->decision = t->lost_key = 0;
    memset(t->losses, 0, sizeof t->losses);
    t->population = a->population->number;
    t->listed_until = rec->world->serial;
    t->spent = t->pause_end = 0;
    t->since = rec->moment;
    t->rate = t->speed = 1;
    t->open_windows.count = 0;
    t->generation = a->generation;
    t->number = a->number;
    t->is_wanted = t->is_followed = true;
    if (!t->is_listed && !(a->flags & IS_LAYER)) {
        t->is_listed = ARRAY_PUSH(&rec->world->allocator, rec->followed, a->slot);
        rec->out.failed |= !t->is_listed;
    }
}

static void write_one_arrival(recorder *rec, agent *a, const char *cause)
{
    const lode_machine *machine = machine_of(a);
    uint64_t number = define_machine(rec, a);
    track *t = need_track(rec, a->slot);
    if (!t)
        return;
    reset_track(rec, t, a);
    text *out = begin_event_line(rec, "agent", a);
    json_integer(out, (int64_t)number);
    json_string(out, name_of(machine, LODE_STATES, a->state));
    json_string(out, cause);
    end_line(rec);
    for (const pending_request *r = a->requests; r; r = r->next)
        write_request_line(rec, a, r->id, r->priority);
    for (lode_id id = 0; !(a->flags & IS_LAYER) && id < machine->param_count; id++)
        if (params_of(a)[id] != machine->param_defaults[id])
            write_param_line(rec, a, id, params_of(a)[id], LODE_CANCELLED);
    /* What a new agent was sent has yet to be reported, with its sender. */
    if (own_messages_of(a) && strcmp(cause, lode_cause_name(LODE_BY_SPAWN)) != 0)
        write_pending_messages(rec, a);
    sample_record(rec, a, key_of_whys(rec->world, outer_of(a)));
}

void write_arrival(recorder *rec, agent *a, const char *cause)
{
    write_one_arrival(rec, a, cause);
    if (a->flags & IS_LAYER || !track_of(rec, a))
        return;
    for (lode_id index = 0; index < machine_of(a)->layer_count; index++) {
        track *t = track_of(rec, layer_at(a, index));
        if (t)
            t->is_followed = false;
    }
    for (agent *layer = first_layer(a); layer; layer = layer->next_layer)
        write_one_arrival(rec, layer, cause);
}

void consider_agent(recorder *rec, agent *outer, const char *cause)
{
    const lode_record_def *def = &rec->def;
    lode_answer answer = LODE_YES;
    if (def->follows && !rec->is_stopped)
        answer = def->follows(def->user, handle_of(rec->world, outer), rec->world->context);
    rec->has_failed |= answer == LODE_ERROR;
    track *t = need_track(rec, outer->slot);
    if (t && answer == LODE_YES) {
        write_arrival(rec, outer, cause);
    } else if (t) {
        t->generation = outer->generation;
        t->number = outer->number;
        t->is_wanted = t->is_followed = false;
    }
}

void sample_agent(recorder *rec, agent *outer)
{
    uint64_t key = key_of_whys(rec->world, outer);
    sample_record(rec, outer, key);
    for (agent *layer = first_layer(outer); layer; layer = layer->next_layer)
        if (track_of(rec, layer))
            sample_record(rec, layer, key);
}

/* The agent that the slot's track follows, or NULL if it has gone. */
static agent *followed_agent(const recorder *rec, uint32_t slot)
{
    agent *a = agent_at(rec->world, slot);
    const track *t = track_of(rec, a);
    return t && t->number == a->number && !(a->flags & IS_LAYER) ? a : NULL;
}

void sample_all_agents(recorder *rec)
{
    size_t kept = 0;
    for (size_t i = 0; i < rec->followed.count; i++) {
        uint32_t slot = rec->followed.items[i];
        agent *a = followed_agent(rec, slot);
        rec->tracks.items[slot].is_listed = a != NULL;
        if (!a)
            continue;
        rec->followed.items[kept++] = slot;
        sample_agent(rec, a);
    }
    rec->followed.count = kept;
}

/* A rewind takes agents away without an event. Only their ids are left to name them by. */
static void write_vanished_agents(recorder *rec)
{
    for (size_t i = 0; i < rec->followed.count; i++) {
        track *t = &rec->tracks.items[rec->followed.items[i]];
        if (!t->is_followed || followed_agent(rec, rec->followed.items[i]))
            continue;
        t->is_followed = false;
        json_integer(begin_line(rec, "removed"), t->number);
        end_line(rec);
    }
}

void write_all_agents(recorder *rec, const char *cause)
{
    write_vanished_agents(rec);
    const lode_world *world = rec->world;
    for (size_t position = 0, count = world->order.count;
         position < count && position < world->order.count; position++) {
        uint32_t slot = world->order.items[position];
        const track *t = slot != NO_SLOT ? need_track(rec, slot) : NULL;
        agent *a = t ? agent_at(world, slot) : NULL;
        if (a && (t->generation != a->generation || t->number != a->number))
            consider_agent(rec, a, cause);
        else if (a && t->is_wanted)
            write_arrival(rec, a, cause);
    }
}

void free_tracks(recorder *rec)
{
    const lode_allocator *allocator = &rec->world->allocator;
    for (size_t i = 0; i < rec->tracks.count; i++)
        ARRAY_FREE(allocator, rec->tracks.items[i].open_windows);
    ARRAY_FREE(allocator, rec->tracks);
    ARRAY_FREE(allocator, rec->followed);
}
