/* Reserved (hugetlb) and transparent huge pages, and advice on ranges. */
#include "linux/linux.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14 */
#endif

int fabosd__reserved_map(void **out, size_t size, size_t page_size, size_t alignment)
{
    const unsigned log2 = (unsigned)__builtin_ctzll(page_size);
    /* Slack for alignment must not count against the pool. Populating finds any shortage. */
    const int flags =
        MAP_HUGETLB | (int)(log2 << MAP_HUGE_SHIFT) | (alignment > page_size ? MAP_NORESERVE : 0);
    const int rc =
        fabosd__map_aligned(out, size, alignment, page_size, PROT_READ | PROT_WRITE, flags);
    return rc == -EINVAL ? -ENOTSUP : rc;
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

size_t fabosd__pmd_size(void)
{
    int64_t size = 0;
    (void)fabosd_file_read_int(FABOSD__THP_DIR, "hpage_pmd_size", &size);
    return size > 0 && fabosd__is_power_of_two((size_t)size) ? (size_t)size : 0;
}

size_t fabosd__transparent_page_size(void)
{
    char modes[64];
    if (fabosd_file_read(FABOSD__THP_DIR, "enabled", modes, sizeof modes) < 0 ||
        strstr(modes, "[never]") != NULL || prctl(PR_GET_THP_DISABLE, 0L, 0L, 0L, 0L) == 1)
        return 0;
    return fabosd__pmd_size();
}

int fabosd__transparent_advise(void *addr, size_t size, bool wanted)
{
    const int rc = fabosd__check(madvise(addr, size, wanted ? MADV_HUGEPAGE : MADV_NOHUGEPAGE));
    return rc == -EINVAL && !wanted ? 0 : rc; /* a kernel without them */
}

int fabosd__pages_populate(void *addr, size_t size)
{
    int rc;
    do {
        rc = fabosd__check(madvise(addr, size, MADV_POPULATE_WRITE));
    } while (rc == -EINTR);
    if (rc != -EINVAL)
        return rc == -EFAULT ? -ENOMEM : rc;
    fabosd__touch(addr, size);
    return 0;
}

int fabosd__pages_keep_from_children(void *addr, size_t size)
{
    return fabosd__check(madvise(addr, size, MADV_DONTFORK));
}
