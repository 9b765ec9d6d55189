"""What the tests of `export` share, with readers of its formats that share no code with it."""

import gzip
import json
import signal
from collections import Counter, defaultdict

import harness

CURRY = harness.BUILD / "examples/curry"
TEXT_PROFILES = sorted((harness.ROOT / "tests/fixtures/text").iterdir())
HOSTILE = ['say "hi" \\', "two\nlines\r", "=cmd|' /C calc'!A0", "\x1b[31mred", "a;b", "round 12",
           "# not a comment", " padded ", "\u202eturned", "<script>&", "naïve 名前"]
# f calls itself through g. Self bytes: main 1, f 20 + 4000, g 300; and 50000 outside.
RECURSION = "a 50000\nb main\na 1\nb f\tx.c\na 20\nb g\na 300\nb f\na 4000\ne\ne\ne\ne\n"
PROGRAM = "let rec count n = if n = 0 then [] else n :: count (n - 1)\nlet all = count 100\n" \
          'let () = mark "done"\n'


def span(name, ts, dur, **more):
    return {"ph": "X", "pid": 1, "tid": 1, "name": name, "ts": ts, "dur": dur, **more}


class Case(harness.TestCase):
    def record(self, name, script):
        self.run_command(harness.program("span_script"), name, input=script,
                         status=-signal.SIGKILL if script.endswith("k\n") else 0)
        return name

    def record_compiler(self, name):
        """With passes, tasks, a heap probe and a mark."""
        (self.tmp / "p.curry").write_text(PROGRAM)
        self.run_command(CURRY, "p.curry", env={"PASSTRACE_FILE": name})
        return name

    def write_events(self, events, name="in.json"):
        (self.tmp / name).write_text(json.dumps(events))
        return name

    def write_hostile(self):
        return self.write_events([span(name, 10 * at, at + 1, args={"detail": name, name: name})
                                  for at, name in enumerate(HOSTILE)], "hostile.json")

    def export(self, source, to, *options, **more):
        return self.passtrace("export", source, "--to", to, *options, **more)

    def top(self, *sources):
        rows = json.loads(self.passtrace("top", "--format", "json", *sources).stdout)
        return {row["name"]: row for row in rows}


def read_folded(text):
    stacks = [line.rpartition(" ") for line in text.split("\n")[:-1]]
    result = {tuple(frames.split(";")): int(count) for frames, _, count in stacks}
    assert len(result) == len(stacks), "a stack has two lines"
    return result


def _varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7f) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def _packed(data):
    at = 0
    while at < len(data):
        value, at = _varint(data, at)
        yield value


def _message(data):
    """Each field's values, by its number."""
    fields, at = defaultdict(list), 0
    while at < len(data):
        key, at = _varint(data, at)
        value, at = _varint(data, at)
        assert key & 7 in (0, 2)
        if key & 7 == 2:
            value, at = data[at:at + value], at + value
        fields[key >> 3].append(value)
    assert at == len(data)
    return fields


class Pprof:
    """`values` is by (type, unit) and then by stack, outermost first; `lines` is by function."""

    def __init__(self, path):
        profile = _message(gzip.decompress(path.read_bytes()))
        strings = [text.decode() for text in profile[6]]
        assert strings[0] == ""
        self.default = strings[profile[14][0]]
        types = [(strings[kind[1][0]], strings[kind[2][0]]) for kind in map(_message, profile[1])]
        functions = {item[1][0]: item for item in map(_message, profile[5])}
        names, self.lines = {}, defaultdict(set)
        for location in map(_message, profile[4]):
            [line] = map(_message, location[4])
            function = functions[line[1][0]]
            names[location[1][0]] = name = strings[function[2][0]]
            self.lines[name].add((strings[function[4][0]], line[2][0]))
        self.values = {kind: Counter() for kind in types}
        for sample in map(_message, profile[2]):
            stack = tuple(names[at] for at in _packed(sample[1][0]))[::-1]
            for kind, value in zip(types, _packed(sample[2][0]), strict=True):
                if value:
                    self.values[kind][stack] += value


def read_table(directory, table):
    """With the partition's columns, as they are spelled in the path."""
    return [{**json.loads(line), **dict(part.split("=") for part in path.parts[-3:-1])}
            for path in sorted(directory.glob(f"{table}/day=*/machine=*/*.json.gz"))
            for line in gzip.decompress(path.read_bytes()).split(b"\n")[:-1]]
