"""`report` on traces of other shapes than plain spans."""

from functools import partial
from pathlib import Path

from measure import PASSTRACE, bench_program, expect_spans, figure, heading, medians, run, scratch

SPANS = 1_000_000
BLOCKS = 20_000_000


def record(directory: str, shape: str, count: int) -> Path:
    trace = Path(directory) / f"{shape}.passtrace"
    run([bench_program("shapes"), shape, count],
        {"PASSTRACE_FILE": trace, "PASSTRACE_ON_FULL": "block"})
    return trace


def reported(trace: Path) -> list[float]:
    return [run([PASSTRACE, "report", trace], quiet=True).cpu]


def shapes() -> None:
    heading("report on other shapes, by CPU time")
    with scratch() as directory:
        traces = [record(directory, shape, SPANS) for shape in ("spans", "passes", "details")]
        for trace in traces:
            expect_spans(trace, SPANS)
        [plain], [passes], [details] = medians(*(partial(reported, trace) for trace in traces))
        figure("1 M plain spans", plain * 1000, "ms")
        figure("  1 M passes against them", passes / plain, "times", 5)
        figure("  1 M spans with distinct details against them", details / plain, "times", 4)
        cost = run([PASSTRACE, "report", record(directory, "blocks", BLOCKS)])
        figure("20 M live blocks", cost.cpu, "s")
        figure("  resident bytes a block", cost.resident / BLOCKS, "bytes", 32)
