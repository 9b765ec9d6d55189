/* Makes the calls that standard input dictates, one a line, on four threads that take turns.
 *
 *   thread N        begin NAME [DETAIL]   end            unwind DEPTH     depth (prints it)
 *   int KEY VALUE   real KEY VALUE        text KEY [TEXT]                 alloc SIZE
 *   open ID NAME    link ID               close ID       fiber ID         mark NAME
 *   pass NAME       pass_end              task_create    task             task_end
 *   spin MS         sleep MS              count NAME
 *   start           stop                  flush          print            kill
 *   snapshot FILE
 *   flood SPANS     with details that hardly compress */
#include <passtrace.h>

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    THREADS = 4
};

static sem_t turns[THREADS];
static passtrace_task task;

static int64_t cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void spin(uint64_t milliseconds)
{
    for (const int64_t end = cpu_ns() + (int64_t)milliseconds * 1000000; cpu_ns() < end;)
        for (volatile int i = 0; i < 10000; i++)
            continue;
}

static void flood(uint64_t spans)
{
    static uint64_t noise = 1;
    for (uint64_t span = 0; span < spans; span++) {
        char detail[24];
        noise = noise * 6364136223846793005U + 1442695040888963407U;
        snprintf(detail, sizeof detail, "%jx", (uintmax_t)noise);
        passtrace_begin_detail(PASSTRACE_NAME("flood"), detail);
        passtrace_end();
    }
}

#define ON(word, call)                \
    if (strcmp(command, word) == 0) { \
        call;                         \
        return;                       \
    }

static void obey(const char *command, const char *first, const char *rest)
{
    static char block;
    const uint64_t number = first != NULL ? strtoull(first, NULL, 10) : 0;
    const char *value = rest != NULL ? rest : "";
    ON("begin", passtrace_begin_detail(passtrace_intern(first), rest))
    ON("end", passtrace_end())
    ON("unwind", passtrace_unwind((unsigned)number))
    ON("depth", printf("%u\n", passtrace_depth()))
    ON("int", passtrace_arg_int(passtrace_intern(first), strtoll(value, NULL, 10)))
    ON("real", passtrace_arg_real(passtrace_intern(first), strtod(value, NULL)))
    ON("text", passtrace_arg_text(passtrace_intern(first), rest))
    ON("alloc", (passtrace_alloc(&block, number), passtrace_free(&block)))
    ON("open", passtrace_async_begin(passtrace_intern(rest), number))
    ON("link", passtrace_link(number))
    ON("close", passtrace_async_end(number))
    ON("fiber", passtrace_fiber_switch(number))
    ON("mark", passtrace_mark(passtrace_intern(first)))
    ON("pass", passtrace_pass_begin(passtrace_intern(first), 0))
    ON("pass_end", passtrace_pass_end())
    ON("task_create", task = passtrace_task_create("task"))
    ON("task", passtrace_task_begin(task))
    ON("task_end", passtrace_task_end())
    ON("spin", spin(number))
    ON("sleep", nanosleep(&(struct timespec){.tv_nsec = (long)number * 1000000}, NULL))
    ON("count", passtrace_count(passtrace_intern(first), 1))
    ON("start", passtrace_start(NULL))
    ON("stop", passtrace_stop())
    ON("flush", passtrace_flush())
    ON("snapshot", passtrace_snapshot(first))
    ON("print", passtrace_profile_print(stdout, PASSTRACE_COLUMN_ALLOC))
    ON("kill", (fflush(stdout), raise(SIGKILL)))
    ON("flood", flood(number))
    abort();
}

static void *take_turns(void *turn)
{
    static char *line;
    static size_t capacity;
    sem_wait(turn);
    while (getline(&line, &capacity, stdin) > 0) {
        char *rest = line;
        line[strcspn(line, "\n")] = '\0';
        const char *command = strsep(&rest, " ");
        const char *first = strsep(&rest, " ");
        if (first == NULL || strcmp(command, "thread") != 0) {
            obey(command, first, rest);
            continue;
        }
        sem_post(&turns[strtoul(first, NULL, 10) % THREADS]);
        while (sem_wait(turn) != 0)
            continue;
    }
    exit(0);
}

int main(void)
{
    for (int thread = 0; thread < THREADS; thread++)
        sem_init(&turns[thread], 0, thread == 0);
    for (int thread = 1; thread < THREADS; thread++) {
        pthread_t handle;
        pthread_create(&handle, NULL, take_turns, &turns[thread]);
    }
    take_turns(&turns[0]);
}
