#include "tests/unit/support/sink_fixture.h"

#include "analyzer/db/database.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

void fixture_start(struct sink_fixture *fixture, bool keep_spans)
{
    *fixture = (struct sink_fixture){.descriptor = memfd_create("test", MFD_CLOEXEC)};
    fixture->store = store_begin(fixture->descriptor, "test");
    fixture->sink = sink_create(fixture->store, keep_spans);
}

void fixture_input(struct sink_fixture *fixture, const struct sink_process *process)
{
    static const struct sink_process plain = {.name = "plain"};
    if (fixture->upid != 0)
        sink_input_end(fixture->sink);
    sink_input_begin(fixture->sink, &(struct sink_input){.path = "input", .format = "test"});
    fixture->upid = sink_process_begin(fixture->sink);
    sink_process(fixture->sink, fixture->upid, process != NULL ? process : &plain);
}

struct sink_track *fixture_thread(struct sink_fixture *fixture, int64_t tid)
{
    return sink_thread_begin(fixture->sink,
                             &(struct sink_thread){.upid = fixture->upid, .tid = tid});
}

void fixture_begin(struct sink_fixture *fixture, struct sink_track *track, int64_t ts,
                   const char *name, const char *detail)
{
    const struct sink_span span = {
        .ts = ts,
        .name = sink_name(fixture->sink, name, strlen(name)),
        .detail = detail,
        .detail_size = detail != NULL ? strlen(detail) : 0,
    };
    sink_begin(track, &span);
}

sqlite3 *fixture_finish(struct sink_fixture *fixture)
{
    struct error error = {""};
    sink_input_end(fixture->sink);
    sink_finish(fixture->sink);
    store_commit(fixture->store, &error);
    assert_string_equal(error.message, "");
    sqlite3 *db = database_open_descriptor(fixture->descriptor, "test", &error);
    assert_string_equal(error.message, "");
    close(fixture->descriptor);
    return db;
}

static int append_row(void *text, int count, char **cells, char **names)
{
    (void)names;
    if (sqlite3_str_length(text) > 0)
        sqlite3_str_appendall(text, " / ");
    for (int index = 0; index < count; index++)
        sqlite3_str_appendf(text, "%s%s", index > 0 ? "|" : "",
                            cells[index] != NULL ? cells[index] : "-");
    return 0;
}

void assert_rows(sqlite3 *db, const char *sql, const char *expected)
{
    sqlite3_str *text = sqlite3_str_new(NULL);
    if (sqlite3_exec(db, sql, append_row, text, NULL) != SQLITE_OK)
        fail_msg("%s: %s", sql, sqlite3_errmsg(db));
    const char *rows = sqlite3_str_length(text) > 0 ? sqlite3_str_value(text) : "";
    if (strcmp(rows, expected) != 0)
        fail_msg("%s\n     got: %.500s\nexpected: %s", sql, rows, expected);
    sqlite3_free(sqlite3_str_finish(text));
}
