#include "writer/core/labels.h"

#include "writer/core/common/settings.h"
#include "writer/core/definitions.h"

#include <errno.h>
#include <string.h>

/* Each pair of the setting fits, since the whole of it does. */
enum {
    MAX_LABELS = 64,
    MAX_LABEL_BYTES = MAX_LABELS_SETTING
};

struct label {
    uint32_t key_size;
    uint32_t size;
    char text[MAX_LABEL_BYTES]; /* the key, then the value */
};

static struct label labels[MAX_LABELS];
static unsigned label_count;

static bool make(struct label *label, const char *key, size_t key_size, const char *value,
                 size_t value_size)
{
    if (key_size + value_size > MAX_LABEL_BYTES)
        return false;
    label->key_size = (uint32_t)key_size;
    label->size = (uint32_t)(key_size + value_size);
    memcpy(mempcpy(label->text, key, key_size), value, value_size);
    return true;
}

static void define(const struct label *label)
{
    const int64_t key_size = label->key_size;
    definitions_append(&(struct record){.kind = RECORD_LABEL,
                                        .values = &key_size,
                                        .value_count = 1,
                                        .text = label->text,
                                        .text_size = label->size});
}

static int store(const struct label *label)
{
    unsigned slot = 0;
    while (slot < label_count && (labels[slot].key_size != label->key_size ||
                                  memcmp(labels[slot].text, label->text, label->key_size) != 0))
        slot++;
    if (slot == MAX_LABELS)
        return -ENOSPC;
    if (slot < label_count && memcmp(&labels[slot], label, sizeof *label) == 0)
        return 0;
    labels[slot] = *label;
    label_count += slot == label_count;
    define(label);
    return 0;
}

int labels_set(const char *key, const char *value)
{
    struct label label = {0};
    if (key == NULL || *key == '\0' || value == NULL)
        return -EINVAL;
    if (!make(&label, key, strlen(key), value, strlen(value)))
        return -E2BIG;
    if (!definitions_lock())
        return -EDEADLK;
    const int saved_errno = errno;
    const int error = store(&label);
    definitions_unlock();
    errno = saved_errno;
    return error;
}

void labels_define_all(const char *setting)
{
    for (const char *pair = setting; *pair != '\0'; pair += *pair == ',') {
        const size_t key_size = strcspn(pair, "=");
        const char *value = pair + key_size + 1;
        const size_t value_size = strcspn(value, ",");
        struct label label;
        if (make(&label, pair, key_size, value, value_size))
            define(&label);
        pair = value + value_size;
    }
    for (unsigned i = 0; i < label_count; i++)
        define(&labels[i]);
}
