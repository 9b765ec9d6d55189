"""What stands in for a scan of the spans: percentiles, and imports that keep a part."""

import json
import math
import random

import harness


class Percentiles(harness.TestCase):
    def test_they_are_within_the_stated_error(self):
        generator = random.Random(7)
        calls = {f"n{count}": [int(2 ** generator.uniform(0, 36)) for _ in range(count)]
                 for count in (1, 2, 19, 20, 21, 100, 1000)}
        calls["same"] = [12345] * 50
        events = [{"ph": "X", "pid": 1, "tid": name, "name": name, "ts": index * 70_000_000,
                   "dur": dur / 1000}
                  for name, durs in calls.items() for index, dur in enumerate(durs)]
        (self.tmp / "t.json").write_text(json.dumps(events))
        rows = json.loads(self.passtrace("top", "-f", "json", "--sort", "p95", "t.json").stdout)
        self.assertCountEqual([row["name"] for row in rows], calls)
        self.assertEqual(rows, sorted(rows, key=lambda row: -row["p95_dur"]))
        for row in rows:
            durs = sorted(calls[row["name"]])
            for percent in 50, 95, 99:
                exact = durs[math.ceil(len(durs) * percent / 100) - 1]
                self.assertLessEqual(abs(row[f"p{percent}_dur"] - exact), exact / 64, row)
        self.assertRegex(self.passtrace("top", "t.json").stdout,
                         r"p50 +p95 +p99 +name\n(.*\n)*.* 50( +12.3 us){3} +same")


if __name__ == "__main__":
    harness.main()
