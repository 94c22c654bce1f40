/* A link's speed, from the statistics that come with its link-level address. */
#include "core/wire/sys.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <sys/socket.h>

int fabosd__link_speed(int64_t *out, const struct ifaddrs *link)
{
    if (link->ifa_addr == NULL || link->ifa_addr->sa_family != AF_LINK || link->ifa_data == NULL)
        return 0;
    const struct if_data *data = link->ifa_data;
    if (data->ifi_baudrate > 0 && data->ifi_baudrate <= INT64_MAX)
        *out = (int64_t)data->ifi_baudrate;
    return 0;
}
