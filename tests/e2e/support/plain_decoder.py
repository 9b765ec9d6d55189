"""A second decoder, written from spec/trace.md and spec/ring.md alone and in their order.

It is plain rather than fast, and holds everything in memory. decode(path) gives a Recording.
"""

import ctypes
import fcntl
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from plain_blocks import ShortForms

MAGIC = 0x184D2A5B
SIGNATURE = b"passtrc\n"
MIB = 1 << 20
LOST, PAUSED = b"(lost)", b"(paused)"

END, BEGIN, RECORD, BEGIN_RECORD, END_RECORD, ALLOCATE, FREE = range(7)
DETAIL, MARK, THREAD, THREAD_NAME, THREAD_EXIT, GAP = range(1, 7)
CPU_SAMPLE, WAIT = 21, 22
NAME, PROCESS, HOST, BOOT, ARGUMENT, LABEL, HEARTBEAT, LOSSES, ENDING = range(64, 73)
TUNING, GAP_PAUSED = 85, -2
SNAPSHOT, SKIPPED = 83, 84
FILE_START = 89
CRASH = 87
DIED, STILL_RECORDING = 4, 5

_zstd = ctypes.CDLL("libzstd.so.1")
_zstd.ZSTD_decompress.restype = ctypes.c_size_t
_zstd.ZSTD_decompress.argtypes = [ctypes.c_char_p, ctypes.c_size_t] * 2


class Refused(Exception):
    """The whole trace is not for this reader."""


class Fault(Exception):
    """Bytes that break a rule."""


def need(condition: object, rule: str) -> None:
    if not condition:
        raise Fault(rule)


# Conventions and records


class Record(NamedTuple):
    kind: int
    values: tuple[int, ...] = ()
    text: bytes = b""
    cut: bool = False

    def value(self, index: int, default: int = 0) -> int:
        return self.values[index] if index < len(self.values) else default


def signed(value: int) -> int:
    return (value + 2**63) % 2**64 - 2**63


class Column:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 0

    def __bool__(self) -> bool:
        return self.at < len(self.data)

    def take(self, size: int) -> bytes:
        self.at += size
        need(self.at <= len(self.data), "a part ends early")
        return self.data[self.at - size:self.at]

    def u8(self) -> int:
        return self.take(1)[0]

    def varint(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            byte = self.u8()
            value |= (byte & 127) << shift
            if byte < 128:
                return value % 2**64
        raise Fault("a varint is too long")

    def difference(self, base: int) -> int:
        half, odd = divmod(self.varint(), 2)
        return (base - half - 1 if odd else base + half) % 2**64

    def text_size(self) -> int:
        size = self.varint()
        need(size <= 16384, "a text is too long")
        return size

    def record(self, texts: "Column", last: dict[tuple[int, int], int]) -> Record:
        kind = self.u8()
        if kind == 0:
            return Record(0)
        cut, count = divmod(self.u8(), 128)
        need(count <= 32, "too many values")
        for index in range(count):
            last[kind, index] = self.difference(last.get((kind, index), 0))
        values = tuple(signed(last[kind, index]) for index in range(count))
        return Record(kind, values, texts.take(self.text_size()), bool(cut))

    def whole_record(self) -> Record:
        return self.record(self, {})

    def whole_records(self) -> Iterator[Record]:
        while self:
            yield self.whole_record()


# Chunks


class Header(NamedTuple):
    type: int
    part_count: int
    recording_id: int
    sequence: int
    payload_crc: int
    payload_size: int
    lane: int
    event_count: int
    ring_begin: int
    ring_end: int
    first_tick: int
    last_tick: int


class Chunk(NamedTuple):
    header: Header
    frames: dict[int, tuple[bytes, int]]

    def part(self, number: int) -> Column:
        frame, size = self.frames.get(number, (b"", 0))
        result = ctypes.create_string_buffer(size)
        need(_zstd.ZSTD_decompress(result, size, frame, len(frame)) == size, "a bad zstd frame")
        return Column(result.raw)


def chunk_at(data: bytes, start: int) -> tuple[Chunk, int]:
    """The valid chunk that starts there, and its end."""
    need(start + 22 <= len(data), "rule 1")
    magic, frame_size, signature, crc, version = struct.unpack_from("<II8sIH", data, start)
    size = frame_size + 8
    need(magic == MAGIC and signature == SIGNATURE and 22 <= size <= 4096, "rule 1")
    raw = data[start:start + size]
    need(len(raw) == size and zlib.crc32(raw[20:]) == crc, "rule 1")
    if version > 1:
        raise Refused(f"version {version}")

    need(version == 1 and size >= 88 and size >= 88 + 12 * raw[23], "rule 2")
    header = Header(*struct.unpack_from("<BBQQIIIIQQQQ", raw, 22))
    entries = list(struct.iter_unpack("<HHII", raw[88:88 + 12 * header.part_count]))
    if header.type >= 128:
        raise Refused(f"type {header.type}")
    if any(flags & 1 and not 1 <= number <= 13 for number, flags, _, _ in entries):
        raise Refused("an unknown part is required")

    need(header.lane < 4096 and header.first_tick <= header.last_tick < 2**59, "rule 3")
    need(header.ring_begin <= header.ring_end and header.sequence < 2**63, "rule 3")

    known = [entry[0] for entry in entries if 1 <= entry[0] <= 13]
    sizes = [entry[3] for entry in entries]
    need(len(known) == len(set(known)), "rule 4")
    need(sum(entry[2] for entry in entries) == header.payload_size <= 16 * MIB, "rule 4")
    need(max(sizes, default=0) <= 4 * MIB and sum(sizes) <= 16 * MIB, "rule 4")

    end = start + size + header.payload_size
    payload = Column(data[start + size:end])
    need(end <= len(data) and zlib.crc32(payload.data) == header.payload_crc, "rule 5")
    frames = {number: (payload.take(stored), full) for number, _, stored, full in entries}
    return Chunk(header, frames), end


def find_chunks(data: bytes, problems: list[str]) -> list[Chunk]:
    """The chunks that count, in the order of their numbers."""
    chunks: dict[int, Chunk] = {}
    start = 0
    while start < len(data):
        try:
            chunk, start = chunk_at(data, start)
        except Fault as fault:
            problems.append(str(fault))
            signature = data.find(SIGNATURE, start + 9)
            start = signature - 8 if signature >= 0 else len(data)
            continue
        if chunk.header.recording_id == next(iter(chunks.values()), chunk).header.recording_id:
            chunks.setdefault(chunk.header.sequence, chunk)
        else:
            problems.append("another recording")
    if not chunks:
        raise Refused("no valid chunk")
    first = chunks[min(chunks)].header
    left_out = first.sequence if (first.type, first.lane) == (1, 2) else 0  # by a snapshot
    if max(chunks) >= left_out + len(chunks):
        problems.append("missing chunks")
    return [chunks[number] for number in sorted(chunks)]


# Chunks of events


class Event(NamedTuple):
    op: int
    tick: int
    name: bytes | None = None
    record: Record = Record(0)
    address: int | None = None
    size: int | None = None
    stack: int = 0


class OpenSpan(NamedTuple):
    name: bytes | None
    tick: int
    record: Record


@dataclass
class Run:
    """A stretch of a lane: a chunk of events, or what the ring file adds."""

    ring_begin: int
    ring_end: int
    first_tick: int
    threads: dict[int, Record]
    serial: int
    open_spans: list[OpenSpan]
    events: list[Event] = field(default_factory=list)


def read_events(chunk: Chunk, runs: list[Run]) -> None:
    """Appends as it goes, so that the events before a fault are kept."""
    header = chunk.header
    threads, spelled, state, ops, times, long_times, references, values, texts, sizes, addresses, \
        stacks = map(chunk.part, range(2, 14))
    names: list[bytes | None] = [None]
    while spelled:
        names.append(spelled.take(spelled.text_size()))

    def name_at(index: int) -> bytes | None:
        need(index < len(names), "no such name")
        return names[index]

    tick = header.first_tick
    serial, depth = state.varint(), state.varint()
    need(depth <= 65535, "too many open spans")
    spans = [OpenSpan(name_at(state.varint()), tick - state.varint(), state.whole_record())
             for _ in range(depth)]
    run = Run(header.ring_begin, header.ring_end, tick,
              {thread.value(0): thread for thread in threads.whole_records()}, serial, spans)
    need(len(ops.data) == len(times.data) == header.event_count, "a wrong number of events")
    runs.append(run)

    last_values: dict[tuple[int, int], int] = {}
    last_address = 0
    short = ShortForms(sizes, addresses, stacks, *map(chunk.part, range(14, 17)))
    for op, step in zip(ops.data, times.data):
        tick += step + (long_times.varint() if step == 255 else 0)
        need(tick <= header.last_tick, "an event is after the last tick")
        if op >= 16:
            op, name = BEGIN, name_at(op - 16)
        else:
            need(op <= 12, "an unknown op")
            name = name_at(references.varint()) if op not in (END, END_RECORD) and op < 7 else None
        record, address, size, stack = Record(0), None, None, 0
        if op in (RECORD, BEGIN_RECORD, END_RECORD):
            record = values.record(texts, last_values)
            need(1 <= record.kind <= 63, "not an event's kind")
        if op in (ALLOCATE, FREE):
            address = last_address = addresses.difference(last_address)
        if op == ALLOCATE:
            size, stack = sizes.varint(), stacks.varint()
        try:
            if op in (7, 8, 9):
                op, (address, size, stack) = ALLOCATE, short.allocate(op)
            elif op in (10, 11, 12):
                op, address = FREE, short.free(op)
        except LookupError:
            need(False, "no such block")

        depth += (op in (BEGIN, BEGIN_RECORD)) - (op in (END, END_RECORD))
        if op == RECORD and record.kind == THREAD:
            serial, depth = record.value(0), 0
        elif op == RECORD and record.kind == GAP:
            need(len(record.values) >= 3 and record.values[1] <= record.values[2], "a bad gap")
            depth = record.values[2]
        need(serial != 0, "an event has no thread")
        need(0 <= depth <= 65535, "too few or too many open spans")
        run.events.append(Event(op, tick, name, record, address, size, stack))


# Reading a lane


@dataclass
class Span:
    """Its times are in ns."""

    name: bytes | None
    detail: bytes | None
    depth: int
    begin: int
    end: int = 0
    unfinished: bool = False
    inexact: bool = False
    allocated: int = 0


@dataclass
class Thread:
    """Its times are ticks. The events are those stored, with no span added or ended for them."""

    tid: int
    name: bytes = b""
    last: int = 0
    named_by_program: bool = False
    exiting: bool = False
    events: list[Event] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    stack: list[Span] = field(default_factory=list)

    def begin(self, name: bytes | None, tick: int, record: Record, inexact: bool = False) -> None:
        detail = record.text if record.kind == DETAIL else None
        self.stack.append(Span(name, detail, len(self.stack), 10 * tick, inexact=inexact))
        self.spans.append(self.stack[-1])

    def end_above(self, depth: int) -> None:
        for span in self.stack[depth:]:
            span.end, span.inexact = 10 * self.last, True
        del self.stack[depth:]

    def abandon(self, time: int) -> None:
        for span in self.stack:
            span.end, span.unfinished = time, True
        self.stack.clear()

    def resume(self, state: list[OpenSpan]) -> None:
        kept = 0
        for span, other in zip(self.stack, state):
            if (span.name, span.begin) != (other.name, 10 * other.tick):
                break
            kept += 1
        self.end_above(kept)
        for other in state[kept:]:
            self.last = max(self.last, other.tick)
            self.begin(other.name, self.last, other.record)

    def cross_pause(self, event: Event, pauses: list[tuple[int, int]]) -> None:
        before, time = 10 * self.last, 10 * max(self.last, event.tick)
        ahead = [pause for pause in pauses if pause[1] > before]
        ends, begins = before, time
        if ahead and (ahead[0][0] <= time or time == before):
            ends = max(before, ahead[0][0])
            last_end = max([ahead[0][1]] + [end for start, end in ahead if start <= time])
            begins = max(ends, min(time, last_end))
        for span in self.stack[event.record.value(1):]:
            span.end, span.inexact = ends, True
        del self.stack[event.record.value(1):]
        while len(self.stack) < event.record.value(2):
            self.begin(PAUSED, 0, Record(0), inexact=True)
            self.stack[-1].begin = begins

    def take(self, event: Event, pauses: list[tuple[int, int]]) -> None:
        record = event.record
        if event.op == RECORD and record.kind == GAP and record.value(0) == GAP_PAUSED:
            self.cross_pause(event, pauses)
            return
        if event.op == RECORD and record.kind == GAP:
            self.end_above(record.value(1))
        self.last = max(self.last, event.tick)
        self.events.append(event._replace(tick=self.last))
        if event.op in (BEGIN, BEGIN_RECORD):
            self.begin(event.name, self.last, record)
        elif event.op in (END, END_RECORD) and self.stack:
            self.stack.pop().end = 10 * self.last
        elif event.op == ALLOCATE and self.stack:
            self.stack[-1].allocated += event.size or 0
        elif event.op == RECORD and record.kind == GAP:
            while len(self.stack) < record.value(2):
                self.begin(LOST, self.last, Record(0), inexact=True)
        elif event.op == RECORD and record.kind in (THREAD, THREAD_NAME, THREAD_EXIT):
            self.exiting |= record.kind == THREAD_EXIT
            self.named_by_program |= record.kind == THREAD_NAME
            if record.text and (record.kind == THREAD_NAME or not self.named_by_program):
                self.name = record.text


def read_lane(runs: list[Run], threads: dict[int, Thread], pauses: list[tuple[int, int]]) -> None:
    serial, position = 0, 0

    def switch(to: int, tid: int) -> None:
        nonlocal serial
        if serial not in (0, to):
            threads[serial].abandon(10 * threads[serial].last)
        serial = to
        threads.setdefault(serial, Thread(tid))

    for run in runs:
        here = (position, serial, len(threads[serial].stack) if serial else 0)
        if run.serial and here != (run.ring_begin, run.serial, len(run.open_spans)):
            switch(run.serial, run.threads.get(run.serial, Record(0)).value(1))
            threads[serial].resume(run.open_spans)
        for event in run.events:
            if event.op == RECORD and event.record.kind == THREAD:
                switch(event.record.value(0), event.record.value(1))
            if serial:
                threads[serial].take(event, pauses)
        for number, described in run.threads.items():
            if described.text and number in threads:
                threads[number].name = described.text
        position = run.ring_end


# The ring file


class Ring:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.version, self.recording_id = struct.unpack_from("<I4xQ", data, 8)
        self.how, self.code, self.time = struct.unpack_from("<iiq", data, 24)
        made = self.word(512)
        pairs = (520 + number % 1024 * 16 for number in range(max(0, made - 1023), made))
        self.anchors = [(self.word(at), self.word(at + 8)) for at in pairs]
        self.names: dict[int, bytes | None] = {0: None, 1: LOST}
        self.facts: list[Record] = []
        for offset, used in struct.iter_unpack("<QQ", data[256:512]):
            if used == 0:
                break
            log = Column(data[offset:offset + 8 * used])
            while log:
                record = self.record(log)
                if record.kind == NAME:
                    self.names[record.value(0)] = record.text
                else:
                    self.facts.append(record)

    def word(self, offset: int) -> int:
        return int.from_bytes(self.data[offset:offset + 8], "little")

    def tick(self, stamp: int) -> int:
        neighbours = zip(self.anchors, self.anchors[1:])
        around = (pair for pair in neighbours if pair[0][0] <= stamp <= pair[1][0])
        (stamp0, tick0), (stamp1, tick1) = next(around, (self.anchors[0], self.anchors[-1]))
        if stamp0 == stamp1:
            return tick0
        return tick0 + (stamp - stamp0) * (tick1 - tick0) // (stamp1 - stamp0)

    @staticmethod
    def record(words: Column) -> Record:
        kind, count, flags, size = struct.unpack("<BBHI", words.take(8))
        need(kind != 0 and count <= 32 and size <= 16384, "no record")
        values = struct.unpack(f"<{count}q", words.take(8 * count))
        return Record(kind, values, words.take(size + -size % 8)[:size], bool(flags & 1))

    def lanes(self) -> dict[int, int]:
        offsets = struct.unpack_from("<4096Q", self.data, 16904)
        return {lane: offset for lane, offset in enumerate(offsets) if offset}

    def events(self, words: Column, stamp: int) -> Iterator[tuple[int, Event]]:
        """Each event, after the number of words that come before it."""
        def word() -> int:
            return int.from_bytes(words.take(8), "little")

        while words:
            offset, first = words.at // 8, word()
            tag, name_id = first & 7, first >> 3 & 2**21 - 1
            if tag == 7:
                stamp = word()
                continue
            last, stamp = stamp, stamp >> 40 << 40 | first >> 24
            need(stamp >= last, "a stamp is lower than the last")
            event = Event(tag, self.tick(stamp), self.names.get(name_id, b"(unknown name)"))
            if tag in (RECORD, BEGIN_RECORD, END_RECORD):
                event = event._replace(record=self.record(words))
            elif tag == ALLOCATE:
                event = event._replace(address=word(), size=word(), stack=word())
            elif tag == FREE:
                event = event._replace(address=word())
            yield offset, event

    def join_lane(self, start: int, runs: list[Run]) -> None:
        capacity, head, tail = (self.word(start + offset) for offset in (0, 128, 256))
        ring = self.data[start + 512:start + 512 + 8 * capacity]
        checkpoints = [at for at in (start + 264, start + 296) if self.word(at) == tail]
        need(len(ring) == 8 * capacity and tail <= head <= tail + capacity and checkpoints,
             "an invalid lane")
        stamp, depth, serial, tid = struct.unpack_from("<QIIi", self.data, checkpoints[0] + 8)
        words = Column((ring + ring)[tail % capacity * 8:][:(head - tail) * 8])
        written = max((run.ring_end for run in runs), default=0)

        tick = self.tick(stamp)
        if written < tail:
            runs.append(Run(tail, tail, tick, {serial: Record(THREAD, (serial, tid))}, serial,
                            [OpenSpan(LOST, 0, Record(0))] * depth))
        # With serial 0 a run's state is not consulted: it goes on from the one before.
        run = Run(max(written, tail), head, tick, {}, 0, [])
        runs.append(run)
        for offset, event in self.events(words, stamp):
            tick = event.tick
            if tail + offset >= written:
                run.events.append(event)

        position, *gap = struct.unpack_from("<QqII", self.data, start + 144)
        if position == head and gap[0] != 0 and written <= head:
            run.events.append(Event(RECORD, tick, None, Record(GAP, tuple(gap))))
        cells, emptied_at = struct.unpack_from("<QQ", self.data, start + 168)
        if written <= head and not 0 < emptied_at < head:
            first = start + 512 + 8 * capacity
            for at in range(first, first + 16 * cells, 16):
                value, name, kind = struct.unpack_from("<qII", self.data, at)
                run.events.append(Event(RECORD, tick, self.names.get(name), Record(kind, (value,))))
        began, stack, holder, call = struct.unpack_from("<QIi32s", self.data, start + 184)
        if written <= head and began:
            now = max(tick, self.tick(began))
            values = (stack, 10 * (now - self.tick(began)), holder, 1)
            run.events.append(Event(RECORD, now, None, Record(WAIT, values, call.split(b"\0")[0])))


# The whole


@dataclass
class Recording:
    chunks: list[Chunk] = field(default_factory=list)
    facts: list[Record] = field(default_factory=list)
    ending: Record | None = None
    lanes: dict[int, list[Run]] = field(default_factory=lambda: defaultdict(list))
    threads: dict[int, Thread] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def crash(self) -> tuple[int, int, int | None, int] | None:
        """The signal, its code, the address and the tid."""
        return next(((fact.value(0), fact.value(1), fact.value(3) if fact.value(2) & 1 else None,
                      fact.value(5)) for fact in reversed(self.facts_of(CRASH))), None)

    def facts_of(self, kind: int) -> list[Record]:
        return [fact for fact in self.facts if fact.kind == kind]

    def heartbeats(self) -> list[tuple[int, ...]]:
        """Each once, by time."""
        return sorted({fact.values for fact in self.facts_of(HEARTBEAT)})

    def window_start(self) -> int | None:
        """Of a single trace; None if nothing was rotated away."""
        if self.chunks[0].header.sequence == 0:
            return None
        firsts = [10 * header.first_tick for header, _ in self.chunks
                  if header.type == 2 and header.ring_end - header.ring_begin > 1]
        return min(firsts + [fact.value(0) for fact in self.facts_of(FILE_START)[:1]])


def read_chunks(recording: Recording) -> None:
    for chunk in recording.chunks:
        recording.ending = None
        try:
            if chunk.header.type == 1:
                for fact in chunk.part(1).whole_records():
                    recording.facts.append(fact)
                    if fact.kind == ENDING:
                        recording.ending = fact
            elif chunk.header.type == 2:
                read_events(chunk, recording.lanes[chunk.header.lane])
            else:
                recording.problems.append("an unknown type")
        except Fault as fault:
            recording.problems.append(str(fault))


def join_ring(recording: Recording, path: Path) -> None:
    """For a process that is dead or stands still."""
    with path.open("rb") as file:
        data = file.read()
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            locked = False
        except BlockingIOError:
            locked = True
    if not data.startswith(b"passring"):
        return
    ring = Ring(data)
    if ring.version > 1:
        raise Refused(f"ring version {ring.version}")
    if recording.ending and recording.ending.value(1) != STILL_RECORDING:
        return
    if not ring.anchors or ring.recording_id != recording.chunks[0].header.recording_id:
        recording.problems.append("an unusable ring file")
        return
    recording.facts += ring.facts
    for lane, start in ring.lanes().items():
        try:
            ring.join_lane(start, recording.lanes[lane])
        except Fault as fault:
            recording.problems.append(str(fault))
    word = (ring.time, ring.how, ring.code) if ring.how else (0, DIED, -1)
    recording.ending = Record(ENDING, (0, STILL_RECORDING, -1) if locked else word)


def pauses_of(recording: Recording) -> list[tuple[int, int]]:
    tunings = {fact.value(0): fact for fact in recording.facts_of(TUNING)}
    return [(fact.value(1), tunings[serial + 1].value(1) if serial + 1 in tunings else 2**63)
            for serial, fact in sorted(tunings.items())
            if fact.value(2) and (serial + 1 in tunings or serial == max(tunings))]


def decode(path: Path) -> Recording:
    recording = Recording()
    recording.chunks = find_chunks(path.read_bytes(), recording.problems)
    read_chunks(recording)
    ring_path = path.with_name(path.name + ".ring")
    if ring_path.exists():
        join_ring(recording, ring_path)
    for runs in recording.lanes.values():
        read_lane(runs, recording.threads, pauses_of(recording))

    moments = recording.facts_of(HEARTBEAT) + ([recording.ending] if recording.ending else [])
    end = max([10 * thread.last for thread in recording.threads.values()] +
              [fact.value(1) for fact in recording.facts_of(TUNING)] +
              [moment.value(0) for moment in moments], default=0)
    for thread in recording.threads.values():
        thread.abandon(10 * thread.last if thread.exiting else end)
    return recording
