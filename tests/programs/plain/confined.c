/* confined FILTER WAY WORK: installs a seccomp filter, then works, and prints "done". */
#include "tests/programs/cases.h"
#include "writer/preload/seccomp/own_calls.c" /* NOLINT(bugprone-suspicious-include) */

#include <dirent.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define NUMBER offsetof(struct seccomp_data, nr)
#define ARGUMENT(index) (offsetof(struct seccomp_data, args) + 8 * (size_t)(index))

static struct sock_filter rules[1024];
static unsigned short rule_count;

static bool is(const char *word, const char *name)
{
    return strcmp(word, name) == 0;
}

static void add(uint16_t code, size_t operand, uint8_t if_true, uint8_t if_false)
{
    rules[rule_count++] = (struct sock_filter){code, if_true, if_false, (uint32_t)operand};
}

static void on_call(int number, uint32_t action)
{
    add(BPF_LD | BPF_W | BPF_ABS, NUMBER, 0, 0);
    add(BPF_JMP | BPF_JEQ, (size_t)number, 0, 1);
    add(BPF_RET, action, 0, 0);
}

static void on_argument(int number, int index, uint16_t test, uint32_t value, uint32_t action)
{
    add(BPF_LD | BPF_W | BPF_ABS, NUMBER, 0, 0);
    add(BPF_JMP | BPF_JEQ, (size_t)number, 0, 3);
    add(BPF_LD | BPF_W | BPF_ABS, ARGUMENT(index), 0, 0);
    add(BPF_JMP | test, value, 0, 1);
    add(BPF_RET, action, 0, 0);
}

/* Calls that this program makes unrecorded; it lacks getpid, openat and stat on purpose. */
static void allow_host(void)
{
    static const int calls[] = {SYS_write,    SYS_brk,     SYS_mmap,           SYS_munmap,
                                SYS_mprotect, SYS_madvise, SYS_getrandom,      SYS_exit,
                                SYS_clone,    SYS_clone3,  SYS_rt_sigprocmask, SYS_rt_sigaction,
                                SYS_futex,    SYS_rseq,    SYS_exit_group,     SYS_set_robust_list,
                                SYS_wait4,    SYS_setuid,  SYS_execve};
    for (size_t i = 0; i < COUNT(calls); i++)
        on_call(calls[i], SECCOMP_RET_ALLOW);
}

static void allow_recorder(void)
{
    for (const struct own_call *call = own_calls; call < own_calls + own_call_count; call++) {
        if (call->knows_argument)
            on_argument(call->number, call->argument, BPF_JEQ, call->value, SECCOMP_RET_ALLOW);
        else
            on_call(call->number, SECCOMP_RET_ALLOW);
    }
    for (size_t i = 0; i < sampling_call_count; i++)
        on_call(sampling_calls[i].number, SECCOMP_RET_ALLOW);
}

/* What the loader needs to start this program again. */
static void allow_loader(void)
{
    on_argument(SYS_mmap, 2, BPF_JSET, PROT_EXEC, SECCOMP_RET_ALLOW);
    static const int calls[] = {
#ifdef __x86_64__
        SYS_arch_prctl, SYS_access,
#else
        SYS_faccessat,
#endif
        SYS_openat,     SYS_newfstatat, SYS_fstat,           SYS_read,
        SYS_pread64,    SYS_close,      SYS_set_tid_address, SYS_prlimit64};
    for (size_t i = 0; i < COUNT(calls); i++)
        on_call(calls[i], SECCOMP_RET_ALLOW);
}

static void write_filter(const char *filter)
{
    uint32_t otherwise = SECCOMP_RET_ALLOW;
    if (is(filter, "deny_others")) {
        on_call(SYS_reboot, SECCOMP_RET_KILL_PROCESS);
        on_argument(SYS_socket, 0, BPF_JEQ, AF_INET, SECCOMP_RET_KILL_PROCESS);
    } else if (is(filter, "deny_by_argument")) {
        on_argument(SYS_openat, 2, BPF_JSET, 3, SECCOMP_RET_KILL_PROCESS);
    } else {
        otherwise = SECCOMP_RET_KILL_PROCESS;
        allow_host();
        if (!is(filter, "allow_host"))
            allow_loader();
        if (is(filter, "allow_recorder"))
            allow_recorder();
    }
    add(BPF_RET, otherwise, 0, 0);
}

static void fail_to_install(const struct sock_fprog *program)
{
    const struct sock_fprog cut = {2, rules};
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) == -1 && errno == EINVAL);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) == -1 && errno == EFAULT);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 1 << 30, program) == -1 && errno == EINVAL);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &cut) == -1 && errno == EINVAL);
}

static void install(const char *way)
{
    const struct sock_fprog program = {rule_count, rules};
    const unsigned flags = is(way, "all_threads") ? SECCOMP_FILTER_FLAG_TSYNC : 0;
    if (is(way, "failing"))
        fail_to_install(&program);
    else if (is(way, "strict"))
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
    else if (is(way, "prctl"))
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
    else if (!is(way, "none"))
        CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program) == 0);
}

static void *allocate(void *count)
{
    for (size_t i = 0; i < (size_t)count; i++) {
        void *volatile block = malloc(1000);
        free(block);
    }
    return NULL;
}

static void start_thread_and_child(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, allocate, (void *)100000) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK(munmap(mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                 1 << 20) == 0);
    CHECK(setuid((uid_t)-1) == -1);
    const pid_t child = fork();
    if (child == 0)
        _exit(allocate((void *)1000) != NULL);
    await_success(child);
}

static void check_every_thread_is_filtered(void)
{
    DIR *threads = opendir("/proc/self/task");
    for (const struct dirent *entry; threads != NULL && (entry = readdir(threads)) != NULL;) {
        char text[4096] = "";
        snprintf(text, sizeof text, "/proc/self/task/%s/status", entry->d_name);
        FILE *status = entry->d_name[0] != '.' ? fopen(text, "r") : NULL;
        if (status != NULL) {
            text[fread(text, 1, sizeof text - 1, status)] = '\0';
            CHECK(strstr(text, "Seccomp:\t0") == NULL);
            fclose(status);
        }
    }
    CHECK(threads != NULL && closedir(threads) == 0);
}

static void start_again(const char *self)
{
    execl(self, self, "none", "none", "allocate", NULL);
    _exit(1);
}

static void confine_a_vfork_child(const char *self)
{
    const pid_t child = vfork(); /* NOLINT(*.vfork) */
    if (child == 0) {
        install("prctl"); /* NOLINT(*.Vfork) */
        start_again(self);
    }
    await_success(child);
    start_again(self);
}

int main(int count, char **arguments)
{
    CHECK(count == 4);
    const char *way = arguments[2];
    const char *work = arguments[3];
    allocate((void *)1);
    write_filter(arguments[1]);
    CHECK(is(way, "none") || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (is(way, "vfork"))
        confine_a_vfork_child(arguments[0]);
    if (is(way, "in_child")) {
        const pid_t child = fork();
        if (child != 0) {
            await_success(child);
            return 0;
        }
    }
    install(way);

    allocate((void *)1000);
    if (is(work, "family"))
        start_thread_and_child();
    else if (is(work, "exec"))
        start_again(arguments[0]);
    else if (is(work, "look"))
        check_every_thread_is_filtered();
    CHECK(write(STDOUT_FILENO, "done\n", 5) == 5);
    if (is(way, "strict"))
        syscall(SYS_exit, 0);
    return 0;
}
