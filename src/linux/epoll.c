/* The epoll poller.
 *
 * epoll knows a registration by file and number together. If the number is closed first while a dup
 * lives, the registration can no longer be deleted, and only a new epoll instance is rid of it. */
#include "core/base/clock.h"
#include "core/base/fd.h"
#include "core/base/log.h"
#include "linux/abi.h"
#include "linux/doorbell.h"
#include "linux/linux.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct fabosd__poller {
    struct fabosd__poll_table *table;
    atomic_uintptr_t slots; /* where the table's were last seen; only for prefetching */
    int wake_fd;
    int fd;
    int outer_fd;    /* watches `fd`, so that another loop does not notice a rebuild; or -1 */
    bool may_linger; /* a registration could not be deleted */
    bool lacks_pwait2;
    struct fabosd__bell bell;
};

/* The kernel limits through how many nested instances a file's event may travel. It answers with
 * EINVAL then, as it does for an instance that is to watch itself. */
static int control_event(int epoll_fd, int operation, int watched, struct epoll_event *event)
{
    const int rc = fabosd__check(epoll_ctl(epoll_fd, operation, watched, event));
    return rc == -EINVAL && operation == EPOLL_CTL_ADD && watched != epoll_fd ? -ENOSPC : rc;
}

static int control(int epoll_fd, int operation, int watched, struct fabosd__poll_report what)
{
    struct epoll_event event = {
        .events = (uint32_t)fabosd__to_poll(what.events),
        .data.u64 = (uint64_t)what.tag << 32 | (uint32_t)what.fd,
    };
    return control_event(epoll_fd, operation, watched, &event);
}

/* Takes the result of a call that opens a descriptor. Its number may be one that was closed and is
 * yet to be deleted, and that delete would hit ours, so it moves on to a number that is clear. */
static int adopt(const struct fabosd__poll_table *table, int result)
{
    int fd = fabosd__fd_adopt(result);
    while (fd >= 0 && (size_t)fd < table->slot_count && table->slots[fd].events != 0) {
        const int moved = fcntl(fd, F_DUPFD_CLOEXEC, fd + 1);
        (void)close(fd);
        fd = moved < 0 ? -EMFILE : moved; /* which shows as EINVAL at the very limit */
    }
    return fd;
}

/* Returns a new instance that watches `fd` for input. `trigger` is 0 or EPOLLET. */
static int new_instance(const struct fabosd__poll_table *table, int fd, uint32_t trigger)
{
    const int epoll_fd = adopt(table, epoll_create1(EPOLL_CLOEXEC));
    if (epoll_fd < 0)
        return epoll_fd;
    struct epoll_event event = {.events = EPOLLIN | trigger, .data.u64 = (uint32_t)fd};
    const int rc = control_event(epoll_fd, EPOLL_CTL_ADD, fd, &event);
    if (rc == 0)
        return epoll_fd;
    (void)close(epoll_fd);
    return rc;
}

static int epoll_open(struct fabosd__poller **out, struct fabosd__poll_table *table, int wake_fd)
{
    struct fabosd__poller *poller = malloc(sizeof *poller);
    if (poller == NULL)
        return -ENOMEM;
    const int fd = new_instance(table, wake_fd, EPOLLET);
    if (fd < 0) {
        free(poller);
        return fd;
    }
    *poller = (struct fabosd__poller){.table = table, .wake_fd = wake_fd, .fd = fd, .outer_fd = -1};
    *out = poller;
    return 0;
}

/* epoll refuses files that are always ready, so an eventfd that always is stands in for each. That
 * way they are reported fairly, and show in the nested descriptor, like any other. `poller_data` is
 * the stand-in's number plus one. */
static int watched_for(const struct fabosd__poll_table *table, int fd)
{
    return table->extras[fd].poller_data != 0 ? table->extras[fd].poller_data - 1 : fd;
}

static bool is_stand_in(const struct fabosd__poll_table *table, int fd)
{
    for (size_t i = 0; i < table->active_count; i++) {
        if (table->extras[table->active[i]].poller_data == fd + 1)
            return true;
    }
    return false;
}

static int add_stand_in(struct fabosd__poller *poller, struct fabosd__poll_report what)
{
    const int stand_in = adopt(poller->table, eventfd(1, EFD_CLOEXEC));
    if (stand_in < 0)
        return stand_in;
    const int rc = control(poller->fd, EPOLL_CTL_ADD, stand_in, what);
    if (rc == 0)
        poller->table->extras[what.fd].poller_data = stand_in + 1;
    else
        (void)close(stand_in);
    return rc;
}

static void epoll_close(struct fabosd__poller *poller)
{
    const struct fabosd__poll_table *table = poller->table;
    for (size_t i = 0; i < table->active_count; i++) {
        const int data = table->extras[table->active[i]].poller_data;
        if (data != 0)
            (void)close(data - 1);
    }
    fabosd__bell_close(&poller->bell, poller->fd);
    if (poller->outer_fd >= 0)
        (void)close(poller->outer_fd);
    (void)close(poller->fd);
    free(poller);
}

/* The doorbell's valves count towards the kernel's limits on nesting. They give way, so that a
 * spinning set takes whatever a plain one does. If they no longer fit, the next arming fails. */
static bool make_room(struct fabosd__poller *poller, int rc)
{
    if (rc != -ENOSPC && rc != -ELOOP)
        return false;
    fabosd__bell_detach(&poller->bell, poller->fd);
    return poller->bell.ring != NULL;
}

static int start_watching(struct fabosd__poller *poller, struct fabosd__poll_report what)
{
    if (fabosd__bell_owns(&poller->bell, what.fd))
        return -EINVAL;
    int rc = control(poller->fd, EPOLL_CTL_ADD, what.fd, what);
    if (make_room(poller, rc))
        rc = control(poller->fd, EPOLL_CTL_ADD, what.fd, what);
    if (rc == -EPERM)
        return add_stand_in(poller, what);
    if (rc != -EEXIST)
        return rc;
    if (is_stand_in(poller->table, what.fd))
        return -EINVAL;
    /* A lingering file is back under its old number. */
    return control(poller->fd, EPOLL_CTL_MOD, what.fd, what);
}

static int epoll_change(struct fabosd__poller *poller, int fd, uint32_t events)
{
    atomic_store_explicit(&poller->slots, (uintptr_t)poller->table->slots, memory_order_relaxed);
    const struct fabosd__poll_slot *slot = &poller->table->slots[fd];
    const struct fabosd__poll_report what = {fd, slot->tag, events};
    if (slot->events == 0)
        return start_watching(poller, what);

    const int watched = watched_for(poller->table, fd);
    if (events != 0) {
        const int rc = control(poller->fd, EPOLL_CTL_MOD, watched, what);
        return rc == -ENOENT || rc == -EPERM ? -EBADF : rc;
    }
    /* Asking for no events would still report errors and hang-ups. */
    poller->may_linger |= control(poller->fd, EPOLL_CTL_DEL, watched, what) != 0;
    /* First, or a child forked in between would close the number again. */
    poller->table->extras[fd].poller_data = 0;
    if (watched != fd)
        (void)close(watched);
    return 0;
}

static int refill(const struct fabosd__poller *poller, int epoll_fd)
{
    const struct fabosd__poll_table *table = poller->table;
    for (size_t i = 0; i < table->active_count; i++) {
        const int fd = table->active[i];
        const struct fabosd__poll_slot *slot = &table->slots[fd];
        const int rc = control(epoll_fd, EPOLL_CTL_ADD, watched_for(table, fd),
                               (struct fabosd__poll_report){fd, slot->tag, slot->events});
        /* Other errors come from descriptors that were closed and are yet to be deleted. */
        if (rc == -ENOMEM || rc == -ENOSPC)
            return rc;
    }
    return 0;
}

static int epoll_purge(struct fabosd__poller *poller)
{
    if (!poller->may_linger)
        return 0;
    const int fresh = new_instance(poller->table, poller->wake_fd, EPOLLET);
    if (fresh < 0)
        return fresh;
    const struct fabosd__poll_report inner = {fresh, 0, FABOSD_IN};
    int rc = refill(poller, fresh);
    if (rc == 0 && poller->outer_fd >= 0) {
        rc = control(poller->outer_fd, EPOLL_CTL_ADD, fresh, inner);
        if (rc == 0) /* a forked child may keep the old instance alive */
            (void)control(poller->outer_fd, EPOLL_CTL_DEL, poller->fd, inner);
    }
    const int unused = rc == 0 ? poller->fd : fresh;
    if (rc == 0) {
        fabosd__bell_detach(&poller->bell, poller->fd);
        poller->fd = fresh;
        poller->may_linger = false;
    }
    (void)close(unused);
    return rc;
}

/* Without epoll_pwait2, epoll_wait sleeps the whole milliseconds and ppoll the rest. The core asks
 * again until its deadline, and so collects what ended the ppoll. */
static int sleep_in_two_steps(int epoll_fd, struct epoll_event *events, int max, int64_t timeout_ns)
{
    const int64_t rest = timeout_ns % FABOSD_MSEC(1);
    const int count = epoll_wait(epoll_fd, events, max, fabosd__milliseconds(timeout_ns - rest));
    if (count != 0 || rest != timeout_ns)
        return count;
    struct pollfd instance = {.fd = epoll_fd, .events = POLLIN};
    const struct timespec timeout = fabosd__timespec(rest);
    if (ppoll(&instance, 1, &timeout, NULL) >= 0 || errno == EINTR)
        return 0;
    return epoll_wait(epoll_fd, events, max, 1); /* a descriptor limit of 0 forbids ppoll */
}

static int sleep_on(struct fabosd__poller *poller, struct epoll_event *events, int max,
                    int64_t timeout_ns)
{
    if (timeout_ns <= 0)
        return epoll_wait(poller->fd, events, max, fabosd__milliseconds(timeout_ns));
    if (!poller->lacks_pwait2) {
        const struct fabosd__kernel_timespec timeout = {timeout_ns / FABOSD__NS_PER_SECOND,
                                                        timeout_ns % FABOSD__NS_PER_SECOND};
        const long count =
            syscall(FABOSD__NR_epoll_pwait2, poller->fd, events, max, &timeout, NULL, 0L);
        if (count >= 0 || (errno != ENOSYS && errno != EPERM))
            return (int)count;
        poller->lacks_pwait2 = true;
        fabosd__log(FABOSD_LOG_INFO, -errno, "short timeouts go through ppoll: epoll_pwait2");
    }
    return sleep_in_two_steps(poller->fd, events, max, timeout_ns);
}

/* The core reads the slot next, once it has the lock. */
static void prefetch_slot(const struct fabosd__poller *poller, uint32_t fd)
{
    const uintptr_t slots = atomic_load_explicit(&poller->slots, memory_order_relaxed);
    __builtin_prefetch(fabosd__pointer_to(slots + fd * sizeof(struct fabosd__poll_slot)));
}

static int epoll_collect(struct fabosd__poller *poller, struct fabosd__poll_report *reports,
                         int max, int64_t timeout_ns)
{
    struct epoll_event events[FABOSD__POLL_BATCH];
    const int count = sleep_on(poller, events, max, timeout_ns);
    if (count < 0)
        return errno == EINTR ? 0 : fabosd__errno();
    for (int i = 0; i < count; i++) {
        const uint64_t key = events[i].data.u64; /* NOLINT(clang-analyzer-*): set by the kernel */
        prefetch_slot(poller, (uint32_t)key);
        reports[i] = (struct fabosd__poll_report){(int)(uint32_t)key, (uint32_t)(key >> 32),
                                                  fabosd__from_poll((int)events[i].events)};
    }
    return count;
}

static int epoll_more(struct fabosd__poller *poller, struct fabosd__poll_report *reports, int max)
{
    return epoll_collect(poller, reports, max, 0);
}

static int epoll_nest(struct fabosd__poller *poller)
{
    int fd = new_instance(poller->table, poller->fd, 0);
    if (make_room(poller, fd))
        fd = new_instance(poller->table, poller->fd, 0);
    if (fd >= 0)
        poller->outer_fd = fd;
    return fd;
}

static int epoll_open_doorbell(struct fabosd__poller *poller)
{
    return fabosd__bell_open(&poller->bell, poller->fd, poller->wake_fd);
}

static int epoll_arm(struct fabosd__poller *poller, struct fabosd__doorbell *out)
{
    return fabosd__bell_arm(&poller->bell, poller->fd, out);
}

static void epoll_rest_doorbell(struct fabosd__poller *poller)
{
    fabosd__bell_detach(&poller->bell, poller->fd);
}

static const struct fabosd__poller_ops epoll_poller = {
    .backend = FABOSD_POLL_EPOLL,
    .wakes_by_edge = true,
    .open = epoll_open,
    .close = epoll_close,
    .change = epoll_change,
    .wait = epoll_collect,
    .more = epoll_more,
    .purge = epoll_purge,
    .nest = epoll_nest,
    .open_doorbell = epoll_open_doorbell,
    .arm = epoll_arm,
    .rest_doorbell = epoll_rest_doorbell,
};

const struct fabosd__poller_ops *const fabosd__native_poller = &epoll_poller;
