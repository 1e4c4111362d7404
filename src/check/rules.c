/* Finds rules that can never fire, and pairs of rules that throw an agent to and fro. */
#include "check.h"

typedef struct rule_survey {
    checker *check;
    const lode_machine *machine;
    double *values; /* the solver's */
    bool *settled;  /* for each rule: nothing more is to be said of it */
    bool *held;     /* for each tag: some request can hold it */
    bool *open;     /* for each state: admissible in every subset, whatever is requested */
} rule_survey;

static bool begin_rule_survey(rule_survey *survey, checker *check)
{
    const lode_machine *machine = survey->machine = check->machine;
    size_t states = (size_t)machine->state_count;
    survey->check = check;
    survey->values = ARENA_NEW(&check->scratch, double, (size_t)machine->param_count);
    survey->settled = ARENA_NEW(&check->scratch, bool, (size_t)machine->rule_count);
    survey->held = ARENA_NEW(&check->scratch, bool, (size_t)machine->tag_count + states);
    survey->open = ARENA_NEW(&check->scratch, bool, states);
    if (check->scratch.failed)
        return false;
    for (const request *r = machine->requests; r < machine->requests + machine->request_count; r++)
        if (r->tag != LODE_NONE && (r->kind == LODE_JOB || r->kind == LODE_STATE))
            survey->held[r->tag] = true;
    for (lode_id id = 0; id < machine->state_count; id++) {
        lode_id leaf = certain_leaf(machine, id);
        survey->open[id] = leaf != LODE_NONE && machine->states[leaf].is_open;
    }
    return true;
}

static site finding_at_rule(const checker *check, const rule *each)
{
    site at = site_of(&each->place, "state", NULL, "rule");
    at.number = each->number;
    if (each->state != LODE_NONE)
        at.name = name_of(check->machine, LODE_STATES, each->state);
    return at;
}

/* A rule has no name. Its state's stands for it, and for an any-state rule its target's. */
static void end_rule_finding(checker *check, const rule *each, const char *code)
{
    lode_id subject = each->state == LODE_NONE ? each->to : each->state;
    finding_end(check, finding_at_rule(check, each), code,
                name_of(check->machine, LODE_STATES, subject));
}

static void mention_rule(checker *check, const rule *other, const rule *beside)
{
    text_add(&check->message, "%srule %lu",
             other->state == LODE_NONE && beside->state != LODE_NONE ? "the machine's " : "",
             (unsigned long)other->number);
    if (other->state == LODE_NONE || other->state == beside->state)
        return;
    text_add(&check->message, " of ");
    text_add_name(&check->message, name_of(check->machine, LODE_STATES, other->state));
}

/* ---- Rules that never fire ---- */

/* The depth of the state whose time a rule's `after` counts. */
static size_t rule_clock_depth(const lode_machine *machine, const rule *each, const state *leaf)
{
    return each->state == LODE_NONE ? leaf->depth : machine->states[each->state].depth;
}

static bool rule_is_due_first(const lode_machine *machine, const rule *first, const rule *second,
                              const state *leaf)
{
    bool older_clock =
        rule_clock_depth(machine, first, leaf) <= rule_clock_depth(machine, second, leaf);
    /* Two timers run together only if the same test starts them, and the same move stops them. */
    bool same_timer =
        first->state == leaf->id && second->state == leaf->id &&
        first->when.function == second->when.function &&
        (!first->when.test ||
         (second->when.test && strcmp(first->when.test->source, second->when.test->source) == 0));
    return (first->after == 0 || (older_clock && first->after <= second->after)) &&
           (first->steady == 0 || (same_timer && first->steady <= second->steady)) &&
           (!first->finished || second->finished);
}

/* Whether the first rule's target is within reach whenever the second's is. */
static bool rule_target_is_as_free(const rule_survey *survey, const rule *first, const rule *second,
                                   const state *leaf)
{
    const lode_machine *machine = survey->machine;
    if (first->to == second->to)
        return true;
    if (!survey->open[first->to] || !check_affords(survey->check, leaf->tag_count))
        return false;
    const state *first_leaf = &machine->states[machine->states[first->to].start_leaf];
    lode_id second_leaf = certain_leaf(machine, second->to);
    for (const lode_id *tag = leaf->tags; tag < leaf->tags + leaf->tag_count; tag++)
        if (survey->held[*tag] && !has_tag(machine, first_leaf, *tag) &&
            (second_leaf == LODE_NONE || has_tag(machine, &machine->states[second_leaf], *tag)))
            return false;
    return true;
}

/* Whether, given its expression, the first rule fires whenever the second would. */
static bool rule_can_shadow(const rule_survey *survey, const rule *first, const rule *second,
                            const state *leaf)
{
    return (first->when.function == LODE_NONE || first->when.function == second->when.function) &&
           rule_applies_in(survey->machine, first, leaf) &&
           rule_is_due_first(survey->machine, first, second, leaf) &&
           rule_target_is_as_free(survey, first, second, leaf);
}

typedef struct rule_shadow {
    const rule *by; /* the last of the rules that leave it nothing; NULL if it can fire */
    bool alone;
} rule_shadow;

static bool goals_are_impossible(const rule_survey *survey, const solver_goals *goals)
{
    return solver_search(survey->check, goals, survey->values) == SOLVER_IMPOSSIBLE;
}

static rule_shadow find_rule_shadow(const rule_survey *survey, const state *leaf, size_t rank)
{
    const rule *second = leaf->rules[rank];
    rule_shadow shadow = {NULL, true}, none = {NULL, false};
    solver_goals own = ZEROED;
    if (second->when.test)
        solver_want(&own, second->when.test, true);
    solver_goals all = own;
    for (size_t i = 0; i < rank && check_affords(survey->check, 4); i++) {
        if (!rule_can_shadow(survey, leaf->rules[i], second, leaf))
            continue;
        shadow.by = leaf->rules[i];
        if (!shadow.by->when.test)
            return shadow;
        solver_want(&own, shadow.by->when.test, false);
        if (goals_are_impossible(survey, &own))
            return shadow;
        own.count--;
        solver_want(&all, shadow.by->when.test, false);
    }
    shadow.alone = false;
    return goals_are_impossible(survey, &all) ? shadow : none;
}

static void check_rule_can_be_true(rule_survey *survey, const rule *each)
{
    solver_goals goals = ZEROED;
    solver_want(&goals, each->when.test, true);
    if (!goals_are_impossible(survey, &goals))
        return;
    text *message = finding_begin(survey->check, finding_at_rule(survey->check, each));
    text_add_name(message, each->when.test->source);
    text_add(message, " is never true");
    end_rule_finding(survey->check, each, "never-true");
    survey->settled[each - survey->machine->rules] = true;
}

static void report_shadowed_rule(checker *check, const rule *each, rule_shadow shadow)
{
    text *message = finding_begin(check, finding_at_rule(check, each));
    text_add(message, "never fires, because ");
    mention_rule(check, shadow.by, each);
    text_add(message, "%s always fires first", shadow.alone ? "" : " or an earlier one");
    end_rule_finding(check, each, "shadowed");
}

/* A rule is shadowed if it is so in every leaf where it applies. */
void check_shadowed_rules(checker *check)
{
    const lode_machine *machine = check->machine;
    rule_survey survey;
    rule_shadow *shadows = ARENA_NEW(&check->scratch, rule_shadow, (size_t)machine->rule_count);
    if (!begin_rule_survey(&survey, check))
        return;
    for (lode_id id = 0; id < machine->rule_count; id++)
        if (machine->rules[id].when.test)
            check_rule_can_be_true(&survey, &machine->rules[id]);
    for (const state *s = machine->states; s < machine->states + machine->state_count; s++) {
        for (size_t rank = 0; rank < s->rule_count; rank++) {
            size_t id = (size_t)(s->rules[rank] - machine->rules);
            if (survey.settled[id] || !rule_applies_in(machine, s->rules[rank], s))
                continue;
            shadows[id] = find_rule_shadow(&survey, s, rank);
            survey.settled[id] = !shadows[id].by;
        }
    }
    for (lode_id id = 0; id < machine->rule_count; id++)
        if (shadows[id].by)
            report_shadowed_rule(check, &machine->rules[id], shadows[id]);
}

/* ---- Oscillation ---- */

static bool rule_is_threshold(const lode_machine *machine, const rule *each, const state *leaf)
{
    return each->when.test && each->when.test->first >= 0 && rule_applies_in(machine, each, leaf) &&
           rule_needs_no_time(machine, each, leaf);
}

static bool rule_returns_to(const lode_machine *machine, const rule *each, const state *leaf)
{
    lode_id certain = certain_leaf(machine, each->to);
    return certain == LODE_NONE ? encloses(&machine->states[each->to], leaf) : certain == leaf->id;
}

static bool expression_names(const expression *test, lode_id param)
{
    for (size_t i = 0; i < test->param_count; i++)
        if (test->params[i] == param)
            return true;
    return false;
}

/* Unrelated flags, such as `moving` and `stopped`, are usually kept apart by the game. */
static bool tests_may_overlap(const lode_machine *machine, const expression *a, const expression *b)
{
    for (size_t i = 0; i < a->param_count; i++)
        if (!machine->param_is_boolean[a->params[i]] || expression_names(b, a->params[i]))
            return true;
    for (size_t i = 0; i < b->param_count; i++)
        if (!machine->param_is_boolean[b->params[i]])
            return true;
    return false;
}

/* Adds what it takes for the rule to win in the leaf. False if that is out of the question. */
static bool want_rule_to_win(const rule_survey *survey, solver_goals *goals, const state *leaf,
                             const rule *winner)
{
    for (const rule *const *each = leaf->rules; *each != winner; each++) {
        const guard *when = &(*each)->when;
        if (!check_affords(survey->check, 4))
            return false;
        if (when->function != LODE_NONE || !rule_applies_in(survey->machine, *each, leaf) ||
            !rule_needs_no_time(survey->machine, *each, leaf) || !survey->open[(*each)->to])
            continue;
        if (!when->test || !solver_want(goals, when->test, false))
            return false;
    }
    return solver_want(goals, winner->when.test, true);
}

static void mention_values(const rule_survey *survey, const expression *test,
                           const expression *told)
{
    for (size_t i = 0; i < test->param_count; i++) {
        lode_id param = test->params[i];
        double value = survey->values[param];
        if (told && expression_names(told, param))
            continue;
        text_add(&survey->check->message, "%s%s = ", told || i > 0 ? ", " : "",
                 name_of(survey->machine, LODE_PARAMS, param));
        if (survey->machine->param_is_boolean[param])
            text_add(&survey->check->message, "%s", value != 0 ? "true" : "false");
        else
            text_add(&survey->check->message, "%s", number_format(value).digits);
    }
}

static void report_oscillation(rule_survey *survey, const rule *there, const rule *back,
                               const state *home, const state *away)
{
    checker *check = survey->check;
    text *message = finding_begin(check, finding_at_rule(check, there));
    text_add(message, "it and ");
    mention_rule(check, back, there);
    text_add(message, " are both true at ");
    mention_values(survey, there->when.test, NULL);
    mention_values(survey, back->when.test, there->when.test);
    text_add(message, ", so the agent oscillates between ");
    finding_list(check, name_of(survey->machine, LODE_STATES, home->id), 0, 2);
    finding_list(check, name_of(survey->machine, LODE_STATES, away->id), 1, 2);
    end_rule_finding(check, there, "oscillation");
    survey->settled[there - survey->machine->rules] = true;
    survey->settled[back - survey->machine->rules] = true;
}

static void find_way_back(rule_survey *survey, const rule *there, const state *home,
                          const state *away)
{
    const lode_machine *machine = survey->machine;
    for (size_t i = 0; i < away->rule_count && check_affords(survey->check, 2); i++) {
        const rule *back = away->rules[i];
        if (!rule_returns_to(machine, back, home) || !rule_is_threshold(machine, back, away) ||
            !check_affords(survey->check, (uint64_t)there->when.test->param_count *
                                              back->when.test->param_count) ||
            !tests_may_overlap(machine, there->when.test, back->when.test))
            continue;
        solver_goals goals = ZEROED;
        if (want_rule_to_win(survey, &goals, home, there) &&
            want_rule_to_win(survey, &goals, away, back) &&
            solver_search(survey->check, &goals, survey->values) == SOLVER_FOUND) {
            report_oscillation(survey, there, back, home, away);
            return;
        }
    }
}

void check_oscillation(checker *check)
{
    const lode_machine *machine = check->machine;
    rule_survey survey;
    if (!begin_rule_survey(&survey, check))
        return;
    for (const state *s = machine->states; s < machine->states + machine->state_count; s++) {
        for (size_t i = 0; i < s->rule_count && !s->gated; i++) {
            const rule *there = s->rules[i];
            lode_id away = certain_leaf(machine, there->to);
            if (away != LODE_NONE && away != s->id && !machine->states[away].gated &&
                !survey.settled[there - machine->rules] && rule_is_threshold(machine, there, s))
                find_way_back(&survey, there, s, &machine->states[away]);
        }
    }
}
