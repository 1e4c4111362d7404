/* Expressions: their meaning, their mistakes, and what the checks can prove of them. */
#include "machine/expressions.c" /* the library does not export it */
#include "machine/machine.h"

#include "support.h"

#include <locale.h>

static void define_rule_with(const char *source)
{
    open_builder();
    START("s");
    STATE("s", .tags = LIST("t", "u"));
    BOOLEAN("a");
    BOOLEAN("b");
    NUMBER("x");
    NUMBER("y");
    NUMBER("speed");
    NUMBER("Größe_2");
    RULE("s", "s", .when = source, .after = 1);
}

/* The agent is in s, and has t but not u. */
static double answer(const void *user, const operation *question)
{
    (void)user;
    return question->id == 0;
}

/* With a = true, b = false, x = 1.5, y = -2, speed = -0. */
static bool holds(const char *source)
{
    define_rule_with(source);
    build();
    return any_expression_holds(machine->rules[0].when.test, (double[]){1, 0, 1.5, -2, -0.0, 3},
                                answer, NULL);
}

static const char *mistake_in(const char *source, lode_status status)
{
    define_rule_with(source);
    return refusal(status) + strlen("9: state \"s\", rule 1: ");
}

START_TEST(expressions_have_luas_syntax_and_precedence)
{
    ck_assert(holds("a or b and b") && !holds("(a or b) and b"));
    ck_assert(holds("not b == a") && holds("x > 1 == a") && holds("b ~= true"));
    ck_assert(holds("x==1.5 and y==-2 and y==- 2") && holds("1<x and 2>=x and 1<2"));
    ck_assert(holds("x == 15e-1 and x == .15E+1 and x == 0x1.8p0 and x < 0XA and x == 0x3p-1"));
    ck_assert(holds("\ta -- or so\r\n and Größe_2 == 3. --1"));
}
END_TEST

START_TEST(arithmetic_has_luas_precedence)
{
    ck_assert(holds("1 + 2 * 3 == 7 and (1 + 2) * 3 == 9 and 8 / 4 / 2 == 1 and 5 - 2 - 1 == 2"));
    ck_assert(holds("x-1 == 0.5 and x - -1 == 2.5 and -x * y == 3 and - -x == x and -(x+y) == .5"));
    ck_assert(holds("x * 2 > y + 4 == a") && !holds("b or x / y > 0"));
    ck_assert(holds("x > -1") && !machine->rules[0].when.test->extended && !machine->has_extended);
}
END_TEST

START_TEST(every_comparison_with_nan_is_false_but_not_equal)
{
    ck_assert(!holds("0/0 < 1 or 0/0 <= 1 or 0/0 == 0/0 or 1 >= 0/0 or 1 > 0/0"));
    ck_assert(holds("0/0 ~= 0/0 and not (0/0 < 1) and x / 0 > 1e308"));
}
END_TEST

START_TEST(results_do_not_depend_on_the_platform_or_on_the_sign_of_zero)
{
    /* A fused multiply-add would give 5.55e-17. */
    ck_assert(holds("0.1 * 10 - 1 == 0"));
    ck_assert(holds("1 / speed > 0"));
}
END_TEST

START_TEST(has_and_is_ask_the_agent)
{
    ck_assert(holds("has('t') and not has(\"u\") and is 's' and has('t') ~= has('u')"));
    ck_assert(machine->rules[0].when.test->asks && machine->states[0].asks);
    ck_assert_str_eq(mistake_in("has('s')", LODE_INVALID), "unknown tag \"s\"\n");
    ck_assert(strstr(mistake_in("is('a\\'b')", LODE_INVALID), "cannot hold a backslash"));

    define_rule_with("has and is > 1 and has('t')");
    BOOLEAN("has");
    NUMBER("is");
    build();
    ck_assert_uint_eq(machine->rules[0].when.test->param_count, 2);
}
END_TEST

START_TEST(a_mistake_in_an_expression_is_named_with_its_column)
{
    static const char *const cases[][2] = {
        {"a and sped > 5", "unknown parameter \"sped\" (did you mean \"speed\"?) at column 7"},
        {"", "a value is missing at column 1"},
        {"x >", "a value is missing at column 4"},
        {"(a or b", "\")\" is missing at column 8"},
        {"a)", "unexpected \")\" at column 2"},
        {"a and or", "unexpected \"or\" at column 7"},
        {"and", "unexpected \"and\" at column 1"},
        {"a & b", "unexpected \"&\" at column 3"},
        {"a and x != 1", "write \"~=\" instead of \"!=\" at column 9"},
        {"a && b", "write \"and\" instead of \"&&\" at column 3"},
        {"a || b", "write \"or\" instead of \"||\" at column 3"},
        {"not !a", "write \"not\" instead of \"!\" at column 5"},
        {"x = 1", "write \"==\" instead of \"=\" at column 3"},
        {"x % 2 > 1", "the only arithmetic is + - * /: unexpected \"%\" at column 3"},
        {"x // 2 > 1", "the only arithmetic is + - * /: unexpected \"//\" at column 3"},
        {"x + > 2", "unexpected \">\" at column 5"},
        {"x * a > 2", "a boolean is used as a number by \"*\" at column 3"},
        {"-a", "a boolean is used as a number by \"-\" at column 1"},
        {"x - 1", "a number is not true or false: compare \"x\" at column 1"},
        {"has(a)", "has and is need a name in quotes at column 5"},
        {"is('s", "the closing quote is missing at column 4"},
        {"is('s'", "\")\" is missing at column 7"},
        {"is('s') + 1 > 0", "a boolean is used as a number by \"+\" at column 9"},
        {"x > 5m", "malformed number \"5m\" at column 5"},
        {"x", "a number is not true or false: compare \"x\" at column 1"},
        {"x and a", "a number is not true or false: compare \"x\" at column 1"},
        {"a or 1", "a number is not true or false: compare \"1\" at column 6"},
        {"not x > 1", "\"not\" cannot take a number: put the comparison in ( ) at column 1"},
        {"1 < x < 2", "a boolean is compared with a number by \"<\" at column 7"},
        {"a >= b", "booleans cannot be compared by \">=\" at column 3"},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        char expected[200];
        (void)snprintf(expected, sizeof expected, "%s of \"%s\"\n", cases[i][1], cases[i][0]);
        ck_assert_str_eq(mistake_in(cases[i][0], LODE_INVALID), expected);
    }
}
END_TEST

static const char *repeated(const char *before, int count, const char *middle, const char *after)
{
    static char source[1 << 19];
    char *end = source;
    for (int i = 0; i <= 2 * count; i++) {
        const char *part = i < count ? before : i == count ? middle : after;
        memcpy(end, part, strlen(part) + 1);
        end += strlen(part);
    }
    return source;
}

START_TEST(an_expression_may_be_long_but_nests_at_most_64_deep)
{
    ck_assert(holds(repeated("b or ", 50000, "a", "")));
    ck_assert(holds(repeated("(", 64, "a", ")")) && holds(repeated("not ", 64, "a", "")));
    ck_assert_str_eq(mistake_in(repeated("(", 65, "a", ")"), LODE_LIMIT),
                     "over the limit of 64 levels of nesting at column 65 of the expression\n");
    ck_assert(holds(repeated("1 + ", 50000, "0 == 50000", "")));
    char deepest[1024];
    (void)snprintf(deepest, sizeof deepest, "%.1000s == 66",
                   repeated("1 + 1 * (", 64, "1 + 1 * 1", ")"));
    ck_assert(holds(deepest));
    ck_assert(strstr(mistake_in(repeated("- ", 65, "x > 0", ""), LODE_LIMIT), "64 levels"));
    ck_assert(strstr(mistake_in(repeated("a == (", 60, "a", ")"), LODE_LIMIT), "too deeply"));
    ck_assert(strstr(mistake_in(repeated("a", 2000, "", ""), LODE_INVALID), "unknown parameter"));
}
END_TEST

static unsigned pick(unsigned *seed, unsigned count)
{
    *seed = *seed * 1103515245U + 12345U;
    return (*seed >> 16) % count;
}

static double write_number(unsigned *seed, const double *values, bool may_be_param)
{
    unsigned choice = pick(seed, may_be_param ? 5 : 3);
    say("%c", "012xy"[choice]);
    return choice < 3 ? choice : values[choice - 1];
}

static bool write_comparison(unsigned *seed, const double *values, bool pairs)
{
    static const char *const operators[] = {"<", "<=", "==", "~=", ">=", ">"};
    unsigned choice = pick(seed, 6);
    double l = write_number(seed, values, true);
    bool left_is_param = said[strlen(said) - 1] >= 'x';
    say("%s", operators[choice]);
    double r = write_number(seed, values, pairs || !left_is_param);
    return (bool[]){(l < r), l <= r, l == r, l != r, l >= r, (l > r)}[choice];
}

/* Writes a random expression, and returns what it means for these values. */
static bool write_test(unsigned *seed, const double *values, int depth, bool pairs)
{
    static const char *const operators[] = {") and (", ") or (", ") == (", ") ~= ("};
    unsigned choice = depth > 0 ? 4 + pick(seed, 5) : pick(seed, 4);
    if (choice == 0) {
        unsigned flag = pick(seed, 4);
        say("%s", (const char *[]){"a", "b", "false", "true"}[flag]);
        return flag < 2 ? values[flag] != 0 : flag == 3;
    }
    if (choice < 4)
        return write_comparison(seed, values, pairs);
    say("%s", choice == 8 ? "not (" : "(");
    bool l = write_test(seed, values, depth - 1, pairs), r = false;
    if (choice < 8) {
        say("%s", operators[choice - 4]);
        r = write_test(seed, values, depth - 1, pairs);
    }
    say(")");
    return (bool[]){l && r, l || r, l == r, l != r, !l}[choice - 4];
}

/* Compares the compiled expression with its meaning on each side of every constant. */
static bool is_ever_true(unsigned seed, bool pairs)
{
    bool ever = false;
    for (int i = 0; i < 4 * 7 * 7; i++) {
        int x_halves = i / 4 % 7 - 1, y_halves = i / 28 - 1;
        double values[] = {i & 1, i >> 1 & 1, x_halves * 0.5, y_halves * 0.5};
        unsigned state_of_seed = seed;
        said[0] = '\0';
        bool meant = write_test(&state_of_seed, values, 1 + (int)(seed % 3), pairs);
        if (i == 0) {
            define_rule_with(said);
            build();
        }
        if (expression_holds(machine->rules[0].when.test, values) != meant)
            ck_abort_msg("%s is wrong in case %d", said, i);
        ever |= meant;
    }
    return ever;
}

START_TEST(random_expressions_mean_what_they_say_and_never_true_is_exact)
{
    int never_count = 0;
    for (unsigned seed = 0; seed < 1500; seed++) {
        bool pairs = seed % 2, ever = is_ever_true(seed, pairs);
        bool called_never = strstr(checked(false), "never-true") != NULL;
        ck_assert_msg(pairs ? !(ever && called_never) : ever != called_never, "%s",
                      machine->rules[0].when.test->source);
        never_count += called_never;
    }
    ck_assert_int_gt(never_count, 50);
}
END_TEST

START_TEST(numbers_keep_their_point_in_a_comma_decimal_locale)
{
    lode_names name = LIST("de_DE.UTF-8", "fr_FR.UTF-8", "ru_RU.UTF-8", "de_DE", "German");
    while (*name && !(setlocale(LC_NUMERIC, *name) && *localeconv()->decimal_point == ','))
        name++;
    if (!*name) {
        puts("skipped: no comma-decimal locale is installed");
        return;
    }
    ck_assert(holds("x == 1.5"));
    ck_assert(strstr(mistake_in("x == 1,5", LODE_INVALID), "unexpected \",\""));
    define_rule_with("true");
    STATE("s", .seconds = -1.5);
    ck_assert(strstr(refusal(LODE_INVALID), "not -1.5"));
    (void)setlocale(LC_NUMERIC, "C");
}
END_TEST

int main(void)
{
    TCase *tests = builder_case();
    tcase_add_test(tests, expressions_have_luas_syntax_and_precedence);
    tcase_add_test(tests, arithmetic_has_luas_precedence);
    tcase_add_test(tests, every_comparison_with_nan_is_false_but_not_equal);
    tcase_add_test(tests, results_do_not_depend_on_the_platform_or_on_the_sign_of_zero);
    tcase_add_test(tests, has_and_is_ask_the_agent);
    tcase_add_test(tests, a_mistake_in_an_expression_is_named_with_its_column);
    tcase_add_test(tests, an_expression_may_be_long_but_nests_at_most_64_deep);
    tcase_add_test(tests, random_expressions_mean_what_they_say_and_never_true_is_exact);
    tcase_add_test(tests, numbers_keep_their_point_in_a_comma_decimal_locale);
    return run_case("graph_expression", tests);
}
