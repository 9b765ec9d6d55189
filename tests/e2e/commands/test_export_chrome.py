"""export --to chrome: importing it again gives the same spans."""

import gzip
import json
import random
import unittest
from collections import Counter

import exporting
import harness
from exporting import HOSTILE, RECURSION, span

SHARED = harness.ROOT.parent / "shared/profiles"
SPANS = """SELECT s.name, s.detail, s.ts, s.dur, s.self_dur, s.depth, s.unfinished,
                  p.name AS parent, p.ts AS parent_ts, c.overlaps
           FROM span s LEFT JOIN span p ON p.id = s.parent_id
           JOIN call_tree c ON c.id = s.path_id"""


class RoundTrip(exporting.Case):
    def assert_same(self, source, *queries):
        self.export(source, "chrome", "-o", "out.json", "--replace")
        json.loads((self.tmp / "out.json").read_text())
        for sql in (SPANS, *queries):
            before = Counter(self.rows(source, sql))
            self.assertTrue(before, sql)
            self.assertEqual(Counter(self.rows("out.json", sql)), before)
        self.assertEqual(self.rows("out.json", "SELECT message FROM diagnostic"), [])

    def test_a_compiler_with_threads_and_marks(self):
        self.assert_same(self.record_compiler("c.passtrace"),
                         "SELECT name, ts FROM mark WHERE name = 'done'",
                         "SELECT pid, tid, t.name FROM thread t JOIN process USING (upid)")

    def test_allocations_are_arguments(self):
        self.assert_same(self.record("a.passtrace", RECURSION))
        rows = self.rows("out.json", """
            SELECT name, int_value FROM span JOIN args USING (arg_set_id)
            WHERE key = 'args.alloc_bytes' AND depth > 0 ORDER BY depth""")
        self.assertEqual(rows[-3:], [("f", 4320), ("g", 4300), ("f", 4000)])

    def test_a_killed_process(self):
        self.assert_same(self.record("k.passtrace", "b main\nb stuck\nb done\ne\nw 1\na 8\nk\n"))
        self.assertLessEqual({("main",), ("stuck",)},
                             set(self.rows("out.json", "SELECT name FROM unfinished_span")))

    def test_empty_spans_keep_their_parents(self):
        chance, events, depth, ts = random.Random(7), [], 0, -3
        for number in range(2000):
            begins = depth == 0 or chance.random() < 0.48
            depth += 1 if begins else -1
            ts += chance.random() < 0.2
            events.append({"ph": "B" if begins else "E", "ts": ts / 1000, "pid": 1, "tid": 1,
                           **({"name": str(number)} if begins else {})})
        self.assert_same(self.write_events(events))

    def test_all_that_chrome_json_holds(self):
        def event(ph, ts, name, **more):
            return {"ph": ph, "ts": ts, "name": name, "pid": 1, "tid": 1, "cat": "c", **more}

        arguments = {"n": -2, "x": 0.1, "whole": 2.0, "yes": True, "no": None, "l": [{"k": "v"}]}
        self.assert_same(
            self.write_events([
                span("a", 0, 10, cat="c", args=arguments), span("overlapping", 5, 10, cat="c"),
                span("far", 20, 5, tid=2, cat="c"), event("i", 2, "here", args={"k": 1}),
                event("b", 1, "get", id=1), event("b", 2, "dns", id=1), event("b", 2, "put", id=2),
                event("e", 3, "dns", id=1), event("e", 9, "get", id=1),
                event("C", 4, "queue", args={"waiting": 3, "load": 0.5}),
                event("s", 1, "f", id=5), event("f", 21, "f", id=5, tid=2, bp="e")]),
            "SELECT name, category, key, value_type, display_value"
            " FROM slice JOIN args USING (arg_set_id) WHERE name != 'put'",
            "SELECT name, ts, value FROM counter JOIN counter_track t ON t.id = track_id",
            "SELECT o.name AS source, i.name FROM flow JOIN slice o ON o.id = slice_out"
            " JOIN slice i ON i.id = slice_in")

    def test_processes_with_one_pid_stay_apart(self):
        (self.tmp / "both").mkdir()
        self.write_events([span("a", 0, 10)], "both/a.json")
        self.write_events([span("b", 2, 3)], "both/b.json")
        self.assert_same("both", "SELECT count(DISTINCT upid) FROM process")

    def test_hostile_names(self):
        self.assert_same(self.write_hostile(), "SELECT key, string_value FROM args")
        text = (self.tmp / "out.json").read_text()
        self.assertEqual([event["name"] for event in json.loads(text)["traceEvents"]
                          if event["ph"] == "B"], HOSTILE)
        self.assertNotRegex(text, "[\x1b\r\u202e]")

    def test_totals_are_laid_end_to_end(self):
        for path in exporting.TEXT_PROFILES:
            with self.subTest(path.name):
                if path.name in ("ninja.txt", "scalac.csv"):
                    self.assert_same(path)
                    continue
                result = self.export(path, "chrome", "-o", "out.json", "--replace")
                self.assertIn("laid end to end", result.stderr)
                self.assertEqual(
                    Counter(self.rows("out.json", """
                        SELECT name, detail, depth, coalesce(int_value, dur) FROM span s LEFT JOIN
                        args a ON a.arg_set_id = s.arg_set_id AND key = 'args.stated_dur'""")),
                    Counter(self.rows(path, "SELECT name, detail, depth, ifnull(dur, 0)"
                                            " FROM span")))

    def test_gzip_and_standard_output(self):
        source = self.write_hostile()
        self.export(source, "chrome", "-o", "out.json.gz")
        self.assertEqual(gzip.decompress((self.tmp / "out.json.gz").read_bytes()).decode(),
                         self.export(source, "chrome", "-o", "-").stdout)

    @unittest.skipUnless(SHARED.is_dir(), "the shared samples are not here")
    def test_real_tools(self):
        for name in ("clang-19/build/ring.json", "node/node_trace.json", "cmake/configure.json"):
            with self.subTest(name):
                self.assert_same(SHARED / name)
