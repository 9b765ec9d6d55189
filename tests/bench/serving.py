"""What the production settings cost a stock redis."""

import os
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from measure import PASSTRACE, PRELOAD, figure, heading, medians, query, run, scratch

ROUNDS = 41
# What a client asks, how many requests it sends at once, and how many make a round.
LOADS = (("one at a time", 1, 10_000), ("16 at a time", 16, 100_000))
PLAIN = "a second plain redis"
COMMANDS = "set,get,lpush,lpop"


def client(program: str, port: int) -> list[str]:
    return [program, "-h", "127.0.0.1", "-p", str(port)]


@contextmanager
def redis(directory: str, recorder: Sequence[object]) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*recorder, "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with subprocess.Popen([str(word) for word in command], cwd=directory,
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        ask = client("redis-cli", port)
        while subprocess.run([*ask, "ping"], capture_output=True).returncode != 0:
            if server.poll() is not None:
                raise SystemExit(f"{command}: exit status {server.returncode}")
            time.sleep(0.05)
        try:
            # Its client gets the last core, so that the two never take turns on one.
            pid = int(run([*ask, "info"]).output.split("process_id:")[1].split()[0])
            os.sched_setaffinity(pid, {min(os.sched_getaffinity(0))})
            yield port
        finally:
            run([*ask, "shutdown"])


def seconds(port: int, pipeline: int, requests: int) -> float:
    return run(["taskset", "-c", max(os.sched_getaffinity(0)), *client("redis-benchmark", port),
                "-q", "-t", COMMANDS, "-r", 100_000, "-n", requests, "-P", pipeline]).wall


def production_settings() -> None:
    heading("redis with sampled allocations, CPU samples at 100 Hz and waits: throughput lost")
    with scratch() as directory:
        recorders: dict[str, list[object]] = {
            PLAIN: [],
            "under record": [PASSTRACE, "record", "-o", "r", "--alloc", "sampled", "--cpu", 100,
                             "--max-size", "64M", "--"],
            "with the bare preload": [
                "env", f"LD_PRELOAD={PRELOAD}", "PASSTRACE_FILE=p", "PASSTRACE_MAX_SIZE=64M",
                "PASSTRACE_CPU=100", "PASSTRACE_WAITS=100us"],
        }
        with ExitStack() as servers:
            ports = [servers.enter_context(redis(directory, recorder))
                     for recorder in (recorders[PLAIN], *recorders.values())]
            for load, pipeline, requests in LOADS:
                def losses() -> list[float]:
                    plain, *others = (seconds(port, pipeline, requests) for port in ports)
                    return [100 * (1 - plain / other) for other in others]

                [found] = medians(losses, runs=ROUNDS, pick=statistics.median)
                for (what, recorder), loss in zip(recorders.items(), found):
                    figure(f"{load}, {what}", loss, "%", 3 if recorder else None)
        for trace in ("r", "p"):
            if not query(f"{directory}/{trace}", "SELECT 1 FROM function_time WHERE samples > 0"):
                raise SystemExit("redis was not sampled")
