"""What the end-to-end tests share. To run one file against a finished build:

    make test-programs && python3 tests/run.py tests/e2e/FOLDER/test_NAME.py [-k WORD]

PASSTRACE_TEST_BUILD names the build folder, if it is not build/.
"""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("PASSTRACE_TEST_BUILD", ROOT / "build")).resolve()
PASSTRACE = BUILD / "bin/passtrace"
PRELOAD = BUILD / "lib/passtrace/libpasstrace-preload.so"
GCC_PLUGIN = BUILD / "lib/passtrace/gcc-plugin.so"
SANITIZED = bool(os.environ.get("PASSTRACE_TEST_SANITIZE"))
TIMEOUT = 60
# What a sanitizer exits with, so that its report cannot pass for an expected failure.
SANITIZER_STATUS = 99


def skip_if_sanitized(reason="a sanitizer and the preload library both replace malloc"):
    """For a test that preloads into a program outside tests/programs/plain/, or limits memory."""
    return unittest.skipIf(SANITIZED, reason)


def program(name):
    """tests/programs/NAME.c as built: "NAME", "plain/NAME", or "NAME-static" spelled in full."""
    return BUILD / "tests/programs" / name


def environment(changes=None):
    """Ours, less whatever would steer passtrace or make. A value of None removes a variable."""
    steering = ("PASSTRACE_", "LD_PRELOAD", "MAKE", "MFLAGS")
    result = {name: value for name, value in os.environ.items() if not name.startswith(steering)}
    result["LC_ALL"] = "C.UTF-8"
    for sanitizer in ("ASAN", "UBSAN", "TSAN"):
        result[f"{sanitizer}_OPTIONS"] = f"exitcode={SANITIZER_STATUS}"
    result.update(changes or {})
    return {name: str(value) for name, value in result.items() if value is not None}


def wait_for(condition, what="the condition", timeout=TIMEOUT):
    """Polls until condition() is true, and returns its value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what}")
        time.sleep(0.005)
    return value


def _end_group(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    for pipe in (process.stdin, process.stdout, process.stderr):
        if pipe:
            with contextlib.suppress(BrokenPipeError):
                pipe.close()
    process.wait()


class TestCase(unittest.TestCase):
    """Each test gets an empty directory, self.tmp, in which its commands run."""

    maxDiff = None

    def setUp(self):
        directory = tempfile.TemporaryDirectory(prefix="passtrace-test-")
        self.addCleanup(directory.cleanup)
        self.tmp = Path(directory.name).resolve()

    def start(self, *command, env=None, text=True, **options):
        """A Popen with its output piped. Its process group is killed when the test ends."""
        defaults = dict(cwd=self.tmp, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                        stderr=subprocess.PIPE, start_new_session=True)
        if text:
            defaults.update(encoding="utf-8", errors="surrogateescape")
        words = [word if isinstance(word, bytes) else str(word) for word in command]
        process = subprocess.Popen(words, env=environment(env), **{**defaults, **options})
        self.addCleanup(_end_group, process)
        return process

    def finish(self, process, status=0, input=None, timeout=TIMEOUT):
        """Waits for a started command and checks its status: -N for signal N, None for any."""
        stdout, stderr = process.communicate(input, timeout)
        context = f"{shlex.join(map(os.fsdecode, process.args))}\n{stderr}"
        if status is None:
            self.assertNotEqual(process.returncode, SANITIZER_STATUS, context)
        else:
            self.assertEqual(process.returncode, status, context)
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def run_command(self, *command, status=0, input=None, timeout=TIMEOUT, **options):
        """start() and finish(): gives .stdout, .stderr and .returncode."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        return self.finish(self.start(*command, **options), status, input, timeout)

    def require(self, *command):
        if self.run_command(*command, status=None).returncode != 0:
            self.skipTest(f"{command} fails here")

    def passtrace(self, *arguments, **options):
        return self.run_command(PASSTRACE, *arguments, **options)

    def query(self, source, sql):
        """The rows of `passtrace sql`, as dictionaries."""
        return json.loads(self.passtrace("sql", "--format", "json", source, sql).stdout)

    def rows(self, source, sql):
        """The rows as tuples. Columns need distinct names."""
        return [tuple(row.values()) for row in self.query(source, sql)]

    def value(self, source, sql):
        """The one value of the one row."""
        [(result,)] = self.rows(source, sql)
        return result
