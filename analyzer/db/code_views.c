#include "analyzer/db/views.h"

#include "analyzer/db/view_sql.h"
#include "analyzer/model/heap_names.h"

#include <stddef.h>

#define TEXT_IN(column) "(SELECT text FROM _code_text WHERE id = r." column ")"
#define OF_MODULE(column) "(SELECT " column " FROM _module WHERE id = r.module)"

/* clang-format off */
#define HEAP_COLUMNS \
    {"heap", NAME_IN("heap"), "The heap's name; `malloc` for the default one."}, \
    {"estimated", NULL, "1 if the figures come from samples."}

#define TALLY_COLUMNS \
    {"alloc_bytes", "r.bytes", "Bytes allocated."}, \
    {"alloc_count", "r.count", "Allocations."}, \
    {"peak_bytes", NULL, "Bytes live at the heap's peak."}, \
    {"leaked_bytes", NULL, "Bytes live when the recording ended."}, \
    {"leaked_count", NULL, "Blocks live then."}, \
    {"short_lived_count", "r.short_lived", "Blocks that their thread freed before its next allocation; NULL if `estimated`."}

#define CODE_COLUMNS \
    HEAP_COLUMNS, \
    {"alloc_bytes", "r.total_bytes", "Bytes allocated, with callees; recursion is counted once."}, \
    {"alloc_count", "r.total_count", "Allocations, with callees; recursion is counted once."}, \
    {"self_alloc_bytes", "r.bytes", "Bytes that it asked of the allocator itself."}, \
    {"self_alloc_count", "r.count", "Allocations that it asked for itself."}, \
    {"peak_bytes", NULL, "The part of `self_alloc_bytes` that was live at the heap's peak."}, \
    {"leaked_bytes", NULL, "Bytes that it asked for itself and were live when the recording ended."}, \
    {"leaked_count", NULL, "The blocks in `leaked_bytes`."}, \
    {"short_lived_count", "r.short_lived", "The part of `self_alloc_count` that its thread freed before its next allocation; NULL if `estimated`."}, \
    {"total_peak_bytes", NULL, "`peak_bytes` with callees."}, \
    {"total_leaked_bytes", NULL, "`leaked_bytes` with callees."}, \
    {"total_leaked_count", NULL, "`leaked_count` with callees."}, \
    {"total_short_lived_count", "r.total_short_lived", "`short_lived_count` with callees."}, \
    {"own_alloc_bytes", "r.own_bytes", "`self_alloc_bytes` when the standard library's go to its callers."}, \
    {"own_alloc_count", "r.own_count", "`self_alloc_count` likewise."}, \
    {"own_peak_bytes", NULL, "`peak_bytes` likewise."}, \
    {"own_leaked_bytes", NULL, "`leaked_bytes` likewise."}, \
    {"own_leaked_count", NULL, "`leaked_count` likewise."}, \
    {"own_short_lived_count", "r.own_short_lived", "`short_lived_count` likewise."}

#define SOURCE_COLUMNS \
    {"function", TEXT_IN("function"), "The source name; module plus offset where there is no symbol."}, \
    {"file", TEXT_IN("file"), "The source file; NULL if unknown."}
/* clang-format on */

static const struct view_column function_alloc[] = {
    SOURCE_COLUMNS,
    {"line", NULL, "Its line with most `alloc_bytes`; NULL if unknown."},
    CODE_COLUMNS,
    {0},
};

static const struct view_column line_alloc[] = {
    SOURCE_COLUMNS,
    {"line", NULL, "The line of the call; NULL if unknown."},
    CODE_COLUMNS,
    {0},
};

static const struct view_column call_site_alloc[] = {
    {"module", OF_MODULE("path"), "The path of the executable or library."},
    {"build_id", OF_MODULE("build_id"), "In lower-case hex; NULL if it has none."},
    {"address", NULL, "The return address in the module's file."},
    {"alloc_bytes", "r.bytes", "Bytes allocated, with callees; recursion is counted once."},
    {"alloc_count", "r.count", "Allocations, with callees; recursion is counted once."},
    {"estimated", NULL, "1 if the figures come from samples."},
    {0},
};

static const struct view_column path_alloc[] = {
    {"upid", NULL, "The `process`."},
    {"path_id", NULL, "The innermost span's row in `call_tree`; NULL outside any span."},
    HEAP_COLUMNS,
    TALLY_COLUMNS,
    {0},
};

static const struct view_column stack_alloc[] = {
    {"stack_id", NULL, "The `stack`; NULL if it is not known."},
    {"upid", NULL, "The `process`."},
    {"path_id", NULL, "The innermost span's row in `call_tree`; NULL outside any span."},
    HEAP_COLUMNS,
    TALLY_COLUMNS,
    {0},
};

static const struct view_column stack[] = {
    {"id", NULL, "Identifies the stack; greater than its caller's."},
    {"caller_id", NULL, "The stack without its innermost frame; NULL for an outermost one."},
    {"frame_id", NULL, "Its innermost frame: the rows of `frame` with this `id`."},
    {0},
};

static const struct view_column frame[] = {
    {"id", NULL, "Equal in the functions that are inlined at one address."},
    {"position", NULL, "0 for the innermost of those."},
    SOURCE_COLUMNS,
    {"line", NULL, "The line of the call; NULL if unknown."},
    {"inlined", NULL, "1 if it was inlined into the next position."},
    {"module_id", "r.module", "Its `module`; NULL for a frame that a runtime named."},
    {"address", NULL, "The return address in the module's file."},
    {"is_allocator", NULL, "1 for `malloc`, `operator new` and the like."},
    {"is_standard", NULL, "1 in a language's standard library."},
    {0},
};

static const struct view_column module[] = {
    {"id", "r.module", "Equal in the loads of one file."},
    {"upid", NULL, "The `process`."},
    {"path", OF_MODULE("path"), "Where it was on the recording machine."},
    {"build_id", OF_MODULE("build_id"), "In lower-case hex; NULL if it has none."},
    {"bias", NULL, "What the loader added to the file's addresses."},
    {0},
};

static const struct view_column allocation[] = {
    {"id", NULL, "Identifies the allocation."},
    {"utid", NULL, "The `thread` that made it; NULL if it is older than the kept events."},
    {"span_id", NULL, "The innermost open span; NULL if none."},
    {"stack_id", NULL, "Its `stack`; NULL if not recorded."},
    HEAP_COLUMNS,
    {"address", NULL, "The block's address; NULL for a sample whose release is not told."},
    {"bytes", NULL, "Its size, or the bytes that the sample stands for."},
    {"objects", NULL, "1, or the allocations that the sample stands for."},
    {"ts", NULL, "When it was made; NULL if it is older than the kept events."},
    {"free_ts", NULL, "When it was freed; NULL if that was not seen."},
    {"lifetime", "max(r.free_ts - r.ts, 0)", "`free_ts` less `ts`."},
    {0},
};

#define CALL_ROWS                                                                       \
    "(SELECT module, address, CAST(total(bytes) AS INT) AS bytes,"                      \
    " CAST(total(count) AS INT) AS count, max(estimated) AS estimated FROM _call_alloc" \
    " JOIN _frame ON id = frame AND position = 0"                                       \
    " WHERE heap NOT IN (SELECT id FROM _name WHERE text = '" MAPPED_HEAP "') GROUP BY frame)"

const struct view code_views[] = {
    {"function_alloc", "One row per function and heap, over all inputs.",
     "(SELECT * FROM _code_alloc WHERE kind = 0)", function_alloc},
    {"line_alloc", "One row per line of a function and heap, over all inputs.",
     "(SELECT * FROM _code_alloc WHERE kind = 1)", line_alloc},
    {"call_site_alloc", "One row per call instruction that led to allocations.", CALL_ROWS,
     call_site_alloc},
    {"path_alloc", "One row per process, call path and heap, without children.", "_heap_alloc",
     path_alloc},
    {"stack_alloc", "One row per stack, process, call path and heap.", "_stack_alloc", stack_alloc},
    {"stack", "One row per distinct call stack, over all inputs.", "_stack", stack},
    {"frame", "One row per function at a return address.", "_frame", frame},
    {"module", "One row per load of an executable or a library.", "_module_load", module},
    {"allocation", "One row per block or sample; empty without `import --allocations`.",
     "_allocation", allocation},
    {0},
};
