"""Recordings and tools' profiles with chosen times, all given in microseconds."""

import json
import struct
from collections.abc import Sequence
from typing import Any

import plain_decoder as plain
from plain_encoder import chunk, difference, part, record, record_head, sized, varint

# The wall clock at the monotonic clock's zero.
EPOCH = 1_700_000_000_000_000
ROOT_SPANS, COUNTS, EXITED = 1, 2, 2
TICKS = 100

# (time, "begin", name), (time, "end"), or (time, "alloc", bytes).
Event = tuple[Any, ...]


def lane(number: int, tid: int, name: str, life: tuple[int, int], events: Sequence[Event],
         recording_id: int) -> bytes:
    names = sorted({event[2] for event in events if event[1] == "begin"})
    columns = {key: bytearray() for key in (5, 6, 7, 8, 9, 11, 12, 13)}
    tick = life[0] * TICKS
    for time, what, *rest in [(life[0], "start"), *events, (life[1], "exit")]:
        step, tick = time * TICKS - tick, time * TICKS
        columns[6].append(min(step, 255))
        columns[7] += varint(step - 255) if step >= 255 else b""
        if what in ("start", "exit"):
            operands = {5: bytes([plain.RECORD]), 8: b"\0",
                        9: record_head(plain.THREAD, number, tid) if what == "start"
                        else record_head(plain.THREAD_EXIT)}
        elif what == "alloc":
            operands = {5: bytes([plain.ALLOCATE]), 8: b"\0", 11: varint(rest[0]), 13: b"\0",
                        12: difference(16 if columns[12] else number << 32)}
        else:
            operands = {5: bytes([17 + names.index(rest[0]) if what == "begin" else plain.END])}
        for key, operand in operands.items():
            columns[key] += operand
    thread = record(plain.THREAD, number, tid, life[0] * 1000, text=name.encode())
    parts = {2: thread, 3: b"".join(sized(each.encode()) for each in names), 4: b"\0\0", **columns}
    return chunk([part(key, bytes(data)) for key, data in parts.items() if data], type=2,
                 sequence=number, lane=number, event_count=len(events) + 2, ring_end=100,
                 first_tick=life[0] * TICKS, last_tick=tick, recording_id=recording_id)


def recording(pid: int, life: tuple[int, int], events: Sequence[Event] = (), program: str = "cc",
              others: Sequence[tuple[int, str, tuple[int, int], Sequence[Event]]] = (),
              beats: Sequence[tuple[int, int]] = ()) -> bytes:
    """`others` are threads, as (tid, name, life, events); `beats` pair the two clocks."""
    identity = pid << 40 | life[0]
    facts = record(plain.PROCESS, pid, 1, life[0] * 1000, (EPOCH + life[0]) * 1000, ROOT_SPANS,
                   COUNTS, text=program.encode())
    facts += b"".join(record(plain.HEARTBEAT, time * 1000, wall * 1000) for time, wall in beats)
    threads = [(pid, program, life, events), *others]
    ending = record(plain.ENDING, life[1] * 1000, EXITED, 0)
    return (chunk([part(1, facts)], recording_id=identity)
            + b"".join(lane(number, *each, identity) for number, each in enumerate(threads, 1))
            + chunk([part(1, ending)], sequence=len(threads) + 1, recording_id=identity))


def span(name: str, start: int, end: int, detail: str | None = None,
         **fields: Any) -> dict[str, Any]:
    arguments = {"args": {"detail": detail}} if detail else {}
    return {"ph": "X", "name": name, "ts": start, "dur": end - start, **arguments, **fields}


def time_trace(pid: int, origin: int | None, events: Sequence[dict[str, Any]]) -> bytes:
    """As clang writes it. `origin` is on the wall clock."""
    ending = {} if origin is None else {"beginningOfTime": origin}
    return json.dumps({"traceEvents": [{"pid": pid, "tid": pid, **each} for each in events],
                       **ending}).encode()


def self_profile(pid: int, origin: int, events: Sequence[tuple[str, str, int, int, int]],
                 version: int = 9, command: str = "rustc src/main.rs ",
                 counter: str = "wall-time") -> bytes:
    """Events are (kind, label, thread, start, end). As in rustc's, a query's label is reached
    through the index, and one with arguments refers to its parts."""
    word = "I" if version == 8 else "Q"
    strings, index, body = (magic + struct.pack("<I", version)
                            for magic in (b"MMSD", b"MMSI", b"MMES"))

    def store(data: bytes) -> int:
        nonlocal strings
        address, strings = len(strings), strings + data + b"\xff"
        return 100_000_003 + address

    store(f'{{ "start_time": {origin * 1000}, "process_id": {pid}, "cmd": "{command}", '
          f'"counter": {{ "name": "{counter}", "units": [["ns", 1]] }} }}'.encode())
    index += struct.pack(f"<2{word}", 100_000_001, 8)
    for number, (kind, label, thread, start, end) in enumerate(events):
        label_id = store(b"\x1e".join(b"\xfe" + struct.pack(f"<{word}", store(each.encode()))
                                      for each in label.split("|")))
        if kind == "Query":
            index += struct.pack(f"<2{word}", number, label_id - 100_000_003)
            label_id = number
        start, end = start * 1000, min(end * 1000, 2**48 - 2)
        body += struct.pack(f"<2{word}4I", store(kind.encode()), label_id, thread, start % 2**32,
                            end % 2**32, start >> 32 << 16 | end >> 32)
    # The events' pages are small, so that they end in the middle of events.
    pages = [(0, body[at:at + 50]) for at in range(0, len(body), 50)] + [(1, strings), (2, index)]
    return b"MMPD" + struct.pack("<I", version) + b"".join(
        struct.pack("<BI", tag, len(data)) + data for tag, data in pages)
