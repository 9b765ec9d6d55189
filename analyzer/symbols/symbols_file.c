#include "analyzer/symbols/symbols_file.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/regular_file.h"
#include "analyzer/base/stream.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#define MAGIC "passtrace symbols "
#define FIRST_LINE MAGIC "1\n"

enum {
    COMPRESSION_LEVEL = 3 /* the user waits for it */
};

/* A frame that zstd skips, so that the file can be told without decompressing it. */
static const char label[] = "\x50\x2A\x4D\x18\x11\0\0\0passtrace symbols";

enum module_field {
    FIELD_BUILD_ID = 1,
    FIELD_RUNTIME,
    FIELD_PATH,
    MODULE_FIELDS,
    FIELD_DEBUG_PROBLEM = MODULE_FIELDS, /* optional */
};

enum frame_field {
    FIELD_OFFSET = 1,
    FIELD_INLINED,
    FIELD_LINE,
    FIELD_FILE,
    FIELD_FUNCTION,
    FRAME_FIELDS,
};

static const char *const point_words[POINT_KINDS] = {"call", "entry"};

struct reading {
    struct symbols *symbols;
    struct named_module *module;
    size_t first_frame; /* of the point that is being read */
};

bool symbols_file_sniff(const void *start, size_t size)
{
    return (size >= sizeof label - 1 && memcmp(start, label, sizeof label - 1) == 0) ||
           (size >= strlen(MAGIC) && memcmp(start, MAGIC, strlen(MAGIC)) == 0);
}

static char *unescape(char *text)
{
    char *to = text;
    for (const char *from = text; *from != '\0'; from++) {
        if (*from == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2])) {
            *to++ = (char)strtoul((const char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 2;
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
    return text;
}

static bool parse_number(const char *text, int base, uint64_t *number)
{
    char *end = NULL;
    *number = strtoull(text, &end, base);
    return end != text && *end == '\0';
}

static bool read_frame(struct reading *reading, enum code_point kind, char *const *fields)
{
    uint64_t offset = 0;
    uint64_t line = 0;
    if (reading->module == NULL || !parse_number(fields[FIELD_OFFSET], 16, &offset) ||
        !parse_number(fields[FIELD_LINE], 10, &line))
        return false;
    const char *file = fields[FIELD_FILE];
    const struct source_frame frame = {
        .function = symbols_text(reading->symbols, fields[FIELD_FUNCTION]),
        .file = *file != '\0' ? symbols_text(reading->symbols, file) : NULL,
        .line = (uint32_t)line,
        .inlined = strcmp(fields[FIELD_INLINED], "1") == 0,
    };
    ARRAY_PUSH(&reading->module->frames, frame);
    if (!frame.inlined) {
        symbols_add_point(
            reading->module,
            (struct named_point){.kind = kind, .offset = offset, .first = reading->first_frame});
        reading->first_frame = reading->module->frames.count;
    }
    return true;
}

static bool read_line(struct reading *reading, char *line)
{
    char *end = strchr(line, '\n');
    if (end == NULL)
        return false;
    *end = '\0';
    char *fields[FRAME_FIELDS] = {line};
    size_t count = 0;
    while (line != NULL && count < FRAME_FIELDS)
        fields[count++] = unescape(strsep(&line, "\t"));
    for (int kind = 0; kind < POINT_KINDS; kind++)
        if (count == FRAME_FIELDS && strcmp(fields[0], point_words[kind]) == 0)
            return read_frame(reading, (enum code_point)kind, fields);
    if (count < MODULE_FIELDS || strcmp(fields[0], "module") != 0)
        return false;
    reading->module = symbols_module(reading->symbols, fields[FIELD_PATH], fields[FIELD_BUILD_ID]);
    reading->module->is_ocaml |= strcmp(fields[FIELD_RUNTIME], "ocaml") == 0;
    if (count > FIELD_DEBUG_PROBLEM && *fields[FIELD_DEBUG_PROBLEM] != '\0')
        reading->module->debug_problem =
            symbols_text(reading->symbols, fields[FIELD_DEBUG_PROBLEM]);
    reading->first_frame = reading->module->frames.count;
    return true;
}

static bool read_lines(struct symbols *symbols, FILE *in, const char *path, struct error *error)
{
    char first[sizeof FIRST_LINE];
    if (fgets(first, sizeof first, in) == NULL || strcmp(first, FIRST_LINE) != 0)
        return error_set(error, "%s: not saved names of version 1", path);
    struct reading reading = {.symbols = symbols};
    char *line = NULL;
    size_t capacity = 0;
    bool good = true;
    for (size_t number = 2; good && getline(&line, &capacity, in) >= 0; number++)
        good = read_line(&reading, line) ||
               error_set(error, "%s:%zu: the saved names are damaged from here on", path, number);
    free(line);
    return good;
}

static ssize_t read_stream(void *stream, char *buffer, size_t size)
{
    return (ssize_t)stream_read(stream, buffer, size);
}

static bool read_file(struct symbols *symbols, const char *path, struct error *error)
{
    const int descriptor = regular_file_open(path, symbols->will_save ? O_NOFOLLOW : 0, error);
    struct stream *stream = descriptor >= 0 ? stream_of_descriptor(descriptor, path, error) : NULL;
    if (stream == NULL)
        return false;
    FILE *in = fopencookie(stream, "r", (cookie_io_functions_t){.read = read_stream});
    const bool read = in != NULL ? read_lines(symbols, in, path, error)
                                 : error_set(error, "%s: %s", path, strerror(errno));
    if (in != NULL)
        fclose(in);
    return stream_close(stream, error) && read;
}

static bool read_saved_names(struct symbols *symbols, const char *directory, struct error *error)
{
    char *path = memory_format("%s/" SYMBOLS_FILE_NAME, directory);
    const bool read =
        (access(path, F_OK) != 0 && errno == ENOENT) || read_file(symbols, path, error);
    free(path);
    return read;
}

bool symbols_enter(struct symbols *symbols, const char *directory, struct error *error)
{
    const size_t known = symbols->directories.texts.count;
    symbols->directory = intern(&symbols->directories, directory, strlen(directory));
    return symbols->directory <= known || read_saved_names(symbols, directory, error);
}

static void write_field(FILE *out, const char *text)
{
    fputc('\t', out);
    while (text != NULL && *text != '\0') {
        text += fwrite(text, 1, strcspn(text, "%\t\n"), out);
        if (*text != '\0')
            fprintf(out, "%%%02X", (unsigned char)*text++);
    }
}

static void write_module(FILE *out, const struct named_module *module)
{
    fprintf(out, "module\t%s\t%s", module->build_id, module->is_ocaml ? "ocaml" : "");
    write_field(out, module->path);
    if (module->debug_problem != NULL)
        write_field(out, module->debug_problem);
    fputc('\n', out);
    for (size_t index = 0; index < module->points.count; index++) {
        const struct named_point *point = &module->points.items[index];
        for (size_t depth = 0; depth < point->count && !point->is_guess; depth++) {
            const struct source_frame *frame = &module->frames.items[point->first + depth];
            fprintf(out, "%s\t%" PRIx64 "\t%d\t%" PRIu32, point_words[point->kind], point->offset,
                    depth + 1 < point->count, frame->line);
            write_field(out, frame->file);
            write_field(out, frame->function);
            fputc('\n', out);
        }
    }
}

static bool write_compressed(FILE *out, const char *text, size_t size)
{
    const size_t room = ZSTD_compressBound(size);
    void *frame = memory_resize(NULL, room, 1);
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    bool written = false;
    if (zstd != NULL) {
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
        const size_t used = ZSTD_compress2(zstd, frame, room, text, size);
        written = !ZSTD_isError(used) && fwrite(label, sizeof label - 1, 1, out) == 1 &&
                  fwrite(frame, used, 1, out) == 1;
    }
    ZSTD_freeCCtx(zstd);
    free(frame);
    return written;
}

static bool write_names(FILE *out, const struct symbols *symbols)
{
    char *text = NULL;
    size_t size = 0;
    FILE *lines = open_memstream(&text, &size);
    if (lines == NULL)
        return false;
    fputs(FIRST_LINE, lines);
    for (size_t index = 0; index < symbols->modules.count; index++)
        write_module(lines, symbols->modules.items[index]);
    const bool whole = !ferror(lines);
    const bool written = fclose(lines) == 0 && whole && write_compressed(out, text, size);
    free(text);
    return written;
}

/* Completes the name. Like a trace, the file is for its owner alone. */
static bool write_modules(const struct symbols *symbols, char *path)
{
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return false;
    FILE *out = fdopen(descriptor, "w");
    if (out == NULL) {
        close(descriptor);
        return false;
    }
    const bool written = write_names(out, symbols);
    return fclose(out) == 0 && written;
}

bool symbols_file_write(const struct symbols *symbols, const char *directory, struct error *error)
{
    if (symbols->modules.count == 0)
        return true;
    char *path = memory_format("%s/" SYMBOLS_FILE_NAME, directory);
    char *draft = memory_format("%s.XXXXXX", path);
    const bool written = write_modules(symbols, draft) && rename(draft, path) == 0;
    if (!written) {
        error_set(error, "%s: cannot save the names: %s", path, strerror(errno));
        unlink(draft);
    }
    free(draft);
    free(path);
    return written;
}

bool symbols_file_remove(const char *directory, struct error *error)
{
    char *path = memory_format("%s/" SYMBOLS_FILE_NAME, directory);
    char start[sizeof label];
    const int descriptor = regular_file_open(path, 0, error);
    const ssize_t size = descriptor >= 0 ? read(descriptor, start, sizeof start) : -1;
    if (descriptor >= 0)
        close(descriptor);
    const bool done = size < 0 || !symbols_file_sniff(start, (size_t)size) || unlink(path) == 0 ||
                      error_set(error, "%s: cannot remove: %s", path, strerror(errno));
    free(path);
    return done;
}
