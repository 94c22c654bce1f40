#include "node.h"

#include <stdio.h>
#include <string.h>

int64_t virtual_now;

static void lock(void *arg)
{
    struct node *node = arg;
    CHECK(!node->locked);
    node->locked = true;
}

static void unlock(void *arg)
{
    struct node *node = arg;
    CHECK(node->locked);
    node->locked = false;
}

static void assert_locked(void *arg)
{
    struct node *node = arg;
    CHECK(node->locked);
    node->assertions++;
}

static int64_t read_clock(void *arg)
{
    CHECK(!((struct node *)arg)->locked);
    return virtual_now;
}

static void wake(void *arg)
{
    struct node *node = arg;
    CHECK(!node->locked);
    node->wakes++;
}

static int post(void *arg, const struct fabosd_wire_route *route, const void *bytes, size_t size)
{
    struct node *node = arg;
    CHECK(!node->locked && route->peer.size == 1);
    if (node->outbox_count == COUNT(node->outbox))
        return -ENOBUFS;
    struct datagram *datagram = &node->outbox[node->outbox_count++];
    *datagram = (struct datagram){.from = node->name, .size = size};
    memcpy(datagram->bytes, bytes, size);
    return 0;
}

static void on_event(void *arg, const struct fabosd_wire_event *event)
{
    struct node *node = arg;
    CHECK(!node->locked && event->wireup == node->wireup);
    const size_t used = strlen(node->log);
    (void)snprintf(node->log + used, sizeof node->log - used, "%s%s%s%.*s", used > 0 ? " " : "",
                   fabosd_wire_event_name(event->kind), event->size > 0 ? ":" : "",
                   (int)event->size, (const char *)event->data);
    if (node->hook != NULL)
        node->hook(node, event);
    if (event->kind != FABOSD_WIRE_REQUESTED) {
        CHECK(event->context == node);
    } else if (!node->rejects) {
        const struct fabosd_wire_opts opts = {&node->name, 1, node};
        if (fabosd_wire_accept(node->wireup, event->wire, &opts) == 0)
            node->wire = event->wire;
    }
}

void node_open(struct node *node)
{
    static uint64_t seed;
    const struct fabosd_wire_transport transport = {post, wake, read_clock, node, {++seed, 0}};
    node->opts.on_event = node->opts.on_request = on_event;
    node->opts.arg = node;
    node->opts.lock = (struct fabosd_lock){lock, unlock, assert_locked, node};
    CHECK_OK(fabosd_wireup_open(&node->wireup, &transport, &node->opts));
}

void node_crash(struct node *node)
{
    node->hook = NULL;
    fabosd_wireup_close(node->wireup);
    node->wireup = NULL;
    node->outbox_count = 0;
    node->log[0] = '\0';
}

int node_connect(struct node *node, const struct node *peer)
{
    const struct fabosd_wire_address address = {1, {(uint8_t)peer->name}};
    const struct fabosd_wire_opts opts = {&node->name, 1, node};
    return fabosd_wire_connect(&node->wire, node->wireup, &address, 0x0102030405060708, &opts);
}

struct fabosd_wireup_stats node_stats(const struct node *node)
{
    struct fabosd_wireup_stats stats;
    fabosd_wireup_stats(&stats, node->wireup);
    return stats;
}

static void settle(struct node *node)
{
    while (node->wireup != NULL && fabosd_wireup_next_deadline(node->wireup) == 0)
        CHECK(fabosd_wireup_progress(node->wireup) >= 0);
}

const char *events_of(struct node *node)
{
    static char text[sizeof node->log];
    settle(node);
    memcpy(text, node->log, sizeof text);
    node->log[0] = '\0';
    return text;
}

struct datagram take(struct node *node, enum type type)
{
    settle(node);
    CHECK(node->outbox_count > 0);
    const struct datagram datagram = node->outbox[0];
    memmove(node->outbox, node->outbox + 1, --node->outbox_count * sizeof datagram);
    CHECK_EQ(datagram.bytes[TYPE_AT], type);
    return datagram;
}

int give(struct node *node, struct datagram datagram)
{
    const struct fabosd_wire_route route = {.peer = {1, {(uint8_t)datagram.from}}};
    return fabosd_wireup_receive(node->wireup, &route, datagram.bytes, datagram.size);
}

struct datagram carry(struct node *from, struct node *to, enum type type)
{
    const struct datagram datagram = take(from, type);
    CHECK_OK(give(to, datagram));
    return datagram;
}

/* Returns whether there was anything to send. */
static bool flush(struct node *from, struct node *to)
{
    settle(from);
    const size_t count = from->outbox_count;
    for (size_t i = 0; to != NULL && i < count; i++)
        (void)give(to, from->outbox[i]);
    from->outbox_count = 0;
    return count > 0;
}

static int64_t sooner(int64_t time, const struct node *node)
{
    const int64_t left = node != NULL ? fabosd_wireup_next_deadline(node->wireup) : FABOSD_FOREVER;
    return left >= 0 && virtual_now + left < time ? virtual_now + left : time;
}

void run(struct node *a, struct node *b, int64_t duration)
{
    for (const int64_t end = virtual_now + duration;; virtual_now = sooner(sooner(end, a), b)) {
        while (flush(a, b) || (b != NULL && flush(b, a)))
            continue;
        if (virtual_now == end)
            return;
    }
}

void open_pair(struct node *a, struct node *b)
{
    a->name = 'a';
    b->name = 'b';
    node_open(a);
    node_open(b);
}

void establish(struct node *a, struct node *b)
{
    open_pair(a, b);
    CHECK_OK(node_connect(a, b));
    run(a, b, 0);
    CHECK_STR(events_of(a), "established:b");
    CHECK_STR(events_of(b), "requested:a established:a");
}

void crash_pair(struct node *a, struct node *b)
{
    node_crash(a);
    node_crash(b);
}
