/* Reserved (hugetlb) and transparent huge pages. */
#include "core/pages/map.h"
#include "core/pages/sys.h"
#include "linux/linux.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    ALIGN_ATTEMPTS = 16
};

/* Slack for alignment would count against the pool, and without a reservation even the parent can
 * get SIGBUS after a fork. So a hole is found first, which another thread may take meanwhile. */
int fabosd__reserved_map(void **out, size_t size, size_t page_size, size_t alignment)
{
    const unsigned shift = (unsigned)__builtin_ctzll(page_size);
    const int flags = MAP_PRIVATE | MAP_ANON | MAP_HUGETLB | (int)(shift << MAP_HUGE_SHIFT);
    for (int attempt = 0; attempt < ALIGN_ATTEMPTS; attempt++) {
        void *hole = NULL;
        if (alignment > page_size) {
            const int rc = fabosd__map_hole(&hole, size, alignment);
            if (rc != 0)
                return rc;
            (void)munmap(hole, size);
        }
        /* Reserved pages never leave memory, so no lock is owed. */
        void *addr = NULL;
        const int rc = fabosd__map_unlocked(&addr, hole, size, PROT_READ | PROT_WRITE, flags, -1);
        if (rc >= 0 && (uintptr_t)addr % alignment == 0) {
            *out = addr;
            return 0;
        }
        if (addr != NULL)
            (void)munmap(addr, size);
        if (rc < 0)
            return rc == -EINVAL ? -ENOTSUP : rc == -EAGAIN ? -ENOMEM : rc;
    }
    return -ENOMEM;
}

/* When the kernel itself writes to a page that cannot be had, it gets EFAULT where we would get
 * SIGBUS. Any call with an output will do, and unlike MADV_POPULATE_WRITE every kernel has one. */
int fabosd__reserved_populate(void *addr, size_t size, size_t page_size)
{
    for (size_t offset = 0; offset < size; offset += page_size) {
        void *page = (char *)addr + offset;
        if (syscall(SYS_getcpu, page, NULL, NULL) != 0)
            return errno == EFAULT ? -ENOMEM : fabosd__errno();
        memset(page, 0, sizeof(unsigned));
    }
    return 0;
}

/* From Linux 6.8 on, each size has a switch of its own that can overrule the general one. */
static bool transparent_enabled(size_t size)
{
    char name[64];
    char modes[64];
    (void)snprintf(name, sizeof name, "hugepages-%zukB/enabled", size / 1024);
    ssize_t length = fabosd_file_read(FABOSD__THP_DIR, name, modes, sizeof modes);
    if (length < 0 || strstr(modes, "[inherit]") != NULL)
        length = fabosd_file_read(FABOSD__THP_DIR, "enabled", modes, sizeof modes);
    return length >= 0 && strstr(modes, "[never]") == NULL;
}

size_t fabosd__transparent_page_size(void)
{
    const size_t size = fabosd__pmd_size();
    return transparent_enabled(size) && prctl(PR_GET_THP_DISABLE, 0L, 0L, 0L, 0L) != 1 ? size : 0;
}

int fabosd__transparent_advise(void *addr, size_t size, bool wanted)
{
    const int rc = fabosd__check(madvise(addr, size, wanted ? MADV_HUGEPAGE : MADV_NOHUGEPAGE));
    return rc == -EINVAL && !wanted ? 0 : rc; /* a kernel without them */
}
