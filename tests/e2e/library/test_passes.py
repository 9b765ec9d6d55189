"""Passes, tasks and collections, on the cases of tests/programs/passes.c."""

import csv
import os
import select

import harness

PASSES = harness.program("passes")
MS = 10**6


class PassCase(harness.TestCase):
    def record(self, case):
        return self.run_command(PASSES, case, env={"PASSTRACE_FILE": "t"}).stdout

    def offline(self, columns):
        result = self.passtrace("report", "--columns", columns, "t")
        self.assertEqual(result.stderr, "")
        return result.stdout

    def assert_table(self, case, columns, *lines):
        """Without a trace, with one, and from it."""
        expected = "".join(line + "\n" for line in lines)
        self.assertEqual(self.run_command(PASSES, case).stdout, expected)
        self.assertEqual(list(self.tmp.iterdir()), [])
        self.assertEqual(self.record(case), expected)
        self.assertEqual(self.offline(columns), expected)

    def passes(self, columns):
        return self.rows("t", f"SELECT name, {columns} FROM pass ORDER BY ts")

    def nesting(self):
        return self.rows("t", """SELECT depth, name, kind FROM span WHERE NOT unfinished
                                 ORDER BY ts, depth""")


class Trees(PassCase):
    def test_nesting_and_the_probes_figures(self):
        # The heap goes 100, 101, 301, 151, 167, 467, 474.
        self.assert_table("nesting", "alloc,top-heap,abs-top-heap",
                          " 517B  367B 467B file",
                          "   200B  200B 300B typing",
                          "   316B  166B 466B generate",
                          "    16.0B ----- ---- transl",
                          "     300B  166B 466B other",
                          "  1.00B 1.00B 467B other",
                          "7.00B  107B 474B other")
        self.assertEqual(self.passes("alloc_bytes, top_heap, abs_top_heap, retained_heap"), [
            ("file", 517, 367, 467, 467), ("typing", 200, 200, 301, 301),
            ("generate", 316, 166, 467, 467), ("transl", 16, 0, 301, 167)])
        self.assertEqual(self.nesting(), [
            (0, "file", "pass"), (1, "typing", "pass"), (1, "generate", "pass"),
            (2, "span left open", "span"), (3, "transl", "pass")])
        self.assertEqual(self.value("t", "SELECT detail FROM span WHERE name = 'file'"), "a.ml")

    def test_unwinding_ends_passes(self):
        self.assert_table("jump", "alloc",
                          "300B outer", "  100B left", "    100B left too", "  200B after")

    def test_an_exception_ends_passes(self):
        self.run_command(harness.program("pass_exceptions"), env={"PASSTRACE_FILE": "t"})
        self.assertEqual(self.nesting(), [
            (0, "outer", "pass"), (1, "call", "pass"), (2, "scope", "pass"),
            (3, "never ended", "pass"), (1, "caught", "pass"), (1, "job", "task"),
            (1, "after the job", "pass")])

    def test_accumulating_merges_rows_and_the_trace_keeps_every_call(self):
        self.assert_table("accumulate", "alloc", "200B merged", "101B apart", "102B apart")
        self.assertEqual(self.passes("alloc_bytes"),
                         [("merged", 100), ("apart", 101), ("merged", 100), ("apart", 102)])

    def test_a_reset_forgets_rows_but_not_the_total_and_printing_changes_nothing(self):
        self.assertEqual(self.record("reset"), "200B typing\n100B other\n" * 2)
        self.assertEqual(self.passes("alloc_bytes"), [("typing", 100), ("typing", 200)])


class Costs(PassCase):
    def test_sleeping_is_idle_and_spinning_is_cpu(self):
        self.assertEqual(self.record("sleep_and_spin"), self.offline("full"))
        sleeps, spins = self.query("t", "SELECT * FROM pass ORDER BY ts")
        self.assertGreater(sleeps["idle_dur"], 45 * MS)
        self.assertLess(sleeps["cpu_dur"], 10 * MS)
        self.assertAlmostEqual(spins["cpu_dur"], 60 * MS, delta=11 * MS)
        self.assertTrue(10 * MS < spins["user_dur"] <= spins["cpu_dur"], spins)
        for row in (sleeps, spins):
            self.assertEqual(row["cpu_dur"] + row["idle_dur"], row["dur"])
            for unknown in ("alloc_bytes", "top_heap", "abs_top_heap", "retained_heap", "gc_dur"):
                self.assertIsNone(row[unknown], unknown)

    def test_process_cpu_time_has_a_childs_and_no_sleep(self):
        table = self.record("process_cpu")
        seconds = {name: float(time[:-1]) for time, name in map(str.split, table.splitlines())}
        self.assertGreaterEqual(seconds["assemble"], 0.05)
        self.assertLess(seconds.get("sleeps", 0), 0.04)
        self.assertEqual(self.offline("time"), table)

    def test_without_a_probe_reported_allocations_count(self):
        self.assert_table("reported_allocations", "alloc", "300B typing")
        self.assertEqual(self.passes("alloc_bytes, top_heap, retained_heap"),
                         [("typing", 300, 300, 300)])

    @harness.skip_if_sanitized("a sanitizer's allocator is not glibc's")
    def test_glibc_probe(self):
        self.record("glibc_probe")
        (_, growth, held), (_, no_growth, left) = self.passes("top_heap, retained_heap")
        self.assertAlmostEqual(growth, 8 << 20, delta=1 << 18)
        self.assertAlmostEqual(held - left, 8 << 20, delta=1 << 18)
        self.assertLess(no_growth, 1 << 18)

    def test_collections_are_charged_to_the_passes_that_they_interrupt(self):
        table = self.record("collections")
        (*live, live_dur), (*later, later_dur) = self.rows(
            "t", "SELECT pool, cause, dur FROM gc ORDER BY ts")
        self.assertEqual((live, later), (["minor", 'full, "very"'], ["major", "asked"]))
        self.assertGreater(live_dur, 1.9 * MS)
        self.assertAlmostEqual(later_dur, 5 * MS, delta=1000)
        self.assertEqual(self.passes("gc_dur"),
                         [("outer", live_dur + later_dur), ("live", live_dur),
                          ("told later", later_dur), ("spared", 0)])
        self.assertIn("\n0.005s   told later\n", table)
        self.assertEqual(self.offline("gc"), table)

    def test_tasks_are_charged_to_their_pass_whenever_they_run(self):
        self.assert_table("tasks", "alloc,task-alloc",
                          "alloc task-alloc pass",
                          "1.00B       200B typing",
                          "2.00B       416B generate")
        self.assertEqual(self.rows("t", """
            SELECT purpose, pass_name, pass.name, task.alloc_bytes, task.cpu_dur <= task.dur
            FROM task JOIN pass ON pass.id = pass_id ORDER BY task.ts"""), [
            ("job", "generate", "generate", 16, 1), ("second", "generate", "generate", 100, 1),
            ("first", "typing", "typing", 200, 1), ("second", "generate", "generate", 300, 1)])


class Tools(PassCase):
    def test_csv_stream(self):
        rows = list(csv.DictReader(self.run_command(PASSES, "streamed").stderr.splitlines()))
        self.assertEqual([(row["kind"], row["name"], row["alloc"]) for row in rows], [
            ("pass", "typing", "1"), ("task", "job", "16"), ("pass", "generate", "2"),
            ("task", "second", "100"), ("task", "first", "200"), ("task", "second", "300"),
            ("gc", "minor", ""), ("pass", "live", "0"), ("pass", "told later", "0"),
            ("gc", "major", ""), ("pass", "spared", "0"), ("pass", "outer", "0")])
        self.assertEqual((rows[4]["pass"], rows[6]["detail"]), ("typing", 'full, "very"'))
        self.assertEqual(rows[9]["wall"], str(5 * MS))

    def test_the_hook_surrounds_chosen_passes_and_is_not_measured(self):
        self.assertEqual(self.record("hook"), "before typing\ninside\nafter typing\n")
        self.assertEqual(self.passes("alloc_bytes"), [("typ", 1), ("typing", 2)])

    def fifo(self, name):
        """Open at both ends, as perf keeps it."""
        os.mkfifo(self.tmp / name)
        descriptor = os.open(self.tmp / name, os.O_RDWR)
        self.addCleanup(os.close, descriptor)
        return descriptor

    def read(self, descriptor):
        self.assertTrue(select.select([descriptor], [], [], harness.TIMEOUT)[0])
        return os.read(descriptor, 4096).decode().split()

    def test_perf_is_on_for_the_chosen_passes(self):
        control = self.fifo("ctl")
        for chosen, expected in {
            "typing,generate": "parse enable typing disable enable generate disable",
            None: "enable parse disable enable typing disable enable generate disable",
        }.items():
            self.run_command(PASSES, "for_perf", stdout=control,
                             env={"PASSTRACE_PERF_CONTROL": "ctl", "PASSTRACE_PERF_PASSES": chosen})
            self.assertEqual(self.read(control), expected.split())

    def test_a_pass_waits_until_perf_has_answered(self):
        control, answer = self.fifo("ctl"), self.fifo("ack")
        process = self.start(PASSES, "for_perf", stdout=control,
                             env={"PASSTRACE_PERF_CONTROL": "ctl,ack",
                                  "PASSTRACE_PERF_PASSES": "parse"})
        self.assertEqual(self.read(control), ["enable"])
        os.write(answer, b"ack\n\0")
        said = []
        while "disable" not in said:
            said += self.read(control)
        self.assertEqual(said, ["parse", "disable"])
        os.write(answer, b"ack\n\0")
        self.finish(process)
        self.assertEqual(self.read(control), ["typing", "generate"])

    def test_without_perf_the_program_runs_on(self):
        os.mkfifo(self.tmp / "unread")
        for setting in ("absent", "unread", "unread,absent"):
            result = self.run_command(PASSES, "for_perf", env={"PASSTRACE_PERF_CONTROL": setting})
            self.assertEqual(result.stdout, "parse\ntyping\ngenerate\n")
