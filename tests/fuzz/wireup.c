/* Two live wireups on a network that the input rules. Each move is a letter, whose case picks the
 * side, and then its operands. Datagrams may be lost, repeated, reordered, altered or invented. */
#include "fuzz/fuzz.h"

#define TIMEOUT FABOSD_MSEC(100)

enum {
    TAGS = 4,
    HALF_OPEN_MAX = 2,
    INBOX_MAX = 8,
    MOVES_MAX = 200,
    WIRES_MAX = 2 * MOVES_MAX
};

struct datagram {
    size_t size;
    uint8_t bytes[FABOSD_WIRE_DATAGRAM_MAX];
};

struct wire {
    uint64_t handle;
    bool established, ended;
};

static struct side {
    struct fabosd_wireup *wireup;
    struct fabosd_wire_address address; /* also serves as its fabric address */
    struct side *peer;
    bool rejects;
    size_t wire_count, inbox_count;
    struct wire wires[WIRES_MAX];
    struct datagram inbox[INBOX_MAX];
} sides[2];

static struct {
    const uint8_t *at, *end;
    int64_t now;
    uint64_t lives;
    bool forged;
} world;

static uint8_t next_byte(void)
{
    return world.at < world.end ? *world.at++ : 0;
}

/* ---- What a wireup calls ---- */

static int64_t read_clock(void *arg)
{
    (void)arg;
    return world.now;
}

static int transmit(void *arg, const struct fabosd_wire_route *route, const void *bytes,
                    size_t size)
{
    struct side *peer = ((struct side *)arg)->peer;
    CHECK_OK(memcmp(&route->peer, &peer->address, sizeof peer->address));
    CHECK(size > 0 && size <= FABOSD_WIRE_DATAGRAM_MAX);
    if (peer->inbox_count == INBOX_MAX)
        return -ENOBUFS;
    struct datagram *datagram = &peer->inbox[peer->inbox_count++];
    datagram->size = size;
    memcpy(datagram->bytes, bytes, size);
    return 0;
}

static struct fabosd_wire_opts next_wire(struct side *side)
{
    CHECK(side->wire_count < WIRES_MAX);
    side->wires[side->wire_count] = (struct wire){0};
    return (struct fabosd_wire_opts){side->address.bytes, side->address.size,
                                     &side->wires[side->wire_count]};
}

static void on_request(void *arg, const struct fabosd_wire_event *event)
{
    struct side *side = arg;
    if (side->rejects)
        return;
    const struct fabosd_wire_opts opts = next_wire(side);
    CHECK_OK(fabosd_wire_accept(side->wireup, event->wire, &opts));
    side->wires[side->wire_count++].handle = event->wire;
}

static void on_event(void *arg, const struct fabosd_wire_event *event)
{
    const struct fabosd_wire_address *theirs = &((struct side *)arg)->peer->address;
    struct wire *wire = event->context;
    CHECK(event->wire == wire->handle && !wire->ended);
    if (event->kind != FABOSD_WIRE_ESTABLISHED) {
        CHECK(event->kind > FABOSD_WIRE_ESTABLISHED && event->kind <= FABOSD_WIRE_PEER_RESTARTED);
        wire->ended = true;
        return;
    }
    CHECK(!wire->established && event->size <= FABOSD_WIRE_DATA_MAX);
    CHECK(world.forged ||
          (event->size == theirs->size && memcmp(event->data, theirs->bytes, event->size) == 0));
    wire->established = true;
}

/* ---- Moves ---- */

static void open_side(struct side *side)
{
    const struct fabosd_wire_transport transport = {
        .send = transmit, .clock = read_clock, .arg = side, .seed = {++world.lives}};
    const struct fabosd_wireup_opts opts = {.on_event = on_event,
                                            .on_request = on_request,
                                            .arg = side,
                                            .timeout_ns = TIMEOUT,
                                            .half_open_max = HALF_OPEN_MAX};
    CHECK_OK(fabosd_wireup_open(&side->wireup, &transport, &opts));
}

static void close_side(struct side *side)
{
    fabosd_wireup_close(side->wireup);
    for (; side->wire_count > 0; side->wire_count--)
        CHECK(side->wires[side->wire_count - 1].ended);
}

static void connect_wire(struct side *side, uint64_t tag)
{
    const struct fabosd_wire_opts opts = next_wire(side);
    struct wire *wire = opts.context;
    const int rc =
        fabosd_wire_connect(&wire->handle, side->wireup, &side->peer->address, tag, &opts);
    CHECK((rc == 0 || rc == 1) && wire->handle != 0);
    side->wire_count += rc == 0;
}

static void close_wire(struct side *side, size_t index)
{
    if (side->wire_count == 0)
        return;
    const struct wire *wire = &side->wires[index % side->wire_count];
    const int rc = fabosd_wire_close(side->wireup, wire->handle);
    CHECK(rc == -ENOENT || (rc == 0 && !wire->ended));
}

/* It is counted for what it was, gets at most one answer, and changes nothing if unreadable. */
static void receive(struct side *side, const void *bytes, size_t size)
{
    const struct fabosd_wire_route route = {.peer = side->peer->address};
    struct fabosd_wireup_stats expected;
    struct fabosd_wireup_stats after;
    fabosd_wireup_stats(&expected, side->wireup);
    const int rc = fabosd_wireup_receive(side->wireup, &route, bytes, size);
    fabosd_wireup_stats(&after, side->wireup);

    const bool unreadable = rc == -EBADMSG || rc == -EPROTONOSUPPORT;
    CHECK(rc == 0 || rc == -ENOENT || rc == -ENOBUFS || (unreadable && world.forged));
    CHECK_EQ(after.received - expected.received, 1);
    CHECK_EQ(after.malformed - expected.malformed, rc == -EBADMSG);
    CHECK_EQ(after.unknown_version - expected.unknown_version, rc == -EPROTONOSUPPORT);
    CHECK_EQ(after.unsolicited - expected.unsolicited, rc == -ENOENT);
    CHECK(after.sent - expected.sent <= !unreadable);
    CHECK(rc == 0 || after.wires == expected.wires);
    CHECK(after.half_open <= HALF_OPEN_MAX);
}

static void invent(struct side *side, size_t size)
{
    const size_t left = (size_t)(world.end - world.at);
    world.forged = true;
    receive(side, world.at, size < left ? size : left);
    world.at += size < left ? size : left;
}

/* Delivers, repeats, loses or alters a datagram that is on its way. */
static void handle_datagram(struct side *side, char move, size_t index)
{
    if (side->inbox_count == 0)
        return;
    struct datagram *datagram = &side->inbox[index % side->inbox_count];
    if (move == 'a') {
        const size_t at = next_byte() % datagram->size;
        datagram->bytes[at] = next_byte();
        world.forged = true;
    }
    if (move == 'd' || move == 'r')
        receive(side, datagram->bytes, datagram->size);
    if (move == 'd' || move == 'l') {
        const struct datagram *end = &side->inbox[--side->inbox_count];
        memmove(datagram, datagram + 1, (size_t)(end - datagram) * sizeof *datagram);
    }
}

static void progress(struct side *side)
{
    CHECK(fabosd_wireup_progress(side->wireup) >= 0);
}

static void make_move(void)
{
    const uint8_t letter = next_byte();
    struct side *side = &sides[(letter & 0x20) != 0];
    const char move = (char)(letter | 0x20);
    switch (move) {
    case 'c':
        connect_wire(side, next_byte() % TAGS);
        break;
    case 'x':
        close_wire(side, next_byte());
        break;
    case 'a':
    case 'd':
    case 'l':
    case 'r':
        handle_datagram(side, move, next_byte());
        break;
    case 'i':
        invent(side, next_byte());
        break;
    case 'n':
        side->rejects = !side->rejects;
        break;
    case 'b':
        close_side(side);
        open_side(side);
        break;
    case 't':
        world.now += FABOSD_MSEC(next_byte());
        break;
    default:
        progress(side);
    }
}

/* ---- The end ---- */

/* Whatever has happened, a wireup that hears no more ends every wire and keeps nothing. */
static void fall_silent(struct side *side)
{
    int64_t left;
    for (int turns = 0; (left = fabosd_wireup_next_deadline(side->wireup)) >= 0; turns++) {
        CHECK(turns < 100 * WIRES_MAX);
        world.now += left;
        progress(side);
    }
    struct fabosd_wireup_stats stats;
    fabosd_wireup_stats(&stats, side->wireup);
    CHECK(stats.wires == 0 && stats.half_open == 0 && stats.closing == 0);
    for (size_t i = 0; i < side->wire_count; i++)
        CHECK(side->wires[i].ended);
}

void fuzz(const char *text, size_t size)
{
    world.at = (const uint8_t *)text;
    world.end = world.at + size;
    world.now = 1;
    world.lives = 0;
    world.forged = false;
    for (uint8_t i = 0; i < 2; i++) {
        sides[i].address = (struct fabosd_wire_address){.size = 2, .bytes = {'s', i}};
        sides[i].peer = &sides[!i];
        sides[i].rejects = false;
        sides[i].inbox_count = 0;
        open_side(&sides[i]);
    }
    for (int moves = 0; moves < MOVES_MAX && world.at < world.end; moves++)
        make_move();
    fall_silent(&sides[0]);
    close_side(&sides[0]);
    close_side(&sides[1]);
}
