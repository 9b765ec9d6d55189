"""What report, top, diff and export make of samples whose counts are chosen."""

import contextlib
import json
import sqlite3

import harness

LONG = ("void llvm::(anonymous namespace)::Table<std::pair<int, long>, 8u>::operator<< <char>"
        "(std::ostream&, char const*) const")


class Samples(harness.TestCase):
    def write(self, name="a.folded", **counts):
        (self.tmp / name).write_text("".join(f"main;{function} {count}\n"
                                             for function, count in counts.items()))
        return name

    def names(self, *arguments, columns=None):
        text = self.passtrace(*arguments, env={"COLUMNS": columns}).stdout
        return [line.split("  ")[-1] for line in text.splitlines() if "%" in line]

    def test_without_spans_functions_lead(self):
        profile = self.write(lex=10, parse=30)
        for command in ("report", "top"):
            self.assertEqual(self.names(command, profile), ["parse", "lex"])
        self.assertEqual(self.names("top", profile, "-s", "samples"), ["main", "parse", "lex"])
        self.assertEqual(self.passtrace("export", profile, "--to", "folded", "-o", "-").stdout,
                         "main;lex 10\nmain;parse 30\n")

    def test_the_recorder_is_in_no_share(self):
        (self.tmp / "a.folded").write_text("main;lex 10\n(passtrace) 90\n")
        for by in ("function", "line", "stack"):
            self.assertRegex(self.passtrace("top", "a.folded", "--by", by).stdout,
                             r"\A.*\n +10 +100% .*lex\n")

    def test_a_long_name_loses_its_least_parts_first(self):
        profile = self.write(**{LONG: 1})
        figures = len("self-samples   share    samples  ")
        for name in (
                LONG,
                "void llvm::(anonymous namespace)::Table<std::pair<int, long>, 8u>::operator<< "
                "<char>(..) const",
                "void llvm::(anonymous namespace)::Table<..>::operator<< <char>(..) const",
                "llvm::(anonymous namespace)::Table<..>::operator<< <char>(..) const",
                "..Table<..>::operator<< <char>(..) const"):
            self.assertEqual(self.names("top", profile, columns=figures + len(name)), [name])
        self.assertEqual(self.names("top", profile), [LONG])
        rust = "<alloc::vec::Vec<some::long::Type> as core::ops::Drop>::drop"
        self.assertEqual(self.names("top", self.write(**{rust: 1}), columns=figures + 50),
                         ["<alloc::vec::Vec<..> as core::ops::Drop>::drop"])
        rust = "rayon::registry::spawn::<some::long::Type>::{closure#0}"
        self.assertEqual(self.names("top", self.write(**{rust: 1}), columns=figures + 20),
                         ["..spawn::<..>::{clo…"])

    def test_the_gate_allows_for_sampling_error(self):
        """Four standard deviations of the difference of two counts are 4 * sqrt(old + new)."""
        for old, new, verdict in ((2, 9, "inconclusive"), (100, 150, "inconclusive"),
                                  (100, 170, "fail"), (1000, 1150, "inconclusive"),
                                  (1000, 1200, "fail")):
            with self.subTest(old=old, new=new):
                rows = json.loads(self.passtrace(
                    "diff", self.write("old.folded", hot=old, rest=100000),
                    self.write("new.folded", hot=new, rest=100000), "--by", "function",
                    "--fail-over", "10%", "--ignore-below", "0", "-f", "json",
                    status=int(verdict == "fail")).stdout)
                self.assertEqual([row["gate"] for row in rows if row["function"] == "hot"],
                                 [verdict])


@harness.skip_if_sanitized()
class Recordings(harness.TestCase):
    def test_a_parent_that_only_waits_does_not_lead(self):
        self.passtrace("record", "-o", "t", "--", "sh", "-c", '"$@"; sleep 0.2', "sh",
                       harness.BUILD / "examples/curry",
                       harness.ROOT / "examples/curry/programs/demo.curry")
        passes = self.passtrace("report", "t").stdout.split("\n\n")[1]
        self.assertRegex(passes, r"\A.*  pass\n.*  curry\n")
        ranking = self.passtrace("top", "t").stdout
        for text in passes, ranking:
            self.assertNotIn("  sh\n", text)
            self.assertRegex(text, r"(?m)^sh .*hardly ran")
        self.assertIn("  sh\n", self.passtrace("top", "t", "--by", "name").stdout)
        self.assertRegex(self.passtrace("report", "t", "--all").stdout, r"  pass\n.*  sh\n")
        self.assertEqual(json.loads(self.passtrace("top", "t", "-f", "json").stdout)[0]["name"],
                         "sh")

    def test_a_stripped_function_is_one_row(self):
        (self.tmp / "a.c").write_text("""
            #include <unistd.h>
            static void rest(void) { usleep(20000); usleep(20000); }
            int main(void) { rest(); }""")
        self.run_command("cc", "a.c", "-o", "a")
        [start] = [line.split()[0] for line in self.run_command("nm", "a").stdout.splitlines()
                   if line.endswith(" rest")]
        self.run_command("strip", "a")
        self.passtrace("record", "-o", "t", "--", "./a")
        self.assertEqual(self.rows("t", "SELECT function, waits FROM call_wait"
                                        " WHERE reason = 'usleep'"),
                         [(f"a+0x{int(start, 16):x}", 2)])

    def test_a_named_thread_is_no_pass(self):
        (self.tmp / "a.c").write_text("""
            #define _GNU_SOURCE
            #include <pthread.h>
            #include <unistd.h>
            static void *rest(void *nothing) {
                pthread_setname_np(pthread_self(), "sleeper"); usleep(50000); return nothing; }
            int main(void) {
                pthread_t id; pthread_create(&id, 0, rest, 0); pthread_join(id, 0); }""")
        self.run_command("cc", "-pthread", "a.c", "-o", "a")
        self.passtrace("record", "-o", "t", "--", "./a")
        self.assertNotIn("  pass\n", self.passtrace("report", "t").stdout)
        self.assertRegex(self.passtrace("top", "t", "--sort", "wait").stdout,
                         r" 1  usleep +rest  in sleeper\n")

    def test_a_thread_without_work_comes_last(self):
        """Its wait is then made as long as the run, however slowly the thread started."""
        (self.tmp / "a.c").write_text("""
            #include <pthread.h>
            #include <unistd.h>
            static void *idle(void *nothing) { sleep(100); return nothing; }
            int main(void) {
                pthread_t id; pthread_create(&id, 0, idle, 0); usleep(50000); usleep(50000); }""")
        self.run_command("cc", "-pthread", "a.c", "-o", "a")
        self.passtrace("record", "-o", "t", "--", "./a")
        self.passtrace("import", "t", "-o", "t.db")
        with contextlib.closing(sqlite3.connect(self.tmp / "t.db")) as db, db:
            db.execute("UPDATE _stack_wait SET (wait_dur, max_dur) ="
                       " (SELECT end_ts - start_ts, end_ts - start_ts FROM _process)"
                       " WHERE reason = (SELECT id FROM _name WHERE text = 'sleep')")
        rows = json.loads(self.passtrace("top", "t.db", "--by", "wait", "-f", "json").stdout)
        self.assertEqual(rows[-1]["reason"], "sleep")
        self.assertRegex(self.passtrace("report", "t.db").stdout,
                         r"  usleep +main\n(?!.* sleep ).*idle threads")
