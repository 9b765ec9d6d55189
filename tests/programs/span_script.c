/* Records what standard input dictates, one step a line, so that a test knows the whole tree.
 *
 *   b NAME[<tab>DETAIL]   begin a span       a SIZE   allocate       e   end the span
 *   w MILLISECONDS        work that long     k        die by SIGKILL
 *   r ID                  begin a request */
#include <passtrace.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void begin(char *name)
{
    char *tab = strchr(name, '\t');
    if (tab == NULL) {
        passtrace_begin(passtrace_intern(name));
        return;
    }
    *tab = '\0';
    passtrace_begin_detail(passtrace_intern(name), tab + 1);
}

static void allocate(size_t size)
{
    static char block;
    passtrace_alloc(&block, size);
    passtrace_free(&block);
}

static void work(long milliseconds)
{
    const struct timespec time = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    nanosleep(&time, NULL);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    const passtrace_options options = {
        .size = sizeof options, .file = argv[1], .on_full = PASSTRACE_ON_FULL_BLOCK};
    if (passtrace_start(&options) != 0)
        return 1;

    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        line[strcspn(line, "\n")] = '\0';
        if (line[0] == 'b')
            begin(line + 2);
        else if (line[0] == 'e')
            passtrace_end();
        else if (line[0] == 'a')
            allocate(strtoul(line + 2, NULL, 10));
        else if (line[0] == 'w')
            work(strtol(line + 2, NULL, 10));
        else if (line[0] == 'r')
            passtrace_async_begin(passtrace_intern("request"), strtoul(line + 2, NULL, 10));
        else if (line[0] == 'k')
            raise(SIGKILL);
    }
    free(line);
    return passtrace_stop() != 0;
}
