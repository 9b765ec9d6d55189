/* Reads one recording (a trace, its rotated parts and its ring file) as one stream of events.
 *
 * The stream is in time order across threads and is always well formed, whatever was lost: each
 * thread has one start and one end, each begin has its end, and a thread's times never fall.
 * Times are nanoseconds of the recording machine's CLOCK_MONOTONIC. Text is any bytes. */
#ifndef FORMAT_READ_READER_H
#define FORMAT_READ_READER_H

#include "format/error.h"
#include "format/notice.h"

#include <stddef.h>

enum trace_file_kind {
    TRACE_FILE_FOREIGN,
    TRACE_FILE_TRACE,
    TRACE_FILE_RING,
};

enum {
    TRACE_SNIFF_SIZE = 16
};

/* Tells a file by its first bytes. A trace whose first bytes are damaged is FOREIGN here, and
 * trace_open() still reads what is left of it. */
enum trace_file_kind trace_sniff(const void *start, size_t size);

/* True for a ring file or a rotated part that opening another, existing file reads already, and
 * for a snapshot that is being written. Whoever walks a directory skips these. */
bool trace_is_companion(const char *path);

struct trace_label {
    const char *key;
    const char *value;
};

struct trace_heap {
    uint32_t name;
    unsigned flags; /* enum heap_flag */
};

/* The writer's heartbeat. Sizes are bytes; -1 where unknown or without limit. */
struct trace_status {
    int64_t time;
    int64_t wall_time; /* nanoseconds since 1970, UTC */
    int64_t resident;
    int64_t peak_resident;
    int64_t cgroup_usage;
    int64_t cgroup_limit;
    int64_t file_resident; /* the part of `resident` that is files or shared memory */
    int64_t activity[STATUS_ACTIVITY_COUNT]; /* by enum status_value, from STATUS_USER */
};

/* An executable or a library. One that was loaded at two addresses may be two modules. */
struct trace_module {
    const char *path; /* NULL if the trace lacks this module */
    const uint8_t *build_id;
    size_t build_id_size;
    uint64_t bias; /* what the loader added to the file's addresses */
};

/* A return address, or a place in a runtime's source. With neither, the trace lacks the frame. */
struct trace_frame {
    uint32_t module;      /* 0: none, and the offset is an address */
    uint64_t offset;      /* an address in the module's file; its call ends just before */
    const char *function; /* else NULL */
    const char *file;     /* empty if unknown */
    uint32_t line;
};

/* A frame and its caller's stack, whose id is lower. Frame 0 stands for callers that were left out,
 * or that the trace lacks. */
struct trace_stack {
    uint32_t caller;
    uint32_t frame;
};

/* A sample that was live at a window's `heap_time`. Its own event may follow all the same. */
struct trace_live_sample {
    uint32_t heap; /* a name */
    int64_t values[SAMPLE_VALUE_COUNT];
};

/* A request's begin or end from before a window, whose other half had not been stored. */
struct trace_unpaired {
    uint64_t id;
    int64_t time;
    uint32_t name;
    bool is_end;
};

/* A stretch whose events were kept. A recording has one, or more if its snapshots lie apart. */
struct trace_window {
    int64_t start;
    int64_t end;
    bool follows_loss; /* else it starts with the recording */
    int64_t heap_time; /* from then on no thread's events are missing */
    size_t first_live_sample;
    size_t live_sample_count;
    size_t first_unpaired;
    size_t unpaired_count;
};

/* The settings that held for a time, where `passtrace ctl` or a paused start had a say. */
struct trace_tuning {
    int64_t values[TUNING_VALUE_COUNT];
    int64_t end; /* the next one's time; INT64_MAX for the last; if the next is missing, as far as
                    it is known to hold */
};

/* One that a trigger saved. */
struct trace_snapshot {
    int64_t values[SNAPSHOT_VALUE_COUNT];
    const char *subject; /* a span's name, or a reason; may be empty */
    const char *file;
};

/* The signal that ended the process, or in whose handler it ended. */
struct trace_crash {
    int signal; /* 0: there was no crash */
    int code;   /* its si_code */
    bool has_address;
    uint64_t address;
    int32_t sender_pid; /* 0 for a fault, or if unknown */
    int64_t tid;
    uint64_t stack;
};

/* Numbers are -1 and strings NULL where the trace does not give them. */
struct trace_process {
    uint64_t recording_id; /* random; equal in copies, parts and snapshots of one recording */
    int64_t pid;
    int64_t parent_pid;
    int64_t start_time;
    int64_t start_wall_time;
    int64_t last_time; /* of the last event, heartbeat or ending */
    unsigned flags;    /* enum process_flag */
    enum alloc_mode alloc_mode;
    enum ending ending;
    int64_t exit_code; /* the status if ENDING_EXITED, the signal if ENDING_DIED */
    struct trace_crash crash;
    const char *program;
    const char *host;
    const char *boot_id; /* times are comparable between traces with the same one */
    const char *const *arguments;
    size_t argument_count;
    const struct trace_label *labels;
    size_t label_count;
    const struct trace_heap *heaps; /* the named ones; one may be listed more than once */
    size_t heap_count;
    const struct trace_status *statuses; /* in time order */
    size_t status_count;
    const struct notice *notices; /* of this process, and of programs that it started */
    size_t notice_count;
    const struct trace_tuning *tunings; /* in time order */
    size_t tuning_count;
    const struct trace_snapshot *snapshots; /* by number */
    size_t snapshot_count;
    int64_t skipped[SKIPPED_VALUE_COUNT];

    /* Each by id; 0 is none. An event's stack, or any other id, may be past the end after damage.
     */
    const struct trace_module *modules;
    size_t module_count;
    const struct trace_frame *frames;
    size_t frame_count;
    const struct trace_stack *stacks;
    size_t stack_count;
    const struct trace_live_sample *live_samples;
    size_t live_sample_count;

    const struct trace_unpaired *unpaired; /* see the windows */
    const struct trace_window *windows;    /* in order; at least one */
    size_t window_count;
};

enum trace_event_type {
    TRACE_THREAD_START, /* name: the thread's last known name; tid */
    TRACE_THREAD_END,   /* record: none, or its highest RECORD_CORE_TIMES */
    TRACE_BEGIN,        /* name; record: none, RECORD_DETAIL, RECORD_PASS or RECORD_TASK */
    TRACE_END,    /* closes the thread's innermost span; no name; record: none or RECORD_COST */
    TRACE_RECORD, /* name, record: any other event's kind. RECORD_GAP comes at the gap's start */
    TRACE_ALLOC,  /* name: the heap, 0 for the default one; address, size, stack (0: none) */
    TRACE_FREE,   /* name: the heap; address */
};

enum trace_event_flag {
    TRACE_THREAD_SPAN = 1 << 0, /* begin, end: the root span that stands for a thread's life */
    TRACE_CARRIED = 1 << 1,     /* begin: restored from a later chunk, with its true, older time */
    TRACE_IN_GAP = 1 << 2,      /* begin, end: the true event was lost; this is the gap's edge */
    TRACE_UNFINISHED = 1 << 3,  /* end, thread end: still open at the end of thread or trace */
    TRACE_MAIN_THREAD = 1 << 4, /* thread start */
};

/* For printf: from the program's name, that of the root span of a thread without its own. */
#define TRACE_UNNAMED_THREAD "%.200s (thread)"

struct trace_event {
    uint8_t type;    /* enum trace_event_type */
    uint8_t flags;   /* enum trace_event_flag */
    uint16_t window; /* of a TRACE_RECORD: the index of the one that it was kept in */
    uint32_t thread; /* 0, 1, 2... in order of TRACE_THREAD_START */
    uint32_t name;   /* for trace_name(); small and dense, equal for equal text; 0 for none */
    uint32_t stack;
    int64_t time;
    int64_t tid;
    uint64_t address;
    uint64_t size;
    struct record record;
};

/* One kind of loss or repair. A clean trace has none, and so has one that was only killed. */
struct trace_problem {
    const char *kind; /* a stable word, such as "damaged_bytes" or "ring_full" */
    uint64_t count;
    const char *message; /* place and cause, without the file's name */
    bool is_damage;      /* the file is not as it was written; else the writer itself lost this */
    bool is_notice;      /* it sums up the process's notices of one cause */
    bool loses_blocks;   /* allocations or releases may be missing for it */
};

struct trace_totals {
    uint64_t bytes;            /* in the trace and its parts */
    uint64_t bytes_read;       /* so far, for a progress bar */
    uint64_t chunks;           /* valid ones */
    uint64_t events;           /* stored in those and in the ring file */
    uint64_t recovered_events; /* of which in the ring file */
    unsigned files;            /* the trace and its parts */
    const char *ring_path;     /* the ring file that was joined, or NULL */
};

struct trace_reader;

/* `path` is a trace or a ring file; neither is changed. NULL if it is missing, empty, foreign,
 * too new or without one whole chunk. */
struct trace_reader *trace_open(const char *path, struct error *error);

/* With other traces of the same recording, such as its snapshots. Each event comes once. */
struct trace_reader *trace_open_with(const char *path, const char *const *copies, size_t count,
                                     struct error *error);
void trace_close(struct trace_reader *reader);

/* The same for a recording that may go on. While it is followed, trace_next() stops short of the
 * newest events and ends no span or thread, and what is known of the process is provisional. */
struct trace_reader *trace_follow(const char *path, const char *const *copies, size_t count,
                                  struct error *error);
bool trace_is_followed(const struct trace_reader *reader);

/* Each only while it is followed, and not between two events. The first takes in what was written
 * since, and stops following if that is all. It gives false if the recording is to be opened anew:
 * it was replaced, chunks were missed, or over half of all that was read has been rotated away.
 * After the second the rest comes, as if the recording ended there. */
bool trace_catch_up(struct trace_reader *reader);
void trace_stop_following(struct trace_reader *reader);

/* Complete from trace_open() on; valid until trace_close(). */
const struct trace_process *trace_process(const struct trace_reader *reader);
const struct trace_totals *trace_totals(const struct trace_reader *reader);

/* The next event, valid until the next call; NULL at the end, or when trace_failed(). */
const struct trace_event *trace_next(struct trace_reader *reader);

/* True if reading stopped early, for lack of memory or an I/O error. Damage never stops it. */
bool trace_failed(const struct trace_reader *reader, struct error *error);

/* Terminated, and valid until trace_close(). Name 0 is "". */
const char *trace_name(const struct trace_reader *reader, uint32_t name);

/* Reads the events' names without the events, and returns the highest name. See trace_failed(). */
uint32_t trace_read_names(struct trace_reader *reader);

/* Whether a span's name is that of a traced function, and if so where the function starts. */
bool trace_name_is_function(const char *name, uint32_t *module, uint64_t *offset);

/* Complete once trace_next() has returned NULL. */
size_t trace_problems(const struct trace_reader *reader, const struct trace_problem **problems);

#endif
