/* Listeners in the abstract namespace, where the kernel gives out names and takes them back. */
#include "core/peer/sys.h"

#include <stdio.h>
#include <unistd.h>

struct fabosd__listener_address fabosd__listener_address(const char *name)
{
    struct fabosd__listener_address address = {.local.sun_family = AF_UNIX};
    const int length = snprintf(address.local.sun_path + 1, sizeof address.local.sun_path - 1,
                                "fabosd-%lu-%s", (unsigned long)geteuid(), name);
    address.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    return address;
}

int fabosd__listener_take_name(struct fabosd__listener_lease *lease)
{
    (void)lease;
    return 0;
}

void fabosd__listener_drop_name(const struct fabosd__listener_lease *lease)
{
    (void)lease;
}
