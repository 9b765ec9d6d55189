#include "analyzer/import/packed/unpack.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/scratch.h"
#include "analyzer/base/scratch_tree.h"
#include "analyzer/base/text/path.h"
#include "analyzer/import/packed/extract.h"
#include "analyzer/import/packed/neighbours.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What one packed file gave. */
struct contents {
    input_files files;
    message_list problems; /* with the packed files inside it */
    message_list targets;  /* what was made for it in scratch space */
    char *failure;         /* NULL, or why it gave nothing */
};

/* The TUI loads on several threads. The lock is over both tables, and all unpacking. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    struct intern_table states;
    ARRAY(struct contents) contents;
} known;
static struct {
    struct intern_table keys;
    ARRAY(char *) paths;
} folders;

bool input_file_is_packed(const struct input_file *file)
{
    return (file->named || packing_suffix(file->name) != NULL) &&
           packing_of_file(file->path) != PACKING_NONE;
}

/* Files that were compressed one by one, as by `gzip -r`, are neighbours again without their
 * suffix. So a trace finds its parts, its ring file and its saved names. NULL on failure. */
static char *target_of(const struct input_file *file, struct error *error)
{
    const char *base = path_base(file->name);
    const char *suffix = packing_suffix(base);
    const bool has_stem = suffix != NULL && suffix > base + strspn(base, ".");
    char *shown = memory_copy_text(file->name, (size_t)(base - file->name));
    char *key = memory_format("%.*s %s", (int)(path_base(file->path) - file->path), file->path,
                              has_stem ? suffix : file->path);
    uint32_t id = intern_find(&folders.keys, key, strlen(key));
    char *folder = id == 0 ? scratch_tree_add(shown, error) : NULL;
    if (folder != NULL) {
        id = intern(&folders.keys, key, strlen(key));
        ARRAY_PUSH(&folders.paths, folder);
    }
    free(key);
    free(shown);
    return id == 0 ? NULL
                   : memory_format("%s/%.*s", folders.paths.items[id - 1],
                                   (int)(has_stem ? (size_t)(suffix - base) : strlen(base)), base);
}

/* Moves an archive's directory to where messages about its members will name the archive. */
static bool list_members(const struct input_file *archive, const char *target,
                         struct contents *contents, input_files *members, struct error *error)
{
    char *shown = memory_format("%s/", archive->name);
    char *directory = scratch_tree_add(shown, error);
    free(shown);
    if (directory == NULL)
        return false;
    ARRAY_PUSH(&contents->targets, directory);
    if (rename(target, directory) != 0)
        return error_set(error, "%s: %s", scratch_directory(), strerror(errno));
    if (!input_files_collect((const char *[]){directory}, 1, NULL, members, &contents->problems,
                             error))
        return false;
    for (size_t index = 0; index < members->count; index++) {
        struct input_file *member = &members->items[index];
        free(member->name);
        member->name = scratch_tree_reword(member->path);
        member->named = archive->named && members->count == 1;
    }
    return true;
}

/* Takes off one layer. */
static bool open_up(const struct input_file *file, struct budget *budget, struct contents *contents,
                    input_files *inside, struct error *error)
{
    char *target = budget_check(budget, error) ? target_of(file, error) : NULL;
    if (target == NULL)
        return false;
    ARRAY_PUSH(&contents->targets, target);
    unlink(target); /* of an earlier state, or a link to a plain neighbour */
    struct stat status;
    if (!extract(file->path, packing_of_file(file->path), target, budget, error))
        return false;
    if (stat(target, &status) == 0 && S_ISDIR(status.st_mode))
        return list_members(file, target, contents, inside, error);
    ARRAY_PUSH(inside, (struct input_file){.path = memory_format("%s", target),
                                           .name = memory_format("%s", file->name),
                                           .spool = -1,
                                           .named = file->named});
    return true;
}

/* Unpacks or links what is read with a trace that was compressed by itself. */
static void gather_neighbours(const struct input_file *packed, const struct input_file *trace,
                              const struct budget *budget, struct contents *contents)
{
    const char *suffix = packing_suffix(packed->path);
    message_list names = neighbours_of(trace);
    for (size_t index = 0; index < names.count; index++) {
        const char *name = names.items[index];
        neighbour_link(packed->path, trace->path, name);
        /* In a directory each has its own turn. */
        if (!packed->named || suffix == NULL || budget->depth > 0)
            continue;
        char *path = memory_format("%.*s%s%s", (int)(path_base(packed->path) - packed->path),
                                   packed->path, name, suffix);
        struct error error;
        char *target = target_of(&(struct input_file){.path = path, .name = path}, &error);
        struct stat status;
        if (target != NULL && access(target, F_OK) != 0 && stat(path, &status) == 0 &&
            S_ISREG(status.st_mode)) {
            struct budget own = {budget->options, .size = (uint64_t)status.st_size};
            const enum packing packing = packing_of_file(path);
            if (packing != PACKING_NONE && !extract(path, packing, target, &own, &error))
                ARRAY_PUSH(&contents->problems, memory_format("%s: %s", path, error.message));
        }
        free(target);
        free(path);
    }
    message_list_free(&names);
}

/* Adds what the file holds, at any depth. The error starts with the name of the file at fault. */
// NOLINTNEXTLINE(misc-no-recursion): the budget limits the depth
static bool unpack(const struct input_file *file, struct budget *budget, struct contents *contents,
                   struct error *error)
{
    input_files inside = {0};
    struct error cause;
    bool is_sound = open_up(file, budget, contents, &inside, &cause) ||
                    error_set(error, "%s: %s", file->name, cause.message);
    if (is_sound && inside.count == 1 && strcmp(inside.items->name, file->name) == 0)
        gather_neighbours(file, inside.items, budget, contents);
    budget->position = budget->size;
    budget->depth++;
    for (size_t index = 0; is_sound && index < inside.count; index++) {
        struct input_file *member = &inside.items[index];
        if (!input_file_is_packed(member)) {
            member->origin = file->named ? ORIGIN_NAMED_ARCHIVE : ORIGIN_INNER_ARCHIVE;
            ARRAY_PUSH(&contents->files, *member);
            *member = (struct input_file){.spool = -1};
        } else if (!unpack(member, budget, contents, error)) {
            is_sound = !member->named && !budget->is_spent && !budget->is_cancelled;
            ARRAY_PUSH(&contents->problems, memory_format("%s", error->message));
        }
    }
    budget->depth--;
    input_files_free(&inside);
    return is_sound;
}

static void discard(struct contents *contents)
{
    for (size_t index = 0; index < contents->targets.count; index++)
        scratch_remove_tree(contents->targets.items[index]);
    message_list_free(&contents->targets);
    message_list_free(&contents->problems);
    input_files_free(&contents->files);
}

/* NULL if cancelled. */
static const struct contents *contents_of(const struct input_file *file,
                                          const struct load_options *options)
{
    struct stat status = {0};
    stat(file->path, &status);
    char *state = memory_format("%ju %jd.%ld %jd %d %s", (uintmax_t)status.st_ino,
                                (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec,
                                (intmax_t)status.st_size, file->named, file->name);
    uint32_t id = intern_find(&known.states, state, strlen(state));
    struct budget budget = {options, .size = (uint64_t)status.st_size};
    struct contents contents = {0};
    struct error error;
    const bool failed = id == 0 && !unpack(file, &budget, &contents, &error);
    if (failed || budget.is_cancelled)
        discard(&contents);
    if (id == 0 && !budget.is_cancelled) {
        contents.failure = failed ? memory_format("%s", error.message) : NULL;
        id = intern(&known.states, state, strlen(state));
        ARRAY_PUSH(&known.contents, contents);
    }
    free(state);
    return id != 0 ? &known.contents.items[id - 1] : NULL;
}

static bool add_contents(const struct input_file *file, const struct load_options *options,
                         input_files *files, message_list *problems, struct error *error)
{
    const struct contents *contents = contents_of(file, options);
    if (contents == NULL)
        return error_set(error, "cancelled");
    if (contents->failure != NULL && file->named)
        return error_set(error, "%s", contents->failure);
    if (contents->failure != NULL)
        ARRAY_PUSH(problems, memory_format("%s", contents->failure));
    for (size_t index = 0; index < contents->problems.count; index++)
        ARRAY_PUSH(problems, memory_format("%s", contents->problems.items[index]));
    for (size_t index = 0; index < contents->files.count; index++) {
        struct input_file member = contents->files.items[index];
        member.path = memory_format("%s", member.path);
        member.name = memory_format("%s", member.name);
        member.origin = file->named ? member.origin : ORIGIN_FOUND_ARCHIVE;
        ARRAY_PUSH(files, member);
    }
    return true;
}

static bool needs_unpacking(const struct input_file *file)
{
    return input_file_is_packed(file) && (packing_of_file(file->path) != PACKING_STREAM ||
                                          !packing_is_left_to_readers(file->path));
}

bool input_files_unpack(input_files *files, const struct load_options *options,
                        message_list *problems, struct error *error)
{
    input_files result = {0};
    bool is_sound = true;
    for (size_t index = 0; index < files->count; index++) {
        struct input_file *file = &files->items[index];
        if (!is_sound || !needs_unpacking(file)) {
            ARRAY_PUSH(&result, *file);
            continue;
        }
        pthread_mutex_lock(&lock);
        is_sound = add_contents(file, options, &result, problems, error);
        pthread_mutex_unlock(&lock);
        input_file_free(file);
    }
    ARRAY_FREE(files);
    *files = result;
    neighbours_reunite(files);
    return is_sound;
}
