/* POSIX has no way to ask for a link's speed. */
#include "core/wire/sys.h"

/* NOLINTNEXTLINE(readability-non-const-parameter): the seam's signature */
int fabosd__link_speed(int64_t *out, const struct ifaddrs *link)
{
    (void)out;
    (void)link;
    return 0;
}
