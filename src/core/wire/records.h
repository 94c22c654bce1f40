/* Inside a wireup. docs/wireup.md has the protocol.
 *
 *   wire.c        the public calls: locking, and calling out
 *   wire_input.c  what each message does to a wire
 *   wire_state.c  a wire's states and timers
 *   wire_udp.c    the transport that comes with the library
 */
#ifndef FABOSD_CORE_WIRE_H
#define FABOSD_CORE_WIRE_H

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
    uint64_t peer_life;
    uint32_t sequence;               /* the last that was sent */
    uint32_t peer_sequence;          /* the newest that was heard */
    int64_t deadline;                /* when asking ends */
    int64_t pause;                   /* between tries; 0 before the first */
    int64_t peer_deadline;           /* by then the peer has stopped connecting */
    uint64_t no_room;                /* when half-open: that counter at its birth */
    struct fabosd__wire_data ours;   /* until the peer is known to have it */
    struct fabosd__wire_data theirs; /* until the user has seen it */
    void *context;
    unsigned events; /* a bit for each kind that is yet to be delivered */
    bool excused;    /* the deadline has been put off, because this process was held up */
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
    uint64_t life; /* tells it from its forerunners at the same address */
    pid_t owner;
    pthread_mutex_t mutex;

    /* Under the lock. */
    struct fabosd__wire_table table;
    struct fabosd__wire *first_with_events, *last_with_events;
    struct fabosd_wireup_stats stats;
    uint64_t draws;   /* of random numbers */
    int64_t promised; /* the deadline that a caller may be sleeping to */
    bool locked;      /* for a forked child, which cannot ask the lock */
    bool delivering;
    bool shut;
};

/* One turn under the lock. It may leave a datagram, which is sent once the lock is released. */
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

/* ---- wire_state.c; all under the lock ---- */

/* Unpredictable without the seed, and never 0. */
uint64_t fabosd__wire_random(struct fabosd_wireup *wireup);

/* Errors: -EMSGSIZE, -ENOMEM. Needs no lock. */
int fabosd__wire_copy(struct fabosd__wire_data *out, const void *bytes, size_t size);
void fabosd__wire_drop(struct fabosd__wire_data *data);

/* Returns a new half-open wire, or NULL. */
struct fabosd__wire *fabosd__wire_new(struct fabosd__wire_step *step,
                                      const struct fabosd__wire_key *key);

/* Sends a message on a wire; or answers one, with no wire, on the route by which it came. */
void fabosd__wire_send(struct fabosd__wire_step *step, struct fabosd__wire *wire,
                       enum fabosd__wire_type type);
void fabosd__wire_answer(struct fabosd__wire_step *step, const struct fabosd__wire_message *message,
                         enum fabosd__wire_type type, uint64_t nonce);

/* Moves to connecting, requested or established, with the timer and event that go with it. */
void fabosd__wire_enter(struct fabosd__wire_step *step, struct fabosd__wire *wire,
                        enum fabosd__wire_state state);

/* Starts an established wire's timeout afresh. */
void fabosd__wire_refresh(struct fabosd__wire_step *step, struct fabosd__wire *wire);

/* Sends at once what a connecting wire has to ask now, and backs off from the start. */
void fabosd__wire_ask_anew(struct fabosd__wire_step *step, struct fabosd__wire *wire);

/* Ends a wire from this side, as closed or timed out; a requested one is rejected. May free it. */
void fabosd__wire_stop(struct fabosd__wire_step *step, struct fabosd__wire *wire,
                       enum fabosd_wire_event_kind kind);

/* Ends a wire of which the peer needs to hear no more. One that has not ended before, and that the
 * user holds, reports `kind`. May free it. */
void fabosd__wire_forget(struct fabosd_wireup *wireup, struct fabosd__wire *wire,
                         enum fabosd_wire_event_kind kind);

/* Serves the earliest timer. Returns false if none is due. */
bool fabosd__wire_tick(struct fabosd__wire_step *step);

/* Takes the next event, with its data copied to `data`. Returns false if there is none. */
bool fabosd__wire_next_event(struct fabosd_wireup *wireup, struct fabosd_wire_event *out,
                             uint8_t data[FABOSD_WIRE_DATA_MAX]);

/* ---- wire_input.c; under the lock ---- */

/* Acts on a message that came by `step->route`. Errors: -ENOENT, -ENOBUFS. */
int fabosd__wire_input(struct fabosd__wire_step *step, const struct fabosd__wire_message *message);

#endif
