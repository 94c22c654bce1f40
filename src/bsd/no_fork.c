/* Keeping pages from children with minherit(2). */
#include "core/base/util.h"
#include "core/pages/sys.h"

#include <sys/mman.h>

#if !defined(INHERIT_NONE) && defined(MAP_INHERIT_NONE) /* NetBSD and OpenBSD */
#define INHERIT_NONE MAP_INHERIT_NONE
#elif !defined(INHERIT_NONE) /* macOS */
#include <mach/vm_inherit.h>
#define INHERIT_NONE VM_INHERIT_NONE
#endif

int fabosd__pages_keep_from_children(void *addr, size_t size)
{
    return fabosd__check(minherit(addr, size, INHERIT_NONE));
}
