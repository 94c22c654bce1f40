/* An interface's IP address, as each family of systems lays it out. */
#include "core/wire/sys.h"

#include <ifaddrs.h>
#include <string.h>

static int prefix_length(const struct sockaddr *mask, size_t offset, size_t size)
{
    if (mask == NULL)
        return (int)size * 8;
    size_t end = offset + size;
#ifdef SIN6_LEN /* The BSDs cut off a mask's trailing zeros. */
    end = mask->sa_len < end ? mask->sa_len : end;
#endif
    int bits = 0;
    for (size_t i = offset; i < end; i++)
        bits += __builtin_popcount(((const uint8_t *)mask)[i]);
    return bits;
}

bool fabosd__netif_address(struct fabosd_netif_address *out, const struct ifaddrs *source)
{
    const int family = source->ifa_addr != NULL ? source->ifa_addr->sa_family : AF_UNSPEC;
    if (family != AF_INET && family != AF_INET6)
        return false;
    const size_t offset = family == AF_INET ? offsetof(struct sockaddr_in, sin_addr)
                                            : offsetof(struct sockaddr_in6, sin6_addr);
    const size_t size = family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
    out->family = family;
    out->prefix_length = prefix_length(source->ifa_netmask, offset, size);
    memcpy(out->bytes, (const char *)source->ifa_addr + offset, size);
#ifdef __KAME__ /* Such a stack may keep the scope inside a link-local address. */
    if (family == AF_INET6 && out->bytes[0] == 0xfe && (out->bytes[1] & 0xc0) == 0x80)
        out->bytes[2] = out->bytes[3] = 0;
#endif
    return true;
}
