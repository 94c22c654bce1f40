/* Huge pages for shared memory. MADV_COLLAPSE makes them whatever shmem_enabled says, short of
 * "deny", and needs no privilege. */
#include "linux/linux.h"
#include "unix/unix.h"

#include <fcntl.h>
#include <sys/mman.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* Linux 6.1 */
#endif

#define MAX_TRIES 8 /* EAGAIN means that a page was briefly in use elsewhere */

size_t fabosd__shm_huge_size(void)
{
    return fabosd__pmd_size();
}

/* The kernel collapses only a range that holds at least one page. */
static int collapse(int fd, char *base, size_t offset, size_t huge_size)
{
    int rc;
    do {
        rc = -posix_fallocate(fd, (off_t)offset, 1);
    } while (rc == -EINTR);
    if (rc != 0)
        return rc;
    /* Linux 6.1 answers EINVAL for a range that has no page table yet. */
    (void)*(volatile char *)(base + offset);
    int tries = 0;
    do {
        rc = fabosd__check(madvise(base + offset, huge_size, MADV_COLLAPSE));
    } while (rc == -EAGAIN && ++tries < MAX_TRIES);
    return rc == -EINVAL ? -ENOTSUP : rc;
}

int fabosd__shm_make_huge(int fd, void *addr, size_t size)
{
    const size_t huge_size = fabosd__pmd_size();
    if (huge_size == 0)
        return -ENOTSUP;
    if (!fabosd__shm_may_fit(fd, (off_t)size))
        return -ENOSPC;
    for (size_t offset = 0; size - offset >= huge_size; offset += huge_size) {
        const int rc = collapse(fd, addr, offset, huge_size);
        if (rc != 0)
            return rc;
    }
    return 1;
}
