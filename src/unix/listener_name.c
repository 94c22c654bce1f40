/* Listeners in the file system. A socket's file outlives its owner, so a lock on a second file
 * decides who has the name. */
#include "core/base/fd.h"
#include "core/base/util.h"
#include "core/peer/sys.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct fabosd__listener_address fabosd__listener_address(const char *name)
{
    struct fabosd__listener_address address = {.local.sun_family = AF_UNIX,
                                               .size = sizeof address.local};
    (void)snprintf(address.local.sun_path, sizeof address.local.sun_path, "/tmp/fabosd-%lu-%s.sock",
                   (unsigned long)geteuid(), name);
    return address;
}

static struct sockaddr_un lock_of(const struct fabosd__listener_lease *lease)
{
    struct sockaddr_un lock = lease->address.local;
    memcpy(strrchr(lock.sun_path, '.'), ".lock", sizeof ".lock");
    return lock;
}

/* -ESTALE if the last holder removed the file between its opening and this. */
static int take_lock(int fd, const char *path)
{
    struct stat held;
    struct stat named;
    if (flock(fd, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? -EADDRINUSE : fabosd__errno();
    if (fstat(fd, &held) != 0 || lstat(path, &named) != 0)
        return errno == ENOENT ? -ESTALE : fabosd__errno();
    if (held.st_ino != named.st_ino)
        return -ESTALE;
    return held.st_uid == geteuid() ? 0 : -EADDRINUSE;
}

int fabosd__listener_take_name(struct fabosd__listener_lease *lease)
{
    const struct sockaddr_un lock = lock_of(lease);
    int rc;
    do {
        int fd =
            open(lock.sun_path, O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
        rc = fd < 0 ? fabosd__errno() : fabosd__fd_avoid_stdio(&fd);
        if (rc == 0)
            rc = take_lock(fd, lock.sun_path);
        if (rc == 0)
            lease->lock_fd = fd;
        else if (fd >= 0)
            (void)close(fd);
    } while (rc == -ESTALE || rc == -EINTR);
    if (rc == 0) {
        lease->creator = getpid();
        (void)unlink(lease->address.local.sun_path);
    }
    return rc;
}

void fabosd__listener_drop_name(const struct fabosd__listener_lease *lease)
{
    if (lease->creator == getpid()) {
        const struct sockaddr_un lock = lock_of(lease);
        (void)unlink(lease->address.local.sun_path);
        (void)unlink(lock.sun_path);
    }
    (void)close(lease->lock_fd);
}
