"""A slow growth, planted in redis amid churn, ranks first: `make test-hosts`."""

import json
import socket
import time

import harness
from servers import await_server, free_port, redis_command

ROUNDS = 12
PLANTED = 48 << 10  # bytes a round


class Redis(harness.TestCase):
    def ask(self, *commands):
        """Each must have an answer of one line."""
        self.connection.sendall(b"".join(command.encode() + b"\r\n" for command in commands))
        for _ in commands:
            self.assertIn(self.answers.readline()[:1], b"+:")

    def churn(self):
        """Replaces 1 MB of values."""
        self.ask(*(f"SET key{key} {'v' * 5000}" for key in range(200)))

    def record(self, mode):
        """Returns the window in which a list grew."""
        port = free_port()
        server = self.start(harness.PASSTRACE, "record", "--alloc", mode, "-o", mode, "--",
                            *redis_command(port), "--logfile", "log")
        await_server(port)
        with socket.create_connection(("127.0.0.1", port)) as self.connection, \
                self.connection.makefile("rb") as self.answers:
            self.ask("SETRANGE ballast 20000000 x")
            self.churn()
            since = time.monotonic_ns()
            for _ in range(ROUNDS):
                self.churn()
                self.ask(*(f"RPUSH forgotten {'x' * 1024}" for _ in range(PLANTED >> 10)))
            until = time.monotonic_ns()
            self.ask("FLUSHALL")
            self.connection.sendall(b"SHUTDOWN NOSAVE\r\n")
            self.finish(server)
        return "--since", f"@{since}", "--until", f"@{until}"

    def test_the_planted_growth_ranks_first(self):
        window = self.record("stacks")
        rows = json.loads(self.passtrace("top", "stacks", "--by", "stack", "--sort", "growth",
                                         "-f", "json", *window).stdout)
        self.assertIn("pushGenericCommand", rows[0]["stack"])
        planted = sum(row["growth_bytes"] for row in rows if "pushGenericCommand" in row["stack"])
        self.assertAlmostEqual(planted / (ROUNDS * PLANTED), 1, delta=0.2)
        self.assertLess(abs(sum(row["growth_bytes"] for row in rows) - planted), planted / 10)
