"""Stock servers that crash while they are recorded: part of `make test-hosts`."""

import ctypes
import os
import re
import resource
import shutil
import signal
import socket
import urllib.request
from pathlib import Path

import harness
from servers import PATH, await_server, free_port, nginx_command, redis_command

EPOLL_WAITS = {"x86_64": ("232", "281"), "aarch64": ("22",)}[os.uname().machine]


def without_cores():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def await_sleep(pid):
    """A thread that is still starting may take the signal, or write to memory under test."""
    process = Path(f"/proc/{pid}")
    harness.wait_for(lambda: (process / "syscall").read_text().split()[0] in EPOLL_WAITS and all(
        ") S " in (task / "stat").read_text() for task in (process / "task").iterdir()))


class RealCrashes(harness.TestCase):
    def serve(self, how, port, *command):
        """`how` is plain, bare or record. The recording is in the directory t."""
        shutil.rmtree(self.tmp / "t", ignore_errors=True)
        variables = {"PATH": PATH}
        if how == "bare":
            (self.tmp / "t").mkdir()
            variables.update(LD_PRELOAD=harness.PRELOAD, PASSTRACE_CPU="100",
                             PASSTRACE_FILE=self.tmp / "t/%p.passtrace")
        recorder = (harness.PASSTRACE, "record", "-o", "t", "--") if how == "record" else ()
        server = self.start(*recorder, *command, env=variables, preexec_fn=without_cores)
        await_server(port)
        return server

    def stack(self):
        rows = self.rows("t", "SELECT function FROM crash_stack ORDER BY position")
        return [name for (name,) in rows]

    def crash_redis(self, how, is_sent):
        """Returns the headings of its own report, and the named functions in its stack trace."""
        port = free_port()
        server = self.serve(how, port, *redis_command(port), "--enable-debug-command", "yes",
                            "--hz", 1)
        with socket.create_connection(("127.0.0.1", port)) as client:
            client.sendall(b"INFO server\r\n")
            pid = next(int(line.split(":")[1]) for line in client.makefile()
                       if line.startswith("process_id:"))
            await_sleep(pid)
            if is_sent:
                # To the main thread: one that is asleep waiting for its ring could take a kill's.
                self.assertEqual(ctypes.CDLL(None).tgkill(pid, pid, signal.SIGSEGV), 0)
            else:
                client.sendall(b"DEBUG SEGFAULT\r\n")
            report = self.finish(server, status=-signal.SIGSEGV).stdout
        self.assertIn("Fast memory test PASSED", report)
        trace = report[report.index("Backtrace:"):report.index("------ REGISTERS")]
        self.assertIn("aeMain", trace)
        # A wait that is recorded does pass through a hook.
        self.assertNotRegex(trace, r"libpasstrace-preload.so\((?!epoll_wait)")
        return re.findall(r"(?m)^(?:------|===) [A-Z ]+", report), re.findall(r"\((\w+)\+", trace)

    def test_redis_keeps_its_report_and_ours_has_the_same_stack(self):
        for is_sent in False, True:
            headings, _ = self.crash_redis("plain", is_sent)
            for how in "bare", "record":
                with self.subTest((how, is_sent)):
                    recorded_headings, functions = self.crash_redis(how, is_sent)
                    self.assertEqual(recorded_headings, headings)
                    named = [name for name in functions if name[0] != "_" and "epoll" not in name]
                    self.assertEqual([name for name in self.stack() if name in named], named)
                    if not is_sent:
                        self.assertEqual(self.stack()[0], "debugCommand")
                    self.assertEqual(
                        self.rows("t", "SELECT signal, crash_signal, crash_sender_pid "
                                       "FROM process"),
                        [(signal.SIGSEGV, signal.SIGSEGV, os.getpid() if is_sent else None)])

    def test_an_nginx_worker_has_its_signal_and_stack(self):
        for how in "bare", "record":
            with self.subTest(how):
                port = free_port()
                command = nginx_command(self.tmp, port, 1, "$pid")
                if os.geteuid() == 0:
                    command += ["-g", "user root;"]
                server = self.serve(how, port, *command)
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                worker = int(opener.open(f"http://127.0.0.1:{port}/").read())
                await_sleep(worker)
                os.kill(worker, signal.SIGSEGV)
                self.assertNotEqual(int(opener.open(f"http://127.0.0.1:{port}/").read()), worker)
                server.terminate()
                self.assertIn(f"process {worker} exited on signal 11", self.finish(server).stderr)
                crashed = self.rows("t", "SELECT pid, signal FROM process WHERE crash_signal")
                self.assertEqual(crashed, [(worker, signal.SIGSEGV)])
                self.assertIn("ngx_process_events_and_timers", self.stack())
                self.assertRegex(self.passtrace("report", "t").stdout,
                                 rf"^nginx \(pid {worker}\) crashed: SIGSEGV, sent by pid")
