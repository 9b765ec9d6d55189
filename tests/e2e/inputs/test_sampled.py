"""Other tools' samples. perf.txt is from a real run, and its figures are those of `perf report`.
node.cpuprofile is node's, and its figures are its own hit counts."""

import collections
import gzip
import json
import re
import unittest

import harness

FIXTURES = harness.ROOT / "tests/fixtures/sampled"
PUBLIC = harness.ROOT.parent / "shared/public"
SELF = "SELECT function, self_samples FROM function_time WHERE self_samples > 0"
TOTALS = "SELECT sum(self_samples) AS n, sum(self_cpu_dur) AS cpu FROM function_time"
KINDS = "SELECT kind, count FROM diagnostic ORDER BY kind"
MS = 1_000_000


def varint(number):
    number &= 2**64 - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    return b"".join(varint(number << 3) + varint(value) if isinstance(value, int)
                    else varint(number << 3 | 2) + varint(len(value)) + value
                    for number, value in fields)


def pprof(types, samples):
    """Location 1 is main, 2 is leaf inlined into work, and 3 has only an address."""
    strings = ["", "main", "_Z4workv", "leaf", "a.cc", "/lib/libz.so", *sum(types, ())]
    return message(
        *((1, message((1, strings.index(name)), (2, strings.index(unit)))) for name, unit in types),
        *((2, message(*((1, at) for at in stack), (2, b"".join(map(varint, values)))))
          for stack, values in samples),
        (3, message((1, 1), (2, 0x1000), (5, 5))),
        (4, message((1, 1), (4, message((1, 1), (2, 10))))),
        (4, message((1, 2), (4, message((1, 3), (2, 30))), (4, message((1, 2), (2, 20))))),
        (4, message((1, 3), (2, 1), (3, 0x1234))),
        *((5, message((1, n), (2, n), (4, 4))) for n in (1, 2, 3)),
        *((6, text.encode()) for text in strings))


class Case(harness.TestCase):
    def write(self, data):
        path = self.tmp / "input"
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return path

    def selves(self, source):
        return dict(self.rows(source, SELF))


class Folded(Case):
    def test_counts_without_times(self):
        rows = self.rows(FIXTURES / "stacks.txt",
                         "SELECT function, samples, self_samples, cpu_dur FROM function_time")
        self.assertCountEqual(rows, [("main", 23, 0, None), ("parse", 17, 3, None),
                                     ("lex", 14, 14, None), ("emit(int)", 5, 5, None),
                                     ("main.coldStart", 1, 0, None), ("f", 1, 1, None)])

    def test_a_bad_row_is_reported_and_the_rest_kept(self):
        path = self.write("# note\r\na;b 2\r\noops\r\na;c d 3\r\n")
        self.assertEqual(self.selves(path), {"b": 2, "c d": 3})
        self.assertIn("line 3", self.passtrace("sql", path, SELF).stderr)

    def test_a_long_stack(self):
        path = self.write(";".join(f"{'f' * 500}{n}" for n in range(400)) + ";leaf 7\n")
        self.assertEqual(self.selves(path), {"leaf": 7})

    def test_other_text_is_not_taken(self):
        for text in ("exit 1\nstep 2\n", "x = 1; y = 2\nz = 3; w = 4\n", "make: error:\n"):
            self.passtrace("sql", self.write(text), SELF, status=2)

    def test_exports_read_back(self):
        source = self.write("main;a\\x3bb;step\\x202 4\nmain;c 3\n")
        for kind in ("folded", "pprof"):
            self.passtrace("export", "--to", kind, "--by", "stack", source, "-o", f"as-{kind}")
            self.assertEqual(self.selves(f"as-{kind}"), {"step 2": 4, "c": 3})
        self.assertEqual(self.rows(FIXTURES / "exported.pb", TOTALS), [(21, 84 * MS)])


class Perf(Case):
    def test_a_real_run(self):
        path = FIXTURES / "perf.txt"
        self.assertEqual(self.selves(path), {"work::hot(int)": 14, "work::cold(int)": 7})
        self.assertEqual(self.rows(path, TOTALS), [(21, 84 * MS)])
        self.assertEqual(self.rows(path, "SELECT name, cpu_dur FROM thread ORDER BY tid"),
                         [("my app", 56 * MS), ("side worker 2", 28 * MS)])
        self.assertEqual(self.rows(path, "SELECT file, line FROM line_time WHERE self_samples > 0"
                                         " ORDER BY line"), [("w.cc", 3), ("w.cc", 4)])
        self.assertEqual(self.rows(path, KINDS), [("other_events", 1)])
        self.assertRegex(self.passtrace("sql", path, SELF).stderr,
                         "read 21 samples of cpu-clock.* left out 1 of page-faults")

    def test_any_field_may_be_missing(self):
        stack = f"\n\t{'4005b1':>16} f(a b)+0x1f (/my lib (deleted))\n\t{'400':>16} main (/a)\n\n"
        headings = {
            "a 2  7/8  [001] 5.000000001:        250 cpu-clock: ": ("a 2", 8, 5 * 10**9 + 1, 250),
            "dd    12 cycles: ": ("dd", 12, None, None),
            "tmux: server    12        250 task-clock:u: ": ("tmux: server", 12, None, 250),
            "pool 2     5.500000: ": ("pool 2", None, 5500 * MS, None),
            "cc1    12 ": ("cc1", 12, None, None),
            "sh    12 [000] 1.000000: sched:sched_switch: a=1 ==> b": ("sh", 12, 1000 * MS, None),
            "": (None, None, None, None),
        }
        for heading, row in headings.items():
            with self.subTest(heading):
                path = self.write((heading + stack) * 2)
                self.assertEqual(self.selves(path), {"f(a b)": 2})
                self.assertEqual(self.rows(path, "SELECT name, tid, ts, s.dur FROM sample s"
                                                 " JOIN thread USING (utid)"), [row] * 2)

    def test_samples_without_stacks(self):
        heading = "              dd    12     1.000000:         30 page-faults: "
        path = self.write(f"{heading}  4005b1 f (/a)\n{heading}  4005b1 [unknown] (/lib/z.so)\n"
                          f"{heading}\n")
        self.assertEqual(self.selves(path), {"f": 30, "[z.so]": 30, "(unknown)": 30})
        self.assertEqual(self.rows(path, TOTALS), [(90, None)])


class Pprof(Case):
    CPU = [("samples", "count"), ("cpu", "microseconds")]

    def test_cpu(self):
        data = pprof(self.CPU, [([2, 1], [3, 30]), ([3, 1], [1, 10]), ([1], [-1, -10])])
        for saved in (data, gzip.compress(data)):
            path = self.write(saved)
            self.assertCountEqual(
                self.rows(path, "SELECT function, line, samples, self_cpu_dur FROM line_time"),
                [("main", 10, 4, 0), ("work()", 20, 3, 0), ("leaf", 30, 3, 30_000),
                 ("libz.so+0x234", None, 1, 10_000)])
            self.assertEqual(self.rows(path, KINDS), [("negative_samples", 1)])

    def test_heap(self):
        types = [("alloc_objects", "count"), ("alloc_space", "bytes"), ("inuse_objects", "count"),
                 ("inuse_space", "bytes")]
        path = self.write(pprof(types, [([2, 1], [5, 500, 2, 200]), ([1], [1, 64, 0, 0])]))
        self.assertCountEqual(
            self.rows(path, "SELECT function, alloc_count, alloc_bytes, total_leaked_bytes"
                            " FROM function_alloc"),
            [("main", 6, 564, 200), ("work()", 5, 500, 200), ("leaf", 5, 500, 200)])

    def test_types_are_not_added(self):
        path = self.write(pprof([("cycles", "count"), ("misses", "count")], [([1], [100, 7])]))
        self.assertEqual(self.rows(path, TOTALS), [(7, None)])
        self.assertIn("read misses as samples; left out cycles",
                      self.passtrace("sql", path, SELF).stderr)

    def test_damage_is_named(self):
        for data in (pprof(self.CPU, [([9], [1, 1])]), pprof(self.CPU, [([1], [1, 1])])[:-3]):
            said = self.run_command("sh", "-c", '"$@" 2>&1 || true', "sh", harness.PASSTRACE, "sql",
                                    self.write(data), SELF).stdout
            self.assertRegex(said, r"input: byte \d+ of the profile: ")


def node(number, name, **more):
    return {"id": number, "callFrame": {"functionName": name, "url": "a.js", "lineNumber": 4},
            **more}


class V8(Case):
    def test_a_real_run(self):
        profile = json.loads((FIXTURES / "node.cpuprofile").read_text())
        hits = sum(n["hitCount"] for n in profile["nodes"]
                   if n["callFrame"]["functionName"] == "hot")
        self.assertEqual(self.selves(FIXTURES / "node.cpuprofile")["hot"], hits)
        length = profile["endTime"] - profile["startTime"] - profile["timeDeltas"][0]
        self.assertEqual(self.rows(FIXTURES / "node.cpuprofile", TOTALS),
                         [(len(profile["samples"]), length * 1000)])

    def test_a_sample_lasts_until_the_next_and_idling_is_a_wait(self):
        path = self.write(json.dumps({
            "nodes": [node(1, "(root)", children=[2, 3]), node(2, ""), node(3, "(idle)")],
            "startTime": 100, "endTime": 200, "samples": [2, 3, 2], "timeDeltas": [10, 20, 30]}))
        self.assertCountEqual(
            self.rows(path, "SELECT function, cpu_dur, wait_dur FROM function_time"),
            [("(anonymous a.js:5)", 60_000, 0), ("(idle)", 0, 30_000)])

    def test_hit_counts_alone_and_a_circle(self):
        path = self.write(json.dumps({"nodes": [node(1, "f", children=[2], hitCount=2),
                                                node(2, "g", children=[1], hitCount=3)]}))
        self.assertEqual(self.rows(path, TOTALS), [(5, None)])

    def test_chunks_lie_in_the_spans_of_the_sampled_thread(self):
        def event(name, number, tid, ts, **data):
            return {"ph": "P", "name": name, "id": number, "pid": 1, "tid": tid, "ts": ts,
                    "args": {"data": data}}

        nodes = [node(1, "(root)"), node(2, "f", parent=1), node(3, "g", parent=2)]
        path = self.write(json.dumps([
            event("ProfileChunk", 1, 9, 900, cpuProfile={"samples": [3]}, timeDeltas=[30],
                  endTime=200),
            {"ph": "X", "name": "task", "pid": 1, "tid": 2, "ts": 130, "dur": 20},
            event("Profile", 1, 2, 100, startTime=100),
            event("ProfileChunk", 1, 9, 800, cpuProfile={"nodes": nodes, "samples": [2, 3]},
                  timeDeltas=[10, 20]),
            event("Profile", 2, 2, 101, startTime=101),
            event("ProfileChunk", 2, 8, 800, cpuProfile={"nodes": nodes, "samples": [2]},
                  timeDeltas=[15]),
            event("ProfileChunk", 3, 8, 800, cpuProfile={"samples": [2]}, timeDeltas=[15])]))
        self.assertEqual(
            self.rows(path, "SELECT tid, ts, s.dur, span_id IS NOT NULL AS inside FROM sample s"
                            " JOIN thread USING (utid) ORDER BY ts"),
            [(2, 110_000, 20_000, 0), (2, 130_000, 30_000, 1), (2, 160_000, 40_000, 0)])
        self.assertEqual(self.selves(path), {"f": 1, "g": 2})
        self.assertEqual(self.rows(path, KINDS), [("invalid_sample", 1), ("second_profile", 1)])

    def test_stack_frames(self):
        path = self.write(json.dumps({
            "samples": [{"ts": "5", "tid": "2", "name": "cycles", "sf": 2, "weight": "3"},
                        {"ts": 6, "tid": 2, "name": "misses", "sf": 2},
                        {"ts": 50, "tid": 2, "name": "cycles", "sf": "1"}],
            "traceEvents": [{"ph": "X", "name": "task", "pid": 7, "tid": 2, "ts": 0, "dur": 9},
                            {"ph": "P", "name": "cycles", "pid": 7, "tid": 2, "ts": 7, "sf": 2}],
            "stackFrames": {"2": {"name": "render", "parent": "1"}, "1": {"name": "main"}}}))
        self.assertEqual(self.selves(path), {"render": 4, "main": 1})
        self.assertEqual(self.rows(path, "SELECT samples, dur, span_id IS NOT NULL AS inside"
                                         " FROM sample ORDER BY ts"),
                         [(3, None, 1), (1, None, 1), (1, None, 0)])
        self.assertEqual(self.rows(path, KINDS), [("other_events", 1), ("untimed_samples", 3)])


@unittest.skipUnless((PUBLIC / "FlameGraph").is_dir(), "needs other projects' sample files")
class Public(Case):
    def test_perf_script(self):
        paths = [*PUBLIC.glob("FlameGraph/*[0-9].txt"),
                 *PUBLIC.glob("speedscope-samples/*perf.txt")]
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                events = re.findall(r"^[^#\s].* (\S+): *$", path.read_text(), re.M)
                self.assertEqual(self.value(path, "SELECT count(*) FROM sample"),
                                 collections.Counter(events)[events[0]])

    def test_folded(self):
        for path in [*PUBLIC.glob("FlameGraph/*-all.txt"),
                     *PUBLIC.glob("speedscope-samples/stackcollapse*")]:
            with self.subTest(path.name):
                counts = re.findall(r" (\d+)$", path.read_text(), re.M)
                self.assertEqual(self.rows(path, TOTALS), [(sum(map(int, counts)), None)])

    def test_weights_are_those_of_flamegraph(self):
        for name in ("perf-cycles-instructions-01", "perf-funcab-cmd-01", "perf-java-faults-01"):
            self.assertEqual(self.rows(PUBLIC / f"FlameGraph/{name}.txt", TOTALS),
                             self.rows(PUBLIC / f"FlameGraph/{name}-collapsed-all.txt", TOTALS))

    def test_cpuprofile(self):
        for path in PUBLIC.glob("speedscope-samples/*.cpuprofile"):
            self.assertEqual(self.selves(path), {"d": 28, "(anonymous)": 1})
