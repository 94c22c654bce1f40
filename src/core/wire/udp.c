/* Wireup on a UDP socket in a pollset. */
#include "core/base/log.h"
#include "core/wire/records.h"
#include "core/wire/sys.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define READ_BATCH 256 /* so that a flood cannot starve the timers */

struct adapter {
    struct fabosd__udp udp;
    struct fabosd_pollset *set;
    bool registered;
};

static int send_datagram(void *arg, const struct fabosd_wire_route *route, const void *datagram,
                         size_t size)
{
    const struct adapter *adapter = arg;
    const int rc = fabosd__udp_send(&adapter->udp, route, datagram, size);
    return rc != 0 ? fabosd__log(FABOSD_LOG_DEBUG, rc, "wireup could not send a datagram") : 0;
}

static void wake_set(void *arg)
{
    const struct adapter *adapter = arg;
    (void)fabosd_pollset_wake(adapter->set);
}

static bool is_one_peer(const union fabosd__ip *ip)
{
    if (fabosd__ip_is_wildcard(ip))
        return false;
    if (ip->any.sa_family == AF_INET) {
        const uint32_t host = ntohl(ip->v4.sin_addr.s_addr);
        return ip->v4.sin_port != 0 && host >> 28 != 0xe && host != UINT32_MAX;
    }
    return ip->v6.sin6_port != 0 && !IN6_IS_ADDR_MULTICAST(&ip->v6.sin6_addr) &&
           (ip->v6.sin6_scope_id != 0 || !IN6_IS_ADDR_LINKLOCAL(&ip->v6.sin6_addr));
}

static int resolve(void *arg, struct fabosd_wire_address *peer)
{
    const union fabosd__ip *bound = &((const struct adapter *)arg)->udp.bound;
    union fabosd__ip ip;
    if (fabosd__ip_from_address(&ip, peer) < 0)
        return -EINVAL;
    /* The scope in an address that another host printed is an interface of that host. */
    if (ip.any.sa_family == AF_INET6 && bound->any.sa_family == AF_INET6 &&
        bound->v6.sin6_scope_id != 0)
        ip.v6.sin6_scope_id = bound->v6.sin6_scope_id;
    *peer = fabosd__ip_to_address(&ip);
    (void)fabosd__ip_from_address(&ip, peer); /* a mapped address has changed its family */
    if (!is_one_peer(&ip))
        return -EINVAL;
    return ip.any.sa_family == bound->any.sa_family ? 0 : -EAFNOSUPPORT;
}

static void read_datagrams(void *arg, struct fabosd_wireup *wireup)
{
    const struct adapter *adapter = arg;
    uint8_t datagram[FABOSD_WIRE_DATAGRAM_MAX + 1]; /* the last byte shows one that is too long */
    for (int i = 0; i < READ_BATCH; i++) {
        struct fabosd_wire_route route;
        const int size = fabosd__udp_receive(&adapter->udp, &route, datagram, sizeof datagram);
        /* Any other error is a report of a loss, and reading it has cleared it. */
        if (size == -EAGAIN)
            break;
        if (size >= 0)
            (void)fabosd_wireup_receive(wireup, &route, datagram, (size_t)size);
    }
}

static void close_adapter(void *arg, bool inherited)
{
    struct adapter *adapter = arg;
    if (adapter->registered && !inherited)
        (void)fabosd_pollset_del(adapter->set, adapter->udp.fd);
    (void)close(adapter->udp.fd);
    free(adapter);
}

/* The socket may have got a number that the caller has closed and has yet to delete from the set.
 * That registration is the caller's, so the socket moves on to a number that is clear. */
static int register_socket(struct adapter *adapter, struct fabosd_wireup *wireup)
{
    int rc;
    while ((rc = fabosd_pollset_add(adapter->set, adapter->udp.fd, FABOSD_IN, wireup)) == -EEXIST) {
        const int moved = fcntl(adapter->udp.fd, F_DUPFD_CLOEXEC, adapter->udp.fd + 1);
        if (moved < 0)
            return errno == EINVAL ? -EMFILE : fabosd__errno(); /* EINVAL: at the very limit */
        (void)close(adapter->udp.fd);
        adapter->udp.fd = moved;
    }
    adapter->registered = rc == 0;
    return rc;
}

int fabosd_wireup_open_udp(struct fabosd_wireup **out, struct fabosd_pollset *set,
                           const struct fabosd_wire_address *local,
                           const struct fabosd_wireup_opts *opts)
{
    static const struct fabosd_wire_address loopback = {7, {4, 0, 0, 127, 0, 0, 1}};
    static const struct fabosd__wire_adapter ops = {resolve, read_datagrams, close_adapter};
    struct adapter *adapter = malloc(sizeof *adapter);
    if (adapter == NULL)
        return -ENOMEM;
    *adapter = (struct adapter){.set = set};
    const struct fabosd_wire_transport transport = {
        .send = send_datagram, .wake = wake_set, .arg = adapter};
    struct fabosd_wireup *wireup = NULL;
    int rc = fabosd_wireup_open(&wireup, &transport, opts);
    if (rc == 0)
        rc = fabosd__udp_open(&adapter->udp, local != NULL ? local : &loopback);
    if (rc != 0) {
        fabosd_wireup_close(wireup);
        free(adapter);
        return rc;
    }

    wireup->adapter = &ops;
    wireup->address = fabosd__ip_to_address(&adapter->udp.bound);
    rc = register_socket(adapter, wireup);
    if (rc == 0)
        *out = wireup;
    else
        fabosd_wireup_close(wireup);
    return rc;
}
