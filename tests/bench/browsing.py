"""The TUI on large databases, on a pseudo-terminal of 300x80."""

import fcntl
import os
import pty
import re
import select
import shutil
import statistics
import struct
import subprocess
import termios
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from measure import (BUILD, PASSTRACE, RUNS, bench_program, expect_spans, figure, heading, query,
                     run, scratch)
from scale import LARGEST, imported, large_database, record

TUI = BUILD / "bin/passtrace-tui"
COLUMNS, LINES = 300, 80
PATIENCE = 120
MOST_MEASURES = 16
STACKS = int(os.environ.get("BENCH_STACKS", 1_000_000))
MOST_SPANS = int(os.environ.get("BENCH_BILLION_SPANS", 1_000_000_000))

BACK = "\x7f"
FIND = "/_1\rnnN" + BACK
FILTER = "f_12\rjjG" + BACK
LIST_KEYS = "jjjjjjjjkkGg  sIsi" "jjjimmmMMM" + FIND + FILTER + "g"
TREE_KEYS = "ccccE" + LIST_KEYS + "C"
FLAME_KEYS = "jjjllh\rjjl\r--aGgmM" + FIND
# The measures that the large trees have, as the status line names them.
STACK_MEASURES = "samples", "allocated bytes"
# By title, the keys for any database, then those for one with stacks. A view that is not here gets
# LIST_KEYS. None changes the selection or inverts a tree, which has to scan.
VIEW_KEYS = {
    "Passes": (TREE_KEYS, ""),
    "Top": (LIST_KEYS + "\rjj" + BACK, "cjjmM\rjj" + BACK * 2 + "bbb"),
    "Flame": (FLAME_KEYS, "b" + FLAME_KEYS + "mmmmMMMMb"),
    "Timeline": ("jjlllhJJKijj" + "+" * 24 + "LLLHHlllh" + "-" * 24 + "\r" + BACK + "EC$^aCEi"
                 + FIND, ""),
    "Memory": (LIST_KEYS, "bjobjooj\rjjab"),
    "Code": ("jjGg", "]]cjj\r" + BACK * 2 + "mmMM"),
    "SQL": ("jjkGg" ":SELECT * FROM span\r" "jjll   " ":\x15slowest\r" "jj", ""),
}


class Session:
    """A key counts as answered when the program's output is read and it waits for input again."""

    def __init__(self, database: Path, *options: object) -> None:
        self.terminal, other_end = pty.openpty()
        fcntl.ioctl(other_end, termios.TIOCSWINSZ, struct.pack("HHHH", LINES, COLUMNS, 0, 0))
        self.output = b""
        start = time.perf_counter()
        self.process = subprocess.Popen(
            [TUI, database, *map(str, options)], stdin=other_end, stdout=other_end,
            stderr=other_end, env={"TERM": "xterm-256color", "LC_ALL": "C.UTF-8",
                                   "HOME": str(database.parent)},
            start_new_session=True)
        os.close(other_end)
        while b"quit" not in self.output:
            if not self.read(PATIENCE):
                raise SystemExit("the TUI shows no first screen")
        self.first_screen = time.perf_counter() - start
        self.settle(0)
        self.tabs = self.output

    def read(self, timeout: float) -> bool:
        ready = bool(select.select([self.terminal], [], [], timeout)[0])
        if ready:
            self.output += os.read(self.terminal, 1 << 16)
        return ready

    def status(self) -> dict[str, str]:
        return dict(re.findall(r"(\w+):\s+(\w+)",
                               Path(f"/proc/{self.process.pid}/status").read_text()))

    def settle(self, sleeps: int) -> None:
        """Waits until it has gone to sleep anew, and not because its output was left unread."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            status = self.status()
            asleep = status["State"] == "S" and int(status["voluntary_ctxt_switches"]) > sleeps
            if not self.read(0.0002) and asleep and self.status() == status:
                return
        raise SystemExit("the TUI does not answer")

    def press(self, key: str) -> float:
        sleeps = int(self.status()["voluntary_ctxt_switches"])
        self.output = b""
        start = time.perf_counter()
        os.write(self.terminal, key.encode())
        self.settle(sleeps)
        return time.perf_counter() - start

    def screen(self) -> str:
        self.press("\f")
        return re.sub(r"\x1b(\[[\d;?]*\w|\(B)", "", self.output.decode())

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()
        os.close(self.terminal)


def views() -> dict[str, str]:
    """The TUI's own list: by title, the keys that lead there."""
    found = re.findall(r"^(?:\[(.)\] )?(\w+): .*\?$", run([TUI, "--keys"]).output, re.M)
    return {title: key or f"@{title}\r" for key, title in found}


def drop_pages(database: Path) -> None:
    with database.open("rb") as file:
        os.fdatasync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def keys_for(session: Session, title: str, way: str, has_stacks: bool) -> Iterator[str]:
    """Looks at the screen that the keys so far have left."""
    yield from way
    if not re.search(rf"\[\w?{title}\]", session.screen()):
        raise SystemExit(f"{way!r} does not lead to {title}")
    common, for_stacks = VIEW_KEYS.get(title, (LIST_KEYS, ""))
    for measure in STACK_MEASURES if has_stacks else [""]:
        for _ in range(MOST_MEASURES):
            if f"─ {measure}" not in session.screen():
                yield "m"
        keys = common + for_stacks * has_stacks
        # Without a search, the digits that are typed for one would lead to other views.
        yield from keys if " search" in session.screen() else re.sub(f"{FIND}|{FILTER}", "", keys)


def first_screen(database: Path, is_cold: bool) -> float:
    if is_cold:
        drop_pages(database)
    with closing(Session(database)) as session:
        return session.first_screen


def browse_database(database: Path, has_stacks: bool = False) -> set[str]:
    """Each view gets a new TUI with none of the file's pages in memory, and then another, which
    finds those that it needs. Returns the views that this database does not get."""
    for cache, limit in ("cold", None), ("warm", 200):
        starts = [first_screen(database, cache == "cold") for _ in range(RUNS)]
        figure(f"first screen, {cache}", statistics.median(starts) * 1000, "ms", limit)
    lacking = set()
    resident = 0
    for title, way in views().items():
        options = ["--base", database] if title == "Diff" else []
        drop_pages(database)
        for cache, limit in ("cold", None), ("warm", 50):
            with closing(Session(database, *options)) as session:
                if title.encode() not in session.tabs:
                    lacking.add(title)
                    break
                if options:
                    figure(f"{title}, {cache}: first screen", session.first_screen * 1000, "ms",
                           limit and 200)
                seconds, key = max((session.press(key), key)
                                   for key in keys_for(session, title, way, has_stacks))
                figure(f"{title}, {cache}: the slowest key, {key!r}", seconds * 1000, "ms", limit)
                resident = max(resident, int(session.status()["VmHWM"]))
    figure("resident, at its peak", resident / 1024, "MiB", 200)
    if lacking:
        print(f"  this database does not get {', '.join(sorted(lacking))}")
    return lacking


def import_stacks(directory: Path) -> Path:
    """Those of allocations and as many of samples, with two processes and a build's log."""
    program = bench_program("many_stacks")
    inputs = directory / "inputs"
    run([PASSTRACE, "record", "--alloc", "stacks", "-o", inputs, "--",
         "sh", "-c", '"$@" && true', "sh", program, STACKS, "allocate"], quiet=True)
    with (inputs / "samples.folded").open("w") as folded:
        subprocess.run([program, str(STACKS), "print"], stdout=folded, check=True)
    log = directory / ".ninja_log"
    log.write_text("# ninja log v5\n0\t900\t1\tmany_stacks.o\t1\n")
    database = directory / "stacks.db"
    cost = run([PASSTRACE, "import", inputs, log, "-o", database], quiet=True)
    for view in "stack_alloc", "stack_time":
        [row] = query(database, f"SELECT count(DISTINCT stack_id) AS stacks FROM {view}")
        if row["stacks"] < STACKS:
            raise SystemExit(f"{view} has {row['stacks']} stacks, where {STACKS} were made")
    figure("the import", cost.wall, "s")
    return database


def browse() -> None:
    heading(f"Browsing {LARGEST / 10**6:g} M spans at {COLUMNS}x{LINES}")
    with large_database() as database:
        lacking = browse_database(database)
    heading(f"Browsing {STACKS / 10**6:g} M distinct stacks of allocations, and as many of samples")
    with scratch() as name:
        lacking &= browse_database(import_stacks(Path(name)), has_stacks=True)
    if lacking:
        raise SystemExit(f"no database gets {', '.join(sorted(lacking))}")


def import_once(directory: Path, spans: int) -> Path:
    trace = record(directory, spans)
    wall, _, resident = imported(trace)
    figure(f"importing {spans / 10**6:g} M spans", wall, "s")
    figure("  a span", wall / spans * 1e9, "ns")
    figure("  resident", resident, "MiB", 128)
    figure("  database bytes a span", trace.with_suffix(".db").stat().st_size / spans, "bytes")
    expect_spans(trace.with_suffix(".db"), spans)
    return trace


def billion() -> None:
    heading("The largest trace")
    with scratch() as name:
        fewer = min(10_000_000, MOST_SPANS)
        trace = import_once(Path(name), fewer)
        taken = sum(file.stat().st_size for file in trace.parent.iterdir())
    with scratch() as name:
        # Larger ids and times take more bytes, and the disk must not be left full.
        room = (shutil.disk_usage(name).free - 2**30) / (1.15 * taken / fewer)
        spans = min(MOST_SPANS, int(room) // 10**6 * 10**6)
        if spans < MOST_SPANS:
            print(f"  the disk has room for {spans // 10**6} M spans, not {MOST_SPANS // 10**6} M")
        browse_database(import_once(Path(name), spans).with_suffix(".db"))
