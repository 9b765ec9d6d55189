/* Partitioned tables of JSON lines (spec/tables.md). */
#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/export/span_walk.h"
#include "analyzer/export/table_list.h"
#include "analyzer/query/rows.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    EXPORT_ID_BYTES = 10,
    ROWS_PER_PART = 1000000, /* an engine cannot split a gzip file among its workers */
    MAX_MACHINE_BYTES = 80,  /* three times as many still make a file name */
};

#define NO_VALUE "__HIVE_DEFAULT_PARTITION__"

struct tables {
    struct export_job *job;
    const char *directory;
    char export_id[2 * EXPORT_ID_BYTES + 1];
    char own_machine[HOST_NAME_MAX + 1];
    struct intern_table partitions;
    struct map partition_ids; /* by input; 0 stands for rows of none */

    const struct exported_table *table;
    FILE *part;
    int descriptor;
    uint32_t partition;
    int part_count;
    int row_count;

    struct intern_table names;
    struct map open_names; /* a set, by track and name */
};

static void add_partition(struct tables *tables, int64_t input, const char *day, const char *host)
{
    const char *machine = tables->job->options->machine;
    if (machine == NULL)
        machine = *host != '\0' ? host : tables->own_machine;
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendf(text, "day=%s/machine=", *day != '\0' ? day : NO_VALUE);
    for (size_t at = 0; machine[at] != '\0' && at < MAX_MACHINE_BYTES; at++) {
        const unsigned char byte = (unsigned char)machine[at];
        const bool is_plain = (byte < 0x80 && isalnum(byte)) || strchr("-._", byte) != NULL;
        sqlite3_str_appendf(text, is_plain ? "%c" : "%%%02X", byte);
    }
    map_add(&tables->partition_ids, (uint64_t)input,
            intern(&tables->partitions, sqlite3_str_value(text), (size_t)sqlite3_str_length(text)));
    sqlite3_free(sqlite3_str_finish(text));
}

static void take_partition(void *context, sqlite3_stmt *row)
{
    add_partition(context, sqlite3_column_int64(row, 0), sequence_text(row, 1),
                  sequence_text(row, 2));
}

/* Makes the directories on the way to it too. */
static void open_file(struct tables *tables, char *path, bool gzip)
{
    for (char *slash = path + strlen(tables->directory);
         (slash = strchr(slash + 1, '/')) != NULL;) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            job_fail_to_write(tables->job);
        *slash = '/';
    }
    tables->descriptor = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    if (tables->descriptor < 0)
        job_fail_to_write(tables->job);
    tables->part = job_stream(tables->job, tables->descriptor, gzip);
    free(path);
}

static void close_file(struct tables *tables)
{
    if (tables->part == NULL)
        return;
    fclose(tables->part);
    tables->part = NULL;
    if (!tables->job->failed && fdatasync(tables->descriptor) != 0)
        job_fail_to_write(tables->job);
    if (tables->descriptor >= 0)
        close(tables->descriptor);
}

static void choose_part(struct tables *tables, int64_t input)
{
    uint32_t partition = (uint32_t)map_get(&tables->partition_ids, (uint64_t)input);
    if (partition == 0)
        partition = (uint32_t)map_get(&tables->partition_ids, 0);
    if (tables->part != NULL && partition == tables->partition && tables->row_count < ROWS_PER_PART)
        return;
    close_file(tables);
    tables->partition = partition;
    tables->row_count = 0;
    open_file(tables,
              memory_format("%s/%s/%s/%s-%05d.json.gz", tables->directory, tables->table->name,
                            intern_text(&tables->partitions, partition), tables->export_id,
                            tables->part_count++),
              true);
}

/* Leaves the object open. */
static void start_row(struct tables *tables, sqlite3_stmt *row)
{
    choose_part(tables, sqlite3_column_int64(row, 0));
    tables->row_count++;
    FILE *out = tables->part;
    const char *lead = "\"";
    putc_unlocked('{', out);
    for (int index = 0; tables->table->columns[index].name != NULL; index++) {
        const struct exported_column *column = &tables->table->columns[index];
        if (sqlite3_column_type(row, index) == SQLITE_NULL)
            continue;
        fputs_unlocked(lead, out);
        lead = ",\"";
        fputs_unlocked(column->name, out);
        fputs_unlocked("\":", out);
        if (column->type != COLUMN_ID) {
            put_json_column(out, row, index);
            continue;
        }
        putc_unlocked('"', out);
        fputs_unlocked(tables->export_id, out);
        putc_unlocked('-', out);
        put_integer(out, sqlite3_column_int64(row, index));
        putc_unlocked('"', out);
    }
}

static void take_row(void *context, sqlite3_stmt *row)
{
    struct tables *tables = context;
    start_row(tables, row);
    fputs_unlocked("}\n", tables->part);
}

/* The state is the key that the span has added to the open names, or 0. */
static void enter_span(void *context, sqlite3_stmt *row, void *state, void *parent_state)
{
    (void)parent_state;
    struct tables *tables = context;
    const char *name = sequence_text(row, EXPORTED_SPAN_NAME);
    const uint64_t key = map_pair((uint32_t)sqlite3_column_int64(row, EXPORTED_SPAN_TRACK),
                                  intern(&tables->names, name, strlen(name)));
    const bool is_outermost = map_add(&tables->open_names, key, 1);
    *(uint64_t *)state = is_outermost ? key : 0;
    start_row(tables, row);
    fputs_unlocked(is_outermost ? ",\"recursion\":0}\n" : ",\"recursion\":1}\n", tables->part);
}

static void leave_span(void *context, void *state)
{
    struct tables *tables = context;
    map_remove(&tables->open_names, *(const uint64_t *)state);
}

static void write_schema(struct tables *tables)
{
    open_file(tables, memory_format("%s/%s/_schema.json", tables->directory, tables->table->name),
              false);
    for (const struct exported_column *column = tables->table->columns; column->name; column++)
        fprintf(tables->part, "%s\n  {\"name\": \"%s\", \"type\": \"%s\"}",
                column == tables->table->columns ? "[" : ",", column->name,
                column->type == COLUMN_NUMBER ? "BIGINT" : "STRING");
    fputs("\n]\n", tables->part);
    close_file(tables);
}

static void write_table(struct tables *tables, const struct exported_table *table)
{
    tables->table = table;
    tables->part_count = 0;
    write_schema(tables);
    sqlite3_str *columns = sqlite3_str_new(NULL);
    for (const struct exported_column *column = table->columns; column->name; column++)
        sqlite3_str_appendf(columns, "%s%s", column == table->columns ? "" : ", ",
                            column->expression != NULL ? column->expression : column->name);
    if (table == &exported_spans) {
        span_walk(tables->job, &(struct span_visitor){sqlite3_str_value(columns), sizeof(uint64_t),
                                                      enter_span, leave_span, tables});
    } else {
        char *sql = memory_format("SELECT %s FROM %s", sqlite3_str_value(columns), table->source);
        job_rows(tables->job, sql, take_row, tables);
        free(sql);
    }
    sqlite3_free(sqlite3_str_finish(columns));
    /* Engines refuse a table without a file. */
    if (tables->part_count == 0)
        choose_part(tables, 1);
    close_file(tables);
}

static void tables_write(struct export_job *job, const char *directory)
{
    struct tables tables = {.job = job, .directory = directory};
    uint8_t id[EXPORT_ID_BYTES];
    if (getentropy(id, sizeof id) != 0 || gethostname(tables.own_machine, HOST_NAME_MAX) != 0) {
        job_fail(job, "cannot make an id for the export: %s", strerror(errno));
        return;
    }
    for (size_t index = 0; index < sizeof id; index++)
        snprintf(tables.export_id + 2 * index, 3, "%02x", id[index]);
    add_partition(&tables, 0, "", "");
    job_rows(job,
             "SELECT input_id, date(min(start_wall_time) / 1000000000, 'unixepoch'), min(host)"
             " FROM process GROUP BY input_id",
             take_partition, &tables);
    for (const struct exported_table *table = other_exported_tables; table->name; table++)
        write_table(&tables, table);
    write_table(&tables, &exported_spans);
    intern_free(&tables.partitions);
    intern_free(&tables.names);
    map_free(&tables.partition_ids);
    map_free(&tables.open_names);
}

const struct export_format tables_export = {.write_directory = tables_write};
