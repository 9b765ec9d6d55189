"""Each selection's totals, against plain SQL over the rows of the whole recording."""

import collections
import json
import random
import re
import sqlite3

import harness
from harness import BUILD, ROOT, program

FOREVER = 2**62

# Each span with its ancestors, itself included.
LINEAGE = """
CREATE TEMP TABLE above AS WITH RECURSIVE up(id, next, name, depth) AS (
  SELECT id, parent_id, name, depth FROM span UNION ALL
  SELECT up.id, s.parent_id, s.name, s.depth FROM up JOIN span s ON s.id = next) SELECT * FROM up;
CREATE INDEX temp.above_id ON above(id)"""

# A span's own time in the window goes to the nearest span that is not hidden, or to the root.
SELF_TIME = """
WITH cut AS (SELECT *, max(0, min(ts + dur, :until) - max(ts, :since)) AS part FROM span),
children AS (SELECT parent_id AS id, sum(part) AS taken FROM cut GROUP BY 1)
SELECT (SELECT name FROM above WHERE id = c.id AND (name <> :hide OR depth = 0)
        ORDER BY depth DESC), sum(part - coalesce(taken, 0)) AS own
FROM cut c LEFT JOIN children USING (id) JOIN thread USING (utid) JOIN process USING (upid)
WHERE :tid IN (0, tid) AND :pid IN (0, pid)
  AND (:inside = '' OR c.id IN (SELECT id FROM above WHERE name = :inside))
GROUP BY 1 HAVING own > 0"""

ALLOCATIONS = """
SELECT a.stack_id, s.name, a.bytes FROM allocation a LEFT JOIN span s ON s.id = a.span_id
JOIN thread t ON t.utid = a.utid JOIN process p ON p.upid = t.upid
WHERE a.ts >= :since AND a.ts < :until AND :tid IN (0, tid) AND :pid IN (0, pid)
  AND (:inside = '' OR s.id IN (SELECT id FROM above WHERE name = :inside))"""

EVERYTHING = dict(since=-FOREVER, until=FOREVER, tid=0, pid=0, inside="", hide="")


class SelectionCase(harness.TestCase):
    def connect(self, name):
        db = sqlite3.connect(self.tmp / name)
        self.addCleanup(db.close)
        db.executescript(LINEAGE)
        return db

    def top(self, source, key, column, *options):
        rows = json.loads(
            self.passtrace("top", "--by", key, "--format", "json", *options, source).stdout)
        return {row[key]: row[column] for row in rows if row[column]}


def random_spans(generator, pid, tid, begin, end, depth=0):
    edges = sorted(generator.sample(range(begin, end), 6)) if end - begin > 6 and depth < 5 else []
    for first, last in zip(edges[::2], edges[1::2]):
        yield dict(ph="X", pid=pid, tid=tid, name=generator.choice("abcde"), ts=first,
                   dur=last - first)
        yield from random_spans(generator, pid, tid, first + 1, last, depth + 1)


class Spans(SelectionCase):
    def setUp(self):
        super().setUp()
        generator = random.Random(5)
        events = [dict(ph="M", pid=2, tid=21, name="thread_name", args={"name": "worker"}),
                  dict(ph="M", pid=2, name="process_name", args={"name": "linker"})]
        for pid, tid in (1, 10), (1, 11), (2, 20), (2, 21):
            events.append(dict(ph="X", pid=pid, tid=tid, name="main", ts=0, dur=10**6))
            events += random_spans(generator, pid, tid, 1, 10**6)
        (self.tmp / "t.json").write_text(json.dumps(events))
        self.passtrace("import", "-o", "t.db", "t.json")
        self.db = self.connect("t.db")

    def expected(self, **selection):
        return dict(self.db.execute(SELF_TIME, {**EVERYTHING, **selection}))

    def test_every_command_follows_every_selection(self):
        for options, selection in (
                ("--since 300ms", dict(since=300 * 10**6)),
                ("--until -250ms", dict(until=750 * 10**6)),
                ("--since 0.4s --until 450ms", dict(since=400 * 10**6, until=450 * 10**6)),
                ("--process 1", dict(pid=1)), ("--process ^link", dict(pid=2)),
                ("--thread 11", dict(tid=11)), ("--thread work", dict(tid=21)),
                ("--in c", dict(inside="c")), ("--focus ^d$", dict(inside="d")),
                ("--hide ^b$", dict(hide="b")),
                ("--since 200ms --process 2 --in a --hide ^e$",
                 dict(since=200 * 10**6, pid=2, inside="a", hide="e"))):
            with self.subTest(options):
                words, expected = options.split(), self.expected(**selection)
                self.assertNotEqual(expected, self.expected())
                for source in "t.json", "t.db":
                    self.assertEqual(self.top(source, "name", "self_dur", *words), expected)
                tree = collections.Counter()
                for row in json.loads(
                        self.passtrace("report", "--format", "json", *words, "t.db").stdout):
                    tree[row["name"]] += row["self_dur"]
                self.assertEqual(+tree, expected)
                folded = collections.Counter()
                for line in self.passtrace("export", "--to", "folded", "-o", "-", *words,
                                           "t.db").stdout.splitlines():
                    path, value = line.rsplit(" ", 1)
                    folded[path.split(";")[-1]] += int(value)
                self.assertEqual(+folded, expected)
                rows = json.loads(self.passtrace("diff", "--on", "self", "--format", "json", *words,
                                                 "t.db", "t.json").stdout)
                for side in "old", "new":
                    self.assertEqual({row["name"]: row[side] for row in rows
                                      if row[side] and row["name"]}, expected)

    def test_exported_spans_are_cut_and_hidden(self):
        self.passtrace("export", "--to", "chrome", "-o", "part.json", "--since", "300ms",
                       "--until", "600ms", "--hide", "^b$", "t.db")
        self.assertEqual(self.top("part.json", "name", "self_dur"),
                         self.expected(since=300 * 10**6, until=600 * 10**6, hide="b"))

    def test_reports_for_people_state_it(self):
        for command in ["report"], ["top"], ["diff", "t.db"]:
            self.assertIn("Selection: --since 1ms --hide 'b|c'\n", self.passtrace(
                *command, "--hide", "b|c", "--since", "1ms", "t.db").stdout)

    def test_what_selects_nothing_is_refused_with_what_there_is(self):
        for options, message in (
                ("--since 5s", "lasts 1.00 s"), ("--since 0.5s --until 0.2s", "not before"),
                ("--since 10:00:00", "no wall clock"), ("--since soon", "such as 90s"),
                ("--process 7", "linker (pid 2)"), ("--thread x", "worker (tid 21)"),
                ("--in z", "there are main"), ("--focus (", "regular expression")):
            self.assertIn(message, self.passtrace("top", *options.split(), "t.db", status=2).stderr)

    def test_diff_names_the_side_that_has_nothing(self):
        (self.tmp / "other.json").write_text(json.dumps([dict(ph="X", pid=1, tid=1, name="z", ts=0,
                                                              dur=5)]))
        self.assertIn("concerns other.json",
                      self.passtrace("diff", "--in", "a", "t.db", "other.json", status=2).stderr)

    def test_a_filtered_database_says_what_it_lacks(self):
        self.passtrace("import", "--min-dur", "50ms", "-o", "few.db", "t.json")
        self.assertIn("give the traces", self.passtrace("top", "--in", "main", "few.db").stderr)


class Stored(SelectionCase):
    def test_databases_of_version_1(self):
        databases = sorted((ROOT / "tests/stored/v1").glob("*.db"))
        self.assertTrue(databases)
        for path in databases:
            db = self.connect(path)
            [(name,)] = db.execute("SELECT name FROM span WHERE depth = 1 AND dur > 0 LIMIT 1")
            self.assertEqual(self.top(path, "name", "self_dur", "--in", name),
                             dict(db.execute(SELF_TIME, {**EVERYTHING, "inside": name})))


@harness.skip_if_sanitized()
class Allocations(SelectionCase):
    def setUp(self):
        super().setUp()
        self.logged = self.passtrace("record", "--alloc", "stacks", "-o", "t", "--",
                                     program("selection_subject")).stdout.split()[0]
        self.passtrace("import", "--allocations", "-o", "t.db", "t")
        self.db = self.connect("t.db")

    def functions(self, stack):
        """Innermost first."""
        while stack is not None:
            [(stack, frame)] = self.db.execute("SELECT caller_id, frame_id FROM stack WHERE id = ?",
                                               (stack,))
            yield from (name for name, in self.db.execute(
                "SELECT function FROM frame WHERE id = ? ORDER BY position", (frame,)))

    def expected(self, focus="", hidden="^$", **selection):
        by_function, by_span = collections.Counter(), collections.Counter()
        for stack, span, size in self.db.execute(ALLOCATIONS, {**EVERYTHING, **selection}):
            functions = list(self.functions(stack))
            if not focus or focus in functions:
                by_function[next(name for name in functions if not re.search(hidden, name))] += size
                by_span[span] += size
        return ({name: size for name, size in by_function.items() if re.match("new_|xm", name)},
                {name: size for name, size in by_span.items() if name})

    def found(self, source, *options):
        by_function = self.top(source, "function", "self_alloc_bytes", *options)
        return ({name: size for name, size in by_function.items() if re.match("new_|xm", name)},
                self.top(source, "name", "self_alloc_bytes", *options))

    def test_bytes_by_function_and_by_span(self):
        visits = sorted(ts for ts, in self.db.execute("SELECT ts FROM span WHERE name = 'leaf'"))
        [(tid,)] = self.db.execute("SELECT tid FROM span s JOIN thread USING (utid)"
                                   " WHERE s.name = 'worker'")
        [(pid,)] = self.db.execute("SELECT pid FROM process WHERE cmdline LIKE '% second'")
        for options, selection in (
                ("--hide xmalloc", dict(hidden="xmalloc")),
                ("--hide xmalloc|new_node", dict(hidden="xmalloc|new_node")),
                ("--focus new_list", dict(focus="new_list")),
                ("--in visit", dict(inside="visit")),
                (f"--thread {tid}", dict(tid=tid)), ("--process second$", dict(pid=pid)),
                (f"--since @{visits[7]} --until @{visits[-9]}",
                 dict(since=visits[7], until=visits[-9])),
                (f"--since @{visits[30]} --in visit --focus new_text --hide xmalloc",
                 dict(since=visits[30], inside="visit", focus="new_text", hidden="xmalloc"))):
            for source in "t", "t.db":
                with self.subTest(options, source=source):
                    self.assertEqual(self.found(source, *options.split()),
                                     self.expected(**selection))

    def test_a_clock_time_from_a_log(self):
        _, last_phase = self.expected(inside="emit")
        for time in self.logged, self.logged[11:-1], self.logged.replace("T", " "):
            rows = json.loads(self.passtrace("top", "--format", "json", "--since", time, "t",
                                             env={"TZ": "UTC"}).stdout)
            self.assertEqual({row["name"]: row["self_alloc_bytes"] for row in rows
                              if row["name"] != "selection_subject"}, last_phase)

    def test_a_database_without_allocations_names_the_input_that_has_them(self):
        self.passtrace("import", "-o", "lean.db", "t")
        self.assertIn("import --allocations",
                      self.passtrace("report", "--since", self.logged, "lean.db").stderr)


@harness.skip_if_sanitized()
class Window(SelectionCase):
    """A shell runs a program whose peak passes within one tick of the allocations' clock."""

    def setUp(self):
        super().setUp()
        (self.tmp / "a.c").write_text(
            "#include <stdlib.h>\n#include <sys/mman.h>\n#include <unistd.h>\n"
            "void *before(void) { return malloc(500); }\n"
            "void *held(void) { return malloc(7000); }\n"
            "void *after(void) { return malloc(30); }\n"
            "int main(void) { mmap(0, 1 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
            "  usleep(2000); free(before()); free(held()); after(); usleep(2000); }\n")
        self.run_command("cc", "-g", "-w", "-fno-builtin", "a.c", "-o", "a")
        self.passtrace("record", "--alloc", "stacks", "-o", "t", "--", "sh", "-c", "./a; :")
        self.passtrace("import", "--allocations", "-o", "t.db", "t")
        [(start, self.end)] = self.connect("t.db").execute(
            "SELECT start_ts, end_ts FROM process WHERE name = 'a'")
        self.window = "--since", f"@{start + 1}"

    def test_the_peak_is_known(self):
        for source in "t", "t.db":
            self.assertEqual(
                self.top(source, "function", "peak_bytes", "--process", "^a$", *self.window),
                {"held": 7000})

    def test_short_lived_blocks_are_known(self):
        self.assertEqual(
            self.top("t.db", "function", "short_lived_count", "--process", "^a$", *self.window),
            {"before": 1, "held": 1})

    def test_a_heap_in_bulk_is_named(self):
        self.passtrace("record", "--alloc", "stacks", "-o", "c", "--", BUILD / "examples/curry",
                       ROOT / "examples/curry/programs/church.curry")
        self.assertIn("counts in bulk (", self.passtrace("top", "--since", "1us", "c").stderr)

    def test_a_child_stays_under_its_parent(self):
        self.assertRegex(self.passtrace("report", *self.window, "t.db").stdout,
                         r"command +sh -c")

    def test_mappings_are_mentioned_only_to_who_asks(self):
        self.assertEqual(self.passtrace("top", *self.window, "t.db").stderr, "")
        self.assertIn("only as totals", self.passtrace(
            "top", "-b", "function", "--heap", "mmap", *self.window, "t.db", status=2).stderr)

    def test_a_window_without_allocations_does_not_blame_the_recording(self):
        self.assertIn("The selection holds no allocation", self.passtrace(
            "top", "-b", "function", "-s", "alloc", "--process", "^a$", "--since",
            f"@{self.end - 1}", "t.db").stdout)

    def test_spans_in_a_functions_focus_are_ranked_by_bytes(self):
        self.assertRegex(self.passtrace("top", "--focus", "^held$", "t.db").stdout,
                         r"self-alloc +share")
