"""Real programs, run plainly and recorded: `make test-hosts`. To add one, add a row to HOSTS."""

import shutil
from collections import Counter
from typing import NamedTuple

import harness
from harness import PRELOAD, ROOT
from servers import PATH, free_port

SCRIPTS = ROOT / "tests/e2e/hosts"
TIMEOUT = 600


class Host(NamedTuple):
    command: str  # for sh, in an empty directory; $HERE is tests/e2e/hosts, $PORT is free
    prints: str  # part of the output, so that failing alike is not a pass
    processes: str  # names that the recording must have, each at least as often as here
    diagnostics: str = ""  # the kinds that it may have
    status: int = 0


HOSTS = {
    "bash": Host("bash -c 'for i in {1..50}; do echo $(($i * $i)); done | sort -rn | head -1;"
                 " trap \"echo caught\" USR1; kill -USR1 $$; exit 3'",
                 "2500\ncaught", "bash sort head", status=3),
    "busybox": Host("busybox sh -c 'echo a | /usr/bin/tr a b'", "b", "tr", "static_program"),
    "configure": Host("libtoolize -q --copy --ltdl=ltdl && cd ltdl && sh configure && cat config.h",
                      "#define HAVE_DLERROR 1", "sed cc1 conftest",
                      "static_program unusable_binary"),
    "file": Host("gzip -c /bin/ls >a.gz && file -bz a.gz /etc/passwd", "ELF 64-bit", "file"),
    "gawk": Host("seq 100000 | gawk '{ n[$1 % 7] += $1 } END { print n[0] | \"cat\" }'",
                 "714264285", "gawk cat"),
    "gcc": Host("echo '#include <iostream>\nint main() { std::cout << 6 * 7; }' >a.cc &&"
                " g++ -O2 -flto a.cc && ./a.out", "42", "cc1plus lto1 a.out"),
    "gdb": Host("echo 'int f(int n) { return n - 42; } int main() { return f(42); }' >a.c &&"
                " gcc -g a.c && gdb -nx -batch -ex 'b f' -ex r -ex bt -ex 'p f' -ex 'info threads'"
                " -ex c a.out | sed -E 's/process [0-9]+|0x[0-9a-f]+|LWP [0-9]+/N/g'"
                " | grep -v -i -e libthread_db -e 'Target Id' | sed -E 's/Thread N .N./N/'",
                "f (n=42)", "gdb a.out"),
    "git": Host('sh "$HERE/git.sh"', "commit 20", "git"),
    "java": Host('cp "$HERE/Sum.java" . && javac Sum.java && java -Xmx64m Sum',
                 "499999500000 caught child", "javac java echo"),
    "jq": Host("jq -n '[range(50000)] | map(tostring) | unique | length'", "50000", "jq"),
    "lua": Host("lua5.4 -e 'local f = coroutine.wrap(function() for i = 1, 1e5 do"
                " coroutine.yield(i .. \"\") end end) for i = 2, 1e5 do f() end print(f())'",
                "100000", "lua5.4"),
    "make": Host("printf 'all: a b c\\n\\t@cat $^\\na b c:\\n\\t@echo $@ >$@\\n' | make -j3 -f -",
                 "a\nb\nc", "make cat"),
    "man": Host("printf '.TH A 1\\n.SH NAME\\nsome words\\n' >a.1 && man -l a.1", "some words",
                "man", "seccomp_filter"),
    "nginx": Host('sh "$HERE/nginx.sh"', "Complete requests:      2000", "nginx nginx nginx ab"),
    "node": Host('node "$HERE/workers.js"', "4999950000 child", "node echo"),
    "openssl": Host("printf abc | openssl dgst -sha256", "ba7816bf8f01cfea", "openssl"),
    "perl": Host("perl -Mthreads -e 'print threads->create(sub { 6 * 7 })->join, `echo x`;"
                 " fork or exit 5; wait; print $? >> 8'", "42x\n5", "perl echo"),
    "postgresql": Host('sh "$HERE/postgresql.sh"', "processed: 400/400", "postgres initdb pgbench"),
    "python": Host('python3 -W error "$HERE/pools.py"', "spawn 332833500", "python3 " * 10),
    "redis": Host('sh "$HERE/redis.sh"', "20000\n",
                  "redis-server redis-server redis-benchmark"),
    "ruby": Host("ruby -e 'f = Fiber.new { Fiber.yield 6 }; p Thread.new { 7 }.value * f.resume;"
                 " Process.wait fork { puts `echo x` }'", "42\nx", "ruby echo"),
    "rustc": Host("echo 'fn main() { println!(\"{}\", std::thread::spawn(|| 42).join().unwrap()) }'"
                  " >a.rs && rustc -O a.rs && ./a", "42", "rustc a"),
    "sqlite": Host("sqlite3 a.db 'CREATE TABLE t AS SELECT value FROM generate_series(1, 100000);"
                   " CREATE INDEX i ON t (value); SELECT sum(value) FROM t'",
                   "5000050000", "sqlite3"),
    "sshd": Host('sh "$HERE/sshd.sh"', "through", "sshd ssh",
                 "seccomp_filter cleared_environment"),
    "strace": Host("strace -f -e trace=chdir -o log sh -c 'cd /' && grep -o 'chdir.*)' log",
                   'chdir("/")', "strace"),
    "tar": Host("seq 300000 >a && tar -I 'xz -T2 -1' -cf a.txz a && tar -xOf a.txz | tail -1",
                "300000", "tar xz"),
    "threads": Host("cat /proc/self/status | grep Threads", "Threads:\t1", "cat"),
    "cpython_tests": Host('sh "$HERE/cpython.sh"', "Tests result: SUCCESS", "python3",
                          "cleared_environment"),
}


class RealHosts(harness.TestCase):
    def setUp(self):
        super().setUp()
        # Where a server that changes user can read them.
        self.tmp.chmod(0o755)
        shutil.copytree(SCRIPTS, self.tmp / "scripts")
        shutil.copytree(PRELOAD.parent, self.tmp / "lib/passtrace")
        (self.tmp / "bin").mkdir()
        shutil.copy(harness.PASSTRACE, self.tmp / "bin")

    def run_host(self, host, *recorder):
        work = self.tmp / "work"
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        variables = {"HERE": self.tmp / "scripts", "PORT": free_port(), "HOME": work,
                     "PATH": PATH, "DEBUGINFOD_URLS": None}
        return self.run_command(*recorder, "sh", "-c", f"exec 2>&1; {host.command}", cwd=work,
                                env=variables, status=None, timeout=TIMEOUT)

    def compare(self, host):
        plain = self.run_host(host)
        self.assertIn(host.prints, plain.stdout)
        self.assertEqual(plain.returncode, host.status, plain.stdout)
        recorded = self.run_host(host, self.tmp / "bin/passtrace", "record", "-o", "../t", "--")
        self.assertEqual((recorded.stdout, recorded.returncode), (plain.stdout, host.status))

        self.passtrace("check", "t")
        self.passtrace("import", "-o", "t.db", "t", timeout=TIMEOUT)
        names = Counter(name for (name,) in self.rows("t.db", "SELECT name FROM process"))
        self.assertEqual(Counter(host.processes.split()) - names, {}, names)
        # On a busy machine a thread may lose its core for long while it holds the table of stacks.
        found = self.query("t.db", """SELECT * FROM diagnostic
                                      WHERE NOT (kind = 'stack_cut' AND count < 5)""")
        self.assertEqual([row for row in found if row["kind"] not in host.diagnostics.split()], [],
                         recorded.stderr)


def add_test(name, host):
    def test(self):
        self.compare(host)
    setattr(RealHosts, f"test_{name}", test)


for row in HOSTS.items():
    add_test(*row)
