"""docs/instrument/guide.md: its C blocks make a program, and its commands print what it says."""

import os
import re

import harness

GUIDE = (harness.ROOT / "docs/instrument/guide.md").read_text()


def blocks(language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```$", GUIDE, re.M | re.S))


class Guide(harness.TestCase):
    @harness.skip_if_sanitized("the guide's command links no sanitizer")
    def test_commands_print_what_the_guide_says(self):
        (self.tmp / "toy.c").write_text(blocks("c"))
        library = harness.BUILD / "lib"
        (self.tmp / "passtrace.pc").write_text(
            "Name: passtrace\nDescription: as built\nVersion: 0\n"
            f"Cflags: -I{harness.ROOT}/writer -Wall -Wextra -Werror\n"
            f"Libs: -L{library} -Wl,-rpath,{library} -lpasstrace\n")
        settings = {"PKG_CONFIG_PATH": self.tmp,
                    "PATH": f"{harness.PASSTRACE.parent}:{os.environ['PATH']}"}
        steps = re.split(r"^\$ ", blocks("console"), flags=re.M)[1:]
        self.assertGreater(len(steps), 3)
        for step in steps:
            command, _, expected = step.partition("\n")
            result = self.run_command("sh", "-c", command, env=settings)
            self.assertEqual((result.stdout, result.stderr), (expected, ""), command)
