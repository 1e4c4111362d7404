/* Hashes that tell, without asking the arbiter, whether a why can have changed. */
#include "why_key.h"
#include "../runtime/clock.h"
#include "../runtime/layers.h"
#include "../runtime/message_queue.h"
#include "../runtime/timeline.h"
#include "memo.h"

typedef struct key_maker {
    uint64_t key;
    flicks clock, entered;
    const lode_world *world;
} key_maker;

static void key_add(key_maker *maker, uint64_t value)
{
    maker->key = hash_in(maker->key, value);
}

static void key_add_pair(key_maker *maker, int32_t one, int32_t other)
{
    key_add(maker, (uint64_t)(uint32_t)one << 32 | (uint32_t)other);
}

/* A moment counts by where it lies in the state, and by whether it has come. */
static void key_add_moment(key_maker *maker, flicks moment)
{
    uint64_t offset = (uint64_t)(moment == LODE_NEVER ? moment : moment - maker->entered);
    key_add(maker, 2 * offset + (maker->clock >= moment));
}

/* Without the lengths of its lists, an item could hash as whatever follows a shorter list. */
static void key_add_candidates(key_maker *maker, const agent *a)
{
    int32_t requests = 0, changes = 0;
    for (const pending_request *r = a->requests; r; r = r->next, requests++) {
        int32_t traits = r->kind << 2 | r->interrupt << 1 | (int)r->brought;
        key_add_pair(maker, traits << 20 | r->id, r->priority);
    }
    for (const pending_change *change = a->changes; change; change = change->next, changes++) {
        key_add_pair(maker, ~change->target, change->priority);
        key_add_pair(maker, change->message, change->asked_in << 8 | change->traits);
    }
    key_add_pair(maker, requests, changes);
}

static void key_add_rules(key_maker *maker, const agent *a, const state *leaf)
{
    for (uint32_t i = 0; i < leaf->rule_count; i++) {
        const rule *r = leaf->rules[i];
        if (r->after > 0) {
            unsigned depth =
                r->state == LODE_NONE ? leaf->depth : machine_of(a)->states[r->state].depth;
            key_add_moment(maker, entered_at(a, depth) + r->after);
        }
        if (r->steady_slot != LODE_NONE) {
            flicks since = steady_of(a)[r->steady_slot];
            key_add_moment(maker, since == LODE_NEVER ? since : since + r->steady);
        }
    }
}

static void key_add_extras(key_maker *maker, const agent *a, const state *leaf)
{
    const lode_machine *machine = machine_of(a);
    for (lode_id id = 0; id < machine->param_count; id++) {
        uint64_t bits;
        memcpy(&bits, &params_of(a)[id], sizeof bits);
        if (leaf->param_bits & bit_of((size_t)id))
            key_add(maker, bits);
    }
    for (lode_id slot = 0; slot < machine->history_count; slot++)
        key_add(maker, history_of(a)[slot]);
    for (lode_id id = 0; a->flags & ANSWERED && id < machine->function_count; id++)
        key_add(maker, answers_of(a)[id]);
    if (a->flags & RUN_WAITING) {
        key_add_pair(maker, wait_of(a)->what, 0);
        key_add_moment(maker, wait_of(a)->deadline);
    }
    unsigned depth;
    if (leaf->path_has & PATH_HAS_CUES)
        key_add_moment(maker, next_cue(a, &depth));
    for (depth = 0; leaf->path_has & PATH_HAS_WINDOWS && depth <= leaf->depth; depth++)
        key_add_moment(maker, entered_at(a, depth));
    if (leaf->path_has & PATH_HAS_WINDOWS)
        key_add_moment(maker, next_window_edge(a, maker->clock));
}

/* With exact timing, a rule or a transit that has just fired is held back. */
static void key_add_firings(key_maker *maker, const agent *a, const state *leaf)
{
    if (is_in_exact_turn(maker->world, outer_of(a))) {
        const lode_machine *machine = machine_of(a);
        const uint64_t *fired_in = notes_of(a)->fired_in;
        uint64_t span = maker->world->turn.span;
        for (uint32_t i = 0; i < leaf->rule_count; i++)
            if (fired_in[leaf->rules[i] - machine->rules] == span)
                key_add(maker, i);
        if (fired_in[machine->rule_count + a->state] == span)
            key_add(maker, leaf->rule_count);
    } else if (a->entered == maker->clock) {
        key_add_pair(maker, ~(a->moved_cause << 1 | (a->previous == a->state)), a->moved_name);
    }
}

static void key_add_record(key_maker *maker, const agent *a)
{
    const state *leaf = leaf_of(a);
    maker->entered = a->entered;
    key_add(maker, a->population->number);
    key_add_pair(maker, a->subset << 16 | a->state,
                 a->flags & (PAUSED | GONE | RUN_FLAGS | ANSWERED));
    key_add_moment(maker, timed_end(a, leaf));
    key_add_candidates(maker, a);
    key_add_rules(maker, a, leaf);
    if (a->extras || leaf->path_has)
        key_add_extras(maker, a, leaf);
    if (is_exact(a))
        key_add_firings(maker, a, leaf);
}

/* The heap shows its messages in no fixed order, so their hashes are summed. */
static void key_add_message(void *user, const pending_message *message)
{
    key_maker *sum = (key_maker *)user;
    key_maker one = {hash_in(WHY_SEED, message->sent), sum->clock, sum->entered, sum->world};
    key_add_pair(&one, message->id, message->scope);
    key_add_moment(&one, message->due);
    sum->key += one.key;
}

uint64_t key_of_whys(const lode_world *world, const agent *outer)
{
    key_maker maker = {WHY_SEED, clock_of(world, outer), 0, world};
    key_add_record(&maker, outer);
    if (outer->messages)
        visit_messages(outer->messages, key_add_message, &maker);
    if (outer->flags & EXTENDED)
        key_add(&maker, pause_left(world, outer) > 0);
    for (const agent *layer = first_layer(outer); layer; layer = layer->next_layer) {
        key_add_pair(&maker, layer_index(layer), 0);
        key_add(&maker, (uint64_t)(layer->entered - outer->entered));
        key_add_record(&maker, layer);
    }
    return maker.key;
}

uint64_t key_of_losses(agent *a)
{
    key_maker maker = {0, 0, 0, NULL};
    for (const lost_item *lost = *lost_of(a); lost; lost = lost->next) {
        key_add(&maker, ~lost->tick);
        key_add_pair(&maker, lost->id,
                     lost->from << 8 | (int)lost->last.verdict << 4 | lost->cause);
        key_add_pair(&maker, lost->priority, lost->other_id);
        key_add_pair(&maker, lost->other_state << 8 | lost->other_cause, lost->other_priority);
        key_add_pair(&maker, lost->leaf, (int32_t)lost->last.by);
    }
    return maker.key;
}
