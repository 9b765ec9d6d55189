"""passtrace sql: scripts, commands, functions, named queries and the cookbook."""

import collections
import json
import random
import re
import signal
import statistics

import harness

GUIDE = (harness.ROOT / "docs/explore/sql.md").read_text()
Span = collections.namedtuple("Span", "key name tid ts dur around")


class SqlTest(harness.TestCase):
    def script_trace(self, *steps):
        (self.tmp / "steps").write_text("\n".join(steps) + "\n")
        self.run_command(harness.program("format_script"), "steps", env={"PASSTRACE_FILE": "t"},
                         status=-signal.SIGKILL if steps[-1] == "k" else 0)

    def refusal(self, *arguments, **options):
        return self.passtrace("sql", *arguments, status=2, **options).stderr


class Scripts(SqlTest):
    def setUp(self):
        super().setUp()
        self.script_trace("b it's; a name", "b parse", "e", "e")

    def test_a_file_or_standard_input(self):
        script = ("-- a comment\n.format csv\nCREATE TEMP VIEW v AS\n  SELECT ';\n.quit' AS s;\n"
                  "SELECT * FROM v;;\n.format table\nSELECT 1 AS n;\n.quit\nnot SQL")
        (self.tmp / "s.sql").write_text(script)
        for result in (self.passtrace("sql", "t", "--file", "s.sql"),
                       self.passtrace("sql", "t", input=script)):
            self.assertEqual((result.stdout, result.stderr), ('s\n";\n.quit"\nn\n1\n', ""))

    def test_the_first_error_stops_a_script_and_has_its_place(self):
        (self.tmp / "s.sql").write_text("SELECT 1 AS n;\n\n  .tabels\nSELECT 2;\n")
        result = self.passtrace("sql", "t", "--file", "s.sql", status=2)
        self.assertEqual(result.stdout, "n\n1\n")
        self.assertIn("s.sql, line 3, column 3: there is no command '.tabels'", result.stderr)

    def test_a_script_from_windows(self):
        (self.tmp / "s.sql").write_bytes(b"\xef\xbb\xbf.format json\r\nSELECT 1\r\nAS n;\r\n")
        self.assertEqual(json.loads(self.passtrace("sql", "t", "--file", "s.sql").stdout),
                         [{"n": 1}])

    def test_mistakes_are_named(self):
        for arguments, script, complaint in [
            (["t", "--file", "none"], None, "none: cannot be read: No such file"),
            (["t", "--file", "."], None, ".: cannot be read: Is a directory"),
            (["t"], "SELECT 1;\0", "standard input: not a SQL script: byte 9 is a NUL"),
            (["t", "--file", "s", "SELECT 1"], None, "a query or --file, not both"),
            (["-"], "SELECT 1", "standard input holds the INPUT"),
            (["t", "slowst"], None, "there is no named query 'slowst'"),
            (["t", "slowest", "prase"], None, "no span is named 'prase'"),
            (["t", "leaks", "parse"], None, "leaks takes no argument"),
            (["t", ".schema spans"], None, "there is no view 'spans'"),
            (["t", ".timer"], None, ".timer takes on or off"),
            (["t", ".format xml"], None, ".format takes table, csv, json or markdown"),
            (["t", "SELECT percentile(1, 101)"], None, "a p from 0 to 100"),
            (["t", "SELECT percentile(1, id) FROM span"], None, "the same p in every row"),
            (["t", "SELECT median(name) FROM span"], None, "take numbers"),
            (["t", "SELECT readable_size('big')"], None, "take a number"),
            (["t", "SELECT * FROM ancestor_span"], None, "takes the id of a span"),
        ]:
            with self.subTest(arguments):
                self.assertIn(complaint, self.refusal(*arguments, input=script))

    def test_a_span_name_is_a_value_in_every_form(self):
        for words in (["latency", "it's; a name"], ["latency it's; a name"],
                      ["latency 'it''s; a name';"]):
            rows = json.loads(self.passtrace("sql", "-f", "json", "t", *words).stdout)
            self.assertEqual([row["name"] for row in rows], ["it's; a name"])

    def test_the_timer_leaves_json_whole(self):
        result = self.passtrace("sql", "-f", "json", "t", ".timer on\nVALUES (1), (2); VALUES (3)")
        self.assertEqual(len(json.loads(result.stdout)), 3)
        self.assertRegex(result.stderr, r"^2 rows in [\d.]+ .?s\n1 row in [\d.]+ .?s\n$")

    def test_views_and_columns_have_the_meanings_of_the_specification(self):
        spec = (harness.ROOT / "spec/sql.md").read_text()
        meaning, table = spec.split("### `span`\n\n")[1].split("\n\n")[:2]
        self.assertIn(("span", meaning), self.rows("t", ".tables"))
        self.assertEqual([row[1:] for row in self.rows("t", ".schema span")],
                         re.findall(r"^\| `(\w+)` \| (.*) \|$", table, re.M))
        self.assertEqual([row for row in self.rows("t", ".schema") if not row[2]], [])

    def test_the_guide_lists_what_the_command_has(self):
        listed = [(usage.replace("\\|", "|"), meaning) for usage, meaning
                  in re.findall(r"^\| `((?!passtrace).*?)` \| (.*) \|$", GUIDE, re.M)]
        self.assertEqual(listed, self.rows("t", ".help\n.functions"))
        for path in (harness.ROOT / "analyzer/sql/queries").iterdir():
            self.assertEqual(self.passtrace("sql", "t", f".queries {path.stem}").stdout,
                             path.read_text())

    def test_scalar_functions(self):
        self.assertEqual(
            self.rows("t", "SELECT readable_duration(1500000), readable_duration(999.4),"
                           " readable_size(1536), readable_date(86400 * 1000000000),"
                           " demangle('_ZN2ns1fEi'), demangle('main'), demangle(NULL),"
                           " readable_size(NULL), call_path(NULL), median(NULL)"),
            [("1.50 ms", "999 ns", "1.50 KiB", "1970-01-02 00:00:00 UTC", "ns::f(int)", "main",
              None, None, None, None)])


class RandomTrace(SqlTest):
    """Spans and marks on three threads, written as Chrome JSON so that their times are known."""

    def grow(self, tid, around):
        for _ in range(self.random.randint(1, 4) if around else 6):
            key, name = len(self.spans), self.random.choice("abc")
            self.spans.append(None)
            self.clock += self.random.randint(1, 50)
            ts = self.clock
            if self.random.random() < 0.3:
                self.clock += 1
                self.marks.append(Span(f"mark {key}", f"mark {key}", tid, self.clock, 0,
                                       [*around, key]))
            if self.random.random() < 0.6 - 0.1 * len(around):
                self.grow(tid, [*around, key])
            self.clock += self.random.randint(1, 5000)
            self.spans[key] = Span(key, name, tid, ts, self.clock - ts, around)

    def setUp(self):
        super().setUp()
        self.random, self.spans, self.marks = random.Random(7), [], []
        for tid in (1, 2, 3):
            self.clock = 0
            self.grow(tid, [])
        events = [dict(ph="i" if each in self.marks else "X", s="t", pid=1, tid=each.tid,
                       name=each.name, ts=each.ts, dur=each.dur,
                       args=dict(key=each.key, half=each.ts + 0.5))
                  for each in self.spans + self.marks]
        (self.tmp / "t").write_text(json.dumps(events))

    def test_relatives(self):
        for function, slices in (("span", self.spans), ("slice", self.spans + self.marks)):
            up, down = ([(row["a"], row["b"]) for row in self.query(
                "t", "SELECT extract_arg(s.arg_set_id, 'args.key') AS a,"
                     " extract_arg(r.arg_set_id, 'args.key') AS b"
                     f" FROM {function} s, {direction}_{function}(s.id) r")]
                        for direction in ("ancestor", "descendant"))
            pairs = [(each.key, outer) for each in slices for outer in each.around]
            self.assertGreater(len(pairs), 200)
            self.assertCountEqual(up, pairs)
            self.assertCountEqual(down, [pair[::-1] for pair in pairs])

    def test_relatives_come_in_the_order_of_the_tree(self):
        deepest = max(self.spans, key=lambda span: len(span.around))
        root = deepest.around[0]
        key = "extract_arg(arg_set_id, 'args.key')"
        for function, start, expected in [
            ("ancestor_span", deepest.key, deepest.around),
            ("descendant_span", root, [span.key for span in self.spans if root in span.around]),
        ]:
            rows = self.rows("t", f"SELECT {key} FROM {function}("
                                  f"(SELECT id FROM span WHERE {key} = {start}))")
            self.assertEqual([row[0] for row in rows], expected)

    def test_arguments_keep_their_types(self):
        self.assertCountEqual(
            self.rows("t", "SELECT extract_arg(arg_set_id, 'args.half'),"
                           " extract_arg(arg_set_id, 'args.none') FROM span"),
            [(span.ts + 0.5, None) for span in self.spans])

    def test_percentiles_agree_with_python(self):
        for column, values in (("dur", [1000 * span.dur for span in self.spans]),
                               ("depth", [len(span.around) for span in self.spans])):
            expected = [min(values), *statistics.quantiles(values, n=100, method="inclusive"),
                        max(values), statistics.median(values)]
            calls = "".join(f"percentile({column}, {percent}), " for percent in range(101))
            [found] = self.rows("t", f"SELECT {calls} median({column}) FROM span")
            for one, other in zip(found, expected, strict=True):
                self.assertAlmostEqual(one, other, places=4)

    def test_slowest(self):
        slowest = sorted((span for span in self.spans if span.name == "b"), key=lambda s: -s.dur)
        self.assertEqual(
            [(row["dur"], row["tid"], row["path"]) for row in self.query("t", "slowest b")],
            [(1000 * span.dur, span.tid,
              " > ".join(self.spans[key].name for key in [*span.around, span.key]))
             for span in slowest[:20]])

    def test_latency_and_histogram(self):
        durations = sorted(1000 * span.dur for span in self.spans if span.name == "a")
        [row] = self.query("t", "latency a")
        self.assertEqual((row["calls"], row["max_dur"]), (len(durations), durations[-1]))
        self.assertAlmostEqual(row["p50_dur"] / statistics.median_low(durations), 1, delta=0.016)
        self.assertEqual(
            {row["min_dur"]: row["calls"] for row in self.query("t", "histogram a") if row["bar"]},
            collections.Counter(1 << duration.bit_length() - 1 for duration in durations))

    def test_threads(self):
        self.assertEqual(
            {row["tid"]: row["busy_dur"] for row in self.query("t", "threads")},
            {tid: sum(1000 * span.dur for span in self.spans if span.tid == tid and not span.around)
             for tid in (1, 2, 3)})

    def test_last_events(self):
        events = sorted([(span.tid, span.ts, "begin", span.name) for span in self.spans]
                        + [(span.tid, span.ts + span.dur, "end", span.name) for span in self.spans]
                        + [(mark.tid, mark.ts, "mark", mark.name) for mark in self.marks])
        end = max(event[1] for event in events)
        self.assertEqual(
            [(row["tid"], end - row["before_end_dur"] / 1000, row["event"], row["name"])
             for row in self.query("t", "last_events")],
            [event for tid in (1, 2, 3) for event in [e for e in events if e[0] == tid][-20:]])


class Crash(SqlTest):
    def test_what_was_open_what_came_last_and_what_held_the_heap(self):
        self.script_trace("b main", "b load", "a 16 3000", "a 32 1000", "e", "f 16",
                          "b type\tx.ml", "m odd", "a 48 24", "k")

        def columns(name, *wanted):
            return [tuple(row[column] for column in wanted) for row in self.query("t", name)]

        self.assertEqual(columns("open", "ending", "name", "detail"),
                         [("died", "main", None), ("died", "type", "x.ml")])
        self.assertEqual(columns("last_events", "event", "name"),
                         [("begin", "main"), ("begin", "load"), ("end", "load"), ("begin", "type"),
                          ("mark", "odd")])
        self.assertEqual(columns("heap_peak", "path", "peak_bytes", "blocks", "percent"),
                         [("main > load", 4000, 2, 100)])
        self.assertEqual(columns("leaks", "path", "leaked_bytes"),
                         [("main > load", 1000), ("main > type", 24)])
        self.assertRegex(self.passtrace("sql", "t", "heap_peak").stdout, r" 3\.91 KiB +2 ")
        self.assertEqual(self.passtrace("sql", "t", "leaks").stderr.count("has no"), 0)
        self.assertIn("has no stacks", self.passtrace("sql", "t", "leak_functions").stderr)

    def test_what_was_not_recorded_is_not_taken_for_none(self):
        self.script_trace("m tick", "m tock")
        for name in ("leaks", "heap_peak"):
            self.assertIn("has no heap", self.passtrace("sql", "t", name).stderr)
        self.assertEqual([(row["busy_dur"], row["idle_dur"]) for row in self.query("t", "threads")],
                         [(None, None)])


@harness.skip_if_sanitized()
class Cookbook(SqlTest):
    def test_every_query_gives_rows(self):
        self.passtrace("record", "-o", "trace", "--", harness.BUILD / "examples/curry",
                       harness.ROOT / "examples/curry/programs/demo.curry")
        self.passtrace("import", "trace", "-o", "t")
        recipes = re.findall(r"^### (.*?)\n.*?^```sql\n(.*?)^```$", GUIDE, re.M | re.S)
        self.assertEqual(len(recipes), GUIDE.count("```sql"))
        named = [(name, name) for name in ("heap_peak_functions", "leak_functions", "gc_pauses")]
        answers = {question: self.query("t", sql) for question, sql in recipes + named}
        for question, rows in answers.items():
            self.assertTrue(rows, question)
        self.assertIn("tower", [row["detail"]
                                for row in answers["Which definition is slow to type?"]])
        self.assertEqual([row["name"] for row in answers["What was the slowest call inside of?"]],
                         ["curry", "compile", "typing"])
        self.assertEqual(answers["heap_peak_functions"][0]["function"], "add_block")
        pauses = [dur for (dur,) in self.rows("t", "SELECT dur FROM gc")]
        [row] = answers["gc_pauses"]
        self.assertEqual((row["pauses"], row["total_dur"], row["max_dur"]),
                         (len(pauses), sum(pauses), max(pauses)))
        main = self.query("t", "threads")[0]
        self.assertEqual(main["busy_dur"], self.value(
            "t", "SELECT sum(dur) FROM span WHERE depth = 1 AND name IN ('compile', 'run')"))
