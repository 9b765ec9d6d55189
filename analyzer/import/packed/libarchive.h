/* libarchive, loaded when it is first needed. With the libraries that it brings, such as ICU, it
 * would double the time that every command takes to start. */
#ifndef ANALYZER_IMPORT_PACKED_LIBARCHIVE_H
#define ANALYZER_IMPORT_PACKED_LIBARCHIVE_H

#include "format/error.h"

#include <archive.h>
#include <archive_entry.h>

/* Without their prefix, `archive_`. */
#define EACH_LIBARCHIVE_FUNCTION(ROW)     \
    ROW(entry_filetype)                   \
    ROW(entry_hardlink)                   \
    ROW(entry_is_encrypted)               \
    ROW(entry_pathname)                   \
    ROW(entry_size)                       \
    ROW(entry_symlink)                    \
    ROW(error_string)                     \
    ROW(filter_bytes)                     \
    ROW(read_data)                        \
    ROW(read_free)                        \
    ROW(read_header_position)             \
    ROW(read_new)                         \
    ROW(read_next_header)                 \
    ROW(read_open)                        \
    ROW(read_open_filename)               \
    ROW(read_support_filter_bzip2)        \
    ROW(read_support_filter_xz)           \
    ROW(read_support_format_raw)          \
    ROW(read_support_format_tar)          \
    ROW(read_support_format_zip_seekable) \
    ROW(read_set_format_option)

#define LIBARCHIVE_POINTER(name) __typeof__(archive_##name) *(name);
struct libarchive {
    EACH_LIBARCHIVE_FUNCTION(LIBARCHIVE_POINTER)
};

/* Usable once libarchive_load() has succeeded. */
extern struct libarchive libarchive;

/* For one thread at a time. */
bool libarchive_load(struct error *error);

#endif
