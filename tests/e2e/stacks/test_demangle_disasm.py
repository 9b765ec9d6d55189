"""demangle and disasm, on binaries that the tests compile."""

import http.server
import re
import shutil
import subprocess
import threading
import unittest

import harness

FIXTURES = harness.ROOT / "tests/programs/symbols"
C_SOURCE = """#include <stdlib.h>
void *volatile kept;
static __attribute__((noinline)) void grab(void) {
    kept = malloc(1024);
}
int main(void) {
    for (int i = 0; i < 3; i++) grab();
    return 0;
}
"""


def needs(tool):
    return unittest.skipUnless(shutil.which(tool), f"{tool} is not installed")


class Filter(harness.TestCase):
    def filtered(self, text):
        return self.passtrace("demangle", input=text, text=False).stdout

    def test_ocaml_readings(self):
        table = (FIXTURES / "ocaml-readings.tsv").read_text().splitlines()
        symbols, readings = zip(*(row.split("\t") for row in table))
        self.assertEqual(self.passtrace("demangle", *symbols).stdout.split(), list(readings))

    def test_symbols_in_context(self):
        cases = {
            b"<_ZN2ns4areaEii+0x10>\r\n": b"<ns::area(int, int)+0x10>\r\n",
            b"_ZN6shapes4area17h0123456789abcdefE.": b"shapes::area.",
            b"\0_RNvCs1234_6shapes4area\xff": b"\0shapes::area\xff",
            b"\033[33m_Z1fv\033[0m $_Z1fv@plt": b"\033[33mf()\033[0m $f()@plt",
            b'(camlShapes..%()_290 "camlShapes__>>=_88")': b'(Shapes..%() "Shapes.>>=")',
            b"'camlShapes.area'_274' camlA.let*_2-0x4": b"'Shapes.area'' A.let*-0x4",
            b"camlShapes$add_12 camlShapes$$$3e$$3d_1": b"Shapes.add Shapes.>=",
            b"camlDune__exe__Main__run_7": b"Dune__exe.Main.run",
        }
        for text, expected in cases.items():
            self.assertEqual(self.filtered(text), expected)

    def test_other_text_is_kept(self):
        text = bytes(range(256)) + b" ocamlShapes camlShapes.ml x_Z1fv _Z " + b"a" * 200_000
        self.assertEqual(self.filtered(text + b"_Z1fv"), text + b"_Z1fv")

    def test_a_line_longer_than_any_buffer(self):
        self.assertEqual(self.filtered(b"_Z1fv,camlA.>>=_1," * 9000), b"f(),A.>>=," * 9000)

    def test_a_line_is_answered_before_the_input_ends(self):
        process = self.start(harness.PASSTRACE, "demangle", stdin=subprocess.PIPE)
        process.stdin.write("_Z1fv\n")
        process.stdin.flush()
        self.assertEqual(process.stdout.readline(), "f()\n")

    def test_names_of_exponential_size_are_kept(self):
        digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
        printed = "_Z1f1a" + "FvS_S_E" + "".join(f"FvS{d}_S{d}_E" for d in digits)
        searched = "_Z1fDpFv" + printed[4:] + "E"
        text = f"{printed} {searched}".encode()
        self.assertEqual(self.filtered(text), text)


class Code(harness.TestCase):
    def build(self, name, source, *command):
        (self.tmp / name).write_text(source)
        return self.run_command(*command, "-g", name)

    def build_c(self, *flags):
        self.build("a.c", C_SOURCE, "gcc", "-O1", "-Wl,--build-id", *flags)

    def split_debug_file(self):
        self.build_c()
        self.run_command("objcopy", "--only-keep-debug", "a.out", "a.dbg")
        self.run_command("objcopy", "--strip-all", "--add-gnu-debuglink=a.dbg", "a.out")

    def test_relocations_give_the_targets(self):
        self.build_c("-c", "-ffunction-sections")
        code = self.passtrace("disasm", "a.o", "grab").stdout
        self.assertRegex(code, r"a\.c:4  kept = malloc\(1024\);\n(  .*\n)*.* <malloc>\n")
        self.assertRegex(self.passtrace("disasm", "a.o", "main").stdout, r"(call|bl) +<grab>")

    def test_debug_link_and_symbol_path(self):
        self.split_debug_file()
        self.assertIn("<grab>", self.passtrace("disasm", "a.out", "main").stdout)
        (self.tmp / "far").mkdir()
        (self.tmp / "a.dbg").rename(self.tmp / "far/a.dbg")
        self.assertIn("no function", self.passtrace("disasm", "a.out", "grab", status=2).stderr)
        code = self.passtrace("disasm", "--symbol-path=far", "a.out", "grab").stdout
        self.assertIn("a.c:4", code)

    def test_debuginfod_only_when_asked(self):
        self.split_debug_file()
        debug = (self.tmp / "a.dbg").read_bytes()
        (self.tmp / "a.dbg").unlink()
        requests = []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.end_headers()
                self.wfile.write(debug)

            def log_message(self, *_):
                requests.append(self.path)

        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
               "DEBUGINFOD_CACHE_PATH": self.tmp / "cache", "no_proxy": "127.0.0.1"}
        self.passtrace("disasm", "a.out", "grab", env=env, status=2)
        self.assertEqual(requests, [])
        code = self.passtrace("disasm", "--debuginfod", "a.out", "grab", env=env).stdout
        self.assertIn("a.c:4", code)
        self.assertEqual(len(requests), 1)

    @harness.skip_if_sanitized()
    def test_calls_show_what_they_allocated(self):
        self.build_c()
        self.passtrace("record", "-o", "traces", "--", "./a.out")
        code = self.passtrace("disasm", "a.out", "grab", "--trace", "traces").stdout
        self.assertIn("<malloc@plt>  <- 3.00 KiB in 3 allocations\n", code)
        self.build_c("-O0")
        refusal = self.passtrace("disasm", "a.out", "grab", "--trace", "traces", status=2)
        self.assertIn("build id differs", refusal.stderr)

    def test_overloads_are_listed(self):
        self.build("a.cpp", "namespace n {\nint f(int x) { return x; }\n"
                   "template <class T> T g(T x) { return f(x); }\n"
                   "int f(char x) { return g<int>(x); }\n}\n", "g++", "-c")
        listed = self.passtrace("disasm", "a.o", "f", status=2).stderr
        self.assertRegex(listed, r"n::f\(int\) .*a\.cpp:2 .*\nn::f\(char\) .*a\.cpp:4 ")
        self.assertIn("<n::f(int)>", self.passtrace("disasm", "a.o", "n::g").stdout)
        self.assertIn("a.cpp:4  int f(char", self.passtrace("disasm", "a.o", "f(char)").stdout)

    def test_bad_input_is_named(self):
        self.build_c()
        self.assertIn("a.c: not an ELF", self.passtrace("disasm", "a.c", "f", status=2).stderr)
        missing = self.passtrace("disasm", "a.out", "main", env={"OBJDUMP": "./none"}, status=2)
        self.assertIn("install binutils", missing.stderr)

    @needs("ocamlopt")
    def test_ocaml_leads_to_its_source_lines(self):
        source = (FIXTURES / "shapes.ml").read_text()
        cmm = self.build("shapes.ml", source, "ocamlopt", "-dcmm").stderr
        for binary in ("a.out", "shapes.o"):
            text = self.passtrace("demangle", "--binary", binary, input=cmm).stdout
            lines = re.findall(r"function\{shapes.ml:(\d+),\S+ Shapes\S+ \[shapes.ml:(\d+)\]", text)
            self.assertEqual(len(lines), cmm.count("(function{"))
            self.assertEqual([pair for pair in lines if pair[0] != pair[1]], [])
            self.assertIn("Shapes.fun [shapes.ml:11]", text)
            code = self.passtrace("disasm", "--all", binary, "Shapes.area").stdout
            self.assertIn("shapes.ml:1  let area w h", code)
            self.assertIn("shapes.ml:15  module Inner", code)
