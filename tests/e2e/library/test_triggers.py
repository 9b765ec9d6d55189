"""Snapshots that a rule or the program asks for: what they hold, their limits and their reasons."""

import datetime
import os
import shutil
import time

import harness
import plain_decoder
import test_format_rules as crafted
from harness import program
from plain_encoder import chunk, part, record

FIRST, SECOND = "t.snapshot-1.passtrace", "t.snapshot-2.passtrace"
TICKS = "SELECT min(detail + 0), max(detail + 0), count(*) FROM span WHERE name = 'tick'"
SKIPPED = "SELECT why, count, error FROM skipped_trigger"
MS = 1000000


class TriggerCase(harness.TestCase):
    def play(self, rules, *commands, status=0, **settings):
        self.run_command(program("incidents"), *commands, status=status,
                         env={"PASSTRACE_FILE": "t.passtrace", "PASSTRACE_ON_FULL": "block",
                              "PASSTRACE_TRIGGER": rules, **settings})

    def snapshots(self, directory="."):
        return sorted(name for name in os.listdir(self.tmp / directory) if ".snapshot-" in name)


class Rules(TriggerCase):
    def test_a_slow_span_is_saved_with_what_follows_and_its_reason(self):
        start = time.time_ns()
        self.play("quick>1h, slow>20ms, after=1h", "ticks=5", "quick=30", "slow=30", "ticks=5")
        self.assertEqual(self.snapshots(), [FIRST])
        self.assertEqual(self.rows(FIRST, TICKS), [(1, 10, 10)])
        [(cause, threshold, ts, dur, tid, wall_time)] = self.rows(
            FIRST, "SELECT cause, threshold, ts, dur, tid, wall_time FROM snapshot WHERE is_input")
        [(end, span_dur, span_tid)] = self.rows(
            FIRST, "SELECT ts + dur, dur, tid FROM span JOIN thread USING (utid) "
                   "WHERE span.name = 'slow'")
        self.assertEqual((cause, threshold, tid), ("slow", 20 * MS, span_tid))
        self.assertAlmostEqual(ts, end, delta=1000)
        self.assertAlmostEqual(dur, span_dur, delta=1000)
        self.assertTrue(start + 60 * MS < wall_time < time.time_ns())
        moment = datetime.datetime.fromtimestamp(wall_time // 10**9, datetime.timezone.utc)
        when = f"at {moment:%F %T}.{wall_time // MS % 1000:03} UTC"
        self.assertRegex(self.passtrace("report", FIRST).stdout,
                         rf"^trigger +slow \(tid {tid}\) took [\d.]+ m?s, over 20.0 ms\n +{when}\n")
        self.assertRegex(self.passtrace("report", "t.passtrace").stdout,
                         rf"\nsnapshot +slow .*\n +{when}, in {FIRST}\n")

    def test_the_report_takes_apart_the_call_that_was_its_reason(self):
        self.play("slow>20ms, after=1h", "slow=30", "request=90")
        [(dur,)] = self.rows(FIRST, "SELECT dur FROM span WHERE name = 'slow'")
        [row] = self.query(FIRST, "why_slow")
        self.assertEqual((row["dur"], row["what"]), (dur, "slow"))
        report = self.passtrace("report", FIRST).stdout
        self.assertRegex(report, r"\n\nafter_dur .*\n +0 ns .* slow\n\n")
        self.assertNotIn("was still running with", report)
        self.assertIn("was still running with", self.passtrace("report", "--all", FIRST).stdout)
        self.assertIn("sql INPUT why_slow", self.passtrace("report", "--in", "slow", FIRST).stdout)

    def test_dump_shows_the_snapshots_and_what_was_skipped(self):
        self.play("re*>20ms", "request=30", "request=30")
        dump = self.passtrace("dump", "--format", "csv", "t.passtrace").stdout
        self.assertRegex(dump, rf",snapshot,request,,,1 4 2 (\d+ ){{3}}{20 * MS} \d+ 77 7,,{FIRST}")
        self.assertIn(",skipped,,,,1 0 0 0 0,", dump)

    def test_the_second_decoder_reads_the_reason(self):
        self.play("re*>20ms", "request=30", "request=30")
        recording = plain_decoder.decode(self.tmp / FIRST)
        self.assertEqual(recording.problems, [])
        [own] = recording.facts_of(plain_decoder.SNAPSHOT)
        number, flags, cause, _, _, dur, limit, _, request, split = own.values
        self.assertEqual((number, flags, cause, limit, request), (1, 1 | 4, 2, 20 * MS, 77))
        self.assertGreaterEqual(dur, 30 * MS)
        self.assertEqual((own.text[:split], own.text[split:]), (b"request", FIRST.encode()))
        self.assertEqual(recording.facts_of(plain_decoder.SKIPPED)[-1].values, (1, 0, 0, 0, 0))

    def test_facts_that_make_no_sense_do_no_harm(self):
        most = 2**63 - 1
        facts = [record(83), record(83, *[1] * 9), record(83, *[1] * 9, 5, text=b"tiny"),
                 record(83, *[most] * 9, 0), record(83, 2, 1, 2, *[-most] * 6, 1, text=b"\xff\0"),
                 record(84), record(84, -1, most, most, 0, most, 7)]
        (self.tmp / "odd").write_bytes(
            crafted.opening() + chunk([part(1, b"".join(facts))], sequence=2) + crafted.closing())
        self.assertEqual(self.rows("odd", "SELECT number, cause FROM snapshot"),
                         [(2, "slow"), (most, "unknown")])
        self.assertEqual(self.rows("odd", SKIPPED),
                         [("budget", most, None), ("failed", most, None)])
        self.passtrace("report", "odd")

    def test_the_rules_find_just_what_the_trace_shows(self):
        """With ids used again and again, and fibers that change threads."""
        for name in "request", "step", "turn":
            with self.subTest(name):
                self.play(f"{name}>500us,every=1h", "crowd", PASSTRACE_RING_SIZE="64K",
                          PASSTRACE_FILE=f"{name}.passtrace")
                [(found, surely, perhaps)] = self.rows(f"{name}.passtrace", f"""
                    SELECT (SELECT count(*) FROM snapshot) + (SELECT count FROM skipped_trigger),
                           sum(dur > 501000), sum(dur > 499000) FROM span WHERE name = '{name}'""")
                self.assertTrue(20 < surely <= found <= perhaps, (surely, found, perhaps))

    def test_what_stays_open_is_saved_once_while_it_is_open(self):
        for name, begin, request in ("hang", "+hang", None), ("request", "lose", 78):
            with self.subTest(name):
                saved = f"{name}.snapshot-1.passtrace"
                self.play(f"{name} open>10ms,after=0,every=0", begin, f"await={saved}",
                          "flush", "flush", PASSTRACE_FILE=f"{name}.passtrace")
                self.assertEqual(self.rows(f"{name}.passtrace", "SELECT cause, name, request_id, "
                                           "file FROM snapshot"), [("open", name, request, saved)])
                self.assertEqual(self.rows(saved, "SELECT name FROM span WHERE unfinished"),
                                 [(name,)])

    @harness.skip_if_sanitized()
    def test_a_resident_size(self):
        self.play("resident>40M,resident>1000G,after=0", "keep=48", f"await={FIRST}")
        [(resident, threshold)] = self.rows(FIRST, "SELECT resident, threshold FROM snapshot")
        self.assertTrue(40 << 20 == threshold < resident < 100 << 20, resident)

    def test_the_program_asks_from_a_signal_handler(self):
        self.play(None, "ticks=1", "trigger=time\033out", "trigger=again", "trigger=again")
        self.assertEqual(self.rows(FIRST, "SELECT cause, name FROM snapshot"),
                         [("program", "time\033out")])
        self.assertEqual(self.rows("t.passtrace", SKIPPED), [("rate", 2, None)])
        self.assertRegex(self.passtrace("dump", FIRST).stdout, r"mark +again")
        report = self.passtrace("report", FIRST).stdout
        self.assertRegex(report, r"^trigger +asked for by the program: time[^\033]+out\n")
        self.assertRegex(report, r"\nskipped +2 too soon")

    def test_malformed_rules_are_refused(self):
        for rules, cause in [("slow", "a rule is"), ("slow>50", "a duration is"),
                             ("a>1s,", "a rule is"), (">1s", "span's name"),
                             ("x" * 128 + ">1s", "span's name"), ("resident>1.5G", "a size is"),
                             ("soon=1s", "the settings are"), ("a>1s," * 8 + "a>1s", "8 rules"),
                             ("a>1s" + " " * 600, "511 bytes"), ("a>99999999999999999999h", "dur")]:
            with self.subTest(rules):
                self.play(rules, status=1)
                self.assertIn(cause, self.passtrace("record", "--trigger", rules, "true",
                                                    status=2).stderr)
        self.assertEqual(os.listdir(self.tmp), [])


class Contents(TriggerCase):
    @harness.skip_if_sanitized()
    def test_it_starts_near_its_trigger_and_reads_alone(self):
        self.play("before=1ms,after=1h", "+serve", "keep=20", "ticks=50", "flush", "nap=800",
                  "flush", "nap=5", "trigger=now", "ticks=50",
                  LD_PRELOAD=harness.PRELOAD, PASSTRACE_ALLOC="sampled")
        (self.tmp / "alone").mkdir()
        shutil.copy(self.tmp / FIRST, self.tmp / "alone")
        self.passtrace("check", "alone")
        self.assertEqual(plain_decoder.decode(self.tmp / FIRST).problems, [])
        self.assertEqual(self.rows("alone", TICKS), [(51, 100, 50)])
        self.assertEqual(self.rows("alone", "SELECT name FROM span WHERE unfinished AND name = "
                                            "'serve'"), [("serve",)])
        heap = "SELECT end_bytes FROM heap WHERE heap = 'malloc'"
        self.assertEqual(self.value("alone", heap), self.value("t.passtrace", heap))
        self.assertGreater(self.value("alone", heap), 10 << 20)
        self.assertEqual(self.value("alone", "SELECT count(*) FROM function_alloc "
                                             "WHERE function = 'main'"), 1)
        shutil.rmtree(self.tmp / "alone")
        self.assertEqual(self.rows(".", TICKS), [(1, 100, 100)])

    def test_a_fast_flight_recorder_does_not_lose_the_incident_to_the_time_after(self):
        self.play("slow>10ms,after=1h", "ticks=30000", "slow=20", "ticks=100000",
                  PASSTRACE_MAX_SIZE="1M", PASSTRACE_RING_SIZE="64K")
        [(first, last, count)] = self.rows(FIRST, TICKS)
        self.assertTrue(first < 20000 and last > 40000 and count == last - first + 1, (first, last))
        self.assertGreater(self.rows("t.passtrace", TICKS)[0][0], 30000)
        self.assertEqual(self.rows("t.passtrace", "SELECT file FROM snapshot"), [(FIRST,)])
        self.passtrace("check", FIRST)

    def test_a_drain_thread_that_is_killed_leaves_an_early_copy(self):
        early = FIRST + ".early"
        self.play("slow>10ms,after=1h", "slow=20", "flush", f"await={early}", "kill", status=-9)
        self.assertEqual(self.snapshots(), [early])
        self.assertIn("an early copy", self.passtrace("report", early).stdout)

    @harness.skip_if_sanitized()
    def test_an_exec_or_an_exit_does_not_wait_for_the_time_after(self):
        for ending in "exec", "_exit":
            with self.subTest(ending):
                self.play("slow>10ms,after=1h", "slow=20", "ticks=3", ending,
                          LD_PRELOAD=harness.PRELOAD, PASSTRACE_FILE=f"{ending}.passtrace")
                self.assertEqual(self.rows(f"{ending}.snapshot-1.passtrace", TICKS), [(1, 3, 3)])


class Limits(TriggerCase):
    def test_the_rate(self):
        twice = "slow=20", "flush", f"await={FIRST}", "flush", "slow=20"
        self.play("slow>10ms,after=0,every=1h", *twice)
        self.assertEqual(self.snapshots(), [FIRST])
        self.assertEqual(self.rows("t.passtrace", SKIPPED), [("rate", 1, None)])
        for file in self.tmp.iterdir():
            file.unlink()
        self.play("slow>10ms,after=0,every=1ms", *twice)
        self.assertEqual(self.snapshots(), [FIRST, SECOND])

    def test_the_budget_counts_the_snapshots_of_other_processes(self):
        other = self.tmp / "other.snapshot-9.passtrace"
        other.write_bytes(bytes(60 << 10))
        self.play("slow>10ms,budget=64K", "ticks=1000", "slow=20")
        self.assertEqual(self.snapshots(), [other.name])
        self.assertEqual(self.rows("t.passtrace", SKIPPED), [("budget", 1, None)])
        for file in self.tmp.iterdir():
            file.unlink()
        self.play("slow>10ms,budget=64K", "ticks=1000", "slow=20")
        self.assertEqual(self.snapshots(), [FIRST])

    def test_a_name_that_is_taken_is_left_alone(self):
        (self.tmp / FIRST).write_text("mine")
        self.play(None, "trigger=now")
        self.assertEqual(self.snapshots(), [FIRST, SECOND])
        self.assertEqual((self.tmp / FIRST).read_text(), "mine")

    @harness.skip_if_sanitized()
    def test_without_the_right_to_make_files_it_counts_and_says_so(self):
        if os.geteuid() != 0:
            self.skipTest("needs root")
        self.play("slow>10ms", "nobody", "slow=20")
        self.assertEqual(self.snapshots(), [])
        self.assertRegex(self.passtrace("report", "t.passtrace").stdout,
                         r"\nskipped +1 that could not be written: Permission denied\n")


@harness.skip_if_sanitized()
class UnderRecord(TriggerCase):
    def test_the_collector_saves_it_after_a_kill_and_without_the_hosts_rights(self):
        result = self.passtrace(
            "record", "-o", "out", "--max-size", "256K", "--ring-size", "64K", "--alloc", "off",
            "--trigger", "request>10ms,after=1h", program("incidents"), "ticks=60000",
            *["nobody"] * (os.geteuid() == 0), "request=20", "ticks=3", "kill", status=-9)
        self.assertIn("wrote 1 trace and 1 snapshot", result.stderr)
        [name] = self.snapshots("out")
        [(first, last, _)] = self.rows(f"out/{name}", TICKS)
        self.assertTrue(first > 1 and last == 60003, (first, last))
        self.assertLessEqual((self.tmp / "out" / name).stat().st_size, 260 << 10)
        self.assertRegex(self.passtrace("report", "out").stdout,
                         r"^trigger +request \(id 77\) took")
        self.passtrace("record", "-o", "out", "--replace", "true")
        self.assertEqual(self.snapshots("out"), [])

    def test_it_says_that_the_budget_was_spent(self):
        for budget, is_spent in ("100", True), ("1M", False):
            result = self.passtrace("record", "-o", budget, "--trigger",
                                    f"slow>1ms,budget={budget}", program("incidents"), "slow=5")
            self.assertEqual("no snapshot for lack of room" in result.stderr, is_spent)
            self.assertEqual(self.snapshots(budget) == [], is_spent)

    def test_sizes_are_checked(self):
        for option, value, cause in [("--max-size", "1K", "at least 256 KiB"),
                                     ("--dir-max-size", "512K", "at least 1.00 MiB"),
                                     ("--ring-size", "2G", "at most 1.00 GiB"),
                                     ("--max-size", "big", "a whole number")]:
            self.assertIn(f"{option} takes {cause}",
                          self.passtrace("record", option, value, "true", status=2).stderr)
