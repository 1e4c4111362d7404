/* The states: their tree, their own fields, and their cues and windows. */
#include "assembly.h"

#include <math.h>
#include <stdlib.h>

/* ---- The tree ---- */

STATIC_ASSERT(LODE_MAX_NESTING <= UINT8_MAX, "a state holds its depth in 8 bits");

static void resolve_parents(assembly *work)
{
    for (lode_id id = 0; id < work->machine->state_count; id++) {
        const written *parent = &work->builder->states.items[id].parent;
        state *s = &work->states[id];
        s->id = id;
        s->parent = s->start = s->transit = s->history_slot = LODE_NONE;
        if (parent->name)
            s->parent = assembly_state(work, assembly_site(work, id, parent->place, "parent"),
                                       parent->name);
    }
}

/* Walks up from each state, marking the way. A walk that meets its own mark has found a cycle. */
static void break_parent_cycles(assembly *work)
{
    uint32_t before = work->mark;
    for (lode_id id = 0; id < work->machine->state_count; id++) {
        lode_id at = id;
        for (work->mark++; at != LODE_NONE && work->marks[at] <= before;) {
            work->marks[at] = work->mark;
            at = work->states[at].parent;
        }
        if (at == LODE_NONE || work->marks[at] != work->mark)
            continue;
        const lode_place *place = work->builder->states.items[at].parent.place;
        problem_invalid(work->builder, assembly_site(work, at, place, "parent"),
                        "a state cannot be inside itself");
        work->states[at].parent = LODE_NONE;
    }
}

static bool trace_state_path(assembly *work, state *s)
{
    for (lode_id at = s->parent; at != LODE_NONE; at = work->states[at].parent) {
        if (++s->depth < LODE_MAX_NESTING)
            continue;
        const lode_place *place = work->builder->states.items[s->id].place;
        problem_limit(work->builder, assembly_site(work, s->id, place, NULL), LODE_MAX_NESTING,
                      "levels of nested states");
        return false;
    }
    lode_id *path = ARENA_NEW(work->storage, lode_id, s->depth + 1U);
    if (!path)
        return false;
    path[s->depth] = s->id;
    for (size_t level = s->depth; level > 0; level--)
        path[level - 1] = work->states[path[level]].parent;
    s->path = path;
    if (s->depth > work->machine->depth)
        work->machine->depth = s->depth;
    return true;
}

/* A parent's `start` already holds one of its children. That stays if the given start is wrong. */
static void resolve_start(assembly *work, state *s)
{
    const draft_state *draft = &work->builder->states.items[s->id];
    if (!draft->start.name) {
        if (!is_leaf(s))
            problem_invalid(work->builder, assembly_site(work, s->id, draft->place, NULL),
                            "a state that holds states needs a start");
        return;
    }
    site at = assembly_site(work, s->id, draft->start.place, "start");
    lode_id start = assembly_state(work, at, draft->start.name);
    if (start == LODE_NONE)
        return;
    if (work->states[start].parent == s->id)
        s->start = start;
    else
        problem_naming(work->builder, at, "", draft->start.name, " is not one of its own states");
}

static bool order_downwards(assembly *work)
{
    size_t next[LODE_MAX_NESTING + 1] = ZEROED;
    lode_id *order = ARENA_NEW(&work->scratch, lode_id, (size_t)work->machine->state_count);
    if (!order)
        return false;
    for (lode_id id = 0; id < work->machine->state_count; id++)
        next[work->states[id].depth + 1]++;
    for (size_t depth = 1; depth < COUNT_OF(next); depth++)
        next[depth] += next[depth - 1];
    for (lode_id id = 0; id < work->machine->state_count; id++)
        order[next[work->states[id].depth]++] = id;
    work->downwards = order;
    return true;
}

/* Lists the leaves so that those of each parent lie together. */
static bool gather_leaves(assembly *work)
{
    size_t count = (size_t)work->machine->state_count;
    leaf_span *spans = work->state_leaves = ARENA_NEW(&work->scratch, leaf_span, count);
    lode_id **next = ARENA_NEW(&work->scratch, lode_id *, count);
    lode_id *next_at_top = ARENA_NEW(&work->scratch, lode_id, count);
    if (!spans || !next || !next_at_top)
        return false;
    for (size_t i = count; i-- > 0;) {
        state *s = &work->states[work->downwards[i]];
        s->start_leaf = is_leaf(s) ? s->id : work->states[s->start].start_leaf;
        spans[s->id].count += is_leaf(s);
        if (s->parent != LODE_NONE)
            spans[s->parent].count += spans[s->id].count;
    }
    for (size_t i = 0; i < count; i++) {
        const state *s = &work->states[work->downwards[i]];
        lode_id **room = s->parent == LODE_NONE ? &next_at_top : &next[s->parent];
        spans[s->id].leaves = next[s->id] = *room;
        if (is_leaf(s))
            **room = s->id;
        *room += spans[s->id].count;
    }
    return true;
}

bool assemble_hierarchy(assembly *work)
{
    lode_id count = work->machine->state_count;
    work->machine->states = work->states = ARENA_NEW(work->storage, state, (size_t)count);
    if (!work->states)
        return false;
    resolve_parents(work);
    break_parent_cycles(work);
    for (lode_id id = 0; id < count; id++) {
        if (!trace_state_path(work, &work->states[id]))
            return false;
        if (work->states[id].parent != LODE_NONE)
            work->states[work->states[id].parent].start = id;
    }
    for (lode_id id = 0; id < count; id++)
        resolve_start(work, &work->states[id]);
    return order_downwards(work) && gather_leaves(work);
}

/* ---- Cues and windows ---- */

static int compare_cues(const void *a, const void *b)
{
    const timeline_cue *left = (const timeline_cue *)a, *right = (const timeline_cue *)b;
    if (left->time != right->time)
        return left->time < right->time ? -1 : 1;
    return (left->number > right->number) - (left->number < right->number);
}

static void add_cue(assembly *work, state *s, const draft_cue *draft, timeline_cue *cues)
{
    timeline_cue *made = &cues[s->cue_count++];
    site at = assembly_site(work, s->id, draft->place, "cue");
    at.number = made->number = s->cue_count;
    if (s->cue_count > work->machine->most_cues)
        work->machine->most_cues = s->cue_count;
    made->time = assemble_time(work, at, "its time", draft->def.seconds,
                               draft->def.seconds_expression, &made->live_time);
    made->handler = draft->def.handler;
    made->place = assembly_place(work, draft->place);
    if (!made->handler.fn)
        problem_invalid(work->builder, at, "a cue needs a handler");
}

static bool has_live_cue(const state *s)
{
    for (size_t i = 0; i < s->cue_count; i++)
        if (s->cues[i].live_time)
            return true;
    return false;
}

/* All cues lie in one block, each state's together. */
static bool assemble_cues(assembly *work)
{
    size_t count = work->builder->cues.count;
    const draft_cue *drafts = work->builder->cues.items;
    lode_id *owners = ARENA_NEW(&work->scratch, lode_id, count);
    timeline_cue *cues = ARENA_NEW(work->storage, timeline_cue, count);
    if (!owners || !cues)
        return false;
    for (size_t i = 0; i < count; i++)
        if (assembly_owner(work, drafts[i].place, "timeline", drafts[i].def.state, &owners[i]))
            work->states[owners[i]].cue_count++;
    state *end = work->states + work->machine->state_count;
    const timeline_cue *next = cues;
    for (state *s = work->states; s < end; s++) {
        s->cues = next;
        next += s->cue_count;
        s->cue_count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        state *s = owners[i] == LODE_NONE ? NULL : &work->states[owners[i]];
        if (s)
            add_cue(work, s, &drafts[i], cues + (s->cues - cues));
    }
    for (state *s = work->states; s < end; s++)
        if (!has_live_cue(s))
            qsort(cues + (s->cues - cues), s->cue_count, sizeof *cues, compare_cues);
    return true;
}

static void add_window(assembly *work, state *s, const draft_window *draft, tag_window *windows)
{
    const lode_window_def *def = &draft->def;
    tag_window *made = &windows[s->window_count++];
    text field = text_make(&work->scratch.allocator);
    text_add(&field, "window ");
    text_add_name(&field, def->tag);
    site at = assembly_site(work, s->id, draft->place, text_string(&field));
    size_t errors = work->builder->error_count;
    bool stays_open = !def->to_expression &&
                      (def->to == 0 || def->to == LODE_FOREVER || (isinf(def->to) && def->to > 0));
    made->tag = lode_machine_find(work->machine, LODE_TAGS, def->tag);
    made->from =
        assemble_time(work, at, "its start", def->from, def->from_expression, &made->live_from);
    made->to = stays_open ? LODE_NEVER
                          : assemble_time(work, at, "its end", def->to, def->to_expression,
                                          &made->live_to);
    made->place = assembly_place(work, draft->place);
    if (made->to <= made->from && !made->live_to && work->builder->error_count == errors)
        problem_invalid(
            work->builder, at, "it must end after it starts, but is from %s to %s",
            number_format(def->from_expression ? seconds_from(made->from) : def->from).digits,
            number_format(def->to_expression ? seconds_from(made->to) : def->to).digits);
    work->scratch.failed |= field.failed;
    text_free(&field);
}

static bool assemble_windows(assembly *work)
{
    size_t count = work->builder->windows.count;
    const draft_window *drafts = work->builder->windows.items;
    lode_id *owners = ARENA_NEW(&work->scratch, lode_id, count);
    tag_window *windows = ARENA_NEW(work->storage, tag_window, count);
    if (!owners || !windows)
        return false;
    for (size_t i = 0; i < count; i++)
        if (assembly_owner(work, drafts[i].place, "windows", drafts[i].def.state, &owners[i]))
            work->states[owners[i]].window_count++;
    const tag_window *next = windows;
    for (state *s = work->states; s < work->states + work->machine->state_count; s++) {
        s->windows = next;
        next += s->window_count;
        s->window_count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        state *s = owners[i] == LODE_NONE ? NULL : &work->states[owners[i]];
        if (s)
            add_window(work, s, &drafts[i], windows + (s->windows - windows));
    }
    return true;
}

bool assemble_timelines(assembly *work)
{
    lode_machine *machine = work->machine;
    machine->has_cues = work->builder->cues.count > 0;
    machine->has_windows = work->builder->windows.count > 0;
    machine->timed |= machine->has_cues || machine->has_windows;
    return (!machine->has_cues || assemble_cues(work)) &&
           (!machine->has_windows || assemble_windows(work));
}

/* ---- What else a state holds ---- */

static void refuse_misplaced_fields(assembly *work, const state *s, const draft_state *draft)
{
    site at = assembly_site(work, s->id, draft->place, NULL);
    if ((unsigned)draft->step > LODE_STEP_WAIT)
        problem_invalid(work->builder, at, "there is no kind of step %d", (int)draft->step);
    if (draft->step != LODE_NO_STEP && (!is_leaf(s) || s->parent == LODE_NONE))
        problem_invalid(work->builder, at, "a step must be a leaf that has a parent");
    if (is_leaf(s)) {
        if (draft->loop && !is_given(draft->seconds))
            problem_invalid(work->builder, at, "a loop needs seconds: the length of one pass");
        if (draft->loop && draft->transit.name)
            problem_invalid(
                work->builder, at,
                "a loop cannot have a transit (leave it by a rule with finished or at)");
        if (draft->history)
            problem_invalid(work->builder, at, "only a state that holds states has history");
        return;
    }
    if (draft->loop)
        problem_invalid(work->builder, at, "a state that holds states cannot loop");
    if (is_given(draft->seconds))
        problem_invalid(work->builder, at, "a state that holds states cannot have seconds");
    if (draft->run.fn)
        problem_invalid(work->builder, at, "a state that holds states cannot have run");
    if (draft->transit.name)
        problem_invalid(work->builder, at, "a state that holds states cannot have a transit");
}

static void fill_priority(assembly *work, state *s, const draft_state *draft)
{
    site at = assembly_site(work, s->id, draft->place, NULL);
    if (draft->priority < 0)
        problem_invalid(work->builder, at, "a state's priority must be 1 or more, not %ld",
                        (long)draft->priority);
    if (draft->final && !is_leaf(s) && s->parent != LODE_NONE)
        problem_invalid(work->builder, at,
                        "a state that holds states can be final only at the top level");
    s->priority = draft->priority;
    s->final = draft->final;
    s->restartable = draft->restartable;
    if (s->final && s->parent != LODE_NONE)
        work->states[s->parent].has_final_child = true;
    work->machine->has_top_final |= s->final && s->parent == LODE_NONE;
    work->machine->has_priority |= s->final || s->priority > 0;
}

static void fill_state_guard(assembly *work, state *s, const draft_state *draft)
{
    site at = assembly_site(work, s->id, draft->when.place, "when");
    s->when = assemble_guard(work, at, draft->when.name, draft->when_fn);
    refuse_triggers(work, at, s->when.test, "in a state's when");
    work->when_param_bits |= guard_param_bits(&s->when);
    work->when_asks |= s->when.test && s->when.test->asks;
}

static void fill_playback(assembly *work, state *s, const draft_state *draft)
{
    lode_machine *machine = work->machine;
    site at = assembly_site(work, s->id, draft->place, NULL);
    s->seconds = assemble_time(work, at, "seconds", draft->seconds.value, draft->seconds.expression,
                               &s->live_seconds);
    s->speed = assemble_amount(work, at, "speed", AMOUNT_SPEED, draft->speed);
    s->fade = assemble_amount(work, at, "fade", AMOUNT_TIME, draft->fade);
    s->loop = draft->loop;
    s->step = (uint8_t)draft->step;
    s->resume = draft->resume;
    machine->has_playback |= draft->loop || draft->resume || draft->step != LODE_NO_STEP;
    machine->timed |= s->seconds > 0 || draft->run.fn;
}

static void keep_split(assembly *work, state *s, lode_names split)
{
    while (split && split[s->split_count])
        s->split_count++;
    const char **kept = split ? ARENA_NEW(work->storage, const char *, s->split_count + 1U) : NULL;
    for (size_t i = 0; kept && i < s->split_count; i++)
        kept[i] = arena_string(work->storage, split[i]);
    s->split = kept;
}

static void fill_state(assembly *work, state *s)
{
    const draft_state *draft = &work->builder->states.items[s->id];
    if (!draft->declared)
        problem_unknown(work->builder, site_of(draft->place, NULL, NULL, "states"), WANTED_STATE,
                        name_of(work->machine, LODE_STATES, s->id));
    refuse_misplaced_fields(work, s, draft);
    s->place = assembly_place(work, draft->place);
    s->enter = draft->enter;
    s->update = draft->update;
    s->exit = draft->exit;
    s->run = draft->run;
    fill_playback(work, s, draft);
    if (draft->history)
        s->history_slot = work->machine->history_count++;
    if (draft->transit.name)
        s->transit = assembly_state(
            work, assembly_site(work, s->id, draft->transit.place, "transit"), draft->transit.name);
    s->meta = draft->meta;
    fill_priority(work, s, draft);
    fill_state_guard(work, s, draft);
    keep_split(work, s, draft->split);
}

static void add_conditions(assembly *work, const listing *names, lode_id *conditions)
{
    state *s = &work->states[names->owner];
    s->conditional = true;
    s->conditions = conditions;
    for (size_t i = 0; i < names->count; i++) {
        lode_id id = lode_machine_find(work->machine, LODE_REQUESTS, names->names[i]);
        if (id == LODE_NONE) {
            problem_unknown(work->builder, assembly_site(work, s->id, names->place, "condition"),
                            WANTED_CONDITION, names->names[i]);
            continue;
        }
        conditions[s->condition_count++] = id;
        work->requests[id].is_condition = true;
    }
}

lode_id **gather_listings(assembly *work, listed_as role,
                          void (*add)(assembly *, const listing *, lode_id *))
{
    size_t count = (size_t)work->machine->state_count;
    const listing *listings = work->builder->listings.items;
    size_t *sizes = ARENA_NEW(&work->scratch, size_t, count);
    lode_id **lists = ARENA_NEW(&work->scratch, lode_id *, count);
    if (!sizes || !lists)
        return NULL;
    for (size_t i = 0; i < work->builder->listings.count; i++)
        if (listings[i].role == role)
            sizes[listings[i].owner] += listings[i].count;
    for (size_t i = 0; i < work->builder->listings.count; i++) {
        lode_id owner = listings[i].owner;
        if (listings[i].role != role)
            continue;
        if (!lists[owner])
            lists[owner] = ARENA_NEW(work->storage, lode_id, sizes[owner]);
        if (!lists[owner])
            return NULL;
        add(work, &listings[i], lists[owner]);
    }
    return lists;
}

static void deal_route_bits(assembly *work)
{
    uint64_t bit = 1;
    for (size_t id = 0; id < work->machine->names[LODE_REQUESTS].names.count; id++) {
        request *each = &work->requests[id];
        if (each->kind == LODE_JOB || each->kind == LODE_STATE || each->is_condition) {
            each->route_bit = bit;
            bit <<= 1;
        }
    }
}

static uint8_t own_path_bits(const lode_machine *machine, const state *s)
{
    return (uint8_t)((s->priority > 0 || s->final ? PATH_HAS_PRIORITY : 0) |
                     (s->cue_count > 0 ? PATH_HAS_CUES : 0) |
                     (s->window_count > 0 ? PATH_HAS_WINDOWS : 0) |
                     (s->layers.count > 0 ? PATH_HAS_LAYERS : 0) |
                     (s->has_final_child ? PATH_HAS_FINAL_CHILD : 0) |
                     (s->speed || machine->speed ? PATH_HAS_SPEED : 0) |
                     (s->resume ? PATH_HAS_RESUME : 0));
}

static void find_sole_update(const lode_machine *machine, state *s, const state *parent)
{
    bool inherits = parent ? parent->updates : machine->update.fn != NULL;
    if (s->run.fn || (s->update.fn && inherits))
        return;
    if (s->update.fn) {
        s->sole_update = s->update;
        s->sole_update_of = s->id;
    } else {
        s->sole_update = parent ? parent->sole_update : machine->update;
        s->sole_update_of = parent ? parent->sole_update_of : LODE_NONE;
    }
}

/* The parameters that its own times and speed read. */
static uint64_t timing_param_bits(const state *s)
{
    uint64_t bits = amount_param_bits(s->live_seconds) | amount_param_bits(s->speed);
    for (size_t i = 0; i < s->cue_count; i++)
        bits |= amount_param_bits(s->cues[i].live_time);
    for (const tag_window *w = s->windows; s->window_count > 0 && w < s->windows + s->window_count;
         w++)
        bits |= amount_param_bits(w->live_from) | amount_param_bits(w->live_to);
    return bits;
}

static void inherit_state_flags(assembly *work, state *s)
{
    const state *parent = s->parent == LODE_NONE ? NULL : &work->states[s->parent];
    s->updates = s->update.fn || (parent ? parent->updates : work->machine->update.fn != NULL);
    find_sole_update(work->machine, s, parent);
    s->gated = s->conditional || guard_exists(&s->when) || (parent && parent->gated);
    s->path_has = (uint8_t)(own_path_bits(work->machine, s) | (parent ? parent->path_has : 0));
    s->param_bits = timing_param_bits(s) |
                    (parent ? parent->param_bits : amount_param_bits(work->machine->speed));
    s->nearest_meta = s->meta == 0 && parent ? parent->nearest_meta : s->meta;
}

bool assemble_states(assembly *work)
{
    size_t most_functions = work->builder->rules.count;
    for (size_t id = 0; id < work->builder->states.count; id++)
        most_functions += work->builder->states.items[id].when_fn.fn != NULL;
    work->functions = ARENA_NEW(work->storage, lode_handler, most_functions);
    work->machine->functions = work->functions;
    if (!work->functions)
        return false;
    for (lode_id id = 0; id < work->machine->state_count; id++)
        fill_state(work, &work->states[id]);
    if (!gather_listings(work, LISTED_CONDITION, add_conditions))
        return false;
    deal_route_bits(work);
    for (lode_id i = 0; i < work->machine->state_count; i++)
        inherit_state_flags(work, &work->states[work->downwards[i]]);
    return true;
}
