#include "udp_end.h"

struct fabosd_wire_address address_of(const char *octets)
{
    struct fabosd_wire_address address = {0};
    const int size = fabosd_octets_parse(address.bytes, sizeof address.bytes, octets, NULL);
    CHECK(size > 0);
    address.size = (uint8_t)size;
    return address;
}

static void on_event(void *arg, const struct fabosd_wire_event *event)
{
    struct end *end = arg;
    end->seen[event->kind]++;
    end->size = event->size;
    const struct fabosd_wire_opts echo = {.data = event->data, .size = event->size};
    if (event->kind == FABOSD_WIRE_REQUESTED)
        CHECK_OK(fabosd_wire_accept(event->wireup, event->wire, &echo));
}

void end_open(struct end *end, const char *local)
{
    end->opts.on_event = end->opts.on_request = on_event;
    end->opts.arg = end;
    if (end->opts.timeout_ns == 0)
        end->opts.timeout_ns = FABOSD_MSEC(100000);
    if (local != NULL)
        end->address = address_of(local);
    CHECK_OK(fabosd_pollset_open(&end->set, NULL));
    const int rc =
        fabosd_wireup_open_udp(&end->wireup, end->set, local ? &end->address : NULL, &end->opts);
    if (local != NULL && (rc == -EAFNOSUPPORT || rc == -EADDRNOTAVAIL))
        test_skip("needs IPv6 on loopback");
    CHECK_OK(rc);
    end->address = fabosd_wireup_address(end->wireup);
}

void end_close(struct end *end)
{
    fabosd_wireup_close(end->wireup);
    fabosd_pollset_close(end->set);
}

struct fabosd_wireup_stats end_stats(const struct end *end)
{
    struct fabosd_wireup_stats stats;
    fabosd_wireup_stats(&stats, end->wireup);
    return stats;
}

static uint64_t progress(const struct end *end)
{
    CHECK(fabosd_wireup_progress(end->wireup) >= 0);
    const struct fabosd_wireup_stats stats = end_stats(end);
    return stats.sent + stats.received;
}

void pump(struct end *a, struct end *b, const int *count, int goal)
{
    const int64_t deadline = fabosd_clock_ns() + FABOSD_MSEC(100000);
    for (uint64_t traffic = 0; *count < goal;) {
        CHECK(fabosd_clock_ns() < deadline);
        const uint64_t before = traffic;
        traffic = progress(a) + progress(b);
        if (traffic == before)
            (void)poll(NULL, 0, 1);
    }
    CHECK_EQ(*count, goal);
}
