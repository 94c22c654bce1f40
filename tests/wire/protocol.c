/* The state machine, one chosen order of datagrams at a time. */
#include "node.h"

#include <string.h>

static void check_empty(const struct node *node)
{
    const struct fabosd_wireup_stats stats = node_stats(node);
    CHECK_EQ(stats.wires + stats.half_open + stats.closing, 0);
    CHECK_EQ(fabosd_wireup_next_deadline(node->wireup), FABOSD_FOREVER);
}

/* Connects as far as the REQUEST, which it returns undelivered. */
static struct datagram get_request(struct node *a, struct node *b)
{
    CHECK_OK(node_connect(a, b));
    carry(a, b, HELLO);
    carry(b, a, CHALLENGE);
    return take(a, REQUEST);
}

static void check_quiet(struct node *a, struct node *b)
{
    run(a, b, 3 * TIMEOUT);
    CHECK_STR(events_of(a), "");
    CHECK_STR(events_of(b), "");
}

TEST(a_wire_comes_up_stays_and_closes_on_both_sides)
{
    struct node a = {0};
    struct node b = {0};
    establish(&a, &b);
    check_quiet(&a, &b);
    CHECK_OK(fabosd_wire_close(b.wireup, b.wire));
    run(&a, &b, 0);
    CHECK_STR(events_of(&a), "closed");
    CHECK_STR(events_of(&b), "closed");
    check_empty(&a);
    check_empty(&b);
    CHECK(a.assertions > 0 && b.assertions > 0);
    crash_pair(&a, &b);
}

TEST(a_stale_handle_never_reaches_a_successor)
{
    struct node a = {0};
    struct node b = {0};
    establish(&a, &b);
    const uint64_t old = a.wire;
    CHECK_OK(fabosd_wire_close(a.wireup, old));
    CHECK_EQ(fabosd_wire_close(a.wireup, old), -ENOENT);
    run(&a, &b, 0);
    CHECK_OK(node_connect(&a, &b));
    CHECK(a.wire != old);
    CHECK_EQ(fabosd_wire_close(a.wireup, old), -ENOENT);
    CHECK_EQ(fabosd_wire_close(a.wireup, 0), -ENOENT);
    CHECK_EQ(fabosd_wire_accept(a.wireup, UINT64_MAX, NULL), -ENOENT);
    run(&a, &b, 0);
    CHECK_STR(events_of(&a), "closed established:b");
    crash_pair(&a, &b);
}

TEST(a_rejection_is_asked_for_once_even_if_it_is_lost)
{
    struct node a = {0};
    struct node b = {.rejects = true};
    open_pair(&a, &b);
    CHECK_OK(give(&b, get_request(&a, &b)));
    run(&b, NULL, TIMEOUT / 2);
    run(&a, &b, 0);
    CHECK_STR(events_of(&a), "rejected");
    CHECK_STR(events_of(&b), "requested:a");
    crash_pair(&a, &b);
}

TEST(retries_back_off_with_jitter_and_end_on_the_deadline)
{
    struct node a = {0};
    struct node b = {0};
    open_pair(&a, &b);
    CHECK_OK(node_connect(&a, &b));
    int64_t pauses[64] = {0};
    size_t tries = 0;
    for (; virtual_now < TIMEOUT; virtual_now += pauses[tries++]) {
        take(&a, HELLO);
        CHECK(tries < COUNT(pauses));
        pauses[tries] = fabosd_wireup_next_deadline(a.wireup);
        CHECK(pauses[tries] <= TIMEOUT / 16);
    }
    CHECK(pauses[0] <= FABOSD_MSEC(20) && pauses[2] >= 2 * pauses[0]);
    CHECK(pauses[8] >= TIMEOUT / 32 && pauses[8] != pauses[9]);
    CHECK_EQ(virtual_now, TIMEOUT);
    CHECK_STR(events_of(&a), "timed out");
    check_empty(&a);
    crash_pair(&a, &b);
}

TEST(a_silent_peer_times_out_on_time_despite_duplicates)
{
    struct node a = {0};
    struct node b = {0};
    establish(&a, &b);
    virtual_now += TIMEOUT / 2;
    const struct datagram ping = carry(&b, &a, PING);
    run(&a, NULL, TIMEOUT - 1);
    CHECK_EQ(give(&a, ping), -ENOENT);
    CHECK_STR(events_of(&a), "");
    run(&a, NULL, 1);
    CHECK_STR(events_of(&a), "timed out");
    crash_pair(&a, &b);
}

TEST(peers_with_different_timeouts_stay_up)
{
    struct node a = {.opts.timeout_ns = FABOSD_MSEC(3600 * 1000)};
    struct node b = {.opts.timeout_ns = FABOSD_MSEC(10)};
    open_pair(&a, &b);
    CHECK_OK(give(&b, get_request(&a, &b)));
    take(&b, ACCEPT);
    run(&a, &b, FABOSD_MSEC(1000));
    CHECK_STR(events_of(&a), "established:b");
    CHECK_STR(events_of(&b), "requested:a established:a");
    crash_pair(&a, &b);
}

TEST(a_process_that_was_held_up_asks_before_it_blames_its_peer)
{
    struct node a = {0};
    struct node b = {.opts.timeout_ns = 100 * TIMEOUT};
    establish(&a, &b);
    virtual_now += 5 * TIMEOUT;
    check_quiet(&a, &b);
    crash_pair(&a, &b);
}

TEST(a_hold_up_between_a_ping_and_its_answer_is_excused_once_in_each_silence)
{
    struct node a = {0};
    struct node b = {.opts.timeout_ns = 100 * TIMEOUT};
    establish(&a, &b);
    for (int i = 0; i < 3; i++) {
        check_quiet(&a, &b);
        run(&a, NULL, TIMEOUT / 2);
        virtual_now += 5 * TIMEOUT;
        CHECK_STR(events_of(&a), "");
    }
    virtual_now += 5 * TIMEOUT;
    CHECK_STR(events_of(&a), "timed out");
    crash_pair(&a, &b);
}

TEST(a_connect_that_is_past_its_deadline_does_not_start_over)
{
    struct node a = {0};
    struct node b = {0};
    open_pair(&a, &b);
    const struct datagram request = get_request(&a, &b);
    run(&b, NULL, TIMEOUT);
    CHECK_EQ(give(&b, request), -ENOENT);
    carry(&b, &a, GONE);
    CHECK_STR(events_of(&a), "timed out");
    CHECK_EQ(a.outbox_count, 0);
    crash_pair(&a, &b);
}

TEST(late_requests_neither_make_a_wire_nor_end_one)
{
    struct node a = {0};
    struct node b = {0};
    open_pair(&a, &b);
    CHECK_OK(node_connect(&a, &b));
    const struct datagram hello = carry(&a, &b, HELLO);
    carry(&b, &a, CHALLENGE);
    const struct datagram request = carry(&a, &b, REQUEST);

    /* While the wire lives, once it has closed, beside its successor, and in the peer's next life.
     */
    for (int stage = 0; stage < 4; stage++) {
        if (stage == 1)
            CHECK_OK(fabosd_wire_close(a.wireup, a.wire));
        if (stage == 3) {
            node_crash(&a);
            node_open(&a);
        }
        if (stage >= 2)
            CHECK_OK(node_connect(&a, &b));
        run(&a, &b, TIMEOUT / 8);
        CHECK_STR(events_of(&a), stage == 1 ? "closed" : "established:b");
        CHECK(events_of(&b)[0] != '\0');
        (void)give(&b, hello);
        (void)give(&b, request);
        check_quiet(&a, &b);
        CHECK_EQ(node_stats(&b).wires, stage != 1);
    }
    crash_pair(&a, &b);
}

TEST(a_request_that_outlives_its_sender_spares_the_next_life)
{
    struct node a = {0};
    struct node b = {0};
    open_pair(&a, &b);
    const struct datagram request = get_request(&a, &b);
    node_crash(&a);
    node_open(&a);
    CHECK_OK(give(&b, get_request(&a, &b)));
    CHECK_EQ(give(&b, request), -ENOENT);
    run(&a, &b, 3 * TIMEOUT);
    CHECK_STR(events_of(&a), "established:b");
    CHECK_STR(events_of(&b), "requested:a established:a");
    crash_pair(&a, &b);
}

TEST(a_patient_connect_gets_no_second_wire_after_its_first_was_closed_unheard)
{
    struct node a = {.opts.timeout_ns = 10 * TIMEOUT};
    struct node b = {0};
    open_pair(&a, &b);
    CHECK_OK(give(&b, get_request(&a, &b)));
    CHECK_STR(events_of(&b), "requested:a established:a");
    CHECK_OK(fabosd_wire_close(b.wireup, b.wire));
    run(&b, NULL, 5 * TIMEOUT);
    run(&a, &b, TIMEOUT);
    CHECK_STR(events_of(&a), "closed");
    CHECK_STR(events_of(&b), "closed");
    check_empty(&b);
    crash_pair(&a, &b);
}

TEST(a_restart_is_noticed_whether_or_not_the_peer_connects_again)
{
    struct node a = {0};
    struct node b = {0};
    establish(&a, &b);
    node_crash(&a);
    node_open(&a);
    CHECK_OK(node_connect(&a, &b));
    run(&a, &b, FABOSD_MSEC(20));
    CHECK_STR(events_of(&b), "peer restarted requested:a established:a");
    node_crash(&a);
    node_open(&a);
    run(&a, &b, TIMEOUT / 2);
    CHECK_STR(events_of(&b), "peer restarted");
    crash_pair(&a, &b);
}

TEST(a_connect_outlasts_a_restart_in_the_middle_of_its_handshake)
{
    struct node a = {0};
    struct node b = {0};
    open_pair(&a, &b);
    CHECK_OK(give(&b, get_request(&a, &b)));
    const struct datagram accept = take(&b, ACCEPT);
    node_crash(&b);
    node_open(&b);
    virtual_now += FABOSD_MSEC(20);
    CHECK_EQ(give(&b, take(&a, REQUEST)), -ENOENT);
    carry(&b, &a, GONE);
    CHECK_EQ(give(&a, accept), -ENOENT);
    run(&a, &b, TIMEOUT);
    CHECK_STR(events_of(&a), "established:b");
    crash_pair(&a, &b);
}

TEST(simultaneous_connects_end_in_one_wire_under_both_handles)
{
    /* The second connect comes after each of the first one's datagrams in turn. */
    for (int ahead = 0; ahead <= 3; ahead++) {
        struct node a = {0};
        struct node b = {.rejects = true};
        open_pair(&a, &b);
        CHECK_OK(node_connect(&a, &b));
        for (int i = 0; i < ahead; i++)
            carry(i % 2 ? &b : &a, i % 2 ? &a : &b, (enum type)(HELLO + i));
        CHECK_OK(node_connect(&b, &a));
        run(&a, &b, 2 * TIMEOUT);
        CHECK_STR(events_of(&a), "established:b");
        CHECK_STR(events_of(&b), "established:a");

        const uint64_t held = b.wire;
        CHECK_EQ(node_connect(&b, &a), 1);
        CHECK(b.wire == held && node_stats(&a).wires == 1 && node_stats(&b).wires == 1);
        CHECK_OK(ahead % 2 ? fabosd_wire_close(a.wireup, a.wire)
                           : fabosd_wire_close(b.wireup, held));
        run(&a, &b, 0);
        CHECK_STR(events_of(&a), "closed");
        CHECK_STR(events_of(&b), "closed");
        crash_pair(&a, &b);
    }
}

TEST(a_wireup_can_connect_to_itself)
{
    struct node a = {.name = 'a'};
    node_open(&a);
    CHECK_OK(node_connect(&a, &a));
    for (enum type type = HELLO; type <= ACCEPT; type++)
        carry(&a, &a, type);
    virtual_now += TIMEOUT / 2;
    carry(&a, &a, PING);
    carry(&a, &a, PONG);
    CHECK_OK(fabosd_wire_close(a.wireup, a.wire));
    carry(&a, &a, STOP);
    CHECK_STR(events_of(&a), "established:a closed");
    check_empty(&a);
    node_crash(&a);
}

TEST(a_flood_of_hellos_is_capped_unamplified_and_soon_makes_way)
{
    struct node a = {0};
    struct node b = {.opts.half_open_max = 4};
    open_pair(&a, &b);
    CHECK_OK(node_connect(&a, &b));
    struct datagram hello = take(&a, HELLO);
    for (int i = 0; i < 100; i++) {
        hello.bytes[TAG_AT] = (uint8_t)(100 + i);
        CHECK_EQ(give(&b, hello), i < 4 ? 0 : -ENOBUFS);
        CHECK(i >= 4 || take(&b, CHALLENGE).size == hello.size);
    }
    const struct fabosd_wireup_stats stats = node_stats(&b);
    CHECK(stats.half_open == 4 && stats.no_room == 96 && stats.sent == 4);
    run(&a, &b, TIMEOUT / 2);
    CHECK_STR(events_of(&b), "requested:a established:a");
    CHECK_EQ(node_stats(&b).sent - node_stats(&a).received, 4); /* a challenge is never repeated */
    crash_pair(&a, &b);
}

TEST(rejected_peers_that_fall_silent_are_remembered_only_up_to_the_cap)
{
    struct node a = {0};
    struct node b = {.opts.half_open_max = 4, .rejects = true};
    open_pair(&a, &b);
    for (int i = 0; i < 20; i++) {
        CHECK_OK(give(&b, get_request(&a, &b)));
        take(&b, STOP);
        node_crash(&a);
        node_open(&a);
    }
    CHECK_EQ(node_stats(&b).closing, 4);
    run(&b, NULL, TIMEOUT);
    check_empty(&b);
    crash_pair(&a, &b);
}

static void call_back_in(struct node *node, const struct fabosd_wire_event *event)
{
    const struct node peer = {.name = (char)event->peer.bytes[0]};
    CHECK_EQ(fabosd_wireup_progress(node->wireup), 0);
    if (event->kind == FABOSD_WIRE_REQUESTED) {
        CHECK_OK(node_connect(node, &peer));
        CHECK(node->wire == event->wire);
        CHECK_EQ(fabosd_wire_accept(node->wireup, event->wire, NULL), -EALREADY);
    } else if (event->kind == FABOSD_WIRE_ESTABLISHED) {
        CHECK_OK(fabosd_wire_close(node->wireup, event->wire));
        CHECK_EQ(*(const char *)event->data, peer.name);
    } else {
        CHECK_EQ(fabosd_wire_close(node->wireup, event->wire), -ENOENT);
        CHECK_OK(node_connect(node, &peer));
        node->hook = NULL;
    }
}

TEST(callbacks_may_call_back_in)
{
    struct node a = {0};
    struct node b = {.hook = call_back_in};
    open_pair(&a, &b);
    CHECK_OK(node_connect(&a, &b));
    run(&a, &b, TIMEOUT);
    CHECK_STR(events_of(&a), "established:b closed requested:b established:b");
    CHECK_STR(events_of(&b), "requested:a established:a closed established:a");
    crash_pair(&a, &b);
}

static struct datagram withdrawal;

static void hear_withdrawal(struct node *node, const struct fabosd_wire_event *event)
{
    CHECK_OK(give(node, withdrawal));
    CHECK_EQ(fabosd_wire_accept(node->wireup, event->wire, NULL), -ENOENT);
}

TEST(a_connect_withdrawn_before_it_is_accepted_leaves_no_wire)
{
    for (int turn = 0; turn < 3; turn++) { /* before the request, the callback, or the accept */
        struct node a = {0};
        struct node b = {.hook = hear_withdrawal};
        open_pair(&a, &b);
        const struct datagram request = get_request(&a, &b);
        CHECK_OK(fabosd_wire_close(a.wireup, a.wire));
        withdrawal = take(&a, STOP);
        if (turn == 0)
            (void)give(&b, withdrawal);
        (void)give(&b, request);
        if (turn == 1)
            CHECK_OK(give(&b, withdrawal));
        CHECK_STR(events_of(&a), "closed");
        CHECK_STR(events_of(&b), turn == 2 ? "requested:a" : "");
        check_empty(&b);
        crash_pair(&a, &b);
    }
}

static void connect_too_late(struct node *node, const struct fabosd_wire_event *event)
{
    (void)event;
    CHECK_EQ(node_connect(node, node), -ESHUTDOWN);
}

TEST(closing_the_wireup_ends_its_wires_and_tells_the_peers)
{
    struct node a = {0};
    struct node b = {0};
    establish(&a, &b);
    a.hook = connect_too_late;
    fabosd_wireup_close(a.wireup);
    a.wireup = NULL;
    CHECK_STR(events_of(&a), "closed");
    carry(&a, &b, STOP);
    CHECK_STR(events_of(&b), "closed");
    crash_pair(&a, &b);
}

TEST(a_sleeper_is_woken_once_and_only_for_an_earlier_deadline)
{
    struct node a = {0};
    struct node b = {0};
    open_pair(&a, &b);
    CHECK_OK(node_connect(&a, &b));
    CHECK_OK(node_connect(&a, &a));
    CHECK_EQ(a.wakes, 1);
    CHECK_EQ(fabosd_wireup_next_deadline(a.wireup), 0);
    CHECK_EQ(fabosd_wireup_progress(a.wireup), 0);
    CHECK(fabosd_wireup_next_deadline(a.wireup) > 0);
    CHECK_EQ(a.wakes, 1);
    CHECK_OK(fabosd_wire_close(a.wireup, a.wire));
    CHECK_EQ(a.wakes, 2);
    crash_pair(&a, &b);
}

static int lose(void *arg, const struct fabosd_wire_route *route, const void *bytes, size_t size)
{
    (void)route;
    memcpy(arg, bytes, size);
    return -EIO;
}

TEST(bad_arguments_are_refused_and_the_os_seeds_each_wireup_anew)
{
    static const uint8_t data[FABOSD_WIRE_DATA_MAX + 1];
    uint8_t sent[2][FABOSD_WIRE_DATAGRAM_MAX];
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    const struct fabosd_wireup_opts bad[] = {{.timeout_ns = FABOSD_FOREVER},
                                             {.timeout_ns = FABOSD_MSEC(10) - 1},
                                             {.timeout_ns = FABOSD_MSEC(3600 * 1000) + 1},
                                             {.lock.lock = fabosd_lock_from_mutex(&mutex).lock}};
    struct fabosd_wire_transport transport = {0};
    struct fabosd_wireup *wireup = NULL;
    CHECK_EQ(fabosd_wireup_open(&wireup, &transport, NULL), -EINVAL);
    transport.send = lose;
    for (size_t i = 0; i < COUNT(bad); i++)
        CHECK_EQ(fabosd_wireup_open(&wireup, &transport, &bad[i]), -EINVAL);
    CHECK(wireup == NULL);

    for (int i = 0; i < 2; i++) {
        transport.arg = sent[i];
        CHECK_OK(fabosd_wireup_open(&wireup, &transport, NULL));
        uint64_t wire = 0;
        struct fabosd_wire_route route = {.peer.size = i == 0 ? 0 : 32};
        CHECK_EQ(fabosd_wire_connect(&wire, wireup, &route.peer, 0, NULL), -EINVAL);
        CHECK_EQ(fabosd_wireup_receive(wireup, &route, data, 1), -EINVAL);
        route.peer.size = 31;
        const struct fabosd_wire_opts opts = {.data = data, .size = sizeof data};
        CHECK_EQ(fabosd_wire_connect(&wire, wireup, &route.peer, 0, &opts), -EMSGSIZE);
        CHECK(wire == 0 && fabosd_wireup_next_deadline(wireup) == FABOSD_FOREVER);
        CHECK_OK(fabosd_wire_connect(&wire, wireup, &route.peer, 0, NULL));
        CHECK_EQ(fabosd_wireup_progress(wireup), 0);
        fabosd_wireup_close(wireup);
    }
    CHECK(memcmp(sent[0] + SENDER_AT, sent[1] + SENDER_AT, 8) != 0);
    CHECK_STR(fabosd_wire_event_name((enum fabosd_wire_event_kind)6), "unknown");
}
