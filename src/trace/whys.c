/* An agent's why, as a trace holds it. */
#include "trace.h"

#include "../why/why.h"

/* ---- Hashes that tell, without asking the arbiter, whether a why can have changed ---- */

typedef struct key_maker {
    uint64_t key;
    flicks clock, entered;
    const lode_world *world;
} key_maker;

static void key_add(key_maker *maker, uint64_t value)
{
    maker->key = hash_add(maker->key, value);
}

static void key_add_number(key_maker *maker, double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    key_add(maker, bits);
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
        if (r->at) {
            key_add_moment(maker, time_in_playback(a, leaf, point_of_rule(a, r), NULL));
            key_add(maker, is_at_point(a, r, maker->clock));
        }
        if (has_after(r))
            key_add_moment(maker, end_of_after(a, r));
        if (r->steady_slot != LODE_NONE) {
            flicks since = steady_of(a)[r->steady_slot];
            key_add_moment(maker, since == LODE_NEVER ? since : since + steady_time(a, r));
        }
    }
}

static void key_add_machine_data(key_maker *maker, const agent *a, const state *leaf)
{
    const lode_machine *machine = machine_of(a);
    for (lode_id id = 0; id < machine->param_count; id++)
        if (leaf->param_bits & bit_of((size_t)id))
            key_add_number(maker, params_of(a)[id]);
    for (lode_id slot = 0; !(a->flags & IS_LAYER) && slot < machine->trigger_count; slot++)
        key_add_moment(maker, is_triggered(a, slot) ? triggers_of(a)[slot].expires : LODE_NEVER);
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

static void key_add_playback(key_maker *maker, const agent *a)
{
    key_add_moment(maker, end_of_seconds(a, leaf_of(a)));
    key_add(maker, rare_data_of(a)->has_resumed);
    if (machine_of(a)->has_weights)
        key_add(maker, generator_of(a));
    for (const playback_note *n = playback_of(a); n; n = n->next) {
        bool is_fading = n->kind == NOTE_FADE && maker->clock < end_of_fade(a);
        if (n->level > 0 && !is_kept_message(n))
            continue;
        if (is_kept_message(n) || n->kind == NOTE_PLACE)
            key_add_pair(maker, (int32_t)(n->state << 4 | n->kind), n->id);
        if (n->kind == NOTE_PLAYHEAD || is_fading) {
            key_add_pair(maker, n->state, n->kind);
            key_add_moment(maker, n->time);
            key_add(maker, (uint64_t)(is_fading ? n->length : n->position));
            key_add_number(maker, is_fading ? 0 : n->rate);
        }
    }
}

static void key_add_record(key_maker *maker, const agent *a)
{
    const state *leaf = leaf_of(a);
    maker->entered = a->entered;
    key_add(maker, a->population->number);
    key_add_pair(maker, a->subset << 16 | a->state,
                 a->flags & (PAUSED | EXITED | RUN_FLAGS | ANSWERED));
    key_add_moment(maker, timed_end(a, leaf));
    key_add_candidates(maker, a);
    key_add_rules(maker, a, leaf);
    if (a->machine_data || leaf->path_has)
        key_add_machine_data(maker, a, leaf);
    if (timing_of(a))
        key_add(maker, timing_of(a)->waits);
    if (uses_playback(a))
        key_add_playback(maker, a);
}

/* The heap shows its messages in no fixed order, so their hashes are summed. */
static void key_add_message(void *user, const pending_message *message)
{
    key_maker *sum = (key_maker *)user;
    key_maker one = {hash_add(WHY_SEED, message->sent), sum->clock, sum->entered, sum->world};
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
    if (outer->flags & OWN_CLOCK)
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

/* ---- The lines ---- */

static uint64_t define_reason(recorder *rec, const lode_machine *machine, const lode_reason *reason)
{
    text *out = &rec->scratch;
    json_open(out, '{');
    json_string_field(out, "cause", lode_cause_name(reason->cause));
    json_string_field(out, "name", reason->name);
    if (reason->rule != LODE_NONE) {
        const rule *r = &machine->rules[reason->rule];
        json_integer_field(out, "rule", r->number);
        json_string_field(out, "state", lode_machine_name(machine, LODE_STATES, r->state));
    }
    json_string_field(out, "to", reason->to);
    json_integer_field(out, "priority", reason->priority);
    json_string_field(out, "verdict", lode_verdict_name(reason->verdict));
    json_string_field(out, "by", reason->by);
    json_number_field(out, "chance", reason->chance);
    json_words_field(out, "text", reason->text);
    JSON_LITERAL(out, "}");
    return define_once(rec, DEFINES_REASON, out);
}

static void write_reasons_field(recorder *rec, text *out, const char *key, const agent *a,
                                const lode_reason *reasons, size_t count)
{
    if (count == 0)
        return;
    json_key(out, key);
    json_open(out, '[');
    for (size_t i = 0; i < count; i++)
        json_integer(out, (int64_t)define_reason(rec, machine_of(a), &reasons[i]));
    JSON_LITERAL(out, "]");
}

/* NULL if out of memory, which ends the recording. */
static const lode_why *why_with_marks(recorder *rec, agent *a)
{
    const lode_why *why = NULL;
    rec->out.failed |= make_why(rec->world, a, true, &why) != LODE_OK;
    return why;
}

/* `spent` is the time in the state. What is due already has no `until`, whenever it came due. */
static void add_countdown(lazy_list *list, const char *kind, const char *name, flicks spent,
                          double left)
{
    if (left == LODE_FOREVER)
        return;
    json_open(next_list_item(list), '{');
    json_string_field(list->out, "kind", kind);
    json_string_field(list->out, "name", name);
    json_seconds_field(list->out, "until", left > 0 ? spent + flicks_from(left) : 0);
    JSON_LITERAL(list->out, "}");
}

static void write_countdowns_field(text *out, const lode_why *why, flicks spent)
{
    lazy_list list = {out, "countdowns", false};
    for (const lode_why_window *w = why->windows; w && w < why->windows + why->window_count; w++)
        add_countdown(&list, w->open ? "closes" : "opens", w->tag, spent, w->left);
    if (why->next_cue)
        add_countdown(&list, "cue", why->next_cue->state, spent, why->next_cue->left);
    for (const lode_why_trigger *t = why->triggers; t && t < why->triggers + why->trigger_count;
         t++)
        add_countdown(&list, t->is_cooldown ? "cooldown" : "trigger", t->name, spent, t->left);
    close_lazy_list(&list);
}

static void write_playhead_and_fade(text *out, const agent *a, const lode_why *why)
{
    if (why->playhead) {
        playback_note head = playhead_of(a, leaf_of(a));
        json_key(out, "playhead");
        json_open(out, '{');
        json_seconds_field(out, "position", head.position);
        json_seconds_field(out, "since", head.time - a->entered);
        json_number_field(out, "speed", head.rate);
        JSON_LITERAL(out, "}");
    }
    const playback_note *fade = why->fade ? find_note(a, NOTE_FADE, LODE_NONE) : NULL;
    if (fade) {
        json_key(out, "fade");
        json_open(out, '{');
        json_string_field(out, "from", why->fade->from);
        json_seconds_field(out, "length", fade->length);
        json_seconds_field(out, "until", end_of_fade(a) - a->entered);
        JSON_LITERAL(out, "}");
    }
}

static void write_cuts_and_kept(text *out, const lode_why *why)
{
    lazy_list cuts = {out, "cuts", false}, kept = {out, "kept", false};
    for (size_t i = 0; i < why->cut_count; i++) {
        json_open(next_list_item(&cuts), '{');
        json_string_field(out, "expression", why->cuts[i].expression);
        json_string_field(out, "result", number_format(why->cuts[i].result).digits);
        json_number_field(out, "value", why->cuts[i].value);
        JSON_LITERAL(out, "}");
    }
    close_lazy_list(&cuts);
    for (size_t i = 0; i < why->kept_count; i++)
        json_string(next_list_item(&kept), why->kept[i]);
    close_lazy_list(&kept);
}

static uint64_t define_new_why(recorder *rec, const agent *a, const lode_why *why)
{
    text json = text_make(&rec->world->allocator);
    json_open(&json, '{');
    json_string_field(&json, "subset", why->subset);
    json_flag_field(&json, "finished", why->finished);
    json_flag_field(&json, "paused", why->paused);
    if (why->length > 0)
        json_seconds_field(&json, "length", flicks_from(why->length));
    json_words_field(&json, "waiting", why->waiting);
    json_flag_field(&json, "resumed", why->resumed);
    write_countdowns_field(&json, why, clock_of(rec->world, a) - a->entered);
    write_playhead_and_fade(&json, a, why);
    write_cuts_and_kept(&json, why);
    write_reasons_field(rec, &json, "candidates", a, why->candidates, why->candidate_count);
    write_reasons_field(rec, &json, "messages", a, why->messages, why->message_count);
    JSON_LITERAL(&json, "}");
    uint64_t number = define_once(rec, DEFINES_WHY, &json);
    text_free(&json);
    return number;
}

uint64_t define_why(recorder *rec, agent *a, uint64_t key)
{
    memo_entry entry = {hash_add(key, (uint32_t)layer_index(a)), 0};
    entry.number = memo_find(&rec->known, entry.key);
    const lode_why *why = entry.number == 0 ? why_with_marks(rec, a) : NULL;
    if (why) {
        entry.number = define_new_why(rec, a, why);
        memo_keep(&rec->known, &rec->world->allocator, entry);
        lode_free(why);
    }
    return entry.number;
}

static size_t kind_of_loss(const lode_reason *lost)
{
    return lost->cause == LODE_BY_REQUEST ? 0 : lost->cause == LODE_BY_CHANGE ? 1 : 2;
}

void write_losses(recorder *rec, agent *a)
{
    track *t = &rec->tracks.items[a->slot];
    uint64_t key = key_of_losses(a);
    const lode_why *why = key != t->lost_key ? why_with_marks(rec, a) : NULL;
    if (!why)
        return;
    t->lost_key = key;
    for (size_t i = 0; i < why->lost_count; i++) {
        const lode_reason *lost = &why->lost[i];
        uint64_t words = hash_bytes((const unsigned char *)lost->text, strlen(lost->text));
        const char *name = lost->name ? lost->name : lost->to ? lost->to : "";
        uint64_t loss = hash_add(hash_add(words, lost->tick),
                                 hash_bytes((const unsigned char *)name, strlen(name)));
        loss = hash_add(loss, (uint32_t)lost->priority);
        if (loss == t->losses[kind_of_loss(lost)])
            continue;
        t->losses[kind_of_loss(lost)] = loss;
        uint64_t reason = define_reason(rec, machine_of(a), lost);
        text *out = begin_event_line(rec, "lost", a);
        json_integer(out, (int64_t)reason);
        json_integer(out, (int64_t)lost->tick);
        end_line(rec);
    }
    lode_free(why);
}
