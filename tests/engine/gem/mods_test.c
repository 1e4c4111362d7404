/* What a modder meets: overlays, litter in a directory, and doubtful text. */
#include "support.h"

#define STATE(name) "{State " name " {tag t}}"

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): files are put together from pieces. */

START_TEST(the_last_overlay_that_has_a_file_wins_in_any_letter_case)
{
    options.overlays = LODE_NAMES("one", "two/");
    CLEAN(LOAD_FILES("game/m.ext", FSM("(include `set/b`) (include `/set/c`) (include `set/d`)"),
                     "game/set/b", STATE("old_b"), "game/set/c", STATE("old_c"), "game/set/d",
                     STATE("d"), "one/set/b", STATE("b1"), "one/set/c", STATE("c1"), "two/SET/C",
                     STATE("c2")));
    EQUAL(all_of(LODE_STATES), "a b1 c2 d");
}
END_TEST

START_TEST(an_overlays_file_includes_as_if_it_lay_under_the_root)
{
    options.overlays = LODE_NAMES("mod");
    CLEAN(LOAD_FILES("game/m.ext", FSM("(include `SET/b`)"), "game/set/b", "", "game/set/c",
                     STATE("c"), "game/d", STATE("d"), "mod/Set/b",
                     "(include `c`) (include `../d`) (include `new`)", "mod/Set/new", STATE("e")));
    EQUAL(all_of(LODE_STATES), "a c d e");
}
END_TEST

START_TEST(a_finding_names_the_file_that_was_really_read)
{
    options.overlays = LODE_NAMES("mod");
    EQUAL(LOAD_FILES("game/m.ext", FSM("(include `b`)"), "game/b", "", "game/c", "{State c}",
                     "mod/B", "{State b} (include `c`)"),
          "mod/B:1:1: warning: state `b` has no tag\nincluded from game/m.ext:2:1\n"
          "game/c:1:1: warning: state `c` has no tag\nincluded from mod/B:1:11\n"
          "included from game/m.ext:2:1\n");
}
END_TEST

START_TEST(the_hosts_own_file_is_overlaid_and_may_be_named_in_the_overlay)
{
    for (lode_names path = LODE_NAMES("game/set/m.ext", "mod/set/m.ext"); *path; path++) {
        options.root = "game";
        options.overlays = LODE_NAMES("mod");
        CLEAN(LOAD_FROM(*path, "game/set/m.ext", FSM(""), "game/set/b", STATE("b"), "mod/set/m.ext",
                        FSM("(include `b`)")));
        EQUAL(all_of(LODE_STATES), "a b");
    }
}
END_TEST

START_TEST(a_directory_gains_the_files_of_its_overlays_in_name_order)
{
    options.overlays = LODE_NAMES("mod");
    CLEAN(LOAD_FROM("game", "game/a", "{Start a}" STATE("a"), "game/c", STATE("old"), "game/d",
                    STATE("d"), "mod/C", STATE("c"), "mod/b", STATE("b"), "mod/b.bak", "}"));
    EQUAL(all_of(LODE_STATES), "a b c d");
}
END_TEST

START_TEST(an_overlay_that_gives_no_file_is_reported)
{
    options.overlays = LODE_NAMES("mod", "absent", "mod.pak");
    EQUAL(LOAD_FILES("game/m.ext", FSM(""), "mod/resource/m.ext", "", "mod.pak", ""),
          "game/m.ext:0:0: warning: no file of the overlay `mod` was read: a file counts only "
          "where it has the same path as under the root `game`\n"
          "game/m.ext:0:0: error: cannot read the overlay `absent`: there is no such folder\n"
          "game/m.ext:0:0: error: cannot read the overlay `mod.pak`: it is a file, not a folder\n");
}
END_TEST

START_TEST(overlays_do_not_widen_the_root)
{
    options.overlays = LODE_NAMES("mod");
    SAYS(LOAD_FILES("game/m.ext", FSM("(include `b`)"), "mod/b", "(include `../secret`)", "secret",
                    STATE("s")),
         "mod/b:1:1: error: cannot read `../secret`: it lies outside the resource root");
    options.root = "game";
    options.overlays = LODE_NAMES("mod");
    EQUAL(LOAD_FILES("other/m.ext", FSM("")),
          "other/m.ext:0:0: error: with overlays, the path must begin with the root `game` or with "
          "an overlay\n");
}
END_TEST

START_TEST(a_directory_skips_the_litter_of_editors_and_systems)
{
    CLEAN(LOAD_FROM("d", "d/a.inc", "{Start a}" STATE("a"), "d/a.inc.bak", "}", "d/a.inc.ORIG", "}",
                    "d/a.inc~", "}", "d/#a.inc#", "}", "d/~$a.inc", "}", "d/thumbs.db", "!",
                    "d/Desktop.ini", "\xFF\xFE", "d/bak", STATE("b"), "d/#c", STATE("c")));
    EQUAL(all_of(LODE_STATES), "c a b");
}
END_TEST

static const char *doubts_in(const char *loaded)
{
    const lode_report *report;
    ck_assert_msg(machine != NULL, "%s", loaded);
    ck_assert_int_eq(lode_machine_check(machine, &report), LODE_OK);
    emptied(&findings);
    for (const lode_diagnostic *item = report->items; item < report->items + report->count; item++)
        if (strstr("comment comma duplicate late-tag", item->code))
            say(&findings, "%u:%u: %s:%s: %s\n", (unsigned)item->place.line,
                (unsigned)item->place.column, item->code, item->subject, item->message);
    lode_free(report);
    swap_letter(findings.bytes, '"', '`');
    return findings.bytes;
}

START_TEST(a_comment_of_another_language_and_a_comma_get_warnings)
{
    EQUAL(doubts_in(LOAD_FROM(
              "d", "d/a",
              "{Start a}" STATE("a") "\n// " STATE("b") " ; // is fine here\n{other // }")),
          "2:1: comment:: '//' does not start a comment, so what follows it is read (use ';')\n");
    EQUAL(doubts_in(LOAD(FSM("(define `m` {State %0 {tag `x,y`, u}}) (`m` args b) (`m` args c)"))),
          "2:33: comma:: a comma does not separate values, so `,` is read as a name (use blanks), "
          "and in 1 more place\n");
    SAYS(LOAD(FSM("{State b // why\n{tag t}}")),
         "`//` is one too many (a comment starts with ';')");
}
END_TEST

START_TEST(a_second_exit_gets_a_warning)
{
    EQUAL(doubts_in(LOAD(FSM("{Request t {duration 2} {exit a} {exit t}}"))),
          "2:34: duplicate:t: a second '{exit' for `t` replaces the first\n");
    EQUAL(doubts_in(LOAD(FSM("{Request t {exit a} {duration 1}}"))), "");
}
END_TEST

START_TEST(from_tagged_gets_a_warning_only_for_a_state_that_it_links_by_a_later_tag)
{
    EQUAL(doubts_in(LOAD(FSM("{State b {fromTagged t} {tag u}}" STATE("c")))),
          "2:10: late-tag:b: '{fromTagged' links `c` to `b`, but the game may not, because that "
          "state gets the tag `t` only in a later line\n");
    lode_edge_info edge;
    ck_assert(lode_machine_edge(machine, id_of(LODE_STATES, "c"), 0, &edge));
    EQUAL(doubts_in(LOAD(FSM(STATE("c") "{State b {fromTagged t} {tag t}}"))), "");
    EQUAL(doubts_in(LOAD(FSM("{State d {tag t u}} {State b {fromTagged t u} {tag v}}" STATE("c")))),
          "");
}
END_TEST

/* NOLINTEND(bugprone-suspicious-missing-comma) */

int main(void)
{
    TCase *tests = tcase_create("mods");
    tcase_add_test(tests, the_last_overlay_that_has_a_file_wins_in_any_letter_case);
    tcase_add_test(tests, an_overlays_file_includes_as_if_it_lay_under_the_root);
    tcase_add_test(tests, a_finding_names_the_file_that_was_really_read);
    tcase_add_test(tests, the_hosts_own_file_is_overlaid_and_may_be_named_in_the_overlay);
    tcase_add_test(tests, a_directory_gains_the_files_of_its_overlays_in_name_order);
    tcase_add_test(tests, an_overlay_that_gives_no_file_is_reported);
    tcase_add_test(tests, overlays_do_not_widen_the_root);
    tcase_add_test(tests, a_directory_skips_the_litter_of_editors_and_systems);
    tcase_add_test(tests, a_comment_of_another_language_and_a_comma_get_warnings);
    tcase_add_test(tests, a_second_exit_gets_a_warning);
    tcase_add_test(tests, from_tagged_gets_a_warning_only_for_a_state_that_it_links_by_a_later_tag);
    return run_gem_tests("gem", tests);
}
