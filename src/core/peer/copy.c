/* Copying from and to another process. The OS knows it only by an id that may have been reused. */
#include "core/base/message.h"
#include "core/peer/peer.h"
#include "core/peer/sys.h"

#define MAX_STEP ((size_t)1 << 30) /* a length must not look negative */

static int copy(const struct fabosd_peer *peer, void *local, uint64_t remote, size_t size,
                bool writing)
{
    const uintptr_t start = (uintptr_t)remote;
    if (start != remote || size > UINTPTR_MAX - start)
        return -EFAULT;
    for (size_t done = 0; done < size;) {
        const int rc = writing ? fabosd__peer_check(peer) : 0;
        if (rc != 0)
            return rc;
        const size_t step = size - done < MAX_STEP ? size - done : MAX_STEP;
        const struct iovec here = {(char *)local + done, step};
        const struct iovec there = {fabosd__pointer_to(start + done), step};
        const ssize_t length = fabosd__process_copy(peer->pid, (struct fabosd__pieces){&here, 1},
                                                    (struct fabosd__pieces){&there, 1}, writing);
        if (length < 0)
            return (int)length;
        done += (size_t)length;
    }
    return 0;
}

int fabosd_peer_read(const struct fabosd_peer *peer, void *local, uint64_t remote, size_t size)
{
    return fabosd__peer_confirm(peer, copy(peer, local, remote, size, false));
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
    const int rc = fabosd__peer_confirm(peer, found);
    if (rc == 0)
        return 0;
    return FABOSD__FAIL(err, rc, 0, "cannot copy from and to process %d: %s", (int)peer->pid,
                        why != NULL && rc == found ? why : fabosd__cause(rc).text);
}
