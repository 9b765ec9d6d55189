/* Loading: the recording starts from the environment, with no help from the program. */
#include "writer/preload/preload.h"

#include "writer/core/producer.h"
#include "writer/library/api.h"
#include "writer/library/lifecycle.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Atomic int preload_state;
struct preload_settings preload_settings;
static unsigned process_flags;

void *next_definition_slow(void *_Atomic *cache, const char *name)
{
    static THREAD_LOCAL bool looking;
    if (looking)
        return NULL;
    const int saved_errno = errno;
    const bool was_inside = inside_writer;
    looking = true;
    inside_writer = true;
    void *found = dlsym(RTLD_NEXT, name);
    if (found == NULL)
        dlerror();
    inside_writer = was_inside;
    looking = false;
    atomic_store_explicit(cache, found, memory_order_relaxed); /* see next_definition() */
    errno = saved_errno;
    return found;
}

/* An executable's own malloc comes before every library's, ours too. A symbol that the
 * executable only imports may have an address there as well, but no definition. */
static bool executable_has_own_allocator(void)
{
    Dl_info first;
    Dl_info ours;
    const ElfW(Sym) *symbol = NULL;
    return dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &first, (void **)&symbol, RTLD_DL_SYMENT) != 0 &&
           dladdr(&preload_state, &ours) != 0 && first.dli_fbase != ours.dli_fbase &&
           symbol != NULL && symbol->st_shndx != SHN_UNDEF;
}

/* No call returns this error to the program, so it is said where the loader says its own. */
static void complain(const char *cause)
{
    char line[256];
    const int size =
        snprintf(line, sizeof line, "passtrace: %s; the preload library records nothing\n", cause);
    (void)!write(STDERR_FILENO, line, (size_t)size);
}

static bool read_alloc_mode(void)
{
    static const char *const modes[] = {[ALLOC_OFF] = "off",
                                        [ALLOC_COUNTS] = "counts",
                                        [ALLOC_SAMPLED] = "sampled",
                                        [ALLOC_STACKS] = "stacks"};
    const char *setting = secure_getenv("PASSTRACE_ALLOC");
    for (enum alloc_mode mode = ALLOC_OFF; mode <= ALLOC_STACKS; mode++) {
        preload_settings.alloc_mode = mode;
        if (setting == NULL || *setting == '\0' ? mode == ALLOC_SAMPLED
                                                : strcmp(setting, modes[mode]) == 0)
            return true;
    }
    complain("PASSTRACE_ALLOC must be off, counts, sampled or stacks");
    return false;
}

static bool read_number(const char *name, uint64_t *number, uint64_t usual, uint64_t least,
                        uint64_t most)
{
    const char *text = secure_getenv(name);
    *number = text == NULL || *text == '\0' ? usual : 0;
    if (settings_read_size(name, number) && least <= *number && *number <= most)
        return true;
    char cause[128];
    snprintf(cause, sizeof cause, "%s must be from %" PRIu64 " to %" PRIu64, name, least, most);
    complain(cause);
    return false;
}

static bool read_settings(void)
{
    return read_alloc_mode() &&
           read_number("PASSTRACE_SAMPLE_BYTES", &preload_settings.sample_bytes, 256 << 10, 1,
                       1 << 30) &&
           read_number("PASSTRACE_FUNCTION_DEPTH", &preload_settings.function_depth, 128, 0,
                       MAX_DEPTH / 2);
}

void preload_begin_recording(void)
{
    const int saved_errno = errno;
    if (lifecycle_start_preloaded(preload_settings.alloc_mode, process_flags) == -EINVAL)
        complain("a PASSTRACE_ variable is malformed");
    if (current_generation() != 0) {
        producer_join();
        if (preload_settings.alloc_mode != ALLOC_OFF)
            atomic_store(&preload_state, PRELOAD_COUNTING);
    }
    errno = saved_errno;
}

void preload_start(void)
{
    int unstarted = PRELOAD_UNSTARTED;
    /* Until the C library has set itself up there is no environment to read. */
    if (environ == NULL ||
        !atomic_compare_exchange_strong(&preload_state, &unstarted, PRELOAD_IDLE))
        return;
    const int saved_errno = errno;
    inside_writer = true;
    if (read_settings()) {
        const bool bypassed =
            preload_settings.alloc_mode != ALLOC_OFF && executable_has_own_allocator();
        process_flags = PROCESS_THREAD_SPANS | (bypassed ? PROCESS_OWN_ALLOCATOR : 0);
        preload_begin_recording();
    }
    inside_writer = false;
    errno = saved_errno;
}

__attribute__((constructor)) static void load(void)
{
    preload_start();
}

HOOK preload_api_function passtrace_preload_api;

const struct api *passtrace_preload_api(void)
{
    preload_start();
    return lifecycle_is_preloaded() ? &own_api : NULL;
}
