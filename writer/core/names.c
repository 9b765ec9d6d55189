/* Lookups take no lock. An insertion publishes last, so a fork in the middle of one leaves the
 * child a sound table. Nothing is ever freed: old indexes add up to less than the newest. */
#include "writer/core/names.h"

#include "format/buffer.h"
#include "writer/core/definitions.h"
#include "writer/core/recording.h"

#include <string.h>

enum {
    FIRST_NAME = 64, /* those below are for the constants of passtrace.h */
    BLOCK_NAMES = 4096,
    TEXT_BLOCK_BYTES = 64 << 10,
    MAX_TEXT_BLOCKS = 4096,
    FIRST_INDEX_SLOTS = 1024,
};

struct name {
    const char *text;
    uint32_t size;
    uint32_t hash;
};

struct name_index {
    uint32_t mask;
    _Atomic uint32_t slots[];
};

static const char *const constants[FIRST_NAME] = {
    [PASSTRACE_TYPING] = "typing",
    [PASSTRACE_TRANSL] = "transl",
    [PASSTRACE_GENERATE] = "generate",
    [PASSTRACE_CLOSURES_CREATED] = "closures_created",
    [PASSTRACE_PAPS_CREATED] = "paps_created",
    [PASSTRACE_EXACT_CALLS] = "exact_calls",
    [PASSTRACE_UNDER_APPLICATIONS] = "under_applications",
    [PASSTRACE_OVER_APPLICATIONS] = "over_applications",
    [PASSTRACE_TAIL_CALLS] = "tail_calls",
    [PASSTRACE_DIRECT_CALLS] = "direct_calls",
    [PASSTRACE_BUILTIN_CALLS] = "builtin_calls",
    [PASSTRACE_PEAK_STACK_DEPTH] = "peak_stack_depth",
};

static struct name *blocks[NAME_UNKNOWN / BLOCK_NAMES + 1];
static _Atomic uint32_t next_name = FIRST_NAME;
static struct name_index *_Atomic current_index;
static char *text_block;
static uint32_t text_left;
static uint32_t text_blocks;

static struct name *name_at(uint32_t name)
{
    return &blocks[name / BLOCK_NAMES][name % BLOCK_NAMES];
}

uint32_t names_hash(const char *text, uint32_t size)
{
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (uint32_t i = 0; i < size; i++)
        hash = (hash ^ (uint8_t)text[i]) * 16777619U;
    return hash ^ hash >> 15;
}

static uint32_t find(const struct name *wanted)
{
    /* Acquire, here and on a slot: pairs with the release stores in grow_index() and enter(). */
    const struct name_index *index = atomic_load_explicit(&current_index, memory_order_acquire);
    for (uint32_t slot = wanted->hash; index != NULL; slot++) {
        const uint32_t id =
            atomic_load_explicit(&index->slots[slot & index->mask], memory_order_acquire);
        if (id == 0)
            break;
        const struct name *name = name_at(id);
        if (name->hash == wanted->hash && name->size == wanted->size &&
            memcmp(name->text, wanted->text, name->size) == 0)
            return id;
    }
    return 0;
}

static void enter(struct name_index *index, uint32_t id)
{
    uint32_t slot = name_at(id)->hash;
    while (atomic_load_explicit(&index->slots[slot & index->mask], memory_order_relaxed) != 0)
        slot++;
    /* Release: pairs with find(), which goes on to read the name. */
    atomic_store_explicit(&index->slots[slot & index->mask], id, memory_order_release);
}

/* An index with room for the name `id`, or NULL. */
static struct name_index *grow_index(uint32_t id)
{
    struct name_index *index = atomic_load_explicit(&current_index, memory_order_relaxed);
    if (index != NULL && id <= index->mask / 2)
        return index;
    const uint32_t slots = index == NULL ? FIRST_INDEX_SLOTS : (index->mask + 1) * 2;
    index = pages_map(sizeof *index + slots * sizeof index->slots[0]);
    if (index == NULL)
        return NULL;
    index->mask = slots - 1;
    for (uint32_t older = FIRST_NAME; older < id; older++)
        enter(index, older);
    /* Release: pairs with find(). */
    atomic_store_explicit(&current_index, index, memory_order_release);
    return index;
}

const char *names_keep_text(const char *text, uint32_t size)
{
    if (text_block == NULL || size > text_left) {
        char *block = text_blocks < MAX_TEXT_BLOCKS ? pages_map(TEXT_BLOCK_BYTES) : NULL;
        if (block == NULL)
            return NULL;
        text_block = block;
        atomic_signal_fence(memory_order_seq_cst); /* a fork must not see the room without it */
        text_left = TEXT_BLOCK_BYTES;
        text_blocks++;
    }
    text_left -= size;
    return memcpy(text_block + text_left, text, size);
}

static void define(uint32_t id)
{
    const int64_t value = id;
    struct record record = {.kind = RECORD_NAME, .values = &value, .value_count = 1};
    record.text = names_lookup(NULL, id, &record.text_size);
    if (record.text != NULL && !definitions_append(&record))
        count_loss(LOSS_NAME_REFUSED, 1);
}

static uint32_t insert(struct name name)
{
    const uint32_t id = atomic_load_explicit(&next_name, memory_order_relaxed); /* under the lock */
    if (id == NAME_UNKNOWN)
        return 0;
    struct name **block = &blocks[id / BLOCK_NAMES];
    if (*block == NULL)
        *block = pages_map(BLOCK_NAMES * sizeof name);
    struct name_index *index = *block == NULL ? NULL : grow_index(id);
    name.text = index == NULL ? NULL : names_keep_text(name.text, name.size);
    if (name.text == NULL)
        return 0;
    *name_at(id) = name;
    /* Release: pairs with the acquire load in names_lookup(). */
    atomic_store_explicit(&next_name, id + 1, memory_order_release);
    define(id);
    enter(index, id);
    return id;
}

uint32_t names_intern(const char *text)
{
    if (text == NULL)
        return 0;
    struct name name = {text, (uint32_t)strnlen(text, RECORD_MAX_TEXT), 0};
    if (text[name.size] != '\0')
        count_loss(LOSS_TEXT_CUT, 1);
    name.hash = names_hash(text, name.size);
    uint32_t id = find(&name);
    for (uint32_t constant = 0; id == 0 && constant < FIRST_NAME; constant++) {
        if (constants[constant] != NULL && strcmp(constants[constant], text) == 0)
            id = constant;
    }
    if (id == 0 && definitions_lock()) {
        id = find(&name);
        if (id == 0)
            id = insert(name);
        definitions_unlock();
    }
    if (id != 0)
        return id;
    count_loss(LOSS_NAME_REFUSED, 1);
    return NAME_UNKNOWN;
}

uint32_t names_intern_locked(const char *text)
{
    const uint32_t size = (uint32_t)strlen(text);
    const struct name name = {text, size, names_hash(text, size)};
    const uint32_t known = find(&name);
    const uint32_t id = known != 0 ? known : insert(name);
    count_loss(LOSS_NAME_REFUSED, id == 0);
    return id != 0 ? id : NAME_UNKNOWN;
}

const char *names_lookup(const void *unused, uint32_t name, uint32_t *size)
{
    (void)unused;
    if (name < FIRST_NAME) {
        *size = constants[name] != NULL ? (uint32_t)strlen(constants[name]) : 0;
        return constants[name];
    }
    /* Acquire: pairs with the release store in insert(). */
    if (name >= atomic_load_explicit(&next_name, memory_order_acquire))
        return NULL;
    *size = name_at(name)->size;
    return name_at(name)->text;
}

void names_define_all(void)
{
    const uint32_t end =
        atomic_load_explicit(&next_name, memory_order_relaxed); /* under the lock */
    for (uint32_t id = 0; id < end; id++)
        define(id);
}
