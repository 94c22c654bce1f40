/* Holding on to a process without a pidfd. An open file of /proc/PID stays with its process, and
 * cannot be read once that has been reaped. */
#include "core/base/fd.h"
#include "core/peer/sys.h"
#include "linux/threads.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { /* as proc(5) numbers the fields of "stat" */
    STATE = 3,
    THREAD_COUNT = 20
};

int fabosd__process_hold(pid_t pid)
{
    const int trusted = fabosd__check_proc();
    if (trusted != 0)
        return trusted == -ENOTSUP ? -ENOSYS : trusted;
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/%d/stat", pid);
    int fd;
    do {
        fd = fabosd__fd_adopt(open(path, O_RDONLY | O_CLOEXEC));
    } while (fd == -EINTR);

    /* /proc also answers to a thread's id, and may hide another user's process. */
    if (syscall(SYS_tgkill, pid, pid, 0) == 0 || errno != ESRCH)
        return fd == -ENOENT || fd == -EACCES ? -EPERM : fd;
    if (fd >= 0)
        (void)close(fd);
    return -ESRCH;
}

int fabosd__process_lives(int fd)
{
    char text[512];
    ssize_t length;
    do {
        length = pread(fd, text, sizeof text - 1, 0);
    } while (length < 0 && errno == EINTR);
    if (length < 0)
        return fabosd__errno();
    text[length] = '\0';

    /* A main thread that has ended shows as a zombie too, while the others go on. */
    const char *field = strrchr(text, ')');
    if (field == NULL || (strncmp(field, ") Z", 3) != 0 && strncmp(field, ") X", 3) != 0))
        return field != NULL ? 0 : -ESRCH;
    for (int at = STATE; at <= THREAD_COUNT && field != NULL; at++)
        field = strchr(field + 1, ' ');
    return field != NULL && strtol(field, NULL, 10) > 1 ? 0 : -ESRCH;
}
