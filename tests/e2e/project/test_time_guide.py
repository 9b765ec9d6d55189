"""Runs the commands of docs/time.md, and looks for what examples/ledger.c is written to do."""

import gzip
import shlex

import harness
from guides import commands_of, line_of
from harness import ROOT


@harness.skip_if_sanitized()
class Guide(harness.TestCase):
    def test_its_commands_find_the_hot_function_and_the_slow_device(self):
        (self.tmp / "examples").symlink_to(ROOT / "examples")
        (self.tmp / "build").symlink_to(harness.BUILD)
        said = {}
        for command in commands_of("docs/time.md"):
            program, *words = shlex.split(command)
            run = self.passtrace if program == "passtrace" else self.run_command
            said[" ".join(words)] = run(*([] if program == "passtrace" else [program]),
                                        *words).stdout
        self.assertEqual(said["record -o t -- ./ledger"], "148933 primes\n")

        hottest = r" self-cpu +share +cpu  %s\n[^\n]*  is_prime  ledger\.c:\d+"
        sleep = rf" 10  usleep +store  ledger\.c:{line_of('examples/ledger.c', 'usleep(')}"
        for command, pattern in {
            "report t": r"(?s)outcome[^\n]*\n\n" + hottest % "function" + ".*" + sleep,
            "top t": hottest % "function",
            "top t --sort cpu": r"  count_primes  ",
            "top t --by line": hottest % "line",
            "top t --by stack": r"is_prime .*\(inlined\)\n +count_primes .*\n +work ",
            "disasm ledger count_primes --trace t": r"  <- [\d.]+ m?s cpu\n",
            "top t --by wait": sleep,
            "top t --by stack --sort wait": r"store .* in usleep\n +work ",
            "sql t longest_waits": r"usleep .* store",
            "sql t thread_time": r"(.* ledger .*\n){2}",
            "top c --by function --in run": r"vm\.c:\d+",
            "sql c hot_spans": r"quicksort .*vm\.c",
            "diff t again --by function --on self-cpu": r"is_prime",
        }.items():
            with self.subTest(command):
                self.assertRegex(said[command], pattern)

        folded = dict(line.rsplit(" ", 1)
                      for line in (self.tmp / "cpu.folded").read_text().splitlines())
        self.assertEqual(
            sum(int(value) for stack, value in folded.items()
                if stack.endswith(";work;count_primes;is_prime")),
            self.value("t", "SELECT self_cpu_dur FROM function_time WHERE function = 'is_prime'"))
        self.assertIn(b"store", gzip.decompress((self.tmp / "waits.pb.gz").read_bytes()))
        self.assertGreaterEqual(
            self.value("t", "SELECT sum(wait_dur) FROM call_wait WHERE reason = 'usleep'"), 72e7)
