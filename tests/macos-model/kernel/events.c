/* kevent(2) and poll(2), after kern_event.c, sys_generic.c and vfs_vnops.c. XNU's poll registers
 * each direction with a kqueue of its own, and so refuses what kevent refuses. */
#include "freebsd-model/kernel/model.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/event.h>

#define POLL_MAX 10240 /* OPEN_MAX, whatever the limit on descriptors is */

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */

int freebsd_poll(struct pollfd *fds, nfds_t count, int timeout_ms);
int freebsd_kevent(int fd, const struct kevent *changes, int change_count, struct kevent *events,
                   int max, const struct timespec *timeout);

/* The error with which both of a descriptor's filters are refused, or 0. */
static int refusal_of(int fd)
{
    struct stat status = {0};
    if (is_shm(fd, &status))
        return ENOTSUP;
    const bool plain_device = S_ISCHR(status.st_mode) && !isatty(fd);
    return plain_device || S_ISBLK(status.st_mode) || S_ISDIR(status.st_mode) ? EINVAL : 0;
}

static int check_change(const struct kevent *change)
{
    if (!(change->flags & EV_ADD) || change->filter == EVFILT_USER)
        return 0;
    if (change->filter != EVFILT_PROC)
        return refusal_of((int)change->ident);

    struct pollfd process = {(int)syscall(SYS_pidfd_open, (pid_t)change->ident, 0), POLLIN, 0};
    const bool zombie = freebsd_poll(&process, 1, 0) > 0;
    close_own(process.fd);
    return zombie ? ESRCH : 0;
}

int kevent(int fd, const struct kevent *changes, int change_count, struct kevent *events, int max,
           const struct timespec *timeout)
{
    MODELLED(change_count <= 1);
    const int error = change_count == 1 ? check_change(changes) : 0;
    if (error != 0 || (timeout != NULL && timeout->tv_sec > INT32_MAX))
        return fail(error != 0 ? error : EINVAL);
    return freebsd_kevent(fd, changes, change_count, events, max, timeout);
}

static bool is_refused(const struct pollfd *entry)
{
    return refusal_of(entry->fd) != 0 || ((entry->events & POLLOUT) && is_kqueue(entry->fd));
}

/* The end of either direction is a hang-up, and nothing is writable after a hang-up. */
static short translate(const struct pollfd *entry)
{
    if (entry->revents & (POLLHUP | POLLRDHUP))
        return (short)(POLLHUP | (entry->events & POLLIN));
    return entry->revents;
}

int poll(struct pollfd *fds, nfds_t count, int timeout_ms)
{
    if (count > POLL_MAX)
        return fail(EINVAL);
    struct pollfd *asked = calloc(count + 1, sizeof *asked);
    MODELLED(asked != NULL);
    for (nfds_t i = 0; i < count; i++) {
        const bool wanted = fds[i].events & (POLLIN | POLLOUT | POLLHUP);
        fds[i].revents = wanted && is_refused(&fds[i]) ? POLLNVAL : 0;
        asked[i].fd = wanted && fds[i].revents == 0 ? fds[i].fd : -1;
        asked[i].events = (short)(fds[i].events | (fds[i].events & POLLIN ? POLLRDHUP : 0));
        if (fds[i].revents != 0)
            timeout_ms = 0;
    }
    int ready = freebsd_poll(asked, count, timeout_ms) < 0 ? -1 : 0;
    for (nfds_t i = 0; ready >= 0 && i < count; i++) {
        if (fds[i].revents == 0)
            fds[i].revents = translate(&asked[i]);
        ready += fds[i].revents != 0;
    }
    free(asked);
    return ready;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
