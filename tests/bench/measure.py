"""What the benchmarks share: running a command for its cost, and printing a figure."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PASSTRACE_TEST_BUILD", ROOT / "build")).resolve()
PASSTRACE = BUILD / "bin/passtrace"
PRELOAD = BUILD / "lib/passtrace/libpasstrace-preload.so"
RUNS = 7


@dataclass
class Cost:
    output: str
    wall: float
    cpu: float
    resident: int  # at its peak; at least that of this script


def bench_program(name: str) -> Path:
    return BUILD / "tests/workloads" / name


def scratch() -> "tempfile.TemporaryDirectory[str]":
    """Under the build folder, since /tmp may be in memory."""
    return tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD)


def run(command: Sequence[object], env: Mapping[str, object] | None = None,
        quiet: bool = False) -> Cost:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("PASSTRACE_")}
    settings = {**inherited, **{k: str(v) for k, v in (env or {}).items()}}
    start = time.perf_counter()
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, text=True,
                          stderr=subprocess.DEVNULL if quiet else None, env=settings) as child:
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        raise SystemExit(f"{command}: exit status {child.returncode}")
    return Cost(output, time.perf_counter() - start, usage.ru_utime + usage.ru_stime,
                usage.ru_maxrss << 10)


def medians(*trials: Callable[[], Sequence[float]], runs: int = RUNS,
            pick: Callable[[Sequence[float]], float] = statistics.median) -> list[list[float]]:
    """Each trial's median figures. The trials take turns, so that drift hits them alike."""
    rounds = [[trial() for trial in trials] for _ in range(runs)]
    return [[pick(figure) for figure in zip(*results)] for results in zip(*rounds)]


def query(source: object, sql: str) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = json.loads(
        run([PASSTRACE, "sql", "--format", "json", source, sql]).output)
    return rows


def expect_spans(trace: object, spans: int) -> None:
    """A figure counts only if nothing was lost."""
    ranking = json.loads(run([PASSTRACE, "top", "--format", "json", trace], quiet=True).output)
    found = sum(row["calls"] for row in ranking)
    if found != spans:
        raise SystemExit(f"{trace}: {found} spans, where {spans} were recorded")


def heading(text: str) -> None:
    print(f"\n{text}", flush=True)


def figure(what: str, value: float, unit: str, limit: float | None = None) -> None:
    verdict = "" if limit is None else f"at most {limit:g}: {'met' if value <= limit else 'MISSED'}"
    print(f"  {what:<52}{value:10.2f} {unit:<10} {verdict}".rstrip(), flush=True)
