/* Socket addresses to and from bytes that mean the same on every OS. */
#include "core/wire/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

enum {
    PORT_AT = 1,
    IP_AT = 3,
    SCOPE_AT = IP_AT + 16,
    V4_SIZE = IP_AT + 4,
    V6_SIZE = SCOPE_AT + 4
};

int fabosd__ip_from_address(union fabosd__ip *out, const struct fabosd_wire_address *address)
{
    const uint8_t *bytes = address->bytes;
    memset(out, 0, sizeof *out);
    if (address->size == V4_SIZE && bytes[0] == 4) {
        out->v4.sin_family = AF_INET;
        memcpy(&out->v4.sin_port, bytes + PORT_AT, 2);
        memcpy(&out->v4.sin_addr, bytes + IP_AT, 4);
        return sizeof out->v4;
    }
    if (address->size != V6_SIZE || bytes[0] != 6)
        return -EINVAL;
    uint32_t scope;
    out->v6.sin6_family = AF_INET6;
    memcpy(&out->v6.sin6_port, bytes + PORT_AT, 2);
    memcpy(&out->v6.sin6_addr, bytes + IP_AT, 16);
    memcpy(&scope, bytes + SCOPE_AT, 4);
    out->v6.sin6_scope_id = ntohl(scope);
    return sizeof out->v6;
}

static struct fabosd_wire_address pack(uint8_t version, in_port_t port, const void *ip)
{
    struct fabosd_wire_address address = {version == 4 ? V4_SIZE : V6_SIZE, {version}};
    memcpy(address.bytes + PORT_AT, &port, 2);
    memcpy(address.bytes + IP_AT, ip, version == 4 ? 4 : 16);
    return address;
}

struct fabosd_wire_address fabosd__ip_to_address(const union fabosd__ip *ip)
{
    if (ip->any.sa_family == AF_INET)
        return pack(4, ip->v4.sin_port, &ip->v4.sin_addr);
    const struct in6_addr *host = &ip->v6.sin6_addr;
    if (IN6_IS_ADDR_V4MAPPED(host))
        return pack(4, ip->v6.sin6_port, host->s6_addr + 12);
    struct fabosd_wire_address address = pack(6, ip->v6.sin6_port, host);
    const uint32_t scope = IN6_IS_ADDR_LINKLOCAL(host) ? htonl(ip->v6.sin6_scope_id) : 0;
    memcpy(address.bytes + SCOPE_AT, &scope, 4);
    return address;
}

bool fabosd__ip_is_wildcard(const union fabosd__ip *ip)
{
    if (ip->any.sa_family == AF_INET)
        return ip->v4.sin_addr.s_addr == 0;
    return IN6_IS_ADDR_UNSPECIFIED(&ip->v6.sin6_addr);
}

int fabosd_wire_address_from_sockaddr(struct fabosd_wire_address *out,
                                      const struct sockaddr *address, size_t size)
{
    union fabosd__ip ip;
    if (size < sizeof ip.v4)
        return -EINVAL;
    memset(&ip, 0, sizeof ip);
    memcpy(&ip, address, size < sizeof ip ? size : sizeof ip);
    if (ip.any.sa_family != AF_INET && ip.any.sa_family != AF_INET6)
        return -EAFNOSUPPORT;
    if (ip.any.sa_family == AF_INET6 && size < sizeof ip.v6)
        return -EINVAL;
    *out = fabosd__ip_to_address(&ip);
    return 0;
}
