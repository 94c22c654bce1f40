/* The contract of the interface list. */
#include "peer/common.h"

#include <net/if.h>
#include <stdlib.h>
#include <string.h>

TEST(every_interface_is_listed_once_by_rising_index)
{
    struct fabosd_netif *list = NULL;
    struct if_nameindex *names = if_nameindex();
    const int count = fabosd_netif_list(&list);
    CHECK(count > 0 && names != NULL);
    for (int i = 0; i < count; i++) {
        CHECK(i == 0 || list[i - 1].index < list[i].index);
        CHECK_EQ(list[i].index, if_nametoindex(list[i].name));
        CHECK(list[i].bits_per_second == FABOSD_NETIF_SPEED_UNKNOWN ||
              (list[i].bits_per_second > 0 && layer_has("link-speed")));
    }
    for (const struct if_nameindex *name = names; name->if_index != 0; name++) {
        int matches = 0;
        for (int i = 0; i < count; i++)
            matches += list[i].index == name->if_index;
        CHECK_EQ(matches, 1);
    }
    if_freenameindex(names);
    free(list);
}

TEST(loopback_has_its_addresses_and_no_speed)
{
    const struct fabosd_netif *lo = loopback();
    if (!(lo->flags & FABOSD_NETIF_UP))
        test_skip("the loopback interface is down");
    CHECK_EQ(lo->flags, FABOSD_NETIF_UP | FABOSD_NETIF_RUNNING | FABOSD_NETIF_LOOPBACK);
    CHECK_EQ(lo->bits_per_second, FABOSD_NETIF_SPEED_UNKNOWN);
    const struct fabosd_netif_address four = {AF_INET, 8, {127, 0, 0, 1}};
    const struct fabosd_netif_address six = {AF_INET6, 128, {[15] = 1}};
    int found = 0;
    for (int i = 0; i < lo->address_count; i++) {
        found += memcmp(&lo->addresses[i], &four, sizeof four) == 0;
        if (memcmp(lo->addresses[i].bytes, six.bytes, sizeof six.bytes) == 0)
            CHECK_OK(memcmp(&lo->addresses[i], &six, sizeof six));
    }
    CHECK_EQ(found, 1);
}
