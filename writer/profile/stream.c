#include "writer/profile/stream.h"

#include "writer/core/names.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

void stream_header(FILE *out)
{
    fputs("kind,name,detail,pass,tid,start,wall,cpu,user,idle,gc,alloc,top_heap,retained\r\n", out);
}

/* RFC 4180, with an apostrophe before what a spreadsheet would take for a formula. */
static void put_text(FILE *out, const char *text, size_t size)
{
    bool is_quoted = false;
    for (size_t i = 0; i < size; i++)
        is_quoted = is_quoted || strchr(",\"\r\n", text[i]) != NULL;
    fputs(is_quoted ? ",\"" : ",", out);
    if (size > 0 && strchr("=+-@\t\r", text[0]) != NULL)
        putc('\'', out);
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '"')
            putc('"', out);
        putc(text[i], out);
    }
    fputs(is_quoted ? "\"" : "", out);
}

static void put_name(FILE *out, uint32_t name)
{
    uint32_t size = 0;
    const char *text = names_lookup(NULL, name, &size);
    put_text(out, text, size);
}

void stream_row(FILE *out, const struct stream_row *row)
{
    static const enum profile_column columns[] = {PROFILE_CPU,     PROFILE_USER,  PROFILE_IDLE,
                                                  PROFILE_GC,      PROFILE_ALLOC, PROFILE_TOP_HEAP,
                                                  PROFILE_RETAINED};
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state); /* the caller holds a lock */
    flockfile(out);
    fputs(row->kind, out);
    put_name(out, row->name);
    put_text(out, row->detail, row->detail_size);
    put_name(out, row->pass);
    fprintf(out, ",%d,%" PRId64 ",%" PRId64, (int)gettid(), row->start, row->end - row->start);
    for (size_t i = 0; i < sizeof columns / sizeof columns[0]; i++) {
        putc(',', out);
        if (row->cost != NULL && row->cost->of[columns[i]] >= 0)
            fprintf(out, "%" PRId64, row->cost->of[columns[i]]);
    }
    fputs("\r\n", out);
    funlockfile(out);
    pthread_setcancelstate(cancel_state, NULL);
}
