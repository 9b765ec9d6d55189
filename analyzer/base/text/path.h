/* Paths as text, without asking the file system. */
#ifndef ANALYZER_BASE_TEXT_PATH_H
#define ANALYZER_BASE_TEXT_PATH_H

/* What follows the last slash. */
const char *path_base(const char *path);

/* Takes out ".", "x/.." and doubled slashes, in place. Returns `path`. */
char *path_simplify(char *path);

#endif
