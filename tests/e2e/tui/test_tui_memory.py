"""The Memory and Counters views. The figures follow from the recorded programs' sources."""

import re
import signal

from harness import PASSTRACE, program
from tmux import Terminal
from tui_case import TuiCase, span


def chart(screen):
    """The lines between the peak's mark and the time axis."""
    return re.search(r"(?s)peak[^\n]*\n[^\n]*peak[^\n]*\n(.*?)\n +[▏|]0", screen)[1].splitlines()


class Levels(TuiCase):
    def setUp(self):
        super().setUp()
        self.run_command(program("tui_levels"), env={"PASSTRACE_FILE": "t"})

    def test_one_spike_shows_and_is_marked(self):
        self.terminal = Terminal(self)
        for before, block, mark in (("", "█", "▼"), ("LC_ALL=C NO_COLOR=1", "#", "v")):
            self.terminal.run(PASSTRACE, "tui", "t", before=before)
            self.terminal.expect("q quit")
            self.terminal.press("6")
            screen = self.terminal.expect("queue: peak 9,000 at", ", 1 at the end", "b by")
            top = chart(screen)[0]
            self.assertEqual(top.split(), ["9,000", block])
            self.assertEqual(screen.splitlines()[2].index(mark), top.index(block))
            self.assertEqual(screen.isascii(), mark == "v")
            self.quit()

    def test_the_cursor_chooses_the_level(self):
        self.browse("t", size=(300, 80))
        self.terminal.press("6", "i")
        self.terminal.expect("least 1, set 20,000 times")
        self.terminal.press("j")
        screen = self.terminal.expect("balance: peak 25 at", "least -40, set 2 times")
        self.assertEqual(chart(screen)[-1].split()[0], "-40")

    def test_sums_by_counter_and_by_pass(self):
        self.browse("t", size=(80, 40))
        self.terminal.press("6")
        self.terminal.expect("100 calls: 40.0% direct, 60.0% exact")
        self.terminal.expect_match(r"40 +▾ direct_calls\n +30 +75.0% +parse\n +10 +25.0% +run")
        self.terminal.press("b")
        self.terminal.expect_match(r"▾ run\n +60 +100% +exact_calls\n +10 +25.0% +direct_calls")
        self.select("direct_calls", "G")
        self.terminal.press("Enter")
        self.terminal.expect_match(r"(?s)\[1Passes\].*^>[^\n]* parse$")

    def test_the_passes_are_those_of_the_charted_heap(self):
        self.browse("t")
        self.terminal.press("5")
        self.terminal.expect("live in malloc: peak 8.00 KiB", "  parse\n", absent=["  run\n"])
        self.terminal.press("]")
        self.terminal.expect("live in arena: peak 2.00 KiB", "  run\n", absent=["  parse\n"])


class Memory(TuiCase):
    def test_what_was_live_at_a_kill_comes_first(self):
        self.run_command(program("tui_levels"), "die", env={"PASSTRACE_FILE": "t"},
                         status=-signal.SIGKILL)
        self.browse("t")
        self.order(["parse", "last"], "5")
        self.terminal.expect("peak 24.0 KiB at", "8.00 KiB at death", "8.00 KiB leaked",
                             "leaked↓")
        self.order(["last", "parse"], "o")

    def test_each_change_of_the_measure_shows(self):
        self.open()
        self.order(["parse", "emit"], "5")
        self.assertIn("allocation count 32 ", self.order(["emit", "parse"], "m"))
        self.assertIn("allocated bytes 128 KiB", self.order(["parse", "emit"], "m"))

    def test_views_without_data_say_what_to_record(self):
        self.open(span("idle"))
        for key, advice in (("5", "--alloc stacks"), ("6", "passtrace_level("), ("7", "with -g")):
            self.terminal.press(key)
            self.terminal.expect(advice)
