/* Wireup's datagrams. docs/wireup.md has the layout; every number here is part of it. */
#ifndef FABOSD_CORE_WIRE_FORMAT_H
#define FABOSD_CORE_WIRE_FORMAT_H

#include "core/base/util.h"

enum fabosd__wire_type {
    FABOSD__HELLO = 1,
    FABOSD__CHALLENGE = 2,
    FABOSD__REQUEST = 3,
    FABOSD__ACCEPT = 4,
    FABOSD__PING = 5,
    FABOSD__PONG = 6,
    FABOSD__STOP = 7,
    FABOSD__GONE = 8 /* "I have no such wire" */
};

/* Why a STOP is sent. */
enum fabosd__wire_reason {
    FABOSD__STOP_CLOSED = 1,
    FABOSD__STOP_REJECTED = 2,
    FABOSD__STOP_TIMED_OUT = 3,
    FABOSD__STOP_WITHDRAWN = 4 /* the sender's connect ended before it was established */
};

struct fabosd__wire_message {
    enum fabosd__wire_type type;
    uint8_t reason;
    uint64_t tag;
    uint64_t incarnation; /* of the sending wireup */
    uint64_t sender;      /* the nonce of the sender's end; never 0 */
    uint64_t receiver;    /* the other end's; 0 exactly in a HELLO */
    uint32_t sequence;
    uint32_t timeout_ms;
    const uint8_t *data;
    size_t size;
};

/* Returns the datagram's size. */
size_t fabosd__wire_encode(uint8_t out[FABOSD_WIRE_DATAGRAM_MAX],
                           const struct fabosd__wire_message *message);

/* `out->data` points into the datagram. Errors: -EBADMSG, -EPROTONOSUPPORT. */
int fabosd__wire_decode(struct fabosd__wire_message *out, const uint8_t *datagram, size_t size);

#endif
