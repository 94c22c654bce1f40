/* Keeping a new descriptor off 0, 1 and 2 from its first instant. */
#include "core/base/fd.h"
#include "core/base/util.h"

#include <fcntl.h>
#include <unistd.h>

unsigned fabosd__stdio_guard(void)
{
    const int saved_errno = errno;
    unsigned guards = 0;
    /* macOS skips an entry that asks for nothing, even if its descriptor is closed. */
    struct pollfd standard[] = {
        {STDIN_FILENO, POLLHUP, 0}, {STDOUT_FILENO, POLLHUP, 0}, {STDERR_FILENO, POLLHUP, 0}};
    (void)poll(standard, FABOSD__COUNT(standard), 0);
    for (size_t i = 0; i < FABOSD__COUNT(standard); i++) {
        if (!(standard[i].revents & POLLNVAL))
            continue;
        /* A folder can be neither read nor written, just like a closed descriptor. */
        const int guard = open("/", O_RDONLY | O_CLOEXEC);
        if (guard > STDERR_FILENO)
            (void)close(guard);
        else if (guard >= 0)
            guards |= 1U << guard;
    }
    errno = saved_errno;
    return guards;
}

void fabosd__stdio_unguard(unsigned guards)
{
    const int saved_errno = errno;
    for (int fd = 0; fd <= STDERR_FILENO; fd++) {
        if (guards >> fd & 1)
            (void)close(fd);
    }
    errno = saved_errno;
}
