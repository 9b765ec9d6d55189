"""What a service's engineer asks of many requests: by argument, the far tail, and levels."""

import csv
import io
import json
import math
import random

import harness


def span(name, ts, dur, tid=1, **args):
    return {"ph": "X", "pid": 1, "tid": tid, "name": name, "ts": ts, "dur": dur, "args": args}


def rank(durs, one_in):
    return sorted(durs)[math.ceil(len(durs) * (one_in - 1) / one_in) - 1]


class Requests(harness.TestCase):
    def write(self, events):
        (self.tmp / "t.json").write_text(json.dumps(events))

    def top(self, *options):
        return json.loads(self.passtrace("top", "t.json", "-f", "json", *options).stdout)

    def test_spans_are_grouped_by_name_and_value(self):
        odd = "a,\"b'\x1b[2J"
        self.write([
            span("get", 0, 100, user="ann"), span("get", 10, 30, user="ann"),
            span("read", 50, 20, user="ann", size=3), span("get", 200, 50, user=odd),
            span("get", 0, 7, tid=2, user="ann"), span("get", 300, 900),
            span("get", 1300, 1, user=-2 ** 63), span("get", 1400, 2, user=True)])

        def rows(*options):
            return [(row["name"], row["value"], row["calls"], row["total_dur"] // 1000,
                     row["self_dur"] // 1000) for row in self.top("--by", "arg:user", *options)]

        self.assertEqual(rows(), [("get", "ann", 3, 107, 87), ("get", odd, 1, 50, 50),
                                  ("read", "ann", 1, 20, 20), ("get", "true", 1, 2, 2),
                                  ("get", str(-2 ** 63), 1, 1, 1)])
        self.assertEqual(rows("--since", "60us", "--until", "210us", "-s", "total"),
                         [("get", "ann", 1, 40, 30), ("get", odd, 1, 10, 10),
                          ("read", "ann", 1, 10, 10)])
        self.assertEqual(rows("--thread", "2"), [("get", "ann", 1, 7, 7)])
        table = self.passtrace("top", "t.json", "-b", "arg:args.user", "-n", "2").stdout
        self.assertRegex(table, r"name and value\n.* get +ann\n.*\n.*3 more")
        self.assertNotIn("\x1b", table)
        text = self.passtrace("top", "t.json", "-b", "arg:size", "-f", "csv").stdout
        self.assertEqual([row["value"] for row in csv.DictReader(io.StringIO(text))], ["3"])
        for options, complaint in ((["arg:us'er"], "'us'er'; choose from user, size"),
                                   (["arg:user", "-s", "cpu"], "not 'cpu'"),
                                   (["arg"], "arg:KEY")):
            self.assertIn(complaint,
                          self.passtrace("top", "t.json", "-b", *options, status=2).stderr)

    def test_the_far_tail_needs_enough_calls(self):
        generator = random.Random(5)
        calls = {f"n{count}": [int(generator.paretovariate(0.8) * 10) for _ in range(count)]
                 for count in (999, 1000, 9999, 20_001)}
        self.write([span(name, index * 10 ** 9, dur, tid=name, kind=1, id=index)
                    for name, durs in calls.items() for index, dur in enumerate(durs)])
        self.passtrace("import", "t.json", "-o", "t.db")
        for by, error in ("name", 1 / 64), ("arg:kind", 0):
            rows = json.loads(self.passtrace("top", "t.db", "-b", by, "-f", "json").stdout)
            self.assertCountEqual([row["name"] for row in rows], calls)
            for row in rows:
                durs = calls[row["name"]]
                for column, one_in in ("p99_dur", 100), ("p999_dur", 1000), ("p9999_dur", 10_000):
                    if len(durs) < one_in:
                        self.assertIsNone(row[column])
                    else:
                        exact = rank(durs, one_in) * 1000
                        self.assertLessEqual(abs(row[column] - exact), exact * error, (by, column))
        self.assertRegex(self.passtrace("top", "t.db").stdout, r"p50 +p99 +p99\.9 +name")
        self.assertRegex(self.passtrace("top", "t.db", "-s", "p99.99").stdout,
                         r"^ *p99\.99 .*\n.* n20001\n")
        slowest = max((dur, name, str(index)) for name, durs in calls.items()
                      for index, dur in enumerate(durs))
        row, = json.loads(self.passtrace("top", "t.db", "-b", "arg:id", "-s", "max", "-n", "1",
                                         "-f", "json").stdout)
        self.assertEqual((row["max_dur"] // 1000, row["name"], row["value"]), slowest)

    def test_a_late_slow_detail_has_its_row(self):
        # Long details reach the limit of bytes with few spans.
        durs = [1 + index % 7 for index in range(2400)]
        durs[2300] = 500
        self.write([span("get", index * 1000, dur, detail=f"{index}:".ljust(16384, "x"))
                    for index, dur in enumerate(durs)])
        other, slowest = self.top("--by", "detail", "-n", "2")
        self.assertEqual((slowest["detail"][:5], slowest["total_dur"]), ("2300:", 500_000))
        rest = sorted(durs[2048:])[:-100]
        self.assertEqual((other["detail"], other["calls"], other["total_dur"]),
                         ("(other)", len(rest), sum(rest) * 1000))
        self.assertRegex(self.passtrace("report", "t.json").stdout,
                         r"slowest details\n +500 us +1 +get +2300:")

    def test_a_level_is_read_at_a_time(self):
        self.write([{"ph": "C", "pid": 1, "name": name, "ts": ts, "args": {"value": value}}
                    for name, ts, value in (("queue", 10, 1), ("queue", 20, 5), ("queue", 20, 2),
                                            ("other", 15, 9), ("queue", 30, 0.5))])
        times = ", ".join(f"level_at(id, {ts})"
                          for ts in (9999, 10_000, 19_999, 20_000, 10 ** 9, "NULL"))
        text = self.passtrace("sql", "t.json", "-f", "csv",
                              f"SELECT {times} FROM counter_track WHERE name LIKE 'queue%'").stdout
        cells = text.splitlines()[1].split(",")
        self.assertEqual([float(cell) if cell else None for cell in cells],
                         [None, 1, 1, 2, 0.5, None])
