#include "writer/compilers/gcc/spans.h"

static const size_t BYTES_BETWEEN_ESTIMATES = 4 << 20;

static passtrace_heap heap;
static size_t charged; /* of timevar_ggc_mem_total */
static size_t charged_at_estimate;
static size_t live;

/* gcc tells what it allocates, but not what it frees. The collector can hold no more than the
 * resident private memory that is not malloc's. SIZE_MAX if that is unknown. */
static size_t most_held()
{
    char text[128] = "";
    const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return SIZE_MAX;
    const ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    if (size <= 0)
        return SIZE_MAX;
    char *at = text;
    strtoul(at, &at, 10);
    const size_t resident = strtoul(at, &at, 10);
    const size_t shared = strtoul(at, &at, 10);
    const size_t own = (resident - shared) * static_cast<size_t>(getpagesize());
    const struct mallinfo2 arenas = mallinfo2();
    return own - MIN(own, arenas.arena + arenas.hblkhd);
}

/* Makes room for `coming` bytes, which gcc has already allocated. */
static void estimate_frees(size_t coming)
{
    const int saved_errno = errno;
    const size_t held = most_held();
    errno = saved_errno;
    const size_t kept = held - MIN(held, coming);
    if (live > kept) {
        passtrace_heap_free_bulk(heap, live - kept);
        live = kept;
    }
    charged_at_estimate = timevar_ggc_mem_total;
}

static void charge()
{
    const size_t bytes = timevar_ggc_mem_total - charged;
    if (bytes == 0)
        return;
    if (timevar_ggc_mem_total - charged_at_estimate >= BYTES_BETWEEN_ESTIMATES)
        estimate_frees(bytes);
    passtrace_heap_alloc_bulk(heap, bytes, 0);
    charged += bytes;
    live += bytes;
}

void spans_start()
{
    heap = passtrace_heap_create("ggc", 0);
}

void span_begin(passtrace_name name, const char *detail)
{
    charge();
    if (detail != nullptr)
        passtrace_begin_detail(name, detail);
    else
        passtrace_begin(name);
}

void span_end()
{
    charge();
    passtrace_end();
}

void spans_unwind(unsigned depth)
{
    charge();
    passtrace_unwind(depth);
}

void collection_begin()
{
    span_begin(PASSTRACE_NAME("GarbageCollection"));
    passtrace_gc_begin(PASSTRACE_NAME("ggc"), nullptr, 0);
}

void collection_end()
{
    passtrace_gc_end();
    estimate_frees(0);
    span_end();
}
