"""The TUI and its terminal: sizes, colours, signals, the mouse and the help."""

import os
import re
import signal
import unittest
from pathlib import Path

from harness import BUILD, PASSTRACE, wait_for
from tmux import CLICK, PROMPT, WHEEL_DOWN, WHEEL_UP, Terminal
from tui_case import COMPILER, TuiCase, span

TUI = BUILD / "bin/passtrace-tui"


class Terminals(TuiCase):
    def test_without_a_terminal(self):
        self.record(COMPILER)
        result = self.passtrace("tui", "t.passtrace", status=2)
        self.assertRegex(result.stderr, r"\A.*needs a terminal.*passtrace report.*\n\Z")
        self.assertEqual(result.stdout, "")

    def test_terminals_that_cannot_draw(self):
        self.terminal = Terminal(self)
        for name in "dumb", "unheard-of":
            self.terminal.run(PASSTRACE, "tui", "t.passtrace", before=f"TERM={name}")
            self.terminal.expect(f"passtrace: TERM={name} ")

    def test_resizing_keeps_the_place(self):
        self.assertNotIn(" min ", self.open(before="COLUMNS=80 LINES=24"))
        self.select("clone", "j", "j", "j")
        self.terminal.resize(300, 80)
        self.terminal.expect_match(r" min (?s:.*)^>.* clone(?s:.*)─{280}")
        self.terminal.resize(20, 4)
        self.terminal.expect("Too small")
        self.terminal.resize(32, 8)
        self.terminal.expect_match(r"^>.* clone(?s:.*)q quit")

    @unittest.skipUnless(Path("/proc/self/io").exists(), "the kernel does not count writes")
    def test_a_small_frame_is_one_write(self):
        self.open()
        counters = Path(f"/proc/{self.pid()}/io")

        def writes():
            return int(re.search(r"syscw: (\d+)", counters.read_text())[1])

        before = writes()
        self.select("optimize", "j")
        # The kernel counts a write after the terminal has it, so the one before may be late.
        self.assertLessEqual(writes() - before, 2)

    def colours(self, before):
        self.open(before=before)
        screen = self.terminal.screen(attributes=True)
        return set(re.findall(r"[\[;](38;5;\d+|3[0-7])[;m]", screen))

    def test_256_colours(self):
        self.assertIn("38;5;32", self.colours(""))

    def test_8_colours(self):
        self.assertEqual(self.colours("TERM=screen"), {"36"})

    def test_no_color(self):
        self.assertEqual(self.colours("NO_COLOR=1"), set())

    def test_ascii_locale(self):
        screen = self.open(span("naïve", span("inner")), before="LC_ALL=C")
        self.assertTrue(screen.isascii(), screen)
        self.assertRegex(screen, r"100% #{8} .* - na\\")

    def expect_restored(self):
        self.terminal.expect(PROMPT, absent=["Passes"])
        self.assertEqual([self.terminal.property(flag) for flag in
                          ("alternate_on", "cursor_flag", "keypad_cursor_flag", "mouse_any_flag")],
                         ["0", "1", "0", "0"])

    def test_restored_after_fatal_signals(self):
        self.record(COMPILER)
        self.terminal = Terminal(self)
        # Under sh, because an interactive shell would mend the modes by itself.
        script = ('ulimit -c 0; modes=$(stty -g); "$0" t.passtrace; status=$?;'
                  '[ $modes = $(stty -g) ] && echo =$status')
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGABRT:
            self.terminal.run("sh", "-c", script, TUI)
            self.terminal.expect("[1Passes]")
            wrapper = self.pid()
            os.kill(int(Path(f"/proc/{wrapper}/task/{wrapper}/children").read_text()), number)
            self.terminal.expect(f"={128 + number}\n")
            self.expect_restored()

    def test_control_c_and_control_z(self):
        self.open()
        self.select("optimize", "j")
        self.terminal.press("C-z")
        self.expect_restored()
        self.terminal.resize(100, 30)
        self.terminal.type("fg\r")
        self.terminal.expect_match(r"^>.* optimize(?s:.*)─{80}")
        wait_for(lambda: self.terminal.property("keypad_cursor_flag") == "1", "the keypad mode")
        self.select("inline", "Down")
        self.terminal.press("C-c")
        self.expect_restored()
        self.expect_status(128 + signal.SIGINT)

    def test_control_z_while_a_frame_is_held_up(self):
        self.open()
        status = Path(f"/proc/{self.pid()}/status")

        def is_writing():
            ignored = int(re.search(r"SigIgn:\s*(\w+)", status.read_text())[1], 16)
            return ignored >> (signal.SIGTSTP - 1) & 1

        self.terminal.press("C-s", "j")
        wait_for(is_writing, "curses to write")
        self.terminal.press("C-z")
        self.terminal.expect("Stopped")

    def test_ends_with_its_terminal_even_if_hangups_are_ignored(self):
        self.open(before="trap '' HUP;")
        status = Path(f"/proc/{self.pid()}/status")
        self.terminal.close()

        def ended():
            try:
                return "zombie" in status.read_text()
            except OSError:
                return True

        wait_for(ended, "the TUI to end")


class Mouse(TuiCase):
    def click_on(self, text):
        lines = self.terminal.expect(text).splitlines()
        line = next(number for number, line in enumerate(lines) if text in line)
        self.terminal.mouse(CLICK, lines[line].index(text), line)

    def test_rows_headings_and_tabs(self):
        self.open()
        self.click_on("inline")
        self.select("inline")
        self.click_on("inline")
        self.terminal.expect("▸ inline", absent=["clone"])
        self.click_on("Top")
        self.terminal.expect_match(r"\[2Top\](?s:.*)^>.* inline *$")
        self.click_on("calls")
        self.assertIn("calls↓", self.order(["lex", "parse"]))
        self.click_on("calls")
        self.terminal.expect("calls↑")

    def test_the_wheel(self):
        self.open()
        self.terminal.mouse(WHEEL_DOWN, 10, 5)
        self.select("clone")
        self.terminal.mouse(WHEEL_UP, 10, 5)
        self.select("compile")

    def test_a_click_as_xterm_reports_it(self):
        self.open(size=(300, 80), before="TERM=xterm-256color")
        self.terminal.type("\x1b[<0;280;5M\x1b[<0;280;5m")
        self.select("inline")


class Help(TuiCase):
    def test_help_scrolls_and_closes(self):
        self.open()
        self.terminal.press("?")
        self.terminal.expect("j Down", "PgDn more")
        self.terminal.press("G")
        self.terminal.expect("? F1", absent=["more"])
        self.select("compile", "Escape")
