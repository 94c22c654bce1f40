/* Watching a process with a kqueue of its own. The exit is never collected, so it stays ready. */
#include "bsd/kqueue_new.h"
#include "core/base/util.h"
#include "core/peer/sys.h"

#include <sys/event.h>
#include <unistd.h>

int fabosd__process_watch(pid_t pid)
{
    const struct kevent change = {
        .ident = (uintptr_t)pid, .filter = EVFILT_PROC, .flags = EV_ADD, .fflags = NOTE_EXIT};
    const int fd = fabosd__new_kqueue();
    if (fd < 0)
        return fd;
    const int rc = fabosd__check(kevent(fd, &change, 1, NULL, 0, NULL));
    if (rc == 0)
        return fd;
    (void)close(fd);
    return rc == -EACCES ? -EPERM : rc; /* NetBSD lets only root watch another user's process */
}

void fabosd__process_unwatch(int fd, bool inherited)
{
    if (!inherited) /* in a child, the number is free or something else */
        (void)close(fd);
}
