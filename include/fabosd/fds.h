/* Passing descriptors over a connected Unix socket. Part of <fabosd.h>. */
#ifndef FABOSD_FDS_H
#define FABOSD_FDS_H

#define FABOSD_FDS_MAX 16 /* descriptors in one message */

/* Both calls take a socket of any type, blocking or not, and a `size` of at least 1 (-EINVAL).
 * They fail with -ETIMEDOUT, also for a timeout of 0, and with the errors of sendmsg(2) or
 * recvmsg(2). */

/* Sends bytes with copies of `count` descriptors, which stay the caller's. Returns how many bytes
 * went. Only a stream takes fewer than `size`: the descriptors have then gone, so send the rest
 * without them. After a failure nothing went. Never raises SIGPIPE.
 * Errors: -EINVAL for a count below 0 or above FABOSD_FDS_MAX; -EBADF; -EAFNOSUPPORT for
 * descriptors on another kind of socket; -EPIPE if the other end is closed; -EAGAIN, at once, while
 * the user has more descriptors sent and not yet received than Linux's RLIMIT_NOFILE. */
ssize_t fabosd_fds_send(int sock, const void *data, size_t size, const int *fds /* or NULL */,
                        int count, int64_t timeout_ns);

/* Receives one message, or up to `size` bytes of a stream, and returns the number of bytes. `count`
 * goes in as the room in `fds` and comes out as the number received, which the caller closes. They
 * are above 2, and close-on-exec from birth (on macOS: a moment later).
 * Errors: -EPIPE at the end of a connection; -EMSGSIZE if a message's bytes or descriptors exceed
 * the room; -EMFILE if the process could not take them all. The last two consume the message,
 * overwrite `data`, and leave none of its descriptors open. Of a stream they consume what a success
 * would have returned, which on FreeBSD includes later bytes that came without descriptors: ask for
 * no more than the message has. */
ssize_t fabosd_fds_receive(int sock, void *data, size_t size, int *fds /* or NULL */, int *count,
                           int64_t timeout_ns);

#endif
