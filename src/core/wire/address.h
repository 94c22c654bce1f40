/* Converting between wireup's addresses and socket addresses. */
#ifndef FABOSD_CORE_WIRE_ADDRESS_H
#define FABOSD_CORE_WIRE_ADDRESS_H

#include <fabosd.h>

#include <netinet/in.h>
#include <sys/socket.h>

union fabosd__ip {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* Returns the size of the socket address, or -EINVAL. */
int fabosd__ip_from_address(union fabosd__ip *out, const struct fabosd_wire_address *address);

/* Each endpoint has one spelling: a mapped IPv4 address becomes IPv4, and only a link-local address
 * keeps its scope. */
struct fabosd_wire_address fabosd__ip_to_address(const union fabosd__ip *ip);

bool fabosd__ip_is_wildcard(const union fabosd__ip *ip);

#endif
