"""What the writer stores is what the spec says: both decoders read back a known script."""

import itertools
import random
import re
import signal

import agreement
import harness
import plain_decoder as plain
from agreement import plain_steps

# In ring files the last digit of a tick depends on the arithmetic.
ONE_TICK = 10


def random_script(seed, length):
    """Steps of every kind, with 600 names and addresses that jump both ways."""
    pick = random.Random(seed)
    script, depth = [], 0
    for _ in range(length):
        name = f"pass {pick.randrange(600)} λ"
        address = hex(pick.getrandbits(pick.choice([8, 47, 64])) | 1)
        step = pick.choice([f"b {name}", f"b {name}\t{'é' * pick.randrange(1, 90)}", f"m {name}",
                            f"a {address} {pick.getrandbits(pick.randrange(1, 40))}",
                            f"f {address}"] + ["e"] * min(depth, 3))
        depth += (step[0] == "b") - (step == "e")
        script.append(step)
    return script + ["e"] * depth


def as_script(thread):
    forms = {"begin": "b {0}", "end": "e", "mark": "m {0}", "alloc": "a {2:#x} {1}",
             "free": "f {2:#x}"}
    return [forms[event].format(name, size, address) + (f"\t{detail}" if detail else "")
            for _, event, name, detail, size, address in plain_steps(thread)]


def named(recording, name):
    [thread] = [each for each in recording.threads.values() if each.name == name.encode()]
    return thread


class Recorded(agreement.TestCase):
    def record(self, status=0, on_full="block", ring_size=None, **scripts):
        for name, script in scripts.items():
            (self.tmp / name).write_text("\n".join([f"n {name}", *script, ""]), encoding="utf-8")
        self.run_command(harness.program("format_script"), "main", status=status, env={
            "PASSTRACE_FILE": "t", "PASSTRACE_ON_FULL": on_full, "PASSTRACE_RING_SIZE": ring_size})

    def assert_emitted(self, recording, **scripts):
        self.assertEqual(recording.problems, [])
        self.assertEqual(len(recording.threads), len(scripts))
        for name, script in scripts.items():
            events = [step for step in script if step[0] in "bemaf"]
            for found, emitted in itertools.zip_longest(as_script(named(recording, name)), events):
                self.assertEqual(found, emitted)
        self.passtrace("check", "t")
        self.run_command("zstd", "-t", "t")

    def test_threads_that_share_lanes_over_many_chunks(self):
        scripts = {name: ["b all", *random_script(name, 1500), "s", *random_script(1, 500), "e"]
                   for name in ("one", "two", "three", "four")}
        scripts["main"] = ["b wait", "t one", "t two", "t three", "j", "t four", "j", "e"]
        self.record(**scripts)
        recording = self.agree()
        self.assert_emitted(recording, **scripts)
        self.assertLess(len(recording.lanes), len(scripts))
        runs = [run for lane in recording.lanes.values() for run in lane]
        self.assertIn(b"all", {span.name for run in runs for span in run.open_spans})
        self.assertEqual(self.value("t", "SELECT cmdline FROM process"),
                         f"{harness.program('format_script')} main")
        self.assertEqual([fact.text for fact in recording.facts_of(plain.ARGUMENT)[:2]],
                         [bytes(harness.program("format_script")), b"main"])

    def test_more_names_than_short_ops(self):
        script = [step for number in range(2000) for step in (f"b {number}", "e")]
        self.record(main=script)
        recording = self.agree()
        self.assert_emitted(recording, main=script)
        ops = {op for chunk in recording.chunks for op in chunk.part(5).data}
        self.assertLessEqual({plain.BEGIN, 255}, ops)

    def test_long_pause(self):
        script = ["b pause", "w 30", "e"]
        self.record(main=script)
        recording = self.agree()
        self.assert_emitted(recording, main=script)
        [span] = named(recording, "main").spans
        self.assertGreater(span.end - span.begin, 29e6)
        self.assertLess(span.end, recording.ending.value(0) + 1e6)

    def test_texts_are_cut_at_the_limit(self):
        self.record(main=[f"b {'n' * size}\t{'d' * size}" for size in (16384, 16385)])
        recording = self.agree()
        self.assertEqual([(span.name, span.detail) for span in named(recording, "main").spans],
                         [(b"n" * 16384, b"d" * 16384)] * 2)
        self.assertEqual(max(fact.value(6) for fact in recording.facts_of(plain.LOSSES)), 2)

    def test_gaps_account_for_every_dropped_event(self):
        burst = [step for number in range(300)
                 for step in (f"b outer\t{number:16000}", "b inner", "m point", "e", "e")]
        script = ["b all", *burst, "s", *burst, "s", "m last", "e"]
        self.record(main=script, on_full="drop", ring_size=65536)
        recording = self.agree()
        thread = named(recording, "main")
        gaps = [event.record.value(0) for event in thread.events if event.record.kind == plain.GAP]
        self.assertGreater(sum(gaps), 0)
        self.assertEqual(len(as_script(thread)) + sum(gaps), len(script) - script.count("s"))
        self.assertEqual(max(fact.value(0) for fact in recording.facts_of(plain.LOSSES)), sum(gaps))
        self.assertEqual(self.value("t", "SELECT sum(lost_events) FROM gap"), sum(gaps))
        self.assertLessEqual({(span.name, span.depth) for span in thread.spans}, {
            (b"all", 0), (b"outer", 1), (b"inner", 2), (plain.LOST, 1), (plain.LOST, 2)})

    def test_killed_process_before_and_after_recovery(self):
        scripts = dict(one=random_script(1, 300), main=[
            "b flushed\tearly", *random_script(2, 4000), "t one", "j", "s",
            *random_script(3, 300), "b open\tlate", "k"])
        self.record(status=-signal.SIGKILL, ring_size=65536, **scripts)
        for slack in (ONE_TICK, 0):
            self.assertEqual((self.tmp / "t.ring").exists(), slack > 0)
            recording = self.agree(slack)
            self.assert_emitted(recording, **scripts)
            self.assertEqual(recording.ending.value(1), plain.DIED)
            self.assertEqual([span.name for span in named(recording, "main").spans
                              if span.unfinished], [b"flushed", b"open"])
            self.passtrace("recover", "t")


class Example(agreement.TestCase):
    def test_the_page_means_what_it_says(self):
        page = (harness.ROOT / "spec/example.md").read_text(encoding="utf-8")
        data = b""
        for offset, digits in re.findall(r"^ *(\d+)  ((?:[0-9a-f]{2} )+) ", page, re.MULTILINE):
            self.assertEqual(int(offset), len(data))
            data += bytes.fromhex(digits)
        self.assertIn(f"has {len(data)} bytes", page)
        (self.tmp / "t").write_bytes(data)
        table = [[cell.strip() or None for cell in row.split("|")]
                 for row in re.findall(r"^\| (\d.*)\|$", page, re.MULTILINE)]

        recording = self.agree()
        self.assertEqual(recording.problems, [])
        self.assertEqual(plain_steps(named(recording, "cc")), [
            (int(ns), event, name, detail, size and int(size), address and int(address, 16))
            for ns, event, name, detail, size, address in table])
        self.assertEqual(self.rows("t", "SELECT name, pid, ending, exit_status FROM process"),
                         [("cc", 42, "exited", 0)])
        self.passtrace("check", "t")
        self.run_command("zstd", "-t", "t")
