#include "writer/drain/triggers/cuts.h"

#include <string.h>

void cuts_note(struct cuts *cuts, struct output *output, int64_t now, int64_t reach)
{
    if (cuts->count > 0 &&
        now - cuts->items[(cuts->count - 1) % MAX_CUTS].time < reach / CUTS_IN_REACH)
        return;
    struct cut *cut = &cuts->items[cuts->count++ % MAX_CUTS];
    cut->time = now;
    cut->place = trace_file_end(&output->trace);
    buffer_clear(&cut->live_samples);
    output_set_aside(output, ASIDE_LIVE_SAMPLES, &cut->live_samples);
}

void cuts_choose(const struct cuts *cuts, int64_t time, struct cut *copy)
{
    static const struct cut start;
    const uint64_t first = cuts->count > MAX_CUTS ? cuts->count - MAX_CUTS : 0;
    const struct cut *chosen = first > 0 ? &cuts->items[first % MAX_CUTS] : &start;
    for (uint64_t i = first; i < cuts->count && cuts->items[i % MAX_CUTS].time <= time; i++)
        chosen = &cuts->items[i % MAX_CUTS];
    copy->time = chosen->time;
    copy->place = chosen->place;
    buffer_clear(&copy->live_samples);
    buffer_put(&copy->live_samples, chosen->live_samples.bytes, chosen->live_samples.size);
    copy->live_samples.failed |= chosen->live_samples.failed;
}

/* The size of the chunk's facts that follow `*at`, which is then past them. */
static uint32_t step(const struct buffer *aside, size_t *at)
{
    uint32_t size = 0;
    memcpy(&size, aside->bytes + *at, sizeof size);
    *at += sizeof size + size;
    return size;
}

static uint64_t count_chunks(const struct buffer *aside)
{
    uint64_t count = 0;
    for (size_t at = 0; at < aside->size && !aside->failed; step(aside, &at))
        count++;
    return count;
}

static void seal_all(const struct buffer *aside, struct output *output, uint64_t *sequence,
                     struct buffer *chunks)
{
    struct chunk_builder *builder = &output->encoder.builder;
    chunks->failed |= aside->failed;
    for (size_t at = 0; at < aside->size && !chunks->failed;) {
        const uint32_t size = step(aside, &at);
        chunk_begin(builder, CHUNK_FACTS);
        builder->header.lane = SNAPSHOT_PREAMBLE;
        buffer_put(&builder->parts[PART_FACTS], aside->bytes + at - size, size);
        if (chunk_seal(builder, output->trace.recording_id, (*sequence)++))
            buffer_put(chunks, builder->sealed.bytes, builder->sealed.size);
        else
            chunks->failed = true;
    }
}

void cut_apply(const struct cut *cut, struct output *output, struct snapshot_plan *plan)
{
    if (cut->time == 0 || !trace_file_has(&output->trace, cut->place))
        return;
    struct buffer facts = {0};
    output_set_aside(output, ASIDE_FACTS, &facts);
    const uint64_t count = count_chunks(&facts) + count_chunks(&cut->live_samples);
    /* Numbers that are missing before the first tell a reader that older events are gone. */
    if (count < cut->place.sequence) {
        uint64_t sequence = cut->place.sequence - count;
        seal_all(&facts, output, &sequence, &plan->preamble);
        seal_all(&cut->live_samples, output, &sequence, &plan->preamble);
        output_thread_states(output); /* of those that have been quiet since */
        plan->start = &cut->place;
    }
    buffer_release(&facts);
}

void cuts_release(struct cuts *cuts)
{
    for (uint64_t i = 0; i < cuts->count && i < MAX_CUTS; i++)
        buffer_release(&cuts->items[i].live_samples);
    cuts->count = 0;
}
