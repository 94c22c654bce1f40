/* Descriptors and small files. */
#include <fabosd-ofi.h>
#include <fabosd.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

int fi_fd_nonblock(int fd)
{
    return fabosd_fd_set_blocking(fd, false, NULL);
}

int fi_fd_block(int fd)
{
    return fabosd_fd_set_blocking(fd, true, NULL);
}

/* fabosd_file_read() will not do, because it never gives part of a file. */
static int read_start(const char *path, char *buf, int room)
{
    int fd;
    while ((fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY)) < 0) {
        if (errno != EINTR)
            return -errno;
    }
    int length = 0;
    ssize_t got;
    do {
        got = read(fd, buf + length, (size_t)(room - length));
        if (got > 0)
            length += (int)got;
    } while (got < 0 ? errno == EINTR : got > 0 && length < room);
    const int rc = got < 0 ? -errno : length;
    (void)close(fd);
    return rc;
}

static int fail(int error)
{
    errno = error;
    return -1;
}

int fi_read_file(const char *dir, const char *file, char *buf, size_t size)
{
    if (size == 0)
        return fail(EOVERFLOW);
    char path[PATH_MAX];
    int length = -ENAMETOOLONG;
    if ((size_t)snprintf(path, sizeof path, "%s/%s", dir, file) < sizeof path)
        length = read_start(path, buf, size > INT_MAX ? INT_MAX : (int)size - 1);
    if (length > 0 && buf[length - 1] == '\n')
        length--;
    buf[length < 0 ? 0 : length] = '\0';
    return length < 0 ? fail(-length) : length;
}
