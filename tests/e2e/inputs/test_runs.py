"""import --append, directories of runs, and --run."""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess

import harness

TOTALS = "SELECT name, calls, total_dur FROM summary ORDER BY name"
RUNS = "SELECT number, label, directory, input_count FROM run"


class Case(harness.TestCase):
    def profile(self, name, **microseconds):
        """A Chrome trace with a span for each keyword, one after another."""
        path = self.tmp / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps([
            {"ph": "X", "name": span, "ts": 1000 * index, "dur": dur, "pid": 1, "tid": 1}
            for index, (span, dur) in enumerate(microseconds.items())]))
        return name

    def record(self, name, spans=1):
        self.run_command(harness.program("span_script"), name, input="b step\ne\n" * spans)
        return name

    def append(self, *arguments, **options):
        """The lines on standard error."""
        result = self.passtrace("import", *arguments, "-o", "db", "--append", **options)
        return [line.removeprefix("passtrace: ") for line in result.stderr.splitlines()]

    def stock(self, sql):
        with contextlib.closing(sqlite3.connect(self.tmp / "db")) as db:
            return db.execute(sql).fetchall()

    def picked(self, source, run, sql=TOTALS):
        result = self.passtrace("sql", "--format", "json", "--run", run, source, sql)
        self.assertEqual(result.stderr, "")
        return [tuple(row.values()) for row in json.loads(result.stdout)]


class Appending(Case):
    def test_runs_are_summed_aloud_and_picked_by_number_or_label(self):
        label = "it's\n=new"
        self.assertEqual(self.append(self.profile("a", parse=10, emit=5), "--label", "old"), [])
        self.assertEqual(self.append(self.profile("b", link=7, parse=30), "--label", label), [])
        self.assertEqual(self.stock(RUNS), [(1, "old", None, 1), (2, label, None, 1)])
        self.assertEqual(self.stock(TOTALS), [("emit", 1, 5000), ("link", 1, 7000),
                                              ("parse", 2, 40000)])
        self.assertEqual(self.stock("SELECT run, total_dur FROM run_summary WHERE name = 'parse'"),
                         [(1, 10000), (2, 30000)])
        for run in ("2", label):
            self.assertEqual(self.picked("db", run), [("link", 1, 7000), ("parse", 1, 30000)])
        self.assertEqual(self.picked("db", "old", "SELECT run, name FROM run_summary ORDER BY 2"),
                         [(1, "emit"), (1, "parse")])
        for command in (["report", "db"], ["top", "db"], ["sql", "db", "SELECT 1"]):
            [line] = self.passtrace(*command).stderr.splitlines()
            self.assertRegex(line, "2 runs are summed; --run")
        self.assertIn("no run has the number or label '3'",
                      self.passtrace("top", "db", "--run", "3", status=2).stderr)

    def test_an_input_is_known_by_its_content(self):
        self.append(self.record("a.passtrace"), self.profile("a.json", parse=10))
        before = (self.tmp / "db").read_bytes()
        os.rename(self.tmp / "a.passtrace", self.tmp / "moved")
        self.assertEqual(self.append("moved", "-", input=(self.tmp / "a.json").read_text()), [
            "moved: skipped, since run 1 has it as it is",
            "standard input: skipped, since run 1 has it as it is",
            "db: no input is new, so it is unchanged"])
        self.assertEqual((self.tmp / "db").read_bytes(), before)
        self.assertEqual(len(self.append("moved", self.profile("a.json", parse=20))), 1)
        self.assertEqual(self.picked("db", "2"), [("parse", 1, 20000)])

    def test_an_input_that_has_grown_is_not_counted_twice(self):
        process = self.start(harness.program("span_script"), "live", stdin=subprocess.PIPE)
        process.stdin.write("b step\ne\n")
        process.stdin.flush()
        harness.wait_for(lambda: "step" in self.passtrace("top", "live", status=None).stdout)
        log = (harness.ROOT / "tests/fixtures/text/rustc.txt").read_text()
        (self.tmp / "log").write_text(log)
        self.append("live", "log")
        before = self.stock(TOTALS)
        self.finish(process, input="b step\ne\n")
        (self.tmp / "log").write_text(log * 2)
        live, grown, _ = self.append("live", "log")
        self.assertRegex(live, "^live: skipped, since run 1 has it as it was .* --replace")
        self.assertRegex(grown, "^log: skipped, since run 1 has it as it was")
        self.assertEqual(self.stock(TOTALS), before)

    def test_only_the_new_runs_problems_are_told(self):
        for name in ("a", "b"):
            (self.tmp / f"{name}.bad").write_text("no profile")
            [line] = self.append(self.record(name), f"{name}.bad")
            self.assertTrue(line.startswith(f"{name}.bad: "), line)
        self.assertNotIn("a.bad", self.passtrace("top", "db", "--run", "2").stderr)

    def test_details_past_the_limit_and_huge_sums(self):
        def steps(*details):
            return "".join(f"b step\t{detail}\na {2 ** 62}\ne\n" for detail in details)

        # Under 100 are past it, so that each gets a row however long it takes.
        over_the_limit = [f"{number:04000}" for number in range(8450)]
        late = "late" * 1000
        for name, script in (("a", steps("both")), ("b", steps("both", *over_the_limit, late)),
                             ("c", steps(late))):
            self.run_command(harness.program("span_script"), name, input=script)
            self.append(name)
        self.assertEqual(self.stock("SELECT calls, alloc_bytes FROM summary"),
                         [(8454, 2 ** 63 - 1)])
        self.assertEqual(self.stock("SELECT detail FROM span"),
                         [(detail,) for detail in ("both", "both", *over_the_limit, late, late)])
        self.assertEqual(self.stock("SELECT calls FROM detail_summary WHERE detail GLOB '[bl]*'"),
                         [(2,), (2,)])

    def test_what_the_owner_did_to_the_database_stays(self):
        self.append(self.record("a"))
        self.stock("CREATE TABLE notes AS SELECT 'mine'")
        self.stock("PRAGMA journal_mode = WAL")
        (self.tmp / "db").chmod(0o640)
        self.append(self.record("b"))
        self.assertEqual(self.stock("SELECT *, (SELECT calls FROM summary) FROM notes"),
                         [("mine", 2)])
        self.assertEqual((self.tmp / "db").stat().st_mode & 0o777, 0o640)

    def test_refusals(self):
        self.passtrace("import", self.record("a"), "-o", "other")
        for arguments, cause in [
            (["a", "--replace"], "exclude"), (["a", "--label", "12"], "digits"),
            (["a", "--label", ""], "digits"), (["other"], "only copied whole"),
        ]:
            self.assertIn(cause, self.append(*arguments, status=2)[0])
        (self.tmp / "db").write_text("precious")
        self.assertIn("not a passtrace database", self.append("a", status=2)[0])
        self.assertEqual((self.tmp / "db").read_text(), "precious")


class Directories(Case):
    def setUp(self):
        super().setUp()
        for number in (1, 2, 10):
            self.profile(f"t/run-{number}/deep/a.json", parse=number)

    def test_each_is_a_run(self):
        self.profile("t/run-2/b.json", emit=5)
        runs = [(1, None, "t/run-1", 1), (2, None, "t/run-2", 2), (10, None, "t/run-10", 1)]
        self.passtrace("import", "t", "-o", "db")
        for source in ("t", "db"):
            self.assertEqual(self.rows(source, RUNS), runs)
            self.assertEqual(self.rows(source, TOTALS), [("emit", 1, 5000), ("parse", 3, 13000)])
            self.assertEqual(self.picked(source, "10"), [("parse", 1, 10000)])
        self.assertIn("2 runs are summed", self.passtrace("top", "t/run-1", "t/run-2").stderr)
        self.assertEqual(self.passtrace("top", "t/run-2").stderr, "")

    def test_runs_that_come_together_share_a_detail(self):
        for number in (2, 10):
            self.run_command(harness.program("span_script"), f"t/run-{number}/late",
                             input="b step\tnot in run 1\ne\n")
        self.assertEqual(self.rows("t", "SELECT calls FROM detail_summary WHERE name = 'step'"),
                         [(2,)])

    def test_only_new_ones_are_appended(self):
        self.append("t", "--label", "base")
        shutil.rmtree(self.tmp / "t/run-1")
        self.profile("t/run-11/a.json", parse=11)
        self.assertEqual(len(self.append("t")), 2)
        self.assertEqual(self.stock("SELECT number, label FROM run"),
                         [(1, "base"), (2, "base"), (10, "base"), (11, None)])
        self.assertIn("3 runs have the label 'base'",
                      self.passtrace("top", "db", "--run", "base", status=2).stderr)
