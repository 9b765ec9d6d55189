#include "analyzer/import/fingerprint.h"

#include "analyzer/import/warnings.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#define KNOWN " FROM _fingerprint JOIN _input ON id = input_id WHERE identity != 0"

enum {
    MAX_SKIPS_NAMED = 3
};

uint64_t file_checksum(const char *path, uint64_t size, const struct load_options *options)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return 0;
    unsigned char buffer[1 << 16];
    XXH3_state_t *hash = XXH3_createState();
    if (hash == NULL) {
        close(descriptor);
        return 0;
    }
    XXH3_64bits_reset(hash);
    while (size > 0 && !load_is_cancelled(options)) {
        const size_t wanted = size < sizeof buffer ? size : sizeof buffer;
        const ssize_t got = TEMP_FAILURE_RETRY(read(descriptor, buffer, wanted));
        if (got <= 0)
            break;
        XXH3_64bits_update(hash, buffer, (size_t)got);
        size -= (uint64_t)got;
    }
    close(descriptor);
    const uint64_t sum = size == 0 ? XXH3_64bits_digest(hash) : 0;
    XXH3_freeState(hash);
    return sum;
}

bool fingerprints_take(struct plan *plan, const struct load_options *options, struct error *error)
{
    for (size_t index = 0; index < plan->sources.count; index++) {
        struct source *source = &plan->sources.items[index];
        if (source->probe.identity != 0)
            continue;
        source->probe.identity = file_checksum(source->file->path, source->probe.bytes, options);
        source->probe.events = source->probe.bytes;
    }
    return !load_is_cancelled(options) || error_set(error, "cancelled");
}

struct sighting {
    long long run; /* 0 if the database does not have the input */
    bool is_other_state;
};

/* A file under the name of a known one, which still starts with that one's bytes. */
static long long find_shorter(struct sequence *sequence, const struct source *source,
                              const struct load_options *options)
{
    long long run = 0;
    sqlite3_stmt *row = sequence_query(
        sequence,
        "SELECT run, identity, extent" KNOWN " AND +path = %Q AND format = %Q AND extent < %lld"
        " ORDER BY id DESC LIMIT 1",
        source->file->name, source->format->name, (long long)source->probe.events);
    while (sequence_step(sequence, row))
        if (file_checksum(source->file->path, (uint64_t)sqlite3_column_int64(row, 2), options) ==
            (uint64_t)sqlite3_column_int64(row, 1))
            run = sqlite3_column_int64(row, 0);
    return run;
}

static struct sighting look_up(struct sequence *sequence, const struct source *source,
                               const struct load_options *options)
{
    static const char query[] = "SELECT run" KNOWN " AND identity = %lld AND format = %Q"
                                " AND (extent = %lld) = %d";
    const long long identity = (long long)source->probe.identity;
    const long long extent = (long long)source->probe.events;
    const char *format = source->format->name;
    const long long run = sequence_number(sequence, query, identity, format, extent, true);
    /* Of a ninja log only the last build is read, so one that has grown is a new run. */
    if (run != 0 || source->format == &ninja_format)
        return (struct sighting){run, false};
    if (source->format == &native_format)
        return (struct sighting){sequence_number(sequence, query, identity, format, extent, false),
                                 true};
    return (struct sighting){find_shorter(sequence, source, options), true};
}

void fingerprints_sift(struct sequence *sequence, const struct plan *plan, struct plan *fresh,
                       const struct load_options *options)
{
    static const char *const causes[] = {
        "as it is",
        "as it was at another time; to have it as it is now, import all again with --replace",
    };
    size_t skips[COUNT_OF(causes)] = {0};
    for (size_t index = 0; index < plan->sources.count; index++) {
        const struct source *source = &plan->sources.items[index];
        const struct sighting seen = look_up(sequence, source, options);
        if (seen.run == 0)
            ARRAY_PUSH(&fresh->sources, *source);
        else if (skips[seen.is_other_state]++ < MAX_SKIPS_NAMED)
            load_warn(options, "%s: skipped, since run %lld has it %s", source->file->name,
                      seen.run, causes[seen.is_other_state]);
    }
    for (size_t cause = 0; cause < COUNT_OF(causes); cause++)
        if (skips[cause] > MAX_SKIPS_NAMED)
            load_warn(options, "skipped %zu more, each of which the database has %s",
                      skips[cause] - MAX_SKIPS_NAMED, causes[cause]);
}
