"""What the tests of the TUI share: traces whose trees they dictate, and reading the screen."""

import csv
import re
from pathlib import Path

import harness
from harness import PASSTRACE, program
from tmux import PROMPT, Terminal

KIB = 1024


def span(name, *inside):
    return "".join((f"b {name}\n", *inside, "e\n"))


def allocate(size, times=1):
    return f"a {size}\n" * times


# Time is spent in optimize, bytes go to parse and the most allocations to emit.
COMPILER = span(
    "compile",
    span("parse\tmain.src", allocate(48 * KIB), span("lex", allocate(16 * KIB))),
    span("parse\tutil.src", allocate(32 * KIB)),
    span("optimize", span("inline", span("clone", "w 200\n", allocate(4 * KIB)))),
    span("emit", allocate(KIB, 28), span("schedule", span("spill"), span("lex"))),
)


def rows(screen):
    return [line for line in screen.splitlines() if re.match(r"[> ] *[<\d.]+% ", line)]


def names(screen):
    return [row.split()[-1] for row in rows(screen)]


class TuiCase(harness.TestCase):
    def record(self, script, status=0):
        self.run_command(program("span_script"), "t.passtrace", input=script, status=status)

    def open(self, script=COMPILER, size=(80, 24), before="", status=0):
        self.record(script, status)
        return self.browse("t.passtrace", size=size, before=before)

    def browse(self, *arguments, size=(80, 24), before=""):
        self.terminal = Terminal(self, *size)
        self.terminal.run(PASSTRACE, "tui", *arguments, before=before)
        return self.terminal.expect("q quit")

    def select(self, name, *keys):
        """Presses the keys, and waits for the cursor to be on that name."""
        self.terminal.press(*keys)
        return self.terminal.expect_match(rf"^>.* {re.escape(name)} *$")

    def order(self, expected, *keys):
        """Presses the keys, and waits for the rows to start with those names."""
        self.terminal.press(*keys)
        return self.terminal.until(lambda screen: names(screen)[:len(expected)] == expected,
                                   expected)

    def saved(self, name):
        """The rows of a CSV file, as dictionaries."""
        with open(self.tmp / name, newline="") as file:
            return list(csv.DictReader(file))

    def quit(self):
        self.terminal.press("q")
        self.expect_status(0)

    def expect_status(self, status):
        self.terminal.expect(PROMPT, absent=["Passes"])
        self.terminal.type("echo status=$?\r")
        self.terminal.expect(f"status={status}\n")

    def pid(self):
        shell = self.terminal.property("pane_pid")
        return int(Path(f"/proc/{shell}/task/{shell}/children").read_text())
