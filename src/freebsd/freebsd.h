/* What the files of src/freebsd share. */
#ifndef FABOSD_FREEBSD_H
#define FABOSD_FREEBSD_H

#include "core/base/util.h"

/* Reads a sysctl of unknown size into a buffer to free(), and returns its length. */
ssize_t fabosd__sysctl_load(void **out, const int *mib, unsigned depth);

/* False if the machine has less memory than that in all. */
bool fabosd__fits_in_memory(uint64_t size);

#endif
