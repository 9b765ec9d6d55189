/* One function under two spans. Prints each span's name and its nanoseconds on a core. */
#include <passtrace.h>

#include <stdio.h>
#include <time.h>

static long long cpu(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

__attribute__((noinline)) static void shared_work(long long end)
{
    while (cpu() < end) {
        for (volatile int i = 0; i < 4000000; i++)
            continue;
    }
}

static void measure(const char *name, long long milliseconds)
{
    const long long start = cpu();
    passtrace_begin(passtrace_intern(name));
    shared_work(start + milliseconds * 1000000);
    passtrace_end();
    printf("%s %lld\n", name, cpu() - start);
}

int main(void)
{
    passtrace_start(NULL);
    measure("parsing", 250);
    measure("typing", 500);
    return passtrace_stop();
}
