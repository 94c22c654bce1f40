/* Messages for a person, in a struct fabosd_error. */
#ifndef FABOSD_CORE_BASE_MESSAGE_H
#define FABOSD_CORE_BASE_MESSAGE_H

#include "core/base/util.h"

/* Fills `err`, unless it is NULL, with '?' for each byte that is not printable ASCII. */
void fabosd__say(struct fabosd_error *err, size_t offset, const char *format, ...)
    FABOSD__PRINTF(3, 4);

/* The same as an expression whose value is `rc`. */
#define FABOSD__FAIL(err, rc, offset, ...) (fabosd__say(err, offset, __VA_ARGS__), (rc))
#define FABOSD__NO_MEMORY(err)             FABOSD__FAIL(err, -ENOMEM, 0, "out of memory")

/* A short text returned by value, so that it can stand among the arguments of a message. */
struct fabosd__phrase {
    char text[80];
};

/* What a negative errno means. */
struct fabosd__phrase fabosd__cause(int rc);

#endif
