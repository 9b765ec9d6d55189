/* Chooses the shortest way to store an allocation or a release of the default heap. */
#ifndef FORMAT_ENCODE_BLOCK_ENCODER_H
#define FORMAT_ENCODE_BLOCK_ENCODER_H

#include "format/block_model.h"
#include "format/chunk.h"

enum {
    BLOCK_HINT_BITS = 16
};

/* The hints are guesses by hash, which are checked, and so never need clearing. */
struct block_encoder {
    struct block_model model;
    uint16_t site_hints[1 << BLOCK_HINT_BITS];
    struct {
        uint16_t allocation;
        uint16_t release;
    } address_hints[2 << BLOCK_HINT_BITS];
};

/* Each writes the operands and returns the op. If that is OP_ALLOC or OP_FREE, there is no short
 * form, and nothing was written. */
enum op block_encode_alloc(struct block_encoder *encoder, struct buffer parts[PART_COUNT],
                           uint64_t address, struct model_site site);
enum op block_encode_free(struct block_encoder *encoder, struct buffer parts[PART_COUNT],
                          uint64_t address);

#endif
