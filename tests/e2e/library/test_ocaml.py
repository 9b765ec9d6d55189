"""The OCaml binding, as a program outside the project uses it."""

import shutil
import unittest

import harness
from harness import BUILD, ROOT

PROGRAMS = ROOT / "tests/programs/ocaml"
MB = 1_000_000
MIB = 1 << 20


def line_of(text):
    lines = (PROGRAMS / "main.ml").read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if text in line]
    return number


@harness.skip_if_sanitized("a sanitizer build has no OCaml binding")
@unittest.skipUnless(shutil.which("ocamlopt"), "OCaml is not installed")
class OCamlCase(harness.TestCase):
    def compile(self, name, *, compiler="ocamlopt", flags=("-g",), before=""):
        (self.tmp / f"{name}.ml").write_text(before + (PROGRAMS / f"{name}.ml").read_text())
        self.run_command("ocamlfind", compiler, *flags, "-package", "passtrace", "-linkpkg",
                         f"{name}.ml", "-o", name, env={"OCAMLPATH": BUILD / "lib"})
        return f"./{name}"

    def complaints(self, command, **env):
        result = self.run_command(command, env={"PASSTRACE_FILE": "t", **env})
        self.assertIn("REPORT\n", result.stdout)
        return result.stderr

    def assert_near(self, actual, expected, share=0.05):
        self.assertAlmostEqual(actual, expected, delta=expected * share)


class Functions(OCamlCase):
    def functions(self):
        rows = self.query("t", "SELECT * FROM function_alloc WHERE heap = 'ocaml'")
        return {row["function"]: row for row in rows}

    def test_a_dune_project_on_a_moved_installation(self):
        self.run_command("make", "-C", ROOT, f"BUILD={BUILD}", "--old-file=all", "install",
                         f"PREFIX={self.tmp}/first", "DESTDIR=")
        prefix = (self.tmp / "first").rename(self.tmp / "second")
        project = self.tmp / "project"
        project.mkdir()
        shutil.copy(PROGRAMS / "main.ml", project)
        (project / "dune-project").write_text("(lang dune 2.0)\n")
        (project / "dune").write_text("(executable (name main) (libraries passtrace))\n")
        self.run_command("dune", "build", "--root", project, env={"OCAMLPATH": prefix / "lib"})
        shutil.rmtree(prefix)

        self.passtrace("record", "-o", "t", project / "_build/default/main.exe")
        functions = self.functions()
        for name, size, text in (("Main.build", 1600, "1,600 MB"), ("Main.pair", 160, "160 MB")):
            row = functions[name]
            self.assertEqual((row["file"], row["line"], row["estimated"]),
                             ("main.ml", line_of(text), 1))
            self.assert_near(row["self_alloc_bytes"], size * MB)
            self.assert_near(row["self_alloc_count"], size * MB / 32)
        self.assert_near(functions["Main.index"]["alloc_bytes"], 160 * MB)
        self.assertRegex(self.passtrace("top", "--by", "function", "-s", "self-alloc", "t").stdout,
                         r"(?s)Main\.build.*Main\.pair")

    def test_kept_dropped_and_outside_the_heap(self):
        self.passtrace("record", "-o", "t", self.compile("lifetimes"))
        functions = self.functions()
        self.assert_near(functions["Lifetimes.hoard"]["leaked_bytes"], 128 * MB)
        self.assert_near(functions["Lifetimes.churn"]["alloc_bytes"], 128 * MB)
        self.assertEqual(functions["Lifetimes.churn"]["leaked_bytes"], 0)
        self.assert_near(sum(row["self_alloc_bytes"] for row in functions.values()), 256 * MB)

    def test_the_memory_that_holds_the_heap_is_not_counted_again(self):
        program = self.compile("lifetimes")
        for mode in "stacks", "sampled":
            with self.subTest(mode):
                self.passtrace("record", "-o", mode, "--alloc", mode, program)
                for total in ("SELECT sum(alloc_bytes) FROM thread",
                              "SELECT sum(self_alloc_bytes) FROM function_alloc"):
                    self.assert_near(self.value(mode, total), 3 * 128 * MB)
                self.assertEqual(self.rows(mode, "SELECT * FROM diagnostic"), [])
                stacks = self.passtrace("top", mode, "-b", "stack", "-s", "alloc", "-n", "0").stdout
                self.assertNotIn("caml_set_minor_heap", stacks)

    def test_bytecode_on_its_own(self):
        self.assertEqual(self.complaints(self.compile("passes", compiler="ocamlc")), "")
        self.assert_near(self.functions()["Passes.allocate"]["self_alloc_bytes"], 113 * MIB)

    def test_sampling_can_be_switched_off(self):
        self.passtrace("record", "-o", "t", "--alloc", "off", self.compile("passes"))
        self.assertEqual(self.functions(), {})


class Passes(OCamlCase):
    def test_without_a_trace(self):
        result = self.run_command(self.compile("passes"))
        self.assertEqual(result.stderr, "")
        backtrace, report = result.stdout.split("REPORT\n")
        self.assertRegex(backtrace, r"^Raised at Passes\.fail ")
        self.assertEqual(report.splitlines(),
                         ["93.0MB file", "  40.0MB fails", "  30.0MB typing", "  11.0MB emit",
                          "  12.0MB emit", "20.0MB other"])

    def test_the_trace_keeps_every_call(self):
        result = self.passtrace("record", "-o", "t", self.compile("passes"))
        # While Memprof runs, OCaml's own count is now and then off by up to a minor heap.
        self.assertRegex(result.stdout, r"\n(92\.9|9[34]\.\d|95\.0)MB file\n")
        self.assertEqual(
            self.rows("t", "SELECT name, depth FROM span WHERE kind = 'pass' ORDER BY ts"),
            [("forgotten", 1), ("file", 1), ("fails", 2), ("typing", 2), ("typing", 2),
             ("emit", 2), ("emit", 2), ("result", 1)])


class Requests(OCamlCase):
    def test_arguments_links_and_fibers(self):
        self.run_command(self.compile("requests"), env={"PASSTRACE_FILE": "t"})
        self.assertCountEqual(
            self.rows("t", "SELECT key, display_value FROM request JOIN args USING (arg_set_id)"),
            [("args.id", "7"), ("args.fd", "-3"), ("args.load", "0.5"), ("args.user", "ann")])
        self.assertEqual(self.rows("t", "SELECT name, parent_id FROM pass ORDER BY ts"),
                         [("accept", None), ("work", None)])


class WhatIsMissing(OCamlCase):
    def test_debug_information(self):
        for compiler in ("ocamlopt", "ocamlc"):
            with self.subTest(compiler):
                said = self.complaints(self.compile("passes", compiler=compiler, flags=()))
                self.assertRegex(said, r"\Apasstrace: .*no debug information.* with -g\n\Z")

    def test_memprof_in_use(self):
        other = "let _ = Gc.Memprof.(start ~sampling_rate:1e-9 null_tracker)\n"
        self.assertRegex(self.complaints(self.compile("passes", before=other)),
                         r"\Apasstrace: Gc.Memprof is in use.*\n\Z")

    def test_bad_settings(self):
        program = self.compile("passes")
        self.assertEqual(self.complaints(program, PASSTRACE_FILE="missing/t"),
                         "passtrace: cannot start recording: No such file or directory\n")
        self.assertEqual(self.complaints(program, PASSTRACE_SAMPLE_BYTES="1M"), "")
        for text in ("0", "-1", "2G", "1X", "many", "9" * 30):
            self.assertIn("PASSTRACE_SAMPLE_BYTES must be",
                          self.complaints(program, PASSTRACE_SAMPLE_BYTES=text), text)
