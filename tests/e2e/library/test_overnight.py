"""A service is killed again and again, and its directory is read the next morning."""

import os
import re
import shlex
import shutil
import signal
import sqlite3
import time
from pathlib import Path

import harness
from harness import program, wait_for

MIB = 1 << 20
UNSHARE = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--kill-child"]
RECORDER = {"PASSTRACE_FILE": "t", "PASSTRACE_MAX_SIZE": "256K", "PASSTRACE_ON_FULL": "block"}


def contents(directory):
    return {file.name: (file.stat().st_mtime_ns, file.read_bytes()) for file in directory.iterdir()}


def cgroup_limits():
    """The memory limits of our cgroup and its ancestors, in either version."""
    limits = set()
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers not in ("", "memory"):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        for group in (Path(path), *Path(path).parents):
            file = Path(f"/sys/fs/cgroup/{controllers}/{group}/{name}")
            if file.exists() and (text := file.read_text().strip()) != "max" and int(text) < 2**62:
                limits.add(int(text))
    return limits


@harness.skip_if_sanitized()
class Preloaded(harness.TestCase):
    def start_hog(self, mebibytes, prefix=()):
        """dd fills one buffer of that size, then waits for ever on our pipe."""
        process = self.start(
            *prefix, "env", f"LD_PRELOAD={harness.PRELOAD}", "PASSTRACE_ALLOC=counts",
            "PASSTRACE_FILE=logs/hog.passtrace",
            "PASSTRACE_MAX_SIZE=1M", "PASSTRACE_RING_SIZE=64K", "dd", "if=/dev/zero",
            f"bs={mebibytes}M")
        self.assertEqual(process.stdout.read(1), "\0")
        return process

    def test_repeated_kills_read_from_a_read_only_copy(self):
        (self.tmp / "logs").mkdir()
        private = self.run_command(*UNSHARE, "true", status=None).returncode == 0
        for mebibytes in (4, 8, 12, 16, 20):
            process = self.start_hog(mebibytes, UNSHARE if private else ())
            pid = process.pid
            if private:
                pid = int(Path(f"/proc/{pid}/task/{pid}/children").read_text())
            os.kill(pid, signal.SIGKILL)
            self.finish(process, status=None)
        copy = self.tmp / "elsewhere"
        shutil.copytree(self.tmp / "logs", copy)
        shutil.rmtree(self.tmp / "logs")
        for file in copy.iterdir():
            file.chmod(0o400)
        copy.chmod(0o500)
        before = contents(copy)

        self.assertEqual(
            self.rows(copy, f"""SELECT ending, heap, end_bytes / {MIB} FROM process
                                JOIN heap USING (upid) ORDER BY start_ts"""),
            [("died", "malloc", size) for size in (4, 8, 12, 16, 20)])
        if private:
            self.assertEqual(self.rows(copy, "SELECT DISTINCT pid FROM process"), [(1,)])
        report = self.passtrace("report", copy).stdout
        self.assertEqual(re.findall(r"(?m)^  live +(\d+)\.\d MiB", report), ["20", "16", "12"])
        self.assertEqual(len(re.findall(r"(?m)^\d{4}-.* UTC .* dd \(pid", report)), 2)
        self.passtrace("check", copy)
        self.assertEqual(contents(copy), before)

    def test_heartbeats_agree_with_the_kernel(self):
        (self.tmp / "logs").mkdir()
        process = self.start_hog(32)
        [beat] = wait_for(lambda: self.query("logs", f"""
            SELECT * FROM heartbeat WHERE resident > {32 * MIB} ORDER BY ts DESC LIMIT 1"""))
        status = Path(f"/proc/{process.pid}/status").read_text()
        resident = int(re.search(r"VmRSS:\s*(\d+)", status)[1]) << 10
        self.assertAlmostEqual(beat["resident"], resident, delta=4 * MIB)
        self.assertAlmostEqual(beat["wall_time"] / 1e9, time.time(), delta=harness.TIMEOUT)
        self.assertIn(beat["cgroup_limit"], cgroup_limits() or {None})
        if beat["cgroup_limit"]:
            self.assertTrue(32 * MIB <= beat["cgroup_usage"] <= beat["cgroup_limit"])


class Morning(harness.TestCase):
    def kill_service(self, *commands):
        self.run_command(program("service"), *commands, "flush", "kill", env=RECORDER, status=-9)

    def test_usage_near_the_limit_is_called_so(self):
        self.kill_service("1")
        self.passtrace("import", "t", "-o", "t.db")
        for usage, words in ((95, "(95%): near its memory limit\n"), (50, "(50%)\n")):
            db = sqlite3.connect(self.tmp / "t.db")
            db.executescript(f"""UPDATE _heartbeat SET wall_time = 86400000000000,
                                 cgroup_usage = {usage * MIB}, cgroup_limit = {100 * MIB}""")
            db.close()
            report = self.passtrace("report", "t.db").stdout
            self.assertIn(f"{usage}.0 MiB of 100 MiB {words}", report.replace(".0%", "%"))
            self.assertIn("last at 1970-01-02 00:00:00 UTC", report)
            self.assertIn("version=1.2", report)

    @harness.skip_if_sanitized()
    def test_live_bytes_of_a_window_say_so_and_name_their_path(self):
        self.run_command(program("service"), "100000", "grow=12", "kill", status=-9,
                         env={**RECORDER, "LD_PRELOAD": harness.PRELOAD,
                              "PASSTRACE_ALLOC": "counts"})
        report = self.passtrace("report", "t").stdout
        self.assertIn("12.0 MiB at peak, from malloc, of the kept window only\n", report)
        self.assertRegex(report, r"of the kept window only\n +12.0 MiB  service > serve\n")

    def test_an_empty_trace_beside_its_ring_file_or_its_parts(self):
        for requests in ("3", "100000"):
            for file in self.tmp.iterdir():
                file.unlink()
            self.kill_service(requests)
            if requests != "3":
                (self.tmp / "t.ring").unlink()
            (self.tmp / "t").write_bytes(b"")
            for source in ("t", "."):
                self.assertEqual(self.value(source, "SELECT name FROM process"), "service")

    def test_the_first_bytes_of_a_trace_are_truncated(self):
        stored = harness.ROOT / "tests/stored/v1/stopped.passtrace"
        (self.tmp / "t").write_bytes(stored.read_bytes()[:10])
        for command in ("report", "check"):
            result = self.passtrace(command, "t", status=None)
            self.assertIn("truncated", result.stdout + result.stderr)

    def test_a_peak_after_the_last_heartbeat_is_not_ruled_out(self):
        self.kill_service()
        self.assertRegex(self.passtrace("report", "t").stdout, r"\nresident +at least .* at peak")

    def test_the_command_line_is_quoted_for_a_shell(self):
        words = ["a b", "", "it's", "$HOME", "-x=1"]
        self.kill_service(*words)
        line = self.value("t", "SELECT cmdline FROM process")
        self.assertEqual(shlex.split(line), [str(program("service")), *words, "flush", "kill"])
        self.assertTrue(line.endswith(" '$HOME' -x=1 flush kill"), line)
