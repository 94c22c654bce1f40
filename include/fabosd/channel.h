/* Reaching an unrelated process by name. Part of <fabosd.h>. */
#ifndef FABOSD_CHANNEL_H
#define FABOSD_CHANNEL_H

/* A channel joins two processes of one user on one machine. It does what shared memory cannot: it
 * hands a segment over, wakes the other end, and tells when that end has gone, however it went (a
 * forked child keeps an end open until it closes it, execs or exits). Add the descriptors to a
 * pollset; the handles keep and close them. No call blocks or raises SIGPIPE. */
struct fabosd_channel;

/* A listener holds a name for as long as it lives. Each user has names of their own. On the Linux
 * layer they belong to the network namespace and leave nothing behind. Elsewhere each is two files,
 * /tmp/fabosd-UID-NAME.*, which outlast a crash until the name is taken again. */
struct fabosd_listener;

#define FABOSD_CHANNEL_NAME_MAX 31 /* bytes */

/* With a NULL name it picks one that is free.
 * Errors: -EADDRINUSE; -EINVAL for an empty name or one with a "/"; -ENAMETOOLONG; -ENOMEM,
 * -EMFILE, -ENFILE. */
int fabosd_listener_open(struct fabosd_listener **out, const char *name /* or NULL */);
void fabosd_listener_close(struct fabosd_listener *listener);

/* The name to connect to, valid for the listener's life. */
const char *fabosd_listener_name(const struct fabosd_listener *listener);

/* Readable while a channel waits to be accepted. */
int fabosd_listener_fd(const struct fabosd_listener *listener);

/* The channel can be used at once, before the listener has accepted it.
 * Errors: -ECONNREFUSED if nobody listens; -EAGAIN if too many wait to be accepted (the BSDs and
 * macOS refuse then); -EACCES if another user has seized the name; the others as for a listener. */
int fabosd_channel_connect(struct fabosd_channel **out, const char *name);

/* Turns other users away. Errors: -EAGAIN if nobody waits; -ENOMEM, -EMFILE, -ENFILE. */
int fabosd_channel_accept(struct fabosd_channel **out, struct fabosd_listener *listener);

void fabosd_channel_close(struct fabosd_channel *channel);

/* Readable while a segment or a signal waits, and for good once the other end has gone. */
int fabosd_channel_fd(const struct fabosd_channel *channel);

/* Opens the process that made the other end.
 * Errors: those of fabosd_peer_open(); -ESRCH also if that end has gone or its process cannot be
 * seen from here; -ENOSYS everywhere but on Linux and OpenBSD. */
int fabosd_channel_peer(struct fabosd_peer **out, const struct fabosd_channel *channel);

/* Hands over a segment, which stays the caller's too. Make it with FABOSD_SHM_KEEP if it must
 * arrive even after its owner has gone. Errors: -ECONNRESET if the other end has gone; -EAGAIN. */
int fabosd_channel_send_shm(struct fabosd_channel *channel, const struct fabosd_shm *shm);

/* Attaches the segment that was sent. Segments and signals arrive in order: if a signal comes
 * first, this uses it up and gives -EBADMSG.
 * Errors: -EAGAIN if none has come yet; -ECONNRESET if none will; -EMFILE and those of
 * fabosd_shm_attach_fd(), after which the segment is lost. */
int fabosd_channel_receive_shm(struct fabosd_shm **out, struct fabosd_channel *channel,
                               const struct fabosd_shm_opts *opts);

/* Makes the other end's descriptor readable until it drains. Signals merge. Errors: -ECONNRESET. */
int fabosd_channel_signal(struct fabosd_channel *channel);

/* Returns 1 if there had been a signal, else 0. Drain only while no segment is due: one that waits,
 * even behind a signal, is lost. Errors: -EBADMSG then; -ECONNRESET once the other end has gone. */
int fabosd_channel_drain(struct fabosd_channel *channel);

#endif
