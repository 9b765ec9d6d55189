/* The short forms of allocations and releases. */
#ifndef FORMAT_READ_EVENTS_BLOCK_DECODER_H
#define FORMAT_READ_EVENTS_BLOCK_DECODER_H

#include "format/block_model.h"
#include "format/chunk.h"
#include "format/read/cursor.h"
#include "format/read/reader.h"

/* For an op from OP_ALLOC_NEWEST to OP_FREE_OLD. False if the chunk breaks the format. */
bool block_decode(struct block_model *model, struct cursor parts[PART_COUNT], enum op op,
                  struct trace_event *event);

#endif
