/* Reaching shared memory through shm_open(3). */
#include "core/base/util.h"
#include "core/shm/sys.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static int open_with(const char *path, int flags)
{
    int fd;
    do {
        fd = fabosd__check(shm_open(path, flags, 0));
    } while (fd == -EINTR);
    return fd;
}

/* Where names are files, a FIFO would block us; where they are not, O_NONBLOCK may be refused.
 * With a valid name and plain flags, EINVAL is glibc's word for a directory. */
int fabosd__shm_open_existing(const char *path, bool writable)
{
    const int access = writable ? O_RDWR : O_RDONLY;
    int fd = open_with(path, access | O_NONBLOCK);
    if (fd == -EINVAL)
        fd = open_with(path, access);
    return fd == -ELOOP || fd == -EISDIR || fd == -ENXIO || fd == -EINVAL ? -ENODEV : fd;
}

int fabosd__shm_check_name(const char *path, int fd)
{
    const int named = fabosd__shm_open_existing(path, false);
    if (named < 0)
        return named;
    struct stat ours;
    struct stat theirs;
    int rc = fstat(fd, &ours) != 0 || fstat(named, &theirs) != 0 ? fabosd__errno() : 0;
    if (rc == 0 && ours.st_ino != theirs.st_ino)
        rc = -ENOENT;
    (void)close(named);
    return rc;
}
