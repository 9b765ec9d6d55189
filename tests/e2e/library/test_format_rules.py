"""Crafted files: both decoders follow the spec's rules of validity, growth, limits and recovery."""

import fcntl
import json

import agreement
import plain_decoder as plain
from plain_encoder import (Part, chunk, part, record, record_head, ring_event, ring_file,
                           ring_record, seal, sized, varint, words, zeros_frame)

MIB = 1 << 20
PROCESS = record(plain.PROCESS, 42, 1, 1000, 10**18, 0, 0, text=b"cc")
THREAD = record(plain.THREAD, 1, 42, 1000, text=b"cc")
# The ops that end a span, and begin one named "a" or "b".
END, A, B = 0, 17, 18


def opening(facts=PROCESS):
    """Chunk 0, and chunk 1, in which a thread takes the lane and a span "a" runs."""
    return chunk([part(1, facts)]) + events(
        1, [plain.RECORD, A, END], state=b"\0\0", references=b"\0",
        values=record_head(plain.THREAD, 1, 42))


def events(number, ops=(B, END), state=b"\1\0", names=(b"a", b"b"), references=b"", values=b"",
           texts=b"", extra=(), **changes):
    """Chunk N is at tick 100 N and position 100 N. Unless it has many, an event takes a tick."""
    step = len(ops) < 100
    columns = {2: THREAD, 3: b"".join(map(sized, names)), 4: state, 5: bytes(ops),
               6: bytes([step] * len(ops)), 8: references, 9: values, 10: texts}
    fields = dict(type=2, sequence=number, event_count=len(ops), first_tick=100 * number,
                  last_tick=100 * number + step * len(ops), ring_begin=100 * (number - 1),
                  ring_end=100 * number)
    return chunk([part(*column) for column in columns.items() if column[1]] + list(extra),
                 **fields | changes)


def closing():
    """Chunk 3, with a span "c", and the ending."""
    return events(3, [A, END], names=[b"c"]) + chunk(
        [part(1, record(plain.ENDING, 5000, 2, 0))], sequence=4)


def zeros(number, size):
    return Part(number, zeros_frame(size), size)


def flipped(data, offset):
    result = bytearray(data)
    result[offset] ^= 1
    return bytes(result)


class Crafted(agreement.TestCase):
    def write(self, middle):
        (self.tmp / "t").write_bytes(opening() + middle + closing())

    def assert_read(self, names, damaged=False):
        """The spans' names, a letter each, and the verdict."""
        recording = self.agree()
        self.assertEqual(b"".join(span.name for span in recording.threads[1].spans), names.encode())
        self.assertEqual(bool(recording.problems), damaged)
        [verdict] = json.loads(self.passtrace("check", "-f", "json", "t", status=damaged).stdout)
        self.assertEqual(verdict["verdict"], "damaged" if damaged else "ok")
        return recording.threads[1]

    def assert_each(self, middles, names, damaged=False):
        for case, middle in middles.items():
            with self.subTest(case):
                self.write(middle)
                self.assert_read(names, damaged)

    def assert_refused(self):
        with self.assertRaises(plain.Refused):
            plain.decode(self.tmp / "t")
        for command in (["check", "t"], ["dump", "t"], ["sql", "t", "SELECT 1"]):
            result = self.passtrace(*command, status=2)
            self.assertEqual(result.stdout, "")
            self.assertRegex(result.stderr, r"\Apasstrace: t(\.ring)?: .*newer.*\n\Z")


class Growth(Crafted):
    def test_what_needs_a_newer_reader_is_refused(self):
        for case, middle in {
            "version": events(2, version=2),
            "version in the shortest header": seal(b"\2\0"),
            "type": events(2, type=128),
            "required part": events(2, extra=[part(99, b"new", flags=1)]),
        }.items():
            with self.subTest(case):
                self.write(middle)
                self.assert_refused()

    def test_unknown_type_is_skipped_aloud(self):
        self.write(events(2, type=127))
        self.assertEqual(self.agree().problems, ["an unknown type"])
        result = self.passtrace("sql", "-f", "csv", "t", "SELECT name FROM span ORDER BY ts")
        self.assertEqual(result.stdout.split(), ["name", "a", "c"])
        self.assertIn("type", result.stderr)
        self.passtrace("check", "t")

    def test_what_can_be_ignored_is(self):
        self.assert_each({
            "part": events(2, extra=[Part(99, b"not even zstd", 5)]),
            "part twice": events(2, extra=[part(99, b"new")] * 2),
            "other flags": events(2, extra=[part(99, b"new", flags=0xFFFE)]),
            "known part that is required": events(2, extra=[part(7, b"", flags=1)]),
            "longer header": events(2, padding=b"new"),
            "record": events(2, [B, 2, END], references=b"\1", texts=b"new",
                             values=record_head(63, 7, text_size=3)),
            "records on a begin and an end": events(2, [3, 4], references=b"\2",
                                                    values=record_head(62, 7) + record_head(63)),
            "more values": events(2, [3, END], references=b"\2",
                                  values=record_head(plain.DETAIL, 7, text_size=1), texts=b"d"),
        }, "abc")

    def test_facts_that_are_unknown_longer_or_shorter(self):
        facts = (record(200, 1, text=b"new") + record(plain.HEARTBEAT, 2000, 5, 4096) +
                 record(plain.PROCESS, 42, 1, 1000, 10**18, 0, 0, 7, 7, text=b"cc"))
        (self.tmp / "t").write_bytes(opening(facts) + events(2) + closing())
        self.assert_read("abc")
        self.assertEqual(self.rows("t", "SELECT ts, resident, cgroup_usage FROM heartbeat"),
                         [(2000, 4096, None)])

    def test_unknown_op_keeps_the_events_before_it(self):
        self.assert_each({op: events(2, [B, END, op, A, END], references=b"\0") for op in (7, 15)},
                         "abc", damaged=True)


class Validity(Crafted):
    def test_an_invalid_chunk_costs_only_itself(self):
        self.assert_each({
            "magic": flipped(events(2), 0),
            "signature": flipped(events(2), 8),
            "header CRC": flipped(events(2), 16),
            "damaged version": flipped(events(2), 21),
            "version 0": events(2, version=0),
            "short header": seal(b"\1\0"),
            "entries past the header": events(2, part_count=6),
            "lane": events(2, lane=4096),
            "ticks backwards": events(2, last_tick=199),
            "last tick": events(2, last_tick=2**59),
            "positions backwards": events(2, ring_end=99),
            "sequence number": events(2, sequence=2**63),
            "part twice": events(2, extra=[part(7, b"")] * 2),
            "payload size": events(2, payload_size=5),
            "payload CRC": flipped(events(2), -1),
            "torn": events(2)[:-5],
            "missing": b"",
            "another recording": events(2, recording_id=7),
        }, "ac", damaged=True)

    def test_a_faulty_chunk_keeps_the_events_before_the_fault(self):
        self.assert_each({
            "no such name": events(2, [B, END, 19]),
            "a column ends early": events(2, [B, END, 1]),
            "past the last tick": events(2, [B, END, A], last_tick=202),
            "long varint": events(2, [B, END, 1], references=b"\x81" + b"\x80" * 9 + b"\0"),
            "end with no span open": events(2, [B, END, END]),
            "short gap": events(2, [B, END, 2], references=b"\0", values=record_head(plain.GAP, 9)),
            "kind of a fact": events(2, [B, END, 2], references=b"\0", values=record_head(64)),
        }, "abc", damaged=True)

    def test_a_fault_before_the_first_event_costs_the_chunk(self):
        self.assert_each({
            "number of events": events(2, event_count=1),
            "no state": events(2, state=b""),
            "no thread": events(2, state=b"\0\0", lane=1),
            "size of a part": events(2, extra=[part(7, b"\0")._replace(size=2)]),
        }, "ac", damaged=True)

    def test_a_gap_ends_and_begins_spans(self):
        self.write(events(2, [A, B, 2, END, END], references=b"\0",
                          values=record_head(plain.GAP, 9, 1, 2)))
        spans = self.assert_read("aab(lost)c").spans
        self.assertEqual([(span.begin, span.end, span.inexact) for span in spans[1:4]],
                         [(2010, 2050, False), (2020, 2020, True), (2030, 2040, True)])

    def test_an_early_event_is_moved_up(self):
        self.write(events(2, first_tick=50))
        self.assertEqual(self.assert_read("abc").spans[1].begin, 1030)

    def test_bytes_between_chunks_are_reported(self):
        start = len(opening())
        self.write(b"stray passtrc\n" + events(2))
        self.assert_read("abc", damaged=True)
        self.assertIn(f"bytes {start} to {start + 13}",
                      self.passtrace("check", "t", status=1).stdout)

    def test_chunks_count_once_and_by_number(self):
        (self.tmp / "t").write_bytes(opening() + closing() + events(2) + events(2))
        self.assertEqual([span.name for span in self.agree().threads[1].spans], [b"a", b"b", b"c"])

    def test_truncated_trace_has_no_ending(self):
        (self.tmp / "t").write_bytes((opening() + events(2) + closing())[:-1])
        self.assert_read("abc", damaged=True)
        self.assertEqual(self.value("t", "SELECT ending FROM process"), "unknown")

    def test_state_carries_spans_over_missing_events(self):
        state = b"\1\2" + b"\1" + varint(400 - 201) + b"\0" + b"\2\5" + record(1, text=b"late")
        (self.tmp / "t").write_bytes(opening() + events(2, [A, B]) + events(4, [END], state=state))
        spans = self.assert_read("aabb", damaged=True).spans
        self.assertEqual([(span.begin, span.end, span.detail) for span in spans[1:]],
                         [(2010, 4010, None), (2020, 2020, None), (3950, 4010, b"late")])


class Limits(Crafted):
    @staticmethod
    def middles(excess):
        header, size = 88 + 5 * 12, len(THREAD) + 4 + 2 + 2 + 2
        return {
            "header": events(2, padding=bytes(4096 - header + excess)),
            "part": events(2, extra=[zeros(99, 4 * MIB + excess)]),
            "payload": events(2, extra=[zeros(99, 4 * MIB)] * 3 +
                              [zeros(99, 4 * MIB - size + excess)]),
            "name": events(2, names=[b"a" * (16384 + excess), b"b"]),
            "text": events(2, [3, END], references=b"\2", texts=b"d" * (16384 + excess),
                           values=record_head(plain.DETAIL, text_size=16384 + excess)),
            "values": events(2, [3, END], references=b"\2",
                             values=record_head(63, *range(32 + excess))),
        }

    def test_at_the_limit(self):
        self.assert_each(self.middles(0), "abc")

    def test_past_the_limit(self):
        self.assert_each(self.middles(1), "ac", damaged=True)

    def test_open_spans(self):
        for depth, status in ((65535, 0), (65536, 1)):
            self.write(events(2, [B] * depth + [END] * depth))
            self.passtrace("check", "t", status=status)
            self.assertEqual(self.value("t", "SELECT max(depth) FROM span"), 65534)


class Recovery(Crafted):
    """The trace has the lane up to position 100; the ring goes on from there."""

    # Stamps cross a multiple of 2^40, and the clock changes its rate at the middle anchor.
    BASE = 2**40 - 1000
    ANCHORS = [(BASE, 100), (BASE + 1024, 356), (BASE + 3072, 612)]
    LOG = ring_record(plain.NAME, 2, text=b"b") + ring_record(plain.NAME, 3, text=b"c")
    EVENTS = (ring_event(3, 2, BASE + 400) + ring_record(plain.DETAIL, text=b"nine long") +
              ring_event(7, 0, 0) + words(2**40) + ring_event(1, 3, BASE + 1824) +
              ring_event(5, 0, BASE + 1832) + words(4096, 200, 0) + ring_event(0, 0, BASE + 1840))

    def write_pair(self, ring=EVENTS, tail=100, **options):
        trace = opening() + (events(2, [A, END], ring_end=tail) if tail > 100 else b"")
        (self.tmp / "t").write_bytes(trace)
        (self.tmp / "t.ring").write_bytes(
            ring_file(self.LOG, self.ANCHORS, ring, tail, (self.BASE, 0, 1, 42), **options))

    def test_chunks_missing_below_the_tail_are_damage(self):
        self.write_pair(tail=200)
        (self.tmp / "t").write_bytes(opening())
        self.assertIn("chunks are missing", self.passtrace("check", "t", status=1).stdout)
        self.passtrace("recover", "t")
        self.assertIn("chunks are missing", self.passtrace("check", "t", status=1).stdout)

    def test_events_get_ticks_from_the_anchors(self):
        self.write_pair()
        self.assertEqual(agreement.plain_spans(self.assert_read("abc"))[1:], [
            ("b", "nine long", 0, True, False, 0, 2000, 4580),
            ("c", None, 1, False, False, 200, 4560, 4580)])

    def test_an_event_may_wrap_around(self):
        self.write_pair(ring_event(7, 0, 0) + words(2**40) + self.EVENTS[48:], tail=2**13 - 5)
        self.assertEqual(self.assert_read("aac").spans[2].allocated, 200)

    def test_events_in_both_files_count_once(self):
        self.write_pair(ring_event(1, 3, self.BASE) + ring_event(0, 0, self.BASE) + self.EVENTS, 98)
        self.assert_read("abc")

    def test_a_thread_that_only_the_ring_knows(self):
        def note(*values, **text):
            return ring_event(plain.RECORD, 0, self.BASE + 2000) + ring_record(*values, **text)

        self.write_pair(self.EVENTS + note(plain.THREAD, 2, 43, text=b"first") +
                        note(plain.THREAD_EXIT, text=b"last"))
        self.assertEqual(self.assert_read("abc").spans[1].end, 4580)
        self.assertEqual(self.rows("t", "SELECT tid, name FROM thread ORDER BY tid"),
                         [(42, "cc"), (43, "last")])

    def test_open_gap_is_added_once(self):
        self.write_pair(gap=(5, 1, 2))
        ring = (self.tmp / "t.ring").read_bytes()
        for _ in range(2):
            self.assert_read("abc(lost)")
            self.assertEqual(self.rows("t", "SELECT lost_events FROM gap"), [(5,)])
            self.passtrace("recover", "t")
            (self.tmp / "t.ring").write_bytes(ring)

    def test_words_of_an_earlier_lap_are_damage(self):
        self.write_pair(self.EVENTS + ring_event(1, 2, self.BASE + 1800))
        self.assert_read("abc", damaged=True)

    def test_locked_ring_is_still_recording(self):
        self.write_pair()
        with open(self.tmp / "t.ring") as ring:
            fcntl.flock(ring, fcntl.LOCK_EX)
            self.assertEqual(self.agree().ending.value(1), plain.STILL_RECORDING)

    def test_ring_of_another_recording_is_not_joined(self):
        self.write_pair(recording_id=7)
        self.assertEqual([span.name for span in self.agree().threads[1].spans], [b"a"])

    def test_ring_of_a_complete_trace_is_ignored(self):
        self.write_pair()
        self.write(events(2))
        self.assert_read("abc")

    def test_newer_ring_is_refused(self):
        self.write_pair(version=2)
        self.assert_refused()
