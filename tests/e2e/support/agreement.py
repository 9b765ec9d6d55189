"""Compares what passtrace reads in a trace with what the plain decoder does."""

import json
from collections import defaultdict

import harness
import plain_decoder as plain

ENDINGS = {None: "unknown", 1: "stopped", 2: "exited", 3: "executed", 4: "died", 5: "running"}
STEPS = {plain.END: "end", plain.END_RECORD: "end", plain.BEGIN: "begin",
         plain.BEGIN_RECORD: "begin", plain.ALLOCATE: "alloc", plain.FREE: "free"}


def text(raw):
    return None if raw is None else raw.decode()


def plain_steps(thread):
    """(ns, event, name, detail, size, address) for each event that the program asked for."""
    return [(10 * event.tick, STEPS.get(event.op, "mark"), text(event.name),
             text(event.record.text) if event.record.kind == plain.DETAIL else None,
             event.size, event.address)
            for event in thread.events if event.op in STEPS or event.record.kind == plain.MARK]


def plain_spans(thread):
    return [(text(span.name), text(span.detail), span.depth, span.unfinished, span.inexact,
             span.allocated, span.begin, span.end) for span in thread.spans]


class TestCase(harness.TestCase):
    def dumped_steps(self):
        """By tid, without the begins and ends that the reader adds."""
        steps = defaultdict(list)
        for row in json.loads(self.passtrace("dump", "--format", "json", "t").stdout):
            if row["event"] in (*STEPS.values(), "mark") and row["flags"] in (None, "cut"):
                steps[row["tid"]].append(
                    (row["ts"], row["event"], None if row["event"] == "end" else row["name"],
                     row["detail"], row["size"], row["address"] and int(row["address"], 16)))
        return steps

    def assert_rows(self, found, expected, times, slack):
        """Equal, but that the columns in the slice `times` may be `slack` apart."""
        self.assertEqual(len(found), len(expected))
        for one, other in zip(map(list, found), map(list, expected)):
            if all(abs(a - b) <= slack for a, b in zip(one[times], other[times])):
                one[times] = other[times]
            self.assertEqual(one, other)

    def agree(self, slack=0):
        """Checks that both read the same in the trace "t", and returns the plain reading."""
        recording = plain.decode(self.tmp / "t")
        dumped = self.dumped_steps()
        self.passtrace("import", "t", "-o", "t.db", "--replace")
        self.assertCountEqual(self.rows("t.db", "SELECT tid, name FROM thread"),
                              [(each.tid, text(each.name)) for each in recording.threads.values()])
        spans = defaultdict(list)
        for tid, *span in self.rows("t.db", """
                SELECT tid, s.name, detail, depth, s.unfinished, inexact,
                       ifnull(self_alloc_bytes, 0), ts, ts + dur
                FROM span s JOIN thread USING (utid) ORDER BY ts, id"""):
            spans[tid].append(span)
        for thread in recording.threads.values():
            self.assert_rows(dumped[thread.tid], plain_steps(thread), slice(0, 1), slack)
            self.assert_rows(spans[thread.tid], plain_spans(thread), slice(6, 8), slack)
        process = recording.facts_of(plain.PROCESS)[0]
        self.assertEqual(
            self.rows("t.db", "SELECT pid, parent_pid, start_ts, start_wall_time, name, ending "
                              "FROM process"),
            [(*process.values[:4], text(process.text),
              ENDINGS[recording.ending and recording.ending.value(1)])])
        self.assertEqual(
            self.rows("t.db", "SELECT crash_signal, crash_code, fault_address, tid "
                              "FROM process JOIN thread ON utid = crash_utid"),
            [recording.crash()] if recording.crash() else [])
        return recording
