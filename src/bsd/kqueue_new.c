#include "bsd/kqueue_new.h"
#include "core/base/fd.h"

#include <fcntl.h>
#include <sys/event.h>

int fabosd__new_kqueue(void)
{
#ifdef KQUEUE_CLOEXEC
    return fabosd__fd_adopt(kqueuex(KQUEUE_CLOEXEC));
#else /* Since fork drops a kqueue, only a bare exec can hit the gap. */
    const int fd = fabosd__fd_adopt(kqueue());
    if (fd >= 0)
        (void)fcntl(fd, F_SETFD, FD_CLOEXEC);
    return fd;
#endif
}
