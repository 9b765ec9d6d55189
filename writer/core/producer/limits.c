#include "writer/core/producer/limits.h"

THREAD_LOCAL struct producer producer;

void producer_set_depths(uint32_t beneath, uint32_t depth)
{
    producer.beneath = beneath;
    producer.depth = depth;
    producer.max_depth = beneath < MAX_DEPTH ? MAX_DEPTH - beneath : 0;
    plan_spans();
}

void producer_nest_in_fiber(bool has_run)
{
    producer_set_busy(STACK_FRAME());
    producer.has_run = has_run;
    producer.inherited_beneath = producer.inherited;
    producer.inherited = 0;
    producer_set_depths(producer.depth, 0);
    producer_set_busy(0);
}

bool producer_nest_in_thread(void)
{
    producer_set_busy(STACK_FRAME());
    const bool has_run = producer.has_run;
    producer.has_run = false;
    producer.inherited = producer.inherited_beneath;
    producer_set_depths(0, producer.beneath);
    producer_set_busy(0);
    return has_run;
}
