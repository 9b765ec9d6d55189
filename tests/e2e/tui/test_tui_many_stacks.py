"""A tree too large to be read whole, with its digest stored and without."""

import contextlib
import itertools
import lzma
import sqlite3

import harness
from pictures import PictureCase

# Every way through five levels of eight functions; the last is `needle` in two of them.
WAYS = list(itertools.product("abcdefgh", repeat=5))
NEEDLES = {tuple("cabba"): 70, tuple("hhhhg"): 90}
STACKS = {("main", *(f"{letter}{level}" for level, letter in enumerate(way)),
           *["needle"] * (way in NEEDLES)): NEEDLES.get(way, 1) for way in WAYS}


def weight_under(*functions):
    return sum(weight for stack, weight in STACKS.items() if set(functions) <= set(stack))


class DigestCase(PictureCase):
    def change(self, statement):
        with contextlib.closing(sqlite3.connect(self.tmp / "t.db")) as db, db:
            self.assertGreater(db.execute(statement).rowcount, 0)


class ManyStacks(DigestCase):
    def setUp(self):
        super().setUp()
        (self.tmp / "t.folded").write_text(
            "".join(f"{';'.join(stack)} {weight}\n" for stack, weight in STACKS.items()))
        self.passtrace("import", "t.folded", "-o", "t.db")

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


class ReleasedDigest(DigestCase):
    """Every later release must read it rightly or ignore it. Its README has the inputs."""

    def setUp(self):
        super().setUp()
        released = harness.ROOT / "tests/fixtures/released/digest.db.xz"
        (self.tmp / "t.db").write_bytes(lzma.decompress(released.read_bytes()))

    def answers(self):
        return [self.passtrace(*command.split(), "t.db").stdout
                for command in ("top --by stack --sort self-alloc --limit 3 --format csv",
                                "export --to html -o -")]

    def test_it_says_what_the_tables_do_and_another_layout_is_ignored(self):
        stored = self.answers()
        self.assertRegex(stored[0], "(?s)leak.*List.map.*churn")
        self.change("UPDATE _stack_digest SET data = iif(id = 0, 1000, x'01')")
        self.assertTrue(self.answers() == stored)

    def test_its_callers(self):
        self.open("t.db", "2")
        self.after("b b", "function")
        self.after("m m", "- samples")
        self.listed("/ c e l l 1 4 1 Enter c", "Callers", "142 142 row141")

    def test_a_size_that_the_file_cannot_have_gets_no_memory(self):
        stored = self.answers()
        leaders, blocks = 10 << 40, 2 ** 20 - 1
        self.change(f"REPLACE INTO _stack_digest VALUES ({leaders | 255}, {blocks * 4096}, NULL),"
                    f" ({leaders | blocks - 1 << 8}, 0, x'00')")
        self.assertTrue(self.answers() == stored)

    def test_rows_that_every_path_claims_are_damage(self):
        by_path, children = 2, 2
        self.change(f"UPDATE _stack_digest SET data = x'00', base = iif(id & 255 = {children},"
                    f" 10000, 1) WHERE id >> 40 = {by_path} AND id & 255 BETWEEN 1 AND 254")
        self.open("t.db", "1")
        self.after("E", "digest", "damaged")

    def test_a_function_that_the_next_measure_lacks_leaves_the_cursor_at_its_rank(self):
        self.open("t.db", "2")
        self.after("b b m m", "- samples")
        self.after("c m BSpace", "- peak", " 1/")
        self.after("M j c m BSpace", "- peak", " 2/")
