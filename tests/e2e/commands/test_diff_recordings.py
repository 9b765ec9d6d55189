"""passtrace diff on programs as they run, and record --repeat, which makes its sides."""

import json
import os
import re
import shutil
import signal

import harness
from harness import PASSTRACE, wait_for

CURRY = harness.BUILD / "examples/curry"


def curry_source(levels, steps):
    """Each level doubles the work of `typing`; the steps are the work of `run`."""
    tower = "".join(f"let t{i + 1} = (t{i}, t{i}) in " for i in range(levels))
    return (f"let tower = let t0 = fun x -> x in {tower} 0\n"
            "let rec spin n = if n = 0 then 0 else spin (n - 1)\n"
            f"let () = print_int (spin {steps})\n")


def without_glibc_signals(status):
    """glibc keeps signals 32 and 33 for itself, and sets them up when a thread starts."""
    return re.sub(r"[0-9a-f]{16}", lambda mask: hex(int(mask[0], 16) & ~(3 << 31)), status)


class Recordings(harness.TestCase):
    def curry(self, side, run=1, levels=2, steps=10):
        (self.tmp / "a.curry").write_text(curry_source(levels, steps))
        directory = self.tmp / side / f"run-{run}"
        directory.mkdir(parents=True)
        self.run_command(CURRY, "a.curry", env={"PASSTRACE_FILE": directory / "a.passtrace",
                                                "PASSTRACE_ON_FULL": "block"})

    def diff(self, *arguments, status=0):
        return json.loads(self.passtrace("diff", "-f", "json", *arguments, status=status).stdout)

    def test_the_gate_names_the_pass_that_was_slowed(self):
        """Load stretches wall time without bound, but CPU time by far less than the 3 times that
        the gate allows; and the slow pass has 16 times the work. The sides take turns, so that a
        busy spell falls on all."""
        for run in range(1, 6):
            for side, levels in ("old", 10), ("same", 10), ("slow", 14):
                self.curry(side, run, levels, steps=100000)
        for gate in (("--on", "cpu", "--fail-over", "200%"),
                     ("--on", "alloc", "--fail-over", "10%")):
            self.passtrace("diff", "old", "same", *gate)
            result = self.passtrace("diff", "old", "slow", *gate, status=1)
            self.assertIn(f"FAIL typing: {gate[1]} grew", result.stderr)
            self.assertNotIn("FAIL run:", result.stderr)

    def test_counters(self):
        self.curry("old", steps=100)
        self.curry("new", steps=175)
        for by in "name", "detail", "path":
            row = self.diff("old", "new", "--on", "counter:tail_calls", "--by", by)[0]
            self.assertEqual(row["new_whole"] - row["old_whole"], 75)
            if by != "detail":
                self.assertEqual(row["change"], 75)

    def test_heaps_agree_with_the_views(self):
        self.curry("old")
        self.curry("new", levels=12)
        for measure, figure in [("top-heap", "sum(top_heap)"), ("peak-heap", "max(abs_top_heap)"),
                                ("retained-heap", "max(retained_heap)"), ("cpu", "sum(cpu_dur)")]:
            passes = dict(self.rows("new", f"SELECT name, {figure} FROM pass GROUP BY name"))
            for by in "name", "path":
                rows = self.diff("old", "new", "--on", measure, "--by", by)
                self.assertEqual({row["name"]: row["new"] for row in rows if row["name"] in passes},
                                 passes, (measure, by))
        [row] = self.diff("old", "new", "--on", "peak-resident")
        self.assertEqual((row["name"], row["new"]),
                         ("curry", self.value("new", "SELECT peak_resident FROM process")))


@harness.skip_if_sanitized()
class Unmodified(harness.TestCase):
    def record(self, side, mode, size):
        (self.tmp / "a.c").write_text(
            "#include <stdlib.h>\n"
            f"void *grower(void) {{ return malloc({size}); }}\n"
            "void *steady(void) { return malloc(5000); }\n"
            "int main(void) { void *p = steady(); grower(); free(p); }\n")
        self.run_command("cc", "-g", "-w", "a.c", "-o", "a")
        self.passtrace("record", "--repeat", 2, "--alloc", mode, "-o", side, "--", "./a")

    def test_functions_and_modes(self):
        self.record("old", "stacks", 1000)
        self.record("new", "stacks", 3000)
        result = self.passtrace("diff", "old", "new", "--by", "function", "--fail-over", "100%",
                                "--on", "self-alloc,peak-heap,retained-heap", "-f", "json",
                                status=1)
        self.assertEqual([(row["function"], row["old"], row["new"])
                          for row in json.loads(result.stdout) if row["gate"] == "fail"],
                         [("grower", 1000, 3000)] * 3)
        self.assertNotIn("warning", result.stderr)
        self.assertIn("FAIL a: peak-heap grew from 5.86 KiB to 7.81 KiB", self.passtrace(
            "diff", "old", "new", "--on", "peak-heap", "--fail-over", "10%", status=1).stderr)

        self.passtrace("record", "--alloc", "off", "-o", "plain", "--", "./a")
        result = self.passtrace("diff", "old", "plain", "-f", "markdown")
        for text in result.stderr, result.stdout:
            self.assertIn("recorded in different modes (old: stacks; new: off)", text)
            self.assertIn("times include the cost of taking stacks", text)
        self.assertEqual(self.passtrace("diff", "plain", "plain").stderr, "")

    def test_the_recipe_for_ci(self):
        recipe = (harness.ROOT / "docs/diff.md").read_text().split("```sh\n")[-1].split("```")[0]
        for name, levels in ("before", 2), ("after", 11):
            (self.tmp / f"{name}.curry").write_text(curry_source(levels, 10))
            (self.tmp / name).write_text(f"#!/bin/sh\nexec '{CURRY}' {name}.curry\n")
            (self.tmp / name).chmod(0o755)
        self.run_command("sh", "-c", recipe, status=1, env={
            "PATH": f"{PASSTRACE.parent}:{os.environ['PATH']}",
            "OLD": "./before", "NEW": "./after", "SOURCE": "unused"})
        comment = (self.tmp / "diff.md").read_text()
        self.assertEqual(comment.count("pairs of runs"), 3)
        self.assertRegex(comment, r"(?m)^\| `typing` .* \*\*FAIL\*\* \|$")

    def test_the_first_examples_compare_programs_of_different_names(self):
        blocks = (harness.ROOT / "docs/diff.md").read_text().split("```sh\n")[1:3]
        (self.tmp / "big.src").write_text(curry_source(2, 10))
        for name in "old-compiler", "new-compiler":
            shutil.copy(CURRY, self.tmp / name)
        for block, options in zip(blocks, ("--budget 0s", "")):
            # Times depend on the load; calls do not.
            script = f"{block.split('```')[0].strip()} --on calls -f json {options} >rows"
            result = self.run_command("sh", "-ec", script,
                                      env={"PATH": f"{PASSTRACE.parent}:{os.environ['PATH']}",
                                           "LD_LIBRARY_PATH": harness.BUILD / "lib"})
            rows = json.loads((self.tmp / "rows").read_text())
            statuses = {row["name"]: row["status"] for row in rows}
            self.assertEqual((statuses["new-compiler"], set(statuses.values())), ("same", {"same"}))
            self.assertIn("the program old-compiler with new-compiler", result.stderr)
        self.passtrace("diff", "old", "new", "--on", "calls", "--fail-over", "0%", "--exact-names",
                       status=1)

    def test_a_probe_hides_no_spike(self):
        (self.tmp / "a.c").write_text(
            "#include <passtrace.h>\n#include <stdlib.h>\n"
            "void probe(passtrace_heap_sample *sample, void *_) { sample->heap_bytes = 5000; }\n"
            "int main(void) { passtrace_start(0); passtrace_profile_probe(probe, 0);\n"
            '  passtrace_pass_begin(PASSTRACE_NAME("calm"), 0); passtrace_pass_end();\n'
            '  passtrace_pass_begin(PASSTRACE_NAME("spike"), 0);\n'
            "  void *volatile p = malloc(1 << 20); free(p); passtrace_pass_end(); }\n")
        self.run_command("cc", "-w", "a.c", f"-I{harness.ROOT}/writer", f"-L{harness.BUILD}/lib",
                         f"-Wl,-rpath,{harness.BUILD}/lib", "-lpasstrace", "-o", "a")
        self.passtrace("record", "--alloc", "counts", "-o", "t", "--", "./a")
        rows = json.loads(self.passtrace("diff", "t", "t", "--on", "peak-heap", "-fjson").stdout)
        peaks = {row["name"]: row["new"] for row in rows}
        self.assertEqual((peaks["calm"], peaks["spike"]), (5000, 1 << 20))

    def test_a_run_that_died(self):
        self.passtrace("record", "--alloc", "off", "-o", "old", "sh", "-c", ":")
        self.passtrace("record", "--alloc", "off", "-o", "new", "sh", "-c", "kill -9 $$", status=-9)
        self.assertIn("a process did not finish", self.passtrace("diff", "old", "new").stderr)


class Repeat(harness.TestCase):
    RECORD = (PASSTRACE, "record", "--alloc", "off", "-o", "t")

    def record(self, *arguments, **options):
        return self.run_command(*self.RECORD, *arguments, **options)

    def traces(self):
        return sorted(str(path.parent.relative_to(self.tmp))
                      for path in self.tmp.rglob("*.passtrace"))

    def test_append_and_replace(self):
        self.assertIn("diff OLD t\n", self.record("--repeat", 2, "true").stderr)
        self.assertEqual(self.traces(), ["t/run-1", "t/run-2"])
        for options in ("--repeat", 1), ():
            self.assertIn("holds traces already", self.record(*options, "true", status=2).stderr)
        self.record("--repeat", 1, "--append", "true")
        self.record("--repeat", 1, "--replace", "./missing", status=127)
        self.assertEqual(self.traces(), ["t/run-1", "t/run-2", "t/run-3"])
        (self.tmp / "t/run-3/notes").write_text("kept")
        self.record("--repeat", 1, "--replace", "true")
        self.assertEqual(self.traces(), ["t/run-1"])
        self.assertEqual(sorted(os.listdir(self.tmp / "t")), ["run-1", "run-3"])
        self.record("--replace", "true")
        self.assertEqual(self.traces(), ["t"])
        self.record("--repeat", 0, "true", status=2)

    def test_every_run_starts_alike(self):
        (self.tmp / "input").write_text("skipped\nread\n")
        command = ("grep", "-h", "-E", "^(Sig(Blk|Ign)|read|skipped)", "-", "/proc/self/status")
        with open(self.tmp / "input", "rb", buffering=0) as stream:
            stream.seek(len("skipped\n"))
            once = self.run_command(*command, stdin=stream).stdout
            stream.seek(len("skipped\n"))
            thrice = self.record("--repeat", 3, *command, stdin=stream).stdout
        self.assertEqual(without_glibc_signals(thrice), without_glibc_signals(once) * 3)
        preloads = self.record("--repeat", 2, "--replace", "printenv", "LD_PRELOAD").stdout
        self.assertEqual(len(set(preloads.splitlines())), 1)

    def test_piped_input_gets_a_warning(self):
        for text in ("source", ""):
            pipe, writer = os.pipe()
            os.write(writer, text.encode())
            os.close(writer)
            with open(pipe, "rb") as stream:
                result = self.record("--repeat", 2, "--replace", "cat", stdin=stream)
            self.assertEqual("is a pipe" in result.stderr, bool(text))

    def test_a_stray_file_is_mentioned_once(self):
        self.record("--repeat", 3, "true")
        (self.tmp / "t/notes").write_text("no profile")
        self.assertEqual(self.passtrace("diff", "t", "t").stderr.count("skipped 1 file"), 1)

    def test_a_failure_ends_the_runs(self):
        result = self.record("--repeat", 5, "sh", "-c", "[ -e seen ] && exit 3; : >seen", status=3)
        self.assertIn("stopped after run 2 of 5", result.stderr)
        self.assertEqual(self.traces(), ["t/run-1", "t/run-2"])

    def test_a_signal_ends_the_runs_though_the_command_survives_it(self):
        process = self.start(*self.RECORD, "--repeat", 5, "sh", "-c",
                             "trap 'exit 0' TERM; : >ready; while sleep 0.01; do :; done")
        wait_for((self.tmp / "ready").exists)
        process.terminate()
        self.assertIn("stopped after run 1 of 5", self.finish(process, -signal.SIGTERM).stderr)
