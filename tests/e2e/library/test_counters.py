"""Counters and named heaps, on the cases of tests/programs/counters.c."""

import json
import signal

import harness

COUNTERS = harness.program("counters")


class CounterCase(harness.TestCase):
    def record(self, case, trace="t", **options):
        return self.run_command(COUNTERS, case, env={"PASSTRACE_FILE": trace}, **options).stdout

    def counters(self):
        return self.rows("t", """SELECT span_name, counter, kind, value FROM span_counter
                                 WHERE counter != 'queue' ORDER BY 1, 2""")


class Counters(CounterCase):
    # Steps, depth and queue: at first, before a reset, after it, and at the end.
    VALUES = f"0 0 0\n{10 + 600 - 3} 300 -2\n0 0 0\n4 4 {2**40}\n"
    BY_SPAN = [("inner", "depth", "peak", 300), ("inner", "steps", "sum", 600),
               ("outer", "depth", "peak", 10), ("outer", "steps", "sum", 10 - 3 + 4)]

    def test_read_and_reset_need_no_trace(self):
        self.assertEqual(self.record("kinds", None), self.VALUES)

    def test_sums_peaks_and_levels(self):
        self.assertEqual(self.record("kinds"), self.VALUES)
        self.assertEqual(self.counters(), self.BY_SPAN)
        levels = self.rows("t", """SELECT value FROM counter JOIN counter_track t ON t.id = track_id
                                   WHERE t.name = 'queue' ORDER BY ts""")
        self.assertEqual(levels, [(5,), (-2,), (2**40,)])

    @harness.skip_if_sanitized()
    def test_the_static_library_under_record(self):
        program = harness.program("counters-static")
        result = self.passtrace("record", "-o", "t", "--", program, "kinds")
        self.assertEqual(result.stdout, self.VALUES)
        self.assertEqual(self.counters(), self.BY_SPAN)

    def test_top_shows_and_sorts_by_a_counter(self):
        self.record("kinds")
        top = self.passtrace("top", "--sort", "steps", "--counters", "steps,depth",
                             "--format", "json", "t")
        self.assertEqual([(row["name"], row["steps"], row["depth"])
                          for row in json.loads(top.stdout)[:2]],
                         [("inner", 600, 300), ("outer", 11, 10)])

    def test_threads(self):
        for trace in (None, "t"):
            self.assertEqual(self.record("threads", trace), "1200000 100000 0\n")
        self.assertEqual(self.counters(),
                         [("work", "depth", "peak", 100000), ("work", "steps", "sum", 1200000)])

    def test_totals_survive_a_kill_exactly_once(self):
        self.record("killed", status=-signal.SIGKILL)
        expected = [("open", "depth", "peak", 20), ("open", "steps", "sum", 23),
                    ("work", "depth", "peak", 100000), ("work", "steps", "sum", 200000)]
        self.assertEqual(self.counters(), expected)
        self.passtrace("recover", "t")
        self.assertEqual(self.counters(), expected)

    def test_size_follows_spans_not_calls(self):
        self.record("few_calls", "few")
        self.record("many_calls")
        self.assertIn(("work", "steps", "sum", 5000000), self.counters())
        self.assertLess((self.tmp / "t").stat().st_size, (self.tmp / "few").stat().st_size + 2000)


class Heaps(CounterCase):
    def by_heap(self):
        return self.rows("t", """SELECT span_name, heap, alloc_bytes, alloc_count FROM span_heap
                                 WHERE span_name IN ('typing', 'generate') ORDER BY 1, 2""")

    def charged(self):
        return self.value("t", "SELECT alloc_bytes FROM span WHERE name = 'typing'")

    def test_allocations_by_pass_and_heap(self):
        self.record("heaps")
        self.assertEqual(self.by_heap(), [
            ("generate", "arena", 2007, 2), ("generate", "bump", 3000, 10),
            ("typing", "arena", 1000, 1), ("typing", "bump", 5000, 50),
            ("typing", "nodes", 120, 2)])
        self.assertEqual(self.rows("t", """SELECT name, alloc_bytes, top_heap, retained_heap
                                           FROM pass ORDER BY ts"""),
                         [("typing", 6120, 6120, 6120), ("generate", 5007, 5000, 20 + 7 + 4000)])
        self.assertEqual(self.rows("t", "SELECT * FROM diagnostic"), [])

    def test_peaks_their_owners_and_what_was_never_freed(self):
        self.record("heaps")
        # Another thread freed the first node, the arena was released, and bulk goes newest first.
        self.assertEqual(self.rows("t", "SELECT heap, peak_bytes, end_bytes FROM heap ORDER BY 1"),
                         [("arena", 3000, 7), ("bump", 8000, 4000), ("nodes", 120, 20)])
        self.assertEqual(self.rows("t", """
            SELECT heap, name, peak_bytes, end_bytes FROM heap_path JOIN call_tree ON id = path_id
            ORDER BY 1, 2"""), [
            ("arena", "generate", 2000, 7), ("arena", "typing", 1000, 0),
            ("bump", "generate", 3000, 0), ("bump", "typing", 5000, 4000),
            ("nodes", "typing", 120, 20)])
        points = self.rows("t", """SELECT live_bytes, peak_bytes FROM heap_timeline
                                   WHERE heap = 'arena' ORDER BY ts""")
        self.assertEqual((points[-1][0], max(peak for _, peak in points)), (7, 3000))

    def test_an_arena_from_malloc_counts_where_malloc_is_not_seen(self):
        self.record("arena_from_malloc")
        self.assertEqual(self.charged(), 4096 + 500)

    @harness.skip_if_sanitized()
    def test_an_arena_from_malloc_counts_once_under_record(self):
        self.passtrace("record", "-o", "t", "--", COUNTERS, "arena_from_malloc")
        self.assertEqual(self.charged(), 4096 + 500)
        self.assertEqual(self.by_heap(), [
            ("typing", "arena", 4096, 1), ("typing", "malloc", 4096, 1),
            ("typing", "mapped", 500, 5)])
