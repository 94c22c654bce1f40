/* Sending: copies messages into a flow's ring, a slot at a time, while the reader copies out. */
#include "provider.h"

#include <stdlib.h>
#include <string.h>

/* Looks at the reader's cache line only when the ring seems full. */
static bool has_room(struct flow *flow)
{
    if (flow->position - flow->taken == RING_SLOTS)
        flow->taken = atomic_load_explicit(&flow->ring->taken, memory_order_acquire);
    return flow->position - flow->taken != RING_SLOTS;
}

/* Sends `size` bytes, from `offset` on, of a message whose slots say `length`. */
static void fill_slot(struct flow *flow, size_t length, const char *message, size_t offset,
                      size_t size)
{
    struct slot *slot = &flow->ring->slots[flow->position % RING_SLOTS];
    if (size > 0)
        memcpy(slot->bytes, message + offset, size);
    slot->length = (uint32_t)length;
    atomic_store_explicit(&slot->sequence, ++flow->position, memory_order_release);
}

static void send_part(struct flow *flow, struct op *op)
{
    if (op->length >= DIRECT_MIN && !flow->refused) {
        direct_offer(flow, op);
        fill_slot(flow, op->length | SLOT_OFFER, NULL, 0, 0);
        return;
    }
    const size_t size = smaller(op->length - op->done, SLOT_BYTES);
    fill_slot(flow, op->length, op->source, op->done, size);
    op->done += size;
    if (op->done == op->length)
        op_finish(flow->side, queue_pop(&flow->ops), 0);
}

/* Fills at most one ring's worth, so that a long message does not hold up other flows. */
static bool push(struct flow *flow)
{
    const bool settled = direct_settle(flow);
    int filled = 0;
    for (; filled < RING_SLOTS && flow->ops.first && !flow->offering && has_room(flow); filled++)
        send_part(flow, flow->ops.first);
    if (filled > 0)
        flow_wake_peer(flow, &flow->ring->reader_sleeps);
    return settled || filled > 0;
}

bool send_progress(struct endpoint *endpoint)
{
    bool moved = false;
    for (struct flow *flow = endpoint->tx.flows; flow != NULL; flow = flow->next)
        moved |= push(flow);
    return moved;
}

/* Makes sure of a flow to `destination`. That also connects anew to a peer that has restarted. */
static int route(struct endpoint *endpoint, fi_addr_t destination)
{
    if (destination >= endpoint->route_count) {
        const size_t count = endpoint->av->count;
        struct flow **grown = realloc(endpoint->routes, count * sizeof(struct flow *));
        if (grown == NULL)
            return -FI_ENOMEM;
        endpoint->routes = grown;
        while (endpoint->route_count < count)
            grown[endpoint->route_count++] = NULL;
    }
    struct flow **flow = &endpoint->routes[destination];
    return *flow != NULL ? 0 : flow_connect(flow, endpoint, destination);
}

/* The caller may reuse its buffer at once, so the message goes into the ring now or not at all. */
static int inject(struct flow *flow, const void *buf, size_t length)
{
    if (flow->ops.first != NULL || !has_room(flow))
        return -FI_EAGAIN;
    fill_slot(flow, length, buf, 0, length);
    flow_wake_peer(flow, &flow->ring->reader_sleeps);
    return 0;
}

ssize_t send_post(struct endpoint *endpoint, const void *buf, size_t length, fi_addr_t destination,
                  void *context, uint64_t flags)
{
    if (endpoint->listener == NULL || endpoint->tx.cq == NULL)
        return -FI_EOPBADSTATE;
    if (destination >= endpoint->av->count)
        return -FI_EINVAL;
    if (length > (flags & FI_INJECT ? SLOT_BYTES : MAX_MESSAGE))
        return -FI_EMSGSIZE;

    int rc = route(endpoint, destination);
    if (!(flags & FI_COMPLETION))
        return rc != 0 ? rc : inject(endpoint->routes[destination], buf, length);

    struct op *op = op_start(&endpoint->tx, FI_MSG | FI_SEND, context);
    if (op == NULL)
        return -FI_EAGAIN;
    if (rc == 0 && !(flags & FI_INJECT)) {
        op->source = buf;
        op->length = length;
        queue_push(&endpoint->routes[destination]->ops, op);
        (void)push(endpoint->routes[destination]);
        return 0;
    }
    if (rc == 0)
        rc = inject(endpoint->routes[destination], buf, length);
    if (rc == -FI_EAGAIN) {
        op_discard(&endpoint->tx, op);
        return rc;
    }
    op_finish(&endpoint->tx, op, -rc);
    return 0;
}
