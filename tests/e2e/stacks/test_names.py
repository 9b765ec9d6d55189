"""Symbols that need more than libiberty's defaults, symbols in details, and sets of templates."""

import contextlib
import json
import shutil
import sqlite3
import unittest

import harness

DEMANGLER = harness.PASSTRACE.parent.parent / "lib/passtrace/demangler"
needs_llvm = unittest.skipUnless(b"__cdecl" in DEMANGLER.read_bytes(), "built without LLVM")
needs_llvm_18 = unittest.skipUnless(b" requires " in DEMANGLER.read_bytes(), "needs LLVM 18")


class Symbols(harness.TestCase):
    def check(self, names):
        result = self.passtrace("demangle", input="\n".join(names))
        self.assertEqual(result.stdout.split("\n"),
                         [name or symbol for symbol, name in names.items()])
        self.assertEqual(result.stderr, "")

    def test_long_symbols_are_spelled_as_short_ones(self):
        names = {}
        for count in 1, 100, 900:
            types = [f"Node{index:06}" for index in range(count)]
            symbol = "_Z5visitIJ" + "".join("10" + name for name in types) + "1aIiEEEvv"
            names[symbol] = f"void visit<{', '.join(types)}, a<int> >()"
        self.check(names)

    @needs_llvm
    def test_more_arguments_than_libiberty_prints(self):
        self.check({"_Z1fIJ" + "4Node" * 5000 + "EEvv": f"void f<{', '.join(['Node'] * 5000)}>()"})

    @needs_llvm_18
    def test_constraints(self):
        """The names are llvm-cxxfilt 19's."""
        self.check({"_Z5twiceITk3NumiET_S0_": "int twice<int>(int)",
                    "_Z4pickITnDaLi3EEiv": "int pick<3>()",
                    "_Z5thirdIiET_S0_Q3NumIS0_E": "int third<int>(int) requires Num<int>"})

    @needs_llvm
    def test_microsoft(self):
        """The names are llvm-undname's."""
        self.check({"??$twice@H@@YAHH@Z": "int __cdecl twice<int>(int)",
                    "0 <?f@@YAXXZ>:": "0 <void __cdecl f(void)>:",
                    "??R<lambda_1>@@QEBAXXZ":
                    "public: void __cdecl <lambda_1>::operator()(void) const",
                    "why?_Z1fv": "why?f()",
                    "?f@@YAXXZjunk ??? a?b@c ??@0123456789abcdef0123456789abcdef@": None})

    @needs_llvm
    def test_a_symbol_that_kills_the_demangler_costs_only_its_own_name(self):
        digits = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
        doubling = "".join(f"FvS{digit}_S{digit}_E" for digit in digits)
        self.check({"_Z1f" + "P" * 250_000: None,
                    "?f@@YAX" + "V?$a@" * 50_000 + "H": None,
                    "_Z1fITk1CiEv1a" + doubling: None,
                    "?f@@YAXXZ": "void __cdecl f(void)"})

    def test_record_does_not_record_the_demangler(self):
        symbol = "_Z1fIJ" + "4Node" * 300 + "EEvv"
        (self.tmp / "a.c").write_text(f"void *malloc(unsigned long), *volatile kept;"
                                      f"void {symbol}(void) {{ kept = malloc(9); }}"
                                      f"int main(void) {{ {symbol}(); }}")
        self.run_command("gcc", "a.c", "-o", "a")
        self.passtrace("record", "-o", "t", "--alloc", "stacks", "--", "./a")
        self.assertEqual(len(list(self.tmp.glob("t/*.passtrace"))), 1)
        self.assertIn("f<", self.passtrace("report", "t").stdout)

    def test_a_missing_demangler_is_reported_once(self):
        result = self.run_command(shutil.copy(harness.PASSTRACE, self.tmp), "demangle", "?f@@YAXXZ",
                                  "?g@@YAXXZ", "_Z1fv")
        self.assertEqual(result.stdout.split(), ["?f@@YAXXZ", "?g@@YAXXZ", "f()"])
        self.assertEqual(result.stderr.count("stay mangled"), 1)

    def demangle_with_stand_in(self, script):
        (self.tmp / "bin").mkdir()
        stand_in = self.tmp / "lib/passtrace/demangler"
        stand_in.parent.mkdir(parents=True)
        stand_in.write_text("#!/bin/bash\n" + script)
        stand_in.chmod(0o755)
        return self.run_command(shutil.copy(harness.PASSTRACE, self.tmp / "bin"), "demangle",
                                "?f@@YAXXZ", "?g@@YAXXZ", "_Z1fv")

    def test_a_demangler_that_cannot_load_is_reported_once(self):
        result = self.demangle_with_stand_in("exit 127")
        self.assertEqual(result.stdout.split(), ["?f@@YAXXZ", "?g@@YAXXZ", "f()"])
        self.assertEqual(result.stderr.count("stay mangled"), 1)

    def test_a_demangler_that_is_stuck_is_given_up(self):
        result = self.demangle_with_stand_in(r"read -d ''; printf '\0'; exec /bin/sleep 600")
        self.assertEqual(result.stdout.split(), ["?f@@YAXXZ", "?g@@YAXXZ", "f()"])
        self.assertEqual(result.stderr.count("does not answer"), 1)

    def test_oxcaml(self):
        """The symbols follow OxCaml's structured_mangling.ml and Flambda 2's Code_id.create."""
        self.check({
            "camlShapes__area_3_7_code camlShapes.sha_256_4_9_code": "Shapes.area Shapes.sha_256",
            "camlA__byte_code_3 camlA__byte_code_3_4_code": "A.byte_code A.byte_code",
            "(camlA.>>=_2_14_code)": "(A.>>=)",
            "camlA__fn$5ba.ml$3a3$2c4$2d$2d9$5d_2_5_code": "A.fn[a.ml:3,4--9]",
            "_CamlU6ShapesM5InnerF6area_3_7_code": "Shapes.Inner.area",
            "_CamlU6ShapesM5InnerF4area_3_7_code": "Shapes.Inner.area",
            "_CamlU12Stdlib__ListF7sha_256D1_D20_": "Stdlib.List.sha_256",
            "_CamlU1AFu8A3e3e3d_ _CamlU1AFu9B27B27_ab _CamlU1AFu3_0a": "A.>>= A.a'b' A.0a",
            "_CamlU1AO1cLu11B2e_aml_3_4S4_1_2_9": "A.c.fn(a.ml:3:4).mod(:1:2)",
            "_CamlU1AIU1BF1fL0_Z1_P2_M1MF1gD1_":
            "A.<specialization_of>.B.f.fn_{0}.lazy_{1}.partial{M.g}",
            "_Caml _Caml_state _CamlU9A _CamlU1AX _CamlU1AFu5Z2a_a _CamlU1AP3_F1f": None,
            "_CamlU1A" + "P1_" * 9999: None,
        })


class Details(harness.TestCase):
    def rows(self, events, sql):
        (self.tmp / "t.json").write_text(json.dumps([
            dict(ph="X", pid=1, tid=1, name=name, ts=2 * index, dur=1, args={"detail": detail})
            for index, (name, detail) in enumerate(events)]))
        self.passtrace("import", "t.json", "-o", "t.db")
        with contextlib.closing(sqlite3.connect(self.tmp / "t.db")) as db:
            return list(db.execute(sql))

    def test_symbols_are_read_and_files_are_not(self):
        details = {
            ("InlinerPass", "(_Z1fv, main, ..., _Z1gi)"): "(f(), main, ..., g(int))",
            ("LICMPass", "loop %for.cond in function _Z1fv"): "loop %for.cond in function f()",
            ("OptFunction", "\1_Z1fv"): "f()",
            ("OptFunction", "_Z1fv.cold.1"): "f() [clone .cold.1]",
            ("OptFunction", "_Z1fv.resume"): "f() [clone .resume]",
            ("OptFunction", "_ZN4a..b1f17h0123456789abcdefE"): "a::b::f",
            ("Source", "_Z1fv"): None,
            **{("VerifierPass", path): None
               for path in ("_Z1fv.cpp", "_Z1fv.so.1", "a/b _Z1fv", "_Z1fv (2).c", "_RNvC1a1b.rs")},
        }
        self.assertEqual(self.rows(details, "SELECT detail FROM span ORDER BY ts"),
                         [(name or detail,) for (_, detail), name in details.items()])

    def check_sets(self, sets):
        events = [(kind, name) for names in sets.values() for name in names
                  for kind in ("InstantiateFunction", "OptFunction")]
        rows = self.rows(events, "SELECT 't', template, count FROM build_template_set UNION ALL"
                                 " SELECT 'f', function, count FROM build_function_set")
        self.assertEqual(sorted(rows), sorted(
            (kind, family, len(names)) for family, names in sets.items() for kind in "tf"
            if kind == "t" or "<$>" in family))

    def test_operators_keep_their_signs(self):
        sets = {f"a<$>::operator{sign}": [f"a<int>::operator{sign}", f"a<b<int>>::operator{sign}"]
                for sign in "< << <<= <= <=> > >> >>= >= -> ->* () []".split()}
        sets |= {f"operator{sign}<$>": [f"operator{sign}<int>",
                                        f"operator{sign}<(lambda at a.c:1:2)>"]
                 for sign in "< << <= <=> > >> >>= -> () -".split()}
        self.check_sets(sets | {"bool operator< <$>(a<$>)": ["bool operator< <int>(a<int>)"],
                                "operator a<$>": ["operator a<int>"],
                                "my_operator<$>": ["my_operator<int>"],
                                "operator<<(a, b)": ["operator<<(a, b)"]})

    def test_arguments_may_hold_anything(self):
        arguments = ["", "(1 > 2)", "N < 3", "N > 3", "N >= 3, N <= 4", "1 << N", "8 >> 1", "1<2",
                     "(1)<(2)", "(8)>>(1)", "'>'", "'<', L'>'", r"'\'', '>'", r's{"\">"}',
                     "&a::operator<", "&a::operator>", "&a::operator>>", "a<&b::operator->, 1>",
                     "auto (int) -> b<int>", "main()::<lambda(int)> ", "<lambda_1>", "b<c<d> > ",
                     "(lambda at it's>.cpp:1:2)", "'lambda'(b<int>)", "`f(void)'::`1'::<lambda_1>",
                     "b<" * 20_000 + ">" * 20_000, "b<int>, " * 20_000]
        self.check_sets({"a<$>::f<$>(g<$>)": [f"a<{text}>::f<int>(g<int>)" for text in arguments]})

    def test_other_brackets_stay(self):
        self.check_sets({"<Vec<$> as Drop>::drop::<$>": ["<Vec<u8> as Drop>::drop::<u8>"],
                         "f<$>()::<lambda_1>": ["f<int>()::<lambda_1>"],
                         "a<$>::f": ["a<b<c>::f"],
                         "(a<" * 50_000: ["(a<" * 50_000]})

    def test_a_database_from_before_the_sets_were_stored(self):
        self.rows([("InstantiateClass", "a<int>"), ("InstantiateClass", "a<char>")], "SELECT 1")
        query = "SELECT template, count FROM build_template_set"
        with contextlib.closing(sqlite3.connect(self.tmp / "t.db")) as db:
            db.executescript("CREATE TABLE old AS SELECT id, text FROM _detail; DROP TABLE _detail;"
                             "CREATE TABLE _detail(id INTEGER PRIMARY KEY, text TEXT);"
                             "INSERT INTO _detail SELECT * FROM old; DROP TABLE old")
        self.assertIn("a<$>,2", self.passtrace("sql", "-f", "csv", "t.db", query).stdout)
        (self.tmp / "u.json").write_text('[{"ph":"X","name":"other","ts":0,"dur":1}]')
        self.passtrace("import", "--append", "u.json", "-o", "t.db")
        with contextlib.closing(sqlite3.connect(self.tmp / "t.db")) as db:
            self.assertEqual(list(db.execute(query)), [("a<$>", 2)])
