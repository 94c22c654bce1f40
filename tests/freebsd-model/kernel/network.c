/* getifaddrs(3): Linux's interfaces, with FreeBSD's link-level entries. */
#include "model.h"

#include <dlfcn.h>
#include <ifaddrs.h>
#include <net/if.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's name is reserved */
int getifaddrs(struct ifaddrs **out)
{
    static _Thread_local struct if_data data;
    int (*const from_linux)(struct ifaddrs **) = dlsym(RTLD_NEXT, "getifaddrs");
    MODELLED(from_linux != NULL);
    if (from_linux(out) != 0)
        return -1;
    data.ifi_baudrate = freebsd_model.baudrate;
    for (struct ifaddrs *entry = *out; entry != NULL; entry = entry->ifa_next) {
        if (entry->ifa_addr != NULL && entry->ifa_addr->sa_family == AF_PACKET) {
            entry->ifa_addr->sa_family = AF_LINK;
            entry->ifa_data = &data;
        }
    }
    return 0;
}
