/* Hosts that give up something which a thread of the recorder might keep, and check that it does
 * not. With LINKED they start the library themselves. */
#include "tests/programs/cases.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "writer/core/common/system.h"

#ifdef LINKED
#include <passtrace.h>
#endif

enum {
    NOBODY = 65534,
    PATIENCE = 1000 /* tries, 10 ms apart */
};

int capset(cap_user_header_t header, cap_user_data_t data);

static void work(void)
{
#ifdef LINKED
    passtrace_begin(PASSTRACE_NAME("work"));
    passtrace_end();
#else
    void *volatile block = malloc(1000);
    free(block);
#endif
}

#define EVENTUALLY(condition)                      \
    for (int try = 0; !(condition); usleep(10000)) \
    CHECK(try++ < PATIENCE)

/* Where no hook sees a call, our threads follow at their next look. */
#ifdef LINKED
#define WITH_HOOKS(condition) EVENTUALLY(condition)
#else
#define WITH_HOOKS(condition) CHECK(condition)
#endif

static void read_credentials(const char *thread, char text[4096])
{
    char line[1024];
    snprintf(line, sizeof line, "/proc/self/task/%s/status", thread);
    FILE *status = fopen(line, "r");
    *text = '\0';
    while (status != NULL && fgets(line, sizeof line, status) != NULL) {
        if (!strncmp(line, "Uid", 3) || !strncmp(line, "Gid", 3) || !strncmp(line, "Cap", 3) ||
            !strncmp(line, "Groups", 6) || !strncmp(line, "NoNew", 5))
            text = stpcpy(text, line);
    }
    if (status != NULL)
        fclose(status);
}

static bool threads_agree(void)
{
    char own[4096];
    char other[4096];
    snprintf(other, sizeof other, "%d", gettid());
    read_credentials(other, own);
    bool agree = true;
    DIR *threads = opendir("/proc/self/task");
    for (const struct dirent *entry; (entry = readdir(threads)) != NULL;) {
        if (entry->d_name[0] == '.' || strtol(entry->d_name, NULL, 10) == getpid())
            continue;
        read_credentials(entry->d_name, other);
        agree = agree && strcmp(own, other) == 0;
    }
    closedir(threads);
    return agree;
}

static void keep_only(uint32_t effective, uint32_t permitted)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2] = {{effective, permitted, 0}};
    CHECK(capset(&header, sets) == 0);
}

static void capset_then_setuid(void)
{
    keep_only(0, 0);
    CHECK(setgid(NOBODY) == -1 && setuid(NOBODY) == -1 && threads_agree());
}

static void plain_setuid(void)
{
    CHECK(seteuid(NOBODY) == 0 && threads_agree() && seteuid(0) == 0);
    CHECK(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    CHECK(threads_agree());
}

static void kept_capabilities(void)
{
    CHECK(prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) == 0 && setuid(NOBODY) == 0);
    CHECK(setgid(NOBODY) == -1);
    keep_only(1 << CAP_SETGID, 1 << CAP_SETGID);
    CHECK(setgid(NOBODY) == 0 && threads_agree());
}

static void one_thread_calls(void)
{
    CHECK(prctl(PR_CAPBSET_DROP, CAP_CHOWN, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    WITH_HOOKS(threads_agree());
    CHECK(syscall(SYS_setgroups, 2, (gid_t[]){7, 8}) == 0 && syscall(SYS_setgid, NOBODY) == 0);
    CHECK(syscall(SYS_setuid, NOBODY) == 0);
    WITH_HOOKS(threads_agree());
}

static void unseen_setuid(void)
{
    CHECK(system_call(SYS_setuid, NOBODY, 0, 0, 0) == 0);
    CHECK(setgid(NOBODY) == -1 && threads_agree());
}

static void *idle(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void many_threads(void)
{
    CHECK(prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) == 0);
    keep_only(1 << CAP_SETUID, 1 << CAP_SETUID);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&(pthread_t){0}, NULL, idle, NULL) == 0);
    for (int i = 0; i < 100; i++)
        CHECK(setgid(NOBODY) == -1 && seteuid(NOBODY) == 0 && seteuid(0) == 0);
    CHECK(setuid(NOBODY) == 0 && threads_agree());
}

static pthread_t main_thread;
static void (*sequel)(void);

static void *succeed_main(void *unused)
{
    CHECK(pthread_join(main_thread, NULL) == 0);
    sequel();
    work();
    return unused;
}

static void after_main(void (*run)(void))
{
    main_thread = pthread_self();
    sequel = run;
    CHECK(pthread_create(&(pthread_t){0}, NULL, succeed_main, NULL) == 0);
}

static void with_a_keeper(void)
{
    after_main(kept_capabilities);
    pthread_exit(NULL);
}

static void inline_exit(void)
{
    work();
    system_call(SYS_exit, 7, 0, 0, 0);
}

static void exit_inline_with_0(void)
{
    work();
    system_call(SYS_exit, 0, 0, 0, 0);
}

static void inline_exit_after_main(void)
{
    after_main(exit_inline_with_0);
    pthread_exit(NULL);
}

static void inline_exit_of_both(void)
{
    after_main(inline_exit);
    system_call(SYS_exit, 7, 0, 0, 0);
}

/* These start in a mount namespace of their own, in a mount called `old`. */
static void leave_directory(void)
{
    CHECK(unshare(CLONE_FS) == 0 && chdir("..") == 0);
    EVENTUALLY(umount("old") == 0);
}

static void unmount_proc(void)
{
    CHECK(umount("/proc") == 0);
}

static void pivot(void)
{
    CHECK(mkdir("put", 0700) == 0 && syscall(SYS_pivot_root, ".", "put") == 0 && chdir("/") == 0);
    CHECK(umount2("put", MNT_DETACH) == 0);
}

static void new_pid_namespace(void)
{
    CHECK(syscall(SYS_unshare, CLONE_NEWUSER | CLONE_NEWPID) == 0);
}

static void new_mount_namespace(void)
{
    CHECK(unshare(CLONE_NEWNS | CLONE_NEWPID) == 0);
    char own[64] = "";
    CHECK(readlink("/proc/self/ns/mnt", own, sizeof own - 1) > 0);
    DIR *threads = opendir("/proc/self/task");
    for (const struct dirent *entry; (entry = readdir(threads)) != NULL;) {
        char path[300];
        char other[64] = "";
        snprintf(path, sizeof path, "%s/ns/mnt", entry->d_name);
        if (readlinkat(dirfd(threads), path, other, sizeof other - 1) > 0)
            CHECK(strcmp(own, other) == 0);
    }
    closedir(threads);
}

static void restart_without_threads(void)
{
    CHECK(unshare(CLONE_NEWPID) == 0 && unshare(CLONE_NEWNS) == 0);
}

static void fork_as_nobody(void)
{
    CHECK(setuid(NOBODY) == 0);
    const pid_t child = fork();
    if (child == 0) {
        work();
        work();
        _exit(0);
    }
    await_success(child);
}

static void forbid_new_files(void)
{
    const struct landlock_ruleset_attr rules = {.handled_access_fs = LANDLOCK_ACCESS_FS_MAKE_REG};
    const long set = syscall(SYS_landlock_create_ruleset, &rules, sizeof rules, 0);
    CHECK(set >= 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(syscall(SYS_landlock_restrict_self, set, 0) == 0);
}

struct region {
    volatile unsigned long *start, *end;
    unsigned long sum;
};

/* Returns a checksum of what was there before, if `is_first`, or else of what is there after. */
static unsigned long invert(const struct region *region, bool is_first)
{
    unsigned long sum = 0;
    for (volatile unsigned long *word = region->start; word < region->end; word++) {
        sum = sum * 31 + (is_first ? *word : ~*word);
        *word = ~*word;
    }
    return sum;
}

static bool spares_bss;

/* Holds anonymous memory inverted for longer than the drain sleeps, and exits with 42 if nothing
 * wrote to it. This thread's own data is left alone, since the kernel and the compiler use it. */
static void test_memory(int number)
{
    struct region regions[128];
    int count = 0;
    char line[512];
    FILE *maps = fopen("/proc/self/maps", "r");
    for (bool follows_file = false; count < 128 && fgets(line, sizeof line, maps) != NULL;
         follows_file = strchr(line, '/') != NULL && strstr(line, " rw-p") != NULL) {
        struct region *region = &regions[count];
        char *rest = NULL;
        region->start = (unsigned long *)strtoul(line, &rest, 16);
        region->end = (unsigned long *)strtoul(rest + 1, NULL, 16);
        const bool is_own =
            (void *)region->start <= (void *)&errno && (void *)&errno < (void *)region->end;
        count += !strstr(line, "stack]") && strstr(line, " 00:00 ") && strstr(line, " rw") &&
                 !is_own && !(spares_bss && follows_file);
    }
    for (int i = 0; i < count; i++)
        regions[i].sum = invert(&regions[i], true);
    system_call(SYS_nanosleep, (long)&(struct timespec){1, 200000000}, 0, 0, 0);
    int errors = 0;
    for (int i = 0; i < count; i++)
        errors += invert(&regions[i], false) != regions[i].sum;
    _exit(errors == 0 ? 42 : number);
}

static void crash(int flags)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = test_memory, .sa_flags = flags}, NULL);
    work();
    usleep(100000);
    raise(SIGSEGV);
}

static void crash_as_redis(void)
{
    spares_bss = true;
    crash((int)(SA_NODEFER | SA_RESETHAND));
}

static void crash_unannounced(void)
{
    crash(SA_NODEFER);
}

static sigjmp_buf resumption;

static void resume(int number)
{
    for (int i = 0; i < 1000; i++)
        work();
    siglongjmp(resumption, number);
}

static void fault_routinely(void)
{
    for (volatile int i = 0; i < 100; i++) {
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = resume, .sa_flags = (int)SA_RESETHAND},
                  NULL);
        if (sigsetjmp(resumption, 1) == 0)
            raise(SIGSEGV);
    }
}

static void print_address_space(void)
{
    work();
    char sizes[64] = "";
    CHECK(read(open("/proc/self/statm", O_RDONLY), sizes, sizeof sizes - 1) > 0);
    printf("%ld\n", strtol(sizes, NULL, 10) * getpagesize());
}

int main(int argc, char **argv)
{
    static const struct test_case cases[] = {
        CASE(capset_then_setuid),
        CASE(plain_setuid),
        CASE(kept_capabilities),
        CASE(one_thread_calls),
        CASE(unseen_setuid),
        CASE(many_threads),
        CASE(with_a_keeper),
        CASE(inline_exit),
        CASE(inline_exit_after_main),
        CASE(inline_exit_of_both),
        CASE(leave_directory),
        CASE(unmount_proc),
        CASE(pivot),
        CASE(new_pid_namespace),
        CASE(new_mount_namespace),
        CASE(restart_without_threads),
        CASE(fork_as_nobody),
        CASE(forbid_new_files),
        CASE(crash_as_redis),
        CASE(crash_unannounced),
        CASE(fault_routinely),
        CASE(print_address_space),
    };
#ifdef LINKED
    CHECK(passtrace_start(NULL) == 0);
#endif
    const int status = RUN_CASE(argc, argv, cases);
    work();
    return status;
}
