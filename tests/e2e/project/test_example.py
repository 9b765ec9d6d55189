"""The examples: hello.c, and the curry compiler with its programs."""

import itertools
import math
import re

import harness

CURRY = harness.BUILD / "examples/curry"
HELLO = harness.BUILD / "examples/hello"
PROGRAMS = harness.ROOT / "examples/curry/programs"


def sorted_checksum():
    checksum = 0
    for number in sorted(pow(48271, i, 2**31 - 1) % 10**6 for i in range(20000)):
        checksum = (checksum * 31 + number) % 1000000007
    return checksum


def known_outputs():
    """In the order in which demo.curry imports them."""
    primes = [n for n in range(2, 50001) if all(n % d for d in range(2, math.isqrt(n) + 1))]
    checksum = sorted_checksum()
    return {
        "queens": "queens on boards of 1 to 9: 1 0 0 2 10 4 40 92 352\n",  # OEIS A000170
        "church": f"6 * 7 + 1: 43\n1000 - 1: 999\n3 ^ 12: {3**12}\n",
        "primes": f"primes up to 50000: {len(primes)}\n"
                  f"the last three: {primes[-1]} {primes[-2]} {primes[-3]}\n",
        "towers": "from the top of the tower: 16\n",
        "sort": f"merge sort checksum: {checksum}\nquicksort checksum: {checksum}\n",
    }


def groupings(items):
    """Every way to cut a list into consecutive groups."""
    for cuts in itertools.product([False, True], repeat=len(items) - 1):
        groups = [[items[0]]]
        for item, cut in zip(items[1:], cuts):
            if cut:
                groups.append([])
            groups[-1].append(item)
        yield [" ".join(group) for group in groups]


class CurryCase(harness.TestCase):
    def curry(self, source, *flags, status=0):
        (self.tmp / "prelude.curry").write_bytes((PROGRAMS / "prelude.curry").read_bytes())
        (self.tmp / "a.curry").write_bytes(source.encode())
        return self.run_command(CURRY, *flags, "a.curry", status=status)

    def assert_values(self, cases, definitions=""):
        lines = [f'let () = print_int ({text}); print_string "\\n"' for text in cases]
        printed = self.curry("\n".join([definitions, *lines])).stdout.split()
        self.assertEqual(dict(zip(cases, map(int, printed))), cases)

    def assert_errors(self, cases):
        for source, message in cases.items():
            with self.subTest(source[:60]):
                self.assertEqual(self.curry(source, status=1).stderr, message + "\n")


class Language(CurryCase):
    def test_demo_prints_every_programs_known_answer(self):
        result = self.run_command(CURRY, PROGRAMS / "demo.curry")
        self.assertEqual((result.stdout, result.stderr), ("".join(known_outputs().values()), ""))

    def test_expressions(self):
        self.assert_values({
            "1 + 2 * 3 - 4": 3,
            "100 / 10 / 5": 2,
            "-7 / 2": -3,
            "-7 % 2": -1,
            "4611686018427387903 + 1": -2**62,
            "if 1 < 2 && 2 <= 2 && 3 > 2 && 2 >= 2 && 1 <> 2 && 1 = 1 then 1 else 0": 1,
            "if 2 < 2 || 3 <= 2 || 2 > 2 || 1 >= 2 || 1 <> 1 || 1 = 2 then 1 else 0": 0,
            "if true || false && 1 / 0 = 0 then 1 else 0": 1,
            "let x = 1 in (let x = x + 1 in x) * 10 + x": 21,
            "let (a, _, c) = (1, true, 3) in a - c": -2,
            "1 + (match 5 :: 6 :: [] with x :: _ -> x | [] -> 0)": 6,
            "1 + (match [] with [] -> 7 | x :: _ -> x)": 8,
            "let a = 1 in let b = 2 in (fun _ -> fun _ -> fun _ -> b * 10 + a) 0 0 0": 21,
            "let k = 2 in let rec f n = if n = 0 then k else (fun m -> k * f m) (n - 1) in f 4": 32,
            "let i x = x in if i true then i 1 else 0": 1,
            "if (fun f -> f false) not then 1 else 0": 1,
            "let not x = x + 1 in not 1": 2,
        })

    def test_any_grouping_of_arguments_meets_any_grouping_of_parameters(self):
        cases = {}
        for parameters, arguments in itertools.product(groupings("abcd"), groupings("1234")):
            function = "".join(f"fun {group} -> " for group in parameters)
            function += "id (a * 1000 + b * 100 + c * 10 + d)"
            call = "f"
            for group in arguments:
                call = f"({call} {group})"
            cases[f"let f = {function} in {call}"] = 1234
            cases[f"(fun f -> {call}) ({function})"] = 1234
        self.assert_values(cases, "import prelude")

    def test_tail_calls_outlast_the_stack(self):
        self.assert_values({"direct 300000": 1, "unknown 300000": 2, "over 0 300000": 3}, """
            let rec direct n = if n = 0 then 1 else direct (n - 1)
            let call f x = f x
            let rec unknown n = if n = 0 then 2 else call unknown (n - 1)
            let rec over _ = fun n -> if n = 0 then 3 else over 0 (n - 1)""")

    def test_principal_types(self):
        result = self.curry("""
            let compose f g x = f (g x)
            let rec map f l = match l with [] -> [] | x :: r -> f x :: map f r
            let swap p = let (a, b) = p in (b, a)
            let greet () = print_string""", "-dtypes")
        self.assertEqual(result.stdout.splitlines(), [
            "compose : ('a -> 'b) -> ('c -> 'a) -> 'c -> 'b",
            "map : ('a -> 'b) -> ['a] -> ['b]",
            "swap : ('a, 'b) -> ('b, 'a)",
            "greet : () -> string -> ()",
        ])

    def test_file_saved_on_windows(self):
        source = '\ufeff# café\r\nlet () =\r\n\tprint_string "é\\"\\\\"'
        self.assertEqual(self.curry(source).stdout, 'é"\\')

    def test_data_survives_many_collections(self):
        result = self.curry("""import prelude
            let kept = map (fun n -> ([n, n], add n, fun () -> n)) (range 1 500)
            let rec churn n =
              if n = 0 then 0 else let mine = [n] in
              length (range 1 2000) + churn (n - 1) + sum mine
            let total entry = let (list, partial, closure) = entry in
              partial (sum list) + closure ()
            let () = show "churned" (churn 300); show "kept" (sum (map total kept))""", "-dheap")
        self.assertEqual(result.stdout, f"churned: {300 * 2000 + sum(range(301))}\n"
                                        f"kept: {4 * sum(range(501))}\n")
        collections, allocated, _, mapped = map(int, re.findall(r"\d+", result.stderr))
        self.assertGreater(collections, 20)
        self.assertGreater(allocated, 300 * 2000 * 24)
        self.assertLess(mapped, allocated / 10)


class Errors(CurryCase):
    def test_syntax(self):
        self.assert_errors({
            "\nlet x = 1 ? 2": "a.curry:2: unexpected character '?'",
            "let x = \0":
                "a.curry:1: unexpected byte 0x00; outside strings and comments, use ASCII",
            'let x = "a': "a.curry:1: string has no closing quote",
            'let x = "\\': 'a.curry:1: unknown escape in string; use \\n, \\\\ or \\"',
            "let x = 12ab": "a.curry:1: malformed integer 12ab",
            f"let x = {2**62}": f"a.curry:1: integer {2**62} does not fit in 63 bits",
            "let x =\n(1\n": "a.curry:2: expected ) but found the end of the file",
            "let x = if true then 1\nlet y = 2": "a.curry:2: expected else but found let",
            "let x = match [] with [] -> 1": "a.curry:1: match has no case for head :: tail",
            "let rec x = 1": "a.curry:1: let rec must define a function",
        })

    def test_types(self):
        self.assert_errors({
            "let f x = x\nlet y = x": "a.curry:2: x is not defined",
            "let x =\n1 +\ntrue": "a.curry:3: expected type int but found bool",
            "let x = 1 2": "a.curry:1: expected type 'a -> 'b but found int",
            "let f g = (g 1, g true)": "a.curry:1: expected type int but found bool",
            "let f g = let h x = g x in (h 1, h ())": "a.curry:1: expected type int but found ()",
            "let f x = x :: x":
                "a.curry:1: expected type ['a] but found 'a; a type cannot contain itself",
        })

    def test_imports(self):
        (self.tmp / "back.curry").write_text("\nimport a")
        (self.tmp / "wrong.curry").write_text("\n\nlet x = y")
        self.assert_errors({
            "import absent": "a.curry:1: cannot open absent.curry: No such file or directory",
            "import back": "back.curry:2: import cycle through a.curry",
            "import wrong": "wrong.curry:3: y is not defined",
        })

    def test_run_time(self):
        self.assert_errors({
            "let f x =\n1 / x\nlet y = f 0": "a.curry:2: division by zero",
            '\nlet x = 1 + fail "no luck"': "a.curry:2: no luck",
            "let rec f n = 1 + f n\nlet x = f 0":
                "a.curry:1: stack overflow: more than 250000 nested calls",
            f"let rec f n = [{'1, ' * 50}let _ = f n in 1]\nlet x = f 0":
                "a.curry:1: stack overflow: more than 2097152 values",
            f"let rec f l = f (({'1, ' * 200}1) :: l)\nlet x = f []":
                "a.curry:1: out of memory: live data is limited to 64 MiB",
        })

    def test_limits_of_size(self):
        too_deep = "a.curry:1: expression is nested more than 1000 deep"
        squaring = " let f x = f (f x)" * 20
        self.assert_errors({
            **{f"let x = {part * 50000}1": too_deep
               for part in ["(", "[", "-", "1 + ", "1 :: ", "fun x -> ", "let x = 1 in "]},
            "let f x = [x]" + squaring: "a.curry:1: type is nested more than 4000 deep",
            "let f x = (x, x)" + squaring:
                "a.curry:1: type is too large: inference takes more than 4000000 steps",
            " " * (2**20 + 1): "curry: a.curry is larger than 1048576 bytes",
        })
        self.assert_values({"(" * 990 + "1" + ")" * 990: 1, "1" + " + 1" * 990: 991})

    def test_usage(self):
        for flag in ("-x", "-dprofile=time,size"):
            usage = self.run_command(CURRY, flag, "a.curry", status=2).stderr
            self.assertRegex(usage, r"(?s)^usage: curry.*abs-top-heap")


class Profiles(CurryCase):
    def test_nine_counters_of_a_small_program(self):
        (self.tmp / "a.curry").write_text("""
            # Each of the five builtins is a closure, and each definition runs in a frame.
            let add x y = x + y                       # closure 6
            let adder x = fun y -> x + y              # closure 7
            let twice f x = f (f x)                   # closure 8
            let rec depth n = if n = 0 then 0 else 1 + depth (n - 1)    # closure 9

            # A tail call with too few arguments, which builds a partial application.
            let inc = add 1
            # A direct tail call of twice, which makes two exact calls, the outer one a tail call.
            let seven = twice inc 5
            # A tail call with too many arguments. adder makes closure 10; that gets an exact call.
            let nine = adder 2 seven
            # Four direct calls, of depth 3 to depth 0, on top of the definition's frame; a builtin.
            let () = print_int (nine + depth 3)""")
        expected = dict(closures_created=10, paps_created=1, exact_calls=2 + 1,
                        under_applications=1, over_applications=1, tail_calls=1 + 2 + 1,
                        direct_calls=1 + 4, builtin_calls=1, peak_stack_depth=1 + 4)
        for trace in (None, "t"):
            result = self.run_command(CURRY, "-dcounters", "a.curry", env={"PASSTRACE_FILE": trace})
            self.assertEqual(result.stdout, "12")
            printed = map(str.split, result.stderr.splitlines())
            self.assertEqual({name: int(value) for name, value in printed}, expected)
        stats = {row.pop("span_name"): row
                 for row in self.query("t", "SELECT * FROM closure_stats")}
        self.assertEqual(stats[None], {**expected, "total_calls": 3 + 1 + 1 + 5 + 1})
        self.assertEqual({name: value for name, value in stats["seven"].items() if value},
                         dict(direct_calls=1, exact_calls=2, tail_calls=2, peak_stack_depth=2,
                              total_calls=3))

    def test_dprofile_needs_no_trace(self):
        result = self.run_command(CURRY, "-dprofile=alloc", PROGRAMS / "towers.curry")
        self.assertRegex(result.stderr, r"(?s)^ *[\d.]+MB compile\n.*\n   *[\d.]+MB typing\n")
        self.assertEqual(list(self.tmp.iterdir()), [])

    def test_dprofile_and_report_print_one_tree(self):
        for trace, flag, columns in (("t", "-dprofile", "all"), ("u", "-dprofile=full", "full")):
            result = self.run_command(CURRY, flag, PROGRAMS / "primes.curry",
                                      env={"PASSTRACE_FILE": trace})
            self.assertIn(" run\n", result.stderr)
            self.assertEqual(self.passtrace("report", "--columns", columns, trace).stdout,
                             result.stderr)


class Traces(CurryCase):
    def details(self, name):
        rows = self.rows("t", f"SELECT detail FROM span WHERE name = '{name}' ORDER BY ts")
        return [detail for (detail,) in rows]

    def test_phases(self):
        source = PROGRAMS / "primes.curry"
        result = self.run_command(CURRY, "-dheap", source, env={"PASSTRACE_FILE": "t"})
        edges = self.rows("t", """SELECT parent.name AS outer_name, child.name FROM call_tree child
                                  JOIN call_tree parent ON parent.id = child.parent_id""")
        self.assertLessEqual({
            ("compile", "load"), ("load", "read"), ("load", "lex"), ("load", "parse"),
            ("compile", "typing"), ("typing", "infer"),
            ("compile", "transl"), ("transl", "convert"),
            ("compile", "generate"), ("function", "emit"), ("run", "primes"),
        }, set(edges))
        self.assertEqual(self.details("parse"), [str(source), str(PROGRAMS / "prelude.curry")])
        self.assertEqual(self.details("infer")[-2:], ["primes_up_to", "primes"])
        collections, allocated, _, mapped = map(int, re.findall(r"\d+", result.stderr))
        self.assertEqual(self.rows("t", "SELECT pool, cause FROM gc"),
                         [("values", "space is full")] * collections)
        self.assertEqual(
            self.rows("t", "SELECT alloc_bytes, top_heap, gc_dur > 0 FROM pass WHERE name = 'run'"),
            [(allocated, mapped, 1)])
        heaps = dict(self.rows("t", "SELECT heap, sum(alloc_bytes) FROM span_heap GROUP BY heap"))
        self.assertEqual((set(heaps), heaps["values"]),
                         ({"syntax", "bytecode", "values"}, allocated))
        self.assertEqual(self.rows("t", """
            SELECT pass_name, count(*), sum(alloc_bytes) FROM task
            WHERE utid != (SELECT utid FROM span WHERE name = 'run') GROUP BY pass_name"""),
                         [("generate", len(self.details("emit")), heaps["bytecode"])])
        self.assertEqual(self.rows("t", "SELECT * FROM diagnostic"), [])

    def test_an_error_leaves_no_span_open(self):
        (self.tmp / "a.curry").write_text("let wrong = 1 + true")
        self.run_command(CURRY, "a.curry", status=1, env={"PASSTRACE_FILE": "t"})
        self.assertEqual(self.details("infer")[-1], "wrong")
        self.assertEqual(self.value("t", "SELECT count(*) FROM span WHERE unfinished"), 0)

    @harness.skip_if_sanitized()
    def test_record_charges_malloc_to_the_pass(self):
        self.passtrace("record", "-o", "t", "--", CURRY, PROGRAMS / "towers.curry")
        self.assertEqual(self.rows("t", """SELECT name, detail FROM span
                                           ORDER BY self_alloc_bytes DESC LIMIT 1"""),
                         [("infer", "tower")])

    @harness.skip_if_sanitized()
    def test_hello(self):
        result = self.passtrace("record", "-o", "t", "--", HELLO)
        self.assertIn(f"{sum(len(str(n)) for n in range(100000))} digits\n", result.stdout)
        self.assertEqual(
            self.rows("t",
                      "SELECT calls, alloc_count, alloc_bytes FROM summary WHERE name = 'format'"),
            [(100000, 100000, 1600000)])
