"""The real TUI in tmux, on traces whose trees the tests dictate."""

import os
import random
import re
import signal
from pathlib import Path

import harness
from harness import BUILD, PASSTRACE, ROOT, program, wait_for
from tmux import PROMPT, Terminal

TUI = BUILD / "bin/passtrace-tui"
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
        self.terminal = Terminal(self, *size)
        self.terminal.run(PASSTRACE, "tui", "t.passtrace", before=before)
        return self.terminal.expect("[Passes]", "q quit")

    def select(self, name, *keys):
        """Presses the keys, and waits for the cursor to be on that name."""
        self.terminal.press(*keys)
        return self.terminal.expect_match(rf"^>.* {re.escape(name)} *$")

    def order(self, expected, *keys):
        """Presses the keys, and waits for the rows to start with those names."""
        self.terminal.press(*keys)
        return self.terminal.until(lambda screen: names(screen)[:len(expected)] == expected,
                                   expected)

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


class Tree(TuiCase):
    def test_first_screen_unfolds_the_costliest_path(self):
        screen = self.open()
        self.assertEqual(names(screen)[:4], ["compile", "optimize", "inline", "clone"])
        self.assertCountEqual(names(screen)[4:], ["parse", "emit"])
        self.assertRegex(screen, r"> +100% █{8} .* ▾ compile")
        self.assertIn("total↓", screen)
        self.quit()

    def test_moving_and_folding(self):
        self.open()
        self.select("clone", "c", "c", "c")
        self.terminal.expect("compile › optimize › inline › clone")
        self.select("inline", "Left")
        self.terminal.press("Left")
        self.terminal.expect("▸ inline", absent=["clone"])
        self.select("clone", "Right", "Right")
        self.select("optimize", "u", "k")
        self.terminal.press("Enter")
        self.terminal.expect("▸ optimize", absent=["inline"])
        self.terminal.press("E")
        self.terminal.expect("spill", "2/10")
        self.terminal.press("G")
        self.terminal.expect("10/10")
        self.select("compile", "C")
        self.terminal.expect("1/1 ")

    def test_measures_have_their_own_order_and_figures(self):
        self.open()
        screen = self.order(["compile", "parse", "lex", "emit", "optimize"], "m")
        self.assertIn("allocated bytes 128 KiB", screen)
        self.assertRegex(screen, r"75.0% .* 96.0 KiB +80.0 KiB +2 .* parse")
        screen = self.order(["compile", "emit"], "m")
        self.assertIn("allocation count 32", screen)
        self.assertRegex(screen, r"87.5% .* 28 .* emit")
        self.order(["compile", "optimize"], "m")

    def test_details_give_exact_figures(self):
        self.open()
        self.terminal.press("m", "j", "i")
        self.terminal.expect("Name: parse", "98,304 B", "  compile")
        self.select("parse", "Escape")

    def test_search_finds_folded_rows_and_escape_undoes_it(self):
        first = self.open()
        self.select("spill", "/", "s", "p", "i")
        self.terminal.expect("Search: spi", "1 of 1")
        self.terminal.press("x")
        self.terminal.expect("no match", absent=["spill"])
        self.select("spill", "BSpace")
        self.terminal.press("Escape")
        self.terminal.until(lambda screen: screen == first, "the first screen")

    def test_stepping_through_matches_goes_round(self):
        self.open()
        self.terminal.type("m/lex\r")
        for key, path in ("n", "schedule"), ("n", "parse"), ("N", "schedule"):
            self.terminal.press(key)
            self.terminal.expect(f"{path} › lex", " of 2")

    def test_filter_keeps_the_way_to_matches(self):
        self.open()
        self.terminal.type("m\\lex\r")
        screen = self.terminal.expect("filter lex: 2 matches", "Esc clear")
        self.assertEqual(names(screen), ["compile", "parse", "lex", "emit", "schedule", "lex"])
        self.terminal.type("\\zzz\rjclnE")
        self.assertEqual(names(self.terminal.expect("no match")), [])
        self.terminal.press("Escape")
        self.terminal.expect("clone", absent=["filter lex", "schedule"])


class Ranking(TuiCase):
    def test_sorting_by_each_column(self):
        self.open()
        self.order(["clone"], "Tab")
        self.order(["parse", "emit", "lex", "clone"], "m")
        self.assertIn("calls↓", self.order(["lex", "parse"], "s"))
        self.assertIn("calls↑", self.order(["clone", "compile"], "I"))
        self.assertIn("allocs↓", self.order(["compile", "emit", "parse"], "s"))
        self.assertIn("name↑", self.order(["clone", "compile", "emit", "inline"], "s"))
        self.assertIn("name↓", self.order(["spill", "schedule"], "I"))
        self.assertIn("alloc↓", self.order(["compile", "parse", "emit"], "s"))

    def test_allocation_counts_rank_without_children(self):
        self.open()
        screen = self.order(["emit", "parse", "clone", "lex"], "m", "m", "Tab")
        self.assertIn("self-allocs↓", screen)
        self.assertRegex(screen, r"6.[23]% .* 3 +2 +2 +parse")

    def test_by_detail(self):
        self.open()
        screen = self.order(["main.src", "util.src"], "m", "Tab", "b")
        self.assertRegex(screen, r"64.0 KiB +48.0 KiB +1 +parse +main.src")

    def test_views_keep_the_selected_pass(self):
        self.open()
        self.assertIn("[Passes]", self.select("inline", "j", "j"))
        self.terminal.press("Tab")
        self.terminal.expect_match(r"\[Top\](?s:.*)^>.* inline *$")
        self.terminal.type("/spill\r\r")
        self.terminal.expect("[Passes]", "emit › schedule › spill")
        self.terminal.press("Escape")
        self.terminal.expect_match(r"\[Top\](?s:.*)^>.* spill *$")


class Processes(TuiCase):
    def test_one_process_gets_no_such_view(self):
        self.assertNotIn("Processes", self.open())

    @harness.skip_if_sanitized()
    def test_plain_programs_open_on_their_tree(self):
        self.passtrace("record", "-o", "t", "--", "sh", "-c",
                       "/bin/true; /bin/true; timeout 60 /bin/false; :")
        self.terminal = Terminal(self)
        self.terminal.run(PASSTRACE, "tui", "t")
        self.assertNotIn(" self ", self.terminal.expect("[Processes]", "q quit"))
        self.terminal.type("/false\r")
        self.terminal.expect("sh › timeout › false")
        self.terminal.expect_match(r" 2 +true *$")
        self.terminal.press("s")
        self.terminal.expect("calls↓")
        self.terminal.press("Tab")
        self.terminal.expect_match(r"\[Passes\](?s:.*)^>.* false *$")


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
        self.terminal.expect("[Top]", "no spans")
        self.quit()

    def test_a_death_gets_a_banner(self):
        screen = self.open("b compile\nb parse\nk\n", status=-signal.SIGKILL)
        self.assertRegex(screen.splitlines()[1], "span_script .*(died|killed)")
        self.assertEqual(names(screen), ["compile", "parse"])
        self.terminal.press("i")
        self.terminal.expect_match(r"Open at the end .*\n.* compile\n.* parse$")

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
        self.terminal.expect("(i: all)")
        self.terminal.type("iG")
        self.terminal.expect("xtail")

    def test_a_very_deep_tree(self):
        self.open("b down\n" * 999 + span("bottom") + "e\n" * 999)
        self.terminal.type("/bottom\r")
        self.terminal.expect_match(r"^>.* 999 +bottom")
        self.terminal.expect("1,000/1,000")

    def test_very_many_rows(self):
        self.open("".join(span(f"group{group}", *(span(f"pass{group}.{i}") for i in range(500)))
                          for group in range(200)))
        self.terminal.type("EG")
        self.terminal.expect("100,200/100,200")
        self.terminal.type("/pass123.456\r\t")
        self.terminal.expect_match(r"\[Top\](?s:.*)^>.* pass123.456")

    def test_a_trace_on_standard_input(self):
        self.record(COMPILER)
        self.terminal = Terminal(self)
        self.terminal.run(PASSTRACE, "tui", "-", before="cat t.passtrace |")
        self.terminal.expect("[Passes]")
        self.select("optimize", "j")
        self.quit()

    def test_an_error_is_one_line_on_the_normal_screen(self):
        self.terminal = Terminal(self)
        self.terminal.run(PASSTRACE, "tui", "absent", after="; echo status=$?")
        self.terminal.expect_match(r"\Apasstrace: absent: .*\nstatus=2$")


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
        self.terminal.expect_match(r" min (?s:.*)^>.* clone(?s:.*)^─{280}")
        self.terminal.resize(20, 4)
        self.terminal.expect("Too small")
        self.terminal.resize(32, 8)
        self.terminal.expect_match(r"^>.* clone(?s:.*)q quit")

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
                          ("alternate_on", "cursor_flag", "keypad_cursor_flag")], ["0", "1", "0"])

    def test_restored_after_fatal_signals(self):
        self.record(COMPILER)
        self.terminal = Terminal(self)
        # Under sh, because an interactive shell would mend the modes by itself.
        script = ('ulimit -c 0; modes=$(stty -g); "$0" t.passtrace; status=$?;'
                  '[ $modes = $(stty -g) ] && echo =$status')
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGABRT:
            self.terminal.run("sh", "-c", script, TUI)
            self.terminal.expect("[Passes]")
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
        self.terminal.expect_match(r"^>.* optimize(?s:.*)^─{90}")
        self.select("inline", "Down")
        self.terminal.press("C-c")
        self.expect_restored()
        self.expect_status(128 + signal.SIGINT)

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

    def test_random_keys_and_sizes(self):
        self.open()
        choose = random.Random(2)
        keys = [*"jklhucmbsSIEC+-gGnN/\\i?ex界", "Enter", "Enter", "Tab", "BSpace", "NPage"]
        for _ in range(25):
            self.terminal.resize(choose.randint(1, 120), choose.randint(1, 40))
            self.terminal.press(*choose.choices(keys, k=30))
        self.terminal.resize(80, 24)
        self.terminal.press("Enter", "?")
        self.terminal.expect("Help", "Esc close")
        self.terminal.press("q")
        self.quit()


class Help(TuiCase):
    def test_help_scrolls_and_closes(self):
        self.open()
        self.terminal.press("?")
        self.terminal.expect("j Down", "PgDn more")
        self.terminal.press("G")
        self.terminal.expect("? F1", absent=["more"])
        self.select("compile", "Escape")

    def test_the_manuals_list_every_key(self):
        _, listing = self.passtrace("tui", "--help").stdout.split("show this help")
        bindings = re.findall(r"(?m)^  (\S.*?)  +(.*)$", listing)
        self.assertGreater(len(bindings), 20)
        guide = (ROOT / "docs/tui.md").read_text()
        page = (ROOT / "docs/man/passtrace-tui.1").read_text()
        page = page.replace(r"\-", "-").replace(r"\e", "\\")
        for keys, meaning in bindings:
            self.assertIn(f"| `{'` `'.join(keys.split())}` | {meaning} |", guide)
            self.assertIn(f".B {keys}\n{meaning}\n", page)


if __name__ == "__main__":
    harness.main()
