"""export --to html: the page as Chromium shows it, and its size."""

import json
import re
import shutil
import unittest

import browser
import exporting
import harness
from browser import DOWN, ENTER, ESCAPE, LEFT, RIGHT, TAB
from exporting import RECURSION, span

ATTACK = "</script><img src=x onerror=alert(1)><!--<script>"
# In microseconds. Self times: main 100, parse 100, lex 200, check 600.
PASSES = [span("main", 0, 1000), span("parse", 0, 300), span("lex", 50, 200),
          span("check", 350, 600)]


@unittest.skipUnless(browser.is_installed(), "needs chromium and chromedriver")
class Page(exporting.Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = browser.Browser()
        cls.addClassCleanup(cls.browser.close)

    def show(self, source, *options, **screen):
        """Whatever the test then does, the page throws nothing and asks for nothing."""
        self.export(source, "html", "-o", "out.html", *options)
        page = self.tmp / "out.html"
        self.browser.open(page, **screen)
        self.addCleanup(lambda: self.assertEqual(
            (self.browser.complaints(), self.browser.requests()), ([], [page.as_uri()])))
        return self.browser

    def table(self, selector):
        """The rows by name, in their order, each with its cells by heading."""
        [(headings, *rows)] = self.browser.each(selector, """[...it.rows].map(row =>
            [...row.cells].map(cell => (cell.firstElementChild ?? cell).textContent))""")
        return {row[0]: dict(zip(headings[1:], row[1:])) for row in rows}

    def frames(self, selector=".frame"):
        return dict(self.browser.each(
            selector, "[it.ariaLabel, Math.round(parseFloat(it.style.width))]"))

    def test_flame_graph_by_mouse_and_keyboard(self):
        page = self.show(self.write_events(PASSES))
        whole = {"all": 100, "main": 100, "check": 60, "parse": 30, "lex": 20}
        zoomed = {"all": 100, "main": 100, "parse": 100, "lex": 67}
        self.assertEqual(self.frames(), whole)
        self.assertEqual(page.each("section", "it.id"),
                         ["flame", "passes", "top", "timeline", "details"])
        page.click('.frame[aria-label="parse"]')
        self.assertEqual(self.frames(), zoomed)
        page.press(ESCAPE)
        self.assertEqual(self.frames(), whole)
        page.press("/E")
        self.assertEqual(set(self.frames(".match")), {"check", "parse", "lex"})
        self.assertEqual(page.each("#found"), ["900 us match, 90.0%"])
        page.press(TAB + DOWN + DOWN + RIGHT + ENTER)
        self.assertEqual(self.frames(), zoomed)
        self.assertIn("300 us, 30.0% of all\n100 us itself", page.each("#tip")[0])

    def test_tree_sorts_and_folds_and_the_timeline_zooms(self):
        page = self.show(self.write_events(PASSES), width=380, scheme="dark")
        self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), 380)
        self.assertRegex(page.each("body", "getComputedStyle(it).backgroundColor")[0],
                         r"rgb\(\d\d, \d\d, \d\d\)")
        self.assertEqual(list(self.table("#passes table")), ["main", "check", "parse", "lex"])
        page.click("#passes th[aria-sort] button")
        self.assertEqual(list(self.table("#passes table")), ["main", "parse", "lex", "check"])
        page.press(TAB + TAB + DOWN + LEFT)
        self.assertEqual(list(self.table("#passes table")), ["main", "parse", "check"])
        page.click("#top th:first-child button")
        self.assertEqual(list(self.table("#top table")), ["check", "lex", "main", "parse"])
        page.click("canvas[role]")
        page.press("+" + RIGHT)
        self.assertEqual(page.each("canvas[role]", "it.ariaLabel"),
                         ["Timeline from 350 us to 850 us"])

    def test_measure_switch(self):
        page = self.show(self.record("a.passtrace", RECURSION))
        labels = page.each("option")
        page.click(f"option:nth-child({labels.index('Passes: alloc') + 1})")
        shown = page.each(".frame")
        self.assertEqual(shown[-3:], ["f4.22 KiB", "g4.20 KiB", "f3.91 KiB"])
        self.assertEqual(page.each("#memory h3 :last-child")[0], "peak 48.8 KiB")

    def test_numbers_are_those_of_top(self):
        durations = [0.999, 1.125, 999.7, 12345, 4.5e6, 59.96e6, 7e9, 2e11]
        source = self.write_events([span(f"pass{at}", 3e11 * (3 * at + call), dur * (call + 1) / 2)
                                    for at, dur in enumerate(durations) for call in (0, 1)])
        self.show(source)
        page = self.table("#top table")
        printed = self.passtrace("top", source, env={"COLUMNS": "200"}).stdout.splitlines()
        headings = printed[0].split()[:-1]
        figures = r"\d+[mhd] \d\d[smh]|[\d.]+ (?:ns|us|ms|s)\b|[\d.,]+%?|-"
        top = {line.split()[-1]: dict(zip(headings, re.findall(figures, line)))
               for line in printed[1:] if line.endswith(tuple(page))}
        self.assertEqual(list(page), list(top))
        for name, row in top.items():
            both = row.keys() & page[name].keys()
            self.assertGreaterEqual(both, {"self", "share", "total", "calls"})
            self.assertEqual({key: page[name][key] for key in both},
                             {key: row[key] for key in both})

    def test_costliest_function_outlasts_its_many_callers(self):
        callers = ";".join(f"caller{at}" for at in range(3000))
        (self.tmp / "in.folded").write_text(f"{callers};leaf 30\n{callers};twig 10\n")
        page = self.show("in.folded")
        self.assertEqual(self.table("#top table"),
                         {"leaf": {"self-samples": "30", "share": "75.0%", "samples": "30"},
                          "twig": {"self-samples": "10", "share": "25.0%", "samples": "10"}})
        self.assertIn("smaller rows", page.each("#top .remark")[0])

    def test_names_stay_text(self):
        name = ATTACK.replace("/", "") + ".json"
        self.write_events([span(ATTACK, 0, 10, args={"detail": ATTACK}), span("\x1b\"\\", 1, 1),
                           {"ph": "M", "pid": 1, "tid": 1, "name": "thread_name",
                            "args": {"name": ATTACK}}], name)
        page = self.show(name, "--base", name, "--focus", "img|" + ATTACK)
        page.click(".frames :nth-child(2)")
        for place in ".frame", "#tip b", "#changes td span", "#passes td span", "#top td span":
            self.assertIn(ATTACK, page.each(place, "it.firstChild.textContent"), place)
        self.assertIn("\\x1b\"\\", page.each("#top td span"))
        self.assertEqual(page.each("h1"), [name])
        self.assertIn(ATTACK, "".join(page.each(".notices dd")))
        self.assertEqual((page.each("img"), len(page.each("script"))), ([], 2))
        self.assertIn("default-src 'none'", page.each("meta[http-equiv]", "it.content")[0])

    def test_base_and_selection(self):
        old = self.write_events([*PASSES[:2], span("lex", 50, 100), span("gone", 200, 50),
                                 span("check", 350, 400)], "old.json")
        page = self.show(self.write_events(PASSES), "--base", old, "--in", "parse")
        changes = self.table('table[aria-label="Time by pass, without children"]')
        self.assertEqual(changes["lex"], {"old": "100 us", "new": "200 us", "change": "+100 us",
                                          "relative": "+100%"})
        self.assertEqual(changes["gone"]["change"], "-50.0 us")
        self.assertIn("The largest change is in lex: +100 us. One run a side cannot tell",
                      page.each(".finding")[0])
        self.assertIn("--in parse", "".join(page.each(".notices dd")))
        self.assertNotIn('"check"', (self.tmp / "out.html").read_text())

    def write_runs(self, name, **durations):
        """A database with a run for each of the passes' durations."""
        for at, run in enumerate(zip(*durations.values())):
            events = [span(key, 10000 * i, dur) for i, (key, dur) in enumerate(zip(durations, run))]
            self.passtrace("import", self.write_events(events), "-o", name,
                           *(["--append"] if at else []))
        return name

    def test_base_tells_changes_from_noise(self):
        old = self.write_runs("old.db", lex=[99, 100, 100, 101], check=[900, 990, 1010, 5000])
        new = self.write_runs("new.db", lex=[199, 200, 200, 201], check=[700, 1290, 1310, 4000])
        page = self.show(new, "--base", old, width=380)
        edges = page.each("#changes td.sorted", "it.getBoundingClientRect().right")
        self.assertLess(max(edges), 380)
        rows = self.table('table[aria-label="Time by pass, without children"]')
        self.assertEqual({name: (row["old"], row["change"], row[""]) for name, row in rows.items()},
                         {"check": ("1.00 ms", "+300 us", "noise"),
                          "lex": ("100 us", "+100 us", "")})
        self.assertRegex(rows["lex"]["95% interval"], r"^\+9\d\.\d% to \+10\d%$")
        self.assertRegex(page.each(".finding")[0], r"from 1.10 ms to 1.50 ms, \+36.4% \(95% .*"
                         r"may be noise. The largest change beyond noise is in lex: \+100 us.$")
        self.assertIn("4 are summed", "".join(page.each(".notices dd")))

    def test_numbers_of_functions_are_those_of_top(self):
        (self.tmp / "in.folded").write_text("main;f;g;f 4000\nmain;f;g 300\nmain;f 20\nmain 1\n")
        self.show("in.folded")
        printed = self.passtrace("top", "in.folded", "--by", "function").stdout.splitlines()
        headings = printed[0].split()[:-1]
        top = {words[-1]: dict(zip(headings, words))
               for words in map(str.split, printed[1:])
               if words and words[-1] in ("f", "g", "main")}
        self.assertEqual(top["f"]["samples"], "4,320")
        self.assertEqual(self.table("#top table"), top)

    def test_build_lists(self):
        (self.tmp / ".ninja_log").write_text("# ninja log v5\n0\t900\t1\ta.o\t1\n"
                                             "900\t1200\t1\tapp\t2\n")
        self.show(".ninja_log")
        jobs = self.table('table[aria-label="Slowest jobs"]')
        self.assertEqual({name: row["total"] for name, row in jobs.items()},
                         {"a.o": "900 ms", "app": "300 ms"})

    def test_wide_input_is_bounded_and_says_so(self):
        """Each `<` takes six bytes in the page."""
        count = 4000
        source = self.write_events([span("large", 0, count)] + [
            span(f"{at}" + "<" * 500, count + at, 1, tid=at % 200, args={"detail": f"d{at}" * 99})
            for at in range(count)])
        page = self.show(source, "--base", source)
        self.assertLess((self.tmp / "out.html").stat().st_size, 2_000_000)
        page.click(f"option:nth-child({page.each('option').index('Passes: time') + 1})")
        left = int(re.search(r"Left out: ([\d,]+) smaller rows",
                             page.each("#passes .remark")[0])[1].replace(",", ""))
        self.assertEqual(self.frames(), {"all": 100, "large": 50,
                                         f"({left:,} smaller)": round(50 * left / count)})
        self.assertRegex(page.each("#timeline .remark")[0], r"Left out: \d+ shorter lanes")
        self.assertIn("Cut after 400 bytes", page.each("footer")[0])


class Data(exporting.Case):
    def data(self, source, *options):
        page = self.export(source, "html", "-o", "-", *options).stdout
        return json.loads(re.search(r'id="data">(.*?)</script>', page, re.S)[1])

    def test_every_kind_of_profile_gives_a_page(self):
        for source in exporting.TEXT_PROFILES:
            with self.subTest(source.name):
                self.assertTrue(self.data(source)["sheets"][0]["rows"])

    @harness.skip_if_sanitized()
    def test_base_that_was_recorded_otherwise_is_warned_of_and_matched(self):
        for name, alloc in ("old", "off"), ("new", "stacks"):
            shutil.copy("/bin/true", self.tmp / f"{name}-cc")
            self.passtrace("record", "--alloc", alloc, "-o", name, f"./{name}-cc")
        data = self.data("new", "--base", "old")
        warnings = re.findall(r"warning: (.*)", self.passtrace("diff", "old", "new").stderr)
        self.assertTrue(warnings)
        self.assertLessEqual(set(warnings), {data["texts"][at] for at in data["caveats"]})
        names = {data["texts"][row[1]] for sheet in data["sheets"][:2] for row in sheet["rows"]}
        self.assertEqual(names, {"new-cc"})

    def test_selected_passes_keep_their_nesting_in_the_timeline(self):
        data = self.data(self.record_compiler("c.passtrace"), "--in", "compile")
        rows = {data["texts"][name]: row for row, _, _, name, _ in data["lanes"][0]["items"]}
        self.assertEqual((rows["compile"], rows["typing"]), (0, 1))
