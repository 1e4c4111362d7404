/* A machine's graph, as a trace holds it. */
#include "trace.h"

static void write_state_field(text *out, const char *key, const lode_machine *machine, lode_id id)
{
    json_string_field(out, key, id == LODE_NONE ? NULL : name_of(machine, LODE_STATES, id));
}

/* An expression is its source. NULL is left out, but a constant 0 is not. */
static void write_amount_field(text *out, const char *key, const amount *given)
{
    if (given && given->source) {
        json_string_field(out, key, given->source);
    } else if (given) {
        json_key(out, key);
        json_number(out, given->constant);
    }
}

static void write_time_field(text *out, const char *key, flicks time, const amount *live)
{
    write_amount_field(out, key, live);
    json_seconds_field(out, key, live || time == LODE_NEVER ? 0 : time);
}

static void write_effect_fields(text *out, const move_effects *effects)
{
    if (!effects)
        return;
    write_amount_field(out, "offset", effects->offset);
    write_amount_field(out, "fade", effects->fade);
    json_flag_field(out, "action", effects->action.fn != NULL);
}

/* An expression is its source, and a function is true. */
static void write_when_field(text *out, const expression *test, bool is_function)
{
    json_string_field(out, "when", test ? test->source : NULL);
    json_flag_field(out, "when", !test && is_function);
}

static void write_unless_field(text *out, const lode_machine *machine, const lode_id *tags,
                               uint32_t tag_count, const lode_id *dotted, uint32_t dotted_count)
{
    lazy_list unless = {out, "unless", false};
    for (uint32_t i = 0; i < tag_count; i++)
        json_string(next_list_item(&unless), name_of(machine, LODE_TAGS, tags[i]));
    for (uint32_t i = 0; i < dotted_count; i++)
        json_string(next_list_item(&unless), machine->dotted[dotted[i]].name);
    close_lazy_list(&unless);
}

static void write_rule_object(text *out, const lode_machine *machine, const rule *r)
{
    json_open(out, '{');
    write_state_field(out, "to", machine, r->to);
    write_when_field(out, r->when.test, guard_exists(&r->when));
    write_time_field(out, "after", r->after, r->live_after);
    write_time_field(out, "steady", r->steady, r->live_steady);
    write_amount_field(out, "at", r->at);
    write_amount_field(out, "weight", r->weight);
    write_effect_fields(out, r->effects);
    json_flag_field(out, "finished", r->finished);
    write_unless_field(out, machine, r->unless, r->unless_count, r->unless_dotted,
                       r->unless_dotted_count);
    json_integer_field(out, "priority", r->priority);
    json_flag_field(out, "restart", r->restart);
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

static void write_on_field(text *out, const lode_machine *machine, on_table on)
{
    lazy_list items = {out, "on", false};
    for (uint32_t i = 0; i < on.count; i++) {
        for (uint32_t j = 0; j < on.entries[i].item_count; j++) {
            const on_item *item = &on.entries[i].items[j];
            json_open(next_list_item(&items), '{');
            json_string_field(out, "message", machine->messages.names.items[on.entries[i].message]);
            write_state_field(out, "to", machine, item->to);
            json_flag_field(out, "function", item->handler.fn != NULL);
            json_flag_field(out, "table", item->is_table);
            write_when_field(out, item->test, item->when_fn.fn != NULL);
            write_unless_field(out, machine, item->unless, item->unless_count, item->unless_dotted,
                               item->unless_dotted_count);
            json_integer_field(out, "priority", item->priority);
            json_flag_field(out, "force", item->force);
            write_effect_fields(out, item->effects);
            JSON_LITERAL(out, "}");
        }
    }
    close_lazy_list(&items);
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

static void write_edge_fields(text *out, const lode_machine *machine, const state *s)
{
    lazy_list targets = {out, "to", false}, origins = {out, "via", false};
    bool are_written = true;
    for (uint32_t i = 0; i < s->edge_count; i++) {
        json_string(next_list_item(&targets), name_of(machine, LODE_STATES, s->edges[i].to));
        are_written &= s->edges[i].kind == LODE_EDGE_TO || s->edges[i].kind == LODE_EDGE_FROM;
    }
    close_lazy_list(&targets);
    for (uint32_t i = 0; !are_written && i < s->edge_count; i++) {
        if (s->edges[i].kind == LODE_EDGE_FROM_TAGGED)
            json_string(next_list_item(&origins), name_of(machine, LODE_TAGS, s->edges[i].tag));
        else
            json_boolean(next_list_item(&origins), s->edges[i].kind == LODE_EDGE_TRANSIT);
    }
    close_lazy_list(&origins);
}

static void write_timeline_fields(text *out, const lode_machine *machine, const state *s)
{
    lazy_list cues = {out, "cues", false}, windows = {out, "windows", false};
    for (uint32_t i = 0; i < s->cue_count; i++) {
        if (s->cues[i].live_time)
            json_string(next_list_item(&cues), s->cues[i].live_time->source);
        else
            json_seconds(next_list_item(&cues), s->cues[i].time);
    }
    close_lazy_list(&cues);
    for (uint32_t i = 0; i < s->window_count; i++) {
        json_open(next_list_item(&windows), '{');
        json_string_field(out, "tag", name_of(machine, LODE_TAGS, s->windows[i].tag));
        write_time_field(out, "from", s->windows[i].from, s->windows[i].live_from);
        write_time_field(out, "to", s->windows[i].to, s->windows[i].live_to);
        JSON_LITERAL(out, "}");
    }
    close_lazy_list(&windows);
}

static void write_playback_fields(text *out, const state *s)
{
    static const char *const steps[] = {NULL, "link", "call", "wait"};
    write_amount_field(out, "speed", s->speed);
    write_amount_field(out, "fade", s->fade);
    json_flag_field(out, "loop", s->loop);
    json_flag_field(out, "resume", s->resume);
    json_string_field(out, "step", steps[s->step]);
    lazy_list deferred = {out, "defer", false};
    for (uint32_t i = 0; i < s->defer_count; i++)
        json_string(next_list_item(&deferred), s->deferred_names[i]);
    close_lazy_list(&deferred);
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
    write_time_field(out, "seconds", s->seconds, s->live_seconds);
    write_state_field(out, "transit", machine, s->transit);
    json_flag_field(out, "history", s->history_slot != LODE_NONE);
    write_when_field(out, s->when.test, guard_exists(&s->when));
    lazy_list conditions = {out, "condition", false};
    for (uint32_t i = 0; i < s->condition_count; i++)
        json_string(next_list_item(&conditions), name_of(machine, LODE_REQUESTS, s->conditions[i]));
    close_lazy_list(&conditions);
    write_edge_fields(out, machine, s);
    write_timeline_fields(out, machine, s);
    write_playback_fields(out, s);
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
        bool is_trigger = is_trigger_param(machine, id);
        json_flag_field(out, "trigger", is_trigger);
        json_flag_field(out, "cooldown",
                        is_trigger && machine->triggers[machine->trigger_slots[id]].is_cooldown);
        JSON_LITERAL(out, "}");
    }
    close_lazy_list(&params);
}

static uint64_t number_machine(recorder *rec, const lode_machine *machine, uint64_t key);

static void write_layers_field(recorder *rec, text *out, const lode_machine *machine,
                               layer_list listed, uint64_t key)
{
    lazy_list layers = {out, "layers", false};
    for (uint32_t i = 0; i < listed.count; i++) {
        const layer_entry *layer = &machine->layers[listed.items[i]];
        uint64_t number =
            number_machine(rec, layer->machine, hash_add(key, (uint32_t)listed.items[i]));
        json_open(next_list_item(&layers), '{');
        json_string_field(out, "name", layer->name);
        json_integer_field(out, "machine", (int64_t)number);
        JSON_LITERAL(out, "}");
    }
    close_lazy_list(&layers);
}

static void write_machine_object(recorder *rec, text *out, const lode_machine *machine,
                                 uint64_t key)
{
    lode_id next_rule = 0;
    json_open(out, '{');
    json_string_field(out, "name", machine->name);
    write_state_field(out, "start", machine, machine->start);
    write_amount_field(out, "speed", machine->speed);
    write_params_field(out, machine);
    write_layers_field(rec, out, machine, machine->own_layers, key);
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
        write_layers_field(rec, out, machine, s->layers, key);
        write_place_fields(rec, out, machine, s->place);
        JSON_LITERAL(out, "}");
    }
    ASSERT(next_rule == machine->rule_count);
    JSON_LITERAL(out, "]}");
}

/* The lines of its layers' machines come before its own. */
static uint64_t number_machine(recorder *rec, const lode_machine *machine, uint64_t key)
{
    memo_entry entry = {key, 0};
    entry.number = memo_find(&rec->known, entry.key);
    if (entry.number == 0) {
        text json = text_make(&rec->world->allocator);
        write_machine_object(rec, &json, machine, key);
        entry.number = define_once(rec, DEFINES_MACHINE, &json);
        memo_keep(&rec->known, &rec->world->allocator, entry);
        text_free(&json);
    }
    return entry.number;
}

uint64_t define_machine(recorder *rec, const agent *a)
{
    return number_machine(rec, machine_of(a), hash_add(MACHINE_SEED, a->population->number));
}
