"""Whether compare's verdicts hold while another process loads the machine."""

import collections
import re
import shlex
import subprocess
import sys

from measure import PASSTRACE, bench_program, figure, heading

TRIALS = 20
# Busy and idle spells of random lengths, which is harder to allow for than a steady load.
LOAD = """
import random, time
while True:
    end = time.monotonic() + random.uniform(0, 0.4)
    while time.monotonic() < end:
        sum(bytes(1 << 18))
    time.sleep(random.uniform(0, 0.1))
"""


def verdict(percent: int) -> str:
    program = shlex.quote(str(bench_program("two_passes")))
    result = subprocess.run([str(PASSTRACE), "compare", f"{program} 100", f"{program} {percent}",
                             "--fail-over", "10%", "--budget", "5s"],
                            capture_output=True, text=True)
    said = re.search(r"(passed|failed|inconclusive) on total", result.stderr)
    if said is None or result.returncode != (said[1] == "failed"):
        raise SystemExit(f"compare: exit status {result.returncode}: {result.stderr}")
    return said[1]


def on_a_busy_machine() -> None:
    heading(f"compare --fail-over 10% beside a load, {TRIALS} trials of each kind")
    with subprocess.Popen([sys.executable, "-c", LOAD]) as load:
        try:
            counts = collections.Counter((percent, verdict(percent))
                                         for _ in range(TRIALS) for percent in (120, 100))
        finally:
            load.kill()
    figure("a pass 20% slower: not caught", TRIALS - counts[120, "failed"], "trials", 2)
    figure("  passed", counts[120, "passed"], "trials", 0)
    figure("unchanged: failed", counts[100, "failed"], "trials", 1)
    figure("  inconclusive", counts[100, "inconclusive"], "trials")
