/* What the writers of all formats share. */
#ifndef ANALYZER_EXPORT_JOB_H
#define ANALYZER_EXPORT_JOB_H

#include "analyzer/base/intern.h"
#include "analyzer/db/sequence.h"
#include "analyzer/export/export.h"

#include <stdio.h>

struct export_job {
    sqlite3 *db;
    const struct export_options *options;
    struct error *error; /* the first failure */
    bool failed;
    uint64_t written;
    struct intern_table *warnings; /* if not NULL it keeps them, and each is given once */
};

/* Each failure ends the running query, and makes the later ones do nothing. */
void job_fail(struct export_job *job, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void job_fail_to_write(struct export_job *job);
void job_warn(const struct export_job *job, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Reports progress. False once the job has failed or is cancelled. */
bool job_goes_on(struct export_job *job);

void job_rows(struct export_job *job, const char *sql,
              void (*take)(void *context, sqlite3_stmt *row), void *context);

/* Writes to the descriptor, which stays open. A failed write fails the job. */
FILE *job_stream(struct export_job *job, int descriptor, bool gzip)
    __attribute__((returns_nonnull));

/* Faster than fprintf(), which would take most of the time of a large export. */
void put_integer(FILE *out, int64_t value);
void put_json_text(FILE *out, const char *text);
void put_json_column(FILE *out, sqlite3_stmt *row, int column);

#endif
