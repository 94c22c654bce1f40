/* Stands between the library and syscall(2), in the suites that link kernel.c. The variant "text"
 * has no PROCMAP_QUERY, like a kernel before 6.11. */
#ifndef MEMMON_KERNEL_H
#define MEMMON_KERNEL_H

#include <stdatomic.h>
#include <stddef.h>

/* While set, the probe never finds a release in flight. */
extern atomic_bool probe_is_blind;

/* The calls so far. */
extern atomic_int ioctl_count;

/* Runs once, before the next UFFDIO_REGISTER. */
extern void (*before_register)(void);

/* The mappings that begin in a range. */
int count_mappings(const void *addr, size_t size);

#endif
