"""What stands in for a scan of the spans: percentiles, and imports that keep a part."""

import json
import math
import random

import harness


class Percentiles(harness.TestCase):
    def test_they_are_within_the_stated_error(self):
        generator = random.Random(7)
        calls = {f"n{count}": [int(2 ** generator.uniform(0, 36)) for _ in range(count)]
                 for count in (1, 2, 19, 20, 21, 100, 1000)}
        calls["same"] = [12345] * 50
        events = [{"ph": "X", "pid": 1, "tid": name, "name": name, "ts": index * 70_000_000,
                   "dur": dur / 1000}
                  for name, durs in calls.items() for index, dur in enumerate(durs)]
        (self.tmp / "t.json").write_text(json.dumps(events))
        rows = json.loads(self.passtrace("top", "-f", "json", "--sort", "p95", "t.json").stdout)
        self.assertCountEqual([row["name"] for row in rows], calls)
        self.assertEqual(rows, sorted(rows, key=lambda row: -row["p95_dur"]))
        for row in rows:
            durs = sorted(calls[row["name"]])
            for percent in 50, 95, 99:
                exact = durs[math.ceil(len(durs) * percent / 100) - 1]
                self.assertLessEqual(abs(row[f"p{percent}_dur"] - exact), exact / 64, row)
        self.assertRegex(self.passtrace("top", "t.json").stdout,
                         r"p50 +p95 +p99 +name\n(.*\n)*.* 50( +12.3 us){3} +same")


class Filters(harness.TestCase):
    SPANS = """SELECT s.name, s.ts / 1000 AS ts, s.dur / 1000 AS dur, s.self_dur / 1000 AS self,
        s.detail, p.name AS parent, b.name AS previous, c.name AS child FROM span s
        LEFT JOIN span p ON p.id = s.parent_id LEFT JOIN span b ON b.id = s.previous_id
        LEFT JOIN span c ON c.id = s.last_child_id"""

    def setUp(self):
        super().setUp()
        self.generator = random.Random(3)
        self.spans = []
        for pid in 1, 2:
            self.fill(pid, None, 1000 * pid, 101_000)
        events = [{"ph": "X", "pid": s["pid"], "tid": 1, "name": s["name"], "ts": s["ts"],
                   "dur": s["dur"], "args": {"detail": s["name"] + ".c"}} for s in self.spans]
        self.start_ts = min(s["ts"] for s in self.spans)
        self.end_ts = max(s["ts"] + s["dur"] for s in self.spans)
        (self.tmp / "t.json").write_text(json.dumps(events))

    def fill(self, pid, parent, start, end):
        """Returns the time of the spans that it puts between `start` and `end`."""
        cuts = sorted(self.generator.sample(range(start + 1, end), 6)) if end - start > 300 else []
        for ts, until in zip(cuts[::2], cuts[1::2]):
            span = {"name": f"s{len(self.spans)}", "pid": pid, "ts": ts, "dur": until - ts,
                    "parent": parent}
            self.spans.append(span)
            span["self"] = span["dur"] - self.fill(pid, span["name"], ts, until)
        return sum(cuts[1::2]) - sum(cuts[::2])

    def check(self, options, keeps):
        result = self.passtrace("import", "t.json", "-o", "t.db", "--replace", *options)
        kept = [span for span in self.spans if keeps(span)]
        self.assertTrue(3 < len(kept) < len(self.spans))

        def last(parent, pid, before):
            return next((s["name"] for s in reversed(kept)
                         if (s["parent"], s["pid"]) == (parent, pid) and s["ts"] < before), None)

        self.assertCountEqual(self.rows("t.db", self.SPANS), [
            (s["name"], s["ts"], s["dur"], s["self"], s["name"] + ".c", s["parent"],
             last(s["parent"], s["pid"], s["ts"]), last(s["name"], s["pid"], math.inf))
            for s in kept])
        self.assertIn(f"left out {len(self.spans) - len(kept)} spans", result.stderr)
        self.assertEqual(self.value("t.db", "SELECT sum(calls) FROM summary"), len(self.spans))

    def test_by_duration(self):
        self.check(["--min-dur", "0.5ms"], lambda s: s["dur"] >= 500)

    def test_by_window(self):
        start, end = self.start_ts + 30_000, self.end_ts - 20_000
        self.check(["--from", "30ms", "--to", "-20ms"],
                   lambda s: s["ts"] <= end and s["ts"] + s["dur"] >= start)

    def test_named_queries_on_a_window(self):
        # Each call is shorter than the one before, so the window has none of the 20 slowest.
        (self.tmp / "t.json").write_text(json.dumps(
            [{"ph": "X", "pid": 1, "tid": 1, "name": "f", "ts": 1000 * call, "dur": 900 - call}
             for call in range(90)]))
        self.passtrace("import", "t.json", "-o", "t.db", "--from", "50ms", "--to", "-0s")
        slowest, threads, latency = (
            json.loads(self.passtrace("sql", "t.db", query, "-f", "json").stdout)
            for query in ("slowest", "threads", "latency"))
        self.assertEqual([row["dur"] // 1000 for row in slowest], list(range(850, 830, -1)))
        self.assertEqual(threads[0]["busy_dur"], 1000 * sum(range(811, 901)))
        self.assertAlmostEqual(latency[0]["p50_dur"], 855_000, delta=855_000 / 64)

    def test_what_a_killed_process_had_open_or_marked_stays(self):
        trace = harness.ROOT / "tests/stored/v1/killed.passtrace"
        self.passtrace("import", trace, "-o", "t.db", "--min-dur", "1h")
        self.assertEqual(self.rows("t.db", "SELECT name, unfinished FROM span"), [("compile", 1)])
        self.passtrace("import", trace, "-o", "t.db", "--replace", "--from", "1h")
        self.assertEqual(self.rows("t.db", "SELECT name FROM slice"), [("compile",)])

    def test_mistakes(self):
        for options in (["--from", "5"], ["--to", "soon"], ["--min-dur", "-1s"],
                        ["--from", "2s", "--to", "1s"]):
            result = self.passtrace("import", "t.json", "-o", "t.db", *options, status=2)
            self.assertIn(options[0], result.stderr.splitlines()[0])
