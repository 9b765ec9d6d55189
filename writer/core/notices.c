#include "writer/core/notices.h"

#include "writer/core/definitions.h"

#include <errno.h>

void notices_tell(enum notice_cause cause, const char *subject, int32_t pid, int error)
{
    const int saved_errno = errno;
    const struct notice notice =
        notice_make(cause, subject != NULL ? subject : program_invocation_short_name, pid, error);
    int64_t values[NOTICE_VALUE_COUNT];
    const struct record record = notice_record(&notice, values);
    if (definitions_lock()) {
        definitions_append(&record);
        definitions_unlock();
    }
    errno = saved_errno;
}
