/* collected CASE: what a host may do to its collector, or have done to it. */
#include "tests/programs/cases.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum {
    NOBODY = 65534,
    THREADS = 3,
    MANY = 300000, /* more than a ring holds */
    SIZE = 1000,   /* plus the thread's number */
};

static void allocate(long count, size_t size)
{
    for (long i = 0; i < count; i++) {
        void *volatile block = malloc(size);
        free(block);
    }
}

static void say(const char *line)
{
    CHECK(write(STDOUT_FILENO, line, strlen(line)) == (ssize_t)strlen(line));
}

/* In the file "progress", where it outlives a kill. */
static _Atomic uint64_t *progress;

static void *work(void *number)
{
    for (uint64_t done = 1; done <= MANY; done++) {
        allocate(1, SIZE + (uintptr_t)number);
        if (progress != NULL)
            atomic_store(&progress[(uintptr_t)number], done);
    }
    return NULL;
}

static void work_in_threads(void)
{
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void work_in_view(void)
{
    progress = mmap(NULL, THREADS * sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED,
                    open("progress", O_RDWR), 0);
    CHECK(progress != MAP_FAILED);
    work_in_threads();
    say("done\n");
}

static void work_when_told(void)
{
    char letter;
    say("ready\n");
    CHECK(read(STDIN_FILENO, &letter, 1) == 1);
    allocate(MANY, SIZE);
    say("done\n");
}

static void become_nobody(void)
{
    CHECK(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
}

/* Its recording begins after all that, and then needs more rings. */
static void confined_worker(void)
{
    const pid_t worker = fork();
    if (worker == 0) {
        CHECK(chroot(".") == 0);
        become_nobody();
        closefrom(STDERR_FILENO + 1);
        allocate(1, 1);
        CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
        CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0);
        work_in_threads();
        _exit(0);
    }
    await_success(worker);
}

static void print_tasks(void)
{
    DIR *tasks = opendir("/proc/self/task");
    CHECK(tasks != NULL);
    allocate(MANY, SIZE);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(tasks)) != NULL;)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    printf("%d\n", count);
}

static void lock_memory(void)
{
    allocate(MANY, SIZE);
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    char status[4096] = "";
    CHECK(read(open("/proc/self/status", O_RDONLY), status, sizeof status - 1) > 0);
    say(status);
}

static void exit_by_system_call(void)
{
    allocate(7, SIZE);
#ifdef __x86_64__
    __asm__ volatile("syscall" : : "a"(SYS_exit), "D"(3));
#endif
    syscall(SYS_exit, 3);
}

static void exec_by_system_call(void)
{
    static const char *const words[] = {"/bin/sh", "-c", "kill -9 $$", NULL};
#ifdef __x86_64__
    __asm__ volatile("syscall"
                     :
                     : "a"(SYS_execve), "D"(words[0]), "S"(words), "d"(environ)
                     : "memory");
#endif
    syscall(SYS_execve, words[0], words, environ);
}

static void rename_and_exit(void)
{
    prctl(PR_SET_NAME, "renamed");
}

/* As a server sets its title, before its worker sets another. */
static void retitle(void)
{
    memcpy(program_invocation_name, "x: master", sizeof "x: master");
    if (program_invocation_short_name > program_invocation_name + sizeof "x: master")
        memcpy(program_invocation_short_name, "master", sizeof "master");
    const pid_t worker = fork();
    if (worker == 0) {
        allocate(1, SIZE);
        _exit(0);
    }
    await_success(worker);
}

/* For longer than a collector waits without a host. */
static void quiet_daemon(void)
{
    CHECK(daemon(1, 1) == 0);
    sleep(3);
    allocate(7, SIZE);
    say("done\n");
}

static bool works_after_fork;
static pthread_t worker_of_child;

static void *allocate_many(void *unused)
{
    allocate(MANY, SIZE);
    return unused;
}

static void start_worker(void)
{
    if (works_after_fork)
        CHECK(pthread_create(&worker_of_child, NULL, allocate_many, NULL) == 0);
}

/* Before any library's constructor, so that it runs before the recorder's own handler. */
static void add_early_handler(void)
{
    pthread_atfork(NULL, NULL, start_worker);
}
__attribute__((used,
               section(".preinit_array"))) static void (*const early)(void) = add_early_handler;

static void thread_from_a_fork_handler(void)
{
    works_after_fork = true;
    const pid_t child = fork();
    if (child == 0)
        _exit(pthread_join(worker_of_child, NULL));
    await_success(child);
}

static void fork_in_four_ways(void)
{
    for (int way = 0; way < 4; way++) {
        const pid_t child = way == 0   ? _Fork()
                            : way == 1 ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)
                                       : fork();
        if (child == 0 && way < 2)
            allocate(way + 1, SIZE);
        if (child == 0 && way == 2)
            raise(SIGKILL);
        if (child == 0)
            _exit(0);
        waitpid(child, NULL, 0);
    }
}

static void *allocate_once(void *unused)
{
    allocate(1, SIZE);
    return unused;
}

static void start_small_threads(void)
{
    pthread_t threads[8];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    mallopt(M_ARENA_MAX, 1);
    for (int i = 0; i < 8; i++)
        CHECK(pthread_create(&threads[i], &small, allocate_once, NULL) == 0);
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
}

static void use_limited_address_space(void)
{
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){48 << 20, 48 << 20}) == 0);
    start_small_threads();
    void *volatile block = malloc(30 << 20);
    CHECK(block != NULL);
    free(block);
}

static void lock_within_a_limit(void)
{
    const char *mebibytes = getenv("LIMIT");
    const rlim_t limit = mebibytes != NULL ? strtoul(mebibytes, NULL, 10) << 20 : 0;
    CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){limit, limit}) == 0);
    become_nobody();
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    start_small_threads();
    void *volatile block = malloc(1 << 20);
    CHECK(block != NULL);
    free(block);
}

static void switch_off_the_clock(void)
{
    allocate(2, SIZE);
    if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0)
        allocate(MANY, SIZE);
}

static void pass_bad_pointers(void)
{
    char *const words[] = {NULL};
    char *const *volatile wild = (char *const *)8;
    CHECK(execve("/bin/true", words, wild) == -1 && errno == EFAULT);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, wild) == -1 && errno == EFAULT);
}

/* Under the bare preload, its child cannot start a recording. */
static void reuse_standard_error(void)
{
    CHECK(dup2(open("data", O_WRONLY | O_CREAT, 0600), STDERR_FILENO) == STDERR_FILENO);
    const pid_t child = fork();
    if (child == 0) {
        CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
        allocate(1, SIZE);
        _exit(0);
    }
    await_success(child);
}

/* Writes noise over some of the ring file, as a wild pointer would. */
static void scribble(void)
{
    allocate(MANY / 10, SIZE);
    const char *seed = getenv("SEED");
    unsigned state = seed != NULL ? (unsigned)strtoul(seed, NULL, 10) : 0;
    static char maps[1 << 16];
    const int file = open("/proc/self/maps", O_RDONLY);
    size_t size = 0;
    for (ssize_t got; (got = read(file, maps + size, sizeof maps - 1 - size)) > 0;)
        size += (size_t)got;
    for (char *rest, *line = strtok_r(maps, "\n", &rest); line != NULL;
         line = strtok_r(NULL, "\n", &rest)) {
        if (strstr(line, ".ring") == NULL)
            continue;
        uint32_t *start = (uint32_t *)strtoul(line, &line, 16);
        const size_t words = (size_t)((uint32_t *)strtoul(line + 1, NULL, 16) - start);
        const size_t reach = words < 20000 ? words : 20000; /* the headers are there */
        for (int i = 0; i < 4000; i++)
            start[(size_t)rand_r(&state) % reach] = (uint32_t)rand_r(&state) * 3;
    }
    usleep(600000); /* for a sweep */
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(work_in_view),
        CASE(work_when_told),
        CASE(confined_worker),
        CASE(print_tasks),
        CASE(lock_memory),
        CASE(exit_by_system_call),
        CASE(exec_by_system_call),
        CASE(rename_and_exit),
        CASE(retitle),
        CASE(scribble),
        CASE(quiet_daemon),
        CASE(thread_from_a_fork_handler),
        CASE(fork_in_four_ways),
        CASE(use_limited_address_space),
        CASE(lock_within_a_limit),
        CASE(switch_off_the_clock),
        CASE(pass_bad_pointers),
        CASE(reuse_standard_error),
    };
    return RUN_CASE(argc, argv, cases);
}
