/* Passing descriptors. */
#include "core/peer/sys.h"

#include <errno.h>

ssize_t fabosd_fds_send(int sock, const void *data, size_t size, const int *fds, int count,
                        int64_t timeout_ns)
{
    if (size == 0 || count < 0 || count > FABOSD_FDS_MAX)
        return -EINVAL;
    return fabosd__rights_send(sock, data, size, fds, count, timeout_ns);
}

ssize_t fabosd_fds_receive(int sock, void *data, size_t size, int *fds, int *count,
                           int64_t timeout_ns)
{
    return size == 0 ? -EINVAL : fabosd__rights_receive(sock, data, size, fds, count, timeout_ns);
}
