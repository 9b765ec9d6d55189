#include "analyzer/import/packed/member.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/text/path.h"

#include <stdlib.h>
#include <string.h>

static bool has_part(const char *path, const char *part)
{
    char *whole = memory_format("/%s/", path);
    const bool found = strstr(whole, part) != NULL;
    free(whole);
    return found;
}

static bool leads_outside(const char *path)
{
    return path[0] == '/' || has_part(path, "/../");
}

static bool link_leads_outside(const char *name, const char *target)
{
    char *path = memory_format("%.*s%s", (int)(path_base(name) - name), name, target);
    const bool leads = target[0] == '/' || leads_outside(path_simplify(path));
    free(path);
    return leads;
}

bool member_check(struct archive_entry *entry, struct error *error)
{
    const char *name = libarchive.entry_pathname(entry);
    const char *hard = libarchive.entry_hardlink(entry);
    const char *soft = libarchive.entry_symlink(entry);
    const mode_t type = libarchive.entry_filetype(entry);
    if (name == NULL)
        return error_set(error, "the name of a member cannot be read");
    if (leads_outside(name))
        return error_set(error, "refused: the member %s names a path outside the archive", name);
    if (libarchive.entry_is_encrypted(entry))
        return error_set(error, "the member %s is encrypted; unpack it with its password", name);
    if ((hard != NULL && leads_outside(hard)) || (soft != NULL && link_leads_outside(name, soft)))
        return error_set(error, "refused: the member %s is a link to %s, outside the archive", name,
                         hard != NULL ? hard : soft);
    return (type != AE_IFCHR && type != AE_IFBLK) ||
           error_set(error, "refused: the member %s is a device", name);
}

bool member_is_wanted(struct archive_entry *entry)
{
    const char *name = libarchive.entry_pathname(entry);
    const char *base = path_base(name);
    return (libarchive.entry_filetype(entry) == AE_IFREG ||
            libarchive.entry_hardlink(entry) != NULL) &&
           !has_part(name, "/__MACOSX/") && strncmp(base, "._", 2) != 0 &&
           strcmp(base, ".DS_Store") != 0;
}
