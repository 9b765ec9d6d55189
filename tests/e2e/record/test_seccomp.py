"""A host's seccomp filter: the recording goes on if it may, ends if not, and never kills."""

import shutil

import harness
from harness import PRELOAD, program

CONFINED = program("plain/confined")
WAYS = ("prctl", "seccomp", "all_threads")
# How many blocks of 1,000 bytes each work allocates, with the one before the filter.
BLOCKS = {"allocate": 1001, "family": 102001, "exec": 2002, "look": 1001}
ENDED = {"seccomp_filter": 1}


class UnderRecord(harness.TestCase):
    def record(self, *command):
        return self.passtrace("record", "-o", "t", "--alloc", "stacks", "--", *command)

    def check(self, *arguments, blocks, diagnostics):
        with self.subTest(arguments):
            shutil.rmtree(self.tmp / "t", ignore_errors=True)
            plain = self.run_command(CONFINED, *arguments).stdout
            self.assertEqual(self.record(CONFINED, *arguments).stdout, plain)
            self.assertEqual(dict(self.rows("t", "SELECT kind, count FROM diagnostic")),
                             diagnostics)
            self.assertEqual(self.value("t", """SELECT sum(self_alloc_bytes) FROM function_alloc
                                                WHERE function = 'allocate'"""), blocks * 1000)

    def test_a_list_without_our_calls_ends_the_recording(self):
        for way in (*WAYS, "in_child"):
            self.check("allow_host", way, "family", blocks=1, diagnostics=ENDED)

    def test_a_program_executed_under_it_runs(self):
        self.check("allow_loader", "prctl", "exec", blocks=1, diagnostics=ENDED)

    def test_a_child_of_vfork_confines_only_itself(self):
        self.check("allow_loader", "vfork", "exec", blocks=1002, diagnostics=ENDED)

    def test_strict_mode(self):
        if "Seccomp:\t0" not in self.run_command("cat", "/proc/self/status").stdout:
            self.skipTest("a filter is in force already")
        self.check("allow_host", "strict", "allocate", blocks=1, diagnostics=ENDED)

    def test_a_rule_on_an_unknown_argument_counts(self):
        self.check("deny_by_argument", "prctl", "family", blocks=1, diagnostics=ENDED)

    def test_the_recording_goes_on_where_only_other_calls_are_denied(self):
        for way in WAYS:
            self.check("deny_others", way, "look", blocks=BLOCKS["look"], diagnostics={})

    def test_the_list_of_our_calls_is_complete(self):
        for way in ("prctl", "all_threads"):
            for work in ("family", "exec"):
                self.check("allow_recorder", way, work, blocks=BLOCKS[work], diagnostics={})

    def test_an_installation_that_fails_changes_nothing(self):
        self.check("allow_host", "failing", "allocate", blocks=BLOCKS["allocate"], diagnostics={})
        self.assertEqual(self.value("t", "SELECT count(*) FROM process"), 1)


class WithADrainThread(UnderRecord):
    def record(self, *command):
        (self.tmp / "t").mkdir()
        return self.run_command(*command, env={
            "LD_PRELOAD": PRELOAD, "PASSTRACE_FILE": "t/%p.passtrace", "PASSTRACE_ALLOC": "stacks",
            "PASSTRACE_ON_FULL": "block"})
