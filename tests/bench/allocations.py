"""Allocation stacks beside heaptrack, and function tracing beside uftrace."""

import os
import re
import shutil
import statistics
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measure import (PASSTRACE, PRELOAD, ROOT, bench_program, figure, heading, medians, query, run,
                     scratch)

COMPARED_FUNCTIONS = 10
ROUNDS = 11
COUNTED_PAIRS = 200_000


def job(directory: str) -> list[object]:
    return ["clang++", "-O1", "-c", ROOT / "tests/bench/peers/regex.cpp", "-o", f"{directory}/o"]


def untraced(directory: str) -> list[float]:
    return [run(job(directory)).wall]


def heaptrack(directory: str) -> list[float]:
    cost = run(["heaptrack", "-o", f"{directory}/heaptrack", *job(directory)], quiet=True)
    return [cost.wall, os.path.getsize(f"{directory}/heaptrack.zst")]


def recorded(directory: str, mode: str) -> list[float]:
    """All of `record`, with the naming of functions, which heaptrack's time includes too."""
    traces = Path(directory) / mode
    cost = run([PASSTRACE, "record", "-o", traces, "--replace", "--alloc", mode, "--cpu", "off",
                "--waits", "off", "--", *job(directory)], quiet=True)
    return [cost.wall, sum(file.stat().st_size for file in traces.iterdir())]


def preloaded(directory: str) -> list[float]:
    """Sampling as it is used in production, without `record`."""
    return [run(job(directory), {"LD_PRELOAD": PRELOAD, "PASSTRACE_FILE": f"{directory}/p"}).wall]


def bare_name(function: str) -> str:
    return re.split(r"[<(]", function)[0].split()[-1]


def agreement(directory: str) -> float:
    """Of heaptrack's busiest named functions, the largest difference in percent to our count."""
    listing = run(["heaptrack_print", "-f", f"{directory}/heaptrack.zst", "--print-peaks=0",
                   "--print-temporary=0", "--peak-limit=100000", "--sub-peak-limit=0"]).output
    theirs: Counter[str] = Counter()
    for calls, function in re.findall(r"^(\d+) calls to allocation .* from\n(.+)", listing, re.M):
        # We charge the callers of operator new, where heaptrack knows only its plainest form.
        if not re.match(r"0x|\?\?|<unres|operator new", function):
            theirs[bare_name(function)] += int(calls)
    ours: Counter[str] = Counter()
    for row in query(f"{directory}/stacks",
                     "SELECT function, self_alloc_count FROM function_alloc"):
        ours[bare_name(row["function"])] += row["self_alloc_count"]
    differences = []
    for name, calls in theirs.most_common(COMPARED_FUNCTIONS):
        print(f"    {calls:9} {ours[name]:9}  {name}")
        differences.append(100 * abs(ours[name] - calls) / calls)
    return max(differences)


def beside_heaptrack() -> None:
    heading("clang++ -O1 on a file that uses <regex>, beside heaptrack")
    with scratch() as directory:
        # The fastest runs: the medians of a shared machine wander more.
        [plain], stacks, peer = medians(
            partial(untraced, directory), partial(recorded, directory, "stacks"),
            partial(heaptrack, directory), pick=min, runs=4)
        [[count]] = [row.values() for row in query(f"{directory}/stacks",
                                                   "SELECT sum(alloc_count) FROM process")]
        figure("untraced", plain, "s")
        figure("heaptrack adds", 100 * (peer[0] / plain - 1), "%")
        figure("stacks, against what heaptrack adds", (stacks[0] - plain) / (peer[0] - plain),
               "times", 0.5)
        figure("heaptrack, size per allocation", peer[1] / count, "bytes")
        figure("stacks, size per allocation", stacks[1] / count, "bytes", round(peer[1] / count, 2))
        print("  calls by heaptrack's top functions, and by our count:")
        figure("  largest difference", agreement(directory), "%", 2)


def added_times(*trials: tuple[str, Callable[[str], list[float]], float]) -> None:
    """Each trial has a label and a limit. A few percent are lost in a shared machine's drift, so
    each round is between two plain runs."""
    rounds = []
    with scratch() as directory:
        [before] = untraced(directory)
        for _ in range(ROUNDS):
            walls = [trial(directory)[0] for _, trial, _ in trials]
            [after] = untraced(directory)
            rounds.append([100 * (2 * wall / (before + after) - 1) for wall in walls])
            before = after
    for (label, _, limit), added in zip(trials, zip(*rounds)):
        low, median, high = statistics.quantiles(added)
        figure(label, median, "%", limit)
        figure("  the lower quartile of the rounds", low, "%")
        figure("  the upper quartile", high, "%")


def pair_instructions(mode: str | None) -> float:
    """Of a malloc and a free on their thread, with the workload's own. None: with no preload."""
    with scratch() as directory:
        settings = {"LD_PRELOAD": PRELOAD, "PASSTRACE_ALLOC": mode, "PASSTRACE_ON_FULL": "block",
                    "PASSTRACE_FILE": f"{directory}/%p.passtrace"} if mode else {}
        counts = Path(directory, "counts")
        run(["valgrind", "-q", "--tool=callgrind", "--toggle-collect=repeat*",
             f"--callgrind-out-file={counts}", bench_program("allocating"),
             COUNTED_PAIRS], settings, quiet=True)
        [total] = re.findall(r"^totals: (\d+)", counts.read_text(), re.M)
        counts.unlink()
        if mode and "descend" not in run([PASSTRACE, "top", "--by", "stack", "--format", "json",
                                          directory], quiet=True).output:
            raise SystemExit(f"--alloc {mode} recorded no stacks under valgrind")
    return int(total) / COUNTED_PAIRS


def added_instructions(mode: str) -> None:
    if shutil.which("valgrind"):
        figure("instructions added to a malloc and free, 40 deep",
               pair_instructions(mode) - pair_instructions(None), "")


def all_stacks() -> None:
    heading("clang++ -O1 on a file that uses <regex>, with every allocation's stack")
    added_times(("record adds, with naming the functions", partial(recorded, mode="stacks"), 30))
    added_instructions("stacks")


def sampled_stacks() -> None:
    heading("clang++ -O1 on a file that uses <regex>, with sampled allocations")
    added_times(("record adds, with naming the functions", partial(recorded, mode="sampled"), 4),
                ("the preload library alone adds", preloaded, 5))
    added_instructions("sampled")


def function_tracing() -> None:
    heading("A span for each call of fib(32), beside uftrace")
    with scratch() as directory:
        for name, flag in (("ours", "-finstrument-functions"), ("theirs", "-pg")):
            run(["gcc", "-O2", "-fno-optimize-sibling-calls", flag, "-D_GNU_SOURCE", f"-I{ROOT}",
                 ROOT / "tests/workloads/fib.c", "-o", f"{directory}/{name}"])

        def per_call(*command: object) -> list[float]:
            return [float(word) for word in run(command, quiet=True).output.split()]

        [calls, ours], [_, theirs] = medians(
            partial(per_call, PASSTRACE, "record", "-o", f"{directory}/t", "--replace", "--",
                    f"{directory}/ours"),
            partial(per_call, "uftrace", "record", "--no-libcall", "--no-event", "-d",
                    f"{directory}/u", f"{directory}/theirs"), runs=5)
        if query(f"{directory}/t", "SELECT calls FROM summary WHERE name = 'fib'") != [
                {"calls": calls}]:
            raise SystemExit("calls of fib were lost")
    figure("uftrace, per call", theirs, "ns")
    figure("passtrace, per call", ours, "ns")
    figure("  against uftrace", ours / theirs, "times", 0.5)
