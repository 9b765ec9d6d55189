"""What the tests of the TUI's pictures share: traces with chosen times, and reading the screen."""

import json
import re

import harness
from harness import PASSTRACE
from tmux import Terminal


def span(name, begin, end, tid=1, **args):
    """A Chrome event, from milliseconds."""
    return {"ph": "X", "pid": 1, "tid": tid, "name": name, "ts": round(begin * 1000, 3),
            "dur": round((end - begin) * 1000, 3), "args": args}


def lines(text):
    """The lines of a picture, between its first and its last newline."""
    return text.split("\n")[1:-1]


class PictureCase(harness.TestCase):
    def write(self, events):
        (self.tmp / "t.json").write_text(json.dumps({"traceEvents": events}))
        return "t.json"

    def open(self, source, key, size=(80, 24), before="NO_COLOR=1 LC_ALL=C"):
        self.terminal = Terminal(self, *size)
        self.terminal.run(PASSTRACE, "tui", source, before=before, after="; echo status=$?")
        self.terminal.expect("q quit")
        self.terminal.press(key)

    def after(self, keys, *texts, absent=()):
        """Presses the keys, given by their tmux names, and waits for the texts."""
        if keys:
            self.terminal.press(*keys.split())
        return self.terminal.expect(*texts, absent=absent)

    def picture(self, keys, text):
        self.after(keys, "\n" + "\n".join(lines(text)) + "\n")

    def listed(self, keys, *patterns):
        """Waits for these rows, one after the other. A space in them stands for any number."""
        self.after(keys)
        self.terminal.expect_match("\n".join(
            "^.* " + " +".join(map(re.escape, pattern.split())) + " *$" for pattern in patterns))

    def grounds(self, label):
        """The 256-colour backgrounds on which a text stands, in the order of the screen."""
        found, ground = [], None
        for word in re.finditer(rf"\x1b\[48;5;(\d+)m|\x1b\[49m|({label})",
                                self.terminal.screen(attributes=True)):
            if word[2] is None:
                ground = word[1]
            elif ground is not None:
                found.append(ground)
        return found

    def quit(self):
        self.after("q", "status=0")
