/* Tells whose profile a trace is from its first events and its last bytes, without parsing it. */
#ifndef ANALYZER_READERS_CHROME_PARSE_SUBJECT_H
#define ANALYZER_READERS_CHROME_PARSE_SUBJECT_H

#include "analyzer/readers/format.h"

bool trace_identify(const char *path, struct profile_subject *subject);

#endif
