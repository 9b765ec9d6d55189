"""run.py [NAME...]: the benchmarks, or the named ones. Run nothing else meanwhile."""

import sys
from collections.abc import Callable

import allocations
import browsing
import building
import cpu_samples
import following
import gating
import importing
import processes
import recording
import scale
import triggering
import serving
import shapes
import waiting

BENCHMARKS: dict[str, Callable[[], None]] = {
    "spans": recording.spans,
    "lttng": recording.beside_lttng,
    "footprint": recording.footprint,
    "writeback": recording.writeback,
    "triggers": triggering.triggers,
    "profiler": recording.profiler,
    "requests": recording.requests,
    "processes": processes.short_processes,
    "heaptrack": allocations.beside_heaptrack,
    "stacks": allocations.all_stacks,
    "sampled": allocations.sampled_stacks,
    "cpu": cpu_samples.beside_perf,
    "uftrace": allocations.function_tracing,
    "waits": waiting.calls_that_do_not_block,
    "redis": serving.production_settings,
    "paused": recording.paused_start,
    "passes": building.with_passes,
    "gate": gating.on_a_busy_machine,
    "json": importing.big_json,
    "directory": importing.clang_directory,
    "scale": scale.scale,
    "shapes": shapes.shapes,
    "append": shapes.append,
    "tui": browsing.browse,
    "follow": following.refresh,
}

# Too long or too large to be run unasked.
ON_REQUEST = {"billion": browsing.billion}

if __name__ == "__main__":
    chosen = sys.argv[1:] or list(BENCHMARKS)
    known = {**BENCHMARKS, **ON_REQUEST}
    if unknown := set(chosen) - set(known):
        sys.exit(f"no benchmark {', '.join(sorted(unknown))}; there are {', '.join(known)}")
    for name in chosen:
        known[name]()
