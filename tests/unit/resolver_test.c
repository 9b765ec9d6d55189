/* Modules that are opened while their files may still change. */
#include "analyzer/base/memory.h"
#include "analyzer/symbols/resolver.h"

#include <fcntl.h>
#include <link.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    RETRY_MICROSECONDS = 100 * 1000,
    PLACES = 2000,
    STRIDE = 37,
};

static void __attribute__((noinline)) landmark(void)
{
    __asm__ volatile("");
}

static uint64_t landmark_offset(void)
{
    return (uintptr_t)landmark - _r_debug.r_map->l_addr;
}

static void check_same_answers(struct resolver_module *early, struct resolver_module *usual)
{
    for (uint64_t offset = landmark_offset(), i = 0; i < PLACES; i++, offset += STRIDE) {
        const struct source_frames got = resolver_frames(early, offset);
        const struct source_frames wanted = resolver_frames(usual, offset);
        assert_int_equal(got.count, wanted.count);
        for (size_t depth = 0; depth < got.count; depth++) {
            assert_string_equal(got.items[depth].function, wanted.items[depth].function);
            assert_int_equal(got.items[depth].line, wanted.items[depth].line);
        }
    }
}

static void a_file_that_is_rewritten_is_forgotten(void **state)
{
    (void)state;
    char *path = memory_format("%s/resolver-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    const int file = mkstemp(path);
    const int self = open("/proc/self/exe", O_RDONLY);
    assert_true(sendfile(file, self, NULL, INT32_MAX) > 0);
    close(self);
    struct resolver *resolver = resolver_new((struct resolver_options){0});
    struct resolver *other = resolver_new((struct resolver_options){0});
    struct resolver_module *early = resolver_module(resolver, path, NULL);
    while (resolver_open_early(early) == EARLY_NOT_YET)
        usleep(RETRY_MICROSECONDS);
    assert_int_equal(resolver_open_early(early), EARLY_OPEN);
    check_same_answers(early, resolver_module(other, path, NULL));
    resolver_free(other);

    /* A mapping of the file would now give SIGBUS. */
    assert_int_equal(ftruncate(file, 0), 0);
    for (uint64_t i = 0; i < PLACES; i++)
        resolver_frames(early, landmark_offset() + (PLACES + i) * STRIDE);
    assert_string_equal(resolver_frames(early, landmark_offset()).items[0].function, "landmark");

    resolver_confirm_early(resolver);
    assert_non_null(strstr(resolver_problem(early), "not an ELF"));
    assert_null(resolver_frames(early, landmark_offset()).items[0].symbol);
    resolver_free(resolver);
    close(file);
    unlink(path);
    free(path);
}

static void a_missing_file_is_looked_for_again(void **state)
{
    (void)state;
    struct resolver *resolver = resolver_new((struct resolver_options){0});
    const int number = dup(STDERR_FILENO) + 8;
    char *path = memory_format("/proc/self/fd/%d", number);
    struct resolver_module *module = resolver_module(resolver, path, NULL);
    assert_int_equal(resolver_open_early(module), EARLY_NEVER);
    assert_int_equal(dup2(open("/proc/self/exe", O_RDONLY), number), number);
    resolver_confirm_early(resolver);
    assert_string_equal(resolver_frames(module, landmark_offset()).items[0].function, "landmark");
    resolver_free(resolver);
    free(path);
}

static void descriptors_are_left_for_others(void **state)
{
    (void)state;
    enum {
        LIMIT = 32
    };
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){LIMIT, before.rlim_max}), 0);
    struct resolver *resolver = resolver_new((struct resolver_options){0});
    char path[LIMIT + sizeof "bin/true"];
    int opened = 0;
    for (size_t slashes = 1; slashes <= LIMIT; slashes++) {
        memset(path, '/', slashes);
        memcpy(path + slashes, "bin/true", sizeof "bin/true");
        opened += resolver_open_early(resolver_module(resolver, path, NULL)) == EARLY_OPEN;
    }
    resolver_free(resolver);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &before), 0);
    assert_in_range(opened, 1, LIMIT / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_that_is_rewritten_is_forgotten),
        cmocka_unit_test(a_missing_file_is_looked_for_again),
        cmocka_unit_test(descriptors_are_left_for_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
