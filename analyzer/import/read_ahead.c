#include "analyzer/import/read_ahead.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/workers.h"

/* A larger file is shared among the cores piece by piece, when its turn comes. */
enum {
    SMALL_FILE_BYTES = 4 << 20
};

struct file_job {
    struct job job;
    const struct source *source; /* NULL unless it is under way */
    struct parsed_input *parsed;
};

struct read_ahead {
    const struct plan *plan;
    struct workers *workers;
    struct file_job *jobs;
    size_t next;
};

struct read_ahead *read_ahead_create(const struct plan *plan)
{
    struct read_ahead *ahead = memory_zeroed(1, sizeof *ahead);
    ahead->plan = plan;
    ahead->workers = workers_create();
    ahead->jobs = memory_zeroed(plan->sources.count + 1, sizeof *ahead->jobs);
    return ahead;
}

static void parse_file(struct job *job)
{
    struct file_job *file = (struct file_job *)job;
    file->parsed = file->source->format->parse(file->source->file->path, NULL, NULL);
}

static struct parsed_input *await_file(struct read_ahead *ahead, struct file_job *file)
{
    workers_await(ahead->workers, &file->job);
    file->source = NULL;
    return file->parsed;
}

struct parsed_input *read_ahead_take(struct read_ahead *ahead, size_t index,
                                     const struct read_progress *progress)
{
    const size_t end = index + workers_backlog(ahead->workers);
    ahead->next = ahead->next > index ? ahead->next : index + 1;
    for (; ahead->next < end && ahead->next < ahead->plan->sources.count; ahead->next++) {
        const struct source *later = &ahead->plan->sources.items[ahead->next];
        if (later->format->parse != NULL && later->probe.bytes <= SMALL_FILE_BYTES) {
            ahead->jobs[ahead->next] = (struct file_job){.job.run = parse_file, .source = later};
            workers_submit(ahead->workers, &ahead->jobs[ahead->next].job);
        }
    }
    const struct source *source = &ahead->plan->sources.items[index];
    return ahead->jobs[index].source != NULL
               ? await_file(ahead, &ahead->jobs[index])
               : source->format->parse(source->file->path, ahead->workers, progress);
}

void read_ahead_free(struct read_ahead *ahead)
{
    for (size_t index = 0; index < ahead->plan->sources.count; index++) {
        const struct source *source = ahead->jobs[index].source;
        struct error unused;
        if (source != NULL)
            source->format->feed(await_file(ahead, &ahead->jobs[index]), 0, NULL, NULL, NULL,
                                 &unused);
    }
    workers_free(ahead->workers);
    free(ahead->jobs);
    free(ahead);
}
