"""Fatal signals: what is recorded of them, and that the program ends as it does without us."""

import itertools
import json
import resource
import signal
import struct

import agreement
import harness
from harness import PASSTRACE, PRELOAD

CRASHING = harness.program("plain/crashing")
SOURCE = (harness.ROOT / "tests/programs/plain/crashing.c").read_text().splitlines()
SEGV, ABRT = signal.SIGSEGV, signal.SIGABRT
MAPERR, TKILL = 1, -6
SLACK = 10  # nanoseconds: the two decoders may round a ring's stamps apart
CRASH = "SELECT ending, signal, crash_signal, crash_code, fault_address FROM process"
# Each case gets the next of these.
WAYS = (((), {"PASSTRACE_ALLOC": "off"}),
        (("--alloc", "stacks"), None),
        ((), {"PASSTRACE_ALLOC": "stacks", "PASSTRACE_CPU": "1000"}),
        (("--cpu", "off", "--waits", "off"), None),
        ((), {"PASSTRACE_ALLOC": "sampled"}))


def limits(core=0):
    def apply():
        resource.setrlimit(resource.RLIMIT_CORE, (core, core))
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))
    return apply


def core_notes(path):
    """The signal's number, code and address, and the registers of the first thread."""
    data = path.read_bytes()
    (table,) = struct.unpack_from("<Q", data, 32)
    at, size = struct.unpack_from("<8xQ16xQ", data, table)
    notes, end = {}, at + size
    while at < end:
        name_size, body_size, kind = struct.unpack_from("<III", data, at)
        body = at + 12 + (name_size + 3) // 4 * 4
        notes.setdefault(kind, data[body:body + body_size])
        at = body + (body_size + 3) // 4 * 4
    return struct.unpack_from("<i4xi4xQ", notes[0x53494749]), notes[1][112:]


class Case(agreement.TestCase):
    def stack(self, source):
        rows = self.rows(source, "SELECT position, function FROM crash_stack ORDER BY position")
        self.assertEqual([position for position, _ in rows], list(range(len(rows))))
        return [function for _, function in rows]


class Preloaded(Case):
    def setUp(self):
        super().setUp()
        self.turns = itertools.count()

    def crash(self, *arguments, way=None, core=0, **variables):
        """Records a run, which must print and end as a plain one. Returns its database."""
        turn = next(self.turns)
        options, bare = way or WAYS[turn % len(WAYS)]
        name = f"t{turn}"
        plain = self.run_command(CRASHING, *arguments, status=None, preexec_fn=limits())
        if bare is None:
            command = (PASSTRACE, "record", "-o", name, *options, "--", CRASHING)
        else:
            command = (CRASHING,)
            variables.update(bare, LD_PRELOAD=PRELOAD, PASSTRACE_FILE=f"{name}/%p.passtrace")
            (self.tmp / name).mkdir()
        self.recorded = self.run_command(*command, *arguments, env=variables,
                                         status=plain.returncode, preexec_fn=limits(core))
        self.assertEqual(self.recorded.stdout, plain.stdout)
        self.passtrace("import", name, "-o", f"{name}.db")
        return f"{name}.db"

    def test_a_fault_has_its_signal_address_and_line_however_it_is_recorded(self):
        line = SOURCE.index("    *bad_address = 1;") + 1
        for way in WAYS:
            with self.subTest(way):
                db = self.crash("none", "store", way=way)
                self.assertEqual(self.rows(db, CRASH), [("died", SEGV, SEGV, MAPERR, 0x10)])
                self.assertEqual(self.stack(db)[:3], ["store", "go_wrong", "main"])
                self.assertEqual(self.value(db, "SELECT line FROM crash_stack WHERE position = 0"),
                                 line)

    def test_every_fatal_signal(self):
        for fault in "abort", "bus", "trap", "free", *(
                int(each) for each in (signal.SIGFPE, signal.SIGTRAP, signal.SIGSYS)):
            with self.subTest(fault):
                db = self.crash("none", fault)
                self.assertEqual(self.rows(db, "SELECT signal, crash_signal FROM process"),
                                 [(-self.recorded.returncode,) * 2])
                stack = self.stack(db)
                self.assertEqual(stack[stack.index("go_wrong") + 1], "main")

    def test_a_call_through_a_null_pointer_begins_at_the_caller(self):
        db = self.crash("none", "null-call")
        self.assertEqual(self.rows(db, CRASH), [("died", SEGV, SEGV, MAPERR, 0)])
        self.assertEqual(self.stack(db)[:2], ["go_wrong", "main"])

    def test_an_overflow_keeps_both_ends_of_the_stack(self):
        # With a handler that has no alternate stack, the kernel cannot run it.
        for handler, fault, threads, outer in (("none", "overflow", 0, "main"),
                                               ("none", "overflow-in-malloc", 1, "crash_in_thread"),
                                               ("once", "overflow-by-far", 1, "crash_in_thread"),
                                               ("return", "overflow", 0, "main")):
            with self.subTest((handler, fault)):
                stack = self.stack(self.crash(handler, fault, threads))
                at = stack.index("go_wrong")
                self.assertEqual(stack[at - 50:at + 2], ["recurse"] * 50 + ["go_wrong", outer])
                self.assertIn("recurse", stack[:12])
        report = self.passtrace("report", "t0").stdout
        self.assertRegex(report, r"\(\d+ more frames repeat the last 1\)\n"
                                 r" +\(frames were left out here: .* overflowed\)\n +from recurse")
        self.assertRegex(report, r"from go_wrong +crashing.c:\d+\n +from main")

    def test_a_forked_child_needs_no_earlier_event(self):
        for way in WAYS[:2]:
            db = self.crash("none", "in-child", way=way)
            self.assertEqual(self.rows(db, f"{CRASH} WHERE parent_upid"),
                             [("died", SEGV, SEGV, MAPERR, 0x10)])
            self.assertEqual(self.stack(db)[:3], ["store", "go_wrong", "main"])

    def test_of_threads_that_crash_at_once_one_is_told(self):
        db = self.crash("none", "store", 4)
        self.assertEqual(self.stack(db)[:3], ["store", "go_wrong", "crash_in_thread"])
        self.assertEqual(self.rows(db, "SELECT DISTINCT is_main_thread FROM crash_stack "
                                       "JOIN thread USING (utid)"), [(0,)])

    def test_the_fault_is_the_crash_however_its_handler_ends_the_process(self):
        for handler, threads, ending in (("reset", 0, ("died", SEGV)), ("raise", 0, ("died", SEGV)),
                                         ("once", 1, ("died", SEGV)), ("kill", 1, ("died", SEGV)),
                                         ("abort", 0, ("died", ABRT)),
                                         ("exit", 0, ("exited", None))):
            with self.subTest(handler):
                db = self.crash(handler, "store", threads)
                self.assertIn("signal 11 code 1 at 0x10", self.recorded.stdout)
                self.assertEqual(self.rows(db, CRASH), [(*ending, SEGV, MAPERR, 0x10)])
                self.assertEqual(self.stack(db)[:2], ["store", "go_wrong"])
        self.assertIn("in its handler, it exited with status 7",
                      self.passtrace("report", db).stdout)

    def test_abort_goes_on_after_a_handler_that_returns(self):
        db = self.crash("return", "abort")
        self.assertEqual(self.rows(db, CRASH), [("died", ABRT, ABRT, TKILL, None)])
        self.assertIn("go_wrong", self.stack(db))

    def test_a_signal_that_is_survived_is_no_crash(self):
        for handler, fault in (("mend", "none"), ("jump", "store"), ("jump", "abort"),
                               ("return", 11)):
            with self.subTest((handler, fault)):
                db = self.crash(handler, fault)
                self.assertEqual(self.rows(db, CRASH), [("exited", None, None, None, None)])
        db = self.crash("mend", "store")
        self.assertIn("sum 4950", self.recorded.stdout)
        self.assertEqual(self.rows(db, CRASH), [("died", SEGV, SEGV, MAPERR, 0x10)])

    def test_dispositions_read_back_and_cross_an_exec_unchanged(self):
        self.crash("none", "dispositions")
        self.assertEqual(self.recorded.stdout, "1 0 1\n1 1 1\n")

    def test_it_can_be_turned_off(self):
        db = self.crash("none", "store", PASSTRACE_CRASHES="off")
        self.assertEqual(self.rows(db, CRASH), [("died", None, None, None, None)])

    def test_the_core_has_the_fault_and_its_registers(self):
        db = self.crash("none", "store", core=resource.getrlimit(resource.RLIMIT_CORE)[1])
        cores = list(self.tmp.glob("core*"))
        if not cores:
            self.skipTest("this system writes no core to the working directory")
        info, registers = core_notes(cores[0])
        self.assertEqual(info, (SEGV, MAPERR, 0x10))
        # A frame's address is one past its instruction's first byte.
        pc = self.value(db, """SELECT address + bias - 1 FROM crash_stack c
                               JOIN frame f ON f.id = frame_id
                               JOIN _module_load ON module = module_id
                               WHERE c.position = 0""")
        self.assertIn(struct.pack("<Q", pc), registers)

    def test_record_report_and_dump_tell_of_it(self):
        self.crash("none", "store", 1, way=(("--alloc", "stacks", "--waits", "off", "--cpu", "off"),
                                            None))
        words = r"crashing \(pid \d+\) crashed: SIGSEGV at 0x10, where nothing is mapped\n"
        self.assertRegex(self.recorded.stderr, words)
        report = self.passtrace("report", "t0").stdout
        self.assertRegex(report, rf"^{words}  thread .* took the signal:\n +in store +crashing.c")
        self.assertRegex(report, r"since its last recorded stack\n(.*\n){0,6}.* (stand_by|main) ")
        last = json.loads(self.passtrace("dump", "--format", "json", "t0").stdout)[-1]
        self.assertEqual((last["event"], last["address"]), ("crash", "0x10"))


@harness.skip_if_sanitized("a sanitizer ends the program itself")
class Linked(Case):
    def crash(self, *arguments, program="catching", status=-SEGV, **variables):
        for old in self.tmp.glob("t*"):
            old.unlink()
        return self.run_command(harness.program(program), *arguments, status=status,
                                env={"PASSTRACE_FILE": "t", **variables}, preexec_fn=limits())

    def test_only_on_request(self):
        self.crash("none", "store")
        self.assertIsNone(self.agree(SLACK).crash())
        for program, request, variable in (("catching", "none", "on"),
                                           ("catching-static", "call", "")):
            self.crash(request, "store", program=program, PASSTRACE_CRASHES=variable)
            self.assertEqual(self.agree(SLACK).crash()[:3], (SEGV, MAPERR, 0x10))
            self.assertEqual(self.stack("t.db")[:2], ["store", "main"])

    def test_an_earlier_handler_still_runs(self):
        for kind in "once", "reset":
            self.assertEqual(self.crash("call", kind).stdout, "handled\n")
            self.assertEqual(self.rows("t", CRASH), [("died", SEGV, SEGV, MAPERR, 0x10)])

    def test_a_thread_without_events(self):
        self.crash("call", "silent-thread")
        self.assertEqual(self.rows("t", "SELECT function, is_main_thread FROM crash_stack "
                                        "JOIN thread USING (utid) WHERE position = 0"),
                         [("store", 0)])

    def test_an_overflow_in_the_middle_of_an_event(self):
        self.crash("call", "overflow")
        self.agree(SLACK)
        stack = self.stack("t.db")
        self.assertEqual(stack[stack.index("overflow") - 1], "recurse")
        self.assertIn("producer_emit", stack)

    def test_stopping_gives_the_signals_back(self):
        self.crash("call", "stop", status=0)
