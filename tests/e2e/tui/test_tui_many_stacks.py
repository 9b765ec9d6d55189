"""A tree too large to be read whole, with its digest stored and without."""

import contextlib
import itertools
import sqlite3

from pictures import PictureCase

# Every way through five levels of eight functions; the last is `needle` in two of them.
WAYS = list(itertools.product("abcdefgh", repeat=5))
NEEDLES = {tuple("cabba"): 70, tuple("hhhhg"): 90}
STACKS = {("main", *(f"{letter}{level}" for level, letter in enumerate(way)),
           *["needle"] * (way in NEEDLES)): NEEDLES.get(way, 1) for way in WAYS}


def weight_under(*functions):
    return sum(weight for stack, weight in STACKS.items() if set(functions) <= set(stack))


class ManyStacks(PictureCase):
    def setUp(self):
        super().setUp()
        (self.tmp / "t.folded").write_text(
            "".join(f"{';'.join(stack)} {weight}\n" for stack, weight in STACKS.items()))
        self.passtrace("import", "t.folded", "-o", "t.db")

    def change(self, statement):
        with contextlib.closing(sqlite3.connect(self.tmp / "t.db")) as db, db:
            self.assertGreater(db.execute(statement).rowcount, 0)

    def test_search_filter_and_unfolding_reach_what_is_not_read(self):
        self.open("t.db", "1")
        self.after("/ c 4 Enter", f"search c4: 1 of {8 ** 4:,}")
        self.after("N", f"search c4: {8 ** 4:,} of {8 ** 4:,}")
        self.after("BSpace f n e e Enter", "filter nee: 2 matches",
                   "h0 > h1 > h2 > h3 > g4 > needle")
        self.after("G", "c0 > a1 > b2 > b3 > a4 > needle", " 13/13 ")
        self.after("BSpace E G", "g0 > h1 > h2 > h3 > h4", "+/")
        self.after("3 / n e e Enter", f"matches: {sum(NEEDLES.values())} ", "self 90  needle")
        self.after("n", "self 70  needle")

    def test_callers_are_the_same_without_the_stored_digest(self):
        for is_stored in True, False:
            if not is_stored:
                self.quit()
                self.change("DELETE FROM _stack_digest")
            self.open("t.db", "/")
            self.listed("b 3 Enter c", "Callers", f"{weight_under('b2', 'b3')} 0 b2",
                        f"{weight_under('a2', 'b3')} 0 a2")

    def test_an_appended_run_counts(self):
        (self.tmp / "u.folded").write_text("main;other;needle 500\n")
        self.passtrace("import", "--append", "u.folded", "-o", "t.db")
        self.open("t.db", "/")
        self.listed("n e e Enter c", "Callers", "500 500 other", "90 90 g4", "70 70 a4")

    def test_a_damaged_digest_is_named(self):
        self.change("UPDATE _stack_digest SET data = x'01' WHERE length(data) > 1")
        self.open("t.db", "3")
        self.after("", "digest", "damaged")
