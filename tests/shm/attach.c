/* Attaching, by name and by descriptor. */
#include "shm/segments.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Checks that an attach with a timeout ends in `error`, and not early. */
static void check_wait_runs_out(size_t min_size, int error)
{
    const int64_t start = fabosd_clock_ns();
    CHECK_EQ(try_attach(name, OPTS(.timeout_ns = SHORT_WAIT, .min_size = min_size)), error);
    CHECK(fabosd_clock_ns() - start >= SHORT_WAIT);
}

/* Shows that the segment is not to be had yet, says so, and then waits for it. */
static void await_segment(int line, const void *opts)
{
    const size_t min_size = ((const struct fabosd_shm_opts *)opts)->min_size;
    tell(line, try_attach(name, OPTS(.min_size = min_size)));
    struct fabosd_shm *shm = attach(opts);
    CHECK_EQ(fabosd_shm_size(shm), query(shm).creator != 0 ? SIZE : foreign_size(SIZE));
    tell(line, is_filled(shm));
    fabosd_shm_close(shm);
}

static void publish_to(struct peer waiter, struct fabosd_shm *held)
{
    fill(held);
    CHECK_OK(fabosd_shm_publish(held));
    CHECK(hear(waiter.line));
    peer_finish(waiter);
    fabosd_shm_close(held);
}

TEST(missing_name_is_enoent)
{
    CHECK_EQ(try_attach(name, NULL), -ENOENT);
    check_wait_runs_out(0, -ENOENT);
    CHECK(!exists(name));
}

TEST(signals_do_not_shorten_a_wait)
{
    interrupt_every(FABOSD_MSEC(2));
    check_wait_runs_out(0, -ENOENT);
    interrupt_every(0);
}

TEST(attacher_and_owner_share_the_memory)
{
    struct fabosd_shm *shm = create(NULL);
    struct fabosd_shm *attached = attach(NULL);
    CHECK(fabosd_shm_addr(attached) != fabosd_shm_addr(shm));
    fill(attached);
    CHECK(is_filled(shm));
    fabosd_shm_close(shm);
    fabosd_shm_close(attached);
}

TEST(attach_failure_keeps_owner_segment)
{
    const struct peer owner = owner_start(name, NULL);
    CHECK_EQ(try_attach(name, OPTS(.min_size = SIZE + 1, .timeout_ns = FABOSD_FOREVER)), -ERANGE);
    CHECK_EQ(try_attach(name, OPTS(.huge = FABOSD_HUGE_REQUIRE)), -ENOTSUP);
    check_intact(name);
    tell(owner.line, 0);
    peer_finish(owner);
}

TEST(attacher_close_keeps_owner_segment)
{
    struct fabosd_shm *shm = create(NULL);
    fill(shm);
    CHECK_OK(try_attach(name, OPTS(.min_size = SIZE)));
    CHECK_OK(try_attach_fd(fabosd_shm_fd(shm), NULL));
    check_intact(name);
    CHECK_EQ(fabosd_shm_owner_alive(shm), can_recover() ? 1 : -ENOTSUP);
    fabosd_shm_close(shm);
}

/* The kernel answers with EFAULT where a store would raise a signal. */
static bool is_writable(const struct fabosd_shm *shm)
{
    const int fd = open("/dev/zero", O_RDONLY);
    const ssize_t done = read(fd, fabosd_shm_addr(shm), 1);
    CHECK(done == 1 || errno == EFAULT);
    CHECK_OK(close(fd));
    return done == 1;
}

TEST(read_only_attach_is_not_writable)
{
    struct fabosd_shm *shm = create(NULL);
    struct fabosd_shm *by_name = attach(OPTS(.flags = FABOSD_SHM_READONLY));
    struct fabosd_shm *by_fd = NULL;
    CHECK_OK(fabosd_shm_attach_fd(&by_fd, fabosd_shm_fd(shm), OPTS(.flags = FABOSD_SHM_READONLY)));
    CHECK(is_writable(shm));
    fill(shm);
    CHECK(!is_writable(by_name) && !is_writable(by_fd));
    CHECK(is_filled(by_name) && is_filled(by_fd));
    CHECK_EQ(try_attach_fd(fabosd_shm_fd(by_name), NULL), -EACCES);
    fabosd_shm_close(by_fd);
    fabosd_shm_close(by_name);
    fabosd_shm_close(shm);
}

TEST(held_segment_appears_when_published)
{
    struct fabosd_shm *shm = create(OPTS(.flags = FABOSD_SHM_HOLD));
    CHECK_EQ(query(shm).state, FABOSD_SHM_UNFINISHED);
    check_wait_runs_out(0, -ENOENT);
    CHECK_EQ(try_attach_fd(fabosd_shm_fd(shm), NULL), -ENOENT);
    CHECK_EQ(try_create(name, SIZE, NULL), -EEXIST);
    fill(shm);
    CHECK_OK(fabosd_shm_publish(shm));
    CHECK_OK(fabosd_shm_publish(shm));
    check_intact(name);
    fabosd_shm_close(shm);
}

TEST(waiting_attach_sees_all_that_was_written_before_publishing)
{
    const struct peer waiter = peer_start(await_segment, OPTS(.timeout_ns = FABOSD_FOREVER));
    CHECK_EQ(hear(waiter.line), -ENOENT);
    publish_to(waiter, create(OPTS(.flags = FABOSD_SHM_HOLD)));
}

TEST(waiting_attach_takes_a_stale_segment_for_absent)
{
    skip_unless_layer_has("shm-recovery");
    make_orphan(name, NULL);
    check_wait_runs_out(0, -EOWNERDEAD);
    const struct peer waiter = peer_start(await_segment, OPTS(.timeout_ns = LONG_WAIT));
    CHECK_EQ(hear(waiter.line), -EOWNERDEAD);
    publish_to(waiter, create(OPTS(.flags = FABOSD_SHM_HOLD)));
}

TEST(foreign_segment_attaches_whole)
{
    static const size_t sizes[] = {1, 63, 64, SIZE};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        CHECK_OK(close(make_foreign(name, sizes[i])));
        struct fabosd_shm *shm = attach(NULL);
        CHECK_EQ(fabosd_shm_size(shm), foreign_size(sizes[i]));
        CHECK(is_filled(shm));
        const struct fabosd_shm_info info = query(shm);
        CHECK_EQ(info.state, FABOSD_SHM_FOREIGN);
        CHECK(info.creator == 0 && !info.reserved);
        CHECK_EQ(fabosd_shm_owner_alive(shm), -ENOTSUP);
        fabosd_shm_close(shm);
        CHECK_OK(shm_unlink(name));
    }
}

static void grow_for_waiter(int fd, size_t min_size, int error_before)
{
    const struct peer waiter =
        peer_start(await_segment, OPTS(.timeout_ns = LONG_WAIT, .min_size = min_size));
    CHECK_EQ(hear(waiter.line), error_before);
    check_wait_runs_out(min_size, error_before);
    CHECK_OK(ftruncate(fd, SIZE));
    hear(waiter.line);
    peer_finish(waiter);
}

TEST(attacher_between_shm_open_and_ftruncate_never_maps_size_zero)
{
    grow_for_waiter(make_foreign(name, 0), 0, -ENOENT);
}

TEST(attacher_waits_for_a_foreign_segment_to_reach_min_size)
{
    if (!objects_are_files())
        test_skip("shared memory is sized only once here");
    grow_for_waiter(make_foreign(name, 100), SIZE, -ERANGE);
}

static void fill_through_fd(int line, const void *fd)
{
    struct fabosd_shm *shm = NULL;
    tell(line, try_attach_fd(*(const int *)fd, NULL));
    CHECK_OK(fabosd_shm_attach_fd(&shm, *(const int *)fd, OPTS(.timeout_ns = LONG_WAIT)));
    CHECK_EQ(fabosd_shm_size(shm), SIZE);
    fill(shm);
    fabosd_shm_close(shm);
}

TEST(nameless_segment_is_shared_by_descriptor)
{
    struct fabosd_shm *shm = NULL;
    CHECK_OK(fabosd_shm_create(&shm, NULL, SIZE, OPTS(.flags = FABOSD_SHM_HOLD)));
    CHECK(is_zero(shm));
    const int fd = fabosd_shm_fd(shm);
    const struct peer user = peer_start(fill_through_fd, &fd);
    CHECK_EQ(hear(user.line), -ENOENT);
    CHECK_OK(fabosd_shm_publish(shm));
    peer_finish(user);
    CHECK(is_filled(shm));
    CHECK_OK(fabosd_shm_unlink(shm));
    fabosd_shm_close(shm);
}

TEST(passed_descriptor_stays_the_callers)
{
    struct fabosd_shm *shm = NULL;
    const int fd = make_foreign(name, SIZE);
    CHECK_EQ(try_attach_fd(fd, OPTS(.min_size = foreign_size(SIZE) + 1)), -ERANGE);
    CHECK_OK(try_attach_fd(fd, NULL));
    CHECK_OK(fabosd_shm_attach_fd(&shm, fd, NULL));
    CHECK_OK(close(fd));
    CHECK_EQ(query(shm).size, foreign_size(SIZE));
    CHECK(is_filled(shm));
    fabosd_shm_close(shm);
}

TEST(attach_by_descriptor_waits_for_a_foreign_segment_to_grow)
{
    const int fd = make_foreign(name, 100);
    const int64_t start = fabosd_clock_ns();
    CHECK_EQ(try_attach_fd(fd, OPTS(.min_size = MIB, .timeout_ns = SHORT_WAIT)), -ERANGE);
    CHECK(fabosd_clock_ns() - start >= SHORT_WAIT);
}

TEST(descriptor_of_something_else_is_refused)
{
    int ends[2];
    CHECK_OK(pipe(ends));
    const int others[] = {ends[0], open("/dev/null", O_RDWR), open("/", O_RDONLY)};
    for (size_t i = 0; i < COUNT(others); i++) {
        CHECK_EQ(try_attach_fd(others[i], OPTS(.timeout_ns = FABOSD_FOREVER)), -ENODEV);
        CHECK_OK(close(others[i]));
        CHECK_EQ(try_attach_fd(others[i], NULL), -EBADF);
    }
    CHECK_EQ(try_attach_fd(-1, NULL), -EBADF);
}
