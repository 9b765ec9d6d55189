/* Sums of span costs by name, by name and detail, and by call path. */
#ifndef ANALYZER_SINK_ROLLUP_ROLLUP_H
#define ANALYZER_SINK_ROLLUP_ROLLUP_H

#include "analyzer/db/store.h"
#include "analyzer/sink/rollup/sums.h"
#include "analyzer/sink/sink.h"

/* spec/sql.md states these. */
enum {
    ROLLUP_MAX_PATHS = 250000,
    ROLLUP_MAX_DETAIL_ROWS = 250000,
    ROLLUP_MAX_DETAIL_BYTES = 32 << 20,
};

enum {
    ROLLUP_FIRST_NAMES = 1024,
    ROLLUP_SLOWEST_DETAILS = 64,
};

/* The rows in which one open span counts. It is the outermost in a row if no span around it
 * counts there too; only then is its inclusive cost added, so that recursion counts once. */
struct rollup_place {
    uint32_t name;
    uint32_t path;
    uint32_t detail_row; /* 0 without a detail */
    uint32_t detail;     /* the text's id; 0 without one, or if it is in `loose_detail` */
    char *loose_detail;  /* a detail past the limit */
    bool outermost_in_name;
    bool outermost_in_path;
    bool outermost_in_detail;
    bool is_folded; /* its path is `(other)` */
    bool is_late;   /* its detail's row is `(other)` */
};

/* The names of one track's open spans. Zeroed but for `track`, it is empty. */
struct open_names {
    uint32_t track;
    uint64_t first[ROLLUP_FIRST_NAMES / 64]; /* a bit each; the roll-up keeps the later names */
};

/* Spans that were counted under `(other)`. */
struct rollup_overflow {
    uint64_t paths;
    uint64_t details;
};

struct rollup;

struct rollup *rollup_create(struct store *store);

/* Writes the sums and the texts, and frees the roll-up. */
void rollup_finish(struct rollup *rollup);

/* Before any span: of the rows by detail, only the ROLLUP_SLOWEST_DETAILS are to be written. */
void rollup_keep_slowest_details(struct rollup *rollup);

uint32_t rollup_name(struct rollup *rollup, const char *text, size_t size);
const char *rollup_name_text(const struct rollup *rollup, uint32_t name);

/* Stands above the roots of side and async tracks, so that their paths stay apart. */
#define ROLLUP_OVERLAPPING UINT32_MAX

/* `parent_path` is 0 or ROLLUP_OVERLAPPING for a root. */
void rollup_enter(struct rollup *rollup, struct open_names *open, uint32_t parent_path,
                  const struct sink_span *span, struct rollup_place *place);

/* `span_id` is 0 if the span has no row. */
void rollup_leave(struct rollup *rollup, struct open_names *open, struct rollup_place *place,
                  const struct span_cost *cost, int64_t span_id);

/* The id of an open span's detail, or 0, for a row that refers to it. Call it once a span. */
int64_t rollup_keep_detail(struct rollup *rollup, const struct rollup_place *place);

/* An open span's detail, or NULL. */
const char *rollup_detail_text(const struct rollup *rollup, const struct rollup_place *place);

/* The name of a path's innermost span; 0 for 0. */
uint32_t rollup_path_name(struct rollup *rollup, uint32_t path);

/* The ids of the name and of the detail that a place's `detail_row` stands for. */
void rollup_detail_row(const struct rollup *rollup, uint32_t row, uint32_t *name, uint32_t *detail);

/* Only at its end is it known whether an input has allocation data. */
struct rollup_overflow rollup_end_input(struct rollup *rollup, bool has_allocations);

/* The same for an input that will go on after others. */
void rollup_pause_input(struct rollup *rollup, bool has_allocations);

#endif
