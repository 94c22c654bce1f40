/* Prints and parses colon-separated octets. */
#include "core/base/message.h"
#include "core/base/text.h"

#include <limits.h>
#include <string.h>

int fabosd_octets_format(const void *octets, size_t count, char *buf, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    if (size > 0)
        buf[0] = '\0';
    if (size == 0 || count > size / 3 || count > INT_MAX / 3)
        return -EOVERFLOW;
    const uint8_t *bytes = octets;
    for (size_t i = 0; i < count; i++) {
        buf[3 * i] = digits[bytes[i] >> 4];
        buf[3 * i + 1] = digits[bytes[i] & 15];
        buf[3 * i + 2] = i + 1 < count ? ':' : '\0';
    }
    return count > 0 ? (int)(3 * count - 1) : 0;
}

/* Checks the text from `at` on, and returns the number of its octets. */
static int count_octets(const char *text, size_t at, size_t max, struct fabosd_error *err)
{
    for (int count = 0;; count++, at++) {
        for (const size_t end = at + 2; at < end; at++) {
            if (fabosd__hex_value(text[at]) < 0)
                return FABOSD__FAIL(err, -EINVAL, at, "expected a hex digit, as in 0a:1b:ff");
        }
        if ((size_t)count == max || count == INT_MAX)
            return FABOSD__FAIL(err, -ERANGE, at - 2, "more than %d octets", count);
        if (text[at + strspn(text + at, FABOSD__SPACE)] == '\0')
            return count + 1;
        if (text[at] != ':')
            return FABOSD__FAIL(err, -EINVAL, at, "expected ':' or the end after two hex digits");
    }
}

int fabosd_octets_parse(void *out, size_t max, const char *text, struct fabosd_error *err)
{
    size_t at = fabosd__value_start(text);
    const int count = count_octets(text, at, max, err);
    uint8_t *bytes = out;
    for (int i = 0; i < count; i++, at += 3)
        bytes[i] = (uint8_t)(fabosd__hex_value(text[at]) * 16 + fabosd__hex_value(text[at + 1]));
    return count;
}
