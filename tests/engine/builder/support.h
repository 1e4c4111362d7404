/* Short ways to define a machine and to read what is said of it. Each definition gets the next
 * line of "test.lua" as its place. */
#ifndef GRAPH_SUPPORT_H
#define GRAPH_SUPPORT_H

#include "lodestate.h"

#include "../run_case.h"

#include <check.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static lode_builder *builder;
static lode_machine *machine;
static lode_place here;
static char said[1 << 16];

#define DEFINE(what, ...)                                                                          \
    (here.line++, lode_builder_at(builder, &here),                                                 \
     lode_define_##what(builder, &(lode_##what##_def){__VA_ARGS__}))
#define START(...) DEFINE(machine, .start = __VA_ARGS__)
#define STATE(...) DEFINE(state, .name = __VA_ARGS__)
#define REQUEST(...) DEFINE(request, .name = __VA_ARGS__)
#define SUBSET(...) DEFINE(subset, .name = __VA_ARGS__)
#define RULE(from, ...) DEFINE(rule, .state = from, .to = __VA_ARGS__)
#define ON(owner, ...) DEFINE(on, .state = owner, .message = __VA_ARGS__)
#define NUMBER(called) DEFINE(param, .name = called)
#define BOOLEAN(called) DEFINE(param, .name = called, .is_boolean = true)
#define TRIGGER(called, length) DEFINE(param, .name = called, .is_trigger = true, .seconds = length)
#define ITEM(owner, ...) DEFINE(on_item, .state = owner, .message = __VA_ARGS__)
#define CUE(owner, time) DEFINE(cue, .state = owner, .seconds = time, .handler = HANDLER)
#define WINDOW(...) DEFINE(window, __VA_ARGS__)
#define LAYER(owner, ...) DEFINE(layer, .state = owner, .machine = __VA_ARGS__)
#define RENAMED(what, ...) DEFINE(renamed, LODE_RENAMED_##what, __VA_ARGS__)
#define LIST LODE_NAMES
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

static inline lode_answer do_nothing(const lode_call *call)
{
    (void)call;
    return LODE_NO;
}

#define HANDLER ((lode_handler){do_nothing, NULL})

static inline void close_builder(void)
{
    lode_machine_destroy(machine);
    lode_builder_destroy(builder);
    machine = NULL;
    builder = NULL;
}

static inline void open_builder_with(const lode_allocator *allocator)
{
    close_builder();
    builder = lode_builder_create(allocator);
    here = (lode_place){.file = "test.lua"};
}

static inline void open_builder(void)
{
    open_builder_with(NULL);
}

static inline void say(const char *format, ...)
{
    size_t used = strlen(said);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(said + used, sizeof said - used, format, arguments);
    va_end(arguments);
}

/* "line: message", one a line. */
static inline const char *messages_of(lode_report report)
{
    said[0] = '\0';
    for (size_t i = 0; i < report.count; i++)
        say("%u: %s\n", (unsigned)report.items[i].place.line, report.items[i].message);
    return said;
}

static inline void build(void)
{
    lode_status status = lode_builder_finish(builder, &machine);
    ck_assert_msg(status == LODE_OK, "%.2000s", messages_of(lode_builder_report(builder)));
}

static inline const char *refusal(lode_status expected)
{
    ck_assert_int_eq(lode_builder_finish(builder, &machine), expected);
    ck_assert_ptr_null(machine);
    return messages_of(lode_builder_report(builder));
}

/* "code:subject " for each finding of the check, or with `in_words` their messages. */
static inline const char *checked(bool in_words)
{
    const lode_report *report;
    if (!machine)
        build();
    ck_assert_int_eq(lode_machine_check(machine, &report), LODE_OK);
    said[0] = '\0';
    for (size_t i = 0; i < report->count; i++) {
        ck_assert(!report->items[i].is_error);
        say("%s:%s ", report->items[i].code, report->items[i].subject);
    }
    if (in_words)
        messages_of(*report);
    lode_free(report);
    return said;
}

#define FINDS(expected) ck_assert_str_eq(checked(false), expected)
#define SAYS(expected) ck_assert_str_eq(checked(true), expected)

/* Good until the fourth call after it. */
static inline const char *numbered(const char *prefix, int number)
{
    static char names[4][32];
    static int next;
    char *name = names[next++ % 4];
    (void)snprintf(name, sizeof names[0], "%s%d", prefix, number);
    return name;
}

static inline lode_id state_id(const char *name)
{
    return lode_machine_find(machine, LODE_STATES, name);
}

static inline TCase *builder_case(void)
{
    TCase *tests = tcase_create("graph");
    tcase_add_checked_fixture(tests, open_builder, close_builder);
    tcase_set_timeout(tests, 0);
    return tests;
}

#endif
