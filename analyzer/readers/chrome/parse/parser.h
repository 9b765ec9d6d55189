/* Parses a stretch of the array of events. It needs nothing from the stretches before it, other
 * than that it starts between two events. */
#ifndef ANALYZER_READERS_CHROME_PARSE_PARSER_H
#define ANALYZER_READERS_CHROME_PARSE_PARSER_H

#include "analyzer/readers/chrome/parse/damage.h"
#include "analyzer/readers/chrome/parse/fields.h"

enum stretch_ending {
    STRETCH_OPEN,        /* the array goes on, perhaps with an event that has begun */
    STRETCH_CLOSED,      /* at the array's `]` */
    STRETCH_AT_DOCUMENT, /* at the start of another trace */
};

struct stretch {
    struct slice text;
    uint64_t offset;      /* of the text in the file */
    bool is_last;         /* of the file */
    bool is_bare;         /* the events are in no array */
    bool may_be_list;     /* the array has had nothing yet, and so may hold traces */
    struct damage damage; /* before and after */

    enum stretch_ending ending;
    size_t consumed;
    struct batch batch; /* sorted */
};

void stretch_parse(struct stretch *stretch);
void stretch_free(struct stretch *stretch);

#endif
