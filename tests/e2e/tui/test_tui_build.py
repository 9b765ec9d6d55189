"""The Build view."""

import json

from tui_case import TuiCase


def trace(*spans):
    return json.dumps([dict(ph="X", pid=1, tid=1, name=name, ts=start * 1000, dur=dur * 1000,
                            args={"detail": detail} if detail else {})
                       for name, start, dur, detail in spans])


class Build(TuiCase):
    def setUp(self):
        super().setUp()
        directory = self.tmp / "t" / ("deep" * 20)
        directory.mkdir(parents=True)
        (directory / "big.json").write_text(trace(
            ("Source", 1, 8, "/usr/include/stdio.h"), ("Source", 10, 5, "own.h"),
            ("Frontend", 0, 20, None), ("GVNPass", 21, 10, "cold"), ("GVNPass", 31, 60, "hot"),
            ("Backend", 20, 80, None)))
        (directory / "small.json").write_text(trace(
            ("Frontend", 0, 2, None), ("GVNPass", 2, 1, "other"), ("Backend", 2, 3, None)))

    def test_enter_leads_from_a_file_to_its_passes_and_their_functions(self):
        self.browse("t")
        self.terminal.press("B")
        self.terminal.expect("2 files compiled in 105 ms")
        self.terminal.press("j", "Enter")
        self.terminal.expect_match(r"^> +80.0 ms  (…|\.\.\.)[dep]+/big.json")
        self.assertRegex(self.select("GVNPass", "Enter"), r"70.0 ms +70.0 ms +2  GVNPass")
        screen = self.select("hot", "Enter")
        self.assertIn("cold", screen)
        self.assertNotIn("other", screen)
        self.select("GVNPass", "Escape")
        self.terminal.press("Escape")
        self.terminal.expect_match(r"^>.*/big.json")
        self.terminal.press("Escape")
        self.terminal.expect_match(r"^> +Slowest files in the back end")

    def test_own_headers(self):
        self.browse("t")
        self.select("/usr/include/stdio.h", "B", "j", "j", "Enter")
        self.terminal.press("e")
        self.assertNotIn("stdio.h", self.terminal.expect("of the project's own"))

    def test_several_profiles_are_not_called_one_process(self):
        self.browse("t")
        self.terminal.press("P")
        self.terminal.expect("no tree of recorded processes")
