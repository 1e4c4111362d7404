/* The processor time and peak memory of loading Gem files, and of refusing hostile ones. */
#include "lodestate.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define SOLDIER "../shared/gem/as2/human_fsm.ext"

static char file[16 << 20];
static size_t file_size, live, peak;

static void add(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    file_size += (size_t)vsnprintf(file + file_size, sizeof file - file_size, format, arguments);
    va_end(arguments);
}

static void *counting_resize(void *user, void *block, size_t old_size, size_t new_size)
{
    (void)user;
    live += new_size - old_size;
    peak = live > peak ? live : peak;
    if (new_size > 0)
        return realloc(block, new_size);
    free(block);
    return NULL;
}

/* Loads the path, or else `file`, and prints the best of the runs. */
static void measure(const char *name, const char *path, int runs)
{
    lode_allocator allocator = {counting_resize, NULL};
    lode_gem_def def = {path, path ? NULL : file, file_size, .reader = lode_file_reader()};
    lode_machine *machine = NULL;
    double best = 1e9;
    for (int run = 0; run < runs; run++) {
        lode_machine_destroy(machine);
        peak = 0;
        clock_t start = clock();
        lode_builder *builder = lode_builder_create(&allocator);
        lode_define_gem(builder, &def);
        lode_builder_finish(builder, &machine);
        lode_builder_destroy(builder);
        double taken = (double)(clock() - start) * 1e3 / CLOCKS_PER_SEC;
        best = taken < best ? taken : best;
    }
    printf("| %s | %.1f | %.1f |", name, best, (double)peak / 1e6);
    if (machine)
        printf(" %.2f | %d | %lu |", (double)live / 1e6,
               (int)lode_machine_count(machine, LODE_STATES),
               (unsigned long)lode_machine_about(machine).edge_count);
    puts("");
    lode_machine_destroy(machine);
    file_size = 0;
}

/* Each copy has as many states, tags and requests as the real soldier, and about as many edges. */
static void generate(int copies)
{
    add("{fsm \"generated\" {Start \"state_0_0\"} {Split 2}\n");
    for (int copy = 0; copy < copies; copy++) {
        for (int i = 0; i < 80; i++)
            add("{Request \"tag_%d_%d\" {priority %d}}\n", copy, i, i);
        for (int i = 0; i < 199; i++) {
            add("{State \"state_%d_%d\"\n", copy, i);
            add("\t{tag \"tag_%d_%d\"}\n\t{tag \"tag_%d_%d\"}\n", copy, i % 90, copy, 90 + i % 3);
            add("\t{to \"state_%d_%d\"}\n", copy, (i + 1) % 199);
            add("\t{from \"state_%d_%d\"}\n", (copy + (i == 0)) % copies, (i * 7 + 3) % 199);
            if (i % 5 == 0)
                add("\t{split \"legs_%d\" \"arms_%d\"}\n", i % 2, i);
            if (i < 10)
                add("\t{fromTagged \"tag_%d_%d\"}\n", copy, 90 + i % 3);
            add("}\n");
        }
    }
    add("{subset \"default\" {disable \"tag_0_1\"}}}\n");
}

static void double_forty_times(const char *body, int repeats)
{
    add("(define \"0\" ");
    for (int i = 0; i < repeats; i++)
        add("%s", body);
    add(")\n");
    for (int i = 0; i < 40; i++)
        add("(define \"%d\" (\"%d\") (\"%d\"))\n", i + 1, i, i);
}

static void measure_refusals(void)
{
    puts("<!-- bench: refusals -->\n| file | ms | MB at the peak |\n|---|---|---|");
    double_forty_times("", 0);
    add("(\"40\")");
    measure("an empty macro, doubled 40 times", NULL, 3);
    double_forty_times("{}", 300);
    add("(\"40\")");
    measure("skipped blocks, doubled 40 times", NULL, 3);
    double_forty_times("{to a}", 100);
    add("{fsm m {State a (\"40\")}}");
    measure("edges, doubled 40 times", NULL, 3);
    add("(define \"m\" (\"m\" args %%0%%0)) (\"m\" args x)");
    measure("an argument that doubles", NULL, 3);
    add("{fsm m {Start s0}");
    for (int i = 0; i < 60000; i++)
        add("{State s%d {tag t} {fromTagged t}}\n", i);
    add("}");
    measure("60,000 states that all say `fromTagged`", NULL, 3);
}

int main(void)
{
    puts("<!-- bench: loading -->\n| machine | ms | MB at the peak | MB kept | states | edges |");
    puts("|---|---|---|---|---|---|");
    FILE *soldier = fopen(SOLDIER, "rb");
    if (soldier) {
        fclose(soldier);
        measure("the real soldier", SOLDIER, 20);
    } else {
        (void)fputs("the real soldier is skipped: " SOLDIER " is absent\n", stderr);
    }
    generate(1);
    measure("generated, of the same size", NULL, 20);
    generate(10);
    measure("generated, 10 times as large", NULL, 20);
    generate(100);
    measure("generated, 100 times as large", NULL, 20);
    puts("");
    measure_refusals();
    return 0;
}
