/* This process's mappings, as the kernel has merged and split them. */
#ifndef FABOSD_LINUX_MAPPINGS_H
#define FABOSD_LINUX_MAPPINGS_H

#include "core/base/ranges.h"
#include "core/base/util.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The C libraries disagree on the type of ioctl()'s request. */
static inline int fabosd__ioctl(int fd, unsigned long request, void *arg)
{
    return fabosd__check((int)syscall(SYS_ioctl, (long)fd, request, arg));
}

enum fabosd__mapping_kind {
    FABOSD__MAPPING_ANONYMOUS, /* and private */
    FABOSD__MAPPING_SYSV,
    FABOSD__MAPPING_OBJECT /* a file, a device, or other shared memory */
};

struct fabosd__mapping {
    uintptr_t start, end;
    uintptr_t reserve_end; /* of inaccessible anonymous memory that follows at once, or 0 */
    enum fabosd__mapping_kind kind;
    bool below_break; /* part of the heap that brk() grows */
};

/* Returns a descriptor for the calls below, which only this thread may use. */
int fabosd__mappings_open(void);

/* Describes the mapping that holds `addr`, or returns -EFAULT. Before Linux 6.11 it takes time in
 * proportion to the number of mappings below. */
int fabosd__mapping_at(struct fabosd__mapping *out, int maps, uintptr_t addr);

/* Counts them all. */
int fabosd__mappings_count(void);

enum fabosd__heap_kind {
    FABOSD__HEAP_NONE,  /* not known to be malloc()'s */
    FABOSD__HEAP_ARENA, /* where malloc() keeps many blocks, and which it never remaps */
    FABOSD__HEAP_BLOCK  /* one large block, which realloc() remaps as a whole */
};

/* Tells what the page at `addr`, in `mapping`, is to malloc(). Of a block it gives the bounds. */
enum fabosd__heap_kind fabosd__heap_at(struct fabosd__range *block, int maps,
                                       const struct fabosd__mapping *mapping, uintptr_t addr);

#endif
