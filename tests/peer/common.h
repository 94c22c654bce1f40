/* What the tests of descriptor passing, peers and interfaces share. */
#ifndef TEST_PEER_COMMON_H
#define TEST_PEER_COMMON_H

#include "support/test.h"

#include <sys/socket.h>
#include <unistd.h>

/* A child that only waits, until it is killed or its parent ends. */
struct subject {
    pid_t pid;
    int line;
    struct fabosd_peer *peer;
};

/* Returns once the child has run `prepare` (or NULL). Skips where there are no peers. */
struct subject subject_start(void (*prepare)(void));

/* Skips if the child's handle has no descriptor to poll. */
static inline void skip_without_descriptor(const struct subject *subject)
{
    if (fabosd_peer_fd(subject->peer) == -ENOSYS)
        test_skip("needs pidfd_open of Linux 5.3");
}

/* Kills the child and waits until it is a zombie. */
void subject_kill(const struct subject *subject);

/* Kills and reaps the child, if that is still to do, and closes the handle. */
void subject_finish(const struct subject *subject);

/* A connected pair of Unix sockets. */
struct pair {
    int from, to;
};
struct pair pair_open(int type);

/* Sends "abc" with `count` copies of one descriptor. */
void send_copies(struct pair pair, size_t count);

/* Receives with room for `size` bytes and `room` descriptors, and closes them. Checks that nothing
 * else stays open, and that a failure changes no output. */
ssize_t receive_and_close(struct pair pair, size_t size, size_t room, int64_t timeout_ns);

/* Lowers the limit so that just `spare` more descriptors can be opened; negative restores it. */
void leave_descriptors(int spare);

/* The loopback interface of a new list, which lasts until the next call. */
const struct fabosd_netif *loopback(void);

#endif
