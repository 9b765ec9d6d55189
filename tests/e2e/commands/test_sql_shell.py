"""The interactive shell of passtrace sql, on a terminal."""

import json

import harness
from tmux import PROMPT, Terminal

HOSTILE = "x\x1b[2J\x1b]2;owned\x07\n=cmd'\u202e"
SPELLED = r"x\x1b[2J\x1b]2;owned\x07\n=cmd'\u202e"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


class Shell(harness.TestCase):
    def setUp(self):
        super().setUp()
        (self.tmp / "t").write_text(json.dumps(
            [dict(ph="X", pid=1, tid=1, name=name, ts=10 * i, dur=5)
             for i, name in enumerate(["parse file", "typing", HOSTILE])]))
        self.terminal = Terminal(self, columns=100, lines=50)

    def enter(self, after=""):
        self.terminal.run(harness.PASSTRACE, "sql", "t", before="HOME=$PWD",
                          after=f"{after}; echo status $?")
        self.at_prompt()

    def at_prompt(self, line="sql>"):
        return self.terminal.until(lambda screen: screen.rstrip().endswith(f"\n{line}"), line)

    def ask(self, text, *expected):
        self.terminal.type(f"{text}\r")
        self.terminal.expect(*expected)
        return self.at_prompt()

    def leave(self):
        self.terminal.press("C-d")
        self.terminal.expect("status 0")
        self.at_prompt(PROMPT)

    def test_statements_errors_and_history(self):
        self.enter()
        self.terminal.type("SELECT 6 * -- six\r")
        self.at_prompt("...>")
        self.ask("7 AS n;", "\n n\n42\n1 row in ")
        self.ask("SELECT nmae FROM span;", "line 1, column 8: no such column: nmae")
        self.ask("latency typing", "5.00 us")
        self.terminal.type("ELECT 100 + 11; ")
        self.terminal.press("C-a", "S")
        self.ask("", "\n     111\n")
        self.leave()
        self.assertEqual((self.tmp / ".passtrace_history").stat().st_mode & 0o777, 0o600)

        self.enter()
        self.terminal.press("Up", "Up", "Up", "Up")
        self.ask("", "\n n\n42\n")
        self.terminal.press("C-r")
        self.ask("laten", "5.00 us")
        self.ask("help", "List the commands.")
        self.terminal.type("exit\r")
        self.terminal.expect("status 0")

    def test_completion(self):
        self.enter()
        for typed, completed in [
            (".sch\t call_t\t", ".schema call_tree"),
            ("sel\t * from unfin\t", "select * from unfinished_span"),
            ("SELECT * FR\t gc WHERE cau\t", "SELECT * FROM gc WHERE cause"),
            ("SELECT readable_s\t", "SELECT readable_size("),
            ("SELECT * FROM ancestor_sp\t1) WHERE prev\t",
             "SELECT * FROM ancestor_span(1) WHERE previous_id"),
            ("SELECT * FROM span s, gc AS g WHERE g.c\t = s.c\t",
             "SELECT * FROM span s, gc AS g WHERE g.cause = s.category"),
            ("slow\t p\t", "slowest parse file"),
            ("slowest x\t.", "slowest x."),
            (".format j\t", ".format json"),
        ]:
            self.terminal.type(typed)
            self.at_prompt(f"sql> {completed}")
            self.terminal.press("C-c")
            self.at_prompt()
        self.terminal.type("SELECT p FROM gc")
        self.terminal.press(*["Left"] * len(" FROM gc"), "Tab")
        self.terminal.expect_match(r"^pass_id +percentile\( +pool\nsql> SELECT p FROM gc$")

    def test_control_c_cancels_only_the_query_or_the_statement(self):
        self.enter()
        self.ask("CREATE TEMP TABLE kept AS SELECT 20 + 3 AS k;", "0 rows in")
        self.terminal.type(f"SELECT 50 + 5; {ENDLESS} SELECT max(i) FROM n; SELECT 70 + 7 AS b;\r")
        self.terminal.expect("55\n1 row in")
        self.terminal.press("C-c")
        self.terminal.expect("Interrupted.")
        self.assertNotIn("\n77\n", self.at_prompt())
        self.terminal.type("SELECT 'unfinished\r")
        self.at_prompt("...>")
        self.terminal.press("C-c")
        self.at_prompt()
        self.ask("SELECT k FROM kept;", "\n k\n23\n")
        self.terminal.type(f"{ENDLESS} SELECT 'flood' || i FROM n;\r")
        self.terminal.expect_match(r"^flood\d+$")
        self.terminal.press("C-c")
        self.at_prompt()
        self.leave()

    def test_hostile_names_stay_text(self):
        self.enter()
        self.ask("SELECT name FROM span;", f"\n{SPELLED}\n")
        self.ask("slowest", f" {SPELLED}\n")
        self.ask("SELECT json_extract('1', name) FROM span WHERE name > 'x';", f"'x{SPELLED[1:9]}")
        screen = self.ask(".format csv\rSELECT name FROM span;", '"x\\x1b[2J')
        self.assertIn("End a statement", screen)
        self.assertNotEqual(self.terminal.property("pane_title"), "owned")

    def test_rows_alone_go_to_a_file(self):
        self.enter(after=">rows")
        self.ask("SELECT count(*) AS n FROM summ\t;", "1 row in")
        self.leave()
        self.assertEqual((self.tmp / "rows").read_text(), "n\n3\n")
