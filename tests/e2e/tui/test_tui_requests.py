"""A service on the Timeline: following a request, searching arguments, levels and the clock."""

import datetime

from pictures import PictureCase, span


def flow(phase, number, ms, tid):
    return {"ph": phase, "pid": 1, "tid": tid, "cat": "c", "name": "f", "id": number,
            "ts": ms * 1000, "bp": "e"}


def level(ms, value):
    return {"ph": "C", "pid": 1, "name": "queue", "ts": ms * 1000, "args": {"value": value}}


SERVICE = [
    span("accept", 0, 4, id=123), span("accept", 10, 14, id=12, user="Ann"),
    span("handle", 6, 16, tid=2), span("handle", 20, 50, tid=3), span("query", 25, 45, tid=3),
    span("reply", 55, 55.001, tid=4), span("sweep", 0, 67.999, tid=5),
    flow("s", 1, 1, 1), flow("f", 1, 7, 2),
    flow("s", 2, 11, 1), flow("t", 2, 21, 3), flow("f", 2, 55.0005, 4),
    level(0, 0), level(10, 2), level(20.5, 8), level(20.6, 4), level(30, 0),
]


class Requests(PictureCase):
    def test_a_request_is_found_and_followed(self):
        self.open(self.write(SERVICE), "4")
        self.after("", "lane 1/6", "r request")
        self.after("/ i d = 1 2 Enter n n", "at 10.0 ms  accept  id=12  user=Ann")
        self.after("r", "[1/3]", "lane 1/4", absent=["sweep"])
        self.after("]", "[2/3]  30.0 ms at 20.0 ms  handle")
        self.after("]", "[3/3]  1.00 us at 55.0 ms  reply")
        self.after("]", "The request has no later span.")
        self.after("[ j", "[-/3]", "query\n")
        self.after("Escape", absent=["n next"])
        self.after("Escape", "sweep", absent=["[-/3]"])
        self.after("r [", "[2/3]")
        self.after("Escape", "sweep")
        self.after("J J r", "No request or flow passes through this span")
        self.after("/ i d = 1 Enter n", "No span matches.")
        self.after("/ i d = 1 2 3 * Enter n", "id=123")
        self.after("/ a n n Enter n", "user=Ann")

    def test_top_ranks_by_an_argument(self):
        self.open(self.write([span("get", 0, 4, user="Ann"), span("get", 10, 19, user="Ann"),
                              span("get", 20, 31, user="Bob")]), "2")
        self.after("a x Enter", "choose from user")
        self.after("a u s e r Enter", "By the argument user", "name and value", "13.0 ms", "Bob")
        self.after("Enter", "9.00 ms at 10.0 ms  get  user=Ann")
        self.after("Escape", "By the argument user")
        self.after("b", "24.0 ms", absent=["Bob", "By the argument"])

    def test_a_level_shows_its_spikes(self):
        self.open(self.write(SERVICE), "4")
        self.after("G", "." * 9 + "_" * 11 + "#" + "." * 9)
        self.after("^ l", "10.5 ms at 10.0 ms  queue", "= 2\n")
        self.after("l", "100 us at 20.5 ms", "= 8\n")
        self.after("$", "at 30.0 ms", "= 0\n")

    def test_the_clock_is_that_of_the_recording(self):
        self.passtrace("record", "-o", "t", "--", "true")
        start = self.value("t", "SELECT start_wall_time FROM process")
        clock = datetime.datetime.fromtimestamp(
            start // 10 ** 9, datetime.timezone(datetime.timedelta(hours=5, minutes=30)))
        self.open("t", "4", before="LC_ALL=C TZ=XXX-5:30")
        self.terminal.expect_match(rf"^{clock:%F} .*\|\d\d:\d\d:\d\d")
        self.terminal.press("^")
        self.terminal.expect_match(rf"^{clock:%T}\.\d+  .* at ")
