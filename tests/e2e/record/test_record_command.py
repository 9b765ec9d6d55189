"""passtrace record: to its caller and to the command, it is as if it were not there."""

import fcntl
import os
import resource
import signal
import termios
from pathlib import Path

import harness
from harness import PASSTRACE, program, wait_for

SUBJECT = program("plain/record_subject")
RECORD = (PASSTRACE, "record", "--")


def letter(number):
    return chr(ord("@") + number)


class Status(harness.TestCase):
    def last_ending(self):
        newest = max(self.tmp.glob("passtrace-*"))
        return self.rows(newest, """SELECT ending, exit_status, signal FROM process
                                    ORDER BY start_ts""")[-1]

    def test_exit_statuses(self):
        for status in (0, 1, 2, 127, 255):
            self.run_command(*RECORD, "sh", "-c", f"exit {status}", status=status)
            self.assertEqual(self.last_ending(), ("exited", status, None))

    def test_death_by_signal(self):
        def no_core():
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

        for number in (signal.SIGINT, signal.SIGSEGV, signal.SIGPIPE, signal.SIGTERM):
            self.run_command(*RECORD, SUBJECT, "raise", int(number), status=-number,
                             preexec_fn=no_core)
            self.assertEqual(self.last_ending(), ("died", None, number))

    def test_commands_that_cannot_start(self):
        (self.tmp / "text").write_text("true\n")
        for command, status, cause in [("no-such-command", 127, "command not found"),
                                       ("./missing", 127, "cannot run: No such file or directory"),
                                       ("./text", 126, "cannot run: Permission denied")]:
            result = self.run_command(*RECORD, command, status=status)
            self.assertEqual(result.stderr, f"passtrace: {command}: {cause}\n")
        self.assertEqual(os.listdir(self.tmp), ["text"])

    def test_a_script_without_an_interpreter_line(self):
        (self.tmp / "script").write_text("exit 3\n")
        (self.tmp / "script").chmod(0o755)
        self.run_command(*RECORD, "./script", status=3)
        self.assertEqual(self.last_ending(), ("exited", 3, None))

    def test_a_broken_standard_error(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.run_command(*RECORD, SUBJECT, "_exit", 6, status=6, stderr=writer)
        self.assertEqual(self.last_ending(), ("exited", 6, None))

    def test_no_command(self):
        self.assertIn("no command", self.run_command(*RECORD, status=2).stderr)


class Inheritance(harness.TestCase):
    def test_standard_streams(self):
        data = bytes(range(256))
        self.assertEqual(self.run_command(*RECORD, "cat", input=data, text=False).stdout, data)

    def test_the_command_keeps_its_options(self):
        result = self.passtrace("record", "printf", "[%s]", "-o", "--help", "", "a b")
        self.assertEqual(result.stdout, "[-o][--help][][a b]")

    def test_descriptors(self):
        command = ("ls", "/proc/self/fd")
        self.assertEqual(self.run_command(*RECORD, *command).stdout,
                         self.run_command(*command).stdout)

    def test_signal_mask_and_dispositions(self):
        def unusual():
            for number in (signal.SIGHUP, signal.SIGINT, signal.SIGPIPE, signal.SIGCHLD):
                signal.signal(number, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

        def blocked_and_ignored(*runner, prepare):
            result = self.run_command(*runner, "grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status",
                                      preexec_fn=prepare)
            # Signals 32 and 33 are glibc's own, which it claims when a thread starts.
            return [int(mask, 16) & ~(3 << 31) for mask in result.stdout.split()[1::2]]

        for prepare in (None, unusual):
            self.assertEqual(blocked_and_ignored(*RECORD, prepare=prepare),
                             blocked_and_ignored(prepare=prepare))


class Forwarding(harness.TestCase):
    def start_echo(self, *steps, **options):
        process = self.start(*RECORD, SUBJECT, *steps, "echo-signals", **options)
        self.assertEqual(process.stdout.read(1), "@")
        return process

    def start_on_terminal(self, *steps):
        master, slave = os.openpty()
        terminal = self.enterContext(open(master, "wb", buffering=0))
        self.addCleanup(os.close, slave)
        return terminal, self.start_echo(
            *steps, stdin=slave, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))

    def assert_nothing_more(self, process):
        """Pending signals are taken lowest first, so any other would come before this one."""
        process.terminate()
        self.assertEqual(process.stdout.read(), letter(signal.SIGTERM))
        self.finish(process)

    def test_signals_reach_the_command(self):
        process = self.start_echo()
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGUSR1,
                       signal.SIGUSR2, signal.SIGALRM, signal.SIGWINCH, signal.SIGRTMIN):
            process.send_signal(number)
            self.assertEqual(process.stdout.read(1), letter(number))
        self.assert_nothing_more(process)

    def test_control_c_arrives_once(self):
        terminal, process = self.start_on_terminal()
        # Stopped until the command has taken the signal, or a second one could merge with it.
        process.send_signal(signal.SIGSTOP)
        wait_for(lambda: ") T " in Path(f"/proc/{process.pid}/stat").read_text(), "the stop")
        terminal.write(b"\x03")
        self.assertEqual(process.stdout.read(1), letter(signal.SIGINT))
        process.send_signal(signal.SIGCONT)
        self.assert_nothing_more(process)

    def test_control_c_reaches_a_command_that_left_the_group(self):
        terminal, process = self.start_on_terminal("own-group")
        terminal.write(b"\x03")
        self.assertEqual(process.stdout.read(1), letter(signal.SIGINT))
        self.assert_nothing_more(process)

    def test_a_session_leader_passes_on_a_hangup(self):
        terminal, process = self.start_on_terminal()
        terminal.close()
        self.assertEqual(process.stdout.read(1), letter(signal.SIGHUP))
        self.assert_nothing_more(process)
