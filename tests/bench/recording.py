"""What it costs to record."""

import os
import re
import shutil
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from lttng import private_lttng
from measure import (PASSTRACE, PRELOAD, bench_program, expect_spans, figure, heading, medians, run,
                     scratch)
from waiting import CALLS

SPANS = {"tight": 5_000_000, "mixed": 1_000_000, "long": 100_000_000}


def floor() -> list[float]:
    return [float(run([bench_program("floor"), "tight"]).output)]


def not_recording() -> list[float]:
    return [float(run([bench_program("spans"), "long"]).output.split()[0])]


def recorded(workload: str) -> list[float]:
    """Per span: ns on the thread, ns of all CPU, bytes. Then the peak resident MiB."""
    spans = SPANS[workload]
    with scratch() as directory:
        trace = Path(directory) / "t.passtrace"
        cost = run([bench_program("spans"), workload],
                   {"PASSTRACE_FILE": trace, "PASSTRACE_ON_FULL": "block"})
        expect_spans(trace, spans)
        on_thread, resident = map(float, cost.output.split())
        return [on_thread, cost.cpu * 1e9 / spans, trace.stat().st_size / spans, resident]


def callgrind(options: list[str], command: list[object], spans: int | None = None) -> list[int]:
    """The instructions of a command that records and loses nothing, for each file of counts."""
    with scratch() as directory:
        run(["valgrind", "-q", "--tool=callgrind", *options,
             f"--callgrind-out-file={directory}/counts", *command],
            {"PASSTRACE_FILE": f"{directory}/t", "PASSTRACE_ON_FULL": "block"}, quiet=True)
        if spans is not None:
            expect_spans(f"{directory}/t", spans)
        return [int(total) for counts in sorted(Path(directory).glob("counts*"))
                for total in re.findall(r"^totals: (\d+)", counts.read_text(), re.M)]


def span_instructions() -> None:
    count = SPANS["tight"]
    on_thread, *others = callgrind(["--separate-threads=yes"], [bench_program("spans"), "tight"],
                                   count)
    figure("tight, instructions per span on the thread", on_thread / count, "", 60)
    figure("tight, instructions per span in the drain", sum(others) / count, "", 70)


def spans() -> None:
    heading("Spans, through the shared library, with none lost")
    [floor_ns], tight, [off_ns] = medians(floor, partial(recorded, "tight"), not_recording)
    [mixed] = medians(partial(recorded, "mixed"), runs=3)
    figure("floor, per span", floor_ns, "ns")
    figure("tight, per span on the thread", tight[0], "ns")
    figure("  against the floor", tight[0] / floor_ns, "times", 1.15)
    figure("tight, all CPU per span", tight[1], "ns")
    figure("  against the floor", tight[1] / floor_ns, "times", 1.6)
    figure("mixed, size per span", mixed[2], "bytes", 3)
    figure("a span while not recording", off_ns, "ns", 1)
    if shutil.which("valgrind"):
        span_instructions()


def beside_lttng() -> None:
    heading("LTTng-UST on the same workloads, with none lost")
    with private_lttng() as lttng:
        lttng.record("tight", SPANS["tight"], count=True)
        [floor_ns], tight = medians(floor, partial(lttng.record, "tight", SPANS["tight"], False),
                                    runs=3)
        mixed = lttng.record("mixed", SPANS["mixed"], count=True)
    figure("tight, on the thread, against the floor", tight[0] / floor_ns, "times")
    figure("tight, all CPU, against the floor", tight[1] / floor_ns, "times")
    figure("mixed, size per span", mixed[2], "bytes")


def start_and_stop() -> list[float]:
    with scratch() as directory:
        return [float(run([bench_program("start_stop")],
                          {"PASSTRACE_FILE": f"{directory}/t"}).output)]


def idle_cpu() -> float:
    """Microseconds a second, of a process that only sleeps."""
    seconds = 5
    with scratch() as directory:
        def sleep(duration: int) -> float:
            return run(["sleep", duration], {"LD_PRELOAD": PRELOAD,
                                             "PASSTRACE_FILE": f"{directory}/t"}).cpu
        return (sleep(seconds) - sleep(0)) * 1e6 / seconds


def footprint() -> None:
    heading("Footprint")
    figure("resident, one busy thread, 5 M spans", recorded("tight")[3], "MiB", 16)
    figure("resident, one busy thread, 100 M spans", recorded("long")[3], "MiB", 16)
    figure("start plus stop", medians(start_and_stop, runs=101)[0][0], "ms", 2)
    figure("CPU of an idle process", idle_cpu(), "us/s")


def latency(directory: str, settings: dict[str, str]) -> list[float]:
    """While the disk is kept busy, and the trace's files are written back ten times a second."""
    with subprocess.Popen([bench_program("event_latency")], stdout=subprocess.PIPE, text=True,
                          env={**os.environ, **settings}) as child, \
            open(f"{directory}/load", "wb") as load:
        assert child.stdout is not None
        child.stdout.readline()
        files = [os.open(path, os.O_RDONLY) for path in Path(directory).iterdir()]
        while child.poll() is None:
            os.pwrite(load.fileno(), bytes(8 << 20), 0)
            for descriptor in files:
                os.fsync(descriptor)
            time.sleep(0.1)
        for descriptor in files:
            os.close(descriptor)
        return [float(word) for word in child.stdout.read().split()]


def writeback() -> None:
    heading("One event's cost during disk writeback, with two clock reads")
    for place in ("not recording", "ring beside the trace", "ring on tmpfs"):
        with scratch() as directory, tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
            percentile, worst = latency(directory, {
                "PASSTRACE_FILE": f"{directory}/t" if "ring" in place else "",
                "PASSTRACE_RING_DIR": memory if "tmpfs" in place else ""})
        figure(f"{place}, 99.99th percentile", percentile, "us")
        figure(f"{place}, worst", worst, "us")


def profiled() -> list[float]:
    with scratch() as directory:
        trace = f"{directory}/t"
        cost = run([bench_program("profiler")],
                   {"PASSTRACE_FILE": trace, "PASSTRACE_ON_FULL": "block"})
        expect_spans(trace, 205_000)
        return [float(word) for word in cost.output.split()]


def profiler() -> None:
    heading("Passes and counters, while recording")
    [[pass_ns, lone_ns, floor_ns, count_ns, peak_ns]] = medians(profiled, runs=5)
    figure("a pass, right after another", pass_ns, "ns", 1000)
    figure("a pass, with 15 us of work in it and before it", lone_ns, "ns", 1000)
    figure("  against its two system calls alone", lone_ns / floor_ns, "times")
    figure("a count", count_ns, "ns", 3)
    figure("a peak", peak_ns, "ns", 3)


def call_time(call: str) -> list[float]:
    """Nanoseconds on the thread, and of all CPU."""
    count = 5_000_000
    with scratch() as directory:
        cost = run([bench_program("requests"), call, count],
                   {"PASSTRACE_FILE": f"{directory}/t", "PASSTRACE_ON_FULL": "block"})
    return [float(cost.output), cost.cpu * 1e9 / count]


def call_instructions(call: str) -> float:
    """On the thread."""
    count = 100_000
    [total] = callgrind(["--toggle-collect=repeat*"], [bench_program("requests"), call, count])
    return total / count


def requests() -> None:
    heading("Arguments, requests and fibers, with none lost")
    calls = {"span": "a span", "argument": "an integer argument",
             "request": "a request's begin and end", "switch": "a switch, with a span open in each"}
    times = dict(zip(calls, medians(*(partial(call_time, call) for call in calls), runs=5)))
    counts = {call: call_instructions(call) for call in calls} if shutil.which("valgrind") else {}
    for call, words in calls.items():
        limit = 1 if call == "argument" else None
        figure(f"{words}, on the thread", times[call][0], "ns")
        if counts:
            figure("  instructions there", counts[call], "")
        if call == "span":
            continue
        figure("  against a span", times[call][0] / times["span"][0], "times", limit)
        figure("  against a span, all CPU", times[call][1] / times["span"][1], "times", limit)
        if counts:
            figure("  against a span, instructions", counts[call] / counts["span"], "times", limit)


def idle_call(command: list[object], way: str) -> list[float]:
    with scratch() as directory:
        ways: dict[str, tuple[list[object], dict[str, object]]] = {
            "library": ([], {}),
            "paused library": ([], {"PASSTRACE_FILE": f"{directory}/t", "PASSTRACE_PAUSED": 1}),
            "preload": ([], {"LD_PRELOAD": PRELOAD}),
            "paused record": ([PASSTRACE, "record", "--paused", "-o", f"{directory}/d", "--"], {})}
        before, env = ways[way]
        return [float(run(before + command, env, quiet=True).output.split()[0])]


def compare_paused(what: str, command: list[object], idle: str, paused: str) -> None:
    [base], [ours] = medians(partial(idle_call, command, idle),
                             partial(idle_call, command, paused), pick=min)
    figure(f"{what}, not recording", base, "ns")
    figure(f"  {paused}, against that", ours / base, "times", 1.1)


def paused_start() -> None:
    heading("A paused start, against the same library with nothing to record")
    spans: list[object] = [bench_program("spans"), "long"]
    compare_paused("a span", spans, "library", "paused library")
    compare_paused("a span", spans, "preload", "paused record")
    for call, what, count, _ in CALLS:
        compare_paused(what, [bench_program("blocking"), call, count], "preload", "paused record")
