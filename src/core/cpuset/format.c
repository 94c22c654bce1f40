/* CPU sets as text. */
#include "core/base/util.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

struct writer {
    char *buf;
    size_t size;
    size_t length; /* `size` or more after an overflow */
};

FABOSD__PRINTF(2, 3) static void put(struct writer *writer, const char *format, ...)
{
    if (writer->length >= writer->size)
        return;
    va_list args;
    va_start(args, format);
    writer->length += (size_t)vsnprintf(writer->buf + writer->length, writer->size - writer->length,
                                        format, args);
    va_end(args);
}

static void put_list(struct writer *writer, const struct fabosd_cpuset *set)
{
    for (int first = fabosd_cpuset_next(set, -1); first >= 0;) {
        int last = first;
        while (fabosd_cpuset_has(set, last + 1))
            last++;
        put(writer, "%s%d", writer->length > 0 ? "," : "", first);
        if (last > first)
            put(writer, "-%d", last);
        first = fabosd_cpuset_next(set, last);
    }
}

static void put_mask(struct writer *writer, const struct fabosd_cpuset *set, bool kernel)
{
    const int last = fabosd_cpuset_last(set);
    const int top = last < 0 ? 0 : last / 32;
    for (int i = top; i >= 0; i--) {
        const uint32_t word = (uint32_t)(set->words[i / 2] >> (i % 2 * 32));
        if (i == top && !kernel)
            put(writer, "0x%" PRIx32, word);
        else
            put(writer, "%s%08" PRIx32, i < top && kernel ? "," : "", word);
    }
}

int fabosd_cpuset_format(const struct fabosd_cpuset *set, enum fabosd_cpuset_style style, char *buf,
                         size_t size)
{
    if (size == 0)
        return -EOVERFLOW;
    buf[0] = '\0';

    struct writer writer = {.buf = buf, .size = size};
    if (style == FABOSD_CPUSET_LIST)
        put_list(&writer, set);
    else if (style == FABOSD_CPUSET_MASK || style == FABOSD_CPUSET_KERNEL_MASK)
        put_mask(&writer, set, style == FABOSD_CPUSET_KERNEL_MASK);
    else
        return -EINVAL;

    if (writer.length >= size) {
        buf[0] = '\0';
        return -EOVERFLOW;
    }
    return (int)writer.length;
}
