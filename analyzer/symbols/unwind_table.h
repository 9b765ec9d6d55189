/* Where functions begin in a stripped binary: its table for unwinding still lists them. */
#ifndef ANALYZER_SYMBOLS_UNWIND_TABLE_H
#define ANALYZER_SYMBOLS_UNWIND_TABLE_H

#include <elfutils/libdwfl.h>
#include <stdint.h>

/* Leaves `*start` if no entry covers the address, or the table is not of the usual form. */
void unwind_table_find_start(Dwfl_Module *image, uint64_t address, uint64_t *start);

#endif
