"""What `report` and `top` show of passes, counters and heaps, on the example compiler."""

import csv
import io
import json

import harness

CURRY = harness.BUILD / "examples/curry"
DEMO = harness.ROOT / "examples/curry/programs/demo.curry"


class Reports(harness.TestCase):
    def record(self, *flags, file="t"):
        return self.run_command(CURRY, *flags, DEMO, env={"PASSTRACE_FILE": file})

    def output(self, *arguments):
        return self.passtrace(*arguments, env={"COLUMNS": 80}).stdout

    def test_passes_and_heaps_fit_a_narrow_page(self):
        self.record()
        text = self.output("report", "t")
        self.assertLessEqual(max(map(len, text.splitlines())), 80)
        passes, heaps, _hint = text.split("\n\n")[-3:]
        self.assertRegex(passes, r"^ +wall +cpu +idle +gc +task-time +task-cpu +measured pass\n")
        self.assertRegex(passes, r"s +[├└] generate\n")
        self.assertRegex(passes, r"- +[├└] typing\n")
        self.assertRegex(heaps, r"MiB +0 B +syntax +[\d.]+% infer\n")

    def test_sums_of_passes_give_what_their_rows_give(self):
        """A database has a row for each pass, and `report` on a trace sums them as it reads."""
        measures = ("cpu,user,idle,gc,task-time,task-cpu,task-alloc,top-heap,abs-top-heap,"
                    "peak-heap,retained-heap")
        for name, arguments in ("plain", []), ("probed", ["probe"]):
            self.run_command(harness.BUILD / "tests/programs/random_passes", *arguments,
                             env={"PASSTRACE_FILE": name, "PASSTRACE_ON_FULL": "block"})
            self.passtrace("import", name, "-o", name + ".db")
            for options in ["--all"], ["-f", "csv", "-c", measures]:
                with self.subTest(name=name, options=options):
                    summed, whole = (self.output("report", source, *options)
                                     for source in (name, name + ".db"))
                    self.assertIn("task-cpu", summed)
                    self.assertEqual(summed, whole.replace(name + ".db", name))

    def test_the_slowest_details_are_those_of_the_database(self):
        self.run_command(harness.BUILD / "tests/workloads/shapes", "details", "260000",
                         env={"PASSTRACE_FILE": "t", "PASSTRACE_ON_FULL": "block"})
        self.passtrace("import", "t", "-o", "db")
        brief, whole = (self.output("report", source).split("slowest details")[1].split("\n\n")[0]
                        for source in ("t", "db"))
        self.assertEqual(brief.count("function_"), 5)
        self.assertEqual(brief, whole)

    def test_rows_are_sorted_by_a_counter(self):
        self.record()
        rows = json.loads(self.output("top", "t", "-s", "tail_calls", "-n", "3", "-f", "json"))
        self.assertEqual([(row["name"], row["tail_calls"]) for row in rows], self.rows(
            "t", "SELECT span_name, value FROM span_counter WHERE counter = 'tail_calls'"
                 " ORDER BY value DESC LIMIT 3"))
        first = json.loads(self.output("report", "t", "-s", "tail_calls", "-c", "cpu",
                                       "-f", "json"))[0]
        self.assertEqual([(first["name"], first["cpu"], first["tail_calls"])], self.rows(
            "t", "SELECT name, cpu_dur, tail_calls FROM pass, closure_stats"
                 " WHERE name = 'run' AND span_name IS NULL"))

    def test_an_unknown_name_lists_the_known(self):
        self.record()
        for command, option, known in [("top", "--sort", "self-alloc, .*cpu, .*tail_calls"),
                                       ("report", "--counters", "all, .*tail_calls"),
                                       ("report", "--columns", "abs-top-heap")]:
            result = self.passtrace(command, "t", option, "nothing", status=2)
            self.assertEqual(result.stdout, "")
            self.assertRegex(result.stderr, f"(?s)'nothing'.*{known}")

    def test_a_database_gives_each_process_its_table(self):
        tables = []
        for file in "ab":
            self.record(file=file)
            tables.append(self.output("report", file, "--columns", "full"))
        self.passtrace("import", "b", "a", "-o", "t.db")
        pids = self.rows("t.db", "SELECT pid FROM process ORDER BY start_ts")
        self.assertEqual(self.output("report", "t.db", "--columns", "full"), "\n".join(
            f"curry (pid {pid}):\n{table}" for (pid,), table in zip(pids, tables, strict=True)))

    def test_the_stream_has_a_row_for_everything(self):
        self.record()
        rows = list(csv.DictReader(io.StringIO(self.output("report", "t", "--stream"))))
        self.assertEqual(",".join(rows[0]), "kind,name,detail,pass,tid,start,wall,cpu,user,idle,"
                                            "gc,alloc,top_heap,retained")
        for kind in ("pass", "task", "gc"):
            self.assertEqual(sorted(int(row["start"]) for row in rows if row["kind"] == kind),
                             [ts for ts, in self.rows("t", f"SELECT ts FROM {kind} ORDER BY ts")])
        self.assertEqual({row["pass"] for row in rows if row["kind"] == "task"}, {"generate"})
