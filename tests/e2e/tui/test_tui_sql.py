"""The SQL view, driven in a real terminal."""

from harness import PASSTRACE
from tui_case import COMPILER, TuiCase

ENDLESS = "WITH RECURSIVE c(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM c) "


def numbers(count):
    return f"{ENDLESS}SELECT n, 'row' || n AS label FROM c LIMIT {count}"


class SqlView(TuiCase):
    def enter(self):
        self.browse("t.passtrace", before="HOME=$PWD")
        self.terminal.press("8")
        self.terminal.expect("Named queries")

    def setUp(self):
        super().setUp()
        self.record(COMPILER)

    def query(self, text, *expected):
        self.terminal.type(f":{text}\r")
        return self.terminal.expect(*expected)

    def press(self, keys, *expected, absent=()):
        self.terminal.type(keys)
        return self.terminal.expect(*expected, absent=absent)

    def test_the_menu_runs_named_queries_and_explains_columns(self):
        self.enter()
        self.press("/slowest \r\r", "row 1 of ", "compile > optimize > inline > clone")
        self.press("x", "FROM slowest_span WHERE NULL IS NULL")
        self.press("\r", "row 1 of ", absent=["SQL: "])
        self.query("slowest 'parse'", "row 1 of 2 ", "main.src", "util.src")
        self.press("\x7f\x7f", "Named queries")
        self.press("g/self_alloc_count\r\r", "SELECT self_alloc_count FROM call_tree", "row 1 of")

    def test_a_span_id_leads_to_the_timeline_and_back(self):
        self.enter()
        self.query("SELECT detail, id AS it FROM span WHERE name = 'parse' ORDER BY ts", "1 of 2")
        self.press("j\r", "[4Timeline]", "parse util.src")
        self.press("\x7f", "[8SQL]", "row 2 of 2")
        self.query("SELECT id, name FROM call_tree WHERE name = 'spill'", "row 1 of 1")
        self.press("\r", "Details", "name  spill")

    def test_rows_scroll_far_in_both_directions(self):
        self.enter()
        self.query(numbers(9000), "row 1 of ", "+  n: 1\n")
        self.press(" " * 130, "row 2,211 of ", *(f" {n}  row{n}\n" for n in range(2212, 2228)))
        self.press("\x02" * 125, "row 86 of ", *(f" {n}  row{n}\n" for n in range(87, 103)))
        self.press("G", "row 9,000 of 9,000", "row8990")
        self.press("/row1234\rN", "row 1,234 of 9,000  label: row1234")
        self.press("kh", "row 1,233 of 9,000  n: 1233")
        self.press("gs", "row 1 of ", "n: 9000")
        self.press("wall.csv\x01" + "\x04" * len("sql.txt") + "\r", "Saved all.csv")
        self.assertEqual(self.saved("all.csv"),
                         [{"n": str(n), "label": f"row{n}"} for n in range(9000, 0, -1)])

    def test_columns_scroll_and_cells_stay_text(self):
        self.enter()
        wide = ", ".join(f"'value of {n}' AS c{n}" for n in range(20))
        self.query(f"SELECT 1500 AS dur, char(27) || '[2J', x'00ff', {wide}",
                   "1.50 us", r"\x1b[2J", "00ff", "row 1 of 1")
        self.press("u", " 1500 ", absent=["1.50 us"])
        self.press("l" * 30, "c19: value of 19", "\n<", absent=[r"\x1b"])

    def test_an_endless_query_is_cancelled_and_never_half_saved(self):
        self.enter()
        self.query(f"{ENDLESS}SELECT n FROM c WHERE n < 4", "Esc cancels")
        self.terminal.press("Escape")
        self.terminal.expect("Stopped: cancelled", "row 1 of 3+")
        self.press("w\r", "Esc cancels")
        self.terminal.press("Escape")
        self.terminal.expect("Not saved: sql.txt")
        self.assertFalse((self.tmp / "sql.txt").exists())

    def test_pasted_lines_are_one_query_and_never_keys(self):
        self.enter()
        self.terminal.paste("q")
        self.terminal.expect("before pasting")
        self.terminal.press("C-z")
        self.terminal.expect("Stopped")
        self.press("fg\r", "Named queries")
        self.press(":", "SQL:")
        self.terminal.paste("SELECT 6 -- quoted\n\t* 7 AS answer\n")
        self.terminal.expect("\n * 7 AS answer\n")
        self.press("\r", "answer: 42")

    def test_an_error_is_shown_at_its_place_and_mended_there(self):
        self.enter()
        self.query("SELECT 6 * seven", "no such column: seven", "\n" + " " * 11 + "^\n")
        self.press("\x0b7 AS answer\r", "answer: 42")

    def test_nothing_is_changed_or_created(self):
        self.enter()
        for statement in ("DELETE FROM _span", "ATTACH 'made.db' AS a", "VACUUM INTO 'made.db'",
                          "CREATE TEMP VIEW span AS SELECT 1", "PRAGMA case_sensitive_like = 1",
                          "BEGIN", "DELETE FROM span", "SELECT * FROM pragma_optimize"):
            self.query(statement, f"\n{statement}\nError: queries only read")
            self.terminal.type("\x15\r")
        self.query("SELECT 1; DELETE FROM _span", "one statement at a time")
        self.terminal.type("\x01\x0b\r")
        self.query("SELECT count(*) AS n FROM span WHERE name LIKE 'PARSE'", "n: 2")
        self.assertFalse((self.tmp / "made.db").exists())

    def test_completion_and_a_history_that_outlives_the_program(self):
        self.enter()
        self.press(":SELECT * FROM call_t\t", "FROM call_tree")
        self.press("\x15SELECT self_al\t", "self_alloc_bytes  self_alloc_count")
        self.press("c\t FROM summary WHERE name = 'emit'\r", "self_alloc_count: 28")
        self.quit()
        self.terminal.run(PASSTRACE, "sql", "t.passtrace", before="HOME=$PWD")
        self.terminal.expect("sql>")
        self.press("\x10", "WHERE name = 'emit'")
        self.press("\x15SELECT 5 AS from_shell;\r", "1 row in")
        self.terminal.press("C-d")
        self.terminal.expect_match(r"shell\$ *$")
        self.terminal.run(PASSTRACE, "tui", "t.passtrace", before="HOME=$PWD")
        self.terminal.expect("q quit")
        self.press("8:\x10\r", "from_shell: 5")
