/* Reaching shared memory through shm_open(3). */
#include "core/base/util.h"
#include "core/shm/sys.h"
#include "core/shm/trailer.h"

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

/* What tells one object from another. Where there are no inodes, as on macOS, the trailer says who
 * made it and when. Release 1.0.0 stores no time and other software no trailer; the rest must do.
 */
struct identity {
    uint64_t inode;
    off_t length;
    uid_t user;
    uint32_t creator;
};

static int identify(struct identity *out, int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return fabosd__errno();
    if (status.st_ino != 0) {
        *out = (struct identity){.inode = (uint64_t)status.st_ino};
        return 0;
    }
    struct fabosd__trailer trailer = {0};
    const int rc = fabosd__trailer_read(&trailer, fd, &status);
    *out = (struct identity){trailer.inode, status.st_size, status.st_uid, trailer.creator};
    return rc == -ENOMSG || rc == -EPROTONOSUPPORT || rc == -EBADMSG ? 0 : rc;
}

int fabosd__shm_check_name(const char *path, int fd)
{
    const int named = fabosd__shm_open_existing(path, false);
    if (named < 0)
        return named;
    struct identity ours = {0};
    struct identity theirs = {0};
    int rc = identify(&ours, fd);
    if (rc == 0)
        rc = identify(&theirs, named);
    if (rc == 0 && (ours.inode != theirs.inode || ours.length != theirs.length ||
                    ours.user != theirs.user || ours.creator != theirs.creator))
        rc = -ENOENT;
    (void)close(named);
    return rc;
}
