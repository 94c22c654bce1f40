/* Receiving: matches messages with posted buffers. A message that finds none waits in its ring,
 * which is all there is to unexpected messages and to back-pressure. */
#include "provider.h"

#include <string.h>

ssize_t receive_post(struct endpoint *endpoint, void *buf, size_t capacity, void *context)
{
    if (endpoint->listener == NULL || endpoint->rx.cq == NULL)
        return -FI_EOPBADSTATE;
    struct op *op = op_start(&endpoint->rx, FI_MSG | FI_RECV, context);
    if (op == NULL)
        return -FI_EAGAIN;
    op->target = buf;
    op->capacity = capacity;
    queue_push(&endpoint->posted, op);
    return 0;
}

ssize_t receive_cancel(struct endpoint *endpoint, void *context)
{
    struct queue others = {0};
    bool found = false;
    while (endpoint->posted.first != NULL) {
        struct op *op = queue_pop(&endpoint->posted);
        if (!found && op->context == context) {
            op_finish(&endpoint->rx, op, FI_ECANCELED);
            found = true;
        } else {
            queue_push(&others, op);
        }
    }
    endpoint->posted = others;
    return found ? 0 : -FI_ENOENT;
}

static const struct slot *full_slot(const struct flow *flow)
{
    const struct slot *slot = &flow->ring->slots[flow->position % RING_SLOTS];
    __builtin_prefetch(slot->bytes + CACHE_LINE); /* so that the two lines arrive together */
    const uint32_t sequence = atomic_load_explicit(&slot->sequence, memory_order_acquire);
    return sequence == flow->position + 1 ? slot : NULL;
}

/* The receive that `slot` belongs to, or NULL if none is posted. */
static struct op *match(struct flow *flow, const struct slot *slot)
{
    if (flow->ops.first == NULL && flow->endpoint->posted.first != NULL) {
        struct op *op = queue_pop(&flow->endpoint->posted);
        op->length = slot->length & ~SLOT_OFFER;
        queue_push(&flow->ops, op);
    }
    return flow->ops.first;
}

/* Whatever the peer writes, this stays inside the slot and the buffer. */
static void copy_out(const struct slot *slot, struct op *op)
{
    const size_t size = smaller(op->length - op->done, SLOT_BYTES);
    if (op->done < op->capacity)
        memcpy(op->target + op->done, slot->bytes, smaller(size, op->capacity - op->done));
    op->done += size;
}

static void empty_slot(struct flow *flow, const struct slot *slot, struct op *op)
{
    if (slot->length & SLOT_OFFER)
        direct_take(flow, op);
    else
        copy_out(slot, op);
    atomic_store_explicit(&flow->ring->taken, ++flow->position, memory_order_release);
    if (op->done == op->length)
        op_finish(flow->side, queue_pop(&flow->ops), op->length > op->capacity ? FI_ETRUNC : 0);
}

/* Stops at the end of a message, or after one ring's worth, so that other flows get their turn. */
static bool pull(struct flow *flow)
{
    int emptied = 0;
    do {
        const struct slot *slot = full_slot(flow);
        struct op *op = slot != NULL ? match(flow, slot) : NULL;
        if (op == NULL)
            break;
        empty_slot(flow, slot, op);
    } while (++emptied < RING_SLOTS && flow->ops.first != NULL);
    if (emptied > 0)
        flow_wake_peer(flow, &flow->ring->writer_sleeps);
    return emptied > 0;
}

/* Moves the first flow to the end, or a busy one would take every receive that is posted. */
static void rotate(struct side *side)
{
    struct flow *first = side->flows;
    if (first == NULL || first->next == NULL)
        return;
    struct flow *last = first;
    while (last->next != NULL)
        last = last->next;
    side->flows = first->next;
    last->next = first;
    first->next = NULL;
}

bool receive_progress(struct endpoint *endpoint)
{
    bool moved = false;
    struct flow *next = NULL;
    for (struct flow *flow = endpoint->rx.flows; flow != NULL; flow = next) {
        next = flow->next;
        if (flow->ring == NULL)
            continue;
        moved |= pull(flow);
        if (flow->channel == NULL && full_slot(flow) == NULL) {
            flow_close(flow, FI_ECONNRESET);
            moved = true;
        }
    }
    if (moved)
        rotate(&endpoint->rx);
    return moved;
}
