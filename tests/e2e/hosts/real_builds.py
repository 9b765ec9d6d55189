"""Whole builds, run plainly and under record --passes: `make test-builds`."""

import hashlib
import json
import shutil

import harness
from harness import PASSTRACE, ROOT

TIMEOUT = 1800
# These differ between plain builds too: they hold times, or the name of a temporary directory.
VARYING = (".ninja_log", ".ninja_deps", "CMakeOutput.log", "CMakeError.log",
           "CMakeConfigureLog.yaml", "CMakeDetermineCompilerABI_CXX.bin", ".rustc_info.json")

# GoogleTest with a header in every file, a template, and three jobs that wait for each other.
PLANTED = {
    "CMakeLists.txt": f"""cmake_minimum_required(VERSION 3.16)
        project(planted CXX)
        add_compile_options(-include ${{CMAKE_SOURCE_DIR}}/heavy.h)
        add_subdirectory("{ROOT}/tests/fixtures/googletest" gtest)
        add_library(hungry STATIC hungry.cc)
        set(before samples listener leaks production hungry)
        foreach(step first second third)
            add_custom_command(OUTPUT ${{step}}.txt DEPENDS ${{before}}
                               COMMAND sh ${{CMAKE_SOURCE_DIR}}/step.sh ${{step}}.txt)
            set(before ${{step}}.txt)
        endforeach()
        add_custom_target(chain ALL DEPENDS third.txt)""",
    "step.sh": 'sleep 7; touch "$1"',
    "heavy.h": "".join(f"#include <{name}>\n" for name in ("regex", "iostream", "functional")),
    "hungry.cc": """
        template <int N, int M> struct Hungry {
            Hungry<N - 1, 2 * M> left;
            Hungry<N - 1, 2 * M + 1> right;
        };
        template <int M> struct Hungry<0, M> {};
        int size = sizeof(Hungry<16, 1>);""",
}

WORKSPACE = {
    "Cargo.toml": '[workspace]\nmembers = ["app", "shapes", "answer"]\n'
                  "[profile.dev]\nincremental = false\n",
    "answer/Cargo.toml": '[package]\nname = "answer"\nversion = "0.1.0"\nedition = "2021"\n'
                         "[lib]\nproc-macro = true\n",
    "answer/src/lib.rs": """use proc_macro::TokenStream;
        #[proc_macro] pub fn answer(_: TokenStream) -> TokenStream { "42".parse().unwrap() }""",
    "shapes/Cargo.toml": '[package]\nname = "shapes"\nversion = "0.1.0"\nedition = "2021"\n',
    # It probes for unstable features, as many crates do.
    "shapes/build.rs": """use std::{env, fs, process::Command};
        fn main() {
            let out = env::var("OUT_DIR").unwrap();
            fs::write(format!("{out}/probe.rs"), "#![feature(never_type)]").unwrap();
            let probe = Command::new(env::var("RUSTC").unwrap()).current_dir(&out)
                .args(["--crate-type=lib", "--emit=metadata", "probe.rs"]).output().unwrap();
            println!("cargo:rustc-env=UNSTABLE={}", probe.status.success());
        }""",
    "shapes/src/lib.rs": """use std::collections::BTreeMap;
        pub const UNSTABLE: &str = env!("UNSTABLE");
        pub fn squares(n: u32) -> BTreeMap<u32, u32> { (0..n).map(|i| (i, i * i)).collect() }""",
    "app/Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n'
                      '[dependencies]\nshapes = { path = "../shapes" }\n'
                      'answer = { path = "../answer" }\n',
    "app/src/main.rs": """fn main() {
        println!("{:?} {} {}", shapes::squares(3), answer::answer!(), shapes::UNSTABLE); }""",
}


@harness.skip_if_sanitized()
class RealBuilds(harness.TestCase):
    def build(self, *command):
        """The digest of each file that the command leaves in a new directory, out."""
        out = self.tmp / "out"
        shutil.rmtree(out, ignore_errors=True)
        self.run_command(*command, timeout=TIMEOUT, env={"CCACHE_DISABLE": 1})
        return {str(path.relative_to(out)):
                None if path.name in VARYING else hashlib.sha256(path.read_bytes()).hexdigest()
                for path in out.rglob("*") if path.is_file()}

    def compare(self, script):
        plain = self.build("sh", "-ec", script)
        self.assertEqual(self.build(PASSTRACE, "record", "--passes", "--alloc", "sampled", "-o",
                                    "t", "--", "sh", "-ec", script), plain)
        self.passtrace("import", "t", "-o", "t.db", timeout=TIMEOUT)
        return plain

    def processes_with(self, span):
        return self.value("t.db", "SELECT count(DISTINCT upid) FROM span JOIN thread USING (utid) "
                                  f"WHERE span.name = '{span}'")

    def write(self, files):
        for name, text in files.items():
            (self.tmp / name).parent.mkdir(parents=True, exist_ok=True)
            (self.tmp / name).write_text(text)

    def lists(self, source):
        report = self.passtrace("report", "--build", "-f", "json", source, timeout=TIMEOUT)
        names = {}
        for row in json.loads(report.stdout):
            names.setdefault(row["section"], []).append(row["name"])
        return names

    def check_cmake(self, compiler):
        self.write(PLANTED)
        files = self.compare(f"""cmake -B out -G Ninja -DCMAKE_CXX_COMPILER={compiler} \
                                     -DCMAKE_CXX_FLAGS=-g
                                 ninja -C out""")
        objects = sum(name.endswith(".cc.o") for name in files)
        self.assertGreaterEqual(objects, 30)
        self.assertGreaterEqual(self.processes_with("Frontend"), objects)
        self.run_command(self.tmp / "out/gtest/samples")

        lists = self.lists("t.db")
        self.assertRegex(lists["header"][0], "/heavy.h$")
        self.assertRegex(lists["header_memory"][0], "/heavy.h$")
        self.assertEqual(lists["template_memory"][0], "Hungry<16, 1>")
        lists = self.lists("out/.ninja_log")
        chain = ["first.txt", "second.txt", "third.txt"]
        self.assertEqual(lists["critical"][-3:], chain)
        self.assertEqual(sorted(lists["alone"][:3]), chain)

    def test_gcc(self):
        self.check_cmake("g++")

    def test_clang(self):
        self.check_cmake("clang++")

    def test_cargo(self):
        self.write(WORKSPACE)
        build = "cargo build --offline --target-dir out"
        self.assertIn("debug/app", self.compare(build))
        self.assertGreaterEqual(self.processes_with("typeck"), 4)
        self.assertNotIn("Compiling", self.run_command(*build.split()).stderr)
