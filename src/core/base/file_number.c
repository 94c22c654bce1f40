/* Reading a number from a file. */
#include "core/base/text.h"
#include "core/base/util.h"

#include <stdlib.h>
#include <string.h>

int fabosd_file_read_int(int64_t *out, const char *dir, const char *name)
{
    char text[128];
    const ssize_t length = fabosd_file_read(dir, name, text, sizeof text);
    if (length < 0)
        return (int)length;

    const char *start = text + fabosd__value_start(text);
    const char *digits = start + (*start == '-' || *start == '+');
    const bool hex = fabosd__has_hex_prefix(digits);

    char *end = NULL;
    errno = 0;
    const long long value = strtoll(start, &end, hex ? 16 : 10);
    if (end == start || end + strspn(end, FABOSD__SPACE) != text + length)
        return -EINVAL;
    if (errno == ERANGE)
        return -ERANGE;
    *out = value;
    return 0;
}
