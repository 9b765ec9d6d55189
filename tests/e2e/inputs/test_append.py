"""import --append changes a database in place: what it reads, and what others see meanwhile."""

import contextlib
import fcntl
import itertools
import json
import os
import re
import resource
import shutil
import signal
import sqlite3
import struct
import unittest
from pathlib import Path

import harness
import test_runs

CALLS = "SELECT sum(calls) FROM summary"
IN_USE = "db: another program is using it, so a copy gets the run"


class Case(test_runs.Case):
    def start_append(self, name, **options):
        return self.start(harness.PASSTRACE, "import", name, "-o", "db", "--append", **options)

    def inode(self):
        return (self.tmp / "db").stat().st_ino

    def two_inputs(self):
        """`db` has a, of one span; b has two."""
        self.append(self.profile("a", parse=1))
        self.profile("b", parse=2, emit=3)
        return (self.tmp / "db").read_bytes()


class Cost(Case):
    def fill(self, directory, size):
        """Inputs with that many spans, names, paths, details, functions and stacks."""
        (self.tmp / directory).mkdir()
        (self.tmp / directory / "a.json").write_text(json.dumps([
            {"ph": "X", "name": f"name{n}", "ts": 10 * n, "dur": 5, "pid": 1, "tid": 1,
             "args": {"detail": f"detail{n}"}} for n in range(size)]))
        (self.tmp / directory / "a.folded").write_text(
            "".join(f"main;caller{n};function{n} {n + 1}\n" for n in range(size)))
        return directory

    def bytes_read_to_append(self, size):
        (self.tmp / "db").unlink(missing_ok=True)
        self.append(self.fill(f"old{size}", size))
        inode = self.inode()
        process = self.start_append("new")
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        counts = Path(f"/proc/{process.pid}/io").read_text()
        self.finish(process)
        self.assertEqual((self.stock(CALLS), self.inode()), ([(size + 3,)], inode))
        return int(re.search(r"rchar: (\d+)", counts)[1])

    @unittest.skipUnless(os.path.exists("/proc/self/io") and os.geteuid() == 0,
                         "only root may read the counts of a process that has ended")
    def test_it_reads_no_more_of_a_database_that_is_larger(self):
        self.fill("new", 3)
        # In both, each table is a tree of two levels. The least of them grows by 100 KB.
        self.assertLess(self.bytes_read_to_append(12000) - self.bytes_read_to_append(4000), 70_000)


class Atomicity(Case):
    def test_appends_at_once_lose_nothing_and_repeat_nothing(self):
        names = [self.record(name, 5000) for name in "abcd"]
        for process in [self.start_append(name) for name in names * 2]:
            self.finish(process)
        self.assertEqual(sorted(self.stock("SELECT path FROM input")), [(name,) for name in names])
        self.assertEqual(self.stock("SELECT number FROM run"), [(1,), (2,), (3,), (4,)])
        self.assertEqual(self.stock("SELECT calls FROM summary"), [(20000,)])

    def test_it_waits_for_the_lock_and_then_reads_the_database_that_has_the_name(self):
        self.append(self.profile("a", parse=1))
        with open(self.tmp / "db", "r+b") as held:
            fcntl.lockf(held, fcntl.LOCK_EX, 1)
            interrupted, patient = (self.start_append(self.profile(name, emit=2)) for name in "bc")
            for process in (interrupted, patient):
                self.assertIn("waiting for another import", process.stderr.readline())
            interrupted.send_signal(signal.SIGINT)
            self.finish(interrupted, status=-signal.SIGINT)
            self.passtrace("import", self.profile("d", link=3), "-o", "new")
            os.rename(self.tmp / "new", self.tmp / "db")
        self.finish(patient)
        self.assertEqual(self.stock("SELECT run, path FROM input"), [(1, "d"), (2, "c")])

    def test_a_failed_write_or_a_signal_leaves_it_as_it_was(self):
        self.append(self.record("a", 20000))
        self.record("b", 20000)
        before = (self.tmp / "db").read_bytes()
        # Room for the database and for the new run, but not for both in one file.
        room = len(before) + 100_000
        for limit, action, status, lines in (
            (room, signal.SIG_IGN, 2, ["db: cannot add a run: File too large"]),
            (room, signal.SIG_DFL, -signal.SIGXFSZ, []),
            (len(before) - 1, signal.SIG_DFL, 2, ["db: cannot append to it: File too large"]),
        ):
            def limit_files():
                signal.signal(signal.SIGXFSZ, action)
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

            self.assertEqual(self.append("b", status=status, preexec_fn=limit_files), lines)
            self.assertEqual((self.tmp / "db").read_bytes(), before)
            self.assertEqual(sorted(os.listdir(self.tmp)), ["a", "b", "db"])

    def test_a_bad_run_among_good_ones_leaves_it_as_it_was(self):
        before = self.two_inputs()
        self.profile("t/run-1/good", parse=5)
        (self.tmp / "t/run-2").mkdir()
        (self.tmp / "t/run-2/bad").write_text("time: x; rss: 1MB -> 2MB (  +1MB)\tparse\n")
        self.assertIn("no row can be read", self.append("t", status=2)[-1])
        self.assertEqual((self.tmp / "db").read_bytes(), before)


@harness.skip_if_sanitized("a sanitizer must be the first library")
class Interruptions(Case):
    def setUp(self):
        super().setUp()
        self.run_command("cc", "-shared", "-fPIC", "-D_GNU_SOURCE", "-o", "disk.so",
                         harness.ROOT / "tests/programs/plugins/faulty_disk.c")
        self.before = self.two_inputs()
        self.journal = self.tmp / "db-journal"

    def fault(self, kind, at, files="db*"):
        return {"LD_PRELOAD": self.tmp / "disk.so", "FAULT": kind, "FAULT_AT": at,
                "FAULT_FILES": files}

    def is_changed(self):
        return (self.tmp / "db").read_bytes() != self.before

    def halfway(self, kind):
        """When the file has its mark and two new pages."""
        return self.fault(kind, 5, "db")

    def kill_halfway(self):
        self.append("b", env=self.halfway("kill"), status=-signal.SIGKILL)
        self.assertNotEqual((self.tmp / "db").read_bytes()[100:], self.before[100:])

    def test_after_a_kill_at_any_write_the_next_reader_finds_it_as_it_was(self):
        changed = 0
        for at in itertools.count(1, 7):
            process = self.start_append("b", env=self.fault("kill", at))
            if self.finish(process, status=None).returncode == 0:
                break
            changed += self.is_changed()
            self.assertEqual(self.value("db", CALLS), 1)
            self.assertFalse(self.is_changed() or self.journal.exists(), at)
        self.assertGreater(changed, 1)
        self.assertEqual(self.stock(CALLS), [(3,)])

    def test_after_a_kill_a_link_an_append_and_a_replacement_work(self):
        (self.tmp / "elsewhere").mkdir()
        (self.tmp / "elsewhere/link").symlink_to("../db")
        self.kill_halfway()
        self.assertEqual(self.value("elsewhere/link", CALLS), 1)
        for option, calls in ("--append", 3), ("--replace", 2):
            (self.tmp / "db").write_bytes(self.before)
            self.kill_halfway()
            self.passtrace("import", "b", "-o", "db", option)
            self.assertEqual((self.stock(CALLS), self.journal.exists()), ([(calls,)], False))

    def test_whoever_cannot_undo_it_is_told_what_to_do(self):
        self.kill_halfway()
        user = dict(user=65534, group=65534, extra_groups=[]) if os.geteuid() == 0 else {}
        program = shutil.copy(harness.PASSTRACE, self.tmp)
        self.addCleanup(self.tmp.chmod, 0o700)
        self.tmp.chmod(0o555)
        for mode in 0o444, 0o666:
            for path in self.tmp / "db", self.journal:
                path.chmod(mode)
            self.assertRegex(self.run_command(program, "top", "db", status=2, **user).stderr,
                             "interrupted.* as a user who may write .* copy of both .*db-journal")
        self.tmp.chmod(0o700)
        (self.tmp / "db").rename(self.tmp / "moved")
        self.assertRegex(self.append("b", status=2)[0], "left db-journal behind; remove that, or")

    def test_a_file_that_has_lost_its_journal_is_refused_until_it_has_it_again(self):
        self.kill_halfway()
        (self.tmp / "db").rename(self.tmp / "moved")
        self.run_command("gzip", "-k", "moved")
        for command in "top moved", "top moved.gz", "import b -o moved --append":
            self.assertIn("half changed it", self.passtrace(*command.split(), status=2).stderr)
        self.journal.rename(self.tmp / "moved-journal")
        self.assertEqual(self.value("moved", CALLS), 1)
        self.assertEqual((self.tmp / "moved").read_bytes(), self.before)

    def test_a_journal_is_not_played_into_another_file_of_its_name(self):
        self.passtrace("import", self.profile("c", link=1), "-o", "other", "--append")
        self.kill_halfway()
        other = (self.tmp / "other").read_bytes()
        (self.tmp / "db").write_bytes(other)
        for command in ["top", "db"], ["import", "b", "-o", "db", "--append"]:
            self.assertIn("append to another file", self.passtrace(*command, status=2).stderr)
        self.assertEqual((self.tmp / "db").read_bytes(), other)

    def test_undoing_may_be_killed_too_and_any_client_may_finish_it(self):
        for read in lambda: self.value("db", CALLS), lambda: self.stock(CALLS)[0][0]:
            self.kill_halfway()
            self.passtrace("top", "db", env=self.fault("kill", 2, "db"), status=-signal.SIGKILL)
            self.assertEqual((read(), self.is_changed()), (1, False))

    def test_no_append_leaves_its_journal_to_a_replacement(self):
        replacing = self.start(harness.PASSTRACE, "import", self.profile("c", link=1), "-o", "db",
                               "--replace", env=self.fault("stop", 1))
        os.waitid(os.P_PID, replacing.pid, os.WSTOPPED)
        self.finish(self.start_append("b", env=self.halfway("kill")), status=None)
        replacing.send_signal(signal.SIGCONT)
        self.finish(replacing)
        self.assertEqual(self.stock("SELECT name FROM summary"), [("link",)])

    def test_a_journal_that_names_another_file_is_not_played(self):
        self.kill_halfway()
        name = bytes(self.tmp / "a")
        journal = self.journal.read_bytes()
        self.journal.write_bytes(journal + struct.pack(">I", 65537) + name +
                                 struct.pack(">II", len(name), sum(name)) + journal[:8])
        self.assertIn("if you trust", self.passtrace("top", "db", status=2).stderr)
        self.assertTrue((self.tmp / "a").exists())

    def test_a_full_disk_leaves_it_as_it_was(self):
        self.record("large", 5000)
        for fault in self.fault("full", 1), self.fault("full", 30), self.halfway("full"):
            self.assertEqual(self.append("large", env=fault, status=2),
                             ["db: cannot add a run: database or disk is full"])
            self.assertFalse(self.is_changed() or self.journal.exists(), fault)

    def test_a_reader_and_another_append_wait_aloud_for_one_that_is_writing(self):
        first = self.start_append("b", env=self.fault("stop", 30))
        os.waitid(os.P_PID, first.pid, os.WSTOPPED)
        reader = self.start(harness.PASSTRACE, "sql", "--format", "csv", "db", CALLS)
        second = self.start_append(self.profile("c", link=1))
        for process in reader, second:
            self.assertRegex(process.stderr.readline(), "waiting for an(other)? import")
        first.send_signal(signal.SIGCONT)
        self.assertIn(self.finish(reader).stdout.split()[1], ("3", "4"))
        self.finish(first)
        self.finish(second)
        self.assertEqual(self.stock(CALLS), [(4,)])

    def test_a_command_keeps_its_state_and_heeds_no_later_journal(self):
        many = "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 50000) SELECT i FROM n"
        reader = self.start(harness.PASSTRACE, "sql", "--format", "csv", "db", f"{many}; {CALLS}")
        reader.stdout.readline()  # it is stuck in a statement that holds no lock of SQLite's
        self.stock("CREATE TABLE notes(text)")
        self.assertIn(IN_USE, self.append(self.profile("c", link=1))[0])
        self.before = (self.tmp / "db").read_bytes()
        self.kill_halfway()
        self.assertEqual(reader.stdout.read().split()[-1], "1")
        self.finish(reader)
        self.assertEqual(self.value("db", CALLS), 2)


class Sharing(Case):
    def test_another_client_sees_the_run_unless_it_is_in_a_transaction(self):
        self.two_inputs()
        with contextlib.closing(sqlite3.connect(self.tmp / "db")) as client:
            self.assertEqual(client.execute(CALLS).fetchall(), [(1,)])
            self.assertEqual(self.append("b"), [])
            client.execute("BEGIN")
            self.assertEqual(client.execute(CALLS).fetchall(), [(3,)])
            self.assertIn(IN_USE, self.append(self.profile("c", link=1))[0])
            self.assertEqual(client.execute("SELECT count(*) FROM span").fetchall(), [(3,)])
            client.commit()
            # It would take a journal for one of the file that it still has.
            self.assertIn(IN_USE, self.append(self.profile("d", link=2))[0])
        self.assertEqual(self.stock(CALLS), [(5,)])
        self.assertEqual(sorted(os.listdir(self.tmp)), ["a", "b", "c", "d", "db"])

    def test_another_writer_is_named_and_loses_nothing(self):
        self.two_inputs()
        with contextlib.closing(sqlite3.connect(self.tmp / "db")) as client:
            client.execute("BEGIN")
            client.execute("CREATE TABLE notes AS SELECT 'mine'")
            self.assertIn("another program is changing it", self.append("b", status=2)[-1])
            client.commit()
        self.assertEqual(self.stock(f"SELECT *, ({CALLS}) FROM notes"), [("mine", 1)])

    def test_links_keep_what_they_had(self):
        before = self.two_inputs()
        (self.tmp / "db").chmod(0o640)
        os.link(self.tmp / "db", self.tmp / "backup")
        self.assertEqual(self.append("b"), [])
        self.assertEqual((self.tmp / "backup").read_bytes(), before)
        self.assertEqual((self.stock(CALLS), (self.tmp / "db").stat().st_mode & 0o777),
                         ([(3,)], 0o640))
        (self.tmp / "db").unlink()
        (self.tmp / "db").symlink_to("backup")
        self.assertIn("is a symbolic link", self.append("b", status=2)[0])
