/* With more ready than a wait takes, all get their turn. */
#include "pollset/fixture.h"

enum {
    MOST = 400, /* several of the library's batches */
    FD_LIMIT = 1024
};

/* Registers `count` readable and writable descriptors; each `file_every`th is a file. */
static struct fabosd_pollset *open_busy_set(int *fds, int count, uint32_t events, int file_every)
{
    need_descriptors(FD_LIMIT);
    struct fabosd_pollset *set = open_set();
    const int socket = open_readable_pair().near;
    const int file = open_file();
    for (int i = 0; i < count; i++) {
        fds[i] = dup(file_every > 0 && i % file_every == 0 ? file : socket);
        CHECK(fds[i] >= 0 && fds[i] < FD_LIMIT);
        watch(set, fds[i], events);
    }
    return set;
}

/* Checks that so many waits are full, repeat nothing within one, and serve all of `fds`. */
static void expect_served(struct fabosd_pollset *set, const int *fds, int count, int max, int waits)
{
    int served_in[FD_LIMIT] = {0};
    for (int wait = 1; wait <= waits; wait++) {
        struct fabosd_event events[MOST + 1];
        const int got = fabosd_pollset_wait(set, events, max, 0);
        CHECK_EQ(got, max < count ? max : count);
        for (int i = 0; i < got; i++) {
            CHECK(events[i].context == context_of(events[i].fd));
            CHECK(served_in[events[i].fd] != wait);
            served_in[events[i].fd] = wait;
        }
    }
    for (int i = 0; i < count; i++)
        CHECK(served_in[fds[i]] != 0);
}

TEST(sixty_four_ready_are_served_in_eight_waits_of_eight)
{
    int fds[64];
    struct fabosd_pollset *set = open_busy_set(fds, 64, FABOSD_IN, 0);
    for (int lap = 0; lap < 3; lap++)
        expect_served(set, fds, 64, 8, 8);
    fabosd_pollset_close(set);
}

TEST(files_and_sockets_take_turns)
{
    int fds[60];
    struct fabosd_pollset *set = open_busy_set(fds, 60, FABOSD_IN, 3);
    expect_served(set, fds, 60, 1, 60);
    expect_served(set, fds, 60, 7, 9);
    fabosd_pollset_close(set);
}

/* On kqueue each direction has a turn of its own. */
TEST(descriptors_ready_both_ways_take_turns)
{
    int fds[64];
    struct fabosd_pollset *set = open_busy_set(fds, 64, IN_OUT, 5);
    expect_served(set, fds, 64, 8, backend_under_test() == FABOSD_POLL_KQUEUE ? 16 : 8);
    fabosd_pollset_close(set);
}

TEST(deleting_the_last_slot_between_waits_leaves_no_stale_cursor)
{
    int fds[64];
    struct fabosd_pollset *set = open_busy_set(fds, 64, FABOSD_IN, 0);
    for (int count = 64; count > 0; count--) {
        expect_served(set, fds, count, 8, (count + 7) / 8);
        CHECK_OK(fabosd_pollset_del(set, fds[count - 1]));
    }
    expect_quiet(set);
    fabosd_pollset_close(set);
}

TEST(one_wait_takes_hundreds_of_events)
{
    int fds[MOST];
    struct fabosd_pollset *set = open_busy_set(fds, MOST, IN_OUT, 7);
    expect_served(set, fds, MOST, MOST + 1, 1);
    expect_served(set, fds, MOST, MOST, 1);
    fabosd_pollset_close(set);
}

TEST(waits_of_any_size_are_fair)
{
    static const int sizes[] = {127, 128, 129, 255, 256, 257, 399};
    int fds[MOST];
    struct fabosd_pollset *set = open_busy_set(fds, MOST, FABOSD_IN, 7);
    for (size_t i = 0; i < COUNT(sizes); i++)
        expect_served(set, fds, MOST, sizes[i], (MOST + sizes[i] - 1) / sizes[i]);
    fabosd_pollset_close(set);
}
