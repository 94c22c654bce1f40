#include "core/wire/state.h"
#include "core/base/clock.h"
#include "core/wire/siphash.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_PAUSE   FABOSD_MSEC(20)
#define LONGEST_PAUSE FABOSD_MSEC(1000)

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

uint64_t fabosd__wire_random(struct fabosd_wireup *wireup)
{
    wireup->draws++;
    const uint64_t value = fabosd__siphash(wireup->transport.seed, &wireup->draws, 1);
    return value != 0 ? value : 1;
}

/* Between a half and the whole of `span`. */
static int64_t jitter(struct fabosd_wireup *wireup, int64_t span)
{
    return span - span / 2048 * (int64_t)(fabosd__wire_random(wireup) % 1024);
}

int fabosd__wire_copy(struct fabosd__wire_data *out, const void *bytes, size_t size)
{
    if (size > FABOSD_WIRE_DATA_MAX)
        return -EMSGSIZE;
    uint8_t *copy = NULL;
    if (size > 0) {
        copy = malloc(size);
        if (copy == NULL)
            return -ENOMEM;
        memcpy(copy, bytes, size);
    }
    *out = (struct fabosd__wire_data){copy, size};
    return 0;
}

void fabosd__wire_drop(struct fabosd__wire_data *data)
{
    free(data->bytes);
    *data = (struct fabosd__wire_data){0};
}

/* ---- Sending ---- */

static void emit(struct fabosd__wire_step *step, struct fabosd__wire_message *message)
{
    struct fabosd_wireup *wireup = step->wireup;
    message->incarnation = wireup->incarnation;
    message->timeout_ms = (uint32_t)fabosd__milliseconds(wireup->opts.timeout_ns);
    step->size = fabosd__wire_encode(step->datagram, message);
    wireup->stats.sent++;
}

void fabosd__wire_send(struct fabosd__wire_step *step, struct fabosd__wire *wire,
                       enum fabosd__wire_type type)
{
    const bool has_data = type == FABOSD__REQUEST || type == FABOSD__ACCEPT;
    step->route = (struct fabosd_wire_route){wire->entry.key.peer, wire->local};
    emit(step, &(struct fabosd__wire_message){.type = type,
                                              .reason = (uint8_t)wire->reason,
                                              .tag = wire->entry.key.tag,
                                              .sender = wire->nonce,
                                              .receiver = wire->peer_nonce,
                                              .sequence = ++wire->sequence,
                                              .data = wire->ours.bytes,
                                              .size = has_data ? wire->ours.size : 0});
}

void fabosd__wire_answer(struct fabosd__wire_step *step, const struct fabosd__wire_message *message,
                         enum fabosd__wire_type type, uint64_t nonce)
{
    emit(step,
         &(struct fabosd__wire_message){
             .type = type, .tag = message->tag, .sender = nonce, .receiver = message->sender});
}

/* ---- Events ---- */

static void report(struct fabosd_wireup *wireup, struct fabosd__wire *wire,
                   enum fabosd_wire_event_kind kind)
{
    if (wire->events == 0) {
        wire->next_with_events = NULL;
        if (wireup->first_with_events == NULL)
            wireup->first_with_events = wire;
        else
            wireup->last_with_events->next_with_events = wire;
        wireup->last_with_events = wire;
    }
    wire->events |= 1U << kind;
}

/* Frees what nobody needs any longer. */
static void tidy(struct fabosd__wire *wire)
{
    if (wire->events != 0 || wire->state == FABOSD__REQUESTED)
        return;
    fabosd__wire_drop(&wire->theirs);
    if (wire->state == FABOSD__FORGOTTEN)
        free(wire);
}

bool fabosd__wire_next_event(struct fabosd_wireup *wireup, struct fabosd_wire_event *out,
                             uint8_t data[FABOSD_WIRE_DATA_MAX])
{
    fabosd__wire_assert_locked(wireup);
    for (struct fabosd__wire *wire; (wire = wireup->first_with_events) != NULL;) {
        /* The kinds are numbered in the order in which they can happen. */
        const enum fabosd_wire_event_kind kind =
            (enum fabosd_wire_event_kind)__builtin_ctz(wire->events);
        const bool overtaken = kind == FABOSD_WIRE_REQUESTED && wire->state != FABOSD__REQUESTED;
        *out = (struct fabosd_wire_event){.kind = kind,
                                          .wireup = wireup,
                                          .wire = wire->entry.handle,
                                          .context = wire->context,
                                          .peer = wire->entry.key.peer,
                                          .tag = wire->entry.key.tag,
                                          .data = data};
        if (kind <= FABOSD_WIRE_ESTABLISHED && wire->theirs.size > 0) {
            out->size = wire->theirs.size;
            memcpy(data, wire->theirs.bytes, out->size);
        }
        wire->events &= wire->events - 1;
        if (wire->events == 0)
            wireup->first_with_events = wire->next_with_events;
        tidy(wire);
        if (!overtaken)
            return true;
    }
    return false;
}

/* ---- States ---- */

static uint32_t *gauge_of(struct fabosd_wireup *wireup, enum fabosd__wire_state state)
{
    if (state == FABOSD__HALF_OPEN)
        return &wireup->stats.half_open;
    return state == FABOSD__CLOSING ? &wireup->stats.closing : &wireup->stats.wires;
}

static void set_state(struct fabosd_wireup *wireup, struct fabosd__wire *wire,
                      enum fabosd__wire_state state)
{
    fabosd__wire_assert_locked(wireup);
    --*gauge_of(wireup, wire->state);
    if (state != FABOSD__FORGOTTEN)
        ++*gauge_of(wireup, state);
    wire->state = state;
}

static void schedule(struct fabosd__wire_step *step, struct fabosd__wire *wire, int64_t due)
{
    fabosd__wire_assert_locked(step->wireup);
    fabosd__wire_table_schedule(&step->wireup->table, &wire->entry, due);
}

/* Gives the wire a whole timeout, in which it first acts after `delay`. */
static void start_timeout(struct fabosd__wire_step *step, struct fabosd__wire *wire, int64_t delay)
{
    wire->deadline = step->now + step->wireup->opts.timeout_ns;
    wire->pause = 0;
    wire->deadline_extended = false;
    schedule(step, wire, step->now + delay);
}

struct fabosd__wire *fabosd__wire_new(struct fabosd__wire_step *step,
                                      const struct fabosd__wire_key *key)
{
    struct fabosd_wireup *wireup = step->wireup;
    struct fabosd__wire *wire = calloc(1, sizeof *wire);
    if (wire == NULL || fabosd__wire_table_add(&wireup->table, &wire->entry, key) != 0) {
        free(wire);
        return NULL;
    }
    wire->nonce = fabosd__wire_random(wireup);
    wire->no_room = wireup->stats.no_room;
    wireup->stats.half_open++;
    start_timeout(step, wire, wireup->opts.timeout_ns / 4);
    return wire;
}

void fabosd__wire_refresh(struct fabosd__wire_step *step, struct fabosd__wire *wire)
{
    start_timeout(step, wire, jitter(step->wireup, step->wireup->opts.timeout_ns / 8 * 3));
}

void fabosd__wire_enter(struct fabosd__wire_step *step, struct fabosd__wire *wire,
                        enum fabosd__wire_state state)
{
    set_state(step->wireup, wire, state);
    if (state == FABOSD__CONNECTING) {
        start_timeout(step, wire, 0);
    } else if (state == FABOSD__REQUESTED) {
        schedule(step, wire, FABOSD__NEVER);
        report(step->wireup, wire, FABOSD_WIRE_REQUESTED);
    } else {
        fabosd__wire_refresh(step, wire);
        report(step->wireup, wire, FABOSD_WIRE_ESTABLISHED);
    }
}

static void end(struct fabosd_wireup *wireup, struct fabosd__wire *wire,
                enum fabosd_wire_event_kind kind, enum fabosd__wire_state state)
{
    if (wire->state == FABOSD__CONNECTING || wire->state == FABOSD__ESTABLISHED)
        report(wireup, wire, kind);
    set_state(wireup, wire, state);
    fabosd__wire_drop(&wire->ours);
    tidy(wire);
}

void fabosd__wire_forget(struct fabosd_wireup *wireup, struct fabosd__wire *wire,
                         enum fabosd_wire_event_kind kind)
{
    fabosd__wire_table_remove(&wireup->table, &wire->entry);
    end(wireup, wire, kind, FABOSD__FORGOTTEN);
}

void fabosd__wire_stop(struct fabosd__wire_step *step, struct fabosd__wire *wire,
                       enum fabosd_wire_event_kind kind)
{
    struct fabosd_wireup *wireup = step->wireup;
    if (wire->peer_nonce == 0) {
        fabosd__wire_forget(wireup, wire, kind);
        return;
    }
    if (wire->state == FABOSD__ESTABLISHED)
        wire->reason = kind == FABOSD_WIRE_CLOSED ? FABOSD__STOP_CLOSED : FABOSD__STOP_TIMED_OUT;
    else if (wire->state == FABOSD__REQUESTED)
        wire->reason = FABOSD__STOP_REJECTED;
    else
        wire->reason = FABOSD__STOP_WITHDRAWN;

    if (wire->state == FABOSD__REQUESTED && wireup->stats.closing >= wireup->opts.half_open_max) {
        /* What strangers can make us remember is capped like the half-open wires. */
        fabosd__wire_send(step, wire, FABOSD__STOP);
        fabosd__wire_forget(wireup, wire, kind);
        return;
    }
    fabosd__wire_table_retire(&wireup->table, &wire->entry, wire->nonce);
    start_timeout(step, wire, 0);
    if (kind == FABOSD_WIRE_TIMED_OUT) {
        /* A silent peer is told once, and again only if it asks. */
        fabosd__wire_send(step, wire, FABOSD__STOP);
        wire->deadline = step->now;
        wire->pause = FIRST_PAUSE;
    }
    end(wireup, wire, kind, FABOSD__CLOSING);
}

/* ---- Timers ---- */

/* Sends the message that the wire wants answered, and sets the timer for the next try. */
static void ask(struct fabosd__wire_step *step, struct fabosd__wire *wire)
{
    if (wire->state == FABOSD__CONNECTING)
        fabosd__wire_send(step, wire, wire->peer_nonce == 0 ? FABOSD__HELLO : FABOSD__REQUEST);
    else
        fabosd__wire_send(step, wire, wire->state == FABOSD__CLOSING ? FABOSD__STOP : FABOSD__PING);
    const int64_t longest = least(step->wireup->opts.timeout_ns / 16, LONGEST_PAUSE);
    wire->pause = least(wire->pause > 0 ? 2 * wire->pause : FIRST_PAUSE, longest);
    schedule(step, wire, least(step->now + jitter(step->wireup, wire->pause), wire->deadline));
}

void fabosd__wire_ask_now(struct fabosd__wire_step *step, struct fabosd__wire *wire)
{
    if (step->now >= wire->deadline)
        return; /* the peer may have forgotten the wire that it made for this connect */
    wire->pause = 0;
    ask(step, wire);
}

/* Once others have been turned away, a half-open wire gets only a quarter of its time. */
static void tick_half_open(struct fabosd__wire_step *step, struct fabosd__wire *wire)
{
    struct fabosd_wireup *wireup = step->wireup;
    if (step->now >= wire->deadline || wire->no_room != wireup->stats.no_room)
        fabosd__wire_forget(wireup, wire, FABOSD_WIRE_TIMED_OUT);
    else
        schedule(step, wire, least(step->now + wireup->opts.timeout_ns / 4, wire->deadline));
}

static void expire(struct fabosd__wire_step *step, struct fabosd__wire *wire)
{
    if (wire->state != FABOSD__CLOSING)
        fabosd__wire_stop(step, wire, FABOSD_WIRE_TIMED_OUT);
    else if (step->now < wire->peer_deadline)
        schedule(step, wire, wire->peer_deadline); /* or its connect could get a second wire */
    else
        fabosd__wire_forget(step->wireup, wire, FABOSD_WIRE_TIMED_OUT);
}

/* If it is we who were held up, the peer still gets a fair time to answer: only once, or a slow
 * caller would never see a timeout. A connect that has begun keeps its deadline, on which the peer
 * relies. */
static void extend_if_held_up(const struct fabosd__wire_step *step, struct fabosd__wire *wire)
{
    const int64_t half = step->wireup->opts.timeout_ns / 2;
    const int64_t late = step->now - fabosd__wire_table_next_due(&step->wireup->table);
    const bool held_up = wire->pause == 0 || (wire->state == FABOSD__ESTABLISHED && late > half);
    if (held_up && !wire->deadline_extended && wire->deadline < step->now + half) {
        wire->deadline = step->now + half;
        wire->deadline_extended = true;
    }
}

bool fabosd__wire_tick(struct fabosd__wire_step *step)
{
    struct fabosd_wireup *wireup = step->wireup;
    fabosd__wire_assert_locked(wireup);
    if (fabosd__wire_table_next_due(&wireup->table) > step->now)
        return false;
    struct fabosd__wire *wire = fabosd__wire_table_first(&wireup->table);
    if (wire->state == FABOSD__HALF_OPEN) {
        tick_half_open(step, wire);
        return true;
    }
    extend_if_held_up(step, wire);
    if (step->now < wire->deadline)
        ask(step, wire);
    else
        expire(step, wire);
    return true;
}
