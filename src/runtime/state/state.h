/* What an agent has at present, and the ways to add to it and to read it. Nothing here moves an
 * agent. It may add to the deferred work, but never carries that out. */
#ifndef LODE_RUNTIME_STATE_H
#define LODE_RUNTIME_STATE_H

#include "../core/core.h"

/* ---- handlers.c ---- */

INTERNAL void note_failure(lode_world *world, const frame *failed);
/* Hands the world's error text to the host as a failure of this agent, or of none if `a` is NULL.
 * The call goes on. */
INTERNAL void report_error(lode_world *world, agent *a);
INTERNAL void report_no_memory(lode_world *world, agent *a);
/* These call the state's handler at once, if it has one. `next` may be LODE_NONE. */
INTERNAL void call_enter(lode_world *world, agent *a, const state *entered);
INTERNAL void call_exit(lode_world *world, agent *a, const state *left, lode_id next);

INTERNAL lode_event event_of(lode_event_kind kind);
/* `a` may be a layer, or NULL. */
INTERNAL void emit_event(lode_world *world, agent *a, lode_event *event);
/* For a call that has no context, or a moment at which no observer may run. It gives the work to
 * fill in, or NULL if nobody observes that kind. Without memory the event is left out. */
INTERNAL deferred_work *defer_event(lode_world *world, agent *a, lode_event_kind kind,
                                    lode_id name);
INTERNAL void emit_deferred_event(lode_world *world, const deferred_work *work);

static inline bool is_observed(const lode_world *world, lode_event_kind kind)
{
    return (world->observed >> kind & 1) != 0;
}

ALWAYS_INLINE void prepare_frame(frame *f, lode_world *world, agent *a, lode_hook hook, lode_id of)
{
    f->a = a;
    f->source = 0;
    f->call.agent = handle_of(world, a);
    f->call.owner = a->owner;
    f->call.context = world->context;
    f->call.hook = hook;
    f->call.state = of;
    f->call.data = 0;
    f->call.dt = 0;
    f->call.from = f->call.to = f->call.name = LODE_NONE;
    f->call.ending = LODE_DONE;
    f->call.wake = LODE_WAKE_START;
}

ALWAYS_INLINE lode_answer invoke(lode_world *world, frame *f, const lode_handler *handler)
{
    f->call.user = handler->user;
    f->outer = world->running;
    world->running = f;
    lode_answer answer = handler->fn(&f->call);
    world->running = f->outer;
    if (answer == LODE_ERROR)
        note_failure(world, f);
    return answer;
}

/* ---- playback.c. A function here that gives NULL or false for a change has had no memory. ---- */

/* Lets the record and its agent have notes. */
INTERNAL bool need_playback(lode_world *world, agent *a);
/* A zeroed note about that state, which may be LODE_NONE. It is in no list yet. */
INTERNAL playback_note *new_note(lode_world *world, agent *a, note_kind kind, lode_id of);
/* The same, put as near to the front of the record's list as its kind allows. */
INTERNAL playback_note *add_note(lode_world *world, agent *a, note_kind kind, lode_id of);
/* These two pass over the notes of parked layers, and take LODE_NONE for any state. `kinds` has a
 * bit for each kind. A NOTE_LAYER is dropped with all that belongs to it. */
INTERNAL playback_note *find_note(const agent *a, note_kind kind, lode_id of);
INTERNAL void drop_notes(lode_world *world, agent *a, unsigned kinds, lode_id of);
INTERNAL void drop_note(lode_world *world, playback_note **link);

/* The active state's playhead. Without a note, that is its time. */
INTERNAL playback_note playhead_of(const agent *a, const state *s);
INTERNAL flicks position_at(const playback_note *head, flicks clock);
/* Where it was one flick earlier. */
INTERNAL flicks position_before(const playback_note *head, flicks clock);
INTERNAL flicks position_in_playback(const agent *a, const state *s, flicks clock);
INTERNAL flicks time_in_playback(const agent *a, const state *s, flicks constant,
                                 const amount *live);
INTERNAL playback_note *put_playhead(lode_world *world, agent *a, const state *s, flicks position,
                                     flicks clock);
/* Gives a note to each new state that loops or has a speed, so that nothing later needs memory. */
INTERNAL bool make_playheads(lode_world *world, agent *a);
INTERNAL void update_speeds(agent *a, flicks clock);
/* The position that is this fraction of the leaf's `seconds`, or that the rule's `at` names. */
INTERNAL flicks point_of_leaf(const agent *a, double fraction);
INTERNAL flicks point_of_rule(const agent *a, const rule *r);
INTERNAL bool is_at_point(const agent *a, const rule *r, flicks clock);
/* Whether the leaf has `loop`, and a pass that is long enough to repeat. */
INTERNAL bool is_looping(const agent *a);
/* True if the leaf's pass was over, and its playhead has gone back. */
INTERNAL bool wrap_playhead(lode_world *world, agent *a);

/* For a move that is about to leave the leaf, with or without a fade. */
INTERNAL bool begin_fade(lode_world *world, agent *a, bool is_given, flicks length);
/* It is in the past if no fade is running. */
INTERNAL flicks end_of_fade(const agent *a);
INTERNAL bool read_fade(const agent *a, flicks clock, lode_fade *result);

INTERNAL uint64_t generator_of(const agent *a);
INTERNAL bool set_generator(lode_world *world, agent *a, uint64_t value);
/* It stays the same until advance_generator. */
INTERNAL double next_random(const agent *a);
INTERNAL bool advance_generator(lode_world *world, agent *a);

/* Where the active state's playhead is at that reading of the clock. */
static inline flicks position_of(const agent *a, const state *s, flicks clock)
{
    return uses_playback(a) ? position_in_playback(a, s, clock) : clock - entered_at(a, s->depth);
}

/* When the active state's playhead reaches a time of its definition, or LODE_NEVER. */
static inline flicks time_of_position(const agent *a, const state *s, flicks constant,
                                      const amount *live)
{
    return uses_playback(a) ? time_in_playback(a, s, constant, live)
                            : entered_at(a, s->depth) + constant;
}

static inline flicks length_of_leaf(const agent *a)
{
    return time_value(leaf_of(a)->seconds, leaf_of(a)->live_seconds, params_of(a));
}

static inline flicks end_of_seconds(const agent *a, const state *leaf)
{
    return uses_playback(a) ? time_in_playback(a, leaf, leaf->seconds, leaf->live_seconds)
                            : a->entered + leaf->seconds;
}

/* When the leaf's `seconds` and its busyness are both over. */
static inline flicks timed_end(const agent *a, const state *leaf)
{
    return later(end_of_seconds(a, leaf), a->busy_until);
}

/* It leaves out cues and layers, which finished_at includes. */
static inline flicks finish_time(const agent *a, const state *leaf)
{
    return run_is_pending(a, leaf) ? LODE_NEVER : timed_end(a, leaf);
}

/* A leaf's playhead and `seconds`, and its time and the end of a timed `busy` on the same scale. */
typedef struct leaf_times {
    flicks position, length, time, busy;
} leaf_times;

/* The lesser of the two parts that have passed. `otherwise` is for a leaf that has neither. */
static inline double progress_from(leaf_times times, double otherwise)
{
    double part = times.length > 0
                      ? (double)earlier(times.position, times.length) / (double)times.length
                      : otherwise;
    if (times.busy <= 0)
        return part;
    double of_busy = (double)earlier(times.time, times.busy) / (double)times.busy;
    return times.length > 0 && part < of_busy ? part : of_busy;
}

/* The leaf in which that state was left, if it can resume there; otherwise NULL. */
static inline const state *parked_leaf(const agent *a, const state *s)
{
    const playback_note *place = UNLIKELY(s->resume) ? find_note(a, NOTE_PLACE, s->id) : NULL;
    return place && place->flags & CAN_RESUME ? &a->population->states[place->id] : NULL;
}

/* ---- priority.c ---- */

/* A priority that can also lie above every number, as that of a move to a final state does. */
typedef int64_t priority_level;

static inline priority_level level_from(int32_t priority, unsigned traits)
{
    return (priority_level)priority + (traits & CHANGE_TO_FINAL ? (priority_level)1 << 33 : 0);
}

/* Candidates are taken by falling rank. A table's change comes first within its level. */
static inline int64_t rank_from(int32_t priority, unsigned traits)
{
    return 2 * level_from(priority, traits) + (traits & CHANGE_BY_TABLE ? 1 : 0);
}

/* How many ancestors stay active in a move. A target that is active is entered again. */
static inline unsigned kept_levels(const state *from, const state *target)
{
    unsigned kept = 0;
    while (kept < target->depth && kept < from->depth && from->path[kept] == target->path[kept])
        kept++;
    return kept;
}

/* Raises the priority of a candidate by the states that it enters on its way from `leaf` to
 * `target`. It gives the traits that follow from that. */
INTERNAL uint8_t raise_priority(const lode_machine *machine, bool in_layer, const state *leaf,
                                const state *target, int32_t *priority);

/* A candidate, as the active states see it. */
typedef struct departure {
    const state *leaf, *target;
    priority_level level;
    lode_id own_state; /* whose rule, entry or handler it comes from, or LODE_NONE */
    bool has_finished; /* it is a request or a `finished` rule, and the leaf has finished */
} departure;

/* The outermost active state that forbids the candidate, or NULL. */
INTERNAL const state *protecting_state(const agent *a, const departure *leaving);

/* Fills the population's `ranked_rules`. False if out of memory. */
INTERNAL bool rank_rules(population *group);

/* ---- changes.c ---- */

/* Adds a copy of the change in that block of the world's `nodes`, and retains its data. */
INTERNAL void add_change(lode_world *world, agent *a, void *node, const pending_change *wanted);
/* Asks for a copy of `wanted`, after raising its priority and testing it against the active
 * states. False if out of memory. */
INTERNAL bool ask_change(lode_world *world, agent *a, const pending_change *wanted);
/* A note for the effects of a change that is about to be asked for, which then takes the place of
 * any earlier one from that source. NULL if out of memory. */
INTERNAL playback_note *note_effects(lode_world *world, agent *a, note_kind kind, uint64_t source);
/* The note of a change that has CHANGE_HAS_EFFECTS, or NULL. */
INTERNAL const playback_note *effects_of_change(const agent *a, uint64_t source);
INTERNAL void withdraw_change(lode_world *world, agent *a, uint64_t source);
/* Drops every change, and notes the best one that the winner, if there is any, does not fulfil. */
INTERNAL void spend_changes(lode_world *world, agent *a, const candidate *winner);
/* The active state that forbids the change while that leaf is active, or NULL. */
INTERNAL const state *state_against(const agent *a, const state *leaf,
                                    const pending_change *change);

/* Gives the note, for the caller to add to. It is NULL if nothing was noted. */
INTERNAL lost_item *note_lost(lode_world *world, agent *a, lode_cause cause, lode_id id,
                              int32_t priority, ruling last);
/* Notes on its agent that a layer which is not running dropped a change or a request. */
INTERNAL void note_stopped(lode_world *world, agent *layer, lode_cause cause, lode_id id,
                           int32_t priority);
INTERNAL void forget_lost(lode_world *world, agent *a);

static inline int64_t change_rank(const pending_change *change)
{
    return rank_from(change->priority, change->traits);
}

/* The one of the highest rank, and of equals the earliest. */
static inline pending_change *best_change(const agent *a)
{
    pending_change *best = a->changes;
    for (pending_change *other = best ? best->next : NULL; other; other = other->next)
        best = change_rank(other) > change_rank(best) ? other : best;
    return best;
}

/* A change with nothing special about it, for the caller to add to. */
static inline pending_change change_to(lode_id target, lode_data data, int32_t priority)
{
    pending_change made = ZEROED;
    made.data = data;
    made.target = target;
    made.message = LODE_NONE;
    made.priority = priority;
    made.last = ruled(LODE_OUTRANKED, NO_OBSTACLE, 0);
    made.asked_in = NO_STATE;
    return made;
}

/* ---- requests.c ---- */

/* Sets what follows from the request's id and `exit_of`: its kind, and whether it interrupts. */
INTERNAL void classify_request(const lode_machine *machine, pending_request *r);
INTERNAL void renew_request(lode_world *world, agent *a, pending_request *r);
/* Makes a spare node the agent's latest request, as if it had just been called. */
INTERNAL pending_request *add_request(lode_world *world, agent *a, lode_id id, int32_t priority,
                                      lode_id exit_of);
/* Raises the request's priority, or makes a queued exit an ordinary request. */
INTERNAL void promote_request(lode_world *world, agent *a, pending_request *r, int32_t priority);
/* The pointer in the list that leads to the request. */
INTERNAL pending_request **link_to_request(agent *a, const pending_request *r);
INTERNAL void sort_requests(agent *a);
INTERNAL void end_request(lode_world *world, agent *a, pending_request **link, lode_ending ending);
INTERNAL void age_jobs_and_actions(lode_world *world, agent *a);
INTERNAL void end_timed_out_requests(lode_world *world, agent *a);
/* True if any ended. */
INTERNAL bool end_reached_requests(lode_world *world, agent *a);
/* Before a move to that leaf. `mover` is the request that makes it, or LODE_NONE. */
INTERNAL void end_displaced_requests(lode_world *world, agent *a, const state *to, lode_id mover);
INTERNAL void emit_requested(lode_world *world, agent *a, lode_id id, int32_t priority);
/* For a layer that stops. It may run again before the endings of its jobs are reported. */
INTERNAL void drop_exits_to_queue(lode_world *world, const agent *layer);
INTERNAL void report_ending(lode_world *world, const deferred_work *ended);

static inline bool ranks_before(const pending_request *one, const pending_request *other)
{
    return one->priority != other->priority ? one->priority > other->priority
                                            : one->arrival < other->arrival;
}

static inline pending_request *find_request(const agent *a, lode_id id)
{
    pending_request *r = a->requests;
    while (r && r->id != id)
        r = r->next;
    return r;
}

/* Whether the state has the request's tag. */
static inline bool serves(const lode_machine *machine, const state *s, lode_id request_id)
{
    return has_tag(machine, s, machine->requests[request_id].tag);
}

/* Jobs and state requests stay once reached, and hold their tag. */
static inline bool is_lasting(const pending_request *r)
{
    return r->kind >= LODE_JOB;
}

/* ---- messages.c ---- */

INTERNAL lode_status refuse_message(lode_world *world, lode_id message);
/* Refuses more than the world's limit, and reserves the nodes. */
INTERNAL lode_status reserve_messages(lode_world *world, size_t count);
/* A node must have been reserved. The message has no scope. */
INTERNAL pending_message *post_message(lode_world *world, agent *a, lode_id id, lode_data data,
                                       flicks due);
/* The next move of that agent or layer drops the message. It must have rare data. */
INTERNAL void scope_message(agent *scope_record, pending_message *message);
INTERNAL void drop_scoped_messages(lode_world *world, agent *scope_record);
/* The innermost active state that defers one of the world's messages, or NULL. */
INTERNAL const state *deferring_state(const agent *a, lode_id message);
/* Keeps a copy for later. False if the record has too many, or if out of memory. */
INTERNAL bool keep_message(lode_world *world, agent *a, const pending_message *message,
                           bool was_refused);
/* Whether an entry has refused a message that the record keeps, and so may take it at any time. */
INTERNAL bool has_refused_kept(const agent *a);
/* Drops those that any of the agent's machines keeps with that scope. */
INTERNAL void drop_scoped_kept(lode_world *world, const agent *scope_record);
INTERNAL void drop_kept_of_any_scope(lode_world *world, agent *a);
/* Takes the first. Its data is then the caller's to release, and its node is free. */
INTERNAL pending_message take_message(lode_world *world, agent *a);

typedef void (*message_visitor)(void *user, const pending_message *message);

/* Shows each message once, in no order. It needs no memory, since it borrows links of the heap. */
INTERNAL void visit_messages(pending_message *heap, message_visitor visit, void *user);
/* How many with that name are due by that time. */
INTERNAL size_t count_due_messages(agent *a, flicks clock, lode_id id);
/* In order of delivery. NULL if out of memory. */
INTERNAL const pending_message **list_messages(const agent *a, arena *storage, size_t *count);

static inline bool precedes(const pending_message *one, const pending_message *other)
{
    return one->due != other->due ? one->due < other->due : one->sent < other->sent;
}

/* Joins two heaps, either of which may be empty. */
static inline pending_message *merge_messages(pending_message *one, pending_message *other)
{
    pending_message *root = NULL;
    pending_message **link = &root;
    while (one && other) {
        pending_message *first = precedes(one, other) ? one : other;
        other = first == one ? other : one;
        one = first->right;
        first->right = first->left;
        *link = first;
        link = &first->left;
    }
    *link = one ? one : other;
    return root;
}

/* The machine's id for one of the world's messages, or LODE_NONE if no `on` entry has it. */
static inline lode_id own_message_id(const population *group, lode_id message)
{
    const message_entry *entry = &group->messages[(uint32_t)message & group->message_mask];
    while (UNLIKELY(entry->in_world != message) && entry->in_world != LODE_NONE)
        entry = &group->messages[(size_t)(entry + 1 - group->messages) & group->message_mask];
    return entry->in_machine;
}

/* The cause to give a message that is sent now with no delay, or 0 if it follows from none. False
 * if out of memory. */
INTERNAL bool find_present_cause(lode_world *world, uint32_t *cause);
/* Whether a message with that cause follows from the agent's taking of one with the same name. */
INTERNAL bool is_echo(const lode_world *world, const agent *outer, lode_id message, uint32_t cause);
/* A moment or a settle begins, so no earlier message is the cause of a later one. */
INTERNAL void forget_causes(lode_world *world);

/* ---- params.c ---- */

/* Sets values only. It neither times triggers nor tells layers. */
INTERNAL lode_status set_named_params(lode_world *world, agent *a, const lode_param_value *params,
                                      size_t count, const char *place);
/* Gives a layer its agent's values. Only a running layer's are kept up to date. */
INTERNAL void copy_params_to_layer(agent *layer);
/* Times the triggers that a new or restored agent was given as true. */
INTERNAL void time_given_triggers(agent *outer, flicks clock);
/* Notes on each trigger that is set what it has now had. */
INTERNAL void age_triggers(agent *outer, bool had_decision, bool had_frame);
INTERNAL void expire_triggers(lode_world *world, agent *outer);
/* Whether that rule's candidate uses a trigger that is set, or that was offered to its machine. */
INTERNAL bool uses_trigger(const agent *a, const candidate *c);
/* Clears those that the rule or table behind the world's `move` uses, and offers them to the
 * agent's other machines. */
INTERNAL void use_triggers(lode_world *world, agent *a);
/* Makes the triggers that were offered to this machine read as true, or as what they are. */
INTERNAL void show_offered_triggers(agent *a, bool are_shown);
/* Before a `when` function is called. The machine's `function_count` stands for a table's. */
INTERNAL void forget_read_triggers(const agent *a, lode_id function);

/* Whether the trigger with that slot is set. */
static inline bool is_triggered(const agent *outer, lode_id slot)
{
    return triggers_of(outer)[slot].is_set;
}

/* For how long it would stay set if it were set now, or LODE_NEVER. */
static inline flicks length_of_trigger(const agent *outer, lode_id slot)
{
    const trigger_param *declared = &machine_of(outer)->triggers[slot];
    return time_value(declared->length, declared->live_length, params_of(outer));
}

static inline bool may_expire(const trigger_timer *timer)
{
    return timer->has_had_decision && timer->has_had_frame;
}

static inline bool has_offered_triggers(const lode_world *world, const agent *a)
{
    return UNLIKELY(outer_of(a)->population->has_triggers) &&
           scratch_of(a)->offered_at > world->turn.began_at;
}

/* ---- timeline.c ---- */

/* When the next cue of an active state is due, or LODE_NEVER. `depth` gets that state's. */
INTERNAL flicks next_cue(const agent *a, unsigned *depth);

/* These are about the active state at that depth. `index` counts its cues in the order of time. */
INTERNAL void reset_cues(agent *a, unsigned depth);
/* True if the leaf's pass was over, and the next has begun with all its cues. */
INTERNAL bool begin_next_pass(lode_world *world, agent *a);
INTERNAL bool has_cue_fired(const agent *a, unsigned depth, uint32_t index);
INTERNAL void mark_cue_fired(agent *a, unsigned depth, uint32_t index);
/* Counts the cues of the active state at that depth as fired, up to its playhead. */
INTERNAL void skip_past_cues(agent *a, unsigned depth, flicks clock);
/* The reading for which the agent's windows count at present. */
INTERNAL flicks clock_for_windows(const lode_world *world, const agent *a);
/* Whether a window of its state is open at that position. */
INTERNAL bool is_window_open(const agent *a, const tag_window *window, flicks position);
INTERNAL bool is_in_window(const agent *a, lode_id tag, flicks clock);
/* The first time after that one at which a window opens or closes, or LODE_NEVER. */
INTERNAL flicks next_window_edge(const agent *a, flicks after);

/* Its position on its state's playhead. */
static inline flicks time_of_cue(const agent *a, const timeline_cue *cue)
{
    return time_value(cue->time, cue->live_time, params_of(a));
}

static inline bool has_due_cue(const agent *a, flicks clock)
{
    unsigned depth;
    return leaf_of(a)->path_has & PATH_HAS_CUES && next_cue(a, &depth) <= clock;
}

/* Whether an active state has the tag, for good or in a window that is open. */
static inline bool has_tag_now(const lode_world *world, const agent *a, lode_id tag)
{
    const state *leaf = leaf_of(a);
    return has_tag(machine_of(a), leaf, tag) || (UNLIKELY(leaf->path_has & PATH_HAS_WINDOWS) &&
                                                 is_in_window(a, tag, clock_for_windows(world, a)));
}

/* ---- runs.c ---- */

/* Starts or resumes the pending `run`, if it can go on. True if it got further than a poll that
 * said no. */
INTERNAL bool resume_run(lode_world *world, agent *a);
INTERNAL void close_run(lode_world *world, agent *a);
/* Closes the runs of this record and of those after it in the turn, from the last one back. */
INTERNAL void close_runs_from(lode_world *world, agent *a);

/* ---- reading.c ---- */

/* Whether the dotted state or tag with that index in the record's machine is active. */
INTERNAL bool dotted_holds(const lode_world *world, const agent *a, lode_id dotted);
INTERNAL double progress_of(const lode_world *world, const agent *a);
/* When the leaf will have finished, with its cues and layers. LODE_NEVER if time cannot tell. */
INTERNAL flicks finished_at(const lode_world *world, const agent *a);

/* Where a change, rule or transit to that state ends, by `resume`, history and `start`. */
static inline const state *resolve_leaf(const agent *a, const state *target)
{
    while (!is_leaf(target)) {
        if (parked_leaf(a, target))
            return parked_leaf(a, target);
        lode_id slot = target->history_slot;
        bool remembers = slot != LODE_NONE && history_of(a)[slot] != NO_STATE;
        target = &a->population->states[remembers ? history_of(a)[slot] : target->start];
    }
    return target;
}

static inline agent *listed_layer(const agent *a, const layer_list *list, uint32_t index)
{
    return layer_at(outer_of(a), layer_below(layer_index(a), list->items[index]));
}

/* When the rule's state was entered. */
static inline flicks rule_entered(const agent *a, const rule *r)
{
    if (r->state == LODE_NONE || r->state == a->state)
        return a->entered;
    return entries_of(a)[a->population->states[r->state].depth];
}

/* When the rule's `after` is over. Three rounded lengths can differ from one rounded triple, so
 * within a microsecond of the end of the leaf's `seconds`, it is that end. */
static inline flicks end_of_after(const agent *a, const rule *r)
{
    enum { MICROSECOND = LODE_FLICKS_PER_SECOND / 1000000 };
    ASSERT(has_after(r));
    flicks after = time_value(r->after, r->live_after, params_of(a));
    flicks time = rule_entered(a, r) + after;
    if (!has_seconds(leaf_of(a)) || after == 0)
        return time;
    flicks gap = end_of_seconds(a, leaf_of(a)) - time;
    return gap >= -MICROSECOND && gap <= MICROSECOND ? time + gap : time;
}

static inline flicks steady_time(const agent *a, const rule *r)
{
    return time_value(r->steady, r->live_steady, params_of(a));
}

#endif
