#include "writer/profile/hooks.h"

#include "writer/core/names.h"
#include "writer/profile/perf_control.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    CALLBACK = 1 << 0,
    PERF = 1 << 1
};

/* Lists of passes are interned, which copies them for good; 0 is every pass. */
static passtrace_hook *_Atomic callback;
static void *_Atomic callback_context;
static _Atomic passtrace_name callback_passes;
static bool controls_perf;
static passtrace_name perf_passes;

void hooks_set(const char *passes, passtrace_hook *hook, void *context)
{
    atomic_store(&callback_passes, names_intern(passes));
    atomic_store(&callback_context, context);
    atomic_store(&callback, hook);
}

static bool is_chosen(passtrace_name passes, passtrace_name pass)
{
    uint32_t list_size = 0;
    uint32_t size = 0;
    const char *list = names_lookup(NULL, passes, &list_size);
    const char *name = names_lookup(NULL, pass, &size);
    if (list == NULL || name == NULL)
        return passes == 0;
    for (const char *end = list + list_size; list < end;) {
        const char *comma = memchr(list, ',', (size_t)(end - list));
        const char *word_end = comma != NULL ? comma : end;
        if (word_end - list == size && memcmp(list, name, size) == 0)
            return true;
        for (list = word_end; list < end && (*list == ',' || *list == ' ');)
            list++;
    }
    return false;
}

static void read_environment(void)
{
    const char *passes = secure_getenv("PASSTRACE_PERF_PASSES");
    controls_perf = perf_control_init(secure_getenv("PASSTRACE_PERF_CONTROL"));
    if (controls_perf && passes != NULL && *passes != '\0')
        perf_passes = names_intern(passes);
}

uint8_t hooks_before(passtrace_name pass)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    uint8_t hooks = 0;
    passtrace_hook *hook = atomic_load(&callback);
    if (hook != NULL && is_chosen(atomic_load(&callback_passes), pass)) {
        hook(pass, 1, atomic_load(&callback_context));
        hooks |= CALLBACK;
    }
    if (controls_perf && is_chosen(perf_passes, pass)) {
        perf_control_switch(true);
        hooks |= PERF;
    }
    return hooks;
}

void hooks_after(passtrace_name pass, uint8_t hooks)
{
    if ((hooks & PERF) != 0)
        perf_control_switch(false);
    passtrace_hook *hook = atomic_load(&callback);
    if ((hooks & CALLBACK) != 0 && hook != NULL)
        hook(pass, 0, atomic_load(&callback_context));
}
