"""record collects from outside: the host has no thread of ours, and no kill or loss goes untold."""

import contextlib
import os
import random
import re
import resource
import select
import signal
import socket
import struct
import subprocess
import unittest
from pathlib import Path

import harness
from harness import PASSTRACE, PRELOAD, program, wait_for

HOST = program("plain/collected")
SUBJECT = program("plain/record_subject")
MANY, THREADS, SIZE = 300000, 3, 1000
KILLS = int(os.environ.get("PASSTRACE_TEST_KILLS", 4))
needs_root = unittest.skipUnless(os.geteuid() == 0, "needs root")


class CollectorCase(harness.TestCase):
    def record(self, *command, options=(), **more):
        return self.passtrace("record", "-o", "t", *options, "--", *command, **more)

    def start_recording(self, *command, options=(), **more):
        return self.start(PASSTRACE, "record", "-o", "t", *options, "--", *command, **more)

    def start_waiting(self, **more):
        record = self.start_recording(HOST, "work_when_told", stdin=subprocess.PIPE, **more)
        self.assertEqual(record.stdout.readline(), "ready\n")
        return record

    def child_of(self, record, name):
        """A pidfd, of a process that is killed when the test ends."""
        def find():
            pids = Path(f"/proc/{record.pid}/task/{record.pid}/children").read_text().split()
            return [pid for pid in pids if Path(f"/proc/{pid}/comm").read_text() == f"{name}\n"]
        process = os.pidfd_open(int(wait_for(find, name)[0]))

        def end():
            with contextlib.suppress(ProcessLookupError):
                signal.pidfd_send_signal(process, signal.SIGKILL)
            os.close(process)
        self.addCleanup(end)
        return process

    def kill(self, process):
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(process, signal.SIGKILL)
        self.assertTrue(select.select([process], [], [], harness.TIMEOUT)[0])

    def counts(self, source="t"):
        """Of each working thread, told by the size of its blocks."""
        rows = dict(self.rows(source, """SELECT alloc_bytes / alloc_count AS size, alloc_count
                                         FROM thread WHERE NOT is_main_thread AND alloc_count"""))
        return [rows.get(SIZE + number, 0) for number in range(THREADS)]

    def diagnostics(self):
        return dict(self.rows("t", "SELECT kind, sum(count) FROM diagnostic GROUP BY kind"))

    def in_private_mounts(self, script, *arguments, **options):
        private = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), "--mount"]
        result = self.run_command(*private, "sh", "-c", script, PASSTRACE, *arguments, status=None,
                                  **options)
        if result.returncode == 77 or result.stderr.startswith("unshare:"):
            self.skipTest("cannot mount that in a private namespace")
        self.assertEqual(result.returncode, 0, result.stderr)
        return result


class Hosts(CollectorCase):
    def test_no_thread_is_added(self):
        self.assertEqual(self.record(HOST, "print_tasks").stdout, "1\n")

    def test_nor_in_other_namespaces(self):
        unshare = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--mount-proc"]
        if self.run_command(*unshare, "true", status=None).returncode != 0:
            self.skipTest("cannot enter namespaces")
        self.assertEqual(self.record(*unshare, HOST, "print_tasks").stdout, "1\n")
        self.assertGreaterEqual(
            self.value("t", "SELECT alloc_count FROM process WHERE name = 'collected'"), MANY)

    @needs_root
    def test_a_worker_that_gives_up_everything(self):
        self.record(HOST, "confined_worker")
        self.assertEqual((self.counts(), self.diagnostics()), ([MANY] * THREADS, {}))
        self.assertEqual({(file.stat().st_uid, file.stat().st_mode & 0o777)
                          for file in (self.tmp / "t").iterdir()}, {(0, 0o600)})

    @needs_root
    def test_locked_memory(self):
        def locked(result):
            return int(re.search(r"VmLck:\s+(\d+) kB", result.stdout)[1])
        self.assertLess(locked(self.record(HOST, "lock_memory"))
                        - locked(self.run_command(HOST, "lock_memory")), 8 << 10)

    def test_a_thread_s_start_leaves_no_trace_in_the_heap(self):
        self.record(program("plain/outgrowing"), "inline_exit_after_main", status=None)
        self.assertEqual(self.value("t", "SELECT unmatched_free_count FROM process"), 0)

    def test_an_exit_that_no_hook_sees(self):
        self.record(HOST, "exit_by_system_call", status=3)
        self.assertEqual(self.rows("t", "SELECT ending, exit_status, alloc_count FROM process"),
                         [("exited", 3, 7)])

    def test_an_exec_that_no_hook_sees(self):
        self.record(HOST, "exec_by_system_call", status=-signal.SIGKILL)
        self.assertEqual(self.rows("t", "SELECT name, ending FROM process ORDER BY start_ts"),
                         [("collected", "executed"), ("sh", "died")])

    def test_the_last_name_and_size_are_seen(self):
        self.record(HOST, "rename_and_exit")
        self.assertEqual(self.value("t", "SELECT name FROM thread"), "renamed")
        self.assertGreater(self.value("t", "SELECT peak_resident FROM process"), 500000)

    def test_a_title_renames_no_worker(self):
        self.record(HOST, "retitle")
        self.assertEqual(self.rows("t", "SELECT name, cmdline FROM process"),
                         [("collected", f"{HOST} retitle")] * 2)

    def test_a_ring_file_that_is_used_again_holds_nothing_of_the_last_process(self):
        self.record("sh", "-c", 'for n in $(seq 60 -1 1); do "$0" allocate $n 10; done', SUBJECT)
        self.assertEqual(self.rows("t", """SELECT alloc_count, cmdline FROM process
                                           WHERE name = 'record_subject' ORDER BY 1"""),
                         [(n, f"{SUBJECT} allocate {n} 10") for n in range(1, 61)])
        self.assertEqual((self.diagnostics(), list(self.tmp.glob("t/*.ring"))), ({}, []))

    def test_a_child_with_a_file_of_its_own_records_there(self):
        self.record("env", "PASSTRACE_FILE=own", SUBJECT, "allocate", 4, 10)
        self.assertEqual(self.value("own", "SELECT alloc_count FROM process"), 4)

    @harness.skip_if_sanitized()
    def test_a_flight_recorder_and_its_snapshot(self):
        result = self.record(program("service"), "grow=3", 100000, "snapshot=s", "snapshot=no/s",
                             options=["--alloc", "sampled"], env={"PASSTRACE_MAX_SIZE": "256K"})
        self.assertEqual(result.stdout, "0\n-2\n")
        for source in ("t", "s"):
            [(first, last)] = self.rows(source, """SELECT min(detail + 0) AS first, max(detail + 0)
                                                   FROM span WHERE name = 'request'""")
            self.assertTrue(1 < first < last == 100000)
            self.assertEqual(self.value(source, """SELECT leaked_bytes FROM function_alloc
                                                   WHERE function = 'obey'"""), 3 << 20)

    @harness.skip_if_sanitized()
    def test_a_snapshot_has_a_name_that_a_thread_has_just_taken(self):
        self.record("python3", "-c", """if True:
            import ctypes, threading
            def work():
                open(f"/proc/self/task/{threading.get_native_id()}/comm", "wb", 0).write(b"packer")
                ctypes.CDLL(None).passtrace_snapshot(b"s")
            threading.Thread(target=work).start()""")
        self.assertEqual(self.value("s", "SELECT name FROM thread WHERE NOT is_main_thread"),
                         "packer")


class Forks(CollectorCase):
    def test_a_daemon_that_is_quiet_at_first(self):
        self.assertEqual(self.record(HOST, "quiet_daemon").stdout, "done\n")
        wait_for(lambda: not list(self.tmp.glob("t/*.ring")), "the daemon's end")
        self.assertEqual(self.rows("t", """SELECT alloc_count, end_ts - start_ts > 2e9 AS is_whole
                                           FROM process WHERE parent_upid"""), [(7, 1)])

    def test_a_thread_that_an_earlier_fork_handler_starts(self):
        self.record(HOST, "thread_from_a_fork_handler", options=["--alloc", "counts"])
        self.assertEqual(self.rows("t", """SELECT ending, thread.alloc_count FROM process
            JOIN thread USING (upid) WHERE parent_upid AND NOT is_main_thread"""),
                         [("exited", MANY)])

    def test_every_child_but_one_that_did_nothing(self):
        self.record(HOST, "fork_in_four_ways")
        self.assertEqual(self.rows("t", """SELECT ending, alloc_count FROM process
                                           WHERE parent_upid ORDER BY start_ts"""),
                         [("exited", 1), ("exited", 2), ("died", 0)])


class Limits(CollectorCase):
    def test_on_address_space(self):
        self.run_command(HOST, "use_limited_address_space")
        self.record(HOST, "use_limited_address_space")
        self.assertEqual((self.value("t", "SELECT count(*) FROM thread"), self.diagnostics()),
                         (9, {}))

    @needs_root
    def test_on_locked_memory(self):
        for limit, expected in ((7, {"locked_memory": 1}), (8, None)):
            self.run_command(HOST, "lock_within_a_limit", env={"LIMIT": limit})
            self.record(HOST, "lock_within_a_limit", env={"LIMIT": limit}, options=["--replace"])
            if expected:
                self.assertEqual(self.diagnostics(), expected)

    def test_on_file_size(self):
        self.record(SUBJECT, "allocate", 7, 10,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20,) * 2))
        self.assertEqual(self.value("t", "SELECT alloc_count FROM process"), 7)

    @unittest.skipIf(tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (5, 16),
                     "needs futex_waitv")
    def test_a_collector_without_descriptors_refuses_at_once(self):
        """A process that got no answer would wait, and then record on a thread of its own."""
        (self.tmp / "nest").write_text('[ $1 -gt 1 ] && sh nest $(($1 - 1)); :')
        for limit in range(30, 36):  # a process takes six, so one of these leaves none over
            result = self.run_command("prlimit", f"--nofile={limit}", PASSTRACE, "record",
                                      "-o", limit, "--", "sh", "nest", 8)
            [refused] = re.findall(r"sh \((\d) times\): not recorded.*ulimit -n", result.stderr)
            self.assertEqual(len(list(self.tmp.glob(f"{limit}/*.passtrace"))), 8 - int(refused))

    def test_the_collector_s_threads_do_not_grow_with_the_processes(self):
        script = "for i in $(seq 60); do sleep 60 & done; echo started; wait"
        record = self.start_recording("sh", "-c", script)
        wait_for(lambda: len(list(self.tmp.glob("t/sleep*.ring"))) == 60)
        pids = Path(f"/proc/{record.pid}/task/{record.pid}/children").read_text().split()
        threads = sum(len(os.listdir(f"/proc/{pid}/task")) for pid in pids)
        self.assertLessEqual(threads, 2 + len(os.sched_getaffinity(0)))
        os.killpg(record.pid, signal.SIGKILL)
        record.wait()
        wait_for(lambda: not list(self.tmp.glob("t/*.ring")), "the collector's last work")

    @unittest.skipUnless(os.uname().machine == "x86_64", "only x86 can")
    def test_a_host_that_switches_off_the_clock(self):
        self.record(HOST, "switch_off_the_clock")
        self.assertEqual((self.value("t", "SELECT alloc_count FROM process"), self.diagnostics()),
                         (2, {"no_clock": 1}))

    def test_bad_pointers_fail_as_they_would(self):
        self.record(HOST, "pass_bad_pointers")
        self.assertEqual(self.rows("t", "SELECT ending, exit_status FROM process"), [("exited", 0)])

    def test_a_time_namespace(self):
        unshare = ["unshare", "--map-root-user", "--time", "--monotonic", "1000", "--fork"]
        if self.run_command(*unshare, "true", status=None).returncode != 0:
            self.skipTest("cannot enter a time namespace")
        self.record(*unshare, "sleep", "0.3")
        lived = self.value("t", "SELECT end_ts - start_ts FROM process WHERE name = 'sleep'")
        self.assertTrue(0.3e9 <= lived < 100e9, lived)


class Kills(CollectorCase):
    def start_working(self, chance):
        """Returns at a random moment of the work."""
        (self.tmp / "progress").write_bytes(bytes(8 * THREADS))
        record = self.start_recording(HOST, "work_in_view", options=["--replace"])
        processes = [self.child_of(record, name) for name in ("passtrace-drain", "collected")]
        wanted = chance.choice([0, chance.randrange(THREADS * MANY // 2)])
        wait_for(lambda: sum(self.progress()) >= wanted)
        return record, *processes

    def progress(self):
        return list(struct.unpack(f"{THREADS}Q", (self.tmp / "progress").read_bytes()))

    def test_of_record(self):
        chance = random.Random(1)
        for _ in range(KILLS):
            record, _, _ = self.start_working(chance)
            record.kill()
            self.assertEqual(self.finish(record, -signal.SIGKILL).stdout, "done\n")
            wait_for(lambda: not list(self.tmp.glob("t/*.ring")), "the ring file's removal")
            self.assertEqual((self.counts(), self.diagnostics()), ([MANY] * THREADS, {}))
            self.assertEqual(self.value("t", "SELECT ending FROM process"), "exited")

    def test_of_everything(self):
        chance = random.Random(2)
        for _ in range(KILLS):
            record, collector, host = self.start_working(chance)
            wait_for(lambda: all(self.progress()))
            record.kill()
            signal.pidfd_send_signal(collector, signal.SIGSTOP)
            self.kill(host)
            self.kill(collector)
            for recovers in (False, True):
                if recovers:
                    self.passtrace("recover", "t")
                for kept, returned in zip(self.counts(), self.progress()):
                    self.assertIn(kept - returned, (0, 1))
                self.assertEqual(self.diagnostics(), {})

    def test_of_the_collector(self):
        record = self.start_waiting()
        self.kill(self.child_of(record, "passtrace-drain"))
        result = self.finish(record, input="\n")
        self.assertRegex(result.stderr, r"warning: collected \(pid \d+\): went on in another trace")
        self.assertEqual(self.rows("t", "SELECT count(*), sum(alloc_count) FROM process"),
                         [(2, MANY)])
        self.assertEqual(list(self.tmp.glob("t/*.ring")), [])

    def test_a_stopped_collector_holds_nobody_up_for_good(self):
        record = self.start_waiting(options=["--cpu", "off"])  # samples would be dropped too
        collector = self.child_of(record, "passtrace-drain")
        signal.pidfd_send_signal(collector, signal.SIGSTOP)
        record.stdin.write("\n")
        record.stdin.flush()
        self.assertEqual(record.stdout.readline(), "done\n")
        self.assertIn("events dropped because a ring was full", self.finish(record).stderr)
        [(allocations, releases)] = self.rows("t", "SELECT alloc_count, free_count FROM process")
        self.assertEqual(allocations + releases + self.diagnostics()["ring_full"], 2 * MANY)

    def test_the_command_s_life_lasts_until_its_death(self):
        self.record("sh", "-c", "sleep 0.3; kill -9 $$", status=-signal.SIGKILL,
                    options=["--alloc", "off"])
        self.assertGreater(self.value("t", "SELECT end_ts - start_ts FROM process WHERE signal"),
                           3e8)

    def test_the_collector_leaves_after_the_last_process(self):
        record = self.start_waiting()
        collector = self.child_of(record, "passtrace-drain")
        record.kill()
        self.assertEqual(self.finish(record, -signal.SIGKILL, input="\n").stdout, "done\n")
        self.assertTrue(select.select([collector], [], [], harness.TIMEOUT)[0])


class Distrust(CollectorCase):
    AFTER = '; "$1" allocate 5 10'

    def assert_went_on(self, result):
        self.assertNotIn("was killed", result.stderr)
        [trace] = self.tmp.glob("t/record_subject*")
        self.assertEqual(self.value(trace, "SELECT alloc_count FROM process"), 5)

    def test_rings_full_of_noise(self):
        script = """export PASSTRACE_TRIGGER='*>0,* open>0'
                    for n in $(seq 24); do SEED=$n "$0" scribble & done; wait"""
        self.assert_went_on(self.record("sh", "-c", script + self.AFTER, HOST, SUBJECT))

    def test_a_ring_file_that_is_cut_short(self):
        script = ('mkfifo in out; "$0" work_when_told <in >out & exec 3>in; read line <out; '
                  'truncate -s 0 t/collected*.ring; echo >&3; wait')
        result = self.record("sh", "-c", script + self.AFTER, HOST, SUBJECT)
        self.assert_went_on(result)
        self.assertRegex(result.stderr, r"warning: collected \(pid \d+\): .*ring file")

    def test_a_caller_without_the_key_gets_nothing(self):
        record = self.start_recording("sh", "-c", "echo $PASSTRACE_COLLECTOR; read line",
                                      stdin=subprocess.PIPE)
        name = record.stdout.readline()[:16]
        for size in range(8, 256, 4):
            with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as caller:
                caller.connect(f"\0passtrace-{name}")
                caller.send(struct.pack("II", 1, 0).ljust(size, b"0"))
                self.assertEqual(socket.recv_fds(caller, 100, 1)[:2], (b"", []))
        self.assertIn("wrote 1 trace", self.finish(record, input="\n").stderr)
        self.assertEqual(list(Path("/tmp").glob(f".passtrace-{name}")), [])

    def test_a_planted_link_is_not_followed(self):
        (self.tmp / "t").mkdir()
        (self.tmp / "t").chmod(0o777)
        (self.tmp / "precious").write_text("mine")
        script = ('for end in passtrace passtrace.ring; do '
                  'ln -s ../precious t/record_subject-$$.$end; done; exec "$0" allocate 5 10')
        self.record("sh", "-c", script, SUBJECT)
        self.assertEqual((self.tmp / "precious").read_text(), "mine")
        [trace] = self.tmp.glob("t/record_subject-*-1.passtrace")
        self.assertEqual(self.value(trace, "SELECT alloc_count FROM process"), 5)


class Disks(CollectorCase):
    # The host is recording by the time that "{}" runs. That is not recorded, so no ring of its own
    # gives room back later. A write to a FIFO on a full disk may fail.
    AROUND = """mkfifo ../in ../out
        "$0" record --cpu off -o t -- "$1" work_when_told <../in >../out 2>../said &
        exec 3>../in 4<../out; read ready <&4; {}; echo >&3; wait $! || exit; rm fill"""

    def on_tmpfs(self, size, script, *arguments):
        return self.in_private_mounts(f"""
            mkdir small; mount -t tmpfs -o size={size} none small || exit 77
            cd small; "$0" record -o t -- sh -c '{script}' "$@" && cp -r t ..""", *arguments)

    def test_a_crowd_shares_a_small_one(self):
        result = self.on_tmpfs("64m", "for i in $(seq 40); do sleep 1 & done; wait")
        self.assertEqual(self.value("t", "SELECT count(*) FROM process WHERE name = 'sleep'"), 40)
        self.assertNotIn("warning", result.stderr)

    def test_processes_that_find_no_room_are_named(self):
        result = self.on_tmpfs("2m", 'exec 3>fill; cat /dev/zero >&3; sleep 0.2; cat /dev/zero >&3;'
                               'for i in 1 2 3 4; do "$0" allocate 1 1; done; : >fill', SUBJECT)
        self.assertRegex(result.stderr, r"warning: .*record_subject.*: not recorded, .*No space")
        recorded = self.value("t", "SELECT count(*) FROM process WHERE name = 'record_subject'")
        message = self.value("t", "SELECT message FROM diagnostic WHERE kind = 'start_failed'")
        self.assertIn(f"record_subject ({4 - recorded} times)", message)

    def test_events_that_find_no_room_are_told(self):
        self.in_private_mounts(f"""mkdir small; mount -t tmpfs -o size=8m none small || exit 77
            cd small; {self.AROUND.format("cat /dev/zero >fill")}; cp -r t ..""", HOST)
        self.assertRegex((self.tmp / "said").read_text(),
                         r"warning: .*collected \(pid \d+\).*could not be written")
        [(kept, lost)] = self.rows("t", """SELECT alloc_count + free_count AS kept, count
            FROM process JOIN diagnostic USING (input_id)
            WHERE name = 'collected' AND kind = 'write_failed'""")
        # A lost chunk's count may include the thread's start.
        self.assertIn(kept + lost - 2 * MANY, (0, 1))

    @needs_root
    def test_a_full_one_that_copies_on_write(self):
        script = self.AROUND.format("for i in 1 2 3; do sync -f .; cat /dev/zero >>fill; done")
        self.in_private_mounts(f"""truncate -s 48M image && mkdir disk &&
            mkfs.btrfs -q --mixed image >/dev/null && mount -o loop image disk || exit 77
            cd disk; {script}; "$0" recover t >/dev/null; cp -r t ..""", HOST,
                               env={"PATH": os.environ["PATH"] + ":/sbin"})
        # Now and then the file system still has room for so small a trace.
        kept = self.value("t", "SELECT alloc_count + free_count FROM process")
        self.assertEqual("collected (pid" in (self.tmp / "said").read_text(), kept < 2 * MANY)


class Refusals(CollectorCase):
    def test_replace_spares_a_running_recording(self):
        record = self.start_waiting()
        for kills_record in (False, True):
            if kills_record:
                record.kill()
                record.wait()
            result = self.record("touch", "ran", options=["--replace"], status=2)
            self.assertIn("t: is being recorded into", result.stderr)
        self.finish(record, -signal.SIGKILL, input="\n")
        self.assertEqual(self.value("t", "SELECT alloc_count FROM process"), MANY)
        self.assertFalse((self.tmp / "ran").exists())

    def test_the_bare_preload_says_why_it_cannot_start(self):
        settings = {"LD_PRELOAD": PRELOAD, "PASSTRACE_FILE": "missing/t"}
        self.assertRegex(self.run_command(SUBJECT, env=settings).stderr,
                         r"^passtrace: record_subject \(pid \d+\): not recorded, .*No such.*\n$")
        quiet = {**settings, "PASSTRACE_QUIET": "1"}
        self.assertEqual(self.run_command(SUBJECT, env=quiet).stderr, "")

    def test_and_harms_nobody_by_saying_so(self):
        self.run_command(HOST, "reuse_standard_error",
                         env={"LD_PRELOAD": PRELOAD, "PASSTRACE_FILE": "%p.passtrace"})
        self.assertEqual((self.tmp / "data").read_text(), "")
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.run_command(SUBJECT, env={"LD_PRELOAD": PRELOAD, "PASSTRACE_FILE": "missing/t"},
                         stderr=writer)
