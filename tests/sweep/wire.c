/* Wireup on the loopback interface. To it a failed send is a loss, which it must make up for. */
#include "sweep/sweep.h"

#include <string.h>

static struct {
    int established, closed, rejected;
    bool accept_is_swept; /* else the progress around it is */
} seen;

static const struct fabosd_wire_opts offer = {.data = "address", .size = sizeof "address"};

static void on_event(void *arg, const struct fabosd_wire_event *event)
{
    (void)arg;
    if (event->kind == FABOSD_WIRE_ESTABLISHED)
        CHECK_STR(event->data, offer.data);
    seen.established += event->kind == FABOSD_WIRE_ESTABLISHED;
    seen.closed += event->kind == FABOSD_WIRE_CLOSED;
    seen.rejected += event->kind == FABOSD_WIRE_REJECTED;
}

static void on_request(void *arg, const struct fabosd_wire_event *event)
{
    (void)arg;
    if (seen.accept_is_swept)
        CHECK_OK(TRY(fabosd_wire_accept(event->wireup, event->wire, &offer)));
    else if (fabosd_wire_accept(event->wireup, event->wire, &offer) != 0)
        CHECK(sweep_struck_in("alloc"));
}

static const struct fabosd_wireup_opts opts = {.on_event = on_event, .on_request = on_request};

static void progress_until(struct fabosd_pollset *set, struct fabosd_wireup *const sides[2],
                           const int *count)
{
    while (*count < 2 && seen.rejected == 0) {
        struct fabosd_event events[2];
        CHECK(fabosd_pollset_wait(set, events, 2, FABOSD_MSEC(1)) >= 0);
        for (int i = 0; i < 2; i++)
            CHECK(TRY(fabosd_wireup_progress(sides[i])) >= 0);
    }
}

TEST(wireup_on_udp)
{
    while (sweep_next()) {
        struct fabosd_pollset *set = NULL;
        struct fabosd_wireup *sides[2];
        uint64_t wire;
        seen.established = seen.closed = seen.rejected = 0;
        CHECK_OK(fabosd_pollset_open(&set, NULL));
        CHECK_OK(fabosd_wireup_open_udp(&sides[0], set, NULL, &opts));
        CHECK_OK(TRY_OUT(sides[1], fabosd_wireup_open_udp(&sides[1], set, NULL, &opts)));
        const struct fabosd_wire_address peer = fabosd_wireup_address(sides[1]);
        CHECK_OK(TRY_OUT(wire, fabosd_wire_connect(&wire, sides[0], &peer, 1, &offer)));
        progress_until(set, sides, &seen.established);
        if (seen.rejected == 0) {
            CHECK_OK(TRY(fabosd_wire_close(sides[0], wire)));
            progress_until(set, sides, &seen.closed);
        }
        CHECK(seen.rejected == 0 || sweep_struck_in("alloc"));
        TRY_VOID(fabosd_wireup_close(sides[0]));
        fabosd_wireup_close(sides[1]);
        fabosd_pollset_close(set);
    }
}

static struct datagram {
    unsigned char bytes[FABOSD_WIRE_DATAGRAM_MAX];
    size_t size;
} last;

static int keep(void *arg, const struct fabosd_wire_route *route, const void *datagram, size_t size)
{
    (void)arg;
    (void)route;
    memcpy(last.bytes, datagram, size);
    last.size = size;
    return 0;
}

TEST(wireup_on_another_transport)
{
    const struct fabosd_wire_transport transport = {.send = keep};
    const struct fabosd_wire_route route = {.peer = {.size = 1}};
    seen.accept_is_swept = true;
    while (sweep_next()) {
        struct fabosd_wireup *sides[2];
        uint64_t wire = 0;
        seen.established = 0;
        last.size = 0;
        CHECK_OK(fabosd_wireup_open(&sides[0], &transport, &opts));
        CHECK_OK(TRY_OUT(sides[1], fabosd_wireup_open(&sides[1], &transport, &opts)));
        CHECK_OK(fabosd_wire_connect(&wire, sides[0], &route.peer, 1, &offer));
        for (int turn = 0; seen.established < 2; turn = !turn) {
            CHECK(fabosd_wireup_progress(sides[turn]) >= 0);
            const struct datagram sent = last;
            last.size = 0;
            if (sent.size > 0)
                CHECK_OK(TRY(fabosd_wireup_receive(sides[!turn], &route, sent.bytes, sent.size)));
        }
        fabosd_wireup_close(sides[0]);
        fabosd_wireup_close(sides[1]);
    }
}
