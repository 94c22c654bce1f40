/* Reserving the space of shared memory that lives in a file system. */
#include "unix/shm_reserve.h"
#include "core/base/util.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Finding out by trial would first take all the space there is from everybody else. */
bool fabosd__shm_may_fit(int fd, off_t length)
{
    struct stat status;
    struct statvfs space;
    /* On macOS there is no file system to ask. */
    if (fstat(fd, &status) == 0 && fstatvfs(fd, &space) == 0 && space.f_blocks != 0) {
        const uint64_t held = (uint64_t)status.st_blocks * 512;
        if ((uint64_t)length > held + (uint64_t)space.f_bavail * space.f_frsize)
            return false;
    }
    const long memory = sysconf(_SC_PHYS_PAGES);
    return memory <= 0 || (uint64_t)length / fabosd_page_size() <= (uint64_t)memory;
}

#ifdef FABOSD_HAVE_POSIX_FALLOCATE

/* A signal undoes the call that it interrupts, so a chunk must fit between two signals. */
#define MAX_CHUNK ((off_t)1 << 21)

int fabosd__shm_reserve(int fd, off_t length)
{
    if (!fabosd__shm_may_fit(fd, length))
        return -ENOSPC;
    off_t chunk = MAX_CHUNK;
    for (off_t done = 0; done < length;) {
        const off_t step = length - done < chunk ? length - done : chunk;
        const int error = posix_fallocate(fd, done, step);
        if (error == 0)
            done += step;
        else if (error == EINVAL || error == EOPNOTSUPP || error == ENODEV || error == ENOSYS)
            return -ENOTSUP;
        else if (error != EINTR)
            return -error;
        else if (chunk > (off_t)fabosd_page_size())
            chunk /= 2;
    }
    return 0;
}

#else

int fabosd__shm_reserve(int fd, off_t length)
{
    return fabosd__shm_may_fit(fd, length) ? -ENOTSUP : -ENOSPC;
}

#endif
