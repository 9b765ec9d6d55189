"""The Rust crate, as cargo projects outside the checkout use it. `make test-rust` runs this."""

import json
import os
import re
import shutil

import harness
from guides import commands_of
from harness import BUILD, ROOT

PAGE = "docs/instrument/rust.md"
CRATE = ROOT / "writer/bindings/rust"
PROGRAMS = ROOT / "tests/programs/rust"
PACKAGE = '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n'


def examples(language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / PAGE).read_text())


def cargo_environment(folder):
    """An empty home, so that no registry is at hand."""
    return {"CARGO_HOME": folder / "cargo", "CARGO_INCREMENTAL": 0, "CARGO_TARGET_DIR": None}


class RustCase(harness.TestCase):
    def arguments(self, source, view, name):
        """Of each row of that name, in the order of their begins."""
        rows = self.rows(source, f"""
            SELECT (SELECT json_group_object(substr(key, 6),
                                             coalesce(int_value, real_value, string_value))
                    FROM args a WHERE a.arg_set_id = s.arg_set_id AND key != 'args.id') || ''
            FROM {view} s WHERE name = '{name}' ORDER BY ts""")
        return [json.loads(text) for (text,) in rows]

    def children(self, source, name):
        return [child for (child,) in self.rows(source, f"""
            SELECT c.name FROM span c JOIN span p ON p.id = c.parent_id
            WHERE p.name = '{name}' ORDER BY c.ts, c.id""")]

    def linked(self, source, name):
        """For each request of that name, its spans as (name, thread)."""
        requests = {}
        for request, *span in self.rows(source, f"""
                SELECT r.id, s.name, s.utid FROM request r
                JOIN request_span ON request = r.id JOIN span s ON s.id = span_id
                WHERE r.name = '{name}' AND NOT r.unfinished ORDER BY r.ts, s.ts"""):
            requests.setdefault(request, []).append(tuple(span))
        return list(requests.values())


class FromGit(RustCase):
    def make_repository(self):
        repository = self.tmp / "repository"
        for name in ("format", "mk", "scripts", "writer"):
            shutil.copytree(ROOT / name, repository / name,
                            ignore=shutil.ignore_patterns("target", "Cargo.lock"))
        shutil.copy(ROOT / "Makefile", repository)
        for words in (["init"], ["add", "."], ["commit", "-m", "copy"]):
            self.run_command("git", "-c", "user.name=test", "-c", "user.email=test@example.org",
                             *words, cwd=repository, env={"GIT_CONFIG_GLOBAL": os.devnull})
        return repository

    def test_the_manuals_example_alone_and_recorded(self):
        project = self.tmp / "with space"
        (project / "src/bin").mkdir(parents=True)
        dependency = examples("toml")[0].replace("/path/to/passtrace", str(self.make_repository()))
        (project / "Cargo.toml").write_text(PACKAGE + dependency)
        (project / "src/main.rs").write_text(examples("rust")[0])
        shutil.copy(PROGRAMS / "calls.rs", project / "src/bin")
        env = {**cargo_environment(project), "CFLAGS": "-O0",
               "PATH": f"{BUILD}/bin:{os.environ['PATH']}"}
        for command in commands_of(PAGE):
            output = self.run_command("sh", "-c", command, cwd=project, env=env, timeout=600).stdout
        self.assertRegex(output, r"(?s)parse.*lex")

        for source in (project / "alone.passtrace", project / "recorded"):
            with self.subTest(source.name):
                self.assertEqual(self.rows(source, "SELECT name, detail FROM pass ORDER BY ts"),
                                 [("parse", "a.ml"), ("parse", "b.ml")])
                self.assertEqual(self.arguments(source, "span", "lex"),
                                 [{"bytes": 9}, {"bytes": 7}])
                self.assertEqual(self.rows(source, "SELECT span_name, value FROM span_counter"),
                                 [("lex", 6)])
                # A vector, and a string for each token.
                self.assertEqual(self.rows(source, "SELECT alloc_count FROM span "
                                                   "WHERE name = 'lex' ORDER BY ts"), [(5,), (3,)])

        calls = project / "target/release/calls"
        with self.subTest("not recording"):
            self.assertIn("7.81kB allocate\n", self.run_command(calls).stdout)
        with self.subTest("alone"):
            self.check_calls("own", self.run_command(calls, "own", "saved").stdout)
            self.assertEqual(self.value("saved", "SELECT count(*) FROM request"), 1)
            self.assertEqual(self.value("own", "SELECT count(*) FROM mark WHERE name = 'slow'"), 1)
        with self.subTest("recorded"):
            self.check_calls("all", self.passtrace("record", "-o", "all", calls).stdout)
            self.assertEqual(self.rows("all", "SELECT heap, self_alloc_bytes FROM function_alloc "
                                              "WHERE function = 'calls::allocate'"),
                             [("malloc", 8000)])

    def check_calls(self, source, profile):
        self.assertIn("7.81kB allocate\n", profile)
        self.assertEqual(self.rows(source, "SELECT detail, alloc_bytes, alloc_count FROM span "
                                           "WHERE name = 'allocate'"), [("main.ml", 8000, 3)])
        self.assertEqual(self.rows(source, """
            SELECT name, h.end_bytes FROM heap_path h JOIN call_tree c ON c.id = path_id
            WHERE heap = 'rust' AND name IN ('allocate', 'fail to grow') ORDER BY name"""),
                         [("allocate", 4000), ("fail to grow", 500)])

        self.assertEqual(self.arguments(source, "span", "arguments"),
                         [{"detail": "7.ml", "int": -3, "huge": str(2**64 - 1), "real": 0.5,
                           "flag": 1, "text": "a\\0é", "long": "x" * 16384}])
        self.assertEqual(self.rows(source, "SELECT kind, count FROM diagnostic"), [("text_cut", 1)])
        self.assertEqual(self.value(source, "SELECT s.name FROM mark m JOIN span s "
                                            "ON s.id = span_id WHERE m.name = 'here'"),
                         "nul\\0name")

        self.assertEqual([self.children(source, name) for name in ("panics", "forgotten", "inner")],
                         [["forgotten"], ["inner"], []])
        [[(accept, first), (work, second)]] = self.linked(source, "GET")
        self.assertEqual((accept, work), ("accept", "work"))
        self.assertNotEqual(first, second)
        self.assertEqual(self.value(source, f"SELECT name FROM thread WHERE utid = {second}"),
                         "a worker with a long name")
        self.assertEqual(self.arguments(source, "request", "GET"), [{"rows": 12}])
        self.assertEqual(self.value(source, "SELECT pass_name FROM task"), "accept")

        self.assertEqual(self.rows(source, "SELECT counter, kind, value FROM span_counter "
                                           "WHERE span_name = 'step' ORDER BY counter"),
                         [("depth", "peak", 3), ("tokens", "sum", 6)])
        self.assertEqual(self.rows(source, "SELECT value FROM counter ORDER BY ts"),
                         [(10,), (20,), (30,)])
        self.assertEqual(self.rows(source, "SELECT key, value FROM label"), [("version", "1.2")])


class FromPath(RustCase):
    def build(self):
        for folder in ("src/bin", ".cargo"):
            (self.tmp / folder).mkdir(parents=True)
        shutil.copy(CRATE / "debian-crates.toml", self.tmp / ".cargo/config.toml")
        shutil.copy(PROGRAMS / "layer.rs", self.tmp / "src/bin")
        (self.tmp / "src/main.rs").write_text(examples("rust")[1])
        (self.tmp / "Cargo.toml").write_text(PACKAGE + f"""
            [dependencies]
            passtrace = {{ path = "{CRATE}", features = ["tracing"] }}
            tracing = {{ version = "0.1", default-features = false, features = ["std"] }}
            tracing-subscriber = {{ version = "0.3", default-features = false }}
            [profile.dev]
            debug = false""")
        self.run_command("cargo", "build", "--offline", timeout=600,
                         env={**cargo_environment(self.tmp), "PASSTRACE_LIB_DIR": BUILD / "lib"})

    def test_the_tracing_layer(self):
        self.build()
        self.run_command("target/debug/demo", env={"PASSTRACE_FILE": "manual"})
        self.assertEqual(self.arguments("manual", "request", "GET"), [{"path": "/", "user": 7}])

        self.passtrace("record", "-o", "t", "target/debug/layer")
        self.assertEqual(self.rows("t", "SELECT kind FROM diagnostic"), [])
        with self.subTest("futures"):
            self.assertEqual(self.arguments("t", "request", "handle"),
                             [{"user": 1, "status": 201}, {"user": 2, "status": 202}])
            polls = [{utid for name, utid in spans if name == "handle"}
                     for spans in self.linked("t", "handle")]
            self.assertEqual([len(threads) for threads in polls], [3, 3])
            self.assertFalse(polls[0] & polls[1])
            self.assertEqual(self.children("t", "handle").count("query"), 6)
            self.assertIn({"user": 1, "status": 201}, self.arguments("t", "span", "handle"))
        with self.subTest("fields and events"):
            self.assertEqual(self.arguments("t", "span", "typed"),
                             [{"int": -3, "real": 0.5, "flag": 1, "text": "a\\0b",
                               "list": "[1, 2]"}])
            self.assertEqual(self.arguments("t", "span", "(event)"),
                             [{"message": "checked main.ml", "errors": 2}])
            self.assertRegex(self.value("t", "SELECT name FROM mark"), r"layer\.rs:\d+$")
        with self.subTest("guards out of order, and a child on another thread"):
            self.assertEqual([self.children("t", name) for name in ("compile", "first", "second")],
                             [["typed", "first", "second"], ["second"], ["after first"]])
            [spans] = self.linked("t", "compile")
            self.assertEqual([name for name, _ in spans],
                             ["(new request)", "compile", "helper", "(end of request)"])
        with self.subTest("chosen requests"):
            self.run_command("target/debug/layer", "chosen", env={"PASSTRACE_FILE": "chosen"})
            self.assertEqual(self.rows("chosen", "SELECT name FROM request"), [("query",)] * 2)
            for spans in self.linked("chosen", "query"):
                self.assertEqual(len({utid for name, utid in spans if name == "query"}), 3)


class Guards(harness.TestCase):
    def test_a_scope_cannot_go_to_another_thread(self):
        check = ["rustc", "--edition=2021", "--crate-type=lib", "--emit=metadata"]
        self.run_command(*check, "--crate-name=passtrace", CRATE / "src/lib.rs")
        sending = 'pub fn f() { let it = passtrace::%s!("a"); std::thread::spawn(|| drop(it)); }'
        check += ["--extern=passtrace=libpasstrace.rmeta", "-"]
        self.run_command(*check, input=sending % "request")
        self.assertIn("cannot be sent between threads",
                      self.run_command(*check, input=sending % "scope", status=1).stderr)

    def test_the_crate_has_the_projects_version(self):
        [version] = re.findall(r"(?m)^VERSION := (.*)", (ROOT / "Makefile").read_text())
        self.assertIn(f'name = "passtrace"\nversion = "{version}"',
                      (CRATE / "Cargo.toml").read_text())
