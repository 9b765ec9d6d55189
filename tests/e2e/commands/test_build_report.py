"""`passtrace report --build` and its views."""

import contextlib
import json
import random
import re
import resource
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

    def rows(self, source, sql, *options):
        result = self.passtrace("sql", "-f", "json", *options, source, sql)
        return [tuple(row.values()) for row in json.loads(result.stdout)]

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

    def test_a_selection_cuts_the_lists(self):
        sections = self.sections("t/a.json", "--until", "43ms")
        self.assertEqual(sections["template"], [("box<pair<int, box<int>>>", 1, 3 * MS),
                                                ("make<int>", 1, 2 * MS), ("box<int>", 1, MS)])
        self.assertNotIn("function", sections)

    def test_the_page_fits_and_keeps_the_ends_of_paths(self):
        self.write("t/c.json", json.dumps([event("Source", 1, 2, "é/" * 90 + "far\x1b.h"),
                                           event("Frontend", 0, 3)]))
        page = self.passtrace("report", "--build", "t", env={"COLUMNS": 80}).stdout
        self.assertLessEqual(max(map(len, page.splitlines())), 80)
        self.assertIn("3 files compiled in 153 ms", page)
        self.assertRegex(page,
                         r"40.0 ms +2 +20.0 ms  inc/big.h\n +1 +directly\n +1 +via part.cpp\n")
        self.assertIn("é/far\\x1b.h\n", page)

    def test_a_function_has_the_optimisers_time_too(self):
        self.write("c.json", json.dumps([
            event("GVNPass", 3, 90, "hot"), event("PassManager<Function>", 2, 92, "hot"),
            event("PassManager<Function>", 92, 93, "cold"),
            event("ModuleToFunctionPassAdaptor", 1, 94, "[module]"),
            event("PassManager<Function>", 95, 99, "hot"),
            event("CGSCCToFunctionPassAdaptor", 94, 100, "(hot)"), event("Optimizer", 0, 100),
            event("OptFunction", 101, 103, "hot"), event("OptFunction", 103, 113, "cold"),
            event("OptModule", 100, 114, "c.c")]))
        self.assertEqual(self.sections("c.json")["function"],
                         [("hot", "c.c", 96 * MS), ("cold", "c.c", 11 * MS)])

    def test_own_headers(self):
        self.write("c.json", json.dumps([
            event("Source", 0, 9, "/usr/bin/../lib/gcc/x/12/../../../../include/c++/12/map"),
            event("Source", 10, 15, "/usr/include/stdio.h"),
            event("Source", 20, 21, "/usr/src/p/p.h")]))
        self.assertEqual(len(self.sections("c.json")["header"]), 3)
        self.assertEqual(self.sections("c.json", "--own-headers")["header"],
                         [("/usr/src/p/p.h", 1, MS)])

    def test_diff_by_file_pairs_the_traces_of_two_directories(self):
        self.write("u/a.json", json.dumps(A))
        self.write("u/b.json", json.dumps([event("Frontend", 0, 200)]))
        rows = json.loads(self.passtrace("diff", "--by=file", "-f", "json", "t", "u").stdout)
        self.assertEqual([(row["file"], row["change"]) for row in rows],
                         [("b.json", 140 * MS), ("a.json", 0)])

    def test_options_that_do_not_go_together(self):
        for options in ["--build", "--all"], ["--build", "--stream"], ["--limit", "3"]:
            self.assertIn("--limit", self.passtrace("report", "t", *options, status=2).stderr)


def random_events(chance, start, end, depth=0):
    """Any of clang's spans inside any other, some empty and some at their parent's very end."""
    paths = ["a.h", "./a.h", "x/../a.h", "x\\b.hpp", "//share/../c", "../../d.inc", "/../e.H", "",
             "u.cpp", "/usr/include/vector", "x//../b.hpp", "f.", "caf\udce9.h", None]
    types = ["box<int>", "box<char>", "box<$>", "f<box<int>>::g", "plain", None,
             f"many<{chance.randrange(10**6)}, {'long, ' * 400}int>"]
    symbols = ["_ZN1AC1Ev", "_ZN1AC2Ev", "_Z4makeIiEvv", "_Z4makeIcEvv", "(main, _Z1fv)", None]
    kinds = [("Source", paths), ("Source", paths), ("ParseSource", paths),
             ("ParseDeclarationOrFunctionDefinition", [None]), ("InstantiateClass", types),
             ("InstantiateFunction", types), ("OptFunction", symbols), ("InlinerPass", symbols),
             ("CGSCCToFunctionPassAdaptor", [None]), ("OptModule", ["m\\a.cpp", "m/a.cpp", None]),
             ("Optimizer", [None]), ("Frontend", [None]), ("Backend", [None])]
    cuts = sorted(chance.choice([chance.randint(start, end), end]) for _ in range(3))
    events = []
    for first, last in zip([start, *cuts], cuts):
        name, details = chance.choice(kinds)
        if depth < 4:
            events += random_events(chance, first, last, depth + 1)
        events.append(event(name, first, last, chance.choice(details)))
    return events


class ListsAndViews(BuildCase):
    """The report adds up in C what the views define in SQL."""

    VIEWS = {
        "frontend": "file, frontend_dur FROM build_file WHERE frontend_dur ORDER BY 2 DESC, 1",
        "backend": "file, backend_dur FROM build_file WHERE backend_dur ORDER BY 2 DESC, 1",
        "header": "header, count, total_dur FROM build_header WHERE direct_count"
                  " ORDER BY 3 DESC, 1",
        "chain": "header, via, c.count, c.total_dur FROM build_header_chain c JOIN build_header h"
                 " USING (header) WHERE direct_count"
                 " ORDER BY h.total_dur DESC, 1, 3 DESC, 4 DESC, 2",
        "template": "template, count, total_dur FROM build_template ORDER BY 3 DESC, 1",
        "template_set": "template, count, total_dur FROM build_template_set ORDER BY 3 DESC, 1",
        "function": "function, file, total_dur FROM build_function ORDER BY 3 DESC, 1, 2",
        "function_set": "function, count, total_dur FROM build_function_set ORDER BY 3 DESC, 1",
    }

    def setUp(self):
        super().setUp()
        chance = random.Random(1)
        deep = [event("Source", level, 500 - level, f"{level % 7}.h") for level in range(230)]
        for number, events in enumerate([deep, A, B,
                                         *(random_events(chance, 0, 999) for _ in range(24))]):
            text = json.dumps({"traceEvents": events, "beginningOfTime": 1}, ensure_ascii=False)
            (self.tmp / "t").mkdir(exist_ok=True)
            (self.tmp / f"t/{number}.json").write_text(text, errors="surrogateescape")
        self.passtrace("import", "t", "-o", "b.db")

    def of_views(self):
        lists = {section: [tuple(cell for cell in row if cell is not None)
                           for row in self.rows("b.db", f"SELECT {sql}")]
                 for section, sql in self.VIEWS.items()}
        return {section: rows for section, rows in lists.items() if rows}

    def of_report(self, *arguments):
        return {section: rows for section, rows in self.sections(*arguments).items()
                if section != "total"}

    def test_from_traces_and_from_a_database(self):
        expected = self.of_views()
        self.assertEqual(set(expected), set(self.VIEWS))
        for source in "t", "b.db":
            self.assertEqual(self.of_report(source), expected)
        shortened = self.of_report("t", "--limit", "3")
        for section in set(expected) - {"chain"}:
            self.assertEqual(shortened[section], expected[section][:3])

    def test_without_a_place_for_temporary_files(self):
        report = self.passtrace("report", "--build", "-f", "csv", "t").stdout
        self.assertEqual(
            self.passtrace("report", "--build", "-f", "csv", "t", env={"TMPDIR": "none"}).stdout,
            report)

    def report_within(self, size, source, **options):
        return self.passtrace(
            "report", "--build", "-f", "json", source, **options,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))

    def test_names_that_outgrow_their_temporary_file(self):
        names = [f"t<{number}, {'x' * 8000}>" for number in range(600)]
        self.write("long.json", json.dumps([event("InstantiateClass", 1000 * number,
                                                  1000 * number + 600 - number, name)
                                            for number, name in enumerate(names)]))
        report = self.report_within(4_000_000, "long.json")  # the database fits
        self.assertEqual([row["name"] for row in json.loads(report.stdout)
                          if row["section"] == "template"], names)

    def test_a_database_that_outgrows_its_file(self):
        self.assertIn("cannot write the database: File too large",
                      self.report_within(1 << 16, "t", status=2).stderr)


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
        self.assertEqual(self.sections(".ninja_log"), {
            "critical": [("b c.o", "times", 300 * MS, 0), ("app", "times", 150 * MS, 300 * MS)],
            "weighted": [("b c.o", 250 * MS), ("app", 150 * MS), ("a.o", 50 * MS)],
            "alone": [("b c.o", 200 * MS, 100 * MS), ("app", 150 * MS, 300 * MS)],
            "job": [("b c.o", 300 * MS), ("app", 150 * MS), ("a.o", 100 * MS)]})
        page = self.passtrace("report", "--build", ".ninja_log", env={"LC_ALL": "C"}).stdout
        self.assertIn("3 jobs in 450 ms: 1.2 at once on average, and one alone for 350 ms", page)
        self.assertRegex(page, r"jobs +2 \|#{13}.:{46}\|")
        self.assertIn("Critical path, inferred from the times: 450 ms in 2 jobs", page)

    def test_a_report_takes_its_file_from_the_line_before(self):
        report = (harness.ROOT / "tests/fixtures/text/gcc.txt").read_text()
        steps = {"[1/9] Building C object CMakeFiles/a.dir/my x.c.o": "CMakeFiles/a.dir/my x.c.o",
                 "[ 50%] Building CXX object b.cc.o": "b.cc.o",
                 "[3/9] Compiling C object p/c.c.o": "p/c.c.o",
                 "[100%] Linking C executable app": "app",
                 "  CC       lib/d.o": "lib/d.o",
                 "cd sub && /usr/bin/gcc-12 -O2 -include all.h -c ./src/e.c -o e.o": "src/e.c",
                 "   Compiling serde v1.0.0": "serde",
                 "make: Entering directory '/x'": None}
        self.write("log", "".join(f"{line}\n{report}" for line in steps))
        self.assertEqual(self.rows("log", "SELECT target FROM process ORDER BY upid"),
                         [(target,) for target in steps.values()])
        self.assertEqual(self.rows("log", "SELECT DISTINCT file FROM build_pass_file"
                                          " WHERE file GLOB '*e.c' OR file GLOB 'log*' ORDER BY 1"),
                         [("log (run 8)",), ("src/e.c",)])

    def test_rustcs_passes_make_a_flame_graph(self):
        passes = [("parse_crate", 100), ("expand_crate", 280), ("macro_expand_crate", 300),
                  ("LLVM_passes", 900), ("run_linker", 40), ("link_binary", 50), ("link_crate", 50),
                  ("total", 1000)]
        self.write("log", "".join(f"time: {ms / 1000:.3f}; rss: 1MB -> 1MB (+0MB)\t{name}\n"
                                  for name, ms in passes))
        folded = self.passtrace("export", "log", "--to", "folded", "-o", "-").stdout
        self.assertEqual({line.split()[0]: int(line.split()[1]) / MS
                          for line in folded.splitlines()}, {
            "total": 550, "total;parse_crate": 100, "total;macro_expand_crate": 20,
            "total;macro_expand_crate;expand_crate": 280, "total;link_crate;link_binary": 10,
            "total;link_crate;link_binary;run_linker": 40})

    def test_an_input_that_is_no_build(self):
        self.write("x.json", json.dumps([event("request", 0, 1)]))
        self.assertIn("no clang trace", self.passtrace("report", "--build", "x.json").stdout)
        self.assertEqual(self.sections("x.json"), {})


def ninja_log(*jobs, version=5):
    """A job is its output, start and end, and its mtime from some day's start; in milliseconds."""
    return f"# ninja log v{version}\n" + "".join(
        f"{start}\t{end}\t{(1_700_000_000_000 + mtime) * MS + 1}\t{output}\t{number:x}\n"
        for number, (output, start, end, mtime) in enumerate(jobs))


class Ninja(BuildCase):
    CHAIN = "SELECT name, inferred FROM build_critical_path ORDER BY position"

    def build(self, manifest):
        """`long.o` delays `gen` only by taking its core."""
        self.write("b/build.ninja", manifest)
        self.write("b/.ninja_log", ninja_log(*[(output, start, end, end) for output, start, end in [
            ("long.o", 0, 300), ("o/gen", 300, 500), ("a b:c.h", 500, 700), ("x.o", 700, 900),
            ("app", 900, 1000)]]))

    def test_the_critical_path_follows_the_graph(self):
        self.write("b/sub.ninja", "dir = wrong\nbuild long.o: cc long.c |@ app\n")
        self.write("b/names.ninja", "top = o\ndir = ${top}/x/..\n")
        self.build("# not joined $\ninclude names.ninja\nrule cc\n  command = touch ran\n"
                   "  dir = wrong\nsubninja sub.ninja\nbuild $dir/gen: cc gen.c\n"
                   "build other.h | a$ b$:c.h: cc | ./o/gen\nbuild headers: phony other.h\n"
                   "build x.o: cc x.c x.o || headers\nbuild app: cc long.o $\n    x.o\n")
        self.assertEqual(self.rows("b", self.CHAIN),
                         [("o/gen", 0), ("a b:c.h", 0), ("x.o", 0), ("app", 0)])
        self.assertEqual(len(list((self.tmp / "b").iterdir())), 4)

    def test_a_graph_that_does_not_fit_gives_way_to_the_times(self):
        others = "build o/gen: r\nbuild a$ b$:c.h: r\nbuild x.o: r\nbuild app: r long.o\n"
        for manifest, cause in [(others, "does not make long.o"),
                                (others + "build long.o: r x.o\n", "began before that ended"),
                                ("include build.ninja\n", "32 levels"),
                                ("include absent\n", "absent")]:
            self.build(manifest)
            self.assertEqual(self.rows("b",
                                       "SELECT count(*), min(inferred) FROM build_critical_path"),
                             [(5, 1)])
            self.assertIn(cause, self.passtrace("report", "--build", "b").stderr)

    def test_a_serial_chain_among_many_jobs_ranks_first(self):
        short = [(f"{lane}-{at}.o", at, at + 9, at + 9) for lane in range(3)
                 for at in range(0, 500, 10)]
        chain = [(f"step{at}", at, at + 200, at + 200) for at in range(0, 1000, 200)]
        self.write("log", ninja_log(*sorted(short + chain, key=lambda job: job[2])))
        self.assertEqual(self.rows("log", self.CHAIN), [(job[0], 1) for job in chain])
        self.assertEqual({row[0] for row in self.sections("log", "-n", "5")["weighted"]},
                         {job[0] for job in chain})
        [(weighted,)] = self.rows("log", "SELECT sum(weighted_dur) FROM build_job")
        self.assertAlmostEqual(weighted, 1000 * MS, delta=200)

    def test_mtimes_of_newer_logs_are_of_the_commands_starts(self):
        for jobs, last in [
            ([("a.o", 1, 300, 1), ("b.o", 1, 60000, 5001)], ["b.o"]),
            ([("a.o", 1, 300, 1), ("b.o", 1, 60000, 1)], ["a.o", "b.o"]),
            # A `restat` rule has its output's time.
            ([("a.o", 1, 300, 1), ("gen", 1, 60000, 59990)], ["a.o", "gen"]),
            ([("a.o", 1, 300, 1), ("gen", 1, 9000, 5001), ("z", 9000, 9500, 9000)],
             ["a.o", "gen", "z"]),
        ]:
            self.write("log", ninja_log(*jobs, version=7))
            self.assertEqual(self.rows("log", "SELECT output FROM build_job ORDER BY 1"),
                             [(output,) for output in last])

    def last_build(self, text):
        """Its outputs, and whether a warning doubts them."""
        self.write("log", text)
        [(outputs, doubts)] = self.rows("log", """SELECT group_concat(output),
            (SELECT count(*) FROM diagnostic WHERE kind = 'uncertain_build') FROM build_job""")
        return sorted(outputs.split(",")), bool(doubts)

    def test_other_units_of_mtime_tell_builds_apart(self):
        # 2023-11-14 and a minute later: in seconds, and in Windows' ticks from ninja's epoch.
        for first, second in (1700000000, 1700000060), (7217032000000001, 7217032600000001):
            self.assertEqual(self.last_build(f"# ninja log v5\r\n0\t300\t{first}\ta.obj\ta\r\n"
                                             f"0\t400\t{second}\tb.obj\tb\r\n"), (["b.obj"], False))

    def test_a_graph_from_windows_has_backslashes(self):
        self.build("build long.o: r\r\nbuild o\\gen: r\r\nbuild a$ b$:c.h: r .\\o\\gen\r\n"
                   "build x.o: r a$ b$:c.h\r\nbuild app: r x.o long.o\r\n")
        self.assertEqual(self.rows("b", self.CHAIN),
                         [("o/gen", 0), ("a b:c.h", 0), ("x.o", 0), ("app", 0)])

    def test_no_build_makes_an_output_twice(self):
        self.assertEqual(self.last_build("# ninja log v5\n0\t40\t0\ttest\ta\n0\t50\t0\ttest\ta\n"),
                         (["test"], False))

    def test_a_rewritten_log_gets_a_warning(self):
        # After `ninja -t restat` every line has its output's time, in any version and any order.
        restat = ninja_log(("b.o", 1, 3000, 63000), ("old.o", 1, 200, 200), ("c.o", 1, 9000, 68990),
                           ("a.o", 1, 100, 60095), version=7)
        self.assertEqual(self.last_build(restat), (["a.o", "b.o", "c.o"], True))
        cleaned = "# ninja log v6\n0\t90\t0\tb.o\tb\n0\t50\t0\ta.o\ta\n"
        self.assertTrue(self.last_build(cleaned)[1])

    def test_earlier_builds_are_runs(self):
        jobs = [("a.o", 0, 100, 100), ("b.o", 0, 200, 200), ("a.o", 0, 400, 9400),
                ("b.o", 0, 150, 20150)]
        for order in jobs, jobs[::-1]:
            self.write("log", ninja_log(*order))
            self.assertEqual([self.rows("log",
                                        "SELECT output, dur / 1000000 FROM build_job ORDER BY 1",
                                        "--run", run) for run in "123"],
                             [[("a.o", 100), ("b.o", 200)], [("a.o", 400)], [("b.o", 150)]])
        self.assertIn("the last is run 3",
                      self.passtrace("report", "log", "--run=4", status=2).stderr)
        rows = json.loads(self.passtrace("diff", "--by=file", "--old-run=1", "--new-run=2", "-f",
                                         "json",
                                         "log", "log").stdout)
        self.assertEqual([(row["file"], row["change"]) for row in rows],
                         [("a.o", 300 * MS), ("b.o", -200 * MS)])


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
        # It leaves out the optimiser's passes.
        sections["function"] = self.rows(
            directory, "SELECT function, codegen_dur FROM build_function ORDER BY 2 DESC")
        # It groups no name that holds "operator".
        sections["template_set"] = self.rows(directory, """
            SELECT template, count, total_dur FROM build_template_set
            WHERE NOT instr(template, 'operator') UNION ALL
            SELECT template, count, total_dur FROM build_template WHERE instr(template, 'operator')
            ORDER BY 3 DESC""")
        sections["function_set"] = self.rows(directory, """
            SELECT iif(instr(text, 'operator'), text, family), count(*), sum(codegen_dur)
            FROM build_function JOIN (SELECT DISTINCT text, family FROM _detail) ON text = function
            WHERE instr(text, '<') AND codegen_dur GROUP BY 1 ORDER BY 3 DESC""")
        is_microsoft = "-win-" in directory.name
        has_llvm = self.passtrace("demangle", "?f@@YAXXZ").stdout.startswith("void")
        front, back = sections["total"]
        self.assertEqual(re.findall(r"[\d.]+", expected.pop("Time summary")),
                         [str(front[1]), f"{front[2] / 1e9:.1f}", f"{back[2] / 1e9:.1f}"])
        self.check_chains(expected.get("Expensive headers", ""), sections)

        def file_name(path):
            return path.rpartition("/")[2]

        def start(name):
            return name.removesuffix("...")

        def function(name):
            return start(name.rpartition(" (")[0])

        # Its demangler is LLVM's, which spells Itanium's names otherwise than libiberty.
        lists = {
            "Files that took longest to parse (compiler frontend)": ("frontend", file_name),
            "Files that took longest to codegen (compiler backend)": ("backend", file_name),
            "Templates that took longest to instantiate": ("template", start),
            "Template sets that took longest to instantiate": ("template_set", start),
            "Functions that took longest to compile":
                ("function", function if is_microsoft else None),
            "Function sets that took longest to compile / optimize":
                ("function_set", start if is_microsoft else None),
            "Expensive headers": ("header", file_name),
        }
        for title, text in expected.items():
            section, names = lists[title]
            with self.subTest(directory=directory.name, section=section):
                if section.startswith("function") and is_microsoft and not has_llvm:
                    self.skipTest("built without LLVM's demangler")
                self.check_list(text, sections.get(section, []), names)

    @unittest.skipUnless(REFERENCE.is_dir(), "ClangBuildAnalyzer's test traces are absent")
    def test_the_figures_agree(self):
        reports = sorted(REFERENCE.glob("*/_AnalysisOutputExpected.txt"))
        self.assertTrue(reports)
        for report in reports:
            with self.subTest(directory=report.parent.name):
                self.check_directory(report.parent)
