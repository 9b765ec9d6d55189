/* crashing HANDLER FAULT: installs one kind of handler, and then crashes in one way. It prints what
 * its handler saw, which a recording must not change. */
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The test finds these by name, each with a frame of its own. */
#define KEPT __attribute__((noinline, no_sanitize("undefined"))) static
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

static const char *handling;
static const char *fault;
static int *volatile bad_address = (int *)0x10;
static void (*volatile no_function)(void);
static char *volatile page;
static volatile int limit = INT32_MAX;
static void *volatile kept;
static sigjmp_buf recovery;
static pthread_barrier_t start;

static int is(const char *word, const char *other)
{
    return strcmp(word, other) == 0;
}

KEPT void store(void)
{
    *bad_address = 1;
}

KEPT void recurse(int depth, size_t bytes)
{
    volatile char *room = alloca(bytes);
    room[0] = 1;
    if (is(fault, "overflow-in-malloc"))
        kept = malloc(1);
    if (depth < limit)
        recurse(depth + 1, bytes);
    room[0] = 2;
}

KEPT void go_wrong(void)
{
    if (is(fault, "null-call"))
        no_function();
    else if (strncmp(fault, "overflow", strlen("overflow")) == 0)
        recurse(0, is(fault, "overflow-by-far") ? 3000 : 16);
    else if (is(fault, "abort"))
        abort();
    else if (is(fault, "free"))
        free(bad_address); /* NOLINT(clang-analyzer-unix.Malloc): the crash */
    else if (is(fault, "bus"))
        *(volatile char *)mmap(NULL, 1, PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0) = 1;
    else if (is(fault, "trap"))
        __builtin_trap();
    else if (strtol(fault, NULL, 10) > 0)
        raise((int)strtol(fault, NULL, 10));
    else
        store();
    NO_TAIL_CALL();
}

static void *crash_in_thread(void *unused)
{
    pthread_barrier_wait(&start);
    go_wrong();
    NO_TAIL_CALL();
    return unused;
}

KEPT void *stand_by(void *unused)
{
    kept = malloc(1);
    pthread_barrier_wait(&start);
    for (;;)
        pause();
    return unused;
}

static void say_what_came(int number, const siginfo_t *info)
{
    stack_t stack;
    sigset_t mask;
    sigaltstack(NULL, &stack);
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    struct sigaction now;
    sigaction(number, NULL, &now);
    char line[128];
    const int size = snprintf(
        line, sizeof line, "signal %d code %d at %p stack %d mask %d%d%d %s %x\n", number,
        info->si_code, info->si_code > 0 ? info->si_addr : NULL, stack.ss_flags,
        sigismember(&mask, number), sigismember(&mask, SIGUSR1), sigismember(&mask, SIGUSR2),
        now.sa_handler == SIG_DFL ? "reset" : "kept", (unsigned)now.sa_flags);
    (void)!write(STDOUT_FILENO, line, (size_t)size);
}

static void handle(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (is(handling, "mend") && info->si_addr == page) {
        mprotect(page, 1, PROT_READ | PROT_WRITE);
        return;
    }
    say_what_came(number, info);
    if (is(handling, "jump"))
        siglongjmp(recovery, 1);
    if (is(handling, "exit"))
        _exit(7);
    if (is(handling, "abort"))
        abort();
    if (!is(handling, "once") && !is(handling, "return"))
        signal(number, SIG_DFL);
    if (is(handling, "raise"))
        raise(number);
    if (is(handling, "kill")) {
        kill(getpid(), number);
        pause();
    }
}

static void install(int number)
{
    static char stack[16 << 10];
    struct sigaction action = {.sa_sigaction = handle, .sa_flags = SA_SIGINFO};
    sigaddset(&action.sa_mask, SIGUSR1);
    if (is(handling, "once") || is(handling, "kill"))
        action.sa_flags |= (int)SA_RESETHAND | SA_NODEFER;
    if (is(handling, "exit")) {
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
        action.sa_flags |= SA_ONSTACK;
    }
    struct sigaction before;
    struct sigaction after;
    sigaction(number, &action, &before);
    sigaction(number, NULL, &after);
    printf("was default %d, flags %x; is ours %d, flags %x, mask %d%d\n",
           before.sa_handler == SIG_DFL, (unsigned)before.sa_flags, after.sa_sigaction == handle,
           (unsigned)after.sa_flags, sigismember(&after.sa_mask, SIGUSR1),
           sigismember(&after.sa_mask, SIGUSR2));
}

/* As a collector's write barrier does. The sum is in a vector register meanwhile. */
static void survive_faults(void)
{
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    double sum = 0;
    for (int i = 0; i < 100; i++) {
        mprotect(page, 1, PROT_NONE);
        sum += i;
        *(volatile char *)page = 1;
    }
    printf("sum %g\n", sum);
}

static void show_dispositions(char *self)
{
    struct sigaction raw = {0};
    syscall(SYS_rt_sigaction, SIGILL, NULL, &raw, sizeof(uint64_t));
    printf("%d %d %d\n", raw.sa_handler == SIG_DFL, signal(SIGBUS, SIG_IGN) == SIG_IGN,
           signal(SIGFPE, _exit) == SIG_DFL);
    fflush(stdout);
    if (self != NULL)
        execl(self, self, "none", "dispositions-again", (char *)NULL);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    handling = argv[1];
    fault = argv[2];
    const int crashers = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 0;
    setvbuf(stdout, NULL, _IONBF, 0);
    if (!is(handling, "none"))
        install(is(fault, "abort") ? SIGABRT : SIGSEGV);
    if (is(handling, "mend"))
        survive_faults();
    if (strncmp(fault, "dispositions", strlen("dispositions")) == 0) {
        show_dispositions(is(fault, "dispositions") ? argv[0] : NULL);
        return 0;
    }
    if (is(fault, "none") || sigsetjmp(recovery, 1) != 0)
        return 0;
    if (is(fault, "in-child") && fork() > 0) {
        int status = 0;
        wait(&status);
        printf("child: signal %d\n", WTERMSIG(status));
        return 0;
    }
    if (crashers == 0) {
        go_wrong();
        return 0;
    }
    pthread_barrier_init(&start, NULL, (unsigned)crashers + 1);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    pthread_t thread;
    for (int i = 0; i < crashers; i++)
        pthread_create(&thread, &small, crash_in_thread, NULL);
    stand_by(NULL);
    NO_TAIL_CALL();
}
