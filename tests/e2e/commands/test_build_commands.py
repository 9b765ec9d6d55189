"""A recorded build as commands that are named by their files."""

import json
import shutil
import unittest

import harness
from plain_encoder import chunk, part, record

MS = 1_000_000
MIB = 1 << 20
EXITED, EXECUTED = 2, 3


class CommandsCase(harness.TestCase):
    def process(self, line, pid, parent, start, end, sizes=(), ending=EXITED, directory="t"):
        """Times are in milliseconds. `sizes` are heartbeats: a time, and MiB beside 10 of files."""
        words = line if isinstance(line, list) else line.split()
        records = [record(65, pid, parent, start * MS, 10**18 + start * MS, 0, 1,
                          text=words[0].rpartition("/")[2].encode()),
                   record(67, text=b"boot"), record(72, end * MS, ending, 0)]
        records += [record(68, index, text=word.encode()) for index, word in enumerate(words)]
        peak = 0
        for at, size in sizes:
            peak = max(peak, size + 10)
            records.append(record(70, at * MS, 10**18 + at * MS, (size + 10) * MIB, peak * MIB,
                                  -1, -1, 10 * MIB))
        (self.tmp / directory).mkdir(parents=True, exist_ok=True)
        (self.tmp / directory / f"{pid}-{start}.passtrace").write_bytes(
            chunk([part(1, b"".join(records))], recording_id=hash((directory, pid, start)) % 2**63))


class Names(CommandsCase):
    def test_command_lines(self):
        lines = {
            "/usr/bin/x86_64-linux-gnu-g++-12 -include p.h -MT x.c -c ./s/../a.cc -oa.o":
                ("a.cc", "a.cc", "a.o"),
            "ccache clang-14 -c b.c": ("b.c", "b.c", None),
            "cc a.c b.c -o both": ("both", "a.c", "both"),
            "ld.gold -o app a.o": ("app", None, "app"),
            "llvm-ar qc lib/l.a a.o": ("lib/l.a", None, "lib/l.a"),
            "rustc --crate-name serde src/lib.rs --out-dir d": ("serde", "src/lib.rs", None),
            "rustc --crate-name build_script_build build.rs --out-dir=b/my-sys-0a1b":
                ("my-sys (build script)", "build.rs", None),
            "rustc - --crate-name ___ --print=cfg": ("(cargo's probe of rustc)", None, None),
            "clang @link.rsp": ("link.rsp", None, None),
            "python3 gen.py a.c": ("python3 gen.py a.c", None, None),
        }
        self.process("make", 1, 0, 1, 100)
        for pid, line in enumerate(lines, 2):
            self.process(line, pid, 1, pid, 50)
        self.assertEqual(self.rows("t",
                                   "SELECT name, source, output FROM build_command ORDER BY ts"),
                         list(lines.values()))

    def test_a_command_has_all_that_it_started(self):
        self.process("make", 1, 0, 1, 900)
        self.process("make", 2, 1, 5, 10, ending=EXECUTED)
        self.process(["sh", "-c", "gcc @flags"], 2, 1, 10, 110)
        self.process("gcc @flags", 3, 2, 20, 105)
        self.process("cc1 a.c -dumpbase x.c -o /tmp/cc.s", 4, 3, 30, 90)
        self.process("as -o a.o /tmp/cc.s", 5, 3, 91, 100)
        self.process("sh loop.sh", 6, 1, 200, 500)
        self.process("cc -c b.c", 7, 6, 210, 300)
        self.process("cc -c c.c", 8, 6, 310, 490)
        self.process("cc -flto a.o -o app", 9, 1, 600, 800)
        self.process("make -f /tmp/lto.mk", 10, 9, 610, 790)
        self.assertEqual(self.rows("t",
                                   "SELECT name, dur / 1000000 FROM build_command ORDER BY ts"),
                         [("a.c", 100), ("b.c", 90), ("c.c", 180), ("app", 200)])
        self.assertEqual(self.rows("t", "SELECT name, display_name FROM process WHERE pid IN (1, 5)"
                                   " ORDER BY pid"), [("make", "make"), ("as", "as a.c")])

    def test_other_programs_are_no_build(self):
        self.process("nginx", 1, 0, 1, 100)
        self.process("worker a.c", 2, 1, 2, 50)
        self.assertEqual(self.rows("t", "SELECT count(*) FROM build_command"), [(0,)])


class Bounds(CommandsCase):
    def build(self, directory="t", b_end=400):
        for arguments in [("ninja", 1, 0, 1, 2000),
                          ("cc -c a.c", 2, 1, 100, 300, [(200, 20), (300, 100)]),
                          ("cc -c b.c", 3, 1, 100, b_end, [(250, 50), (b_end, 50)]),
                          ("cc a.o b.o -o app", 4, 1, 1000, 1500, [(1500, 120)])]:
            self.process(*arguments, directory=directory)

    def test_time_and_memory(self):
        self.build()
        self.assertEqual(self.rows("t", "SELECT output, weighted_dur / 1000000"
                                        " FROM build_job ORDER BY 1"),
                         [("a.c", 100), ("app", 500), ("b.c", 200)])
        self.assertEqual(self.rows("t", "SELECT dur / 1000000, jobs, job"
                                        " FROM build_stretch ORDER BY ts"),
                         [(200, 2, None), (100, 1, "b.c"), (600, 0, None), (500, 1, "app")])
        self.assertEqual(self.rows("t", "SELECT position, name, inferred FROM build_critical_path"),
                         [(1, "b.c", 1), (2, "app", 1)])
        self.assertEqual(self.rows("t",
                                   "SELECT name, bytes >> 20 FROM build_peak_command ORDER BY 1"),
                         [("a.c", 100), ("b.c", 50)])
        page = self.passtrace("report", "--build", "t").stdout
        self.assertRegex(page, r"memory +150 MiB \|")
        self.assertRegex(page, r"Largest commands\n.*\n.* 130 MiB  app\n")
        page = self.passtrace("report", "t").stdout
        self.assertIn("130 MiB at peak, in cc app", page)
        self.assertRegex(page, r"Slowest commands\n.*\n +500 ms .* app\n")

    def test_diff_and_runs(self):
        self.build("t/run-1")
        self.build("t/run-2", b_end=900)
        self.passtrace("import", "t", "-o", "t.db")
        chain = self.passtrace("sql", "-f", "csv", "--run=2", "t.db",
                               "SELECT name, dur FROM build_critical_path")
        self.assertEqual(chain.stdout.split()[1:], [f"b.c,{800 * MS}", f"app,{500 * MS}"])
        rows = json.loads(self.passtrace("diff", "--by=file", "-f", "json", "t/run-1",
                                         "t/run-2").stdout)
        self.assertEqual([(row["file"], row["change"]) for row in rows][0],
                         ("b.c", 500 * MS))
        self.assertIn("peak-resident", self.passtrace("diff", "--by=file", "--on=calls", "t/run-1",
                                                      "t/run-2", status=2).stderr)


class Real(CommandsCase):
    @harness.skip_if_sanitized()
    @unittest.skipUnless(shutil.which("gcc") and shutil.which("make"), "needs gcc and make")
    def test_make_and_gcc(self):
        (self.tmp / "a.c").write_text("int a;\n")
        (self.tmp / "Makefile").write_text("l.a: a.o\n\trm -f $@ && ar qc $@ $<\n"
                                           "a.o: a.c\n\tgcc -c $< -o $@\n")
        self.passtrace("record", "-o", "t", "--", "make", env={"MAKEFLAGS": ""})
        self.assertEqual(self.rows("t", "SELECT name, output, cpu_dur > 0, peak_resident > 0"
                                   " FROM build_command ORDER BY ts"),
                         [("a.c", "a.o", 1, 1), ("l.a", "l.a", 1, 1)])
        self.assertIn('"cc1 a.c"',
                      self.passtrace("export", "t", "--to", "chrome", "-o", "-").stdout)
