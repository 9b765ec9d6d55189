"""The flight recorder, its budgets, snapshots, and what a trace says of its process."""

import errno
import os
import shutil
import signal
import socket
import stat
import subprocess
import time

import harness
from harness import program, wait_for

BUDGET = 256 << 10
SETTINGS = {"PASSTRACE_FILE": "t.passtrace", "PASSTRACE_ON_FULL": "block",
            "PASSTRACE_MAX_SIZE": "256K", "PASSTRACE_RING_SIZE": "64K"}
REQUESTS = """SELECT min(detail + 0) AS first, max(detail + 0) AS last, count(*) AS spans,
                     count(DISTINCT detail) AS different FROM span WHERE name = 'request'"""


class ServiceCase(harness.TestCase):
    def serve(self, *commands, **settings):
        return self.run_command(program("service"), *commands, env={**SETTINGS, **settings},
                                status=-9 if commands[-1] == "kill" else 0)

    def start_waiting(self, *commands, **settings):
        process = self.start(program("service"), *commands, "wait", env={**SETTINGS, **settings},
                             stdin=subprocess.PIPE)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def window(self, trace):
        """The first and last request, after checking that all between are there once."""
        [(first, last, spans, different)] = self.rows(trace, REQUESTS)
        self.assertEqual((spans, different), (last - first + 1,) * 2)
        self.assertEqual(
            self.rows(trace, """SELECT t.name AS thread, s.name, detail FROM span s
                                JOIN thread t USING (utid) WHERE depth = 0 ORDER BY 1"""),
            [("service", "serve", "port 80"), ("sleeper", "sleep", "since the start")])
        return first, last


class FlightRecorder(ServiceCase):
    def test_the_newest_events_fill_the_budget(self):
        self.serve("200000")
        self.assertTrue(BUDGET * 0.6 < sum(f.stat().st_size for f in self.tmp.iterdir()) <= BUDGET)
        first, last = self.window("t.passtrace")
        self.assertEqual(last, 200000)
        self.assertGreater(first, 100000)
        self.assertEqual(self.window("."), (first, last))
        self.assertEqual(self.rows(".", "SELECT kind FROM diagnostic"), [("rotated",)])
        self.passtrace("check", ".")

    def test_each_part_reads_alone(self):
        self.serve("200000")
        whole = self.window("t.passtrace")
        windows = []
        for part in list(self.tmp.iterdir()):
            shutil.copy(part, self.tmp / "alone")
            self.passtrace("check", "alone")
            self.assertEqual(self.value("alone", "SELECT value FROM label"), "1.2")
            if self.value("alone", "SELECT count(*) FROM span WHERE name = 'request'"):
                windows.append(self.window("alone"))
        windows.sort()
        self.assertGreaterEqual(len(windows), 7)
        self.assertEqual((windows[0][0], windows[-1][1]), whole)

    def test_after_a_kill_and_after_recovery(self):
        self.serve("200000", "kill")
        before = self.window("t.passtrace")
        self.assertEqual(before[1], 200000)
        self.assertRegex(self.passtrace("check", *sorted(os.listdir(self.tmp))).stdout,
                         r"^t.passtrace: ok, .*\n(  .*\n)*$")
        self.passtrace("recover", ".")
        self.assertEqual(self.window("t.passtrace"), before)

    def test_the_parts_that_a_kill_leaves_unused_need_no_warning(self):
        self.serve("10", "kill")
        self.assertEqual((self.tmp / "t.passtrace.7").stat().st_size, 0)
        for inputs in ["."], sorted(os.listdir(self.tmp)):
            self.assertEqual(self.passtrace("top", *inputs).stderr, "")
            self.assertIn("0 unreadable", self.passtrace("check", ".", *inputs).stdout)
        for command in "top", "check":
            self.assertIn("t.passtrace.7: this file holds no events",
                          self.passtrace(command, "t.passtrace.7", status=2).stderr)

    def test_a_short_run_leaves_one_whole_file(self):
        self.serve("10")
        self.assertEqual(os.listdir(self.tmp), ["t.passtrace"])
        self.assertEqual(self.rows(".", "SELECT * FROM diagnostic"), [])

    def test_a_stop_leaves_the_files_that_took_its_names(self):
        first = self.start_waiting("5")
        first.send_signal(signal.SIGSTOP)  # or it would make its files again
        os.waitpid(first.pid, os.WUNTRACED)
        for file in self.tmp.iterdir():
            file.unlink()
        self.start_waiting("5")
        names = set(os.listdir(self.tmp))
        self.assertIn("t.passtrace", names)
        first.send_signal(signal.SIGCONT)
        self.finish(first, input="\n")
        self.assertLessEqual(names, set(os.listdir(self.tmp)))

    @harness.skip_if_sanitized()
    def test_shells_leave_no_ring_files(self):
        self.run_command("sh", "-c", "true | cat; env true; exec true",
                         env={"LD_PRELOAD": harness.PRELOAD, "PASSTRACE_FILE": "%p.passtrace"})
        self.assertEqual(list(self.tmp.glob("*.ring")), [])
        self.assertEqual(self.rows(".", "SELECT DISTINCT ending FROM process ORDER BY 1"),
                         [("executed",), ("exited",)])

    def test_on_a_full_disk_the_oldest_events_make_room(self):
        (self.tmp / "small").mkdir()
        script = 'mount -t tmpfs -o size=1M none small && cd small && "$0" 200000 && cp * ..'
        if self.run_command("unshare", "-rm", "true", status=None).returncode != 0:
            self.skipTest("no private mounts")
        self.run_command("unshare", "-rm", "sh", "-c", script, program("service"),
                         env={**SETTINGS, "PASSTRACE_MAX_SIZE": "1M"})
        self.assertEqual(self.window("t.passtrace")[1], 200000)

    def test_a_budget_too_small_to_hold_anything_is_refused(self):
        self.run_command(program("service"), env={**SETTINGS, "PASSTRACE_MAX_SIZE": "64"}, status=1)
        self.assertEqual(os.listdir(self.tmp), [])


class Snapshots(ServiceCase):
    def test_it_holds_the_window_of_its_moment(self):
        result = self.serve("100000", "snapshot=s", "100000", "snapshot=s", "snapshot=no/s", "5")
        self.assertEqual(result.stdout.split(), ["0", "0", str(-errno.ENOENT)])
        self.assertEqual([self.window(name)[1] for name in ("s", "s-1", "t.passtrace")],
                         [100000, 200000, 200005])
        self.passtrace("check", "s", "s-1")

    def test_without_a_budget_it_holds_everything(self):
        self.serve("100000", "snapshot=s", "5", PASSTRACE_MAX_SIZE=None)
        self.assertEqual(self.window("s"), (1, 100000))
        self.assertEqual([self.value(name, "SELECT value FROM span_counter")
                          for name in ("s", "t.passtrace")], [100000, 100005])
        self.passtrace("check", "s", "t.passtrace")

    def test_without_a_recording(self):
        self.assertEqual(self.serve("snapshot=s", PASSTRACE_FILE=None).stdout,
                         f"{-errno.ENODATA}\n")


class DirectoryBudget(ServiceCase):
    def run_labelled(self, label, *commands):
        self.serve(*commands, PASSTRACE_DIR_MAX_SIZE="1200K", PASSTRACE_LABELS=f"run={label}")
        # File times are coarse, and the order of the runs must be plain from them.
        for file in self.tmp.iterdir():
            older = file.stat().st_mtime - 10
            os.utime(file, (older, older))

    def runs(self):
        return {run for (run,) in self.rows(".", "SELECT value FROM label WHERE key = 'run'")}

    def test_it_spans_restarts_and_keeps_the_latest_crash(self):
        (self.tmp / "t-99.passtrace").write_text("not a trace")
        self.serve("5", PASSTRACE_FILE="other.passtrace", PASSTRACE_LABELS="run=other")
        self.run_labelled("first crash", "50000", "kill")
        self.run_labelled("second crash", "50000", "kill")
        for run in range(6):
            self.run_labelled(run, "50000")
            self.assertLessEqual(sum(f.stat().st_size for f in self.tmp.iterdir()), 1200 << 10)
        self.assertLessEqual({"other", "second crash", "5"}, self.runs())
        self.assertEqual(self.runs() & {"first crash", "0", "1"}, set())
        self.assertEqual((self.tmp / "t-99.passtrace").read_text(), "not a trace")

    def test_snapshots_and_another_program_s_crash_are_spared(self):
        settings = {"PASSTRACE_FILE": "%n-%p.passtrace", "PASSTRACE_DIR_MAX_SIZE": "1M"}
        os.symlink(program("service"), self.tmp / "other")
        self.run_command("./other", "5", "kill", env={**SETTINGS, **settings}, status=-9)
        self.serve("5", "snapshot=slow-1.passtrace", **settings)
        for _ in range(4):
            self.serve("50000", "kill", **settings)
        self.assertEqual(len(list(self.tmp.glob("other-*.ring"))), 1)
        self.assertEqual(self.window("slow-1.passtrace"), (1, 5))

    def test_a_quick_crash_loop_with_rings_elsewhere_stays_within_it(self):
        (self.tmp / "rings").mkdir()
        for _ in range(20):
            self.serve("kill", PASSTRACE_DIR_MAX_SIZE="1M", PASSTRACE_RING_DIR="rings")
        sizes = [ring.stat().st_size for ring in (self.tmp / "rings").iterdir()]
        self.assertLessEqual(sum(sizes), (1 << 20) + max(sizes))

    def test_what_a_kill_during_the_start_leaves_is_removed(self):
        (self.tmp / "t-7.passtrace").touch()
        (self.tmp / "t-7.passtrace.ring").write_bytes(bytes(2 << 20))
        self.serve("5", PASSTRACE_DIR_MAX_SIZE="1M")
        self.assertEqual(os.listdir(self.tmp), ["t.passtrace"])

    def test_a_running_process_whose_ring_cannot_be_seen_is_spared(self):
        self.start_waiting("200000", PASSTRACE_FILE="t-9.passtrace")
        (self.tmp / "t-9.passtrace.ring").unlink()
        self.serve("5", PASSTRACE_DIR_MAX_SIZE="256K")
        self.assertTrue((self.tmp / "t-9.passtrace").exists())

    def test_a_running_process_is_spared(self):
        self.start_waiting("50000", PASSTRACE_LABELS="run=running")
        for run in range(5):
            self.run_labelled(run, "50000")
        self.assertIn("running", self.runs())
        self.assertNotIn("0", self.runs())


class Identity(ServiceCase):
    def test_who_when_and_for_whom(self):
        before = time.time_ns()
        process = self.start_waiting("3", PASSTRACE_LABELS="zone=eu=1,empty=,version=from outside")
        [row] = self.query(".", "SELECT * FROM process")
        self.assertEqual((row["pid"], row["parent_pid"], row["host"], row["cmdline"]),
                         (process.pid, os.getpid(), socket.gethostname(),
                          f"{program('service')} 3 wait"))
        self.assertTrue(before <= row["start_wall_time"] <= time.time_ns())
        self.assertEqual(dict(self.rows(".", "SELECT key, value FROM label")),
                         {"zone": "eu=1", "empty": "", "version": "1.2"})
        self.assertEqual({stat.S_IMODE(f.stat().st_mode) for f in self.tmp.iterdir()}, {0o600})

    def test_malformed_labels_are_refused(self):
        for labels in ("zone", "=1", "a=1,,b=2", "a=1,"):
            self.run_command(program("service"), env={**SETTINGS, "PASSTRACE_LABELS": labels},
                             status=1)
            self.assertEqual(os.listdir(self.tmp), [])

    def test_an_idle_process_s_events_and_memory_reach_the_trace_unasked(self):
        self.start_waiting("3", "grow=64", PASSTRACE_MAX_SIZE=None)

        def copy_has_them():
            shutil.copy(self.tmp / "t.passtrace", self.tmp / "copy")
            result = self.passtrace("sql", "-f", "csv", "copy", """
                SELECT (SELECT calls FROM summary WHERE name = 'request') = 3
                   AND (SELECT max(resident) FROM heartbeat) > 64 << 20 AS done""", status=None)
            return result.stdout.split() == ["done", "1"]
        wait_for(copy_has_them)


class RingElsewhere(ServiceCase):
    def setUp(self):
        super().setUp()
        self.rings = self.tmp / "rings"
        self.rings.mkdir()

    def test_a_clean_stop_removes_both(self):
        self.serve("10", PASSTRACE_RING_DIR="rings")
        self.assertEqual(sorted(p.name for p in self.tmp.rglob("*")), ["rings", "t.passtrace"])

    def test_readers_follow_the_link(self):
        self.serve("1000", "kill", PASSTRACE_RING_DIR="rings", PASSTRACE_MAX_SIZE=None)
        self.assertEqual(len(os.listdir(self.rings)), 1)
        self.assertEqual(self.window("t.passtrace"), (1, 1000))
        self.passtrace("recover", "t.passtrace")
        self.assertEqual(sorted(p.name for p in self.tmp.rglob("*")), ["rings", "t.passtrace"])
        self.assertEqual(self.window("t.passtrace"), (1, 1000))
