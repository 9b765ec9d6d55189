#include "analyzer/export/job.h"

#include "analyzer/base/text/quote.h"
#include "analyzer/query/rows.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

void job_fail(struct export_job *job, const char *format, ...)
{
    if (job->failed)
        return;
    job->failed = true;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(job->error->message, sizeof job->error->message, format, arguments);
    va_end(arguments);
}

void job_fail_to_write(struct export_job *job)
{
    const char *target = job->options->target;
    job_fail(job, "%s: cannot be written: %s",
             strcmp(target, "-") == 0 ? "standard output" : target, strerror(errno));
}

void job_warn(const struct export_job *job, const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (job->warnings != NULL) {
        const size_t before = job->warnings->texts.count;
        if (intern(job->warnings, message, strlen(message)) <= before)
            return;
    }
    if (!job->failed)
        job->options->warn(job->options->context, message);
}

bool job_goes_on(struct export_job *job)
{
    if (!job->options->progress(job->options->context, job->written))
        job_fail(job, "the export was cancelled");
    return !job->failed;
}

void job_rows(struct export_job *job, const char *sql,
              void (*take)(void *context, sqlite3_stmt *row), void *context)
{
    struct error error;
    if (!job->failed && !rows_each(job->db, sql, take, context, &error))
        job_fail(job, "%s", error.message);
}

void put_integer(FILE *out, int64_t value)
{
    char digits[sizeof "-9223372036854775808"];
    size_t start = sizeof digits;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do {
        digits[--start] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest > 0);
    if (value < 0)
        digits[--start] = '-';
    fwrite_unlocked(digits + start, 1, sizeof digits - start, out);
}

void put_json_text(FILE *out, const char *text)
{
    quote_json(out, text, strlen(text));
}

/* With a point or an exponent, so that it is read back as a real. */
static void put_real(FILE *out, double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.17g", value);
    fprintf(out, "%s%s", text, strpbrk(text, ".e") != NULL ? "" : ".0");
}

void put_json_column(FILE *out, sqlite3_stmt *row, int column)
{
    const int type = sqlite3_column_type(row, column);
    if (type == SQLITE_INTEGER)
        put_integer(out, sqlite3_column_int64(row, column));
    else if (type == SQLITE_FLOAT && isfinite(sqlite3_column_double(row, column)))
        put_real(out, sqlite3_column_double(row, column));
    else if (type == SQLITE_TEXT)
        put_json_text(out, sequence_text(row, column));
    else
        fputs_unlocked("null", out);
}
