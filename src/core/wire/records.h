/* The records of a wireup and its wires, which all files of this folder share. docs/wireup.md has
 * the protocol. */
#ifndef FABOSD_CORE_WIRE_RECORDS_H
#define FABOSD_CORE_WIRE_RECORDS_H

#include "core/wire/format.h"
#include "core/wire/table.h"

#define FABOSD__WIRE_TIMEOUT_MAX FABOSD_MSEC(3600 * 1000)

enum fabosd__wire_state {
    FABOSD__HALF_OPEN,  /* a HELLO was challenged; the user knows nothing of it */
    FABOSD__CONNECTING, /* sends HELLO, or REQUEST once it has the peer's nonce */
    FABOSD__REQUESTED,  /* waits for the accept callback */
    FABOSD__ESTABLISHED,
    FABOSD__CLOSING,  /* has ended, and is kept to say so to the peer */
    FABOSD__FORGOTTEN /* out of the table, and kept only for its events */
};

struct fabosd__wire_data {
    uint8_t *bytes;
    size_t size;
};

struct fabosd__wire {
    struct fabosd__wire_entry entry; /* first, so that the table returns wires */
    struct fabosd_wire_address local;
    enum fabosd__wire_state state;
    enum fabosd__wire_reason reason; /* when closing */
    uint64_t nonce;
    uint64_t peer_nonce; /* 0 until it is known */
    uint64_t peer_incarnation;
    uint32_t sequence;               /* the last that was sent */
    uint32_t peer_sequence;          /* the newest that was heard */
    int64_t deadline;                /* when it stops retrying and times out */
    int64_t pause;                   /* between tries; 0 before the first */
    int64_t peer_deadline;           /* by then the peer has stopped connecting */
    uint64_t no_room;                /* `stats.no_room` at the time when the wire was made */
    struct fabosd__wire_data ours;   /* our fabric address, until the peer surely has it */
    struct fabosd__wire_data theirs; /* the peer's, until the user has seen it */
    void *context;
    unsigned events;        /* a bit for each kind that is yet to be delivered */
    bool deadline_extended; /* because this process itself was held up */
    struct fabosd__wire *next_with_events;
};

/* What a transport of the library's own adds to the public one. Each gets the transport's `arg`,
 * and runs without the lock. */
struct fabosd__wire_adapter {
    /* Refuses an address, or rewrites it as datagrams from there will show it. */
    int (*resolve)(void *arg, struct fabosd_wire_address *peer);
    /* Passes a batch of datagrams to fabosd_wireup_receive(). */
    void (*read)(void *arg, struct fabosd_wireup *wireup);
    void (*close)(void *arg, bool inherited);
};

struct fabosd_wireup {
    /* Fixed once it is open. */
    struct fabosd_wireup_opts opts;
    struct fabosd_wire_transport transport;
    const struct fabosd__wire_adapter *adapter; /* or NULL */
    struct fabosd_wire_address address;
    uint64_t incarnation; /* random; tells it from earlier wireups at the same address */
    pid_t owner;
    pthread_mutex_t mutex;

    /* Under the lock. */
    struct fabosd__wire_table table;
    struct fabosd__wire *first_with_events, *last_with_events;
    struct fabosd_wireup_stats stats;
    uint64_t draws;      /* how many random numbers have been made */
    int64_t sleeper_due; /* the deadline that a caller may be sleeping to */
    bool locked;         /* tells a forked child that the lock was held at the fork */
    bool delivering;
    bool shut; /* it is being closed, and takes no new wires */
};

/* The work done between taking the lock and releasing it. It may leave a datagram behind, which is
 * sent once the lock is released. */
struct fabosd__wire_step {
    struct fabosd_wireup *wireup;
    int64_t now;
    struct fabosd_wire_route route;
    size_t size; /* 0: nothing to send */
    uint8_t datagram[FABOSD_WIRE_DATAGRAM_MAX];
};

static inline void fabosd__wire_assert_locked(const struct fabosd_wireup *wireup)
{
    if (wireup->opts.lock.assert_locked != NULL)
        wireup->opts.lock.assert_locked(wireup->opts.lock.arg);
}

#endif
