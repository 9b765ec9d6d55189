"""CPU samples and waits inside passes. At 80 columns, a millisecond of a trace is a column."""

import itertools
import random

import harness
import plain_decoder as plain
from pictures import PictureCase, span
from plain_encoder import chunk, part, record, record_head, sized, varint

MS = 10**6
BOOT, FRAME, STACKS, THREAD_TIMES, WAIT = 67, 76, 77, 82, 22


def begin(name):
    return 0, ("begin", name)


END = 0, ("end",)


def run(ms, stack):
    """The stack is the names of functions, outermost first."""
    return ms, ("run", stack)


def wait(ms, stack, call, holder=0):
    return ms, ("wait", stack, call, holder)


class Recording:
    """The trace of one process with one thread: its spans, its waits and its core times."""

    def __init__(self, name, pid, parent, steps, runnable_ms=0):
        self.names, self.stacks, self.last_values = [], [], {}
        self.columns = {number: b"" for number in range(5, 11)}
        self.now = self.stamp = start = pid * MS
        for ms, step in steps:
            self.take(ms, *step)
        cpu = MS * sum(ms for ms, step in steps if step[0] == "run")
        self.columns |= {2: record(plain.THREAD, 1, pid, start, text=name.encode()),
                         3: b"".join(sized(each.encode()) for each in self.names), 4: b"\1\0"}
        self.bytes = (
            chunk([part(1, record(plain.PROCESS, pid, parent, start, 10**18, 0, 0,
                                  text=name.encode())
                        + record(BOOT, text=b"b") + self.code())], recording_id=pid)
            + chunk([part(*column) for column in sorted(self.columns.items())], type=2, sequence=1,
                    event_count=len(self.columns[5]), first_tick=start // 10,
                    last_tick=self.now // 10, ring_end=100, recording_id=pid)
            + chunk([part(1, record(THREAD_TIMES, cpu, runnable_ms * MS, 1)
                          + record(plain.ENDING, self.now, 2, 0))], sequence=2, recording_id=pid))

    def take(self, ms, what, *details):
        if what == "begin":
            self.names.append(details[0])
            self.event(1, len(self.names))
        elif what == "end":
            self.event(0)
        elif what == "run":
            self.now += ms * MS
        else:
            self.now += ms * MS
            self.record(WAIT, self.stack(details[0]), ms * MS, details[2], 0,
                        text=details[1].encode())

    def event(self, op, name=None):
        ticks, self.stamp = (self.now - self.stamp) // 10, self.now
        self.columns[5] += bytes([op])
        self.columns[6] += bytes([min(ticks, 255)])
        self.columns[7] += varint(ticks - 255) if ticks >= 255 else b""
        self.columns[8] += varint(name) if name is not None else b""

    def record(self, kind, *values, text=b""):
        self.event(2, 0)
        before = self.last_values.get(kind, itertools.repeat(0))
        self.last_values[kind] = values
        self.columns[9] += record_head(kind, *(new - old for new, old in zip(values, before)),
                                       text_size=len(text))
        self.columns[10] += text

    def stack(self, names):
        """Each stack is a path of its own, with a frame for each of its functions."""
        if names.split() not in self.stacks:
            self.stacks.append(names.split())
        return sum(map(len, self.stacks[:self.stacks.index(names.split()) + 1]))

    def code(self):
        functions = [name for stack in self.stacks for name in stack]
        paths, first = b"", 1
        for stack in self.stacks:
            paths += b"".join(map(varint, (first, len(stack), *range(first, first + len(stack)))))
            first += len(stack)
        return b"".join(record(FRAME, number, 7, len(name), text=f"{name}x.c".encode())
                        for number, name in enumerate(functions, 1)
                        ) + record(STACKS, 1, len(functions), text=paths)


def sampled(steps):
    """Chrome events: the spans, and V8's samples of each millisecond, where a wait is idle."""
    events, opened, samples, nodes = [], [], [], {(): 1}
    for ms, (what, *details) in steps:
        if what == "begin":
            opened.append((details[0], len(samples)))
        elif what == "end":
            events.append(span(*opened.pop(), len(samples)))
        else:
            stack = tuple(details[0].split()) if what == "run" else ("(idle)",)
            for depth in range(len(stack)):
                nodes.setdefault(stack[:depth + 1], len(nodes) + 1)
            samples += [nodes[stack]] * ms
    profile = {"samples": samples, "nodes": [
        {"id": number, "callFrame": {"functionName": stack[-1] if stack else "(root)"}}
        | ({"parent": nodes[stack[:-1]]} if stack else {}) for stack, number in nodes.items()]}
    head = {"ph": "P", "id": 1, "pid": 1, "tid": 1, "ts": 0}
    return [*events, head | {"name": "Profile", "args": {"data": {"startTime": 0}}},
            head | {"name": "ProfileChunk", "args": {"data": {
                "cpuProfile": profile, "endTime": 1000 * len(samples),
                "timeDeltas": [0] + [1000] * (len(samples) - 1)}}}]


COMPILER = [
    begin("compile"),
    begin("parse"), run(10, "start main parse hash"), run(5, "start main parse"), END,
    begin("typing"),
    begin("infer"), run(2, "start main check infer unify"), END,
    run(18, "start main check hash"), run(4, "(passtrace)"),
    wait(20, "start main check load", "pthread_mutex_lock", holder=77),
    run(8, "start main check solve"), END,
    END,
]


class Time(PictureCase):
    def browse(self, key, *recordings, events=()):
        (self.tmp / "t").mkdir()
        for number, recording in enumerate(recordings or [Recording("cc", 42, 1, COMPILER)]):
            (self.tmp / "t" / f"{number}.passtrace").write_bytes(recording.bytes)
        if events:
            (self.tmp / self.write(events)).rename(self.tmp / "t" / "t.json")
        self.open("t", key)

    def test_a_pass_has_its_child_passes_and_then_its_functions(self):
        self.open(self.write(sampled(COMPILER)), "C-l")
        self.listed("", "67.0 ms 0 ns 1 - compile", "52.0 ms 50.0 ms 1 - typing",
                    "2.00 ms 2.00 ms 1 + infer", "50.0 ms 50.0 ms - f: (functions)")
        self.listed("j j j Enter", "+ infer", "26.0 ms 0 ns - - f: check",
                    "18.0 ms 18.0 ms - f: hash", "8.00 ms 8.00 ms - f: solve",
                    "20.0 ms 20.0 ms - f: (idle)", "4.00 ms 4.00 ms - f: (passtrace)")
        self.listed("G Enter", "- parse", "15.0 ms 5.00 ms - + f: parse")

    @harness.skip_if_sanitized()
    def test_a_driver_that_only_waits_comes_last_and_has_no_share(self):
        self.passtrace("record", "-o", "t", "--", "sh", "-c", '"$@"; sleep 0.2', "sh",
                       harness.BUILD / "examples/curry",
                       harness.ROOT / "examples/curry/programs/demo.curry")
        self.open("t", "1")
        self.terminal.expect_match(r"^> .* curry *$")
        self.after("G")
        self.terminal.expect_match(r"^[^%\n]* sh +\(hardly ran\)")

    def test_cpu_time_adds_up_and_one_function_is_split_between_passes(self):
        self.open(self.write(sampled(COMPILER)), "C-l")
        self.after("m m m", "- cpu 47.0 ms")
        self.listed("E", "47.0 ms 0 ns 1 - compile", "32.0 ms 30.0 ms 1 - typing",
                    "2.00 ms 2.00 ms 1 - infer", "- f: main", "- f: check", "- f: infer",
                    "2.00 ms 2.00 ms - f: unify", "26.0 ms 0 ns - - f: check",
                    "18.0 ms 18.0 ms - f: hash", "f: solve", "4.00 ms 4.00 ms - f: (passtrace)",
                    "15.0 ms 15.0 ms 1 - parse", "15.0 ms 5.00 ms - - f: parse",
                    "10.0 ms 10.0 ms - f: hash")
        self.after("3", "passes, then their functions", "\n[typing-", "[hash-")

    def test_waits_by_function_with_their_call(self):
        self.browse("2")
        self.after("b b m", "- wait 20.0 ms")
        self.listed("", "20.0 ms 20.0 ms load pthread_mutex_lock")
        self.listed("c", "Callers", "20.0 ms 20.0 ms check")

    def test_a_profile_without_waits_says_how_to_get_them(self):
        self.open(self.write(sampled([run(3, "main")])), "C-l")
        self.after("m", "has no waits", "--waits")
        for view in "137":
            self.after(view, f"[{view}", "has no waits")

    def test_the_timeline_shows_running_against_waiting(self):
        self.open(self.write(sampled(COMPILER)), "4")
        self.after("", " " + "#" * 39 + "_" * 20 + "#" * 8 + "\n")
        self.after("k", "running: hash < check < main < start")
        self.after("l l", "running: (passtrace)")
        self.after("$", "1.00 ms at 66.0 ms  running: solve < check")
        self.after("7", "\nsolve\ncpu: 8.00 ms with callees, 8.00 ms itself")

    def test_the_timeline_gives_the_call_that_blocked_and_its_stack(self):
        self.browse("4")
        self.after("", "cc 42" + " " * 46 + "_pthread_mutex_lock_\n")
        self.after("k", "20.0 ms at 39.0 ms  waiting in pthread_mutex_lock, held by 77:\nload")
        self.after("i", "\n  load  x.c:7\n  check  x.c:7\n  main  x.c:7\n  start  x.c:7\n",
                   "CPU 47.0 ms")

    def test_random_keys_and_sizes(self):
        chance = random.Random(13)
        self.browse("C-l", Recording("make", 41, 1, [wait(90, "main \x1b[2J宽", "\t")]),
                    Recording("cc", 42, 41, COMPILER), events=sampled(COMPILER))
        keys = [*"hjkljjlkJK+-aECvVgG^$*pibtcmmMOX12347P", "Enter", "Enter", "BSpace"]
        for size in (200, 60), (32, 8), (61, 13), (80, 24):
            self.terminal.resize(*size)
            self.terminal.press(*chance.choices(keys, k=100))
        self.terminal.press("C-u", "Enter")  # in case a prompt is open
        self.quit()

    def test_programs_open_on_the_functions_that_used_the_cpu(self):
        samples = [("make", 41, "plan", 1), ("cc", 42, "optimize", 30),
                   ("cc", 42, "(passtrace)", 40), ("cc", 42, "lex", 9)]
        (self.tmp / "t.txt").write_text("".join(
            f"{name} {pid}/{pid} 1.{at}00000: {ms * MS} cpu-clock:\n\t{at}0 {function} (/a)\n\n"
            for at, (name, pid, function, ms) in enumerate(samples, 1)))
        self.open("t.txt", "C-l")
        self.after("", "[2Top]", "\n79.0 ms in cc, 1.00 ms in make\n"
                   "Not in the rows: 40.0 ms in the recorder\n",
                   "> 75.0%", "- cpu 40.0 ms", absent=["(passtrace)"])
        self.listed("", "30.0 ms 30.0 ms optimize", "lex", "plan")

    def test_a_column_in_which_a_thread_stopped_running_is_lower(self):
        """Ten milliseconds to a column."""
        (self.tmp / "t.txt").write_text("".join(
            f"cc 42/42 1.{at:03}000: {MS} cpu-clock:\n\t10 main (/cc)\n\n"
            for at in [*range(40), *range(40, 80, 10), 679]))
        self.open("t.txt", "4")
        self.after("", " ####::::  ")

    def test_processes_have_their_time_on_a_core_and_waiting_for_one(self):
        self.browse(
            "P", Recording("make", 41, 1, [run(1, "main"), wait(90, "main reap", "waitpid")]),
            Recording("cc", 42, 41, [run(79, "main"), wait(1, "main", "read")], runnable_ms=6))
        self.listed("", "calls self-cpu runnable process", "91.0 ms 1 1.00 ms 0 ns - make",
                    "80.0 ms 1 79.0 ms 6.00 ms cc")
        self.listed("m m m", "self runnable calls process", "80.0 ms 1.00 ms 0 ns 1 - make",
                    "79.0 ms 79.0 ms 6.00 ms 1 cc")
