/* What each file of the runtime offers the others. Include runtime.h instead. */
#ifndef LODE_PARTS_H
#define LODE_PARTS_H

/* ---- errors.c: each sets the world's error text, and returns the status ---- */

INTERNAL lode_status refuse(lode_world *world, lode_status status, const char *format, ...)
    FORMATS(3, 4);
INTERNAL lode_status refuse_stale(lode_agent handle);
INTERNAL lode_status refuse_memory(lode_world *world);
INTERNAL lode_status refuse_in_handler(lode_world *world, const char *call);
INTERNAL lode_status refuse_seconds(lode_world *world, const char *what, double seconds);
INTERNAL lode_status refuse_id(lode_world *world, const agent *a, lode_space space, lode_id id);
/* Gives the host a result, or frees one that ran out of memory. `out` points to its pointer. */
INTERNAL lode_status hand_over(lode_world *world, void *result, void *out);
/* Finds a name, or refuses it with the nearest. `place` begins the text. */
INTERNAL lode_status look_up(lode_world *world, const lode_machine *machine, lode_space space,
                             const char *name, const char *place, lode_id *id);

/* ---- schedule.c ---- */

/* After it succeeds, schedule_join does. */
INTERNAL bool schedule_reserve(lode_world *world);
INTERNAL void schedule_join(lode_world *world, agent *a);
INTERNAL void schedule_leave(lode_world *world, agent *a);
INTERNAL void schedule_free(lode_world *world);
/* Closes the gaps in the order, once they are most of it. Not during a tick. */
INTERNAL void schedule_compact(lode_world *world);
/* The first position from that one on whose agent is awake, or SIZE_MAX. */
INTERNAL size_t next_awake(lode_world *world, size_t position);
/* Stirs the agent once its clock reaches that time, or sooner. */
INTERNAL void set_alarm(lode_world *world, agent *a, flicks time);
INTERNAL void ring_alarms(lode_world *world);

/* Both ends, since the block may straddle two cache lines. It may be NULL. */
static inline void prefetch_block(const void *block, size_t size)
{
    PREFETCH(block);
    PREFETCH((uintptr_t)block + size - 1);
}

/* Ticks, and most games, go through agents in about the order of their slots. In a crowd that
 * outgrows the cache, this fetches ahead: an agent, then its first request, then its second. */
static inline void prefetch_requests(const lode_world *world, const agent *a)
{
    enum { STAGE = 6, CACHED_AGENTS = 1 << 14 };
    if (world->slot_count <= CACHED_AGENTS || a->slot + 3 * STAGE >= world->slot_count)
        return;
    const pending_request *fetched = agent_at(world, a->slot + STAGE)->requests;
    prefetch_block(agent_at(world, a->slot + 3 * STAGE), sizeof *a);
    prefetch_block(agent_at(world, a->slot + 2 * STAGE)->requests, sizeof *fetched);
    prefetch_block(fetched ? fetched->next : NULL, sizeof *fetched);
}

static inline void wake(lode_world *world, const agent *a)
{
    size_t word = a->position / 64;
    if (!world->awake[0][word]) {
        bits_add(world->awake[1], word);
        bits_add(world->awake[2], word / 64);
    }
    bits_add(world->awake[0], a->position);
}

static inline void put_to_sleep(lode_world *world, const agent *a)
{
    bits_remove(world->awake[0], a->position);
}

static inline void mark_dirty(lode_world *world, agent *a)
{
    a->flags |= NEEDS_DECISION;
    wake(world, a);
}

/* ---- population.c ---- */

/* Counts one more member. NULL without memory, or when the message names run out. */
INTERNAL population *population_join(lode_world *world, const lode_machine *machine,
                                     lode_status *status);
INTERNAL void population_leave(lode_world *world, population *group);
/* Gives the agent the extras of a new member of its population. */
INTERNAL bool take_extras(agent *a);

/* ---- handlers.c ---- */

/* Brackets a public call that can run handlers. The outermost runs the errands. */
typedef struct outer_call {
    void *context;
    bool failed;
} outer_call;
INTERNAL outer_call begin_call(lode_world *world, void *context);
INTERNAL lode_status end_call(lode_world *world, outer_call outer);

INTERNAL void note_failure(lode_world *world, const frame *failed);
/* `node` is a block of the world's `nodes`. */
INTERNAL deferred_work *defer(lode_world *world, void *node, deferred_kind kind, agent *a);
INTERNAL void run_deferred(lode_world *world);
INTERNAL lode_event event_of(lode_event_kind kind);
/* `a` may be NULL. */
INTERNAL void emit_event(lode_world *world, agent *a, lode_event *event);

static inline bool is_observed(const lode_world *world, lode_event_kind kind)
{
    return (world->observed >> kind & 1) != 0;
}

/* Runs what the last handler left to do. False if that was to remove this agent. */
static inline bool flush_deferred(lode_world *world, const agent *a)
{
    if (UNLIKELY(world->deferred))
        run_deferred(world);
    return !(a->flags & LEAVING);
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
    f->call.may_unwind = false;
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

/* For `update`, `exit` and `enter`. Their frame is kept, so most of it is filled already. */
ALWAYS_INLINE void invoke_outermost(lode_world *world, agent *a, lode_hook hook, lode_id of,
                                    const lode_handler *handler)
{
    frame *f = &world->outermost;
    f->a = a;
    f->source = 0;
    f->call.agent.slot = a->slot;
    f->call.agent.generation = a->generation;
    f->call.owner = a->owner;
    f->call.user = handler->user;
    f->call.hook = hook;
    f->call.state = of;
    world->running = f;
    lode_answer answer = handler->fn(&f->call);
    world->running = NULL;
    if (UNLIKELY(answer == LODE_ERROR))
        note_failure(world, f);
}

/* ---- changes.c ---- */

/* `node` is a block of the world's `nodes`. It takes over the reference to `data`. */
INTERNAL pending_change *add_change(lode_world *world, agent *a, void *node, uint64_t source,
                                    lode_data data);
INTERNAL void withdraw_change(lode_world *world, agent *a, uint64_t source);
/* Drops every say, and notes the best of those that are not `taken` as a miss. */
INTERNAL void spend_changes(lode_world *world, agent *a, const pending_change *taken);
/* Without memory it notes nothing. */
INTERNAL void note_lost(lode_world *world, agent *a, lode_cause cause, lode_id id, int32_t priority,
                        ruling last);

/* ---- requests.c ---- */

/* Sets what follows from the request's id and `exit_of`: its kind, and whether it interrupts. */
INTERNAL void classify_request(const lode_machine *machine, pending_request *r);
INTERNAL void insert_request(agent *a, pending_request *r);
INTERNAL void renew_request(const lode_world *world, const agent *a, pending_request *r);
/* Makes the node the agent's latest arrival, as if just called. */
INTERNAL void init_request(lode_world *world, agent *a, pending_request *r, lode_id id,
                           int32_t priority, lode_id exit_of);
INTERNAL void end_request(lode_world *world, agent *a, pending_request **link, lode_ending ending);
INTERNAL void age_requests(lode_world *world, agent *a);
INTERNAL void end_reached_requests(lode_world *world, agent *a);
/* Before a move to that leaf. `mover` is the request that makes it, or LODE_NONE. */
INTERNAL void end_displaced_requests(lode_world *world, agent *a, const state *to, lode_id mover);
INTERNAL void emit_requested(lode_world *world, agent *a, lode_id id, int32_t priority);
INTERNAL void report_ending(lode_world *world, const deferred_work *ended);
/* When ageing next has work to do. */
INTERNAL flicks next_ageing(const agent *a);

/* ---- messages.c ---- */

/* Refuses more than the world's limit, and reserves the nodes. */
INTERNAL lode_status reserve_messages(lode_world *world, size_t count);
INTERNAL void post_message(lode_world *world, agent *a, lode_id id, lode_data data, flicks due);
/* Its data is then the caller's to release, and its node is free. */
INTERNAL pending_message take_message(lode_world *world, agent *a);
/* True if a change or a waiting `run` cut the delivery short. */
INTERNAL bool deliver_messages(lode_world *world, agent *a);
/* In order of delivery. NULL without memory. */
INTERNAL const pending_message **list_messages(const agent *a, arena *storage, size_t *count);

/* ---- runs.c ---- */

INTERNAL void resume_run(lode_world *world, agent *a, bool in_tick);
INTERNAL void close_run(lode_world *world, agent *a);
/* When the pending `run` next needs resuming, messages aside. */
INTERNAL flicks next_resume(const agent *a);

/* ---- moves.c ---- */

/* Where a change, rule or transit to that state ends, by `start` and history. */
INTERNAL const state *resolve_leaf(const agent *a, const state *target);
/* Does nothing unless the parent has `history` and is the leaf's. */
INTERNAL void remember_leaf(agent *a, const state *parent, const state *leaf);
/* Makes the world's `move`, whose data has been retained. */
INTERNAL void apply_move(lode_world *world, agent *a);
/* Goes on with it after the `exit` or `enter` that unwound. */
INTERNAL void recover_move(lode_world *world, agent *a, const lode_call *failed);
/* Each covers the leaf and its ancestors from depth `kept` on. */
INTERNAL void run_exits(lode_world *world, agent *a, unsigned kept, lode_id next);
INTERNAL void begin_state(agent *a, const state *leaf, unsigned kept, flicks clock);
INTERNAL void run_enters(lode_world *world, agent *a, unsigned kept);
INTERNAL void note_cause(const lode_world *world, agent *a, lode_cause cause, lode_id id,
                         int32_t priority);

/* How many ancestors stay active in a move. A target that is active is entered again. */
static inline unsigned kept_levels(const state *from, const state *target)
{
    unsigned kept = 0;
    while (kept < target->depth && kept < from->depth && from->path[kept] == target->path[kept])
        kept++;
    return kept;
}

/* ---- lifetime.c ---- */

/* Gives the agent all but its identity from a staged one, whose `epoch` is its clock. */
INTERNAL void install_staged(const lode_world *world, agent *a, const agent *staged);
INTERNAL void enter_spawned(lode_world *world, agent *a);
INTERNAL void leave_world(lode_world *world, agent *a);
INTERNAL void destroy_agent(lode_world *world, agent *a);
/* Lets the slots of buried agents be used again. Nothing may still point to them. */
INTERNAL void free_destroyed(lode_world *world);
/* Gives back all that the agent has pending, its data and its extras. */
INTERNAL void clear_agent(lode_world *world, agent *a);
INTERNAL void forget_lost(lode_world *world, agent *a);
INTERNAL lode_status set_named_params(lode_world *world, agent *a, const lode_param_value *params,
                                      size_t count, const char *place);

/* ---- save.c, restore.c ---- */

INTERNAL lode_status check_format(lode_world *world, const lode_save *save);
/* The `steady` rule of the active leaf that the names mean, or NULL. */
INTERNAL const rule *find_steady_rule(const agent *a, const lode_saved_steady *named);
INTERNAL lode_saved_steady name_steady_rule(const lode_machine *machine, const rule *of);
/* Fills an agent that has only a population and extras, and is in no world yet. */
INTERNAL lode_status read_save(lode_world *world, agent *staged, const lode_save *save);
INTERNAL void emit_restored(lode_world *world, agent *a, lode_id from);

#endif
