"""Every figure and picture knows what a flight recorder kept, in one snapshot or in several."""

import json
import os
import re
import shutil

import plain_decoder as plain
from plain_encoder import chunk, part, record, record_head, varint
from test_always_on import ServiceCase
from tui_case import TuiCase

US, SECOND, MIB = 1000, 10**9, 1 << 20
NOON = 1715947200 * SECOND  # of 2024-05-17, UTC
FLIGHT_RECORDER, WAIT, LEVEL = 32, 22, 14
BEGIN_STEP = 18
UNFINISHED = 1


def heartbeat(second, resident, throttled):
    return record(plain.HEARTBEAT, second * SECOND, NOON + (second - 1) * SECOND, resident * MIB,
                  resident * MIB, -1, -1, -1, second * SECOND // 2, 0, 0, 0, 0, 0, 1, 3 + second,
                  throttled * SECOND, throttled * 10)


def snapshot(sequence, second, history, wait=(SECOND,), **header):
    """Of a process that started at 1 s, and has been in `serve` since 2 s. From `second` on it
    has 10 us: 1 that ends a wait which is 1 s old, 8 in spans `step`, and 1 more. A level is set
    half way."""
    tick = second * SECOND // 10
    process = record(plain.PROCESS, 42, 1, SECOND, NOON, FLIGHT_RECORDER, 0, text=b"srv")
    columns = {2: record(plain.THREAD, 1, 42, SECOND, text=b"srv"), 3: b"\5serve\4step\5queue",
               4: b"\1\1\1" + varint(tick - 2 * SECOND // 10) + b"\0"}
    steps = [BEGIN_STEP, plain.END] * 2
    events = {5: bytes([plain.RECORD, *steps, plain.RECORD, *steps]),
              6: bytes([100, 0, 200, 0, 200, 0, 0, 200, 0, 200]), 8: b"\0\3",
              9: record_head(WAIT, 0, *wait) + record_head(LEVEL, 5)}
    place = dict(type=2, first_tick=tick, ring_begin=100 * sequence, **header)
    return b"".join([
        chunk([part(1, record(plain.ENDING, second * SECOND + 10 * US, 5, -1))], lane=1,
              sequence=sequence + 3, **header),
        chunk([part(1, process + record(plain.FILE_START, second * SECOND) + b"".join(history))],
              sequence=sequence, **header),
        chunk([part(*each) for each in columns.items()], sequence=sequence + 1, last_tick=tick,
              ring_end=100 * sequence, **place),
        chunk([part(*each) for each in (columns | events).items()], sequence=sequence + 2,
              last_tick=tick + 900, ring_end=100 * sequence + 20, event_count=10, **place)])


class Crafted(TuiCase):
    def setUp(self):
        super().setUp()
        history = [heartbeat(1, 10, 0), heartbeat(30, 90, 2), heartbeat(61, 20, 2)]
        (self.tmp / "both").mkdir()
        (self.tmp / "both/a").write_bytes(snapshot(100, 61, history))
        (self.tmp / "both/b").write_bytes(snapshot(200, 121, history + [heartbeat(121, 30, 3)]))

    def totals(self, *arguments):
        output = self.passtrace("top", "-f", "json", *arguments).stdout
        return {row["name"]: (row["calls"], row["total_dur"], row["self_dur"])
                for row in json.loads(output)}

    def test_an_older_span_keeps_its_start_and_counts_for_its_part(self):
        self.assertEqual(
            self.rows("both/a", "SELECT ts, dur, self_dur FROM span WHERE name = 'serve'"),
            [(2 * SECOND, 59 * SECOND + 10 * US, 2 * US)])
        for selection in [], ["--since", "0s"], ["--in", "serve"], ["--thread", "srv"]:
            self.assertEqual(self.totals("both/a", *selection),
                             {"serve": (1, 10 * US, 2 * US), "step": (4, 8 * US, 8 * US)})
        self.assertEqual(self.rows("both/a", "SELECT busy_dur, known_dur FROM thread"),
                         [(10 * US, 10 * US)])
        self.assertEqual(self.value("both/a", "SELECT sum(wait_dur) FROM path_time"), US)

    def test_the_time_between_snapshots_counts_for_nothing(self):
        shutil.copy(self.tmp / "both/a", self.tmp / "again")
        for inputs in ["both"], ["both/b", "again", "both/a"], ["both", "--since", "1s"]:
            self.assertEqual(self.totals(*inputs),
                             {"serve": (1, 20 * US, 4 * US), "step": (8, 16 * US, 16 * US)})
        self.assertEqual(self.rows("both", "SELECT ts, dur, cause FROM unknown_time"),
                         [(SECOND, 60 * SECOND, "rotated"),
                          (61 * SECOND + 10 * US, 60 * SECOND - 10 * US, "between_snapshots")])
        self.assertEqual(self.rows("both", "SELECT * FROM gap"), [])
        self.assertIn("nothing is known of 10.0 s of the selected time",
                      self.passtrace("top", "both", "--since", "70s", "--until", "80s").stderr)
        for until, unknown in ("30s", "30.0 s"), ("80s", "20.0 s"):
            self.assertIn(f"nothing is known of {unknown}",
                          self.passtrace("top", "both", "--until", until).stderr)

    def test_the_report_has_the_windows_and_the_whole_life(self):
        report = self.passtrace("report", "both", env={"TZ": "UTC"}).stdout
        for line in ("ran        2m 00s from 2024-05-17 12:00:00 UTC\n",
                     "window     10.0 us, 2024-05-17 12:01:00.000+0000 to 12:01:00.000\n",
                     " not known, between snapshots\n           10.0 us, 2024-05-17 12:02:00.000",
                     "resident 30.0 MiB at the end; 90.0 MiB on 2024-05-17 12:00:29.000",
                     " of CPU, 1 thread, 124 descriptors\n", "throttled  3.00 s in 30 periods",
                     "1.00 s in the window; last seen 2024-05-17 12:02:00.000"):
            self.assertIn(line, report)

    def test_a_viewer_gets_only_the_window(self):
        self.passtrace("export", "both/a", "--to", "chrome", "-o", "a.json")
        self.assertEqual(self.totals("a.json"), self.totals("both/a"))
        self.assertIn("a viewer counts", self.passtrace("export", "both", "--to", "chrome", "-o",
                                                        "both.json").stderr)

    def test_a_wait_that_is_open_in_every_snapshot_has_its_whole_age(self):
        for name, second in ("a", 61), ("b", 121), ("c", 181):
            (self.tmp / "both" / name).write_bytes(
                snapshot(second * 10, second, [], wait=((second - 31) * SECOND, 0, UNFINISHED)))
        self.assertRegex(self.passtrace("report", "both").stdout, r"serve\n +2m 30s ")
        self.assertEqual(self.value("both", "SELECT sum(wait_dur) FROM path_time"), 30 * US)

    def test_diff_says_that_it_has_only_parts(self):
        result = self.passtrace("diff", "both/a", "both/b", status=None)
        self.assertIn("only a part of the run was kept", result.stdout + result.stderr)

    def test_the_pictures_hatch_what_is_not_known(self):
        self.browse("both/a", size=(100, 30))
        self.terminal.press("4")
        self.terminal.expect_match(r"not known.*serve")
        self.terminal.press("6")
        screen = self.terminal.expect("queue: peak 5", "descriptors", "not known")
        # An eighth is before the window, and the level is set half way through the rest.
        hatched, known = re.search(r"(?m)^ +5 (╱+)(█+)", screen).groups()
        self.assertAlmostEqual(len(hatched) / len(hatched + known), 9 / 16, delta=0.03)


class Recorded(ServiceCase):
    def test_snapshots_and_the_trace_give_each_request_once(self):
        (self.tmp / "s").mkdir()
        self.serve("100", "snapshot=s/a", "40000", "snapshot=s/b", "50", "snapshot=s/c", "40000",
                   "snapshot=s/d", "10", "kill", PASSTRACE_FILE="s/t.passtrace")
        query = "SELECT detail + 0 FROM span WHERE name = 'request' ORDER BY 1"
        alone = {row for name in (*"abcd", "t.passtrace") for row in self.rows(f"s/{name}", query)}
        self.assertEqual(self.rows("s", query), sorted(alone))
        self.assertEqual(self.rows("s", "SELECT ending FROM process JOIN thread USING (upid)"),
                         [("died",)] * 2)
        self.assertEqual(self.rows("s", "SELECT cause FROM unknown_time WHERE utid IS NULL"),
                         [("between_snapshots",)] * 2)
        self.assertEqual(self.rows("s", "SELECT kind FROM diagnostic"), [("rotated",)])

    def test_a_steady_heap_is_flat_however_far_the_drain_lags(self):
        (self.tmp / "s").mkdir()
        self.serve("leak=7", "churn=60000", "snapshot=s/a", "leak=20", "churn=60000",
                   "snapshot=s/b", PASSTRACE_RING_SIZE="4M")
        files = [name for name in os.listdir(self.tmp) if name.startswith("t.")]
        for name in files:
            shutil.copy(self.tmp / name, self.tmp / f"alone{len(name)}{name[-1]}")
        # A file may begin just as one block has gone, or between a sample and its event.
        for source, blocks in [("s/a", 507), ("s", 527), ("t.passtrace", 527),
                               *((f"alone{len(name)}{name[-1]}", 527) for name in files)]:
            [(peak, end)] = self.rows(source, "SELECT peak_count, end_count FROM heap")
            self.assertTrue(blocks - 1 <= end <= peak <= blocks, (source, peak, end))
        self.assertEqual(self.rows("s", "SELECT function, leaked_bytes FROM function_alloc"
                                        " ORDER BY 1"), [("churn", 500000), ("leak", 27000)])

    def test_heartbeats_outlive_the_events(self):
        self.serve("flush", "open=300", "grow=16", "40000", "snapshot=s")
        recording = plain.decode(self.tmp / "s")
        beats = self.rows("s", "SELECT * FROM heartbeat")
        self.assertEqual([beat[1:] for beat in beats],
                         [tuple(value if value >= 0 else None for value in values)
                          for values in recording.heartbeats()])
        start = self.value("s", "SELECT window_start_ts FROM process")
        self.assertEqual(start, recording.window_start())
        self.assertLess(beats[0][1], start)
        first, *_, last = self.rows("s", "SELECT descriptors, resident, minor_faults, threads,"
                                         " voluntary_switches FROM heartbeat ORDER BY ts")
        self.assertEqual(last[0] - first[0], 300)
        self.assertGreater(last[1] - first[1], 15 * MIB)
        self.assertGreater(last[2], first[2])
        self.assertGreaterEqual(last[3], 3)  # two of its own, and the drain
        self.assertGreater(last[4], 0)
