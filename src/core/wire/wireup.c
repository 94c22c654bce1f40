/* Wireup's public calls. They take the lock, and call out only once they have released it. */
#include "core/base/clock.h"
#include "core/base/sys.h"
#include "core/wire/input.h"
#include "core/wire/state.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT   FABOSD_MSEC(4000)
#define TIMEOUT_MIN       FABOSD_MSEC(10)
#define DEFAULT_HALF_OPEN 1024
#define TIMER_BATCH       64 /* so that a burst of connects lets the answers in */

const char *fabosd_wire_event_name(enum fabosd_wire_event_kind kind)
{
    static const char names[][16] = {"requested", "established", "closed",
                                     "rejected",  "timed out",   "peer restarted"};
    return (size_t)kind < FABOSD__COUNT(names) ? names[kind] : "unknown";
}

/* ---- Working under the lock ---- */

static void lock(struct fabosd_wireup *wireup)
{
    wireup->opts.lock.lock(wireup->opts.lock.arg);
    wireup->locked = true;
    atomic_signal_fence(memory_order_seq_cst); /* a fork can come between any two instructions */
}

static void unlock(struct fabosd_wireup *wireup)
{
    atomic_signal_fence(memory_order_seq_cst);
    wireup->locked = false;
    wireup->opts.lock.unlock(wireup->opts.lock.arg);
}

static int64_t read_clock(const struct fabosd_wireup *wireup)
{
    const struct fabosd_wire_transport *transport = &wireup->transport;
    return transport->clock != NULL ? transport->clock(transport->arg) : fabosd_clock_ns();
}

static int64_t next_due(const struct fabosd_wireup *wireup)
{
    fabosd__wire_assert_locked(wireup);
    if (wireup->first_with_events != NULL && !wireup->delivering)
        return INT64_MIN;
    return fabosd__wire_table_next_due(&wireup->table);
}

static void begin(struct fabosd__wire_step *step, struct fabosd_wireup *wireup)
{
    step->wireup = wireup;
    step->now = read_clock(wireup);
    step->size = 0;
    lock(wireup);
}

static void finish(const struct fabosd__wire_step *step)
{
    struct fabosd_wireup *wireup = step->wireup;
    const struct fabosd_wire_transport *transport = &wireup->transport;
    const bool sooner = next_due(wireup) < wireup->sleeper_due;
    if (sooner)
        wireup->sleeper_due = INT64_MIN; /* one wake is enough until the sleeper asks again */
    unlock(wireup);

    if (step->size > 0 &&
        transport->send(transport->arg, &step->route, step->datagram, step->size) < 0) {
        lock(wireup);
        wireup->stats.send_failures++;
        unlock(wireup);
    }
    if (sooner && transport->wake != NULL)
        transport->wake(transport->arg);
}

/* Copies an address with zeros past its size, so that equal addresses have equal bytes. */
static bool normalize(struct fabosd_wire_address *out, const struct fabosd_wire_address *address)
{
    if (address->size > sizeof address->bytes)
        return false;
    *out = (struct fabosd_wire_address){.size = address->size};
    memcpy(out->bytes, address->bytes, address->size);
    return true;
}

/* ---- Wires ---- */

static struct fabosd__wire *find_open(const struct fabosd_wireup *wireup, uint64_t handle)
{
    fabosd__wire_assert_locked(wireup);
    struct fabosd__wire *wire = fabosd__wire_table_get(&wireup->table, handle);
    if (wire == NULL || wire->state == FABOSD__HALF_OPEN || wire->state == FABOSD__CLOSING)
        return NULL;
    return wire;
}

/* Makes a half-open or requested wire the user's. */
static int adopt(struct fabosd__wire_step *step, struct fabosd__wire *wire,
                 const struct fabosd_wire_opts *opts)
{
    if (opts != NULL) {
        const int rc = fabosd__wire_copy(&wire->ours, opts->data, opts->size);
        if (rc != 0)
            return rc;
        wire->context = opts->context;
    }
    if (wire->state == FABOSD__HALF_OPEN) {
        fabosd__wire_enter(step, wire, FABOSD__CONNECTING);
    } else {
        fabosd__wire_enter(step, wire, FABOSD__ESTABLISHED);
        fabosd__wire_send(step, wire, FABOSD__ACCEPT);
    }
    return 0;
}

static int connect_locked(struct fabosd__wire_step *step, uint64_t *handle,
                          const struct fabosd__wire_key *key, const struct fabosd_wire_opts *opts)
{
    if (step->wireup->shut)
        return -ESHUTDOWN;
    struct fabosd__wire *found = fabosd__wire_table_find(&step->wireup->table, key);
    struct fabosd__wire *wire = found != NULL ? found : fabosd__wire_new(step, key);
    if (wire == NULL)
        return -ENOMEM;
    const bool held = wire->state == FABOSD__CONNECTING || wire->state == FABOSD__ESTABLISHED;
    const int rc = held ? 1 : adopt(step, wire, opts);
    if (rc >= 0)
        *handle = wire->entry.handle;
    else if (found == NULL)
        fabosd__wire_forget(step->wireup, wire, FABOSD_WIRE_CLOSED);
    return rc;
}

int fabosd_wire_connect(uint64_t *wire, struct fabosd_wireup *wireup,
                        const struct fabosd_wire_address *peer, uint64_t tag,
                        const struct fabosd_wire_opts *opts)
{
    struct fabosd__wire_key key = {.tag = tag};
    if (peer->size == 0 || !normalize(&key.peer, peer))
        return -EINVAL;
    int rc = 0;
    if (wireup->adapter != NULL)
        rc = wireup->adapter->resolve(wireup->transport.arg, &key.peer);
    if (rc != 0)
        return rc;
    struct fabosd__wire_step step;
    begin(&step, wireup);
    rc = connect_locked(&step, wire, &key, opts);
    finish(&step);
    return rc;
}

int fabosd_wire_accept(struct fabosd_wireup *wireup, uint64_t wire,
                       const struct fabosd_wire_opts *opts)
{
    struct fabosd__wire_step step;
    begin(&step, wireup);
    struct fabosd__wire *found = find_open(wireup, wire);
    int rc = -ENOENT;
    if (found != NULL)
        rc = found->state == FABOSD__REQUESTED ? adopt(&step, found, opts) : -EALREADY;
    finish(&step);
    return rc;
}

static int close_wire(struct fabosd_wireup *wireup, uint64_t handle, bool only_if_requested)
{
    struct fabosd__wire_step step;
    begin(&step, wireup);
    struct fabosd__wire *wire = find_open(wireup, handle);
    const bool ends = wire != NULL && (!only_if_requested || wire->state == FABOSD__REQUESTED);
    if (ends)
        fabosd__wire_stop(&step, wire, FABOSD_WIRE_CLOSED);
    finish(&step);
    return ends ? 0 : -ENOENT;
}

int fabosd_wire_close(struct fabosd_wireup *wireup, uint64_t wire)
{
    return close_wire(wireup, wire, false);
}

/* ---- Progress ---- */

int fabosd_wireup_receive(struct fabosd_wireup *wireup, const struct fabosd_wire_route *route,
                          const void *datagram, size_t size)
{
    struct fabosd__wire_step step;
    if (route->peer.size == 0 || !normalize(&step.route.peer, &route->peer) ||
        !normalize(&step.route.local, &route->local))
        return -EINVAL;
    struct fabosd__wire_message message;
    int rc = fabosd__wire_decode(&message, datagram, size);
    begin(&step, wireup);
    if (rc == 0)
        rc = fabosd__wire_input(&step, &message);
    wireup->stats.received++;
    wireup->stats.malformed += rc == -EBADMSG;
    wireup->stats.unknown_version += rc == -EPROTONOSUPPORT;
    wireup->stats.unsolicited += rc == -ENOENT;
    wireup->stats.no_room += rc == -ENOBUFS;
    finish(&step);
    return rc;
}

/* Returns whether a callback ran. */
static bool call_back(struct fabosd_wireup *wireup, const struct fabosd_wire_event *event)
{
    const bool is_request = event->kind == FABOSD_WIRE_REQUESTED;
    fabosd_wire_callback *callback = is_request ? wireup->opts.on_request : wireup->opts.on_event;
    if (callback != NULL)
        callback(wireup->opts.arg, event);
    if (is_request)
        (void)close_wire(wireup, event->wire, true);
    return callback != NULL;
}

/* One caller at a time delivers, which keeps the order without holding the lock. */
static int deliver(struct fabosd_wireup *wireup)
{
    struct fabosd_wire_event event;
    _Alignas(max_align_t) uint8_t data[FABOSD_WIRE_DATA_MAX];
    int count = 0;
    lock(wireup);
    if (!wireup->delivering) {
        wireup->delivering = true;
        while (fabosd__wire_next_event(wireup, &event, data)) {
            unlock(wireup);
            if (call_back(wireup, &event) && count < INT32_MAX)
                count++;
            lock(wireup);
        }
        wireup->delivering = false;
    }
    unlock(wireup);
    return count;
}

int fabosd_wireup_progress(struct fabosd_wireup *wireup)
{
    if (wireup->adapter != NULL)
        wireup->adapter->read(wireup->transport.arg, wireup);
    bool served = true;
    for (int i = 0; served && i < TIMER_BATCH; i++) {
        struct fabosd__wire_step step;
        begin(&step, wireup);
        served = fabosd__wire_tick(&step);
        finish(&step);
    }
    return deliver(wireup);
}

int64_t fabosd_wireup_next_deadline(struct fabosd_wireup *wireup)
{
    lock(wireup);
    const int64_t due = next_due(wireup);
    wireup->sleeper_due = due;
    unlock(wireup);
    if (due == FABOSD__NEVER)
        return FABOSD_FOREVER;
    const int64_t now = read_clock(wireup);
    return due > now ? due - now : 0;
}

void fabosd_wireup_stats(struct fabosd_wireup_stats *out, struct fabosd_wireup *wireup)
{
    lock(wireup);
    *out = wireup->stats;
    unlock(wireup);
}

struct fabosd_wire_address fabosd_wireup_address(const struct fabosd_wireup *wireup)
{
    return wireup->address;
}

/* ---- Opening and closing ---- */

static int take_opts(struct fabosd_wireup *wireup, const struct fabosd_wireup_opts *given)
{
    struct fabosd_wireup_opts *opts = &wireup->opts;
    if (given != NULL)
        *opts = *given;
    if (opts->timeout_ns == 0)
        opts->timeout_ns = DEFAULT_TIMEOUT;
    if (opts->half_open_max == 0)
        opts->half_open_max = DEFAULT_HALF_OPEN;
    if (opts->lock.lock == NULL && opts->lock.unlock == NULL && opts->lock.assert_locked == NULL)
        opts->lock = fabosd_lock_from_mutex(&wireup->mutex);
    if (opts->lock.lock == NULL || opts->lock.unlock == NULL || opts->timeout_ns < TIMEOUT_MIN ||
        opts->timeout_ns > FABOSD__WIRE_TIMEOUT_MAX)
        return -EINVAL;
    return 0;
}

int fabosd_wireup_open(struct fabosd_wireup **out, const struct fabosd_wire_transport *transport,
                       const struct fabosd_wireup_opts *opts)
{
    struct fabosd_wireup *wireup = malloc(sizeof *wireup);
    if (wireup == NULL)
        return -ENOMEM;
    *wireup = (struct fabosd_wireup){
        .transport = *transport, .owner = getpid(), .sleeper_due = FABOSD__NEVER};
    int rc = transport->send != NULL ? take_opts(wireup, opts) : -EINVAL;
    if (rc == 0 && transport->seed[0] == 0 && transport->seed[1] == 0)
        rc = fabosd__entropy(wireup->transport.seed, sizeof wireup->transport.seed);
    if (rc == 0)
        rc = -pthread_mutex_init(&wireup->mutex, NULL);
    if (rc != 0) {
        free(wireup);
        return rc;
    }
    wireup->incarnation = fabosd__wire_random(wireup);
    wireup->table.secret[0] = fabosd__wire_random(wireup);
    wireup->table.secret[1] = fabosd__wire_random(wireup);
    *out = wireup;
    return 0;
}

/* Takes one wire a step closer to being forgotten. Returns false if none is left. */
static bool close_one_wire(struct fabosd_wireup *wireup)
{
    struct fabosd__wire_step step;
    begin(&step, wireup);
    wireup->shut = true;
    struct fabosd__wire *wire = fabosd__wire_table_first(&wireup->table);
    const bool any = wire != NULL;
    if (any) {
        if (wire->state == FABOSD__CLOSING) {
            fabosd__wire_send(&step, wire, FABOSD__STOP);
            fabosd__wire_forget(wireup, wire, FABOSD_WIRE_CLOSED);
        } else {
            fabosd__wire_stop(&step, wire, FABOSD_WIRE_CLOSED);
        }
    }
    finish(&step);
    return any;
}

/* Leaves the lock alone: a thread of the parent may have held it at the fork. */
static void abandon(struct fabosd_wireup *wireup)
{
    wireup->opts.lock.assert_locked = NULL;
    for (struct fabosd__wire *wire; (wire = fabosd__wire_table_first(&wireup->table)) != NULL;)
        fabosd__wire_forget(wireup, wire, FABOSD_WIRE_CLOSED);
    struct fabosd_wire_event event;
    uint8_t data[FABOSD_WIRE_DATA_MAX];
    while (fabosd__wire_next_event(wireup, &event, data))
        continue;
}

void fabosd_wireup_close(struct fabosd_wireup *wireup)
{
    if (wireup == NULL)
        return;
    const bool inherited = wireup->owner != getpid();
    /* The wires that a thread of the parent was changing at the fork cannot be walked or freed. */
    const bool torn = inherited && wireup->locked;
    if (!inherited) {
        while (close_one_wire(wireup))
            continue;
        (void)deliver(wireup);
        (void)pthread_mutex_destroy(&wireup->mutex);
    } else if (!torn) {
        abandon(wireup);
    }
    if (wireup->adapter != NULL)
        wireup->adapter->close(wireup->transport.arg, inherited);
    if (!torn)
        fabosd__wire_table_free(&wireup->table);
    free(wireup);
}
