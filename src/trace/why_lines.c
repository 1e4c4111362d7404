/* An agent's why, as a trace holds it. */
#include "why_lines.h"
#include "../why/why.h"
#include "lines.h"
#include "why_key.h"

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

/* NULL without memory, which ends the recording. */
static const lode_why *why_with_marks(recorder *rec, agent *a)
{
    const lode_why *why = NULL;
    rec->out.failed |= make_why(rec->world, a, true, &why) != LODE_OK;
    return why;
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
    write_reasons_field(rec, &json, "candidates", a, why->candidates, why->candidate_count);
    write_reasons_field(rec, &json, "messages", a, why->messages, why->message_count);
    JSON_LITERAL(&json, "}");
    uint64_t number = define_once(rec, DEFINES_WHY, &json);
    text_free(&json);
    return number;
}

uint64_t define_why(recorder *rec, agent *a, uint64_t key)
{
    memo_entry entry = {hash_in(key, (uint32_t)layer_index(a)), 0};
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
        uint64_t loss = hash_in(hash_in(words, lost->tick),
                                hash_bytes((const unsigned char *)name, strlen(name)));
        loss = hash_in(loss, (uint32_t)lost->priority);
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
