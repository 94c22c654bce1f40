/* One wireup under several threads. */
#include "udp_end.h"

#include <stdatomic.h>

enum {
    WORKERS = 3,
    WIRES_MAX = 200
};

static struct end client, server;
static atomic_bool in_callback, stopping;
static atomic_int established, closed;
static int stage[WORKERS][WIRES_MAX]; /* plain, since callbacks never overlap */

static void on_event(void *arg, const struct fabosd_wire_event *event)
{
    (void)arg;
    CHECK(!atomic_exchange(&in_callback, true));
    int *own = event->context;
    CHECK_EQ(event->kind, *own == 0 ? FABOSD_WIRE_ESTABLISHED : FABOSD_WIRE_CLOSED);
    CHECK(++*own <= 2);
    if (event->kind == FABOSD_WIRE_ESTABLISHED) {
        CHECK_OK(fabosd_wire_close(event->wireup, event->wire));
        if (established % 16 == 0)
            (void)poll(NULL, 0, 1); /* so that another thread finds the last event waiting */
    }
    in_callback = false;
    atomic_fetch_add(event->kind == FABOSD_WIRE_ESTABLISHED ? &established : &closed, 1);
}

static void *serve(void *arg)
{
    const struct end *end = arg;
    while (!stopping) {
        struct fabosd_event event;
        const int64_t timeout = fabosd_wireup_next_deadline(end->wireup);
        CHECK(fabosd_pollset_wait(end->set, &event, 1, timeout) >= 0);
        CHECK(fabosd_wireup_progress(end->wireup) >= 0);
    }
    return NULL;
}

static void connect_one(int *context)
{
    uint64_t wire;
    const struct fabosd_wire_opts opts = {.context = context};
    CHECK_OK(fabosd_wire_connect(&wire, client.wireup, &server.address, (uintptr_t)context, &opts));
}

static void *connect_and_progress(void *arg)
{
    for (int i = 1; i <= test_rounds(WIRES_MAX - 1); i++) {
        connect_one((int *)arg + i);
        CHECK(fabosd_wireup_progress(client.wireup) >= 0);
    }
    return NULL;
}

static void await_closed(int count)
{
    while (closed < count)
        (void)poll(NULL, 0, 1);
    CHECK_EQ(established, count);
}

TEST(events_keep_their_order_under_threads_and_a_sleeper_wakes)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    const struct fabosd_lock shared = fabosd_lock_from_mutex(&mutex);
    const struct fabosd_wireup_opts opts = {
        .on_event = on_event, .timeout_ns = FABOSD_MSEC(100000), .lock = shared};
    CHECK_OK(fabosd_pollset_open(&client.set, &(struct fabosd_pollset_opts){.lock = shared}));
    CHECK_OK(fabosd_wireup_open_udp(&client.wireup, client.set, NULL, &opts));
    end_open(&server, NULL);
    pthread_t loops[2];
    pthread_t workers[WORKERS];
    CHECK_OK(pthread_create(&loops[0], NULL, serve, &client));
    CHECK_OK(pthread_create(&loops[1], NULL, serve, &server));

    /* The second connect finds a loop that sleeps with no deadline. */
    for (int i = 0; i < 2; i++) {
        connect_one(&stage[i][0]);
        await_closed(i + 1);
        while (end_stats(&client).closing > 0)
            (void)poll(NULL, 0, 1);
    }
    for (int i = 0; i < WORKERS; i++)
        CHECK_OK(pthread_create(&workers[i], NULL, connect_and_progress, stage[i]));
    for (int i = 0; i < WORKERS; i++)
        CHECK_OK(pthread_join(workers[i], NULL));
    await_closed(2 + WORKERS * test_rounds(WIRES_MAX - 1));

    stopping = true;
    CHECK(fabosd_pollset_wake(client.set) == 0 && fabosd_pollset_wake(server.set) == 0);
    CHECK(pthread_join(loops[0], NULL) == 0 && pthread_join(loops[1], NULL) == 0);
    end_close(&client);
    end_close(&server);
}
