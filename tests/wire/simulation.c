/* Random schedules, judged only by what the public calls show. Every connect and accept makes a
 * `side`, whose index is its fabric address, so each side knows whom it has met.
 *
 * `test_wire_simulation NAME FIRST-SEED` starts from another seed. */
#include "simulation_net.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TAGS = 2,
    LONGEST_TIMEOUT_MS = 4000
};

struct side {
    struct host *host, *peer;
    int life;
    uint64_t tag, wire;
    int64_t deadline;     /* of a connect */
    struct side *partner; /* once established */
    bool closed, ended, died;
    enum fabosd_wire_event_kind ending;
    int met_in_life, asked_in_life, rejected_in_life; /* the peer's life plus 1, or 0 */
};

static struct world {
    uint64_t seed;
    struct side sides[256];
    uint8_t count;
    struct side *established[HOSTS][HOSTS][TAGS];
    uint32_t rejection, ambush; /* percent */
    uint32_t half_open_max;
    int64_t calm_since; /* from then on all hosts are up and nothing is lost */
    int callbacks;
} world;

static int totals[FABOSD_WIRE_PEER_RESTARTED + 1];

static bool holds(bool condition)
{
    if (!condition)
        (void)fprintf(stderr, "seed %llu, at %lld ns\n", (unsigned long long)world.seed,
                      (long long)net.now);
    return condition;
}
#define INVARIANT(condition) CHECK(holds(condition))

static bool has_crashed(const struct side *side)
{
    return side->life != side->host->life;
}

static struct side *side_in(const struct fabosd_wire_event *event)
{
    INVARIANT(event->size == 1);
    struct side *side = &world.sides[*(const uint8_t *)event->data];
    INVARIANT(side->host == &net.hosts[event->peer.bytes[0]] && side->tag == event->tag);
    return side;
}

static struct side *draft_side(struct host *host, struct host *peer, uint64_t tag)
{
    CHECK(world.count < UINT8_MAX);
    struct side *side = &world.sides[world.count];
    *side = (struct side){.host = host, .peer = peer, .life = host->life, .tag = tag};
    side->deadline = net.now + host->timeout;
    return side;
}

static void on_request(void *arg, const struct fabosd_wire_event *event)
{
    struct host *host = arg;
    struct side *asker = side_in(event);
    world.callbacks++;
    /* Only a rejection that found no room is forgotten. */
    INVARIANT(asker->asked_in_life != host->life + 1 ||
              (asker->rejected_in_life != 0 && world.half_open_max != 0));
    asker->asked_in_life = host->life + 1;
    if (net_chance(world.rejection)) {
        asker->rejected_in_life = host->life + 1;
        return;
    }
    /* The worst moment for a partition: one side has a wire, and the other cannot know. */
    if (net_chance(world.ambush))
        net.cut[host - net.hosts][asker->host - net.hosts] = true;
    struct side *side = draft_side(host, asker->host, event->tag);
    side->wire = event->wire;
    CHECK_OK(fabosd_wire_accept(event->wireup, event->wire,
                                &(struct fabosd_wire_opts){&world.count, 1, side}));
    world.count++;
}

static void check_established(struct side *side, struct side *partner)
{
    INVARIANT(side->partner == NULL);
    side->partner = partner;
    /* Never two wires for one connect, in one life of the peer. */
    INVARIANT(partner->met_in_life != side->life + 1);
    partner->met_in_life = side->life + 1;
    INVARIANT(partner->partner == NULL || partner->partner == side || has_crashed(partner) ||
              has_crashed(partner->partner) || has_crashed(side));
}

/* Whether someone who took this side's connect has ended in this way. */
static bool was_met_and_left(const struct side *side, enum fabosd_wire_event_kind kind)
{
    for (const struct side *other = world.sides; other < world.sides + world.count; other++) {
        if (other->partner == side && other->ended && other->ending == kind)
            return true;
    }
    return false;
}

static bool may_time_out(const struct side *side)
{
    if (was_met_and_left(side, FABOSD_WIRE_TIMED_OUT))
        return true;
    if (side->partner != NULL)
        return net.now - side->host->timeout < world.calm_since;
    /* A connect that has had half its time on a good network gets through. */
    const bool blocked = world.half_open_max != 0;
    return net.now == side->deadline &&
           (blocked || side->deadline - side->host->timeout / 2 < world.calm_since);
}

static bool is_justified(const struct side *side, enum fabosd_wire_event_kind kind)
{
    const struct side *partner = side->partner;
    if (kind == FABOSD_WIRE_TIMED_OUT)
        return may_time_out(side);
    if (kind == FABOSD_WIRE_REJECTED)
        return partner == NULL && side->rejected_in_life != 0;
    if (kind == FABOSD_WIRE_PEER_RESTARTED)
        return partner != NULL && has_crashed(partner);
    if (side->closed || has_crashed(side))
        return true;
    if (partner == NULL)
        return was_met_and_left(side, FABOSD_WIRE_CLOSED);
    return partner->ended && !partner->died;
}

static void on_event(void *arg, const struct fabosd_wire_event *event)
{
    struct side *side = event->context;
    struct side **current =
        &world.established[side->host - net.hosts][event->peer.bytes[0]][event->tag];
    INVARIANT(side->host == arg && side->wire == event->wire && !side->ended);
    world.callbacks++;
    totals[event->kind]++;
    if (event->kind == FABOSD_WIRE_ESTABLISHED) {
        INVARIANT(*current == NULL);
        *current = side;
        check_established(side, side_in(event));
        return;
    }
    INVARIANT(is_justified(side, event->kind));
    side->ended = true;
    side->died = has_crashed(side) && !side->closed;
    side->ending = event->kind;
    if (*current == side)
        *current = NULL;
}

static void boot(struct host *host)
{
    if (host->wireup == NULL)
        net_boot(host, (struct fabosd_wireup_opts){.on_event = on_event,
                                                   .on_request = on_request,
                                                   .half_open_max = world.half_open_max});
}

static void connect_hosts(struct host *host, struct host *peer, uint64_t tag)
{
    if (host->wireup == NULL)
        return;
    struct side *side = draft_side(host, peer, tag);
    const struct fabosd_wire_address address = {1, {(uint8_t)(peer - net.hosts)}};
    const int rc = fabosd_wire_connect(&side->wire, host->wireup, &address, tag,
                                       &(struct fabosd_wire_opts){&world.count, 1, side});
    CHECK(rc == 0 || rc == 1);
    if (rc == 0)
        world.count++;
}

static void close_side(struct side *side)
{
    if (has_crashed(side))
        return;
    const int rc = fabosd_wire_close(side->host->wireup, side->wire);
    INVARIANT(rc == (side->ended || side->closed ? -ENOENT : 0));
    side->closed = true;
}

/* Two hosts and one tag get most of the action, so that actions collide. */
static void act(bool hostile)
{
    const uint32_t from = net_random(net_chance(80) ? 2 : HOSTS);
    const uint32_t to = from < 2 && net_chance(80) ? 1 - from : (from + 1) % HOSTS;
    struct host *host = &net.hosts[from];
    const uint64_t tag = net_chance(20);
    const uint32_t choice = net_random(100);
    if (choice < 50) {
        connect_hosts(host, &net.hosts[to], tag);
        if (choice < 15)
            connect_hosts(&net.hosts[to], host, tag);
    } else if (choice < 72) {
        if (world.count > 0)
            close_side(&world.sides[world.count - 1 - net_random(world.count < 4 ? 1 : 4)]);
    } else if (choice < 82) {
        net_crash(host);
        if (!hostile || net_chance(70))
            boot(host);
    } else if (choice < 90 && hostile) {
        net.cut[from][to] = true;
        net.cut[to][from] = net_chance(50);
    } else {
        net.cut[from][to] = net.cut[to][from] = false;
        boot(host);
    }
}

static void begin(uint64_t seed)
{
    net_reset(seed);
    world = (struct world){.seed = seed, .calm_since = INT64_MAX};
    for (struct host *host = net.hosts; host < net.hosts + HOSTS; host++)
        host->timeout = FABOSD_MSEC(LONGEST_TIMEOUT_MS >> net_random(4));
}

static void storm(void)
{
    const bool hostile = net_chance(75);
    net.loss = hostile ? 10 * net_random(6) : 0;
    net.delay_ms = hostile ? 1U << net_random(10) : 10;
    net.duplication = net_random(30);
    net.replay = net_random(20);
    world.rejection = 10;
    world.ambush = hostile ? 15 : 0;
    world.half_open_max = hostile && net_chance(10) ? 1 : 0;
    world.calm_since = hostile ? INT64_MAX : INT64_MIN;
    for (int i = 0; i < HOSTS; i++)
        boot(&net.hosts[i]);
    for (int i = 0; i < 24; i++) {
        act(hostile);
        net_run(FABOSD_MSEC(net_random(1U << net_random(12))));
    }
}

/* Every pair ends up with one wire for each tag, of which both sides agree. */
static void calm(void)
{
    if (world.calm_since == INT64_MAX)
        world.calm_since = net.now + FABOSD_MSEC(net.delay_ms);
    net.loss = net.duplication = net.replay = world.rejection = world.ambush = 0;
    net.delay_ms = 5;
    memset(net.cut, 0, sizeof net.cut);
    for (int i = 0; i < HOSTS; i++)
        boot(&net.hosts[i]);
    net_run(FABOSD_MSEC(LONGEST_TIMEOUT_MS + 1000));
    for (int i = 0; i < HOSTS; i++) {
        connect_hosts(&net.hosts[i], &net.hosts[(i + 1) % HOSTS], 0);
        if (net_chance(50))
            connect_hosts(&net.hosts[(i + 1) % HOSTS], &net.hosts[i], 0);
    }
    net_run(FABOSD_MSEC(world.half_open_max != 0 ? LONGEST_TIMEOUT_MS : 200));
    for (int i = 0; i < HOSTS; i++)
        INVARIANT(world.established[i][(i + 1) % HOSTS][0] != NULL || world.half_open_max != 0);
    for (const struct side *side = world.sides; side < world.sides + world.count; side++)
        INVARIANT(side->ended ||
                  (side->partner && !side->partner->ended && side->partner->partner == side));
}

static void check_that_the_past_changes_nothing(void)
{
    const int callbacks = world.callbacks;
    net_replay_all();
    net_run(FABOSD_MSEC(100));
    INVARIANT(world.callbacks == callbacks);
}

static void close_all(void)
{
    for (struct side *side = world.sides; side < world.sides + world.count; side++)
        close_side(side);
    net_run(FABOSD_MSEC(100));
    for (const struct side *side = world.sides; side < world.sides + world.count; side++)
        INVARIANT(side->ended);
}

static void finish(long allocations)
{
    net_run(FABOSD_MSEC(2 * LONGEST_TIMEOUT_MS));
    for (struct host *host = net.hosts; host < net.hosts + HOSTS; host++) {
        struct fabosd_wireup_stats stats;
        fabosd_wireup_stats(&stats, host->wireup);
        INVARIANT(stats.wires == 0 && stats.half_open == 0 && stats.closing == 0);
        INVARIANT(fabosd_wireup_next_deadline(host->wireup) == FABOSD_FOREVER);
        net_crash(host);
    }
    INVARIANT(net_allocations() == allocations);
}

TEST(random_schedules_keep_the_invariants)
{
    const uint64_t first = strtoull(test_variant(), NULL, 10);
    const int schedules = test_rounds(2000);
    for (uint64_t seed = first; seed < first + (uint64_t)schedules; seed++) {
        const long allocations = net_allocations();
        begin(seed);
        storm();
        calm();
        if (seed % 2 == 0)
            check_that_the_past_changes_nothing();
        close_all();
        if (seed % 2 == 1)
            check_that_the_past_changes_nothing();
        finish(allocations);
    }
    for (int kind = FABOSD_WIRE_ESTABLISHED; kind <= FABOSD_WIRE_PEER_RESTARTED; kind++)
        CHECK(totals[kind] > schedules / 10);
}

/* A round trip then succeeds one time in four, and a connect has about 25 tries for its two. */
TEST(at_half_loss_nearly_every_connect_gets_through)
{
    const int connects = 1000;
    int through = 0;
    for (int seed = 0; seed < connects; seed++) {
        begin((uint64_t)seed);
        net.loss = 50;
        net.delay_ms = 1;
        for (int i = 0; i < 2; i++) {
            net.hosts[i].timeout = FABOSD_MSEC(4000);
            boot(&net.hosts[i]);
        }
        connect_hosts(&net.hosts[0], &net.hosts[1], 0);
        while (world.sides[0].partner == NULL && !world.sides[0].ended)
            net_run(FABOSD_MSEC(100));
        through += world.sides[0].partner != NULL;
        net_crash(&net.hosts[0]);
        net_crash(&net.hosts[1]);
    }
    (void)printf("%d of %d\n", through, connects);
    CHECK(through >= connects * 99 / 100);
}

static void do_nothing(void *arg)
{
    (void)arg;
}

static void close_in_a_step(void *arg)
{
    const long allocations = net_allocations();
    fabosd_wireup_close(((struct host *)arg)->wireup);
    CHECK_EQ(net_allocations(), allocations - 1);
}

static void close_at_rest(void *arg)
{
    fabosd_wireup_close(net.hosts[0].wireup);
    CHECK_EQ(net_allocations(), *(const long *)arg);
}

/* To the child, this is a fork while another thread holds the lock. */
static void fork_under_the_lock(void *arg)
{
    struct host **host = arg;
    if (*host != NULL)
        child_finish(child_start(close_in_a_step, *host));
    *host = NULL;
}

TEST(a_forked_child_frees_the_wires_unless_they_were_being_changed)
{
    struct host *armed = NULL;
    long allocations = net_allocations();
    const struct fabosd_lock lock = {do_nothing, do_nothing, fork_under_the_lock, &armed};
    begin(0);
    net_boot(&net.hosts[0], (struct fabosd_wireup_opts){.lock = lock});
    connect_hosts(&net.hosts[0], &net.hosts[1], 0);
    child_finish(child_start(close_at_rest, &allocations));
    armed = &net.hosts[0];
    connect_hosts(&net.hosts[0], &net.hosts[1], 1);
    CHECK(armed == NULL);
    net_crash(&net.hosts[0]);
}
