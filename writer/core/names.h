/* Interned names. They last as long as the process, and are copied to each ring file. */
#ifndef WRITER_CORE_NAMES_H
#define WRITER_CORE_NAMES_H

#include <stdint.h>

uint32_t names_intern(const char *text);
uint32_t names_hash(const char *text, uint32_t size);

/* NULL if there is no such name. Takes no lock. */
const char *names_lookup(const void *unused, uint32_t name, uint32_t *size);

/* With the definitions' lock held. */
void names_define_all(void);
uint32_t names_intern_locked(const char *text);

/* With that lock held too: a copy that lasts, or NULL. */
const char *names_keep_text(const char *text, uint32_t size);

#endif
