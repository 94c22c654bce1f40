/* A UDP socket that answers from the address at which it was asked. */
#define __APPLE_USE_RFC_3542 /* NOLINT(bugprone-reserved-identifier,cert-dcl*): IPV6_PKTINFO */

#include "core/base/sys.h"
#include "core/base/util.h"
#include "core/wire/sys.h"

#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#define RECEIVE_BUFFER_MAX (4 << 20)
#define RECEIVE_BUFFER_MIN (256 << 10)

/* How IPv4 names a datagram's local address, and where that stands in the control message. */
#ifdef IP_SENDSRCADDR
typedef struct in_addr v4_info;
enum {
    V4_OPTION = IP_RECVDSTADDR,
    V4_MESSAGE = IP_SENDSRCADDR, /* the same number */
    V4_SOURCE_AT = 0,
    V4_DESTINATION_AT = 0
};
#else
typedef struct in_pktinfo v4_info;
enum {
    V4_OPTION = IP_PKTINFO,
    V4_MESSAGE = IP_PKTINFO,
    V4_SOURCE_AT = offsetof(v4_info, ipi_spec_dst),
    V4_DESTINATION_AT = offsetof(v4_info, ipi_addr)
};
#endif

/* Room for the one control message that is asked for. */
union control {
    max_align_t alignment;
    struct cmsghdr header;
    uint8_t bytes[64];
};

static int set_option(int fd, int level, int name, int value)
{
    return fabosd__check(setsockopt(fd, level, name, &value, sizeof value));
}

static int configure(int fd, const union fabosd__ip *ip)
{
    /* Fewer overruns in a burst. Linux trims the size to its limit, and the BSDs refuse it. */
    int size = RECEIVE_BUFFER_MAX;
    while (size >= RECEIVE_BUFFER_MIN && set_option(fd, SOL_SOCKET, SO_RCVBUF, size) != 0)
        size /= 2;
    const bool wildcard = fabosd__ip_is_wildcard(ip);
    if (ip->any.sa_family == AF_INET)
        return wildcard ? set_option(fd, IPPROTO_IP, V4_OPTION, 1) : 0;
    const int rc = set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 1);
    return rc == 0 && wildcard ? set_option(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1) : rc;
}

int fabosd__udp_open(struct fabosd__udp *out, const struct fabosd_wire_address *local)
{
    struct fabosd__udp udp;
    int rc = fabosd__ip_from_address(&udp.bound, local);
    if (rc < 0)
        return rc;
    socklen_t size = (socklen_t)rc;
    udp.fd = fabosd__socket_open(udp.bound.any.sa_family, SOCK_DGRAM);
    if (udp.fd < 0)
        return udp.fd;
    rc = configure(udp.fd, &udp.bound);
    if (rc == 0)
        rc = fabosd__check(bind(udp.fd, &udp.bound.any, size));
    if (rc == 0)
        rc = fabosd__check(getsockname(udp.fd, &udp.bound.any, &size));
    if (rc == 0)
        *out = udp;
    else
        (void)close(udp.fd);
    return rc;
}

static void set_source(struct msghdr *message, union control *control, const union fabosd__ip *ip)
{
    memset(control, 0, sizeof *control);
    struct cmsghdr *header = &control->header;
    message->msg_control = control;
    if (ip->any.sa_family == AF_INET) {
        header->cmsg_level = IPPROTO_IP;
        header->cmsg_type = V4_MESSAGE;
        header->cmsg_len = CMSG_LEN(sizeof(v4_info));
        message->msg_controllen = CMSG_SPACE(sizeof(v4_info));
        memcpy(control->bytes + CMSG_LEN(0) + V4_SOURCE_AT, &ip->v4.sin_addr, 4);
    } else {
        const struct in6_pktinfo info = {ip->v6.sin6_addr, ip->v6.sin6_scope_id};
        header->cmsg_level = IPPROTO_IPV6;
        header->cmsg_type = IPV6_PKTINFO;
        header->cmsg_len = CMSG_LEN(sizeof info);
        message->msg_controllen = CMSG_SPACE(sizeof info);
        memcpy(control->bytes + CMSG_LEN(0), &info, sizeof info);
    }
}

int fabosd__udp_send(const struct fabosd__udp *udp, const struct fabosd_wire_route *route,
                     const void *datagram, size_t size)
{
    union fabosd__ip peer;
    union fabosd__ip source;
    union control control;
    const int peer_size = fabosd__ip_from_address(&peer, &route->peer);
    if (peer_size < 0)
        return peer_size;
    struct iovec part = {fabosd__for_iovec(datagram), size};
    struct msghdr message = {
        .msg_name = &peer, .msg_namelen = (socklen_t)peer_size, .msg_iov = &part, .msg_iovlen = 1};
    if (fabosd__ip_from_address(&source, &route->local) > 0)
        set_source(&message, &control, &source);
    return sendmsg(udp->fd, &message, 0) < 0 ? fabosd__errno() : 0;
}

static struct fabosd_wire_address destination_of(const struct fabosd__udp *udp,
                                                 const union control *control)
{
    const struct cmsghdr *header = &control->header;
    const uint8_t *data = control->bytes + CMSG_LEN(0);
    union fabosd__ip ip = udp->bound;
    if (header->cmsg_level == IPPROTO_IP && header->cmsg_type == V4_MESSAGE) {
        memcpy(&ip.v4.sin_addr, data + V4_DESTINATION_AT, 4);
    } else if (header->cmsg_level == IPPROTO_IPV6 && header->cmsg_type == IPV6_PKTINFO) {
        struct in6_pktinfo info;
        memcpy(&info, data, sizeof info);
        ip.v6.sin6_addr = info.ipi6_addr;
        ip.v6.sin6_scope_id = (uint32_t)info.ipi6_ifindex;
    } else {
        return (struct fabosd_wire_address){0};
    }
    return fabosd__ip_to_address(&ip);
}

int fabosd__udp_receive(const struct fabosd__udp *udp, struct fabosd_wire_route *route, void *buf,
                        size_t size)
{
    union fabosd__ip peer = {.v6 = {0}};
    union control control = {.bytes = {0}};
    struct iovec part = {buf, size};
    struct msghdr message = {.msg_name = &peer,
                             .msg_namelen = sizeof peer,
                             .msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    const ssize_t length = recvmsg(udp->fd, &message, 0);
    if (length < 0)
        return fabosd__errno();
    *route =
        (struct fabosd_wire_route){fabosd__ip_to_address(&peer), destination_of(udp, &control)};
    return (int)length;
}
