/* The record: the one extensible shape in trace and ring files (spec/trace.md, "Records"). */
#ifndef FORMAT_RECORD_H
#define FORMAT_RECORD_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    RECORD_MAX_VALUES = 32,
    RECORD_MAX_TEXT = 16384,
    RECORD_EVENT_KINDS = 64, /* the kinds of events are below this, those of facts are not */
};

enum record_kind {
    RECORD_NONE = 0,

    /* Events of a thread. */
    RECORD_DETAIL = 1,       /* on a begin; text: the detail */
    RECORD_MARK = 2,         /* the event's name is the mark's */
    RECORD_THREAD_START = 3, /* see enum thread_value; text: the name that the kernel has */
    RECORD_THREAD_NAME = 4,  /* text: the new name */
    RECORD_THREAD_EXIT = 5,  /* text: the name that the kernel has */
    RECORD_GAP = 6,          /* see enum gap_value */

    RECORD_PASS = 7, /* on a begin; see enum pass_value; text: the detail */
    RECORD_COST = 8, /* on a pass's or a task's end; by enum profile_column, up to retained */
    RECORD_TASK =
        9, /* on a begin, named by its purpose; see enum task_value; text: its pass's name */
    RECORD_HAS_TASKS = 10, /* the innermost pass has made its first task; the pass's serial */
    RECORD_GC = 11,        /* named by its pool; see enum gc_value; text: the cause */
    RECORD_SUM = 12,   /* named by its counter; what the innermost span has added since the last */
    RECORD_PEAK = 13,  /* named by its counter; the innermost span's largest since the last */
    RECORD_LEVEL = 14, /* named by its counter; the value from now on */
    RECORD_BULK_ALLOC = 15,   /* named by its heap; bytes, objects */
    RECORD_BULK_FREE = 16,    /* named by its heap; bytes, taken from the newest in bulk */
    RECORD_HEAP_RELEASE = 17, /* named by its heap, all of which is freed */
    RECORD_PROCESS_COST =
        18, /* so far, like RECORD_COST; abs-top-heap is the mark at the first pass */
    RECORD_SAMPLE =
        19, /* a block that stands for others, named by its heap; see enum sample_value */
    RECORD_MAPPING = 20,    /* see enum mapping_value */
    RECORD_CPU = 21,        /* a CPU sample; see enum cpu_value */
    RECORD_WAIT = 22,       /* at its end; see enum wait_value; text: the call */
    RECORD_CORE_TIMES = 23, /* so far; see enum core_value */

    RECORD_SPAN_ARG = 24,    /* named by its key; of the innermost span; see enum arg_value */
    RECORD_ASYNC_BEGIN = 25, /* named by its request; the request's id */
    RECORD_ASYNC_END = 26,   /* the request's id */
    RECORD_LINK = 27,        /* the id of a request that the innermost span works for */
    RECORD_FIBER = 28,       /* on a begin or an end; see enum fiber_value */
    RECORD_KEPT_FROM = 32, /* not stored: the thread's events lack that much of a window's start */

    /* Facts about the process. */
    RECORD_NAME = 64,         /* ring file only. id; text: the name */
    RECORD_PROCESS = 65,      /* see enum process_value; text: the program */
    RECORD_HOST = 66,         /* text: the host's name */
    RECORD_BOOT = 67,         /* text: the kernel's boot id */
    RECORD_ARGUMENT = 68,     /* index; text: one word of the command line */
    RECORD_LABEL = 69,        /* length of the key; text: the key, then the value */
    RECORD_STATUS = 70,       /* see enum status_value */
    RECORD_LOSSES = 71,       /* running totals, in the order of enum loss_cause */
    RECORD_ENDING = 72,       /* see enum ending_value */
    RECORD_HEAP = 73,         /* enum heap_flag; text: the heap's name */
    RECORD_MODULE = 74,       /* see enum module_value; text: the build id, then the path */
    RECORD_FRAME = 75,        /* see enum frame_value */
    RECORD_SOURCE_FRAME = 76, /* see enum source_value; text: the function, then the file */
    RECORD_STACKS = 77,       /* see enum stacks_value; text: varints */
    RECORD_LIVE_SAMPLE = 78,  /* from before this file; see enum sample_value; text: its heap */
    RECORD_NOTICE = 79,       /* see format/notice.h */
    RECORD_THREAD_TIMES = 82, /* as the drain saw them; see enum core_value */
    RECORD_SNAPSHOT = 83,     /* see enum snapshot_value; text: the subject, then the file's name */
    RECORD_SKIPPED = 84,      /* running totals; see enum skipped_value */
    RECORD_TUNING = 85,       /* the settings from now on; see enum tuning_value */
    RECORD_RENEWAL = 86,      /* when files were found removed, and made anew */
    RECORD_CRASH = 87,        /* see enum crash_value */
    RECORD_FILE_START = 89,   /* of a rotated file: the time of the last event in those before it */
    RECORD_UNPAIRED = 92,     /* from before this file; see enum unpaired_value; text: the name */
};

struct record {
    uint8_t kind;
    uint8_t value_count;
    bool cut; /* the text was longer than RECORD_MAX_TEXT */
    uint32_t text_size;
    const int64_t *values;
    const char *text; /* any bytes, not terminated */
};

/* A record may have fewer values than its reader knows of. */
static inline int64_t record_value(const struct record *record, unsigned index, int64_t absent)
{
    return index < record->value_count ? record->values[index] : absent;
}

enum thread_value {
    THREAD_SERIAL, /* 1, 2, 3... within the recording: the kernel reuses its ids */
    THREAD_TID,
    THREAD_START_TIME, /* only in a chunk's list of threads */
    THREAD_VALUE_COUNT,
};

enum gap_value {
    GAP_EVENTS,     /* how many were lost; -1 if unknown; or GAP_PAUSED */
    GAP_KEPT_DEPTH, /* spans that stayed open throughout */
    GAP_DEPTH,      /* spans open after it */
    GAP_DURATION,   /* not stored: the reader adds it */
    GAP_VALUE_COUNT,
};

enum {
    GAP_PAUSED = -2 /* none was lost: the recording was paused */
};

enum pass_value {
    PASS_SERIAL, /* from 1, unique in the process */
    PASS_FLAGS,  /* enum pass_flag */
    PASS_VALUE_COUNT,
};

enum pass_flag {
    PASS_ACCUMULATES = 1 << 0,
};

enum task_value {
    TASK_SERIAL, /* equal in the runs of one task */
    TASK_PASS,   /* its pass's serial; 0 if it was made outside any */
    TASK_VALUE_COUNT,
};

enum arg_value {
    ARG_BITS, /* the integer, or the bits of the double */
    ARG_TYPE, /* enum arg_type; an integer if left out */
    ARG_VALUE_COUNT,
};

enum arg_type {
    ARG_INT = 0,
    ARG_REAL = 1,
    ARG_TEXT = 2, /* the record's text */
    ARG_NULL = 3,
};

/* By which one core's stamps may lag, so that a request seems to end before it begins. */
enum {
    REQUEST_SKEW_NS = 1000
};

enum unpaired_value {
    UNPAIRED_ID,
    UNPAIRED_TIME,
    UNPAIRED_IS_END,
    UNPAIRED_VALUE_COUNT,
};

/* Of the begin of a fiber's run. The begins that resume its spans have none, nor has any end. */
enum fiber_value {
    FIBER_ID,
    FIBER_KNOWN_SPANS, /* that it has open from its last run; 0 if that run's begin was lost */
    FIBER_VALUE_COUNT,
};

enum gc_value {
    GC_START_TIME,
    GC_DURATION,
    GC_FLAGS, /* enum gc_flag */
    GC_VALUE_COUNT,
};

enum gc_flag {
    GC_THIS_THREAD = 1 << 0, /* else it stopped every thread */
};

enum heap_flag {
    HEAP_FROM_MALLOC =
        1 << 0, /* its bytes count in a span's own only where malloc is not recorded */
};

enum sample_value {
    SAMPLE_ADDRESS, /* 0 if its release will not be told */
    SAMPLE_BYTES,
    SAMPLE_OBJECTS,
    SAMPLE_STACK,
    SAMPLE_VALUE_COUNT,
};

enum mapping_value {
    MAPPING_CHANGE, /* enum mapping_change */
    MAPPING_ADDRESS,
    MAPPING_BYTES,
    MAPPING_FLAGS, /* enum mapping_flag */
    MAPPING_STACK,
    MAPPING_VALUE_COUNT,
};

enum mapping_change {
    MAPPING_MAP = 1, /* anonymous memory, in place of whatever was there */
    MAPPING_UNMAP = 2,
    MAPPING_PROTECT = 3,
    MAPPING_MOVE_FROM = 4, /* the first half of an mremap, of a file's pages too */
    MAPPING_MOVE_TO = 5,
};

enum mapping_flag {
    MAPPING_NO_ACCESS = 1 << 0,
    MAPPING_NO_RESERVE = 1 << 1,
    MAPPING_SHARED = 1 << 2,
    MAPPING_STAYS = 1 << 3, /* the range that is moved from is still mapped */
};

enum wait_value {
    WAIT_STACK,
    WAIT_DURATION, /* up to the event */
    WAIT_HOLDER,   /* the tid that had the lock when the wait began; 0 if unknown */
    WAIT_FLAGS,    /* enum wait_flag */
    WAIT_VALUE_COUNT,
};

enum wait_flag {
    WAIT_UNFINISHED = 1 << 0, /* it goes on for as long as the recording */
};

/* Nanoseconds; -1 if unknown. */
enum core_value {
    CORE_CPU,
    CORE_RUNNABLE,
    CORE_SERIAL, /* the thread's; only in RECORD_THREAD_TIMES */
    CORE_VALUE_COUNT,
};

enum cpu_value {
    CPU_STACK,
    CPU_DURATION, /* the nanoseconds on a core that it stands for */
    CPU_FLAGS,    /* enum cpu_flag */
    CPU_HZ,       /* the rate that was asked for */
    CPU_VALUE_COUNT,
};

enum cpu_flag {
    CPU_IN_RECORDER = 1 << 0, /* it has no stack */
    CPU_HAS_PERF = 1 << 1,    /* its thread had a perf event, and not the timer alone */
};

enum module_value {
    MODULE_ID,
    MODULE_BIAS,
    MODULE_BUILD_ID_SIZE,
    MODULE_VALUE_COUNT,
};

enum frame_value {
    FRAME_ID,
    FRAME_MODULE,
    FRAME_OFFSET,
    FRAME_VALUE_COUNT,
};

enum source_value {
    SOURCE_ID,
    SOURCE_LINE,
    SOURCE_FUNCTION_SIZE,
    SOURCE_VALUE_COUNT,
};

enum stacks_value {
    STACKS_FIRST,
    STACKS_COUNT,
    STACKS_VALUE_COUNT,
};

/* Every id is below its limit. */
enum {
    MAX_MODULE_IDS = 1 << 14,
    MAX_FRAME_IDS = 1 << 21,
    MAX_STACK_IDS = 1 << 23,
};

/* The name of a traced function's span: its module's id and its offset there. */
#define FUNCTION_NAME_FORMAT "\001%" PRIu32 "+%" PRIx64

enum process_value {
    PROCESS_PID,
    PROCESS_PARENT_PID,
    PROCESS_START_TIME,
    PROCESS_START_WALL_TIME,
    PROCESS_FLAGS,
    PROCESS_ALLOC_MODE,
    PROCESS_VALUE_COUNT,
};

enum process_flag {
    PROCESS_THREAD_SPANS = 1 << 0,     /* each thread's life is a root span */
    PROCESS_CYCLE_COUNTER = 1 << 1,    /* events were stamped with the cycle counter */
    PROCESS_BLOCKS_WHEN_FULL = 1 << 2, /* else a full ring drops */
    PROCESS_FORKED = 1 << 3,           /* began at a fork, in the parent's program */
    PROCESS_OWN_ALLOCATOR = 1 << 4,    /* the executable's malloc bypasses the preload library */
    PROCESS_FLIGHT_RECORDER = 1 << 5,  /* old events are rotated away */
    PROCESS_WAITS = 1 << 8,            /* blocking calls were watched */
};

enum alloc_mode {
    ALLOC_EXPLICIT = 0, /* no preload library: only what the program reports */
    ALLOC_OFF = 1,
    ALLOC_COUNTS = 2,
    ALLOC_SAMPLED = 3,
    ALLOC_STACKS = 4,
};

enum tuning_value {
    TUNING_SERIAL, /* 0 for those at the start, then one more for each change */
    TUNING_TIME,
    TUNING_PAUSED,
    TUNING_ALLOC_MODE,
    TUNING_SAMPLE_BYTES,
    TUNING_CPU_HZ,        /* 0: off */
    TUNING_SHORTEST_WAIT, /* 0: off */
    TUNING_VALUE_COUNT,
};

enum ending_value {
    ENDING_TIME,
    ENDING_HOW,
    ENDING_CODE, /* the exit status or the signal; -1 if unknown */
    ENDING_VALUE_COUNT,
};

enum status_value {
    STATUS_TIME,
    STATUS_WALL_TIME,
    STATUS_RESIDENT,
    STATUS_PEAK_RESIDENT,
    STATUS_CGROUP_USAGE,
    STATUS_CGROUP_LIMIT,
    STATUS_FILE_RESIDENT, /* the part of the resident size that is files or shared memory */
    STATUS_USER,          /* this and the next five are running totals; times are nanoseconds */
    STATUS_SYSTEM,
    STATUS_MINOR_FAULTS,
    STATUS_MAJOR_FAULTS,
    STATUS_VOLUNTARY_SWITCHES,
    STATUS_INVOLUNTARY_SWITCHES,
    STATUS_THREADS,
    STATUS_DESCRIPTORS,
    STATUS_THROTTLED, /* this and the next are running totals of the cgroup */
    STATUS_THROTTLED_PERIODS,
    STATUS_VALUE_COUNT,
};

enum snapshot_value {
    SNAPSHOT_NUMBER,
    SNAPSHOT_FLAGS, /* enum snapshot_flag */
    SNAPSHOT_CAUSE, /* enum snapshot_cause */
    SNAPSHOT_TIME,
    SNAPSHOT_WALL_TIME,
    SNAPSHOT_AMOUNT, /* the duration or the size that broke a rule */
    SNAPSHOT_LIMIT,
    SNAPSHOT_TID, /* on which the span or the request began; else 0 */
    SNAPSHOT_REQUEST_ID,
    SNAPSHOT_SUBJECT_SIZE, /* of the span's name, or of the reason that was given */
    SNAPSHOT_VALUE_COUNT,
};

enum snapshot_flag {
    SNAPSHOT_IS_THIS = 1 << 0,  /* the fact is in the snapshot that it tells of */
    SNAPSHOT_IS_EARLY = 1 << 1, /* it lacks the time after its cause */
    SNAPSHOT_OF_REQUEST = 1 << 2,
};

enum snapshot_cause {
    CAUSE_PROGRAM = 0, /* passtrace_trigger */
    CAUSE_CTL = 1,
    CAUSE_SLOW = 2,
    CAUSE_OPEN = 3,
    CAUSE_RESIDENT = 4,
    CAUSE_COUNT,
};

/* Incidents that got no snapshot. */
enum skipped_value {
    SKIPPED_RATE,
    SKIPPED_BUDGET,
    SKIPPED_FAILED,
    SKIPPED_UNWATCHED, /* requests that the rules lost sight of */
    SKIPPED_ERROR,     /* no total: the errno of the last failure */
    SKIPPED_VALUE_COUNT,
};

enum {
    STATUS_ACTIVITY_COUNT = STATUS_VALUE_COUNT - STATUS_USER
};

enum crash_value {
    CRASH_SIGNAL,
    CRASH_CODE,  /* its si_code */
    CRASH_FLAGS, /* enum crash_flag */
    CRASH_ADDRESS,
    CRASH_SENDER, /* a pid; 0 for a fault, or if unknown */
    CRASH_TID,
    CRASH_STACK,
    CRASH_VALUE_COUNT,
};

enum crash_flag {
    CRASH_HAS_ADDRESS = 1 << 0,
};

enum loss_cause {
    LOSS_RING_FULL,
    LOSS_INTERRUPTED,
    LOSS_NO_RING,
    LOSS_WRITE_FAILED,
    LOSS_UNMATCHED_END,
    LOSS_TOO_DEEP,
    LOSS_TEXT_CUT,
    LOSS_NAME_REFUSED,
    LOSS_COUNTER_REFUSED,
    LOSS_STACK_CUT,
    LOSS_CALLS_TOO_DEEP,
    LOSS_CAUSE_COUNT,
};

enum ending {
    ENDING_UNKNOWN = 0,  /* the trace is cut short and there is no ring file */
    ENDING_STOPPED = 1,  /* passtrace_stop */
    ENDING_EXITED = 2,   /* exit or _exit */
    ENDING_EXECUTED = 3, /* replaced by another program */
    ENDING_DIED = 4,     /* gone without a word, most often by a signal */
    ENDING_RUNNING = 5,  /* still recording when it was read or its snapshot was taken */
};

#endif
