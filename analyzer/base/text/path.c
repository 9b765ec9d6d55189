#include "analyzer/base/text/path.h"

#include <stdbool.h>
#include <string.h>

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

char *path_simplify(char *path)
{
    char *const start = path + (*path == '/');
    char *to = start;
    size_t removable = 0;
    for (const char *from = start; *from != '\0';) {
        const size_t size = strcspn(from, "/");
        const bool is_up = size == 2 && from[0] == '.' && from[1] == '.';
        if (is_up && removable > 0) {
            removable--;
            while (to > start && *--to != '/')
                continue;
        } else if (size > 1 || (size == 1 && *from != '.')) {
            if (to > start)
                *to++ = '/';
            memmove(to, from, size);
            to += size;
            removable += !is_up;
        }
        from += size + (from[size] == '/');
    }
    if (to == path && *path != '\0')
        *to++ = '.';
    *to = '\0';
    return path;
}
