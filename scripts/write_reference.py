"""write_reference.py [--check] PASSTRACE: writes the reference from what the program prints.

In each of PAGES it replaces the part between two marks, from `--help` and `tui --keys`. With
--check it writes nothing, and fails if a page is stale.
"""

import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

ROOT = Path(__file__).resolve().parents[1]
BEGIN = "Written by `make reference`, from the tables in the source, down to the next mark."
END = "End of what `make reference` writes."
SHARED_BY = 3  # what this many commands have in common is said once

Row = tuple[str, str]


@dataclass
class Command:
    name: str
    usage: str
    options: list[Row]
    paragraphs: list[str]
    notes: list[str]  # what follows the options, line for line


class Style(Protocol):
    def mark(self, text: str) -> str: ...
    def section(self, title: str) -> str: ...
    def heading(self, title: str) -> str: ...
    def paragraph(self, text: str) -> str: ...
    def verbatim(self, text: str) -> str: ...
    def table(self, title: str, rows: Iterable[Row]) -> str: ...


class Markdown:
    def escaped(self, text: str) -> str:
        text = re.sub(r"([\\*<|$])", r"\\\1", text)
        return re.sub(r"(?<![\w-])--[a-z][a-z-]*", r"`\g<0>`", text)

    def mark(self, text: str) -> str:
        return f"<!-- {text} -->\n"

    def section(self, title: str) -> str:
        return f"\n## {title}\n"

    def heading(self, title: str) -> str:
        return f"\n### {title}\n"

    def paragraph(self, text: str) -> str:
        return f"\n{self.escaped(text)}\n"

    def verbatim(self, text: str) -> str:
        return f"\n```\n{text}\n```\n"

    def table(self, title: str, rows: Iterable[Row]) -> str:
        lines = [f"\n| {title} | does |\n|---|---|\n"]
        for term, text in rows:
            words = term.split() if title == "key" else [term]
            code = " ".join(f"`{word}`" for word in words).replace("|", r"\|")
            lines.append(f"| {code} | {self.escaped(text)} |\n")
        return "".join(lines)


class Roff:
    ESCAPES = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "^": r"\(ha", "~": r"\(ti", '"': r"\(dq"}

    def escaped(self, text: str) -> str:
        text = "".join(self.ESCAPES.get(letter, letter) for letter in text)
        return re.sub(r"(?m)^\.", r"\\&.", text)

    def mark(self, text: str) -> str:
        return f'.\\" {text}\n'

    def section(self, title: str) -> str:
        return f".SH {self.escaped(title.upper())}\n"

    def heading(self, title: str) -> str:
        return f".SS {self.escaped(title)}\n"

    def paragraph(self, text: str) -> str:
        return f".PP\n{self.escaped(text)}\n"

    def verbatim(self, text: str) -> str:
        return f".PP\n.EX\n{self.escaped(text)}\n.EE\n"

    def table(self, title: str, rows: Iterable[Row]) -> str:
        return "".join(f".TP\n.B {self.escaped(term)}\n{self.escaped(text)}\n"
                       for term, text in rows)


def output(program: str, *arguments: str) -> str:
    return subprocess.run([program, *arguments], check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def unwrapped(text: str) -> str:
    return " ".join(text.split())


def rows_of(text: str) -> list[Row]:
    """Indented terms, each with words that go on over lines indented further."""
    entries = re.findall(r"(?m)^ {2,6}(\S.*?)(?:  |$)(.*(?:\n {7,}.*)*)", text)
    return [(term, unwrapped(words)) for term, words in entries]


def read_command(program: str, name: str) -> Command:
    before, after = output(program, name, "--help").split("\n\nOptions:\n")
    usage, *paragraphs = before.split("\n\n")
    options, *notes = after.rstrip().split("\n\n")
    return Command(name, unwrapped(usage.removeprefix("Usage: ")),
                   [row for row in rows_of(options) if row[0] != "-h, --help"],
                   [unwrapped(paragraph) for paragraph in paragraphs], notes)


def sentence(phrase: str) -> str:
    return phrase[0].upper() + phrase[1:]


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def commands_part(style: Style, program: str) -> Iterable[str]:
    summaries = re.findall(r"(?m)^  (\S+) +(.*)", output(program, "--help").split("\n\n")[2])
    commands = [read_command(program, name) for name, _ in summaries]
    users: dict[Row | str, list[str]] = {}
    for command in commands:
        parts: list[Row | str] = [*command.options, *command.paragraphs, *command.notes]
        for part in parts:
            users.setdefault(part, []).append(command.name)
    shared = {part: names for part, names in users.items() if len(names) >= SHARED_BY}

    yield style.section("Commands")
    yield style.table("command", summaries)
    for command in commands:
        yield style.heading(command.name)
        yield style.verbatim(command.usage)
        yield from (style.paragraph(text) for text in command.paragraphs if text not in shared)
        if own := [row for row in command.options if row not in shared]:
            yield style.table("option", own)
        if others := [re.findall(r"--\S+", row[0])[0] for row in command.options if row in shared]:
            yield style.paragraph(f"Shared options: {', '.join(others)}.")
        if command.name != "tui":  # its keys have a page
            yield from (style.verbatim(text) for text in command.notes if text not in shared)

    yield style.section("Shared options")
    groups: dict[str, list[Row]] = {}
    for part, names in shared.items():
        if isinstance(part, tuple):
            groups.setdefault(listed(names), []).append(part)
        else:
            yield style.verbatim(part) if "\n" in part else style.paragraph(part)
    for group, rows in groups.items():
        yield style.paragraph(f"Of {group}:")
        yield style.table("option", rows)


def keys_part(style: Style, program: str) -> Iterable[str]:
    common, *views = output(program, "tui", "--keys").split("\n\n")
    section = r"(?m)^(\S.*)((?:\n .*)*)"
    yield style.section("Common keys")
    for title, keys in re.findall(section, common):
        yield style.heading(title)
        yield style.table("key", rows_of(keys))
    yield style.section("Views")
    yield style.paragraph("A view's own keys take the place of the common ones.")
    for view in views:
        (first, keys), *screens = re.findall(section, view)
        tab, title, question = re.findall(r"(?:\[(.)\] )?(.*?): (.*)", first)[0]
        yield style.heading(title)
        yield style.paragraph(sentence(question) + (f" Its tab is {tab}." if tab else ""))
        if keys:
            yield style.table("key", rows_of(keys))
        for screen, keys in screens:
            yield style.paragraph(f"{screen}:")
            yield style.table("key", rows_of(keys))


def tui_part(style: Style, program: str) -> Iterable[str]:
    yield style.section("Options")
    yield style.table("option", read_command(program, "tui").options)
    yield from keys_part(style, program)


PAGES: list[tuple[str, Style, Callable[[Style, str], Iterable[str]]]] = [
    ("docs/reference/commands.md", Markdown(), commands_part),
    ("docs/reference/keys.md", Markdown(), keys_part),
    ("docs/man/passtrace.1", Roff(), commands_part),
    ("docs/man/passtrace-tui.1", Roff(), tui_part),
]


def main(program: str, check: bool) -> str | None:
    stale = []
    for name, style, part in PAGES:
        old = (ROOT / name).read_text()
        head, tail = old[:old.index(style.mark(BEGIN))], old[old.rindex(style.mark(END)):]
        written = re.sub(r"(?m)^(\.S[HS] .*\n)\.PP\n", r"\1", "".join(part(style, program)))
        new = head + style.mark(BEGIN) + written + "\n" * isinstance(style, Markdown) + tail
        if new != old and check:
            stale.append(name)
        elif new != old:
            (ROOT / name).write_text(new)
    return f"stale: {', '.join(stale)}; run `make reference`, and commit" if stale else None


if __name__ == "__main__":
    sys.exit(main(sys.argv[-1], "--check" in sys.argv))
