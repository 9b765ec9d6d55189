"""The packages of `make deb`, installed on this machine with dpkg, used, and purged."""

import os
import re
import shutil
from pathlib import Path
from unittest import mock

import cmake_client
import harness
from harness import BUILD, ROOT

PACKAGES = ("passtrace", "libpasstrace1", "libpasstrace-dev")
AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]


@mock.patch.dict(os.environ, PATH="/usr/bin:/bin:/usr/sbin:/sbin")
@mock.patch.object(harness, "PASSTRACE", "passtrace")
class Packages(harness.TestCase):
    def dpkg(self, *arguments):
        return self.run_command(*AS_ROOT, "dpkg", *arguments, timeout=300)

    def ours_under_usr(self):
        places = ("bin/*", "include/*", "lib/*", "lib/*/*", "share/*", "share/*/*", "share/*/*/*")
        return {path for place in places for path in Path("/usr").glob(f"{place}passtrace*")}

    def test_install_use_and_purge(self):
        self.assertEqual(self.ours_under_usr(), set(), "this test would remove what is installed")
        self.addCleanup(self.dpkg, "--purge", *PACKAGES)
        self.dpkg("--install", *BUILD.glob("deb/*.deb"))
        self.check_contents()
        self.check_first_example()
        self.check_passes_of_gcc()
        self.check_library()
        self.assertEqual(self.dpkg("--purge", *PACKAGES).stderr, "")
        self.assertEqual(self.ours_under_usr(), set())
        self.assertNotIn("libpasstrace.so", self.run_command("ldconfig", "-p").stdout)

    def check_contents(self):
        files = self.run_command("dpkg", "--listfiles", *PACKAGES).stdout.split()
        for path in ("man/man1/passtrace.1.gz", "man/man3/passtrace.3.gz",
                     "bash-completion/completions/passtrace", "zsh/vendor-completions/_passtrace",
                     *(f"doc/{package}/copyright" for package in PACKAGES)):
            self.assertIn(f"/usr/share/{path}", files)
        depends = self.run_command("dpkg-query", "-Wf", "${Depends}", "passtrace").stdout
        for library in ("libc6", "libsqlite3-0", "libdw1", "libzstd1"):
            self.assertIn(library, depends)

    def check_first_example(self):
        (self.tmp / "v.cc").write_text("#include <vector>\n"
                                       "void add(std::vector<int> &v) { v.push_back(1); }\n")
        example = re.search(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
        report = self.run_command("sh", "-ec", example).stdout
        self.assertRegex(report, r"allocated .* in [\d,]+ allocations")
        self.assertIn("tui", self.passtrace("tui", "--help").stdout)

    def check_passes_of_gcc(self):
        self.passtrace("record", "--passes", "-o", "b", "g++", "-O2", "-c", "v.cc")
        # Only the plugin tells which function a pass worked on.
        self.assertTrue(self.value("b", "SELECT count(*) FROM span WHERE detail LIKE '%add%'"))

    def check_library(self):
        shutil.copy(ROOT / "examples/hello.c", self.tmp)
        self.run_command("sh", "-c", "cc hello.c $(pkg-config --cflags --libs passtrace) -o hello")
        self.run_command("./hello", env={"PASSTRACE_FILE": "h.passtrace"})
        self.assertEqual(self.value("h.passtrace", "SELECT count(*) FROM span"
                                    " WHERE name = 'format'"), 100000)
        cmake_client.build_and_record(self)
