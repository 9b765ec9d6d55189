"""What a refresh of --follow costs after the same new events, in a small and a full recording."""

import os
import statistics
import subprocess
from pathlib import Path

from measure import PRELOAD, bench_program, figure, heading, scratch

WINDOW = 64 << 20
NEW_REQUESTS = 50_000
REFRESHES = 15
TICKS = os.sysconf("SC_CLK_TCK")


def cpu_of_family(pid: int) -> float:
    """In seconds: of a process, of the children that it has waited for, and of those that live."""
    times = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return sum(map(int, times)) / TICKS + sum(cpu_of_family(int(child)) for child in children)


def ask(process: "subprocess.Popen[str]", line: object) -> None:
    assert process.stdin is not None and process.stdout is not None
    print(line, file=process.stdin, flush=True)
    if not process.stdout.readline():
        raise SystemExit(f"{process.args!r} ended")


def costs(trace: Path, service: "subprocess.Popen[str]", rows: str) -> tuple[float, float]:
    """The CPU time of the first reading, and of a refresh."""
    with subprocess.Popen([bench_program("follow/reader"), rows, trace], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        ask(reader, "")
        spent = [cpu_of_family(reader.pid)]
        for _ in range(REFRESHES):
            ask(service, NEW_REQUESTS)
            ask(reader, "")
            spent.append(cpu_of_family(reader.pid))
    return spent[0], statistics.mean(after - before for before, after in zip(spent, spent[1:]))


def refresh() -> None:
    heading(f"A refresh of --follow after {NEW_REQUESTS:,} new requests, in CPU time")
    with scratch() as directory:
        trace = Path(directory) / "t.passtrace"
        settings = {"PASSTRACE_FILE": str(trace), "PASSTRACE_MAX_SIZE": str(WINDOW),
                    "PASSTRACE_ON_FULL": "block", "PASSTRACE_ALLOC": "off",
                    "LD_PRELOAD": str(PRELOAD)}
        with subprocess.Popen([bench_program("follow/service-static")], env=os.environ | settings,
                              text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as service:
            ask(service, NEW_REQUESTS)
            small = {rows: costs(trace, service, rows) for rows in ("totals", "rows")}
            while sum(path.stat().st_size for path in trace.parent.glob("t.passtrace*")
                      if path.suffix != ".ring") < WINDOW * 0.95:
                ask(service, 1_000_000)
            for rows, what in ("totals", "totals alone"), ("rows", "with a row for each span"):
                first, later = costs(trace, service, rows)
                figure(f"{what}: a small recording", small[rows][1] * 1000, "ms")
                figure("  a full 64 MiB window, against that", later / small[rows][1], "times", 2)
                figure("  reading all of it, against that", first / small[rows][1], "times")
