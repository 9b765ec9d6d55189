"""Seeded keys, clicks and sizes in every view. A sanitized build fails here on any bad access."""

import random
import signal
import string

import harness
from harness import BUILD, PASSTRACE, ROOT, wait_for
from tmux import CLICK, WHEEL_DOWN, WHEEL_UP, Terminal, mouse_report
from tui_case import COMPILER, TuiCase, allocate, span

VIEWS = "123456789P0"
ARROWS = ["\x1bOA", "\x1bOB", "\x1bOC", "\x1bOD", "\x1b[5~", "\x1b[6~", "\x1b[1~", "\x1b[4~"]
# `q` would end the run, and `w` must not get a random path.
LETTERS = [key for key in string.ascii_letters + string.punctuation + " 界" if key not in "qw"]
KEYS = [*LETTERS, *ARROWS * 3, *"\r" * 14, *"\x7f" * 6, *"jjjjmib", "\t", "\r\x7fw\r"]
ODD = span("解析\t" + "長" * 90, span("x" * 900, allocate(7)), span("\x1b[2J\udcff\t%s"),
           "b deep\n" * 70, allocate(9), "e\n" * 70)


class RandomUse(TuiCase):
    def catch_up(self):
        """Ctrl-T works on every screen, and tmux sees it: so all keys before it are answered."""
        for flag in "01":
            self.terminal.press("C-t")
            wait_for(lambda: self.terminal.property("mouse_any_flag") == flag
                     or "status=" in self.terminal.screen(), "an answer to the keys")
        self.assertNotIn("status=", self.terminal.screen())

    def use_at_random(self, seed, views, *arguments):
        choose = random.Random(seed)
        self.terminal = Terminal(self)
        self.terminal.run(PASSTRACE, "tui", *arguments,
                          before="VISUAL=true HOME=$PWD XDG_STATE_HOME=$PWD",
                          after="; echo status=$?.; exec cat")
        self.terminal.expect("q quit")
        for view in views:
            columns, lines = choose.choice([(80, 24), (300, 80), (32, 8), (choose.randint(1, 120),
                                                                           choose.randint(1, 40))])
            self.terminal.resize(columns, lines)
            clicks = [mouse_report(button, choose.randrange(min(columns, 90)),
                                   choose.randrange(lines))
                      for button in (CLICK, WHEEL_UP, WHEEL_DOWN) * 4]
            self.terminal.press("Escape")
            self.terminal.type(view + "".join(choose.choices(KEYS + clicks, k=70)))
            self.catch_up()

        def has_quit(screen):
            self.terminal.press("Escape", "q")
            return "status=" in screen

        self.terminal.resize(120, 60)
        # After a window has narrowed, tmux leaves some of the TUI's text on the normal screen.
        self.assertIn("status=0.", self.terminal.until(has_quit, "the TUI to end"))

    def test_a_compiler_against_another_run(self):
        self.record(COMPILER)
        recorder = [] if harness.SANITIZED else [PASSTRACE, "record", "--alloc", "stacks",
                                                 "-o", "t", "--"]
        self.run_command(*recorder, BUILD / "examples/curry",
                         ROOT / "examples/curry/programs/church.curry",
                         env={} if recorder else {"PASSTRACE_FILE": "t"})
        self.use_at_random(1, VIEWS * 2, "--base", "t.passtrace", "t")

    def test_odd_names_in_processes_of_which_one_died(self):
        self.record(COMPILER)
        self.record(ODD + "b last\nk\n", status=-signal.SIGKILL)
        self.use_at_random(2, VIEWS, "--follow", "--base", "t.passtrace", ".")

    def test_an_empty_trace(self):
        self.record("")
        self.use_at_random(3, VIEWS, "--base", "t.passtrace", "t.passtrace")
