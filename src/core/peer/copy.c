/* Copying from and to another process. The OS knows it only by an id that may have been reused. */
#include "core/base/message.h"
#include "core/peer/peer.h"
#include "core/peer/sys.h"

static int copy(const struct fabosd_peer *peer, char *local, uint64_t remote, size_t size,
                bool writing)
{
    const uintptr_t start = (uintptr_t)remote;
    if (start != remote || size > UINTPTR_MAX - start)
        return -EFAULT;
    for (size_t done = 0; done < size;) {
        const int rc = writing ? fabosd__peer_check(peer) : 0;
        if (rc != 0)
            return rc;
        const ssize_t length =
            fabosd__process_copy(peer->pid, local + done, start + done, size - done, writing);
        if (length < 0)
            return (int)length;
        done += (size_t)length;
    }
    return 0;
}

/* A result says nothing about a peer that has died meanwhile: it may be a successor's. */
static int confirm(const struct fabosd_peer *peer, int result)
{
    const int rc = fabosd__peer_check(peer);
    return rc != 0 ? rc : result;
}

int fabosd_peer_read(const struct fabosd_peer *peer, void *local, uint64_t remote, size_t size)
{
    return confirm(peer, copy(peer, local, remote, size, false));
}

int fabosd_peer_write(const struct fabosd_peer *peer, const void *local, uint64_t remote,
                      size_t size)
{
    return copy(peer, fabosd__for_iovec(local), remote, size, true);
}

int fabosd_peer_probe(const struct fabosd_peer *peer, struct fabosd_error *err)
{
    const char *why = NULL;
    const int found = fabosd__process_probe(peer->pid, &why);
    const int rc = confirm(peer, found);
    if (rc == 0)
        return 0;
    return FABOSD__FAIL(err, rc, 0, "cannot copy from and to process %d: %s", (int)peer->pid,
                        why != NULL && rc == found ? why : fabosd__cause(rc).text);
}
