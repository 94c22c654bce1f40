/* What the fuzz targets share. They use the checks of test.h, which here abort when they fail. */
#ifndef TEST_FUZZ_H
#define TEST_FUZZ_H

#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BOM "\xef\xbb\xbf"

/* Each target defines this. `text` holds `size` bytes and then a NUL. */
void fuzz(const char *text, size_t size);

/* Fills an output with a pattern, and tells whether it still has that. */
#define POISON(object)      memset(&(object), 0xa5, sizeof(object))
#define IS_POISONED(object) is_filled(&(object), sizeof(object), 0xa5)
bool is_filled(const void *bytes, size_t size, uint8_t value);

/* Like asprintf(3), but returns the text. */
char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Checks that `err` is one printable line about a place in `text`. */
void check_error(const struct fabosd_error *err, const char *text);

/* From now on, opening a file of that name in any directory gives these bytes.
 * It replaces the last such file. */
void serve_file(const char *name, const void *bytes, size_t size);

/* Makes a second file absent, until the next serve_file(). */
void hide_file(const char *name);

#endif
