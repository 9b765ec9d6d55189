/* File names with %p (the pid), %n (the program) and %% in them. A name that is taken gets -1, -2
 * and so on before its extension. */
#ifndef WRITER_CORE_COMMON_PATH_PATTERN_H
#define WRITER_CORE_COMMON_PATH_PATTERN_H

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>

enum {
    CREATE_NEW = O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
    OWNER_ONLY = 0600,
};

/* Makes it absolute, because the host may change directory before it forks. 0 or -errno. */
int path_pattern_set(char pattern[PATH_MAX], const char *file);

/* Creates what goes by that name in the directory. 0, -EEXIST if the name is taken, or -errno. */
typedef int file_creator(void *context, const char *name);

/* Whom %p and %n stand for. */
struct path_owner {
    int pid;
    const char *program;
};

/* It ends in a slash. 0 or -errno. */
int path_pattern_directory(const char *pattern, struct path_owner owner, char path[PATH_MAX]);

/* A descriptor, or -errno. */
int path_pattern_open_directory(const char *pattern, struct path_owner owner);

/* Tries names in the pattern's directory until one is free. 0 or -errno. */
int path_pattern_create(const char *pattern, struct path_owner owner, int directory,
                        file_creator *create, void *context);

/* Both, for one plain file. Returns a descriptor and gives the path, or -errno and empties it. */
int path_pattern_create_file(const char *pattern, struct path_owner owner, char path[PATH_MAX]);

/* Whether some process could have got this name, without a directory, from the pattern. */
bool path_pattern_matches(const char *pattern, const char *name);

/* The trace's own name for number 0, else that of a part. False if it is too long. */
bool trace_part_name(char part[NAME_MAX + 1], const char *trace_name, unsigned number);

#endif
