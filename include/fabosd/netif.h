/* Network interfaces. Part of <fabosd.h>. */
#ifndef FABOSD_NETIF_H
#define FABOSD_NETIF_H

#define FABOSD_NETIF_UP       0x1U /* switched on */
#define FABOSD_NETIF_RUNNING  0x2U /* and the driver reports it ready for traffic */
#define FABOSD_NETIF_LOOPBACK 0x4U

#define FABOSD_SPEED_UNKNOWN ((int64_t)-1)

struct fabosd_netif_address {
    int family;        /* AF_INET or AF_INET6 */
    int prefix_length; /* bits of the netmask */
    uint8_t bytes[16]; /* in network order; IPv4 has the first 4 */
};

struct fabosd_netif {
    char name[16];
    unsigned index; /* also the scope of its link-local addresses */
    uint32_t flags;
    int64_t bits_per_second; /* or FABOSD_SPEED_UNKNOWN, as always on the generic layer */
    const struct fabosd_netif_address *addresses;
    size_t address_count;
};

/* Describes the interfaces of the caller's network namespace by rising index, also those that are
 * down or have no address. Returns their number. One free() of the new array frees the addresses
 * too. Errors: -ENOMEM, -EMFILE, and the others of getifaddrs(3). */
int fabosd_netif_list(struct fabosd_netif **out);

#endif
