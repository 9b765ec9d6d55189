"""Importing a large trace beside a bare insert, and asking the database for answers."""

import contextlib
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measure import (PASSTRACE, ROOT, bench_program, expect_spans, figure, heading, medians, query,
                     run, scratch)

THREADS = 4
LARGEST = int(os.environ.get("BENCH_SPANS", 100_000_000))


def record(directory: Path, spans: int) -> Path:
    trace = directory / "many.passtrace"
    run([bench_program("many_spans"), spans, THREADS],
        {"PASSTRACE_FILE": trace, "PASSTRACE_ON_FULL": "block"})
    return trace


def imported(trace: Path) -> list[float]:
    """Seconds, CPU seconds and the peak resident MiB."""
    trace.with_suffix(".db").unlink(missing_ok=True)
    cost = run([PASSTRACE, "import", trace, "-o", trace.with_suffix(".db")])
    return [cost.wall, cost.cpu, cost.resident / 2**20]


@contextlib.contextmanager
def large_database(spans: int = LARGEST) -> Iterator[Path]:
    with scratch() as name:
        trace = record(Path(name), spans)
        imported(trace)
        expect_spans(trace.with_suffix(".db"), spans)
        yield trace.with_suffix(".db")


def inserted(directory: Path, rows: int) -> list[float]:
    if not (directory / "insert").exists():
        run(["cc", "-O2", ROOT / "tests/bench/peers/bare_insert.c", "-o", directory / "insert",
             "-lsqlite3"])
    wall = run([directory / "insert", directory / "floor.db", rows]).wall
    (directory / "floor.db").unlink()
    return [wall]


def timed(*arguments: object) -> list[float]:
    return [run([PASSTRACE, *arguments]).wall]


def answers(db: Path, spans: int) -> None:
    """The queries are those that the spec recommends."""
    children, window = re.findall(r"```sql\n(.*?)```", (ROOT / "spec/sql.md").read_text(), re.S)[:2]
    [job] = query(db, f"SELECT * FROM span WHERE id > {spans // 2} AND depth = 0 LIMIT 1")
    values = {"parent": job["id"], "utid": job["utid"],
              "start": job["ts"], "end": job["ts"] + job["dur"]}
    commands = {"top": ["top", db], "report": ["report", db]}
    for what, sql in ("a span's children", children), ("a thread's time window", window):
        sql = re.sub(r":(\w+)", lambda word: str(values[word[1]]), sql)
        if not query(db, sql):
            raise SystemExit(f"no rows for {what}")
        commands[what] = ["sql", db, sql]
    for what, arguments in commands.items():
        [[seconds]] = medians(partial(timed, *arguments))
        figure(f"on the database: {what}", seconds * 1000, "ms", 100)


def at_size(spans: int, runs: int) -> None:
    heading(f"Importing {spans // 10**6} M spans of {THREADS} threads")
    with scratch() as name:
        trace = record(Path(name), spans)
        [floor], [wall, cpu, resident], [top], [report], [diff] = medians(
            partial(inserted, Path(name), spans), partial(imported, trace),
            partial(timed, "top", trace), partial(timed, "report", trace),
            partial(timed, "diff", trace, trace), runs=runs)
        db = trace.with_suffix(".db")
        expect_spans(db, spans)
        figure("a bare insert", floor, "s")
        figure("  the import against it", wall / floor, "times", 1.5)
        figure("  its CPU time against it", cpu / floor, "times")
        figure("  resident", resident, "MiB", 128)
        figure("  database bytes a span", db.stat().st_size / spans, "bytes", 45)
        figure("top on the trace, against the import", top / wall, "times", 0.25)
        figure("report on the trace", report / wall, "times", 0.25)
        figure("diff of two such traces, against two imports", diff / wall / 2, "times", 0.25)
        answers(db, spans)
        [seconds] = timed("export", db, "--to", "html", "-o", db.with_suffix(".html"))
        figure("on the database: export --to html", seconds, "s")
        figure("  its size", db.with_suffix(".html").stat().st_size / 1e6, "MB", 2)


def scale() -> None:
    at_size(LARGEST // 10, runs=5)
    at_size(LARGEST, runs=1)
