/* A link's speed, from its driver. /sys/class/net may show another network namespace. */
#include "core/wire/sys.h"
#include "linux/linux.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* SIOCETHTOOL, ETHTOOL_GSET and struct ethtool_cmd, which musl has no headers for. */
enum {
    ETHTOOL_REQUEST = 0x8946,
    GET_SETTINGS = 1
};

struct settings {
    uint32_t command;
    uint8_t modes[8];
    uint16_t megabits_low;
    uint8_t port[14];
    uint16_t megabits_high;
    uint8_t rest[14];
};
_Static_assert(sizeof(struct settings) == 44, "the kernel's layout");

int fabosd__link_speed(int64_t *out, const struct ifaddrs *link)
{
    struct settings settings = {.command = GET_SETTINGS};
    struct ifreq request = {0};
    request.ifr_data = (void *)&settings;
    (void)snprintf(request.ifr_name, sizeof request.ifr_name, "%s", link->ifa_name);
    const int sock = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (sock < 0)
        return fabosd__errno();
    const bool answered = ioctl(sock, ETHTOOL_REQUEST, &request) == 0;
    (void)close(sock);

    /* Drivers say "unknown" with 0, or with all ones in 16 or 32 bits. */
    const int64_t megabits = (int64_t)settings.megabits_high << 16 | settings.megabits_low;
    if (answered && megabits != 0 && megabits != UINT16_MAX && megabits != UINT32_MAX)
        *out = megabits * 1000000;
    return 0;
}
