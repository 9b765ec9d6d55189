"""Which function, line and stack allocated, and the names of code. The answers follow from the
programs' sources."""

import json
import re
import shutil
import signal
import unittest

import harness

KNOWN = (harness.ROOT / "tests/e2e/stacks/allocating/known.c").read_text()

THROWING = """
#include <vector>
namespace shop {
[[gnu::noinline]] void fill() { std::vector<int> items; items.reserve(1000); throw 1; }
[[gnu::noinline]] void recover() { char *volatile block = new char[300]; (void)block; }
}
int main() { for (int i = 0; i < 10; i++) try { shop::fill(); } catch (int) { shop::recover(); } }
"""

RUST = """
#[inline(never)] fn build() -> Vec<u64> { Vec::with_capacity(100_000) }
fn main() { for _ in 0..3 { unsafe { std::ptr::read_volatile(&build().capacity()); } } }
"""

PLUGIN_HOST = """
#include <dlfcn.h>
int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        ((void (*)(void))dlsym(library, "run"))();
        dlclose(library);
    }
}
"""

PLUGIN = """
#include <stdlib.h>
static void NAME(void) { free(malloc(SIZE)); }
void run(void) { NAME(); }
"""

SLOW_LEAK = """
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
static void early_leak(void) { for (int i = 0; i < 1000; i++) malloc(100000); }
static void churn(void) { for (int i = 0; i < 1000; i++) free(malloc(10000 + i)); }
int main(void) {
    early_leak();
    for (int i = 0; i < 2000; i++) churn();
    raise(SIGKILL);
}
"""

CALLS = """
#include <setjmp.h>
static jmp_buf out;
static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
static void jump(void) { longjmp(out, 1); }
static void doomed(void) { jump(); }
static void attempt(void) { if (!setjmp(out)) doomed(); }
int main(void) { attempt(); return fib(10) != 55; }
"""


class Case(harness.TestCase):
    def build(self, source, *flags, compiler="cc", file="main.c", output="main"):
        (self.tmp / file).write_text(source)
        self.run_command(compiler, "-g", file, "-o", output, *flags)

    def record(self, *arguments, alloc=None, **options):
        mode = ["--alloc", alloc] if alloc else []
        self.passtrace("record", "-o", "t", *mode, "--", "./main", *arguments, **options)

    def top(self, *options, by="function", source="t"):
        return json.loads(self.passtrace("top", source, "--by", by, "-f", "json", *options).stdout)

    def self_bytes(self, *options, source="t"):
        return {row["function"]: row["self_alloc_bytes"]
                for row in self.top(*options, source=source)}


class KnownProgram(Case):
    def setUp(self):
        super().setUp()
        self.build(KNOWN, "-O2")

    def test_figures_per_function_are_exact(self):
        self.record()
        self.assertEqual(self.rows("t", """
            SELECT function, alloc_bytes, self_alloc_bytes, self_alloc_count, peak_bytes,
                   leaked_bytes, short_lived_count, estimated
            FROM function_alloc WHERE file LIKE '%main.c' ORDER BY function"""), [
                ("churn", 100_000, 100_000, 1000, 0, 0, 1000, 0),
                ("descend", 5000, 5000, 5, 5000, 0, 1, 0),
                ("host", 7, 0, 0, 0, 0, 0, 0),
                ("inlined", 7, 7, 1, 0, 0, 1, 0),
                ("leak", 2000, 2000, 10, 2000, 2000, 0, 0),
                ("main", 107_007, 0, 0, 0, 0, 0, 0)])
        self.assertEqual(self.top("--sort", "leaked")[0]["function"], "leak")
        self.assertRegex(self.passtrace("report", "t").stdout, r"leaked +function\n.* churn")

    def test_lines_stacks_and_call_sites(self):
        self.record()
        line = KNOWN[:KNOWN.index("churn's line")].count("\n") + 1
        self.assertEqual(self.top(by="line")[0]["line"], line)
        [stack] = [row["stack"] for row in self.top(by="stack") if row["function"] == "inlined"]
        self.assertEqual(re.findall(r"^\w+", stack, re.M)[:3], ["inlined", "host", "main"])
        self.assertEqual(self.value("t", """SELECT count(*) FROM call_site_alloc
            WHERE module LIKE '%/main' AND alloc_bytes = 100000 AND alloc_count = 1000"""), 2)

    def test_a_row_per_allocation(self):
        self.record()
        self.passtrace("import", "--allocations", "t", "-o", "t.db")
        self.assertEqual(self.rows("t.db", """SELECT bytes, count(*), count(lifetime)
            FROM allocation WHERE bytes IN (100, 200) GROUP BY bytes"""),
                         [(100, 1000, 1000), (200, 10, 0)])

    def test_samples_are_weighted_and_marked(self):
        # 200 MB at one sample in 16 KiB: 12,000 samples, so 5% is over five standard errors.
        self.record("2000", alloc="sampled", env={"PASSTRACE_SAMPLE_BYTES": 16384})
        first = self.top()[0]
        self.assertEqual((first["function"], first["estimated"]), ("churn", 1))
        self.assertAlmostEqual(first["self_alloc_bytes"] / 200e6, 1, delta=0.05)
        self.assertAlmostEqual(first["self_alloc_count"] / 2e6, 1, delta=0.05)
        self.assertIn("estimates", self.passtrace("report", "t").stdout)

    def test_saved_names_outlive_a_rebuild(self):
        self.record()
        (self.tmp / "old").mkdir()
        shutil.copy(self.tmp / "main", self.tmp / "old")
        self.build(KNOWN.replace("churn", "other"), "-O1")
        [trace] = (self.tmp / "t").glob("*.passtrace")
        self.assertEqual(self.self_bytes(source=trace)["churn"], 100_000)
        self.assertEqual(self.rows("t", "SELECT * FROM diagnostic"), [])

        (self.tmp / "t/passtrace.symbols").unlink()
        self.assertRegex(self.top()[0]["function"], r"^main\+0x")
        self.assertEqual(self.value("t", "SELECT kind FROM diagnostic"), "unusable_binary")
        self.assertIn("churn", self.self_bytes("--symbol-path", "old"))
        self.passtrace("symbolize", "--symbol-path", "old", "t")
        self.assertIn("churn", self.self_bytes())

    def test_symbolize_improves_names_and_never_worsens_them(self):
        (self.tmp / "debug").mkdir()
        shutil.copy(self.tmp / "main", self.tmp / "debug")
        self.run_command("strip", "main")
        self.record()
        self.assertRegex(self.top()[0]["function"], r"^main\+0x")
        self.passtrace("symbolize", "--symbol-path", "debug", "t")
        self.assertEqual(self.self_bytes()["churn"], 100_000)
        self.build(KNOWN.replace("churn", "other"), "-O1")
        self.assertEqual(len(self.passtrace("symbolize", "t").stderr.splitlines()), 1)
        self.assertEqual(self.self_bytes()["churn"], 100_000)

    def test_damaged_names_are_reported_and_replace_removes_them(self):
        self.record()
        names = self.tmp / "t/passtrace.symbols"
        saved = names.read_bytes()
        self.assertEqual(saved[:29], b"\x50\x2a\x4d\x18\x11\0\0\0passtrace symbols\x28\xb5\x2f\xfd")
        names.write_text("passtrace symbols 1\ncall\t12")
        self.assertRegex(self.passtrace("top", "t").stderr, r"passtrace.symbols:2: .*damaged")
        names.write_bytes(saved[:-10])
        self.assertRegex(self.passtrace("top", "t").stderr, r"passtrace.symbols: .*cut short")
        self.passtrace("record", "-o", "t", "--replace", "--alloc", "counts", "--", "./main")
        self.assertFalse((self.tmp / "t/passtrace.symbols").exists())
        self.assertIn("--alloc stacks", self.passtrace("report", "t").stdout)


class Languages(Case):
    def check_throwing(self, *flags):
        self.build(THROWING, *flags, compiler="c++", file="main.cpp")
        self.record()
        self.passtrace("import", "t", "-o", "t.db")
        own = {row["function"].split("(")[0]: row for row in self.top("--skip-std", source="t.db")}
        self.assertEqual(own["shop::recover"]["leaked_bytes"], 3000)
        # A vector and an exception each time.
        self.assertEqual(own["shop::fill"]["self_alloc_count"], 20)
        self.assertNotRegex(" ".join(self.self_bytes()), r"operator new|\bmalloc")

    def test_cpp_with_exceptions(self):
        self.check_throwing()

    def test_cpp_with_jemalloc(self):
        library = self.run_command("cc", "-print-file-name=libjemalloc.so.2").stdout.strip()
        if "/" not in library:
            self.skipTest("needs jemalloc")
        self.check_throwing("-Wl,--no-as-needed", library)

    @unittest.skipUnless(shutil.which("rustc"), "needs rustc")
    def test_rust(self):
        self.build(RUST, compiler="rustc", file="main.rs")
        self.record()
        self.assertEqual(self.self_bytes("--skip-std")["main::build"], 2_400_000)

    @unittest.skipUnless(shutil.which("ocamlopt"), "needs ocamlopt")
    def test_ocaml_without_the_binding_gets_a_hint(self):
        self.build("let () = print_int 1", compiler="ocamlopt", file="main.ml")
        self.record()
        self.assertIn("docs/instrument/ocaml.md",
                      self.passtrace("top", "t", "--by", "function").stderr)

    def test_the_guides_example(self):
        guide = (harness.ROOT / "docs/allocations.md").read_text()
        self.build(re.search(r"```c\n(.*?)```", guide, re.S)[1])
        self.record()
        self.assertEqual([(row["function"], row["self_alloc_bytes"], row["leaked_bytes"])
                          for row in self.top()],
                         [("scratch", 4_096_000, 0), ("remember", 64_000, 64_000)])
        query = re.search(r"```sql\n(.*?)```", guide, re.S)[1]
        self.assertEqual([row[0] for row in self.rows("t", query)[:2]], ["scratch", "main"])


class Lifetimes(Case):
    def test_a_second_library_at_the_same_address(self):
        for name, size in ("first", 111), ("other", 222):
            self.build(PLUGIN, "-shared", "-fPIC", "-fno-builtin", f"-DNAME={name}",
                       f"-DSIZE={size}", output=f"{name}.so")
        self.build(PLUGIN_HOST)
        self.record("./first.so", "./other.so")
        found = self.self_bytes()
        self.assertEqual((found["first"], found["other"]), (111, 222))
        self.assertEqual(self.rows("t", """SELECT count(*), count(DISTINCT bias) FROM module
            WHERE path LIKE '%first.so' OR path LIKE '%other.so'"""), [(2, 1)])

    def test_a_leak_that_was_rotated_away_ranks_first(self):
        self.build(SLOW_LEAK, "-w", "-fno-builtin")
        recorder = self.start(harness.PASSTRACE, "record", "-o", "t", "--alloc", "sampled", "--",
                              "./main", env={"PASSTRACE_MAX_SIZE": "1M",
                                             "PASSTRACE_SAMPLE_BYTES": 1024})
        window = "SELECT live_coverage, sum(self_alloc_bytes) FROM process, function_alloc " \
                 "WHERE function = 'early_leak'"
        self.finish(recorder, -signal.SIGKILL)
        self.assertEqual(self.rows("t", window), [("window", 0)])
        self.assertEqual(self.top("--sort", "self-alloc")[0]["function"], "churn")
        self.assertIn("Sorted by leaked",
                      self.passtrace("top", "t", "--by", "function").stdout)
        first = self.top()[0]
        self.assertEqual((first["function"], first["self_alloc_bytes"]), ("early_leak", 0))
        self.assertAlmostEqual(first["leaked_bytes"] / 100e6, 1, delta=0.05)
        report = self.passtrace("report", "t").stdout
        self.assertRegex(report, r"leaked +share.*\n.* early_leak")
        self.assertIn("As a process died, leaked counts what it still held.", report)


class FunctionTracing(Case):
    def tree(self, **env):
        self.build(CALLS, "-finstrument-functions")
        self.record(alloc="off", env=env)
        (self.tmp / "main").unlink()
        return self.rows(
            "t", "SELECT depth, name, calls FROM call_tree WHERE depth > 0 ORDER BY id")

    def test_calls_are_named_and_longjmp_closes_them(self):
        tree = self.tree()
        self.assertEqual(tree[:5], [(1, "main", 1), (2, "attempt", 1), (3, "doomed", 1),
                                    (4, "jump", 1), (2, "fib", 1)])
        self.assertEqual(sum(calls for _, name, calls in tree if name == "fib"), 177)

    def test_the_depth_limit(self):
        self.assertEqual(self.tree(PASSTRACE_FUNCTION_DEPTH=3), [
            (1, "main", 1), (2, "attempt", 1), (3, "doomed", 1), (2, "fib", 1), (3, "fib", 2)])
