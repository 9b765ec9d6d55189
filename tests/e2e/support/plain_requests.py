"""The second decoder's part for arguments, requests and fibers, from spec/trace.md alone."""

import struct
from collections.abc import Iterator

import plain_decoder as plain

ARG, ASYNC_BEGIN, ASYNC_END, LINK, FIBER = range(24, 29)
Call = tuple[object, ...]


def argument(key: str, record: plain.Record) -> Call:
    bits = record.value(0)
    return [("int", key, bits), ("real", key, *struct.unpack("<d", struct.pack("<q", bits))),
            ("text", key, record.text.decode()), ("text", key)][record.value(1)]


def calls(thread: plain.Thread) -> Iterator[Call]:
    """Those of a thread that lost no event. A switch between two fibers goes by way of fiber 0."""
    is_run: list[bool] = []
    for event in thread.events:
        record, name = event.record, (event.name or b"").decode()
        number = record.value(0) % 2**64
        if event.op in (plain.BEGIN, plain.BEGIN_RECORD):
            is_run.append(record.kind == FIBER and bool(record.values))
            if is_run[-1]:
                yield "fiber", number
            elif record.kind != FIBER:
                yield "begin", name
        elif event.op in (plain.END, plain.END_RECORD):
            if is_run.pop():
                yield "fiber", 0
            elif record.kind != FIBER:
                yield ("end",)
        elif record.kind == ARG:
            yield argument(name, record)
        elif record.kind == ASYNC_BEGIN:
            yield "open", number, name
        elif record.kind in (ASYNC_END, LINK):
            yield "close" if record.kind == ASYNC_END else "link", number
