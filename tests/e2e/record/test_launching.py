"""Every way to start a program: it runs as it would unrecorded, and is recorded or named."""

import errno
import os
import platform
import shutil
import unittest

import harness
from harness import PRELOAD, program

LAUNCHER = program("plain/launcher")
EXECS = ["execve", "execvp", "execl", "execveat", "fexecve", "raw_execve", "raw_execveat"]
WAYS = EXECS + ["fork", "vfork", "posix_spawn", "posix_spawnp", "old_spawn"]
NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
LOADER_32 = "/lib/ld-linux.so.2"
needs_root = unittest.skipUnless(os.geteuid() == 0, "needs root")
needs_x86 = unittest.skipUnless(platform.machine() == "x86_64", "needs x86-64")


class LaunchCase(harness.TestCase):
    def record(self, *command, **options):
        return self.passtrace("record", "-o", "t", "--replace", "--", *command, **options)

    def diagnostics(self):
        return dict(self.rows("t", "SELECT kind, count FROM diagnostic"))

    def endings(self):
        return self.rows("t", "SELECT name, ending, exit_status FROM process ORDER BY start_ts")

    def build(self, name, *flags):
        self.run_command("cc", "-xc", "-", "-o", name, *flags, input="int main() { return 7; }")
        return self.tmp / name

    def script(self, name, text):
        (self.tmp / name).write_text(text)
        (self.tmp / name).chmod(0o755)

    def loader(self):
        return self.run_command("ldd", "/bin/true").stdout.split()[-2]

    def assert_named(self, result, name, kind):
        self.assertEqual(self.diagnostics(), {kind: 1})
        self.assertRegex(result.stderr, rf"passtrace: .*\b{name} \(pid \d+\): not recorded")
        self.assertNotIn("ld.so", result.stderr)


class Recorded(LaunchCase):
    def test_an_exec_is_no_death(self):
        self.build("second")
        for way in EXECS:
            with self.subTest(way):
                self.record(LAUNCHER, way, "./second", status=7)
                self.assertEqual([row[1:] for row in self.endings()],
                                 [("executed", None), ("exited", 7)])
                self.assertEqual(self.diagnostics(), {})

    def test_a_program_started_through_its_loader_is_not_static(self):
        self.record(LAUNCHER, "execve", self.loader(), self.build("second"), status=7)
        self.assertEqual((len(self.endings()), self.diagnostics()), (2, {}))

    @needs_x86
    def test_each_version_of_posix_spawn_keeps_its_meaning(self):
        self.script("bare", "exit 7\n")
        self.record(LAUNCHER, "old_spawn", "./bare", status=7)
        self.assertEqual(self.value("t", "SELECT exit_status FROM process WHERE name = 'sh'"), 7)
        self.record(LAUNCHER, "posix_spawn", "./bare", status=errno.ENOEXEC)

    def test_nothing_is_said_of_an_exec_that_fails(self):
        self.build("unexecutable", "-static").chmod(0o644)
        self.build("orphan", "-Wl,--dynamic-linker=/no/such/loader")
        self.script("loop", "#!./loop\n")
        os.mkfifo(self.tmp / "fifo", 0o755)
        for name, error in [("unexecutable", errno.EACCES), ("orphan", errno.ENOENT),
                            ("loop", errno.ELOOP), ("fifo", errno.EACCES), ("none", errno.ENOENT)]:
            with self.subTest(name):
                self.record(LAUNCHER, "execve", f"./{name}", status=error)
                self.assertEqual((self.endings(), self.diagnostics()),
                                 ([("launcher", "exited", error)], {}))


class Named(LaunchCase):
    def test_a_static_program(self):
        self.build("alone", "-static")
        for way in WAYS:
            with self.subTest(way):
                result = self.record(LAUNCHER, way, "./alone", status=7)
                self.assert_named(result, "alone", "static_program")

    def test_a_static_interpreter_of_a_script_on_the_path(self):
        self.script("wrapper", f"#! {self.build('alone', '-static-pie')} -x\n")
        result = self.record(LAUNCHER, "execvp", "wrapper", status=7,
                             env={"PATH": f"/none:{os.environ['PATH']}:"})
        self.assert_named(result, "wrapper", "static_program")

    def test_the_command_itself(self):
        result = self.record(self.build("alone", "-static"), status=7)
        self.assertRegex(result.stderr, "alone.*statically linked")

    def test_a_cleared_environment(self):
        for clearing in (["-i"], ["-u", "LD_PRELOAD"], ["-u", "PASSTRACE_FILE"]):
            self.assert_named(self.record("env", *clearing, "/bin/true"), "true",
                              "cleared_environment")

    def test_another_loader_gets_the_other_libraries_only(self):
        shutil.copy(self.loader(), self.tmp / "loader")
        self.run_command("cc", "-xc", "-", "-o", "other", "-Wl,--dynamic-linker=./loader", input="""
            #include <stdio.h>
            #include <stdlib.h>
            int main() { return puts(getenv("LD_PRELOAD")) < 0; }""")
        for way in WAYS:
            with self.subTest(way):
                result = self.record("env", f"LD_PRELOAD=libm.so.6:{PRELOAD} libdl.so.2",
                                     LAUNCHER, way, "./other")
                self.assertEqual(result.stdout, "libm.so.6:libdl.so.2\n")
                self.assert_named(result, "other", "foreign_program")

    @unittest.skipUnless(os.path.exists(LOADER_32), "needs libc6-i386")
    def test_a_32_bit_program(self):
        command = ("/lib32/libc.so.6",)  # which prints its version
        for start in ((LAUNCHER, "execve"), ()):
            result = self.record(*start, *command)
            self.assertEqual(result.stdout, self.run_command(*command).stdout)
            self.assertRegex(result.stderr, "libc.so.6.*another C library or processor")
            self.assertNotIn("ld.so", result.stderr)

    @needs_root
    def test_setuid_only_where_it_changes_the_user(self):
        if os.statvfs(self.tmp).f_flag & os.ST_NOSUID:
            self.skipTest("the file system ignores setuid")
        path = self.build("raised")
        path.chmod(0o4755)
        self.record(LAUNCHER, "execve", path, status=7)
        self.assertEqual(self.diagnostics(), {})
        os.chown(path, NOBODY, NOBODY)
        path.chmod(0o4755)
        self.assert_named(self.record(LAUNCHER, "execve", path, status=7), "raised",
                          "setuid_program")
        self.record("setpriv", "--no-new-privs", path, status=7)
        self.assertEqual(self.diagnostics(), {})

    @needs_root
    def test_a_user_who_cannot_read_the_library(self):
        private = ("env", f"LD_PRELOAD={shutil.copy(PRELOAD, self.tmp)}")
        self.assert_named(self.record(*private, *AS_NOBODY, "true"), "true", "preload_unreadable")
        result = self.record(*private, LAUNCHER, "system_as_nobody", "true")
        self.assertEqual(self.diagnostics(), {"preload_unreadable": 1})
        self.assertNotIn("ld.so", result.stderr)


class Threads(LaunchCase):
    def test_a_c11_thread_that_never_allocates(self):
        self.record(LAUNCHER, "c11_thread", status=7)
        self.assertEqual(self.value("t", "SELECT count(*) FROM thread"), 2)

    def test_raw_exits(self):
        for way in ("raw_exit", "raw_exit_group", "raw_exit_of_threads"):
            with self.subTest(way):
                self.record(LAUNCHER, way, status=7)
                self.assertEqual(self.endings(), [("launcher", "exited", 7)])
                shutil.rmtree(self.tmp / "t")
                (self.tmp / "t").mkdir()
                self.run_command(LAUNCHER, way, status=7,
                                 env={"LD_PRELOAD": PRELOAD, "PASSTRACE_FILE": "t/a.passtrace"})
                self.assertEqual(self.endings(), [("launcher", "exited", 7)])

    def test_other_raw_calls_are_passed_on(self):
        self.record(LAUNCHER, "other_raw_calls")
        self.assertEqual(self.rows("t", "SELECT ending, exit_status FROM process"), [("exited", 0)])
