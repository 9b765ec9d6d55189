#!/bin/sh
# Prints each test's result, from the parts of CPython's own suite that lean most on the system.
python3 -m test -j2 --junit-xml results.xml test_os test_posix test_subprocess test_threading \
    test_signal test_mmap test_fork1 test_resource test_fcntl >log 2>&1
grep 'Tests result' log
python3 -c '
from xml.etree import ElementTree
for case in sorted(ElementTree.parse("results.xml").iter("testcase"), key=lambda c: c.get("name", "")):
    print(case.get("name"), *(part.tag for part in case if not part.tag.startswith("system")))'
