"""LTTng-UST as a peer: a session daemon of our own, set up so that it loses nothing."""

import contextlib
import os
import re
import signal
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from measure import ROOT, run, scratch


@dataclass
class Lttng:
    home: Path
    daemon: int

    def control(self, *words: object) -> str:
        return run(["lttng", "--no-sessiond", *words], {"LTTNG_HOME": self.home}).output

    def daemons_cpu(self) -> float:
        """Of the session daemon and its consumers, in seconds."""
        children = [int(pid) for task in Path(f"/proc/{self.daemon}/task").iterdir()
                    for pid in (task / "children").read_text().split()]
        return sum(int((task / "schedstat").read_text().split()[0]) / 1e9
                   for pid in [self.daemon, *children]
                   for task in Path(f"/proc/{pid}/task").iterdir())

    def record(self, workload: str, spans: int, count: bool) -> list[float]:
        """Per span: ns on the thread, ns of all CPU, bytes."""
        with scratch() as output:
            self.control("create", "s", f"--output={output}")
            self.control("enable-channel", "-u", "--subbuf-size=1M", "--num-subbuf=8",
                         "--blocking-timeout=inf", "c")
            self.control("enable-event", "-u", "-c", "c", "b:*")
            self.control("start")
            before = self.daemons_cpu()
            cost = run([self.home / "lttng_spans", workload],
                       {"LTTNG_HOME": self.home, "LTTNG_UST_ALLOW_BLOCKING": 1})
            self.control("stop")
            cpu = cost.cpu + self.daemons_cpu() - before
            self.control("destroy")
            if count:
                counts = run(["babeltrace2", output, "-c", "sink.utils.counter", "-p", "step=+0"])
                if not re.search(rf"\b{2 * spans} Event messages", counts.output):
                    raise SystemExit(f"LTTng lost events:\n{counts.output}")
            size = sum(f.stat().st_size for f in Path(output).rglob("*") if f.is_file())
            return [float(cost.output), cpu * 1e9 / spans, size / spans]


@contextlib.contextmanager
def private_lttng() -> Iterator[Lttng]:
    """Root has only one daemon, so it does not start beside the machine's own."""
    with scratch() as home:
        run([os.environ.get("CC", "cc"), "-O2", "-D_GNU_SOURCE", f"-I{ROOT}",
             ROOT / "tests/bench/peers/lttng_spans.c", "-o", f"{home}/lttng_spans", "-llttng-ust"])
        # It says that it is ready with a signal to its parent.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        with subprocess.Popen(["lttng-sessiond", "--no-kernel", "--quiet", "--sig-parent"],
                              env={**os.environ, "LTTNG_HOME": home}) as daemon:
            try:
                if signal.sigtimedwait([signal.SIGUSR1], 10) is None:
                    raise SystemExit("lttng-sessiond did not start. If the machine runs its own, "
                                     "run the benchmark as another user than root.")
                yield Lttng(Path(home), daemon.pid)
            finally:
                daemon.terminate()
