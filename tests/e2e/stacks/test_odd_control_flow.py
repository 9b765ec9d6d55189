"""Stacks that come and go, and calls that never return. The answers follow from the sources."""

import itertools
import platform
import shutil
import unittest

from test_allocating_code import Case

# Each case runs a task on a large stack, and then on a small one in the same place that ends at an
# unreadable page. The switch has no unwind rules of its own, so a walk tries to read that page.
STACKS = r"""
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
enum { PAGE = 4096, LARGE = 32 * PAGE, SMALL = 16 * PAGE, RW = PROT_READ | PROT_WRITE };
void call_on(void (*task)(void), char *top);
__asm__(".text; call_on: .cfi_startproc; push %rbx; .cfi_adjust_cfa_offset 8; mov %rsp, %rbx;"
        "mov %rsi, %rsp; call *%rdi; mov %rbx, %rsp; pop %rbx; ret; .cfi_endproc");
static void task(void) { free(malloc(44)); }
static void deep(void) { volatile char room[LARGE - SMALL + 2 * PAGE]; room[0] = 0; task(); }
static char *map(size_t size) { return mmap(0, size, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); }
static void protect(char *at) { mprotect(at, PAGE, PROT_NONE); }
static void unmap(char *at) { munmap(at, PAGE); }
static void shrink(char *stack, void (*spoil)(char *)) {
    call_on(deep, stack + LARGE);
    spoil(stack + SMALL);
    call_on(task, stack + SMALL);
    mprotect(stack + SMALL, PAGE, RW);
}
static void unmapped(void) { shrink(map(LARGE), unmap); }
static void from_malloc(void) { shrink(aligned_alloc(PAGE, LARGE), protect); }
static void cut_from_own(void) { _Alignas(PAGE) char stack[LARGE]; shrink(stack, protect); }
static void *run(void *what) { ((void (*)(void))what)(); return 0; }
static void in_thread(void (*what)(void), char *stack) {
    pthread_t thread;
    pthread_attr_t wishes;
    pthread_attr_init(&wishes);
    if (stack) pthread_attr_setstack(&wishes, stack, LARGE);
    pthread_create(&thread, &wishes, run, what);
    pthread_join(thread, 0);
}
static void cut_from_thread(void) { in_thread(cut_from_own, 0); }
static void then_small(char *stack) { unmap(stack + SMALL); call_on(task, stack + SMALL); }
static char *reused;
static void reuse(void) { then_small(reused); }
static void after_thread(void) { in_thread(deep, reused = map(LARGE)); in_thread(reuse, 0); }
static void after_context(void) {
    ucontext_t back, there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = map(LARGE), .ss_size = LARGE};
    there.uc_link = &back;
    makecontext(&there, deep, 0);
    swapcontext(&back, &there);
    then_small(there.uc_stack.ss_sp);
}
static void handle(int number) { deep(); }
static void after_signal(void) {
    const stack_t stack = {.ss_sp = map(LARGE), .ss_size = LARGE};
    sigaltstack(&stack, 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, 0);
    raise(SIGUSR1);
    then_small(stack.ss_sp);
}
int main(void) { free(malloc(55)); CASE(); free(malloc(55)); }
"""

# `after` has the largest frame, so the stack pointer alone would put it beneath the others.
ESCAPES = """
#include <setjmp.h>
static jmp_buf out;
static volatile int zero;
extern "C" {
KEPT static void inner() { if (!zero) ESCAPE; }
KEPT static void outer() { inner(); }
KEPT static void after() { volatile char room[999]; room[zero] = 0; }
static inline __attribute__((always_inline)) void inlined() { after(); }
__attribute__((noinline)) static void again(int more) {
    if (more == 2) { TRY again(1); CATCH; after(); } else if (more) again(0); else inner();
}
}
int main() {
    for (volatile int i = 0; i < 3; i = i + 1) { TRY outer(); CATCH; inlined(); }
    void (*volatile const each[])() = {inner, after};
    for (volatile int i = 0; i < 2; i = i + 1) { TRY each[i](); CATCH; }
    again(2);
    after();
}
"""
THROW = ["-DESCAPE=throw 1", "-DTRY=try {", "-DCATCH=} catch (int) {}"]
JUMP = ["-DESCAPE=longjmp(out, 1)", "-DTRY=if (!setjmp(out))", "-DCATCH="]
CALLS = {("main", "outer"): 3, ("outer", "inner"): 3, ("main", "inlined"): 3,
         ("inlined", "after"): 3, ("main", "inner"): 1, ("main", "after"): 2, ("main", "again"): 1,
         ("again", "again"): 2, ("again", "inner"): 1, ("again", "after"): 1}


class Stacks(Case):
    @unittest.skipUnless(platform.machine() == "x86_64", "the switch is written for x86-64")
    def test_a_stack_in_the_place_of_a_larger_one(self):
        for case in ("unmapped", "from_malloc", "cut_from_own", "cut_from_thread", "after_thread",
                     "after_context", "after_signal"):
            with self.subTest(case):
                self.build(STACKS, "-fno-builtin", "-fomit-frame-pointer", f"-DCASE={case}")
                shutil.rmtree(self.tmp / "t", ignore_errors=True)
                self.record()
                found = self.self_bytes()
                self.assertEqual((found["main"], found["task"]), (110, 88))


class Escapes(Case):
    def check(self, compiler):
        for level, way in itertools.product(("-O0", "-O2"), (THROW, JUMP)):
            # See docs/allocations.md for what clang cannot show.
            kept = "__attribute__((noinline))" if (compiler, way) == ("clang++", THROW) else ""
            with self.subTest(level=level, way=way[0]):
                self.build(ESCAPES, "-finstrument-functions", "-D_FORTIFY_SOURCE=2", level, *way,
                           f"-DKEPT={kept}", compiler=compiler, file="main.cc")
                shutil.rmtree(self.tmp / "t", ignore_errors=True)
                self.record(alloc="off")
                rows = self.rows("t", """SELECT parent.name AS caller, child.name, sum(child.calls)
                    FROM call_tree child JOIN call_tree parent ON parent.id = child.parent_id
                    WHERE parent.depth > 0 GROUP BY 1, 2""")
                self.assertEqual({(caller.split("(")[0], name.split("(")[0]): calls
                                  for caller, name, calls in rows}, CALLS)

    def test_gcc(self):
        self.check("g++")

    @unittest.skipUnless(shutil.which("clang++"), "needs clang")
    def test_clang(self):
        self.check("clang++")
