"""Older databases are read with today's views, and upgraded by an append. A file holds the views
of the release that wrote it, so stock SQLite gives that release's answers."""

import json
import lzma
import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import harness

STORED = harness.ROOT / "tests/stored"
# Written by the first release, from the inputs that the README beside it names.
MIXED = harness.ROOT / "tests/fixtures/released/mixed.db.xz"


def stock(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(sql).fetchall()


def columns_of(path, kind):
    found = {}
    for name, column in stock(path, "SELECT s.name, c.name FROM sqlite_schema s,"
                                    f" pragma_table_info(s.name) c WHERE s.type = '{kind}'"):
        found.setdefault(name, []).append(column)
    return found


def selects_of(path):
    """For each view of the file, a query whose one column is a whole row, types included."""
    return {view: "SELECT " + " || ',' || ".join(f'quote("{name}")' for name in columns)
                  + f" AS whole FROM {view}" for view, columns in columns_of(path, "view").items()}


def stock_answers(path, selects):
    return {view: Counter(row for row, in stock(path, sql)) for view, sql in selects.items()}


class Migrations(harness.TestCase):

    def copy(self, name):
        path = self.tmp / name.replace("/", "-")
        path.write_bytes(lzma.decompress(MIXED.read_bytes()) if name == "mixed.db"
                         else (STORED / name).read_bytes())
        return path

    def released(self):
        return [self.copy(name) for name in ("v1/stopped.db", "v1/profile.db", "mixed.db")]

    def answers(self, path, selects, *options):
        sql = " UNION ALL ".join(f"SELECT '{view}' AS view, whole FROM ({select})"
                                 for view, select in selects.items())
        found = {view: Counter() for view in selects}
        printed = self.passtrace("sql", *options, "--format", "json", path, sql).stdout
        for row in json.loads(printed):
            found[row["view"]][row["whole"]] += 1
        return found

    def assert_same(self, found, expected):
        for view, rows in expected.items():
            self.assertEqual(found[view], rows, view)

    def append(self, path, **options):
        return self.passtrace("import", STORED / "v2/profile", "-o", path, "--append", **options)

    def test_every_released_view_and_column_has_the_values_of_the_release(self):
        has_rows = set()
        for path in self.released():
            selects = selects_of(path)
            expected = stock_answers(path, selects)
            self.assert_same(self.answers(path, selects), expected)
            has_rows |= {view for view, rows in expected.items() if rows}
        self.assertEqual(len(selects), 62)
        self.assertEqual(set(selects) - has_rows, set())

    def test_reading_needs_no_right_to_write_and_changes_nothing(self):
        folder = self.tmp / "read-only"
        folder.mkdir()
        path = self.copy("v1/profile.db").rename(folder / "old.db")
        path.chmod(0o444)
        folder.chmod(0o555)
        self.addCleanup(folder.chmod, 0o755)
        before = folder.stat().st_mtime_ns
        for command in (["report"], ["top"], ["top", "--run", 2],
                        ["export", "--to", "folded", "-o", "-"]):
            self.assertIn("typing", self.passtrace(*command, path).stdout)
        self.assertEqual(self.rows(path, "SELECT * FROM resident_part"), [])
        self.assertEqual(self.rows(path, "SELECT DISTINCT file_resident FROM heartbeat"), [(None,)])
        self.assertEqual(path.read_bytes(), (STORED / "v1/profile.db").read_bytes())
        self.assertEqual(folder.stat().st_mtime_ns, before)

    def test_a_view_in_the_file_gives_way_to_todays(self):
        path = self.tmp / "new.db"
        self.passtrace("import", STORED / "v1/stopped.passtrace", "-o", path)
        stock(path, "DROP VIEW mark")
        stock(path, "CREATE VIEW mark AS SELECT 'outdated' AS name")
        self.assertEqual(self.value(path, "SELECT name FROM mark"), "parsed")

    def test_an_append_upgrades_and_keeps_what_was_there(self):
        self.passtrace("import", STORED / "v1/profile", "-o", "new.db")
        new = self.tmp / "new.db"
        for path in self.released():
            with self.subTest(path.name):
                selects = selects_of(path)
                before = self.answers(path, selects, "--run", 1)
                stock(path, "CREATE VIEW mine AS SELECT count(*) FROM run")
                [(runs,)] = stock(path, "SELECT * FROM mine")
                self.append(path)
                self.assertEqual(stock(path, "PRAGMA user_version"), [(2,)])
                self.assertEqual(stock(path, "SELECT * FROM mine"), [(runs + 2,)])
                stock(path, "DROP VIEW mine")
                self.assertEqual(columns_of(path, "view"), columns_of(new, "view"))
                self.assertEqual(*({table: set(columns) for table, columns in
                                    columns_of(each, "table").items()} for each in (path, new)))
                after = self.answers(path, selects, "--run", 1)
                for shared in ("stack", "frame", "args"):
                    self.assertEqual(before.pop(shared) - after[shared], Counter())
                self.assert_same(after, before)

    def test_a_failed_upgrade_leaves_the_file_as_it_was(self):
        path = self.copy("mixed.db")
        stock(path, "ALTER TABLE _allocation ADD COLUMN surprise INT")
        before = path.read_bytes()
        self.assertIn("unknown column, surprise", self.append(path, status=2).stderr)
        self.assertEqual(path.read_bytes(), before)

    def test_added_tables_columns_and_indexes_need_no_migration(self):
        path = self.tmp / "runs.db"
        self.passtrace("import", STORED / "v1/profile", "-o", path)
        whole = shutil.copy(path, self.tmp / "whole.db")
        for view in columns_of(path, "view"):
            stock(path, f"DROP VIEW {view}")
        for sql in ("DROP TABLE _gc", "DROP TABLE _name_counter", "DROP TABLE _run_name_counter",
                    "DROP INDEX _path_by_parent", "ALTER TABLE _path DROP COLUMN min_dur",
                    "ALTER TABLE _run_path DROP COLUMN min_dur"):
            stock(path, sql)
        typing = "SELECT calls, min_dur FROM call_tree WHERE name = 'typing'"
        self.assertEqual(self.rows(path, typing), [(4, None)])
        self.assertEqual(self.passtrace("sql", "--run", 2, "--format", "csv", path,
                                        typing).stdout.split(), ["calls,min_dur", "2,"])
        self.assertEqual(self.rows(path, "SELECT 1 FROM gc UNION SELECT 1 FROM span_counter"), [])

        self.append(path)
        names = "SELECT name FROM sqlite_schema ORDER BY 1"
        self.assertEqual(stock(path, names), stock(whole, names))
        self.assertEqual(stock(path, "SELECT count(*) FROM gc"), [(4,)])
        self.assertEqual(stock(path, "SELECT value FROM span_counter WHERE span_name = 'typing'"
                                     " AND counter = 'unifications'"), [(84,)])
        self.assertEqual(stock(path, "SELECT calls FROM call_tree WHERE name = 'typing'"), [(8,)])

    def test_a_newer_version_is_refused_and_left_alone(self):
        path = self.copy("v1/stopped.db")
        stock(path, "PRAGMA user_version = 3")
        before = path.read_bytes()
        for result in (self.passtrace("top", path, status=2), self.append(path, status=2)):
            self.assertIn("schema version 3, newer than this passtrace's 2", result.stderr)
        self.assertEqual(path.read_bytes(), before)
