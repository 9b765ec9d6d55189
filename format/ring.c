#include "format/ring.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

uint64_t ring_put_record(struct ring_span ring, uint64_t position, const struct record *record)
{
    ring.words[position++ & ring.mask] = ring_record_shape(record);
    for (unsigned i = 0; i < record->value_count; i++)
        ring.words[position++ & ring.mask] = (uint64_t)record->values[i];

    uint32_t copied = 0;
    for (; copied + 8 <= record->text_size; copied += 8)
        memcpy(&ring.words[position++ & ring.mask], record->text + copied, 8);
    if (copied < record->text_size) {
        uint64_t rest = 0;
        memcpy(&rest, record->text + copied, record->text_size - copied);
        ring.words[position++ & ring.mask] = rest;
    }
    return position;
}

bool ring_get_record(struct ring_span ring, uint64_t *position, uint64_t end, struct record *record,
                     struct record_storage *storage)
{
    uint64_t at = *position;
    if (at >= end)
        return false;
    const uint64_t shape = ring_load(ring, at);
    *record = (struct record){
        .kind = (uint8_t)shape,
        .value_count = (uint8_t)(shape >> 8),
        .cut = (shape >> 16 & 1) != 0,
        .text_size = (uint32_t)(shape >> 32),
        .values = storage->values,
        .text = (const char *)storage->text,
    };
    if (record->kind == RECORD_NONE || record->value_count > RECORD_MAX_VALUES ||
        record->text_size > RECORD_MAX_TEXT || ring_record_words(record) > end - at)
        return false;

    at++;
    for (unsigned i = 0; i < record->value_count; i++)
        storage->values[i] = (int64_t)ring.words[at++ & ring.mask];
    for (uint32_t i = 0; i * 8 < record->text_size; i++)
        storage->text[i] = ring.words[at++ & ring.mask];
    *position = at;
    return true;
}

void ring_read_wait(const struct ring_lane *lane, struct ring_open_wait *copy)
{
    /* Acquire, both: pair with open_wait() of writer/preload/waits/waiting.c. */
    const uint64_t start = atomic_load_explicit(&lane->wait.start, memory_order_acquire);
    memcpy(copy, &lane->wait, sizeof *copy);
    atomic_thread_fence(memory_order_acquire);
    copy->start =
        atomic_load_explicit(&lane->wait.start, memory_order_relaxed) == start ? start : 0;
}

bool ring_is_alive(int descriptor)
{
    if (flock(descriptor, LOCK_SH | LOCK_NB) != 0)
        return errno == EWOULDBLOCK;
    flock(descriptor, LOCK_UN);
    return false;
}

void ring_remove_elsewhere(int directory, const char *name, uint64_t recording_id)
{
    char target[PATH_MAX];
    char expected[64];
    const ssize_t size = readlinkat(directory, name, target, sizeof target - 1);
    if (size <= 0)
        return;
    target[size] = '\0';
    snprintf(expected, sizeof expected, "/" RING_ELSEWHERE_NAME, recording_id);
    if (target[0] == '/' && strcmp(strrchr(target, '/'), expected) == 0)
        unlink(target);
}
