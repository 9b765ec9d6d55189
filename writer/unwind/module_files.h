/* The files that modules were loaded from. One that is loaded again and again keeps its ids. */
#ifndef WRITER_UNWIND_MODULE_FILES_H
#define WRITER_UNWIND_MODULE_FILES_H

#include "writer/unwind/modules.h"

/* With the definitions' lock held. 0, counted as a loss, if there is no room for another. */
uint32_t module_file_id(const struct module *module);

/* With that lock too: tells a new recording of them all. */
void module_files_define_all(void);

#endif
