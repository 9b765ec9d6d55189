/* Switches between fibers. In the lane, a run of a fiber is a span around the fiber's own, which
 * are suspended at its end and resumed after its begin (spec/trace.md, "Fibers"). So gaps,
 * recovery and rotation need to know nothing of fibers. */
#ifndef WRITER_REQUESTS_FIBERS_H
#define WRITER_REQUESTS_FIBERS_H

#include <stdint.h>

void fiber_switch(uint64_t id);

#endif
