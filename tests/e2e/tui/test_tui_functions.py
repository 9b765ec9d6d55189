"""Functions by their samples, in each view. At 80 columns, a sample of FOLDED is a column."""

from pictures import PictureCase

FOLDED = """\
start;boot;main;parse;lex 30
start;boot;main;parse 10
start;boot;main;emit;lex 10
start;boot;main;emit;write 20
start;boot;main 10
"""


class Functions(PictureCase):
    def browse(self, text=FOLDED, key="C-l"):
        (self.tmp / "t.folded").write_text(text)
        self.open("t.folded", key)

    def test_the_first_screen_ranks_functions_by_their_own_samples(self):
        self.browse()
        self.listed("", "40 40 lex", "20 20 write", "80 10 main", "40 10 parse")
        self.after("", "[2Top]", "> 50.0%")

    def test_callers_and_callees_lead_on_and_back(self):
        self.browse()
        self.listed("c", "Callers", "30 30 parse", "10 10 emit")
        self.listed("j Enter", "Callers", "30 0 main", "Callees", "20 20 write", "10 10 lex")
        self.after("", "samples: 30 with callees, 0 itself")
        self.after("BSpace", "samples: 40 with callees, 40 itself")
        self.listed("BSpace", "40 40 lex", "20 20 write")

    def test_the_tree_begins_at_the_last_shared_caller_and_inverts(self):
        self.browse(key="1")
        self.listed("", "function", "80 10 - f: main", "40 10 - f: parse", "30 30 f: lex",
                    "30 0 + f: emit")
        self.listed("v", "40 - f: lex", "30 - f: parse")
        self.listed("t", "Callers", "30 30 parse")

    def test_the_flame_graph_opens_past_shared_callers(self):
        self.browse(key="3")
        self.picture("", """
functions, under 2 shared callers: k goes up
[main--------------------------------------------------------------------------]
[parse---------------------------------][emit------------------------]
[lex-------------------------]          [write-------------][lex-----]
""")
        self.after("k", "under 1 shared caller: k goes up\n[boot-", absent=["[start"])
        self.after("a", "functions\n[all-", "\n[start-")

    def test_a_few_other_stacks_leave_the_callers_shared(self):
        self.browse(FOLDED + "loader 2\n", "3")
        self.after("", "k goes up\n[main" + "-" * 74 + "]\n", "97.6% of all", absent=["[all"])
        self.after("-", "functions\n[all-")

    def test_many_other_stacks_do_not(self):
        self.browse(FOLDED + "loader 20\n", "3")
        self.after("", "functions\n[all-", "[loader-")
