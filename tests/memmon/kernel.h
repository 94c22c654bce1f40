/* Stands between the library and syscall(2), in the suites that link kernel.c. The variant "text"
 * has no PROCMAP_QUERY, like a kernel before 6.11. */
#ifndef MEMMON_KERNEL_H
#define MEMMON_KERNEL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* While set, the probe never finds a release in flight. */
extern atomic_bool probe_is_blind;

/* While set, the reader takes no event, so a release stays in flight. */
extern atomic_bool reader_is_held;

/* The calls so far. */
extern atomic_int ioctl_count;

/* Runs once, before the next UFFDIO_REGISTER. */
extern void (*before_register)(void);

/* The mappings that begin in a range. */
int count_mappings(const void *addr, size_t size);

/* Registers a range as libfabric's own monitor does: with another userfaultfd, which it returns,
 * and in missing mode. */
int register_elsewhere(const char *addr, size_t size);

/* Whether that would fail, because a userfaultfd has the page. */
bool is_taken(const char *page);

/* Replaces a page with a SysV segment, for which the kernel may send no event. */
void attach_segment(char *page);

#endif
