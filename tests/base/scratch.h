/* A file for the readers under test. */
#ifndef TEST_BASE_SCRATCH_H
#define TEST_BASE_SCRATCH_H

#include "support/test.h"

/* A string literal, with any NUL inside it, as two arguments. */
#define BYTES(literal) (literal), sizeof(literal) - 1

/* Fills this process's one scratch file and returns its absolute path. It is removed at exit. */
const char *scratch_file(const void *data, size_t size);

#endif
