/* The calling thread's stack, without frame pointers. */
#ifndef WRITER_PRELOAD_UNWIND_UNWIND_H
#define WRITER_PRELOAD_UNWIND_UNWIND_H

#include <stdint.h>

/* Its id in this recording, without the preload library's own frames; 0 if there is none. */
uint32_t current_stack(void);

#endif
