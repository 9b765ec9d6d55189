"""Reports as build logs have them: after prefixes, mixed with each other, and in old dialects."""

import collections
import random
import re

import harness

FIXTURES = harness.ROOT / "tests/fixtures/text"
SAMPLED = harness.ROOT / "tests/fixtures/sampled"
MS = 1_000_000
MIB = 2**20
ROUNDS = 24
PATH = "(SELECT path FROM input WHERE id = input_id)"

# Each takes a job's number and a line's.
JOB_PREFIXES = {
    "buildkit": "#1{job} {line}.45 ",
    "compose": "2024-05-06T07:08:09Z web-{job}  | ",
    "msbuild": "{job}>",
    "msbuild-indented": "   {job}>  ",
    "cargo": "[ring{job} 0.17.8] ",
    "nix": "ring{job}> ",
    "journald": "May 06 07:08:09 host make[81{job}]: ",
    "turbo": "ring{job}:build: ",
    "ctest": "{job}: ",
    "nested": "[{line:5}s] [job {job}] [INFO] ",
}
PREFIXES = {**JOB_PREFIXES, "replay": "{line}.452 ", "maven": "[INFO] ", "numbered": "{line:6}  ",
            "gradle": "07:08:09.{line:03} [ERROR] [system.err] "}


def prefixed(text, prefix, job=1):
    return [prefix.format(job=job, line=number) + line
            for number, line in enumerate(text.splitlines(True))]


def interleaved(chance, *jobs):
    """In bursts, so that some logs are hardly mixed."""
    jobs = [collections.deque(job) for job in jobs]
    pieces = []
    longest = chance.choice([1, 4, max(map(len, jobs))])
    while any(jobs):
        job = chance.choice([job for job in jobs if job])
        pieces += [job.popleft() for _ in range(min(len(job), chance.randint(1, longest)))]
    return "".join(pieces)


def slower(text):
    """The report of a run that took ten times as long."""
    return re.sub(r"(?<![\d.])(\d+)\.(\d)(\d+)(?![\d%]|[kMG]B| mega)",
                  lambda m: f"{int(m[1] + m[2])}.{m[3]}0", text)


class BuildLogs(harness.TestCase):
    def read(self, logs, columns="name, detail, depth, dur, self_dur, alloc_bytes"):
        """The spans of each log, and the names of those that got a warning."""
        for name, text in logs.items():
            (self.tmp / name).write_text(text)
        (self.tmp / "logs.db").unlink(missing_ok=True)
        self.passtrace("import", *logs, "-o", "logs.db")
        spans = collections.defaultdict(list)
        for path, *row in self.rows("logs.db", f"SELECT {PATH}, {columns} FROM span ORDER BY id"):
            spans[path].append(tuple(row))
        return spans, {row[0] for row in self.rows("logs.db", f"SELECT {PATH} FROM diagnostic")}

    def test_any_prefix(self):
        logs = {f"{fixture.name}+{way}": "".join(prefixed(fixture.read_text(), prefix))
                for fixture in FIXTURES.iterdir() for way, prefix in {"": "", **PREFIXES}.items()
                if (fixture.name, way) != ("ninja.txt", "turbo")}
        spans, warned = self.read(logs)
        self.assertEqual({name for name in warned if "ninja" not in name}, set())
        self.assertEqual([name for name in logs if not spans[name]
                          or spans[name] != spans[name.split("+")[0] + "+"]], [])

    def test_a_prefix_of_plain_words_is_learned_from_the_report(self):
        names = [f"{tool}.txt" for tool in "gcc clang rustc ocaml ghc ghc-v scalac-console".split()]
        ways = {"": "", "+glog": "I0506 {line} worker out ", "+grep": "build.log:",
                "+grep-n": "build.log:{line}:", "+mpirun": "[1,0]<stderr>:"}
        logs = {name + way: "".join(prefixed((FIXTURES / name).read_text(), prefix))
                for name in names for way, prefix in ways.items()}
        spans, warned = self.read(logs)
        self.assertEqual(warned, set())
        for name in logs:
            self.assertEqual(spans[name], spans[name.split("+")[0]], name)

    def test_the_first_step_loses_a_prefix_of_plain_words_too(self):
        report = (FIXTURES / "gcc.txt").read_text()
        jobs = [prefixed(f"gcc -c {job}.c\n{report}", "pod-{job} builder ", job) for job in "ab"]
        (self.tmp / "log").write_text("".join(map("".join, zip(*jobs))))
        self.assertEqual(self.rows("log", "SELECT target FROM process WHERE target != ''"),
                         [("a.c",), ("b.c",)])

    def test_sampled_stacks_after_a_prefix(self):
        for fixture in SAMPLED / "perf.txt", SAMPLED / "stacks.txt":
            clean = self.passtrace("export", fixture, "--to", "folded", "-o", "-").stdout
            self.assertIn(";", clean)
            for way in "compose", "ctest", "journald", "maven":
                (self.tmp / "log").write_text("".join(prefixed(fixture.read_text(), PREFIXES[way])))
                self.assertEqual(
                    self.passtrace("export", "log", "--to", "folded", "-o", "-").stdout, clean, way)

    def reports(self):
        for name in "gcc", "gcc-7", "clang", "rustc", "rustc-2019", "ghc", "ghc-v", "ocaml":
            text = (FIXTURES / f"{name}.txt").read_text()
            # What rounding added to OCaml's rows must not be multiplied.
            yield name, text, slower(text.replace("0.001s 0.67MB", "------ 0.67MB"))

    def test_prefixes_unmix_jobs(self):
        chance = random.Random(1)
        logs = {}
        for name, one, other in self.reports():
            logs[name + "+"] = one + other
            for way, prefix in JOB_PREFIXES.items():
                logs[f"{name}+{way}"] = interleaved(chance, prefixed(one, prefix, 1),
                                                    prefixed(other, prefix, 2))
        spans, warned = self.read(logs)
        self.assertEqual(warned, set())
        for name in logs:
            self.assertCountEqual(spans[name], spans[name.split("+")[0] + "+"], name)

    def test_unmixed_jobs_keep_their_files(self):
        text = (FIXTURES / "gcc.txt").read_text()
        jobs = (prefixed(f"[1/2] Building C object {file}\n{report}", "{job}>", job)
                for job, (file, report) in enumerate((("a.o", slower(text)), ("b.o", text))))
        (self.tmp / "log").write_text("".join(map("".join, zip(*jobs))))
        worst = "SELECT files, worst_file, worst_dur FROM build_pass WHERE pass = 'phase parsing'"
        self.assertEqual(self.rows("log", worst), [(2, "a.o", 100 * MS)])

    def test_mixed_jobs_are_right_or_get_a_warning(self):
        chance = random.Random(2)
        logs = {}
        for name, one, other in self.reports():
            logs[name + "+"] = one + other
            for number in range(ROUNDS):
                # Whole lines, or a cell at a time, as gcc and clang write them.
                piece = r".*\n" if number % 2 else r" *[^ \n]+(?: \( *[\d.]+%\))?| *\n"
                logs[f"{name}+{number}"] = interleaved(chance, re.findall(piece, one),
                                                       re.findall(piece, other))
        # Whole reports come first, since a log with no whole line is refused.
        logs = {name: logs[name.split("+")[0] + "+"] + text for name, text in logs.items()}
        spans, warned = self.read(logs, "name, detail, dur, self_dur")
        self.assertEqual([name for name in warned if name.endswith("+")], [])
        self.assertEqual([name for name in logs.keys() - warned if collections.Counter(spans[name])
                          != collections.Counter(spans[name.split("+")[0] + "+"])], [])

    def test_steps_that_start_together_name_no_report_for_sure(self):
        text = (FIXTURES / "gcc.txt").read_text()
        _, warned = self.read({"parallel": "cc -c a.c\ncc -c b.c\n" + text * 2,
                               "serial": f"cc -c z.s\ncc -c a.c\n{text}cc -c b.c\n{text}"})
        self.assertEqual(warned, {"parallel"})

    def test_other_lines_beside_clang_s_title(self):
        text = (FIXTURES / "clang.txt").read_text()
        spans, warned = self.read({"clean": text, "log": text.replace("===\n", "===\nmake: hm\n")})
        self.assertEqual((spans["log"], warned), (spans["clean"], set()))

    def test_gcc_before_8(self):
        text = (FIXTURES / "gcc-7.txt").read_text()
        spans, warned = self.read({"7": text, "3": re.sub(r" +\d+ kB.*", "", text)},
                                  "name, self_dur, alloc_bytes")
        self.assertEqual(spans["7"][1], ("phase parsing", 920 * MS, 40112 * 1024))
        self.assertEqual(spans["3"][1], ("phase parsing", 920 * MS, None))
        self.assertEqual((sum(row[1] for row in spans["7"]), warned), (1500 * MS, set()))

    def test_rustc_before_2021(self):
        text = (FIXTURES / "rustc-2019.txt").read_text()
        spans, warned = self.read({"2019": text, "sizeless": re.sub(r"; rss: \w+", "", text),
                                   "2017": text[:text.index("time: 0.800")] * 2}, "name, self_dur")
        main = [("parsing", 21 * MS), ("expansion", 150 * MS), ("item-bodies checking", 310 * MS),
                ("linking", 200 * MS), ("expand crate", 0), ("running linker", 0)]
        self.assertCountEqual(spans["2019"], [("total", 119 * MS), *main])
        self.assertCountEqual(spans["2017"], main * 2)
        self.assertEqual((spans["sizeless"], warned), (spans["2019"], set()))

    def test_ghc_verbose_alone_and_with_dumped_timings(self):
        text = (FIXTURES / "ghc-v.txt").read_text()
        both = text.replace("2.000 megabytes\n",
                            "2.000 megabytes\nParser [Ring]: alloc=2097000 time=1.253\n")
        spans, warned = self.read({"v": text, "both": both}, "name, detail, dur, alloc_bytes")
        rest = [("Float out(FOS {Lam = Just 0, Consts = True, OverSatApps = False})", "Ring",
                 3_500_000, MIB // 2), ("systool:as", None, 750_000, MIB // 8)]
        self.assertEqual(spans["v"], [("Parser", "Ring", 1_250_000, 2 * MIB), *rest])
        self.assertEqual(spans["both"], [("Parser", "Ring", 1_253_000, 2097000), *rest])
        self.assertEqual(warned, set())

    def test_oxcaml(self):
        logs = {path.name: path.read_text() for path in FIXTURES.glob("oxcaml*")}
        logs["older.csv"] = re.sub(r"\.ml/", ".ml", logs["oxcaml.csv"])
        logs["no counters"] = re.sub(r"-{24}|\[.*\]", "-", logs["oxcaml.txt"])
        spans, warned = self.read(logs, "name, depth, dur, self_dur, alloc_bytes")
        self.assertEqual(warned, set())
        for name in logs:
            self.assertEqual(spans[name], [("lib/ring.ml", 0, 90 * MS, 0, 64 * MIB),
                                           ("typing", 1, 20 * MS, 20 * MS, 16 * MIB),
                                           ("generate", 1, 70 * MS, 25 * MS, 48 * MIB),
                                           ("regalloc", 2, 45 * MS, 45 * MS, 32 * MIB)], name)
        for name in "oxcaml.txt", "oxcaml.csv":
            self.assertEqual(self.rows(name, "SELECT counter, value FROM span_counter ORDER BY 1"),
                             [("reload", 12), ("spill", 7)])
