/* The encoder's short cut through runs of the commonest events. It writes what the general way
 * would. */
#ifndef FORMAT_ENCODE_PLAIN_EVENTS_H
#define FORMAT_ENCODE_PLAIN_EVENTS_H

#include "format/encode/encoder.h"

/* Takes events from the lane's position on, perhaps none, and none that reaches past `end`. */
void encode_plain_events(struct encoder *encoder, struct lane_state *lane, struct ring_span ring,
                         uint64_t end);

#endif
