"""CPU samples, against the program's own clock, and where they could harm it."""
import os
import shutil
import signal
import unittest

import plain_decoder as plain
from harness import PRELOAD, TestCase, program, skip_if_sanitized

SAMPLED = program("plain/sampled")
RECORDER = "(passtrace)"
RUST = """extern "C" { fn clock() -> i64; }
#[inline(never)] fn spin() {
    let start = unsafe { clock() };
    while unsafe { clock() } < start + 300_000 {
        (0..1_000_000).for_each(|step| { unsafe { std::ptr::read_volatile(&step) }; });
    }
    println!("main::spin {}", 1000 * (unsafe { clock() } - start));
}
fn main() { std::thread::spawn(spin).join().unwrap() }"""
OCAML = """let rec overflow depth = 1 + overflow (depth + 1)
let[@inline never] spin () =
  let start = Sys.time () in
  while Sys.time () < start +. 0.3 do
    ignore (Sys.opaque_identity (List.init 100_000 string_of_int))
  done;
  Printf.printf "Main.spin %.0f\\n" (1e9 *. (Sys.time () -. start))
(* OCaml 4.13 needs these collections to survive the overflow. *)
let () = Gc.minor (); (try ignore (overflow 0) with Stack_overflow -> Gc.minor ()); spin ()"""


class SampledCase(TestCase):
    def record(self, case, *options, status=0):
        """Returns what the program measured, by function."""
        return self.measured(self.passtrace("record", "-o", "t", *options, "--", SAMPLED, case,
                                            status=status))

    def measured(self, result):
        return {name: int(ns) for name, ns in map(str.split, result.stdout.splitlines())}

    def times(self, column="cpu_dur"):
        return dict(self.rows("t", f"SELECT function, sum({column}) FROM function_time GROUP BY 1"))

    def assert_agrees(self, measured, count=1):
        """The program's clock also ran during our samples, which are charged to no function."""
        self.assertEqual(len(measured), count)
        times = self.times()
        for name, ns in measured.items():
            self.assertLess(times[name], 1.1 * ns, name)
            self.assertGreater(times[name] + times.get(RECORDER, 0) / count, 0.9 * ns, name)
        return times

    def diagnostics(self):
        return {kind for kind, in self.rows("t", "SELECT kind FROM diagnostic")}


class Accuracy(SampledCase):
    def test_threads_children_and_the_kernel_agree_with_the_programs_clock(self):
        times = self.assert_agrees(self.record("work"), 5)
        self.assertLess(times.get(RECORDER, 0), times["main"] / 4)
        self.assertEqual(self.rows("t", "SELECT DISTINCT cpu_hz FROM process"), [(1000,)])

    def test_the_timer_serves_under_a_filter_that_kills_for_perf(self):
        self.assert_agrees(self.record("without-perf"), 5)
        self.assertEqual(
            self.rows("t", "SELECT DISTINCT cpu_source FROM process WHERE cpu_source NOTNULL"),
            [("timer",)])

    def test_an_ordinary_user_with_the_bare_preload(self):
        self.tmp.chmod(0o777)
        (self.tmp / "t").mkdir()
        (self.tmp / "t").chmod(0o777)
        user = dict(user=65534, group=65534, extra_groups=[]) if os.geteuid() == 0 else {}
        settings = {"LD_PRELOAD": shutil.copy(PRELOAD, self.tmp), "PASSTRACE_CPU": 1000,
                    "PASSTRACE_FILE": "t/%p.passtrace"}
        self.assert_agrees(self.measured(self.run_command(
            shutil.copy(SAMPLED, self.tmp), "signals", env=settings, **user)))

    @skip_if_sanitized()
    def test_one_function_is_split_between_two_spans(self):
        measured = self.measured(
            self.passtrace("record", "-o", "t", "--", program("sampled_spans")))
        found = dict(self.rows("t", "SELECT span_name, sum(cpu_dur) FROM span_function WHERE "
                               f"function GLOB 'shared_work*' OR function = '{RECORDER}' "
                               "GROUP BY 1"))
        self.assertEqual(set(measured), {"parsing", "typing"})
        for name, ns in measured.items():
            self.assertAlmostEqual(found[name] / ns, 1, delta=0.1)

    def test_recording_allocations_is_not_charged_to_the_host(self):
        measured = self.record("allocations", "--alloc", "stacks")
        times = self.times()
        self.assertLess(times["allocating"], 0.7 * measured["allocating"])
        self.assertAlmostEqual((times["first"] + times["allocating"] + times[RECORDER])
                               / sum(measured.values()), 1, delta=0.1)

    def test_samples_survive_a_kill(self):
        self.assert_agrees(self.record("killed", status=-signal.SIGKILL))

    def test_the_second_decoder_reads_the_same_samples(self):
        self.record("killed", status=-signal.SIGKILL)
        [trace] = (self.tmp / "t").glob("*.passtrace")
        [thread] = plain.decode(trace).threads.values()
        weights = [event.record.value(1) for event in thread.events
                   if event.record.kind == plain.CPU_SAMPLE]
        self.assertGreater(sum(weights), 250e6)
        self.assertCountEqual(
            [ns for ns, in self.rows("t", "SELECT dur FROM sample WHERE state = 'running'")],
            weights)

    def test_samples_keep_their_stacks_after_rotation(self):
        measured = self.measured(self.run_command(SAMPLED, "rotates", env={
            "LD_PRELOAD": PRELOAD, "PASSTRACE_CPU": 1000, "PASSTRACE_FILE": "t",
            "PASSTRACE_ALLOC": "stacks", "PASSTRACE_MAX_SIZE": "256K",
            "PASSTRACE_RING_SIZE": "64K", "PASSTRACE_ON_FULL": "block"}))
        self.assertIn("rotated", self.diagnostics())
        times = self.times()
        self.assertAlmostEqual(times["first"] / measured["first"], 1, delta=0.2)
        self.assertGreaterEqual(times["main"], times["first"])

    @unittest.skipUnless(shutil.which("rustc"), "needs rustc")
    def test_rust(self):
        (self.tmp / "main.rs").write_text(RUST)
        self.run_command("rustc", "-O", "-g", "main.rs")
        times = self.assert_agrees(
            self.measured(self.passtrace("record", "-o", "t", "--", "./main")))
        self.assertLess(times.get("(unknown)", 0), times["main::spin"] / 20)

    @unittest.skipUnless(shutil.which("ocamlopt"), "needs ocamlopt")
    def test_ocaml_through_its_runtime_and_after_a_stack_overflow(self):
        (self.tmp / "main.ml").write_text(OCAML)
        self.run_command("ocamlopt", "-g", "main.ml", "-o", "main")
        times = self.assert_agrees(self.measured(self.passtrace(
            "record", "-o", "t", "--", "prlimit", "--stack=8388608", "./main",
            env={"OCAMLRUNPARAM": "l=1M"})))
        self.assertGreaterEqual(times["caml_program"], 0.95 * times["Main.spin"])

    def test_the_report_tells_of_time_that_its_tables_lack(self):
        self.record("unseen")
        report = self.passtrace("report", "t").stdout
        self.assertRegex(report, r"\n +[\d.]+ ms \([\d.]+%\) of the CPU time is in no sample\n")
        [thread] = self.query("t", "thread_time")
        self.assertGreater(thread["unexplained_dur"], 250e6)
        self.assertEqual("\nblocked " in report, thread["unexplained_dur"] > thread["life_dur"] / 5)
        self.record("killed", "--replace", status=-signal.SIGKILL)
        self.assertNotRegex(self.passtrace("report", "t").stdout, "in no (sample|recorded wait)")

    def test_off_and_malformed_rates(self):
        self.record("short", "--cpu", "off")
        self.assertEqual(self.value("t", "SELECT count(*) FROM sample WHERE state = 'running'"), 0)
        for rate in ("0", "10001", "1k", "-1", ""):
            self.assertIn("--cpu takes", self.passtrace("record", "--cpu", rate, "--", "true",
                                                        status=2).stderr)


class Harm(SampledCase):
    def test_forks_of_a_large_process_complete(self):
        self.record("forks", "--cpu", "10000")
        self.assertIn("forks", self.times())

    def test_no_call_returns_early_and_no_descriptor_is_taken(self):
        self.record("calls", "--cpu", "10000")
        self.assertIn("calls", self.times())

    def test_a_host_that_handles_blocks_and_awaits_every_signal_sees_none(self):
        self.assert_agrees(self.record("signals"))

    def test_sampling_gives_way_to_a_host_that_goes_round_the_c_library(self):
        self.record("raw-signals")
        self.assertIn("signal_taken", self.diagnostics())

    def test_sampling_gives_way_to_a_filter_also_in_the_next_program(self):
        self.record("without-timers")
        self.assertIn("seccomp_timers", self.diagnostics())
        self.assertEqual(self.value("t", "SELECT count(*) FROM process"), 2)

    def test_threads_can_be_cancelled(self):
        self.assert_agrees(self.record("cancels"))

    def test_small_stacks_do_not_overflow_and_a_handler_has_its_callers(self):
        times = self.assert_agrees(self.record("stacks"))
        self.assertGreater(times["stacks"], times["first"])

    def test_a_crash_handler_is_not_interrupted(self):
        measured = self.record("crashes")
        times = self.times()
        self.assertIsNone(times.get("first"))
        self.assertGreater(times["main"], 0.9 * measured["first"])

    def test_a_handler_that_is_left_by_a_jump_leaves_nothing_blocked(self):
        self.assert_agrees(self.record("recovers"))

    def test_stacks_are_whole_from_the_loader_malloc_and_the_vdso(self):
        self.record("anywhere", "--alloc", "off")
        times = self.times()
        total = sum(ns or 0 for name, ns in self.times("self_cpu_dur").items() if name != RECORDER)
        self.assertGreater(times["anywhere"], 0.85 * total)
        self.assertNotIn("unusable_binary", self.diagnostics())

    def test_a_stack_that_ends_in_generated_code_is_marked(self):
        self.record("generated")
        self.assertGreater(self.times()["(unknown)"], 50e6)

    def test_linked_code_without_tables_is_left_by_its_frame_pointer(self):
        self.record("without-tables")
        times = self.times()
        self.assertGreater(times["main"], 0.9 * times["count_down"])

    def test_dear_samples_at_the_highest_rate_keep_their_weights(self):
        measured = self.record("deep", "--cpu", "10000")
        self.assertGreater(self.assert_agrees(measured)["first"], measured["first"] / 2)

    def test_a_full_queue_of_signals_does_not_kill(self):
        self.assert_agrees(self.record("full-queue"))

    def test_nothing_outlives_exec_and_a_failed_one_changes_nothing(self):
        self.assert_agrees(self.record("executes", "--cpu", "10000"))

    def test_work_with_the_period_of_the_samples_is_not_missed(self):
        measured = self.record("periodic")
        if self.value("t", "SELECT cpu_source FROM process") != "perf":
            self.skipTest("the timer cannot leave the kernel's tick")
        self.assertAlmostEqual(self.times()["quarter"] / measured["quarter"], 1, delta=0.4)
