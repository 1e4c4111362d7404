/* Writing what has changed about an agent though no event tells of it. */
#include "samples.h"
#include "../runtime/clock.h"
#include "../runtime/timeline.h"
#include "lines.h"
#include "why_lines.h"

static flicks pause_end_of(const lode_world *world, const agent *outer)
{
    if (outer->flags & PAUSED)
        return LODE_NEVER;
    return pause_left(world, outer) > 0 ? outer->details->since : 0;
}

/* A reader works the time in the state out as this does, so a line is needed only where that
 * would go wrong: after a pause, a change of speed, a twin's move or a tick by hand. */
void sample_clock(recorder *rec, const agent *a)
{
    track *t = &rec->tracks.items[a->slot];
    flicks spent = clock_of(rec->world, a) - a->entered;
    flicks passed = rec->moment - t->since;
    double rate = pause_end_of(rec->world, outer_of(a)) != 0 ? 0 : details_of(outer_of(a))->speed;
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
    if (details_of(outer)->speed != t->speed) {
        t->speed = details_of(outer)->speed;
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
        if (is_in_window(rec->world, a, tag))
            t->open_windows.items[kept++] = tag;
        else
            write_window_line(rec, a, tag, false);
    }
    t->open_windows.count = kept;
    for (unsigned depth = 0; depth <= leaf_of(a)->depth; depth++) {
        const state *s = level_of(a, leaf_of(a), depth);
        flicks spent = clock_of(rec->world, a) - entered_at(a, depth);
        for (uint32_t i = 0; i < s->window_count; i++)
            if (spent >= s->windows[i].from && spent < s->windows[i].to)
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
