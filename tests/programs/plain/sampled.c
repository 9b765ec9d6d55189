/* Work whose CPU time the program measures itself, and situations in which a sample could do harm.
 * It prints a line of "FUNCTION NANOSECONDS" for each measurement, and exits with 0 if it saw
 * nothing wrong. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition))
#define OWN_FRAME __attribute__((noinline, used)) static

static const int64_t ms = 1000000;
static char *self;
static volatile sig_atomic_t handled;

static void fail(const char *what)
{
    fprintf(stderr, "not so: %s\n", what);
    exit(1);
}

static int64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * ms + time.tv_nsec;
}

static int64_t cpu(void)
{
    return now(CLOCK_THREAD_CPUTIME_ID);
}

static inline __attribute__((always_inline)) void count_to(int limit)
{
    for (volatile int i = 0; i < limit; i++)
        continue;
}

#define FOR_CPU_MS(length) for (const int64_t end = cpu() + (length)*ms; cpu() < end;)
#define MEASURED(name, work)                                 \
    OWN_FRAME void name(int64_t length)                      \
    {                                                        \
        const int64_t start = cpu();                         \
        FOR_CPU_MS(length)(work);                            \
        printf(#name " %lld\n", (long long)(cpu() - start)); \
    }

static void fill_pages(void)
{
    const size_t size = 4 << 20;
    munmap(mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0), size);
}

static void churn(void)
{
    for (size_t i = 0; i < 1000; i++) {
        void *volatile block = malloc(16 + i);
        free(block);
    }
}

/* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): its signal is raised, not sent. */
MEASURED(first, count_to(4000001))
MEASURED(second, count_to(4000002))
MEASURED(masked, count_to(4000003))
MEASURED(in_child, count_to(4000004))
MEASURED(in_kernel, fill_pages())
MEASURED(allocating, churn())

OWN_FRAME void burn(int64_t length)
{
    FOR_CPU_MS(length) count_to(100000);
}

static void *run_masked(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    masked(300);
    return unused;
}

static void await_child(pid_t child)
{
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void work(void)
{
    const pid_t child = fork();
    if (child == 0) {
        in_child(300);
        exit(0);
    }
    pthread_t thread;
    pthread_create(&thread, NULL, run_masked, NULL);
    first(300);
    in_kernel(400);
    second(400);
    pthread_join(thread, NULL);
    await_child(child);
}

static void kill_for(unsigned number)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, code}) == 0);
}

static void without_perf(void)
{
    kill_for(SYS_perf_event_open);
    execl(self, self, "work", NULL);
}

static void without_timers(void)
{
    burn(30);
    kill_for(SYS_timer_create);
    burn(30);
    execl(self, self, "short", NULL);
}

static void brief(void)
{
    burn(20);
}

static void allocations(void)
{
    first(300);
    allocating(300);
}

static void killed(void)
{
    first(300);
    fflush(stdout);
    raise(SIGKILL);
}

static void forks(void)
{
    CHECK(mmap(NULL, 256 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) !=
          MAP_FAILED);
    for (int i = 0; i < 10; i++) {
        burn(2);
        const pid_t child = fork();
        if (child == 0)
            _exit(0);
        await_child(child);
    }
}

static void calls(void)
{
    FOR_CPU_MS(200)
    {
        count_to(1000);
        CHECK(ppoll(NULL, 0, &(struct timespec){.tv_nsec = 1000}, NULL) == 0);
    }
    CHECK(open("/dev/null", O_RDONLY) == 3);
}

static void count_signal(int number)
{
    (void)number;
    handled++;
}

static void signals(void)
{
    for (int number = 1; number <= SIGRTMAX; number++)
        signal(number, count_signal);
    burn(30);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    first(400);
    CHECK(handled == 0 && sigtimedwait(&all, NULL, &(struct timespec){0}) == -1 && errno == EAGAIN);
}

static void raw_signals(void)
{
    const uint64_t all = UINT64_MAX;
    const uint64_t nothing[4] = {0};
    burn(30);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all);
    burn(30);
    CHECK(syscall(SYS_rt_sigtimedwait, &all, NULL, nothing, sizeof all) == -1);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, nothing, NULL, sizeof all);
    for (int number = 1; number <= 64; number++)
        syscall(SYS_rt_sigaction, number, nothing, NULL, sizeof all);
    burn(30);
}

static void full_queue(void)
{
    burn(30);
    CHECK(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, 0}) == 0);
    first(400);
}

static void note_cleanup(void *unused)
{
    (void)unused;
    handled++;
}

static void *sleep_for_ever(void *unused)
{
    pthread_cleanup_push(note_cleanup, NULL);
    pause();
    pthread_cleanup_pop(0);
    return unused;
}

static void cancels(void)
{
    for (int i = 1; i <= 3; i++) {
        pthread_t thread;
        void *result = NULL;
        pthread_create(&thread, NULL, sleep_for_ever, NULL);
        burn(20);
        pthread_cancel(thread);
        CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED && handled == i);
    }
    first(200);
}

static void *guarded_stack(size_t size)
{
    char *pages = mmap(NULL, 65536 + size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages, 65536, PROT_NONE);
    return pages + 65536;
}

/* Leaves less of the stack than the kernel needs for a signal. */
OWN_FRAME void burn_at_the_end(const char *stack)
{
    volatile char *rest =
        __builtin_alloca((size_t)((char *)__builtin_frame_address(0) - stack) - 600);
    rest[0] = 0;
    burn(50);
    handled += 1 + rest[0];
}

static char *small_stack;

static void on_small_stack(int number)
{
    (void)number;
    burn_at_the_end(small_stack);
}

static void in_handler(int number)
{
    first(200);
    handled += number > 0;
}

static void stacks(void)
{
    const size_t size = 16384;
    stack_t found;
    burn(20);
    CHECK(sigaltstack(NULL, &found) == 0 && found.ss_flags == SS_DISABLE);
    small_stack = guarded_stack(size);
    ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = small_stack, .ss_size = size};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, (void (*)(void))on_small_stack, 1, 0);
    swapcontext(&caller, &coroutine);

    sigaltstack(&(stack_t){.ss_sp = small_stack, .ss_size = size}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_small_stack, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
    signal(SIGUSR2, in_handler);
    raise(SIGUSR2);
    CHECK(handled == 3);

    if (sigaltstack(&(stack_t){.ss_sp = small_stack, .ss_size = 2048}, NULL) == 0)
        burn(20);
}

static void crashes(void)
{
    struct sigaction found;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = in_handler}, NULL);
    CHECK(sigaction(SIGSEGV, NULL, &found) == 0 && *(const uint64_t *)&found.sa_mask == 0);
    raise(SIGSEGV);
}

static jmp_buf recovery;

static void recover(int number)
{
    longjmp(recovery, number);
}

static void recovers(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover, .sa_flags = SA_NODEFER}, NULL);
    if (setjmp(recovery) == 0)
        raise(SIGSEGV);
    sigset_t blocked;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && *(const uint64_t *)&blocked == 0);
    first(200);
}

static void anywhere(void)
{
    FOR_CPU_MS(100) dlclose(dlopen("libm.so.6", RTLD_NOW));
    FOR_CPU_MS(100) churn();
    FOR_CPU_MS(100)
    {
        for (int i = 0; i < 1000; i++)
            now(CLOCK_MONOTONIC);
    }
}

/* A loop that counts its argument down, with a frame pointer that points at nothing. */
static void generated(void)
{
#ifdef __x86_64__
    static const uint8_t code[] = {0x55, 0x48, 0x89, 0xFD, 0x48, 0xFF,
                                   0xCF, 0x75, 0xFB, 0x5D, 0xC3};
#else
    static const uint32_t code[] = {0xAA1D03E9, 0xAA0003FD, 0xF1000400,
                                    0x54FFFFE1, 0xAA0903FD, 0xD65F03C0};
#endif
    char *page = mmap(NULL, 4096, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    __builtin___clear_cache(page, page + sizeof code);
    FOR_CPU_MS(100)((void (*)(long))page)(1000000);
}

/* The like in the program's own file, with a frame pointer and no unwind table. */
void count_down(long from);
__asm__(".pushsection .text\n.p2align 2\n.type count_down, %function\ncount_down:\n"
#ifdef __x86_64__
        "push %rbp\nmov %rsp, %rbp\n1: dec %rdi\njnz 1b\npop %rbp\nret\n"
#else
        "stp x29, x30, [sp, -16]!\nmov x29, sp\n1: subs x0, x0, 1\nb.ne 1b\n"
        "ldp x29, x30, [sp], 16\nret\n"
#endif
        ".size count_down, . - count_down\n.popsection\n");

static void without_tables(void)
{
    FOR_CPU_MS(100) count_down(1000000);
}

/* The stacks of the end were first seen in a file that is gone. Sizes do not compress. */
static void rotates(void)
{
    first(30);
    for (int i = 0; i < 300000; i++) {
        void *volatile block = malloc(1 + (size_t)i * 2654435761U / 64 % 4096);
        free(block);
    }
    first(200);
}

/* Runs with samples blocked, and then sleeps in a call that no wrapper watches. */
static void unseen(void)
{
    const uint64_t all = UINT64_MAX;
    burn(30);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all);
    burn(200);
    sigset_t none;
    sigemptyset(&none);
    syscall(SYS_rt_sigtimedwait, &none, NULL, &(struct timespec){.tv_nsec = 300 * ms}, sizeof all);
}

OWN_FRAME void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    else
        first(300);
    handled++;
}

static void deep(void)
{
    descend(2000);
}

static void executes(void)
{
    burn(30);
    execl("/nonexistent", "nothing", NULL);
    first(400);
    fflush(stdout);
    execle(self, self, "short", NULL, (char *[]){NULL});
}

/* By the clock, a quarter of each millisecond in one function and the rest in another. */
#define PHASE(name, test)                             \
    OWN_FRAME void name(void)                         \
    {                                                 \
        while (now(CLOCK_MONOTONIC) % ms test ms / 4) \
            count_to(100);                            \
    }
PHASE(quarter, <)
PHASE(remainder_of_it, >=)

static void periodic(void)
{
    int64_t total = 0;
    FOR_CPU_MS(500)
    {
        const int64_t start = cpu();
        quarter();
        total += cpu() - start;
        remainder_of_it();
    }
    printf("quarter %lld\n", (long long)total);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"work", work},
        {"without-perf", without_perf},
        {"without-timers", without_timers},
        {"short", brief},
        {"allocations", allocations},
        {"killed", killed},
        {"forks", forks},
        {"calls", calls},
        {"signals", signals},
        {"raw-signals", raw_signals},
        {"full-queue", full_queue},
        {"cancels", cancels},
        {"stacks", stacks},
        {"crashes", crashes},
        {"recovers", recovers},
        {"anywhere", anywhere},
        {"generated", generated},
        {"without-tables", without_tables},
        {"rotates", rotates},
        {"unseen", unseen},
        {"deep", deep},
        {"executes", executes},
        {"periodic", periodic},
    };
    self = argv[0];
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
