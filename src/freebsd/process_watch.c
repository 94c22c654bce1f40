/* Watching a process with a kqueue of its own. The exit is never collected, so it stays ready. */
#include "freebsd/freebsd.h"

#include <fcntl.h>
#include <sys/event.h>
#include <unistd.h>

int fabosd__process_watch(pid_t pid)
{
    const struct kevent change = {
        .ident = (uintptr_t)pid, .filter = EVFILT_PROC, .flags = EV_ADD, .fflags = NOTE_EXIT};
    const int fd = fabosd__check(kqueue()); /* no child inherits it, even before it has the flag */
    if (fd < 0)
        return fd;
    int rc = fabosd__check(fcntl(fd, F_SETFD, FD_CLOEXEC));
    if (rc == 0)
        rc = fabosd__check(kevent(fd, &change, 1, NULL, 0, NULL));
    if (rc == 0)
        return fd;
    (void)close(fd);
    return rc;
}

void fabosd__process_unwatch(int fd, bool inherited)
{
    if (!inherited) /* in a child, the number is free or something else */
        (void)close(fd);
}
