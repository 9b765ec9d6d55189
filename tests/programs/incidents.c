/* incidents COMMAND...: a program for triggers to catch, steered by its arguments, in order.
 *   NAME=MS        a span that lasts so long
 *   +NAME, -       begins a span, ends one
 *   ticks=N        N spans "tick", numbered on from the last in their details
 *   trigger=WHY    calls passtrace_trigger, from a signal handler
 *   request=MS     request 77, which another thread ends after so long
 *   lose           begins request 78, and leaves it open
 *   crowd          threads pass requests with few ids, and fibers with open spans, to each other
 *   keep=MIB       allocates and touches that much, a MiB at a time
 *   await=FILE     goes on once that file is there
 *   nobody         gives up root
 *   flush, kill, exec, _exit */
#include <passtrace.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    WORKERS = 3,
    TURNS = 3000,
    PLACES = 5,
    NOBODY = 65534,
};

static _Atomic passtrace_name reason;
static void *volatile kept;

static void on_signal(int number)
{
    (void)number;
    passtrace_trigger(reason);
}

static void nap(long milliseconds)
{
    usleep((useconds_t)milliseconds * 1000);
}

static void tick(long count)
{
    static long number;
    for (long i = 0; i < count; i++) {
        char detail[48];
        number++;
        snprintf(detail, sizeof detail, "%ld %lx", number,
                 (unsigned long)number * 0x9E3779B97F4A7C15U);
        passtrace_begin_detail(passtrace_intern("tick"), detail);
        passtrace_end();
    }
}

static void *end_request(void *unused)
{
    passtrace_async_end(77);
    return unused;
}

static void request(long milliseconds)
{
    pthread_t thread;
    passtrace_async_begin(passtrace_intern("request"), 77);
    nap(milliseconds);
    if (pthread_create(&thread, NULL, end_request, NULL) == 0)
        pthread_join(thread, NULL);
}

static struct place {
    pthread_mutex_t lock;
    int is_open;
} places[PLACES];

static void toggle(struct place *place, unsigned *seed)
{
    const uint64_t id = (uint64_t)(place - places) + 1;
    pthread_mutex_lock(&place->lock);
    passtrace_fiber_switch(id);
    if (place->is_open) {
        passtrace_end();
        passtrace_async_end(id);
        passtrace_end();
    } else {
        passtrace_begin(passtrace_intern("other"));
        passtrace_async_begin(passtrace_intern(rand_r(seed) % 3 ? "request" : "other"), id);
        passtrace_begin(passtrace_intern("step"));
    }
    passtrace_fiber_switch(0);
    place->is_open = !place->is_open;
    pthread_mutex_unlock(&place->lock);
}

static void *take_turns(void *first_seed)
{
    unsigned *seed = first_seed;
    for (int turn = 0; turn < TURNS; turn++) {
        passtrace_begin(passtrace_intern("turn"));
        toggle(&places[rand_r(seed) % PLACES], seed);
        if (rand_r(seed) % 50 == 0)
            nap(1);
        passtrace_end();
    }
    return NULL;
}

static void crowd(void)
{
    pthread_t threads[WORKERS];
    unsigned seeds[WORKERS];
    for (unsigned i = 0; i < WORKERS; i++) {
        seeds[i] = i;
        if (pthread_create(&threads[i], NULL, take_turns, &seeds[i]) != 0)
            exit(1);
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < PLACES; i++) {
        if (places[i].is_open)
            toggle(&places[i], seeds);
    }
}

static void keep(long mebibytes)
{
    for (long i = 0; i < mebibytes; i++) {
        kept = malloc(1 << 20);
        memset(kept, 1, 1 << 20);
    }
}

static void obey_with(const char *command, const char *value)
{
    const long number = strtol(value, NULL, 10);
    if (strcmp(command, "ticks") == 0) {
        tick(number);
    } else if (strcmp(command, "trigger") == 0) {
        reason = passtrace_intern(value);
        raise(SIGUSR1);
    } else if (strcmp(command, "request") == 0) {
        request(number);
    } else if (strcmp(command, "keep") == 0) {
        keep(number);
    } else if (strcmp(command, "await") == 0) {
        while (access(value, F_OK) != 0)
            nap(5);
    } else {
        passtrace_begin(passtrace_intern(command));
        nap(number);
        passtrace_end();
    }
}

static void obey(const char *command)
{
    if (command[0] == '+')
        passtrace_begin(passtrace_intern(command + 1));
    else if (command[0] == '-')
        passtrace_end();
    else if (strcmp(command, "lose") == 0)
        passtrace_async_begin(passtrace_intern("request"), 78);
    else if (strcmp(command, "crowd") == 0)
        crowd();
    else if (strcmp(command, "flush") == 0)
        passtrace_flush();
    else if (strcmp(command, "kill") == 0)
        raise(SIGKILL);
    else if (strcmp(command, "exec") == 0)
        execl("/bin/true", "true", NULL);
    else if (strcmp(command, "_exit") == 0)
        _exit(0);
    else if (strcmp(command, "nobody") != 0 || setuid(NOBODY) != 0)
        exit(2);
}

int main(int argc, char **argv)
{
    if (passtrace_start(NULL) != 0)
        return 1;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    for (int i = 1; i < argc; i++) {
        char *value = strchr(argv[i], '=');
        if (value != NULL) {
            *value = '\0';
            obey_with(argv[i], value + 1);
        } else {
            obey(argv[i]);
        }
    }
    return 0;
}
