#include "writer/library/credentials.h"

#include "writer/core/common/clock.h"
#include "writer/core/common/system.h"
#include "writer/library/host_threads.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/securebits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum {
    SIGNAL_SET_IDS = 33, /* the C library's own, which its sigaction() hides from programs */
    ANSWER_NS = 200 * NS_PER_MS,
    ID_KINDS = 4, /* real, effective, saved, and for files */
    MAX_GROUPS = 1024,
};

enum capability_set {
    INHERITABLE,
    PERMITTED,
    EFFECTIVE,
    BOUNDING,
    AMBIENT,
    SET_COUNT
};

struct ids {
    uint32_t users[ID_KINDS], groups[ID_KINDS], further_groups[MAX_GROUPS];
    uint32_t further_count;
};

struct credentials {
    struct ids ids;
    uint64_t sets[SET_COUNT];
    bool may_gain; /* it has not set no_new_privs */
};

struct comparison {
    struct credentials own;
    struct credentials host; /* whatever any of its threads has; our ids, if one has those */
    pid_t first;
};

static THREAD_LOCAL bool is_enrolled;
static THREAD_LOCAL int own_process;
static THREAD_LOCAL _Atomic int64_t ids_set_at;
static struct signal_action libc_action;
static _Atomic bool host_keeps_capabilities;
static struct bell answered;

static uint32_t read_ids(const char *status, const char *field, uint32_t *ids, uint32_t capacity)
{
    const char *at = strstr(status, field) + strlen(field);
    uint32_t count = 0;
    for (char *end; count < capacity && *at >= '0' && *at <= '9'; at = end + (*end != '\n'))
        ids[count++] = (uint32_t)strtoul(at, &end, 10);
    return count;
}

static bool parse(const char *status, struct credentials *found)
{
    static const char *const fields[SET_COUNT] = {
        "\nCapInh:", "\nCapPrm:", "\nCapEff:", "\nCapBnd:", "\nCapAmb:"};
    if (strstr(status, "\nNoNewPrivs:") == NULL) /* the last that is read here */
        return false;
    *found = (struct credentials){.may_gain = strstr(status, "\nNoNewPrivs:\t1") == NULL};
    read_ids(status, "\nUid:\t", found->ids.users, ID_KINDS);
    read_ids(status, "\nGid:\t", found->ids.groups, ID_KINDS);
    found->ids.further_count =
        read_ids(status, "\nGroups:\t", found->ids.further_groups, MAX_GROUPS);
    for (int set = 0; set < SET_COUNT; set++)
        found->sets[set] = strtoull(strstr(status, fields[set]) + strlen(fields[set]), NULL, 16);
    return true;
}

static bool has_same_ids(const struct credentials *a, const struct credentials *b)
{
    return memcmp(&a->ids, &b->ids, sizeof a->ids) == 0;
}

static bool differs(const struct comparison *both)
{
    return !has_same_ids(&both->own, &both->host) || both->own.may_gain > both->host.may_gain ||
           memcmp(both->own.sets, both->host.sets, sizeof both->own.sets) != 0;
}

/* During a setuid some threads have made the call already. Its caller makes it last, so the sum
 * still has what the call needs. */
static bool add_thread(pid_t tid, const char *status, void *comparison)
{
    struct comparison *both = comparison;
    struct credentials thread;
    if (!parse(status, &thread))
        return true;
    if (both->first == 0 || has_same_ids(&thread, &both->own))
        both->host.ids = thread.ids;
    both->first = both->first != 0 ? both->first : tid;
    for (int set = 0; set < SET_COUNT; set++)
        both->host.sets[set] |= thread.sets[set];
    both->host.may_gain |= thread.may_gain;
    return differs(both);
}

/* /proc may number threads otherwise than we do, so ours is found through a link. */
static bool compare(int process, struct comparison *both)
{
    char status[THREAD_STATUS_SIZE];
    read_text_file(process, "../thread-self/status", status, sizeof status);
    if (parse(status, &both->own))
        host_threads_visit(process, add_thread, both);
    return both->first != 0;
}

static long control(int option, unsigned long first, unsigned long second)
{
    return prctl(option, first, second, 0UL, 0UL);
}

static void set_capabilities(uint64_t effective, uint64_t permitted, uint64_t inheritable)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    const struct __user_cap_data_struct halves[] = {
        {(uint32_t)effective, (uint32_t)permitted, (uint32_t)inheritable},
        {(uint32_t)(effective >> 32), (uint32_t)(permitted >> 32), (uint32_t)(inheritable >> 32)}};
    system_call(SYS_capset, (long)&header, (long)halves, 0, 0);
}

/* By the kernel's calls, which act on this thread alone. */
static void set_ids(const struct ids *ids, const uint64_t sets[SET_COUNT])
{
    control(PR_SET_KEEPCAPS, 1, 0);
    system_call(SYS_setgroups, ids->further_count, (long)ids->further_groups, 0, 0);
    system_call(SYS_setresgid, ids->groups[0], ids->groups[1], ids->groups[2], 0);
    system_call(SYS_setfsgid, ids->groups[3], 0, 0, 0);
    system_call(SYS_setresuid, ids->users[0], ids->users[1], ids->users[2], 0);
    set_capabilities(sets[PERMITTED], sets[PERMITTED], sets[INHERITABLE]);
    system_call(SYS_setfsuid, ids->users[3], 0, 0, 0);
}

/* Giving up takes capabilities, so those go last. */
static void conform(const struct comparison *both)
{
    const uint64_t *own = both->own.sets;
    const uint64_t *host = both->host.sets;
    const bool changes_ids = !has_same_ids(&both->own, &both->host);
    const bool raises =
        own[EFFECTIVE] != own[PERMITTED] && (changes_ids || own[BOUNDING] != host[BOUNDING]);
    if (raises)
        set_capabilities(own[PERMITTED], own[PERMITTED], own[INHERITABLE]);
    for (unsigned capability = 0; capability < 64; capability++) {
        if ((own[BOUNDING] & ~host[BOUNDING]) >> capability & 1)
            control(PR_CAPBSET_DROP, capability, 0);
        if ((own[AMBIENT] & ~host[AMBIENT]) >> capability & 1)
            control(PR_CAP_AMBIENT, PR_CAP_AMBIENT_LOWER, capability);
    }
    if (both->own.may_gain > both->host.may_gain)
        control(PR_SET_NO_NEW_PRIVS, 1, 0);
    if (changes_ids)
        set_ids(&both->host.ids, own);
    if (changes_ids || raises || memcmp(own, host, BOUNDING * sizeof *own) != 0)
        set_capabilities(host[EFFECTIVE] & own[PERMITTED], host[PERMITTED] & own[PERMITTED],
                         host[INHERITABLE] & own[INHERITABLE]);
}

/* Only a thread itself can tell whether its capabilities outlast a setuid. It is in that call, or
 * is being sent the same signal, so it notices nothing. In doubt we keep ours until the next look.
 */
static bool ask_if_kept(pid_t tid)
{
    const uint32_t count = bell_count(&answered);
    siginfo_t question = {.si_signo = SIGNAL_SET_IDS, .si_code = SI_QUEUE};
    question.si_value.sival_ptr = &answered;
    if (system_call(SYS_rt_tgsigqueueinfo, getpid(), tid, SIGNAL_SET_IDS, (long)&question) == 0)
        bell_wait(&answered, count, ANSWER_NS);
    return bell_count(&answered) == count || atomic_load(&host_keeps_capabilities);
}

static bool follow(bool is_setting_ids)
{
    const int process =
        own_process >= 0 ? own_process : open("/proc/self", O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct comparison both = {0};
    const bool changes = compare(process, &both) && differs(&both);
    if (process != own_process)
        close(process);
    if (changes)
        conform(&both);
    if (is_setting_ids && (both.own.sets[PERMITTED] & both.host.sets[PERMITTED]) != 0)
        control(PR_SET_KEEPCAPS, ask_if_kept(both.first), 0);
    return changes;
}

/* It also runs on ThreadSanitizer's own thread, where instrumented code cannot. */
__attribute__((no_sanitize("thread"))) static void before_setting_ids(int number, siginfo_t *info,
                                                                      void *context)
{
    const int saved_errno = errno;
    if (info->si_code == SI_QUEUE && info->si_value.sival_ptr == &answered) {
        const long bits = system_call(SYS_prctl, PR_GET_SECUREBITS, 0, 0, 0);
        atomic_store(&host_keeps_capabilities, bits & (SECBIT_KEEP_CAPS | SECBIT_NO_SETUID_FIXUP));
        bell_ring(&answered);
    } else if (is_enrolled) {
        follow(true);
        atomic_store(&ids_set_at, clock_ns(CLOCK_MONOTONIC));
    }
    errno = saved_errno;
    libc_action.handler(number, info, context); /* which ignores our question */
}

void credentials_enrol(int process)
{
    own_process = process;
    is_enrolled = true;
    /* The mask marks a wrapper. That of another copy of the library may go away with its plug-in,
     * so it is never wrapped in turn. */
    struct signal_action action = swap_signal_action(SIGNAL_SET_IDS, NULL);
    if (action.mask != 0 || (action.flags & SA_SIGINFO) == 0)
        return;
    libc_action = action;
    action.handler = before_setting_ids;
    action.mask = 1ULL << (SIGNAL_SET_IDS - 1);
    swap_signal_action(SIGNAL_SET_IDS, &action);
}

bool credentials_follow(bool is_asked)
{
    const uint64_t mask = 1ULL << (SIGNAL_SET_IDS - 1);
    system_call(SYS_rt_sigprocmask, SIG_BLOCK, (long)&mask, 0, sizeof mask);
    /* Just after a setuid its caller may still have the old ids, which we must not take back. */
    const bool has_changed =
        (is_asked || clock_ns(CLOCK_MONOTONIC) - atomic_load(&ids_set_at) > ANSWER_NS) &&
        follow(false);
    system_call(SYS_rt_sigprocmask, SIG_UNBLOCK, (long)&mask, 0, sizeof mask);
    return has_changed;
}

void credentials_unload(void)
{
    if (libc_action.handler != NULL &&
        swap_signal_action(SIGNAL_SET_IDS, NULL).handler == before_setting_ids)
        swap_signal_action(SIGNAL_SET_IDS, &libc_action);
}
