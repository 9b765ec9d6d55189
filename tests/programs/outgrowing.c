#define LINKED
#include "tests/programs/plain/outgrowing.c" /* NOLINT(bugprone-suspicious-include) */
