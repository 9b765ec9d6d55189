"""The TUI on inputs that are empty, odd, large, cut short or still growing."""

import contextlib
import os
import signal
import sqlite3
import subprocess

import harness
from harness import PASSTRACE, program
from tmux import Terminal
from tui_case import COMPILER, TuiCase, names, span


class Inputs(TuiCase):
    def test_a_silent_pipe_shows_progress_and_can_be_cancelled(self):
        os.mkfifo(self.tmp / "pipe")
        self.terminal = Terminal(self)
        self.terminal.run(PASSTRACE, "tui", "pipe")
        self.terminal.expect_match(r"reading 0 B +so far")
        self.terminal.press("C-c")
        self.expect_status(128 + signal.SIGINT)

    def test_what_is_missing_says_how_to_record_it(self):
        self.open(span("idle"))
        self.terminal.press("m")
        self.terminal.expect("no allocations", "passtrace record --alloc stacks")
        self.terminal.press("Tab", "b")
        self.terminal.expect("passtrace_begin_detail()")

    def test_no_spans(self):
        self.assertIn("no spans", self.open(""))
        self.terminal.type("jGclE/n\t\rs")
        self.terminal.expect("[2Top]", "no spans")
        self.quit()

    def test_a_death_gets_a_banner(self):
        screen = self.open("b compile\n" + span("parse\tfirst", "w 20\n") + "b parse\tlast\nk\n",
                           status=-signal.SIGKILL)
        self.assertRegex(screen.splitlines()[1], "span_script .*(died|killed)")
        self.assertEqual(names(screen), ["compile", "parse"])
        self.assertIn("0 Info", screen)
        self.terminal.press("0")
        self.terminal.expect_match(r"Open at the end.*\n.*thread .*\n.* compile\n.* parse  last$")
        self.terminal.expect_match(r"command +\S*/span_script|command .*…")
        self.terminal.type("/parse\r\r")
        self.terminal.expect_match(r"\[4Timeline\](?s:.*)^───.*\n.*parse +last")

    def test_names_stay_text(self):
        screen = self.open(span("\x1b]2;owned\x07\x1b[2J", span("%s%n\udcff\r")))
        self.assertIn(r"\x1b]2;owned", screen)
        self.assertIn(r"%s%n\xff\r", screen)
        self.assertNotIn("owned", self.terminal.property("pane_title"))

    def test_wide_and_long_names(self):
        long_name = "型推論" * 20 + "end"
        self.open(span("解析", span(long_name), span("x" * 3000 + "tail")))
        self.terminal.type("/推論\r")
        screen = self.terminal.expect("search 推論: 1 of 1", "q quit")
        self.assertIn(long_name, screen.replace("\n", ""))
        self.assertRegex(screen, "(?m)^>.*[型推論]… *$")
        self.terminal.type("/tail\r")
        self.terminal.expect("(D: all)")
        self.terminal.type("DG")
        self.terminal.expect("xtail")

    def test_a_very_deep_tree(self):
        self.open("b down\n" * 999 + span("bottom") + "e\n" * 999)
        self.terminal.type("/bottom\r")
        self.terminal.expect_match(r"^>.* 999 +bottom")
        self.terminal.expect("1,000/1,000")

    def test_very_many_rows(self):
        self.open("".join(span(f"group{group}", *(span(f"pass{group}.{i}") for i in range(100)))
                          for group in range(200)))
        self.terminal.type("EG")
        self.terminal.expect("20,200/20,200")
        self.terminal.type("/pass123.45\r\t")
        self.terminal.expect_match(r"\[2Top\](?s:.*)^>.* pass123.45")

    def test_a_slow_call_of_a_large_trace_opens_in_the_timeline(self):
        self.open(span("job\tslowest", "w 600\n") + span("job\tsecond", "w 50\n")
                  + span("filler") * 300_000)
        self.terminal.type("2/job\r\r")
        self.terminal.expect("Enter reads every span")
        self.terminal.press("Enter")
        self.terminal.expect("#2  second")
        self.terminal.type("/#2\r\r")
        self.terminal.expect_match(r"\[4Timeline\](?s:.*)^───.*\n.*job +second")

    def test_a_trace_on_standard_input(self):
        self.record(COMPILER)
        self.terminal = Terminal(self)
        self.terminal.run(PASSTRACE, "tui", "-", before="cat t.passtrace |")
        self.terminal.expect("[1Passes]")
        self.select("optimize", "j")
        self.terminal.press("4")
        self.terminal.expect("[4Timeline]", "optimize")
        self.quit()

    def test_a_slow_query_shows_progress_and_can_be_cancelled(self):
        self.record(COMPILER)
        self.passtrace("import", "t.passtrace", "-o", "t.db")
        with contextlib.closing(sqlite3.connect(self.tmp / "t.db")) as db:
            # No index can find a number in a column of text, so each summary scans all names.
            db.executescript("""
                CREATE TABLE names AS SELECT * FROM _name;
                DROP TABLE _name;
                CREATE TABLE _name(id TEXT, text TEXT);
                INSERT INTO _name SELECT * FROM names;
                WITH RECURSIVE up(n) AS (SELECT 1000 UNION ALL SELECT n + 1 FROM up LIMIT 100000)
                INSERT INTO _name SELECT n, 'name ' || n FROM up;
                INSERT INTO _summary(name, calls) SELECT id, 1 FROM _name WHERE id + 0 >= 1000""")
        self.browse("t.db")
        self.terminal.press("Tab")
        self.terminal.expect("Esc cancels")
        self.terminal.press("Escape")
        self.terminal.expect("[2Top]", "was cancelled", "Enter try again")
        self.terminal.press("Enter")
        self.terminal.expect("Esc cancels")
        self.terminal.press("q")
        self.expect_status(0)

    def test_an_error_is_one_line_on_the_normal_screen(self):
        self.terminal = Terminal(self)
        self.terminal.run(PASSTRACE, "tui", "absent", after="; echo status=$?")
        self.terminal.expect_match(r"\Apasstrace: absent: .*\nstatus=2$")


class Follow(TuiCase):
    def test_a_growing_trace_keeps_the_place(self):
        running = self.start(program("span_script"), "t.passtrace", stdin=subprocess.PIPE)

        def do(script):
            running.stdin.write(script)
            running.stdin.flush()

        do("b serve\n" + span("request"))
        harness.wait_for(lambda: "request" in self.passtrace(
            "report", "t.passtrace", status=None).stdout, "the first span")
        self.browse("--follow", "t.passtrace")
        self.assertRegex(self.select("request", "j"), r"following; figures since \d\d:\d\d:\d\d ")
        do(span("request") * 2 + span("slow", "w 50\n"))
        self.terminal.expect_match(r"slow(?s:.*)^>.* 3 +request")
        self.terminal.press("Z")
        self.terminal.expect("paused")
        self.terminal.type("Z4")
        self.terminal.expect("[4Timeline]", "following")
        self.terminal.type("0/  serve\r")
        self.terminal.expect_match(r"^>.*  serve$")
        do("b inside\nw 5\n" + span("tick"))
        self.terminal.expect_match(r"^>.*  serve\n.*  inside$")
        do("e\n")
        self.terminal.press("1")
        self.finish(running, input=span("farewell") + "e\n")
        self.terminal.expect("farewell", absent=["running"])
        self.quit()

    def test_a_pipe_cannot_be_followed(self):
        self.assertIn("not a pipe", self.passtrace("tui", "--follow", "-", status=2).stderr)
