"""From INPUTs to a database: what is read, what is refused, and what is left on disk."""

import bisect
import contextlib
import os
import re
import resource
import shutil
import signal
import sqlite3
import subprocess

import harness

ONE_SPAN = "b only\ne\n"


class ImportCase(harness.TestCase):
    def record(self, name, script=ONE_SPAN, status=0):
        path = self.tmp / name
        path.parent.mkdir(parents=True, exist_ok=True)
        self.run_command(harness.program("span_script"), path, input=script, status=status)
        return path

    def imported(self, *inputs, name="out.db"):
        """Imports, and keeps the warnings in self.warnings."""
        self.warnings = self.passtrace("import", *inputs, "-o", name).stderr
        return self.tmp / name

    def stock(self, database, sql, **parameters):
        """Runs SQL with nothing of passtrace loaded."""
        with contextlib.closing(sqlite3.connect(database)) as connection:
            return connection.execute(sql, parameters).fetchall()

    def assert_refused(self, arguments, name, cause, **options):
        before = sorted(os.listdir(self.tmp))
        [line] = self.passtrace(*arguments, status=2, **options).stderr.splitlines()
        self.assertIn(f"{name}: ", line)
        self.assertRegex(line, cause)
        self.assertEqual(sorted(os.listdir(self.tmp)), before)


class Contents(ImportCase):
    def import_threads(self):
        (self.tmp / "t").mkdir()
        self.run_command(harness.program("import_threads"), "t/%p.passtrace")
        return self.imported("t")

    def test_four_threads_give_exact_totals(self):
        db = self.import_threads()
        totals = [("inner", 40000, 400000, 40000, 400000),
                  ("outer", 40000, 4400000, 80000, 4000000)]
        self.assertEqual(self.stock(db, "SELECT name, calls, alloc_bytes, alloc_count,"
                                        " self_alloc_bytes FROM summary ORDER BY 1"), totals)
        self.assertEqual(self.stock(db, "SELECT name, count(*), sum(alloc_bytes), sum(alloc_count),"
                                        " sum(self_alloc_bytes) FROM span GROUP BY 1"), totals)
        self.assertEqual(self.stock(db, "SELECT detail, calls FROM detail_summary ORDER BY 1"),
                         [("common", 30000), ("rare", 10000)])
        self.assertEqual(self.stock(db, "SELECT alloc_bytes, outside_alloc_bytes, free_count,"
                                        " is_main_thread FROM thread WHERE name = 'worker'"),
                         [(1100007, 7, 20001, 0)] * 4)
        self.assertEqual(self.stock(db, "SELECT m.name, s.name FROM mark m"
                                        " LEFT JOIN span s ON s.id = span_id ORDER BY m.ts"),
                         [("first", "inner")] * 4 + [("forked", None)])
        self.assertEqual(self.stock(db, "SELECT p.ending, c.ending, c.alloc_bytes FROM process c"
                                        " JOIN process p ON p.upid = c.parent_upid"),
                         [("exited", "stopped", None)])
        self.assertEqual(self.stock(db, "SELECT * FROM diagnostic"), [])

    def test_the_specs_fast_queries_agree_with_scans(self):
        db = self.import_threads()
        spec = (harness.ROOT / "spec/sql.md").read_text()
        children, window = re.findall(r"```sql\n(.*?)```", spec, re.S)
        [(parent, utid, start)] = self.stock(
            db, "SELECT id, utid, ts FROM span WHERE name = 'outer' LIMIT 1 OFFSET 100")
        [(end,)] = self.stock(db, "SELECT max(ts) - 1 FROM span WHERE utid = :utid", utid=utid)
        values = dict(parent=parent, utid=utid, start=start, end=end)
        for query, condition in [(children, "parent_id = :parent"),
                                 (window, "utid = :utid AND ts BETWEEN :start AND :end")]:
            scanned = self.stock(db, f"SELECT id, name, dur FROM span WHERE {condition}", **values)
            self.assertTrue(scanned)
            self.assertEqual(sorted(self.stock(db, query, **values)), scanned)
            plan = [row[3] for row in self.stock(db, f"EXPLAIN QUERY PLAN {query}", **values)]
            self.assertRegex("\n".join(plan), r"SEARCH r USING INTEGER PRIMARY KEY")

    def test_the_spec_gives_every_view_and_column_with_its_meaning(self):
        db = self.imported(self.record("a.passtrace"))
        pages = ("sql.md", "build.md", "runs.md")
        spec = "".join((harness.ROOT / "spec" / page).read_text() for page in pages)
        documented = {
            name: [meaning, *re.findall(r"^\| `(\w+)` \| (.*) \|$", table, re.M)]
            for name, meaning, table in re.findall(r"### `(\w+)`\n\n(.*)\n\n((?:\|.*\n)+)", spec)}
        real = {}
        for name, sql in self.stock(db, "SELECT name, sql FROM sqlite_master WHERE type = 'view'"):
            meaning, *meanings = re.findall(r" -- (.*)", sql)
            columns = [row[1] for row in self.stock(db, f"PRAGMA table_info({name})")]
            real[name] = [meaning, *zip(columns, meanings, strict=True)]
            self.stock(db, f"SELECT * FROM {name}")
        self.assertIn("span", real)
        self.assertEqual(documented, real)
        self.assertEqual(self.stock(db, "SELECT * FROM pragma_application_id, pragma_user_version"),
                         [(int.from_bytes(b"PTRC", "big"), 2)])

    def test_a_killed_process_keeps_its_open_spans(self):
        self.record("t/a.passtrace", "b run\n" + "b step\ne\n" * 50 + "b emit\tx.ml\nk\n", -9)
        named = sorted((self.tmp / "t").iterdir())
        self.assertEqual(len(named), 2)
        for index, inputs in enumerate([["t"], named, named[::-1], named[:1], named[1:]]):
            with self.subTest(inputs):
                db = self.imported(*inputs, name=f"{index}.db")
                self.assertEqual(self.stock(db, "SELECT count(*), sum(unfinished) FROM span"),
                                 [(52, 2)])
                self.assertEqual(self.stock(db, "SELECT depth, name, detail FROM unfinished_span"),
                                 [(0, "run", None), (1, "emit", "x.ml")])
                self.assertEqual(self.stock(db, "SELECT ending FROM process"), [("died",)])
                self.assertEqual(self.stock(db, "SELECT * FROM diagnostic"), [])

    def test_a_gap_covers_the_time_without_events(self):
        self.run_command(harness.program("import_flood"), "a.passtrace")
        db = self.imported("a.passtrace")
        [(kept, lost, diagnosed)] = self.stock(
            db, "SELECT (SELECT count(*) FROM mark), sum(lost_events),"
                " (SELECT count FROM diagnostic WHERE kind = 'ring_full') FROM gap")
        self.assertEqual((kept + lost, diagnosed), (1000000, lost))
        marks = [ts for (ts,) in self.stock(db, "SELECT ts FROM mark ORDER BY ts")]
        for ts, dur in self.stock(db, "SELECT ts, dur FROM gap WHERE dur > 0"):
            self.assertEqual(bisect.bisect_right(marks, ts), bisect.bisect_left(marks, ts + dur))

    @harness.skip_if_sanitized()
    def test_allocations_that_cannot_be_seen_are_not_zero(self):
        self.passtrace("record", "-o", "t", "--", harness.program("plain/import_own_malloc"))
        db = self.imported("t")
        self.assertEqual(self.stock(db, "SELECT kind, alloc_count FROM diagnostic, process"),
                         [("own_allocator", None)])

    def test_text_becomes_valid_utf8(self):
        db = self.imported(self.record("caf\udce9.passtrace", "b '\udcff\x1b\t\"é\ne\n").name)
        self.assertEqual(self.stock(db, "SELECT name, detail, path FROM span, input"),
                         [("'\\xff\x1b", '"é', "caf\\xe9.passtrace")])


class Inputs(ImportCase):
    def test_unusable_files_get_one_line(self):
        whole = self.record("whole.passtrace").read_bytes()
        db = self.imported("whole.passtrace")
        self.stock(self.tmp / "other.db", "CREATE TABLE t(x)")
        self.stock(shutil.copy(db, self.tmp / "new.db"), "PRAGMA user_version = 3")
        files = {"empty": b"", "empty.passtrace": b"", "notes": b"hello\n" * 99, "cut": whole[:20],
                 "cut.db": db.read_bytes()[:-20000], "stub.db": db.read_bytes()[:40]}
        for name, content in files.items():
            (self.tmp / name).write_bytes(content)
        (self.tmp / "bare").mkdir()
        causes = {"missing": "No such file", "empty": "is empty", "empty.passtrace": "is empty",
                  "notes": "not a passtrace", "cut": "cut|truncated", "cut.db": "truncated",
                  "stub.db": "truncated", "other.db": "not one of passtrace",
                  "new.db": "version 3, newer", "bare": "no traces", "/dev/null": "not a file"}
        for name, cause in causes.items():
            with self.subTest(name):
                self.assert_refused(["import", name, "-o", "x.db"], name, f": .*: .*({cause})")
                self.assert_refused(["top", name], name, cause)
        self.assert_refused(["top", "whole.passtrace", "missing"], "missing", "No such file")
        self.assert_refused(["top", "whole.passtrace", "out.db"], "out.db", "other inputs")

    def test_a_directory_is_read_past_bad_files(self):
        self.record("t/a.passtrace")
        self.record("t/deep/er/b.passtrace").rename(self.tmp / "t/deep/er/renamed")
        for name in ("README", "x.o"):
            (self.tmp / "t" / name).write_text("no profile")
        for index in range(100):
            (self.tmp / f"t/bad{index}.passtrace").write_text("rubbish")
        (self.tmp / "t/loop").symlink_to(".")
        os.mkfifo(self.tmp / "t/pipe")
        db = self.imported("t")
        self.assertEqual(self.stock(db, "SELECT path FROM input"),
                         [("t/a.passtrace",), ("t/deep/er/renamed",)])
        self.assertEqual(self.stock(db, "SELECT kind, sum(count) FROM diagnostic GROUP BY 1"),
                         [("skipped_files", 2), ("unusable_file", 100)])
        self.assertIn("t/bad0.passtrace: ", self.warnings)
        self.assertIn("97 more", self.warnings)
        self.assertLess(len(self.warnings.splitlines()), 10)

    def test_of_two_copies_the_fuller_is_read(self):
        whole = self.record("whole.passtrace", ONE_SPAN * 300000).read_bytes()
        (self.tmp / "half.passtrace").write_bytes(whole[:len(whole) // 2])
        for order in (1, -1):
            db = self.imported(*["half.passtrace", "whole.passtrace"][::order], name=f"o{order}.db")
            self.assertEqual(self.stock(db, "SELECT calls FROM summary"), [(300000,)])
            self.assertIn("half.passtrace: the same recording as whole.passtrace", self.warnings)

    def test_a_damaged_start_is_a_diagnostic(self):
        path = self.record("a.passtrace", ONE_SPAN * 1000)
        path.write_bytes(bytes(16) + path.read_bytes()[16:])
        db = self.imported("a.passtrace")
        self.assertEqual(self.stock(db, "SELECT calls FROM summary"), [(1000,)])
        messages = self.stock(db, "SELECT message FROM diagnostic JOIN input ON id = input_id")
        self.assertTrue(messages)
        for (message,) in messages:
            self.assertIn(f"a.passtrace: {message}", self.warnings)
        self.assertIn(messages[0][0], self.passtrace("top", db).stderr)

    def test_standard_input_and_pipes(self):
        trace = self.record("a.passtrace")
        for source in (trace, self.imported(trace)):
            for name in ("-", "/dev/stdin"):
                result = self.passtrace("sql", "--format", "csv", name, "SELECT name FROM span",
                                        input=source.read_bytes(), text=False)
                self.assertEqual(result.stdout.split(), [b"name", b"only"])
        self.assert_refused(["top", "-"], "standard input", "is empty")

    def test_names_that_sqlite_treats_specially(self):
        trace = self.record("a.passtrace")
        for name in (":memory:", "file:x?mode=memory"):
            self.imported(trace, name=name)
            self.assertEqual(self.value(name, "SELECT name FROM span"), "only")

    def test_queries_change_nothing_and_leave_nothing(self):
        trace = self.record("a.passtrace")
        for source in (trace, self.imported(trace)):
            self.passtrace("sql", source, "DELETE FROM _span", status=2, env={"TMPDIR": self.tmp})
        self.assertEqual(sorted(os.listdir(self.tmp)), ["a.passtrace", "out.db"])


class Target(ImportCase):
    def setUp(self):
        super().setUp()
        self.db = self.imported(self.record("a.passtrace"))

    def test_only_its_owner_reads_it(self):
        self.assertEqual(self.db.stat().st_mode & 0o777, 0o600)

    def test_only_a_database_is_replaced_and_only_when_asked(self):
        self.record("b.passtrace", "b newer\ne\n")
        self.stock(self.tmp / "other.db", "CREATE TABLE t(x)")
        before = {path: path.read_bytes() for path in self.tmp.iterdir()}
        command = ["import", "b.passtrace", "-o"]
        self.assert_refused([*command, "out.db"], "out.db", "exists already")
        for name in ("a.passtrace", "other.db", "."):
            self.assert_refused([*command, name, "--replace"], name, "not a passtrace database")
        self.assert_refused([*command, "no/x.db"], "no/x.db", "No such file")
        self.assertEqual({path: path.read_bytes() for path in self.tmp.iterdir()}, before)
        self.passtrace(*command, "out.db", "--replace")
        self.assertEqual(self.stock(self.db, "SELECT name FROM span"), [("newer",)])
        self.assertEqual(set(self.tmp.iterdir()), set(before))

    def test_warnings_stay_out_of_it_when_standard_error_is_closed(self):
        self.passtrace("import", "a.passtrace", "a.passtrace", "-o", "x.db",
                       preexec_fn=lambda: os.close(2))
        self.assertEqual(self.stock(self.tmp / "x.db", "SELECT kind FROM diagnostic"),
                         [("duplicate_recording",)])

    def test_a_database_imports_as_a_copy(self):
        copy = self.imported("out.db", name="copy.db")
        self.assertEqual(self.stock(copy, "SELECT name FROM span"), [("only",)])

    def test_a_file_that_appears_meanwhile_is_kept(self):
        process = self.start(harness.PASSTRACE, "import", "-", "-o", "late.db", "--replace",
                             stdin=subprocess.PIPE, text=False)
        harness.wait_for(lambda: self.draft_size(process) is not None)
        (self.tmp / "late.db").write_text("precious")
        self.finish(process, status=2, input=(self.tmp / "a.passtrace").read_bytes())
        self.assertEqual((self.tmp / "late.db").read_text(), "precious")

    def test_a_failed_write_harms_nothing(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

        self.record("big.passtrace", ONE_SPAN * 200000)
        before = self.db.read_bytes()
        self.assert_refused(["import", "big.passtrace", "-o", "out.db", "--replace"], "out.db",
                            "File too large", preexec_fn=limit_files)
        self.assertEqual(self.db.read_bytes(), before)

    def test_a_signal_midway_leaves_nothing(self):
        self.record("big.passtrace", ONE_SPAN * 2000000)
        before = self.db.read_bytes()
        for number in (signal.SIGINT, signal.SIGKILL):
            process = self.start(harness.PASSTRACE, "import", "big.passtrace", "-o", "out.db",
                                 "--replace")
            harness.wait_for(lambda: self.draft_size(process), "the first pages")
            process.send_signal(number)
            self.assertNotEqual(self.finish(process, status=None).returncode, 0)
            self.assertEqual(self.db.read_bytes(), before)
            self.assertEqual(sorted(os.listdir(self.tmp)),
                             ["a.passtrace", "big.passtrace", "out.db"])

    def draft_size(self, process):
        """Of the file without a name that the process has open here; None if there is none."""
        for entry in list(os.scandir(f"/proc/{process.pid}/fd")):
            with contextlib.suppress(FileNotFoundError):
                if os.readlink(entry).startswith(f"{self.tmp}/#"):
                    return os.stat(entry).st_size
        return None
