"""Runs cmocka binaries and end-to-end test files on every core: run.py FILE... [-k WORD]"""

import argparse
import importlib
import os
import re
import signal
import subprocess
import sys
import time
import traceback
import unittest
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

sys.path[:0] = map(str, (Path(__file__).resolve().parent / "e2e").iterdir())
import harness  # noqa: E402

SUITE_TIMEOUT = 300
SLOW_SECONDS = 5


@dataclass
class Outcome:
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    report: str = ""


def run_cmocka(path: str) -> Outcome:
    try:
        result = subprocess.run([path], env=harness.environment(), timeout=SUITE_TIMEOUT,
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT, encoding="utf-8", errors="replace")
    except subprocess.TimeoutExpired as late:
        return Outcome(failed=1, report=f"{(late.output or b'').decode(errors='replace')}{late}")

    def count(verdict: str) -> int:
        # The closing summary repeats the names of failed and skipped tests.
        return len(set(re.findall(rf"^\[ *{verdict} *\] (\S+)$", result.stdout, re.MULTILINE)))

    outcome = Outcome(count("OK"), count("FAILED"), count("SKIPPED"))
    if result.returncode != 0 or outcome.failed or outcome == Outcome():
        outcome.failed = max(outcome.failed, 1)
        outcome.report = f"{result.stdout}exit status {result.returncode}"
    return outcome


class CountingResult(unittest.TestResult):
    passed = 0

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.passed += 1


def run_unittest(name: str) -> Outcome:
    result = CountingResult()
    unittest.defaultTestLoader.loadTestsFromName(name).run(result)
    faults = [f"{test}\n{trace}" for test, trace in result.errors + result.failures]
    faults += [f"{test} was expected to fail" for test in result.unexpectedSuccesses]
    return Outcome(result.passed, len(faults), len(result.skipped), "\n".join(faults))


def unittest_jobs(path: str, word: str) -> list[str]:
    """A name per test, or per class where the tests share a setUpClass."""
    module = importlib.import_module(Path(path).stem)
    names = []
    for suite in unittest.defaultTestLoader.loadTestsFromModule(module):
        assert isinstance(suite, unittest.TestSuite)
        for test in suite:
            assert isinstance(test, unittest.TestCase)
            shared = any("setUpClass" in vars(base) for base in type(test).__mro__
                         if base is not unittest.TestCase)
            if word in test.id():
                names.append(test.id().rpartition(".")[0] if shared and not word else test.id())
    if not names and not word:
        raise LookupError(f"{path} holds no test")
    return list(dict.fromkeys(names))


def run_job(name: str) -> tuple[Outcome, float]:
    start = time.monotonic()
    outcome = run_cmocka(name) if "/" in name else run_unittest(name)
    return outcome, time.monotonic() - start


def main(paths: list[str], word: str) -> int:
    # A shell's background job ignores these, and so would every command that a test interrupts.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    total = Outcome()
    jobs = [os.path.abspath(path) for path in paths if not path.endswith(".py")]
    for path in (path for path in paths if path.endswith(".py")):
        try:
            jobs += unittest_jobs(path, word)
        except Exception:
            total.failed += 1
            print(f"FAIL {path}\n{traceback.format_exc()}", flush=True)

    # One more than the cores, since tests also wait.
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)) + 1) as pool:
        names = {pool.submit(run_job, name): os.path.basename(name) for name in jobs}
        for job in as_completed(names):
            outcome, seconds = job.result()
            total.passed += outcome.passed
            total.failed += outcome.failed
            total.skipped += outcome.skipped
            if outcome.failed:
                print(f"FAIL {names[job]}\n{ascii_only(outcome.report)}\n", flush=True)
            elif seconds > SLOW_SECONDS:
                print(f"slow {names[job]}: {seconds:.0f} s", flush=True)

    print(f"{total.passed} passed, {total.failed} failed, {total.skipped} skipped")
    return 0 if total.passed and not total.failed else 1


def ascii_only(text: str) -> str:
    """A report may quote bytes that the terminal's encoding cannot hold."""
    return text.encode("ascii", "backslashreplace").decode()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("-k", default="", help="only end-to-end tests with this in their names")
    arguments = parser.parse_intermixed_args()
    sys.exit(main(arguments.files, arguments.k))
