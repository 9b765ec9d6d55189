#include "format/program_file.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The calls are raw: libc's are cancellation points, and other preloaded libraries wrap them. */

enum {
    HEAD_SIZE = 256,      /* as much of a #! line as the kernel reads */
    MAX_INTERPRETERS = 5, /* and as many scripts in a row as it follows */
    SEGMENTS_PER_READ = 4,
#ifdef __x86_64__
    OWN_MACHINE = EM_X86_64,
    NARROW_MACHINE = EM_386,
#else
    OWN_MACHINE = EM_AARCH64,
    NARROW_MACHINE = EM_ARM,
#endif
};

union head {
    Elf64_Ehdr elf;
    char text[HEAD_SIZE + 1];
};

static const struct program_outlook fails = {.runs = false};
static const struct program_outlook recordable = {.runs = true};

static struct program_outlook unrecordable(enum notice_cause cause)
{
    return (struct program_outlook){.runs = true,
                                    .is_unrecordable = true,
                                    .rejects_preload = cause == NOTICE_FOREIGN_LOADER,
                                    .cause = cause};
}

static size_t read_at(int file, void *bytes, size_t size, uint64_t offset)
{
    const long got = syscall(SYS_pread64, file, bytes, size, offset);
    return got < 0 ? 0 : (size_t)got;
}

static bool get_status(int directory, const char *path, struct stat *status, int flags)
{
    return syscall(SYS_newfstatat, directory, path, status, flags) == 0;
}

static bool find_segment(int file, const Elf64_Ehdr *elf, uint32_t type, Elf64_Phdr *found)
{
    for (size_t first = 0; first < elf->e_phnum; first += SEGMENTS_PER_READ) {
        Elf64_Phdr some[SEGMENTS_PER_READ];
        const size_t size = read_at(file, some, sizeof some, elf->e_phoff + first * sizeof *some);
        for (size_t i = 0; i < size / sizeof *some && first + i < elf->e_phnum; i++) {
            *found = some[i];
            if (found->p_type == type)
                return true;
        }
    }
    return false;
}

/* A loader can be run as a program, and like a static PIE it names no loader. But it has a soname.
 */
static bool is_loader(int file, const Elf64_Ehdr *elf)
{
    Elf64_Phdr dynamic;
    if (elf->e_type != ET_DYN || !find_segment(file, elf, PT_DYNAMIC, &dynamic))
        return false;
    Elf64_Dyn entry;
    for (uint64_t at = dynamic.p_offset;
         read_at(file, &entry, sizeof entry, at) == sizeof entry && entry.d_tag != DT_NULL;
         at += sizeof entry) {
        if (entry.d_tag == DT_SONAME)
            return true;
    }
    return false;
}

/* The loader that this process names, or NULL. */
static const char *own_loader(void)
{
    const Elf64_Phdr *segments = (const Elf64_Phdr *)getauxval(AT_PHDR);
    const size_t count = getauxval(AT_PHNUM);
    if (count == 0 || segments[0].p_type != PT_PHDR)
        return NULL;
    for (size_t i = 1; i < count; i++) {
        if (segments[i].p_type == PT_INTERP)
            return (const char *)((uintptr_t)segments - segments[0].p_vaddr + segments[i].p_vaddr);
    }
    return NULL;
}

/* Under musl the library loads, and speaks for itself. Any other loader, even another glibc's, may
 * lack what the library needs, and would then refuse to start the program. */
static struct program_outlook inspect_loader(const char *loader)
{
    struct stat theirs;
    struct stat ours;
    const char *own = own_loader();
    if (!get_status(AT_FDCWD, loader, &theirs, 0))
        return fails;
    if (own == NULL || strcmp(loader, own) == 0 || strstr(loader, "ld-musl-") != NULL ||
        (get_status(AT_FDCWD, own, &ours, 0) && ours.st_dev == theirs.st_dev &&
         ours.st_ino == theirs.st_ino))
        return recordable;
    return unrecordable(NOTICE_FOREIGN_LOADER);
}

/* Overwrites the head. */
static struct program_outlook inspect_elf(int file, union head *head)
{
    const Elf64_Ehdr *elf = &head->elf;
    if (elf->e_type != ET_EXEC && elf->e_type != ET_DYN)
        return fails;
    if (elf->e_ident[EI_CLASS] != ELFCLASS64 || elf->e_machine != OWN_MACHINE) {
        struct program_outlook outlook = unrecordable(NOTICE_FOREIGN_LOADER);
        struct stat emulators;
        outlook.runs = elf->e_machine == NARROW_MACHINE ||
                       get_status(AT_FDCWD, "/proc/sys/fs/binfmt_misc/status", &emulators, 0);
        return outlook;
    }
    Elf64_Phdr loader;
    if (!find_segment(file, elf, PT_INTERP, &loader))
        return is_loader(file, elf) ? recordable : unrecordable(NOTICE_STATIC);
    head->text[read_at(file, head->text, HEAD_SIZE, loader.p_offset)] = '\0';
    return inspect_loader(head->text);
}

/* `file` is negative if it cannot be read. */
static bool grants_privileges(int file)
{
    struct statfs mount;
    return prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1 &&
           (syscall(SYS_fstatfs, file, &mount) != 0 || (mount.f_flags & ST_NOSUID) == 0);
}

/* The loader then ignores LD_PRELOAD, without a word. */
static bool runs_in_secure_mode(int file, const struct stat *status)
{
    uid_t user, effective_user, saved_user;
    gid_t group, effective_group, saved_group;
    if (syscall(SYS_getresuid, &user, &effective_user, &saved_user) != 0 ||
        syscall(SYS_getresgid, &group, &effective_group, &saved_group) != 0)
        return false;
    if ((status->st_mode & (S_ISUID | S_ISGID)) != 0 && grants_privileges(file)) {
        if ((status->st_mode & S_ISUID) != 0)
            effective_user = status->st_uid;
        if ((status->st_mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP))
            effective_group = status->st_gid;
    }
    return effective_user != user || effective_group != group ||
           (user != 0 && syscall(SYS_fgetxattr, file, "security.capability", NULL, 0) > 0 &&
            grants_privileges(file));
}

static bool is_executable(int directory, const char *path, int flags, struct stat *status)
{
    return get_status(directory, path, status, flags) && S_ISREG(status->st_mode) &&
           (status->st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0 &&
           (*path == '\0' || syscall(SYS_faccessat, directory, path, X_OK) == 0);
}

/* Opens it anew, since the descriptor may be an O_PATH one. */
static int reopen(int descriptor, int mode)
{
    char path[] = "/proc/self/fd/0123456789";
    char *digit = strchr(path, '0');
    for (int rest = descriptor; rest >= 10; rest /= 10)
        digit++;
    digit[1] = '\0';
    for (int rest = descriptor; *digit != '/'; rest /= 10)
        *digit-- = (char)('0' + rest % 10);
    return (int)syscall(SYS_openat, AT_FDCWD, path, mode);
}

static const char *interpreter_of(char *script)
{
    char *name = script + 2 + strspn(script + 2, " \t");
    name[strcspn(name, " \t\n")] = '\0';
    return name;
}

/* With `has_shell`, a file of no known format goes to the shell, as in execvp. */
static struct program_outlook inspect(int directory, const char *path, int flags, bool has_shell)
{
    union head head;
    for (int depth = 0; depth <= MAX_INTERPRETERS; depth++, directory = AT_FDCWD, flags = 0) {
        struct stat status;
        if (path == NULL || !is_executable(directory, path, flags, &status))
            break;
        const int mode = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
        const int file = *path == '\0' ? reopen(directory, mode)
                                       : (int)syscall(SYS_openat, directory, path, mode);
        memset(&head, 0, sizeof head);
        read_at(file, head.text, HEAD_SIZE, 0);
        struct program_outlook outlook = recordable;
        path = NULL;
        if (memcmp(head.text, "#!", 2) == 0)
            path = interpreter_of(head.text);
        else if (memcmp(head.text, ELFMAG, SELFMAG) == 0)
            outlook = inspect_elf(file, &head);
        else if (file >= 0 && has_shell)
            path = "/bin/sh";
        else
            outlook.runs = file < 0;
        if (path == NULL && outlook.runs && runs_in_secure_mode(file, &status))
            outlook = unrecordable(NOTICE_SET_ID);
        if (file >= 0)
            syscall(SYS_close, file);
        if (path == NULL)
            return outlook;
    }
    return fails;
}

struct program_outlook program_inspect(int directory, const char *path, int flags)
{
    return inspect(directory, path, flags & (AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW), false);
}

static struct program_outlook inspect_in(const char *folder, size_t size, const char *file)
{
    char *path = __builtin_alloca(size + strlen(file) + 2);
    stpcpy(stpcpy(mempcpy(path, folder, size), size > 0 ? "/" : ""), file);
    return inspect(AT_FDCWD, path, 0, true);
}

struct program_outlook program_inspect_on_path(const char *file)
{
    if (strchr(file, '/') != NULL)
        return inspect(AT_FDCWD, file, 0, true);
    if (strlen(file) > NAME_MAX)
        return fails;
    const char *folders = getenv("PATH");
    for (const char *folder = folders != NULL ? folders : "/bin:/usr/bin";; folder++) {
        const size_t size = strcspn(folder, ":");
        const struct program_outlook outlook =
            size < PATH_MAX ? inspect_in(folder, size, file) : fails;
        folder += size;
        if (outlook.runs || outlook.rejects_preload || *folder == '\0')
            return outlook;
    }
}
