"""What record adds to short processes, and how long it goes on after a command."""

import statistics
import time

from measure import PASSTRACE, ROOT, figure, heading, query, run, scratch

COUNT = 500
ROUNDS = 15
COMPILATIONS = 3
LOOP = ["sh", "-c", f"i=0; while [ $i -lt {COUNT} ]; do /bin/true; i=$((i + 1)); done"]


def address_space(*prefix: object) -> float:
    output = run([*prefix, "grep", "VmSize", "/proc/self/status"], quiet=True).output
    return int(output.split()[1]) / 1024


def loop_time(*prefix: object) -> float:
    return run([*prefix, *LOOP], quiet=True).wall


def page_faults(*prefix: object) -> float:
    """Of each process in the loop, by the shell's count for its children."""
    script = f"{LOOP[2]}; read -r stat </proc/self/stat; echo $stat"
    return int(run([*prefix, "sh", "-c", script], quiet=True).output.split()[10]) / COUNT


def aftermath(traces: str, command: list[str], *options: str) -> float:
    """Milliseconds from the command's end to record's."""
    cost = run([PASSTRACE, "record", "-o", traces, *options, "--",
                "sh", "-c", '"$@" && date +%s%N', "sh", *command], quiet=True)
    return (time.time_ns() - int(cost.output)) / 1e6


def short_processes() -> None:
    heading(f"{COUNT} runs of /bin/true from a shell")
    # One directory for all rounds: on ext4, removing files slows down the making of more.
    with scratch() as directory:
        def record(name: object) -> list[object]:
            return [PASSTRACE, "record", "-o", f"{directory}/{name}", "--"]

        def floor(name: object) -> list[object]:
            run(["mkdir", f"{directory}/floor-{name}"])
            return ["env", f"LD_PRELOAD={directory}/bare.so",
                    f"FILE_PREFIX={directory}/floor-{name}/"]

        run(["cc", "-O2", "-shared", "-fPIC", ROOT / "tests/bench/peers/bare_preload.c",
             "-o", f"{directory}/bare.so"])
        rounds = [(loop_time(), loop_time(*floor(number)), loop_time(*record(number)))
                  for number in range(ROUNDS)]
        [found] = query(f"{directory}/0", "SELECT count(*) AS n FROM process WHERE name = 'true'")
        if found["n"] != COUNT:
            raise SystemExit(f"{found['n']} traces of true, where {COUNT} ran")
        figure("plain, each", statistics.median(row[0] for row in rounds) * 1e3 / COUNT, "ms")
        figure("a preload that only maps a file, against plain",
               statistics.median(row[1] / row[0] for row in rounds), "times")
        figure("under record, against plain",
               statistics.median(row[2] / row[0] for row in rounds), "times", 2)
        plain_faults = page_faults()
        figure("page faults added by that preload", page_faults(*floor("faults")) - plain_faults,
               "each")
        figure("page faults added by record", page_faults(*record("faults")) - plain_faults, "each")
        figure("address space added to a process of one thread",
               address_space(*record("size")) - address_space(), "MiB", 16)

        heading("from the command's exit to record's, which saves the names of code")
        figure("those runs", aftermath(f"{directory}/after", LOOP), "ms")
        compiler = ["clang++", "-O1", "-c", f"{ROOT}/tests/bench/peers/regex.cpp",
                    "-o", f"{directory}/o"]
        for mode in "sampled", "stacks":
            figure(f"clang++ on <regex>, --alloc {mode}", statistics.median(
                aftermath(f"{directory}/{mode}-{number}", compiler, "--alloc", mode)
                for number in range(COMPILATIONS)), "ms")
