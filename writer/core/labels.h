/* The user's own labels. They last as long as the process, and are copied to each recording. */
#ifndef WRITER_CORE_LABELS_H
#define WRITER_CORE_LABELS_H

int labels_set(const char *key, const char *value);

/* With the definitions' lock held. `setting` is PASSTRACE_LABELS, which a call outranks. */
void labels_define_all(const char *setting);

#endif
