"""Traces and databases of every format version still open, whole. The answers are what
tests/programs/stored_sample.c does."""

import harness

VERSION_1 = harness.ROOT / "tests/stored/v1"


class Version1(harness.TestCase):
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
        self.check(VERSION_1 / "stopped.passtrace", "stopped", 0)

    def test_a_trace_with_its_ring_file(self):
        self.check(VERSION_1 / "killed.passtrace", "died", 1)

    def test_a_database(self):
        self.check(VERSION_1 / "stopped.db", "stopped", 0)


if __name__ == "__main__":
    harness.main()
