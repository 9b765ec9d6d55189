/* A plug-in that brings the library with it. */
#include "tests/programs/host_spans.h"

void plugin_run(void);

__attribute__((constructor)) static void load(void)
{
    passtrace_start(NULL);
}

void plugin_run(void)
{
    PASSTRACE_SCOPE("named in the plug-in");
}
