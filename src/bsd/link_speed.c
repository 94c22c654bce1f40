/* A link's speed, from the statistics that come with its link-level address. */
#include "core/wire/sys.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <sys/socket.h>

int fabosd__link_speed(int64_t *out, const struct ifaddrs *link)
{
    if (link->ifa_addr == NULL || link->ifa_addr->sa_family != AF_LINK || link->ifa_data == NULL)
        return 0;
    /* macOS has 32 bits for it, and sets them all for any link that is faster. */
    const uint64_t rate = ((const struct if_data *)link->ifa_data)->ifi_baudrate;
    if (rate > 0 && rate != UINT32_MAX && rate <= INT64_MAX)
        *out = (int64_t)rate;
    return 0;
}
