/* The seam for UDP sockets, in terms of wireup's addresses and under the rules of sys.h. The OS
 * also supplies fabosd_wire_address_from_sockaddr(). */
#ifndef FABOSD_UDP_SYS_H
#define FABOSD_UDP_SYS_H

#include "core/sys.h"
#include "core/base/util.h"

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

struct fabosd__udp {
    int fd;
    union fabosd__ip bound;
};

/* No call on the socket blocks. */
int fabosd__udp_open(struct fabosd__udp *out, const struct fabosd_wire_address *local);

/* On a wildcard socket, `route->local` is the source of a datagram sent and the destination of one
 * received. Receiving returns the datagram's size, cut to `size`. */
int fabosd__udp_send(const struct fabosd__udp *udp, const struct fabosd_wire_route *route,
                     const void *datagram, size_t size);
int fabosd__udp_receive(const struct fabosd__udp *udp, struct fabosd_wire_route *route, void *buf,
                        size_t size);

#endif
