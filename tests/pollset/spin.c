/* What the doorbell of FABOSD_POLLSET_SPIN must survive. */
#include "pollset/spin_fixture.h"
#include "support/machine.h"

#include <sys/syscall.h>

/* The lull before decides when the doorbell is armed. */
TEST(event_is_seen_at_once_after_any_number_of_empty_waits)
{
    const struct watched watched = open_watched();
    for (int spins = 0; spins <= SPINS_TO_ARM; spins++) {
        for (int before = 1; before <= SPINS_TO_ARM; before += SPINS_TO_ARM - 1) {
            spin_idly(watched.set, before);
            expect_byte_at_once(&watched);
            spin_idly(watched.set, spins);
            expect_byte_at_once(&watched);
        }
    }
    fabosd_pollset_close(watched.set);
}

TEST(doorbell_goes_round_its_ring)
{
    const struct watched watched = open_watched();
    for (int i = 0; i < 2500; i++) /* a page of 64 KiB holds 2,047 completions */
        expect_ring(&watched);
    fabosd_pollset_close(watched.set);
}

static atomic_bool byte_is_put;

static void *put_byte_soon(void *fd)
{
    CHECK_OK(poll(NULL, 0, 1));
    put_byte(*(int *)fd);
    byte_is_put = true;
    return NULL;
}

/* The waiter stays out of the kernel, where work that was put off might catch up. */
TEST(two_sets_of_one_thread_both_ring)
{
    struct fabosd_pollset *sets[] = {open_set(), open_set()};
    struct pair pair = open_pair();
    watch(sets[0], pair.near, FABOSD_IN);
    watch(sets[1], pair.near, FABOSD_IN);
    for (int round = 0; round < test_rounds(20); round++) {
        spin_idly(sets[0], SPINS_TO_ARM);
        spin_idly(sets[1], SPINS_TO_ARM);
        byte_is_put = false;
        pthread_t writer;
        CHECK_OK(pthread_create(&writer, NULL, put_byte_soon, &pair.far));
        while (!byte_is_put)
            continue;
        struct fabosd_event event;
        CHECK_EQ(fabosd_pollset_wait(sets[round % 2], &event, 1, 0), 1);
        CHECK_EQ(fabosd_pollset_wait(sets[1 - round % 2], &event, 1, 0), 1);
        CHECK_OK(pthread_join(writer, NULL));
        take_byte(pair.near);
    }
    fabosd_pollset_close(sets[0]);
    fabosd_pollset_close(sets[1]);
}

TEST(events_outlive_the_thread_that_armed_and_nothing_leaks)
{
    const int before = count_open_fds();
    struct watched watched = open_watched();
    for (int i = 0; i < 3; i++)
        take_over_and_exit(&watched);
    expect_byte_at_once(&watched);
    fabosd_pollset_close(watched.set);
    close_pair(watched.pair);
    CHECK_EQ(count_rings(), 1);
    CHECK_EQ(count_open_fds(), before);
}

/* The rebuilds meet the doorbell in different states. */
TEST(doorbell_follows_a_rebuild)
{
    const struct watched watched = open_watched();
    for (int i = 0; i < 2; i++) {
        put_byte(delete_too_late(watched.set).far);
        spin_idly(watched.set, 1);
    }
    expect_ring(&watched);
    put_byte(delete_too_late(watched.set).far);
    expect_ring(&watched);
    fabosd_pollset_close(watched.set);
}

/* The doorbell rests after 4,096 events without a lull. */
TEST(doorbell_comes_back_after_long_traffic)
{
    const struct watched watched = open_watched();
    for (int i = 0; i < 2100; i++)
        expect_byte_at_once(&watched);
    for (int i = 0; i < 3; i++)
        expect_ring(&watched);
    fabosd_pollset_close(watched.set);
}

/* Where events come singly, the doorbell is armed before the poller is asked. */
TEST(event_that_follows_another_closely_is_seen_at_once)
{
    const struct watched watched = open_watched();
    for (int i = 0; i < 100; i++) {
        spin_idly(watched.set, i % 20 == 19 ? 0 : SPINS_TO_ARM);
        put_byte(watched.pair.far);
        struct fabosd_event event;
        CHECK_EQ(fabosd_pollset_wait(watched.set, &event, 1, 0), 1);
        take_byte(watched.pair.near);
    }
    CHECK(fabosd_pollset_spins(watched.set));
    fabosd_pollset_close(watched.set);
}

/* Destroying a context is what takes long. These sets close with the doorbell in every state. */
TEST(closed_set_leaves_its_context_to_the_next)
{
    fabosd_pollset_close(open_set());
    refuse_call(SYS_io_setup, EIO);
    for (int spins = 0; spins <= SPINS_TO_ARM; spins++) {
        for (int rung = 0; rung < 2; rung++) {
            const struct watched watched = open_watched();
            expect_ring(&watched);
            expect_byte_at_once(&watched);
            spin_idly(watched.set, spins);
            if (rung)
                put_byte(watched.pair.far);
            fabosd_pollset_close(watched.set);
            close_pair(watched.pair);
        }
    }
    CHECK_EQ(count_rings(), 1);
}

TEST(spinning_needs_no_io_uring)
{
    refuse_call(425, EPERM); /* io_uring_setup, on all machines that run the tests */
    const struct watched watched = open_watched();
    expect_ring(&watched);
    fabosd_pollset_close(watched.set);
}
