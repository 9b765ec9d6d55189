"""A database of several runs, held against plain imports of the same files in every view."""

import collections
import contextlib
import json
import re
import shutil
import sqlite3

import harness
import plain_decoder
import test_format_rules as crafted
import test_windows
from plain_encoder import record_head

CURRY = harness.BUILD / "examples/curry"
RUN_VIEWS = ("run", "run_summary")
# spec/runs.md: with --run these still have every run's rows.
SHARED_VIEWS = ("stack", "frame")
# Each run is a build of its own, so these differ where one run has all the inputs.
PER_RUN_VIEWS = ("build_critical_path", "build_stretch")
TRACE_WITH_A_GAP = crafted.opening() + crafted.events(
    2, [crafted.A, crafted.B, plain_decoder.RECORD, crafted.END, crafted.END], references=b"\0",
    values=record_head(plain_decoder.GAP, 9, 1, 2)) + crafted.closing()
ROTATED_TRACE = test_windows.snapshot(100, 61, [], recording_id=61)


def chrome_events(seed):
    """Names, categories and keys come in an order that depends on the seed."""
    def event(ph, ts, name, **more):
        return {"ph": ph, "ts": ts, "name": name, "pid": seed, "tid": 1, **more}

    return [
        event("X", 0, f"first{seed}", dur=900, cat=f"kind{seed}", args={f"key{seed}": seed}),
        *(event("X", 10 + 30 * n, "step", dur=1 + (n * 7 + seed) % 25, cat="common",
                args={"n": n + seed, "list": [0.5, "x"], "detail": f"file{n % (2 + seed)}"})
          for n in range(25)),
        event("X", 800, "Source", dur=50, args={"detail": "a.h"}),
        event("i", 880, "tick", cat=f"marks{seed}", args={"at": seed}, s="t"),
        event("s", 10, "link", id=1, cat="flow"),
        event("f", 40, "link", id=1, cat="flow", bp="e"),
        event("i", 950, "out", cat="f", bind_id="2", flow_out=True, s="t"),
        event("i", 960, "in", cat="f", bind_id="2", flow_in=True, s="t"),
        event("b", 5, "step", id=3, cat="async"),
        event("e", 500, "step", id=3, cat="async"),
        event("C", 7, f"level{seed}", args={"value": 1.5 * seed}),
        event("X", 100, "crossing", dur=2000),
        event("X", 0, "Total step", dur=300, tid=2, args={"count": 25, "avg ms": 0}),
        event("B", 3000, "never ends"),
    ]


class Merged(harness.TestCase):
    def fill(self, name, seed):
        """A run with something in every table."""
        directory = self.tmp / name
        programs = harness.ROOT / "examples/curry/programs"
        # The trace of env is read first, so modules and frames get other ids than in run 1.
        # Under this name it makes a build of the run.
        starter = (shutil.copy(shutil.which("env"), self.tmp / "make"),) if seed > 1 else ()
        self.passtrace("record", "-o", name, "--alloc", "stacks", "--", *starter,
                       harness.program("plain/odd_stacks"))
        self.run_command(CURRY, programs / ("primes.curry", "queens.curry")[seed % 2],
                         env={"PASSTRACE_FILE": directory / "curry.passtrace",
                              "PASSTRACE_LABELS": f"seed={seed}"})
        self.run_command(harness.program("plain/crashing"), "none", "store", 1, status=-11,
                         env={"LD_PRELOAD": harness.PRELOAD, "PASSTRACE_ALLOC": "stacks",
                              "PASSTRACE_FILE": directory / "crashed.passtrace"})
        if seed == 2:
            (directory / "gap.passtrace").write_bytes(TRACE_WITH_A_GAP)
            (directory / "rotated.passtrace").write_bytes(ROTATED_TRACE)
        self.run_command(harness.program("span_script"), directory / "killed.passtrace", status=-9,
                         input=f"b own{seed}\tx\na 5\nr {seed}\nb typing\tx\nk\n")
        self.run_command(harness.program("incidents"), f"trigger=run {seed}", "trigger=again",
                         env={"PASSTRACE_FILE": directory / "incidents.passtrace"})
        (directory / "events.json").write_text(json.dumps(chrome_events(seed)))
        samples = harness.ROOT / "tests/fixtures/sampled"
        (directory / "perf.txt").write_text(
            (samples / "perf.txt").read_text().replace("main+", f"main{seed}+"))
        (directory / "idle.cpuprofile").write_text(
            (samples / "node.cpuprofile").read_text().replace('"hot"', '"(idle)"') + " " * seed)
        for tool in ("gcc", "ocaml", "ghc", "clang"):
            text = (harness.ROOT / f"tests/fixtures/text/{tool}.txt").read_text()
            (directory / f"{tool}.log").write_text(f"build {seed}\n{text}")

    def setUp(self):
        super().setUp()
        for seed, name in enumerate("abc", 1):
            self.fill(name, seed)
            self.load(name, "-o", "merged.db", "--append")

    def load(self, *arguments):
        self.passtrace("import", "--allocations", *arguments)

    def test_every_view_is_as_after_plain_imports(self):
        self.load("a", "b", "c", "-o", "together.db")
        merged, together = self.read_views("merged.db"), self.read_views("together.db")
        for view in together.keys() - PER_RUN_VIEWS:
            with self.subTest(view):
                self.assertEqual(merged[view], together[view])
        self.load("b", "-o", "alone.db")
        picked = self.read_without_ids("merged.db", "2")
        alone = self.read_without_ids("alone.db", "1")
        for view, rows in alone.items():
            with self.subTest(f"{view} of one run"):
                self.assertEqual(picked[view], rows)
        with self.connect("alone.db") as db:
            tables = db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
            empty = [name for name, in tables if not db.execute(f"SELECT 1 FROM {name}").fetchone()]
        self.assertEqual(empty, ["_run_summary", "_stack_digest"],
                         "give these tables a row, or nothing tests them")

    def connect(self, name):
        return contextlib.closing(sqlite3.connect(self.tmp / name))

    def columns_by_view(self, name):
        with self.connect(name) as db:
            views = db.execute("SELECT name FROM sqlite_schema WHERE type = 'view'").fetchall()
            return {view: [row[1] for row in db.execute(f"PRAGMA table_info({view})")]
                    for view, in views if view not in RUN_VIEWS}

    def read_views(self, name):
        """With their ids, but arguments stand in for those of sets, which inputs may share."""
        result = {}
        with self.connect(name) as db:
            sets = collections.defaultdict(frozenset)
            for number, *argument in db.execute("SELECT * FROM args"):
                sets[number] |= {tuple(argument)}
            for view, columns in self.columns_by_view(name).items():
                columns = [column for column in columns if column != "run"]
                rows = (tuple(sets[value] if column == "arg_set_id" else value
                              for column, value in zip(columns, row))
                        for row in db.execute(f"SELECT {', '.join(columns)} FROM {view}"))
                result[view] = collections.Counter(set(rows) if view == "args" else rows)
        return result

    def read_without_ids(self, name, run):
        query = " UNION ALL ".join(
            f"SELECT '{view}' AS view, json_array(%s) AS row FROM {view}" % ", ".join(
                column for column in columns
                if not re.search(r"id$|^run$|^slice_|^request$", column))
            for view, columns in self.columns_by_view(name).items() if view not in SHARED_VIEWS)
        # So has `args`, for the sets that are a detail.
        query = query.replace("FROM args", "FROM args WHERE arg_set_id < 0")
        output = self.passtrace("sql", "--format", "json", "--run", run, name, query).stdout
        result = collections.defaultdict(collections.Counter)
        for found in json.loads(output):
            result[found["view"]][found["row"]] += 1
        return result
