/* Since when each `steady` rule has been true. A count belongs to the rule with its state, its
 * target and its fingerprint. Its position decides between equals, or when it has no fingerprint.
 */
#include "parts.h"

#include <stdlib.h>

/* A leaf with more rules than this gets a sorted index while its counts are restored. */
enum { FEW_RULES = 16 };

typedef struct steady_key {
    lode_id state, to;
    uint64_t mark; /* a position or a fingerprint */
    const rule *of;
} steady_key;

enum { KEYS_A_RULE = 3 };

static size_t count_steady_rules(const lode_machine *machine)
{
    return (size_t)machine->steady_count;
}

static void reset_steady(agent *a)
{
    for (lode_id slot = 0; slot < machine_of(a)->steady_count; slot++)
        steady_of(a)[slot] = LODE_NEVER;
}

static void give_steady(item_sink *sink, agent *a)
{
    const state *leaf = leaf_of(a);
    for (uint32_t i = 0; leaf->has_steady && i < leaf->rule_count; i++) {
        const rule *r = leaf->rules[i];
        if (r->steady_slot == LODE_NONE || steady_of(a)[r->steady_slot] == LODE_NEVER)
            continue;
        lode_saved_steady item = {saved_state_name(a, r->state), saved_state_name(a, r->to),
                                  r->steady_nth, steady_of(a)[r->steady_slot], r->fingerprint};
        sink->put(sink, &item);
    }
}

/* A key with no rule comes before all its equals. */
static int compare_steady_keys(const void *one, const void *other)
{
    const steady_key *a = (const steady_key *)one, *b = (const steady_key *)other;
    /* NOLINTNEXTLINE(*NullDereference): Without keys their count is 0. */
    if (a->state != b->state)
        return a->state < b->state ? -1 : 1;
    if (a->to != b->to)
        return a->to < b->to ? -1 : 1;
    if (a->mark != b->mark)
        return a->mark < b->mark ? -1 : 1;
    uint32_t a_nth = a->of ? a->of->steady_nth : 0, b_nth = b->of ? b->of->steady_nth : 0;
    return (a_nth > b_nth) - (a_nth < b_nth);
}

static size_t steady_index_size(const state *leaf)
{
    return (size_t)leaf->rule_count * KEYS_A_RULE * sizeof(steady_key);
}

/* Without memory there is no index, and each search reads all the rules. */
static void index_steady_rules(transfer *t)
{
    transfer_record *record = &t->record;
    const state *leaf = leaf_of(record->a);
    if (!leaf->has_steady || leaf->rule_count <= FEW_RULES || !record->keeps_state)
        return;
    record->steady_keys = (steady_key *)allocate(&t->world->allocator, steady_index_size(leaf));
    for (uint32_t i = 0; record->steady_keys && i < leaf->rule_count; i++) {
        const rule *r = leaf->rules[i];
        uint64_t marks[KEYS_A_RULE] = {r->steady_nth, r->fingerprint, r->former_fingerprint};
        size_t count = r->steady_slot == LODE_NONE ? 0 : KEYS_A_RULE - (marks[1] == marks[2]);
        for (size_t k = 0; k < count; k++) {
            steady_key key = {r->state, r->to, marks[k], r};
            record->steady_keys[record->steady_key_count++] = key;
        }
    }
    if (record->steady_keys)
        qsort(record->steady_keys, record->steady_key_count, sizeof(steady_key),
              compare_steady_keys);
}

static void free_steady_index(transfer *t)
{
    deallocate(&t->world->allocator, t->record.steady_keys,
               steady_index_size(leaf_of(t->record.a)));
    t->record.steady_keys = NULL;
}

/* `nth` and `fingerprint` may each be 0 for any. A rule that has a count takes no other. */
static bool takes_count(const agent *a, const rule *r, const steady_key *key, uint32_t nth,
                        uint64_t fingerprint)
{
    return r->steady_slot != LODE_NONE && r->state == key->state && r->to == key->to &&
           (nth == 0 || r->steady_nth == nth) &&
           (fingerprint == 0 || rule_has_fingerprint(r, fingerprint)) &&
           steady_of(a)[r->steady_slot] == LODE_NEVER;
}

static const rule *find_steady_rule(const transfer_record *record, steady_key key, uint32_t nth,
                                    uint64_t fingerprint)
{
    const state *leaf = leaf_of(record->a);
    key.mark = nth ? nth : fingerprint;
    if (key.mark == 0)
        return NULL;
    for (uint32_t i = 0; !record->steady_keys && i < leaf->rule_count; i++)
        if (takes_count(record->a, leaf->rules[i], &key, nth, fingerprint))
            return leaf->rules[i];

    const steady_key *keys = record->steady_keys;
    size_t at = 0;
    for (size_t end = record->steady_key_count; at < end;) {
        size_t middle = at + (end - at) / 2;
        if (compare_steady_keys(&keys[middle], &key) < 0)
            at = middle + 1;
        else
            end = middle;
    }
    for (; at < record->steady_key_count && keys[at].mark == key.mark; at++)
        if (takes_count(record->a, keys[at].of, &key, nth, fingerprint))
            return keys[at].of;
    return NULL;
}

static void take_steady(transfer *t, const void *item)
{
    const lode_saved_steady *saved = (const lode_saved_steady *)item;
    const transfer_record *record = &t->record;
    steady_key key = {LODE_NONE, find_saved(t, LODE_STATES, saved->to), 0, NULL};
    key.state = saved->state ? find_saved(t, LODE_STATES, saved->state) : LODE_NONE;
    if (!require(t, is_past(t, saved->since), "a bad time in the rule to", saved->to))
        return;
    uint64_t fingerprint = t->has_format_2 ? saved->fingerprint : 0;
    const rule *r = NULL;
    if (record->keeps_state && (key.state != LODE_NONE || !saved->state)) {
        r = find_steady_rule(record, key, saved->nth, fingerprint);
        r = r ? r : find_steady_rule(record, key, 0, fingerprint);
    }
    if (r)
        steady_of(record->a)[r->steady_slot] = saved->since;
    else
        lose(t, LODE_LOST_STEADY, saved->to);
}

const agent_part *steady_part(void)
{
    static const agent_part part = {
        OWN_PART,
        ROOM(steady_at, flicks, count_steady_rules, reset_steady),
        SAVED_LIST(steady, steady_count, lode_saved_steady, 1, give_steady, take_steady),
        NULL,
        index_steady_rules,
        free_steady_index,
        NULL};
    return &part;
}
