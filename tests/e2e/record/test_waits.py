"""Waits, and each thread's time on a core, against the programs' own clocks."""

import os
import re
import shutil
import signal
import unittest

import harness
import plain_decoder
from harness import PASSTRACE, PRELOAD, program, wait_for

WAITER = program("waiter")
MS = 10**6
# Stands in for a slow disk, which no user can count on having.
SLOW_FSYNC = """#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
int fsync(int file) {
    syscall(SYS_nanosleep, &(struct timespec){0, 50000000}, 0);
    return syscall(SYS_fsync, file);
}"""
RUST = """use std::{fs::File, sync::*, thread, time::*};
extern "C" { fn poll(files: *mut u8, count: u64, timeout: i32) -> i32; }
const PLANTED: Duration = Duration::from_millis(50);
macro_rules! plant { ($name:ident, $call:expr, $given:ident: $type:ty, $blocks:expr) => {
    #[inline(never)] fn $name($given: $type) {
        let began = Instant::now();
        $blocks;
        let took = began.elapsed().as_nanos();
        println!("{} {} {}", stringify!($name), $call, took);
    }
} }
plant!(on_mutex, "futex", lock: &Mutex<()>, drop(lock.lock()));
plant!(on_fsync, "fsync", file: File, file.sync_all().unwrap());
plant!(on_poll, "poll", ms: i32, unsafe { poll(std::ptr::null_mut(), 0, ms) });
plant!(on_sleep, "nanosleep", time: Duration, thread::sleep(time));
fn main() {
    let (lock, met) = (Mutex::new(()), Barrier::new(2));
    thread::scope(|scope| {
        scope.spawn(|| { let _held = lock.lock(); met.wait(); thread::sleep(PLANTED) });
        met.wait();
        on_mutex(&lock);
    });
    on_fsync(File::create("synced").unwrap());
    on_poll(50);
    on_sleep(PLANTED);
}"""
# Each wait with the functions of its stack, innermost first.
WAITS = """
    WITH RECURSIVE chain(ts, utid, id, depth) AS (
      SELECT ts, utid, stack_id, 0 FROM sample WHERE state = 'waiting'
      UNION ALL SELECT ts, utid, caller_id, depth + 1 FROM chain JOIN stack USING (id))
    SELECT s.ts, reason, s.dur, s.unfinished, holder_tid, tid,
      (SELECT name FROM span WHERE id = span_id) AS span,
      (SELECT group_concat(function, ';') FROM (
        SELECT function FROM chain c JOIN stack USING (id) JOIN frame f ON f.id = frame_id
        WHERE c.ts = s.ts AND c.utid = s.utid ORDER BY depth, position)) AS stack
    FROM sample s JOIN thread USING (utid) WHERE state = 'waiting' ORDER BY s.ts"""


@harness.skip_if_sanitized()
class Waits(harness.TestCase):
    def record(self, *command, options=(), **more):
        return self.passtrace("record", "-o", "t", "--replace", *options, "--", *command,
                              **more).stdout

    def check_planted(self, command, count, in_spans):
        """A thread that loses its core between its own clock and ours may try again."""
        (self.tmp / "slow.c").write_text(SLOW_FSYNC)
        self.run_command("cc", "-shared", "-fPIC", "-o", "slow.so", "slow.c")
        agreed = set()
        for _ in range(3):
            lines = self.record(*command, env={"LD_PRELOAD": self.tmp / "slow.so"}).splitlines()
            waits = self.query("t", WAITS)
            for caller, call, took in map(str.split, lines):
                found = [wait for wait in waits if wait["reason"].endswith(call) and re.search(
                    rf"^{caller};" if in_spans else rf"::{caller}\b", wait["stack"])
                    and (not in_spans or wait["span"] == caller)]
                if abs(sum(wait["dur"] for wait in found) - int(took)) <= int(took) / 10:
                    agreed.add(caller)
            if len(agreed) == count:
                return waits
        self.fail(f"only {sorted(agreed)} agree:\n{lines}\n{waits}")

    def test_planted_in_c(self):
        waits = self.check_planted([WAITER, "plant"], 15, in_spans=True)
        for name in ("mutex", "rwlock"):
            helpers = {wait["tid"] for wait in waits if f"help_on_{name};" in wait["stack"]}
            self.assertEqual({wait["holder_tid"] for wait in waits
                              if wait["span"] == f"on_{name}"}, helpers)
            locks = self.query("t", f"""
                SELECT t.tid, stack_path(w.stack_id) AS asked, stack_path(holder_stack_id) AS held
                FROM lock_wait w JOIN thread t ON t.utid = holder_utid
                WHERE span_id IN (SELECT id FROM span WHERE name = 'on_{name}')""")
            self.assertEqual({lock["tid"] for lock in locks}, helpers)
            for lock in locks:
                self.assertRegex(lock["asked"], rf"^main > .*on_{name} \(waiter.c:\d+\)$")
                self.assertIn(f"help_on_{name}", lock["held"])
        self.assertEqual(self.rows("t", "SELECT stack_path(NULL), stack_path(-1)"), [(None, None)])

    @unittest.skipUnless(shutil.which("rustc"), "needs rustc")
    def test_planted_in_rust(self):
        (self.tmp / "main.rs").write_text(RUST)
        self.run_command("rustc", "-O", "-g", "--edition=2021", "main.rs")
        self.check_planted(["./main"], 4, in_spans=False)

    def test_the_threshold_and_off(self):
        for setting, count in (("10ms", 1), ("0.01s", 1), ("900s", 0), ("off", 0)):
            self.record("sleep", "0.05", options=("--waits", setting))
            self.assertEqual(len(self.query("t", WAITS)), count, setting)
        for setting in ("5", "0ms", "fast", "1001s", ""):
            self.assertIn("--waits takes", self.passtrace(
                "record", "--waits", setting, "--", "true", status=2).stderr)

    def test_the_bare_preload_has_them_only_if_asked(self):
        for setting, reasons in ((None, []), ("1ms", ["nanosleep"])):
            self.run_command("sleep", "0.05", env={
                "LD_PRELOAD": PRELOAD, "PASSTRACE_FILE": f"{setting}.passtrace",
                "PASSTRACE_WAITS": setting})
            self.assertEqual([wait["reason"].removeprefix("clock_") for wait
                              in self.query(f"{setting}.passtrace", WAITS)], reasons)

    def test_work_in_a_call_is_no_wait(self):
        """A call that did sleep is a wait, and as long as a busy machine then makes it."""
        sleeps = int(self.record(WAITER, "copy"))
        reads = [wait for wait in self.query("t", WAITS) if wait["reason"] == "read"]
        self.assertLessEqual(len(reads), sleeps)

    def test_a_frequent_stack_is_not_taken_for_its_neighbour(self):
        self.record(WAITER, "same_depth", options=("--waits", "40ms"))
        self.assertRegex(self.query("t", WAITS)[-1]["stack"], "^doze;once;same_depth;")

    def test_results_are_as_without(self):
        self.run_command(WAITER, "results")
        self.record(WAITER, "results")

    def test_a_handler_needs_little_more_stack(self):
        self.assertLess(int(self.record(WAITER, "small_stack", env={"LD_BIND_NOW": 1})), 2048)

    def test_a_handler_s_allocations_are_seen_wherever_it_interrupts(self):
        count = int(self.record(WAITER, "handlers_allocate", options=("--waits", "900s")))
        self.assertEqual(self.value("t", """SELECT alloc_count FROM function_alloc
                                            WHERE function = 'allocate_in_handler'"""), count)

    def test_interrupted_cancelled_and_left_by_a_jump(self):
        self.record(WAITER, "leave")
        waits = self.query("t", WAITS)
        self.assertEqual([wait for wait in waits if wait["unfinished"]], [])
        self.assertLessEqual({"poll", "nanosleep", "sleep", "pause"},
                             {wait["reason"] for wait in waits})
        [nap] = [wait for wait in waits if wait["reason"] == "nanosleep"]
        for wait in (wait for wait in waits if wait["reason"] == "poll"):
            overlap = (min(nap["ts"] + nap["dur"], wait["ts"] + wait["dur"])
                       - max(nap["ts"], wait["ts"]))
            self.assertLess(overlap, MS)

    def test_core_times_and_an_exec(self):
        told = dict(map(int, line.split()) for line in self.record(WAITER, "compute").splitlines())
        threads = self.rows("t", """SELECT tid, t.cpu_dur, t.runnable_dur FROM thread t
                                    JOIN process p USING (upid) WHERE p.name = 'waiter'""")
        self.assertEqual(len(threads), 2)
        for tid, cpu, runnable in threads:
            self.assertAlmostEqual(cpu, told[tid], delta=told[tid] / 10)
            self.assertEqual(runnable is not None, os.path.exists("/proc/self/schedstat"))
        processes = dict(self.rows("t", "SELECT name, cpu_dur FROM process"))
        self.assertEqual(processes["waiter"], sum(cpu for _, cpu, _ in threads))
        self.assertLess(processes["true"], 50 * MS)

    def open_waits(self, source):
        return sorted((wait["reason"], wait["stack"].split(";")[0], wait["span"] == "transfer")
                      for wait in self.query(source, WAITS)
                      if wait["unfinished"] and "watch" not in wait["stack"])

    def check_deadlock(self, *recorder, env=None):
        expected = [("pthread_mutex_lock", "take_both", False),
                    ("pthread_mutex_lock", "take_both", True)] + [("read", "idle", False)] * 3
        process = self.start(*recorder, WAITER, "deadlock", stdin=-1, env=env)
        pid = int(process.stdout.readline())
        wait_for(lambda: self.open_waits("t") == expected, "the running trace to show it")
        if os.path.exists("/proc/self/schedstat"):
            wait_for(lambda: (self.value("t", "SELECT cpu_dur FROM process") or 0) >= 45 * MS)
        print(file=process.stdin, flush=True)
        process.stdout.readline()
        self.assertEqual(self.open_waits("snapshot.passtrace"), expected)
        os.kill(pid, signal.SIGKILL)
        self.finish(process, status=None)
        self.assertEqual(self.open_waits("t"), expected)

        [other] = {wait["tid"] for wait in self.query("t", WAITS) if "backwards" in wait["stack"]}
        report = self.passtrace("report", "t").stdout
        self.assertIn(f"tid {pid} waits for {other}, which waits for {pid}\n", report)
        blocked = r"blocked in pthread_mutex_lock, held by tid {}\n +from take_both .*\n +from {}"
        self.assertRegex(report, r"transfer\n.*" + blocked.format(other, "deadlock"))
        self.assertRegex(report, blocked.format(pid, "backwards"))
        self.assertRegex(report, r"and 2 more like it:\n.*blocked in read\n(.*\n)? +from idle")

        [trace] = (self.tmp / "t").glob("*.passtrace")
        records = [event.record for thread in plain_decoder.decode(trace).threads.values()
                   for event in thread.events if event.op == plain_decoder.RECORD]
        self.assertEqual(sorted(record.value(2) for record in records
                                if record.text == b"pthread_mutex_lock" and record.value(3) == 1),
                         sorted((pid, other)))

    def test_a_deadlock_under_record(self):
        self.check_deadlock(PASSTRACE, "record", "-o", "t", "--")

    def test_a_deadlock_in_the_ring_file(self):
        (self.tmp / "t").mkdir()
        self.check_deadlock(env={"LD_PRELOAD": PRELOAD, "PASSTRACE_FILE": "t/a.passtrace",
                                 "PASSTRACE_WAITS": "1ms"})

    def test_a_kill_never_leaves_half_of_a_wait(self):
        self.record("sh", "-c", 'for n in 1 2 3 4 5 6; do "$0" killed_in_passing; done; :', WAITER)
        seen = {(wait["reason"], re.search(r"flicker\w*|$", wait["stack"])[0])
                for wait in self.query("t", WAITS.replace("state = 'waiting' ORDER",
                                                          "s.unfinished ORDER"))}
        self.assertTrue(seen)
        self.assertLessEqual(seen, {("write", "flicker"), ("poll", "flicker"),
                                    ("read", "flicker_for_ever")})

    def test_children_that_die_in_a_pipeline_get_a_line_each(self):
        self.record("sh", "-c", "yes | head -1; yes | head -1")
        report = self.passtrace("report", "t").stdout
        self.assertEqual(len(re.findall(r"at peak +yes \(pid \d+\) died", report)), 2, report)
        self.assertNotIn("heartbeat", report)
