/* libfabric's objects, through its public API and on loopback. */
#ifndef TEST_OFI_FABRIC_H
#define TEST_OFI_FABRIC_H

#include "support/test.h"

#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>

struct fabric {
    struct fi_info *info;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
};

struct endpoint {
    struct fid_av *av;
    struct fid_cq *cq;
    struct fid_ep *ep;
};

/* Once in a test: moves it to a network namespace with only loopback (or skips), gives it a minute
 * to live, and opens a provider for reliable datagrams. */
struct fabric fabric_open(const char *provider, enum fi_progress progress);
void fabric_close(struct fabric *fabric);

struct endpoint endpoint_open(const struct fabric *fabric);
void endpoint_close(struct endpoint *endpoint);

/* Makes `to` known to `from`, and returns its address there. */
fi_addr_t endpoint_introduce(const struct endpoint *from, const struct endpoint *to);

#endif
