/* An exception leaves through passtrace_record_call, a scope and a bare begin. */
#include "tests/programs/cases.h"

#include <passtrace.h>

static void *fail(void *)
{
    PASSTRACE_PASS(PASSTRACE_NAME("scope"), 0);
    passtrace_pass_begin(PASSTRACE_NAME("never ended"), 0);
    throw 1;
}

int main()
{
    CHECK(passtrace_start(nullptr) == 0);
    PASSTRACE_PASS(PASSTRACE_NAME("outer"), 0);
    try {
        passtrace_record_call(PASSTRACE_NAME("call"), 0, fail, nullptr);
    } catch (int) {
        PASSTRACE_PASS(PASSTRACE_NAME("caught"), 0);
    }
    passtrace_job job = passtrace_job_create(
        "job", [](void *) -> void * { throw 2; }, nullptr);
    try {
        passtrace_job_run(&job);
    } catch (int) {
        PASSTRACE_PASS(PASSTRACE_NAME("after the job"), 0);
    }
}
