/* lode_world_check: tests all that the runtime takes for granted about a world between calls. */
#include "turn.h"

typedef struct audit {
    lode_world *world;
    const agent *a;     /* the one in hand, if any */
    const char *broken; /* the first invariant that does not hold */
    uint32_t broken_in;
    size_t nodes, messages;
} audit;

static bool expect(audit *check, bool holds, const char *invariant)
{
    if (!holds && !check->broken) {
        check->broken = invariant;
        check->broken_in = check->a ? check->a->number : 0;
    }
    return holds;
}

static void audit_requests(audit *check, const agent *a)
{
    lode_id names = (lode_id)machine_of(a)->names[LODE_REQUESTS].names.count;
    for (const pending_request *r = a->requests; r; r = r->next, check->nodes++) {
        if (!expect(check, is_id(r->id, names), "a request is one of the machine's"))
            return;
        expect(check, !r->next || ranks_before(r, r->next), "requests are in rank order");
        /* This is quadratic, so only the front of the list is tested. */
        if (r == a->requests || r == a->requests->next)
            expect(check, find_request(a, r->id) == r, "a request is found by its id");
    }
}

static void audit_message(void *user, const pending_message *message)
{
    audit *check = (audit *)user;
    const agent *a = check->a;
    check->messages++;
    expect(check, lode_world_message_name(check->world, message->id), "a message has a name");
    expect(check, !message->left || precedes(message, message->left), "messages form a heap");
    if (message->scope == NO_SCOPE ||
        !expect(check, message->scope >= LODE_NONE && message->scope < machine_of(a)->layer_count,
                "a message's scope is the agent or a layer"))
        return;
    const agent *sender = layer_at(a, message->scope);
    expect(check, sender->flags & HAS_RARE_DATA && sender->rare_data->has_scoped,
           "the sender of a scoped message knows of it");
}

static void audit_state(audit *check, const agent *a)
{
    const lode_machine *machine = machine_of(a);
    if (!expect(check, a->state < machine->state_count && is_leaf(leaf_of(a)), "it is in a leaf"))
        return;
    const state *leaf = leaf_of(a);
    expect(check, a->subset < machine->subset_count, "its subset exists");
    expect(check, a->previous == NO_STATE || a->previous < machine->state_count,
           "its previous state exists");
    expect(check, a->entered <= clock_of(check->world, a), "it entered its leaf in the past");
    expect(check, !(a->flags & RUN_WAITING) || run_is_pending(a, leaf), "only a `run` waits");
    expect(check, !(a->flags & RUN_HAS_MESSAGE), "no `run` is owed a message between calls");
    expect(check, !a->changes || a->flags & NEEDS_DECISION, "a change gets a decision");
    for (unsigned depth = 0; machine->has_cues && depth <= leaf->depth; depth++)
        expect(check, fired_cues_of(a)[depth] <= level_of(a, leaf, depth)->cue_count,
               "no more cues have fired than there are");
}

static void audit_notes(audit *check, const agent *a)
{
    expect(check, uses_playback(a) || !(machine_of(a)->has_playback || playback_of(a)),
           "a record knows that it uses playback");
    expect(check, !uses_playback(a) || uses_playback(outer_of(a)),
           "an agent knows that a layer uses playback");
    for (const playback_note *n = playback_of(a); n; n = n->next, check->nodes++) {
        expect(check, !n->next || is_front_note(n) || !is_front_note(n->next),
               "playheads lie at the front of the notes");
        if (n->level == 0 && (n->kind == NOTE_PLAYHEAD || n->kind == NOTE_PLACE))
            expect(check,
                   encloses(&a->population->states[n->state], leaf_of(a)) ==
                       (n->kind == NOTE_PLAYHEAD),
                   "only an active state has a playhead, and none of those is parked");
    }
}

static void audit_record(audit *check, agent *a)
{
    expect(check, is_alive(a) && !(a->flags & REMOVAL_PENDING), "it is alive");
    audit_requests(check, a);
    for (const pending_change *c = a->changes; c; c = c->next, check->nodes++)
        expect(check, is_id(c->target, machine_of(a)->state_count), "a change names a state");
    for (const lost_item *lost = *lost_of(a); lost; lost = lost->next)
        check->nodes++;
    audit_notes(check, a);
    if (a->flags & STOPPED)
        expect(check, !a->requests && !a->changes && !playback_of(a),
               "a layer that is stopped has nothing pending");
    else
        audit_state(check, a);
}

static size_t count_listed_layers(const agent *a)
{
    const state *leaf = leaf_of(a);
    size_t count = runs_own_layers(a, leaf) ? machine_of(a)->own_layers.count : 0;
    for (unsigned depth = 0; depth <= leaf->depth; depth++)
        count += level_of(a, leaf, depth)->layers.count;
    return count;
}

static void audit_layers(audit *check, const agent *outer)
{
    size_t running = 1;
    for (lode_id index = 0; index < machine_of(outer)->layer_count; index++) {
        agent *layer = layer_at(outer, index);
        const layer_entry *entry = &machine_of(outer)->layers[index];
        if (!expect(check,
                    layer->flags & IS_LAYER && layer->outer == outer &&
                        layer->place.index == index && machine_of(layer) == entry->machine,
                    "a layer is where its machine's table says"))
            return;
        expect(check, layer->position == outer->position && layer->owner == outer->owner,
               "a layer has its agent's position and owner");
        audit_record(check, layer);
        running += !(layer->flags & STOPPED);
        expect(check, !(layer->flags & STOPPED && layer->next_layer),
               "a layer that has stopped leads to no other");
        for (lode_id id = 0; !(layer->flags & STOPPED) && id < entry->machine->param_count; id++)
            expect(check, params_of(layer)[id] == params_of(outer)[entry->outer_params[id]],
                   "a running layer has its agent's parameters");
    }
    size_t listed = 1;
    size_t linked = 0;
    for (const agent *a = outer; a && !check->broken && linked++ < running; a = next_running(a))
        listed += count_listed_layers(a);
    expect(check, running == linked && running == listed,
           "just those layers run that an active state or machine lists");
}

/* Sleep must never show: an agent that has no turn at the next start is ready for all after it. */
static void audit_sleep(audit *check, const agent *a)
{
    const lode_world *world = check->world;
    if (set_has(&world->due, a->position) || a->flags & PAUSED)
        return;
    unsigned needs = needed_turns(world, a);
    expect(check, !(needs & NEEDS_START) && !(a->flags & STUCK), "an agent with work to do is due");
    expect(check, !needs || set_has(&world->awake, a->position), "an agent that updates is awake");
    expect(check, !(a->flags & ONLY_UPDATE_IS_DUE) || needs == NEEDS_UPDATES,
           "an agent that has only `update` due has nothing else to do");
    flicks clock = clock_of(world, a);
    flicks stop = next_stop(a, clock);
    flicks time = stands_still(world, a) ? a->rare_data->since
                  : stop == LODE_NEVER   ? stop
                                         : time_of_clock(a, stop);
    expect(check, !a->messages || a->messages->due > clock, "an agent with a due message is due");
    expect(check, (a->alarm ? world->alarms.items[a->alarm - 1].at : LODE_NEVER) == time,
           "an agent has an alarm for its next stop");
}

static void audit_agent(audit *check, agent *a, size_t position)
{
    const lode_machine *machine = machine_of(a);
    check->a = a;
    expect(check, a->position == position && !(a->flags & IS_LAYER), "it is at its position");
    if (!expect(check, !(a->flags & OWN_CLOCK) || a->flags & HAS_RARE_DATA,
                "it has the rare data that its clock needs"))
        return;
    audit_record(check, a);
    visit_messages(a->messages, audit_message, check);
    for (lode_id slot = 0; slot < machine->trigger_count; slot++)
        expect(check, is_triggered(a, slot) == (params_of(a)[machine->triggers[slot].param] != 0),
               "a trigger has a timer while it is set");
    audit_layers(check, a);
    if (!check->broken)
        audit_sleep(check, a);
}

static void audit_set(audit *check, const agent_set *set, bool must_be_empty)
{
    for (size_t word = 0; word < bits_words(check->world->order.count); word++)
        expect(check,
               !set->levels[0][word] || (!must_be_empty && bits_has(set->levels[1], word) &&
                                         bits_has(set->levels[2], word / 64)),
               "each level of a set of agents covers the one below");
}

static void audit_schedule(audit *check)
{
    const lode_world *world = check->world;
    for (size_t i = 0; i < world->alarms.count; i++) {
        const alarm_entry *alarm = &world->alarms.items[i];
        expect(check, is_alive(alarm->a) && alarm->a->alarm == i + 1, "an alarm has its agent");
        expect(check, i == 0 || world->alarms.items[(i - 1) / 2].at <= alarm->at,
               "the alarms form a heap");
    }
    audit_set(check, &world->awake, false);
    audit_set(check, &world->due, false);
    audit_set(check, &world->round, true);
    audit_set(check, &world->next_tick, true);
}

lode_status lode_world_check(lode_world *world)
{
    if (lode_world_closed(world))
        return LODE_OK;
    if (world->depth > 0)
        return refuse_in_handler(world, "check the world");
    audit check = ZEROED;
    check.world = world;
    size_t agents = 0;
    uint32_t last_number = 0;
    audit_schedule(&check);
    for (size_t position = 0; position < world->order.count && !check.broken; position++) {
        uint32_t slot = world->order.items[position];
        if (slot == NO_SLOT) {
            expect(&check, !set_has(&world->awake, position) && !set_has(&world->due, position),
                   "a gap in the order has no turn");
            continue;
        }
        agent *a = agent_at(world, slot);
        audit_agent(&check, a, position);
        expect(&check, a->number > last_number, "the order is that of the ids");
        last_number = a->number;
        agents++;
    }
    check.a = NULL;
    for (const deferred_work *work = world->deferred.first; work; work = work->next, check.nodes++)
        expect(&check, work->kind == DEFERRED_EVENT, "only events wait between calls");
    expect(&check,
           !world->after_round.first && !world->echoes.first && !is_ticking(world) &&
               !world->turn.a && !world->running,
           "nothing is in progress between calls");
    expect(&check, agents == world->agent_count, "the count of agents is right");
    expect(&check, check.messages == world->message_count, "the count of messages is right");
    expect(&check, check.nodes + check.messages == world->nodes.total - world->nodes.spare,
           "each node that is taken is in use");
    if (!check.broken)
        return LODE_OK;
    return set_error(world, LODE_INVALID,
                     "the world is damaged: it is not true that %s (agent #%lu)", check.broken,
                     (unsigned long)check.broken_in);
}
