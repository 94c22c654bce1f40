/* The domain: one pollset, which all its endpoints share. */
#include "provider.h"

#include <stdlib.h>

static int domain_close(struct fid *fid)
{
    struct domain *domain = (struct domain *)fid;
    if (domain->users > 0)
        return -FI_EBUSY;
    domain->fabric->users--;
    fabosd_pollset_close(domain->pollset);
    free(domain);
    return 0;
}

REFUSE(int, no_scalable_ep, struct fid_domain *domain, struct fi_info *info, struct fid_ep **out,
       void *context)
REFUSE(int, no_cntr_open, struct fid_domain *domain, struct fi_cntr_attr *attr,
       struct fid_cntr **out, void *context)
REFUSE(int, no_poll_open, struct fid_domain *domain, struct fi_poll_attr *attr,
       struct fid_poll **out)
REFUSE(int, no_stx_ctx, struct fid_domain *domain, struct fi_tx_attr *attr, struct fid_stx **out,
       void *context)
REFUSE(int, no_srx_ctx, struct fid_domain *domain, struct fi_rx_attr *attr, struct fid_ep **out,
       void *context)
REFUSE(int, no_reg, struct fid *fid, const void *buf, size_t size, uint64_t access, uint64_t offset,
       uint64_t key, uint64_t flags, struct fid_mr **out, void *context)
REFUSE(int, no_regv, struct fid *fid, const struct iovec *iov, size_t count, uint64_t access,
       uint64_t offset, uint64_t key, uint64_t flags, struct fid_mr **out, void *context)
REFUSE(int, no_regattr, struct fid *fid, const struct fi_mr_attr *attr, uint64_t flags,
       struct fid_mr **out)

static struct fi_ops base = CLOSE_ONLY(domain_close);

static struct fi_ops_domain ops = {.size = sizeof ops,
                                   .av_open = av_open,
                                   .cq_open = cq_open,
                                   .endpoint = endpoint_open,
                                   .scalable_ep = no_scalable_ep,
                                   .cntr_open = no_cntr_open,
                                   .poll_open = no_poll_open,
                                   .stx_ctx = no_stx_ctx,
                                   .srx_ctx = no_srx_ctx};

static struct fi_ops_mr mr_ops = {
    .size = sizeof mr_ops, .reg = no_reg, .regv = no_regv, .regattr = no_regattr};

int domain_open(struct fid_fabric *fid, struct fi_info *info, struct fid_domain **out,
                void *context)
{
    if (!info_fits(info))
        return -FI_EINVAL;
    struct domain *domain = calloc(1, sizeof *domain);
    if (domain == NULL)
        return -FI_ENOMEM;
    const struct fabosd_pollset_opts opts = {.flags = FABOSD_POLLSET_SINGLE_THREADED};
    const int rc = fabosd_pollset_open(&domain->pollset, &opts);
    if (rc != 0) {
        free(domain);
        return rc;
    }
    domain->fid = (struct fid_domain){{FI_CLASS_DOMAIN, context, &base}, &ops, &mr_ops};
    domain->fabric = (struct fabric *)fid;
    domain->fabric->users++;
    *out = &domain->fid;
    return 0;
}
