"""For the tests that do what a page of the manual says."""

import re

from harness import ROOT


def commands_of(page: str) -> list[str]:
    return [line.split("#")[0].strip()
            for block in re.findall(r"(?s)```sh\n(.*?)```", (ROOT / page).read_text())
            for line in block.splitlines()]


def line_of(source: str, text: str) -> int:
    lines = (ROOT / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)
