/* A program that knows nothing of passtrace, for docs/time.md. Two threads look for primes, and
 * take turns at a slow device. */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum {
    BATCHES = 5,
    BATCH_SIZE = 200000,
    DEVICE_DELAY_US = 80000,
};

static pthread_mutex_t device = PTHREAD_MUTEX_INITIALIZER;
static unsigned total;

static bool is_prime(unsigned number)
{
    for (unsigned divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return number > 1;
}

__attribute__((noinline)) static unsigned count_primes(unsigned from)
{
    unsigned count = 0;
    for (unsigned number = from; number < from + BATCH_SIZE; number++)
        count += is_prime(number);
    return count;
}

static void store(unsigned count)
{
    pthread_mutex_lock(&device);
    usleep(DEVICE_DELAY_US);
    total += count;
    pthread_mutex_unlock(&device);
}

static void *work(void *first)
{
    for (unsigned batch = 0; batch < BATCHES; batch++)
        store(count_primes((*(const unsigned *)first + 2 * batch) * BATCH_SIZE));
    return NULL;
}

int main(void)
{
    static unsigned firsts[] = {0, 1};
    pthread_t helper;
    if (pthread_create(&helper, NULL, work, &firsts[1]) != 0)
        return 1;
    work(&firsts[0]);
    pthread_join(helper, NULL);
    printf("%u primes\n", total);
    return 0;
}
