/* A web server for docs/services/guide.md. One thread accepts requests, and a pool answers them.
 * One request in a thousand stalls. */
#include <passtrace.h>

#include <arpa/inet.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum {
    WORKERS = 4,
    ORDERS_PER_JOURNAL = 1000,
    PACKING_NS = 80000000,
};

struct request {
    uint64_t id;
    int connection;
};

static int queue[2]; /* a pipe, which keeps small writes whole */
static _Atomic int64_t order_count;
static pthread_mutex_t archive_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t journal_full, journal_taken;
static volatile uint64_t archive_sum;
static int64_t archived_orders;

static int64_t cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

__attribute__((noinline)) static void pack_journal(void)
{
    for (const int64_t end = cpu_time() + PACKING_NS; cpu_time() < end;)
        for (uint64_t word = 0; word < 200000; word++)
            archive_sum = archive_sum * 31 + word;
}

static void *archive(void *unused)
{
    pthread_setname_np(pthread_self(), "archiver");
    while (sem_wait(&journal_full) == 0) {
        pthread_mutex_lock(&archive_lock);
        sem_post(&journal_taken);
        pack_journal();
        pthread_mutex_unlock(&archive_lock);
    }
    return unused;
}

/* The fault: the archiver packs with the lock held, so handing over is not as quick as it looks. */
__attribute__((noinline)) static void hand_over_journal(void)
{
    sem_post(&journal_full);
    sem_wait(&journal_taken);
    pthread_mutex_lock(&archive_lock);
    archived_orders += ORDERS_PER_JOURNAL;
    pthread_mutex_unlock(&archive_lock);
}

static int64_t place_order(void)
{
    PASSTRACE_SCOPE("place_order");
    const int64_t order = ++order_count;
    if (order % ORDERS_PER_JOURNAL == 0)
        hand_over_journal();
    return order;
}

static void answer(struct request request)
{
    PASSTRACE_SCOPE("answer");
    passtrace_link(request.id);
    char text[1024] = "", path[64];
    if (read(request.connection, text, sizeof text - 1) <= 0 || sscanf(text, "GET %63s", path) != 1)
        return;
    passtrace_arg_text(PASSTRACE_NAME("path"), path);
    const int64_t order = place_order();
    passtrace_arg_int(PASSTRACE_NAME("order"), order);
    const int size =
        snprintf(text, sizeof text, "HTTP/1.0 200 OK\r\n\r\n%012lld\n", (long long)order);
    send(request.connection, text, (size_t)size, MSG_NOSIGNAL);
}

static void *work(void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    for (struct request request; read(queue[0], &request, sizeof request) == sizeof request;) {
        answer(request);
        close(request.connection);
        passtrace_async_end(request.id);
    }
    return unused;
}

static bool dispatch(struct request request)
{
    PASSTRACE_SCOPE("dispatch");
    passtrace_async_begin(PASSTRACE_NAME("request"), request.id);
    return write(queue[1], &request, sizeof request) == sizeof request;
}

static int listen_at(uint16_t port)
{
    const struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, (const struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, SOMAXCONN) != 0)
        return -1;
    return listener;
}

static bool start_threads(void)
{
    pthread_t thread;
    bool ok = pipe(queue) == 0 && sem_init(&journal_full, 0, 0) == 0 &&
              sem_init(&journal_taken, 0, 0) == 0 &&
              pthread_create(&thread, NULL, archive, NULL) == 0;
    for (int worker = 0; ok && worker < WORKERS; worker++)
        ok = pthread_create(&thread, NULL, work, NULL) == 0;
    return ok;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: shop PORT\n", stderr);
        return 2;
    }
    passtrace_start(NULL);
    const int listener = listen_at((uint16_t)strtoul(argv[1], NULL, 10));
    if (listener >= 0 && start_threads()) {
        printf("listening at http://127.0.0.1:%s/\n", argv[1]);
        fflush(stdout);
        struct request request = {0};
        do
            request = (struct request){request.id + 1, accept(listener, NULL, NULL)};
        while (request.connection >= 0 && dispatch(request));
    }
    perror("shop");
    return 1;
}
