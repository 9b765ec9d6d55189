#include "writer/preload/processes/limits.h"

#include "writer/core/notices.h"
#include "writer/core/regions.h"
#include "writer/preload/preload.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>

static void give_way(enum notice_cause cause)
{
    notices_tell(cause, NULL, getpid(), 0);
    atomic_store(&preload_state, PRELOAD_IDLE);
    lifecycle_end_recording();
}

void limits_watch_prctl(long option, long value)
{
    if ((int)option == PR_SET_TSC && value == PR_TSC_SIGSEGV && recording_is_ours())
        give_way(NOTICE_NO_CLOCK);
}

DECLARE_NEXT(mlockall);

HOOK int mlockall(int flags)
{
    const int saved_errno = errno;
    int result = NEXT(mlockall)(flags);
    if (result != 0 && errno == ENOMEM && recording_is_ours()) {
        give_way(NOTICE_LOCKED_MEMORY);
        errno = saved_errno;
        result = NEXT(mlockall)(flags);
    }
    if (result == 0 && recording_is_ours()) {
        regions_unlock();
        errno = saved_errno;
    }
    return result;
}
