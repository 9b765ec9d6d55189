/* Loading: the recording starts from the environment, with no help from the program. */
#include "writer/preload/preload.h"

#include "format/time_settings.h"
#include "writer/core/notices.h"
#include "writer/core/producer.h"
#include "writer/library/api.h"
#include "writer/library/crashes/crashes.h"
#include "writer/library/lifecycle.h"
#include "writer/preload/allocators/sanitizers.h"
#include "writer/preload/dynamic.h"
#include "writer/unwind/code_cache.h"

#include <errno.h>
#include <gnu/lib-names.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool code_hides_own = true;
_Atomic int preload_state;
struct preload_settings preload_settings;
static unsigned process_flags;
static enum alloc_mode first_mode;

/* Its own calls of it are direct, and cannot be seen. */
static bool executable_has_own_allocator(void)
{
    const struct link_map *executable = first_link_map();
    const struct dynamic dynamic = dynamic_read(executable->l_addr, executable->l_ld);
    return dynamic_definition(&dynamic, "malloc") != NULL;
}

/* No call returns this error to the program, so it is said where the loader says its own. */
static void complain(const char *cause)
{
    char line[256];
    snprintf(line, sizeof line, "%s; the preload library records nothing", cause);
    notices_print(line);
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

static bool read_waits(void)
{
    const char *text = secure_getenv("PASSTRACE_WAITS");
    uint64_t shortest = 0;
    if (text == NULL || *text == '\0' || wait_setting_parse(text, &shortest)) {
        preload_settings.shortest_wait = (int64_t)shortest;
        return true;
    }
    complain("PASSTRACE_WAITS must be " WAITS_SETTING);
    return false;
}

static bool read_cpu(void)
{
    const char *setting = secure_getenv("PASSTRACE_CPU");
    if (setting == NULL || *setting == '\0' || cpu_setting_parse(setting, &preload_settings.cpu_hz))
        return true;
    complain("PASSTRACE_CPU must be " CPU_SETTING);
    return false;
}

static bool read_settings(void)
{
    return read_alloc_mode() && read_cpu() && read_waits() &&
           read_number("PASSTRACE_SAMPLE_BYTES", &preload_settings.sample_bytes, 256 << 10, 1,
                       MAX_SAMPLE_BYTES) &&
           read_number("PASSTRACE_FUNCTION_DEPTH", &preload_settings.function_depth, 128, 0,
                       MAX_DEPTH / 2);
}

void preload_begin_recording(void)
{
    const int saved_errno = errno;
    if (lifecycle_start_preloaded(first_mode, process_flags) == -EINVAL)
        complain("a PASSTRACE_ variable is malformed");
    if (current_generation() != 0) {
        producer_join();
        if (first_mode != ALLOC_OFF)
            atomic_store(&preload_state,
                         preload_settings.allocations_rest ? PRELOAD_RESTING : PRELOAD_COUNTING);
    }
    errno = saved_errno;
}

/* The C library's own, since a library that fakes the time may come before it. */
static void choose_clock(void)
{
    for (const struct link_map *object = first_link_map(); object != NULL;
         object = object->l_next) {
        if (!names_match(basename(object->l_name), LIBC_SO))
            continue;
        const struct dynamic libc = dynamic_read(object->l_addr, object->l_ld);
        const Elf64_Sym *symbol = dynamic_definition(&libc, "clock_gettime");
        if (symbol != NULL)
            clock_reader = (__typeof__(clock_reader))(libc.bias + symbol->st_value);
    }
}

static void start_recording(void)
{
    choose_clock();
    const bool has_sanitizer = sanitizer_bypass();
    preload_settings.has_sanitizer = has_sanitizer;
    if (!read_settings())
        return;
    /* A sanitizer's blocks and their costs are not those of the program. */
    const bool is_sanitized = has_sanitizer && preload_settings.alloc_mode != ALLOC_OFF;
    if (is_sanitized)
        preload_settings.alloc_mode = ALLOC_OFF;
    first_mode = preload_settings.alloc_mode;
    preload_settings.has_only_exact_blocks =
        first_mode == ALLOC_COUNTS || first_mode == ALLOC_STACKS;
    const bool bypassed =
        preload_settings.alloc_mode != ALLOC_OFF && executable_has_own_allocator();
    process_flags = PROCESS_THREAD_SPANS | (bypassed ? PROCESS_OWN_ALLOCATOR : 0);
    if (has_sanitizer)
        crashes_leave_alone(); /* it keeps its own table of handlers, and prints its own report */
    /* It must see each lock taken as the program takes it, and by the program. */
    if (has_sanitizer)
        preload_settings.shortest_wait = 0;
    process_flags |= preload_settings.shortest_wait != 0 ? PROCESS_WAITS : 0;
    preload_begin_recording();
    if (is_sanitized && current_generation() != 0)
        notices_tell(NOTICE_SANITIZER, NULL, 0, 0);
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
    notices_note_output();
    if (first_link_map() != NULL)
        start_recording();
    else if (secure_getenv("PASSTRACE_FILE") != NULL)
        notices_tell(NOTICE_FOREIGN_LOADER, NULL, getpid(), 0);
    inside_writer = false;
    errno = saved_errno;
}

HOOK preload_api_function passtrace_preload_api;

const struct api *passtrace_preload_api(void)
{
    preload_start();
    return lifecycle_is_preloaded() ? &own_api : NULL;
}
