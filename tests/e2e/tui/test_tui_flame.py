"""The Flame view in tmux. At 80 columns, a millisecond of BUILD is a column."""

import harness
from harness import program
from pictures import PictureCase, span
from tmux import CLICK

BUILD = [
    span("build", 0, 80),
    span("parse", 0, 10), span("lex", 0, 5),
    span("parse", 10, 20), span("lex", 10, 15),
    span("optimize", 20, 60), span("inline", 20, 40), span("lex", 20, 30), span("fold", 40, 50),
    span("speck", 60, 60.01),
]

WHOLE = """
[all---------------------------------------------------------------------------]
[build-------------------------------------------------------------------------]
[optimize------------------------------][parse-------------]
[inline------------][fold----]          [lex-----]
[lex-----]
"""


class Flame(PictureCase):
    def test_widths_follow_the_time_and_keys_move_between_frames(self):
        self.open(self.write(BUILD), "3")
        self.picture("", WHOLE)
        self.after("j", "40.0 ms  50.0% of all  self 10.0 ms  1 call  optimize")
        self.after("l", "20.0 ms  25.0% of all  self 10.0 ms  2 calls  parse")
        self.after("j h", "1 call  fold")
        self.after("g G i", "lex\n", "  in inline\n  in optimize\n  in build\n")
        self.quit()

    def test_zoom_and_back(self):
        self.open(self.write(BUILD), "3")
        self.picture("j Enter j", """
[optimize----------------------------------------------------------------------]
[inline--------------------------------][fold--------------]
[lex---------------]
""")
        self.after("", "25.0% of all  50.0% of the zoom")
        self.picture("Escape", WHOLE)
        self.terminal.mouse(CLICK, 45, 4)
        self.after("", "2 calls  parse")
        self.terminal.mouse(CLICK, 45, 4)
        self.after("", "[parse" + "-" * 73 + "]", absent=["optimize"])
        self.terminal.resize(40, 24)
        self.after("", "\n[lex" + "-" * 15 + "]\n")

    def test_a_search_gives_its_share_and_reaches_frames_without_a_column(self):
        self.open(self.write(BUILD), "3")
        self.after("/ l e x Enter", "matches: 20.0 ms  25.0% of all", "1 call  lex")
        self.after("n", "2 calls  lex")
        self.after("N", "1 call  lex")
        self.after("Escape", absent=["matches:"])
        # optimize and inline match, one inside the other.
        self.after("/ i Enter", "matches: 80.0 ms  100% of all")
        self.after("Escape", absent=["matches:"])
        self.after("/ s p e c k Enter", "[parse-------------]|\n", "10.0 us")
        self.after("Enter", "[speck---")

    def test_a_name_has_one_colour(self):
        self.open(self.write(BUILD), "3", before="LC_ALL=C.UTF-8")
        self.after("", "▏fold")
        first, second = self.grounds("lex")
        self.assertEqual(first, second)
        self.after("/ l e x Enter g", "matches: 20.0 ms", "100% of all")
        self.assertNotEqual(self.grounds("▏lex")[0], self.grounds("fold")[0])
        self.assertEqual(self.grounds("fold"), self.grounds("parse"))

    def test_the_selection_outlasts_tab_and_another_measure(self):
        script = "b main\nb slow\nw 20\na 1024\ne\nb big\na 3072\ne\ne\n"
        self.run_command(program("span_script"), "t.passtrace", input=script)
        self.open("t.passtrace", "3")
        self.after("j", "1 call  slow")
        self.picture("m", "\n[big" + "-" * 55 + "][slow" + "-" * 14 + "]\n")
        self.after("", "1.00 KiB  25.0% of all")
        self.after("h 1", "Passes]")
        self.terminal.expect_match(r"^>.* big$")
        self.after("j 3", "1 call  slow")
        self.after("b", "--alloc stacks")
        self.after("b", "[big-")

    @harness.skip_if_sanitized()
    def test_functions_of_a_program_without_spans(self):
        (self.tmp / "two.c").write_text("""
            #include <stdlib.h>
            static void small(void) { free(malloc(1 << 20)); }
            static void large(void) { free(malloc(2 << 20)); small(); }
            int main(void) { large(); small(); }""")
        self.run_command("cc", "-g", "-O0", "-fno-builtin", "two.c", "-o", "two")
        self.passtrace("record", "--alloc", "stacks", "-o", "out", "--", "./two")
        self.open("out", "3")
        self.picture("m", """
[main--------------------------------------------------------------------------]
[large-----------------------------------------------------][small-------------]
[small-------------]
""")
        self.after("G", "1.00 MiB  25.0% of all  self 1.00 MiB  small")
