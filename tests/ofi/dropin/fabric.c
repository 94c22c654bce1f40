#include "ofi/dropin/fabric.h"

#include <net/if.h>
#include <rdma/fi_cm.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

static void enter_loopback_namespace(void)
{
    if (unshare(CLONE_NEWNET) != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0)
        test_skip("needs a network namespace");
    struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    const int fd = socket(AF_INET, SOCK_DGRAM, 0);
    if (ioctl(fd, SIOCSIFFLAGS, &request) != 0)
        test_skip("needs the right to bring loopback up in a network namespace");
    CHECK_OK(close(fd));
}

struct fabric fabric_open(const char *provider, enum fi_progress progress)
{
    enter_loopback_namespace();
    (void)alarm(60);
    CHECK_OK(setenv("FI_PROVIDER", "tcp,ofi_rxm,sockets", 1));

    struct fi_info *hints = fi_allocinfo();
    CHECK(hints != NULL);
    hints->caps = FI_MSG;
    hints->addr_format = FI_SOCKADDR_IN;
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->data_progress = progress;
    hints->fabric_attr->prov_name = strdup(provider);

    struct fabric fabric = {0};
    CHECK_OK(fi_getinfo(FI_VERSION(1, 17), "127.0.0.1", NULL, FI_SOURCE, hints, &fabric.info));
    fi_freeinfo(hints);
    CHECK_STR(fabric.info->fabric_attr->prov_name, provider);
    CHECK_OK(fi_fabric(fabric.info->fabric_attr, &fabric.fabric, NULL));
    CHECK_OK(fi_domain(fabric.fabric, fabric.info, &fabric.domain, NULL));
    return fabric;
}

void fabric_close(struct fabric *fabric)
{
    CHECK_OK(fi_close(&fabric->domain->fid));
    CHECK_OK(fi_close(&fabric->fabric->fid));
    fi_freeinfo(fabric->info);
}

struct endpoint endpoint_open(const struct fabric *fabric)
{
    struct fi_av_attr av = {.type = FI_AV_TABLE};
    struct fi_cq_attr cq = {.format = FI_CQ_FORMAT_MSG};
    struct endpoint endpoint = {0};
    CHECK_OK(fi_av_open(fabric->domain, &av, &endpoint.av, NULL));
    CHECK_OK(fi_cq_open(fabric->domain, &cq, &endpoint.cq, NULL));
    CHECK_OK(fi_endpoint(fabric->domain, fabric->info, &endpoint.ep, NULL));
    CHECK_OK(fi_ep_bind(endpoint.ep, &endpoint.av->fid, 0));
    CHECK_OK(fi_ep_bind(endpoint.ep, &endpoint.cq->fid, FI_TRANSMIT | FI_RECV));
    CHECK_OK(fi_enable(endpoint.ep));
    return endpoint;
}

void endpoint_close(struct endpoint *endpoint)
{
    CHECK_OK(fi_close(&endpoint->ep->fid));
    CHECK_OK(fi_close(&endpoint->cq->fid));
    CHECK_OK(fi_close(&endpoint->av->fid));
}

fi_addr_t endpoint_introduce(const struct endpoint *from, const struct endpoint *to)
{
    char name[FI_NAME_MAX];
    size_t size = sizeof name;
    fi_addr_t address = FI_ADDR_NOTAVAIL;
    CHECK_OK(fi_getname(&to->ep->fid, name, &size));
    CHECK_EQ(fi_av_insert(from->av, name, 1, &address, 0, NULL), 1);
    return address;
}
