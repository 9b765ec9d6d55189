"""The preload library, without `record`: what it sees of each allocator, and what it must not."""

import collections
import os

import harness
import plain_decoder as plain
from harness import PRELOAD, ROOT, program

CALLS = program("plain/allocator_calls")
TRACE = "t.passtrace"
JEMALLOC = "libjemalloc.so.2"
TCMALLOC = "libtcmalloc_minimal.so.4"


class PreloadCase(harness.TestCase):
    command = CALLS
    preload = str(PRELOAD)

    def run_preloaded(self, *command, env=None, **options):
        for old in self.tmp.glob("*.passtrace*"):
            old.unlink()
        settings = {"LD_PRELOAD": self.preload, "PASSTRACE_FILE": TRACE,
                    "PASSTRACE_ALLOC": "stacks", **(env or {})}
        return self.run_command(*command, env=settings, **options)

    def totals(self, thread="case"):
        return self.rows(TRACE, f"""SELECT alloc_count, alloc_bytes, free_count FROM thread
                                    WHERE name = '{thread}'""")

    def counted(self, case):
        """Blocks, bytes and frees."""
        self.run_preloaded(self.command, case)
        [totals] = self.totals()
        return totals


class AnyAllocator:
    def test_every_function(self):
        self.assertEqual(self.counted("functions"), (12, 4095, 12))

    def test_every_operator(self):
        self.assertEqual(self.counted("operators"), (13, 4095, 13))

    def test_failed_calls_and_null_are_not_counted(self):
        self.assertEqual(self.counted("failures"), (1, 10, 1))

    def test_bad_alloc(self):
        blocks, size, frees = self.counted("exceptions")
        # The rest is the exceptions themselves.
        self.assertEqual((size // 10000, frees), (300, blocks))

    def test_a_new_handler_that_makes_room(self):
        self.assertEqual(self.counted("handler_makes_room"), (2, 500000005, 2))

    def test_the_host_s_dlerror_is_kept(self):
        self.run_preloaded(self.command, "pending_dlerror")
        self.assertGreater(self.value(TRACE, "SELECT alloc_count FROM process"), 0)

    def test_realloc_across_threads(self):
        self.run_preloaded(self.command, "across_threads", env={"PASSTRACE_ON_FULL": "block"})
        totals = self.totals("trader")
        self.assertEqual([row[:2] for row in totals], [(15000, 5000 * 9000)] * 3)
        self.assertEqual(sum(row[2] for row in totals), 45000)
        threads = plain.decode(self.tmp / TRACE).threads.values()
        changes = collections.Counter()
        for event in (event for thread in threads for event in thread.events):
            if event.op in (plain.ALLOCATE, plain.FREE):
                changes[event.address, event.tick] += 1 if event.op == plain.ALLOCATE else -1
        # In the order of their stamps, no address has two owners, or is freed with none.
        owners = collections.Counter()
        for (address, _), change in sorted(changes.items()):
            owners[address] += change
            self.assertIn(owners[address], (0, 1))
        self.assertLess(len(owners), 15000, "addresses were hardly reused")

    def test_the_program_s_allocator_does_the_work(self):
        self.assertEqual(self.run_preloaded(self.command, "print_usable_size").stdout,
                         f"{self.usable_size}\n")


class Glibc(AnyAllocator, PreloadCase):
    usable_size = 104

    def test_its_own_functions(self):
        self.assertEqual(self.counted("glibc_functions"), (3, 1110, 3))

    def test_recording_goes_on_after_a_free_of_an_unseen_block(self):
        self.assertEqual(self.counted("unseen_block")[:2], (1, 7))


@harness.skip_if_sanitized()
class PreloadedJemalloc(AnyAllocator, PreloadCase):
    preload = f"{PRELOAD}:{JEMALLOC}"
    usable_size = 112


@harness.skip_if_sanitized()
class PreloadedTcmalloc(AnyAllocator, PreloadCase):
    preload = f"{PRELOAD}:{TCMALLOC}"
    usable_size = 112


@harness.skip_if_sanitized()
class JemallocComesFirst(AnyAllocator, PreloadCase):
    preload = f"{JEMALLOC}:{PRELOAD}"
    usable_size = 112


@harness.skip_if_sanitized()
class Linking(PreloadCase):
    def test_linked_allocators(self):
        self.run_command("c++", "-std=c++17", "-I", ROOT, "-c", "-o", "calls.o",
                         ROOT / "tests/programs/plain/allocator_calls.cpp")
        self.command = "./calls"
        for library in (JEMALLOC, TCMALLOC):
            with self.subTest(library):
                self.run_command("c++", "calls.o", "-pthread", f"-l:{library}", "-o", "calls")
                self.assertEqual(self.run_preloaded("./calls", "print_usable_size").stdout, "112\n")
                self.assertEqual(self.counted("functions"), (12, 4095, 12))
                self.assertEqual(self.counted("operators"), (13, 4095, 13))

    def test_a_c_program_with_a_cxx_plugin(self):
        for options in ([], ["-static-libstdc++"]):
            with self.subTest(options):
                self.run_command("c++", "-O2", "-shared", "-fPIC", *options, "-o", "p.so",
                                 ROOT / "tests/programs/plugins/throwing.cpp")
                self.run_preloaded(program("plain/plugin_host"), "./p.so")
                sizes = self.rows(TRACE, "SELECT alloc_bytes FROM thread WHERE NOT is_main_thread")
                # The rest is the exception and the runtime's thread-local data.
                self.assertEqual([size // 1000 for (size,) in sizes], [2] * 3)

    def test_no_unwinder_is_brought_in(self):
        listing = self.run_command("readelf", "--wide", "--dynamic", "--dyn-syms", PRELOAD).stdout
        self.assertIn("posix_memalign", listing)
        self.assertNotRegex(listing, "_Unwind_|libunwind")

    def test_constants_are_kept_apart_from_code_as_in_any_library(self):
        def shares_a_segment(library):
            listing = self.run_command("readelf", "--wide", "--segments", library).stdout
            return any(".text" in line and ".rodata" in line for line in listing.splitlines())

        self.assertEqual(shares_a_segment(PRELOAD),
                         shares_a_segment(PRELOAD.parents[1] / "libpasstrace.so"))


class Settings(PreloadCase):
    def test_the_library_s_own_memory_is_not_charged(self):
        self.run_preloaded(program("plain/record_subject"), "allocate", 3, 10)
        self.assertEqual(self.rows(TRACE, "SELECT alloc_count, free_count FROM process"), [(3, 3)])
        self.assertEqual(self.counted("idle"), (0, 0, 0))

    def test_without_a_file_nothing_happens(self):
        result = self.run_preloaded(CALLS, "operators", env={"PASSTRACE_FILE": None})
        self.assertEqual((result.stderr, os.listdir(self.tmp)), ("", []))

    def test_by_default_a_full_ring_drops(self):
        def use_one_core():
            os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        count = 300000
        self.run_preloaded(program("plain/record_subject"), "allocate", count, 8,
                           env={"PASSTRACE_RING_SIZE": "64K"}, preexec_fn=use_one_core)
        kept = self.value(TRACE, "SELECT alloc_count + free_count FROM process")
        lost = self.value(TRACE, "SELECT count FROM diagnostic WHERE kind = 'ring_full'")
        self.assertEqual(kept + lost, 2 * count)

    def test_a_malformed_alloc_mode_is_refused(self):
        result = self.run_preloaded(CALLS, "functions", env={"PASSTRACE_ALLOC": "of"})
        self.assertRegex(result.stderr, r"^passtrace: PASSTRACE_ALLOC must be off, counts.*\n$")
        self.assertEqual(os.listdir(self.tmp), [])

    def test_quick_exit_is_no_death(self):
        self.run_preloaded(CALLS, "exit_quickly", status=5)
        self.assertEqual(self.rows(TRACE, "SELECT ending, exit_status FROM process"),
                         [("exited", 5)])

    @harness.skip_if_sanitized()
    def test_becoming_a_daemon_is_no_death(self):
        self.run_preloaded(program("host_process"), "become_daemon")
        self.assertEqual(self.rows(".", "SELECT ending, exit_status FROM process"),
                         [("exited", 0)] * 2)


@harness.skip_if_sanitized()
class Sandboxes(PreloadCase):
    def assert_unharmed(self, *wrapper):
        command = [*wrapper, program("plain/record_subject"), "allocate", 3, 10]
        if self.run_command(*command, status=None).returncode != 0:
            self.skipTest("not allowed here")
        self.tmp.chmod(0o777)
        self.run_preloaded(*command)
        self.assertEqual(self.rows(".", """SELECT alloc_bytes FROM process
                                           WHERE name = 'record_subject'"""), [(30,)])

    def test_a_new_user_namespace(self):
        self.assert_unharmed("unshare", "--map-root-user")

    def test_entering_a_mount_namespace(self):
        self.assert_unharmed("unshare", "--map-root-user", "--mount", "nsenter",
                             "--mount=/proc/self/ns/mnt", f"--wd={self.tmp}")

    def test_changing_groups_with_kept_capabilities(self):
        self.assert_unharmed("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
