"""The docs' links lead somewhere, and their pictures and keys are those of the real TUI."""

import re

import harness
from harness import ROOT
from tui_case import COMPILER, TuiCase

README = (ROOT / "README.md").read_text()
MANUAL = (ROOT / "docs/explore/tui.md").read_text()
PAGES = [ROOT / "README.md", ROOT / "examples/README.md",
         *ROOT.glob("docs/**/*.md"), *ROOT.glob("spec/*.md")]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"(?m)^#+ (.*)", prose(page))}


class Links(harness.TestCase):
    def test_every_link_leads_to_a_file_and_its_heading(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
                with self.subTest(f"{page.relative_to(ROOT)}: {path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_readmes_table_has_every_page(self):
        for page in ROOT.glob("docs/**/*.md"):
            self.assertIn(f"]({page.relative_to(ROOT)})", README)


class Tui(TuiCase):
    @harness.skip_if_sanitized()
    def test_the_pictures_have_the_real_tabs_and_keys(self):
        """The figures between those two lines differ in each run."""
        self.passtrace("record", "-o", "build/demo", "--", harness.BUILD / "examples/curry",
                       ROOT / "examples/curry/programs/demo.curry")
        self.browse("build/demo")
        pictures = re.findall(r"(?ms)^```\n(\[?1Passes.*?)\n```", README + MANUAL)
        self.assertEqual(len(pictures), 5)
        for picture in pictures:
            tabs, *_, key_bar = picture.splitlines()
            self.terminal.press(tabs[tabs.index("[") + 1])
            self.terminal.expect(f"{tabs}\n", f"\n{key_bar}\n")

    def own_keys(self, title):
        """The keys in the first section of the view's help."""
        self.terminal.press("?")
        screen = self.terminal.expect(" Help", "? F1")
        self.terminal.press("Escape")
        self.terminal.expect("q quit", absent=["? F1"])
        section = re.split(r"\n(?! )", screen.split(f"\n{title}\n")[1])[0]
        return " ".join(re.findall(r"(?m)^  (\S.*?)  ", section)).split()

    def test_the_manuals_list_each_views_own_keys(self):
        self.record(COMPILER)
        self.browse("--base", "t.passtrace", "t.passtrace", size=(100, 90))
        page = (ROOT / "docs/man/passtrace-tui.1").read_text().replace(r"\-", "-")
        views = re.findall(r"(?m)^\| `(\d)` \| \[(\w+)\]", MANUAL)
        self.assertEqual(len(views), 10)
        for digit, title in views:
            with self.subTest(title):
                self.terminal.press(digit)
                self.terminal.expect(f"[{digit}{title}]")
                keys = set(self.own_keys(title))
                self.assertTrue(keys)
                in_manual = MANUAL.split(f"\n## {title}\n")[1].split("\n## ")[0]
                self.assertEqual({key for key in keys if f"`{key}`" not in in_manual}, set())
                in_page = page.split(f"\n.SS {title}\n")[1].split("\n.S")[0]
                tags = " ".join(re.findall(r"(?m)^\.B (.*)", in_page)).replace(",", "")
                self.assertEqual(keys - set(tags.split()), set())


if __name__ == "__main__":
    harness.main()
