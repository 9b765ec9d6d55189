/* The service whose recording is kept in tests/stored/: three requests on fibers, a trigger, and a
 * crash. */
#include <passtrace.h>
#include <signal.h>

static void answer(uint64_t request)
{
    passtrace_fiber_switch(request);
    passtrace_begin(PASSTRACE_NAME("answer"));
    passtrace_link(request);
    passtrace_arg_int(PASSTRACE_NAME("size"), (int64_t)request * 10);
    passtrace_arg_real(PASSTRACE_NAME("ratio"), 0.5);
    passtrace_arg_text(PASSTRACE_NAME("path"), "/naïve");
    passtrace_end();
    passtrace_fiber_switch(0);
}

int main(void)
{
    if (passtrace_start(NULL) != 0)
        return 1;
    for (uint64_t request = 1; request <= 3; request++) {
        passtrace_async_begin(PASSTRACE_NAME("request"), request);
        answer(request);
        passtrace_async_end(request);
    }
    passtrace_trigger(PASSTRACE_NAME("suspicion"));
    passtrace_flush();
    raise(SIGABRT);
    return 0;
}
