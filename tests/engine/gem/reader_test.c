/* lode_file_reader, on files that each test makes in a folder of its own. */
#ifndef _WIN32
#define _XOPEN_SOURCE 700
#endif

#include "support.h"

#include <sys/stat.h>
#ifdef _WIN32
#include <direct.h>
#include <process.h>
#define mkdir(path, mode) _mkdir(path)
#else
#include <unistd.h>
#endif

static char folder[512], home[4096];
static const char *made[16];
static size_t made_count;

static const char *noted(const char *path)
{
    return made[made_count++] = path;
}

static void make_file(const char *path, const char *content)
{
    FILE *file = fopen(noted(path), "wb");
    ck_assert_ptr_nonnull(file);
    for (; *content; content++)
        fputc(*content == '`' ? '"' : *content, file);
    fclose(file);
}

static void make_directory(const char *path)
{
    ck_assert_int_eq(mkdir(noted(path), 0700), 0);
}

static void enter_folder(void)
{
    const char *base = getenv("TEMP") ? getenv("TEMP") : getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/lodestate-gem-%d", base ? base : "/tmp", (int)getpid());
    ck_assert(getcwd(home, sizeof home) && mkdir(folder, 0700) == 0 && chdir(folder) == 0);
    make_directory("root");
}

static void leave_folder(void)
{
    while (made_count > 0)
        if (remove(made[--made_count]) != 0)
            rmdir(made[made_count]);
    ck_assert(chdir(home) == 0 && rmdir(folder) == 0);
}

static const char *load_system(const char *path)
{
    options.reader = lode_file_reader();
    return load_path(path);
}

static bool take_one_write(void *user, const char *bytes, size_t size)
{
    say(user, "%.*s", (int)size, bytes);
    return false;
}

START_TEST(files_and_directories_are_read_whatever_their_letter_case)
{
    make_directory("root/Parts");
    make_file("root/Parts/B.inc", "{State b {tag t}}");
    make_file("root/m.ext", FSM("(include `parts\\b.INC`)"));
    CLEAN(load_system("root/m.ext"));
    EQUAL(all_of(LODE_STATES), "a b");
    CLEAN(load_system("root"));
    EQUAL(all_of(LODE_STATES), "a b");
    SAYS(load_system("root/gone"), "there is no such file");
    SAYS(load_system("root/m.ext/x"), "there is no such file");
}
END_TEST

START_TEST(the_root_may_be_absolute_where_the_path_is_not)
{
    make_file("outside", "");
    make_file("root/b", "{State b {tag t}}");
    make_file("root/m", FSM("(include `B`) (mod `out` (include `../outside`))"));
    char root[600];
    snprintf(root, sizeof root, "%s/root", folder);
    options.root = root;
    CLEAN(load_system("root/m"));
    options = (lode_gem_def){.root = root, .mods = LODE_NAMES("out")};
    SAYS(load_system("root/m"), "cannot read `outside`: it lies outside the resource root");
    options.mods = LODE_NAMES("out");
    SAYS(load_system("root/m"), "cannot read `../outside`: it lies outside the resource root");
}
END_TEST

START_TEST(the_reader_stops_when_the_sink_says_so_and_keeps_to_its_root)
{
    lode_reader reader = lode_file_reader();
    lode_sink sink = {take_one_write, emptied(&answer)};
    make_file("root/x", "bytes");
    make_file("root/y", "");
    make_directory("roo");
    ck_assert_int_eq(reader.read(reader.user, "root/x", "root", &sink), LODE_FILE);
    EQUAL(answer.bytes, "bytes");
    ck_assert_int_eq(reader.read(reader.user, "root", "root", &sink), LODE_DIRECTORY);
    ck_assert_int_eq(answer.size, 6);
    ck_assert_int_eq(reader.read(reader.user, "root/x", "roo", &sink), LODE_UNREADABLE);
    ck_assert_int_eq(reader.read(reader.user, "root/x", "gone", &sink), LODE_UNREADABLE);
    ck_assert_int_eq(answer.size, 6);
}
END_TEST

#ifdef _WIN32
START_TEST(a_device_is_refused)
{
    make_file("root/m", FSM("(include `NUL`)"));
    SAYS(load_system("root/m"), "cannot read `root/NUL`: it is a device");
}
END_TEST

#else
START_TEST(a_link_is_followed_only_inside_the_root)
{
    make_file("secret", "{State secret {tag t}}");
    make_file("root/b", "{State b {tag t}}");
    ck_assert(symlink("b", noted("root/in")) == 0 && symlink("../secret", noted("root/out")) == 0);
    ck_assert(symlink("..", noted("root/up")) == 0 && symlink("loop", noted("root/loop")) == 0);
    make_file("root/m",
              FSM("(include `in`)\n(include `OUT`)\n(include `up/secret`)\n(include `loop`)"));
    EQUAL(load_system("root/m"),
          "root/m:3:1: error: cannot read `root/out`: it lies outside the resource root\n"
          "root/m:4:1: error: cannot read `root/up/secret`: it lies outside the resource root\n"
          "root/m:5:1: error: cannot read `root/loop`: its links go round in a circle\n");
}
END_TEST

START_TEST(a_pipe_is_refused_like_any_device_without_being_opened)
{
    ck_assert_int_eq(mkfifo(noted("root/pipe"), 0600), 0);
    make_file("root/m", FSM("(include `pipe`)"));
    EQUAL(load_system("root/m"), "root/m:2:1: error: cannot read `root/pipe`: "
                                 "it is a device, pipe or socket, not a file\n");
}
END_TEST

START_TEST(what_the_system_refuses_is_named)
{
    say(emptied(&answer), "%0300d", 0);
    SAYS(load_system(answer.bytes), "the system cannot open it");
    make_file("root/m", FSM(""));
    make_directory("root/d");
    ck_assert(chmod("root/m", 0) == 0 && chmod("root/d", 0) == 0);
    /* Permissions do not bind the superuser, who gives up that right for a moment if it can. */
    enum { NOBODY = 65534 };
    uid_t user = geteuid();
    ck_assert(chmod(".", 0755) == 0 && chmod("root", 0755) == 0);
    if (user != 0 || seteuid(NOBODY) == 0) {
        SAYS(load_system("root/m"), "permission is denied");
        SAYS(load_system("root/d"), "permission is denied");
        ck_assert_int_eq(seteuid(user), 0);
    }
}
END_TEST

#endif

int main(void)
{
    TCase *tests = tcase_create("reader");
    tcase_add_checked_fixture(tests, enter_folder, leave_folder);
    tcase_add_test(tests, files_and_directories_are_read_whatever_their_letter_case);
    tcase_add_test(tests, the_root_may_be_absolute_where_the_path_is_not);
    tcase_add_test(tests, the_reader_stops_when_the_sink_says_so_and_keeps_to_its_root);
#ifdef _WIN32
    tcase_add_test(tests, a_device_is_refused);
#else
    tcase_add_test(tests, a_link_is_followed_only_inside_the_root);
    tcase_add_test(tests, a_pipe_is_refused_like_any_device_without_being_opened);
    tcase_add_test(tests, what_the_system_refuses_is_named);
#endif
    return run_gem_tests("gem", tests);
}
