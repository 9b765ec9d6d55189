"""From an unmodified program's allocations to the line. The figures follow from known.c."""

import os

import harness
from tui_case import TuiCase, names

KNOWN = (harness.ROOT / "tests/e2e/stacks/allocating/known.c").read_text()
SOURCE = "a b;$(touch ran).c"


def line_of(text):
    return 1 + next(index for index, line in enumerate(KNOWN.splitlines()) if text in line)


@harness.skip_if_sanitized()
class Code(TuiCase):
    def build_and_record(self, *flags):
        (self.tmp / SOURCE).write_text(KNOWN)
        self.run_command("cc", "-O2", *flags, SOURCE, "-o", "main")
        self.passtrace("record", "-o", "t", "--alloc", "stacks", "--", "./main")

    def cursor(self, pattern, *keys):
        self.terminal.press(*keys)
        return self.terminal.expect_match(rf"^> *{pattern}")

    def test_the_costliest_line_its_machine_code_and_the_editor(self):
        self.build_and_record("-g")
        editor = self.tmp / "editor"
        editor.write_text('#!/bin/sh\nprintf "%s\\n" "$@" > words; mv words edited\n')
        editor.chmod(0o755)
        self.browse("t", before="VISUAL= EDITOR='./editor --wait'")
        line = line_of("churn's line")
        screen = self.cursor(rf"97.7 KiB +1,000 +{line} +kept = malloc\(100\)", "7")
        self.assertIn("churn allocates most", screen)
        self.cursor(r"97.7 KiB +1,000 +[0-9a-f]+ +(call|bl) .*malloc", "d")
        self.terminal.press("e")
        harness.wait_for((self.tmp / "edited").exists, "the editor")
        self.assertEqual((self.tmp / "edited").read_text().splitlines(),
                         ["--wait", f"+{line}", str(self.tmp.resolve() / SOURCE)])
        self.assertFalse((self.tmp / "ran").exists())

        self.cursor(r"97.7 KiB +1,000 +from +main", "c")
        self.cursor(r"97.7 KiB +1,000 +\d+ +churn\(\);", "Enter")
        self.cursor(r"4.88 KiB +5 +\d+ +descend\(5\);", "]")
        self.cursor(r".* from +main", "Escape")

    def test_from_memory_to_a_leak_and_along_a_stack(self):
        self.build_and_record("-g")
        screen = self.browse("t")
        self.assertIn("[5Memory]", screen)
        self.assertEqual(names(screen)[:4], ["churn", "descend", "leak", "inlined"])
        self.terminal.expect("peak 6.84 KiB at", "1.95 KiB at the end", "1.95 KiB leaked")
        self.order(["descend", "leak"], "o")
        self.order(["leak"], "o")
        self.cursor(rf"1.95 KiB +10 +{line_of('calloc')} +kept = calloc", "Enter")
        self.cursor(r".* kept = calloc", "d", "d", "c", "Enter", "BSpace", "BSpace")
        self.select("leak", "Escape")
        self.cursor(rf".* leak .*\.c:{line_of('calloc')}$", "b")
        self.cursor(".* leak < main", "b")
        self.cursor(r"1.95 KiB +10 +\d+ +leak\(\);", "Enter", "j", "j", "Enter")

    def test_what_is_missing_is_named_and_the_rest_shown(self):
        self.build_and_record("-g")
        self.browse("t")
        later = (self.tmp / SOURCE).stat().st_mtime + 3600
        os.utime(self.tmp / SOURCE, (later, later))
        self.assertIn("newer than the recording", self.cursor(".* kept = malloc", "7"))
        (self.tmp / SOURCE).unlink()
        self.terminal.press("m")
        self.terminal.expect("The source cannot be read", "machine code")
        self.terminal.press("e")
        self.terminal.expect("Cannot read /")

    def test_a_stripped_function_shows_its_callers(self):
        self.build_and_record("-s")
        self.browse("t")
        self.assertIn("main was stripped", self.cursor(r"97.7 KiB +1,000 +from +main\+0x", "7"))
