/* Whatever a packed file holds, only files and directories come of it, and only in its place. */
#include "analyzer/base/memory.h"
#include "analyzer/base/scratch.h"
#include "analyzer/base/scratch_tree.h"
#include "analyzer/import/packed/extract.h"
#include "tests/fuzz/fuzzer.h"

#include <ftw.h>
#include <string.h>

enum {
    TAR_BLOCK = 512,
    TAR_CHECKSUM = 148,
    TAR_CHECKSUM_SIZE = 8,
    TAR_MAGIC = 257,
};

/* So that changes to a tar's headers get past libarchive. */
static void mend_checksums(uint8_t *bytes, size_t size)
{
    for (uint8_t *header = bytes; size >= TAR_BLOCK; header += TAR_BLOCK, size -= TAR_BLOCK) {
        if (memcmp(header + TAR_MAGIC, "ustar", strlen("ustar")) != 0)
            continue;
        memset(header + TAR_CHECKSUM, ' ', TAR_CHECKSUM_SIZE);
        unsigned sum = 0;
        for (size_t index = 0; index < TAR_BLOCK; index++)
            sum += header[index];
        snprintf((char *)header + TAR_CHECKSUM, TAR_CHECKSUM_SIZE, "%06o", sum);
    }
}

static int require_plain(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)path;
    (void)type;
    (void)place;
    if (!S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode))
        abort();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char *directory;
    struct error error;
    if (directory == NULL && (directory = scratch_tree_add("", &error)) == NULL)
        abort();
    uint8_t *bytes = memory_zeroed(size + 1, 1);
    memcpy(bytes, data, size);
    mend_checksums(bytes, size);
    const char *path = file_with(bytes, size);
    free(bytes);
    const enum packing packing = packing_of_file(path);
    if (packing == PACKING_NONE)
        return 0;

    char *target = memory_format("%s/target", directory);
    struct budget budget = {&(struct load_options){0}, .size = size};
    if (extract(path, packing, target, &budget, &error)) {
        nftw(target, require_plain, 1, FTW_PHYS);
        scratch_remove_tree(target);
    }
    free(target);
    /* This fails if anything is left. */
    if (rmdir(directory) != 0 || mkdir(directory, S_IRWXU) != 0)
        abort();
    return 0;
}
