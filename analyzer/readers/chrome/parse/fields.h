/* The members of one JSON event, and the record that they stand for. */
#ifndef ANALYZER_READERS_CHROME_PARSE_FIELDS_H
#define ANALYZER_READERS_CHROME_PARSE_FIELDS_H

#include "analyzer/readers/chrome/facts.h"

enum field {
    FIELD_PID,
    FIELD_TID,
    FIELD_NAME,
    FIELD_CATEGORY,
    FIELD_PHASE,
    FIELD_TS,
    FIELD_DUR,
    FIELD_ID,
    FIELD_LOCAL_ID,
    FIELD_SCOPE,
    FIELD_INSTANT_SCOPE,
    FIELD_BIND_ID,
    FIELD_BINDING_POINT,
    FIELD_FLOW_IN,
    FIELD_FLOW_OUT,
    FIELD_STACK_FRAME,
    FIELD_DETAIL,
    FIELD_COUNT,

    /* These have no value of their own. */
    FIELD_ARGS = FIELD_COUNT,
    FIELD_ID2,
    FIELD_EVENTS, /* so this is no event, but the next trace */
    FIELD_OTHER,
};

struct fields {
    uint64_t offset;
    unsigned present; /* a bit for each field */
    struct slice values[FIELD_COUNT];
    byte_array arguments;
    byte_array id; /* room in which TEXT_ID is put together */
};

/* The records of a stretch of the file. */
struct batch {
    byte_array whole;   /* for ORDER_LONGER_FIRST */
    byte_array halves;  /* begins and ends, for ORDER_FOR_PAIRING */
    byte_array sampled; /* for ORDER_BY_THREAD */
    struct facts facts;
};

static inline bool fields_have(const struct fields *fields, enum field field)
{
    return (fields->present >> field & 1) != 0;
}

static inline void fields_set(struct fields *fields, enum field field, struct slice value)
{
    fields->values[field] = value;
    fields->present |= 1U << field;
}

/* Adds the event to the batch, or notes why not. */
void fields_record(struct fields *fields, struct batch *batch);

#endif
