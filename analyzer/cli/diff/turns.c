#include "analyzer/cli/diff/turns.h"

#include "analyzer/base/executable.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/scratch.h"
#include "analyzer/cli/record/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STREAMS = STDERR_FILENO + 1,
    SHOWN_BYTES = 1500, /* of a failed command's last words */
};

static const char *const side_names[SIDES] = {"old", "new"};

/* All that is in the sides' directories is then ours to remove. */
static bool make_sides(const char *directory, struct error *error)
{
    bool made = true;
    for (enum side side = OLD; made && side < SIDES; side++) {
        char *path = memory_format("%s/%s", directory, side_names[side]);
        struct record_directory opened;
        made = record_directory_open(&opened, path, false, error) &&
               (opened.created ||
                error_set(error, "%s: exists already; remove it, or name another directory", path));
        record_directory_close(&opened, false);
        free(path);
    }
    return made;
}

bool turns_open(struct turns *turns, const struct turns_request *request, struct error *error)
{
    *turns = (struct turns){*request, .nothing = open("/dev/null", O_RDWR | O_CLOEXEC),
                            .complaints = -1};
    if (turns->nothing < 0)
        return error_set(error, "/dev/null: %s", strerror(errno));
    getrlimit(RLIMIT_NOFILE, &turns->descriptors);
    if (!(turns->recorder = path_beside_executable("passtrace", error)) ||
        (turns->complaints = scratch_open(error)) < 0)
        return false;
    if (request->kept) {
        if (make_sides(request->kept, error))
            turns->directory = memory_format("%s", request->kept);
        return turns->directory != NULL;
    }
    char *directory = memory_format("%s/passtrace-compare-XXXXXX", scratch_directory());
    if (mkdtemp(directory)) {
        turns->directory = directory;
        return true;
    }
    error_set(error, "%s: cannot create a directory: %s; set TMPDIR", scratch_directory(),
              strerror(errno));
    free(directory);
    return false;
}

void turns_close(struct turns *turns)
{
    if (turns->directory && !turns->request.kept)
        scratch_remove_tree(turns->directory);
    /* An empty side would stand in the way of another try. */
    for (enum side side = OLD; turns->directory && turns->request.kept && side < SIDES; side++) {
        char *path = memory_format("%s/%s", turns->directory, side_names[side]);
        rmdir(path);
        free(path);
    }
    if (turns->nothing >= 0)
        close(turns->nothing);
    if (turns->complaints >= 0)
        close(turns->complaints);
    free(turns->directory);
    free(turns->recorder);
}

char *turns_path(const struct turns *turns, enum side side, size_t number)
{
    return memory_format("%s/%s/run-%zu", turns->directory, side_names[side], MAX(number, 1));
}

void turns_discard(const struct turns *turns, size_t number)
{
    for (enum side side = OLD; side < SIDES; side++) {
        char *path = turns_path(turns, side, number);
        scratch_remove_tree(path);
        free(path);
    }
}

/* Those that a shell alone can run, and that may stand before a program or run a script. */
static bool starts_with_builtin(const char *command)
{
    static const char *const builtins[] = {".", ":", "command", "eval", "exec"};
    const size_t size = strcspn(command, " \t");
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (strlen(builtins[i]) == size && memcmp(command, builtins[i], size) == 0)
            return true;
    return false;
}

/* A shell that has nothing to do would only add its own time. */
static bool needs_shell(const char *command)
{
    command += strspn(command, " \t");
    return strpbrk(command, "|&;<>()$`\\\"'*?[#~!{\n") ||
           strcspn(command, "=") < strcspn(command, " \t") || starts_with_builtin(command);
}

/* A child gets our streams, so for a moment they are the ones that it is to have. */
static int start_quietly(struct turns *turns, char *const *words)
{
    if (ftruncate(turns->complaints, 0) != 0 || lseek(turns->complaints, 0, SEEK_SET) != 0)
        return errno;
    int ours[STREAMS];
    for (int stream = 0; stream < STREAMS; stream++) {
        ours[stream] = fcntl(stream, F_DUPFD_CLOEXEC, STREAMS);
        dup2(stream == STDERR_FILENO ? turns->complaints : turns->nothing, stream);
    }
    turns->child.ended = false;
    turns->child.descriptors = &turns->descriptors;
    const int failure = child_start(&turns->child, words);
    for (int stream = 0; stream < STREAMS; stream++) {
        if (ours[stream] >= 0) {
            dup2(ours[stream], stream);
            close(ours[stream]);
        }
    }
    return failure;
}

static int start(struct turns *turns, enum side side)
{
    const struct turns_request *request = &turns->request;
    char *output = memory_format("%s/%s", turns->directory, side_names[side]);
    char *command = memory_format("%s", request->commands[side]);
    const char *const lead[] = {turns->recorder, "record",   "--repeat",   "1",
                                "--append",      "--output", output,       "--alloc",
                                request->alloc,  "--cpu",    request->cpu, "--waits",
                                request->waits};
    ARRAY(const char *) words = {0};
    for (size_t i = 0; i < COUNT_OF(lead); i++)
        ARRAY_PUSH(&words, lead[i]);
    if (request->passes)
        ARRAY_PUSH(&words, "--passes");
    ARRAY_PUSH(&words, "--");
    /* For both or for neither, so that the sides have the same rows. */
    if (needs_shell(request->commands[OLD]) || needs_shell(request->commands[NEW])) {
        ARRAY_PUSH(&words, "/bin/sh");
        ARRAY_PUSH(&words, "-c");
        ARRAY_PUSH(&words, command);
    } else {
        for (char *rest = command, *word; (word = strsep(&rest, " \t"));)
            if (*word)
                ARRAY_PUSH(&words, word);
    }
    ARRAY_PUSH(&words, NULL);
    const int failure = start_quietly(turns, (char *const *)words.items);
    ARRAY_FREE(&words);
    free(command);
    free(output);
    return failure;
}

enum turn turns_take(struct turns *turns, enum side side, size_t number)
{
    if (child_take_stop(&turns->child))
        return TURN_STOPPED;
    turns->start_failure = start(turns, side);
    if (turns->start_failure != 0)
        return TURN_FAILED;
    child_attend(&turns->child, NULL);
    if (child_take_stop(&turns->child))
        return TURN_STOPPED;
    /* record leaves no directory without traces. */
    char *path = turns_path(turns, side, number);
    const bool is_recorded = access(path, F_OK) == 0;
    free(path);
    return turns->child.wait_status == 0 && is_recorded ? TURN_DONE : TURN_FAILED;
}

static void say_last_words(int file)
{
    char text[SHOWN_BYTES + 1];
    const off_t from = MAX(lseek(file, 0, SEEK_END) - SHOWN_BYTES, 0);
    const ssize_t size = pread(file, text, SHOWN_BYTES, from);
    text[MAX(size, 0)] = '\0';
    const char *lead = from > 0 ? "..." : "";
    for (char *rest = text, *line; (line = strsep(&rest, "\n")); lead = "")
        if (*line && strncmp(line, "passtrace: wrote ", strlen("passtrace: wrote ")) != 0)
            command_say("| %s%s", lead, line);
}

void turns_explain_failure(const struct turns *turns, enum side side)
{
    if (turns->start_failure != 0) {
        command_say("%s: cannot run: %s", turns->recorder, strerror(turns->start_failure));
        return;
    }
    const int status = turns->child.wait_status;
    char *how = WIFSIGNALED(status) ? memory_format("died of signal %d", WTERMSIG(status))
                : status != 0       ? memory_format("exited with status %d", WEXITSTATUS(status))
                                    : memory_format("could not be recorded");
    command_say("the %s command %s: %s", side_names[side], how, turns->request.commands[side]);
    free(how);
    say_last_words(turns->complaints);
}
