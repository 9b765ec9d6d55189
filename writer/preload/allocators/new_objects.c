/* Each object that is loaded has its allocator functions wrapped before it runs. */
#include "writer/preload/preload.h"

#include "writer/preload/allocators/wrapping.h"

#include <errno.h>

static void prepare_object(const void *code)
{
    preload_start();
    if (atomic_load(&preload_state) < PRELOAD_COUNTING)
        return;
    const int saved_errno = errno;
    const bool was_inside = inside_writer;
    inside_writer = true;
    wrap_allocators(code);
    inside_writer = was_inside;
    errno = saved_errno;
}

/* Every object's _init calls this, for gprof, once it is relocated and before its constructors.
 * A hook on dlopen would come too late for those, and would change the caller whose search path
 * and namespace dlopen uses. */
HOOK void __gmon_start__(void);

void __gmon_start__(void)
{
    prepare_object(__builtin_return_address(0));
}

/* An executable that is built for gprof takes those calls itself. */
__attribute__((constructor)) static void load(void)
{
    prepare_object(&preload_state);
}
