#include "analyzer/query/crash.h"

#include "analyzer/query/rows.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

enum {
    ANY_CODE = -1,
    MAX_PERIOD = 16,
    FEWEST_REPEATS = 4,
};

static const char *fault_words(int signal, int code)
{
    static const struct {
        int signal;
        int code;
        const char *words;
    } faults[] = {
        {SIGSEGV, SEGV_MAPERR, ", where nothing is mapped"},
        {SIGSEGV, SEGV_ACCERR, ", which forbids that access"},
        {SIGSEGV, SI_KERNEL, ", with no address: most often a pointer is garbage"},
        {SIGBUS, BUS_ADRALN, ", which is misaligned"},
        {SIGBUS, BUS_ADRERR, ", past the end of a mapped file or of its disk's room"},
        {SIGFPE, FPE_INTDIV, ", an integer division by zero or its overflow"},
        {SIGFPE, ANY_CODE, ", an arithmetic trap"},
        {SIGILL, ANY_CODE, ", an illegal instruction"},
        {SIGTRAP, ANY_CODE, ", a breakpoint or a trap"},
        {SIGSYS, ANY_CODE, ", a forbidden system call"},
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        if (faults[i].signal == signal && (faults[i].code == code || faults[i].code == ANY_CODE))
            return faults[i].words;
    }
    return "";
}

struct crash_phrase crash_describe(const struct trace_crash *crash, int64_t pid)
{
    const char *name = crash->signal < NSIG ? sigabbrev_np(crash->signal) : NULL;
    char detail[32] = "";
    if (crash->has_address)
        snprintf(detail, sizeof detail, " at 0x%" PRIx64, crash->address);
    else if (crash->sender_pid > 0 && crash->sender_pid == pid)
        snprintf(detail, sizeof detail, ", raised by itself");
    else if (crash->sender_pid > 0)
        snprintf(detail, sizeof detail, ", sent by pid %" PRId32, crash->sender_pid);
    struct crash_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "SIG%s%s%s", name != NULL ? name : "?", detail,
             crash->code > 0 ? fault_words(crash->signal, crash->code) : "");
    return phrase;
}

static void take_crash(void *context, sqlite3_stmt *row)
{
    struct crash *crash = context;
    crash->cause = (struct trace_crash){
        .signal = sqlite3_column_int(row, 0),
        .code = sqlite3_column_int(row, 1),
        .has_address = sqlite3_column_type(row, 2) != SQLITE_NULL,
        .address = (uint64_t)sqlite3_column_int64(row, 2),
        .sender_pid = sqlite3_column_int(row, 3),
        .tid = row_number(row, 4),
    };
    crash->utid = row_number(row, 5);
    free(crash->thread_name);
    crash->thread_name = row_text(row, 6);
}

bool crash_load(sqlite3 *db, int64_t upid, struct crash *crash, struct error *error)
{
    *crash = (struct crash){0};
    return rows_formatted(db, take_crash, crash, error,
                          "SELECT crash_signal, crash_code, fault_address, crash_sender_pid, tid,"
                          " crash_utid, t.name FROM process p LEFT JOIN thread t"
                          " ON utid = crash_utid WHERE p.upid = %lld AND crash_signal > 0",
                          (long long)upid) &&
           (crash->cause.signal == 0 ||
            rows_formatted(db, wait_frame_take, &crash->frames, error,
                           "SELECT function, file, line FROM crash_stack WHERE upid = %lld"
                           " ORDER BY position",
                           (long long)upid));
}

void crash_free(struct crash *crash)
{
    free(crash->thread_name);
    wait_frames_free(&crash->frames);
}

static bool is_same_frame(const struct wait_frame *a, const struct wait_frame *b)
{
    return strcmp(a->function, b->function) == 0 &&
           strcmp(a->place != NULL ? a->place : "", b->place != NULL ? b->place : "") == 0;
}

size_t crash_repeats(const struct crash *crash, size_t first, size_t *period)
{
    const struct wait_frame *frames = crash->frames.items;
    for (*period = 1; *period <= first && *period <= MAX_PERIOD; ++*period) {
        size_t end = first;
        while (end < crash->frames.count && is_same_frame(&frames[end], &frames[end - *period]))
            end++;
        const size_t rounds = (end - first) / *period;
        if (rounds >= FEWEST_REPEATS)
            return rounds * *period;
    }
    return 0;
}
