"""passtrace record: what it records, and where."""

import os
import shutil
import signal
import subprocess

import harness
from harness import PASSTRACE, PRELOAD, program, wait_for

SUBJECT = program("plain/record_subject")
PROCESSES = """SELECT ending, exit_status, signal, thread.alloc_count, thread.alloc_bytes
               FROM process JOIN thread USING (upid) ORDER BY process.start_ts"""


class RecordCase(harness.TestCase):
    def record(self, *command, options=(), **more):
        return self.passtrace("record", "-o", "t", *options, "--", *command, **more)

    def files(self, pattern="*", directory="t"):
        return sorted(path.name for path in (self.tmp / directory).glob(pattern)
                      if path.name != "passtrace.symbols")


class Processes(RecordCase):
    def test_one_process(self):
        result = self.record(SUBJECT, "allocate", 7, 100)
        [pid] = self.rows("t", "SELECT pid FROM process")[0]
        self.assertEqual(self.files(), [f"record_subject-{pid}.passtrace"])
        self.assertEqual(self.rows("t", "SELECT name, alloc_count, alloc_bytes FROM span"),
                         [("record_subject", 7, 700)])
        self.assertRegex(result.stderr, r"^passtrace: wrote 1 trace \(.*B\) to t\n")

    def test_fork_exec_and_immediate_exit(self):
        steps = "allocate 3 100 fork allocate 5 200 exec allocate 7 300 _exit 4"
        result = self.record(SUBJECT, *steps.split())
        self.assertEqual(self.rows("t", PROCESSES), [("exited", 0, None, 3, 300),
                                                     ("executed", None, None, 5, 1000),
                                                     ("exited", 4, None, 7, 2100)])
        self.assertEqual(self.files("*.ring"), [])
        self.assertEqual(self.rows("t", "SELECT * FROM diagnostic"), [])
        self.assertIn("wrote 3 traces", result.stderr)

    def test_the_signal_belongs_to_the_last_program_of_the_command(self):
        steps = "allocate 2 10 exec allocate 4 10 raise 9"
        result = self.record(SUBJECT, *steps.split(), status=-signal.SIGKILL)
        self.assertEqual(self.rows("t", PROCESSES),
                         [("executed", None, None, 2, 20), ("died", None, 9, 4, 40)])
        self.assertEqual(self.files("*.ring"), [])
        self.assertIn("died of signal 9", result.stderr)

    def test_children_of_a_shell(self):
        self.record("sh", "-c", 'for n in $(seq 40); do "$0" allocate $n 10 & done; wait', SUBJECT)
        self.assertEqual(self.rows("t", """SELECT calls, alloc_count FROM summary
                                           WHERE name = 'record_subject'"""), [(40, 820)])
        self.assertEqual(self.files("*.ring"), [])

    def test_rings_are_folded_while_the_command_runs(self):
        process = self.start(PASSTRACE, "record", "-o", "t", "sh", "-c",
                             '"$0" allocate 6 10 raise 9; echo gone; read line', SUBJECT,
                             stdin=subprocess.PIPE)
        self.assertEqual(process.stdout.readline(), "gone\n")
        wait_for(lambda: not self.files("record_subject*.ring"), "the fold")
        [trace] = self.files("record_subject*")
        self.assertEqual(self.rows(f"t/{trace}", PROCESSES), [("died", None, None, 6, 60)])
        self.finish(process, input="\n")

    def test_a_daemon_is_left_recording(self):
        os.mkfifo(self.tmp / "gate")
        result = self.record("sh", "-c", '{ read n <gate; exec "$0" allocate $n 10; } >&- 2>&- &',
                             SUBJECT)
        self.assertIn("sh left processes running", result.stderr)
        (self.tmp / "gate").write_text("9\n")
        wait_for(lambda: any(trace.stat().st_size and not os.path.exists(f"{trace}.ring")
                             for trace in self.tmp.glob("t/record_subject*.passtrace")))
        self.assertEqual(self.rows("t", PROCESSES)[-1], ("exited", 0, None, 9, 90))

    def test_alloc_off(self):
        self.record(SUBJECT, "allocate", 7, 100, options=["--alloc", "off"])
        self.assertEqual(self.value("t", "SELECT alloc_mode FROM process"), "off")
        self.assertFalse(self.value("t", "SELECT alloc_count FROM span"))

    @harness.skip_if_sanitized()
    def test_mallocs_are_charged_to_a_linked_program_s_spans(self):
        for name in ("record_linked", "record_linked-static"):
            with self.subTest(name):
                self.record(program(name), options=["--replace"])
                self.assertEqual(len(self.files()), 1)
                self.assertEqual(
                    self.rows("t", """SELECT name, depth, alloc_count, alloc_bytes, self_alloc_bytes
                                      FROM span WHERE depth > 0 ORDER BY depth"""),
                    [("outer", 1, 8, 3320, 3000), ("inner", 2, 5, 320, 320)])

    def test_a_missing_library_is_explained(self):
        self.run_command("cc", "-shared", "-xc", "-", "-o", "libgone.so", input="int gone;")
        self.run_command("cc", "-xc", "-", "-L.", "-lgone", "-o", "needy",
                         input="extern int gone; int main(void) { return gone; }")
        (self.tmp / "libgone.so").unlink()
        result = self.record("./needy", status=127)
        self.assertRegex(result.stderr, r"nothing was recorded: .* shared library is not found\n$")

    def test_a_static_program_is_explained(self):
        self.run_command("cc", "-static", "-xc", "-", "-o", "alone",
                         input="int main(void) { return 5; }")
        result = self.record("./alone", status=5)
        self.assertRegex(result.stderr, r"^passtrace: ./alone: nothing was recorded: .*static.*\n$")
        self.assertFalse((self.tmp / "t").exists())


class Environment(RecordCase):
    def variable(self, name, env=None):
        return self.record("printenv", name, options=["--replace"], env=env).stdout.rstrip("\n")

    def test_blocks_unless_told_otherwise(self):
        name = "PASSTRACE_ON_FULL"
        self.assertEqual(self.variable(name), "block")
        self.assertEqual(self.variable(name, {name: "drop"}), "drop")

    @harness.skip_if_sanitized()
    def test_the_user_s_preload_is_kept(self):
        ours, theirs = self.variable("LD_PRELOAD", {"LD_PRELOAD": "libm.so.6"}).split(":")
        self.assertTrue(PRELOAD.samefile(ours))
        self.assertEqual(theirs, "libm.so.6")

    def copy_passtrace(self, prefix, files):
        for file in files:
            copy = self.tmp / prefix / file.relative_to(harness.BUILD)
            copy.parent.mkdir(parents=True)
            shutil.copy(file, copy)
        return self.tmp / prefix / "bin/passtrace"

    def test_prefixes_that_the_loader_would_misread(self):
        for prefix in ("a b", "a:b", "$LIB"):
            with self.subTest(prefix):
                passtrace = self.copy_passtrace(prefix, [PASSTRACE, PRELOAD])
                result = self.run_command(passtrace, "record", "-o", "t", "--replace", "sh", "-c",
                                          'echo $LD_PRELOAD; exec "$0" allocate 2 8', SUBJECT)
                self.assertEqual(self.rows("t", PROCESSES)[-1], ("exited", 0, None, 2, 16))
                self.assertFalse(os.path.exists(os.path.dirname(result.stdout)))

    def test_a_missing_preload_library(self):
        passtrace = self.copy_passtrace("bare", [PASSTRACE])
        result = self.run_command(passtrace, "record", "touch", "ran", status=2)
        self.assertIn("libpasstrace-preload.so: cannot read", result.stderr)
        self.assertEqual(os.listdir(self.tmp), ["bare"])


class Directory(RecordCase):
    def test_each_run_gets_a_new_default(self):
        for _ in range(2):
            self.passtrace("record", "true")
        self.assertEqual(self.files(directory="."), ["passtrace-true", "passtrace-true.2"])
        self.assertEqual(len(self.files("*/*.passtrace", ".")), 2)

    def test_traces_need_append_or_replace(self):
        self.record("true")
        result = self.record("touch", "ran", status=2)
        self.assertIn("t: holds traces already; pass --append or --replace", result.stderr)
        self.record("touch", "ran", options=["--append", "--replace"], status=2)
        self.assertFalse((self.tmp / "ran").exists())
        self.assertIn("wrote 1 trace ", self.record(SUBJECT, options=["--append"]).stderr)
        self.assertEqual(self.rows("t", "SELECT name FROM process ORDER BY start_ts"),
                         [("true",), ("record_subject",)])

    def test_replace_removes_only_its_own_files(self):
        self.record("true")
        [old] = self.files()
        directory = self.tmp / "t"
        (directory / f"{old}.ring").write_bytes(bytes(4096))
        for copy in (f"{old}.12", f"{old}.bak", "saved"):
            shutil.copy(directory / old, directory / copy)
        (directory / "notes.passtrace").write_text("my notes")
        (directory / "folder.passtrace").mkdir()
        (directory / "link.passtrace").symlink_to("saved")
        result = self.record(SUBJECT, options=["--replace"])
        self.assertEqual([name for name in self.files() if not name.startswith("record_subject")],
                         ["folder.passtrace", "link.passtrace", "notes.passtrace", "saved",
                          f"{old}.bak"])
        self.assertIn("t/notes.passtrace: kept", result.stderr)
        self.assertIn("wrote 1 trace ", result.stderr)

    def test_replace_keeps_all_if_the_command_cannot_start(self):
        self.record("true")
        before = self.files()
        self.record("./missing", options=["--replace"], status=127)
        self.assertEqual(self.files(), before)

    def test_a_file_in_the_way(self):
        (self.tmp / "t").write_text("mine")
        self.assertIn("t: cannot record into this directory: Not a directory",
                      self.record("true", status=2).stderr)
        self.assertEqual((self.tmp / "t").read_text(), "mine")

    def test_a_command_that_changes_or_removes_the_directory(self):
        self.record("sh", "-c", 'cd / && exec "$0" allocate 1 8', SUBJECT)
        self.assertEqual(self.rows("t", PROCESSES)[-1], ("exited", 0, None, 1, 8))
        said = self.record("rm", "-r", "t", options=["--append"]).stderr
        # The recording makes it anew if it gets to look before the end.
        self.assertIn("wrote 1 trace" if any(self.tmp.glob("t/*.passtrace"))
                      else "t: was removed while rm ran", said)

    def test_the_printed_command_works_for_any_name(self):
        for name in ("a/b/c", "100%p%", "it's $(touch ran) é", "-x", "a\n\x1b[2J\udcff'\\"):
            with self.subTest(ascii(name)):
                said = self.passtrace("record", f"--output={name}", SUBJECT).stderr
                self.assertEqual(len(self.files("*.passtrace", name)), 1)
                self.assertNotIn("\x1b", said)
                command = said.splitlines()[1].removeprefix("passtrace: to read:")
                self.assertIn("record_subject", self.run_command("bash", "-c", command).stdout)
        self.assertFalse((self.tmp / "ran").exists())
