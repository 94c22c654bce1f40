/* mmap() must keep its own name and its own off_t. */
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS

#include "hooks/maps.h"

#include "hooks/heap.h"
#include "hooks/marks.h"
#include "hooks/next.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#ifndef MAP_HUGETLB
#define MAP_HUGETLB 0
#endif

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved */

DEFINE_NEXT(munmap)
DEFINE_NEXT(madvise)
DEFINE_NEXT(shmat)
DEFINE_NEXT(shmdt)

static _Atomic size_t page_size; /* 0 until someone subscribes */

/* shmdt() is not told a size, but no segment is larger than this. */
static _Atomic size_t largest_segment;

static void release_rounded(const void *addr, size_t size, size_t unit)
{
    if (page_size != 0 && size != 0)
        release(addr, size > SIZE_MAX - unit ? SIZE_MAX : ((size - 1) | (unit - 1)) + 1);
}

void release_pages(const void *addr, size_t size)
{
    release_rounded(addr, size, page_size);
}

/* For a new mapping that may have huge pages, and then grows to a whole number of them. They cannot
 * be larger than the address is aligned. */
static void release_for_any_pages(const void *addr, size_t size)
{
    const uintptr_t bits = (uintptr_t)addr | (uintptr_t)1 << 30;
    release_rounded(addr, size, bits & -bits);
}

void *subscribe(void)
{
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    return heap_start() ? &shared : NULL;
}

void before_mmap(void *addr, size_t size, int flags)
{
    if ((flags & (MAP_FIXED | MAP_ANON | MAP_HUGETLB)) == (MAP_FIXED | MAP_ANON))
        release_pages(addr, size);
    else if (flags & MAP_FIXED)
        release_for_any_pages(addr, size);
}

DEFINE_MMAP(mmap, off_t)

EXPORT int munmap(void *addr, size_t size)
{
    release_pages(addr, size);
    return CALL_NEXT(munmap, -1, addr, size);
}

EXPORT int madvise(void *addr, size_t size, int advice)
{
    if (!advice_is_harmless(advice))
        release_pages(addr, size);
    return CALL_NEXT(madvise, -1, addr, size, advice);
}

/* 0 if there is no such segment, and SIZE_MAX if it keeps its size to itself. */
static size_t segment_size(int id)
{
    const int saved = errno;
    struct shmid_ds status;
    size_t size = SIZE_MAX;
    if (shmctl(id, IPC_STAT, &status) == 0)
        size = status.shm_segsz;
    else if (errno == EINVAL || errno == EIDRM)
        size = 0;
    errno = saved;
    return size;
}

EXPORT void *shmat(int id, const void *addr, int flags)
{
    const size_t size = segment_size(id);
    const uintptr_t excess = flags & SHM_RND ? (uintptr_t)addr % (uintptr_t)SHMLBA : 0;
    if (flags & SHM_REMAP)
        release_for_any_pages((const char *)addr - excess, size);
    void *segment = CALL_NEXT(shmat, MAP_FAILED, id, addr, flags);

    size_t largest = largest_segment;
    while (segment != MAP_FAILED && largest < size &&
           !atomic_compare_exchange_weak(&largest_segment, &largest, size))
        continue;
    return segment;
}

EXPORT int shmdt(const void *addr)
{
    release_pages(addr, largest_segment);
    return CALL_NEXT(shmdt, -1, addr);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
