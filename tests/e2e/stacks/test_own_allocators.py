"""Allocators that a preloaded `malloc` does not reach: in the executable, in plug-ins, and behind
other names. Each host must get the definitions that it gets unrecorded."""

import shutil

import harness
from harness import ROOT

INTERFACES = ROOT / "tests/programs/hosts/allocator_interfaces.c"
BINDINGS = (["-Wl,-z,lazy"], ["-Wl,-z,now", "-Wl,-z,relro"], ["-fno-plt", "-Wl,--hash-style=sysv"])

# host FLAGS PLUGIN...: gives each plug-in's work() a block of 5,000 bytes, and prints its answer.
LOADER = r"""
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
    puts("start");
    for (int i = 2; i < argc; i++) {
        void *plugin = dlopen(argv[i], (int)strtol(argv[1], NULL, 0));
        if (plugin == NULL) return 1;
        printf("%d\n", ((int (*)(void *))dlsym(plugin, "work"))(malloc(5000)));
        dlclose(plugin);
    }
}"""
LAZY, NOW, DEEPBIND = 1, 2, 8

CONSUMER = """
#include <stdlib.h>
static void (*volatile release)(void *) = free;
__attribute__((constructor)) static void prepare(void) { free(malloc(3000)); }
int work(void *block) { release(malloc(7000)); free(block); return 0; }
void *lend(void) { return malloc(900); }"""

ARENA = """
#include <string.h>
static char arena[1 << 20] __attribute__((aligned(16)));
static size_t used;
static void *take(size_t size) {
    char *block = arena + used;
    used += (size | 15) + 1;
    return block;
}
"""

OWN_MALLOC = ARENA + """
void *malloc(size_t size) { return take(size); }
void free(void *block) { (void)block; }
void *calloc(size_t count, size_t size) { return take(count * size); }
void *realloc(void *block, size_t size) { return memmove(take(size), block ?: arena, size); }
int work(void *block);
void *lend(void);
int main(void) { work(malloc(10)); free(lend()); return used < 10900; }"""

USES_NEW = """
extern "C" void free(void *);
int own_blocks;
extern "C" int work(void *block) {
    for (int i = 0; i < 100; i++) { long *volatile one = new long; delete one; }
#ifndef NO_ARRAYS
    for (int i = 0; i < 10; i++) { long *volatile some = new long[50]; delete[] some; }
#endif
    free(block);
    return own_blocks;
}"""

NEW_WITH_HEADER = """
#include <cstdlib>
extern int own_blocks;
void *operator new(size_t size) { own_blocks++; return (char *)malloc(size + 16) + 16; }
void operator delete(void *block) noexcept { free((char *)block - 16); }
void operator delete(void *block, size_t) noexcept { free((char *)block - 16); }"""

NEW_FROM_ARENA = ARENA + """
extern int own_blocks;
void *operator new(size_t size) { own_blocks++; return take(size); }
void operator delete(void *) noexcept {}
void operator delete(void *, size_t) noexcept {}"""

NEW_THAT_FORWARDS = """
#include <dlfcn.h>
void *operator new(unsigned long size) {
    static auto next = (void *(*)(unsigned long))dlsym(RTLD_NEXT, "_Znwm");
    return next(size);
}"""

NEW_THAT_MAPS = """
#include <cstdlib>
#include <sys/mman.h>
void *operator new(size_t size) {
    return size < 4096 ? malloc(size + 1)
                       : mmap(0, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}"""

PROBE = r"""
#include <dlfcn.h>
#include <stdio.h>
extern void sdallocx(void) __attribute__((weak));
int main(int argc, char **argv) {
    printf("%d", sdallocx != NULL);
    for (int i = 1; i < argc; i++) printf(" %d", dlsym(NULL, argv[i]) != NULL);
}"""


@harness.skip_if_sanitized()
class OwnAllocators(harness.TestCase):
    def build(self, output, source, *options, language="c"):
        shared = ["-shared", "-fPIC"] if output.endswith(".so") else []
        self.run_command("cc" if language == "c" else "c++", "-g", "-w", "-fno-builtin", *shared,
                         "-o", output, "-x", language, "-", "-x", "none", *options, input=source)

    def record(self, *command, mode="stacks", sample_bytes=1):
        """The output, which is the same as unrecorded."""
        shutil.rmtree(self.tmp / "t", ignore_errors=True)
        plain = self.run_command(*command).stdout
        recorded = self.passtrace("record", "-o", "t", "--alloc", mode, "--", *command,
                                  env={"PASSTRACE_SAMPLE_BYTES": sample_bytes})
        self.assertEqual(recorded.stdout, plain)
        return plain

    def charged(self, function):
        """Bytes allocated and leaked."""
        [row] = self.rows("t", f"""SELECT sum(alloc_bytes), sum(leaked_bytes) FROM function_alloc
                                   WHERE function = '{function}' AND heap = 'malloc'""")
        return row

    def diagnostics(self):
        return [kind for (kind,) in self.rows("t", "SELECT kind FROM diagnostic")]

    def test_an_executable_s_malloc(self):
        for options in BINDINGS:
            with self.subTest(options):
                self.build("libwork.so", CONSUMER, *options)
                self.build("host", OWN_MALLOC, "-rdynamic", "./libwork.so", *options)
                self.record("./host")
                # The executable frees the last itself, unseen, so leaks are unknown.
                self.assertEqual([self.charged(name) for name in ("prepare", "work", "lend")],
                                 [(3000, 0), (7000, 0), (900, None)])
                self.assertEqual(self.diagnostics(), ["own_allocator"])

    def test_an_executable_s_allocator_of_another_name(self):
        self.build("libwork.so",
                   "void *je_malloc(long); void *lend(void) { return je_malloc(900); }")
        self.build("host", ARENA + """void *je_malloc(size_t size) { return take(size); }
            void *lend(void); int main(void) { lend(); }""", "-rdynamic", "./libwork.so")
        self.record("./host")
        self.assertEqual(self.charged("lend"), (900, None))
        self.assertEqual(self.diagnostics(), ["allocator_unseen"])

    def test_deep_binding(self):
        self.build("host", LOADER)
        for options in BINDINGS:
            with self.subTest(options):
                self.build("p.so", CONSUMER, *options)
                self.record("./host", LAZY | DEEPBIND, "./p.so", "./p.so")
                self.assertEqual([self.charged(name) for name in ("prepare", "work")],
                                 [(6000, 0), (14000, 0)])
                self.assertEqual(self.rows("t", """SELECT leaked_bytes FROM function_alloc
                                                   WHERE function = 'main'"""), [(0,)])

    def test_dlopen_keeps_its_caller_s_search_path(self):
        (self.tmp / "private").mkdir()
        self.build("private/p.so", CONSUMER)
        self.build("host", LOADER, "-Wl,--enable-new-dtags,-rpath,$ORIGIN/private")
        self.record("./host", NOW, "p.so")
        self.assertEqual(self.charged("work"), (7000, 0))

    def test_each_plugin_keeps_its_operators(self):
        self.build("host", LOADER)
        self.build("usual.so", USES_NEW, language="c++")
        self.build("own.so", NEW_WITH_HEADER + USES_NEW, "-O2", "-fno-semantic-interposition",
                   language="c++")
        self.assertEqual(self.record("./host", LAZY, "./own.so").split(), ["start", "110"])
        # Without callees: the loader allocates too, as it binds a call.
        self.assertEqual(self.rows("t", """SELECT self_alloc_bytes, leaked_bytes
            FROM function_alloc WHERE function = 'work'"""), [(4800 + 110 * 16, 0)])
        self.assertEqual(self.record("./host", NOW, "./usual.so", "./own.so").split(),
                         ["start", "0", "100"])
        self.assertEqual(self.charged("work"), (2 * 4800 + 100 * 16, 0))

    def test_a_plugin_with_its_own_memory_is_loaded_many_times(self):
        self.build("host", LOADER)
        self.build("p.so", NEW_FROM_ARENA + USES_NEW, "-DNO_ARRAYS", language="c++")
        self.assertEqual(self.record("./host", LAZY, *["./p.so"] * 100, mode="counts").split()[1:],
                         ["100"] * 100)
        self.assertGreater(self.value("t", "SELECT alloc_count FROM process"), 100 * 100)
        self.assertEqual(self.diagnostics(), ["allocator_unseen"])

    def test_a_new_that_forwards_to_the_next_is_sampled_once(self):
        self.build("libnew.so", NEW_THAT_FORWARDS, language="c++")
        self.build("host", "int main() { for (int i = 0; i < 10000; i++) new char[100]; }",
                   "-Wl,--no-as-needed", "./libnew.so", language="c++")
        self.record("./host", mode="sampled", sample_bytes=4096)
        # One sample in each window, so only the first and the last are in doubt.
        self.assertAlmostEqual(self.charged("main")[0], 10000 * 100, delta=3 * 4096)

    def test_a_replaced_new_is_charged_what_it_takes(self):
        self.build("libnew.so", NEW_THAT_MAPS, language="c++")
        self.build("host", "int main() { new char[100]; new char[8192]; }", "-Wl,--no-as-needed",
                   "./libnew.so", language="c++")
        self.record("./host")
        self.assertEqual(self.rows("t", """SELECT heap, alloc_bytes FROM function_alloc
            WHERE function = 'main' ORDER BY heap"""), [("malloc", 101), ("mmap", 8192)])

    def test_own_interfaces(self):
        for name, library in (("JEMALLOC", "libjemalloc.so.2"), ("MIMALLOC", "libmimalloc.so.2"),
                              ("TCMALLOC", "libtcmalloc_minimal.so.4")):
            for options, mode in zip(BINDINGS, ("stacks", "sampled")):
                with self.subTest((name, options)):
                    self.build("host", INTERFACES.read_text(), f"-D{name}", f"-l:{library}",
                               *options)
                    self.record("./host", mode=mode)
                    self.assertEqual(self.rows("t", """
                        SELECT alloc_count, alloc_bytes, leaked_bytes FROM function_alloc
                        WHERE function = 'run' AND heap = 'malloc'"""), [(10, 1023, 0)])
                    self.assertEqual(self.diagnostics(), [])

    def test_sized_frees(self):
        self.build("libsized.so", """void __libc_free(void *);
            void free_sized(void *block) { __libc_free(block); }
            void free_aligned_sized(void *block) { __libc_free(block); }""")
        self.build("host", """#include <stdlib.h>
            void free_sized(void *, size_t), free_aligned_sized(void *, size_t, size_t);
            int main(void) {
                free_sized(malloc(100), 100);
                free_aligned_sized(aligned_alloc(64, 640), 64, 640);
            }""", "./libsized.so")
        self.record("./host")
        self.assertEqual(self.charged("main"), (740, 0))

    def test_a_host_finds_no_allocator_that_it_lacks(self):
        self.build("host", PROBE)
        self.assertEqual(self.record("./host", "mallocx", "tc_malloc", "mi_malloc", "_Znwm"),
                         "0 0 0 0 0")

    def test_dlsym_fails_in_an_early_constructor(self):
        self.build("libprobe.so", """#include <dlfcn.h>
            __attribute__((constructor))
            static void probe(void) { dlsym(0, "a"); dlsym(0, "b"); }""")
        self.build("host", "void *malloc(unsigned long); int main(void) { malloc(1000); }",
                   "-Wl,--no-as-needed", "./libprobe.so")
        self.record("./host")
        self.assertEqual(self.charged("main"), (1000, 1000))
