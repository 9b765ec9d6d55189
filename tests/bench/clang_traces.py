"""Distinct traces of clang, as from a large build. Copies of one would flatter every cache.

Each source has types and functions of its own, and gives them to templates of the C++ library or
GoogleTest. The compiles are short, so a fine granularity gives the traces the usual size."""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import BUILD, run

CACHE = BUILD / "clang-traces"
GOOGLETEST = "/usr/src/googletest/googletest/include"
GRANULARITY_US = 28
MODULES = 40

# How often it is picked, a header, and statements that use it on a Record `r`.
USES = [
    (30, "utility", "auto p = std::make_pair(r, n); auto q = p; std::swap(p, q); n += q.second;"),
    (20, "optional", "std::optional<Record> o; if (n) o = r; n += o.value_or(r).key;"),
    (20, "vector", "std::vector<Record> v; v.push_back(r); n += v.back().key;"),
    (15, "list", "std::list<Record> l{r}; l.push_front(r); n += l.back().key;"),
    (15, "forward_list", "std::forward_list<Record> f(n, r); f.reverse(); n += f.front().key;"),
    (15, "array", "std::array<Record, 8> a; a.fill(r); n += a[n & 7].key;"),
    (10, "tuple", "auto t = std::make_tuple(r, n); n += std::get<0>(t).key;"),
    (10, "atomic", "static std::atomic<Record *> s; s.store(&r); n += s.load()->key;"),
    (6, "set", "std::set<Record> e; e.insert(r); n += e.count(r);"),
    (4, "map", "std::map<int, Record> m; m[n] = r; n += m.size();"),
    (4, "algorithm", "Record b[9] = {r}; n += std::max_element(b, b + n)->key;"),
    (2, "string", "n += std::to_string(r.key).size();"),
    (2, "memory", "n += std::make_shared<Record>(r)->key;"),
    (1, "gtest/gtest.h", "EXPECT_EQ(r.key, n);"),
]


def wrapper_of(header: str) -> str:
    return f"my_{Path(header).stem}.h"


def source_of(number: int) -> str:
    chance = random.Random(number)
    uses = chance.choices(USES, [use[0] for use in USES], k=2)
    includes = "".join(f'#include "module{number % MODULES}/{wrapper_of(header)}"\n'
                       for _, header, _ in uses)
    blocks = " ".join(f"{{ {statements} }}" for _, _, statements in uses)
    c_header = chance.choice(["cstdio", "cstdlib", "cstring", "ctime", "cstdint", "cerrno"])
    return f"""#include <{c_header}>
{includes}namespace module{number % MODULES} {{
struct Record{number} {{
    int key;
    char bytes[{chance.randrange(1, 64)}];
    bool operator<(const Record{number} &other) const {{ return key < other.key; }}
}};
using Record = Record{number};
int work{number}(Record &r, int n) {{ {blocks} return n; }}
}}
"""


def write_headers() -> None:
    for module in range(MODULES):
        folder = CACHE / f"sources/module{module}"
        folder.mkdir(parents=True, exist_ok=True)
        for _, header, _ in USES:
            (folder / wrapper_of(header)).write_text(f"#include <{header}>\n")


def compile_one(number: int, trace: Path) -> None:
    source = CACHE / f"sources/unit{number}.cpp"
    source.write_text(source_of(number))
    output = source.with_suffix(".o")
    run(["clang++", "-std=c++17", f"-O{number % 2}", f"-I{GOOGLETEST}", "-c", source, "-o", output,
         "-ftime-trace", f"-ftime-trace-granularity={GRANULARITY_US}"], {"CCACHE_DISABLE": 1})
    output.unlink()
    source.with_suffix(".json").rename(trace)


def made(count: int) -> list[Path]:
    """The traces, which are all in one folder. Those that an earlier call made are kept."""
    traces = [CACHE / f"traces/unit{number}.json" for number in range(count)]
    traces[0].parent.mkdir(parents=True, exist_ok=True)
    write_headers()
    missing = [number for number, trace in enumerate(traces) if not trace.exists()]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda number: compile_one(number, traces[number]), missing))
    return traces
