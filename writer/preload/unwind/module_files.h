/* The files that modules were loaded from. One that is loaded again and again keeps its ids. */
#ifndef WRITER_PRELOAD_UNWIND_MODULE_FILES_H
#define WRITER_PRELOAD_UNWIND_MODULE_FILES_H

#include "writer/preload/unwind/modules.h"

/* With the definitions' lock held. 0, counted as a loss, if there is no room for another. */
uint32_t module_file_id(const struct module *module);

#endif
