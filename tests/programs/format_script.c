/* Runs the script argv[1], one step a line, recording as the environment says.
 *
 *   b NAME[<tab>DETAIL]  begin      e          end              m NAME  mark
 *   a ADDRESS SIZE       allocate   f ADDRESS  free             n NAME  name the thread
 *   t SCRIPT             start a thread on it                   j       join the threads
 *   w MILLISECONDS       pause      s          flush            k       die by SIGKILL */
#include <passtrace.h>

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    MAX_THREADS = 8
};

struct team {
    pthread_t threads[MAX_THREADS];
    size_t count;
};

static void *run_script(void *path);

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

static void allocate(const char *operands)
{
    void *address = NULL;
    int length = 0;
    if (sscanf(operands, "%p%n", &address, &length) != 1)
        abort();
    passtrace_alloc(address, strtoull(operands + length, NULL, 10));
}

static void release(const char *operand)
{
    void *address = NULL;
    if (sscanf(operand, "%p", &address) != 1)
        abort();
    passtrace_free(address);
}

static void pause_for(long milliseconds)
{
    const struct timespec time = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    nanosleep(&time, NULL);
}

static void start_thread(struct team *team, const char *path)
{
    if (team->count == MAX_THREADS ||
        pthread_create(&team->threads[team->count++], NULL, run_script, strdup(path)) != 0)
        abort();
}

static void join_threads(struct team *team)
{
    for (; team->count > 0; team->count--)
        pthread_join(team->threads[team->count - 1], NULL);
}

static void run_step(struct team *team, char *line)
{
    char *operand = line + 2;
    if (line[0] == 'b')
        begin(operand);
    else if (line[0] == 'e')
        passtrace_end();
    else if (line[0] == 'm')
        passtrace_mark(passtrace_intern(operand));
    else if (line[0] == 'a')
        allocate(operand);
    else if (line[0] == 'f')
        release(operand);
    else if (line[0] == 'n')
        passtrace_thread_name(operand);
    else if (line[0] == 't')
        start_thread(team, operand);
    else if (line[0] == 'j')
        join_threads(team);
    else if (line[0] == 'w')
        pause_for(strtol(operand, NULL, 10));
    else if (line[0] == 'k')
        raise(SIGKILL);
    else if (line[0] != 's' || passtrace_flush() != 0)
        abort();
}

/* Frees the path. */
static void *run_script(void *path)
{
    FILE *script = fopen(path, "r");
    if (script == NULL)
        abort();
    struct team team = {0};
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, script) > 0) {
        line[strcspn(line, "\n")] = '\0';
        run_step(&team, line);
    }
    free(line);
    fclose(script);
    free(path);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 2 || passtrace_start(NULL) != 0)
        return 2;
    run_script(strdup(argv[1]));
    return passtrace_stop() != 0;
}
