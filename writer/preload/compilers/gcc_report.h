/* For a gcc that the plugin does not fit: its own time report, in a file beside its trace. */
#ifndef WRITER_PRELOAD_COMPILERS_GCC_REPORT_H
#define WRITER_PRELOAD_COMPILERS_GCC_REPORT_H

#include "writer/preload/compilers/compiler.h"

/* False, with gcc untouched, if it does not export its timers. */
bool gcc_report_start(const struct compiler_run *run);

#endif
