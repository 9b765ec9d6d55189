"""A user's CMake project around examples/hello.c, outside the checkout."""

import shutil

from harness import ROOT

PROJECT = """\
cmake_minimum_required(VERSION 3.13)
project(hello C)
find_package(passtrace 0.1 REQUIRED)
find_package(passtrace REQUIRED) # as a subproject would
add_executable(shared hello.c)
target_link_libraries(shared PRIVATE passtrace::passtrace)
add_executable(static hello.c)
target_link_libraries(static PRIVATE passtrace::static)
add_custom_target(record
  COMMAND passtrace::command record -o shared-trace -- $<TARGET_FILE:shared>
  COMMAND passtrace::command record -o static-trace -- $<TARGET_FILE:static>
  VERBATIM)
"""


def build_and_record(test, *options):
    project = test.tmp / "project"
    project.mkdir()
    (project / "CMakeLists.txt").write_text(PROJECT)
    shutil.copy(ROOT / "examples/hello.c", project)
    test.run_command("cmake", "-S", project, "-B", "out", *options)
    test.run_command("cmake", "--build", "out", "--target", "record")
    for kind in ("shared", "static"):
        test.assertEqual(test.rows(f"out/{kind}-trace", "SELECT calls, alloc_bytes FROM summary"
                                   " WHERE name = 'format'"), [(100000, 1600000)])
        needed = test.run_command("readelf", "--dynamic", f"out/{kind}").stdout
        test.assertEqual("[libpasstrace.so.1]" in needed, kind == "shared")
