"""record --passes on the installed gcc, held to its own -ftime-report and to a plain build."""

import os
import re
import shutil
import unittest

import harness

SOURCES = {
    "light.h": "#pragma once\ninline int light(int x) { return x + 1; }\n",
    "tables.h": "".join(f"struct S{i} {{ int a, b; int get() const {{ return a + b * {i}; }} }};\n"
                        for i in range(600)),
    "heavy.h": '#include "light.h"\n#include "tables.h"\n',
    "unit.cpp": """
        #include "light.h"
        #include "heavy.h"
        namespace planted {
        template <int N, int M> struct Hungry : Hungry<N - 1, 2 * M>, Hungry<N - 1, 2 * M + 1> {};
        template <int M> struct Hungry<0, M> {};
        template <class T, bool B = true> struct Box {
            Box(T given) : value(given) {}
            template <class... U> T with(U...) { return value; }
            T value;
        };
        }
        int size = sizeof(planted::Hungry<8, 1>);
        const char *text(const char *p) { return planted::Box<const char *>(p).with(1, 'c'); }
        int large(int *a) {
            int sum = 0;
        """ + "".join(f"if (a[{i}] > sum) sum += light(a[{i + 1}]);\n" for i in range(80))
    + "return sum; }\n",
    "small.h": "static inline int twice(int x) { return 2 * x; }\n",
    "small.c": '#include "small.h"\nint main(int n, char **v) { int unused; return twice(n); }\n',
    "wrong.cpp": "template <class T> struct A { typename T::no x; };\nA<int> a;\nint f( { }\n",
}
COLLECTED = "SELECT sum(alloc_bytes) FROM span_heap WHERE heap = 'ggc'"
UNITS = {"": 1, "k": 1 << 10, "M": 1 << 20}
needs_plugin = unittest.skipUnless(harness.GCC_PLUGIN.exists(), "gcc's plugin headers are missing")


def time_report(text):
    """For each row, its wall time in nanoseconds and its collected bytes."""
    row = r"^ (\S.*?) *:(?: *([\d.]+)(?: \( *\d+%\))?){3} +(\d+)([kM]?)"
    return {name: (float(wall) * 1e9, int(size) * UNITS[unit])
            for name, wall, size, unit in re.findall(row, text, re.MULTILINE)}


@harness.skip_if_sanitized("gcc is slow enough")
class GccCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.tree = self.tmp / "tree"
        self.tree.mkdir()
        for name, text in SOURCES.items():
            (self.tree / name).write_text(text)
        self.traces = self.tmp / "traces"
        self.recorder = harness.PASSTRACE
        # Not a cache that stands in for gcc.
        self.env = {"PATH": f"/usr/bin:{os.environ['PATH']}"}

    def record(self, script, status=0):
        return self.run_command(self.recorder, "record", "--passes", "-o", self.traces, "--",
                                "sh", "-c", script, cwd=self.tree, env=self.env, status=status)

    def imported(self):
        self.passtrace("import", self.traces, "-o", "traces.db")
        return "traces.db"

    def take_outputs(self):
        made = [path for path in self.tree.iterdir() if path.name not in SOURCES]
        outputs = {path.name: path.read_bytes() for path in made}
        for path in made:
            path.unlink()
        return outputs

    def assert_as_if_plain(self, *commands):
        """The same files, messages and statuses."""
        script = "".join(f"{{ {command}; echo $?; }} >said{number} 2>&1\n"
                         for number, command in enumerate(commands))
        self.run_command("sh", "-c", script, cwd=self.tree, env=self.env)
        plain = self.take_outputs()
        result = self.record(script)
        self.assertEqual(self.take_outputs(), plain)
        return result

    def assert_near(self, ours, theirs, share, slack=0):
        self.assertAlmostEqual(ours, theirs, delta=share * theirs + slack)


@needs_plugin
class Plugin(GccCase):
    def test_costs_agree_with_gcc_and_the_planted_ones_come_first(self):
        report = time_report(self.record("g++ -O2 -c unit.cpp -ftime-report").stderr)
        database = self.imported()
        spans = {name: (dur, size) for name, dur, size in self.rows(
            database, "SELECT name, sum(dur), sum(self_alloc_bytes) FROM span GROUP BY name")}
        passes = self.value(database, """
            SELECT count(DISTINCT s.name) FROM span s JOIN span p ON p.id = s.parent_id
            WHERE p.name = 'OptFunction' AND s.dur > 0 AND s.alloc_bytes > 0""")
        self.assertGreaterEqual(passes, 15)
        outside = sum(spans[name][1] for name in
                      ("cc1plus", "ExecuteCompiler", "Frontend", "Backend", "OptFunction"))
        total = self.value(database, "SELECT alloc_bytes FROM span WHERE name = 'cc1plus'")
        self.assertLess(outside, 0.2 * total)

        ticks = 40e6  # gcc's clock has steps of 10 ms, and each of its rows is rounded
        for span, phases in ("Frontend", ["parsing", "lang. deferred"]), \
                            ("Backend", ["opt and generate", "last asm", "finalize"]):
            theirs = sum(report.get(f"phase {phase}", [0])[0] for phase in phases)
            self.assert_near(spans[span][0], theirs, 0.05, ticks)
        collected = self.value(database, COLLECTED)
        self.assert_near(collected, report["TOTAL"][1], 0.1)

        def hungriest(*names):
            return self.value(database, f"""
                SELECT detail FROM span WHERE name IN ('{"', '".join(names)}')
                GROUP BY detail ORDER BY sum(alloc_bytes) DESC LIMIT 1""")

        self.assertEqual(hungriest("Source", "ParseSource"), "heavy.h")
        self.assertEqual(hungriest("InstantiateClass"), "planted::Hungry<8, 1>")
        self.assertEqual(hungriest("OptFunction"), "large")
        self.assertEqual(hungriest("expand"), "large")
        self.assertEqual(self.rows(database, """
            SELECT header, count, direct_count FROM build_header WHERE header NOT LIKE '/%'
            ORDER BY header"""), [("heavy.h", 1, 1), ("light.h", 1, 1), ("tables.h", 1, 0)])
        self.assertEqual(self.rows(database, """
            SELECT template, count FROM build_template WHERE template LIKE '%Box%' ORDER BY 1"""), [
                ("planted::Box<const char*>", 1), ("planted::Box<const char*>::Box", 1),
                ("planted::Box<const char*>::with<int, char>", 1)])
        self.assertEqual(self.value(database, """
            SELECT sum(count) FROM build_template WHERE template LIKE '%Hungry%'"""), 2 ** 9 - 1)
        self.assertEqual(self.value(database, """
            SELECT count(*) FROM span WHERE name = 'ParseFunctionDefinition'
            AND detail GLOB 'S*::get'"""), 600)

    def test_outputs_and_messages_are_those_of_a_plain_build(self):
        self.assert_as_if_plain(
            "g++ -O1 -g -frecord-gcc-switches -fverbose-asm -S -xc++ small.c",
            "gcc -O2 -Wall -flto -frandom-seed=1 -c small.c && gcc -flto small.o",
            "gcc -v -E small.c",
            "g++ -fsyntax-only wrong.cpp",
            "gcc -c -xc-header small.h && gcc -g -H -S small.c -o with-pch.s && rm small.h.gch")
        found = self.rows(self.imported(), """
            SELECT DISTINCT p.name FROM span s JOIN thread USING (utid) JOIN process p USING (upid)
            WHERE s.name = 'OptFunction' AND detail = 'main' ORDER BY 1""")
        self.assertEqual(found, [("cc1",), ("cc1plus",), ("lto1",)])

    def test_collections(self):
        self.record("gcc -S small.c -Q --param ggc-min-expand=2 --param ggc-min-heapsize=99 2>said")
        theirs = len(re.findall(r"\{GC \d+k? -> ", (self.tree / "said").read_text()))
        self.assertGreater(theirs, 0)
        self.assertEqual(self.value(self.traces, "SELECT count(*) FROM gc"), theirs)

    def end_in_expand(self, signal):
        """Another plugin, which is the user's, raises the signal as gcc leaves the pass."""
        (self.tmp / "fatal.c").write_text("""
            #include <signal.h>
            #include <string.h>
            int plugin_is_GPL_compatible;
            void register_callback(const char *, int, void (*)(const char **, void *), void *);
            int get_named_event_id(const char *, int);
            static int is_next;
            static void on_pass(const char **pass, void *context) {
                is_next = strcmp(pass[2], "expand") == 0;
            }
            static void on_gate(const char **gate, void *context) { if (is_next) raise(SIGNAL); }
            #define ON(event, f) register_callback("fatal", get_named_event_id(#event, 0), f, 0)
            int plugin_init(void *plugin, void *version) {
                ON(PLUGIN_PASS_EXECUTION, on_pass);
                ON(PLUGIN_OVERRIDE_GATE, on_gate);
                return 0;
            }""")
        self.run_command("gcc", "-shared", "-fPIC", f"-DSIGNAL={signal}", "fatal.c", "-ofatal.so")
        said = self.record("g++ -O1 -S -xc++ small.c -fplugin=../fatal.so", status=1).stderr
        self.assertRegex(self.passtrace("report", self.traces).stdout,
                         r"OptFunction +main\n.* expand\n")
        return said

    def test_a_killed_compiler_shows_its_pass_and_function(self):
        self.end_in_expand("SIGKILL")

    def test_a_crash_shows_them_too_and_blames_only_the_users_plugin(self):
        said = self.end_in_expand("SIGSEGV")
        self.assertRegex(said, r"PLUGIN_PASS_EXECUTION +\| fatal\n")


class OtherGcc(GccCase):
    """The plugin, if there is one, was built for other programs."""

    def setUp(self):
        super().setUp()
        self.recorder = self.tmp / "bin/passtrace"
        library = self.tmp / "lib/passtrace"
        library.mkdir(parents=True)
        self.recorder.parent.mkdir()
        shutil.copy(harness.PASSTRACE, self.recorder)
        shutil.copy(harness.PRELOAD, library)
        if harness.GCC_PLUGIN.exists():
            shutil.copy(harness.GCC_PLUGIN, library)
        (library / "gcc-plugin.fits").write_text("1-1\n")

    def test_outputs_and_messages_are_those_of_a_plain_build(self):
        said = self.assert_as_if_plain(
            "gcc -O1 -g -frecord-gcc-switches -fverbose-asm -Wall -S small.c", "gcc -v -E small.c",
            "g++ -fsyntax-only wrong.cpp", "gcc --help=params").stderr
        self.assertIn("plugin-dev", said)
        self.assertEqual(len(list(self.traces.glob("*.time-report"))), 2)
        self.run_command(self.recorder, "record", "--replace", "-o", self.traces, "true")
        self.assertEqual(list(self.traces.glob("*.time-report")), [])

    def test_the_time_report_belongs_to_the_process_and_counts_once(self):
        said = self.record("g++ -O1 -S -xc++ small.c -ftime-report").stderr
        self.assertEqual(said.count(" TOTAL "), 1)
        database = self.imported()
        self.assertEqual(self.rows(database, "SELECT name FROM process WHERE name != 'sh'"),
                         [("cc1plus",), ("g++",)])
        self.assertEqual(self.rows(database, """
            SELECT p.name, w.alloc_bytes FROM pass w JOIN process p USING (upid)
            WHERE w.name = 'phase setup'"""), [("cc1plus", time_report(said)["phase setup"][1])])
        self.assertEqual(self.rows(database, """
            SELECT name FROM call_tree WHERE NOT overlaps AND name NOT IN ('sh', 'g++')"""),
                         [("cc1plus",)])
