/* A link's speed, from its driver. /sys/class/net may show another network namespace. */
#include "core/wire/sys.h"
#include "linux/abi.h"
#include "linux/linux.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

int fabosd__link_speed(int64_t *out, const struct ifaddrs *link)
{
    struct fabosd__ethtool_cmd settings = {.cmd = FABOSD__ETHTOOL_GSET};
    struct ifreq request = {0};
    request.ifr_data = (void *)&settings;
    (void)snprintf(request.ifr_name, sizeof request.ifr_name, "%s", link->ifa_name);
    const int sock = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (sock < 0)
        return fabosd__errno();
    const bool answered = ioctl(sock, FABOSD__SIOCETHTOOL, &request) == 0;
    (void)close(sock);

    /* Drivers say "unknown" with 0, or with all ones in 16 or 32 bits. */
    const int64_t megabits = (int64_t)settings.speed_hi << 16 | settings.speed;
    if (answered && megabits != 0 && megabits != UINT16_MAX && megabits != UINT32_MAX)
        *out = megabits * 1000000;
    return 0;
}
