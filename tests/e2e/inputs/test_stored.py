"""Traces and databases of every format version still open, whole. The answers are what
tests/stored/stored_sample.c and stored_profile.c do."""

import json

import harness


class Version1(harness.TestCase):
    stored = harness.ROOT / "tests/stored/v1"

    def check(self, source, ending, unfinished):
        self.assertEqual(
            self.rows(source, "SELECT name, calls, alloc_bytes FROM summary ORDER BY name"),
            [("compile", 1, 3 * 4096), ("job", 10, 1000), ("parse", 3, 3 * 4096)])
        self.assertEqual(
            self.rows(source, "SELECT detail, unfinished FROM span WHERE name = 'compile'"),
            [("naïve.ml", unfinished)])
        self.assertEqual(self.rows(source, "SELECT name FROM thread ORDER BY start_ts"),
                         [("stored_sample",), ("worker",)])
        self.assertEqual(self.value(source, "SELECT name FROM mark"), "parsed")
        self.assertEqual(self.value(source, "SELECT ending FROM process"), ending)
        self.assertEqual(self.rows(source, "SELECT * FROM diagnostic"), [])

    def test_a_trace(self):
        self.check(self.stored / "stopped.passtrace", "stopped", 0)

    def test_a_trace_with_its_ring_file(self):
        self.check(self.stored / "killed.passtrace", "died", 1)

    def test_a_database(self):
        self.check(self.stored / "stopped.db", "stopped", 0)

    def check_profile(self, source):
        def rows(sql):
            return [tuple(row.values()) for row in json.loads(
                self.passtrace("sql", "--run", 2, "--format", "json", source, sql).stdout)]

        self.assertEqual(
            rows("SELECT name, detail, alloc_bytes, accumulates FROM pass ORDER BY ts"),
            [("compile", None, 1024, 0), ("typing", "a.ml", 512, 1), ("typing", "a.ml", 512, 1)])
        self.assertEqual(rows("SELECT pass_name, purpose FROM task"), [("compile", "emit")])
        self.assertEqual(rows("SELECT pool, cause, dur FROM gc"), [("minor", "full", 1000)] * 2)
        self.assertEqual(
            rows("SELECT counter, value FROM span_counter WHERE span_name = 'typing' ORDER BY 1"),
            [("depth", 2), ("unifications", 42)])
        self.assertEqual(rows("SELECT value FROM counter JOIN counter_track t ON t.id = track_id"
                              " WHERE name = 'queue' ORDER BY ts"), [(512,), (1024,)])
        self.assertEqual(
            rows("SELECT heap, peak_bytes, end_bytes FROM heap WHERE heap != 'malloc' ORDER BY 1"),
            [("arena", 1064, 24), ("values", 8192, 4096)])
        self.assertEqual(
            rows("SELECT function, self_alloc_bytes, self_alloc_count, leaked_bytes"
                 " FROM function_alloc WHERE function IN ('List.map', 'churn', 'leak') ORDER BY 1"),
            [("List.map", 8192, 16, 4096), ("churn", 1000, 5, 0), ("leak", 2**20, 1, 2**20)])
        self.assertEqual(rows("SELECT key, value FROM label"), [("version", "1.2")])
        self.assertEqual(rows("SELECT * FROM diagnostic"), [])
        self.assertEqual(self.value(source, "SELECT calls FROM summary WHERE name = 'typing'"), 4)

    def test_runs_with_passes_heaps_and_saved_names(self):
        self.check_profile(self.stored / "profile")

    def test_their_database(self):
        self.check_profile(self.stored / "profile.db")

    def test_a_flight_recorder(self):
        source = self.stored / "recorder"
        self.assertEqual(self.rows(source, "SELECT function, leaked_bytes FROM function_alloc"
                                           " WHERE leaked_bytes > 0 ORDER BY 1"),
                         [("List.map", 4096), ("leak", 2**20)])
        self.assertEqual(self.value(source, "SELECT name FROM mark"), "last")
        self.assertEqual(self.rows(source, "SELECT ending, signal FROM process"), [("died", 9)])
        self.assertEqual(self.value(source, "SELECT kind FROM diagnostic"), "rotated")


class Version2(Version1):
    stored = harness.ROOT / "tests/stored/v2"

    def test_samples_and_waits(self):
        """waiter.c: two threads spin for 100 ms of CPU each, and the first waits for the other."""
        for source in self.stored / "time", self.stored / "time.db":
            self.assertAlmostEqual(self.value(source, """SELECT cpu_dur FROM function_time
                                              WHERE function = 'spin_and_tell'"""), 2e8, delta=2e7)
            self.assertGreater(self.value(source, """SELECT dur FROM sample
                                                     WHERE reason = 'pthread_join'"""), 9e7)
            self.assertAlmostEqual(self.value(source, """SELECT cpu_dur FROM thread
                                                         WHERE NOT is_main_thread"""), 1e8,
                                   delta=1e7)

    def test_requests_a_snapshot_and_a_crash(self):
        """As stored_service.c makes them."""
        for source in self.stored / "service", self.stored / "service.db":
            requests = self.rows(source, """
                SELECT request_id, extract_arg(arg_set_id, 'args.size') AS size,
                       extract_arg(arg_set_id, 'args.ratio') AS ratio,
                       extract_arg(arg_set_id, 'args.path') AS path
                FROM request ORDER BY 1""")
            self.assertEqual(requests, [(id, id * 10, 0.5, "/naïve") for id in (1, 2, 3)])
            self.assertEqual(self.rows(source, "SELECT name FROM snapshot"), [("suspicion",)])
            self.assertEqual(self.value(source, "SELECT crash_signal FROM process"), 6)
            self.assertIn(("main",), self.rows(source, "SELECT function FROM crash_stack"))
