"""A tool's profile beside a recording of its process, and rustc's self-profile."""

import gzip
import json
import random
import re
import shutil
import unittest

import harness
from crafted_profiles import EPOCH, recording, self_profile, span, time_trace

SECOND = 10**6
T = 100 * SECOND
LIFE = (T, T + 10000)


def allocations(*pairs):
    return [(T + time, "alloc", size) for time, size in pairs]


def include(header, start, end):
    """As clang 19 writes it."""
    common = {"name": "Source", "cat": "Source", "id": 0}
    return [{"ph": "b", "ts": start, "args": {"detail": header}, **common},
            {"ph": "e", "ts": end, **common}]


class JoinCase(harness.TestCase):
    def put(self, **files):
        (self.tmp / "t").mkdir(exist_ok=True)
        for name, data in files.items():
            (self.tmp / "t" / name).write_bytes(data)

    def spans(self, columns="alloc_bytes", where="depth > 0"):
        """Name, depth, start and end in microseconds after T, and the columns."""
        return self.rows("t", f"SELECT name, depth, ts / 1000 - {T} AS start,"
                              f" (ts + dur) / 1000 - {T} AS stop, {columns}"
                              f" FROM span WHERE {where} ORDER BY ts, depth")

    def diagnostics(self):
        return [kind for kind, in self.rows("t", "SELECT kind FROM diagnostic ORDER BY kind")]


class Chrome(JoinCase):
    def test_allocations_fall_into_the_passes_and_time_counts_once(self):
        total = span("Total Frontend", 0, 3000, tid=43, args={"count": 1, "avg ms": 3})
        profile = time_trace(42, EPOCH + T + 1000, [
            span("Source", 500, 1500, "a.h"), span("Frontend", 0, 3000),
            span("Backend", 3000, 8000), total])
        self.put(a=gzip.compress(profile), z=recording(42, LIFE, allocations(
            (900, 1), (1200, 2), (2000, 4), (2600, 8), (4000, 16), (9500, 32))))
        self.assertEqual(self.spans(where="1"), [
            ("cc", 0, 0, 10000, 63), ("Frontend", 1, 1000, 4000, 14),
            ("Source", 2, 1500, 2500, 4), ("Backend", 1, 4000, 9000, 16)])
        self.assertEqual(self.rows("t", "SELECT pid, tid FROM thread JOIN process USING (upid)"),
                         [(42, 42)])
        self.assertEqual(self.rows("t", "SELECT name, calls, dur FROM stated_total"),
                         [("Frontend", 1, 3000000)])
        self.assertEqual(self.diagnostics(), [])

    def test_separate_inputs_join_in_either_order(self):
        self.put(r=recording(42, LIFE, allocations((500, 7))))
        (self.tmp / "p").write_bytes(time_trace(42, EPOCH + T, [span("a", 100, 900)]))
        for inputs in (["t", "p"], ["p", "t/r"]):
            self.passtrace("import", "--replace", *inputs, "-o", "db")
            self.assertEqual(self.value("db", "SELECT alloc_bytes FROM span WHERE name = 'a'"), 7)

    def test_a_pid_is_told_apart_by_time(self):
        """One is executed by the first, and one has the pid much later."""
        self.put(a=recording(42, (T - 5000, T - 10), program="sh"), b=recording(42, LIFE),
                 c=recording(42, (2 * T, 2 * T + 10000), program="later"),
                 p=time_trace(42, EPOCH + T + 5, [span("first", 0, 900)]),
                 q=time_trace(42, EPOCH + 2 * T, [span("second", 0, 900)]),
                 r=time_trace(42, EPOCH + 3 * T, [span("alone", 0, 900)]))
        self.assertEqual(self.rows("t", "SELECT s.name, p.name AS root FROM span s LEFT JOIN span p"
                                        " ON p.id = s.parent_id WHERE s.dur = 900000 ORDER BY 1"),
                         [("alone", None), ("first", "cc"), ("second", "later")])

    def test_the_wall_clock_may_step_and_be_read_late(self):
        step = EPOCH + SECOND // 2
        beats = [(T + 1000, step + T + 1000 + 300), (T + 7000, step + T + 7000)]
        self.put(r=recording(42, (T, T + SECOND), beats=beats),
                 p=time_trace(42, step + T + 2000, [span("a", 0, 900)]))
        self.assertEqual(self.spans(), [("a", 1, 2000, 2900, 0)])

    def test_monotonic_times_and_thread_zero_as_from_cmake(self):
        self.put(r=recording(42, LIFE, allocations((500, 7))), p=time_trace(42, None, [
            {"ph": "B", "name": "a", "ts": T + 100, "tid": 0},
            {"ph": "E", "ts": T + 900, "tid": 0}]))
        self.assertEqual(self.spans(), [("a", 1, 100, 900, 7)])

    def test_threads_go_by_tid_and_one_that_was_not_recorded_is_added(self):
        worker = (44, "worker", (T + 2000, T + 6000), allocations((3000, 5)))
        self.put(r=recording(42, LIFE, allocations((3000, 9)), others=[worker]),
                 p=time_trace(42, EPOCH + T, [span("a", 2500, 4000, tid=44),
                                              span("b", 2500, 4000, tid=45)]))
        self.assertEqual(self.rows("t", "SELECT s.name, tid, upid, s.alloc_bytes FROM span s JOIN"
                                        " thread USING (utid) WHERE dur = 1500000 ORDER BY 1"),
                         [("a", 44, 1, 5), ("b", 45, 1, 0)])

    def test_the_program_s_own_spans_stay_as_they_are(self):
        own = [(T + 1000, "begin", "one"), (T + 2000, "end"),
               (T + 4000, "begin", "two"), (T + 7000, "end")]
        self.put(r=recording(42, LIFE, own), p=time_trace(42, EPOCH + T, [
            span("around", 500, 9000), span("inside", 1100, 1200), span("split", 1500, 2500),
            span("longer", 3000, 5000)]))
        self.assertEqual(self.spans("inexact"), [
            ("around", 1, 500, 9000, 0), ("one", 2, 1000, 2000, 0), ("inside", 3, 1100, 1200, 0),
            ("split", 3, 1500, 2000, 1), ("split", 2, 2000, 2500, 1),
            ("longer", 2, 3000, 7000, 1), ("two", 3, 4000, 7000, 0)])
        self.assertEqual(self.diagnostics(), ["joined_inexactly"])

    def test_a_header_is_never_split_by_what_overlaps_it(self):
        self.put(r=recording(42, LIFE, allocations((250, 1), (2000, 2), (5100, 4))),
                 p=time_trace(42, EPOCH + T, [
                     span("Parse", 100, 300), *include("b.h", 220, 280), *include("a.h", 200, 5000),
                     span("Parse", 4900, 5200)]))
        self.assertEqual(self.spans(), [
            ("Parse", 1, 100, 200, 0), ("Source", 1, 200, 5000, 3), ("Parse", 2, 200, 300, 1),
            ("Source", 3, 220, 280, 1), ("Parse", 2, 4900, 5000, 0), ("Parse", 1, 5000, 5200, 4)])
        self.assertEqual(self.diagnostics(), [])

    def test_any_overlaps_give_a_sound_tree(self):
        choose = random.Random(1)
        own = [(T + time, *(("begin", "own"), ("end",))[number % 2])
               for number, time in enumerate(sorted(choose.sample(range(1, 10000), 60)))]
        starts = [choose.randrange(11000) for _ in range(300)]
        worker = (44, "worker", (T + 3000, T + 6000), [])
        self.put(r=recording(42, LIFE, own, others=[worker]), p=time_trace(42, EPOCH + T, [
            span("guest", start, start + choose.randrange(900), tid=choose.choice([42, 44]))
            for start in starts]))
        self.assertEqual([time for row in self.spans(where="name = 'own'") for time in row[2:4]],
                         [time - T for time, *_ in own])
        self.assertEqual(self.value("t", "SELECT count(*) FROM span s JOIN span p ON p.id ="
                                         " s.parent_id WHERE s.ts < p.ts OR s.ts + s.dur > p.ts"
                                         " + p.dur"), 0)
        self.assertEqual(self.value("t", "SELECT count(*) FROM span s WHERE self_dur != dur -"
                                         " (SELECT total(dur) FROM span WHERE parent_id = s.id)"),
                         0)

    def test_a_profile_that_is_cut_short_counts_from_the_start_of_the_process(self):
        whole = time_trace(42, EPOCH + T + 50, [span("a", 100, 900), span("lost", 1000, 2000)])
        self.put(r=recording(42, LIFE, allocations((500, 7))), p=whole[:whole.index(b"lost")])
        self.assertEqual(self.spans(), [("a", 1, 100, 900, 7)])
        self.assertEqual(self.diagnostics(), ["guessed_start", "truncated"])

    def test_a_whole_profile_without_a_start_is_not_guessed_at(self):
        events = [span("a", 100, 900, pid=42)]
        for profile in (json.dumps(events).encode(), time_trace(42, None, events)):
            self.put(r=recording(42, LIFE), p=profile)
            self.assertEqual(self.value("t", "SELECT count(*) FROM process"), 2)

    def test_of_two_profiles_the_larger_is_joined(self):
        spans = [span("a", 100, 900), span("b", 1000, 2000)]
        self.put(r=recording(42, LIFE), p=time_trace(42, EPOCH + T, spans[:1]),
                 q=time_trace(42, EPOCH + T, spans))
        self.assertEqual([row[0] for row in self.spans(where="1")], ["cc", "a", "b"])
        self.assertRegex(self.passtrace("report", "t").stderr, "t/p: left out, since t/q describes")

    def test_blanks_after_a_profile_do_not_hide_its_start(self):
        for blanks in (1000, 100000):
            self.put(r=recording(42, LIFE, allocations((1500, 7))),
                     p=time_trace(42, EPOCH + T + 1000, [span("a", 100, 900)]) + b" " * blanks)
            self.assertEqual(self.spans(), [("a", 1, 1100, 1900, 7)])
            self.assertEqual(self.diagnostics(), [])

    def test_ids_may_be_written_as_reals(self):
        self.put(r=recording(42, LIFE, allocations((500, 7))),
                 p=time_trace(42.0, EPOCH + T, [span("a", 100, 900)]))
        self.assertEqual(self.spans(), [("a", 1, 100, 900, 7)])

    def test_the_header_names_only_a_profile_that_stands_alone(self):
        for pid, is_named in ((42, False), (43, True)):
            self.put(r=recording(42, LIFE), p=time_trace(pid, EPOCH + T, [span("a", 100, 900)]))
            self.assertEqual("t/p" in self.passtrace("report", "t").stdout, is_named)

    def test_our_own_export_is_left_out_beside_its_recording(self):
        self.put(r=recording(42, LIFE, [(T + 1000, "begin", "one"), (T + 2000, "end")]))
        self.passtrace("export", "t", "--to", "chrome", "-o", "e.json")
        self.put(e=(self.tmp / "e.json").read_bytes())
        self.assertEqual([row[0] for row in self.spans(where="1")], ["cc", "one"])
        self.assertIn("t/e: left out, since it was exported from t/r",
                      self.passtrace("report", "t").stderr)

    def test_a_profile_appended_after_its_recording_is_not_added(self):
        self.put(r=recording(42, LIFE))
        self.passtrace("import", "t", "-o", "db")
        self.put(p=time_trace(42, EPOCH + T, [span("a", 100, 900)]))
        self.assertIn("--replace", self.passtrace("import", "--append", "t", "-o", "db").stderr)
        self.assertEqual(self.rows("db", "SELECT name FROM span"), [("cc",)])

    def test_a_report_of_a_recorded_compiler_counts_towards_no_whole(self):
        report = b"time:   0.009; rss:   28MB ->   72MB (  +44MB)\ttotal\n"
        for program, whole, kinds in (("rustc", 10000, ["recorded_too"]), ("cc", 19000, [])):
            self.put(r=recording(42, LIFE, program=program), log=report)
            self.assertEqual(self.value("t", "SELECT sum(self_dur) / 1000 FROM span"), whole)
            self.assertEqual(self.value("t", "SELECT dur FROM span WHERE name = 'total'"), 9000000)
            self.assertEqual(self.diagnostics(), kinds)


class BuildLists(JoinCase):
    def test_headers_and_templates_are_ranked_by_memory(self):
        declaration = "ParseDeclarationOrFunctionDefinition"
        spans = [span("Frontend", 0, 9000), *include("slow.h", 100, 3000),
                 span(declaration, 3100, 3900), span(declaration, 3150, 3800),
                 *include("inner.h", 3200, 3300), *include("big.h", 3050, 4000),
                 span("InstantiateClass", 4000, 8000, "slow<int>"),
                 span("InstantiateClass", 8100, 8200, "big<int>"),
                 span("InstantiateClass", 8000, 8500, "big<long>")]
        blocks = allocations((200, 1), (3250, 20), (3950, 300), (5000, 4), (8150, 50), (8400, 600))
        self.put(r=recording(42, LIFE, blocks), p=time_trace(42, EPOCH + T, spans))
        rows = json.loads(self.passtrace("report", "--build", "-f", "json", "t").stdout)
        for section, expected in {
            "header": [("slow.h", 1), ("big.h", 320)],
            "header_memory": [("big.h", 320), ("slow.h", 1)],
            "template_memory": [("big<long>", 650), ("big<int>", 50), ("slow<int>", 4)],
            "template_set": [("slow<$>", 4), ("big<$>", 650)],
        }.items():
            self.assertEqual([(row["name"], row["alloc_bytes"]) for row in rows
                              if row["section"] == section], expected)
        self.assertEqual(self.rows("t", "SELECT via, direct, alloc_bytes FROM build_include"
                                        " WHERE header = 'inner.h'"), [("big.h", 0, 20)])
        self.assertRegex(self.passtrace("report", "--build", "t").stdout,
                         r"Headers that allocate most\n +alloc .*\n +320 B .* big.h\n")
        self.assertNotIn("allocate most", self.passtrace("report", "--build", "t/p").stdout)
        self.assertIsNone(self.value("t/p", "SELECT max(alloc_bytes) FROM build_header"))


class SelfProfile(JoinCase):
    EVENTS = [("Query", "type_of|main", 3, 200, 300),
              ("IncrementalLoadResult", "type_of", 3, 400, 500),
              ("GenericActivity", "inner", 3, 100, 5000 * SECOND),
              ("GenericActivity", "outer|a|b", 3, 100, 5000 * SECOND),
              ("ArtifactSize", "object_file|a.o", 3, 77, 2**48)]

    def test_both_versions_alone(self):
        for version, command, crate in ((8, "rustc src/main.rs ", "main"),
                                        (9, "rustc --crate-name serde src/lib.rs ", "serde")):
            self.put(p=self_profile(42, T, self.EVENTS, version, command))
            self.assertEqual(self.spans("detail, category", "1"), [
                ("outer", 0, 100, 5000 * SECOND, "a b", "GenericActivity"),
                ("inner", 1, 100, 5000 * SECOND, None, "GenericActivity"),
                ("type_of", 2, 200, 300, "main", "Query"),
                ("IncrementalLoadResult", 2, 400, 500, "type_of", "IncrementalLoadResult")])
            self.assertEqual(self.rows("t", "SELECT pid, name FROM process"), [(42, crate)])
            self.assertEqual(self.diagnostics(), [])

    def test_what_cannot_be_read_is_refused_with_the_cause(self):
        whole = self_profile(42, T, self.EVENTS)
        for data, cause in ((self_profile(42, T, [], version=10), "version 10; only 8 and 9"),
                            (self_profile(42, T, [], counter="instructions:u"), "else than time"),
                            (whole[:100], "ended before it wrote the names"),
                            (whole[:8] + b"\7" + whole[9:], "byte 8: no page starts here")):
            (self.tmp / "p").write_bytes(data)
            self.assertRegex(self.passtrace("report", "p", status=2).stderr, f"p: .*{cause}")

    def test_without_its_index_it_still_joins(self):
        whole = self_profile(42, EPOCH + T, [("Query", "type_of", 1, 200, 300),
                                             ("GenericActivity", "parse", 1, 100, 900)])
        self.put(r=recording(42, LIFE, allocations((500, 7))), p=whole[:whole.index(b"MMSI") - 5])
        self.assertEqual(self.spans(), [("parse", 1, 100, 900, 7), ("Query", 2, 200, 300, 0)])
        self.assertEqual(self.diagnostics(), ["truncated"])

    def test_numbered_threads_find_their_tids_and_a_late_clock_is_corrected(self):
        """Threads 4 and 5 live alike, and only their order tells them apart."""
        lives = {43: ("ctrl-c", 990, 9010), 44: ("rustc", 900, 9100), 50: ("helper", 3000, 8000),
                 51: ("coordinator", 2990, 8100), 60: ("opt", 4000, 7000)}
        late = 200
        self.put(r=recording(42, LIFE, others=[(tid, name, (T + start, T + end), [])
                                               for tid, (name, start, end) in lives.items()]),
                 p=self_profile(42, EPOCH + T + late, [
                     ("GenericActivity", "optimize", 6, 4100, 7000),
                     ("GenericActivity", "passes", 5, 3500, 7700),
                     ("GenericActivity", "analysis", 3, 1000, 8800)]))
        self.assertEqual(self.spans("(SELECT tid FROM thread t WHERE t.utid = span.utid) AS tid"), [
            ("analysis", 1, 1000, 8800, 44), ("passes", 1, 3500, 7700, 51),
            ("optimize", 1, 4100, 7000, 60)])


@harness.skip_if_sanitized()
class RealCompilers(JoinCase):
    def share_of_bytes_in_passes(self):
        return self.value("t", "SELECT total(alloc_bytes) / (SELECT alloc_bytes FROM process)"
                               " FROM span WHERE depth = 1")

    def assert_joined(self):
        self.assertEqual(self.value("t", "SELECT count(*) FROM process"), 1)
        self.assertGreaterEqual(self.value("t", "SELECT count(DISTINCT name) FROM span"
                                                " WHERE depth > 0 AND alloc_bytes > 0"), 15)
        self.assertGreater(self.share_of_bytes_in_passes(), 0.8)

    @unittest.skipUnless(shutil.which("clang++"), "needs clang++")
    def test_clang(self):
        (self.tmp / "a.cpp").write_text("#include <vector>\nvoid f(std::vector<int> &v) "
                                        "{ v.push_back(1); }\n")
        self.passtrace("record", "--alloc", "counts", "-o", "t", "--", "clang++", "-O1", "-c",
                       "-ftime-trace", "-ftime-trace-granularity=0", "a.cpp", "-o", "t/a.o")
        self.assert_joined()
        stated = {event["name"]: event["dur"] for event in
                  json.loads((self.tmp / "t/a.json").read_text())["traceEvents"] if "dur" in event}
        self.assertAlmostEqual(self.value("t", "SELECT sum(dur) FROM span WHERE name = 'Backend'"),
                               1000 * stated["Total Backend"], delta=50 * stated["Total Backend"])

    @unittest.skipUnless(shutil.which("rustc", path="/usr/bin"), "needs the system's rustc")
    def test_rustc(self):
        (self.tmp / "a.rs").write_text("pub fn f(v: &mut Vec<String>) { v.sort(); }\n")
        # The join rests on the profile's start time and on the threads' lives, as it has no tids.
        # On a busy machine a run this short can fit badly.
        for _ in range(2):
            shutil.rmtree(self.tmp / "t", ignore_errors=True)
            run = self.passtrace("record", "--alloc", "counts", "-o", "t", "--", "/usr/bin/rustc",
                                 "--crate-type=lib", "-Zself-profile=p", "-Ztime-passes", "a.rs",
                                 env={"RUSTC_BOOTSTRAP": 1})
            shutil.move(self.tmp / "p", self.tmp / "t")
            if self.share_of_bytes_in_passes() > 0.8:
                break
        self.assert_joined()
        [seconds] = re.findall(r"time: +([0-9.]+).*\tcodegen_crate", run.stdout + run.stderr)
        # The report's timer is the outer, and rounds to milliseconds.
        self.assertLessEqual(self.value("t", "SELECT dur FROM span WHERE name = 'codegen_crate'"),
                             float(seconds) * 1e9 + 1e6)
