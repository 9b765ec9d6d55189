"""Importing Chrome JSON, beside a bare parse of the same bytes."""

import os
from functools import partial
from pathlib import Path

import clang_traces
from measure import PASSTRACE, ROOT, figure, heading, medians, query, run, scratch

BIG_EVENTS = 2_000_000
TRACES = 1560


def write_big(path: Path, events: int) -> None:
    """Complete events on one thread, children first, 64 names, a detail on every fourth."""
    with path.open("w") as out:
        out.write('{"traceEvents":[\n')
        for i in range(events):
            inner = 3 - i % 4
            detail = f',"args":{{"detail":"file{i % 4000}.c"}}' if inner == 0 else ""
            out.write(f'{"," if i else ""}{{"ph":"X","pid":1,"tid":1,"ts":{i // 4 * 10 + inner},'
                      f'"dur":{9 - 2 * inner},"name":"pass_{i % 64}"{detail}}}\n')
        out.write("]}\n")


def parsed(directory: Path, files: list[Path]) -> list[float]:
    if not (directory / "parse").exists():
        run(["cc", "-O2", ROOT / "tests/bench/peers/bare_parse.c", "-o", directory / "parse",
             "-lyajl"])
    return [run([directory / "parse", *files]).wall]


def imported(directory: Path, source: Path) -> list[float]:
    """Seconds, and the peak resident MiB."""
    (directory / "db").unlink(missing_ok=True)
    cost = run([PASSTRACE, "import", source, "-o", directory / "db"], quiet=True)
    return [cost.wall, cost.resident / 2**20]


def ranked(source: Path) -> list[float]:
    return [run([PASSTRACE, "top", source], quiet=True).wall]


def expect_imported(directory: Path, sql: str, count: int) -> None:
    if query(directory / "db", sql) != [{"n": count}]:
        raise SystemExit(f"{sql} is not {count}")


def big_json() -> None:
    heading("Importing 2 M events of Chrome JSON, and 20 M")
    with scratch() as name:
        directory = Path(name)

        def checked_import(events: int) -> list[float]:
            cost = imported(directory, directory / f"{events}.json")
            expect_imported(directory, "SELECT sum(calls) AS n FROM summary", events)
            return cost

        for events in (BIG_EVENTS, 10 * BIG_EVENTS):
            write_big(directory / f"{events}.json", events)
        os.sync()  # or an import competes with the writeback of its own input
        big = directory / f"{BIG_EVENTS}.json"
        [floor], [top], small = medians(partial(parsed, directory, [big]), partial(ranked, big),
                                        partial(checked_import, BIG_EVENTS), runs=7)
        [large] = medians(partial(checked_import, 10 * BIG_EVENTS), runs=3)
        figure("a bare parse", floor, "s")
        figure("  `top` against it", top / floor, "times", 1.0)
        figure("  the import against it", small[0] / floor, "times", 1.6)
        figure("  resident", small[1], "MiB", 128)
        figure("ten times the file, against the first import", large[0] / small[0], "times", 12)
        figure("  resident", large[1], "MiB", 128)


def reported(source: Path) -> list[float]:
    """Seconds, seconds of CPU, and the peak resident MiB."""
    cost = run([PASSTRACE, "report", "--build", source], quiet=True)
    if not cost.output.startswith(f"{TRACES:,} files compiled"):
        raise SystemExit(f"{source}: the report is not of {TRACES} files")
    return [cost.wall, cost.cpu, cost.resident / 2**20]


def clang_directory() -> None:
    heading(f"A directory of {TRACES:,} distinct traces of clang")
    files = clang_traces.made(TRACES)
    with scratch() as name:
        directory = Path(name)
        [floor], report, ours, of_database = medians(
            partial(parsed, directory, files), partial(reported, files[0].parent),
            partial(imported, directory, files[0].parent), partial(reported, directory / "db"),
            runs=5)
        expect_imported(directory, "SELECT count(*) AS n FROM input", TRACES)
        figure("their size", sum(file.stat().st_size for file in files) / 1e6, "MB")
        figure("a bare parse", floor, "s")
        figure("  report --build against it", report[0] / floor, "times", 2)
        figure("    its CPU time", report[1] / floor, "times")
        figure("    resident", report[2], "MiB")
        figure("  the import against it", ours[0] / floor, "times", 2.5)
        figure("  report --build on that database", of_database[0] / floor, "times")
