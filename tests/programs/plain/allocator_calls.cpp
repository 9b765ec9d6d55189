/* allocator_calls CASE: calls the allocator, for the preload library to see. The runtime allocates
 * too, so the case has a thread of its own, named "case". */
#include "tests/programs/cases.h"

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <dlfcn.h>
#include <malloc.h>
#include <new>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>

/* Clang declares these only on request. */
#ifndef __cpp_sized_deallocation
void operator delete(void *, size_t) noexcept;
void operator delete[](void *, size_t) noexcept;
void operator delete(void *, size_t, std::align_val_t) noexcept;
void operator delete[](void *, size_t, std::align_val_t) noexcept;
#endif

/* NOLINTBEGIN(clang-analyzer-*): it loses track of a block in used() */
static volatile size_t too_much = SIZE_MAX / 2;
static void *volatile nothing;

/* Keeps the compiler from removing a pair of calls. */
static void *used(void *block)
{
    __asm__ volatile("" : "+r"(block) : : "memory");
    return block;
}

static void *got(void *block)
{
    CHECK(block != nullptr);
    return used(block);
}

/* Twelve blocks, of 1, 2, 4 ... 2,048 bytes, so that their sum tells which is missing. */
static void functions()
{
    free(got(malloc(1)));
    free(got(calloc(2, 1)));
    free(got(realloc(got(realloc(nothing, 4)), 8)));
    free(got(reallocarray(got(reallocarray(nothing, 4, 4)), 4, 8)));
    void *block = nullptr;
    CHECK(posix_memalign(&block, 64, 64) == 0);
    free(block);
    free(got(aligned_alloc(64, 128)));
    free(got(memalign(64, 256)));
    free(got(valloc(512)));
    free(got(realloc(got(malloc(1024)), 2048)));
}

static void glibc_functions()
{
    free(got(pvalloc(100)));
    free(got(strdup(static_cast<char *>(used(const_cast<char *>("123456789"))))));
    CHECK(used(realloc(got(malloc(1000)), 0)) == nullptr);
}

/* Likewise, and a thirteenth of no bytes. */
static void operators()
{
    const std::align_val_t wide{256};
    operator delete(got(operator new(1)));
    operator delete[](got(operator new[](2)));
    operator delete(got(operator new(4, std::nothrow)), std::nothrow);
    operator delete[](got(operator new[](8, std::nothrow)), std::nothrow);
    operator delete(got(operator new(16, wide)), wide);
    operator delete[](got(operator new[](32, wide)), wide);
    operator delete(got(operator new(64, wide, std::nothrow)), wide, std::nothrow);
    operator delete[](got(operator new[](128, wide, std::nothrow)), wide, std::nothrow);
    operator delete(got(operator new(256)), 256);
    operator delete[](got(operator new[](512)), 512);
    operator delete(got(operator new(1024, wide)), 1024, wide);
    operator delete[](got(operator new[](2048, wide)), 2048, wide);
    operator delete(got(operator new(0)));
}

static void failures()
{
    void *kept = got(malloc(10));
    errno = 0;
    CHECK(used(malloc(too_much)) == nullptr && errno == ENOMEM);
    CHECK(used(calloc(too_much, 4)) == nullptr);
    CHECK(used(realloc(used(kept), too_much)) == nullptr);
    CHECK(used(reallocarray(used(kept), too_much, 4)) == nullptr);
    CHECK(used(memalign(64, too_much)) == nullptr);
    void *block = kept;
    CHECK(posix_memalign(&block, 3, 8) == EINVAL);
    free(nothing);
    operator delete(nothing);
    free(kept);
}

static void exceptions()
{
    for (int i = 0; i < 3; i++) {
        try {
            operator delete(used(operator new(too_much)));
            CHECK(false);
        } catch (const std::bad_alloc &) {
            operator delete(got(operator new(1000000)));
        }
    }
    CHECK(used(operator new(too_much, std::nothrow)) == nullptr);
}

static void lift_limit()
{
    rlimit limit{};
    CHECK(getrlimit(RLIMIT_DATA, &limit) == 0 && limit.rlim_cur != limit.rlim_max);
    limit.rlim_cur = limit.rlim_max;
    CHECK(setrlimit(RLIMIT_DATA, &limit) == 0);
    free(got(malloc(5)));
}

static void handler_makes_room()
{
    rlimit limit{};
    CHECK(getrlimit(RLIMIT_DATA, &limit) == 0);
    limit.rlim_cur = 400000000;
    CHECK(setrlimit(RLIMIT_DATA, &limit) == 0);
    std::set_new_handler(lift_limit);
    operator delete(got(operator new(500000000)));
    CHECK(getrlimit(RLIMIT_DATA, &limit) == 0 && limit.rlim_cur == limit.rlim_max);
}

static void pending_dlerror()
{
    CHECK(dlopen("./missing.so", RTLD_NOW) == nullptr);
    functions();
    operators();
    CHECK(dlerror() != nullptr);
}

static void unseen_block()
{
    auto *hidden = reinterpret_cast<void *(*)(size_t)>(dlsym(RTLD_DEFAULT, "__libc_malloc"));
    free(got(hidden(100)));
    free(got(malloc(7)));
}

static void *trade(void *unused)
{
    static std::atomic<void *> shared;
    prctl(PR_SET_NAME, "trader");
    for (size_t i = 0; i < 5000; i++) {
        free(shared.exchange(got(realloc(got(malloc(2000)), 3000))));
        free(got(realloc(shared.exchange(nullptr), 4000)));
        if (i % 16 == 0)
            sched_yield();
    }
    return unused;
}

static void across_threads()
{
    mallopt(M_ARENA_MAX, 1);
    pthread_t threads[3];
    for (pthread_t &thread : threads)
        CHECK(pthread_create(&thread, nullptr, trade, nullptr) == 0);
    for (const pthread_t thread : threads)
        pthread_join(thread, nullptr);
}

static void print_usable_size()
{
    void *block = got(malloc(100));
    printf("%zu\n", malloc_usable_size(block));
    free(block);
}

static void exit_quickly()
{
    quick_exit(5);
}

static void idle()
{
}

/* NOLINTEND(clang-analyzer-*) */

static int case_count;
static char **case_words;

static void *run_on_thread(void *)
{
    static const test_case cases[] = {
        CASE(functions),      CASE(glibc_functions),    CASE(operators),       CASE(failures),
        CASE(exceptions),     CASE(handler_makes_room), CASE(pending_dlerror), CASE(unseen_block),
        CASE(across_threads), CASE(print_usable_size),  CASE(exit_quickly),    CASE(idle),
    };
    prctl(PR_SET_NAME, "case");
    CHECK(RUN_CASE(case_count, case_words, cases) == 0);
    return nullptr;
}

int main(int argc, char **argv)
{
    case_count = argc;
    case_words = argv;
    pthread_t thread;
    CHECK(pthread_create(&thread, nullptr, run_on_thread, nullptr) == 0);
    return pthread_join(thread, nullptr);
}
