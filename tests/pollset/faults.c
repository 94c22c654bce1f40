/* What a pollset costs, and what it does when the OS refuses. */
#include "support/faults.h"
#include "pollset/fixture.h"

#include <string.h>

TEST(wake_makes_no_call_while_nobody_sleeps)
{
    struct fabosd_pollset *set = open_set();
    expect_quiet(set);
    fault_count(NULL);
    CHECK_OK(fabosd_pollset_wake(set));
    CHECK_EQ(fault_stop(), 0);
    expect_woken(set);
    fabosd_pollset_close(set);
}

TEST(wakes_signal_a_sleeper_once)
{
    struct fabosd_pollset *set = open_set();
    struct sleeper sleeper;
    sleeper_start(&sleeper, set);
    fault_count("write");
    for (int i = 0; i < 5; i++)
        CHECK_OK(fabosd_pollset_wake(set));
    CHECK_EQ(sleeper_finish(&sleeper), 0);
    CHECK_EQ(fault_stop(), 1);
    fabosd_pollset_close(set);
}

TEST(interrupted_wake_is_repeated_and_keeps_errno)
{
    struct fabosd_pollset *set = open_set();
    struct pollfd first;
    CHECK_EQ(fabosd_pollset_snapshot(set, &first, 1, NULL), 1);
    fault_fail("write", 0, 2, EINTR);
    errno = EDOM;
    const int rc = fabosd_pollset_wake(set);
    CHECK(errno == EDOM && rc == 0);
    CHECK_EQ(fault_stop(), 3);
    CHECK(is_readable(first.fd, 0));

    fault_fail("read", 0, 2, EINTR);
    expect_woken(set);
    (void)fault_stop();
    CHECK(!is_readable(first.fd, 0));
    fabosd_pollset_close(set);
}

TEST(mod_with_the_same_events_makes_no_call)
{
    struct fabosd_pollset *set = open_set();
    const int fd = open_readable_pair().near;
    struct pollfd first;
    CHECK_EQ(fabosd_pollset_snapshot(set, &first, 1, NULL), 1);
    CHECK_OK(fabosd_pollset_add(set, fd, FABOSD_IN, NULL));
    fault_count(NULL);
    CHECK_OK(fabosd_pollset_mod(set, fd, FABOSD_IN | FABOSD_HUP, context_of(fd)));
    CHECK_EQ(fault_stop(), 0);
    expect_only(set, fd, FABOSD_IN);
    fabosd_pollset_close(set);
}

static bool is_allocation(const char *call)
{
    return strstr(call, "alloc") != NULL;
}

static int allocations;

static int count_allocations(const char *call, const char *path)
{
    (void)path;
    allocations += is_allocation(call);
    return 0;
}

TEST(table_grows_geometrically_and_wait_never_allocates)
{
    need_descriptors(1024);
    struct fabosd_pollset *set = open_set();
    const int source = open_readable_pair().near;
    fault_set_hook(count_allocations);
    for (int i = 0; i < 800; i++)
        watch(set, dup(source), FABOSD_IN);
    CHECK(allocations > 0 && allocations < 50);

    put_byte(delete_too_late(set).far);
    allocations = 0;
    struct fabosd_event events[801];
    CHECK_OK(fabosd_pollset_wake(set));
    CHECK(fabosd_pollset_wait(set, events, COUNT(events), PATIENCE) > 0);
    CHECK_EQ(fabosd_pollset_wait(set, events, COUNT(events), 0), 800);
    (void)fault_stop();
    CHECK_EQ(allocations, 0);
    fabosd_pollset_close(set);
}

static int calls_to_spare;
static int injected;

/* Fails one of the calls that obtain something. */
static int run_short(const char *call, const char *path)
{
    (void)path;
    int error = 0;
    if (is_allocation(call) || strcmp(call, "epoll_ctl") == 0 || strcmp(call, "mmap") == 0)
        error = ENOMEM;
    else if (strstr("eventfd pipe2 epoll_create1", call) != NULL)
        error = EMFILE;
    if (error == 0 || calls_to_spare-- != 0)
        return 0;
    injected = error;
    return error;
}

struct attempt {
    int (*call)(struct attempt *attempt);
    struct fabosd_pollset *set; /* or NULL */
    int fd;
    uint32_t events;
    struct fabosd_pollset *opened;
    struct fabosd_wakeup *wakeup;
};

/* What a failed call must leave as it was. */
struct state {
    int open_fds, lookup;
    uint64_t change_index;
    struct fabosd_event registration;
};

static struct state state_of(const struct attempt *attempt)
{
    struct state state = {.open_fds = count_open_fds()};
    if (attempt->set != NULL) {
        state.lookup = fabosd_pollset_get(&state.registration, attempt->set, attempt->fd);
        state.change_index = fabosd_pollset_change_index(attempt->set);
    }
    return state;
}

/* Fails each call in turn until the attempt succeeds, and returns the number of failures. Nothing
 * in the set may be ready before that. */
static int fail_in_turn(struct attempt *attempt)
{
    const struct state before = state_of(attempt);
    for (int turn = 0;; turn++) {
        calls_to_spare = turn;
        injected = 0;
        fault_set_hook(run_short);
        const int rc = attempt->call(attempt);
        (void)fault_stop();
        CHECK_EQ(rc < 0 ? rc : 0, -injected);
        if (rc >= 0)
            return turn;

        const struct state after = state_of(attempt);
        CHECK(attempt->opened == NULL && attempt->wakeup == NULL);
        CHECK_EQ(after.open_fds, before.open_fds);
        CHECK_EQ(after.lookup, before.lookup);
        CHECK_EQ(after.change_index, before.change_index);
        CHECK_EQ(after.registration.events, before.registration.events);
        CHECK(after.registration.context == before.registration.context);
        if (attempt->set != NULL && attempt->events != 0)
            expect_quiet(attempt->set);
    }
}

static int try_open(struct attempt *attempt)
{
    const struct fabosd_pollset_opts opts = {
        .backend = backend_under_test(),
        .flags = spin_under_test() ? FABOSD_POLLSET_REQUIRE_SPIN : 0};
    return fabosd_pollset_open(&attempt->opened, &opts);
}

static int try_open_wakeup(struct attempt *attempt)
{
    return fabosd_wakeup_open(&attempt->wakeup);
}

static int try_add(struct attempt *attempt)
{
    return fabosd_pollset_add(attempt->set, attempt->fd, attempt->events, context_of(attempt->fd));
}

static int try_mod(struct attempt *attempt)
{
    return fabosd_pollset_mod(attempt->set, attempt->fd, attempt->events, context_of(attempt->fd));
}

static int try_nest(struct attempt *attempt)
{
    return fabosd_pollset_fd(attempt->set);
}

TEST(failed_open_leaves_nothing)
{
    fabosd_pollset_close(open_set()); /* or skip */
    struct attempt set = {.call = try_open};
    CHECK(fail_in_turn(&set) >= 3);
    expect_quiet(set.opened);
    fabosd_pollset_close(set.opened);

    struct attempt wakeup = {.call = try_open_wakeup};
    CHECK_EQ(fail_in_turn(&wakeup), 2);
    fabosd_wakeup_close(wakeup.wakeup);
}

/* Arms `fd` in a set that holds so many idle descriptors. Returns the number of failures. */
static int fail_change(int idle_count, bool nested, int fd, bool add)
{
    struct fabosd_pollset *set = open_set();
    int idle[20];
    const struct pair source = open_pair();
    for (int i = 0; i < idle_count; i++) {
        idle[i] = dup(source.near);
        watch(set, idle[i], FABOSD_IN);
    }
    if (nested)
        (void)fabosd_pollset_fd(set);
    if (!add)
        CHECK_OK(fabosd_pollset_add(set, fd, 0, NULL));
    struct attempt attempt = {add ? try_add : try_mod, set, fd, FABOSD_OUT, NULL, NULL};
    const int failures = fail_in_turn(&attempt);
    expect_only(set, fd, FABOSD_OUT);
    fabosd_pollset_close(set);
    for (int i = 0; i < idle_count; i++)
        CHECK_OK(close(idle[i]));
    close_pair(source);
    return failures;
}

TEST(failed_add_or_mod_leaves_the_set_unchanged)
{
    const int fds[] = {open_pair().near, open_file()};
    static const int sizes[] = {0, 15, 16}; /* at which the arrays grow */
    int failures = 0;
    for (size_t size = 0; size < COUNT(sizes); size++) {
        for (unsigned kind = 0; kind < 8; kind++)
            failures += fail_change(sizes[size], kind & 1, fds[kind >> 1 & 1], kind & 4);
    }
    CHECK(failures >= 8);
}

TEST(failed_change_of_direction_keeps_the_old_one)
{
    struct fabosd_pollset *set = open_set();
    const int fd = open_pair().near;
    CHECK_OK(fabosd_pollset_add(set, fd, FABOSD_IN, NULL));
    (void)fabosd_pollset_fd(set);
    struct attempt attempt = {.call = try_mod, .set = set, .fd = fd, .events = FABOSD_OUT};
    CHECK_EQ(fail_in_turn(&attempt), layer_has("pollset-epoll"));
    expect_only(set, fd, FABOSD_OUT);
    fabosd_pollset_close(set);
}

TEST(failed_nesting_leaves_nothing_and_can_be_repeated)
{
    if (!layer_can_nest())
        test_skip("the layer lacks pollset-epoll and pollset-kqueue");
    struct attempt attempt = {.call = try_nest, .set = open_set(), .fd = open_file()};
    watch(attempt.set, attempt.fd, FABOSD_IN);
    CHECK(fail_in_turn(&attempt) >= 2 || backend_under_test() == FABOSD_POLL_KQUEUE);
    CHECK(is_readable(nested_fd_of(attempt.set), 0));
    expect_only(attempt.set, attempt.fd, FABOSD_IN);
    fabosd_pollset_close(attempt.set);
}

TEST(delete_succeeds_when_nothing_can_be_had)
{
    struct fabosd_pollset *set = open_set();
    const int fd = open_readable_pair().near;
    watch(set, fd, FABOSD_IN);
    (void)fabosd_pollset_fd(set);
    fault_fail(NULL, 0, -1, ENOMEM);
    const int rc = fabosd_pollset_del(set, fd);
    (void)fault_stop();
    CHECK_OK(rc);
    expect_quiet(set);
    CHECK(!layer_can_nest() || !is_readable(nested_fd_of(set), 0));
    fabosd_pollset_close(set);
}
