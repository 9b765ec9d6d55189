"""What record adds to short processes."""

import statistics

from measure import PASSTRACE, figure, heading, query, run, scratch

COUNT = 500
ROUNDS = 15
LOOP = ["sh", "-c", f"i=0; while [ $i -lt {COUNT} ]; do /bin/true; i=$((i + 1)); done"]


def address_space(*prefix: object) -> float:
    output = run([*prefix, "grep", "VmSize", "/proc/self/status"], quiet=True).output
    return int(output.split()[1]) / 1024


def short_processes() -> None:
    heading(f"{COUNT} runs of /bin/true from a shell")
    # One directory for all rounds: on ext4, removing files slows down the making of more.
    with scratch() as directory:
        rounds = [(run(LOOP).wall,
                   run([PASSTRACE, "record", "-o", f"{directory}/{number}", "--", *LOOP],
                       quiet=True).wall) for number in range(ROUNDS)]
        [found] = query(f"{directory}/0", "SELECT count(*) AS n FROM process WHERE name = 'true'")
        if found["n"] != COUNT:
            raise SystemExit(f"{found['n']} traces of true, where {COUNT} ran")
        added = address_space(PASSTRACE, "record", "-o", f"{directory}/size") - address_space()
    figure("plain, each", statistics.median(plain for plain, _ in rounds) * 1e3 / COUNT, "ms")
    figure("under record, against plain",
           statistics.median(recorded / plain for plain, recorded in rounds), "times", 2)
    figure("address space added to a process of one thread", added, "MiB", 16)
