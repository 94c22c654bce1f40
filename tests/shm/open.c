/* Create-or-attach. */
#include "shm/segments.h"

#include <fcntl.h>
#include <unistd.h>

static struct fabosd_shm *open_as(bool creator, size_t size, const struct fabosd_shm_opts *opts)
{
    struct fabosd_shm *shm = NULL;
    bool created = !creator;
    CHECK_OK(fabosd_shm_open(&shm, name, size, opts, &created));
    CHECK_EQ(created, creator);
    return shm;
}

TEST(open_creates_then_attaches_and_says_which)
{
    struct fabosd_shm *first = open_as(true, SIZE, NULL);
    fill(first);
    struct fabosd_shm *second = open_as(false, 1, NULL);
    CHECK_EQ(fabosd_shm_size(second), SIZE);
    CHECK(is_filled(second));
    fabosd_shm_close(second);
    CHECK(exists(name));
    fabosd_shm_close(first);
    CHECK(!exists(name));
}

TEST(open_refuses_a_segment_that_is_too_small)
{
    struct fabosd_shm *shm = create(NULL);
    fill(shm);
    CHECK_EQ(try_open(name, SIZE + 1, NULL), -ERANGE);
    CHECK_EQ(try_open(name, 1, OPTS(.min_size = SIZE + 1)), -ERANGE);
    check_intact(name);
    fabosd_shm_close(shm);
}

TEST(open_attaches_a_foreign_segment)
{
    CHECK_OK(close(make_foreign(name, SIZE)));
    fabosd_shm_close(open_as(false, SIZE, NULL));
    check_intact(name);
}

TEST(open_waits_until_its_timeout_for_a_foreign_segment_to_grow)
{
    CHECK_OK(close(make_foreign(name, SIZE)));
    CHECK_EQ(try_open(name, MIB, NULL), -ERANGE);
    const int64_t start = fabosd_clock_ns();
    CHECK_EQ(try_open(name, MIB, OPTS(.timeout_ns = SHORT_WAIT)), -ERANGE);
    CHECK(fabosd_clock_ns() - start >= SHORT_WAIT);
    check_intact(name);
}

TEST(handles_leave_closed_standard_descriptors_closed)
{
    int saved[3];
    for (int fd = 0; fd < 3; fd++)
        saved[fd] = fcntl(fd, F_DUPFD_CLOEXEC, 3);
    for (int fd = 0; fd < 3; fd++)
        (void)close(fd);
    struct fabosd_shm *handles[3] = {open_as(true, SIZE, NULL), open_as(false, SIZE, NULL)};
    CHECK_OK(fabosd_shm_attach_fd(&handles[2], fabosd_shm_fd(handles[0]), NULL));
    int taken = 0;
    for (int fd = 0; fd < 3; fd++) {
        taken += write(fd, "log", 3) >= 0;
        (void)dup2(saved[fd], fd);
    }
    CHECK_EQ(taken, 0);
    CHECK(is_zero(handles[0]));
    CHECK_EQ(query(handles[1]).state, can_recover() ? FABOSD_SHM_LIVE : FABOSD_SHM_UNPROVEN);
    for (size_t i = 0; i < COUNT(handles); i++)
        fabosd_shm_close(handles[i]);
    CHECK(!exists(name));
}

TEST(read_only_open_still_lets_a_creator_write)
{
    struct fabosd_shm *shm = open_as(true, SIZE, OPTS(.flags = FABOSD_SHM_READONLY));
    fill(shm);
    check_intact(name);
    fabosd_shm_close(shm);
}

TEST(open_replaces_a_stale_segment)
{
    make_orphan(name, NULL);
    struct fabosd_shm *shm = open_as(can_recover(), SIZE, NULL);
    CHECK(can_recover() ? is_zero(shm) : is_filled(shm));
    fabosd_shm_close(shm);
}

TEST(open_times_out_on_a_held_segment)
{
    struct fabosd_shm *shm = create(OPTS(.flags = FABOSD_SHM_HOLD));
    CHECK_EQ(try_open(name, SIZE, NULL), -ETIMEDOUT);
    const int64_t start = fabosd_clock_ns();
    CHECK_EQ(try_open(name, SIZE, OPTS(.timeout_ns = SHORT_WAIT)), -ETIMEDOUT);
    CHECK(fabosd_clock_ns() - start >= SHORT_WAIT);
    fabosd_shm_close(shm);
}

static void take_over(int line, const void *arg)
{
    (void)arg;
    tell(line, try_open(name, SIZE, NULL));
    fabosd_shm_close(open_as(true, SIZE, OPTS(.timeout_ns = LONG_WAIT)));
}

TEST(waiting_open_creates_when_the_holder_gives_up)
{
    const struct peer holder = owner_start(name, OPTS(.flags = FABOSD_SHM_HOLD));
    const struct peer heir = peer_start(take_over, NULL);
    CHECK_EQ(hear(heir.line), -ETIMEDOUT);
    tell(holder.line, 0);
    peer_finish(holder);
    peer_finish(heir);
}

static bool open_creates(struct fabosd_shm **out)
{
    bool created = false;
    CHECK_OK(fabosd_shm_open(out, name, SIZE,
                             OPTS(.flags = FABOSD_SHM_HOLD, .timeout_ns = LONG_WAIT), &created));
    if (created) {
        fill(*out);
        CHECK_OK(fabosd_shm_publish(*out));
    }
    CHECK(is_filled(*out));
    return created;
}

TEST(one_of_racing_openers_creates_and_all_share)
{
    for (int round = test_rounds(4); round > 0; round--) {
        if (round % 2 == 1 && can_recover())
            make_orphan(name, NULL);
        CHECK_EQ(race(open_creates), 1);
        CHECK(!exists(name));
    }
}

static void churn(void *arg)
{
    (void)arg;
    for (int round = test_rounds(200); round > 0; round--)
        CHECK_OK(try_open(name, SIZE, NULL));
}

TEST(open_always_succeeds_while_segments_come_and_go)
{
    pid_t children[4];
    for (size_t i = 0; i < COUNT(children); i++)
        children[i] = child_start(churn, NULL);
    for (size_t i = 0; i < COUNT(children); i++)
        child_finish(children[i]);
    CHECK(!exists(name));
}
