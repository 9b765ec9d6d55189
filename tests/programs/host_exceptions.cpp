/* An exception leaves through a scope and a bare begin. */
#include "tests/programs/host_spans.h"

static void fail()
{
    PASSTRACE_SCOPE("throws");
    passtrace_begin(passtrace_intern("never ended"));
    throw 1;
}

int main()
{
    CHECK(passtrace_start(nullptr) == 0);
    PASSTRACE_SCOPE("outer");
    try {
        fail();
    } catch (int) {
        spans("caught", 1);
    }
}
