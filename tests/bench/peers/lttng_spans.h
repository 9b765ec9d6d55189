/* LTTng reads this header several times, to declare and then to define the tracepoints. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER b
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tests/bench/peers/lttng_spans.h"

#if !defined(TESTS_BENCH_PEERS_LTTNG_SPANS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define TESTS_BENCH_PEERS_LTTNG_SPANS_H

#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(b, begin, LTTNG_UST_TP_ARGS(uint16_t, name),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint16_t, name, name)))
LTTNG_UST_TRACEPOINT_EVENT(b, end, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())

#endif

#include <lttng/tracepoint-event.h>
