#include "analyzer/symbols/perf_map.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/regular_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAP_PATH(pid) "/tmp/perf-" pid ".map"

enum {
    LONGEST_LINE = 4096,    /* the rest of a name is cut */
    FILE_CLOCK_LAG_MS = 20, /* files' times come from a coarser clock */
    LAST_WORDS_MS = 5000,   /* a process may write after the last that was heard of it */
    NS_PER_MS = 1000 * 1000,
};

struct identity {
    char path[48];
    char build_id[17];
};

/* The addresses to name, and a segment tree over them that holds the latest entry for each range.
 * So an entry costs little, however many addresses it covers. */
struct search {
    ARRAY(uint64_t) addresses; /* ascending */
    uint32_t *latest;          /* indexes of `names` plus one; the leaves are the second half */
    ARRAY(const char *) names;
};

static struct identity identity_of(const struct trace_process *process)
{
    struct identity identity;
    snprintf(identity.path, sizeof identity.path, MAP_PATH("%" PRId64), process->pid);
    snprintf(identity.build_id, sizeof identity.build_id, "%016" PRIx64, process->recording_id);
    return identity;
}

bool perf_map_is_module(const struct named_module *module)
{
    return fnmatch(MAP_PATH("*"), module->path, FNM_PATHNAME) == 0;
}

const struct named_module *perf_map_module(struct symbols *symbols,
                                           const struct trace_process *process)
{
    const struct identity identity = identity_of(process);
    return symbols_known_module(symbols, identity.path, identity.build_id);
}

const char *perf_map_function(const struct named_module *module, uint64_t address)
{
    const uint64_t known = module ? map_get(&module->points_by_offset[POINT_CALL], address) : 0;
    return known ? module->frames.items[module->points.items[known - 1].first].function : NULL;
}

static bool ran_in_this_boot(const struct trace_process *process)
{
    char here[64] = "";
    FILE *in = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (in == NULL)
        return false;
    const bool is_read = fgets(here, sizeof here, in) != NULL;
    fclose(in);
    here[strcspn(here, "\n")] = '\0';
    return is_read && process->boot_id != NULL && strcmp(here, process->boot_id) == 0;
}

/* Anyone may write to /tmp, and ids of processes come round again. NULL if the file is sound. */
static const char *distrust(int descriptor, const struct trace_process *process,
                            const char *trace_path)
{
    struct stat map;
    struct stat trace;
    if (fstat(descriptor, &map) != 0 || stat(trace_path, &trace) != 0)
        return strerror(errno);
    if (map.st_uid != trace.st_uid && map.st_uid != 0)
        return "it belongs to another user than the trace";
    if (map.st_nlink != 1)
        return "it has other links";
    const double age_ms =
        (double)map.st_mtim.tv_sec * 1000 +
        ((double)map.st_mtim.tv_nsec - (double)process->start_wall_time) / NS_PER_MS;
    const double life_ms = ((double)process->last_time - (double)process->start_time) / NS_PER_MS;
    const bool has_ended = process->ending == ENDING_EXITED || process->ending == ENDING_DIED ||
                           process->ending == ENDING_EXECUTED;
    if (age_ms < -FILE_CLOCK_LAG_MS)
        return "it is older than the process";
    return has_ended && age_ms > life_ms + LAST_WORDS_MS ? "it was written after the process ended"
                                                         : NULL;
}

static int compare_addresses(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* How many frames lie before `code`. A frame's address is past the start of its instruction. */
static size_t count_before(const struct search *search, uint64_t code)
{
    size_t low = 0;
    for (size_t high = search->addresses.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (search->addresses.items[middle] <= code)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool scan_hex(char **at, uint64_t *number)
{
    char *start = *at;
    errno = 0;
    *number = strtoull(start, at, 16);
    const bool is_number =
        isxdigit((unsigned char)*start) && errno == 0 && isblank((unsigned char)**at);
    *at += strspn(*at, " \t");
    return is_number;
}

/* "START SIZE NAME", with both numbers in hex. */
static bool take_entry(struct symbols *symbols, struct search *search, char *line)
{
    uint64_t start = 0;
    uint64_t size = 0;
    if (!scan_hex(&line, &start) || !scan_hex(&line, &size) || size > UINT64_MAX - start ||
        *line == '\0')
        return false;
    size_t low = search->addresses.count + count_before(search, start);
    size_t high = search->addresses.count + count_before(search, start + size);
    if (low < high)
        ARRAY_PUSH(&search->names, symbols_text(symbols, line));
    for (; low < high; low /= 2, high /= 2) {
        if (low % 2 == 1)
            search->latest[low++] = (uint32_t)search->names.count;
        if (high % 2 == 1)
            search->latest[--high] = (uint32_t)search->names.count;
    }
    return true;
}

/* Gives the number of the first line that is no entry, or 0. A last line without its end is none:
 * the runtime had not finished it. */
static size_t read_entries(struct symbols *symbols, struct search *search, FILE *in)
{
    size_t first_bad = 0;
    size_t number = 1;
    char line[LONGEST_LINE];
    size_t size = 0;
    for (int byte; (byte = getc_unlocked(in)) != EOF;) {
        if (byte != '\n') {
            if (size + 1 < sizeof line)
                line[size++] = (char)byte;
            continue;
        }
        line[size - (size > 0 && line[size - 1] == '\r')] = '\0';
        if (line[strspn(line, " \t")] != '\0' && !take_entry(symbols, search, line) &&
            first_bad == 0)
            first_bad = number;
        size = 0;
        number++;
    }
    return first_bad == 0 && size > 0 ? number : first_bad;
}

static void keep_names(struct symbols *symbols, const struct search *search,
                       const struct identity *identity)
{
    if (search->names.count == 0)
        return;
    struct named_module *module = symbols_module(symbols, identity->path, identity->build_id);
    for (size_t index = 0; index < search->addresses.count; index++) {
        uint32_t latest = 0;
        for (size_t node = search->addresses.count + index; node > 0; node /= 2)
            latest = MAX(latest, search->latest[node]);
        if (latest == 0)
            continue;
        const struct named_point point = {POINT_CALL, search->addresses.items[index],
                                          .first = module->frames.count};
        ARRAY_PUSH(&module->frames,
                   (struct source_frame){.function = search->names.items[latest - 1]});
        symbols_add_point(module, point);
    }
}

static bool read_map(struct symbols *symbols, const struct trace_process *process,
                     const char *trace_path, struct search *search, struct error *error)
{
    const struct identity identity = identity_of(process);
    struct stat status;
    if (lstat(identity.path, &status) != 0 || !ran_in_this_boot(process))
        return true;
    const int descriptor = regular_file_open(identity.path, O_NOFOLLOW, error);
    if (descriptor < 0)
        return false;
    const char *problem = distrust(descriptor, process, trace_path);
    FILE *in = problem == NULL ? fdopen(descriptor, "r") : NULL;
    if (in == NULL) {
        error_set(error, "%s: not used: %s", identity.path, problem ? problem : strerror(errno));
        close(descriptor);
        return false;
    }
    qsort(search->addresses.items, search->addresses.count, sizeof(uint64_t), compare_addresses);
    search->latest = memory_zeroed(2 * search->addresses.count, sizeof *search->latest);
    const size_t bad_line = read_entries(symbols, search, in);
    const int failure = ferror(in) ? errno : 0;
    fclose(in);
    keep_names(symbols, search, &identity);
    if (failure != 0)
        return error_set(error, "%s: %s", identity.path, strerror(failure));
    return bad_line == 0 ||
           error_set(error, "%s:%zu: expected a start and a size in hex, a name and a line feed",
                     identity.path, bad_line);
}

bool perf_map_read(struct symbols *symbols, const struct trace_process *process,
                   const char *trace_path, struct error *error)
{
    const struct named_module *known = perf_map_module(symbols, process);
    struct search search = {0};
    for (size_t id = 1; id < process->frame_count; id++) {
        const struct trace_frame *frame = &process->frames[id];
        if (trace_frame_is_generated(frame) && perf_map_function(known, frame->offset) == NULL)
            ARRAY_PUSH(&search.addresses, frame->offset);
    }
    /* With names saved already, a map that has since been replaced is no news. */
    const bool is_read = search.addresses.count == 0 ||
                         read_map(symbols, process, trace_path, &search, error) || known != NULL;
    ARRAY_FREE(&search.addresses);
    ARRAY_FREE(&search.names);
    free(search.latest);
    return is_read;
}
