"""The measures growth and live. The figures follow from the program's source."""

import json
import re

import harness
from tui_case import TuiCase

# Three acts, each of them begun by a mark, with pauses so that a chart has columns between them.
SOURCE = r"""
#include <passtrace.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
static void *kept[100];
void *cache(void *unused) { for (int i = 0; i < 100; i++) kept[i] = malloc(1000); return unused; }
void steady(void) { malloc(50000); }
void leak(int count) { while (count--) malloc(300); }
void churn(void) { for (int i = 0; i < 500; i++) free(malloc(4096)); }
void *borrow(void) { return malloc(7000); }
static void act(const char *name) { usleep(40000); passtrace_mark(passtrace_intern(name)); }
int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, cache, NULL);
    pthread_join(thread, NULL);
    { PASSTRACE_SCOPE("warm"); steady(); leak(5); }
    act("since");
    void *borrowed;
    { PASSTRACE_SCOPE("serve"); churn(); leak(100); borrowed = borrow(); }
    for (int i = 0; i < 40; i++) free(kept[i]);
    act("until");
    free(borrowed);
    leak(7);
    act("end");
}
"""
OWN = {"cache", "steady", "leak", "churn", "borrow"}
GROWN = {"leak": 30000, "borrow": 7000, "cache": -40000}


class GrowthCase(TuiCase):
    def build(self, source):
        (self.tmp / "a.c").write_text(source)
        self.run_command("cc", "-g", "-w", "-fno-builtin", "-pthread", f"-I{harness.ROOT}/writer",
                         "a.c", f"-L{harness.BUILD}/lib", f"-Wl,-rpath,{harness.BUILD}/lib",
                         "-lpasstrace", "-o", "a")

    def marks(self, *sources):
        return {row["name"]: row["ts"] for source in sources
                for row in self.json("sql", source, "SELECT * FROM mark")}

    def json(self, *arguments):
        return json.loads(self.passtrace(*arguments, "-f", "json").stdout)

    def top(self, measure, *arguments, by="function", source="t"):
        rows = self.json("top", source, *arguments, "--by", by, "--sort", measure)
        return [(row["function"], row[f"{measure}_bytes"]) for row in rows
                if row["function"] in OWN]


@harness.skip_if_sanitized()
class Growth(GrowthCase):
    def setUp(self):
        super().setUp()
        self.build(SOURCE)
        self.passtrace("record", "--alloc", "stacks", "-o", "t", "--", "./a")
        marks = self.marks("t")
        self.window = ("--since", f"@{marks['since']}", "--until", f"@{marks['until']}")

    def test_a_window_by_each_key(self):
        for by in "function", "line", "stack":
            self.assertEqual(self.top("growth", *self.window, by=by), list(GROWN.items()), by)
        self.assertEqual(dict(self.top("live", *self.window)),
                         {"cache": 60000, "steady": 50000, "leak": 31500, "borrow": 7000})
        names = {row["name"]: row["growth"]
                 for row in self.json("top", "t", "--sort", "growth", *self.window)}
        self.assertEqual(names["serve"], 37000)
        self.assertEqual(sum(names.values()), -3000)
        names = {row["name"]: row["live"]
                 for row in self.json("top", "t", "--sort", "live", *self.window)}
        self.assertEqual(names["warm"], 51500)
        text = self.passtrace("top", "t", "-b", "stack", "-s", "growth", *self.window).stdout
        self.assertRegex(text,
                         r"(?s)29.3 KiB +81.1% .* leak.*-39.1 KiB .* cache.*growth: -2.93 KiB")

    def test_the_whole_recording_and_databases(self):
        whole = {"cache": 60000, "steady": 50000, "leak": 33600}
        self.assertEqual(dict(self.top("growth")), whole)
        self.passtrace("import", "t", "-o", "sums.db")
        self.passtrace("import", "t", "--allocations", "-o", "rows.db")
        self.assertEqual(dict(self.top("growth", source="sums.db")), whole)
        self.assertEqual(dict(self.top("growth", *self.window, source="rows.db")), GROWN)
        self.assertIn("import --allocations", self.passtrace(
            "top", "sums.db", "-b", "stack", "-s", "growth", *self.window).stdout)

    def test_diff_and_export(self):
        rows = self.json("diff", "t", "t", "--by", "function", "--on", "growth", *self.window)
        self.assertEqual({row["function"]: row["new"] for row in rows if row["new"]}, GROWN)
        result = self.passtrace("export", "t", "--to", "folded", "--by", "stack", "--value",
                                "growth", "-o", "-", *self.window)
        self.assertEqual(dict(re.findall(r"(\w+) (\d+)\n", result.stdout)),
                         {"leak": "30000", "borrow": "7000"})
        self.assertIn("stacks that shrank are left out", result.stderr)

    def test_the_cursor_of_the_memory_view(self):
        self.browse("t", size=(100, 40))
        self.terminal.type("5b")
        self.terminal.expect("By function")
        self.terminal.type(",")
        self.terminal.expect("live at the cursor", "live↓")
        self.terminal.type("{{{{{{{{{v" + "}" * 9)
        self.terminal.expect("growth↓", "live in malloc: peak")
        self.terminal.expect_match(r"(?s)KiB growth, .*(32.8|31.3) KiB[^\n]* leak\n")
        self.terminal.type("v")
        self.terminal.expect_match(r"(?s)live at the cursor.*58.6 KiB [^\n]* cache\n"
                                   r"[^\n]*48.8 KiB  steady\n[^\n]*32.8 KiB  leak\n")
        self.terminal.press("Escape")
        self.terminal.expect("leaked", absent=["at the cursor"])


# Between two snapshots, 8 MB are leaked and 4 MB of a cache freed, and rotation loses all of that.
SERVICE = r"""
#include <passtrace.h>
#include <stdlib.h>
static void *kept[100];
void cache(void) { for (int i = 0; i < 100; i++) kept[i] = malloc(100000); }
void leak(int count) { while (count--) malloc(100000); }
void churn(void) {
    for (int i = 0; i < 10000; i++) {
        char detail[65] = ""; /* random, so that it does not compress */
        for (int at = 0; at < 64; at++) detail[at] = 'a' + rand() % 26;
        passtrace_begin_detail(passtrace_intern("work"), detail);
        free(malloc(20000 + rand() % 9999));
        passtrace_end();
    }
}
int main(void) {
    cache(); leak(20); churn();
    passtrace_mark(passtrace_intern("first"));
    passtrace_snapshot("first");
    churn(); leak(80);
    for (int i = 0; i < 40; i++) free(kept[i]);
    churn();
    passtrace_mark(passtrace_intern("second"));
    passtrace_snapshot("second");
    leak(30);
    for (int i = 40; i < 50; i++) free(kept[i]);
}
"""


@harness.skip_if_sanitized()
class FlightRecorder(GrowthCase):
    def serve(self, source, mode):
        self.build(source)
        self.run_command("./a", env={
            "LD_PRELOAD": harness.PRELOAD, "PASSTRACE_FILE": "p%p.passtrace",
            "PASSTRACE_ALLOC": mode, "PASSTRACE_SAMPLE_BYTES": "4096",
            "PASSTRACE_MAX_SIZE": "256K", "PASSTRACE_ON_FULL": "block"})

    def test_without_samples_every_command_says_what_is_not_known(self):
        (self.tmp / "saved").mkdir()
        # Blocks that the first snapshot knows, and that are never freed.
        self.serve(SERVICE.replace('passtrace_snapshot("first")',
                                   'leak(3); passtrace_snapshot("saved/first")')
                   .replace('"second");', '"saved/second");'), "stacks")
        since = self.value("saved/first", "SELECT end_ts FROM process")
        self.assertEqual(self.top("growth", "--since", f"@{since}", source="saved"), [])
        for command in (("top", "-s", "growth"), ("top", "-b", "stack", "-s", "growth", "-fcsv"),
                        ("export", "--to", "folded", "--value", "growth", "-o", "-"),
                        ("diff", "--on", "calls,growth", "saved")):
            self.assertIn("growth is not known", self.passtrace(*command, "saved").stderr, command)
        for arguments in ("saved/second",), ("saved", "--until", f"@{since}"):
            self.assertIn("upper bound", self.passtrace("top", "-s", "growth", *arguments).stderr)
        self.assertIn("lower bound", self.passtrace("top", "-s", "live", "saved").stderr)
        self.assertNotIn("bound", self.passtrace("top", "-s", "short-lived", "saved").stderr)

    def test_a_rotated_recording_and_its_snapshots(self):
        self.serve(SERVICE, "sampled")
        for arguments, warns in ((), True), (("--by", "stack"), False):
            said = self.passtrace("top", "first", "second", "-s", "growth", *arguments).stderr
            self.assertEqual("seems to grow" in said, warns, arguments)
        end = self.value("first", "SELECT end_ts FROM process")
        between = self.passtrace("top", "first", "second", "-b", "stack", "-s", "growth",
                                 "--since", f"@{end + 1}", "--until", f"@{end + 1000}")
        self.assertIn("The growth of that time is not known.", between.stdout)
        self.assertIn("at an edge of the selected time", between.stderr)
        [trace] = self.tmp.glob("p*.passtrace")
        marks = self.marks("first", "second")
        window = ("--since", f"@{marks['first']}", "--until", f"@{marks['second']}")
        across = {"leak": 8, "cache": -4}
        for sources, arguments, expected in (
                ((trace,), (), {"leak": 3, "cache": -1}),
                ((trace,), ("--since", f"@{marks['second']}"), {"leak": 3, "cache": -1}),
                (("first", "second"), (), across), (("first", "second"), window, across)):
            grown = self.top("growth", *sources[1:], *arguments, source=sources[0])
            self.assertEqual({name: round(size / 1e6) for name, size in grown if name != "churn"},
                             expected, (sources, arguments))
        self.assertRegex(self.passtrace("top", "first", "second", "-b", "function", "-s",
                                        "growth").stdout, r"~7\.6\d MiB .* leak")
