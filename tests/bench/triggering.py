"""What triggers cost the caller, and the drain."""

from functools import partial
from pathlib import Path

from measure import bench_program, figure, heading, medians, query, run, scratch


def delays() -> list[float]:
    """The median, the 99th percentile and the worst; then the snapshots, and the events dropped."""
    with scratch() as directory:
        trace = Path(directory) / "t.passtrace"
        cost = run([bench_program("trigger_latency")],
                   {"PASSTRACE_FILE": trace, "PASSTRACE_MAX_SIZE": "64M",
                    "PASSTRACE_TRIGGER": "after=100ms,every=500ms"})
        [counts] = query(trace, """SELECT (SELECT count(*) FROM snapshot) AS saved,
            (SELECT total(count) FROM diagnostic WHERE kind = 'ring_full') AS dropped""")
        if counts["saved"] == 0:
            raise SystemExit(f"{trace}: no snapshot was saved")
        return [*map(float, cost.output.split()), counts["saved"], counts["dropped"]]


def all_cpu(rules: str) -> list[float]:
    with scratch() as directory:
        return [run([bench_program("spans"), "tight"],
                    {"PASSTRACE_FILE": Path(directory) / "t.passtrace",
                     "PASSTRACE_ON_FULL": "block", "PASSTRACE_TRIGGER": rules}).cpu]


def triggers() -> None:
    heading("passtrace_trigger, in a busy flight recorder of 64M")
    median, high, worst, saved, dropped = delays()
    figure("the caller's delay, median", median, "us", 10)
    figure("  99th percentile", high, "us", 10)
    figure("  worst", worst, "us")
    figure("snapshots saved", saved, "")
    figure("events dropped meanwhile", dropped, "")
    [plain], [watched] = medians(partial(all_cpu, ""), partial(all_cpu, "*>1h"))
    figure("all CPU with a rule on every span, against none", watched / plain, "times")
