"""The commands that read traces, as a user runs them."""

import contextlib
import csv
import io
import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess

import harness

COMPILE = ["b compile\tmain.ml", "b parse\ta.ml", "a 1000", "e", "b parse\tb.ml", "a 24", "e",
           "b type", "a 4096", "e", "e"]
COMMANDS = ["record", "ctl", "report", "top", "diff", "compare", "tui", "sql", "import", "export",
            "symbolize",
            "demangle", "disasm", "check", "dump", "recover"]
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
MS = 1_000_000


class CommandTest(harness.TestCase):
    def trace(self, steps=COMPILE, name="t.passtrace"):
        self.run_command(harness.program("span_script"), name, input="\n".join(steps) + "\n",
                         status=-signal.SIGKILL if steps[-1:] == ["k"] else 0)
        return name

    def output(self, *arguments, columns=None, **options):
        env = {"COLUMNS": columns, **options.pop("env", {})}
        return self.passtrace(*arguments, env=env, **options).stdout

    def json(self, *arguments, **options):
        return json.loads(self.output(*arguments, "--format", "json", **options))

    def refusal(self, *arguments, **options):
        result = self.passtrace(*arguments, status=2, **options)
        self.assertEqual(result.stdout, "")
        return result.stderr


class Usage(CommandTest):
    def test_version(self):
        self.assertRegex(self.output("--version"), r"^passtrace \d+\.\d+\.\d+\n$")

    def test_every_command_has_help_and_every_option_is_in_the_reference(self):
        listed = re.findall(r"^  ([a-z]+) ", self.output("--help").split("Options:")[0], re.M)
        self.assertEqual(listed, COMMANDS)
        man = (harness.ROOT / "docs/man/passtrace.1").read_text().replace("\\-", "-")
        docs = (harness.ROOT / "docs/reference/commands.md").read_text()
        for command in COMMANDS:
            text = self.output(command, "--help")
            self.assertTrue(text.startswith(f"Usage: passtrace {command} "))
            self.assertEqual(text, self.output("help", command))
            self.assertLessEqual(max(map(len, text.splitlines())), 80)
            for option in re.findall(r"--[a-z-]+", text.split("show this help")[0]):
                self.assertTrue(option in man, f"the man page lacks {command} {option}")
                self.assertTrue(option in docs, f"the reference lacks {command} {option}")

    def test_mistakes_are_named(self):
        for arguments, complaint in [
            ([], "Usage: passtrace COMMAND"),
            (["reprot"], "there is no command 'reprot'"),
            (["report"], "report needs a trace"),
            (["report", "--bogus", "t"], "report has no option '--bogus'"),
            (["report", "-z", "t"], "report has no option '-z'"),
            (["report", "--all=1", "t"], "--all takes no value"),
            (["top", "t", "--limit"], "--limit needs a value"),
            (["top", "t", "-n", "-1"], "--limit takes a whole number, 0 or more, not '-1'"),
            (["top", "t", "--by", "line", "--sort", "calls"],
             "--by line sorts by alloc, allocs, self-alloc"),
            (["top", "t", "--skip-std"], "--skip-std needs --by function"),
            (["top", "t", "--by", "file"],
             "--by takes one of name, detail, function, line, stack, wait, arg:KEY, not 'file'"),
            (["import", "t"], "import needs -o DB"),
            (["sql", "t"], "sql needs an input and a query"),
            (["sql", "t", "SELECT", "1"], "quote the query"),
        ]:
            with self.subTest(arguments):
                self.assertIn(complaint, self.refusal(*arguments))

    def test_an_unusable_input_gets_one_line(self):
        (self.tmp / "empty").touch()
        (self.tmp / "notes").write_text("These are notes, and no kind of trace.\n")
        for name in ("missing", "empty", "notes"):
            for command in (["report"], ["top"], ["check"], ["dump"], ["recover"],
                            ["import", "-o", "db"]):
                with self.subTest(name=name, command=command):
                    self.assertRegex(self.refusal(*command, name), rf"^passtrace: {name}: .+\n$")

    def test_tui_starts_the_program_beside_the_command(self):
        alone = shutil.copy(harness.PASSTRACE, self.tmp)
        result = self.run_command(alone, "tui", "t", status=2)
        self.assertIn(f"{self.tmp}/passtrace-tui: cannot start the TUI", result.stderr)
        (self.tmp / "passtrace-tui").symlink_to(shutil.which("echo"))
        self.assertEqual(self.run_command(alone, "tui", "--", "-t").stdout, "-- -t\n")


class Report(CommandTest):
    def database(self, paths):
        """A database whose call tree is `paths`: (id, parent, name, total ms, self ms, bytes)."""
        self.passtrace("import", self.trace(), "-o", "t.db")
        with contextlib.closing(sqlite3.connect(self.tmp / "t.db")) as db, db:
            db.execute("DELETE FROM _path")
            db.executemany("INSERT INTO _name VALUES (1000 + ?, ?)",
                           [(path[0], path[2]) for path in paths])
            db.executemany("INSERT INTO _path(id, parent_id, name, total_dur, self_dur,"
                           " alloc_bytes, alloc_count, self_alloc_bytes, self_alloc_count, calls,"
                           f" overlaps) VALUES (?1, ?2, 1000 + ?1, ?4 * {MS}, ?5 * {MS}, ?6,"
                           " 0, 0, 0, 1, 0)", paths)
        return "t.db"

    def tree(self, *arguments, **options):
        before_hint = self.output("report", *arguments, **options).split("\nNo stacks: ")[0]
        return before_hint.split("\n\n")[-1].splitlines()

    def test_the_header(self):
        header = self.output("report", self.trace()).split("\n\n")[0]
        self.assertRegex(header, r"^command    \S*span_script t.passtrace\n"
                                 r"ran        .* from \d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC\n"
                                 r"allocated  5.00 KiB in 3 allocations\n"
                                 r"live       4.00 KiB at peak, from malloc\n"
                                 r"resident   .*iB at peak\n"
                                 r"outcome    stopped recording$")

    def test_small_rows_fold_unless_they_allocate(self):
        paths = [(1, None, "main", 1000, 58, 2048), (2, 1, "parse", 300, 100, 0),
                 (3, 2, "lex", 200, 200, 0), (4, 1, "type", 500, 500, 0),
                 (5, 1, "emit", 70, 70, 0), (6, 1, "link", 31, 31, 0), (7, 1, "pool", 1, 1, 2048)]
        db = self.database(paths + [(10 + i, 1, f"tiny{i}", 1, 1, 0) for i in range(40)])
        self.assertEqual(self.tree(db), [
            "  total  share     self   calls     alloc  allocs  pass",
            " 1.00 s   100%  58.0 ms       1  2.00 KiB       0  main",
            " 500 ms  50.0%   500 ms       1       0 B       0  ├ type",
            " 300 ms  30.0%   100 ms       1       0 B       0  ├ parse",
            " 200 ms  20.0%   200 ms       1       0 B       0  │ └ lex",
            "70.0 ms   7.0%  70.0 ms       1       0 B       0  ├ emit",
            "31.0 ms   3.1%  31.0 ms       1       0 B       0  ├ link",
            "1.00 ms   0.1%  1.00 ms       1  2.00 KiB       0  ├ pool",
            "40.0 ms   4.0%  40.0 ms      40       0 B       0  └ (40 more)",
            "40 rows under 0.5% folded: --all shows every row.",
        ])
        self.assertEqual(len(self.tree(db, "--all")), 1 + 47)
        self.assertEqual(len(self.json("report", db)), 47)
        self.assertTrue(self.tree(db, "--sort", "alloc")[2].endswith("pool"))
        self.assertTrue(self.output("report", db, env={"LC_ALL": "C"}).isascii())

    def test_many_small_rows_that_add_up_get_a_sample(self):
        db = self.database([(1, None, "main", 1000, 0, 0)] +
                           [(10 + i, 1, f"f{i:03}", 1, 1, 0) for i in range(1000)])
        self.assertEqual([line[51:] for line in self.tree(db)[2:-1]],
                         ["├ f000", "├ f001", "├ f002", "├ f003", "├ f004", "└ (995 more)"])

    def test_deep_trees_and_long_names_fit_the_page(self):
        name = "std::vector<" * 20
        db = self.database([(i, i - 1 or None, name, 9, 0, 0) for i in range(1, 3001)])
        self.assertEqual(self.tree(db)[-1],
                         "2,980 rows past depth 20 folded: --depth 0 shows every level.")
        self.assertIn(name, self.tree(db)[1])
        for columns in (80, 100, 132):
            lines = self.tree(db, "--depth", 0, columns=columns)
            self.assertEqual(max(map(len, lines)), columns)
            self.assertIn("[2999] std::", lines[-1])

    def test_allocation_columns_need_allocations(self):
        self.assertNotIn("alloc", self.output("report", self.trace(["b parse", "e"])))
        self.assertIn("no 'alloc' figures",
                      self.passtrace("report", "t.passtrace", "--sort", "alloc").stderr)

    def test_a_trace_without_spans(self):
        self.assertIn("No spans were recorded.", self.output("report", self.trace([])))
        self.assertEqual(self.json("report", "t.passtrace"), [])

    def test_csv_has_the_whole_tree_in_integers(self):
        text = self.output("report", self.trace(), "--format", "csv", "--sort", "alloc")
        rows = list(csv.DictReader(io.StringIO(text)))
        self.assertEqual([(r["name"], r["depth"], r["calls"], r["alloc_bytes"]) for r in rows],
                         [("compile", "0", "1", "5120"), ("type", "1", "1", "4096"),
                          ("parse", "1", "2", "1024")])
        self.assertEqual([row["parent_id"] for row in rows], ["", rows[0]["id"], rows[0]["id"]])

    def test_a_death_shows_the_open_spans(self):
        text = self.output("report", self.trace(["b compile\ta.ml", "b parse", "e", "b type", "k"]))
        self.assertRegex(text, r"span_script \(pid \d+\) died with 2 spans open\n"
                               r"(  heartbeat .* UTC\n  resident .*\n(  cgroup .*\n)?)?"
                               r"  thread .*\n +\S+ \S+  compile  a.ml\n +\S+ \S+  type\n\n")

    @harness.skip_if_sanitized()
    def test_like_processes_merge(self):
        self.passtrace("record", "-o", "t", "--", "sh", "-c",
                       "/bin/true; /bin/true; /bin/true; /bin/false; exit 3", status=3)
        header, *lists = self.output("report", "t").split("\n\n")
        [processes] = [each for each in lists if each.splitlines()[0].endswith("  process")]
        self.assertIn("5 processes", header)
        self.assertIn("exited with status 3", header)
        counts = {line.split()[-1]: line.split()[4] for line in processes.splitlines()[1:]}
        self.assertEqual(counts, {"sh": "1", "true": "3", "false": "1"})


class Top(CommandTest):
    def test_by_name(self):
        rows = self.json("top", self.trace(), "--sort", "self-alloc")
        self.assertEqual([(row["name"], row["self_alloc_bytes"]) for row in rows],
                         [("type", 4096), ("parse", 1024), ("compile", 0)])

    def test_by_own_allocation_count(self):
        name = self.trace(["b outer", "a 900", "b inner", "a 1", "a 1", "a 1", "e", "e"])
        rows = self.json("top", name, "--sort", "self-allocs")
        self.assertEqual([(row["name"], row["self_alloc_count"]) for row in rows],
                         [("inner", 3), ("outer", 1)])
        self.assertRegex(self.output("top", name, "--sort", "self-allocs"),
                         r"self-allocs .*\n +3 +75.0% .* inner\n")

    def test_by_detail_with_a_limit(self):
        lines = self.output("top", self.trace(), "--by=detail", "-s", "alloc", "-n2").splitlines()
        self.assertRegex(lines[1], r"^5.00 KiB +100% .* compile  main.ml$")
        self.assertRegex(lines[2], r"^  1000 B +19.5% .* parse  a.ml$")
        self.assertEqual(lines[3:], ["1 more row: --limit 0 shows every row."])


class Sql(CommandTest):
    def test_statements_and_comments(self):
        query = ("-- the parser\nCREATE TEMP VIEW p AS SELECT * FROM span WHERE name = 'parse';"
                 "SELECT detail, alloc_bytes AS b FROM p ORDER BY ts;"
                 "/* ; */ SELECT -1 AS n; -- end")
        self.assertEqual(self.output("sql", self.trace(), query),
                         "detail     b\na.ml    1000\nb.ml      24\n\n n\n-1\n")
        self.assertEqual(self.json("sql", "t.passtrace", query),
                         [{"detail": "a.ml", "b": 1000}, {"detail": "b.ml", "b": 24}, {"n": -1}])

    def test_errors_name_the_place(self):
        self.assertEqual(self.refusal("sql", self.trace(), "SELECT 1,\n  'é', nmae FROM span"),
                         "passtrace: query, line 2, column 8: no such column: nmae\n"
                         "    'é', nmae FROM span\n"
                         "         ^\n")
        self.assertIn("call_tree, ", self.refusal("sql", "t.passtrace", "SELECT * FROM spans"))
        self.assertIn("has a parameter", self.refusal("sql", "t.passtrace", "SELECT :id"))
        self.assertIn("no statement", self.refusal("sql", "t.passtrace", " ; -- nothing"))

    def test_json_stays_valid_when_a_statement_fails(self):
        rows = self.json("sql", self.trace(), "SELECT 1 AS n; SELEC", status=2)
        self.assertEqual(rows, [{"n": 1}])

    def test_nothing_is_written(self):
        self.passtrace("import", self.trace(), "-o", "t.db")
        before = {path: path.read_bytes() for path in self.tmp.iterdir()}
        for source in ("t.db", "t.passtrace"):
            for query in ("DROP VIEW span", "VACUUM INTO 'copy'", "ATTACH 'new' AS new",
                          "PRAGMA user_version = 9"):
                with self.subTest(source=source, query=query):
                    self.assertIn("queries only read", self.refusal("sql", source, query))
        self.assertEqual({path: path.read_bytes() for path in self.tmp.iterdir()}, before)


class Import(CommandTest):
    def test_an_existing_database_needs_replace(self):
        self.passtrace("import", self.trace(), "-o", "t.db")
        other = self.trace(["b link", "e"], "other.passtrace")
        self.assertIn("--replace", self.refusal("import", other, "-o", "t.db"))
        self.assertEqual(self.value("t.db", "SELECT count(*) FROM span"), 4)
        self.passtrace("import", other, "-o", "t.db", "--replace")
        self.assertEqual(self.value("t.db", "SELECT name FROM span"), "link")

    def test_an_interrupt_leaves_nothing(self):
        def no_alarm():
            """So that the load must stop by itself, and not when its time is up."""
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])

        process = self.start(harness.PASSTRACE, "import", "-", "-o", "t.db", stdin=subprocess.PIPE,
                             env={"TMPDIR": self.tmp}, preexec_fn=no_alarm)
        # More than a pipe holds, so the import has begun when this returns.
        process.stdin.write("x" * (1 << 20))
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(harness.TIMEOUT), -signal.SIGINT)
        self.assertEqual(process.stderr.read(), "")
        self.assertEqual(os.listdir(self.tmp), [])


class Traces(CommandTest):
    def test_dump_gives_each_event(self):
        name = self.trace(["b outer\tfile", "b inner", "a 48", "e", "k"])
        rows = self.json("dump", name)
        self.assertEqual([(r["event"], r["name"], r["depth"], r["size"], r["detail"], r["flags"])
                          for r in rows[1:-1]],
                         [("begin", "outer", 0, None, "file", None),
                          ("begin", "inner", 1, None, None, None),
                          ("alloc", None, 2, 48, None, None), ("free", None, 2, None, None, None),
                          ("end", "inner", 1, None, None, None),
                          ("end", "outer", 0, None, None, "unfinished")])
        self.assertEqual(len(self.output("dump", name).splitlines()), 1 + len(rows))

    def test_a_kill_is_not_damage_and_recovery_keeps_every_event(self):
        name = self.trace(COMPILE + ["b link", "k"])
        self.assertRegex(self.output("check", name), r"^t.passtrace: ok, .*the process died\n$")
        events = [(row["event"], row["name"]) for row in self.json("dump", name)]
        self.assertRegex(self.output("recover", "."), r"t.passtrace: recovered \d+ events?\n")
        self.assertEqual(os.listdir(self.tmp), [name])
        self.assertEqual([(row["event"], row["name"]) for row in self.json("dump", name)], events)
        self.assertIn("Nothing to recover", self.output("recover", name))
        self.passtrace("check", name)

    def test_check_finds_damage(self):
        whole = (self.tmp / self.trace()).read_bytes()
        (self.tmp / "cut.passtrace").write_bytes(whole[:-5])
        self.assertRegex(self.output("check", "cut.passtrace", status=1),
                         r"^cut.passtrace: damaged, .*\n  damage: ")
        self.assertRegex(self.output("report", "cut.passtrace"), r"\nwarning    \w")
        rows = self.json("check", "t.passtrace", "cut.passtrace", status=1)
        self.assertEqual({row["path"]: row["verdict"] for row in rows},
                         {"t.passtrace": "ok", "cut.passtrace": "damaged"})


class Output(CommandTest):
    def test_text_stays_text(self):
        name = '=cmd|"x",\x1b]0;title\x07\u009b\u202e'
        path = self.trace([f"b {name}\t\x1b[2J\udcff\r", "k"], "\x1b[31m.passtrace")
        for command in (["report"], ["top", "--by", "detail"], ["dump"], ["check"]):
            for form in ("table", "csv", "json"):
                with self.subTest(command=command, form=form):
                    text = self.output(*command, path, "--format", form)
                    self.assertTrue(text.replace("\n", "").isprintable(), ascii(text))
        self.assertEqual(self.json("top", path)[0]["name"], name)
        rows = list(csv.reader(io.StringIO(self.output("top", path, "--format", "csv"))))
        self.assertEqual(rows[1][0], "'=cmd|\"x\",\\x1b]0;title\\x07\\u009b\\u202e")
        self.assertIn("\\x1b[2J: ", self.refusal("report", "\x1b[2J"))

    def test_rows_stream_and_a_closed_pipe_ends_quietly(self):
        name = self.trace()
        for form in ("table", "csv", "json"):
            # Python ignores SIGPIPE, and here hands that down.
            process = self.start(harness.PASSTRACE, "sql", "--format", form, name, ENDLESS,
                                 restore_signals=False)
            self.assertEqual(len(process.stdout.read(100_000)), 100_000)
            process.stdout.close()
            self.assertEqual(process.wait(harness.TIMEOUT), -signal.SIGPIPE)
            self.assertEqual(process.stderr.read(), "")

    def test_a_failed_write_is_an_error(self):
        name = self.trace()
        for arguments in (["--help"], ["top", "--help"], ["report", name], ["dump", name],
                          ["sql", name, ENDLESS]):
            with self.subTest(arguments), open("/dev/full", "w") as full:
                self.assertEqual(self.passtrace(*arguments, stdout=full, status=2).stderr,
                                 "passtrace: cannot write to standard output: "
                                 "No space left on device\n")
