/* The promises of format/read/reader.h that hold whatever a file contains. The fuzzers use it too,
 * so it does without cmocka. */
#ifndef TESTS_UNIT_SUPPORT_WELL_FORMED_H
#define TESTS_UNIT_SUPPORT_WELL_FORMED_H

/* Reads the recording, and aborts at a broken promise. A refusal must name the file. */
void require_well_formed(const char *path);

#endif
