/* A service that works when told to, for the preload to record. For each number on standard input
 * a new thread serves that many requests, and the main thread frees most of what that allocated.
 * It then prints a line, and waits with one more span open than before. */
#include <passtrace.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    KEPT = 64
};

static void *volatile blocks[KEPT];
static unsigned seed = 1;

static void *serve(void *count)
{
    for (long request = 0; request < *(const long *)count; request++) {
        PASSTRACE_SCOPE("request");
        const int number = rand_r(&seed);
        if (number % 3 == 0) {
            PASSTRACE_SCOPE("store");
            free(blocks[number % KEPT]);
            blocks[number % KEPT] = malloc((size_t)number % 5000);
        }
    }
    return NULL;
}

int main(void)
{
    for (char line[32]; fgets(line, sizeof line, stdin) != NULL;) {
        long count = strtol(line, NULL, 10);
        pthread_t thread;
        if (pthread_create(&thread, NULL, serve, &count) != 0 || pthread_join(thread, NULL) != 0)
            return 1;
        for (int index = 1; index < KEPT; index++)
            free(blocks[index]);
        for (int index = 0; index < KEPT; index++)
            blocks[index] = NULL;
        passtrace_begin(passtrace_intern("round"));
        puts("done");
        fflush(stdout);
    }
    return 0;
}
