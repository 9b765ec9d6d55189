"""Walks the table of measures: for each key, top, diff, export and the TUI give one number."""

import contextlib
import json
import re
import sqlite3
from collections import Counter

import harness
from harness import BUILD, ROOT
from tui_case import TuiCase

OUTSIDE = "(outside any span)"
# Of one call or of a whole program: they do not add up, and so have no flame graph.
NO_SUMS = {"min", "max", "p50", "p95", "p99", "p99.9", "p99.99", "abs-top-heap", "peak-heap",
           "retained-heap", "peak-resident"}
# By name, these include a span's children.
TOTALS = {"total": "self", "alloc": "self-alloc", "allocs": "self-allocs", "cpu": "self-cpu",
          "wait": "self-wait", "samples": "self-samples"}
COLUMNS = {"alloc": "alloc_bytes", "allocs": "alloc_count", "peak": "peak_bytes",
           "leaked": "leaked_bytes", "leaks": "leaked_count", "short-lived": "short_lived_count",
           "live": "live_bytes", "growth": "growth_bytes", "samples": "samples"}


def figure(row, measure):
    """In a row of top. A column that --sort adds to spans has the measure's own name."""
    total = measure.removeprefix("self-")
    column = "self_" * (total != measure) + COLUMNS.get(total, total.replace(".", "") + "_dur")
    return row[measure if measure in row else column]


def summed(pairs):
    """By key, without what is 0 or unknown."""
    sums = Counter()
    for key, value in pairs:
        sums[key] += int(value or 0)
    return {key: value for key, value in sums.items() if value and key != OUTSIDE}


class MeasuresCase(TuiCase):
    def table(self, mark="[* ]"):
        text = self.passtrace("top", "--help").stdout.split("\nMeasures:\n")[1]
        return re.findall(rf"(?m)^  (\S+) +(?<=^.{{16}}){mark} ", text)

    def import_with_times(self):
        """Each byte also stands for 3 ns on a core, each leaked one for 5 ns of waiting, and each
        allocation for 7 samples."""
        self.passtrace("import", "t", "-o", "t.db")
        own, total = (f"3 * {form}bytes, 5 * {form}leaked_bytes, 7 * {form}count"
                      for form in ("", "total_"))
        with contextlib.closing(sqlite3.connect(self.tmp / "t.db")) as db:
            db.executescript(f"""
                CREATE TEMP VIEW malloc AS SELECT id FROM _name WHERE text = 'malloc';
                INSERT INTO _path_time SELECT upid, path_id, {own} FROM _heap_alloc
                  WHERE heap IN malloc;
                INSERT INTO _stack_time SELECT stack_id, upid, path_id, {own} FROM _stack_alloc
                  WHERE heap IN malloc;
                INSERT INTO _code_time SELECT kind, function, file, line, {total}, {own}
                  FROM _code_alloc WHERE heap IN malloc;""")

    def json(self, *arguments):
        return json.loads(self.passtrace(*arguments, "-f", "json").stdout)

    def top(self, measure, by):
        return self.json("top", "t.db", "--by", by, "--sort", measure)

    def diff(self, measure, by):
        return self.json("diff", "t.db", "t.db", "--by", by, "--on", measure, "--exact-names")

    def folded(self, measure, by):
        text = self.passtrace("export", "t.db", "--to", "folded", "--by", by, "--value", measure,
                              "-o", "-").stdout
        return [(line.rpartition(" ")[0].split(";"), line.rpartition(" ")[2])
                for line in text.splitlines()]

    def from_folded(self, measure, by, with_children):
        return summed((name, value) for frames, value in self.folded(measure, by)
                      for name in (set(frames) if with_children else frames[-1:]))

    def screens(self, keys, heading):
        """What Top saves for each stop of m, by the name of its first column."""
        self.browse("t.db", size=(250, 50))
        self.terminal.type(keys)
        found = {}
        while True:
            name = f"{heading}{len(found)}.csv"
            self.terminal.type(f"w\x15{name}\r")
            self.terminal.expect(f"Saved {name}")
            rows = self.saved(name)
            measure = next(key for key in rows[0] if key not in ("depth", "name", "detail"))
            if measure in found:
                return found
            found[measure] = rows
            self.terminal.type("m")


@harness.skip_if_sanitized()
class Code(MeasuresCase):
    def setUp(self):
        super().setUp()
        (self.tmp / "a.c").write_text(
            "#include <stdlib.h>\n"
            "void *wrapper(size_t size) { return malloc(size); }\n"
            "void leaker(void) { wrapper(3000); wrapper(4000); }\n"
            "void brief(void) { for (int i = 0; i < 5; i++) free(malloc(10)); }\n"
            "int main(void) { void *p = wrapper(500); leaker(); free(p); brief(); }\n")
        self.run_command("cc", "-g", "-w", "-fno-builtin", "a.c", "-o", "a")
        self.passtrace("record", "--alloc", "stacks", "-o", "t", "--", "./a")
        self.import_with_times()

    def by_function(self, measure):
        return summed((row["function"], figure(row, measure))
                      for row in self.top(measure, "function"))

    def test_the_figures_are_those_of_the_source(self):
        for measure, expected in {
                "self-alloc": {"wrapper": 7500, "brief": 50},
                "self-allocs": {"wrapper": 3, "brief": 5},
                "peak": {"wrapper": 7500},
                "leaked": {"wrapper": 7000},
                "leaks": {"wrapper": 2},
                "self-cpu": {"wrapper": 3 * 7500, "brief": 3 * 50},
                "self-wait": {"wrapper": 5 * 7000},
                "self-samples": {"wrapper": 7 * 3, "brief": 7 * 5},
                "short-lived": {"brief": 5}}.items():
            self.assertEqual(self.by_function(measure), expected, measure)
        self.assertEqual(self.by_function("alloc")["leaker"], 7000)

    def test_the_commands_agree(self):
        self.assertIn("leaked", self.table(r"\*"))
        for measure in self.table(r"\*"):
            with self.subTest(measure):
                top = self.by_function(measure)
                self.assertTrue(top)
                self.assertEqual(summed((row["function"], row["new"])
                                        for row in self.diff(measure, "function")), top)
                self.assertEqual(self.from_folded(measure, "stack", measure in TOTALS), top)
                self.assertEqual(
                    summed((re.sub(r" at \S*?(:\d+)?$", r"\1", row["line"]), row["new"])
                           for row in self.diff(measure, "line")),
                    summed((row["function"] + (f":{row['line']}" if row["line"] else ""),
                            figure(row, measure)) for row in self.top(measure, "line")))
                stacks = summed((" < ".join(reversed(frames)), value)
                                for frames, value in self.folded(measure, "stack"))
                self.assertEqual(summed((row["stack"], row["new"])
                                        for row in self.diff(measure, "stack")), stacks)
                self.assertEqual(
                    summed((" < ".join(line.split()[0] for line in row["stack"].splitlines()),
                            figure(row, measure)) for row in self.top(measure, "stack")), stacks)

    def test_the_tui_agrees(self):
        screens = self.screens("2bb", "function")
        for measure in self.table(r"\*"):
            rows = screens[measure.removeprefix("self-")]
            shown = summed((row["name"], row[measure]) for row in rows)
            top = self.by_function(measure)
            # It lists only the functions that cost something themselves.
            self.assertEqual(shown, {name: top[name] for name in shown}, measure)
            self.assertTrue(shown, measure)

    def test_a_wrapper_gets_a_hint(self):
        self.assertIn("--hide wrapper\n", self.passtrace("top", "t.db", "-b", "function",
                                                         "-s", "self-alloc").stdout)
        self.assertIn("--hide 'wrapper|leaker'\n", self.passtrace(
            "top", "t.db", "-b", "function", "-s", "self-alloc", "--hide", "wrapper").stdout)
        self.assertNotIn("--hide", self.passtrace("top", "t.db", "-b", "function", "-s",
                                                  "self-allocs").stdout)

    def test_disasm_marks_a_call_with_any_measure(self):
        for measure, mark in ("leaks", "2 leaks"), ("wait", "35.0 us wait"):
            result = self.passtrace("disasm", "a", "main", "--trace", "t.db", "--value", measure)
            self.assertEqual(re.findall(r"(\w+)\W* +<- (.*)", result.stdout), [("leaker", mark)])

    def test_the_code_view_and_the_flame_graph_show_time(self):
        self.browse("t.db", size=(120, 30))
        self.terminal.type("7")
        self.terminal.expect("wrapper costs most", "cpu: 22.5 us with callees, 22.5 us itself")
        self.terminal.type("m3")
        self.terminal.expect("functions", "leaker", "35.0 us  100% of all")


@harness.skip_if_sanitized()
class Spans(MeasuresCase):
    def setUp(self):
        super().setUp()
        self.passtrace("record", "--alloc", "stacks", "-o", "t", "--", BUILD / "examples/curry",
                       ROOT / "examples/curry/programs/church.curry")
        self.import_with_times()

    def given(self, by):
        """A wrong word makes it list the measures that the input has."""
        refusal = self.passtrace("top", "t.db", "--by", by, "--sort", "?", status=2).stderr
        words = refusal.split("choose from ")[1].strip().split(", ")
        return [measure for measure in self.table() if measure in words]

    def test_summed_passes_of_a_trace_give_what_its_database_has_in_rows(self):
        self.passtrace("import", "t", "-o", "rows.db")
        for measure in ("user", "idle", "task-time", "top-heap", "retained-heap"):
            with self.subTest(measure):
                self.assertEqual(*(self.json("top", source, "--sort", measure)
                                   for source in ("t", "rows.db")))

    def by_name(self, measure):
        return summed((row["name"], figure(row, measure)) for row in self.top(measure, "name"))

    def test_the_commands_agree(self):
        self.assertLessEqual({"total", "p99", "leaked", "self-cpu", "peak-resident"},
                             set(self.given("name")))
        for measure in self.given("name"):
            with self.subTest(measure):
                top = self.by_name(measure)
                if measure.startswith("p99.") and not top:
                    continue  # too few calls
                self.assertEqual(summed((row["name"], row["new"])
                                        for row in self.diff(measure, "name")), top)
                if measure in ("total", "self", "calls") or measure in self.table(r"\*"):
                    if "cpu" not in measure:  # its clock is coarse: children may exceed a pass
                        self.assertEqual(self.from_folded(measure, "path", measure in TOTALS), top)
                elif measure in NO_SUMS:
                    self.passtrace("export", "t.db", "--to", "folded", "--value", measure, "-o",
                                   "-", status=2)
        self.assertEqual(self.by_name("self-cpu"), self.from_folded("cpu", "path", False))

    def test_the_commands_agree_by_detail(self):
        for measure in self.given("detail"):
            with self.subTest(measure):
                self.assertEqual(
                    summed(((row["name"], row["detail"]), row["new"])
                           for row in self.diff(measure, "detail") if row["name"] != OUTSIDE),
                    summed(((row["name"], row["detail"]), figure(row, measure))
                           for row in self.top(measure, "detail")))

    def test_the_tui_agrees(self):
        screens = self.screens("2", "name")
        for measure in set(self.given("name")) - NO_SUMS - {"calls"} - set(TOTALS.values()):
            rows = screens[measure]
            own = measure not in TOTALS and measure in self.table(r"\*") or "task" in measure
            shown = summed((row["name"], row["self" if own else measure]) for row in rows)
            top = self.by_name(measure)
            self.assertEqual(shown, top, measure)
