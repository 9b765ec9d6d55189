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
    bool failed;
    bool stopped;

    struct stream *stream;
    byte_array uncut; /* read, and in no piece yet */
    uint64_t cut_bytes;
    bool at_end;

    struct envelope envelope;
    bool found_events;
    bool is_lost;
    byte_array rest; /* the start of an event */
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
    piece->stretch = (struct stretch){.text = {bytes->items, size}, .offset = scan->cut_bytes};
    scan->cut_bytes += size;
    return piece;
}

static void refuse(struct scan *scan, uint64_t offset, bool too_deep)
{
    if (too_deep)
        error_set(scan->error, "%s: byte %ju: JSON is nested more than %d deep", scan->path,
                  (uintmax_t)offset, CHROME_MAX_NESTING);
    else
        error_set(scan->error, "%s: byte %ju: an event or a value is larger than %d MiB",
                  scan->path, (uintmax_t)offset, CHROME_MAX_EVENT_MIB);
    scan->failed = scan->stopped = true;
}

/* Returns the bytes that it took. */
static size_t take_envelope(struct scan *scan, struct slice text, uint64_t offset)
{
    const size_t mark = offset == 0 ? text.size - json_without_mark(text).size : 0;
    scan->envelope.offset = offset + mark;
    const size_t consumed = mark + envelope_feed(&scan->envelope, slice_from(text, mark));
    const enum envelope_status status = scan->envelope.status;
    scan->found_events |= status == ENVELOPE_AT_EVENTS;
    if (status == ENVELOPE_TOO_DEEP || status == ENVELOPE_TOO_LARGE)
        refuse(scan, offset + consumed, status == ENVELOPE_TOO_DEEP);
    if (status == ENVELOPE_MALFORMED && scan->found_events)
        facts_note(&scan->trace->facts, FLAW_TRAILING, offset + consumed - (consumed > 0));
    scan->stopped |= status == ENVELOPE_MALFORMED;
    return consumed;
}

static void take_stretch(struct scan *scan, struct stretch *stretch)
{
    sorter_add_run(scan->trace->whole, &stretch->batch.whole);
    sorter_add_run(scan->trace->halves, &stretch->batch.halves);
    sorter_add_run(scan->trace->sampled, &stretch->batch.sampled);
    facts_add(&scan->trace->facts, &stretch->batch.facts);
    scan->is_lost = stretch->is_lost && stretch->ending == STRETCH_OPEN;
    if (stretch->ending == STRETCH_TOO_DEEP || stretch->ending == STRETCH_TOO_LARGE)
        refuse(scan, stretch->offset + stretch->consumed, stretch->ending == STRETCH_TOO_DEEP);
}

/* Goes through text that ends at `end` in the file, and keeps an event that it leaves open.
 * `parsed`, unless NULL, is the same text as events. */
static void take_text(struct scan *scan, struct slice text, uint64_t end, struct stretch *parsed)
{
    bool in_events = scan->envelope.status == ENVELOPE_AT_EVENTS;
    for (bool open = false; text.size > 0 && !open && !scan->stopped; parsed = NULL) {
        if (!in_events) {
            text = slice_from(text, take_envelope(scan, text, end - text.size));
            in_events = scan->envelope.status == ENVELOPE_AT_EVENTS;
            continue;
        }
        struct stretch own = {.text = text, .offset = end - text.size, .is_lost = scan->is_lost};
        struct stretch *stretch = parsed != NULL ? parsed : &own;
        if (parsed == NULL)
            stretch_parse(&own);
        take_stretch(scan, stretch);
        text = slice_from(text, stretch->consumed);
        in_events = open = stretch->ending == STRETCH_OPEN;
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
    const uint64_t end = piece->stretch.offset + text.size;
    if (scan->rest.count == 0) {
        take_text(scan, text, end, piece->is_submitted && !scan->is_lost ? &piece->stretch : NULL);
        return;
    }
    /* A long event is tried again only at twice the size, which keeps the time linear. */
    bytes_append(&scan->rest, text.bytes, text.size);
    if (piece->is_last || scan->rest.count >= 2 * scan->rest_tried ||
        scan->rest.count > CHROME_MAX_EVENT)
        take_text(scan, bytes_slice(&scan->rest), end, NULL);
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
    struct scan scan = {
        .trace = trace, .path = path, .error = error, .envelope.profile = &trace->profile};
    scan.stream = stream_open(path, error);
    if (scan.stream == NULL)
        return false;
    take_pieces(&scan, workers, progress);
    if (!scan.found_events && !scan.failed)
        scan.failed = !error_set(error, "%s: no array of trace events was found", path);
    else if (!scan.stopped &&
             (scan.envelope.status == ENVELOPE_AT_EVENTS || scan.envelope.depth > 0))
        facts_note(&trace->facts, FLAW_CUT, scan.cut_bytes - scan.rest.count);
    trace->facts.origin = scan.envelope.origin;
    trace->facts.ends_are_in_order |= scan.envelope.origin != 0;
    envelope_free(&scan.envelope);
    ARRAY_FREE(&scan.uncut);
    ARRAY_FREE(&scan.rest);
    return stream_close(scan.stream, error) && !scan.failed;
}
