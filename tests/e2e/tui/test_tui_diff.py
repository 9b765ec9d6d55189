"""The Diff view, driven in a real terminal. Bytes are compared, since a script dictates them."""

import re
import signal

from harness import program
from tui_case import KIB, TuiCase, allocate, span

OLD = span("compile", span("parse", allocate(10 * KIB)), span("lint", allocate(30 * KIB)),
           span("emit", allocate(40 * KIB), span("spill", allocate(8 * KIB))))
NEW = span("compile", span("parse", allocate(10 * KIB)), span("check", allocate(20 * KIB)),
           span("emit", allocate(40 * KIB), span("spill", allocate(8 * KIB, 7))))


def changes(screen):
    """Each row's change, percentage and name."""
    return re.findall(r"^[> ] *([-+]?[\d.]+ (?:Ki)?B) +(\S+) .* (\w+) *$", screen, re.MULTILINE)


class DiffView(TuiCase):
    def trace(self, path, script):
        (self.tmp / path).parent.mkdir(parents=True, exist_ok=True)
        self.run_command(program("span_script"), path, input=script)

    def compare(self, before=""):
        self.trace("old.passtrace", OLD)
        self.trace("new.passtrace", NEW)
        screen = self.browse("--base", "old.passtrace", "new.passtrace", before=before)
        self.assertIn("[9Diff]", screen)

    def expect_changes(self, keys, expected):
        self.terminal.type(keys)
        return self.terminal.until(lambda screen: changes(screen) == expected, expected)

    def test_the_tree_and_the_ranking_put_the_largest_change_first(self):
        self.compare()
        screen = self.expect_changes("mE", [
            ("+38.0 KiB", "+43.2%", "compile"), ("+48.0 KiB", "+100%", "emit"),
            ("+48.0 KiB", "+600%", "spill"), ("-30.0 KiB", "gone", "lint"),
            ("+20.0 KiB", "new", "check"), ("0 B", "same", "parse")])
        self.assertIn("all: 88.0 KiB → 126 KiB  +38.0 KiB  +43.2%", screen)
        self.expect_changes("vo", [
            ("+48.0 KiB", "+600%", "spill"), ("-30.0 KiB", "gone", "lint"),
            ("+20.0 KiB", "new", "check"), ("0 B", "same", "emit"),
            ("0 B", "same", "parse"), ("0 B", "same", "compile")])
        self.terminal.type("w\x15d.csv\r")
        self.terminal.expect("Saved d.csv")
        self.assertEqual([(row["name"], row["old"], row["new"], row["change"], row["present"])
                          for row in self.saved("d.csv")[:3]],
                         [("spill", "8192", "57344", "49152", "both"),
                          ("lint", "30720", "", "-30720", "gone"),
                          ("check", "", "20480", "20480", "new")])
        self.terminal.type("gj\r")
        self.terminal.expect("only on the old side")
        self.select("check", "j", "1")

    def test_the_flame_graph_marks_changes_without_colour(self):
        self.compare(before="NO_COLOR=1 LC_ALL=C")
        self.terminal.type("mvv")
        self.terminal.expect_match(r"^\[\+100% emit-+\]\[gone lint-+\]\[new c")
        self.terminal.type("/spill\r\r")
        self.terminal.expect("8.00 KiB -> 56.0 KiB  +48.0 KiB  +600%  spill", absent=["lint"])
        self.terminal.type("m")
        self.terminal.expect("1 -> 7  +6  +600%  spill", absent=["lint"])

    def test_growth_and_shrinking_have_different_colours(self):
        self.compare()
        self.terminal.type("mvv")
        self.terminal.expect("gone lint")
        grounds = {name: ground for ground, name in re.findall(
            r"48;5;(\d+)m▏\S+ (lint|spill)", self.terminal.screen(attributes=True))}
        self.assertEqual(grounds, {"lint": "75", "spill": "203"})  # blue and red

    def test_several_runs_give_medians_and_noise(self):
        for side, sizes in (("old", (10, 20, 90)), ("new", (11, 21, 91))):
            for run, size in enumerate(sizes, 1):
                self.trace(f"{side}/run-{run}/t.passtrace", span("parse", allocate(size * KIB)))
        self.browse("--base", "old", "new")
        self.expect_changes("mi", [("+1.00 KiB", "~+5.0%", "parse")])
        self.terminal.expect("20.0 KiB → 21.0 KiB", "medians of 3 and 3 runs", "may be chance",
                             "% to +", "Old: 3 runs from 10.0 KiB to 90.0 KiB")

    def test_a_side_without_the_measure_is_named_and_warnings_show(self):
        self.record("b parse\nk\n", status=-signal.SIGKILL)
        self.trace("new.passtrace", NEW)
        screen = self.browse("--base", "t.passtrace", "new.passtrace")
        self.assertIn("warning: a process did not finish", screen)
        self.terminal.type("m")
        self.terminal.expect("run 1 of the old side has no 'alloc' figures")

    def test_a_marked_range_leaves_it_whole_and_a_half_read_result_alive(self):
        self.compare(before="HOME=$PWD")
        self.terminal.type("m8:SELECT a.id FROM span a, span, span, span, span\r4vlv")
        self.terminal.expect("only the marked")
        self.terminal.type("9")
        self.terminal.expect("all: 88.0 KiB → 126 KiB", "not only the marked")
        self.terminal.type("8G")
        self.terminal.expect("row 3,125 of 3,125")

    def test_without_a_base_it_says_how_to_get_one(self):
        self.open()
        self.terminal.type("9")
        self.terminal.expect("--base OLD")
