/* Huge pages for shared memory. MADV_COLLAPSE makes them whatever shmem_enabled says, short of
 * "deny", and needs no privilege. */
#include "core/pages/sys.h"
#include "linux/abi.h"
#include "linux/linux.h"
#include "unix/shm_reserve.h"

#include <fcntl.h>
#include <sys/mman.h>

#define MAX_TRIES 8 /* EAGAIN means that a page was briefly in use elsewhere */

/* Each call first waits for every CPU to hand in its new pages, so one call should make many huge
 * pages. But no signal interrupts a call. */
#define BATCH ((size_t)64 << 20)

size_t fabosd__shm_huge_size(void)
{
    return fabosd__pmd_size();
}

/* A huge page goes to the node of its one small page, which an interleaving policy picks by that
 * page's index. This index counts up with the huge pages, modulo any usual number of nodes. */
static size_t seed_of(size_t offset, size_t huge_size)
{
    const size_t period = 480;
    const size_t page = fabosd_page_size();
    const size_t shift = (offset / huge_size + period - offset / page % period) % period;
    return offset + shift * page % huge_size;
}

/* The kernel collapses only a range that holds at least one page, and Linux 6.1 only if that page
 * is mapped. */
static int plant_seed(int fd, const char *base, size_t seed)
{
    int rc;
    do {
        rc = -posix_fallocate(fd, (off_t)seed, 1);
    } while (rc == -EINTR);
    if (rc == 0)
        (void)*(const volatile char *)(base + seed);
    return rc;
}

/* A repeated call passes over the huge pages that are already made. */
static int collapse(int fd, char *base, size_t start, size_t size, size_t huge_size)
{
    int rc = 0;
    for (size_t done = 0; done < size; done += huge_size) {
        rc = plant_seed(fd, base, seed_of(start + done, huge_size));
        if (rc != 0)
            return rc;
    }
    int tries = 0;
    do {
        rc = fabosd__check(madvise(base + start, size, FABOSD__MADV_COLLAPSE));
    } while (rc == -EAGAIN && ++tries < MAX_TRIES);
    if (rc == -EBUSY) /* the memory cgroup has no room for a huge page */
        return -ENOMEM;
    return rc == -EINVAL ? -ENOTSUP : rc;
}

/* A full file system makes the kernel refuse as if it had no huge pages, and may have room again by
 * now. Only with the space in hand is a refusal clear. */
static int make_batch(int fd, char *base, size_t start, size_t size, size_t huge_size)
{
    int rc = collapse(fd, base, start, size, huge_size);
    if (rc != -ENOTSUP)
        return rc;
    rc = fabosd__shm_reserve(fd, (off_t)(start + size));
    return rc != 0 ? rc : collapse(fd, base, start, size, huge_size);
}

int fabosd__shm_make_huge(int fd, void *addr, size_t size)
{
    const size_t huge_size = fabosd__pmd_size();
    if (huge_size == 0)
        return -ENOTSUP;
    if (!fabosd__shm_may_fit(fd, (off_t)size))
        return -ENOSPC;
    const size_t whole = size - size % huge_size;
    for (size_t done = 0, batch = 0; done < whole; done += batch) {
        const size_t granted = fabosd__memory_grant(whole - done, false);
        if (granted == 0 ||
            fabosd__round_up(&batch, granted < BATCH ? granted : BATCH, huge_size) != 0)
            return -ENOMEM;
        const int rc = make_batch(fd, addr, done, batch, huge_size);
        if (rc != 0)
            return rc;
    }
    return 1;
}
