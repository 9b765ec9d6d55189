"""make install, make uninstall, and the packages that make demo and make test bring in."""

import os
import re
import shlex
import shutil

import cmake_client
import harness
from harness import ROOT

INSTALLED = {"bin/passtrace", "bin/passtrace-tui", "include/passtrace.h", "lib/libpasstrace.a",
             "lib/libpasstrace.so", "lib/libpasstrace.so.1", "lib/pkgconfig/passtrace.pc",
             "lib/passtrace/libpasstrace-preload.so", "lib/passtrace/demangler",
             "share/passtrace/fleet.sql"}
INSTALLED |= {f"lib/cmake/passtrace/passtrace-config{end}.cmake" for end in ("", "-version")}
INSTALLED |= {f"share/man/man{page.name[-1]}/{page.name}" for page in ROOT.glob("docs/man/*.[1-9]")}
INSTALLED |= {"share/zsh/site-functions/_passtrace"}
INSTALLED |= {f"share/bash-completion/completions/{name}"
              for name in ("passtrace", "passtrace-tui")}
if shutil.which("ocamlopt"):
    INSTALLED |= {f"lib/passtrace/{name}" for name in ("META", "opam", "libpasstrace_stubs.a")}
    INSTALLED |= {f"lib/passtrace/passtrace.{kind}" for kind in "mli cmi cmx cmxa a cma".split()}
if harness.GCC_PLUGIN.exists():
    INSTALLED |= {"lib/passtrace/gcc-plugin.so", "lib/passtrace/gcc-plugin.fits"}
SPANS = "SELECT name, self_alloc_bytes FROM span WHERE kind = 'span' ORDER BY depth"


def files_under(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if not path.is_dir()}


@harness.skip_if_sanitized("a sanitizer build is not for installing")
class Install(harness.TestCase):
    def make(self, *arguments, **options):
        # --old-file: other tests are running what is built, so nothing may be rebuilt.
        self.run_command("make", "-C", ROOT, f"BUILD={harness.BUILD}", "--old-file=all",
                         *arguments, **options)

    def install_and_move(self):
        self.make("install", f"PREFIX={self.tmp}/first", "DESTDIR=")
        return (self.tmp / "first").rename(self.tmp / "second")

    def build_client(self, prefix, *, static):
        flags = self.run_command("pkg-config", *["--static"] * static, "--cflags", "--libs",
                                 "passtrace", env={"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"})
        self.run_command("cc", *["-static"] * static, ROOT / "tests/programs/record_linked.c",
                         "-o", "client", *shlex.split(flags.stdout))

    def test_staged_install_and_uninstall(self):
        stage = self.tmp / "it's a stage"
        place = [f"DESTDIR={stage}", "PREFIX=/opt/pass trace"]
        self.make("install", *place, umask=0o077)
        prefix = stage / "opt/pass trace"
        self.assertEqual(files_under(prefix), INSTALLED)
        self.assertEqual({path.stat().st_mode & 0o777 for path in prefix.rglob("*")},
                         {0o644, 0o755})
        (prefix / "bin/other").touch()
        self.make("uninstall", *place)
        self.assertEqual(files_under(stage), {"opt/pass trace/bin/other"})
        self.assertFalse((prefix / "lib/passtrace").exists())

    def test_a_tilde_that_the_shell_left(self):
        self.make("install", "PREFIX=~/.local", "DESTDIR=", env={"HOME": self.tmp})
        self.assertEqual(files_under(self.tmp / ".local"), INSTALLED)

    def test_a_moved_tree_records_a_client_through_a_symbolic_link(self):
        prefix = self.install_and_move()
        self.build_client(prefix, static=False)
        (self.tmp / "link").symlink_to(prefix / "bin/passtrace")
        result = self.run_command("./link", "record", "-o", "t", "sh", "-c",
                                  "echo $LD_PRELOAD; ./client",
                                  env={"LD_LIBRARY_PATH": prefix / "lib"})
        self.assertTrue(result.stdout.startswith(f"{prefix}/"), result.stdout)
        self.assertEqual(self.rows("t", SPANS), [("outer", 3000), ("inner", 320)])
        self.assertIn("tui", self.run_command("./link", "tui", "--help").stdout)

    def test_cmake_finds_a_moved_tree(self):
        prefix = self.install_and_move().rename(self.tmp / "with a space")
        cmake_client.build_and_record(self, f"-DCMAKE_PREFIX_PATH={prefix}")

    def test_cmake_takes_only_a_version_that_fits(self):
        prefix = self.install_and_move()
        version = self.passtrace("--version").stdout.split()[1]
        fits = {"0.0.1": 1, f"{version} EXACT": 1, "0.0.1 EXACT": 0, "99": 0, "0...0.0.1": 0,
                f"0...{version}": 1, f"0...<{version}": 0}
        (self.tmp / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.19)\nproject(versions NONE)\n" + "".join(
                f'find_package(passtrace {wish} QUIET NO_DEFAULT_PATH PATHS "{prefix}")\n'
                "message(${passtrace_FOUND})\n" for wish in fits))
        found = self.run_command("cmake", "-B", "out").stderr.split()
        self.assertEqual(dict(zip(fits, map(int, found))), fits)

    def test_a_fully_static_client(self):
        prefix = self.install_and_move()
        self.build_client(prefix, static=True)
        shutil.rmtree(prefix)
        self.run_command("./client", env={"PASSTRACE_FILE": "t.passtrace"})
        self.assertEqual([name for name, _ in self.rows("t.passtrace", SPANS)], ["outer", "inner"])


class Packages(harness.TestCase):
    """The script runs with a PATH that holds only stand-ins, which log their arguments."""

    def need(self, group, *, missing="", uid=0, without=(), status=0):
        tools = {
            "dpkg-query": f'case " {missing} " in *" $4 "*) exit 1 ;; esac; echo installed',
            "apt-get": 'echo "$DEBIAN_FRONTEND $*" >>log',
            "sudo": 'echo sudo >>log; exec "$@"',
            "id": f"echo {uid}",
        }
        for name in tools.keys() - without:
            (self.tmp / name).write_text(f"#!/bin/sh\n{tools[name]}\n")
            (self.tmp / name).chmod(0o755)
        for name in ("env", "grep"):
            os.symlink(shutil.which(name), self.tmp / name)
        (self.tmp / "log").touch()
        result = self.run_command(ROOT / "scripts/need-packages", group, env={"PATH": self.tmp},
                                  status=status)
        return result.stderr, (self.tmp / "log").read_text()

    def test_the_demo_needs_no_test_tools(self):
        self.assertEqual(self.need("build", missing="tmux"), ("", ""))

    def test_root_installs_only_what_is_missing(self):
        said, log = self.need("test", missing="gcc tmux")
        self.assertEqual(said, "Installing the missing packages: gcc tmux\n")
        self.assertRegex(log, r"^noninteractive .* update\n"
                              r"noninteractive .*-y .* install \S+ gcc tmux\n$")

    def test_others_go_through_sudo(self):
        _, log = self.need("build", missing="gcc", uid=1000)
        self.assertRegex(log, r"^sudo\n.* update\nsudo\n.* gcc\n$")

    def test_without_sudo(self):
        said, log = self.need("build", missing="gcc", uid=1000, without={"sudo"}, status=1)
        self.assertIn("apt-get install gcc\n", said)
        self.assertEqual(log, "")

    def test_other_systems_get_a_list(self):
        said, _ = self.need("build", without={"dpkg-query", "apt-get"})
        self.assertIn("libzstd-dev", said)

    def test_opam_and_debian_ask_for_the_same_libraries(self):
        said, _ = self.need("build", without={"dpkg-query", "apt-get"})
        # LLVM is optional, and its package's name differs between releases.
        libraries = set(re.findall(r"\b(?:lib|zlib)\S+-dev", said)) - {"libc6-dev"}
        opam = (ROOT / "passtrace.opam").read_text()
        self.assertEqual(set(re.findall(r'"(\S+-dev)"', opam)), libraries)
        source = (ROOT / "debian/control").read_text().split("\n\n")[0]
        self.assertEqual(set(re.findall(r"\b(?:lib|zlib)\S+-dev", source)), libraries)
