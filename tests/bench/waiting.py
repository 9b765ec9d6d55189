"""What watching for waits costs the calls that do not wait."""

from functools import partial

from measure import PRELOAD, bench_program, figure, heading, medians, run, scratch

CALLS = (("mutex", "a free mutex, locked and unlocked", 10_000_000, 1.5),
         ("getc", "getc from a full buffer", 10_000_000, 2.0),
         ("pipe", "a write and a read of a pipe", 500_000, 1.3))


def per_call(call: str, count: int, env: dict[str, object]) -> list[float]:
    return [float(run([bench_program("blocking"), call, count], env).output)]


def calls_that_do_not_block() -> None:
    heading("Calls that could block and do not, with waits recorded")
    with scratch() as directory:
        watched = {"LD_PRELOAD": PRELOAD, "PASSTRACE_FILE": f"{directory}/p",
                   "PASSTRACE_WAITS": "100us"}
        for call, what, count, limit in CALLS:
            [plain], [ours] = medians(partial(per_call, call, count, {}),
                                      partial(per_call, call, count, watched), pick=min)
            figure(what, plain, "ns")
            figure("  watched, against that", ours / plain, "times", limit)
