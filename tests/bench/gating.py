"""Whether compare's verdicts hold while another process loads the machine."""

import collections
import re
import shlex
import subprocess
import sys

from measure import PASSTRACE, bench_program, figure, heading

TRIALS = 20
# A slowdown ends its trial early. An unchanged pair may use all its time, which bounds the whole.
BUDGETS = {120: "12s", 100: "3s"}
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
                             "--fail-over", "10%", "--budget", BUDGETS[percent]],
                            capture_output=True, text=True)
    said = re.findall(r"(passed|failed|inconclusive) on \w+:", result.stderr)
    if not said or result.returncode != ("failed" in said):
        raise SystemExit(f"compare: exit status {result.returncode}: {result.stderr}")
    # A slowdown that is not caught counts as passed if it passed on either measure.
    order = ["failed", "passed", "inconclusive"] if percent > 100 else ["failed", "inconclusive"]
    return next((word for word in order if word in said), "passed")


def on_a_busy_machine() -> None:
    heading(f"compare --fail-over 10% beside a load, {TRIALS} trials of each kind")
    with subprocess.Popen([sys.executable, "-c", LOAD]) as load:
        try:
            counts = collections.Counter((percent, verdict(percent))
                                         for _ in range(TRIALS) for percent in BUDGETS)
        finally:
            load.kill()
    figure("a pass 20% slower: not caught", TRIALS - counts[120, "failed"], "trials", 2)
    figure("  passed", counts[120, "passed"], "trials", 0)
    figure("unchanged: failed", counts[100, "failed"], "trials", 1)
    figure("  inconclusive", counts[100, "inconclusive"], "trials")
