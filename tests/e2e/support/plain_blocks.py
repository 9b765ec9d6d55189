"""The plain decoder's part for spec/trace.md, "Allocations in short" and "Stacks"."""

from collections import defaultdict
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from plain_decoder import Column, Record

WORD = 2**64


def entry(items: list[tuple[int, int]], number: int) -> tuple[int, int]:
    """Raises LookupError where a chunk is faulty."""
    if not 1 <= number <= len(items) <= 65536:
        raise LookupError
    return items[number - 1]


def signed(column: "Column") -> int:
    return (column.difference(0) + WORD // 2) % WORD - WORD // 2


class ShortForms:
    def __init__(self, sizes: "Column", addresses: "Column", stacks: "Column", sites: "Column",
                 places: "Column", released: "Column") -> None:
        self.columns = sizes, addresses, stacks, sites, places, released
        self.sites: list[tuple[int, int]] = []
        self.allocations: list[tuple[int, int]] = []
        self.releases: list[tuple[int, int]] = []
        self.by_class: dict[int, list[int]] = defaultdict(list)
        self.site = self.reused = self.released = self.next_address = self.old_address = 0

    def allocate(self, op: int) -> tuple[int, int, int]:
        """The address, the size and the stack."""
        sizes, _, stacks, sites, places, _ = self.columns
        step = signed(sites)
        if step == 0:
            last_stack = self.sites[-1][1] if self.sites else 0
            self.sites.append((sizes.varint(), stacks.difference(last_stack)))
        self.site = len(self.sites) if step == 0 else self.site + step - (step > 0)
        size, stack = entry(self.sites, self.site)
        size_class = 0 if size > 1032 else max(1, (size + 7) // 16)
        if op == 7:
            address = self.by_class[size_class].pop()
        elif op == 8:
            self.reused = places.difference(self.reused)
            address = entry(self.releases, self.reused)[0]
        else:
            address = (self.next_address + 16 * signed(places)) % WORD
        if op != 7:
            self.next_address = address + max(32, (size + 23) // 16 * 16)
        self.allocations.append((address, size_class))
        return address, size, stack

    def free(self, op: int) -> int:
        _, addresses, _, _, _, released = self.columns
        if op == 12:
            address = self.old_address = (self.old_address + 16 * signed(addresses)) % WORD
        else:
            self.released = (len(self.allocations) - released.varint() if op == 10
                             else released.difference(self.released))
            address, size_class = entry(self.allocations, self.released)
            self.by_class[size_class].append(address)
        self.releases.append((address, 0))
        return address


def stacks_of(facts: list["Record"], column: type["Column"]) -> dict[int, list[int]]:
    """Each stack's return addresses, innermost first; 0 stands for frames that were left out."""
    biases = {fact.value(0): fact.value(1) for fact in facts if fact.kind == 74}
    frames = {fact.value(0): biases.get(fact.value(1), 0) + fact.value(2)
              for fact in facts if fact.kind == 75}
    stacks: dict[int, list[int]] = {0: []}
    for fact in (fact for fact in facts if fact.kind == 77):
        number, paths = fact.value(0), column(fact.text)
        while paths:
            caller = number - paths.varint()
            for _ in range(paths.varint()):
                stacks[number] = [frames.get(paths.varint(), 0), *stacks[caller]]
                caller, number = number, number + 1
    return stacks
