/* A thread's way into a recording and a lane, and out of them. */
#ifndef WRITER_CORE_PRODUCER_JOINING_H
#define WRITER_CORE_PRODUCER_JOINING_H

#include "writer/core/producer.h"

/* False if nothing is being recorded. The thread may still be without a ring. */
bool producer_attach(void);

#endif
