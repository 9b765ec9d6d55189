"""What --follow reads bit by bit is what a fresh reading of the same files gives."""

import csv
import os
import signal
import subprocess

import harness

SERVICE = harness.BUILD / "tests/workloads/follow/service-static"
READER = harness.BUILD / "tests/workloads/follow/reader"
QUERIES = (
    "SELECT name, calls, total_dur, self_dur, alloc_bytes, p99_dur FROM summary",
    "SELECT name, depth, calls, total_dur, alloc_count FROM call_tree",
    "SELECT name, depth, ts, dur FROM unfinished_span",
    "SELECT pid, ending, end_ts, alloc_bytes, free_count, unmatched_free_count, cpu_dur,"
    " live_coverage, peak_resident FROM process",
    "SELECT tid, name, start_ts, end_ts, busy_dur, alloc_bytes, cpu_dur FROM thread",
    "SELECT function, heap, alloc_bytes, peak_bytes, leaked_bytes FROM function_alloc",
    "SELECT name, count(*), sum(dur), sum(ts % 1000), sum(depth) FROM span GROUP BY name",
    "SELECT ts, dur, cause FROM unknown_time",
    "SELECT ts, resident FROM heartbeat",
    "SELECT kind, count FROM diagnostic",
)
# As one statement, since each line is another reading.
EVERYTHING = ";".join(QUERIES)


@harness.skip_if_sanitized()
class Follow(harness.TestCase):
    def serve(self, **settings):
        (self.tmp / "t").mkdir(exist_ok=True)
        return self.start(SERVICE, stdin=subprocess.PIPE, env={
            "LD_PRELOAD": harness.PRELOAD, "PASSTRACE_FILE": "t/%p.passtrace",
            "PASSTRACE_ALLOC": "stacks", "PASSTRACE_ON_FULL": "block",
            "PASSTRACE_RING_SIZE": "64K", **settings})

    def follow(self):
        self.reader = self.start(READER, "rows", "t", stdin=subprocess.PIPE)

    def work(self, service, requests):
        print(requests, file=service.stdin, flush=True)
        self.assertEqual(service.stdout.readline(), "done\n")

    def followed(self, sql):
        print(sql, file=self.reader.stdin, flush=True)
        rows = []
        while (line := self.reader.stdout.readline()) != "\n":
            self.assertTrue(line, "the reader ended")
            rows.append(line.split("|")[:-1])
        return sorted(rows)

    def fresh(self, *queries):
        self.passtrace("import", "t", "-o", "t.db", "--replace", "--allocations")
        return sorted(row for query in queries for row in list(csv.reader(
            self.passtrace("sql", "-f", "csv", "t.db", query).stdout.splitlines()))[1:])

    def freeze(self, *services):
        for service in services:
            service.send_signal(signal.SIGSTOP)
            os.waitpid(service.pid, os.WUNTRACED)

    def assert_as_fresh(self, *services):
        self.freeze(*services)
        self.assertEqual(self.followed(EVERYTHING), self.fresh(*QUERIES))
        for service in services:
            service.send_signal(signal.SIGCONT)

    def test_processes_that_start_work_and_end(self):
        first = self.serve()
        self.work(first, 5000)
        self.follow()
        self.assert_as_fresh(first)
        second = self.serve()
        for requests in 7000, 3, 9000:
            self.work(first, requests)
            self.work(second, requests)
            self.followed("")
        self.assert_as_fresh(first, second)
        self.assertEqual(self.followed("SELECT calls FROM summary WHERE name = 'request'"),
                         [[str(5000 + 2 * 16003)]])
        self.assertEqual(self.followed("SELECT count(*) FROM unfinished_span WHERE name = 'round'"),
                         [["7"]])
        for verb in "pause", "resume":
            self.passtrace("ctl", f"t/{second.pid}.passtrace", verb)
            self.work(second, 2000)
            self.followed("")
            self.followed("")
        self.finish(first, input="100\n")
        self.followed("")
        self.work(second, 4000)
        second.kill()
        second.wait()
        self.assert_as_fresh()

    def test_rotation_keeps_the_rows_within_bounds_and_says_from_when_they_are(self):
        service = self.serve(PASSTRACE_MAX_SIZE="256K", PASSTRACE_ALLOC="counts")
        self.work(service, 10)
        self.follow()
        requests = "SELECT count(*), min(ts) FROM span WHERE name = 'request'"
        counts = []
        while counts == sorted(counts):
            self.work(service, 8000)
            counts.append(int(self.followed(requests)[0][0]))
            self.assertLess(len(counts), 200, "it never started over")
        self.assertEqual(counts[:3], [8010, 16010, 24010])
        for _ in range(3):
            self.work(service, 8000)
            self.followed("")
        self.freeze(service)
        [[kept, since]] = self.fresh(requests)
        self.assertEqual(self.followed(f"{requests} AND ts >= {since}"), [[kept, since]])
        self.assertLess(max(counts), 3 * int(kept))
        [[first]] = self.followed("SELECT min(ts + dur) FROM span WHERE name = 'request'")
        [[start]] = self.followed("SELECT window_start_ts FROM process")
        self.assertLessEqual(int(start), int(first))
        self.assertLess(int(first), int(since))
