"""passtrace diff on profiles whose every figure the test chooses."""

import csv
import io
import json
import math
import random
import statistics

import harness

MS = 10**6


def events(spans, start=0):
    """A span is (name, milliseconds), then perhaps a detail or a list of children."""
    for name, milliseconds, *rest in spans:
        event = dict(ph="X", pid=1, tid=1, name=name, ts=start, dur=round(milliseconds * 1000))
        if rest and isinstance(rest[0], str):
            event["args"] = {"detail": rest[0]}
        yield event
        if rest and isinstance(rest[0], list):
            yield from events(rest[0], start)
        start += event["dur"]


class DiffCase(harness.TestCase):
    def side(self, name, *runs):
        for number, spans in enumerate(runs, 1):
            directory = self.tmp / name / (f"run-{number}" if len(runs) > 1 else "")
            directory.mkdir(parents=True, exist_ok=True)
            (directory / "a.json").write_text(json.dumps(list(events(spans))))

    def sides(self, old, new):
        self.side("old", old)
        self.side("new", new)

    def diff(self, *options, **keywords):
        return self.passtrace("diff", "old", "new", *options, **keywords)

    def changes(self, *columns, options=(), status=0):
        rows = json.loads(self.diff("-f", "json", *options, status=status).stdout)
        return [tuple(row[column] for column in columns) for row in rows]

    def verdicts(self, *options, status):
        return dict(self.changes("name", "gate", options=("--fail-over", *options), status=status))


class Comparison(DiffCase):
    def test_a_log_of_two_runs_is_not_summed_silently(self):
        report = (harness.ROOT / "tests/fixtures/text/gcc.txt").read_text()
        (self.tmp / "old").write_text(report)
        (self.tmp / "new").write_text(report * 2)
        self.assertIn("different numbers of files or processes", self.diff().stderr)

    def test_by_detail_without_any(self):
        self.sides([("parse", 10)], [("parse", 20)])
        self.assertIn("no span has a detail", self.diff("--by", "detail").stderr)
        self.assertEqual(self.diff().stderr, "")

    def test_largest_change_first(self):
        self.sides([("parse", 10), ("type", 40), ("emit", 50), ("dropped", 7)],
                   [("parse", 15), ("type", 10), ("emit", 50), ("added", 20)])
        self.assertEqual(self.changes("name", "old", "new", "change", "percent", "status"), [
            ("type", 40 * MS, 10 * MS, -30 * MS, -75, "shrank"),
            ("added", 0, 20 * MS, 20 * MS, None, "new"),
            ("dropped", 7 * MS, 0, -7 * MS, -100, "gone"),
            ("parse", 10 * MS, 15 * MS, 5 * MS, 50, "grew"),
            ("emit", 50 * MS, 50 * MS, 0, 0, "same")])
        result = self.diff("-n", 3)
        self.assertEqual((result.stdout.splitlines(), result.stderr), ([
            "total time",
            "   change               old       new  name",
            " -12.0 ms  -11.2%    107 ms   95.0 ms  (whole)",
            " -30.0 ms  -75.0%   40.0 ms   10.0 ms  type",
            " +20.0 ms     new         -   20.0 ms  added",
            " -7.00 ms    gone   7.00 ms         -  dropped",
            "1 more changed: --limit 0 shows every change."], ""))

    def test_paths_and_measures(self):
        self.sides([("a", 10, [("x", 4)]), ("b", 10, [("x", 4)])],
                   [("b", 20, [("x", 4), ("x", 9)]), ("a", 10, [("x", 4)])])
        rows = self.changes("path", "change", "id", "parent_id", options=("--by", "path"))
        paths = {row[2]: row[0] for row in rows}
        self.assertEqual([(path, change, paths.get(parent)) for path, change, _, parent in rows], [
            ("b", 10 * MS, None), ("b > x", 9 * MS, "b"), ("a", 0, None), ("a > x", 0, "a")])
        self.assertEqual(
            self.changes("measure", "name", "change", "new_whole",
                         options=("--on", "self,calls", "-n", 1)),
            [("self", "x", 9 * MS, 30 * MS), ("calls", "x", 1, 5)])

    def test_a_database_and_a_pipe(self):
        self.side("old", [("a", 10)], [("a", 30)], [("a", 11)])
        self.side("new", [("a", 12)])
        self.passtrace("import", "old", "-o", "old.db")
        result = self.passtrace("diff", "old.db", "-", "-f", "json",
                                input=(self.tmp / "new/a.json").read_text())
        [row] = json.loads(result.stdout)
        self.assertEqual((row["old"], row["old_runs"], row["new"]), (11 * MS, 3, 12 * MS))
        result = self.passtrace("diff", "old.db", "old.db", "--old-run", 3, "--new-run", 2,
                                "-f", "json")
        self.assertEqual(json.loads(result.stdout)[0]["change"], 19 * MS)
        self.assertEqual(self.changes("old", options=("--run", 1)), [(10 * MS,)])

    def test_ocaml_profiles(self):
        for name, typing in ("old", "0.100s 10.00MB"), ("new", "0.200s 15.00MB"):
            (self.tmp / name).write_text(f"0.300s 20.00MB 2.00MB 4.00MB a.ml\n"
                                         f"  {typing} 1.00MB 3.00MB typing\n")
        self.assertEqual(
            self.changes("measure", "name", "change", options=("--on", "cpu,alloc", "-n", 1)),
            [("cpu", "typing", 100 * MS), ("alloc", "typing", 5 << 20)])
        (self.tmp / "new").unlink()
        self.side("new", [("typing", 1)])
        self.assertIn("different clocks (old: cpu; new: wall)", self.diff().stderr)
        self.assertIn("the new side has no 'alloc'", self.diff("--on", "alloc", status=2).stderr)

    def test_mistakes(self):
        self.sides([("a", 1)], [("a", 1)])
        for options, cause in {
            "third": "needs two inputs, not 3",
            "--fail-over 10": "takes a percentage",
            "--fail-over -1%": "takes a percentage",
            "--fail-over nan%": "takes a percentage",
            "--fail-over 1% --ignore-below 1%,2m": "not '2m'",
            "--ignore-below 1%": "needs --fail-over",
            "--on tiem": "neither side has a counter 'tiem'",
            "--on total,peak-resident": "neither side has 'peak-resident' figures",
            "--by function --on total": "not on 'total'",
            "--by function": "--alloc stacks",
            "--new-run 2": "no run has the number or label '2'",
        }.items():
            with self.subTest(options):
                result = self.diff(*options.split(), status=2)
                self.assertIn(cause, result.stderr)
                self.assertEqual(result.stdout, "")


class Gate(DiffCase):
    def test_the_limit_itself_passes(self):
        self.sides([("at", 100), ("over", 100), ("down", 100)],
                   [("at", 110), ("over", 110.001), ("down", 1)])
        result = self.diff("--fail-over", "10%", "-n", 1, status=1)
        self.assertEqual([line for line in result.stderr.splitlines() if "FAIL" in line],
                         ["passtrace: FAIL over: total grew from 100 ms to 110 ms (+10.0%)"])
        self.assertIn("FAIL   over\n", result.stdout)
        self.diff("--fail-over", "10.001%")

    def test_small_rows(self):
        self.sides([("big", 990), ("small", 1), ("enough", 1)],
                   [("big", 980.1), ("small", 9.9), ("enough", 10)])
        self.assertEqual(self.verdicts("10%", status=1),
                         dict(big="pass", small="small", enough="fail"))
        self.assertEqual(self.verdicts("10%", "--ignore-below", "0", status=1)["small"], "fail")
        self.diff("--fail-over", "10%", "--ignore-below", "1K,10.1ms")
        self.sides([("brief", 0.1)], [("brief", 0.9)])
        self.assertEqual(self.verdicts("10%", status=0), dict(brief="small"))

    def test_a_new_row_is_measured_against_the_whole(self):
        self.sides([("a", 100)], [("a", 70), ("slight", 10), ("heavy", 11)])
        self.assertEqual(self.verdicts("10%", status=1),
                         dict(a="pass", slight="pass", heavy="fail"))

    def test_many_small_rows_add_up(self):
        self.sides(*([(f"f{i}", cost) for i in range(200)] for cost in (1, 2)))
        self.assertIn("FAIL (whole): total grew from 200 ms to 400 ms",
                      self.diff("--fail-over", "10%", status=1).stderr)

    def test_noise(self):
        runs = {
            "noisy": ([80, 100, 120, 90, 140], [85, 130, 120, 100, 150], "inconclusive"),
            "steady": ([99, 100, 101, 100, 102], [119, 120, 121, 120, 122], "fail"),
            "one slow new run": ([100] * 5, [100, 100, 900, 100, 100], "pass"),
            "one slow old run": ([900, 100, 101, 99, 100], [120] * 5, "fail"),
            "wide but apart": ([90, 95, 100, 105, 110], [111, 115, 120, 125, 130],
                               "inconclusive"),
            "wide and far": ([90, 95, 100, 105, 110], [131, 135, 140, 145, 150], "fail"),
            "down or up": ([70, 85, 100, 115, 130], [70, 85, 100, 115, 130], "inconclusive"),
        }
        for index, name in enumerate(["old", "new"]):
            self.side(name, *([(row, runs[row][index][run]) for row in runs] for run in range(5)))
        self.assertEqual(self.verdicts("10%", status=1), {row: runs[row][2] for row in runs})
        self.assertRegex(self.diff().stdout, r"100 ms ±15% +120 ms ±12% +noise  noisy\n")

    def test_false_alarms_and_power(self):
        """The rates that docs/diff.md gives, each within its sampling error."""
        generator = random.Random(1)
        rows = 300
        for runs, least_caught in (5, 0.75), (10, 0.82):
            for name, shift in ("old", 0), ("new", 3):
                self.side(name, *([(f"{kind} {row}", generator.gauss(mean, 1))
                                   for row in range(rows)
                                   for kind, mean in [("same", 100), ("slow", 100 + shift)]]
                                  for _ in range(runs)))
            grown = [name[:4] for name, word in self.changes("name", "status") if word == "grew"]
            self.assertLess(grown.count("same") / rows, 0.025)
            self.assertGreater(grown.count("slow") / rows, least_caught)

    def test_statistics_agree_with_pythons(self):
        generator = random.Random(7)
        sides = {name: [[(f"p{row}", generator.randrange(1, 10**4)) for row in range(20)]
                        for _ in range(count)] for name, count in [("old", 4), ("new", 3)]}
        del sides["old"][1][0]
        for name, runs in sides.items():
            self.side(name, *runs)
        for row in json.loads(self.diff("-f", "json").stdout):
            noise = 0
            for name, runs in sides.items():
                values = [dict(run).get(row["name"], 0) * MS for run in runs]
                low, median, high = statistics.quantiles(values, method="inclusive")
                self.assertEqual([row[name + end] for end in ("", "_min", "_max", "_iqr")],
                                 [median, min(values), max(values), high - low])
                noise += 4 * (high - low) / len(values) ** 0.5
            self.assertAlmostEqual(row["noise"], noise, delta=1)


class Pairs(DiffCase):
    SPEEDS = [100, 250, 140, 300, 110, 190, 280, 120, 220, 160]

    def turns(self, ratios, gap=0):
        """The new side starts `gap` seconds late."""
        for run, (speed, ratio) in enumerate(zip(self.SPEEDS, ratios), 1):
            for side, time, start in ("old", speed, 0), ("new", speed * ratio, gap + (-1) ** run):
                directory = self.tmp / side / f"run-{run}"
                directory.mkdir(parents=True, exist_ok=True)
                (directory / "a.json").write_text(json.dumps({
                    "traceEvents": list(events([("sort", time)])),
                    "beginningOfTime": (1_700_000_000 + 10 * run + start) * 10**6}))

    def test_pairs_see_through_a_busy_machine(self):
        ratios = [1.2, 1.18, 1.25, 0.7, 1.21, 1.16, 1.22, 2.5, 1.19, 1.23]
        self.turns(ratios)
        [row] = json.loads(self.diff("--fail-over", "10%", "-f", "json", status=1).stdout)
        middle = sorted(map(math.log, ratios))[2:-2]
        error = statistics.stdev(middle + 2 * [middle[0], middle[-1]]) * (9 / (6 * 5)) ** 0.5
        for column, t in ("low", -2.571), ("estimate", 0), ("high", 2.571):
            self.assertAlmostEqual(row[column + "_percent"],
                                   100 * math.expm1(statistics.mean(middle) + t * error),
                                   delta=0.01)
        self.assertEqual((row["pairs"], row["change"]), (10, row["new"] - row["old"]))

        self.turns(ratios, gap=1000)
        self.assertEqual(self.changes("pairs", "gate", options=("--fail-over", "10%")),
                         [(0, "inconclusive")])
        self.diff("--fail-over", "10%", "--paired", status=1)

    def test_inconclusive_is_not_passed(self):
        self.turns([1.0, 1.3, 1.05, 1.25, 1.15])
        result = self.diff("--fail-over", "10%", "-f", "markdown", "--fail-inconclusive", status=1)
        self.assertIn("**Inconclusive:**", result.stdout)
        self.assertRegex(result.stderr, r"unsure of sort: .*; about \d+ more runs a side")
        result = self.diff("--fail-over", "10%")
        self.assertIn("inconclusive on total", result.stderr)
        self.assertNotIn("passed", result.stderr)

    def test_a_huge_growth_is_a_factor(self):
        self.sides([("a", 0.001)], [("a", 1.5)])
        self.assertIn(" x1,500 ", self.diff().stdout)


class Names(DiffCase):
    def keys(self, old, new, *options):
        self.sides(*([("s", 1, detail) for detail in details] for details in (old, new)))
        return dict(self.changes("detail", "status", options=("--by", "detail", *options)))

    def test_stamps_and_hashes(self):
        cases = {
            "Shapes.area": ("camlShapes__area_88", "camlShapes.area_277"),
            "app::run": ("_ZN3app3run17h0123456789abcdefE", "app::run::hfedcba9876543210"),
            "app::stop": ("_RNvCs1234_3app4stop", "app[8f3a5c0d9e1b2a47]::stop"),
            "libapp.rlib": ("libapp-0123456789abcdef.rlib", "libapp-fedcba9876543210.rlib"),
            "let f' in g": ("let f'/88 in g/89", "let f'/277 in g/1002"),
            "app-cgu.0": ("app.1a2b3c4d5e6f7081-cgu.0", "app.f1e2d3c4b5a6978-cgu.0"),
            "helper": ("helper.llvm.123", "helper.llvm.456"),
        }
        old, new = zip(*cases.values())
        self.assertEqual(self.keys(old, new), dict.fromkeys(cases, "same"))
        self.assertEqual(self.keys(old[3:], new[3:], "--exact-names"),
                         {**dict.fromkeys(old[3:], "gone"), **dict.fromkeys(new[3:], "new")})

    def test_numbers_that_mean_something_stay(self):
        forms = ["stage_{}", "a[{}]", "GET /v{}/users", "GET /users/12{}", "HTTP/{}", "map/{}",
                 "tests/12{}.ml", "12/34{}"]
        old, new = ([form.format(number) for form in forms] for number in (1, 2))
        self.assertEqual(self.keys(old, new),
                         {**dict.fromkeys(old, "gone"), **dict.fromkeys(new, "new")})

    def test_checkouts(self):
        files = ["{}/src/a.h", "{}/lib/a.h", "f<(lambda at {}/src/b.cc:1:2)>", "/usr/include/a.h"]
        for old, new in [("/ci/job 1", "/home/me/work"), ("/w", "/w/copy"), ("/w", "/ci/w")]:
            with self.subTest(new):
                self.assertEqual(
                    self.keys([file.format(old) for file in files] + [f"{old}/x/c.h"],
                              [file.format(new) for file in files] + [f"{new}/y/c.h"]),
                    {**{file.replace("{}/", ""): "same" for file in files},
                     "x/c.h": "gone", "y/c.h": "new"})

    def test_a_moved_file_is_no_checkout(self):
        old, new = ["/w/src/a.c", "/w/src/b.c"], ["/w/src/a.c", "/w/lib/b.c"]
        self.assertEqual(self.keys(old, new),
                         {"/w/src/a.c": "same", "/w/src/b.c": "gone", "/w/lib/b.c": "new"})
        self.assertEqual(self.keys(old, new, "--strip-prefix", "/w/src/:/w/lib"),
                         {"a.c": "same", "b.c": "same"})

    def test_a_relative_prefix(self):
        old, new = ([f"{side}/a.ml", f"(at ../{side}/b.ml)", "bold/c.ml", "x/old/d.ml"]
                    for side in ("old", "new"))
        self.assertEqual(self.keys(old, new, "--strip-prefix", "old:new/:../old:../new"),
                         dict.fromkeys(["a.ml", "(at b.ml)", "bold/c.ml", "x/old/d.ml"], "same"))

    def test_hostile_names_stay_text(self):
        names = {  # on a terminal, in CSV, in Markdown
            'a"b,c': ('a"b,c', 'a"b,c', '`a"b,c`'),
            "l\nm": (r"l\nm", "l\nm", r"`l\nm`"),
            "=cmd()": ("=cmd()", "'=cmd()", "`=cmd()`"),
            "\x1b[2J\u202e": (r"\x1b[2J\u202e", r"\x1b[2J\u202e", r"`\x1b[2J\u202e`"),
            "x|y\\|z": ("x|y\\|z", "x|y\\|z", r"`x\|y\x5c\|z`"),
            "``<b>@all`": ("``<b>@all`", "``<b>@all`", r"`` \x60`<b>@all` ``"),
            "%s%n": ("%s%n", "%s%n", "`%s%n`"),
        }
        self.sides(*([(name, cost, name) for name in names] for cost in (10, 20)))
        options = ("--by", "detail", "--fail-over", "10%")
        table = self.diff(*options, status=1)
        markdown = self.diff(*options, "-f", "markdown", status=1, env={"LC_ALL": "C"}).stdout
        sheet = self.diff(*options, "-f", "csv", status=1, text=False).stdout.decode()
        self.assertCountEqual(self.changes("name", "detail", options=options, status=1),
                              [(name, name) for name in names])
        self.assertCountEqual([row["detail"] for row in csv.DictReader(io.StringIO(sheet))],
                              [forms[1] for forms in names.values()])
        for shown, _, code in names.values():
            self.assertIn(f"FAIL   {shown}  {shown}\n", table.stdout)
            self.assertIn(f"FAIL {shown} {shown}: total grew", table.stderr)
            self.assertIn(f"| {code} {code} | 10.0 ms | 20.0 ms | +10.0 ms | +100% | **FAIL** |",
                          markdown.splitlines())
