/* Starting and stopping a recording, and handing its lines to the host. */
#include "recorder.h"
#include "../runtime/errors.h"
#include "../runtime/handlers.h"
#include "events.h"
#include "lines.h"
#include "tracks.h"

enum { MOST_BUFFERED_BYTES = 1 << 20 };

#define ALL_EVENTS ((1U << EVENT_KIND_COUNT) - 1)

static lode_answer record_event(const lode_event *event);

/* A world knows its recorders only as observers. NULL for any other observer. */
static recorder *recorder_at(const lode_world *world, size_t index)
{
    const observer_entry *entry = &world->observers.items[index];
    return entry->fn == record_event && entry->kinds != 0 ? (recorder *)entry->user : NULL;
}

static recorder *find_recorder(const lode_world *world, const void *user)
{
    for (size_t i = 0; i < world->observers.count; i++)
        if (recorder_at(world, i) && recorder_at(world, i)->def.user == user)
            return recorder_at(world, i);
    return NULL;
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
        (void)refuse(world, status, "record: out of memory, so the recording has ended");
        report_error(world, NULL);
    }
    return status == LODE_FAILED ? LODE_ERROR : LODE_NO;
}

/* Runs work that calls the host as an observer is run, so that the same things are deferred. */
static lode_status work_as_observer(recorder *rec, void (*work)(recorder *rec), void *context)
{
    lode_world *world = rec->world;
    outer_call outer = begin_call(world, context);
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
    JSON_LITERAL(&rec->out, "{\"lodestate\":\"trace\",\"format\":2}\n");
    write_tick_line(rec, NULL);
    keep_up_with_world(rec);
    write_all_agents(rec, "found");
    rec->in_tick = rec->world->end > 0;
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
    if (world->is_closed)
        return refuse_closed(world);
    if (!def || !def->write)
        return refuse(world, LODE_INVALID, "record: a `write` function is required");
    if (find_recorder(world, def->user))
        return refuse(world, LODE_INVALID, "record: another recording has the same `user`");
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
    recorder *rec = find_recorder(world, user);
    return rec && !rec->is_ending ? work_as_observer(rec, write_ending, context) : LODE_OK;
}

void lode_world_note_error(lode_world *world, lode_agent handle, const char *message)
{
    const agent *a = handle.world == world ? agent_of(handle) : NULL;
    for (size_t i = 0; world->free_recorders && i < world->observers.count; i++) {
        recorder *rec = recorder_at(world, i);
        if (!rec || (a && !track_of(rec, outer_of(a)) && rec->def.follows))
            continue;
        const agent *about = a && !track_of(rec, a) ? outer_of(a) : a;
        keep_up_with_world(rec);
        json_string(begin_event_line(rec, "error", about && track_of(rec, about) ? about : NULL),
                    message ? message : "");
        end_line(rec);
    }
}
