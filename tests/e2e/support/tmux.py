"""Drives a shell in a private tmux server and reads its screen."""

import re
import shlex
import subprocess

from harness import environment, wait_for

PROMPT = "shell$"
CLICK, WHEEL_UP, WHEEL_DOWN = 0, 64, 65


def mouse_report(button, column, line):
    """What tmux sends for a press at a place counted from 0, and for a click's release."""
    place = chr(33 + column) + chr(33 + line)
    return f"\x1b[M{chr(32 + button)}{place}" + (f"\x1b[M#{place}" if button == CLICK else "")


class Terminal:
    """An interactive bash in the test's directory. It ends with the test."""

    def __init__(self, test, columns=80, lines=24):
        self.socket = test.tmp / "tmux.socket"
        self.directory = test.tmp
        shell = f"PS1='{PROMPT} ' HISTFILE= exec bash --norc --noprofile"
        self.tmux("-f", "/dev/null", "start-server", ";", "set", "-g", "status", "off", ";",
                  "set", "-g", "default-terminal", "tmux-256color", ";",
                  "new-session", "-d", "-x", columns, "-y", lines, shell)
        test.addCleanup(self.close)
        self.expect(PROMPT)

    def tmux(self, *arguments, check=True):
        unset = dict.fromkeys(("TMUX", "NO_COLOR", "LINES", "COLUMNS", "PROMPT_COMMAND"))
        return subprocess.run(["tmux", "-u", "-S", self.socket, *map(str, arguments)],
                              cwd=self.directory, env=environment({**unset, "SHELL": "/bin/sh"}),
                              stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8",
                              check=check).stdout

    def close(self):
        self.tmux("kill-server", check=False)

    def press(self, *keys):
        """Keys by their tmux names. Wait after Escape, or it and the next key read as one."""
        self.tmux("send-keys", "--", *keys)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", re.sub(";$", r"\\;", text))

    def paste(self, text):
        """Between marks, if the program has asked for them."""
        self.tmux("set-buffer", "--", text, ";", "paste-buffer", "-p")

    def mouse(self, button, column, line):
        self.type(mouse_report(button, column, line))

    def run(self, *words, before="", after=""):
        """Enters a command; `before` and `after` are shell syntax."""
        self.type(f"clear; {before} {shlex.join(map(str, words))} {after}\r")

    def resize(self, columns, lines):
        self.tmux("resize-window", "-x", columns, "-y", lines)

    def property(self, name):
        return self.tmux("display-message", "-p", f"#{{{name}}}").strip()

    def screen(self, attributes=False):
        return self.tmux("capture-pane", "-p", *(["-e"] if attributes else []))

    def until(self, condition, what):
        """The first screen for which condition(screen) holds."""
        screen = ""

        def holds():
            nonlocal screen
            screen = self.screen()
            return condition(screen)

        try:
            wait_for(holds, what, timeout=20)
        except AssertionError as error:
            raise AssertionError(f"{error}; the screen shows:\n{screen.rstrip()}") from None
        return screen

    def expect(self, *texts, absent=()):
        return self.until(lambda screen: all(text in screen for text in texts)
                          and not any(text in screen for text in absent),
                          f"{texts} without {absent}")

    def expect_match(self, pattern):
        return self.until(lambda screen: re.search(pattern, screen, re.MULTILINE), pattern)
