/* Which interface each IPv4 address belongs to, from the kernel's routing socket. */
#include "core/base/util.h"
#include "core/wire/sys.h"
#include "linux/abi.h"

#include <net/if.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    DATAGRAM_SIZE = 8192 /* the kernel sends none larger unless a read has asked for more */
};

struct message {
    struct fabosd__nlmsghdr header;
    struct fabosd__ifaddrmsg address;
};

static size_t aligned(size_t size)
{
    return (size + 3) & ~(size_t)3;
}

static void take_address(const char *bytes, size_t size, fabosd__label_visit *visit, void *arg)
{
    struct message message;
    struct fabosd__rtattr part;
    char label[IF_NAMESIZE] = "";
    struct in_addr address = {0};
    memcpy(&message, bytes, sizeof message);
    for (size_t at = sizeof message; at + sizeof part <= size; at += aligned(part.rta_len)) {
        memcpy(&part, bytes + at, sizeof part);
        if (part.rta_len < sizeof part || part.rta_len > size - at)
            return;
        const size_t length = part.rta_len - sizeof part;
        if (part.rta_type == FABOSD__IFA_LOCAL && length == sizeof address)
            memcpy(&address, bytes + at + sizeof part, length);
        if (part.rta_type == FABOSD__IFA_LABEL)
            memcpy(label, bytes + at + sizeof part,
                   length < sizeof label ? length : sizeof label - 1);
    }
    visit(arg, label, address, message.address.ifa_index);
}

/* Returns 1 if more datagrams will follow. */
static int take_datagram(int sock, fabosd__label_visit *visit, void *arg)
{
    char bytes[DATAGRAM_SIZE];
    const ssize_t got = read(sock, bytes, sizeof bytes);
    if (got < 0)
        return errno == EINTR ? 1 : fabosd__errno();
    struct fabosd__nlmsghdr header;
    for (size_t at = 0; at + sizeof header <= (size_t)got; at += aligned(header.nlmsg_len)) {
        memcpy(&header, bytes + at, sizeof header);
        if (header.nlmsg_type == FABOSD__NLMSG_DONE)
            return 0;
        if (header.nlmsg_type != FABOSD__RTM_NEWADDR || header.nlmsg_len < sizeof(struct message) ||
            header.nlmsg_len > (size_t)got - at)
            return -EIO;
        take_address(bytes + at, header.nlmsg_len, visit, arg);
    }
    return 1;
}

int fabosd__each_address_label(fabosd__label_visit *visit, void *arg)
{
    const struct message request = {
        .header = {.nlmsg_len = sizeof request,
                   .nlmsg_type = FABOSD__RTM_GETADDR,
                   .nlmsg_flags = FABOSD__NLM_F_REQUEST | FABOSD__NLM_F_DUMP},
        .address = {.ifa_family = AF_INET}};
    const int sock = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, FABOSD__NETLINK_ROUTE);
    if (sock < 0)
        return fabosd__errno();
    int rc;
    do {
        rc = fabosd__check((int)write(sock, &request, sizeof request));
    } while (rc == -EINTR);
    while (rc > 0)
        rc = take_datagram(sock, visit, arg);
    (void)close(sock);
    return rc;
}
