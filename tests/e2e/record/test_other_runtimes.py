"""Hosts in which something else replaces the C library's functions, or the whole of it."""

import re
import shutil
import sysconfig
from pathlib import Path

import harness
from harness import PRELOAD, ROOT

BUSY = ROOT / "tests/programs/hosts/busy.cpp"
LIBRARIES = Path("/usr/lib") / sysconfig.get_config_var("MULTIARCH")


class HostCase(harness.TestCase):
    def build(self, compiler, *options):
        if shutil.which(compiler) is None:
            self.skipTest(f"needs {compiler}")
        if self.run_command(compiler, "-g", "-pthread", BUSY, *options, "-o", "host",
                            status=None).returncode != 0:
            self.skipTest(f"{compiler} lacks {options}")

    def record(self, *command, **options):
        shutil.rmtree(self.tmp / "t", ignore_errors=True)
        return self.passtrace("record", "-o", "t", "--", *command, **options)


@harness.skip_if_sanitized()
class Sanitizers(HostCase):
    def check(self, compiler, sanitizer, *options, env=None):
        with self.subTest(options):
            self.build(compiler, f"-fsanitize={sanitizer}", *options)
            env = {"ASAN_OPTIONS": None, "TSAN_OPTIONS": None, "UBSAN_OPTIONS": None, **(env or {})}
            plain = self.run_command("./host", env=env, status=None)
            if plain.returncode != 0:
                self.skipTest("the sanitizer does not work here")
            recorded = self.record("./host", env=env)
            self.assertEqual(recorded.stdout, plain.stdout)
            self.assertNotIn("Sanitizer", recorded.stderr)
            self.assertEqual(self.rows("t", """
                SELECT max((SELECT count(*) FROM thread WHERE upid = process.upid)) >= 5 AS has_all,
                       EXISTS (SELECT 1 FROM diagnostic WHERE kind = 'sanitizer') AS is_told
                FROM process"""), [(True, sanitizer != "undefined")])

            plain = self.run_command("./host", "faults", env=env, status=None)
            recorded = self.record("./host", "faults", env=env, status=plain.returncode)
            finding = re.compile(r"\w+Sanitizer: [a-z][a-z -]+|runtime error: \w+")
            self.assertTrue(finding.search(plain.stderr), plain.stderr)
            self.assertEqual(finding.findall(recorded.stderr), finding.findall(plain.stderr))

    def check_gcc(self, sanitizer, runtime):
        self.check("g++", sanitizer)
        self.check("g++", sanitizer, f"-static-lib{runtime}")

    def check_clang(self, sanitizer):
        self.check("clang++", sanitizer)
        if shutil.which("clang++"):
            folder = self.run_command("clang++", "-print-runtime-dir").stdout.strip()
            self.check("clang++", sanitizer, "-shared-libsan", f"-Wl,-rpath,{folder}")

    def test_gcc_address(self):
        self.check_gcc("address", "asan")

    def test_gcc_thread(self):
        self.check_gcc("thread", "tsan")

    def test_gcc_leak(self):
        self.check_gcc("leak", "lsan")

    def test_gcc_undefined(self):
        self.check_gcc("undefined", "ubsan")

    def test_clang_address(self):
        self.check_clang("address")

    def test_clang_thread(self):
        self.check_clang("thread")

    def test_clang_undefined(self):
        self.check_clang("undefined")

    def test_clang_leak(self):
        self.check("clang++", "leak")

    def test_clang_memory(self):
        self.check("clang++", "memory")

    def test_a_runtime_that_is_preloaded_into_a_plain_program(self):
        self.build("g++")
        runtime = self.run_command("g++", "-print-file-name=libasan.so").stdout.strip()
        self.record("sh", "-c", f'LD_PRELOAD="$LD_PRELOAD:{runtime}" exec ./host')
        self.assertIn(("sanitizer",), self.rows("t", "SELECT kind FROM diagnostic"))


@harness.skip_if_sanitized()
class PreloadedLibraries(HostCase):
    def check(self, name, *wrapper, env=None):
        library = LIBRARIES / name
        if not library.exists():
            self.skipTest(f"needs {library}")
        self.build("g++")
        plain = self.run_command(*wrapper, "env", f"LD_PRELOAD={library}", "./host", env=env)
        for both in (f"{PRELOAD}:{library}", f"{library}:{PRELOAD}"):
            with self.subTest(both):
                recorded = self.record(*wrapper, "env", f"LD_PRELOAD={both}", "./host", env=env)
                self.assertEqual(recorded.stdout, plain.stdout)
                self.assertEqual(self.rows("t", """
                    SELECT self_alloc_bytes, leaked_bytes FROM function_alloc
                    WHERE function GLOB 'work*' AND heap = 'malloc'"""), [(5000, 0)])

    def test_faketime(self):
        self.check("faketime/libfaketime.so.1", env={"FAKETIME": "@2001-02-03 04:05:06"})

    def test_fakeroot(self):
        self.check("libfakeroot/libfakeroot-sysv.so", "fakeroot-sysv")

    def test_eatmydata(self):
        self.check("libeatmydata.so")

    def test_jemalloc(self):
        self.check("libjemalloc.so.2")

    def test_tcmalloc(self):
        self.check("libtcmalloc_minimal.so.4")

    def test_mimalloc(self):
        self.check("libmimalloc.so.2")


@harness.skip_if_sanitized()
class Musl(HostCase):
    def test_its_programs_run_with_the_preload_library(self):
        if shutil.which("musl-gcc") is None:
            self.skipTest("needs musl-gcc")
        self.run_command("musl-gcc", "-D_GNU_SOURCE", BUSY.with_name("portable.c"), "-o", "host")
        result = self.run_command("./host", status=3,
                                  env={"LD_PRELOAD": PRELOAD, "PASSTRACE_FILE": "t.passtrace"})
        self.assertEqual(result.stdout.split(), [str(2 << 8), str(3 << 8)])
        self.assertIn("built for another C library", result.stderr)
        self.assertEqual([path.name for path in self.tmp.iterdir()], ["host"])

    def test_the_preload_library_needs_nothing_that_a_loader_could_lack(self):
        listing = self.run_command("readelf", "--dynamic", PRELOAD).stdout
        self.assertEqual(re.findall(r"NEEDED.*\[(.*)\]", listing), ["libc.so.6"])
        imports = [line.split() for line in
                   self.run_command("nm", "-Du", PRELOAD).stdout.splitlines()]
        self.assertEqual({kind for kind, _ in imports} - {"w", "v"}, set())
        # No linker or loader misses a weak function, so this has to.
        optional = r"^AnnotateIgnoreWrites|@GLIBC|^_ITM_|^ZSTD_trace_|^_r_debug$|^_dl_"
        self.assertEqual([name for _, name in imports if not re.search(optional, name)], [])

    def test_the_compressor_does_not_use_the_hosts_malloc(self):
        library = harness.BUILD / "lib/libpasstrace.a"
        imports = self.run_command("nm", "-u", library).stdout.split()
        self.assertIn("mmap", imports)
        self.assertEqual({"malloc", "ZSTD_compress2"} & set(imports), set())

    def test_the_compressor_is_not_exported(self):
        exports = self.run_command("nm", "-D", "--defined-only", PRELOAD).stdout
        self.assertIn(" malloc\n", exports)
        self.assertNotRegex(exports, r" T [A-Z]+_")
