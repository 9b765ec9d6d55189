"""Chrome trace JSON as producers write it: loose, damaged, joined, large and repetitive."""

import gzip
import json
import random

import harness

PIECE = 512 << 10  # of a file, which is parsed apart from the others


def event(ph, ts, name="", tid=1, **more):
    return {"ph": ph, "ts": ts, "name": name, "pid": 1, "tid": tid, **more}


def span(name, ts, dur, tid=1, **more):
    return event("X", ts, name, tid, dur=dur, **more)


def text(value):
    return json.dumps(value, separators=(",", ":")).encode()


A, B = text(span("a", 1, 2)), text(span("b", 5, 1))
BAD = b'{"name":"bad","ph":"X","ts":3,"dur":}'


def named(name, more=b""):
    return b'{"ph":"X","pid":1,"tid":1,"ts":3,"dur":1,%s"name":"%s"}' % (more, name)


class Case(harness.TestCase):
    def check(self, cases):
        """Each case is a file, the names of its spans in order, and its diagnostics."""
        for number, (data, _, _) in enumerate(cases):
            (self.tmp / f"{number:03}.json").write_bytes(data)
        rows = self.rows(".", """SELECT input_id, name, NULL AS count, ts FROM span UNION ALL
            SELECT input_id, kind, sum(count), NULL FROM diagnostic GROUP BY 1, 2
            ORDER BY 1, 4, 2""")
        inputs = sorted({row[0] for row in rows})
        self.assertEqual(len(inputs), len(cases))
        for input_id, (data, names, problems) in zip(inputs, cases):
            own = [row[1:3] for row in rows if row[0] == input_id]
            with self.subTest(data[-300:]):
                self.assertEqual([name for name, count in own if count is None], list(names))
                self.assertEqual({kind: count for kind, count in own if count}, problems)


def leaves(key, value):
    if isinstance(value, dict):
        return [leaf for name in value for leaf in leaves(f"{key}.{name}", value[name])]
    if isinstance(value, list):
        return [leaf for at, item in enumerate(value) for leaf in leaves(f"{key}[{at}]", item)]
    return [(key, value)]


class Sound(Case):
    def test_an_event_reads_the_same_beside_a_repair_and_in_any_layout(self):
        pick = random.Random(1)

        def words():
            return "".join(pick.choices('abcdefg /"\\\n,}\u00e9\U0001F600', k=pick.randrange(40)))

        def value(depth):
            parts = range(pick.randrange(4) if depth < 3 else 0)
            return pick.choice([
                words, lambda: pick.randrange(-10**18, 10**18) // 10**pick.randrange(18),
                lambda: pick.choice([None, True, False, 1.5e300, -2.5e-9, 0.25]),
                lambda: [value(depth + 1) for _ in parts],
                lambda: {f"k{at}\t": value(depth + 1) for at in parts}])()

        events = [span("n" + words(), ts, 1, unknown=value(0), args={"x": value(0), "y": ts})
                  for ts in range(300)]
        wanted = [(each["name"], *leaf) for each in events
                  for leaf in sorted(leaves("args", each["args"]))]
        for written in (text(events), json.dumps(events, indent=1, ensure_ascii=False).encode(),
                        text([{**each, "repair": float("nan")} for each in events])):
            (self.tmp / "t.json").write_bytes(written)
            found = self.rows("t.json", """SELECT name, key,
                    coalesce(int_value, real_value, string_value)
                FROM span JOIN args USING (arg_set_id) ORDER BY ts, key""")
            self.assertEqual([tuple(row) for row in found], wanted)

    def test_half_a_surrogate_pair_takes_nothing_with_it(self):
        for written, shown in ((rb"\ud800\u0041", r"\xed\xa0\x80A"),
                               (rb"\udc00x", r"\xed\xb0\x80x")):
            (self.tmp / "t.json").write_bytes(b"[%s,%s]" % (named(written), B))
            self.assertEqual(self.value("t.json", "SELECT name FROM span WHERE ts = 3000"), shown)

    def test_what_is_nearly_json_is_not_taken(self):
        values = [b"1.2.3", b"-", b"1e", b"truer", b"nul", b"[1}", b'{"k"}', b'{"k":1 "l":2}',
                  b"[1 2]", b"{1:2}", b'{"k":}', b'"v" "w"']
        self.check([(b"[%s,\n%s,\n%s]" % (A, named(b"m", b'"%s":%s,' % (key, value)), B), "ab",
                     {"malformed_event": 1}) for value in values for key in (b"cat", b"args")])


class Loose(Case):
    def test_strings_are_kept_as_written(self):
        names = [r"C:\src\new\table.c", r"C:\users\x", r"\\host\share\x", "C:\\src\\", "C:\\",
                 "a\tb", "a\nb", "a\r\n{b", "\x01\x1b[0m"]
        self.check([(shape % (A, named(name.encode())), ["a", name], {"repaired_json": 1})
                    for name in names for shape in (b"[%s,%s]", b'{"traceEvents":[%s,%s,{}]}')])

    def test_escapes_hold_beside_a_repair(self):
        name = '\u00e9\u20ac\U0001F600 "q", \\ \n'
        self.check([(b"[%s]" % named(text(name)[1:-1] + b"\t"), [name + "\t"],
                     {"repaired_json": 1})])

    def test_values_anywhere(self):
        values = [b"NaN", b"-nan(ind)", b"-Infinity", b"inf", b"1.#INF", b".5", b'"C:\\dir\\"',
                  b'"\0"']
        shapes = [b'[%s,%s]' % (A, B[:-1] + b',"args":{"x":[@]}}'),
                  b'{"meta":{"x":@},"traceEvents":[%s,%s]}' % (A, B),
                  b'{"traceEvents":[%s,%s],"x":@}' % (A, B),
                  b'{"x":@,%s\n%s' % (A[1:], B)]
        self.check([(shape.replace(b"@", value), "ab", {"repaired_json": 1})
                    for value in values for shape in shapes])

    def test_lines_whose_first_is_cut(self):
        self.check([(b"%s\n%s\n%s\n" % (first, A, B), "ab", {"trailing_text": 1})
                    for first in (A[1:], A[9:], b"}", b'ts":{"x":1}}', b"tracing started")])

    def test_no_time_or_counter_is_made_of_nan(self):
        self.check([(b'[%s,{"ph":"X","ts":1,"dur":inf},{"ph":"C","ts":1,"args":{"x":NaN}}]' % A,
                     "a",
                     {"repaired_json": 2, "invalid_event": 1, "invalid_counter": 1})])

    def test_at_the_edge_of_a_piece(self):
        odd = b'"x":-inf,"y":"C:\\d\\",'
        shapes = [b'{"pad":"@",%s"traceEvents":[%s,%s]}' % (odd, A, B),
                  b'[{"ph":"X","pad":"@",%s%s,%s]' % (odd, A[1:], B)]
        self.check([(gzip.compress(shape.replace(b"@", b"p" * (PIECE - back)), 1), "ab",
                     {"repaired_json": 2})
                    for shape in shapes for back in range(12, 48, 2)])


class Damage(Case):
    def test_each_lost_event_is_counted(self):
        nested = b'{"ph":"X","args":{"x":[{"name":1},{"y":}],"z":[{}]},"ts":1}'
        self.check([(shape % joint.join(events), "ab", {"malformed_event": 3})
                    for bad in (BAD, nested, BAD[:-8], b"{'ph':'X'}", b'{"ph":"X","name":"cu')
                    for events in ([A, bad, bad, bad, B], [A, bad, B, bad, bad])
                    for shape, joint in [(b"[%s]", b","), (b'{"traceEvents":[%s\n],"x":1}', b",\n")]
                    if events[-1] == B or bad.endswith(b"}")])

    def test_causes(self):
        self.check([
            (b"%s\nstarting up\n%s\n" % (A, B), "ab", {"stray_text": 1}),
            (b"%s\n%s\n%s\n%s\n" % (BAD, A, BAD[:11], B), "ab", {"malformed_event": 2}),
            (b'[%s,{"ph":"i","args":{"x":[\n%s\n]' % (A, B), "ab", {"malformed_event": 1}),
            (b'[%s,%s,{"ts":1},%s]' % (A, BAD, B), "ab",
             {"malformed_event": 1, "invalid_event": 1}),
            (b"%s\n%s\n%s" % (A, B, A[:20]), "ab", {"truncated": 1}),
            (b'{"x":"a"b","traceEvents":[%s,%s]}' % (A, B), "ab", {"malformed_metadata": 1}),
            (b"// a note\n```json\n[%s,%s]\n```\n" % (A, B), "ab", {"trailing_text": 3}),
            (b"[%s,%s]\ndone\n" % (A, B), "ab", {"trailing_text": 1}),
        ])

    def test_the_origin_outlives_damaged_metadata(self):
        (self.tmp / "t.json").write_bytes(b'{"traceEvents":[%s],"x":?,"beginningOfTime":7}' % A)
        self.assertEqual(self.value("t.json", "SELECT ts FROM span"), 8000)

    def test_reading_goes_on_past_a_limit(self):
        long, deep = b'"%s"' % (b"x" * (17 << 20)), b"[" * 300 + b"]" * 300
        wide = b'{"%s":[%s0]}' % (b"k" * (1 << 20), b"0," * 20)
        self.check([
            (b"[%s,%s,%s]" % (A, named(b"m", b'"args":{"x":%s},' % long), B), "amb",
             {"oversized_arguments": 1}),
            (b"[%s,%s,%s]" % (A, named(b"m", b'"args":%s,' % wide), B), "amb",
             {"oversized_arguments": 1}),
            (b"[%s,%s,%s]" % (A, named(b"m", b'"args":%s,' % deep), B), "ab",
             {"oversized_event": 1}),
            (b'{"x":%s,"traceEvents":[%s,%s]}' % (deep, A, B), "ab", {"oversized_metadata": 1}),
        ])


class Joined(Case):
    def test_any_shape_after_any(self):
        shapes = [b"[%s]", b'{"traceEvents":[%s]}\n',
                  b'\xef\xbb\xbf{"x":[],"traceEvents":[%s],"y":1}',
                  b"%s\n", b"[]\n[\n%s\n]\n"]
        self.check([(first % A + second % B, "ab",
                     {}) for first in shapes for second in shapes[:4]])

    def test_an_array_of_traces(self):
        a, b = (b'{"x":1,"traceEvents":[%s],"y":[2]}' % each for each in (A, B))
        padded = b'{"pad":"%s","traceEvents":[%s]}' % (b"p" * PIECE, A)
        self.check([
            (b"[%s,%s]" % (a, b), "ab", {}),
            (b"[\n %s,\n %s\n]\n" % (padded, b), "ab", {}),
            (b"[[%s],[%s]]" % (A, B), "ab", {}),
            (b"[ [ ],[%s],[],[%s]]" % (A, B), "ab", {}),
            (b"[%s,[],%s]" % (A, B), "ab", {"stray_text": 1}),
            (b"[%s]\n[%s]" % (a, b), "ab", {}),
            (b"[%s][%s]" % (A, b), "ab", {}),
            (b"[%s,%s" % (a, b), "ab", {"truncated": 1}),
            (b"[%s,%s]" % (A, b), "ab", {"truncated": 1, "trailing_text": 1}),
        ])

    def test_after_one_that_is_cut_or_no_trace(self):
        whole = b'{"traceEvents":[%s]}' % B
        self.check([
            (b"[%s,\n[%s,\n" % (A, B), "ab", {"truncated": 2}),
            (b'{"traceEvents":[%s,%s' % (A, whole), "ab", {"truncated": 1}),
            (b'{"traceEvents":[%s,{"na%s' % (A, whole), "ab",
             {"truncated": 1, "malformed_event": 1}),
            (b'{"traceEvents":[%s],"begin%s' % (A, whole), "ab", {"malformed_metadata": 1}),
            (b'{"traceEvents":[%s],"x":?}[%s]' % (A, B), "ab", {"malformed_metadata": 1}),
            (b'[%s]{"name":"package"}%s' % (A, whole), "ab", {"other_json": 1}),
        ])

    def test_ids_and_origins_stay_apart_through_a_pipe(self):
        traces = [{"traceEvents": [span("a", 0, 9), event("s", 1, id=1),
                                   event("b", 2, "open", id=1)],
                   "beginningOfTime": 100},
                  {"traceEvents": [span("b", 1, 5), event("f", 3, id=1, bp="e"),
                                   event("e", 4, id=1)],
                   "beginningOfTime": 200}]
        query = """SELECT name, ts, depth, (SELECT count(*) FROM process) processes,
                   (SELECT count(*) FROM flow) flows, dur = -1 AS open FROM slice ORDER BY ts"""
        found = self.passtrace("sql", "-f", "csv", "-", query,
                               input="".join(map(json.dumps, traces)))
        self.assertEqual(found.stdout.split()[1:],
                         ["a,100000,0,2,0,0", "open,102000,0,2,0,1", "b,201000,0,2,0,0"])


class Meaning(Case):
    def flows(self, traces):
        for number, events in enumerate(traces):
            (self.tmp / f"{number:03}.json").write_bytes(text(events))
        found = {}
        for input_id, *link in self.rows(".", """SELECT a.input_id, a.name AS source, b.name
                FROM flow JOIN span a ON a.id = slice_out JOIN span b ON b.id = slice_in
                ORDER BY 1, 2, 3"""):
            found.setdefault(input_id, []).append(">".join(link))
        return list(found.values())

    def test_flows_at_edges_in_any_order(self):
        def trace(chance):
            x, y, z = chance.sample(range(1, 12), 3)
            events = [
                span("ends", 0, 10, x), event("i", 10, "mark", x), event("s", 10, tid=x, id=1),
                span("starts", 10, 5, y), event("f", 10, tid=y, id=1), span("later", 16, 1, y),
                span("p", 20, 4, x), span("q", 20, 4, y), span("r", 20, 4, z),
                event("s", 22, tid=x, id=2), event("t", 22, tid=y, id=2),
                event("f", 22, tid=z, id=2, bp="e"),
                span("old", 30, 2, x), event("s", 31, tid=x, id=3),
                span("to", 34, 2, y), event("f", 35, tid=y, id=3, bp="e"),
                span("new", 34, 2, z), event("s", 35, tid=z, id=3),
                event("B", 37, "pair", x), event("E", 38, "pair", x),
                event("f", 38, tid=x, id=3, bp="e"),
                span("before", 40, 2, x), span("after", 42, 2, x), event("s", 42, tid=x, id=4),
                span("outer", 45, 4, y), span("empty", 46, 0, y),
                event("f", 46, tid=y, id=4, bp="e"),
                span("out", 50, 1, x, bind_id=5, flow_out=True),
                span("in", 50, 1, y, bind_id=5, flow_in=True)]
            chance.shuffle(events)
            return events
        self.assertEqual(
            self.flows([trace(random.Random(seed)) for seed in range(40)]),
            [["after>empty", "ends>starts", "new>pair", "old>to", "out>in", "p>q", "q>r"]] * 40)

    def test_a_flow_that_reaches_no_span_is_counted(self):
        start = [span("a", 0, 2), event("s", 1, id=1)]
        self.check([(text(start + [event("f", 3, id=1)]), "a", {"unbound_flow": 1}),
                    (text(start + [event("s", 3, id=1), span("b", 4, 2),
                                   event("f", 5, id=1, bp="e")]),
                     "ab", {"unbound_flow": 2})])

    def test_steps_are_a_summary_only_on_a_device(self):
        def process(pid, name):
            return [event("M", 0, "process_name", pid=pid, args={"name": name})] + [
                made for tid, line in enumerate(["XLA Ops", "Steps", "Source code"])
                for made in (span(line, 0, pid, tid, pid=pid),
                             event("M", 0, "thread_name", tid, pid=pid, args={"name": line}))]
        (self.tmp / "t.json").write_bytes(text(process(1, "/device:TPU:0") + process(10, "ci")))
        self.assertEqual(self.rows("t.json", """SELECT sum(total_dur) FROM call_tree
            WHERE parent_id IS NULL AND NOT overlaps"""), [(31000,)])

    def test_an_annotation_is_not_added_to_its_copy_on_the_gpu(self):
        (self.tmp / "t.json").write_bytes(text([
            span("step", 0, 4, cat="user_annotation"),
            span("step", 1, 3, 7, cat="gpu_user_annotation")]))
        self.assertEqual(self.rows("t.json", "SELECT name, total_dur FROM summary ORDER BY 1"),
                         [("step", 4000), ("step (GPU)", 3000)])

    def test_summaries_count_in_no_total(self):
        (self.tmp / "t.json").write_bytes(text([
            span("work", 0, 4), span("action", 0, 4, 2, cat="critical path component"),
            span("module", 0, 4, 3), event("M", 0, "thread_name", 3, args={"name": "XLA Modules"}),
            span("PyTorch Profiler (0)", 0, 4, pid="Spans", cat="Trace")]))
        self.assertEqual(self.rows("t.json", """
            SELECT sum(total_dur), (SELECT count(*) FROM span) spans
            FROM call_tree WHERE parent_id IS NULL AND NOT overlaps"""), [(4000, 4)])
