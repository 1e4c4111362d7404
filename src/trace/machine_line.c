/* A machine's graph, as a trace holds it. */
#include "trace.h"

/* A list that stays empty is left out, so its key is written with its first item. */
typedef struct lazy_list {
    text *out;
    const char *key;
    bool is_open;
} lazy_list;

static text *next_list_item(lazy_list *list)
{
    if (!list->is_open) {
        json_key(list->out, list->key);
        json_open(list->out, '[');
    }
    list->is_open = true;
    return list->out;
}

static void close_lazy_list(const lazy_list *list)
{
    if (list->is_open)
        JSON_LITERAL(list->out, "]");
}

static void write_state_field(text *out, const char *key, const lode_machine *machine, lode_id id)
{
    json_string_field(out, key, id == LODE_NONE ? NULL : name_of(machine, LODE_STATES, id));
}

static void write_rule_object(text *out, const lode_machine *machine, const rule *r)
{
    json_open(out, '{');
    write_state_field(out, "to", machine, r->to);
    json_string_field(out, "when", r->when.test ? r->when.test->source : NULL);
    json_flag_field(out, "when", !r->when.test && guard_exists(&r->when));
    json_seconds_field(out, "after", r->after);
    json_seconds_field(out, "steady", r->steady);
    json_flag_field(out, "finished", r->finished);
    lazy_list unless = {out, "unless", false};
    for (uint32_t i = 0; i < r->unless_count; i++)
        json_string(next_list_item(&unless), name_of(machine, LODE_TAGS, r->unless[i]));
    for (uint32_t i = 0; i < r->unless_dotted_count; i++)
        json_string(next_list_item(&unless), machine->dotted[r->unless_dotted[i]].name);
    close_lazy_list(&unless);
    JSON_LITERAL(out, "}");
}

/* The machine keeps its rules in the order of their states, so `next` goes through them once. */
static void write_rules_field(text *out, const lode_machine *machine, lode_id of, lode_id *next)
{
    lazy_list rules = {out, "rules", false};
    for (; *next < machine->rule_count && machine->rules[*next].state == of; ++*next)
        write_rule_object(next_list_item(&rules), machine, &machine->rules[*next]);
    close_lazy_list(&rules);
}

/* Only the items that name a state are edges of the graph. */
static void write_on_field(text *out, const lode_machine *machine, on_table on)
{
    lazy_list edges = {out, "on", false};
    for (uint32_t i = 0; i < on.count; i++) {
        for (uint32_t j = 0; j < on_entry_size(&on.entries[i]); j++) {
            lode_id to = on_entry_item(&on.entries[i], j).to;
            if (to == LODE_NONE)
                continue;
            json_open(next_list_item(&edges), '{');
            json_string_field(out, "message", machine->messages.names.items[on.entries[i].message]);
            write_state_field(out, "to", machine, to);
            JSON_LITERAL(out, "}");
        }
    }
    close_lazy_list(&edges);
}

static void write_place_fields(recorder *rec, text *out, const lode_machine *machine,
                               lode_place place)
{
    const lode_record_def *def = &rec->def;
    if (place.key != 0 && def->locate && !rec->is_stopped && !rec->has_failed)
        rec->has_failed =
            def->locate(def->user, machine, &place, rec->world->context) == LODE_ERROR;
    if (place.file)
        json_string_field(out, "file", shorten_path(rec, place.file, strlen(place.file)));
    json_integer_field(out, "line", place.line);
}

static void write_graph_fields(text *out, const lode_machine *machine, const state *s)
{
    json_string_field(out, "name", name_of(machine, LODE_STATES, s->id));
    write_state_field(out, "parent", machine, s->parent);
    write_state_field(out, "start", machine, s->start);
    lazy_list tags = {out, "tags", false};
    for (uint32_t i = 0; i < s->tag_count && s->tags[i] < machine->tag_count; i++)
        json_string(next_list_item(&tags), name_of(machine, LODE_TAGS, s->tags[i]));
    close_lazy_list(&tags);
    json_flag_field(out, "final", s->final);
    json_integer_field(out, "priority", s->priority);
    json_seconds_field(out, "seconds", s->seconds);
    write_state_field(out, "transit", machine, s->transit);
    lazy_list targets = {out, "to", false};
    for (uint32_t i = 0; i < s->edge_count; i++)
        json_string(next_list_item(&targets), name_of(machine, LODE_STATES, s->edges[i].to));
    close_lazy_list(&targets);
}

void write_param_value(text *out, const lode_machine *machine, lode_id param, double value)
{
    if (machine->param_is_boolean[param])
        json_boolean(out, value != 0);
    else
        json_number(out, value);
}

static void write_params_field(text *out, const lode_machine *machine)
{
    lazy_list params = {out, "params", false};
    for (lode_id id = 0; id < machine->param_count; id++) {
        json_open(next_list_item(&params), '{');
        json_string_field(out, "name", name_of(machine, LODE_PARAMS, id));
        json_key(out, "value");
        write_param_value(out, machine, id, machine->param_defaults[id]);
        json_flag_field(out, "trigger", is_trigger_param(machine, id));
        JSON_LITERAL(out, "}");
    }
    close_lazy_list(&params);
}

static void write_machine_object(recorder *rec, text *out, const lode_machine *machine)
{
    lode_id next_rule = 0;
    json_open(out, '{');
    json_string_field(out, "name", machine->name);
    write_params_field(out, machine);
    write_rules_field(out, machine, LODE_NONE, &next_rule);
    write_on_field(out, machine, machine->on);
    json_key(out, "states");
    json_open(out, '[');
    for (lode_id id = 0; id < machine->state_count; id++) {
        const state *s = &machine->states[id];
        json_open(out, '{');
        write_graph_fields(out, machine, s);
        write_rules_field(out, machine, id, &next_rule);
        write_on_field(out, machine, s->on);
        write_place_fields(rec, out, machine, s->place);
        JSON_LITERAL(out, "}");
    }
    ASSERT(next_rule == machine->rule_count);
    JSON_LITERAL(out, "]}");
}

uint64_t define_machine(recorder *rec, const agent *a)
{
    memo_entry entry = {hash_in(MACHINE_SEED, a->population->number), 0};
    entry.number = memo_find(&rec->known, entry.key);
    if (entry.number == 0) {
        text json = text_make(&rec->world->allocator);
        write_machine_object(rec, &json, machine_of(a));
        entry.number = define_once(rec, DEFINES_MACHINE, &json);
        memo_keep(&rec->known, &rec->world->allocator, entry);
        text_free(&json);
    }
    return entry.number;
}
