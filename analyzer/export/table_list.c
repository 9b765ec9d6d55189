#include "analyzer/export/table_list.h"

#include "analyzer/model/heap_names.h"

#include <stddef.h>

/* clang-format off */
#define ID(name) {#name, COLUMN_ID, NULL}
#define TEXT(name) {#name, COLUMN_TEXT, NULL}
#define NUMBER(name) {#name, COLUMN_NUMBER, NULL}
#define INPUT_OF_PROCESS {"input_id", COLUMN_ID, "(SELECT input_id FROM process WHERE upid = r.upid)"}

static const struct exported_column span_columns[] = {
    ID(input_id), ID(id), ID(parent_id), ID(track_id), ID(utid), NUMBER(depth), TEXT(kind),
    TEXT(name), TEXT(detail), TEXT(category), NUMBER(ts), NUMBER(dur), NUMBER(self_dur),
    NUMBER(unfinished), NUMBER(inexact), NUMBER(alloc_bytes), NUMBER(alloc_count),
    NUMBER(self_alloc_bytes), {"recursion", COLUMN_NUMBER, "NULL"}, {0},
};

static const struct exported_column input_columns[] = {
    ID(id), TEXT(path), TEXT(format), TEXT(clock), NUMBER(bytes), {0},
};

static const struct exported_column diagnostic_columns[] = {
    ID(input_id), TEXT(kind), NUMBER(count), TEXT(message), {0},
};

static const struct exported_column process_columns[] = {
    ID(input_id), ID(upid), ID(parent_upid), NUMBER(pid), TEXT(name), TEXT(cmdline), TEXT(host),
    TEXT(boot_id), NUMBER(start_ts), NUMBER(end_ts), NUMBER(start_wall_time), TEXT(ending),
    NUMBER(exit_status), NUMBER(signal), TEXT(alloc_mode), NUMBER(estimated), NUMBER(peak_resident),
    NUMBER(alloc_bytes), NUMBER(alloc_count), {0},
};

static const struct exported_column label_columns[] = {
    INPUT_OF_PROCESS, ID(upid), TEXT(key), TEXT(value), {0},
};

static const struct exported_column thread_columns[] = {
    INPUT_OF_PROCESS, ID(utid), ID(upid), NUMBER(tid), TEXT(name), NUMBER(start_ts), NUMBER(end_ts),
    {0},
};

static const struct exported_column pass_columns[] = {
    INPUT_OF_PROCESS, ID(id), ID(upid), TEXT(name), TEXT(detail), NUMBER(dur), NUMBER(cpu_dur),
    NUMBER(user_dur), NUMBER(idle_dur), NUMBER(gc_dur), NUMBER(alloc_bytes), NUMBER(top_heap),
    NUMBER(retained_heap), NUMBER(recursion), {0},
};

static const struct exported_column gc_columns[] = {
    INPUT_OF_PROCESS, ID(upid), ID(pass_id), TEXT(pool), TEXT(cause), NUMBER(ts), NUMBER(dur), {0},
};

static const struct exported_column heap_columns[] = {
    INPUT_OF_PROCESS, ID(upid), TEXT(heap), NUMBER(peak_bytes), NUMBER(end_bytes),
    NUMBER(estimated), {0},
};

static const struct exported_column mark_columns[] = {
    ID(input_id), ID(span_id), ID(utid), TEXT(name), NUMBER(ts), {0},
};

/* clang-format on */

const struct exported_table exported_spans = {"span", "span", span_columns};

const struct exported_table other_exported_tables[] = {
    {"input", "input", input_columns},
    {"diagnostic", "diagnostic", diagnostic_columns},
    {"process", "process", process_columns},
    {"label", "label r", label_columns},
    {"thread", "thread r", thread_columns},
    {"pass", "pass r", pass_columns},
    {"gc", "gc r", gc_columns},
    {"heap", "(SELECT * FROM heap WHERE " NOT_MAPPED ") r", heap_columns},
    {"mark", "mark", mark_columns},
    {0},
};
