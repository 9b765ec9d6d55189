"""CPU samples on the clang++ job, beside perf and gperftools."""

import os
import re
import statistics
from collections import Counter
from pathlib import Path

from allocations import job
from measure import PASSTRACE, PRELOAD, figure, heading, query, run, scratch

ROUNDS = 7
COMPARED_FUNCTIONS = 10


def added_times(directory: str, trials: dict[str, tuple[list[object], dict[str, object]]]) -> None:
    """Each run is compared with the plain ones on either side of it."""
    ratios: dict[str, list[float]] = {name: [] for name in trials}
    before = run(job(directory)).wall
    for _ in range(ROUNDS):
        for name, (prefix, settings) in trials.items():
            sampled = run([*prefix, *job(directory)], settings, quiet=True).wall
            after = run(job(directory)).wall
            ratios[name].append(100 * (2 * sampled / (before + after) - 1))
            before = after
    for name, values in ratios.items():
        figure(f"{name} adds", statistics.median(values), "%", 3 if name == "passtrace" else None)


def perf_counts(directory: str) -> Counter[str]:
    listing = run(["perf", "script", "-i", f"{directory}/perf", "-G", "-F", "ip,sym"], quiet=True)
    return Counter(line.split(None, 1)[1].strip() for line in listing.output.splitlines() if line)


def short_name(function: str) -> str:
    plain = function.replace("(anonymous namespace)", "")
    name = re.split(r"[<(@]|\.(?:constprop|isra|part)\.", plain)[0]
    # The C library's aliases.
    return re.sub(r"^(__GI_)?(__libc_)?(c(?=free$))?", "", name).replace("memcpy", "memmove")


def disagreement(theirs: Counter[str], traces: Path) -> float:
    """Over perf's hottest named functions, the largest difference in standard errors."""
    ours: Counter[str] = Counter()
    # perf charges inlined code to the function around it.
    for row in query(traces, """SELECT function, sum(samples) AS samples FROM stack_time
            JOIN stack ON stack.id = stack_id JOIN frame ON frame.id = frame_id
            WHERE NOT inlined GROUP BY function"""):
        ours[short_name(row["function"] or "")] += row["samples"] or 0
    del ours[""]  # the recorder's
    peer: Counter[str] = Counter()
    for name, count in theirs.items():
        peer[short_name(name)] += count
    scale = peer.total() / ours.total()
    errors = []
    # perf gives stubs and local functions no names, or other ones.
    named = [(name, count) for name, count in peer.most_common() if not re.search(r"\[|@plt", name)]
    for name, count in named[:COMPARED_FUNCTIONS]:
        print(f"    {count:9} {ours[name] * scale:9.0f}  {name}")
        errors.append(abs(ours[name] * scale - count) / (count * (1 + scale)) ** 0.5)
    return float(max(errors))


def beside_perf() -> None:
    heading("CPU samples of clang++ at 1 kHz, beside perf and gperftools")
    with scratch() as directory:
        traces = Path(directory) / "traces"
        added_times(directory, {
            "passtrace": ([], {"LD_PRELOAD": PRELOAD, "PASSTRACE_FILE": f"{directory}/p",
                               "PASSTRACE_ALLOC": "off", "PASSTRACE_CPU": 1000}),
            "perf": (["perf", "record", "-e", "task-clock:u", "-F", 1000, "--call-graph", "dwarf",
                      "-o", f"{directory}/perf"], {}),
            "gperftools": ([], {"LD_PRELOAD": "libprofiler.so.0", "CPUPROFILE_FREQUENCY": 1000,
                                "CPUPROFILE": f"{directory}/gperftools"}),
        })
        run([PASSTRACE, "record", "-o", traces, "--alloc", "off", "--", *job(directory)],
            quiet=True)
        [row] = query(traces, """SELECT sum(self_samples) AS samples, sum(self_cpu_dur) AS cpu,
            sum(samples * (function = '__libc_start_main')) AS whole,
            sum(samples * (function = '(passtrace)')) AS own,
            sum(cpu_dur * (function = '(passtrace)')) AS own_cpu FROM function_time""")
        theirs = perf_counts(directory)
        size = sum(file.stat().st_size for file in traces.glob("*.passtrace"))
        figure("passtrace's own share of the CPU time", 100 * row["own_cpu"] / row["cpu"], "%")
        figure("perf, size per sample",
               os.path.getsize(f"{directory}/perf") / theirs.total(), "bytes")
        figure("passtrace, size per sample", size / row["samples"], "bytes", 100)
        figure("stacks that do not reach the entry",
               100 * (1 - row["whole"] / (row["samples"] - row["own"])), "%", 5)
        print("  samples in perf's hottest functions, and ours at the same total:")
        figure("  largest difference", disagreement(theirs, traces), "std errors", 3)
