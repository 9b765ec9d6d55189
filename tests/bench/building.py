"""What record --passes adds to a whole build."""

import os

from measure import PASSTRACE, ROOT, figure, heading, query, run, scratch

FILES = 30
UNCACHED = {"CCACHE_DISABLE": 1}


def build(out: str, recorder: list[object]) -> float:
    run(["ninja", "-C", out, "clean"])
    jobs = len(os.sched_getaffinity(0))
    return run([*recorder, "ninja", "-C", out, f"-j{jobs}"], UNCACHED, quiet=True).wall


def with_passes() -> None:
    heading("A build of GoogleTest by ninja, under record --passes --alloc sampled")
    for compiler in "g++", "clang++":
        with scratch() as directory:
            out, traces = f"{directory}/out", f"{directory}/t"
            run(["cmake", "-S", ROOT / "tests/fixtures/googletest", "-B", out, "-G", "Ninja",
                 f"-DCMAKE_CXX_COMPILER={compiler}"], UNCACHED)
            recorder = [PASSTRACE, "record", "--passes", "--alloc", "sampled", "--replace", "-o",
                        traces, "--"]
            before, ours, after = build(out, []), build(out, recorder), build(out, [])
            plain = (before + after) / 2
            [row] = query(traces, "SELECT count(DISTINCT upid) AS files FROM span "
                                  "JOIN thread USING (utid) WHERE span.name = 'Frontend'")
            if row["files"] < FILES:
                raise SystemExit(f"{traces}: only {row['files']} compilers have passes")
            figure(f"{compiler}, plain", plain, "s")
            figure("  the two plain builds differ by", 100 * abs(after - before) / plain, "%")
            figure("  recorded, against that", ours / plain, "times", 1.15)
