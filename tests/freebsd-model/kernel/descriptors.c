/* Calls on any descriptor that FreeBSD answers differently. */
#include "model.h"

#include <fcntl.h>
#include <linux/major.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/file.h>
#include <sys/sysmacros.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */

int close(int fd)
{
    kqueue_note_close(fd);
    return (int)syscall(SYS_close, fd);
}

int dup3(int from, int to, int flags)
{
    if (from != to && fcntl(from, F_GETFD) >= 0)
        kqueue_note_close(to);
    return (int)syscall(SYS_dup3, from, to, flags);
}

int dup2(int from, int to)
{
    return from != to ? dup3(from, to, 0) : fcntl(from, F_GETFD) < 0 ? -1 : to;
}

int flock(int fd, int operation)
{
    struct stat status;
    return is_shm(fd, &status) ? fail(EOPNOTSUPP) : (int)syscall(SYS_flock, fd, operation);
}

int fcntl(int fd, int command, ...)
{
    struct stat status;
    va_list rest;
    va_start(rest, command);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it misses va_start after one file */
    const long argument = va_arg(rest, long);
    va_end(rest);
    if (command == F_OFD_GETLK || command == F_OFD_SETLK || command == F_OFD_SETLKW)
        return fail(EINVAL);
    if ((command == F_GETLK || command == F_SETLK || command == F_SETLKW) && is_shm(fd, &status))
        return fail(EBADF);
    if (command == F_SETFL && is_kqueue(fd))
        return fail(ENOTTY);
    const int result = (int)syscall(SYS_fcntl, fd, command, argument);
    /* The library moves a new queue to just above the standard descriptors. */
    if (command == F_DUPFD_CLOEXEC && (int)argument == STDERR_FILENO + 1 && fd <= STDERR_FILENO &&
        result >= 0)
        kqueue_note_copy(fd, result);
    return result;
}

/* There is no POLLERR: a socket is simply ready, and a pipe has hung up. */
static void hide_error(struct pollfd *entry)
{
    struct stat status;
    const bool is_socket = fstat(entry->fd, &status) == 0 && S_ISSOCK(status.st_mode);
    const int instead = is_socket ? entry->events & (POLLIN | POLLOUT) : POLLHUP;
    entry->revents = (short)((entry->revents & ~POLLERR) | instead);
}

/* A device whose driver cannot be polled refuses all but the standard events. */
static bool refuses(const struct pollfd *entry)
{
    struct stat status;
    return (entry->events & POLLINIGNEOF) && fstat(entry->fd, &status) == 0 &&
           S_ISCHR(status.st_mode) && major(status.st_rdev) == MEM_MAJOR;
}

int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask)
{
    struct timespec left = timeout != NULL ? *timeout : (struct timespec){0};
    if (count == 1 && refuses(fds)) {
        fds->revents = POLLNVAL;
        return 1;
    }
    const int ready =
        (int)syscall(SYS_ppoll, fds, count, timeout != NULL ? &left : NULL, mask, NSIG / 8);
    for (nfds_t i = 0; ready > 0 && i < count; i++) {
        if (fds[i].revents & POLLERR)
            hide_error(&fds[i]);
        if (fds[i].revents & POLLIN)
            kqueue_note_readable(fds[i].fd);
    }
    return ready;
}

int poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
    const struct timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000000L};
    return timeout_ms < -1 ? fail(EINVAL) : ppoll(fds, count, timeout_ms < 0 ? NULL : &timeout, 0);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
