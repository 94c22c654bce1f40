/* What only the FreeBSD layer does, against the model. */
#include "peer/common.h"

#include <freebsd_model.h>

TEST(speed_is_the_baud_rate_unless_that_is_zero)
{
    if (!(loopback()->flags & FABOSD_NETIF_RUNNING))
        test_skip("the loopback interface is down");
    CHECK_EQ(loopback()->bits_per_second, FABOSD_NETIF_SPEED_UNKNOWN);
    freebsd_model.baudrate = 400000000000;
    CHECK_EQ(loopback()->bits_per_second, 400000000000);
}
