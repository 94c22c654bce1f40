/* The seam of wireup and network interfaces, under the rules of core/base/sys.h. */
#ifndef FABOSD_CORE_WIRE_SYS_H
#define FABOSD_CORE_WIRE_SYS_H

#include "core/wire/address.h"

struct ifaddrs;

/* ---- Feature "link-speed" ---- */

/* Finds the bits per second of the interface whose first entry in getifaddrs(3) is `link`. If the
 * speed is unknown, it returns 0 and leaves `out` alone. */
int fabosd__link_speed(int64_t *out, const struct ifaddrs *link);

/* ---- Feature "address-labels" ---- */

/* An IPv4 address may have any label, which getifaddrs(3) gives in place of its interface's name.
 * This calls `visit` for each such address, in the same order, with the index of its interface. */
typedef void fabosd__label_visit(void *arg, const char *label, struct in_addr address,
                                 unsigned index);
int fabosd__each_address_label(fabosd__label_visit *visit, void *arg);

/* ---- The same on every layer ---- */

/* Copies the IP address out of an entry of getifaddrs(3). Returns false if the entry has none. */
bool fabosd__netif_address(struct fabosd_netif_address *out, const struct ifaddrs *source);

struct fabosd__udp {
    int fd;
    union fabosd__ip bound;
};

/* Opens a non-blocking socket that is bound to `local`. */
int fabosd__udp_open(struct fabosd__udp *out, const struct fabosd_wire_address *local);

/* On a socket that is bound to a wildcard, `route->local` is the source address to send from, or
 * the address at which a datagram arrived. Receiving returns the datagram's size, cut to `size`. */
int fabosd__udp_send(const struct fabosd__udp *udp, const struct fabosd_wire_route *route,
                     const void *datagram, size_t size);
int fabosd__udp_receive(const struct fabosd__udp *udp, struct fabosd_wire_route *route, void *buf,
                        size_t size);

#endif
