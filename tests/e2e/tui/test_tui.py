"""Passes, Top and Processes in tmux, on traces whose trees the tests dictate."""

import json

import harness
from harness import BUILD, ROOT
from tui_case import COMPILER, KIB, TuiCase, allocate, names, span


class Tree(TuiCase):
    def test_first_screen_unfolds_the_costliest_path(self):
        screen = self.open()
        self.assertEqual(names(screen)[:4], ["compile", "optimize", "inline", "clone"])
        self.assertCountEqual(names(screen)[4:], ["parse", "emit"])
        self.assertRegex(screen, r"> +100% █{8} .* ▾ compile")
        self.assertIn("total↓", screen)
        self.quit()

    def test_a_root_that_only_waits_does_not_keep_the_others_folded(self):
        screen = self.open(span("join", "w 100\n") + span("worker", span("job", span("step"))))
        self.assertLessEqual({"job", "step"}, set(names(screen)))

    def test_a_view_is_reached_by_its_title(self):
        self.open()
        self.terminal.type("@ti\r")
        self.terminal.expect("[4Timeline]")
        self.terminal.type("@zz\r")
        self.terminal.expect("No view's title begins with 'zz'")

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
        self.assertIn("peak 48.0 KiB", self.order(["compile", "parse"], "m"))
        self.order(["compile", "optimize"], "M", "M", "M")

    def test_details_give_exact_figures(self):
        self.open()
        self.terminal.press("m", "j", "i")
        self.terminal.expect("98,304 B", "Inside, from the nearest: compile")
        self.terminal.press("j")
        self.terminal.expect("16,384 B", "Inside, from the nearest: parse, compile")

    def test_inverted(self):
        self.open()
        screen = self.order(["parse", "compile", "emit", "lex", "clone"], "m", "v")
        self.assertRegex(screen, r"62.5% .* 80.0 KiB +2 +▾ parse")
        self.terminal.type("/lex\r+")
        self.terminal.expect_match(r"16.0 KiB +2 +▾ lex\n.* 16.0 KiB +1 +▸ parse\n"
                                   r".* 0 B +1 +▸ schedule")
        self.terminal.press("v")
        self.terminal.expect("compile › parse › lex")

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
        self.assertIn("total↓", self.order(["compile", "optimize"], "s"))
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
        self.assertIn("[1Passes]", self.select("inline", "j", "j"))
        self.terminal.press("Tab")
        self.terminal.expect_match(r"\[2Top\](?s:.*)^>.* inline *$")
        self.terminal.type("/spill\rt")
        self.terminal.expect("[1Passes]", "emit › schedule › spill")
        self.terminal.press("Escape")
        self.terminal.expect_match(r"\[2Top\](?s:.*)^>.* spill *$")


class Processes(TuiCase):
    def test_one_process_gets_no_such_view(self):
        self.assertNotIn("Processes", self.open())

    @harness.skip_if_sanitized()
    def test_plain_programs_open_on_their_tree(self):
        self.passtrace("record", "-o", "t", "--", "sh", "-c",
                       "/bin/true; /bin/true; timeout 60 /bin/false; :")
        self.assertNotIn(" self ", self.browse("t"))
        self.terminal.expect("[PProcesses]")
        self.terminal.type("/false\r")
        self.terminal.expect("sh › timeout › false")
        self.terminal.expect_match(r" 2 .* true *$")
        self.terminal.press("s")
        self.terminal.expect("calls↓")
        self.terminal.press("1")
        self.terminal.expect_match(r"\[1Passes\](?s:.*)^>.* false *$")


class Calls(TuiCase):
    # `walk` lies inside itself, directly and through `visit`.
    RECURSIVE = span("main", span("walk", allocate(KIB), span("walk", allocate(2 * KIB), span(
        "walk", allocate(4 * KIB), span("visit", span("walk", allocate(8 * KIB)))))))

    def test_callers_and_callees(self):
        self.open(size=(80, 40))
        self.terminal.type("m2/lex\r\r")
        self.terminal.expect_match(r"Callers\n> +100%.* 1 +parse\n.* 0 B +1 +schedule\n")
        self.terminal.press("Enter")
        self.terminal.expect_match(r"Callers\n.* 96.0 KiB +80.0 KiB +2 +compile\n"
                                   r".*Callees\n *16.7%.* 16.0 KiB +1 +lex\n")
        self.terminal.expect_match(r"By detail\n *66.7%.* main.src\n *33.3%.* util.src")
        self.terminal.press("Escape")
        self.terminal.expect("schedule")
        self.assertIn("self-alloc↓", self.select("lex", "Escape"))

    def test_recursion_counts_once(self):
        self.open(self.RECURSIVE, size=(80, 40))
        self.terminal.type("mjt")
        self.terminal.expect_match(r"Callers\n.* 15.0 KiB +1.00 KiB +1 +main\n"
                                   r".* 14.0 KiB +6.00 KiB +2 +walk\n"
                                   r".* 8.00 KiB +8.00 KiB +1 +visit\n")

    def test_going_back_undoes_what_followed_a_jump_first(self):
        self.open(size=(80, 40))
        self.terminal.type("jjt\r/inl\r")
        self.terminal.expect("\noptimize\n", "search inl")
        for heading in "optimize", "inline":
            self.terminal.press("BSpace")
            self.terminal.expect("[2Top]", f"\n{heading}\n1 call", absent=["search inl"])
        self.assertIn("[1Passes]", self.select("inline", "BSpace"))

    def test_a_detail_opens_its_own_slowest_call(self):
        others = (span(f"job\tslow{i}", "w 2\n") for i in range(24))
        self.open(span("all", span("job\tmine"), *others, span("job\tmine", span("second"))))
        self.terminal.type("2b/mine\r\r")
        self.terminal.expect_match(r"\[4Timeline\](?s:.*) at .*  job mine$")
        slowest = self.value("t.passtrace",
                             "SELECT id FROM span WHERE detail = 'mine' ORDER BY dur DESC LIMIT 1")
        self.terminal.press("i")
        self.terminal.expect(f"span #{slowest},")

    def test_a_filtered_import_leads_to_the_slowest_call_that_it_kept(self):
        (self.tmp / "t.json").write_text(json.dumps([
            {"ph": "X", "pid": 1, "tid": 1, "name": "job", "ts": ts, "dur": dur,
             "args": {"detail": detail}}
            for ts, dur, detail in ((0, 50, "mine"), (60, 5, "gone"), (200, 1, "mine"),
                                    (210, 30, "other"))]))
        self.passtrace("import", "t.json", "-o", "t.db", "--from", "100us")
        self.browse("t.db")
        self.terminal.type("2b/mine\r\r")
        self.terminal.expect_match(r"\[4Timeline\](?s:.*)^1.00 us at .*  job mine$")
        self.terminal.type("2/gone\r\r")
        self.terminal.expect("[4Timeline]", "No such call was kept")

    def test_a_path_opens_its_own_slowest_call_of_all_runs(self):
        others = span("other", *(span("job", "w 3\n") for i in range(24)))
        for wait in "", "w 1\n", "":
            self.record(others + span("here", span("job"), span("job", wait)))
            self.passtrace("import", "t.passtrace", "-o", "all.db", "--append")
            (self.tmp / "t.passtrace").unlink()
        slowest = self.value("all.db", "SELECT s.id FROM span s JOIN span p ON p.id = s.parent_id"
                                       " WHERE p.name = 'here' ORDER BY s.dur DESC LIMIT 1")
        self.browse("all.db")
        self.terminal.type("E/here\rj4i")
        self.terminal.expect(f"span #{slowest},")

    def test_an_append_changes_nothing_under_an_open_browser(self):
        self.record(span("old"))
        self.passtrace("import", "t.passtrace", "-o", "all.db")
        self.browse("all.db")
        self.terminal.expect("old")
        (self.tmp / "t.passtrace").unlink()
        self.record(span("newcomer"))
        self.assertIn("another program is using it",
                      self.passtrace("import", "t.passtrace", "-o", "all.db", "--append").stderr)
        self.terminal.type("2")
        self.assertNotIn("newcomer", self.terminal.expect("[2", "old"))
        self.assertEqual(self.value("all.db", "SELECT count(*) FROM span"), 2)

    def test_the_slowest_call_opens_in_the_timeline(self):
        self.open(span("all", *(span(f"job\tquick{i}") for i in range(3)),
                       span("job\tsluggish", "w 300\n")))
        self.terminal.type("2\r")
        screen = self.terminal.expect("4 calls  min", "p50", "#1  sluggish")
        self.assertRegex(screen, r"[▁-█]{2} {20,}[▁-█]{2}")
        self.terminal.type("/#1\r\r")
        self.terminal.expect("[4Timeline]", "sluggish")
        self.terminal.press("Escape")
        self.terminal.expect_match(r"\[2Top\](?s:.*)^>.*#1")


class Selection(TuiCase):
    def test_a_marked_range_restricts_the_tree_until_escape(self):
        self.open(span("early", "w 20\n") + span("middle", span("inner", "w 20\n")) + span("late"))
        self.terminal.type("/middle\r4vv1")
        screen = self.terminal.expect("[1Passes]", "only the marked")
        self.assertEqual(names(screen), ["middle", "inner"])
        self.terminal.press("8")
        self.terminal.expect("Totals follow the selection")
        self.terminal.press("1", "BSpace", "BSpace")
        self.terminal.expect("early", "late", absent=["marked"])

    def test_keys_hide_keep_and_clear(self):
        self.open()
        self.order(["compile", "parse"], "m")
        self.select("parse", "j")
        self.terminal.press("X")
        self.terminal.expect("only --hide '^parse$'", "allocated bytes 128 KiB")
        self.terminal.expect_match(r"128 KiB +80.0 KiB +1 .* compile")
        self.terminal.type("/emit\rO")
        self.terminal.expect("only --in emit --hide", "28.0 KiB", absent=["compile"])
        self.terminal.type("&in\r")
        self.terminal.expect("only --hide", "128 KiB")
        self.terminal.type("&in nowhere\r")
        self.terminal.expect("no span is named 'nowhere'", "only --hide")
        self.terminal.press("BSpace", "BSpace")
        self.terminal.expect("parse", absent=["only --"])

    def test_the_calls_of_a_name_are_the_selected_ones(self):
        self.record(span("early", span("step") * 7) + span("late", span("step") * 4))
        self.browse("--in", "late", "t.passtrace")
        self.terminal.type("2/step\r\r")
        self.terminal.expect("Slowest calls", "4 calls", absent=["11 calls"])

    def test_options_select_in_every_view(self):
        self.record(COMPILER)
        self.browse("--in", "parse", "--base", "t.passtrace", "t.passtrace")
        for key in "12":
            self.terminal.expect("only --in parse", "lex", absent=["emit"])
            self.terminal.press(key)
        self.terminal.expect("Top]", "only --in parse", "lex", absent=["emit"])
        self.terminal.press("BSpace")
        self.terminal.expect("emit", absent=["only --"])


class Example(TuiCase):
    @harness.skip_if_sanitized()
    def test_counters_profiler_columns_and_functions(self):
        self.passtrace("record", "--alloc", "stacks", "-o", "t", "--", BUILD / "examples/curry",
                       ROOT / "examples/curry/programs/church.curry")
        self.browse("t", size=(200, 60))
        self.terminal.type("pEw\x15profile.csv\r")
        self.terminal.expect("abs-top-heap", "Saved")
        saved = {row["name"]: row for row in self.saved("profile.csv")}
        passes = self.rows("t", "SELECT name, cpu_dur, top_heap, abs_top_heap FROM pass"
                           " WHERE name IN ('typing', 'run')")
        self.assertEqual(len(passes), 2)
        for name, *figures in passes:
            self.assertEqual([int(saved[name][column])
                              for column in ("cpu", "top-heap", "abs-top-heap")], figures)

        counter = self.value("t", "SELECT max(counter) FROM span_counter")
        self.terminal.type("pM2w\x15counter.csv\r")
        self.terminal.expect(counter, "Saved counter.csv")
        self.assertEqual(
            {(row["name"], int(row["self"])) for row in self.saved("counter.csv")
             if row["self"] not in ("", "0")},
            set(self.rows("t", "SELECT span_name, value FROM span_counter"
                          f" WHERE counter = '{counter}' AND span_name NOT NULL AND value")))

        self.terminal.type("bb")
        self.terminal.expect_match(r"function\n>.* add_block(?s:.*)allocated bytes")


class Saving(TuiCase):
    def test_as_text_and_as_csv(self):
        self.open(span("=cmd\x1b[2J", allocate(KIB), span('a,"b"', allocate(3 * KIB))))
        self.terminal.type("mw")
        self.terminal.expect("Save as", "passes.txt")
        self.terminal.press("Enter")
        self.terminal.expect("Saved passes.txt")
        self.assertRegex((self.tmp / "passes.txt").read_text(),
                         r"pass\n +100% +4.00 KiB +1.00 KiB .* =cmd\\x1b\[2J\n +75.0% .*    a,")
        self.terminal.type("w\x15out.csv\r")
        self.terminal.expect("Saved out.csv")
        self.assertEqual([(row["depth"], row["name"], row["alloc"])
                          for row in self.saved("out.csv")],
                         [("0", r"'=cmd\x1b[2J", "4096"), ("1", 'a,"b"', "3072")])

    def test_no_file_is_overwritten(self):
        self.open()
        before = (self.tmp / "t.passtrace").read_bytes()
        self.terminal.type("w\x15t.passtrace\r")
        self.terminal.expect("Not saved: t.passtrace: File exists")
        self.assertEqual((self.tmp / "t.passtrace").read_bytes(), before)
