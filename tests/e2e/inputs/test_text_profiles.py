"""Compilers' text profiles. Expected figures are read off the fixtures' text."""

import csv
import gzip
import re
import shutil
import unittest

import harness

FIXTURES = harness.ROOT / "tests/fixtures/text"
SAMPLES = harness.ROOT.parent / "shared/profiles"
SPANS = "SELECT name, detail, depth, ts, dur, self_dur, alloc_bytes FROM span ORDER BY id"
MS = 1_000_000


def before_lines(prefix):
    return lambda text: "".join(prefix + line for line in text.splitlines(True)).encode()


SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "web page": lambda text: text.replace(" ", "\xa0").encode(),
    "nul": before_lines("\0"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "colour": before_lines("\x1b[1;32m\x1b[K"),
    "github": before_lines("2024-05-06T07:08:09.1234567Z "),
    "jenkins": before_lines("[2024-05-06T07:08:09.123Z] "),
    "gh": before_lines("build (gcc)\tRun make\t\ufeff2024-05-06T07:08:09.1234567Z "),
    "ts": before_lines("May 06 07:08:09 "),
    "elapsed": before_lines("[   12.345678] "),
    "docker": before_lines("#12 3.456 "),
    "long log": lambda text: ("cc -c a.c\n" * 20000 + text + "make: done\n").encode(),
}


class TextProfiles(harness.TestCase):
    def write(self, name, data):
        path = self.tmp / name
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return path

    def test_files_as_people_save_them(self):
        for fixture in FIXTURES.iterdir():
            clean = self.rows(fixture, SPANS)
            self.assertTrue(clean)
            ways = [self.write(way, save(fixture.read_text())).name
                    for way, save in SAVED_AS.items()]
            self.passtrace("import", *ways, "-o", f"{fixture.name}.db")
            saved = self.rows(f"{fixture.name}.db", SPANS.replace(
                "SELECT", "SELECT (SELECT path FROM input WHERE id = input_id) AS way,"))
            self.assertEqual(saved, [(way, *row) for way in ways for row in clean], fixture.name)

    def test_ocaml_other_is_self_cost(self):
        self.assertEqual(
            self.rows(FIXTURES / "ocaml.txt", "SELECT name, depth, ts, dur, self_dur, "
                      "self_alloc_bytes FROM span WHERE name IN ('generate', 'other')"),
            [("generate", 1, None, 4 * MS, MS, round(0.67 * 2**20))])

    def test_overlapping_groups_count_once(self):
        for name, whole in (("gcc", 20 * MS), ("clang", 15_800_000), ("rustc", 1942 * MS)):
            self.assertEqual(
                self.value(FIXTURES / f"{name}.txt", "SELECT sum(self_dur) FROM summary"), whole)

    def test_cpu_time_may_exceed_wall_time(self):
        self.assertEqual(self.rows(FIXTURES / "gcc.txt", "SELECT dur, cpu_dur, user_dur FROM pass"
                                   " WHERE name = 'tree vectorization'"), [(0, 10 * MS, 10 * MS)])

    def test_gcc_s_older_sizes(self):
        older = re.sub(r"(\d)k\b", r"\1 kB", (FIXTURES / "gcc.txt").read_text())
        self.assertEqual(self.rows(self.write("log", older), SPANS)[0],
                         ("phase setup", None, 0, None, 0, 0, 1326 * 1024))
        self.assertEqual(self.rows("log", "SELECT * FROM diagnostic"), [])

    def test_each_run_in_a_log_is_a_file_of_the_build(self):
        text = (FIXTURES / "gcc.txt").read_text()
        self.write("log", text + text.replace("0.01 ( 50%)   494k", "0.05 ( 50%)   494k") + text)
        self.assertEqual(self.rows("log", """SELECT files, total_dur, worst_file, worst_dur
                                             FROM build_pass WHERE pass = 'phase parsing'"""),
                         [(3, 70 * MS, "log (run 2)", 50 * MS)])

    def test_ghc_module_is_the_detail(self):
        self.assertEqual(self.rows(FIXTURES / "ghc.txt", SPANS)[0],
                         ("Parser", "Tree", 0, None, 381000, 381000, 448664))

    def test_scalac_runs_tasks_and_collections(self):
        self.assertEqual(self.rows(FIXTURES / "scalac.csv", """SELECT
            (SELECT count(*) FROM process) a, (SELECT count(*) FROM task) b, count(*), sum(dur)
            FROM gc"""), [(2, 1, 15, 264 * MS)])

    def test_a_moved_first_column_is_named(self):
        for name, title in ("scalac.csv", "header(main/background)"), ("oxcaml.csv", "pass name"):
            moved = "".join(",".join(reversed(line.split(","))) + "\n"
                            for line in (FIXTURES / name).read_text().splitlines())
            self.assertIn(f"'{title}' is not the first",
                          self.passtrace("report", self.write(name, moved), status=2).stderr)

    def test_scalac_from_a_spreadsheet(self):
        text = (FIXTURES / "scalac.csv").read_text()
        quoted = "".join(";".join(f'"{field}"' for field in line.split(",")) + ";;\n"
                         for line in text.splitlines())
        self.assertEqual(self.rows(self.write("a.csv", quoted), SPANS),
                         self.rows(FIXTURES / "scalac.csv", SPANS))
        retagged = self.write("c.csv", text.replace("\nmain,", "\nmain.,"))
        self.assertIn("first field is not main", self.passtrace("report", retagged).stderr)
        rounded = self.write("b.csv", text.replace("986640296116", "9.8664E+11"))
        self.assertIn("line 4: row left out: startNs is '9.8664E+11'",
                      self.passtrace("report", rounded).stderr)

    def test_ninja_last_build_in_any_order(self):
        header, *lines = (FIXTURES / "ninja.txt").read_text().splitlines(True)
        jobs = "SELECT name, ts / 1000000, dur / 1000000 FROM span ORDER BY name"
        for order in (lines, lines[::-1]):
            self.assertEqual(self.rows(self.write("log", header + "".join(order)), jobs),
                             [("obj/ring.o", 0, 43), ("obj/sieve.o", 0, 51), ("prog", 52, 13)])
        first = self.write("log", header + "".join(lines[:6]))
        self.assertEqual(self.rows(first, "SELECT count(*), count(DISTINCT track_id) FROM span"),
                         [(5, 2)])

    def test_ninja_jobs_that_write_nothing(self):
        def line(output, end, build_start):
            mtime = 0 if build_start is None else (1_700_000_000_000 + build_start + end) * MS + 1
            return f"0\t{end}\t{mtime}\t{output}\t{ord(output[0]):x}\n"

        unchanged = line("version.h", 5, 0)
        first = "# ninja log v5\n" + unchanged + line("a.o", 900, 0)
        for later, jobs in [
            (line("test", 40, None), ["test"]),
            (unchanged, ["version.h"]),
            (unchanged + line("a.o", 800, 9000), ["a.o", "version.h"]),
            (unchanged + line("b.o", 50, 5000) + line("a.o", 800, 9000), ["a.o"]),
        ]:
            self.assertEqual(
                self.rows(self.write("log", first + later), "SELECT name FROM span ORDER BY 1"),
                [(job,) for job in jobs])

    def test_directory(self):
        shutil.copy(FIXTURES / "ninja.txt", self.tmp / ".ninja_log")
        self.write("a.c", "int a;\n")
        self.write("a.o", b"\x7fELF\0")
        self.write("bad.gz", gzip.compress(b"words\n" * 99)[:-9])
        formats = "SELECT format FROM input"
        self.assertEqual(self.rows(self.tmp, formats), [("ninja",)])
        shutil.copy(FIXTURES / "gcc.txt", self.tmp)
        self.assertEqual(self.rows(self.tmp, formats), [("gcc",)])
        said = self.passtrace("report", self.tmp).stderr
        for words in ("skipped 2 files", ".ninja_log: left out", "gzip data is cut short"):
            self.assertIn(words, said)

    def test_two_compilers_in_a_pipe(self):
        log = (FIXTURES / "ocaml.txt").read_text() + (FIXTURES / "gcc.txt").read_text()

        def formats(*options):
            return self.passtrace("sql", "--format=csv", *options, "-", "SELECT format FROM input",
                                  input=log).stdout.split()[1:]

        self.assertEqual(formats(), ["ocaml", "gcc"])
        self.assertEqual(formats("--input-format=gcc"), ["gcc"])
        self.assertIn("no line of it is in the format ghc", self.passtrace(
            "report", "--input-format=ghc", "-", input=log, status=2).stderr)

    def test_faults_name_their_line(self):
        text = (FIXTURES / "gcc.txt").read_text()
        for changed, words in ((text.replace("0.01 ( 50", "0,01 ( 50"), "line 4: row left out"),
                               (text[:text.index(" TOTAL")], "line 9: the report ends without"),
                               ("P: alloc=1 time=1.0\nQ: alloc=1 time=2.0A.hs:3:1: warning\n",
                                "line 2: row left out"),
                               (text.encode("utf-16") + b"\0\xdc", "UTF-16 text is damaged"),
                               ("x" * 65537 + text, "line 1: not read: longer than 65536")):
            self.assertIn(words, self.passtrace("report", self.write("log", changed)).stderr)

    def test_a_profile_without_a_readable_row_is_no_usable_input(self):
        log = self.write("log", (FIXTURES / "scalac.csv").read_text().replace("phaseName", "x"))
        for command in ("report", log), ("import", log, "-o", "log.db"):
            self.assertRegex(self.passtrace(*command, status=2).stderr,
                             r"^.*log: no row can be read; .*no column for its name.*\n$")
        self.assertFalse((self.tmp / "log.db").exists())
        self.passtrace("import", FIXTURES / "gcc.txt", "-o", "log.db")
        self.passtrace("import", log, "-o", "log.db", "--append", status=2)
        self.assertEqual(self.rows("log.db", "SELECT number FROM run"), [(1,)])
        self.passtrace("import", log, FIXTURES / "scalac.csv", "-o", "log.db", "--append")
        self.passtrace("report", "log.db", "--run", 2)

    @unittest.skipUnless(SAMPLES.is_dir(), "the collection of real samples is absent")
    def test_real_samples(self):
        answers = [path for pattern in ("ocaml-[45]*", "scalac-*", "gcc", "clang-time-report",
                                        "rustc", "ghc", "ninja")
                   for path in SAMPLES.glob(f"{pattern}/*.expect.tsv") if ".json." not in path.name]
        self.assertTrue(answers)
        for answer in answers:
            with self.subTest(str(answer)):
                self.check_sample(answer.with_name(answer.name[:-len(".expect.tsv")]),
                                  answer.read_text())

    def check_sample(self, sample, answer):
        expected = {row["name"]: row for row in csv.DictReader(
            (line for line in answer.splitlines() if not line.startswith("#")), delimiter="\t")}
        if sample.suffix == ".ninja_log":
            jobs = self.rows(sample, "SELECT name, dur FROM span")
            self.assertEqual(len(jobs), 5 if sample.stem == "clean" else 3)
            self.assertEqual(jobs, [(name, int(expected[name]["last_ns"])) for name, _ in jobs])
            return
        found = {row["name"]: row for row in self.query(sample, """SELECT name, count(*) count,
            sum(dur) total_ns, sum(alloc_bytes) alloc_bytes, sum(cpu_dur) cpu_ns
            FROM pass GROUP BY name""")}
        others = int(expected.pop("other", {"count": 0})["count"])
        if others or not sample.parent.name.startswith("ocaml"):
            self.assertEqual(sum(row["count"] for row in found.values()) + others,
                             int(re.search(r"# rows=(\d+)", answer)[1]))
        for name, row in expected.items():
            for column in ("count", "total_ns", "alloc_bytes", "cpu_ns"):
                if row.get(column):
                    self.assertEqual(found[name][column], int(row[column]), (name, column))
        self.assertEqual(self.rows(sample, "SELECT message FROM diagnostic"), [])
