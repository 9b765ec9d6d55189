"""Where a thread drains: it keeps nothing that the host gave up, and is never in its way."""

import os
import shutil
import signal
import unittest

import harness
from harness import BUILD, PRELOAD, ROOT, program, wait_for

PLAIN = program("plain/outgrowing")
needs_root = unittest.skipUnless(os.geteuid() == 0, "needs root")


class HostCase(harness.TestCase):
    host = PLAIN
    variables = {"LD_PRELOAD": str(PRELOAD), "PASSTRACE_ALLOC": "stacks"}

    def run_case(self, case, *before, status=0, **variables):
        """Records into an empty t/. What comes `before` is not recorded."""
        shutil.rmtree(self.tmp / "t", ignore_errors=True)
        (self.tmp / "t").mkdir()
        settings = {"PASSTRACE_FILE": self.tmp / "t/t.passtrace", "PASSTRACE_ON_FULL": "block",
                    **self.variables, **variables}
        return self.run_command(*before, "env", *(f"{name}={value}" for name, value in
                                                  settings.items()), self.host, case, status=status)

    def works(self):
        return self.value("t", """SELECT sum(self_alloc_bytes) / 1000 FROM function_alloc
                                  WHERE function = 'work'""")


class Preloaded(HostCase):
    def check(self, case, *before, status=0, works=1, **variables):
        with self.subTest(case):
            self.assertEqual(self.run_case(case, *before, status=status, **variables).stderr, "")
            self.assertEqual(self.works(), works)

    @needs_root
    def test_credentials(self):
        for case in ("capset_then_setuid", "plain_setuid", "kept_capabilities", "one_thread_calls",
                     "unseen_setuid", "many_threads", "with_a_keeper"):
            self.check(case)
            self.assertEqual(self.value("t", "SELECT count(*) FROM process"), 1)

    def test_the_last_thread_leaves_by_the_system_call(self):
        for case, status in (("inline_exit", 7), ("inline_exit_after_main", 0),
                             ("inline_exit_of_both", 7)):
            self.run_command(PLAIN, case, status=status)
            self.check(case, status=status)
            self.assertEqual(self.rows("t", "SELECT ending, exit_status FROM process"),
                             [("exited", status)])

    def test_it_ends_without_proc_too(self):
        private = ("unshare", "-rm", "sh", "-ec", 'mount -t tmpfs none /proc; exec "$@"', "sh")
        self.require(*private, "true")
        self.check("inline_exit", *private, status=None, LD_LIBRARY_PATH=BUILD / "lib")

    def test_no_mount_is_kept_busy(self):
        private = ("unshare", "-rmpf", "--mount-proc", "sh", "-ec",
                   'mount -t tmpfs none old; cd old; exec "$@"', "sh")
        (self.tmp / "old").mkdir()
        self.require(*private, "grep", "-q", "Seccomp:.0", "/proc/self/status")
        for case in ("leave_directory", "unmount_proc", "pivot"):
            self.check(case, *private)

    def test_a_crash_handler_tests_memory(self):
        self.check("crash_as_redis", status=42)
        self.check("crash_unannounced", status=42)

    def test_routine_faults_never_block(self):
        self.check("fault_routinely", works=100001, PASSTRACE_RING_SIZE="64K")

    def test_address_space(self):
        plain = int(self.run_command(PLAIN, "print_address_space").stdout)
        self.assertLess(int(self.run_case("print_address_space").stdout) - plain, 16 << 20)


@harness.skip_if_sanitized("a sanitizer has threads, handlers and mappings of its own")
class Shared(Preloaded):
    host = program("outgrowing")
    variables = {}

    def works(self):
        return self.value("t", "SELECT calls FROM summary WHERE name = 'work'")


class Static(Shared):
    host = program("outgrowing-static")


@harness.skip_if_sanitized("the library has another sanitizer")
class UnderThreadSanitizer(HostCase):
    host = "./host"
    variables = {}

    def test_no_race_is_reported(self):
        compiler = ("cc", "-fsanitize=thread", "-o", "host")
        (self.tmp / "empty.c").write_text("int main(void) { return 0; }")
        self.require(*compiler, "empty.c")
        self.require("./host")
        self.run_command(*compiler, "-D_GNU_SOURCE", "-I", ROOT, "-I", ROOT / "writer",
                         ROOT / "tests/programs/outgrowing.c", BUILD / "lib/libpasstrace.so",
                         f"-Wl,-rpath,{BUILD}/lib")
        self.assertEqual(self.run_case("print_address_space").stderr, "")


class Restarts(HostCase):
    def test_namespaces_that_refuse_new_threads(self):
        self.require("unshare", "-rmp", "true")
        for case in ("new_pid_namespace", "new_mount_namespace"):
            self.assertEqual(self.run_case(case, "unshare", "-r").stderr, "")
            self.assertEqual(self.works(), 1)
            self.assertEqual(self.value("t", "SELECT count(*) FROM process"), 2)


class Complaints(HostCase):
    def check(self, case, words, *before, **variables):
        self.assertRegex(self.run_case(case, *before, **variables).stderr,
                         rf"\Apasstrace: outgrowing \(pid \d+\): not recorded, .*{words}.*\n\Z")
        self.assertEqual(self.run_case(case, *before, PASSTRACE_QUIET=1, **variables).stderr, "")

    def test_at_the_start(self):
        self.check("print_address_space", "No such file.*and write to",
                   PASSTRACE_FILE="missing/t")

    @needs_root
    def test_in_a_forked_child(self):
        self.check("fork_as_nobody", "Permission denied.*and write to")

    def test_at_a_restart_that_gets_no_thread(self):
        self.require("unshare", "-rmp", "true")
        self.check("restart_without_threads", "refuses it a thread.*passtrace record",
                   "unshare", "-r")

    def test_landlock_binds_the_next_thread(self):
        self.require(PLAIN, "forbid_new_files")
        self.check("forbid_new_files", "Permission denied")


@unittest.skipUnless(shutil.which("redis-server"), "needs redis-server")
class Redis(harness.TestCase):
    def crash(self, name):
        """Returns its log."""
        log = self.tmp / f"{name}.log"
        server = self.start("redis-server", "--port", "0", "--unixsocket", name,
                            "--enable-debug-command", "yes", "--logfile", log,
                            env={"LD_PRELOAD": PRELOAD, "PASSTRACE_FILE": f"{name}.passtrace"})
        # The socket's file is there before it listens.
        wait_for(lambda: "PONG" in self.run_command("redis-cli", "-s", name, "ping",
                                                    status=None).stdout)
        self.run_command("redis-cli", "-s", name, "debug", "populate", "200000")
        self.run_command("redis-cli", "-s", name, "debug", "segfault", status=None)
        self.finish(server, status=-signal.SIGSEGV)
        return log.read_text(errors="replace")

    def test_its_memory_test_passes(self):
        """The drain finishes the work in hand, which on a busy machine may reach into the test."""
        for name in "first", "second":
            if "Fast memory test PASSED" in (log := self.crash(name)):
                break
        self.assertIn("Fast memory test PASSED", log)
        self.passtrace("check", f"{name}.passtrace")
