/* Cuts a file into pieces where an event seems to end, and parses them side by side. A piece that
 * turns out not to start between two events is parsed again, with the rest of the one before. */
#include "analyzer/readers/chrome/trace.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/stream.h"
#include "analyzer/readers/chrome/parse/envelope.h"
#include "analyzer/readers/chrome/parse/parser.h"

enum {
    PIECE_BYTES = 512 << 10,
    CUT_SEARCH_BYTES = 64 << 10,
};

struct piece {
    struct job job;
    STAILQ_ENTRY(piece) link;
    byte_array bytes;
    bool is_last;
    bool is_submitted;
    struct stretch stretch;
};

struct scan {
    struct trace *trace;
    const char *path;
    struct error *error;
    const struct read_progress *progress;
    bool failed;
    bool stopped;

    struct stream *stream;
    byte_array uncut; /* read, and in no piece yet */
    uint64_t cut_bytes;
    bool at_end;

    struct envelope envelope;
    bool found_events;
    bool may_be_list; /* the array is in no object, and has had nothing but blanks */
    struct damage damage;
    byte_array rest; /* the start of an event, or of a value around them */
    size_t rest_tried;
};

/* The place of the last `{` that follows `},`, or the size. */
static size_t guess_boundary(struct slice text)
{
    const size_t least = text.size > CUT_SEARCH_BYTES ? text.size - CUT_SEARCH_BYTES : 0;
    size_t brace = text.size;
    for (size_t at = text.size; at-- > least;) {
        const char byte = text.bytes[at];
        if (byte == '}' && brace < text.size)
            return brace;
        if (byte != ',' && !json_is_space(byte))
            brace = byte == '{' ? at : text.size;
    }
    return text.size;
}

static void parse_piece(struct job *job)
{
    stretch_parse(&((struct piece *)job)->stretch);
}

static struct piece *read_piece(struct scan *scan)
{
    struct piece *piece = memory_zeroed(1, sizeof *piece);
    byte_array *bytes = &piece->bytes;
    *bytes = (byte_array){memory_resize(NULL, PIECE_BYTES, 1), 0, PIECE_BYTES};
    bytes_append(bytes, scan->uncut.items, scan->uncut.count);
    bytes->count +=
        stream_read(scan->stream, bytes->items + bytes->count, PIECE_BYTES - bytes->count);
    piece->is_last = scan->at_end = bytes->count < PIECE_BYTES;
    const size_t size = piece->is_last ? bytes->count : guess_boundary(bytes_slice(bytes));
    scan->uncut.count = 0;
    bytes_append(&scan->uncut, bytes->items + size, bytes->count - size);
    piece->job.run = parse_piece;
    piece->stretch = (struct stretch){.text = {bytes->items, size},
                                      .offset = scan->cut_bytes,
                                      .is_last = piece->is_last,
                                      .is_bare = scan->envelope.status == ENVELOPE_AT_LINES};
    scan->cut_bytes += size;
    return piece;
}

static bool report_no_progress(void *context, uint64_t done)
{
    (void)done;
    const struct scan *scan = context;
    return scan->progress->report(scan->progress->context, stream_position(scan->stream));
}

static void finish_document(struct scan *scan)
{
    struct facts *facts = &scan->trace->facts;
    facts->origin = scan->envelope.origin;
    facts->ends_are_in_order |= facts->origin != 0;
    scan->envelope.origin = 0;
    scan->failed |= !trace_finish_document(
        scan->trace, &(struct read_progress){report_no_progress, scan}, scan->error);
}

static bool is_in_events(const struct scan *scan)
{
    return scan->envelope.status == ENVELOPE_AT_EVENTS ||
           scan->envelope.status == ENVELOPE_AT_LINES;
}

/* These two take from the text, and are false if what is left of it needs more. */
static bool take_envelope(struct scan *scan, struct slice *text, uint64_t offset, bool is_last)
{
    scan->envelope.offset = offset;
    *text = slice_from(*text, envelope_feed(&scan->envelope, *text, is_last));
    scan->found_events |= is_in_events(scan);
    scan->may_be_list = scan->envelope.status == ENVELOPE_AT_EVENTS && !scan->envelope.is_object;
    if (scan->envelope.status == ENVELOPE_AT_DOCUMENT) {
        finish_document(scan);
        trace_begin_document(scan->trace, false);
    }
    return scan->envelope.status != ENVELOPE_GOES_ON;
}

static bool take_stretch(struct scan *scan, struct slice *text, struct stretch *stretch)
{
    sorter_add_run(scan->trace->whole, &stretch->batch.whole);
    sorter_add_run(scan->trace->halves, &stretch->batch.halves);
    sorter_add_run(scan->trace->sampled, &stretch->batch.sampled);
    facts_add(&scan->trace->facts, &stretch->batch.facts);
    scan->may_be_list &= json_skip_space(*text, 0) >= stretch->consumed;
    *text = slice_from(*text, stretch->consumed);
    scan->damage = stretch->ending == STRETCH_OPEN ? stretch->damage : (struct damage){0};
    if (stretch->ending == STRETCH_CLOSED)
        scan->envelope.status = ENVELOPE_GOES_ON;
    if (stretch->ending == STRETCH_AT_DOCUMENT) {
        if (!stretch->is_bare && !scan->may_be_list)
            facts_note(&scan->trace->facts, FLAW_CUT_DOCUMENT, stretch->offset + stretch->consumed);
        envelope_abandon(&scan->envelope, scan->may_be_list);
    }
    return stretch->ending != STRETCH_OPEN;
}

/* Goes through text that ends with the piece, and keeps what it leaves open. `parsed`, unless NULL,
 * is the same text as events. */
static void take_text(struct scan *scan, struct slice text, const struct piece *piece,
                      struct stretch *parsed)
{
    const uint64_t end = piece->stretch.offset + piece->stretch.text.size;
    for (bool goes_on = true; goes_on && text.size > 0; parsed = NULL) {
        if (!is_in_events(scan)) {
            goes_on = take_envelope(scan, &text, end - text.size, piece->is_last);
            continue;
        }
        struct stretch own = {.text = text,
                              .offset = end - text.size,
                              .is_last = piece->is_last,
                              .is_bare = scan->envelope.status == ENVELOPE_AT_LINES,
                              .may_be_list = scan->may_be_list,
                              .damage = scan->damage};
        if (parsed == NULL || own.damage.is_lost || own.may_be_list ||
            own.is_bare != parsed->is_bare) {
            stretch_parse(&own);
            parsed = &own;
        }
        goes_on = take_stretch(scan, &text, parsed);
        stretch_free(&own);
    }
    byte_array rest = {0};
    bytes_append(&rest, text.bytes, text.size);
    ARRAY_FREE(&scan->rest);
    scan->rest = rest;
    scan->rest_tried = rest.count;
}

static void take_piece(struct scan *scan, struct piece *piece)
{
    const struct slice text = piece->stretch.text;
    if (scan->rest.count == 0) {
        take_text(scan, text, piece, piece->is_submitted ? &piece->stretch : NULL);
        return;
    }
    /* A long event is tried again only at twice the size, which keeps the time linear. */
    bytes_append(&scan->rest, text.bytes, text.size);
    if (piece->is_last || scan->rest.count >= 2 * scan->rest_tried ||
        scan->rest.count > CHROME_MAX_EVENT)
        take_text(scan, bytes_slice(&scan->rest), piece, NULL);
}

static void take_pieces(struct scan *scan, struct workers *workers,
                        const struct read_progress *progress)
{
    STAILQ_HEAD(, piece) pieces = STAILQ_HEAD_INITIALIZER(pieces);
    const size_t backlog = workers != NULL ? workers_backlog(workers) : 1;
    for (size_t count = 0;; count--) {
        for (; count < backlog && !scan->at_end && !scan->stopped; count++) {
            struct piece *piece = read_piece(scan);
            STAILQ_INSERT_TAIL(&pieces, piece, link);
            piece->is_submitted = workers != NULL && piece->stretch.offset > 0;
            if (piece->is_submitted)
                workers_submit(workers, &piece->job);
        }
        struct piece *piece = STAILQ_FIRST(&pieces);
        if (piece == NULL)
            return;
        STAILQ_REMOVE_HEAD(&pieces, link);
        if (piece->is_submitted)
            workers_await(workers, &piece->job);
        if (!scan->stopped)
            take_piece(scan, piece);
        scan->stopped |= !progress->report(progress->context, stream_position(scan->stream));
        stretch_free(&piece->stretch);
        ARRAY_FREE(&piece->bytes);
        free(piece);
    }
}

bool trace_scan(struct trace *trace, const char *path, struct workers *workers,
                const struct read_progress *progress, struct error *error)
{
    struct scan scan = {.trace = trace,
                        .path = path,
                        .error = error,
                        .progress = progress,
                        .envelope = {.profile = &trace->profile, .facts = &trace->facts}};
    scan.stream = stream_open(path, error);
    if (scan.stream == NULL)
        return false;
    trace_begin_document(trace, true);
    take_pieces(&scan, workers, progress);
    const bool is_open = scan.envelope.loose.depth > 0 || scan.envelope.is_in_list ||
                         (is_in_events(&scan) && scan.rest.count > 0);
    if (!scan.found_events)
        scan.failed = !error_set(error, "%s: no array of trace events was found", path);
    else if (!scan.stopped && is_open)
        facts_note(&trace->facts, FLAW_CUT, scan.cut_bytes - scan.rest.count);
    ARRAY_FREE(&scan.uncut);
    ARRAY_FREE(&scan.rest);
    finish_document(&scan);
    trace_rewind(trace);
    envelope_free(&scan.envelope);
    return stream_close(scan.stream, error) && !scan.failed;
}
