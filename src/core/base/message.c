/* Formats messages that are safe to print. */
#undef _GNU_SOURCE /* for POSIX's strerror_r() */
#define _DEFAULT_SOURCE 1

#include "core/base/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void fabosd__say(struct fabosd_error *err, size_t offset, const char *format, ...)
{
    if (err == NULL)
        return;
    va_list args;
    va_start(args, format);
    (void)vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    err->offset = offset;
    for (char *at = err->message; *at != '\0'; at++) {
        if (*at < ' ' || *at > '~')
            *at = '?';
    }
}

struct fabosd__phrase fabosd__cause(int rc)
{
    struct fabosd__phrase phrase;
    if (strerror_r(-rc, phrase.text, sizeof phrase.text) != 0)
        (void)snprintf(phrase.text, sizeof phrase.text, "error %d", -rc);
    return phrase;
}
