"""The Timeline view in tmux. At 80 columns, a millisecond of SERVER is a column."""

import random

import plain_decoder as plain
from harness import program
from pictures import PictureCase, span
from plain_encoder import chunk, part, record, record_head, sized
from tmux import CLICK, WHEEL_DOWN, WHEEL_UP


def named(kind, name, tid=1):
    return {"ph": "M", "pid": 1, "tid": tid, "name": kind, "args": {"name": name}}


SERVER = [
    named("process_name", "server"), named("thread_name", "main"), named("thread_name", "disk", 2),
    span("serve", 0, 67.999),
    span("parse", 0, 20, detail="a.c"), span("lex", 5, 15),
    span("plan", 30, 60, rows=7), span("probe", 45, 45.001),
    span("read", 10, 30, tid=2), span("blink", 50.5, 50.501, tid=2),
    {"ph": "i", "pid": 1, "tid": 2, "name": "flushed", "ts": 40000},
    {"ph": "b", "pid": 1, "tid": 1, "cat": "c", "id": 1, "name": "fetch", "ts": 20000},
    {"ph": "e", "pid": 1, "tid": 1, "cat": "c", "id": 1, "name": "fetch", "ts": 50000},
]

WHOLE = """
server 1    [serve------------------------------------------------------------]
 main 1     [parse a.c---------]          [plan------------------------]
                 [lex-----]                              |
 disk 2                                             *flushed
                      [read--------------]....................|................
 fetch                          [fetch-----------------------]
"""


class Timeline(PictureCase):
    def test_lanes_and_moving_between_spans(self):
        self.open(self.write(SERVER), "4")
        self.picture("", WHOLE)
        self.after("", "lane 1/3    |0 ms     |10 ms    |20 ms")
        self.after("j", "30.0 ms at 30.0 ms  plan")
        self.after("i", "self 30.0 ms", "args.rows = 7", "in serve, 68.0 ms")
        self.after("i j", "1.00 us at 45.0 ms  probe")
        self.after("h", "10.0 ms at 5.00 ms  lex")
        self.after("k", "parse a.c\n")
        self.after("J l", "1.00 us at 50.5 ms  blink")
        self.after("k", "at 40.0 ms  mark flushed")
        self.after("G", "30.0 ms at 20.0 ms  fetch")
        self.after("g C", "server 1    [serve", absent=["[parse", "flushed"])
        self.picture("E", WHOLE)
        self.quit()

    def test_zoom_and_pan(self):
        self.open(self.write(SERVER), "4")
        self.after("j j Enter", "[probe" + "-" * 50, "lane 1/3", absent=["[parse", "[read"])
        self.picture("Escape", WHOLE)
        self.after("+", "\n34.0 ms ", "[plan", absent=["[lex"])
        self.after("H H H H", "|0 ms", "[parse a.c" + "-" * 29 + "]", absent=["flushed"])
        self.picture("-", WHOLE)
        self.terminal.mouse(CLICK, 25, 7)
        self.after("", "20.0 ms at 10.0 ms  read")
        self.terminal.mouse(WHEEL_UP, 25, 7)
        self.after("", "\n34.0 ms ", "[read" + "-" * 34 + "]")

    def test_search_and_jumps(self):
        source = self.write(SERVER)
        self.open(source, "4")
        self.after("j j Enter / a . c Enter n", "20.0 ms at 0 ns  parse a.c", absent=["[probe"])
        self.after("Escape", absent=["/a.c"])
        self.after("/ z z Enter n", "No span matches.")
        blink = self.value(source, "SELECT id FROM span WHERE name = 'blink'")
        self.after(f"# {blink} Enter", "[blink" + "-" * 25)
        self.after("# 99 Enter", "No span with a time has the id 99.")
        self.after("1", "Passes]")
        self.terminal.expect_match(r"^>.* blink$")
        self.after("Escape", absent=["/zz"])
        self.after("/ l e x Enter 4", "10.0 ms at 5.00")

    def test_a_marked_range_restricts_the_other_views(self):
        self.open(self.write(SERVER), "4")
        self.after("J h v", "Marking")
        self.after("v", "only this range")
        self.after("2", "Top]", absent=["plan", "blink"])
        # From 10 to 30 ms.
        for row in (r" 10\.0 ms +5\.00 ms .* parse$",
                    r" 5\.00 ms +5\.00 ms .* lex$", r" 10\.0 ms +10\.0 ms .* fetch$"):
            self.terminal.expect_match(row)
        self.after("Escape", "plan", "blink")
        self.quit()

    def test_gaps_collections_and_tasks(self):
        """One thread, with an event every 100 ns from 100 ns on."""
        events = [(3, 1, record_head(7, 1, 0)),          # the pass "link" begins
                  (2, 2, record_head(11, 200, 1000, 0)),  # a collection of "young"
                  (2, 0, record_head(6, 12, 1, 1)),      # twelve events are lost
                  (3, 3, record_head(9, 1, 1))]          # its task "emit" begins
        columns = {
            2: record(plain.THREAD, 1, 42, 0, text=b"ld"),
            3: b"".join(map(sized, (b"link", b"young", b"emit"))), 4: b"\0\0",
            5: bytes([2, *(event[0] for event in events), 0, 0]),
            6: bytes([0, 0, 120, 200, 50, 200, 109]),
            8: bytes([0, *(event[1] for event in events)]),
            9: record_head(plain.THREAD, 1, 42) + b"".join(event[2] for event in events)}
        (self.tmp / "t").write_bytes(
            chunk([part(1, record(plain.PROCESS, 42, 1, 0, 10**18, 0, 0, text=b"ld"))])
            + chunk([part(*column) for column in columns.items()], type=2, sequence=1,
                    event_count=7, last_tick=679, ring_end=100)
            + chunk([part(1, record(plain.ENDING, 6790, 2, 0))], sequence=2))
        self.open("t", "4")
        self.picture("", """
ld 42         [gc young]~12 events lost~~~~~
            [link-------------------------------------------------------------]
                                                 [task emit---------]
""")
        self.after("j i", "task #", "for link")
        self.after("p", "pass #")

    def test_what_a_killed_program_was_doing(self):
        script = "b main\nb done\nw 5\ne\nb stuck\nb inner\nb over\nw 5\ne\nw 20\nb last\ne\nk\n"
        self.run_command(program("span_script"), "t.passtrace", input=script, status=-9)
        self.open("t.passtrace", "4")
        self.after("", "died X\n")
        self.terminal.press("$")
        self.terminal.expect_match(r", unfinished, at .* inner$")

    def test_totals_have_no_timeline(self):
        (self.tmp / "t.txt").write_text("0.500s main.ml\n  0.300s typing\n  0.200s other\n")
        self.open("t.txt", "4")
        self.after("", "does not say when things happened")
        self.after("v + # j 3", "[typing")

    def test_random_keys_and_sizes_in_both_pictures(self):
        chance = random.Random(8)
        events = [*SERVER, span("\x1b[2J宽" * 40, 1, 9, tid=3)]
        for tid in range(4, 40):
            at = chance.uniform(0, 60)
            events += [span(f"f{depth}", at + depth / 10, at + 7 - depth / 10, tid)
                       for depth in range(chance.randint(1, 30))]
        self.open(self.write(events), "4", before="LC_ALL=C.UTF-8")
        keys = [*"hjkljjljJKHL++-aECvVgG^$nN*pib344", "Enter", "BSpace", "NPage", "PPage"]
        for size in (300, 80), (32, 8), (5, 3), (61, 13), (80, 24):
            self.terminal.resize(*size)
            self.terminal.press(*chance.choices(keys, k=50))
            for _ in range(4):
                self.terminal.mouse(chance.choice((CLICK, WHEEL_UP, WHEEL_DOWN)),
                                    chance.randrange(80), chance.randrange(24))
        self.quit()
