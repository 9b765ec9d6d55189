"""The TUI on a large database, on a pseudo-terminal of 300x80."""

import fcntl
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import termios
import time
from pathlib import Path

from measure import BUILD, RUNS, figure, heading
from scale import LARGEST, large_database

COLUMNS, LINES = 300, 80
PATIENCE = 120

LIST_KEYS = "jjjjjjjjkkGg  sIsi" "jjjimmmMMM" "/pass_1\rnnN\x7f"
# Each view's digit, and keys for it. Memory, Counters and Code read no spans.
VIEWS = {
    "Passes": ("1", "ccccE" + LIST_KEYS + "C"),
    "Top": ("2", LIST_KEYS + "\rjj\x7f"),
    "Flame": ("3", "jjjllh\rjjl\r--aGgmM" "/pass_1\rnnN\x7f"),
    "Timeline": ("4", "jjlllhJJKijj" + "+" * 24 + "LLLHHlllh" + "-" * 24
                 + "\r\x7fEC$^aCEi" "/pass_1\rnnN\x7f"),
    "SQL": ("8", "jjkGg" ":SELECT * FROM span\r" "jjll   " ":\x15slowest\r" "jj"),
    "Info": ("0", "jjkGg"),
}


class Session:
    """A key counts as answered when the program's output is read and it waits for input again."""

    def __init__(self, database: Path) -> None:
        self.terminal, other_end = pty.openpty()
        fcntl.ioctl(other_end, termios.TIOCSWINSZ, struct.pack("HHHH", LINES, COLUMNS, 0, 0))
        self.output = b""
        start = time.perf_counter()
        self.process = subprocess.Popen(
            [BUILD / "bin/passtrace-tui", database], stdin=other_end, stdout=other_end,
            stderr=other_end, env={"TERM": "xterm-256color", "LC_ALL": "C.UTF-8",
                                   "HOME": str(database.parent)},
            start_new_session=True)
        os.close(other_end)
        while b"quit" not in self.output:
            if not self.read(PATIENCE):
                raise SystemExit("the TUI shows no first screen")
        self.first_screen = time.perf_counter() - start
        self.settle(0)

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

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()
        os.close(self.terminal)


def browse_database(database: Path) -> None:
    # Into the page cache, or the disk would be what is measured.
    subprocess.run(["cat", database], stdout=subprocess.DEVNULL, check=True)
    starts = []
    for _ in range(RUNS):
        session = Session(database)
        starts.append(session.first_screen)
        session.close()
    figure("first screen", statistics.median(starts) * 1000, "ms", 200)
    session = Session(database)
    tabs = session.output
    for title, (digit, keys) in VIEWS.items():
        if title.encode() not in tabs:
            print(f"  {title}: not measured, since this database does not get the view")
            continue
        times = [session.press(digit)]
        session.press("\f")
        if not re.search(rf"\[\w?{title}\]".encode(), session.output):
            raise SystemExit(f"the key {digit} does not lead to {title}")
        times += [session.press(key) for key in keys]
        slowest = (digit + keys)[times.index(max(times))]
        figure(f"{title}: the median key", statistics.median(times) * 1000, "ms")
        figure(f"  the slowest, {slowest!r}", max(times) * 1000, "ms", 50)
    figure("resident, at its peak", int(session.status()["VmHWM"]) / 1024, "MiB", 200)
    session.close()


def browse() -> None:
    heading(f"Browsing {LARGEST // 10**6} M spans at {COLUMNS}x{LINES}")
    with large_database() as database:
        browse_database(database)
