"""Chrome trace JSON: the ways in which it breaks, real compilers' files, and Perfetto's answers."""

import csv
import gzip
import itertools
import json
import random
import unittest

import harness

SHARED = harness.ROOT.parent / "shared"
needs_shared = unittest.skipUnless(SHARED.is_dir(), "the shared samples are not here")
SLICES = "SELECT ts, dur, depth, name FROM slice ORDER BY ts, depth, name, dur"


def event(ph, ts, name="", dur=None, **more):
    return {"ph": ph, "ts": ts, "name": name, "pid": 1, "tid": 1,
            **({} if dur is None else {"dur": dur}), **more}


def span(name, ts, dur, **more):
    return event("X", ts, name, dur, **more)


A, B = (json.dumps(item).encode() for item in (span("a", 1, 2), span("b", 5, 1)))
BOTH = [(1000, 2000, 0, "a"), (5000, 1000, 0, "b")]


class Case(harness.TestCase):
    def write(self, content):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        (self.tmp / "t.json").write_bytes(data)

    def slices(self, content):
        self.write(content)
        return self.rows("t.json", SLICES)

    def problems(self):
        return dict(self.rows("t.json", "SELECT kind, count FROM diagnostic"))


class Syntax(Case):
    def test_what_writers_leave(self):
        for data, problems in [
            (b"[,%s,,{},%s,]" % (A, B), {}),
            (b"[%s,%s]" % (A[:-1] + b',"args":{"x":[1,],},}', B), {}),
            (b'\xef\xbb\xbf{"traceEvents":[%s,%s],"displayTimeUnit":"ns"}' % (A, B), {}),
            ((b"[%s,%s]" % (A, B)).decode().encode("utf-16"), {}),
            (b'{"metadata":{"x":"%s"},"traceEvents":[%s,%s]}' % (b"x" * 99999, A, B), {}),
            (b"[%s,\r\n%s,\r\n" % (A, B), {"truncated": 1}),
            (b"[%s,%s,%s" % (A, B, A[:20]), {"truncated": 1}),
        ]:
            with self.subTest(data[:99]):
                self.assertEqual(self.slices(data), BOTH)
                self.assertEqual(self.problems(), problems)

    def test_a_malformed_event_costs_only_itself(self):
        for name in (b'two" "strings', b'a "quote'):
            self.assertEqual(self.slices(b"[%s,%s,%s]" % (A, A.replace(b'"a"', b'"%s"' % name), B)),
                             BOTH)
            self.assertIn(f"byte {len(A) + 2}:",
                          self.value("t.json", "SELECT message FROM diagnostic"))

    def test_many_malformed_events(self):
        self.write(b"[%s]" % b",".join([b'{"ph":"X","name":"x"y",[[,' + A] * 20000))
        self.assertEqual(self.rows("t.json", """SELECT kind, count, (SELECT count(*) FROM span) kept
                                                FROM diagnostic"""),
                         [("malformed_event", 20000, 20000)])

    def test_compressed(self):
        halves = b"[" + A, b"," + B + b"]"
        self.assertEqual(self.slices(b"".join(map(gzip.compress, halves))), BOTH)
        self.assertEqual(self.slices(b"".join(
            self.run_command("zstd", input=half, text=False).stdout for half in halves)), BOTH)

    def test_times_are_exact(self):
        for digits, ns in [(b"226605.51200000002", 226605512), (b"1.5e3", 1500000), (b'"7"', 7000),
                           (b"1700000000123456.789", 1700000000123456789), (b"-2", -2000)]:
            self.assertEqual(self.slices(b'[{"ph":"X","name":"a","dur":0.001,"ts":%s}]' % digits),
                             [(ns, 1, 0, "a")])

    def test_names_stay_text(self):
        long = "n" * (2 << 20)
        data = json.dumps([span("\U0001F600\x1b[2J?", 0, 1), span(long, 2, 1)]).encode()
        self.assertEqual([row[3] for row in self.slices(data.replace(b"?", b"\xff"))],
                         ["\U0001F600\x1b[2J\\xff", long])
        self.assertNotIn("\x1b", self.passtrace("report", "t.json").stdout)


class Nesting(Case):
    def test_order_in_the_file_does_not_matter_even_past_memory(self):
        padding = "p" * 300
        events = [span(name, 10 * i + start, dur, cat=padding) for i in range(40000)
                  for name, start, dur in (("outer", 0, 10), ("inner", 2, 3))]
        random.Random(1).shuffle(events)
        self.write(events)
        self.assertEqual(
            self.rows("t.json", "SELECT depth, name, calls, self_dur FROM call_tree ORDER BY 1"),
            [(0, "outer", 40000, 40000 * 7000), (1, "inner", 40000, 40000 * 3000)])

    def test_equal_starts(self):
        self.assertEqual(
            self.slices([span("short", 1, 1), span("long", 1, 5), span("before", 0, 1)]),
            [(0, 1000, 0, "before"), (1000, 5000, 0, "long"), (1000, 1000, 1, "short")])

    def test_of_equal_spans_the_earlier_is_the_parent_but_for_llvm(self):
        twins = [span("first", 0, 1), span("second", 0, 1)]
        pairs = [event("B", 0, "first"), event("E", 1), event("B", 0, "second"), event("E", 1)]
        for events in (twins, pairs):
            self.assertEqual([row[3] for row in self.slices(events)], ["first", "second"])
        for origin in (5, "5"):
            self.assertEqual(self.slices({"traceEvents": twins, "beginningOfTime": origin}),
                             [(5000, 1000, 0, "second"), (5000, 1000, 1, "first")])

    def test_halves(self):
        self.assertEqual(
            self.slices([event("E", 0), event("B", 1, "empty"), event("E", 1), span("x", 2, 1),
                         event("B", 4, "open"), event("B", 5, "pair", args={"a": 1, "b": 1}),
                         event("E", 6, args={"b": 2.5})]),
            [(1000, 0, 0, "empty"), (2000, 1000, 0, "x"), (4000, -1, 0, "open"),
             (5000, 1000, 1, "pair")])
        self.assertEqual(self.problems(), {"unmatched_end": 1})
        self.assertEqual(
            self.rows("t.json", "SELECT key, int_value, real_value FROM args ORDER BY 1"),
            [("args.a", 1, None), ("args.b", None, 2.5)])

    def test_pairs_out_of_order_with_equal_times(self):
        for rows in ([(1, 4, 0, "a"), (5, 2, 0, "b"), (7, 1, 0, "c")],
                     [(1, 6, 0, "a"), (1, 4, 1, "b"), (1, 2, 2, "c")]):
            for order, named in itertools.product(itertools.permutations(rows), (False, True)):
                events = [half for ts, dur, _, name in order
                          for half in (event("B", ts, name), event("E", ts + dur, name * named))]
                with self.subTest(order=order, named=named):
                    self.assertEqual(self.slices(events),
                                     [(ts * 1000, dur * 1000, *rest) for ts, dur, *rest in rows])

    def test_a_partial_overlap_goes_to_a_side_track(self):
        self.assertEqual(self.slices([span("a", 0, 4), span("b", 2, 4)]),
                         [(0, 4000, 0, "a"), (2000, 4000, 0, "b")])
        self.assertEqual(self.value("t.json", "SELECT count(DISTINCT track_id) FROM slice"), 2)

    def test_ids_of_any_kind_stay_apart(self):
        ids = [0, 1, -1, 2**32 + 1, "main", "GC"]
        self.assertEqual(
            self.slices([span("a", 0, 1, pid=pid, tid=tid) for pid in ids for tid in ids]),
            [(0, 1000, 0, "a")] * 36)

    def test_async_spans_pair_by_category_and_id(self):
        local, shared = {"id2": {"local": 1}}, {"id2": {"global": 1}}
        self.assertEqual(
            self.slices([event("b", 0, "a", cat="x", id=7), event("b", 1, "b", cat="y", id=7),
                         event("e", 2, cat="x", id=7), event("e", 5, cat="y", id=7),
                         event("b", 6, "local", **local), event("e", 7, pid=2, **local),
                         event("b", 8, "global", **shared), event("e", 9, pid=2, **shared)]),
            [(0, 2000, 0, "a"), (1000, 4000, 0, "b"), (6000, -1, 0, "local"),
             (8000, 1000, 0, "global")])


class Contents(Case):
    def test_flows_counters_names_and_details(self):
        self.write([span("send", 0, 4, args={"detail": "_ZN2ns1fEi"}), event("s", 1, id=3),
                    event("f", 2, id=3, tid=2), span("receive", 5, 1, tid=2),
                    event("C", 3, "heap", args={"used": 1.5}),
                    event("M", 0, "thread_name", tid=2, args={"name": "worker"}),
                    event("M", 0, "process_name", args={"name": "server"})])
        flows = self.rows("t.json", """
            SELECT a.name AS sender, a.detail, b.name AS receiver, t.name AS thread, p.name
            FROM flow JOIN span a ON a.id = slice_out JOIN span b ON b.id = slice_in
            JOIN thread t ON t.utid = b.utid JOIN process p USING (upid)""")
        self.assertEqual(flows, [("send", "ns::f(int)", "receive", "worker", "server")])
        self.assertEqual(self.rows("t.json", """SELECT name, ts, value FROM counter
                                                JOIN counter_track t ON t.id = track_id"""),
                         [("heap used", 3000, 1.5)])

    def test_a_detail_is_an_argument_too(self):
        self.write([span("alone", 0, 1, args={"detail": "_Z1fv"}), span("none", 1, 1),
                    span("beside", 2, 1, args={"detail": "b.h", "n": 7}),
                    event("B", 3, "halves", args={"detail": "c.h"}), event("E", 4, args={"n": 8}),
                    event("i", 5, "instant", args={"detail": "d.h"}),
                    span("path", 6, 1, args={"path": "e.ts"})])
        details = [("alone", "f()"), ("beside", "b.h"), ("halves", "c.h"), ("instant", "d.h")]
        join = """SELECT name, string_value FROM slice JOIN args USING (arg_set_id)
                  WHERE key = 'args.detail' ORDER BY ts"""
        self.assertEqual(self.rows("t.json", join), details)
        self.assertEqual(self.rows("t.json", """SELECT name, extract_arg(arg_set_id, 'args.detail')
            AS found FROM slice WHERE found NOT NULL ORDER BY ts"""), details)
        self.assertEqual(
            self.value("t.json", "SELECT sum(extract_arg(arg_set_id, 'args.n')) FROM span"), 15)
        exported = self.passtrace("export", "t.json", "--to", "chrome", "-o", "-").stdout
        self.assertEqual([exported.count(f'"detail":"{text}"') for _, text in details], [1] * 4)
        plan = self.rows("t.json", """EXPLAIN QUERY PLAN SELECT
            (SELECT display_value FROM args WHERE arg_set_id = s.arg_set_id) FROM span s""")
        self.assertEqual([row[3].split()[-1] for row in plan if row[3].startswith("SCAN")], ["r"])

    def test_totals_are_no_spans(self):
        total = span("Total a", 0, 9, tid=2, args={"count": 3, "avg ms": 0})
        self.assertEqual(self.slices([span("a", 1, 2), total]), BOTH[:1])
        self.assertEqual(self.rows("t.json", "SELECT name, calls FROM stated_total"), [("a", 3)])

    def test_a_directory_of_many_with_a_bad_one(self):
        for number in range(40):
            (self.tmp / f"{number:02}.json").write_text(json.dumps([span("a", 0, number)]))
        (self.tmp / "20.json").write_bytes(b"[%s,%s" % (A, b"[" * 300))
        self.assertEqual(self.rows(".", "SELECT dur FROM span ORDER BY input_id"),
                         [(2000 if number == 20 else number * 1000,) for number in range(40)])


@needs_shared
class Samples(Case):
    DIFFERENT = {
        "bex-interaction": "of equal starts the longer is the parent, then the earlier in the file",
        "multiprocess": "threads of different processes stay apart, also with pid or tid 0",
        "end-non-top-of-stack": "spans that partly overlap both keep their true times",
        "unbalanced-name": "likewise",
        "out-of-order-unbalanced-name": "likewise",
        "zero-duration-events": "a span that never ends outlasts its parent, so it moves aside",
    }

    def test_real_profiles(self):
        answers = [path for path in (SHARED / "profiles").rglob("*.expect.tsv")
                   if path.read_text().startswith("# chrome")]
        self.assertGreater(len(answers), 15)
        for answer in answers:
            lines = [line for line in answer.read_text().splitlines() if not line.startswith("#")]
            found = {name: (count, total) for name, count, total in self.rows(
                str(answer)[:-len(".expect.tsv")], """SELECT coalesce(name, '') AS name,
                    count(*) AS count, sum(dur) AS total FROM span GROUP BY 1""")}
            for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
                with self.subTest(answer=answer, name=row["name"]):
                    self.assertEqual(found[row["name"]], (int(row["count"]), int(row["total_ns"])))

    def test_perfetto_s_answers(self):
        answers = list((SHARED / "public").rglob("*.slices.csv"))
        self.assertGreater(len(answers), 50)
        for answer in answers:
            name = answer.name[:-len(".slices.csv")]
            with self.subTest(name):
                rows = list(csv.reader(answer.read_text().strip().splitlines()))[1:]
                expected = [(int(ts), int(dur), int(depth), text) for ts, dur, depth, text in rows]
                found = self.rows(answer.with_name(f"{name}.json"), SLICES)
                if name in self.DIFFERENT:
                    self.assertCountEqual([(row[0], row[3]) for row in found],
                                          [(row[0], row[3]) for row in expected])
                else:
                    self.assertEqual(found, expected)
