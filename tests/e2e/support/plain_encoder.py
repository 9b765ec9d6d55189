"""Crafts traces and ring files from the spec, with any field set to any value."""

import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

RECORDING_ID = 0x1122334455667788


def varint(value: int) -> bytes:
    result = bytearray()
    while value > 127:
        result.append(value & 127 | 128)
        value >>= 7
    return bytes(result) + bytes([value])


def difference(value: int) -> bytes:
    return varint(2 * value if value >= 0 else -2 * value - 1)


def sized(text: bytes) -> bytes:
    return varint(len(text)) + text


def record_head(kind: int, *values: int, text_size: int = 0) -> bytes:
    return bytes([kind, len(values)]) + b"".join(map(difference, values)) + varint(text_size)


def record(kind: int, *values: int, text: bytes = b"") -> bytes:
    return record_head(kind, *values, text_size=len(text)) + text


def raw_frame(data: bytes) -> bytes:
    """A zstd frame of one segment whose blocks are not compressed."""
    size = b"\x20" + bytes([len(data)]) if len(data) < 256 else struct.pack("<BI", 0xA0, len(data))
    blocks = [data[at:at + 2**17] for at in range(0, len(data) or 1, 2**17)]
    return b"\x28\xb5\x2f\xfd" + size + b"".join(
        (len(block) << 3 | (number == len(blocks))).to_bytes(3, "little") + block
        for number, block in enumerate(blocks, 1))


def zeros_frame(size: int) -> bytes:
    """A zstd frame of blocks that each repeat a zero."""
    sizes = [min(2**17, size - at) for at in range(0, size, 2**17)]
    return struct.pack("<IBI", 0xFD2FB528, 0xA0, size) + b"".join(
        (count << 3 | 2 | (number == len(sizes))).to_bytes(4, "little")
        for number, count in enumerate(sizes, 1))


class Part(NamedTuple):
    id: int
    frame: bytes
    size: int
    flags: int = 0


def part(number: int, data: bytes, flags: int = 0) -> Part:
    return Part(number, raw_frame(data), len(data), flags)


def seal(body: bytes) -> bytes:
    """A header that passes rule 1, from its bytes at offset 20 and on."""
    return struct.pack("<II8sI", 0x184D2A5B, len(body) + 12, b"passtrc\n", zlib.crc32(body)) + body


def chunk(parts: Sequence[Part], padding: bytes = b"", **changes: int) -> bytes:
    payload = b"".join(each.frame for each in parts)
    fields = dict(version=1, type=1, part_count=len(parts), recording_id=RECORDING_ID, sequence=0,
                  payload_crc=zlib.crc32(payload), payload_size=len(payload), lane=0,
                  event_count=0, ring_begin=0, ring_end=0, first_tick=0, last_tick=0) | changes
    entries = b"".join(struct.pack("<HHII", each.id, each.flags, len(each.frame), each.size)
                       for each in parts)
    return seal(struct.pack("<HBBQQIIIIQQQQ", *fields.values()) + entries + padding) + payload


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)


def ring_record(kind: int, *values: int, text: bytes = b"") -> bytes:
    first = kind | len(values) << 8 | len(text) << 32
    return words(first, *values) + text + bytes(-len(text) % 8)


def ring_event(tag: int, name_id: int, stamp: int) -> bytes:
    return words(tag | name_id << 3 | stamp % 2**40 << 24)


def ring_file(log: bytes, anchors: Sequence[tuple[int, int]], events: bytes, tail: int,
              checkpoint: tuple[int, int, int, int], gap: tuple[int, int, int] = (0, 0, 0),
              version: int = 1, recording_id: int = RECORDING_ID) -> bytes:
    """One lane. The checkpoint is (stamp, open spans, serial, tid); the gap is at the head."""
    log_at, lane_at, capacity = 2**16, 2**17, 2**13
    head = tail + len(events) // 8
    data = bytearray(lane_at + 512 + 8 * capacity)
    for offset, value in {
        0: struct.pack("<8sIiQ", b"passring", version, checkpoint[3], recording_id),
        256: words(log_at, len(log) // 8),
        512: words(len(anchors), *(number for anchor in anchors for number in anchor)),
        16904: words(lane_at),
        log_at: log,
        lane_at: words(capacity),
        lane_at + 128: struct.pack("<QQQQII", head, gap[0], head, *gap),
        lane_at + 256: words(tail, tail + 1),
        lane_at + 296: struct.pack("<QQIIi", tail, *checkpoint),
    }.items():
        data[offset:offset + len(value)] = value
    for index, byte in enumerate(events):
        data[lane_at + 512 + (8 * tail + index) % (8 * capacity)] = byte
    return bytes(data)
