/* Reads a file and those that it imports into one list of definitions, imports first. */
#include "builtins.h"
#include "parser.h"

#include <errno.h>
#include <passtrace.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_FILE_SIZE = 1 << 20,
    MAX_FILES = 256
};

typedef struct SourceFile {
    const char *path;
    bool is_loaded;
} SourceFile;

typedef struct Loader {
    Program *program;
    LIST(SourceFile) files;
} Loader;

/* The result is valid until the next call. */
static const char *read_file(const char *path, Position wanted_at, size_t *length)
{
    static char source[MAX_FILE_SIZE + 1];
    passtrace_pass_begin_detail(PASSTRACE_NAME("read"), PASSTRACE_ACCUMULATE, path);
    FILE *file = fopen(path, "rb");
    if (file == NULL)
        fail_at(wanted_at, "cannot open %s: %s", path, strerror(errno));
    *length = fread(source, 1, sizeof source, file);
    const int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error != 0)
        fail_at(wanted_at, "cannot read %s: %s", path, strerror(error));
    if (*length > MAX_FILE_SIZE)
        fail_at(wanted_at, "%s is larger than %d bytes", path, MAX_FILE_SIZE);
    source[*length] = '\0';
    passtrace_pass_end();
    return source;
}

/* NAME.curry, beside the importing file. */
static const char *path_of(Arena *arena, const Import *import)
{
    const char *importer = import->at.path;
    const char *slash = strrchr(importer, '/');
    const int folder_length = slash == NULL ? 0 : (int)(slash + 1 - importer);
    const size_t size = (size_t)folder_length + strlen(import->name) + sizeof ".curry";
    char *path = arena_allocate(arena, size);
    snprintf(path, size, "%.*s%s.curry", folder_length, importer, import->name);
    return path;
}

static void load_file(Loader *loader, const char *path, Position wanted_at)
{
    Program *program = loader->program;
    const size_t index = loader->files.count;
    for (size_t i = 0; i < index; i++) {
        if (strcmp(loader->files.items[i].path, path) != 0)
            continue;
        if (!loader->files.items[i].is_loaded)
            fail_at(wanted_at, "import cycle through %s", path);
        return;
    }
    if (index == MAX_FILES)
        fail_at(wanted_at, "program has more than %d files", MAX_FILES);
    APPEND(&program->arena, loader->files, (SourceFile){.path = path});

    size_t length = 0;
    const char *source = read_file(path, wanted_at, &length);
    const Module module = parse(program, path, lex(program, path, source, length));
    for (size_t i = 0; i < module.imports.count; i++) {
        const Import *import = &module.imports.items[i];
        load_file(loader, path_of(&program->arena, import), import->at);
    }
    for (size_t i = 0; i < module.definitions.count; i++)
        APPEND(&program->arena, program->definitions, module.definitions.items[i]);
    loader->files.items[index].is_loaded = true;
}

static Binder *named_binder(Program *program, const char *name)
{
    Binder *binder = NEW(&program->arena, Binder);
    binder->name = symbol_intern(&program->symbols, &program->arena, name, strlen(name));
    return binder;
}

/* `let NAME x = <builtin> x`, so that a builtin can be passed around like any function. */
static void define_builtin(Program *program, size_t index, Position at)
{
    Binder *parameter = named_binder(program, "x");
    Expr *argument = expr_new(program, EXPR_VARIABLE, at);
    argument->name = parameter->name;
    Expr *call = expr_new(program, EXPR_BUILTIN, at);
    call->number = (int64_t)index;
    expr_add_child(program, call, argument);
    Expr *function = expr_new(program, EXPR_FUN, at);
    APPEND(&program->arena, function->binders, parameter);
    expr_add_child(program, function, call);

    const Definition definition = {.binder = named_binder(program, builtins[index].name),
                                   .value = function};
    definition.binder->builtin = &builtins[index];
    APPEND(&program->arena, program->definitions, definition);
}

void load_program(Program *program, const char *path)
{
    PASSTRACE_PASS(PASSTRACE_NAME("load"), 0);
    for (size_t i = 0; i < builtin_count; i++)
        define_builtin(program, i, (Position){.path = path});
    Loader loader = {.program = program};
    load_file(&loader, path, (Position){.path = "curry"});
}
