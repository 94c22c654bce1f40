/* Superpages, which the kernel promotes by itself, and large-page objects, which are certain. */
#include "core/pages/map.h"
#include "core/pages/sys.h"
#include "freebsd/freebsd.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_SIZES = 8
};

int fabosd__list_page_sizes(size_t *sizes, int max)
{
    size_t all[MAX_SIZES];
    const int count = fabosd__check(getpagesizes(all, MAX_SIZES));
    for (int i = 0; i < count && i < max; i++)
        sizes[i] = all[i];
    return count;
}

/* The page size with the kernel's index, or 0. */
static size_t size_with_index(int index)
{
    size_t sizes[MAX_SIZES] = {0};
    return index < fabosd__list_page_sizes(sizes, MAX_SIZES) ? sizes[index] : 0;
}

static int index_of_large(size_t size)
{
    for (int index = 1; index < MAX_SIZES; index++) {
        if (size_with_index(index) == size)
            return index;
    }
    return -ENOTSUP;
}

int fabosd__page_size_of(size_t *out, const void *addr)
{
    const size_t page = fabosd_page_size();
    char state = 0;
    if (mincore((const char *)addr - (uintptr_t)addr % page, page, &state) != 0)
        return errno == ENOMEM ? -EFAULT : fabosd__errno();
    const size_t size = size_with_index((state & MINCORE_SUPER) / MINCORE_PSIND(1));
    *out = size != 0 ? size : page;
    return 0;
}

int fabosd__reserved_page_size(size_t *size)
{
    const size_t wanted = *size != 0 ? *size : size_with_index(1);
    if (wanted == 0 || index_of_large(wanted) < 0)
        return -ENOTSUP;
    *size = wanted;
    return 0;
}

int fabosd__reserved_map(void **out, size_t size, size_t page_size, size_t alignment)
{
    if (size > PTRDIFF_MAX)
        return -EOVERFLOW;
    if (!fabosd__fits_in_memory(size)) /* finding out by trial would first wire all there is */
        return -ENOMEM;
    /* Unlike shm_open(), this does not imply O_CLOEXEC. */
    const int fd = shm_create_largepage(SHM_ANON, O_RDWR | O_CLOEXEC, index_of_large(page_size),
                                        SHM_LARGEPAGE_ALLOC_DEFAULT, 0600);
    if (fd < 0)
        return errno == ENOTTY ? -ENOTSUP : fabosd__errno();
    int rc;
    do { /* This allocates the pages, and keeps those that it got before a signal. */
        rc = fabosd__check(ftruncate(fd, (off_t)size));
    } while (rc == -EINTR);
    if (rc == 0) {
        void *addr = mmap(NULL, size, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ALIGNED(__builtin_ctzll(alignment)), fd, 0);
        if (addr == MAP_FAILED)
            rc = fabosd__errno();
        else
            *out = addr;
    }
    (void)close(fd);
    return rc;
}

int fabosd__reserved_populate(void *addr, size_t size, size_t page_size)
{
    for (size_t offset = 0; offset < size; offset += page_size)
        fabosd__touch((char *)addr + offset, 1);
    return 0;
}

size_t fabosd__transparent_page_size(void)
{
    return size_with_index(1);
}

/* Alignment is all that the kernel needs, and nothing forbids promotion. */
int fabosd__transparent_advise(void *addr, size_t size, bool wanted)
{
    (void)addr;
    (void)size;
    (void)wanted;
    return 0;
}
