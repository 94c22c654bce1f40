/* Listeners in the abstract namespace, where the kernel gives out names and takes them back. */
#include "unix/channel.h"

#include <stdio.h>
#include <unistd.h>

struct fabosd__channel_address fabosd__channel_address(const char *name)
{
    struct fabosd__channel_address address = {.local.sun_family = AF_UNIX};
    const int length = snprintf(address.local.sun_path + 1, sizeof address.local.sun_path - 1,
                                "fabosd-%lu-%s", (unsigned long)geteuid(), name);
    address.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    return address;
}

int fabosd__channel_claim(struct fabosd_listener *listener)
{
    (void)listener;
    return 0;
}

void fabosd__channel_release(struct fabosd_listener *listener)
{
    (void)listener;
}
