/* Follows what `passtrace ctl` changed, so that a block whose release could not be seen is not
 * taken for a live one. */
#ifndef ANALYZER_READERS_NATIVE_TUNINGS_H
#define ANALYZER_READERS_NATIVE_TUNINGS_H

#include "analyzer/sink/async/requests.h"
#include "analyzer/sink/sink.h"
#include "format/read/reader.h"

struct native_tunings {
    struct sink *sink;
    const struct trace_process *process;
    struct requests *requests;
    uint32_t upid;
    uint32_t mapped_heap;
    uint32_t malloc_heaps[2]; /* the default one, and what a runtime takes of it or 0 */
    enum alloc_mode mode;

    size_t learned;
    size_t next;
    int64_t next_time; /* when native_tunings_advance() is due */
    bool is_paused;
    bool misses_malloc_releases; /* of blocks that are no samples */
    bool misses_unmappings;
    bool has_missed_blocks;
    int64_t forgotten_bytes;
};

/* With the first fields set, before any event, and again when the process has more. If it may go
 * on, the end of its last one is not known. */
void native_tunings_learn(struct native_tunings *tunings, bool may_go_on);
void native_tunings_advance(struct native_tunings *tunings, int64_t time);

/* After the last event. Says what is not known. */
void native_tunings_end(struct native_tunings *tunings);

#endif
