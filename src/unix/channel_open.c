/* The sockets under channels: listening, connecting and accepting on Unix stream sockets. */
#include "core/sys.h"
#include "core/util.h"
#include "unix/channel.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Returns a new socket, or with a `listener` other than -1 an accepted one. */
static int new_socket(int listener)
{
#ifdef SOCK_CLOEXEC
    const int flags = SOCK_CLOEXEC | SOCK_NONBLOCK;
    int fd = listener < 0 ? socket(AF_UNIX, SOCK_STREAM | flags, 0)
                          : accept4(listener, NULL, NULL, flags);
    if (fd < 0)
        return fabosd__errno();
    const int rc = fabosd__fd_avoid_stdio(&fd);
#else /* A fork and exec in another thread can slip in before the flag is set. */
    int fd = listener < 0 ? socket(AF_UNIX, SOCK_STREAM, 0) : accept(listener, NULL, NULL);
    if (fd < 0)
        return fabosd__errno();
    int rc = fabosd__check(fcntl(fd, F_SETFD, FD_CLOEXEC));
    if (rc == 0)
        rc = fabosd_fd_set_blocking(fd, false, NULL);
    if (rc == 0)
        rc = fabosd__fd_avoid_stdio(&fd);
#endif
    if (rc != 0)
        (void)close(fd);
    return rc != 0 ? rc : fd;
}

static int check_name(const char *name)
{
    if (name[0] == '\0' || strchr(name, '/') != NULL)
        return -EINVAL;
    return strlen(name) > FABOSD_CHANNEL_NAME_MAX ? -ENAMETOOLONG : 0;
}

/* Listens at `listener->name`. */
static int start(struct fabosd_listener *listener)
{
    listener->address = fabosd__channel_address(listener->name);
    int rc = fabosd__channel_claim(listener);
    if (rc != 0)
        return rc;
    const struct sockaddr *address = (const struct sockaddr *)&listener->address.local;
    listener->fd = new_socket(-1);
    if (listener->fd < 0) {
        rc = listener->fd;
    } else if (bind(listener->fd, address, listener->address.size) != 0 ||
               listen(listener->fd, SOMAXCONN) != 0) {
        rc = fabosd__errno();
        (void)close(listener->fd);
    }
    if (rc != 0)
        fabosd__channel_release(listener);
    return rc;
}

int fabosd_listener_open(struct fabosd_listener **out, const char *name)
{
    int rc = name != NULL ? check_name(name) : 0;
    if (rc != 0)
        return rc;
    struct fabosd_listener *listener = calloc(1, sizeof *listener);
    if (listener == NULL)
        return -ENOMEM;
    do {
        if (name != NULL)
            memcpy(listener->name, name, strlen(name) + 1);
        else
            (void)snprintf(listener->name, sizeof listener->name, "%u-%llx", (unsigned)getpid(),
                           (unsigned long long)fabosd_clock_ns());
        rc = start(listener);
    } while (rc == -EADDRINUSE && name == NULL);
    if (rc == 0)
        *out = listener;
    else
        free(listener);
    return rc;
}

void fabosd_listener_close(struct fabosd_listener *listener)
{
    if (listener != NULL) {
        (void)close(listener->fd);
        fabosd__channel_release(listener);
    }
    free(listener);
}

const char *fabosd_listener_name(const struct fabosd_listener *listener)
{
    return listener->name;
}

int fabosd_listener_fd(const struct fabosd_listener *listener)
{
    return listener->fd;
}

int fabosd__channel_dial(const char *name)
{
    int rc = check_name(name);
    if (rc != 0)
        return rc;
    const struct fabosd__channel_address address = fabosd__channel_address(name);
    const int fd = new_socket(-1);
    if (fd < 0)
        return fd;
    rc = fabosd__check(connect(fd, (const struct sockaddr *)&address.local, address.size));
    if (rc == 0)
        rc = fabosd__channel_check_user(fd);
    if (rc == 0)
        return fd;
    (void)close(fd);
    return rc == -ENOENT ? -ECONNREFUSED : rc;
}

int fabosd__channel_answer(const struct fabosd_listener *listener)
{
    for (;;) {
        const int fd = new_socket(listener->fd);
        if (fd == -ECONNABORTED || fd == -EINTR)
            continue;
        const int rc = fd < 0 ? 0 : fabosd__channel_check_user(fd);
        if (rc == 0)
            return fd;
        (void)close(fd);
        if (rc != -EACCES && rc != -ENOTCONN) /* the BSDs forget who has hung up already */
            return rc;
    }
}
