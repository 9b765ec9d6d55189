"""Stock servers are paused and resumed under load: part of `make test-hosts`."""

import re

import harness
from servers import PATH, await_server, free_port, nginx_command, redis_command

REQUESTS = 20000


class Control(harness.TestCase):
    def switch_during(self, port, command, load):
        """Returns what the load printed."""
        self.server = self.start(harness.PASSTRACE, "record", "-o", "t", "--alloc", "sampled", "--",
                                 *command, env={"PATH": PATH})
        await_server(port)
        client = self.start(*load)
        self.pauses = 0
        while self.pauses == 0 or client.poll() is None:
            self.passtrace("ctl", "t", "pause")
            self.assertIn("paused", self.passtrace("ctl", "t", "status").stdout)
            self.passtrace("ctl", "t", "resume")
            self.pauses += 1
        return self.finish(client).stdout

    def check_recording(self):
        self.server.terminate()
        self.finish(self.server)
        self.passtrace("check", "t")
        most = self.value("t", """SELECT count(*) FROM unknown_time WHERE cause = 'paused'
                                  GROUP BY upid ORDER BY 1 DESC LIMIT 1""")
        self.assertEqual(most, self.pauses)

    def test_redis(self):
        port = free_port()
        address = ("-h", "127.0.0.1", "-p", port)
        self.switch_during(port, redis_command(port),
                           ["redis-benchmark", *address, "-q", "-n", REQUESTS, "INCR", "served"])
        self.assertEqual(self.run_command("redis-cli", *address, "GET", "served").stdout,
                         f"{REQUESTS}\n")
        self.check_recording()

    def test_nginx(self):
        port = free_port()
        load = ["ab", "-q", "-n", REQUESTS, "-c", 8, f"http://127.0.0.1:{port}/"]
        said = self.switch_during(port, nginx_command(self.tmp, port, 2, "served"), load)
        self.assertEqual(re.findall(r"(?m)^(Complete|Failed|Non-2xx) \w+: +(\d+)", said),
                         [("Complete", str(REQUESTS)), ("Failed", "0")])
        self.check_recording()
