/* Names in the views that the analyzer gives a meaning to. */
#ifndef ANALYZER_MODEL_HEAP_NAMES_H
#define ANALYZER_MODEL_HEAP_NAMES_H

/* The heap of anonymous mappings. Other heaps may lie inside it, and its pages need not be in use,
 * so whatever adds up, ranks or chooses among heaps leaves it out. */
#define MAPPED_HEAP "mmap"
#define NOT_MAPPED "heap <> '" MAPPED_HEAP "'"

/* In `resident_part`. */
#define UNEXPLAINED_PART "unexplained"

#endif
