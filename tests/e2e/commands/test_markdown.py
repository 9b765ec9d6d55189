"""--format markdown, as read by cmark-gfm, which is GitHub's parser."""

import json
import re
from xml.etree import ElementTree

import exporting
import harness
from exporting import span

MARKUP = ["a|b", "`", "a`b", "<img src=x onerror=y>", "*bold*", "_it_", "@name", "#12", "GH-12",
          "https://example.org", "www.example.org", "me@example.org", "back\\", "[a](b)", "&amp;",
          "~~gone~~", ":smile:", "$x$", "naïve 名前", " padded ", "deadbeef"]
SPELLED = {"two\nlines": r"two\nlines", "a\\|b": r"a\x5c|b", "```": r"\x60\x60`",
           "\x02\x03\x01": r"\x02\x03\x01"}
NAMES = {name: name for name in MARKUP} | SPELLED
OURS = {"page", "table", "thead", "tbody", "tr", "th", "td", "code", "pre", "p", "h4"}


def cells(row):
    return ["".join(cell.itertext()) for cell in row]


class Markdown(exporting.Case):
    def page(self, *words):
        text = self.passtrace(*words, "--format", "markdown", env={"LC_ALL": "C"}).stdout
        html = self.run_command("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e",
                                "strikethrough", input=text).stdout
        page = ElementTree.fromstring(f"<page>{html}</page>")
        self.assertLessEqual({each.tag for each in page.iter()}, OURS, text)
        # GitHub adds mentions, references and emoji after parsing, everywhere but in code.
        for each in page.iter():
            if each.tag != "code":
                self.assertNotRegex(each.text or "", r"[@#$|]|:\w+:|GH-|deadbeef")
        return page

    def names(self):
        return self.write_events([span(name, 2000 * at, 1500) for at, name in enumerate(NAMES)])

    def test_names_stay_text(self):
        source = self.names()
        for words in [("top", source, "-n", "0"), ("report", source),
                      ("sql", source, "SELECT dur, name FROM span")]:
            with self.subTest(words[0]):
                rows = self.page(*words).findall(".//tbody/tr")
                self.assertCountEqual([cells(row)[-1] for row in rows], NAMES.values())

    def test_headings_and_the_lines_around_tables_stay_text(self):
        source = self.write_events([span("a", 0, 1)], "``` <b> @name.json")
        self.assertIn(source, self.page("report", source).find("pre/code").text)
        page = self.passtrace("diff", source, source, "--hide", "<b>@name", "-f", "markdown").stdout
        self.assertIn("<pre><code>Selection: --hide '&lt;b&gt;@name'\n</code>",
                      self.run_command("cmark-gfm", input=page).stdout)
        query = "SELECT " + ", ".join(f'1 AS "{name}"' for name in NAMES)
        self.assertEqual(cells(self.page("sql", source, query).find(".//thead/tr")),
                         list(NAMES.values()))

    def test_figures_have_units_and_stand_right(self):
        source = self.write_events([span("a", 0, 2500), span("b", 10, 500), span("c", 600, 1)])
        page = self.page("top", source, "-n", "2")
        heading = page.find(".//thead/tr")
        self.assertEqual([cell.get("align") for cell in heading],
                         ["right"] * (len(heading) - 1) + ["left"])
        first = dict(zip(cells(heading), cells(page.find(".//tbody/tr"))))
        self.assertEqual([first[key] for key in ("name", "total", "self", "calls")],
                         ["a", "2.50 ms", "2.00 ms", "1"])
        self.assertEqual(page.find("p").text, "1 more row: --limit 0 shows every row.")
        self.assertIn("2.50 ms", cells(self.page("sql", source, "slowest").find(".//tbody/tr")))

    def test_each_statement_has_its_table(self):
        page = self.page("sql", self.names(), "SELECT 1, NULL, ''; SELECT 'a' || char(0) || 'b'")
        self.assertEqual([cells(row) for row in page.findall("table/tbody/tr")],
                         [["1", "-", ""], [r"a\x00b"]])

    def test_a_page_says_all_that_the_terminal_does(self):
        """Word for word, but for the bars."""
        fixtures = harness.ROOT / "tests/fixtures"
        trace = self.record_compiler("c.passtrace")
        for words in [("report", trace), ("report", "--build", fixtures / "released/clang.json"),
                      ("report", "--build", fixtures / "text/ninja.txt"),
                      ("top", "--by", "stack", fixtures / "sampled/perf.txt")]:
            with self.subTest(json.dumps(words, default=str)):
                plain = self.passtrace(*words, env={"LC_ALL": "C.UTF-8", "COLUMNS": ""}).stdout
                page = self.page(*words)
                self.assertIsNotNone(page.find("table"))
                shown = iter(" ".join(page.itertext()).split())
                self.assertEqual([word for word in re.findall(r"\S+", plain) if word not in shown],
                                 [])
