"""check_layout.py [OBJECT...]: holds the source to the arrows of docs/code.md.

Fails on an include against the arrows, on a folder with too many files, and on files among the
objects that call each other in a circle.
"""

import ctypes
import graphlib
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MAX_FILES = 26
PARTS = ("format", "writer", "analyzer", "tui")

# A folder may use format/, and the rows before its own in its part. Those of one row stand apart.
WRITER = [["core/common"], ["core", "drain"], ["profile"], ["stacks", "requests"], ["unwind"],
          ["library"], ["link"], ["preload", "bindings", "compilers"]]
ANALYZER = [["base"], ["model"], ["symbols", "db", "collector"], ["sink"], ["readers"], ["import"],
            ["query"], ["diff", "sql", "disasm"], ["export"], ["frontend"], ["cli", "../tui"]]


def arrows() -> dict[str, set[str]]:
    """For each folder, those that it may include."""
    allowed = {"format": {"format"}, "format/read": {"format", "format/read"}}
    for part, rows, before in (("writer", WRITER, {"format", "writer"}),
                               ("analyzer", ANALYZER, {"format", "format/read"})):
        for row in rows:
            folders = {str((ROOT / part / name).resolve().relative_to(ROOT)) for name in row}
            allowed |= {folder: before | {folder} for folder in folders}
            before = before | folders
    allowed["writer"] = set()
    allowed["analyzer/collector"] |= {"writer/core/common", "writer/drain"}
    return allowed


def folder_of(path: str, allowed: dict[str, set[str]]) -> str:
    """The innermost folder that has a place among the arrows, or else the file's own."""
    if path != "writer/passtrace.h":
        for parent in map(str, Path(path).parents):
            if parent in allowed and parent != "writer":
                return parent
    return str(Path(path).parent)


def sources(*folders: str) -> Iterator[Path]:
    for folder in folders:
        yield from sorted(path for path in (ROOT / folder).rglob("*")
                          if path.suffix in {".c", ".cpp", ".h", ".py"} and path.is_file())


def wrong_includes() -> Iterator[str]:
    allowed = arrows()
    for path in sources(*PARTS):
        name = str(path.relative_to(ROOT))
        own = folder_of(name, allowed)
        if own not in allowed:
            yield f"{name}: {own}/ has no place among the arrows"
            continue
        for number, line in enumerate(path.read_text().splitlines(), 1):
            found = re.match(r'\s*#\s*include\s+"(.+)"', line)
            if found and (used := folder_of(found[1], allowed)) not in allowed[own]:
                yield f"{name}:{number}: {own}/ may not use {used}/"


def crowded_folders() -> Iterator[str]:
    counts = Counter(path.parent for path in sources(*PARTS, "tests"))
    for folder, count in counts.items():
        if count > MAX_FILES:
            yield f"{folder.relative_to(ROOT)}/ has {count} files; split it past {MAX_FILES}"


def circles(objects: list[str]) -> Iterator[str]:
    listing = subprocess.run(["nm", "-APg", *objects], check=True, text=True, capture_output=True)
    symbols = [line.split()[:3] for line in listing.stdout.splitlines()]
    libc = ctypes.CDLL(None)  # a hook of one of its functions is not what our own calls of it mean
    homes = {name: file for file, name, kind in symbols if kind == "T" and not hasattr(libc, name)}
    calls: dict[str, set[str]] = {}
    for file, name, kind in symbols:
        if kind == "U" and name in homes:
            calls.setdefault(file, set()).add(homes[name])
    while True:
        try:
            graphlib.TopologicalSorter(calls).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1]
            calls[circle[1]].remove(circle[0])
            names = (re.sub(r".*/obj/(.*)\.o:", r"\1.c", file) for file in reversed(circle))
            yield "these call each other in a circle: " + " -> ".join(names)


if __name__ == "__main__":
    faults = [*wrong_includes(), *crowded_folders()]
    faults += circles(sys.argv[1:]) if sys.argv[1:] else []
    sys.exit("\n".join(faults) or None)
