"""record --passes on the clang and the rustc that PATH has. A plain run gives what is expected."""

import json
import os
import shutil
import signal
import unittest

from harness import PASSTRACE, TestCase, skip_if_sanitized, wait_for

TEMPLATES = "".join(f"template <class T> T f{i}(T x) {{ return x * {i}; }}\n" for i in range(300))
SOURCE = """#include "heavy.h"
int unused_result(int x) { x + 1; return f7(x); }
"""
# It is instantiated for as long as the test likes.
ENDLESS = """constexpr long spin(long n) { while (n >= 0) n = (n + 1) % 9; return n; }
template <int N> struct Endless { static_assert(spin(N), ""); };
Endless<7> endless;
"""
ENDLESS_RUST = """
macro_rules! grow { () => {}; ($a:tt $($b:tt)*) => { grow!($($b)*); grow!($($b)*); } }
grow!(a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a);
"""
OPEN = r"innermost last:\n.*ExecuteCompiler\n.*Frontend\n(.*Parse.*\n)*.*"
LIBRARY = """pub fn twice(x: u32) -> u32 { let unused = 1; x * 2 }
pub const SEEN: Option<&str> = option_env!("RUSTC_BOOTSTRAP");
"""


class CompilerCase(TestCase):
    def setUp(self):
        super().setUp()
        self.traces = self.tmp / "t"
        self.tree = self.tmp / "tree"
        self.files = {}

    def fresh_tree(self):
        shutil.rmtree(self.tree, ignore_errors=True)
        self.tree.mkdir()
        for name, text in self.files.items():
            (self.tree / name).write_text(text)
            os.utime(self.tree / name, (1, 1))

    def recorded(self, *command):
        return (PASSTRACE, "record", "--passes", "--alloc", "counts", "--replace", "-o",
                self.traces, "--", *command)

    def outcome(self, command, **options):
        self.fresh_tree()
        done = self.run_command(*command, cwd=self.tree, status=None, **options)
        said = [line for line in done.stderr.splitlines() if not line.startswith("passtrace: ")]
        return (done.returncode, done.stdout, said,
                {path.name: path.read_bytes() for path in self.tree.iterdir() if path.is_file()})

    def assert_unchanged(self, script, status=0, **options):
        """Its status, what it prints, and every file in its directory."""
        command = ("sh", "-ec", script)
        plain = self.outcome(command, **options)
        self.assertEqual(plain[0], status, plain[2])
        self.assertEqual(self.outcome(self.recorded(*command), **options), plain)

    def notices(self):
        return self.rows(self.traces, "SELECT kind FROM diagnostic WHERE kind LIKE 'no\\_p%' "
                                      "ESCAPE '\\'")


@skip_if_sanitized()
@unittest.skipUnless(shutil.which("clang++"), "needs clang")
class Clang(CompilerCase):
    def setUp(self):
        super().setUp()
        self.files = {"heavy.h": TEMPLATES, "a.cc": SOURCE, "main.c": "int main(void) {}\n",
                      "other.c": "int other;\n", "endless.cc": ENDLESS}

    def profiles(self):
        return [json.loads(path.read_text())["traceEvents"]
                for path in self.traces.glob("*.time-trace*.json")]

    def open_entries(self):
        return [(event["name"], event["args"]["detail"])
                for events in self.profiles() for event in events if event["ph"] == "B"]

    def test_outputs_and_messages_are_those_of_a_plain_run(self):
        self.assert_unchanged("""
            clang++ -O1 -g -grecord-command-line -frecord-command-line -MD -c a.cc
            clang++ -fno-integrated-cc1 -g -grecord-command-line -S a.cc -o -
            clang++ -c -x c++-header heavy.h -o heavy.pch
            clang main.c other.c -o linked
            clang -E main.c
            clang --version""")
        self.assertEqual(len(self.profiles()), 6)
        self.assertIn(("Source", "./heavy.h"),
                      [(event["name"], event.get("args", {}).get("detail"))
                       for events in self.profiles() for event in events])

    def test_the_users_own_time_trace_is_still_written(self):
        self.fresh_tree()
        self.run_command(*self.recorded("clang++", "-ftime-trace", "-c", "a.cc"), cwd=self.tree)
        [ours] = self.profiles()
        for events in ours, json.loads((self.tree / "a.json").read_text())["traceEvents"]:
            self.assertIn("Frontend", [event["name"] for event in events])

    def test_a_killed_clang_leaves_the_entries_that_were_open(self):
        self.fresh_tree()
        record = self.start(*self.recorded("clang++", "-std=c++17", "-fconstexpr-steps=2000000000",
                                           "-c", "endless.cc"), cwd=self.tree)

        def is_inside():
            try:
                return ("InstantiateClass", "Endless<7>") in self.open_entries()
            except json.JSONDecodeError:
                return False

        wait_for(is_inside)
        os.kill(self.profiles()[0][0]["pid"], signal.SIGKILL)
        self.finish(record, -signal.SIGKILL)
        self.assertRegex(self.passtrace("report", self.traces).stdout,
                         OPEN + r"InstantiateClass +Endless<7>\n")

    def test_a_crash_leaves_the_entries_that_were_open(self):
        self.files["crash.cc"] = 'struct Fatal {\n#pragma clang __debug crash\n};\n'
        self.fresh_tree()
        for place in "-fintegrated-cc1", "-fno-integrated-cc1":
            self.run_command(*self.recorded("clang++", place, "-fno-crash-diagnostics", "-c",
                                            "crash.cc"),
                             cwd=self.tree, status=None, env={"LLVM_DISABLE_SYMBOLIZATION": 1})
            self.assertRegex(self.passtrace("report", self.traces).stdout,
                             OPEN + r"ParseClass +Fatal\n")

    def test_a_limit_on_file_size_leaves_clang_untouched(self):
        self.assert_unchanged("ulimit -f 100000; clang -c main.c")
        self.assertEqual((self.profiles(), self.notices()), ([], [("no_profile",)]))

    def test_replace_removes_profiles_and_keeps_other_files(self):
        self.assert_unchanged("clang -c main.c")
        (self.traces / "mine-1.time-trace.json").write_text("notes")
        self.run_command(*self.recorded("true"))
        self.assertEqual([path.name for path in self.traces.glob("*.json")],
                         ["mine-1.time-trace.json"])

    def test_record_mentions_the_option_when_it_sees_a_compiler(self):
        self.fresh_tree()
        said = self.passtrace("record", "-o", self.traces, "--alloc", "off", "--", "clang", "-c",
                              "main.c", cwd=self.tree).stderr
        self.assertIn("record --passes", said)
        self.assertEqual(self.profiles(), [])


@skip_if_sanitized()
class OtherPrograms(CompilerCase):
    def test_a_clang_without_a_way_in_runs_with_a_note(self):
        shutil.copy(shutil.which("echo"), self.tmp / "clang-3")
        self.assert_unchanged(f"{self.tmp}/clang-3 -c a.c")
        self.assertEqual(self.notices(), [("no_passes",)])

    def test_record_says_when_it_saw_no_compiler(self):
        self.assertIn("saw no gcc, clang or rustc", self.run_command(*self.recorded("true")).stderr)
        self.assertNotIn("--passes", self.passtrace("record", "--", "true").stderr)


@skip_if_sanitized()
@unittest.skipUnless(shutil.which("rustc"), "needs rustc")
class Rustc(CompilerCase):
    def setUp(self):
        super().setUp()
        self.files = {"lib.rs": LIBRARY, "unstable.rs": "#![feature(never_type)]\n",
                      "options": "-Z\nverbose\n"}

    def profiles(self, directory=None):
        return len(list((directory or self.traces).glob("*.mm_profdata")))

    def test_outputs_and_messages_are_those_of_a_plain_run(self):
        self.assert_unchanged("""
            rustc -g --crate-type lib --emit link,metadata,dep-info lib.rs
            rustc -vV
            rustc --print cfg""")
        self.assertEqual(self.profiles(), 1)

    def test_what_is_unstable_stays_so(self):
        self.assert_unchanged("""
            rustc --crate-type lib --emit metadata unstable.rs || echo refused
            rustc --crate-type lib --emit metadata -Zunstable-options lib.rs || echo refused
            rustc --crate-type lib --emit metadata @options lib.rs || echo refused""")

    def test_the_users_own_profile_goes_where_it_was_asked_to(self):
        self.fresh_tree()
        self.run_command(*self.recorded("rustc", "--crate-type=lib", "--emit=metadata", "-Z",
                                        "self-profile=mine", "lib.rs"),
                         cwd=self.tree, env={"RUSTC_BOOTSTRAP": 1})
        self.assertEqual(self.profiles(self.tree / "mine"), 1)

    def test_a_killed_rustc_shows_its_last_stack(self):
        self.files["endless.rs"] = ENDLESS_RUST
        self.fresh_tree()
        self.run_command(*self.recorded("sh", "-c", "ulimit -t 1; exec rustc endless.rs"),
                         cwd=self.tree, status=-signal.SIGKILL)
        self.passtrace("import", self.traces, "-o", "t.db")
        for source in self.traces, "t.db":
            self.assertRegex(self.passtrace("report", "--all", source).stdout,
                             r"since its last CPU sample\n +in .*\n( +from .*\n)* +from .*rustc_")

    def test_a_directory_that_rustc_cannot_name_leaves_it_untouched(self):
        self.traces = self.tmp / os.fsdecode(b"\xff")
        self.assert_unchanged("rustc --crate-type lib --emit metadata lib.rs")
        self.assertEqual((self.profiles(), self.notices()), (0, [("no_profile",)]))
