#include "simulation_net.h"

#include <string.h>

struct packet {
    int64_t arrival;
    uint8_t from, to, size;
    uint8_t bytes[64];
};

struct net net;
static struct packet flying[1024], history[1024];
static size_t flying_count, history_count;
static long allocations;

uint32_t net_random(uint32_t bound)
{
    return random_below(&net.random, bound);
}

bool net_chance(uint32_t percent)
{
    return percent > 0 && net_random(100) < percent;
}

void net_reset(uint64_t seed)
{
    net = (struct net){.random = seed * 0x9e3779b97f4a7c15};
    flying_count = history_count = 0;
}

static void launch(struct packet packet)
{
    if (net.cut[packet.from][packet.to] || net_chance(net.loss))
        return;
    CHECK(flying_count < COUNT(flying));
    packet.arrival = net.now + 1000 * (int64_t)net_random(1000 * net.delay_ms + 1);
    flying[flying_count++] = packet;
}

static int post(void *arg, const struct fabosd_wire_route *route, const void *bytes, size_t size)
{
    const struct host *host = arg;
    struct packet packet = {
        .from = (uint8_t)(host - net.hosts), .to = route->peer.bytes[0], .size = (uint8_t)size};
    CHECK(size <= sizeof packet.bytes);
    memcpy(packet.bytes, bytes, size);
    if (host->muted)
        return -ENETDOWN;
    if (history_count < COUNT(history))
        history[history_count++] = packet;
    launch(packet);
    if (net_chance(net.duplication))
        launch(packet);
    if (net_chance(net.replay))
        launch(history[net_random((uint32_t)history_count)]);
    return 0;
}

static int64_t read_clock(void *arg)
{
    (void)arg;
    return net.now;
}

void net_boot(struct host *host, struct fabosd_wireup_opts opts)
{
    const struct fabosd_wire_transport transport = {
        .send = post, .clock = read_clock, .arg = host, .seed = {net.random, 1}};
    (void)net_random(2);
    opts.arg = host;
    opts.timeout_ns = host->timeout;
    host->muted = false;
    CHECK_OK(fabosd_wireup_open(&host->wireup, &transport, &opts));
}

void net_crash(struct host *host)
{
    host->muted = true;
    host->life++;
    fabosd_wireup_close(host->wireup);
    host->wireup = NULL;
}

static void arrive(struct packet packet)
{
    struct fabosd_wireup *wireup = net.hosts[packet.to].wireup;
    const struct fabosd_wire_route route = {.peer = {1, {packet.from}}};
    if (wireup == NULL)
        return;
    const int rc = fabosd_wireup_receive(wireup, &route, packet.bytes, packet.size);
    CHECK(rc == 0 || rc == -ENOENT || rc == -ENOBUFS);
}

/* Does the earliest thing that is due by `end`. Returns false if there is none. */
static bool step(int64_t end)
{
    struct packet *packet = NULL;
    struct fabosd_wireup *due = NULL;
    int64_t time = end + 1;
    for (size_t i = 0; i < flying_count; i++) {
        if (flying[i].arrival < time) {
            packet = &flying[i];
            time = packet->arrival;
        }
    }
    for (const struct host *host = net.hosts; host < net.hosts + HOSTS; host++) {
        const int64_t left = host->wireup ? fabosd_wireup_next_deadline(host->wireup) : -1;
        if (left >= 0 && net.now + left < time) {
            due = host->wireup;
            time = net.now + left;
        }
    }
    net.now = time <= end ? time : end;
    if (due != NULL) {
        CHECK(fabosd_wireup_progress(due) >= 0);
    } else if (packet != NULL) {
        const struct packet arrived = *packet;
        *packet = flying[--flying_count];
        arrive(arrived);
    }
    return time <= end;
}

void net_run(int64_t duration)
{
    const int64_t end = net.now + duration;
    for (int steps = 0; step(end); steps++)
        CHECK(steps < 1000000);
}

void net_replay_all(void)
{
    const size_t count = history_count;
    for (size_t i = 0; i < count; i++) {
        arrive(history[i]);
        if (i % 8 == 0)
            net_run(FABOSD_MSEC(net.delay_ms));
    }
}

long net_allocations(void)
{
    return allocations;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*) */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void __real_free(void *block);

void *__wrap_malloc(size_t size)
{
    allocations++;
    return __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    allocations++;
    return __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size)
{
    allocations += block == NULL;
    return __real_realloc(block, size);
}

void __wrap_free(void *block)
{
    allocations -= block != NULL;
    __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */
