"""export --to svg, as read by an XML parser."""

from xml.etree import ElementTree

import exporting
import harness
from exporting import HOSTILE, RECURSION, span

SVG = "{http://www.w3.org/2000/svg}"


class Box:
    def __init__(self, group):
        self.name, self.figures = group.find(SVG + "title").text.split("\n")
        shape = group.find(SVG + "rect")
        self.x, self.y, self.width = (float(shape.get(key)) for key in ("x", "y", "width"))
        self.red, _, self.blue = bytes.fromhex(shape.get("fill")[1:])


class Picture:
    def __init__(self, text):
        self.size = len(text)
        self.root = ElementTree.fromstring(text)
        self.boxes = [Box(group) for group in self.root.iter(SVG + "g")]
        self.named = {box.name: box for box in self.boxes}
        self.notes = " ".join(each.text for each in self.root.findall(SVG + "text"))

    def share(self, name):
        return self.named[name].width / self.named["all"].width


class Svg(exporting.Case):
    def draw(self, source, *options):
        done = self.export(source, "svg", "-o", "-", *options, env={"LC_ALL": "C"})
        return Picture(done.stdout)

    def test_widths_places_and_figures(self):
        source = self.write_events([span("a", 0, 75), span("b", 10, 20), span("c", 40, 30),
                                    span("d", 80, 25), span("late", 90, 30)])
        picture = self.draw(source)
        a, b, c, d = (picture.named[name] for name in "abcd")
        for name, share in zip("abcd", (0.75, 0.2, 0.3, 0.25)):
            self.assertAlmostEqual(picture.share(name), share, delta=0.002)
        self.assertEqual(a.figures, "75.0 us, 75.0%")
        self.assertTrue(a.x == c.x < c.x + c.width < b.x < b.x + b.width < a.x + a.width < d.x)
        self.assertTrue(a.y == d.y < b.y == c.y)
        self.assertIn("--overlapping", picture.notes)
        selected = self.draw(source, "--focus", "^b$")
        self.assertEqual(set(selected.named), {"all", "a", "b"})
        self.assertIn("--focus", selected.notes)

    def test_another_measure(self):
        picture = self.draw(self.record("a.passtrace", RECURSION), "--value", "alloc")
        self.assertAlmostEqual(picture.share("g"), 4300 / 54321, delta=0.002)
        self.assertIn("4.20 KiB", picture.named["g"].figures)

    @harness.skip_if_sanitized()
    def test_a_parent_that_only_waits_is_left_out(self):
        (self.tmp / "p.curry").write_text(exporting.PROGRAM)
        self.passtrace("record", "-o", "t", "--", "sh", "-c", '"$@"; sleep 0.2', "sh",
                       exporting.CURRY, "p.curry")
        for picture in self.draw("t"), self.draw("t", "--base", "t"):
            self.assertIn("curry", picture.named)
            self.assertNotIn("sh", picture.named)
            self.assertIn("hardly ran: sh", picture.notes)

    def test_a_difference(self):
        old = self.write_events([span("same/12", 0, 40), span("grew", 40, 10),
                                 span("shrank", 60, 20), span("gone", 90, 10)], "old.json")
        new = self.write_events([span("same/12", 0, 40), span("grew", 40, 20),
                                 span("shrank", 60, 15), span("came", 90, 10)])
        picture = self.draw(new, "--base", old)
        self.assertEqual({box.name[:4]: (box.red > box.blue) - (box.red < box.blue)
                          for box in picture.boxes},
                         {"all": 1, "same": 0, "grew": 1, "shra": -1, "gone": -1, "came": 1})
        self.assertEqual(picture.named["shrank"].figures, "20.0 us -> 15.0 us, -5.00 us, -25.0%")
        self.assertAlmostEqual(picture.share("gone"), 0.1, delta=0.002)

    def test_runs_are_averaged(self):
        one = self.write_events([span("a", 0, 10)], "one.json")
        self.passtrace("import", one, "-o", "old.db")
        self.passtrace("import", self.write_events([span("a", 0, 30)]), "-o", "old.db", "--append")
        picture = self.draw(one, "--base", "old.db")
        self.assertIn("20.0 us -> 10.0 us", picture.named["a"].figures)
        self.assertIn("2 old and 1 new runs", picture.notes)

    def test_a_base_is_checked_and_kept(self):
        new, old = self.record("a.passtrace", RECURSION), self.write_hostile()
        for to, options, complaint in [
            ("svg", ["-o", old, "--replace"], "is one of the inputs"),
            ("svg", ["-o", "x", "--value", "alloc"], f"--base {old}: "),
            ("folded", ["-o", "x"], "--base needs"),
        ]:
            self.assertIn(complaint, self.export(new, to, "--base", old, *options, status=2).stderr)
        self.assertFalse((self.tmp / "x").exists())

    def test_any_bytes_stay_text(self):
        plain = ["]]>", "</title><script>", "&lt;", "naïve 名前", "<!--"]
        source = self.write_events([span(name, 10 * at, 9) for at, name
                                    in enumerate([*plain, *HOSTILE, "\uffff", "BAD"])], "<&>.json")
        path = self.tmp / source
        path.write_bytes(path.read_bytes().replace(b"BAD", b"\xff\xc0"))
        picture = self.draw(source)
        self.assertLessEqual({*plain, r"\x1b[31mred", r"\uffff"}, set(picture.named))
        self.assertEqual({each.tag[len(SVG):] for each in picture.root.iter()},
                         {"svg", "title", "style", "rect", "text", "tspan", "g"})
        self.assertIn(source, picture.notes)

    def test_size_is_bounded_and_the_rest_is_counted(self):
        wide = [span(f"{at}:{depth}" + "&" * 300, 10 * at, 9 - depth)
                for at in range(500) for depth in range(6)]
        picture = self.draw(self.write_events(wide))
        shown = sum(":" in box.name for box in picture.boxes)
        self.assertIn(f"{len(wide) - shown:,} narrow frames", picture.notes)
        self.assertLess(picture.size, 2_000_000)
        deep = self.draw(self.write_events([span("f", at, 1000 - 2 * at) for at in range(200)]))
        self.assertIn("80 frames past depth 120", deep.notes)
        self.assertLess(int(deep.root.get("height")), 2500)
