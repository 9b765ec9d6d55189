"""libpasstrace as a program sees it: its calls, its settings and what it exports."""

import errno
import os
import shutil
import subprocess

import harness
from harness import BUILD, ROOT, program

TRACE = {"PASSTRACE_FILE": "t.passtrace"}


class Calls(harness.TestCase):
    def run_case(self, case, name="library_calls", **options):
        return self.run_command(program(name), case, **{"env": TRACE, **options})

    def calls(self, trace):
        return dict(self.rows(trace, "SELECT name, calls FROM summary"))

    def test_without_a_file_nothing_is_recorded(self):
        self.assertEqual(self.run_case("start", env={}).stdout, "0\n")
        self.assertEqual(os.listdir(self.tmp), [])

    def test_exit_stops_the_recording(self):
        for name in ("library_calls", "library_calls-static"):
            self.run_case("start", name, env={"PASSTRACE_FILE": name})
            self.assertEqual(self.calls(name), {"work": 1})
            self.assertEqual(self.value(name, "SELECT ending FROM process"), "exited")
            self.assertFalse((self.tmp / f"{name}.ring").exists())

    def test_a_trace_is_never_overwritten(self):
        (self.tmp / "t.passtrace").write_text("mine")
        self.run_case("restart")
        self.assertEqual((self.tmp / "t.passtrace").read_text(), "mine")
        for trace in ("t-1.passtrace", "t-2.passtrace"):
            self.assertEqual(self.calls(trace), {"early": 1})
            self.assertEqual(self.value(trace, "SELECT name FROM thread"), "named early")
            self.assertEqual(self.rows(trace, "SELECT * FROM diagnostic"), [])

    def test_the_file_s_pattern(self):
        process = self.start(program("library_calls"), "start",
                             env={"PASSTRACE_FILE": "%n.%p.100%%.%x"})
        self.finish(process)
        self.assertEqual(os.listdir(self.tmp), [f"library_calls.{process.pid}.100%.%x"])

    def test_bad_settings_are_refused_and_leave_nothing(self):
        for settings, cause in [
            ({"PASSTRACE_FILE": "missing/t"}, errno.ENOENT),
            ({"PASSTRACE_FILE": "."}, errno.EISDIR),
            ({"PASSTRACE_FILE": "x" * 252}, errno.ENAMETOOLONG),
            ({**TRACE, "PASSTRACE_ON_FULL": "wait"}, errno.EINVAL),
            ({**TRACE, "PASSTRACE_RING_SIZE": "1X"}, errno.EINVAL),
            ({**TRACE, "PASSTRACE_RING_SIZE": "2G"}, errno.EINVAL),
        ]:
            with self.subTest(settings):
                self.assertEqual(self.run_case("start", env=settings).stdout, f"{-cause}\n")
                self.assertEqual(os.listdir(self.tmp), [])

    def test_options_of_an_older_size(self):
        self.run_case("options")
        self.assertEqual(os.listdir(self.tmp), ["old.passtrace"])

    def test_a_scope_ends_what_was_left_open_in_it(self):
        self.run_case("scopes")
        self.assertEqual(
            self.rows("t.passtrace", "SELECT depth, name, calls FROM call_tree ORDER BY 1"),
            [(0, "outer", 1), (1, "turn", 3), (2, "left open", 3)])
        self.assertEqual(self.rows("t.passtrace", "SELECT * FROM unfinished_span"), [])

    def test_names_outlive_a_kill(self):
        self.run_case("names", status=-9, env={**TRACE, "PASSTRACE_ON_FULL": "block"})
        self.assertEqual(self.calls("t.passtrace"), {f"name number {i}": 1 for i in range(50000)})

    def test_a_thread_s_given_name_outlives_a_kill(self):
        self.run_case("thread", status=-9)
        self.assertEqual(self.value("t.passtrace", "SELECT name FROM thread"), "given")

    def test_flush_puts_events_in_the_trace_itself(self):
        process = self.start(program("library_calls"), "flush", env=TRACE, stdin=subprocess.PIPE)
        self.assertEqual(process.stdout.readline(), "ready\n")
        shutil.copy(self.tmp / "t.passtrace", self.tmp / "copy")
        self.assertEqual(self.calls("copy"), {"flushed": 1})
        self.assertEqual(self.value("t.passtrace", "SELECT ending FROM process"), "running")


class Linking(harness.TestCase):
    @harness.skip_if_sanitized("sanitizers add symbols")
    def test_only_public_names_are_exported(self):
        def exports(option, library):
            listing = self.run_command("nm", option, "--defined-only", BUILD / "lib" / library)
            return {line.split()[2] for line in listing.stdout.splitlines() if " " in line}

        names = exports("-g", "libpasstrace.a")
        self.assertIn("passtrace_begin", names)
        self.assertEqual([name for name in names if not name.startswith("passtrace_")], [])
        shared = exports("-D", "libpasstrace.so")
        versioned = dict(name.split("@@") for name in shared if not name.startswith("PASSTRACE_"))
        self.assertEqual(set(versioned), names)
        self.assertEqual(versioned["passtrace_begin"], "PASSTRACE_1")

    def test_the_header_compiles_away(self):
        strict = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-I", ROOT / "writer"]
        source = ROOT / "tests/stored/stored_sample.c"
        for compiler in (["gcc", "-std=c99"], ["g++", "-std=c++11", "-x", "c++"]):
            self.run_command(*compiler, *strict, "-c", source)
            self.run_command(*compiler, *strict, "-DPASSTRACE_DISABLE", source)
            self.run_command("./a.out", env=TRACE)
            self.assertFalse((self.tmp / "t.passtrace").exists())
