/* What the files of the peer module share. */
#ifndef FABOSD_CORE_PEER_H
#define FABOSD_CORE_PEER_H

#include "core/base/util.h"

struct fabosd_peer {
    pid_t pid;
    pid_t opener;
    int fd;
    bool held; /* `fd` is from fabosd__process_hold(), and not from fabosd__process_watch() */
};

/* Returns 0 if the process lives, which proves that the id has been its own so far; else -ESRCH. */
int fabosd__peer_check(const struct fabosd_peer *peer);

/* A result says nothing about a peer that has died meanwhile: it may be a successor's. */
static inline int fabosd__peer_confirm(const struct fabosd_peer *peer, int result)
{
    const int rc = fabosd__peer_check(peer);
    return rc != 0 ? rc : result;
}

#endif
