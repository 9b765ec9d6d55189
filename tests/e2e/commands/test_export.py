"""export: folded stacks, pprof and tables, and what becomes of the output when things go wrong."""

import contextlib
import json
import os
import re
import resource
import shutil
import signal
import sqlite3
import time
from collections import Counter

import exporting
import harness
from exporting import HOSTILE, RECURSION, Pprof, read_folded, read_table, span

TIME, BYTES = ("time", "nanoseconds"), ("alloc_space", "bytes")


class Stacks(exporting.Case):
    def folded(self, source, *options):
        return read_folded(self.export(source, "folded", "-o", "-", *options).stdout)

    def pprof(self, source, *options):
        self.export(source, "pprof", "-o", "out.pb.gz", "--replace", *options)
        return Pprof(self.tmp / "out.pb.gz")

    def test_time_by_path(self):
        source = self.write_events([span("a", 0, 100), span("b", 10, 20), span("a", 15, 5),
                                    span("b", 40, 1), span("late", 90, 30), span("b", 0, 7, tid=2)])
        wanted = {("a",): 79000, ("a", "b"): 16000, ("a", "b", "a"): 5000, ("b",): 7000}
        self.assertEqual(self.folded(source), wanted)
        self.assertEqual(self.folded(source, "--overlapping"), {**wanted, ("late",): 30000})
        self.assertIn("--overlapping", self.export(source, "folded", "-o", "-").stderr)
        profile = self.pprof(source)
        self.assertEqual((profile.default, profile.values[TIME]), ("time", wanted))
        self.assertEqual(profile.values["calls", "count"]["a", "b"], 2)
        self.assertNotIn(BYTES, profile.values)

    def test_bytes_by_path(self):
        source = self.record("a.passtrace", RECURSION)
        stacks = self.folded(source, "--value", "alloc")
        self.assertEqual({frames[frames.index("main"):]: size for frames, size in stacks.items()
                          if "main" in frames},
                         {("main",): 1, ("main", "f"): 20, ("main", "f", "g"): 300,
                          ("main", "f", "g", "f"): 4000})
        self.assertEqual(stacks["(outside any span)", ], 50000)
        profile = self.pprof(source, "--value", "alloc")
        self.assertEqual((profile.default, profile.values[BYTES]), ("alloc_space", stacks))

    @harness.skip_if_sanitized()
    def test_bytes_by_function(self):
        (self.tmp / "p.c").write_text(
            "#include <stdlib.h>\nvoid *volatile block;\n"
            "static inline __attribute__((always_inline))"
            " void inner(int n) { block = malloc(n); }\n"
            "void outer(int n) { inner(n); }\n"
            "int main(void) { outer(700); free(block);\n"
            "outer(30); }\n")
        self.run_command("cc", "-g", "p.c", "-o", "p")
        self.passtrace("record", "-o", "t", "--alloc", "stacks", "--", "./p")
        for value, size in (("alloc", 730), ("allocs", 2), ("peak", 700), ("leaked", 30)):
            stacks = self.folded("t", "--by", "stack", "--value", value)
            self.assertEqual([(frames[-3:], count) for frames, count in stacks.items()],
                             [(("main", "outer", "inner"), size)])
        profile = self.pprof("t", "--by", "stack")
        self.assertEqual(profile.values[BYTES], self.folded("t", "--by", "stack"))
        self.assertEqual({(os.path.basename(file), line) for file, line in profile.lines["main"]},
                         {("p.c", 5), ("p.c", 6)})

    def test_hostile_names(self):
        source = self.write_hostile()
        inert = ['say "hi" \\', r"two\nlines\r", "=cmd|' /C calc'!A0", r"\x1b[31mred", "a;b",
                 "round 12", "# not a comment", " padded ", r"\u202eturned", *HOSTILE[-2:]]
        self.assertEqual(self.pprof(source).values[TIME],
                         {(name,): 1000 * (at + 1) for at, name in enumerate(inert)})
        inert[4:8] = [r"a\x3bb", r"round\x2012", r"\x23 not a comment", r"\x20padded\x20"]
        text = self.export(source, "folded", "-o", "-", env={"LC_ALL": "C"}).stdout
        self.assertEqual(read_folded(text),
                         {(name,): 1000 * (at + 1) for at, name in enumerate(inert)})

    def test_deep_recursion_is_cut_and_loses_no_time(self):
        source = self.write_events([span("f", at, 3000 - 2 * at) for at in range(1500)])
        result = self.export(source, "folded", "-o", "-")
        stacks = read_folded(result.stdout)
        self.assertEqual(stacks[("f",) * 999 + ("(deeper)",)], 501 * 2000)
        self.assertEqual(sum(stacks.values()), 3000000)
        self.assertIn("(deeper)", result.stderr)


class Tables(exporting.Case):
    def test_two_machines_merge_and_give_the_totals_of_top(self):
        sources = [self.record("a.passtrace", RECURSION), self.record_compiler("c.passtrace")]
        for source, machine in zip(sources, ("east", "../w=1 %")):
            self.export(source, "tables", "-o", f"{source}.out/", "--machine", machine)
            shutil.copytree(self.tmp / f"{source}.out", self.tmp / "fleet", dirs_exist_ok=True)
        spans = read_table(self.tmp / "fleet", "span")
        by_id = {row["id"]: row for row in spans}
        self.assertEqual(len(by_id), len(spans))
        self.assertEqual({row["machine"] for row in spans}, {"east", "..%2Fw%3D1%20%25"})
        processes = {row["input_id"]: row for row in read_table(self.tmp / "fleet", "process")}
        totals = Counter()
        for row in spans:
            started = time.gmtime(processes[row["input_id"]]["start_wall_time"] // 10**9)
            self.assertEqual(row["day"], time.strftime("%Y-%m-%d", started))
            if row["depth"]:
                self.assertEqual(by_id[row["parent_id"]]["track_id"], row["track_id"])
            totals[row["name"]] += 0 if row["recursion"] else row["dur"]
        self.assertEqual([row["recursion"] for row in spans if row["name"] == "f"], [0, 1])
        self.assertEqual(totals,
                         {name: row["total_dur"] for name, row in self.top(*sources).items()})

    def test_hostile_names(self):
        self.export(self.write_hostile(), "tables", "-o", "out")
        spans = read_table(self.tmp / "out", "span")
        self.assertEqual([(row["name"], row["detail"]) for row in spans],
                         list(zip(HOSTILE, HOSTILE)))

    def test_the_schema_the_spec_and_the_spark_sql_agree(self):
        self.export(self.write_hostile(), "tables", "-o", "out")
        schemas = {path.parent.name: [(column["name"], column["type"])
                                      for column in json.loads(path.read_text())]
                   for path in self.tmp.glob("out/*/_schema.json")}
        spec = harness.ROOT / "spec"
        views = re.findall(r"VIEW (\w+) \((.*?)\)", (spec / "fleet.sql").read_text(), re.S)
        self.assertEqual({name: [tuple(column.split()) for column in columns.split(",")][:-2]
                          for name, columns in views}, schemas)
        rows = re.findall(r"^\| `(\w+)` \| `(.*)` \|$", (spec / "tables.md").read_text(), re.M)
        self.assertEqual({name: columns.split() for name, columns in rows},
                         {name: list(dict(schema)) for name, schema in schemas.items()})


class Output(exporting.Case):
    def refused(self, cause, *arguments, **options):
        before = sorted(os.listdir(self.tmp))
        self.assertIn(cause, self.export(*arguments, status=2, **options).stderr)
        self.assertEqual(sorted(os.listdir(self.tmp)), before)

    def many_spans(self, count):
        self.record("big.passtrace", "b outer\n" + "b inner\ne\n" * count + "e\n")
        self.passtrace("import", "big.passtrace", "-o", "big.db")
        return "big.db"

    def test_nothing_is_overwritten_unasked(self):
        source = self.write_events([span("a", 0, 1)])
        self.passtrace("import", source, "-o", "in.db")
        (self.tmp / "out").write_text("precious")
        for to in ("chrome", "folded", "pprof", "tables"):
            self.refused("out: exists already", source, to, "-o", "out")
        self.assertEqual((self.tmp / "out").read_text(), "precious")
        for name in (source, "in.db"):
            self.refused("is one of the inputs", name, "chrome", "-o", f"./{name}", "--replace")
        self.export(source, "folded", "-o", "out", "--replace")
        self.assertEqual((self.tmp / "out").read_text(), "a 1000\n")

    def test_what_cannot_be_exported(self):
        source = self.write_events([span("a", 0, 1)])
        self.refused("no figure for --value alloc", source, "folded", "--value", "alloc", "-o", "x")
        self.refused("have no stacks", source, "pprof", "--by", "stack", "-o", "x")
        self.refused("needs --by path", source, "pprof", "--by", "stack", "--value", "time",
                     "-o", "x")
        self.refused("need --to svg, folded", source, "chrome", "--by", "path", "-o", "x")
        self.refused("new directory", source, "tables", "-o", "-")
        self.refused("No such file", source, "tables", "-o", "missing/x")

    def test_a_damaged_database(self):
        source = self.many_spans(5)
        with contextlib.closing(sqlite3.connect(self.tmp / source)) as db, db:
            db.execute("DELETE FROM _span WHERE id = (SELECT max(id) FROM _span)")
        for to in ("chrome", "tables"):
            self.refused("the database is damaged", source, to, "-o", "out")

    def test_a_failed_write_leaves_nothing(self):
        source = self.many_spans(5000)
        for to in ("chrome", "tables"):
            self.refused("out: cannot be written: File too large", source, to, "-o", "out",
                         preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))

    def test_ctrl_c_leaves_nothing(self):
        source = self.many_spans(200000)
        for to in ("chrome", "tables"):
            process = self.start(harness.PASSTRACE, "export", source, "--to", to, "-o", "out")
            harness.wait_for(lambda: self.bytes_written(process) > 100000, "the first spans")
            process.send_signal(signal.SIGINT)
            self.finish(process, status=-signal.SIGINT)
            self.assertEqual(sorted(os.listdir(self.tmp)), ["big.db", "big.passtrace"])

    def bytes_written(self, process):
        with open(f"/proc/{process.pid}/io") as figures:
            return int(dict(line.split(": ") for line in figures)["wchar"])
