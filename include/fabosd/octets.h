/* Addresses as text: "0a:1b:ff". Part of <fabosd.h>. */
#ifndef FABOSD_OCTETS_H
#define FABOSD_OCTETS_H

/* A buffer of this size holds the text of `count` octets. */
#define FABOSD_OCTETS_TEXT_SIZE(count) (3 * (count) + 1)

/* Writes the octets as terminated text and returns its length. Errors: -EOVERFLOW. */
int fabosd_octets_format(const void *octets, size_t count, char *buf, size_t size);

/* Returns the number of octets, which is at least 1. Each is two hex digits of either case. Blanks
 * and line ends around the text, and a byte order mark before it, are ignored.
 * Errors: -EINVAL; -ERANGE for more than `max` octets. */
int fabosd_octets_parse(void *out, size_t max, const char *text,
                        struct fabosd_error *err /* or NULL */);

#endif
