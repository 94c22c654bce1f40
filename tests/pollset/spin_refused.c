/* Where the kernel refuses a doorbell, the set works as usual and says why. */
#include "linux/doorbell_rings.h"
#include "pollset/spin_fixture.h"
#include "support/machine.h"

#include <string.h>
#include <sys/syscall.h>

static int mentions;
static const char *reason = "";
static bool gave_reason;

static void count_mentions(void *arg, enum fabosd_log_level level, const char *message)
{
    (void)arg;
    mentions += level == FABOSD_LOG_INFO && strstr(message, "FABOSD_POLLSET_SPIN") != NULL;
    gave_reason |= strstr(message, reason) != NULL;
}

static const struct fabosd_logger logger = {count_mentions, NULL, FABOSD_LOG_INFO};

static void listen_for(const char *words)
{
    mentions = 0;
    reason = words;
    gave_reason = false;
    fabosd_log_set(&logger);
}

static void expect_plain_set(const struct watched *watched)
{
    for (int i = 0; i < 2; i++) {
        spin_idly(watched->set, SPINS_TO_RETRY);
        expect_byte_at_once(watched);
    }
    CHECK(!fabosd_pollset_spins(watched->set));
    CHECK(mentions == 1 && gave_reason);
}

static void expect_fallback(enum fabosd_poll_backend backend, int cause, const char *words)
{
    struct watched watched = {NULL, open_pair()};
    struct fabosd_pollset_opts opts = {.backend = backend, .flags = FABOSD_POLLSET_REQUIRE_SPIN};
    const int before = count_open_fds();
    CHECK_EQ(fabosd_pollset_open(&watched.set, &opts), cause);
    CHECK(watched.set == NULL && count_open_fds() == before && count_rings() == 0);

    listen_for(words);
    opts.flags = FABOSD_POLLSET_SPIN;
    CHECK_OK(fabosd_pollset_open(&watched.set, &opts));
    watch(watched.set, watched.pair.near, FABOSD_IN);
    expect_plain_set(&watched);
    fabosd_pollset_close(watched.set);
}

static void open_and_close(void *unused)
{
    (void)unused;
    fabosd_pollset_close(open_set());
}

/* In a child, so that this process has no spare context. */
static void skip_unless_it_spins(void)
{
    child_finish(child_start(open_and_close, NULL));
}

/* The latest filter has the last word. EINVAL is how a kernel before 4.19 answers a poll. */
TEST(denied_or_old_aio_falls_back_and_says_so)
{
    skip_unless_it_spins();
    expect_fallback(FABOSD_POLL_POLL, -ENOSYS, strerror(ENOSYS));
    refuse_call(SYS_io_submit, EPERM);
    expect_fallback(FABOSD_POLL_EPOLL, -EPERM, strerror(EPERM));
    refuse_call(SYS_io_submit, EINVAL);
    expect_fallback(FABOSD_POLL_EPOLL, -ENOSYS, strerror(ENOSYS));
    static const int refusals[] = {EPERM, ENOSYS, ENOMEM, EAGAIN};
    for (size_t i = 0; i < COUNT(refusals); i++) {
        refuse_call(SYS_io_setup, (unsigned)refusals[i]);
        expect_fallback(FABOSD_POLL_EPOLL, -refusals[i],
                        refusals[i] == EAGAIN ? "fs.aio-max-nr" : strerror(refusals[i]));
    }
}

static char usual_limit[32];

static void open_without_contexts(void *unused)
{
    (void)unused;
    CHECK_OK(write_setting("/proc/sys/fs", "aio-max-nr", "0"));
    expect_fallback(FABOSD_POLL_EPOLL, -EAGAIN, "fs.aio-max-nr");
}

static void restore_limit(void)
{
    CHECK_OK(write_setting("/proc/sys/fs", "aio-max-nr", usual_limit));
}

TEST(machine_out_of_contexts_falls_back_and_says_so)
{
    skip_unless_disposable();
    skip_unless_it_spins();
    CHECK(fabosd_file_read("/proc/sys/fs", "aio-max-nr", usual_limit, sizeof usual_limit) > 0);
    run_and_restore(open_without_contexts, restore_limit);
}

static bool drops_requests, lacks_room;
static _Atomic(struct fabosd__ring *) last_ring;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*) */
long __real_syscall(long number, void *a, long b, long c, long d, long e, long f);
long __wrap_syscall(long number, void *a, long b, long c, long d, long e, long f);

long __wrap_syscall(long number, void *a, long b, long c, long d, long e, long f)
{
    if (number != SYS_io_submit)
        return __real_syscall(number, a, b, c, d, e, f);
    last_ring = a;
    errno = EAGAIN;
    if (lacks_room)
        return -1;
    return drops_requests ? b : __real_syscall(number, a, b, c, d, e, f);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

TEST(kernel_that_has_not_rung_when_the_writer_returns_is_refused)
{
    skip_unless_it_spins();
    drops_requests = true;
    expect_fallback(FABOSD_POLL_EPOLL, -ENOSYS, "late");
}

/* The test rewrites a completion to what a kernel worker leaves. */
TEST(doorbell_that_a_worker_has_rung_is_given_up)
{
    const struct watched watched = open_watched();
    expect_byte_at_once(&watched);
    last_ring->events[last_ring->head].res = POLLIN | POLLRDNORM;
    listen_for("late");
    expect_plain_set(&watched);
    fabosd_pollset_close(watched.set);
    CHECK_EQ(count_rings(), 0);
}

TEST(later_denial_ends_spinning_and_says_so)
{
    const struct watched watched = open_watched();
    listen_for(strerror(EPERM));
    refuse_call(SYS_io_submit, EPERM);
    expect_plain_set(&watched);
    fabosd_pollset_close(watched.set);
    CHECK_EQ(count_rings(), 0);
}

/* The kernel lets a file's event take 500 paths through two instances, and each valve is one. */
TEST(doorbell_gives_way_at_the_limit_on_nesting)
{
    for (int nests = 0; nests < 2; nests++) {
        const struct watched watched = open_watched();
        const struct pair shared = open_pair();
        expect_ring(&watched);
        listen_for(strerror(ENOSPC));
        for (int i = 0; i < (nests ? 200 : 300); i++)
            watch(watched.set, dup(shared.near), FABOSD_IN);
        CHECK(!nests || fabosd_pollset_fd(watched.set) >= 0);
        expect_byte_at_once(&watched);
        expect_plain_set(&watched);
        fabosd_pollset_close(watched.set);
    }
}

TEST(shortage_only_suspends_spinning)
{
    const struct watched watched = open_watched();
    listen_for(strerror(EAGAIN));
    lacks_room = true;
    expect_plain_set(&watched);
    lacks_room = false;
    expect_ring(&watched);
    fabosd_pollset_close(watched.set);
}
