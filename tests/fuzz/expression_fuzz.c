/* Any bytes as an expression: they are refused with a column, or compile to forward jumps that
 * agree with those of their negation. What compiles also goes through the checks' solver. */
#include "machine/machine.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const lode_param_def params[] = {
    {"a", true, 0}, {"b", true, 1}, {"x", false, 0}, {"y", false, 1}};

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
    lode_define_state(builder, &(lode_state_def){.name = "here"});
    lode_define_state(builder, &(lode_state_def){.name = "there"});
    lode_define_rule(builder, &(lode_rule_def){.state = "here", .to = "there", .when = source});
    lode_define_rule(builder, &(lode_rule_def){.state = "there", .to = "here", .when = source});
    for (size_t i = 0; i < COUNT_OF(params); i++)
        lode_define_param(builder, &params[i]);
    lode_machine *machine;
    if (lode_builder_finish(builder, &machine) != LODE_OK) {
        lode_report report = lode_builder_report(builder);
        require(report.count > 0 && strstr(report.items[0].message, " at column "));
    }
    lode_builder_destroy(builder);
    return machine;
}

static bool is_called_never_true(const lode_machine *machine)
{
    const lode_report *report;
    bool found = false;
    require(lode_machine_check(machine, &report) == LODE_OK);
    for (size_t i = 0; i < report->count; i++)
        found |= strcmp(report->items[i].code, "never-true") == 0;
    lode_free(report);
    return found;
}

static void compare_with_negation(const lode_machine *machine, const lode_machine *negated)
{
    static const double numbers[] = {-1, 0, 0.5, 1, 2, 1e300};
    const expression *test = machine->rules[0].when.test;
    bool never_true = is_called_never_true(machine);
    for (int32_t at = 0; at < test->comparison_count; at++)
        for (size_t holds = 0; holds < 2; holds++) {
            int32_t next = test->comparisons[at].next[holds];
            require(next < 0 || (next > at && next < test->comparison_count));
        }
    for (size_t i = 0; i < 4 * 6 * 6; i++) {
        double values[] = {(double)(i & 1), (double)(i >> 1 & 1), numbers[i / 4 % 6],
                           numbers[i / 24]};
        bool holds = expression_holds(test, values);
        require(!(holds && never_true));
        require(!negated || holds != expression_holds(negated->rules[0].when.test, values));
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
