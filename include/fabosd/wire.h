/* Wireup: meeting peers, swapping fabric addresses and noticing death. Part of <fabosd.h>. */
#ifndef FABOSD_WIRE_H
#define FABOSD_WIRE_H

/* A wireup keeps wires to other wireups, over one UDP socket or a transport of the caller's. There
 * is one wire at a time for each peer address and tag, whichever side asks for it. It does not
 * authenticate or encrypt. No call blocks. In a forked child the only valid call is close.
 *
 * A wire's handle is a number other than 0. Once the wire has ended, it is -ENOENT to every call.
 */
struct fabosd_wireup;

#define FABOSD_WIRE_DATA_MAX     1024 /* bytes of a fabric address */
#define FABOSD_WIRE_DATAGRAM_MAX 1232 /* bytes of the longest message, in any format version */

/* Where a wireup is reached. For UDP: 4 or 6, the port, the IP address, and for IPv6 a scope id of
 * 4 bytes; all big-endian. */
struct fabosd_wire_address {
    uint8_t size;
    uint8_t bytes[31];
};

struct sockaddr;

/* Converts an IPv4 or IPv6 socket address.
 * Errors: -EAFNOSUPPORT; -EINVAL if `size` is too small for the family. */
int fabosd_wire_address_from_sockaddr(struct fabosd_wire_address *out,
                                      const struct sockaddr *address, size_t size);

/* A wire reports ESTABLISHED at most once, and then ends with exactly one of the kinds below it. */
enum fabosd_wire_event_kind {
    FABOSD_WIRE_REQUESTED, /* only for `on_request` */
    FABOSD_WIRE_ESTABLISHED,
    FABOSD_WIRE_CLOSED, /* by either side */
    FABOSD_WIRE_REJECTED,
    FABOSD_WIRE_TIMED_OUT, /* on either side */
    FABOSD_WIRE_PEER_RESTARTED
};

/* "established", "timed out" and so on; "unknown" for any other number. */
const char *fabosd_wire_event_name(enum fabosd_wire_event_kind kind);

struct fabosd_wire_event {
    enum fabosd_wire_event_kind kind;
    struct fabosd_wireup *wireup;
    uint64_t wire;
    void *context;
    struct fabosd_wire_address peer;
    uint64_t tag;
    const void *data; /* REQUESTED, ESTABLISHED: the peer's fabric address, valid in the callback */
    size_t size;
};

/* Callbacks run inside progress and the wireup's close, without the lock, one at a time, and for
 * each peer and tag in the order in which things happened. They may make any call but that close.
 */
typedef void fabosd_wire_callback(void *arg, const struct fabosd_wire_event *event);

struct fabosd_wireup_opts {
    fabosd_wire_callback *on_event; /* or NULL */
    /* The accept callback. It calls fabosd_wire_accept(), or rejects by returning without that.
     * NULL rejects everyone. */
    fabosd_wire_callback *on_request;
    void *arg;
    /* How long a connect may take and a peer may be silent: 10 ms to 1 hour, by default 4 s. Peers
     * need not agree on it. */
    int64_t timeout_ns;
    uint32_t half_open_max;  /* requests whose senders have yet to answer; by default 1,024 */
    struct fabosd_lock lock; /* all zero: a mutex of the wireup's own */
};

/* Opens a wireup on a UDP socket of one family. A NULL `local` is 127.0.0.1, and port 0 picks a
 * free one. The socket joins `set`, which must outlive the wireup, with the wireup as its context;
 * the set is woken when the next deadline comes forward.
 * Errors: -EINVAL for half a lock bundle, a timeout out of range or a malformed address;
 * -EADDRINUSE, -EADDRNOTAVAIL, -EACCES, -EAFNOSUPPORT; -ENOMEM, -EMFILE, -ENFILE; those of
 * fabosd_pollset_add() and getentropy(3). */
int fabosd_wireup_open_udp(struct fabosd_wireup **out, struct fabosd_pollset *set,
                           const struct fabosd_wire_address *local /* or NULL */,
                           const struct fabosd_wireup_opts *opts);

/* Closes every wire, tells each peer once, and delivers the last events. In a forked child it only
 * frees: nothing is sent and no callback runs. If another thread was in a call at the fork, the
 * child may keep the wires' memory. */
void fabosd_wireup_close(struct fabosd_wireup *wireup);

/* The address that the socket is bound to; empty for a transport of the caller's. */
struct fabosd_wire_address fabosd_wireup_address(const struct fabosd_wireup *wireup);

/* Reads a batch of datagrams, serves a batch of timers, and delivers the events, unless a call
 * under way is doing that and so takes them over. Returns the number of callbacks that it ran. Call
 * it when the socket is readable and at the next deadline: a wireup answers its peers only here. */
int fabosd_wireup_progress(struct fabosd_wireup *wireup);

/* The time left until progress is due, as a timeout for a wait: 0 or more, or FABOSD_FOREVER. */
int64_t fabosd_wireup_next_deadline(struct fabosd_wireup *wireup);

/* What one side brings to a wire. */
struct fabosd_wire_opts {
    const void *data; /* this side's fabric address, which is copied */
    size_t size;
    void *context; /* for the wire's events */
};

/* Starts a wire, and returns 0. `tag` is any number; it tells wires between the same two wireups
 * apart. If the peer connects at the same time, each side's handle is its end of the one wire, and
 * neither is asked to accept. If this side has connected or accepted already, it stores that wire's
 * handle, ignores `opts` and returns 1. A wireup bound to a link-local address reaches link-local
 * peers on its own link, whatever their scope id.
 * Errors: -EINVAL for an address that is malformed or names no single peer; -EAFNOSUPPORT for the
 * other IP family; -EMSGSIZE; -ENOMEM; -ESHUTDOWN during the wireup's close. */
int fabosd_wire_connect(uint64_t *wire, struct fabosd_wireup *wireup,
                        const struct fabosd_wire_address *peer, uint64_t tag,
                        const struct fabosd_wire_opts *opts);

/* Accepts the wire that `on_request` is being asked about. A wire that is not accepted has no
 * events on this side. Errors: -ENOENT if the peer has given up meanwhile; -EALREADY if this side
 * has connected or accepted; -EMSGSIZE past FABOSD_WIRE_DATA_MAX; -ENOMEM. */
int fabosd_wire_accept(struct fabosd_wireup *wireup, uint64_t wire,
                       const struct fabosd_wire_opts *opts);

/* Ends a wire in any state. Progress delivers its last event, and tells the peer until that answers
 * or the timeout passes. Errors: -ENOENT only. */
int fabosd_wire_close(struct fabosd_wireup *wireup, uint64_t wire);

struct fabosd_wireup_stats {
    uint32_t wires;     /* now: connecting, requested or established */
    uint32_t half_open; /* now */
    uint32_t closing;   /* now: ended, and the peer may not know it yet */
    uint64_t sent;      /* datagrams, with those that failed */
    uint64_t send_failures;
    uint64_t received; /* datagrams, with those dropped as: */
    uint64_t malformed;
    uint64_t unknown_version;
    uint64_t unsolicited; /* for no wire, or stale */
    uint64_t no_room;     /* past the half-open cap, or out of memory */
};

/* Takes the counters, all at one moment. */
void fabosd_wireup_stats(struct fabosd_wireup_stats *out, struct fabosd_wireup *wireup);

/* ---- The state machine alone, for another transport or a simulation ---- */

struct fabosd_wire_route {
    struct fabosd_wire_address peer;  /* peers are the same if these bytes are */
    struct fabosd_wire_address local; /* where a datagram arrived, so its answer leaves; or empty */
};

/* These run without the lock, inside any call, and so perhaps on several threads at once. */
struct fabosd_wire_transport {
    /* Must not block. Returns 0 or -errno; a failure counts as loss. */
    int (*send)(void *arg, const struct fabosd_wire_route *route, const void *datagram,
                size_t size);
    void (*wake)(void *arg);     /* or NULL; the deadline last asked for has come forward */
    int64_t (*clock)(void *arg); /* or NULL for fabosd_clock_ns() */
    void *arg;
    uint64_t seed[2]; /* all zero: from the OS. No two wireups may share one, also not in turn. */
};

/* Opens a wireup that does no I/O of its own: give it datagrams with fabosd_wireup_receive().
 * Errors: -EINVAL for options as above or no `send`; -ENOMEM; those of getentropy(3). */
int fabosd_wireup_open(struct fabosd_wireup **out, const struct fabosd_wire_transport *transport,
                       const struct fabosd_wireup_opts *opts);

/* Takes any bytes as one datagram, and sends at most one. Events wait for progress.
 * Errors: -EINVAL for a malformed route; and for a datagram that it counted and dropped, -EBADMSG,
 * -EPROTONOSUPPORT, -ENOENT or -ENOBUFS, in the order of the counters. */
int fabosd_wireup_receive(struct fabosd_wireup *wireup, const struct fabosd_wire_route *route,
                          const void *datagram, size_t size);

#endif
