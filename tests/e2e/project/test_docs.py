"""The docs' links lead somewhere, and their pictures and keys are those of the real TUI."""

import re
import sys

import harness
from harness import ROOT
from tui_case import COMPILER, TuiCase

README = (ROOT / "README.md").read_text()
MANUAL = (ROOT / "docs/explore/tui.md").read_text()
KEYS = (ROOT / "docs/reference/keys.md").read_text()
PAGES = [ROOT / "README.md", ROOT / "examples/README.md",
         *ROOT.glob("docs/**/*.md"), *ROOT.glob("spec/*.md")]


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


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

    def test_the_readme_leads_to_every_page(self):
        for page in ROOT.glob("docs/**/*.md"):
            self.assertIn(f"]({page.relative_to(ROOT)})", README)


class Reference(harness.TestCase):
    def test_it_is_what_the_programs_print(self):
        self.run_command(sys.executable, ROOT / "scripts/write_reference.py", "--check",
                         harness.BUILD / "bin/passtrace")


class CodeMap(harness.TestCase):
    def test_the_files_and_functions_that_it_names_exist(self):
        files = [path for folder in ("analyzer", "format", "scripts", "tests", "tui", "writer")
                 for path in (ROOT / folder).rglob("*") if path.is_file()]
        paths = "".join(f"{path}\n" for path in files)
        code = "".join(path.read_text() for path in files if path.suffix in {".c", ".h", ".sql"})
        words = [word for word in re.findall(r"`([\w/.]+)`", prose(ROOT / "docs/code.md"))
                 if "NAME" not in word and "timing" not in word]
        self.assertEqual([word for word in words if re.search(r"\.(c|h|py)$", word)
                          and f"/{word}\n" not in paths], [])
        self.assertEqual([word for word in words if re.fullmatch(r"\w+_\w+", word)
                          and not re.search(rf"\b{word}\b", code)], [])

    def test_its_reader_compiles(self):
        source = re.findall(r"(?s)```c\n(.*?)```", (ROOT / "docs/code.md").read_text())[0]
        self.run_command("cc", "-fsyntax-only", "-Wall", "-Werror", "-D_GNU_SOURCE", f"-I{ROOT}",
                         "-xc", "-", input=source)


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

    def test_each_views_help_is_in_the_reference(self):
        self.record(COMPILER)
        self.browse("--base", "t.passtrace", "t.passtrace", size=(100, 90))
        views = re.findall(r"(?ms)^### (\w+)\n\n[^\n]*tab is (\d)\.(.*?)^(?=###|<!--)", KEYS)
        self.assertEqual(len(views), 10)
        for title, digit, section in views:
            with self.subTest(title):
                self.terminal.press(digit)
                self.terminal.expect(f"[{digit}{title}]")
                self.terminal.press("?")
                screen = self.terminal.expect(" Help", "? F1")
                self.terminal.press("Escape")
                self.terminal.expect("q quit", absent=["? F1"])
                own = re.split(r"\n(?! )", screen.split(f"\n{title}\n")[1])[0]
                bindings = re.findall(r"(?m)^  (\S.*?)  +(.*)", own)
                self.assertTrue(bindings)
                for keys, meaning in bindings:
                    self.assertIn(f"| {keys} | {meaning} |", re.sub(r"[`\\]", "", section))
