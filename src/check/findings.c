/* What every check uses: its budget, its layer, the codes and the wording of findings. */
#include "check.h"

/* docs/checks.md and docs/gem.md explain each one. */
static const char *const warning_codes[] = {
    /* The checks. */
    "after-end", "cut-short", "dead-end", "early-exit", "forbidden-transit", "incomplete",
    "instant-cycle", "near-miss", "never-taken", "never-true", "no-length", "not-final",
    "open-name", "oscillation", "run-restarts", "shadowed", "unreachable", "unserved",
    "unserved-in-subset",
    /* The builder. */
    "too-many", "unknown-request", "unknown-tag",
    /* The Lua module. */
    "unnamed-step",
    /* The Gem loader. */
    "comma", "comment", "duplicate", "file", "late-tag", "limit", "missing-argument", "outside-fsm",
    "split", "syntax", "unknown-keyword", "unknown-macro", "unknown-switch", "untagged",
    "unused-overlay"};

const char *lode_warning_code(size_t index)
{
    return index < COUNT_OF(warning_codes) ? warning_codes[index] : NULL;
}

static bool is_warning_code(const char *code)
{
    for (size_t i = 0; i < COUNT_OF(warning_codes); i++)
        if (strcmp(warning_codes[i], code) == 0)
            return true;
    return false;
}

enum { MOST_FINDINGS = 10000, MOST_LISTED_NAMES = 3 };

bool check_affords(checker *check, uint64_t steps)
{
    bool affords = steps <= check->steps_left;
    check->steps_left = affords ? check->steps_left - steps : 0;
    check->incomplete |= !affords;
    return affords;
}

void check_select_layer(checker *check, lode_id layer)
{
    check->layer = layer;
    check->machine = layer_machine(check->outer, layer);
    check->is_layer = layer != LODE_NONE || check->outer->spawn_error;
}

bool is_first_use_of_machine(const lode_machine *outer, lode_id layer)
{
    for (lode_id earlier = 0; earlier < layer; earlier++)
        if (outer->layers[earlier].machine == outer->layers[layer].machine)
            return false;
    return true;
}

static void mention_layer(checker *check)
{
    if (check->layer == LODE_NONE)
        return;
    text_add(&check->message, "layer ");
    text_add_name(&check->message, check->outer->layers[check->layer].name);
    text_add(&check->message, ": ");
}

text *finding_begin(checker *check, site at)
{
    mention_layer(check);
    text_add_site(&check->message, at);
    return &check->message;
}

/* Keeps a copy of the finding, with the message that has been written. */
static void record_finding(checker *check, lode_diagnostic found)
{
    found.code = arena_string(check->storage, found.code);
    found.subject = arena_string(check->storage, found.subject);
    found.message = text_keep(&check->message, check->storage);
    found.place = place_keep(&found.place, &check->place_strings, check->storage);
    if (check->layer != LODE_NONE)
        found.machine = check->machine;
    if (!ARRAY_PUSH(&check->scratch.allocator, check->findings, found))
        check->scratch.failed = true;
}

static void record_within_limit(checker *check, lode_diagnostic found)
{
    if (check->findings.count < MOST_FINDINGS) {
        record_finding(check, found);
    } else {
        check->message.bytes.count = 0;
        check->incomplete = true;
    }
}

static lode_diagnostic finding_of(const lode_place *place, const char *code, const char *subject)
{
    ASSERT(is_warning_code(code));
    lode_diagnostic found = ZEROED;
    found.code = code;
    found.subject = subject;
    found.place = *place;
    return found;
}

void finding_end(checker *check, site at, const char *code, const char *subject)
{
    record_within_limit(check, finding_of(at.place, code, subject));
}

void report_incomplete(checker *check)
{
    text_add(&check->message, "the machine is too large to check in full: findings may be missing");
    record_finding(check, finding_of(&check->machine->place, "incomplete", ""));
}

/* ---- Parts of messages ---- */

site finding_at_state(const checker *check, lode_id id, const char *field)
{
    return site_of(&check->machine->states[id].place, "state",
                   name_of(check->machine, LODE_STATES, id), field);
}

void finding_list(checker *check, const char *name, size_t index, size_t count)
{
    if (index < MOST_LISTED_NAMES) {
        text_add(&check->message, "%s", index == 0 ? "" : index + 1 == count ? " and " : ", ");
        text_add_name(&check->message, name);
    } else if (index == MOST_LISTED_NAMES) {
        text_add(&check->message, " and %lu more", (unsigned long)(count - index));
    }
}

site finding_at_rule(const checker *check, const rule *each)
{
    site at = site_of(&each->place, "state", NULL, "rule");
    at.number = each->number;
    if (each->state != LODE_NONE)
        at.name = name_of(check->machine, LODE_STATES, each->state);
    return at;
}

/* A rule has no name. Its state's stands for it, and for an any-state rule its target's. */
void end_rule_finding(checker *check, const rule *each, const char *code)
{
    lode_id subject = each->state == LODE_NONE ? each->to : each->state;
    finding_end(check, finding_at_rule(check, each), code,
                name_of(check->machine, LODE_STATES, subject));
}

void mention_rule(checker *check, const rule *other, const rule *beside)
{
    text_add(&check->message, "%srule %lu",
             other->state == LODE_NONE && beside->state != LODE_NONE ? "the machine's " : "",
             (unsigned long)other->number);
    if (other->state == LODE_NONE || other->state == beside->state)
        return;
    text_add(&check->message, " of ");
    text_add_name(&check->message, name_of(check->machine, LODE_STATES, other->state));
}

/* ---- From building ---- */

static bool findings_agree(const lode_diagnostic *a, const lode_diagnostic *b)
{
    bool is_same_place = a->place.line > 0 && a->place.line == b->place.line &&
                         a->place.column == b->place.column && a->place.file == b->place.file;
    return (*a->subject || is_same_place) && strcmp(a->subject, b->subject) == 0 &&
           strcmp(a->code, b->code) == 0;
}

/* One misspelt name, or one line of a macro, is one finding, however often it is used. The builder
 * keeps few findings. */
void repeat_build_findings(checker *check)
{
    lode_report report = check->machine->warnings;
    bool *told = ARENA_NEW(&check->scratch, bool, report.count);
    for (size_t i = 0; told && i < report.count; i++) {
        const lode_diagnostic *first = &report.items[i];
        unsigned long repeats = 0;
        if (told[i])
            continue;
        for (size_t later = i + 1; later < report.count; later++) {
            bool is_repeat = findings_agree(first, &report.items[later]);
            told[later] |= is_repeat;
            repeats += is_repeat;
        }
        mention_layer(check);
        text_add(&check->message, "%s", first->message);
        if (repeats > 0)
            text_add(&check->message, ", and in %lu more place%s", repeats, repeats > 1 ? "s" : "");
        record_within_limit(check, *first);
    }
}

void report_open_names(checker *check)
{
    lode_report names = check->outer->open_names;
    for (size_t i = 0; i < names.count; i++) {
        const lode_diagnostic *open = &names.items[i];
        lode_diagnostic found = finding_of(&open->place, "open-name", open->subject);
        found.machine = open->machine;
        text_add(&check->message, "%s", open->message);
        record_within_limit(check, found);
    }
}
