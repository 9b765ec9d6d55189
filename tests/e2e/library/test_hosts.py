"""Awkward hosts: whatever a program does, the library neither harms it nor loses its events."""

import errno
import os
import resource
import shutil
import signal
import unittest

import harness
import plain_decoder as plain
from harness import BUILD, ROOT, program

MANY = 50000
SETTINGS = {"PASSTRACE_FILE": "t.passtrace", "PASSTRACE_ON_FULL": "block",
            "PASSTRACE_RING_SIZE": "64K"}
TRACE = "t.passtrace"
needs_root = unittest.skipUnless(os.geteuid() == 0, "needs root")


class HostCase(harness.TestCase):
    host = "host_process"

    def run_case(self, case, host=None, env=None, **options):
        return self.run_command(program(host or self.host), case, env={**SETTINGS, **(env or {})},
                                **options)

    def calls(self, source=TRACE):
        return dict(self.rows(source, "SELECT name, calls FROM summary"))

    def diagnostics(self, source=TRACE):
        return dict(self.rows(source, "SELECT kind, count FROM diagnostic"))

    def tree(self):
        return self.rows(TRACE, """SELECT parent.name AS parent, child.name, child.calls
                                   FROM call_tree child LEFT JOIN call_tree parent
                                   ON parent.id = child.parent_id ORDER BY child.depth, 2""")

    def traces(self):
        return sorted(path.name for path in self.tmp.glob("*.passtrace"))


class Nesting(HostCase):
    def test_spans_past_the_deepest_level_are_left_out_and_counted(self):
        script = "b level\n" * (65535 + 10) + "e\n" * (65535 + 10) + "b after\ne\n"
        self.run_command(program("span_script"), TRACE, env=SETTINGS, input=script)
        self.assertEqual(self.calls(), {"level": 65535, "after": 1})
        self.assertEqual(self.diagnostics(), {"too_deep": 10})


class Processes(HostCase):
    def children(self):
        return self.value(".", """SELECT count(*) FROM process child JOIN process parent
                                  ON parent.upid = child.parent_upid""")

    def test_fork_inside_open_spans(self):
        for host in ("host_process", "host_process-static"):
            self.run_case("fork_in_spans", host)
            self.assertEqual(self.calls(), {"outer": 1, "inner": 1, "parent": 3})
            self.assertEqual(self.calls("t-1.passtrace"), {"child": MANY})
            self.assertEqual((self.children(), self.diagnostics(".")), (1, {}))
            for trace in self.traces():
                os.remove(self.tmp / trace)

    @harness.skip_if_sanitized("a sanitizer's own locks do not survive such a fork")
    def test_fork_while_threads_record(self):
        self.run_case("fork_with_threads")
        self.assertEqual(self.calls(".")["child"], 20 * 5)
        self.assertNotIn("child", self.calls())
        self.assertEqual((self.children(), self.diagnostics(".")), (20, {}))

    @harness.skip_if_sanitized("the leak checker looks for the parent's threads")
    def test_a_child_made_without_the_fork_handlers_records_nothing(self):
        self.run_case("fork_without_handlers")
        self.assertEqual(os.listdir(self.tmp), [TRACE])
        self.assertEqual((self.calls(), self.diagnostics()), ({"parent": MANY + 1}, {}))

    @harness.skip_if_sanitized("the leak checker looks for the parent's threads")
    def test_such_a_child_may_start_on_another_thread(self):
        self.run_case("thread_after_bare_fork")
        self.assertEqual((self.calls(), self.calls("child")), ({"parent": 1}, {"child": 2}))

    @harness.skip_if_sanitized("the leak checker looks for the parent's threads")
    def test_such_children_do_not_run_out_of_lanes(self):
        self.run_case("chain_of_bare_forks")
        self.assertEqual((self.calls("."), self.diagnostics(".")), ({"crowd": 17 * 256}, {}))

    @harness.skip_if_sanitized("the leak checker runs in the child")
    def test_a_vfork_child_that_calls_exit_does_not_end_the_recording(self):
        for host in ("host_process", "host_process-static"):
            self.run_case("exit_in_vfork", host, env={"PASSTRACE_FILE": host})
            self.assertEqual(self.calls(host), {"before": 1, "after": MANY})

    def test_a_vfork_child_takes_nothing_from_its_parent(self):
        self.run_case("vfork_first")
        self.assertEqual(self.calls(), {"parent": MANY})
        self.assertEqual(self.calls("t-1.passtrace"), {"child": MANY})
        self.assertEqual(self.children(), 1)
        self.assertEqual(self.rows(".", "SELECT is_main_thread FROM thread"), [(1,), (1,)])

    def test_a_daemon(self):
        self.run_case("become_daemon")
        self.assertEqual(self.calls(), {"parent": 2})
        self.assertEqual(self.calls("t-1.passtrace"), {"daemon": 3})
        self.assertEqual(self.children(), 1)

    def test_exec_and_immediate_exit_under_one_pid(self):
        self.run_case("execute", env={"PASSTRACE_FILE": "%p.passtrace"})
        self.assertEqual([self.calls(trace) for trace in self.traces()],
                         [{"after": 4}, {"before": 3}])

    def test_abort(self):
        self.run_case("abort_in_span", status=-signal.SIGABRT)
        self.assertEqual(self.calls(), {"before": 3, "fatal": 1})
        self.assertEqual(self.rows(TRACE, "SELECT name FROM unfinished_span"), [("fatal",)])

    def assert_went_on(self):
        self.assertEqual((self.calls(), self.diagnostics()), ({"main": MANY, "thread": MANY}, {}))
        self.assertEqual(self.value(TRACE, "SELECT ending FROM process"), "exited")

    def test_every_descriptor_is_closed_and_reused(self):
        self.run_case("close_everything")
        self.assertEqual((self.tmp / "mine").read_bytes(), b"")
        self.assert_went_on()

    def test_a_change_of_directory(self):
        (self.tmp / "elsewhere").mkdir()
        self.run_case("change_directory")
        self.assertEqual(sorted(os.listdir(self.tmp)), ["elsewhere", "t-1.passtrace", TRACE])
        self.assertEqual(os.listdir(self.tmp / "elsewhere"), [])
        self.assert_went_on()

    @needs_root
    @harness.skip_if_sanitized("the leak checker cannot trace such a process")
    def test_dropped_privileges(self):
        self.run_case("drop_privileges")
        self.assert_went_on()

    @needs_root
    @harness.skip_if_sanitized("the leak checker cannot trace such a process")
    def test_a_setuid_program_ignores_the_environment(self):
        copy = shutil.copy(program("host_process-static"), self.tmp / "setuid")
        os.chown(copy, 65534, 65534)
        os.chmod(copy, 0o4700)
        self.tmp.chmod(0o777)
        output = self.run_command(copy, "print_recording", env=SETTINGS).stdout
        recording, is_setuid = output.split()
        if is_setuid == "0":
            self.skipTest("setuid has no effect here")
        self.assertEqual((recording, self.traces()), ("0", []))


class FullDisks(HostCase):
    def assert_loss_is_counted(self, output, cause):
        self.assertEqual(output, f"{-cause}\n")
        calls, diagnostics = self.calls(), self.diagnostics()
        self.assertTrue(0 < calls["noise"] < 20000)
        lost = diagnostics["write_failed"] + diagnostics.get("no_ring", 0)
        kept = sum(event.op in (plain.BEGIN, plain.BEGIN_RECORD, plain.END)
                   for thread in plain.decode(self.tmp / TRACE).threads.values()
                   for event in thread.events)
        # A lost chunk's count may include the second thread's start and exit.
        self.assertIn(kept + lost - 2 * (20000 + MANY), (0, 1, 2))

    def test_the_file_size_limit(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
        self.assert_loss_is_counted(self.run_case("overflow_disk", preexec_fn=limit).stdout,
                                    errno.EFBIG)

    def test_a_full_file_system(self):
        (self.tmp / "small").mkdir()
        private = ["unshare", "--map-root-user", "--mount", "sh", "-ec"]
        mount = "mount -t tmpfs -o size=1m none small"
        if self.run_command(*private, mount, status=None).returncode != 0:
            self.skipTest("cannot mount in a private namespace")
        result = self.run_command(*private, f'{mount}; cd small; "$0" overflow_disk; cp * ..',
                                  program(self.host), env=SETTINGS)
        self.assert_loss_is_counted(result.stdout, errno.ENOSPC)


class Threads(HostCase):
    host = "host_threads"

    def calls(self, source=TRACE):
        """Every case also records in a constructor and a destructor."""
        calls = super().calls(source)
        self.assertEqual((calls.pop("constructor"), calls.pop("destructor")), (1, 1))
        return calls

    def test_handlers_that_interrupt_events(self):
        work, handled = map(int, self.run_case("interrupt_events").stdout.split())
        calls, diagnostics = self.calls(), self.diagnostics()
        self.assertEqual(calls["work"], work)
        self.assertEqual(2 * calls.get("handler", 0) + diagnostics.pop("interrupted"), 2 * handled)
        self.assertEqual(diagnostics, {})

    def test_handlers_that_jump_out_of_events(self):
        self.run_case("jump_out_of_events")
        self.assertEqual(self.calls()["after"], 7)
        self.assertIn(("outer", "after", 7), self.tree())
        self.assertLessEqual(set(self.diagnostics()), {"ring_full", "interrupted"})

    def test_exit_from_a_handler(self):
        self.run_case("exit_from_event", status=signal.SIGALRM)
        self.assertEqual(super().calls()["before"], 3)
        self.assertEqual(self.rows(TRACE, "SELECT ending, exit_status FROM process"),
                         [("exited", signal.SIGALRM)])

    def test_the_drain_takes_no_signal(self):
        self.run_case("wait_for_signal")
        self.assertEqual(self.calls(), {})

    def test_thread_destructors(self):
        self.run_case("thread_destructors")
        self.assertEqual((self.calls(), self.diagnostics()), ({"thread destructor": 30}, {}))
        self.assertEqual(self.value(TRACE, "SELECT count(*) FROM thread"), 11)

    def test_threads_that_outlive_main(self):
        for host in ("host_threads", "host_threads-static"):
            self.run_case("outlive_main", host, env={"PASSTRACE_FILE": host})
            self.assertEqual(self.calls(host), {"started": 3})

    @harness.skip_if_sanitized("sanitizers start threads slowly")
    def test_100000_short_threads_share_a_few_rings(self):
        ring_file_bytes = int(self.run_case("short_threads").stdout)
        self.assertLess(ring_file_bytes, 200 * 65536)
        self.assertEqual(self.rows(TRACE, """SELECT count(*) AS spans, count(DISTINCT utid),
                                                    (SELECT count(*) FROM diagnostic) AS problems
                                             FROM span WHERE name = 'short'"""),
                         [(100000, 100000, 0)])

    def test_main_ends_with_pthread_exit(self):
        for host in ("host_threads", "host_threads-static"):
            result = self.run_case("main_exits_first", host, env={"PASSTRACE_FILE": host})
            self.assertEqual(result.stdout, "first and last")
            self.assertEqual(super().calls(host)["last thread"], 2)
            self.assertEqual(self.value(host, "SELECT ending FROM process"), "exited")

    def test_a_detail_larger_than_the_ring(self):
        self.run_case("huge_detail")
        details = self.rows(TRACE, "SELECT detail FROM span WHERE name = 'huge'")
        self.assertEqual([detail.count("x") for (detail,) in details], [16384] * 20)
        self.assertEqual(self.diagnostics(), {"text_cut": 20})

    def test_stray_ends_and_longjmp(self):
        self.run_case("unbalanced")
        self.assertEqual(self.diagnostics(), {"unmatched_end": 2})
        self.assertEqual(self.tree()[3:], [("outer", "after", 1), ("outer", "skipped", 1),
                                           ("skipped", "skipped too", 1)])

    def test_an_exception_past_an_end(self):
        self.run_command(program("host_exceptions"), env=SETTINGS)
        self.assertEqual(self.tree(), [(None, "outer", 1), ("outer", "caught", 1),
                                       ("outer", "throws", 1), ("throws", "never ended", 1)])


@harness.skip_if_sanitized("a sanitized library needs a sanitized host")
class Unloading(HostCase):
    def run_plugin(self, *libraries):
        self.run_command("cc", "-shared", "-fPIC", "-I", ROOT, "-I", ROOT / "writer", "-o", "p.so",
                         ROOT / "tests/programs/plugins/traced.c", *libraries)
        self.run_command(program("plain/plugin_host"), "./p.so", env=SETTINGS)
        self.assertEqual(list(self.tmp.glob("*.ring")), [])
        return [self.calls(trace) for trace in self.traces()]

    def test_the_shared_library_stays(self):
        self.assertEqual(self.run_plugin(BUILD / "lib/libpasstrace.so", f"-Wl,-rpath,{BUILD}/lib"),
                         [{"named in the plug-in": 6}])

    def test_the_static_library_goes_with_its_plugin(self):
        self.assertEqual(self.run_plugin(BUILD / "lib/libpasstrace.a", "-lzstd"),
                         [{"named in the plug-in": 2}] * 3)
