/* Files are read and not mapped, since one that is being rebuilt may shrink. */
#include "analyzer/symbols/locate.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/regular_file.h"
#include "analyzer/symbols/elf_sections.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

typedef ARRAY(char *) path_list;

struct elf_file {
    int descriptor;
    Elf *elf; /* NULL if there is no such file */
};

static void paths_free(path_list *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    ARRAY_FREE(paths);
}

static char *build_id_of(Elf *elf)
{
    const void *bytes = NULL;
    const ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    return memory_hex(bytes, size > 0 ? (size_t)size : 0);
}

char *locate_build_id(int descriptor)
{
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    char *build_id = build_id_of(elf);
    elf_end(elf);
    return build_id;
}

static void file_close(struct elf_file *file)
{
    elf_end(file->elf);
    if (file->descriptor >= 0)
        close(file->descriptor);
    *file = (struct elf_file){.descriptor = -1};
}

static bool file_check(struct elf_file *file, const char *path, const char *build_id,
                       struct error *error)
{
    struct stat status;
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        return error_set(error, "%s: %s", path, strerror(errno));
    /* The files of /proc, where reading may have effects, have no size. */
    if (status.st_size > 0)
        file->elf = elf_begin(file->descriptor, ELF_C_READ, NULL);
    if (elf_kind(file->elf) != ELF_K_ELF)
        return error_set(error, "%s: not an ELF executable, library or object", path);
    char *found = build_id_of(file->elf);
    const bool same = !*build_id || strcmp(found, build_id) == 0;
    if (!same)
        error_set(error, "%s: not the binary that was traced: its build id is %s, not %s", path,
                  *found ? found : "missing", build_id);
    free(found);
    return same;
}

static struct elf_file file_open(const char *path, const char *build_id, struct error *error)
{
    struct elf_file file = {.descriptor = regular_file_open(path, 0, error)};
    if (file.descriptor >= 0 && !file_check(&file, path, build_id, error))
        file_close(&file);
    return file;
}

/* The CRC-32 of a debug link, which is all that ties a debug file to a binary with no build id. */
static uint32_t link_checksum(int descriptor)
{
    uLong checksum = 0;
    Bytef block[1 << 16];
    ssize_t size;
    for (off_t at = 0; (size = pread(descriptor, block, sizeof block, at)) > 0; at += size)
        checksum = crc32(checksum, block, (uInt)size);
    return (uint32_t)checksum;
}

static path_list search_roots(const char *search_path)
{
    path_list roots = {0};
    for (const char *rest = search_path ? search_path : ""; *rest; rest += *rest == ':') {
        const size_t size = strcspn(rest, ":");
        if (size)
            ARRAY_PUSH(&roots, memory_copy_text(rest, size));
        rest += size;
    }
    return roots;
}

/* The error is that of the first place that has a file, else of the recorded path. */
static struct elf_file find_binary(const char *path, const char *build_id, const path_list *roots,
                                   char **found_path, struct error *error)
{
    path_list places = {0};
    ARRAY_PUSH(&places, memory_format("%s", path));
    for (size_t i = 0; i < roots->count; i++) {
        ARRAY_PUSH(&places, memory_format("%s/%s", roots->items[i], path + (*path == '/')));
        ARRAY_PUSH(&places, memory_format("%s/%s", roots->items[i], basename(path)));
    }
    struct elf_file file = {.descriptor = -1};
    bool any_exists = false;
    for (size_t i = 0; i < places.count && !file.elf; i++) {
        const bool exists = access(places.items[i], F_OK) == 0;
        struct error later;
        const bool explains = i == 0 || (exists && !any_exists);
        file = file_open(places.items[i], build_id, explains ? error : &later);
        any_exists |= exists;
        if (file.elf)
            *found_path = realpath(places.items[i], NULL);
    }
    paths_free(&places);
    return file;
}

static path_list debug_places(const char *path, const char *link, const char *build_id,
                              const path_list *roots)
{
    path_list places = {0};
    const int directory = (int)(basename(path) - path);
    for (size_t i = 0; i <= roots->count; i++) {
        const char *root = i < roots->count ? roots->items[i] : "";
        if (strlen(build_id) > 2) {
            const char *const id = build_id;
            ARRAY_PUSH(&places,
                       memory_format("%s/usr/lib/debug/.build-id/%.2s/%s.debug", root, id, id + 2));
            if (*root)
                ARRAY_PUSH(&places, memory_format("%s/.build-id/%.2s/%s.debug", root, id, id + 2));
        }
        ARRAY_PUSH(&places, memory_format("%s/usr/lib/debug%.*s%s", root, directory, path, link));
        if (*root) {
            ARRAY_PUSH(&places, memory_format("%s/%s", root, link));
            /* A copy from before the binary was stripped. */
            ARRAY_PUSH(&places, memory_format("%s/%s", root, path + (*path == '/')));
            ARRAY_PUSH(&places, memory_format("%s/%s", root, basename(path)));
        }
    }
    ARRAY_PUSH(&places, memory_format("%.*s%s", directory, path, link));
    ARRAY_PUSH(&places, memory_format("%.*s.debug/%s", directory, path, link));
    return places;
}

static struct elf_file find_debug_file(Elf *binary, const char *path, const char *build_id,
                                       const path_list *roots)
{
    struct elf_file file = {.descriptor = -1};
    GElf_Word checksum = 0;
    const char *link = binary ? dwelf_elf_gnu_debuglink(binary, &checksum) : NULL;
    if (!link && !*build_id)
        return file;
    char *name = link ? memory_format("%s", link) : memory_format("%s.debug", basename(path));
    path_list places = debug_places(path, name, build_id, roots);
    for (size_t i = 0; i < places.count && !file.elf; i++) {
        struct error ignored;
        file = file_open(places.items[i], build_id, &ignored);
        if (!elf_has_dwarf(file.elf) || (!*build_id && link_checksum(file.descriptor) != checksum))
            file_close(&file);
    }
    paths_free(&places);
    free(name);
    return file;
}

/* The only use of libdw's standard search, which ends at the servers in DEBUGINFOD_URLS. */
static struct elf_file download_debug_file(const char *build_id)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo};
    struct elf_file file = {.descriptor = -1};
    const size_t size = strlen(build_id) / 2;
    uint8_t *bytes = memory_zeroed(size + 1, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] =
            (uint8_t)strtol((const char[]){build_id[2 * i], build_id[2 * i + 1], 0}, NULL, 16);
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = session ? dwfl_report_module(session, build_id, 0, 1) : NULL;
    if (module && dwfl_module_report_build_id(module, bytes, size, 0) == 0) {
        char *name = NULL;
        struct error ignored;
        file.descriptor =
            dwfl_standard_find_debuginfo(module, NULL, build_id, 0, NULL, NULL, 0, &name);
        if (!file_check(&file, build_id, build_id, &ignored))
            file_close(&file);
        free(name);
    }
    dwfl_end(session);
    free(bytes);
    return file;
}

int locate_shared_dwarf(const char *directory, const char *link, const void *id, ssize_t id_size,
                        const struct resolver_options *options, struct error *error)
{
    char *build_id = memory_hex(id, (size_t)id_size);
    char *path = memory_format("%s%s", *link == '/' ? "" : directory, link);
    path_list roots = search_roots(options->search_path);
    char *found_path = NULL;
    struct elf_file file = find_binary(path, build_id, &roots, &found_path, error);
    if (!file.elf)
        file = find_debug_file(NULL, path, build_id, &roots);
    if (!file.elf && options->debuginfod)
        file = download_debug_file(build_id);
    elf_end(file.elf);
    free(found_path);
    paths_free(&roots);
    free(path);
    free(build_id);
    return file.descriptor;
}

int locate_module(const char *path, const char *build_id, const struct resolver_options *options,
                  struct error *error)
{
    elf_version(EV_CURRENT);
    path_list roots = search_roots(options->search_path);
    char *found_path = NULL;
    struct elf_file file = find_binary(path, build_id, &roots, &found_path, error);
    if (!elf_has_dwarf(file.elf)) {
        char *id = file.elf ? build_id_of(file.elf) : memory_format("%s", build_id);
        struct elf_file debug =
            find_debug_file(file.elf, found_path ? found_path : path, id, &roots);
        if (!debug.elf && options->debuginfod && *id)
            debug = download_debug_file(id);
        if (debug.elf) {
            file_close(&file);
            file = debug;
        }
        free(id);
    }
    elf_end(file.elf);
    free(found_path);
    paths_free(&roots);
    return file.descriptor;
}
