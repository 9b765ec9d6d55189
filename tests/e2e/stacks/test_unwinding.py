"""The preload library's stacks against libgcc's, read by the plain decoder."""

import harness
import plain_decoder as plain
from plain_blocks import stacks_of


class Unwinding(harness.TestCase):
    def test_every_stack_is_what_backtrace_finds(self):
        lines = self.run_command(harness.program("plain/odd_stacks"), env={
            "LD_PRELOAD": harness.PRELOAD, "PASSTRACE_FILE": "t", "PASSTRACE_ALLOC": "stacks",
            "PASSTRACE_ON_FULL": "block"}).stdout.splitlines()
        recording = plain.decode(self.tmp / "t")
        self.assertEqual(recording.problems, [])
        stacks = stacks_of(recording.facts, plain.Column)
        found = {event.size: stacks[event.stack] for thread in recording.threads.values()
                 for event in thread.events if event.op == plain.ALLOCATE}

        cut = 0
        for size, *addresses in map(str.split, lines):
            expected = [int(address, 16) for address in addresses]
            # Ours starts in the allocating function, and leaves out the library's own frames.
            ours = found[int(size)][1:]
            if ours[-1] == 0:
                self.assertGreater(len(expected), 500)
                self.assertEqual(ours[:-1], expected[:63])
                cut += 1
            else:
                self.assertIn(ours, (expected, expected[:-3] + expected[-2:]))
        self.assertGreater(len(lines), 1200)
        self.assertGreater(cut, 0)
