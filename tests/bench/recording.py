"""What it costs to record."""

from pathlib import Path

from measure import bench_program, expect_spans, figure, heading, medians, run, scratch

TIGHT_SPANS = 5_000_000


def floor() -> list[float]:
    return [float(run([bench_program("floor"), "tight"]).output)]


def tight() -> list[float]:
    with scratch() as directory:
        trace = Path(directory) / "t.passtrace"
        cost = run([bench_program("spans"), "tight"],
                   {"PASSTRACE_FILE": trace, "PASSTRACE_ON_FULL": "block"})
        expect_spans(trace, TIGHT_SPANS)
        return [float(cost.output)]


def spans() -> None:
    heading("tight: 5 M empty spans")
    [floor_ns], [span_ns] = medians(floor, tight)
    figure("floor, per span", floor_ns, "ns")
    figure("passtrace, per span on the thread", span_ns, "ns")
    figure("  against the floor", span_ns / floor_ns, "times", 1.15)
