/* Reading and writing a few bytes of shared memory. System calls come first, because through a
 * mapping a shrunk or full object answers with SIGBUS. */
#include "core/base/util.h"
#include "core/shm/sys.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool only_maps(int rc)
{
    return rc == -ESPIPE || rc == -ENXIO || rc == -ENOTSUP;
}

/* Unlike a system call, a copy through a mapping can be seen half done. Bytes are written forwards
 * and read backwards, so a reader that finds a trailer's magic also finds all that precedes it. */
static void copy_in_order(atomic_uchar *shared, uint8_t *into, const uint8_t *from, size_t size)
{
    for (size_t i = 0; from != NULL && i < size; i++)
        atomic_store(&shared[i], from[i]);
    for (size_t i = size; into != NULL && i > 0; i--)
        into[i - 1] = atomic_load(&shared[i - 1]);
}

/* Copies to `into` or from `from`, whichever is not NULL. */
static int copy_mapped(int fd, void *into, const void *from, size_t size, off_t offset)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return fabosd__errno();
    if (status.st_size - offset < (off_t)size)
        return -ERANGE;
    const size_t skip = (size_t)(offset % (off_t)fabosd_page_size());
    atomic_uchar *window = mmap(NULL, skip + size, PROT_READ | (from != NULL ? PROT_WRITE : 0),
                                MAP_SHARED, fd, offset - (off_t)skip);
    if (window == MAP_FAILED)
        return fabosd__errno();
    copy_in_order(window + skip, into, from, size);
    (void)munmap(window, skip + size);
    return 0;
}

static int copy(int fd, void *into, const void *from, size_t size, off_t offset)
{
    ssize_t done;
    do {
        done = from != NULL ? pwrite(fd, from, size, offset) : pread(fd, into, size, offset);
    } while (done < 0 && errno == EINTR);
    if (done >= 0)
        return (size_t)done == size ? 0 : -ERANGE;
    const int rc = fabosd__errno();
    return only_maps(rc) ? copy_mapped(fd, into, from, size, offset) : rc;
}

int fabosd__shm_read(int fd, void *buf, size_t size, off_t offset)
{
    return copy(fd, buf, NULL, size, offset);
}

int fabosd__shm_write(int fd, const void *buf, size_t size, off_t offset)
{
    return copy(fd, NULL, buf, size, offset);
}
