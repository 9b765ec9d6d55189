"""Completion for bash and zsh."""

import re

import harness
from tmux import PROMPT, Terminal

SCRIPT = harness.ROOT / "scripts/bash-completion"


class Completion(harness.TestCase):
    def offers(self, *words, program=harness.PASSTRACE):
        """What is offered for the last word; "FILES" stands for bash's own file names."""
        return self.run_command(
            "bash", "-c", 'source "$0"; files=FILES; compopt() { files=; }; COMP_WORDS=("$@");'
            ' COMP_CWORD=$(($# - 1)); _passtrace "$1" "${!#}"; echo ${COMPREPLY[*]:-$files}',
            SCRIPT, program, *words).stdout.split()

    def test_every_command_and_its_options(self):
        # The complaint about a wrong command is a list that the script does not read.
        complaint = self.passtrace("wrong", status=2).stderr
        commands = complaint.split("Commands:")[1].splitlines()[0].split()
        self.assertEqual(self.offers(""), commands)
        for command in commands:
            options = self.passtrace(command, "--help").stdout.split("\nOptions:\n")[1]
            self.assertEqual(self.offers(command, "-"),
                             re.findall(r"^.{6}(--\S+)", options, re.M), command)

    def test_values_and_operands(self):
        for words, expected in [
            (["--v"], ["--version"]),
            (["help", "sy"], ["symbolize"]),
            (["top", "t", "--format", ""], ["table", "csv", "json", "markdown"]),
            (["top", "-f", "=", "j"], ["json"]),
            (["top", "--limit", ""], []),
            (["diff", "--on", "lea"], ["leaked", "leaks"]),
            (["export", "--value", "w"], ["wait"]),
            (["diff", "--on", "total,leaks,lea"], ["total,leaks,leaked"]),
            (["compare", "--on", "cpu,self-w"], ["cpu,self-wait"]),
            (["export", "--to", "s"], ["svg"]),
            (["export", "--base", ""], ["FILES"]),
            (["top", "--process", ""], []),
            (["ctl", "t", "s"], ["status", "snapshot", "set"]),
            (["ctl", "t", "pause", ""], []),
            (["ctl", "t", "set", "cpu", "=", "off", "a"], ["alloc="]),
            (["ctl", "t", "set", "cpu", "=", ""], []),
            (["top", "--limit", "3", ""], ["FILES"]),
            (["top", "--", "-"], ["FILES"]),
            (["import", "-o", ""], ["FILES"]),
            (["sql", "lea"], ["FILES"]),
            (["sql", "-f", "csv", "t", "lea"], ["leak_functions", "leaks"]),
            (["record", "-o", "t", "--alloc", "s"], ["sampled", "stacks"]),
            (["record", "ls", "--a"], ["FILES"]),
            (["wrong", "-"], ["FILES"]),
        ]:
            with self.subTest(words):
                self.assertEqual(self.offers(*words), expected)
        self.assertIn("mkdir", self.offers("record", "-o", "t", "--", "mkdi"))
        self.assertEqual(self.offers("--he", program=f"{harness.PASSTRACE}-tui"), ["--help"])

    def test_every_input_format(self):
        complaint = self.passtrace("top", "--input-format", "wrong", SCRIPT, status=2).stderr
        offers = self.offers("top", "--input-format", "")
        self.assertIn("ninja", offers)
        self.assertIn(f"one of {', '.join(offers)}, not", complaint)

    def test_in_zsh(self):
        (self.tmp / "my trace").touch()
        (self.tmp / "output").mkdir()
        (self.tmp / "outlier").touch()
        (self.tmp / ".zshrc").write_text(
            f"path=('{harness.PASSTRACE.parent}' $path) fpath=($PWD $fpath) PS1='zsh> '\n"
            "bindkey -e; autoload compinit; compinit -u -D\n")
        (self.tmp / "_passtrace").symlink_to(SCRIPT.with_name("zsh-completion"))
        terminal = Terminal(self)
        terminal.run("env", f"ZDOTDIR={self.tmp}", "zsh", "-d")
        terminal.expect("zsh>")
        for typed, completed in [
            (" sq\t--form\tm\tmy\tgc_\t", r" sql --format=markdown my\ trace gc_pauses"),
            (" reco\tr\t-o out\t", " record -o output/"),
            (" record --alloc sa\t-- passtrace exp\t",
             " record --alloc sampled -- passtrace export"),
            (" top -b a\tk -s self-w\t--input-f\tni\t",
             " top -b arg:k -s self-wait --input-format=ninja"),
            (" diff --on leaks,lea\t", " diff --on leaks,leaked"),
            (" export --to s\t--base my\t", r" export --to svg --base my\ trace"),
            (" ctl my\tse\tal\toff w\t", r" ctl my\ trace set alloc=off waits="),
            ("-tui --fol\t", "-tui --follow"),
        ]:
            terminal.type(f"passtrace{typed}")
            terminal.expect(f"zsh> passtrace{completed}")
            terminal.press("C-u")

    def test_in_a_real_shell(self):
        (self.tmp / "my trace").touch()
        (self.tmp / "output").mkdir()
        (self.tmp / "outlier").touch()
        terminal = Terminal(self)
        terminal.run("source", SCRIPT, before=f"PATH='{harness.PASSTRACE.parent}':$PATH;",
                     after="; echo $((6 * 7))")
        terminal.expect(f"42\n{PROMPT}")
        for typed, completed in [
            ("sq\t--form\t\b=\tc\tmy\tgc_\t", r"sql --format=csv my\ trace gc_pauses"),
            ("reco\tr\t-o out\t", "record -o output/"),
        ]:
            terminal.type(f"passtrace {typed}")
            terminal.expect(f"{PROMPT} passtrace {completed}")
            terminal.press("C-u")
