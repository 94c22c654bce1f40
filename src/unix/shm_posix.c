/* Reaching shared memory through shm_open(3). */
#include "core/sys.h"
#include "core/util.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int fabosd__shm_open(const char *path, bool writable)
{
    int fd;
    do {
        fd = fabosd__check(shm_open(path, writable ? O_RDWR : O_RDONLY, 0));
    } while (fd == -EINTR);
    return fd == -ELOOP || fd == -EISDIR ? -ENODEV : fd;
}

int fabosd__shm_check_name(const char *path, int fd)
{
    const int named = fabosd__shm_open(path, false);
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
