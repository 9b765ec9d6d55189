"""Runs spec/fleet.sql on Spark, in local mode, over the exports of several machines."""

import json
import os
import shutil
import unittest

import exporting
import harness
from exporting import RECURSION

SPARK_SECONDS = 900
FIGURES = ("calls", "total_dur", "self_dur", "min_dur", "max_dur", "alloc_bytes", "alloc_count",
           "self_alloc_bytes", "self_alloc_count")
RUN_QUERIES = harness.ROOT / "tests/fleet/run_queries.py"


class Fleet(exporting.Case):
    def spark(self, *queries):
        self.run_command(os.environ["SPARK_PYTHON"], RUN_QUERIES, harness.ROOT / "spec/fleet.sql",
                         self.tmp / "fleet", "answers.json", *queries, timeout=SPARK_SECONDS)
        return json.loads((self.tmp / "answers.json").read_text())

    def test_spark_gets_the_totals_of_top(self):
        (self.tmp / "p.curry").write_text(exporting.PROGRAM)
        self.passtrace("record", "-o", "stacks", "--alloc", "stacks", "--",
                       exporting.CURRY, "p.curry")
        machines = {
            "build-1": ["stacks", self.record("a.passtrace", RECURSION)],
            "build-2": [self.record_compiler("c.passtrace"), self.record("b.passtrace", RECURSION)],
            "crashed": [self.record("k.passtrace", "b f\nb f\na 9\nk\n")],
            "rack=3/a b": [self.write_hostile(), *exporting.TEXT_PROFILES],
        }
        for machine, sources in machines.items():
            self.passtrace("export", *sources, "--to", "tables", "-o", "own", "--machine", machine)
            shutil.copytree(self.tmp / "own", self.tmp / "fleet", dirs_exist_ok=True)
            shutil.rmtree(self.tmp / "own")
        tables = [path.name for path in (self.tmp / "fleet").iterdir()]

        summary, seen, [ids], repeated, *rows = self.spark(
            "SELECT * FROM summary", "SELECT DISTINCT machine FROM span",
            "SELECT count(DISTINCT id) AS count FROM span", "SELECT * FROM repeated_recording",
            *(f"SELECT * FROM {table}" for table in tables))

        everything = [source for sources in machines.values() for source in sources]
        self.assertEqual({row["name"]: [row[figure] for figure in FIGURES] for row in summary},
                         {name: [row[figure] for figure in FIGURES]
                          for name, row in self.top(*everything).items()})
        self.assertEqual({row["machine"] for row in seen}, set(machines))
        self.assertEqual(ids["count"], sum(row["calls"] for row in summary))
        self.assertEqual(repeated, [])
        self.passtrace("import", *everything, "-o", "all.db")
        self.assertEqual([len(table) for table in rows],
                         [self.value("all.db", f"SELECT count(*) FROM {name}") for name in tables])

    def test_a_trace_that_is_exported_twice_is_named(self):
        source = self.record("a.passtrace", RECURSION)
        for name in ("fleet", "again"):
            self.export(source, "tables", "-o", name)
        shutil.copytree(self.tmp / "again", self.tmp / "fleet", dirs_exist_ok=True)
        self.assertEqual(self.spark("SELECT pid, copies FROM repeated_recording"),
                         [[{"pid": self.value(source, "SELECT pid FROM process"), "copies": 2}]])


if __name__ == "__main__":
    unittest.main()
