/* Any bytes as an expression: they are refused with a column, or compile to forward jumps that
 * agree with those of their negation. What compiles also goes through the checks' solver. */
#include "machine/expressions.c" /* the library does not export it */
#include "machine/machine.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const lode_param_def params[] = {
    {"a", true, 0}, {"b", true, 1}, {"x", false, 0}, {"y", false, 1}, {"go", true, 0, true, 1}};

static void require(bool holds)
{
    if (!holds)
        abort();
}

/* Both states have the rule, so the checks ask whether it can be true. */
static lode_machine *machine_with(const char *source)
{
    lode_builder *builder = lode_builder_create(NULL);
    lode_define_machine(builder, &(lode_machine_def){.start = "here"});
    lode_define_state(builder, &(lode_state_def){.name = "here", .tags = LODE_NAMES("t")});
    lode_define_state(builder, &(lode_state_def){.name = "there"});
    lode_define_rule(builder, &(lode_rule_def){.state = "here", .to = "there", .when = source});
    lode_define_rule(builder, &(lode_rule_def){.state = "there", .to = "here", .when = source});
    for (size_t i = 0; i < COUNT_OF(params); i++)
        lode_define_param(builder, &params[i]);
    lode_machine *machine;
    if (lode_builder_finish(builder, &machine) != LODE_OK) {
        lode_report report = lode_builder_report(builder);
        require(report.count > 0 && (strstr(report.items[0].message, " at column ") ||
                                     strncmp(report.items[0].code, "unknown-", 8) == 0));
    }
    lode_builder_destroy(builder);
    return machine;
}

static bool is_called_never_true(const lode_machine *machine, const char *state_name)
{
    const lode_report *report;
    bool found = false;
    require(lode_machine_check(machine, &report) == LODE_OK);
    for (size_t i = 0; i < report->count; i++)
        found |= strcmp(report->items[i].code, "never-true") == 0 &&
                 strcmp(report->items[i].subject, state_name) == 0;
    lode_free(report);
    return found;
}

/* `user` is the state that the agent is in. It has the tag t in the first, and has no layers. */
static double answer(const void *user, const operation *question)
{
    return question->kind != PUSH_DOTTED && question->id == *(const lode_id *)user;
}

static bool rule_holds(const lode_machine *machine, lode_id in, const double *values)
{
    return any_expression_holds(machine->rules[in].when.test, values, answer, &in);
}

static void require_forward_jumps(const expression *test)
{
    int32_t count = test->extended ? test->extended->comparison_count : test->comparison_count;
    for (int32_t at = 0; at < count; at++) {
        const int32_t *next =
            test->extended ? test->extended->comparisons[at].next : test->comparisons[at].next;
        for (size_t holds = 0; holds < 2; holds++)
            require(next[holds] < 0 || (next[holds] > at && next[holds] < count));
    }
}

static void compare_with_negation(const lode_machine *machine, const lode_machine *negated)
{
    static const double numbers[] = {-1, 0, 0.5, 1, 2, 1e300};
    bool never_true[] = {is_called_never_true(machine, "here"),
                         is_called_never_true(machine, "there")};
    require_forward_jumps(machine->rules[0].when.test);
    for (size_t i = 0; i < 16 * 6 * 6; i++) {
        lode_id in = (lode_id)(i >> 3 & 1);
        double values[] = {(double)(i & 1), (double)(i >> 1 & 1), numbers[i / 16 % 6],
                           numbers[i / 96], (double)(i >> 2 & 1)};
        bool holds = rule_holds(machine, in, values);
        require(!(holds && never_true[in]));
        require(!negated || holds != rule_holds(negated, in, values));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *source = calloc(size + 1, 1), *negation = malloc(size + 16);
    require(source && negation);
    memcpy(source, bytes, size);
    (void)snprintf(negation, size + 16, "not (%s\n)", source);
    lode_machine *machine = machine_with(source);
    if (machine) {
        /* The negation may be over the limit of nesting. */
        lode_machine *negated = machine_with(negation);
        compare_with_negation(machine, negated);
        lode_machine_destroy(negated);
    }
    lode_machine_destroy(machine);
    free(source);
    free(negation);
    return 0;
}
