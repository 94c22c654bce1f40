/* Only a message that names both of a wire's nonces can end it. */
#include "core/wire/input.h"
#include "core/wire/state.h"

/* A HELLO proves nothing: it may be years late, or forged. */
static int on_hello(struct fabosd__wire_step *step, struct fabosd__wire *wire,
                    const struct fabosd__wire_key *key, const struct fabosd__wire_message *message)
{
    const struct fabosd_wireup *wireup = step->wireup;
    if (wire == NULL) {
        if (wireup->stats.half_open < wireup->opts.half_open_max && !wireup->shut)
            wire = fabosd__wire_new(step, key);
        if (wire == NULL)
            return -ENOBUFS;
    }
    if (wire->state == FABOSD__HALF_OPEN || wire->state == FABOSD__CONNECTING) {
        fabosd__wire_answer(step, message, FABOSD__CHALLENGE, wire->nonce);
        return 0;
    }
    if (wire->state == FABOSD__REQUESTED || message->sender == wire->peer_nonce)
        return -ENOENT;
    /* If the peer has really begun again, it answers GONE, and its next HELLO makes a wire. */
    fabosd__wire_send(step, wire, FABOSD__PING);
    return 0;
}

static void learn_peer(struct fabosd__wire_step *step, struct fabosd__wire *wire,
                       const struct fabosd__wire_message *message)
{
    wire->local = step->route.local;
    wire->peer_nonce = message->sender;
    wire->peer_incarnation = message->incarnation;
    wire->peer_sequence = message->sequence;
}

/* Only an established peer sends ACCEPT, PING or PONG; one that sends REQUEST lacks our address. */
static void confirm(struct fabosd__wire_step *step, struct fabosd__wire *wire,
                    const struct fabosd__wire_message *message)
{
    if (message->type == FABOSD__REQUEST) {
        fabosd__wire_send(step, wire, FABOSD__ACCEPT);
    } else {
        fabosd__wire_drop(&wire->ours);
        wire->peer_deadline = step->now;
    }
}

/* Takes the peer's fabric address from a REQUEST or an ACCEPT. */
static int on_data(struct fabosd__wire_step *step, struct fabosd__wire *wire,
                   const struct fabosd__wire_message *message)
{
    if (fabosd__wire_copy(&wire->theirs, message->data, message->size) != 0)
        return -ENOBUFS;
    learn_peer(step, wire, message);
    const int64_t timeout = FABOSD_MSEC(message->timeout_ms);
    wire->peer_deadline =
        step->now + (timeout < FABOSD__WIRE_TIMEOUT_MAX ? timeout : FABOSD__WIRE_TIMEOUT_MAX);
    if (wire->state == FABOSD__HALF_OPEN) {
        fabosd__wire_enter(step, wire, FABOSD__REQUESTED);
        return 0;
    }
    fabosd__wire_enter(step, wire, FABOSD__ESTABLISHED);
    confirm(step, wire, message);
    return 0;
}

/* The message names no wire of ours. */
static int on_stray(struct fabosd__wire_step *step, const struct fabosd__wire_message *message)
{
    if (message->type == FABOSD__REQUEST || message->type == FABOSD__PING ||
        message->type == FABOSD__STOP)
        fabosd__wire_answer(step, message, FABOSD__GONE, message->receiver);
    return -ENOENT;
}

/* The message names our nonce, and the wire does not know the peer's. */
static int on_unpaired(struct fabosd__wire_step *step, struct fabosd__wire *wire,
                       const struct fabosd__wire_message *message)
{
    if (message->type == FABOSD__REQUEST)
        return on_data(step, wire, message);
    if (message->type == FABOSD__CHALLENGE && wire->state == FABOSD__CONNECTING) {
        learn_peer(step, wire, message);
        fabosd__wire_ask_now(step, wire);
        return 0;
    }
    /* The connect was withdrawn, so its REQUEST must find nothing if it comes late. */
    if (message->type == FABOSD__STOP && wire->state == FABOSD__HALF_OPEN)
        fabosd__wire_forget(step->wireup, wire, FABOSD_WIRE_CLOSED);
    return on_stray(step, message);
}

static enum fabosd_wire_event_kind ending_of(const struct fabosd__wire *wire,
                                             const struct fabosd__wire_message *message)
{
    if (message->incarnation != wire->peer_incarnation)
        return FABOSD_WIRE_PEER_RESTARTED;
    if (message->type == FABOSD__GONE)
        return FABOSD_WIRE_CLOSED;
    if (message->reason == FABOSD__STOP_REJECTED && wire->state == FABOSD__CONNECTING)
        return FABOSD_WIRE_REJECTED;
    return message->reason == FABOSD__STOP_TIMED_OUT ? FABOSD_WIRE_TIMED_OUT : FABOSD_WIRE_CLOSED;
}

/* STOP or GONE. */
static void on_end(struct fabosd__wire_step *step, struct fabosd__wire *wire,
                   const struct fabosd__wire_message *message)
{
    if (wire->state == FABOSD__CONNECTING &&
        (message->type == FABOSD__GONE || message->reason == FABOSD__STOP_WITHDRAWN)) {
        /* No living peer has taken our REQUEST, so starting over cannot make a second wire. */
        wire->peer_nonce = 0;
        fabosd__wire_ask_now(step, wire);
        return;
    }
    if (message->type == FABOSD__STOP)
        fabosd__wire_answer(step, message, FABOSD__GONE, wire->nonce);
    fabosd__wire_forget(step->wireup, wire, ending_of(wire, message));
}

static int on_connecting(struct fabosd__wire_step *step, struct fabosd__wire *wire,
                         const struct fabosd__wire_message *message)
{
    if (message->type == FABOSD__REQUEST || message->type == FABOSD__ACCEPT)
        return on_data(step, wire, message);
    if (message->type != FABOSD__PING)
        return -ENOENT;
    /* Its ACCEPT was lost, and its timeout may be shorter than our pause. */
    fabosd__wire_send(step, wire, FABOSD__REQUEST);
    return 0;
}

static int on_established(struct fabosd__wire_step *step, struct fabosd__wire *wire,
                          const struct fabosd__wire_message *message)
{
    /* A duplicate is no sign of life. The numbers wrap. */
    const uint32_t ahead = message->sequence - wire->peer_sequence;
    if (message->type == FABOSD__CHALLENGE || ahead == 0 || ahead > INT32_MAX)
        return -ENOENT;
    wire->peer_sequence = message->sequence;
    fabosd__wire_refresh(step, wire);
    confirm(step, wire, message);
    if (message->type == FABOSD__PING)
        fabosd__wire_send(step, wire, FABOSD__PONG);
    return 0;
}

/* The message names both nonces. */
static int on_paired(struct fabosd__wire_step *step, struct fabosd__wire *wire,
                     const struct fabosd__wire_message *message)
{
    if (message->type == FABOSD__STOP || message->type == FABOSD__GONE) {
        on_end(step, wire, message);
        return 0;
    }
    if (wire->state == FABOSD__CONNECTING)
        return on_connecting(step, wire, message);
    if (wire->state == FABOSD__ESTABLISHED)
        return on_established(step, wire, message);
    if (wire->state == FABOSD__CLOSING &&
        (message->type == FABOSD__REQUEST || message->type == FABOSD__PING))
        fabosd__wire_send(step, wire, FABOSD__STOP);
    return -ENOENT;
}

int fabosd__wire_input(struct fabosd__wire_step *step, const struct fabosd__wire_message *message)
{
    fabosd__wire_assert_locked(step->wireup);
    const struct fabosd__wire_table *table = &step->wireup->table;
    struct fabosd__wire_key key = {.peer = step->route.peer, .tag = message->tag};
    struct fabosd__wire *wire = fabosd__wire_table_find(table, &key);
    if (message->type == FABOSD__HELLO)
        return on_hello(step, wire, &key, message);
    if (wire == NULL || wire->nonce != message->receiver) {
        key.ended = message->receiver;
        wire = fabosd__wire_table_find(table, &key);
    }
    if (wire == NULL)
        return on_stray(step, message);
    if (wire->peer_nonce == 0)
        return on_unpaired(step, wire, message);
    if (wire->peer_nonce == message->sender)
        return on_paired(step, wire, message);
    /* A connecting wire may yet start over and pair with this sender, which a GONE would end. */
    return wire->state == FABOSD__CONNECTING ? -ENOENT : on_stray(step, message);
}
