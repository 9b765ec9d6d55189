"""Names from /tmp/perf-PID.map: which entry holds, which files are refused, and that they last."""

import os
import subprocess
import unittest
from pathlib import Path

import harness
from harness import PASSTRACE

APART = 4096
NAMES = ("SELECT function FROM function_alloc WHERE heap = 'malloc'"
         " AND self_alloc_bytes IN (1000, 2000) ORDER BY self_alloc_bytes")


class Maps(harness.TestCase):
    def record(self, text="{0:x} 2000 jitted\n", then=lambda path: None):
        """Writes the map while the program runs, and gives what record said."""
        process = self.start(PASSTRACE, "record", "--replace", "-o", "t", "--",
                             harness.program("plain/generated_code"), stdin=subprocess.PIPE)
        pid, address = map(int, process.stdout.readline().split())
        self.map = Path(f"/tmp/perf-{pid}.map")
        self.addCleanup(self.map.unlink, missing_ok=True)
        self.map.unlink(missing_ok=True)
        self.map.write_bytes(text.format(address, address + APART).encode())
        then(self.map)
        return self.finish(process, input="").stderr

    def names(self):
        return [name for name, in self.rows("t", NAMES)]

    def assert_refused(self, then, reason):
        self.assertIn(reason, self.record(then=then))
        self.assertEqual([name[:2] for name in self.names()], ["0x", "0x"])
        self.assertIn(reason, self.value(
            "t", "SELECT message FROM diagnostic WHERE kind = 'unusable_perf_map'"))

    def test_later_entries_win_and_the_names_outlive_the_map(self):
        said = self.record("{1:x} 80 stale\n{0:x} 2000 JS:*outer a b.js:1\n"
                           "0x{1:016x} 0x80 long Inner.f(int)\r\n{0:x} 0 empty\n \n")
        self.assertNotIn("perf-", said)
        self.map.unlink()
        self.passtrace("symbolize", "t")
        self.assertEqual(self.names(), ["JS:*outer a b.js:1", "long Inner.f(int)"])

    def test_a_map_is_also_read_without_saved_names(self):
        self.record("{0:x} 80 first\n{1:x} 80 second\n")
        (self.tmp / "t/passtrace.symbols").unlink()
        self.assertEqual(self.names(), ["first", "second"])

    def test_a_bad_line_is_named_and_the_others_are_used(self):
        said = self.record("{0:x} 80 first\n-1 80 bad\nffffffffffffffff 80 wraps\n{1:x} 80 "
                           + "x" * 100000 + "\n")
        self.assertIn(f"{self.map}:2: expected a start and a size", said)
        self.assertEqual([name[:6] for name in self.names()], ["first", "xxxxxx"])
        self.assertIn(".map:3: ", self.record("{0:x} 80 one\n{1:x} 80 two\n{0:x} 80 unfinish"))
        self.assertEqual(self.names(), ["one", "two"])

    def test_a_map_of_another_time_is_refused(self):
        self.assert_refused(lambda path: os.utime(path, (1e9, 1e9)), "older than the process")
        self.assert_refused(lambda path: os.utime(path, (4e9, 4e9)), "after the process ended")

    def test_a_link_or_a_pipe_is_refused(self):
        def link(path):
            (self.tmp / "real").write_bytes(path.read_bytes())
            path.unlink()
            path.symlink_to(self.tmp / "real")

        def second_name(path):
            os.link(path, f"{path}.link")
            self.addCleanup(os.unlink, f"{path}.link")

        def pipe(path):
            path.unlink()
            os.mkfifo(path)

        self.assert_refused(link, "not a regular file")
        self.assert_refused(second_name, "other links")
        self.assert_refused(pipe, "not a regular file")

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")
    def test_another_users_map_is_refused(self):
        self.assert_refused(lambda path: os.chown(path, 65534, 65534), "another user")
