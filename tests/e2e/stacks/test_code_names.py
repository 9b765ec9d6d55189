"""Names of code, however it was loaded and wherever its debug information is."""

import contextlib
import os
import re
import shutil
import stat
import subprocess
import unittest
from pathlib import Path

from harness import PASSTRACE, PRELOAD, wait_for
from test_allocating_code import PLUGIN, Case

HOST = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
static void *load(const char *path) { return dlopen(path, RTLD_NOW); }
static void *run(void *library) { ((void (*)(void))dlsym(library, "run"))(); return library; }
int main(void) { %s }
"""

CALLING_BACK = """
static void *NAME(void *(*allocate)(long)) { return allocate(6); }
void *run(void *allocate) { return NAME(allocate); }
"""

INLINING = """#include <stdlib.h>
static void *volatile block;
static inline __attribute__((always_inline)) void inlined(void) { block = malloc(12345); }
int main(void) { inlined(); free(block); }
"""
WHOLE, LINE_ONLY, NAME_ONLY = ("inlined", 3), ("main", 3), ("main", None)


class Loading(Case):
    def run_host(self, body, *flags):
        for name, size in ("first", 111), ("other", 222):
            self.build(PLUGIN, "-shared", "-fPIC", "-fno-builtin", f"-DNAME={name}",
                       f"-DSIZE={size}", *flags, output=f"{name}.so")
        self.build(HOST % body)
        self.said = self.passtrace("record", "-o", "t", "--", "./main").stderr
        found = self.self_bytes()
        return found.get("first"), found.get("other")

    def modules(self):
        return self.value("t", "SELECT count(*) FROM module WHERE path LIKE '%/first.so'")

    def test_loading_again_takes_no_new_module(self):
        self.assertEqual(self.run_host("""for (int i = 0; i < 200; i++) {
            dlclose(run(load("./first.so"))); dlclose(run(load("./other.so"))); }""",
                                       "-nostartfiles"), (22200, 44400))
        self.assertLessEqual(self.modules(), 8)

    def test_a_new_address_each_time(self):
        self.assertEqual(self.run_host("""for (int i = 0; i < 50; i++) {
            void *library = run(load("./first.so"));
            char *place = (char *)((long)dlsym(library, "run") & -getpagesize());
            dlclose(library);
            mmap(place, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }"""), (5550, None))
        self.assertEqual(self.modules(), 8)

    def test_unloading_that_bypasses_our_dlclose_as_libcs_own_does(self):
        self.assertEqual(self.run_host("""
            int (*unload)(void *) = dlsym(load("libc.so.6"), "dlclose");
            for (int i = 0; i < 3; i++) {
                unload(run(load("./first.so"))); unload(run(load("./other.so"))); }"""), (333, 666))

    def test_a_busy_thread_forgets_an_unloaded_library_too(self):
        self.assertEqual(self.run_host("""for (int i = 0; i < 17000; i++) {
                void *volatile block = malloc(1); free(block); }
            dlclose(run(load("./first.so"))); dlclose(run(load("./other.so")));"""), (111, 222))

    def test_a_relative_path_and_then_another_directory(self):
        self.assertEqual(self.run_host('void *it = load("./first.so"); chdir("/"); run(it);'),
                         (111, None))

    def test_a_library_that_is_replaced_between_loads(self):
        self.assertEqual(self.run_host("""dlclose(run(load("./first.so")));
            rename("other.so", "first.so"); dlclose(run(load("./first.so")));"""), (None, 222))
        self.assertIn("first.so: not the binary that was traced", self.said)
        self.assertEqual(self.value("t", "SELECT kind FROM diagnostic"), "unusable_binary")

    def test_another_namespace(self):
        if b"_dl_find_object\0" not in PRELOAD.read_bytes():
            self.skipTest("built for a glibc that does not tell of other namespaces")
        for name in "first", "other":
            self.build(CALLING_BACK, "-shared", "-fPIC", f"-DNAME={name}", output=f"{name}.so")
        self.build(HOST % """for (int i = 0; i < 4; i++) {
            void *it = dlmopen(LM_ID_NEWLM, i % 2 ? "./first.so" : "./other.so", RTLD_NOW);
            free(((void *(*)(void *))dlsym(it, "run"))(malloc));
            dlclose(it); }""")
        self.record()
        found = self.self_bytes()
        self.assertEqual((found["first"], found["other"]), (12, 12))

    def test_a_program_that_is_started_through_the_loader(self):
        self.build(HOST % 'chdir("/"); free(malloc(77));', "-fno-builtin")
        headers = self.run_command("readelf", "-l", "main").stdout
        [loader] = re.findall(r"interpreter: (.*)]", headers)
        self.passtrace("record", "-o", "t", "--", loader, "./main")
        self.assertEqual(self.self_bytes()["main"], 77)

    def test_a_pipe_in_the_place_of_a_library(self):
        self.assertEqual(self.run_host("""run(load("./first.so"));
            unlink("first.so"); mkfifo("first.so", 0600);"""), (None, None))
        self.assertIn("first.so: not a regular file", self.said)


class DebugInformation(Case):
    def place(self):
        [place] = self.rows("t", "SELECT function, line FROM line_alloc "
                                 "WHERE self_alloc_bytes = 12345")
        return place

    def problems(self):
        return self.rows("t", "SELECT kind, message FROM diagnostic")

    def check(self, place, problem=None):
        shutil.rmtree(self.tmp / "t", ignore_errors=True)
        said = self.passtrace("record", "-o", "t", "--", "./main").stderr
        self.assertEqual(self.place(), place)
        if problem is None:
            self.assertEqual(self.problems(), [])
            return
        [(kind, message)] = self.problems()
        self.assertEqual(kind, "unusable_debug_info")
        self.assertRegex(message, f"{self.tmp}/main: .*{problem}")
        self.assertIn(message, said)

    def split(self, *flags):
        self.build(INLINING, "-O2", "-gsplit-dwarf", "-c", *flags, output="main.o")
        self.run_command("cc", "main.o", "-o", "main")

    def test_compressed_sections(self):
        for method in "zlib", "zlib-gnu", "zstd":
            with self.subTest(method):
                self.build(INLINING, "-O2")
                self.run_command("objcopy", f"--compress-debug-sections={method}", "main")
                self.check(WHOLE)

    def test_a_damaged_zstd_section(self):
        self.build(INLINING, "-O2")
        self.run_command("objcopy", "--compress-debug-sections=zstd", "main")
        binary = self.tmp / "main"
        binary.write_bytes(binary.read_bytes().replace(b"\x28\xb5\x2f\xfd", b"oops"))
        self.check(NAME_ONLY, "zstd is damaged")

    def test_split_units_that_go_and_come_back(self):
        self.split()
        self.check(WHOLE)
        (self.tmp / "main.dwo").rename(self.tmp / "kept")
        os.mkfifo(self.tmp / "main.dwo")
        self.check(LINE_ONLY, "main.dwo is not a regular file")
        (self.tmp / "kept").rename(self.tmp / "main.dwo")
        self.passtrace("symbolize", "t")
        self.assertEqual((self.place(), self.problems()), (WHOLE, []))

    def test_a_package(self):
        self.split("-gdwarf-4")
        self.run_command("dwp", "-e", "main", "-o", "main.dwp")
        (self.tmp / "main.dwo").unlink()
        self.check(LINE_ONLY, r"main.dwo is missing; its \.dwp")

    @unittest.skipUnless(shutil.which("dwz"), "needs dwz")
    def test_dwz(self):
        def share(*flags):
            self.build(INLINING, "-O2")
            shutil.copy(self.tmp / "main", self.tmp / "twin")
            self.run_command("dwz", *flags, "-m", "common", "main", "twin")

        share("--dwarf-5")
        self.check(NAME_ONLY, "supplementary")
        share()
        self.check(WHOLE)
        (self.tmp / "common").unlink()
        os.mkfifo(self.tmp / "common")
        self.check(NAME_ONLY, "common: not a regular file")

    def test_saved_names_are_private_and_no_planted_file_is_opened(self):
        self.build(INLINING, "-O2")
        self.record(umask=0)
        saved = self.tmp / "t/passtrace.symbols"
        self.assertEqual(stat.S_IMODE(saved.stat().st_mode), 0o600)
        saved.rename(self.tmp / "elsewhere")
        for plant in os.mkfifo, lambda path: path.symlink_to("../elsewhere"):
            plant(saved)
            said = self.passtrace("symbolize", next(saved.parent.glob("*.passtrace")), status=None)
            self.assertIn("passtrace.symbols: not a regular file", said.stderr)
            saved.unlink()


class WhileRecordingCase(Case):
    def saved(self):
        """Without the order, which is that in which the traces were found."""
        text = self.run_command("zstd", "-dc", "t/passtrace.symbols").stdout
        return sorted(sorted(module.splitlines()) for module in text.split("\nmodule\t"))

    def check_against_naming_afterwards(self):
        saved = self.saved()
        (self.tmp / "t/passtrace.symbols").unlink()
        self.passtrace("symbolize", "t")
        self.assertEqual(saved, self.saved())
        return str(saved)


class WhileRecording(WhileRecordingCase):
    """On a machine with an idle core, record names code while the command runs."""

    def record_script(self, last_step):
        self.build(INLINING, "-O2")
        script = f"./main; ls / >/dev/null; sleep 0.3; ./main; {last_step}"
        return self.passtrace("record", "-o", "t", "--", "sh", "-c", script).stderr

    def test_names_are_those_of_naming_afterwards(self):
        self.assertNotIn("left processes", self.record_script(":"))
        self.assertIn("inlined", self.check_against_naming_afterwards())

    def test_a_trace_that_is_removed_adds_no_names(self):
        self.record_script("rm t/ls-*.passtrace")
        self.assertNotIn("bin/ls", self.check_against_naming_afterwards())

    def test_a_program_that_is_rebuilt_gets_no_wrong_names(self):
        self.build(INLINING.replace("inlined", "another"), "-O2", output="next")
        self.assertIn("not the binary that was traced", self.record_script("cp next main"))
        self.assertNotIn("another", self.check_against_naming_afterwards())


class OnAMachineOfOurMaking(WhileRecordingCase):
    """Its load and its cgroups are made up, so that the real ones do not matter. What record has
    prepared shows as files in its memory."""

    IDLE = "0.00 0.00 0.00 1/99 99"

    def start_record(self, load=IDLE, quota="max"):
        """Returns once ./main has run. The command ends with its input."""
        self.require("unshare", "-rm", "mount", "--bind", "/proc/uptime", "/proc/loadavg")
        (self.tmp / "load").write_text(load)
        (self.tmp / "cgroup/cpu").mkdir(parents=True, exist_ok=True)
        (self.tmp / "cgroup/cpu.max").write_text(f"{quota} 100000")
        (self.tmp / "cgroup/cpu/cpu.cfs_quota_us").write_text(quota.replace("max", "-1"))
        machine = ("mount --bind load /proc/loadavg; mount --bind cgroup /sys/fs/cgroup; "
                   'exec "$@"')
        self.recorder = self.start("unshare", "-rm", "sh", "-ec", machine, "sh", PASSTRACE,
                                   "record", "-o", "t", "--replace", "--",
                                   "sh", "-c", "./main; echo; cat", stdin=subprocess.PIPE)
        self.recorder.stdout.readline()

    def copies_with(self, symbol):
        count = 0
        for file in Path(f"/proc/{self.recorder.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                if os.readlink(file).startswith("/memfd:"):
                    count += symbol in file.read_bytes()
        return count

    def test_a_prepared_program_gets_the_same_names(self):
        self.build(INLINING, "-O2", "-Dblock=landmark")
        self.start_record()
        wait_for(lambda: self.copies_with(b"landmark"))
        self.assertEqual(self.copies_with(b"gnu_get_libc_version"), 1)
        self.finish(self.recorder, input="")
        self.assertIn("inlined", self.check_against_naming_afterwards())

        self.start_record()
        wait_for(lambda: self.copies_with(b"landmark"))
        (self.tmp / "main").write_bytes(b"")
        self.assertIn("not an ELF", self.finish(self.recorder, input="").stderr)
        self.assertNotIn("inlined", self.check_against_naming_afterwards())

    def test_a_large_program_that_zstd_packed_is_not_copied(self):
        self.build(PLUGIN, "-shared", "-fPIC", "-fno-builtin", "-DNAME=landmark", "-DSIZE=1",
                   output="inner.so")
        self.build("const char ballast[40 << 20] = {1}; void run(void); int main(void) { run(); }",
                   "-g3", "./inner.so")
        self.run_command("objcopy", "--compress-debug-sections=zstd", "main")
        os.utime(self.tmp / "inner.so")  # its turn then comes last
        self.start_record()
        wait_for(lambda: self.copies_with(b"landmark"))
        self.assertEqual(self.copies_with(b"ballast"), 0)

    def test_only_the_c_library_is_prepared_where_no_core_is_known_to_be_free(self):
        self.build(INLINING)
        for machine in {"quota": "50000"}, {"load": "0.00 0.00 0.00 0/0 0"}:
            with self.subTest(machine):
                self.start_record(**machine)
                wait_for(lambda: self.copies_with(b"gnu_get_libc_version"))
                wait_for(lambda: len(os.listdir(f"/proc/{self.recorder.pid}/task")) == 1,
                         "the thread's end")
                self.finish(self.recorder, input="")
                self.assertIn("inlined", str(self.saved()))
