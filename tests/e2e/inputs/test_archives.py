"""Inputs in archives and compressed files. Each must give what the unpacked files give."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import signal
import subprocess
import tarfile
import zipfile

import harness
from plain_encoder import raw_frame, zeros_frame

STORED = harness.ROOT / "tests/stored/v1"
PROFILE = b'[{"ph":"X","name":"parse","pid":1,"tid":1,"ts":0,"dur":7}]'
COMPRESSORS = {"gz": gzip.compress, "zst": raw_frame,
               "xz": lambda data: lzma.compress(data, preset=0),
               "bz2": lambda data: bz2.compress(data, 1)}
ANSWER = """SELECT (SELECT count(*) FROM run) runs, (SELECT count(*) FROM span) spans,
    (SELECT sum(dur) FROM span) dur, (SELECT count(*) FROM input) inputs,
    (SELECT count(*) FROM diagnostic) diagnostics,
    (SELECT group_concat(function) FROM frame) functions"""


def tar_of(*members):
    """Each is a name and bytes, or a name, a type and a link's target."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data, *target in members:
            info = tarfile.TarInfo(name)
            if target:
                info.type, info.linkname, data = data, target[0], b""
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def zip_of(*members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return packed.getvalue()


def files_of(directory):
    return [(str(path.relative_to(directory)), path.read_bytes())
            for path in sorted(directory.rglob("*")) if path.is_file()]


class ArchiveCase(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.scratch = self.tmp / "scratch"
        self.scratch.mkdir()

    def passtrace(self, *arguments, **options):
        result = super().passtrace(*arguments, env={"TMPDIR": str(self.scratch)}, **options)
        self.assertEqual(os.listdir(self.scratch), [])
        self.assertNotIn("passtrace-unpacked", result.stdout + result.stderr)
        return result

    def write(self, name, data):
        (self.tmp / name).parent.mkdir(parents=True, exist_ok=True)
        (self.tmp / name).write_bytes(data)
        return name


class Reading(ArchiveCase):
    def test_runs_stay_runs(self):
        members = files_of(STORED / "profile")
        expected = self.rows(STORED / "profile", ANSWER)
        self.assertEqual(expected[0][0], 2)
        tar = tar_of(*members)
        for data in (tar, zip_of(*members), gzip.compress(tar), COMPRESSORS["xz"](tar),
                     zip_of(("artifact.tgz", gzip.compress(tar)))):
            self.assertEqual(self.rows(self.write("sent", data), ANSWER), expected)

    def test_a_trace_keeps_its_parts_ring_and_names(self):
        killed = [item for item in files_of(STORED) if item[0].startswith("killed")]
        for name, members in ("recorder", files_of(STORED / "recorder")), ("killed", killed):
            [trace] = [member for member, _ in members if member.endswith(".passtrace")]
            for member, data in members:
                self.write(f"{name}/plain/{member}", data)
                self.write(f"{name}/each/{member}.gz", gzip.compress(data))
                for folder, packs in ("trace", member == trace), ("rest", member != trace):
                    if packs and (folder == "trace" or member != "passtrace.symbols"):
                        self.write(f"{name}/{folder}/{member}.gz", gzip.compress(data))
                    else:
                        self.write(f"{name}/{folder}/{member}", data)
            self.write(f"{name}/found/all.zip", zip_of(*members))
            expected = self.rows(f"{name}/plain", ANSWER)
            for source in "each", f"each/{trace}.gz", "trace", "rest", "found":
                self.assertEqual(self.rows(f"{name}/{source}", ANSWER), expected, source)

    def test_a_database_and_a_profile_in_each_compression(self):
        database = (STORED / "stopped.db").read_bytes()
        expected = self.rows(STORED / "stopped.db", ANSWER)
        for data in gzip.compress(database), zip_of(("a.db", database), ("README", b"Hello")):
            self.assertEqual(self.rows(self.write("sent", data), ANSWER), expected)
        for suffix, compress in COMPRESSORS.items():
            for data in PROFILE, tar_of(("a.json", PROFILE)):
                self.assertEqual(self.rows(self.write(f"a.{suffix}", compress(data)),
                                           "SELECT name, dur FROM span"), [("parse", 7000)])

    def test_members_are_named_and_litter_is_not(self):
        self.write("a.zip", zip_of(("é/a.json", PROFILE), ("é/b.json", PROFILE),
                                   ("__MACOSX/é/._a.json", b"\0\5\26\7"),
                                   ("é/._t.passtrace", b"\0")))
        self.assertEqual(self.rows("a.zip", "SELECT path FROM input UNION ALL"
                                            " SELECT message FROM diagnostic"),
                         [("a.zip/é/a.json",), ("a.zip/é/b.json",)])
        self.write("b.tar", tar_of(("a.json", PROFILE), ("t.passtrace", b"words" * 99),
                                   ("sub/latest", tarfile.SYMTYPE, "../a.json")))
        self.assertIn("b.tar/t.passtrace: ", self.passtrace("report", "b.tar").stderr)

    def test_check_reads_a_pipe(self):
        self.write("sent", gzip.compress(tar_of(*files_of(STORED / "recorder"))))
        with subprocess.Popen(["cat", self.tmp / "sent"], stdout=subprocess.PIPE) as cat:
            self.assertRegex(self.passtrace("check", "-", stdin=cat.stdout).stdout,
                             r"^standard input/program-\d+.passtrace: ok")

    def test_a_copy_beside_its_archive_counts_once(self):
        self.write("d/a.json", PROFILE)
        self.write("d/a.zip", zip_of(("a.json", PROFILE), ("b.json", PROFILE.replace(b"7", b"8"))))
        self.write("d/bad.zip", zip_of(("../c.json", PROFILE)))
        self.write("d/lib.jar", zip_of(("c.json", PROFILE.replace(b"7", b"9"))))
        self.assertEqual(self.rows("d", "SELECT dur FROM span ORDER BY 1"), [(7000,), (8000,)])
        said = self.passtrace("report", "d").stderr
        self.assertIn("d/a.zip/a.json: the same profile as d/a.json", said)
        self.assertIn("d/bad.zip: refused", said)

    def test_a_copy_counts_once_inside_an_archive_too(self):
        self.write("a.zip", zip_of(("a.json", PROFILE), ("all.tar", tar_of(("a.json", PROFILE)))))
        self.assertEqual(self.rows("a.zip", "SELECT dur FROM span"), [(7000,)])

    def test_a_compressed_copy_counts_once_unless_it_differs(self):
        for name, data in (("a.json", PROFILE), ("a.json.gz", gzip.compress(PROFILE)),
                           ("a.json.zst", raw_frame(PROFILE)),
                           ("b.json", PROFILE.replace(b"7", b"8")),
                           ("b.json.gz", gzip.compress(PROFILE.replace(b"7", b"9")))):
            self.write(f"d/{name}", data)
        self.assertEqual(self.rows("d", "SELECT dur FROM span ORDER BY 1"),
                         [(7000,), (8000,), (9000,)])
        self.assertIn("d/a.json.gz: the same profile as d/a.json",
                      self.passtrace("top", "d").stderr)

    def test_a_database_is_found_in_an_inner_archive(self):
        database = STORED / "stopped.db"
        self.write("a.zip", zip_of(("README", b"hello"),
                                   ("t.db.gz", gzip.compress(database.read_bytes(), 1))))
        self.assertEqual(self.rows("a.zip", ANSWER), self.rows(database, ANSWER))

    def test_a_kill_leaves_no_scratch_space(self):
        self.write("a.zip", zip_of(("a.json", PROFILE)))
        waiting = self.start(harness.PASSTRACE, "diff", "a.zip", "-", stdin=subprocess.PIPE,
                             env={"TMPDIR": str(self.scratch)})
        harness.wait_for(lambda: any("a.json" in names for _, _, names in os.walk(self.scratch)))
        os.killpg(waiting.pid, signal.SIGKILL)
        harness.wait_for(lambda: not os.listdir(self.scratch))


class Refusals(ArchiveCase):
    def assert_refused(self, data, cause):
        self.write("sent", data)
        [line] = self.passtrace("import", "sent", "-o", "out.db", status=2).stderr.splitlines()
        self.assertRegex(line, f"^passtrace: sent.*{cause}")
        self.assertEqual(sorted(os.listdir(self.tmp)), ["scratch", "sent"])

    def test_paths_that_lead_outside(self):
        outside = str(self.tmp / "outside")
        for member in [("../../../outside", b"x"), (outside, b"x"),
                       ("link", tarfile.SYMTYPE, outside), ("a/link", tarfile.SYMTYPE, "../../b"),
                       ("link", tarfile.LNKTYPE, "../../../sent")]:
            self.assert_refused(gzip.compress(tar_of(("a.json", PROFILE), member)), "outside the")
        self.assert_refused(zip_of(("a/../../outside", b"x")), "outside the archive")
        self.assert_refused(tar_of(("null", tarfile.CHRTYPE, "")), "null is a device")

    def test_expansion_without_bound(self):
        header = tarfile.TarInfo("zeros")
        header.size = 1 << 40
        zeros = zeros_frame(1 << 20) * 4096
        self.assert_refused(raw_frame(header.tobuf()) + zeros, "250 times its size")
        self.assert_refused(raw_frame(PROFILE[:-1] + b",") + zeros, "250 times its size")
        self.assert_refused(gzip.compress(tarfile.TarInfo("._a").tobuf() * 1001) * 100,
                            "more than 100000 members")
        nested = zip_of(("a.json", PROFILE))
        for _ in range(4):
            nested = zip_of(("inner.zip", nested))
        self.assert_refused(nested, "nested more than 4 deep")

    def test_damage_is_named(self):
        members = [("a.json", PROFILE), ("b.json", PROFILE * 500)]
        tar = tar_of(*members)
        for data in (tar[:1024], tar[:2000], zip_of(*members)[:-30], gzip.compress(tar)[:-20],
                     COMPRESSORS["xz"](tar)[:-40]):
            self.assert_refused(data, "cut short")
        self.assert_refused(gzip.compress(tar)[:-8] + bytes(8), "gzip data is damaged")
        locked = bytearray(zip_of(members[0]))
        locked[6] |= 1
        locked[locked.index(b"PK\1\2") + 8] |= 1
        self.assert_refused(locked, "a.json is encrypted")
        self.assert_refused(tar_of(("a.c", b"int a;"), ("b.c", b"")), "no traces in this archive")

    def test_nothing_packed_is_changed(self):
        shutil.copy(STORED / "stopped.passtrace", self.tmp / "t")
        self.write("t.gz", gzip.compress((self.tmp / "t").read_bytes()))
        self.write("db.gz", gzip.compress((STORED / "stopped.db").read_bytes()))
        for command in (["recover", "t.gz"], ["symbolize", "t.gz"],
                        ["import", "--append", "t", "-o", "db.gz"]):
            self.assertIn(".gz: an archive or a compressed file is never changed",
                          self.passtrace(*command, status=2).stderr)
