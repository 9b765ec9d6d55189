"""`passtrace report --build` and its views."""

import contextlib
import json
import re
import sqlite3
import unittest

import harness

REFERENCE = harness.ROOT.parent / "shared/public/ClangBuildAnalyzer"
MS = 1_000_000


def event(name, start, end, detail=None):
    """Times are in milliseconds."""
    return dict(ph="X", pid=1, tid=1, name=name, ts=start * 1000, dur=(end - start) * 1000,
                args={"detail": detail} if detail else {})


A = [
    event("Source", 2, 12, "inc/sub/../it's.h"),
    event("Source", 1, 31, "./inc/big.h"),
    event("InstantiateClass", 42, 45, "box<int>"),
    event("InstantiateFunction", 41, 47, "make<int>"),
    event("InstantiateClass", 40, 50, "box<pair<int, box<int>>>"),
    event("InstantiateClass", 50, 54, "box<int>"),
    event("Frontend", 0, 60),
    event("Frontend", 60, 70),
    event("OptFunction", 72, 77, "_Z4makeIiEvv"),
    event("OptFunction", 77, 79, "_Z4makeIiEvv"),
    event("OptFunction", 79, 82, "_Z4makeIcEvv"),
    event("OptFunction", 82, 83, "main"),
    event("OptModule", 71, 89, "src/a.cpp"),
    event("Backend", 70, 90),
    event("ExecuteCompiler", 0, 91),
]
B = [
    event("Source", 1, 6, "inc\\it's.h"),
    event("Source", 8, 9, "../../only/nested.h"),
    event("Source", 7, 17, "inc/big.h"),
    event("Source", 6, 18, "part.cpp"),
    event("Frontend", 0, 20),
    event("Backend", 20, 60),
    event("ExecuteCompiler", 0, 61),
]


class BuildCase(harness.TestCase):
    def write(self, name, text):
        (self.tmp / name).parent.mkdir(exist_ok=True)
        (self.tmp / name).write_text(text)

    def sections(self, *arguments):
        """Each section's rows, as tuples of the cells that are not null."""
        result = {}
        report = self.passtrace("report", "--build", "--format", "json", *arguments)
        for row in json.loads(report.stdout):
            section, *cells = (cell for cell in row.values() if cell is not None)
            result.setdefault(section, []).append(tuple(cells))
        return result


class Clang(BuildCase):
    def setUp(self):
        super().setUp()
        for name, events in ("t/a.json", A), ("t/b.json", B):
            self.write(name, json.dumps({"traceEvents": events, "beginningOfTime": 10**15}))

    def test_every_section(self):
        self.assertEqual(self.sections("t"), {
            "total": [("frontend", 2, 90 * MS), ("backend", 2, 60 * MS)],
            "frontend": [("t/a.json", 70 * MS), ("t/b.json", 20 * MS)],
            "backend": [("t/b.json", 40 * MS), ("t/a.json", 20 * MS)],
            "header": [("inc/big.h", 2, 40 * MS), ("inc/it's.h", 2, 15 * MS)],
            "chain": [("inc/big.h", 1, 30 * MS), ("inc/big.h", "part.cpp", 1, 10 * MS),
                      ("inc/it's.h", "big.h", 1, 10 * MS), ("inc/it's.h", 1, 5 * MS)],
            "template": [("box<pair<int, box<int>>>", 1, 10 * MS), ("box<int>", 2, 7 * MS),
                         ("make<int>", 1, 6 * MS)],
            "template_set": [("box<$>", 2, 14 * MS), ("make<$>", 1, 6 * MS)],
            "function": [("void make<int>()", "src/a.cpp", 7 * MS),
                         ("void make<char>()", "src/a.cpp", 3 * MS), ("main", "src/a.cpp", MS)],
            "function_set": [("void make<$>()", 2, 10 * MS)],
        })

    def test_stock_sqlite_reads_headers_that_only_headers_include(self):
        self.passtrace("import", "t", "-o", "b.db")
        with contextlib.closing(sqlite3.connect(self.tmp / "b.db")) as db:
            rows = db.execute("SELECT header, via, c.total_dur FROM build_header JOIN"
                              " build_header_chain c USING (header) WHERE NOT direct_count")
            self.assertEqual(list(rows), [("../../only/nested.h", "part.cpp > big.h", MS)])

    def test_the_limit_cuts_each_list(self):
        sections = self.sections("t", "--limit", "1")
        self.assertEqual(sections["backend"], [("t/b.json", 40 * MS)])
        self.assertEqual({row[0] for row in sections["chain"]}, {"inc/big.h"})
        self.assertIn("--limit 0", self.passtrace("report", "--build", "t", "-n", "1").stdout)
        self.assertNotIn("--limit 0", self.passtrace("report", "--build", "t", "-n", "3").stdout)

    def test_the_page_fits_and_keeps_the_ends_of_paths(self):
        self.write("t/c.json", json.dumps([event("Source", 1, 2, "é/" * 90 + "far\x1b.h"),
                                           event("Frontend", 0, 3)]))
        page = self.passtrace("report", "--build", "t", env={"COLUMNS": 80}).stdout
        self.assertLessEqual(max(map(len, page.splitlines())), 80)
        self.assertIn("3 files compiled in 153 ms", page)
        self.assertRegex(page,
                         r"40.0 ms +2 +20.0 ms  inc/big.h\n +1 +directly\n +1 +via part.cpp\n")
        self.assertIn("é/far\\x1b.h\n", page)

    def test_options_that_do_not_go_together(self):
        for options in ["--build", "--all"], ["--build", "--stream"], ["--limit", "3"]:
            self.assertIn("--limit", self.passtrace("report", "t", *options, status=2).stderr)


class OtherTools(BuildCase):
    def test_passes_are_summed_over_files(self):
        self.write("log", "0.300s a.ml\n  0.100s parsing\n  0.200s typing\n"
                          "0.550s b.ml\n  0.050s parsing\n  0.500s typing\n")
        self.assertEqual(self.sections("log"), {"pass": [
            ("typing", "b.ml", 2, 700 * MS, 500 * MS), ("parsing", "a.ml", 2, 150 * MS, 100 * MS)]})
        self.assertIn("worst: 500 ms, b.ml", self.passtrace("report", "--build", "log").stdout)

    def test_ninja_jobs(self):
        self.write(".ninja_log", "# ninja log v5\n0\t100\t1\ta.o\t1\n0\t300\t1\tb c.o\t2\n"
                                 "300\t450\t1\tapp\t3\n")
        self.assertEqual(self.sections(".ninja_log"),
                         {"job": [("b c.o", 300 * MS), ("app", 150 * MS), ("a.o", 100 * MS)]})

    def test_an_input_that_is_no_build(self):
        self.write("x.json", json.dumps([event("request", 0, 1)]))
        self.assertIn("no clang trace", self.passtrace("report", "--build", "x.json").stdout)
        self.assertEqual(self.sections("x.json"), {})


class Reference(BuildCase):
    """Against ClangBuildAnalyzer's own reports, which cut names and round down to milliseconds."""

    def check_list(self, text, rows, names):
        expected = re.findall(r"^ *(\d+) ms: (.*?)(?: \((?:included )?(\d+) times.*)?$", text, re.M)
        self.assertEqual([row[-1] // MS for row in rows[:len(expected)]],
                         [int(ms) for ms, _, _ in expected])
        for (_, name, count), row in zip(expected, rows):
            if count:
                self.assertEqual(row[-2], int(count), name)
            if names:
                self.assertIn(names(name), row[0])

    def check_chains(self, text, sections):
        for block, header in zip(text.strip().split("\n\n"), sections.get("header", [])):
            chains = {row[1] if len(row) == 4 else "<direct include>": row[-2]
                      for row in sections["chain"] if row[0] == header[0]}
            for count, via in re.findall(r"^  (\d+)x: (.*?) ?$", block, re.M):
                key = via if via.startswith("<") else via.replace(" ", " > ")
                self.assertEqual(chains.get(key), int(count), (header, via))

    def check_directory(self, directory):
        _, *parts = re.split(r"^\*\*\*\* (.*):$",
                             (directory / "_AnalysisOutputExpected.txt").read_text(), flags=re.M)
        expected = dict(zip(parts[::2], parts[1::2]))
        sections = self.sections(directory, "--limit", "30")
        front, back = sections["total"]
        self.assertEqual(re.findall(r"[\d.]+", expected.pop("Time summary")),
                         [str(front[1]), f"{front[2] / 1e9:.1f}", f"{back[2] / 1e9:.1f}"])
        self.check_chains(expected.get("Expensive headers", ""), sections)

        def file_name(path):
            return path.rpartition("/")[2]

        def start(name):
            return name.removesuffix("...")

        # Demanglers spell functions differently, so only their figures are compared.
        lists = {
            "Files that took longest to parse (compiler frontend)": ("frontend", file_name),
            "Files that took longest to codegen (compiler backend)": ("backend", file_name),
            "Templates that took longest to instantiate": ("template", start),
            "Template sets that took longest to instantiate": ("template_set", start),
            "Functions that took longest to compile": ("function", None),
            "Function sets that took longest to compile / optimize": ("function_set", None),
            "Expensive headers": ("header", file_name),
        }
        for title, text in expected.items():
            section, names = lists[title]
            with self.subTest(directory=directory.name, section=section):
                if section == "function_set" and "-win-" in directory.name:
                    self.skipTest("Microsoft's symbols are not demangled")
                self.check_list(text, sections.get(section, []), names)

    @unittest.skipUnless(REFERENCE.is_dir(), "ClangBuildAnalyzer's test traces are absent")
    def test_the_figures_agree(self):
        reports = sorted(REFERENCE.glob("*/_AnalysisOutputExpected.txt"))
        self.assertTrue(reports)
        for report in reports:
            with self.subTest(directory=report.parent.name):
                self.check_directory(report.parent)
