"""The heap `mmap`. The figures follow from tests/programs/plain/mapping_calls.c."""

import contextlib
import json
import re
import shutil
import time
from pathlib import Path

import harness
from harness import PASSTRACE, PRELOAD, ROOT, program
from tui_case import TuiCase

CALLS = program("plain/mapping_calls")
MIB = 1 << 20


class MappingCase(harness.TestCase):
    def record_case(self, case, *options, env=None):
        self.passtrace("record", "-o", "t", "--replace", *options, "--", CALLS, case, env=env)

    def mapped(self, case, *options, env=None):
        """By function, the MiB that it mapped and those that it left."""
        self.record_case(case, *options, env=env)
        rows = self.rows("t", """SELECT function, self_alloc_bytes, leaked_bytes FROM function_alloc
                                 WHERE heap = 'mmap' AND self_alloc_bytes > 0""")
        return {function: (total / MIB, left / MIB) for function, total, left in rows}

    def heap(self):
        return self.rows("t", f"""SELECT peak_bytes / {MIB} AS peak, end_bytes / {MIB} AS end,
                                  end_count, estimated FROM heap WHERE heap = 'mmap'""")


class Ranges(MappingCase):
    def test_parts_of_a_mapping_go(self):
        self.assertEqual(self.mapped("partial"), {"first": (16, 12)})
        self.assertEqual(self.heap(), [(16, 12, 2, 0)])

    def test_fixed_mappings_replace_and_one_call_unmaps_several(self):
        self.assertEqual(self.mapped("across"), {"first": (16, 6), "second": (8, 3)})
        self.assertEqual(self.heap(), [(16, 9, 3, 0)])

    def test_mremap_grows_shrinks_and_moves(self):
        self.assertEqual(self.mapped("moves"),
                         {"first": (2, 0), "second": (1, 0), "remap": (13, 5)})
        self.assertEqual(self.heap(), [(9, 5, 1, 0)])

    def test_a_reservation_counts_as_it_is_committed(self):
        self.assertEqual(self.mapped("reservations"), {"protect": (6, 5), "second": (3, 2)})

    def test_the_break(self):
        self.assertEqual(self.mapped("breaks"), {"breaks": (5, 2)})

    def test_failed_calls_change_nothing_and_errno_is_kept(self):
        self.assertEqual(self.mapped("failures"), {"first": (2, 1)})

    def test_threads_that_reuse_each_others_addresses(self):
        self.assertEqual(self.mapped("threads"), {"first": (2004, 4), "remap": (4000, 0)})

    def test_a_child_counts_only_its_own(self):
        self.assertEqual(self.mapped("child"), {"first": (4, 4), "second": (1, 1)})

    def test_a_destructor_that_ends_in_munmap(self):
        self.assertEqual(self.mapped("tail_call"), {"first": (1, 0)})

    def test_mapping_while_a_collector_has_stopped_the_other_threads(self):
        for _ in range(8):
            self.passtrace("record", "-o", "t", "--replace", "--", CALLS, "stopped_world",
                           status=None)
            self.assertEqual(self.heap(), [(1, 1, 1, 0)])

    def test_signal_handlers_leave_no_false_leak(self):
        [(total, left)] = self.mapped("handlers").values()
        self.assertEqual(left, 0)
        self.assertGreater(total, 0)

    @harness.skip_if_sanitized()
    def test_an_allocators_mappings_and_our_own_are_left_out(self):
        for allocator in (None, "libjemalloc.so.2", "libtcmalloc_minimal.so.4"):
            for mode in ("stacks", "sampled"):
                with self.subTest(allocator=allocator, mode=mode):
                    self.assertEqual(
                        self.mapped("mixed", "--alloc", mode, env={"LD_PRELOAD": allocator}),
                        {"first": (32, 32)})

    def test_modes(self):
        for mode, functions, heap in (("sampled", {"first": (16, 12)}, [(16, 12, 2, 0)]),
                                      ("counts", {}, [(16, 12, 2, 0)]), ("off", {}, [])):
            with self.subTest(mode):
                self.assertEqual(self.mapped("partial", "--alloc", mode), functions)
                self.assertEqual(self.heap(), heap)

    def test_a_flight_recorder_has_the_mappings_of_its_window(self):
        self.run_command(CALLS, "long_run", env={"LD_PRELOAD": PRELOAD, "PASSTRACE_FILE": "t",
                                                 "PASSTRACE_MAX_SIZE": "256K",
                                                 "PASSTRACE_ON_FULL": "block"})
        self.assertEqual(self.value("t", "SELECT live_coverage FROM process"), "window")
        self.assertEqual(self.heap(), [(2, 2, 1, 0)])


class Apart(MappingCase):
    """`allocate` takes 88 MiB from malloc and keeps 8; `first` maps 32."""

    def setUp(self):
        super().setUp()
        self.record_case("mixed")

    def top(self, *options):
        rows = json.loads(self.passtrace("top", "t", "-f", "json", *options).stdout)
        return [(row["function"], row["self_alloc_bytes"] / MIB) for row in rows]

    def test_totals(self):
        for view in ("process", "thread", "summary"):
            self.assertEqual(self.rows("t", f"SELECT alloc_bytes, alloc_count FROM {view}"),
                             [(88 * MIB, 21)])
        self.assertEqual(self.value("t", "SELECT max(alloc_bytes) FROM call_site_alloc"), 88 * MIB)

    def test_top_ranks_mappings_when_asked(self):
        for key in ("function", "line", "stack"):
            self.assertEqual({name for name, _ in self.top("--by", key)}, {"allocate"})
            self.assertEqual(self.top("--by", key, "--heap", "mmap"), [("first", 32)])
        self.assertEqual(self.top("--by", "function", "--heap", "it's"), [])

    def test_the_report(self):
        report = self.passtrace("report", "t").stdout
        self.assertIn("live       8.00 MiB at peak, from malloc\n", report)
        self.assertRegex(report, r"32.0 MiB +100% .* first .*in heap mmap\n")

    def test_exports_and_named_queries(self):
        for value, mib in (("alloc", 88), ("peak", 8), ("leaked", 8)):
            for key in ("path", "stack"):
                folded = self.passtrace("export", "t", "--to", "folded", "-o", "-", "--by", key,
                                        "--value", value).stdout
                self.assertEqual(sum(int(line.split()[-1]) for line in folded.splitlines()),
                                 mib * MIB)
        for name in ("leaks", "leak_functions", "heap_peak", "heap_peak_functions"):
            rows = json.loads(self.passtrace("sql", "-f", "json", "t", name).stdout)
            self.assertEqual({row["heap"] for row in rows}, {"malloc"})

    def test_diff(self):
        (self.tmp / "t").rename(self.tmp / "old")
        self.record_case("blocks")
        [row] = json.loads(self.passtrace("diff", "old", "t", "-f", "json", "--on", "peak-heap",
                                          status=None).stdout)
        self.assertEqual((row["old"], row["new"]), (8 * MIB, 4 * MIB))


class NamedAlike(harness.TestCase):
    def test_a_programs_own_heap_of_that_name_still_counts(self):
        self.run_command(program("counters"), "heap_called_mmap", env={"PASSTRACE_FILE": "t"})
        self.assertEqual(self.rows("t", "SELECT heap, alloc_bytes FROM heap, process"),
                         [("mmap (named)", 700)])


def anonymous_resident(pid, name):
    """What the kernel says of the descendant of that name; 0 while there is none."""
    with contextlib.suppress(OSError):
        status = Path(f"/proc/{pid}/status").read_text()
        if status.startswith(f"Name:\t{name}\n"):
            found = re.search(r"RssAnon:\s*(\d+)", status)
            return int(found[1]) << 10 if found else 0
        return sum(anonymous_resident(child, name) for task in Path(f"/proc/{pid}/task").iterdir()
                   for child in (task / "children").read_text().split())
    return 0


class Resident(MappingCase):
    def parts(self, name="mapping_calls"):
        return dict(self.rows("t", f"""SELECT part, bytes FROM resident_part
                                       JOIN process USING (upid) WHERE name = '{name}'"""))

    def test_static_data_is_what_no_heap_explains(self):
        self.record_case("mixed")
        parts = self.parts()
        self.assertEqual(sum(parts.values()), self.value("t", "SELECT peak_resident FROM process"))
        self.assertEqual((parts["malloc"], parts["mmap"]), (8 * MIB, 32 * MIB))
        # The static 16 MiB, and perhaps a freed block that malloc has kept.
        self.assertTrue(16 * MIB <= parts["unexplained"] < 24 * MIB, parts)
        self.assertRegex(self.passtrace("report", "t").stdout,
                         r"\nresident .*\n +32.0 MiB from mmap, .*8.00 MiB from malloc.*\n"
                         r" +[12]\d.\d MiB \(.*%\) that no heap explains\n")
        self.assertEqual(self.rows("t", "SELECT * FROM heap_timeline WHERE ts IS NULL"), [])

    def test_pages_that_were_never_touched_explain_no_more_than_is_resident(self):
        self.record_case("partial")
        self.assertEqual(sum(self.parts().values()),
                         self.value("t", "SELECT peak_resident FROM process"))
        self.assertIn("at most: the heaps held more", self.passtrace("report", "t").stdout)

    def test_a_run_that_is_added_to_a_released_database(self):
        self.record_case("mixed")
        shutil.copyfile(ROOT / "tests/stored/v1/profile.db", self.tmp / "old.db")
        self.passtrace("import", "t", "-o", "old.db", "--append")
        self.assertEqual(self.rows("old.db", "SELECT * FROM heap_timeline WHERE ts IS NULL"), [])
        self.assertIn(("mmap", 32 * MIB),
                      self.rows("old.db", "SELECT part, bytes FROM resident_part"))

    def test_nothing_is_said_without_allocations(self):
        self.record_case("mixed", "--alloc", "off")
        self.assertEqual(self.parts(), {})

    def test_most_of_a_cxx_compilers_memory_is_explained(self):
        recorder = self.start(PASSTRACE, "record", "-o", "t", "--", "g++", "-O1", "-S",
                              ROOT / "tests/bench/peers/regex.cpp")
        peak = 0
        while recorder.poll() is None:
            peak = max(peak, anonymous_resident(recorder.pid, "cc1plus"))
            time.sleep(0.005)
        self.finish(recorder)
        self.assertGreater(peak, 64 * MIB)
        parts = self.parts("cc1plus")
        explained = parts["malloc"] + parts["mmap"]
        self.assertGreater(explained, 0.8 * peak)
        self.assertAlmostEqual(explained + parts["unexplained"], peak, delta=0.1 * peak)


class Browsing(TuiCase, MappingCase):
    def test_the_memory_view_starts_with_malloc_and_has_a_key_for_mappings(self):
        self.record_case("mixed", "--cpu", "off", "--waits", "off")
        self.browse("t")
        self.terminal.expect("live in malloc", "allocate", absent=["first"])
        self.terminal.press("p")
        self.terminal.expect("live in mmap: peak 32.0 MiB", "By function in mmap", "first")
        self.terminal.press("p")
        self.terminal.expect("live in malloc", absent=["first"])
