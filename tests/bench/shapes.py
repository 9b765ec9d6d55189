"""`report` and `import --append` on traces of other shapes than plain spans."""

import itertools
import json
from functools import partial
from pathlib import Path

from measure import PASSTRACE, bench_program, expect_spans, figure, heading, medians, run, scratch

SPANS = 1_000_000
BLOCKS = 20_000_000
RUN_COUNT = 1000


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


def write_run(directory: Path, names: int, stacks: int, weight: int = 1) -> Path:
    """Another `weight` makes other files of the same shape, which an append does not skip."""
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "spans.json").write_text(json.dumps([
        {"ph": "X", "name": f"pass_{n}", "ts": 1000 * n, "dur": weight % 1000, "pid": weight,
         "tid": 1, "args": {"detail": f"project::function_{n}"}} for n in range(names)]))
    (directory / "stacks.folded").write_text("".join(
        f"main;caller_{n // 1000};function_{n % 1000} {weight}\n" for n in range(stacks)))
    return directory


def large_inputs(folder: Path) -> dict[str, Path]:
    for number in range(1, RUN_COUNT + 1):
        write_run(folder / f"runs/run-{number}", 20, 20, number)
    return {
        "10 M spans": record(str(folder), "spans", 10 * SPANS),
        "1 M passes": record(str(folder), "passes", SPANS),
        "1 M details": record(str(folder), "details", SPANS),
        "200,000 names": write_run(folder / "names", SPANS // 5, 1),
        "1 M stacks": write_run(folder / "stacks", 1, SPANS),
        "1,000 runs": folder / "runs",
    }


def append() -> None:
    heading("import --append of a run of 100 names and 100 stacks, by wall time")
    with scratch() as directory:
        folder = Path(directory)
        weights = itertools.count(RUN_COUNT + 1)

        def appended(database: Path) -> list[float]:
            small = write_run(folder / "small", 100, 100, next(weights))
            return [run([PASSTRACE, "import", small, "-o", database, "--append"]).wall]

        inputs = {"one such run": write_run(folder / "one", 100, 100), **large_inputs(folder)}
        databases = [folder / f"{index}.db" for index in range(len(inputs))]
        imports = [run([PASSTRACE, "import", source, "-o", database], quiet=True).wall
                   for source, database in zip(inputs.values(), databases)]
        firsts = [appended(database)[0] for database in databases]
        laters = [wall for [wall] in medians(*(partial(appended, each) for each in databases))]
        figure("to a database of one such run", laters[0] * 1000, "ms")
        figure("  the first append after its import", firsts[0] * 1000, "ms")
        for name, imported, first, later in list(zip(inputs, imports, firsts, laters))[1:]:
            figure(f"to one of {name}, against that", later / laters[0], "times", 2)
            # It indexes what runs share, and so grows with that alone.
            is_indexed = name.endswith(("details", "names", "stacks"))
            figure("  the first, against that first", first / firsts[0], "times",
                   None if is_indexed else 2)
            figure("  the first, against its import", first / imported, "times")
