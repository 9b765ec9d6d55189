"""Runs the commands of docs/services/guide.md, and looks for the stall of examples/shop.c."""

import re
import shlex

import harness
from guides import commands_of, line_of
from servers import free_port


@harness.skip_if_sanitized()
class Guide(harness.TestCase):
    def follow(self):
        """What each command printed."""
        (self.tmp / "build").symlink_to(harness.BUILD)
        port, said = str(free_port()), {}
        for command in commands_of("docs/services/guide.md")[1:]:
            words = [{"passtrace": harness.PASSTRACE}.get(word, word.replace("8080", port))
                     for word in shlex.split(command)]
            if words[-1] == "&":
                server = self.start(*words[:-1])
                self.assertIn("listening", server.stdout.readline())
            elif words[0] == "kill":
                server.terminate()
                self.finish(server, status=None)
            else:
                words = [next(self.tmp.glob(word)) if "*" in str(word) else word for word in words]
                said[re.sub(r"t/shop\S+", "SNAPSHOT", command)] = self.run_command(*words).stdout
        return said

    def test_it_leads_to_the_request_its_arguments_the_lock_and_its_holder(self):
        said = self.follow()
        self.assertRegex(said["passtrace report SNAPSHOT"], r"\Atrigger +request .* over 50")
        lock = line_of("examples/shop.c", "archived_orders +=") - 1
        reason = re.search(r"\(id (\d+)\)", said["passtrace report SNAPSHOT"])[1]
        self.assertIn(f" request id={reason} ", said["passtrace sql SNAPSHOT why_slow"])
        self.assertIn(said["passtrace sql SNAPSHOT why_slow"], said["passtrace report SNAPSHOT"])
        why = said["passtrace sql SNAPSHOT why_slow"]
        if "holds that lock" not in why:  # a crowded machine held up some other request first
            why = self.passtrace("sql", "t", "why_slow").stdout
        self.assertRegex(
            why,
            r"(?s)\A[^\n]*\n[^\n]* request id=\d+ path=/cart order=\d+000\n.* worker +place_order\n"
            r".*waits in pthread_mutex_lock, from work > answer > place_order > "
            rf"hand_over_journal \(shop.c:{lock}\)\n"
            r"[^\n]* archiver +holds that lock, in archive > pack_journal")
        self.assertRegex(said["passtrace sql t latency"], r"request +5,?0\d\d ")
        self.assertRegex(said["passtrace top t --by arg:path"], r" 5,000 .*request.*/cart")
        self.assertRegex(said["passtrace top t --by wait --in place_order"],
                         r" 5 .*pthread_mutex_lock +hand_over_journal")
