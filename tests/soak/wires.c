/* Workers connect to a server over loopback, from a lasting client and from fresh ones. Both ends
 * of every wire must report it established, and then closed. */
#include "soak/soak.h"

#include <string.h>

enum {
    CALLERS = 2,
    STEPS_PER_FRESH_CLIENT = 8
};

/* One end of a wire. */
struct end {
    sem_t established, closed;
};

/* A tag is a new number each time, and modulo CALLERS it tells the caller. */
static struct caller {
    uint64_t tag;
    struct end near, far;
} callers[CALLERS];

static struct host {
    struct fabosd_pollset *set;
    struct fabosd_wireup *wireup;
    pthread_t pump;
} server, client;

static atomic_bool quit;

/* ---- Hosts ---- */

/* Each end gives the tag as its fabric address. */
static struct fabosd_wire_opts wire_opts(const uint64_t *tag, struct end *end)
{
    return (struct fabosd_wire_opts){.data = tag, .size = sizeof *tag, .context = end};
}

static void on_request(void *arg, const struct fabosd_wire_event *event)
{
    const struct fabosd_wire_opts opts = wire_opts(&event->tag, &callers[event->tag % CALLERS].far);
    (void)arg;
    CHECK_OK(fabosd_wire_accept(event->wireup, event->wire, &opts));
}

static void on_event(void *arg, const struct fabosd_wire_event *event)
{
    struct end *end = event->context;
    (void)arg;
    if (event->kind == FABOSD_WIRE_ESTABLISHED) {
        CHECK(event->size == sizeof event->tag && !memcmp(event->data, &event->tag, event->size));
        CHECK_OK(sem_post(&end->established));
    } else {
        CHECK_EQ(event->kind, FABOSD_WIRE_CLOSED);
        CHECK_OK(sem_post(&end->closed));
    }
}

static void open_host(struct host *host)
{
    const struct fabosd_wireup_opts opts = {.on_event = on_event,
                                            .on_request = on_request,
                                            .timeout_ns = NS_PER_SECOND * 2 * PATIENCE_SECONDS};
    CHECK_OK(fabosd_pollset_open(&host->set, NULL));
    CHECK_OK(fabosd_wireup_open_udp(&host->wireup, host->set, NULL, &opts));
    tally(WIREUPS);
}

static void close_host(const struct host *host)
{
    fabosd_wireup_close(host->wireup);
    fabosd_pollset_close(host->set);
}

static void turn(const struct host *host)
{
    struct fabosd_event event;
    const int64_t timeout_ns = fabosd_wireup_next_deadline(host->wireup);
    CHECK(fabosd_pollset_wait(host->set, &event, 1, timeout_ns) >= 0);
    CHECK(fabosd_wireup_progress(host->wireup) >= 0);
}

static void *pump(void *host)
{
    while (!quit)
        turn(host);
    return NULL;
}

/* ---- Callers ---- */

static uint64_t call_server(const struct host *host, struct caller *caller)
{
    const struct fabosd_wire_address address = fabosd_wireup_address(server.wireup);
    const struct fabosd_wire_opts opts = wire_opts(&caller->tag, &caller->near);
    uint64_t wire = 0;
    caller->tag += CALLERS;
    CHECK_OK(fabosd_wire_connect(&wire, host->wireup, &address, caller->tag, &opts));
    tally(WIRES);
    return wire;
}

static void use_lasting_client(struct caller *caller)
{
    const uint64_t wire = call_server(&client, caller);
    CHECK(arrives(&caller->near.established));
    CHECK_OK(fabosd_wire_close(client.wireup, wire));
}

static void use_fresh_client(struct caller *caller)
{
    struct host host;
    open_host(&host);
    call_server(&host, caller);
    while (sem_trywait(&caller->near.established) != 0)
        turn(&host);
    close_host(&host);
}

static void check_no_more_events(struct end *end)
{
    CHECK(sem_trywait(&end->established) != 0 && sem_trywait(&end->closed) != 0);
}

static void step(void *arg, uint64_t *random)
{
    struct caller *caller = arg;
    if (random_below(random, STEPS_PER_FRESH_CLIENT) == 0)
        use_fresh_client(caller);
    else
        use_lasting_client(caller);
    CHECK(arrives(&caller->far.established));
    CHECK(arrives(&caller->near.closed));
    CHECK(arrives(&caller->far.closed));
    check_no_more_events(&caller->near);
    check_no_more_events(&caller->far);
}

/* ---- The activity ---- */

static void init_end(struct end *end)
{
    CHECK_OK(sem_init(&end->established, 0, 0));
    CHECK_OK(sem_init(&end->closed, 0, 0));
}

static void open_wires(void)
{
    open_host(&server);
    open_host(&client);
    for (size_t i = 0; i < CALLERS; i++) {
        callers[i].tag = i;
        init_end(&callers[i].near);
        init_end(&callers[i].far);
        add_worker(step, &callers[i]);
    }
    server.pump = start_thread(pump, &server);
    client.pump = start_thread(pump, &client);
}

static void close_hosts(void)
{
    close_host(&client);
    close_host(&server);
}

static void stop_pump(const struct host *host)
{
    CHECK_OK(fabosd_pollset_wake(host->set));
    CHECK_OK(pthread_join(host->pump, NULL));
}

static void close_wires(void)
{
    quit = true;
    stop_pump(&server);
    stop_pump(&client);
    close_hosts();
}

const struct activity wire_activity = {open_wires, close_hosts, close_wires};
