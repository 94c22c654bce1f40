/* Listeners: Unix stream sockets that hold a name. */
#include "core/peer/listener.h"
#include "core/base/sys.h"
#include "core/base/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int fabosd__listener_check_name(const char *name)
{
    if (name[0] == '\0' || strchr(name, '/') != NULL)
        return -EINVAL;
    return strlen(name) > FABOSD_CHANNEL_NAME_MAX ? -ENAMETOOLONG : 0;
}

/* Listens at `listener->name`. */
static int start(struct fabosd_listener *listener)
{
    listener->lease.address = fabosd__listener_address(listener->name);
    int rc = fabosd__listener_take_name(&listener->lease);
    if (rc != 0)
        return rc;
    const struct sockaddr *address = (const struct sockaddr *)&listener->lease.address.local;
    listener->fd = fabosd__socket_open(AF_UNIX, SOCK_STREAM);
    if (listener->fd < 0) {
        rc = listener->fd;
    } else if (bind(listener->fd, address, listener->lease.address.size) != 0 ||
               listen(listener->fd, SOMAXCONN) != 0) {
        rc = fabosd__errno();
        (void)close(listener->fd);
    }
    if (rc != 0)
        fabosd__listener_drop_name(&listener->lease);
    return rc;
}

int fabosd_listener_open(struct fabosd_listener **out, const char *name)
{
    int rc = name != NULL ? fabosd__listener_check_name(name) : 0;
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
        fabosd__listener_drop_name(&listener->lease);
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
