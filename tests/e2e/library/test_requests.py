"""Arguments, requests, links and fibers, from the calls to the views and the Chrome export."""

import itertools
import random
from collections import defaultdict
from dataclasses import dataclass, field

import harness
import plain_decoder as plain
import plain_requests
import test_format_rules as crafted
from plain_encoder import chunk, part, record, record_head

SCRIPT = harness.program("request_script")
TREE = """SELECT s.name, p.name AS parent, s.unfinished, s.inexact
          FROM span s LEFT JOIN span p ON p.id = s.parent_id WHERE s.kind != 'thread'"""
ARGS = """SELECT name, substr(key, 6) AS key, coalesce(int_value, real_value, string_value) AS value
          FROM span JOIN args USING (arg_set_id)"""
FLOWS = """SELECT a.name AS out, b.name FROM flow
           JOIN span a ON a.id = slice_out JOIN span b ON b.id = slice_in"""
PROBLEMS = "SELECT kind, count FROM diagnostic"


def lines(script):
    return "".join(step.strip() + "\n" for step in script.split(";"))


class Case(harness.TestCase):
    def play(self, script, **env):
        """Records the steps between semicolons to "t". Returns the words that they print."""
        return self.run_command(
            SCRIPT, input=lines(script), status=-9 if script.endswith("kill") else 0,
            env={"PASSTRACE_FILE": "t", "PASSTRACE_ON_FULL": "block", **env}).stdout.split()

    def expect(self, sql, rows, source="t"):
        self.assertCountEqual(self.rows(source, sql), rows)


@dataclass
class Span:
    name: str
    parent: str | None = None
    allocated: int = 0
    args: dict = field(default_factory=dict)
    linked: list = field(default_factory=list)  # a request's spans
    is_open: bool = True


class Model:
    """Makes random calls, and keeps what they should come to. Each span has its own name."""

    def __init__(self, seed, steps):
        self.random = random.Random(seed)
        self.script, self.calls, self.depths = ["start"], defaultdict(list), []
        self.thread, self.running = 0, defaultdict(int)
        self.stacks, self.spans, self.requests = defaultdict(list), [], {}
        for _ in range(steps):
            self.random.choice([self.begin, self.end, self.end, self.argument, self.allocate,
                                self.request, self.link, self.switch, self.hand_over])()
            self.script.append("depth")
            self.depths.append(str(len(self.stack())))
        for request in self.requests.values():
            self.take_arguments(request)

    def call(self, *words):
        self.script.append(" ".join(map(str, words)))
        self.calls[self.thread].append(words)

    def stack(self):
        return self.stacks[self.running[self.thread] or f"thread {self.thread}"]

    def innermost(self):
        stack = self.stack() or self.stacks[f"thread {self.thread}"]
        return stack[-1] if stack else None

    def new_span(self, **more):
        self.spans.append(Span(f"s{len(self.spans)}", **more))
        return self.spans[-1]

    def begin(self):
        self.stack().append(self.new_span(parent=self.stack()[-1].name if self.stack() else None))
        self.call("begin", self.stack()[-1].name)

    def end(self):
        if self.stack():
            self.call("end")
            span = self.stack().pop()
            span.is_open = False
            for request in self.requests.values():
                if span in request.linked:
                    request.args = span.args | request.args

    def argument(self):
        if span := self.innermost():
            kind, value = self.random.choice([("int", self.random.randrange(-2**63, 2**63)),
                                              ("real", self.random.randrange(99) / 8),
                                              ("text", "é'" * self.random.randrange(1, 9))])
            # Two open spans of a request never share a key, as either might give it first.
            key = f"{span.name}.{self.random.randrange(2)}"
            span.args[key] = value
            self.call(kind, key, value)

    def allocate(self):
        if span := self.innermost():
            span.allocated += len(self.script)
            self.script.append(f"alloc {len(self.script)}")

    def join(self, request):
        if (span := self.innermost()) and span not in request.linked:
            request.linked.append(span)

    def take_arguments(self, request):
        for span in request.linked:
            request.args = span.args | request.args

    def request(self):
        number = self.random.choice([0, 1, 2, 3, 2**63 - 1])
        if request := self.requests.pop(number, None):
            self.call("close", number)
            self.join(request)
            self.take_arguments(request)
            request.is_open = False
        else:
            self.requests[number] = self.new_span(args={"id": number})
            self.call("open", number, self.requests[number].name)
            self.join(self.requests[number])

    def link(self):
        if self.requests:
            number = self.random.choice(list(self.requests))
            self.call("link", number)
            self.join(self.requests[number])

    def switch(self):
        fiber = self.random.choice([0, 1, 2, 3, 4, 5, 2**64 - 1])
        if fiber == 0 or fiber not in self.running.values():
            self.script.append(f"fiber {fiber}")
            self.calls[self.thread] += [("fiber", 0)] * (self.running[self.thread] != 0)
            self.calls[self.thread] += [("fiber", fiber)] * (fiber != 0)
            self.running[self.thread] = fiber

    def hand_over(self):
        """An argument has the time of its thread's event before, so the mark orders it."""
        self.thread = self.random.randrange(4)
        self.script += [f"thread {self.thread}", "mark turn"]


class RandomCalls(Case):
    def check(self, model):
        self.passtrace("import", "t", "-o", "db")
        spans = model.spans
        self.expect(TREE, [(s.name, s.parent, s.is_open, 0) for s in spans], "db")
        self.expect("SELECT name, self_alloc_bytes FROM span WHERE self_alloc_bytes",
                    [(s.name, s.allocated) for s in spans if s.allocated], "db")
        self.expect(ARGS, [(s.name, *item) for s in spans for item in s.args.items()], "db")
        self.expect("SELECT r.name AS request, s.name FROM request r JOIN request_span"
                    " ON request = r.id JOIN span s ON s.id = span_id",
                    [(r.name, s.name) for r in spans for s in r.linked], "db")
        self.expect(FLOWS, [(a.name, b.name) for r in spans
                            for a, b in itertools.pairwise(r.linked)], "db")
        self.expect(PROBLEMS, [], "db")
        self.assertCountEqual(
            [list(plain_requests.calls(each))
             for each in plain.decode(self.tmp / "t").threads.values()], model.calls.values())

    def test_up_to_a_kill(self):
        model = Model(1, 3000)
        self.assertEqual(self.play(";".join(model.script) + "; kill"), model.depths)
        self.check(model)

    def test_without_the_cycle_counter(self):
        model = Model(2, 1000)
        self.assertEqual(self.play(";".join(model.script), PASSTRACE_CLOCK="monotonic"),
                         model.depths)
        self.check(model)


class Arguments(Case):
    def test_on_details_passes_and_tasks(self):
        self.play("start; int early 1; pass p; task_create; int n 1; text n two; text none;"
                  "thread 1; task; real r 0.5; begin read a.c; int bytes 9; end; task_end;"
                  "thread 0; pass_end")
        self.expect(ARGS, [("p", "n", "two"), ("p", "none", None), ("task", "r", 0.5),
                           ("read", "detail", "a.c"), ("read", "bytes", 9)])
        self.expect(PROBLEMS, [("argument_outside_span", 1)])

    def test_a_key_may_be_set_often_but_keys_are_limited(self):
        self.play("start; begin s;" + "".join(f"int k{n % 300} {n};" for n in range(900)) + "end")
        self.expect(ARGS, [("s", f"k{n}", 600 + n) for n in range(256)])
        self.expect(PROBLEMS, [("too_many_keys", 3 * 44)])


class Requests(Case):
    HANDED_ON = ("start; begin accept /a; open 7 GET; int fd 3; end; thread 1; fiber 1; begin work;"
                 "link 7; int fd 4; text user ann; end; thread 2; begin reply; close 7; end")

    def test_threads_and_first_values(self):
        self.play(self.HANDED_ON)
        self.expect(ARGS + " WHERE name = 'GET'", [("GET", "id", 7), ("GET", "detail", "/a"),
                                                   ("GET", "fd", 3), ("GET", "user", "ann")])
        self.expect("SELECT request_id, begin_utid, end_utid FROM request", [(7, 1, 3)])

    def test_arrows_in_the_chrome_export(self):
        self.play(self.HANDED_ON)
        result = self.passtrace("export", "t", "--to", "chrome", "-o", "t.json")
        self.assertNotIn("left out", result.stderr)
        self.expect(FLOWS, [("accept", "work"), ("work", "reply")], "t.json")
        self.expect(ARGS, self.rows("t", ARGS), "t.json")

    @harness.skip_if_sanitized()
    def test_a_static_copy_forwards_to_the_preload(self):
        self.passtrace("record", "-o", "t", "--", harness.program("request_script-static"),
                       input=lines(self.HANDED_ON))
        self.expect(FLOWS, [("accept", "work"), ("work", "reply")])
        self.expect(ARGS + " WHERE name = 'work'", [("work", "fd", 4), ("work", "user", "ann")])
        self.expect("SELECT name, depth FROM span WHERE name = 'work'", [("work", 0)])

    @harness.skip_if_sanitized()
    def test_a_report_shows_them_without_any_span(self):
        self.passtrace("record", "-o", "t", "--", SCRIPT,
                       input=lines("open 1 GET; spin 30; close 1"))
        self.assertRegex(self.passtrace("report", "t").stdout, r" GET\n")

    def test_a_report_names_what_was_open_at_a_kill(self):
        self.play("start; open 1 GET; sleep 5; open 2 PUT; open 3 GET; open 4 DONE; close 4;"
                  "fiber 1; begin query; fiber 0; begin loop; kill")
        self.assertRegex(self.passtrace("report", "t").stdout,
                         r"(?s)with 5 spans open.*innermost last:\n[^\n]* loop\n"
                         r"  requests, [^\n]*\n[^\n]* 2 open  GET\n[^\n]* 1 open  PUT\n"
                         r"  fibers, [^\n]*\n[^\n]* 1 open  query\n\n")

    def test_a_task_flows_from_its_pass_through_its_runs(self):
        self.play("start; pass p; task_create; pass_end; thread 1; task; task_end; thread 2; task;"
                  "task_end")
        self.expect("SELECT a.utid AS out, b.utid FROM flow JOIN span a ON a.id = slice_out"
                    " JOIN span b ON b.id = slice_in", [(1, 2), (2, 3)])

    def test_mistakes_are_counted(self):
        self.play("start; close 1; link 1; link 2; open 3 first; open 3 second; close 3; close 3")
        self.expect(TREE, [("first", None, 0, 1), ("second", None, 0, 0)])
        self.expect(PROBLEMS, [("unmatched_async_end", 2), ("unmatched_link", 2),
                               ("reused_request_id", 1)])

    def test_tracks_are_used_again(self):
        self.play("start;" + "".join(f"fiber {n + 1}; begin s; open {n + 2} r; close {n}; end;"
                                     for n in range(5000)) + "stop")
        self.expect("SELECT name, count(*) FROM process_track GROUP BY 1",
                    [("requests", 3), ("fibers", 1)])

    def test_an_import_may_keep_only_the_slow(self):
        self.play("start; begin a; open 1 slow; int n 1; end; sleep 40; begin b; close 1; end")
        self.passtrace("import", "t", "-o", "slow.db", "--min-dur", "30ms")
        self.expect(ARGS + " WHERE name = 'slow'", [("slow", "id", 1), ("slow", "n", 1)], "slow.db")
        self.passtrace("import", "t", "-o", "none.db", "--min-dur", "100s")
        self.expect("SELECT name FROM span", [], "none.db")

    def test_an_end_stamped_with_its_begin_or_just_before(self):
        def lane(number, kind, tick):
            return crafted.events(
                1, [plain.RECORD] * 2, state=b"\0\0", references=b"\0\1", lane=number,
                values=record_head(plain.THREAD, number + 1, 42) + record_head(kind, 7),
                sequence=number + 1, first_tick=tick, last_tick=tick + 2)

        for lag, problems in (0, []), (50, []), (500, [("unmatched_async_end", 1)]):
            with self.subTest(lag):
                (self.tmp / "t").write_bytes(
                    chunk([part(1, crafted.PROCESS)]) + lane(0, plain_requests.ASYNC_END, 200)
                    + lane(1, plain_requests.ASYNC_BEGIN, 200 + lag)
                    + chunk([part(1, record(plain.ENDING, 9000, 2, 0))], sequence=3))
                self.expect("SELECT unfinished FROM request", [(len(problems),)])
                self.expect(PROBLEMS, problems)


class Rotation(Case):
    def test_a_request_keeps_its_true_start(self):
        """The ids of the short ones are used again, and end on a thread whose lane lags."""
        short = "".join(f"open {n} short; thread 1; close {n}; thread 0; flood 4000;"
                        for n in [1, 2, 3] * 15)
        self.play("start; open 7 hung; open 8 slow; sleep 50;" + short + "thread 2; close 8; kill",
                  PASSTRACE_MAX_SIZE="1M", PASSTRACE_RING_SIZE="64K")
        self.expect("SELECT kind FROM diagnostic", [("rotated",)])
        self.expect("SELECT r.name, unfinished, window_start_ts - ts > 50e6 FROM request r"
                    " JOIN process USING (upid) WHERE unfinished OR r.name != 'short'",
                    [("hung", 1, 1), ("slow", 0, 1)])

    def test_between_two_snapshots(self):
        self.play("start; open 1 lasts; open 2 ends unseen; snapshot a.passtrace; close 2;"
                  "open 3 begins unseen; flood 200000; close 1; close 3; snapshot b.passtrace",
                  PASSTRACE_MAX_SIZE="1M")
        self.passtrace("import", "a.passtrace", "b.passtrace", "-o", "db")
        self.expect(TREE + " AND s.name != 'flood'", [
            ("lasts", None, 0, 0), ("ends unseen", None, 0, 1),
            ("begins unseen", None, 0, 0)], "db")

    def test_a_running_fiber_keeps_its_spans(self):
        self.play("start; fiber 1; begin parked; fiber 2; begin running; flood 200000; fiber 1;"
                  "begin inner; end; end; fiber 2; end", PASSTRACE_MAX_SIZE="1M")
        self.expect(TREE + " AND s.name != 'flood'",
                    [("running", None, 0, 0), ("(lost)", None, 0, 1), ("inner", "(lost)", 0, 0)])


class Fibers(Case):
    def test_ends_and_unwinding_stop_at_the_fiber(self):
        self.play("start; pass loop; fiber 1; end; pass_end; begin a; begin b; unwind 0; begin c;"
                  "end; fiber 0; begin d; pass_end")
        self.expect(TREE, [("loop", None, 0, 0), ("a", None, 0, 0), ("b", "a", 0, 0),
                           ("c", None, 0, 0), ("d", "loop", 0, 0)])
        self.expect(PROBLEMS, [("unmatched_end", 2)])

    def test_a_selection_counts_their_allocations(self):
        self.play("start; begin a; alloc 1; fiber 1; begin a; alloc 20; end; begin b; alloc 300")
        self.assertIn("21 B in 2 allocations", self.passtrace("report", "t", "--in", "a").stdout)

    def test_a_thread_s_selection_says_that_it_leaves_them_out(self):
        self.play("start; begin own; fiber 1; begin lent; end; fiber 0; end")
        tid = str(self.value("t", "SELECT tid FROM thread"))
        for thread, shown, hidden in (tid, "own", "lent"), ("fibers", "lent", "own"):
            result = self.passtrace("top", "t", "--thread", thread)
            self.assertIn(shown, result.stdout)
            self.assertNotIn(hidden, result.stdout)
            self.assertEqual("--thread fibers" in result.stderr, thread == tid)

    def test_the_longest_suspended_gives_way_at_the_limit(self):
        self.play("start; fiber 1; begin oldest; fiber 2; begin next;"
                  + "".join(f"fiber {n + 3}; begin s;" for n in range(99_999)) + "fiber 0; stop")
        self.expect("SELECT name, count(*) FROM unfinished_span GROUP BY 1 UNION ALL " + PROBLEMS,
                    [("next", 1), ("s", 99_999), ("too_many_fibers", 1)])

    PASSES = ("fiber 1; pass a; alloc 3000000; spin 10; fiber 2; pass b; alloc 5000000; spin 60;"
              "thread 1; fiber 1; pass inner; pass_end; alloc 1000000; spin 10; pass_end;"
              "thread 0; pass_end; print")

    def test_a_pass_measures_its_own_runs(self):
        self.play("start;" + self.PASSES)
        passes = {row["name"]: row for row in self.query("t", "SELECT * FROM pass")}
        self.assertEqual([passes[name]["alloc_bytes"] for name in "ab"], [4000000, 5000000])
        self.assertEqual(passes["inner"]["parent_id"], passes["a"]["id"])
        self.assertTrue(19e6 < passes["a"]["cpu_dur"] < 60e6, passes["a"])

    def test_passes_without_a_trace(self):
        printed = self.play(self.PASSES)
        # 4,000,000 and 5,000,000 bytes, in OCaml's manner.
        self.assertEqual([printed[printed.index(name) - 1] for name in "ab"], ["3.81MB", "4.76MB"])

    def test_spans_from_before_the_recording(self):
        self.assertEqual(self.play("start; fiber 1; begin old; fiber 2; stop; start; fiber 1;"
                                   "depth; begin new; end; end; depth"), ["1", "0"])
        [second] = set(self.tmp.glob("t*")) - {self.tmp / "t"}
        self.expect(TREE, [("new", None, 0, 0)], second)
        self.expect(PROBLEMS, [], second)

    @harness.skip_if_sanitized()
    def test_samples_waits_counts_and_marks(self):
        self.passtrace("record", "-o", "t", "--waits", "5ms", "--", SCRIPT, input=lines(
            "fiber 1; begin sleeper; fiber 2; begin spinner; spin 60; count n; fiber 1; sleep 20;"
            "mark m; end; fiber 2; end"))
        self.expect("SELECT DISTINCT name FROM sample JOIN span ON id = span_id"
                    " WHERE reason LIKE '%sleep'", [("sleeper",)])
        self.expect("SELECT name FROM sample JOIN span ON id = span_id WHERE state = 'running'"
                    " GROUP BY 1 ORDER BY count(*) DESC LIMIT 1", [("spinner",)])
        self.expect("SELECT span_name, value FROM span_counter", [("spinner", 1)])
        self.expect("SELECT s.name FROM mark m JOIN span s ON s.id = m.span_id", [("sleeper",)])

    def test_no_span_has_a_wrong_parent_after_losses(self):
        model = Model(3, 4000)
        script = "".join(f"{step}; flood {n % 7 * 400 * (n % 97 == 0)};"
                         for n, step in enumerate(model.script))
        self.assertEqual(self.play(script + "stop", PASSTRACE_ON_FULL="drop",
                                   PASSTRACE_RING_SIZE="64K"), model.depths)
        parents = {span.name: span.parent for span in model.spans}
        for name, parent, *_ in self.rows("t", TREE + " AND s.name LIKE 's%'"):
            self.assertIn(parent, (parents[name], "(lost)"), name)
