"""passtrace compare. Its verdicts on times are for estimate_test and the benchmark."""

import json
import signal

import harness
from harness import PASSTRACE, wait_for


@harness.skip_if_sanitized()
class Compare(harness.TestCase):
    def test_balanced_turns_until_the_first_sure_look(self):
        result = self.passtrace("compare", "printf o >>log; echo x", "printf n >>log; echo x >&2",
                                "--on", "calls", "--fail-over", "10%", "-o", "t", "-f", "json")
        self.assertEqual((self.tmp / "log").read_text(), "on" + "onno" * 3)
        self.assertRegex(result.stderr,
                         r"^passtrace: sure after 6 pairs .*\npasstrace: passed .*\n$")
        kept = self.passtrace("diff", "t/old", "t/new", "-f", "json")
        for output, confidence in (result, 99.5), (kept, 95):
            [row] = json.loads(output.stdout)
            self.assertEqual((row["pairs"], row["confidence"]), (6, confidence))
        self.assertIn("t/old: exists already",
                      self.passtrace("compare", "true", "true", "-o", "t", status=2).stderr)

    def test_the_budget_ends_it_and_nothing_is_left(self):
        (self.tmp / "scratch").mkdir()
        result = self.passtrace("compare", "dd if=/dev/zero count=1 bs=1M",
                                "dd if=/dev/zero count=1 bs=2M", "--on", "alloc", "--fail-over",
                                "10%", "--budget", "0s", env={"TMPDIR": self.tmp / "scratch"},
                                status=1)
        self.assertIn("out of time after 2 pairs", result.stderr)
        self.assertEqual(list((self.tmp / "scratch").iterdir()), [])

    def test_the_default_gate_is_also_on_cpu(self):
        (self.tmp / "a.curry").write_text("let () = print_int 1\n")
        (self.tmp / "curry").symlink_to(harness.BUILD / "examples/curry")
        result = self.passtrace("compare", "./curry a.curry", "./curry a.curry", "--budget", "0s",
                                "--fail-over", "10%", "--ignore-below", "1h")
        self.assertRegex(result.stderr, r"passed on total: .*\n.*passed on cpu: ")

    def test_a_signal_gives_the_verdict_so_far(self):
        hangs = "echo >>log; [ $(wc -l <log) -lt 3 ] || { : >ready; exec sleep 60; }"
        process = self.start(PASSTRACE, "compare", ":", hangs, "--warm-up", 0, "-o", "t",
                             "--fail-over", "10%")
        wait_for((self.tmp / "ready").exists)
        process.terminate()
        result = self.finish(process, -signal.SIGTERM)
        self.assertRegex(result.stderr, r"(?s)interrupted after 2 pairs.* on total: ")
        self.assertEqual(sorted(path.name for path in self.tmp.glob("t/*/*")),
                         ["run-1", "run-1", "run-2", "run-2"])

    def test_a_command_may_start_with_a_builtin(self):
        (self.tmp / "script").write_text("echo ran >>log")
        self.passtrace("compare", ". ./script", "exec true", "--budget", "0s", "--warm-up", 0)
        self.assertEqual((self.tmp / "log").read_text(), "ran\n" * 2)

    def test_the_comment_says_that_a_program_was_not_recorded(self):
        result = self.passtrace("compare", "true", "env -i true", "--on", "calls", "--fail-over",
                                "500%", "--budget", "0s", "--warm-up", 0, "-f", "markdown")
        self.assertRegex(result.stdout, r"not recorded in full.*new: cleared\\?_environment")

    def test_an_interval_loses_no_more_than_everything(self):
        sizes = "echo >>log; dd if=/dev/zero count=1 bs=$(wc -l <log)M"
        result = self.passtrace("compare", sizes, ":", "--on", "alloc", "--budget", "0s",
                                "--warm-up", 0, "-f", "json")
        [gone] = [row for row in json.loads(result.stdout) if row["name"] == "dd"]
        self.assertEqual(gone["low_percent"], -100)
        self.assertGreater(gone["high_percent"], 0)

    def test_mistakes(self):
        for words, cause in [
            (["true", "echo why >&2; exit 3"],
             "the new command exited with status 3: echo why >&2; exit 3\npasstrace: | why\n"),
            (["no-such-program", "true"], "no-such-program: command not found"),
            (["true", "true", "--on", "tiem"], "neither side has a counter 'tiem'"),
            (["true", " "], "a command is empty"),
            (["ls", "a", "ls", "b"], "each in quotes"),
            (["true", "true", "--budget", "5"], "--budget takes a time"),
        ]:
            with self.subTest(words):
                result = self.passtrace("compare", *words, status=2)
                self.assertIn(cause, result.stderr)
                self.assertEqual(result.stdout, "")
