/* Long messages go straight from buffer to buffer, with each process copying one half.
 *
 * The writer offers the message. The reader asks for help with the second half, copies the first,
 * and then does the second too unless the writer has begun it. If copying between processes is
 * forbidden, the reader refuses the offer, and the message follows through the ring. */
#include "provider.h"

enum {
    SPINS = 1 << 18,
    NAP_NS = 100000
};

/* Opened on first use, because it costs a descriptor. */
static struct fabosd_peer *peer_of(struct flow *flow)
{
    if (flow->peer == NULL && flow->channel != NULL)
        (void)fabosd_channel_peer(&flow->peer, flow->channel);
    return flow->peer;
}

/* Where the two halves meet: on a line, so that the two processors share none. */
static size_t middle(size_t size)
{
    return size / 2 / CACHE_LINE * CACHE_LINE;
}

static bool advance(struct offer *offer, uint32_t from, uint32_t to)
{
    return atomic_compare_exchange_strong(&offer->state, &from, to);
}

void direct_offer(struct flow *flow, const struct op *op)
{
    flow->ring->offer.source = (uintptr_t)op->source;
    atomic_store_explicit(&flow->ring->offer.state, OFFER_OPEN, memory_order_relaxed);
    flow->offering = true;
}

static void help(struct flow *flow, const struct op *op)
{
    struct offer *offer = &flow->ring->offer;
    if (peer_of(flow) == NULL || !advance(offer, OFFER_HELP_WANTED, OFFER_HELPING))
        return;
    const size_t size = smaller(offer->size, op->length);
    const size_t half = middle(size);
    const int rc =
        fabosd_peer_write(flow->peer, op->source + half, offer->target + half, size - half);
    offer->state = rc == 0 ? OFFER_HELPED : OFFER_OPEN;
}

bool direct_settle(struct flow *flow)
{
    if (!flow->offering)
        return false;
    const uint32_t state = flow->ring->offer.state;
    if (state == OFFER_HELP_WANTED)
        help(flow, flow->ops.first);
    else if (state == OFFER_COPIED)
        op_finish(flow->side, queue_pop(&flow->ops), 0);
    else if (state == OFFER_REFUSED)
        flow->refused = true;
    flow->offering = state != OFFER_COPIED && state != OFFER_REFUSED;
    return !flow->offering;
}

/* Returns whether the writer did its half. Waiting here, not between calls, means that no other
 * process can write to a buffer once the application has it back. */
static bool end_help(struct flow *flow)
{
    struct offer *offer = &flow->ring->offer;
    if (advance(offer, OFFER_HELP_WANTED, OFFER_OPEN))
        return false;
    for (int spins = 0; offer->state == OFFER_HELPING;) {
        if (spins < SPINS)
            spins++;
        else if (fabosd_peer_wait(flow->peer, NAP_NS) == 0 ||
                 fabosd_channel_drain(flow->channel) == -FI_ECONNRESET)
            return false;
    }
    return offer->state == OFFER_HELPED;
}

static bool copy(struct flow *flow, char *target, size_t size)
{
    struct offer *offer = &flow->ring->offer;
    if (flow->channel == NULL || peer_of(flow) == NULL)
        return false;
    const uint64_t source = offer->source;
    const size_t half = middle(size);
    offer->target = (uintptr_t)target;
    offer->size = (uint32_t)size;
    offer->state = OFFER_HELP_WANTED;
    int rc = fabosd_peer_read(flow->peer, target, source, half);
    if (!end_help(flow) && rc == 0)
        rc = fabosd_peer_read(flow->peer, target + half, source + half, size - half);
    /* A writer that closed its endpoint meanwhile may have reused the buffer. */
    atomic_thread_fence(memory_order_seq_cst);
    return rc == 0 && !offer->withdrawn;
}

void direct_take(struct flow *flow, struct op *op)
{
    const size_t size = smaller(op->length, op->capacity);
    const bool copied = size == 0 || copy(flow, op->target, size);
    flow->ring->offer.state = copied ? OFFER_COPIED : OFFER_REFUSED;
    op->done = copied ? op->length : 0;
}
