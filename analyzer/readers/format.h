/* An input format is one file that fills in this struct, and one row in EACH_INPUT_FORMAT. */
#ifndef ANALYZER_READERS_FORMAT_H
#define ANALYZER_READERS_FORMAT_H

#include "analyzer/base/array.h"
#include "analyzer/sink/sink.h"
#include "format/error.h"

/* The first bytes of a file. Every format but the native one sees them decompressed. */
struct file_head {
    char bytes[8192];
    size_t size;
};

/* The process that a recording is of. Numbers are -1 if not given. */
struct recorded_process {
    int64_t pid;
    int64_t start_wall_time;
    char program[32]; /* cut to fit */
};

enum profile_clock {
    PROFILE_CLOCK_UNKNOWN,   /* the file does not say: monotonic, wall, or neither */
    PROFILE_CLOCK_MONOTONIC, /* the recording's */
    PROFILE_CLOCK_WALL,      /* nanoseconds since 1970 */
    PROFILE_CLOCK_LOST,      /* from a start that a file which is cut short no longer gives */
};

/* The process that a tool's profile is of, and a moment in its life. */
struct profile_subject {
    int64_t pid;
    int64_t time;
    enum profile_clock clock;
    bool is_cut;    /* where it may have given its start */
    bool is_export; /* passtrace wrote it */
};

/* What is known of a file before its events are read. */
struct input_probe {
    uint64_t bytes;
    uint64_t identity; /* equal in copies of one recording; 0 if the format has none */
    uint64_t events;
    bool is_excerpt;   /* a snapshot or a flight recorder: another copy may have what it lacks */
    const char *clock; /* the column of `input` */
    bool has_period;
    struct sink_period period;
    struct recorded_process recorded; /* if it has a period */
};

/* Other files of the same recording, such as its snapshots. */
typedef ARRAY(const char *) copy_paths;

struct join;
struct parsed_input;
struct symbols;
struct workers;

struct read_progress {
    /* To be called every few milliseconds with this file's bytes so far. False: stop reading. */
    bool (*report)(void *context, uint64_t bytes_read);
    void *context;
};

/* Errors start with the path. */
struct input_format {
    const char *name;
    /* A format has one of these two: it is told by its head, or by a line anywhere in a log. */
    bool (*recognizes)(const char *path, const struct file_head *head);
    bool (*is_sign_line)(const char *line);
    /* Where the tool's own text starts, after any prefix; NULL if the line does not tell. It must
     * tell for each sign line, unless those are told even with their prefix. Without this function,
     * prefix_guess() is asked. */
    const char *(*own_text)(const char *line);
    bool is_told_with_prefix;
    const char *first_column; /* of a CSV file, which is told by that title; else NULL */
    /* True for a file that is read as a part of another. May be NULL. */
    bool (*is_companion)(const char *path);
    /* False if the file is of no use. */
    bool (*probe)(const char *path, struct input_probe *probe, struct error *error);
    /* Feeds the sink's current input. False if an error stopped it early. */
    bool (*read)(const char *path, struct sink *sink, struct symbols *symbols,
                 const struct read_progress *progress, struct error *error);
    /* In place of `read`, for a format whose probe gives an identity. */
    bool (*read_copies)(const char *path, const copy_paths *copies, struct sink *sink,
                        struct symbols *symbols, const struct read_progress *progress,
                        struct error *error);
    /* For a file that holds runs before the one that `read` gives; else NULL. They count from 1. */
    int64_t (*count_runs)(const char *path);
    bool (*read_run)(const char *path, int64_t number, struct sink *sink,
                     const struct read_progress *progress, struct error *error);

    /* A format has `read`, or these two. Any thread may parse; `workers` and `progress` are NULL
     * if it is a worker itself. Feeding frees the result, and does no more if `sink` is NULL. */
    struct parsed_input *(*parse)(const char *path, struct workers *workers,
                                  const struct read_progress *progress);
    bool (*feed)(struct parsed_input *parsed, uint64_t bytes, struct sink *sink,
                 struct symbols *symbols, const struct read_progress *progress,
                 struct error *error);

    /* A format that parses may have these two, to be joined to a recording of the same process.
     * The first is false if the file does not tell its process. The second gives the events to the
     * join; `feed` still follows, and then reports only what was wrong with the file. */
    bool (*identify)(const char *path, struct profile_subject *subject);
    void (*join)(struct parsed_input *parsed, struct join *join, struct sink *sink,
                 struct symbols *symbols, const struct read_progress *progress);
    /* A format of totals has `read`, and then this in place of `join`. */
    bool (*join_totals)(const char *path, struct sink_track *thread, struct sink *sink,
                        struct error *error);
};

/* True of what lies beside traces and holds no events: saved names, and a flight recorder's unused
 * parts. A shell's `*` names these too, which is no mistake. */
bool input_is_accessory(const char *path, const struct file_head *head);

/* Every format. The first to recognize a file's head reads it alone. */
#define EACH_INPUT_FORMAT(ROW) \
    ROW(native_format)         \
    ROW(chrome_format)         \
    ROW(measureme_format)      \
    ROW(cpuprofile_format)     \
    ROW(pprof_format)          \
    ROW(perf_format)           \
    ROW(folded_format)         \
    ROW(ocaml_format)          \
    ROW(scalac_csv_format)     \
    ROW(scalac_console_format) \
    ROW(gcc_format)            \
    ROW(clang_format)          \
    ROW(rustc_format)          \
    ROW(ghc_format)            \
    ROW(ninja_format)

#define INPUT_FORMAT_DECLARATION(format) extern const struct input_format format;
EACH_INPUT_FORMAT(INPUT_FORMAT_DECLARATION)

bool file_head_read(const char *path, struct file_head *head, struct error *error);

struct format_names {
    char text[512];
};

/* With commas between them. */
struct format_names input_format_names(void);

/* NULL, with the names in the error, if there is none of that name. */
const struct input_format *input_format_named(const char *name, struct error *error);

/* Of a file that no format took: the first column's title, if it is in the head; else NULL. */
const char *input_format_moved_column(const struct file_head *head);

struct format_search {
    const char *path;
    const struct file_head *head;
    bool named;                        /* given as an INPUT, not found in a directory */
    const struct input_format *wanted; /* NULL for any */
};

typedef ARRAY(const struct input_format *) format_list;

/* Appends the formats to read a file as: a log may hold several compilers' profiles. False if it
 * found none and could not read the whole file. */
bool input_formats_find(const struct format_search *search, format_list *found,
                        struct error *error);

#endif
