#include "core/wire/format.h"

#include <string.h>

enum {
    MAGIC = 0x66627775, /* "fbwu" */
    VERSION = 1,
    PREFIX_SIZE = 5, /* magic and version, which keep their places in every version */
    HEADER_SIZE = 52
};

static void put(uint8_t **at, uint64_t value, int bytes)
{
    while (bytes-- > 0)
        *(*at)++ = (uint8_t)(value >> 8 * bytes);
}

static uint64_t take(const uint8_t **at, int bytes)
{
    uint64_t value = 0;
    while (bytes-- > 0)
        value = value << 8 | *(*at)++;
    return value;
}

size_t fabosd__wire_encode(uint8_t out[FABOSD_WIRE_DATAGRAM_MAX],
                           const struct fabosd__wire_message *message)
{
    uint8_t *at = out;
    put(&at, MAGIC, 4);
    put(&at, VERSION, 1);
    put(&at, VERSION, 1); /* the newest that we speak */
    put(&at, message->type, 1);
    put(&at, message->reason, 1);
    put(&at, message->tag, 8);
    put(&at, message->incarnation, 8);
    put(&at, message->sender, 8);
    put(&at, message->receiver, 8);
    put(&at, message->sequence, 4);
    put(&at, message->timeout_ms, 4);
    put(&at, message->size, 2);
    put(&at, 0, 2); /* no extensions */
    if (message->size > 0)
        memcpy(at, message->data, message->size);
    return HEADER_SIZE + message->size;
}

static bool is_consistent(const struct fabosd__wire_message *message)
{
    const bool has_data = message->type == FABOSD__REQUEST || message->type == FABOSD__ACCEPT;
    return message->type >= FABOSD__HELLO && message->type <= FABOSD__GONE &&
           message->size <= (has_data ? FABOSD_WIRE_DATA_MAX : 0) && message->sender != 0 &&
           (message->receiver == 0) == (message->type == FABOSD__HELLO);
}

int fabosd__wire_decode(struct fabosd__wire_message *out, const uint8_t *datagram, size_t size)
{
    const uint8_t *at = datagram;
    if (size < PREFIX_SIZE || take(&at, 4) != MAGIC)
        return -EBADMSG;
    if (take(&at, 1) != VERSION)
        return -EPROTONOSUPPORT;
    if (size < HEADER_SIZE || size > FABOSD_WIRE_DATAGRAM_MAX)
        return -EBADMSG;

    struct fabosd__wire_message message;
    at++; /* whatever else the sender speaks, we have only this version to offer */
    message.type = (enum fabosd__wire_type)take(&at, 1);
    message.reason = (uint8_t)take(&at, 1);
    message.tag = take(&at, 8);
    message.incarnation = take(&at, 8);
    message.sender = take(&at, 8);
    message.receiver = take(&at, 8);
    message.sequence = (uint32_t)take(&at, 4);
    message.timeout_ms = (uint32_t)take(&at, 4);
    message.size = (size_t)take(&at, 2);
    const size_t extensions = (size_t)take(&at, 2);
    message.data = at;
    if (size != HEADER_SIZE + message.size + extensions || !is_consistent(&message))
        return -EBADMSG;
    *out = message;
    return 0;
}
