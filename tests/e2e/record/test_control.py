"""`passtrace ctl`, on a process that records by each of the three ways."""

import ctypes
import json
import mmap
import os
import platform
import random
import shutil
import struct
import subprocess

import harness
import plain_decoder as plain
from harness import PASSTRACE, PRELOAD, program, wait_for

MIB = 1 << 20
FUTEX = {"x86_64": 202, "aarch64": 98}[platform.machine()]
# From writer/core/common/ctl_box.h and tuning.h: the box follows the ring file's header.
BOX = 16904 + 8 * 4096
REQUEST = struct.Struct("<QIIq1024s")
BOX_AND_BOARD = 24 + REQUEST.size + (16 + 56 + 1024) + 80


def ticket(request):
    value = int.from_bytes(b"passctl1", "little")
    for byte in request:
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value | 1


class Steered(harness.TestCase):
    def command(self):
        return [program("steered")]

    def variables(self):
        return {"PASSTRACE_FILE": self.tmp / "d/%n-%p.passtrace"}

    def launch(self, **variables):
        (self.tmp / "d").mkdir(exist_ok=True)
        self.host = self.start(*self.command(), stdin=subprocess.PIPE,
                               env={**self.variables(), **variables})
        self.do("")
        self.trace = f"d/steered-{self.pid}.passtrace"

    def do(self, steps):
        print(steps, file=self.host.stdin, flush=True)
        self.pid = int(self.host.stdout.readline())

    def ctl(self, *words, target="d"):
        return self.passtrace("ctl", target, *words).stdout

    def refusal(self, *words, target="d"):
        return self.passtrace("ctl", target, *words, status=2).stderr

    def status(self, target="d"):
        return json.loads(self.ctl("status", "--format", "json", target=target))

    def stop(self):
        self.finish(self.host, input="")

    def spans(self):
        return self.rows("d", """SELECT s.name, p.name AS parent, s.inexact FROM span s
                                 LEFT JOIN span p ON p.id = s.parent_id AND p.kind != 'thread'
                                 WHERE s.kind != 'thread' ORDER BY s.ts, s.depth""")

    def diagnostics(self):
        return {kind for kind, in self.rows("d", "SELECT kind FROM diagnostic")}


class EveryWay:
    def test_spans_nest_across_a_pause(self):
        self.launch()
        self.do("begin:outer begin:cut")
        self.assertEqual(self.ctl("pause"), f"{self.trace}: paused\n")
        self.assertIn("paused already", self.ctl("pause", target=str(self.pid)))
        self.do("end begin:hidden end begin:unseen")
        self.assertEqual([(row["pid"], row["state"]) for row in self.status()],
                         [(self.pid, "paused")])
        self.assertIn("resumed", self.ctl("resume", target=self.trace))
        self.do("begin:inner end end begin:after end end")
        self.stop()
        self.assertEqual(self.spans(), [
            ("outer", None, 0), ("cut", "outer", 1), ("(paused)", "outer", 1),
            ("inner", "(paused)", 0), ("after", "outer", 0)])
        self.assertLessEqual(self.diagnostics(), {"unfollowed_blocks"})
        self.assertEqual(self.rows("d", "SELECT * FROM gap"), [])
        self.assertEqual(self.rows("d", """SELECT cause, ts = (SELECT ts + dur FROM span
                                           WHERE name = 'cut') FROM unknown_time"""),
                         [("paused", 1)])
        self.passtrace("check", "d")

    def test_a_paused_start_and_its_child(self):
        self.launch(PASSTRACE_PAUSED=1)
        self.do("begin:unseen fork")
        self.do("take:0 begin:hidden end")
        self.assertEqual([row["state"] for row in self.status()], ["paused"] * 2)
        self.ctl("resume")
        self.do("begin:first end end begin:second end")
        self.stop()
        self.assertEqual(self.spans(), [("first", None, 0), ("second", None, 0)])
        self.assertEqual(self.diagnostics(), set())

    def test_removed_files_are_made_anew(self):
        self.launch()
        self.do("begin:outer begin:old end")
        self.ctl("status")
        shutil.rmtree(self.tmp / "d")
        wait_for((self.tmp / f"{self.trace}.ring").exists, "a new ring file")
        self.assertIn("paused", self.ctl("pause", target=str(self.pid)))
        self.ctl("resume")
        self.do("begin:new end end")
        self.stop()
        self.assertEqual(self.spans(), [("outer", None, 0), ("new", "outer", 0)])
        self.assertIn("files were removed", self.value("d", "SELECT message FROM diagnostic"))
        self.assertEqual(set(os.listdir(self.tmp / "d")) - {"passtrace.symbols"},
                         {os.path.basename(self.trace)})
        self.passtrace("check", "d")

    def test_stray_and_hostile_requests(self):
        self.launch()
        self.ctl("set", "trigger=after=0,budget=100K")
        pick = random.Random(15)
        with open(self.tmp / f"{self.trace}.ring", "r+b") as file, \
                mmap.mmap(file.fileno(), 0) as ring:
            for _ in range(3):
                ring[BOX:BOX + BOX_AND_BOARD] = pick.randbytes(BOX_AND_BOARD)
                self.do("spans:100 blocks:100 sleep:2")
            self.assertEqual(self.status()[0]["pid"], self.pid)
            for _ in range(40):
                request = REQUEST.pack(
                    0, pick.randrange(6), pick.choice([*range(8), 2**31]),
                    pick.choice([-1, 0, 1, 2, 5000, 2**62, -2**63]),
                    pick.choice([b"", b"a>1ns", pick.randbytes(300), b">" * 1024]))
                ring[BOX + 24:BOX + 24 + REQUEST.size] = request
                struct.pack_into("<Q", ring, BOX + 8, ticket(request))
                self.wake(ring)
                wait_for(lambda: struct.unpack_from("<Q", ring, BOX + 16)[0] == ticket(request))
                self.do("spans:10 blocks:10")
        self.ctl("resume")
        self.do("begin:last end")
        self.stop()
        self.assertIn(("last", None, 0), self.rows(
            self.trace, "SELECT name, detail, inexact FROM span"))
        self.passtrace("check", self.trace)

    @staticmethod
    def wake(ring):
        """Rings the drain's bell, which follows the times and the boot id."""
        bell = ctypes.c_uint32.from_buffer(ring, BOX + BOX_AND_BOARD + 60)
        bell.value += 1
        ctypes.CDLL(None).syscall(FUTEX, ctypes.byref(bell), 1, 1)


class Library(Steered, EveryWay):
    def test_a_kill_in_a_pause_reads_alike_in_both_decoders(self):
        self.launch(PASSTRACE_FILE=self.tmp / "t")
        self.do("begin:outer begin:cut")
        self.ctl("pause", target="t")
        self.do("end begin:unseen")
        self.ctl("resume", target="t")
        self.do("begin:inner")
        self.ctl("pause", target="t")
        self.do("end end begin:last")
        self.host.kill()
        self.host.wait()
        recording = plain.decode(self.tmp / "t")
        times = [fact.value(1) for fact in recording.facts_of(plain.TUNING)]
        self.assertEqual([fact.value(2) for fact in recording.facts_of(plain.TUNING)], [1, 0, 1])
        [thread] = recording.threads.values()
        self.assertEqual([span.name for span in thread.spans],
                         [b"outer", b"cut", b"(paused)", b"inner", b"(paused)"])
        self.assertEqual(
            self.rows("t", "SELECT name, ts, ts + dur AS end_ts FROM span WHERE depth = 1 LIMIT 2"),
            [(span.name.decode(), span.begin, span.end) for span in thread.spans[1:3]])
        self.assertEqual((thread.spans[1].end, thread.spans[2].begin, thread.spans[2].end),
                         tuple(times))
        dumped = json.loads(self.passtrace("dump", "--format", "json", "t").stdout)
        self.assertEqual([row["ts"] for row in dumped if row["event"] == "tuning"], times)
        self.assertIn("has ended", self.refusal("resume", target="t"))

    def test_requests_and_fibers_in_a_pause(self):
        self.launch()
        self.do("request:1 fiber:7 begin:parked fiber:0")
        self.ctl("pause")
        self.do("reply:1 request:2 fiber:7 end fiber:8")
        self.ctl("resume")
        self.do("reply:2 begin:later end fiber:0 begin:own end")
        self.stop()
        self.assertEqual(self.rows("d", "SELECT inexact, unfinished FROM span "
                                        "WHERE name = 'request'"), [(1, 0)])
        self.assertIn(("own", None, 0), self.spans())
        self.assertEqual(self.diagnostics(), set())

    def test_no_request_is_carried_across_a_pause(self):
        self.launch(PASSTRACE_MAX_SIZE="256K", PASSTRACE_ON_FULL="block")
        self.do("request:1")
        self.ctl("pause")
        self.do("reply:1")
        self.ctl("resume")
        self.do("request:2 spans:1000000")
        self.stop()
        self.assertIn("rotated", self.diagnostics())
        self.assertEqual(self.rows("d", "SELECT request_id, unfinished FROM request"), [(2, 1)])

    def test_snapshots_and_triggers_from_several_ctl_at_once(self):
        self.launch()
        self.assertIn("trigger is now slow>1ms", self.ctl("set", "trigger=slow>1ms,after=0"))
        self.do("begin:quick end")
        words = [["snapshot"], ["set", "cpu=99"], ["resume"], ["status"]] * 2
        outputs = [self.finish(each, None) for each in
                   [self.start(PASSTRACE, "ctl", "d", *each) for each in words]]
        for snapshot, refused, resume, status in (outputs[:4], outputs[4:]):
            self.assertEqual(self.rows(snapshot.stdout.strip(), "SELECT name FROM span"),
                             [("quick",)])
            self.assertIn("cannot set cpu: it records through the library alone", refused.stderr)
            self.assertIn("was not paused", resume.stdout)
            self.assertIn("slow>1ms,after=0", status.stdout)
        before = set(self.tmp.glob("d/*.snapshot-*"))
        self.ctl("set", "trigger=slow>1ms,every=0")
        self.do("begin:slow sleep:2 end")
        wait_for(lambda: set(self.tmp.glob("d/[!.]*.snapshot-*")) - before, "the slow span's")
        self.ctl("set", "trigger=budget=1")
        self.assertIn("budget", self.refusal("snapshot"))

    def test_refusals(self):
        self.launch()
        for words, cause in [(["stop"], "is not status"), (["set"], "NAME=VALUE"),
                             (["set", "cpu=0"], "cpu takes"), (["set", "x=1"], "is not alloc="),
                             (["set", "trigger=a>b"], "a duration is")]:
            self.assertIn(cause, self.refusal(*words))
        self.assertIn("not recording", self.refusal("pause", target=str(os.getpid())))
        self.assertIn("No such file", self.refusal("pause", target="nothing"))
        (self.tmp / f"{self.trace}.ring").chmod(0o444)
        # Without its capabilities, root too is bound by the file's mode.
        plainly = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
        for action in ("status", "pause", "snapshot"):
            refused = self.run_command(*plainly, PASSTRACE, "ctl", "d", action, status=2)
            self.assertIn("you may not write its ring file", refused.stderr)
        (self.tmp / f"{self.trace}.ring").chmod(0o600)
        self.assertEqual(self.status()[0]["state"], "recording")
        self.stop()
        self.assertIn("no process is recording", self.refusal("status"))

    def test_a_flight_recorder_outlives_the_removal_of_a_part(self):
        self.launch(PASSTRACE_MAX_SIZE="256K", PASSTRACE_ON_FULL="block")
        self.do("begin:outer spans:150000")
        self.ctl("pause")
        (self.tmp / self.trace).unlink()
        wait_for((self.tmp / self.trace).exists, "a new trace")
        self.ctl("resume")
        self.do("begin:new end end")
        self.stop()
        self.assertIn(("new", "outer", 0), self.spans())
        self.passtrace("check", "d")


class Preloaded(EveryWay):
    def live(self):
        return self.value("d", "SELECT end_bytes FROM heap WHERE heap = 'malloc'") // MIB

    def test_a_pause_leaves_no_false_leak(self):
        for mode, live in [("sampled", 2 + 16), ("stacks", 16)]:
            with self.subTest(mode):
                shutil.rmtree(self.tmp / "d", ignore_errors=True)
                self.launch()
                self.ctl("set", f"alloc={mode}")
                self.do("blocks:30000 take:0 take:1 take:2")
                self.ctl("pause")
                self.do("free:0 take:2 take:3 take:4")
                self.ctl("resume")
                self.do("free:3 take:6 take:8")
                self.stop()
                self.assertEqual(self.live(), live)
                self.assertEqual(self.value("d", "SELECT peak_bytes FROM heap "
                                                 "WHERE heap = 'malloc'") // MIB, live)
                self.assertEqual(self.value("d", "SELECT live_coverage FROM process"), "paused")
                self.assertEqual(self.diagnostics() - {"unfollowed_blocks"}, set())
                if mode == "stacks":
                    self.assertIn("unfollowed_blocks", self.diagnostics())
                # From just before the pause. The samples that were freed in it are seen to go.
                since = self.value("d", "SELECT ts - start_ts - 1 FROM unknown_time, process")
                grown = json.loads(self.passtrace("top", "--format", "json", "--sort", "growth",
                                                  "--by", "stack",
                                                  "--since", f"{since}ns", "d").stdout)
                self.assertEqual(round(sum(row["growth_bytes"] for row in grown) / MIB),
                                 16 - (1 + 3 if mode == "sampled" else 0))

    def test_modes_leave_no_false_leak(self):
        self.launch()
        for mode, steps in [("sampled", "take:0 take:1"), ("counts", "free:0 take:2 take:3"),
                            ("off", "free:2 take:4"), ("sampled", "free:3 free:4 take:5")]:
            self.assertIn(f" {mode}", self.ctl("set", f"alloc={mode}"))
            self.do(f"begin:{mode} {steps} end")
        self.stop()
        self.assertEqual(self.live(), 2 + 6)

    def test_rates(self):
        self.launch()
        self.ctl("set", "cpu=off", "waits=off")
        self.do("begin:off spin:40 sleep:5 end")
        self.ctl("set", "cpu=200", "waits=3ms", "sample-bytes=1K")
        self.do("begin:on spin:100 sleep:5 end")
        [row] = self.status()
        self.assertEqual((row["cpu_hz"], row["waits_dur"], row["sample_bytes"]),
                         (200, 3000000, 1024))
        self.stop()
        self.assertCountEqual(
            self.rows("d", """SELECT DISTINCT name, state FROM sample JOIN span ON span_id = span.id
                              WHERE kind != 'thread'"""), [("on", "running"), ("on", "waiting")])
        self.assertEqual(self.value("d", "SELECT cpu_hz FROM process"), 200)


@harness.skip_if_sanitized()
class BarePreload(Preloaded, Steered):
    def variables(self):
        return {**super().variables(), "LD_PRELOAD": PRELOAD, "PASSTRACE_CPU": 1000}

    def test_what_started_off_stays_off(self):
        self.launch(PASSTRACE_ALLOC="off", PASSTRACE_CPU="off")
        self.assertIn("started with alloc off", self.refusal("set", "alloc=stacks"))
        self.assertIn("started with cpu off", self.refusal("set", "cpu=100"))


@harness.skip_if_sanitized()
class UnderRecord(Preloaded, Steered):
    options: list[str] = []

    def command(self):
        return [PASSTRACE, "record", "-o", "d", *self.options, "--", *super().command()]

    def variables(self):
        return {}

    def test_record_sums_up_a_directory_that_was_made_anew(self):
        self.launch()
        self.ctl("status")
        shutil.rmtree(self.tmp / "d")
        wait_for((self.tmp / f"{self.trace}.ring").exists, "a new ring file")
        self.assertIn("wrote 1 trace", self.finish(self.host, input="").stderr)
        self.assertTrue((self.tmp / "d/passtrace.symbols").exists())

    def test_the_option_and_no_thread(self):
        self.options = ["--paused", "--cpu", "off"]
        self.launch()
        self.do("begin:hidden end")
        self.ctl("resume")
        self.do("begin:seen end")
        self.assertEqual(os.listdir(f"/proc/{self.pid}/task"), [str(self.pid)])
        self.stop()
        self.assertEqual(self.spans(), [("seen", None, 0)])
