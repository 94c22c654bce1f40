/* The descriptor table of libfabric's poll(2) set. Only this object needs ofi_pollfds_grow(). */
#include <fabosd-ofi.h>

struct ofi_pollfds_ctx *ofi_pollfds_get_ctx(struct ofi_pollfds *pfds, int fd)
{
    if (fd < 0 || fd >= pfds->size)
        return NULL;
    const int index = pfds->ctx[fd].index;
    return index >= 0 && index < pfds->nfds && pfds->fds[index].fd == fd ? &pfds->ctx[fd] : NULL;
}

struct ofi_pollfds_ctx *ofi_pollfds_alloc_ctx(struct ofi_pollfds *pfds, int fd)
{
    /* `fd` indexes one array and `nfds` the other. */
    const int highest = fd > pfds->nfds ? fd : pfds->nfds;
    if (fd < 0 || (highest >= pfds->size && ofi_pollfds_grow(pfds, highest) != 0))
        return NULL;
    pfds->ctx[fd].index = pfds->nfds++;
    return &pfds->ctx[fd];
}
