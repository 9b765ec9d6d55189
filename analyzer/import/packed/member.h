/* What a member of an archive may be, and where it goes. */
#ifndef ANALYZER_IMPORT_PACKED_MEMBER_H
#define ANALYZER_IMPORT_PACKED_MEMBER_H

#include "analyzer/import/packed/libarchive.h"

/* False, with the cause, if it leads outside the archive, is a device, or is encrypted. */
bool member_check(struct archive_entry *entry, struct error *error);

/* Of a checked member: whether it is a file or a hard link, and none of those that macOS adds.
 * A symbolic link is never made, so no path can lead through one; its target is a member too. */
bool member_is_wanted(struct archive_entry *entry);

#endif
