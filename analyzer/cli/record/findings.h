/* What a recording lacks, gathered for the last lines of `passtrace record`. */
#ifndef ANALYZER_CLI_RECORD_FINDINGS_H
#define ANALYZER_CLI_RECORD_FINDINGS_H

#include "analyzer/base/intern.h"
#include "analyzer/collector/roster.h"
#include "format/read/reader.h"

struct record_loss {
    const char *kind;
    char *first_message;
    char *processes; /* the first few */
    size_t process_count;
};

/* Starts zeroed. */
struct record_findings {
    notice_list notices;
    struct intern_table seen; /* a process with two traces may have a notice in both */
    ARRAY(struct record_loss) losses;
    ARRAY(char *) crashes; /* a line for each */
    bool has_compiler;
    bool was_over_budget; /* for a snapshot */
    bool lost_snapshot;   /* that could not be written */
};

/* A trace_visit. */
void record_findings_add_trace(void *findings, struct trace_reader *reader);

/* Whether record_findings_say() would say anything. */
bool record_findings_have_news(const struct record_findings *findings);

/* A line for each crash, and for each cause. */
void record_findings_say(const struct record_findings *findings);
void record_findings_free(struct record_findings *findings);

#endif
