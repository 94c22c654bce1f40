/* The doorbell is an AIO poll request whose completion nobody waits for. Whoever makes a descriptor
 * ready completes it, and so moves the tail of a ring in our memory before its own call returns. No
 * thread owns the request, and the kernel never interrupts one for it.
 *
 * A request on the set's own epoll instance would ring late in two cases (aio_poll_wake() in
 * fs/aio.c), so it is made on a valve instead:
 *   - A writer that finds the context locked, as it is during io_submit(), leaves this and later
 *     events to a kernel worker. The valve is shut then, and no two sets share a context.
 *   - A request stops listening just before it completes, and a second writer could return in
 *     between. Writers pass the valves one at a time, under the lock of the instance's wait queue.
 *
 * A writer may be half way through a valve as it shuts. So two valves alternate: the writer that
 * rings through one shows that all earlier writers have left the other. */
#include "linux/doorbell.h"
#include "core/base/fd.h"
#include "core/base/log.h"
#include "linux/doorbell_rings.h"
#include "linux/linux.h"

#include <sys/epoll.h>

static int set_valve(struct fabosd__valve *valve, int epoll_fd, enum fabosd__valve_state state)
{
    const int operation = valve->state == FABOSD__DETACHED ? EPOLL_CTL_ADD : EPOLL_CTL_MOD;
    struct epoll_event event = {.events = state == FABOSD__OPEN ? EPOLLIN : 0};
    if (epoll_ctl(valve->fd, operation, epoll_fd, &event) != 0)
        return errno == EINVAL ? -ENOSPC : fabosd__errno(); /* a limit on nesting */
    valve->state = state;
    return 0;
}

/* Waits for the lock of the instance's wait queue by joining that queue. It never sleeps, because
 * an eventfd is always writable. */
static int let_writers_pass(const struct fabosd__bell *bell, int epoll_fd)
{
    struct pollfd fds[] = {{.fd = epoll_fd}, {.fd = bell->wakeup.fds[1], .events = POLLOUT}};
    while (poll(fds, FABOSD__COUNT(fds), -1) < 0) {
        if (errno != EINTR) /* EINVAL says that the limit on descriptors is below 2 */
            return errno == EINVAL ? -EMFILE : fabosd__errno();
    }
    return 0;
}

static bool has_rung(const struct fabosd__bell *bell)
{
    return bell->ring->tail != bell->ring->head;
}

/* A writer passes on the bit that woke it, POLLIN. A worker polls the valve, and finds both. */
static const uint16_t asked = POLLIN | POLLRDNORM;

static int take_completion(struct fabosd__bell *bell)
{
    struct fabosd__ring *ring = bell->ring;
    const bool by_the_writer = has_rung(bell) && ring->events[ring->head].res == POLLIN;
    if (!by_the_writer)
        return fabosd__log(FABOSD_LOG_INFO, -ENOSYS, "the kernel completes AIO polls late");
    atomic_store_explicit(&ring->head, ring->tail, memory_order_release);
    bell->submitted = false;
    return 0;
}

/* Makes a request on the valve that the latest one did not use, and shuts the other. */
static int submit(struct fabosd__bell *bell, int epoll_fd)
{
    struct fabosd__valve *last = &bell->valves[bell->latest];
    int rc = bell->rang_at_once ? let_writers_pass(bell, epoll_fd) : 0;
    if (rc == 0 && last->state == FABOSD__OPEN)
        rc = set_valve(last, epoll_fd, FABOSD__SHUT);
    if (rc != 0)
        return rc;
    struct fabosd__iocb request = {.aio_lio_opcode = FABOSD__IOCB_CMD_POLL,
                                   .aio_fildes = (uint32_t)bell->valves[!bell->latest].fd,
                                   .aio_buf = asked};
    struct fabosd__iocb *requests[] = {&request};
    if (syscall(SYS_io_submit, bell->ring, 1L, requests) < 0)
        return errno == EINVAL ? -ENOSYS : fabosd__errno();
    bell->latest = !bell->latest;
    bell->submitted = true;
    return 0;
}

/* This rings if something is ready already. */
static int open_valve(struct fabosd__bell *bell, int epoll_fd)
{
    struct fabosd__valve *valve = &bell->valves[bell->latest];
    if (valve->state == FABOSD__OPEN)
        return 0;
    const int rc = set_valve(valve, epoll_fd, FABOSD__OPEN);
    bell->rang_at_once = has_rung(bell);
    return rc;
}

__attribute__((flatten)) int fabosd__bell_arm(struct fabosd__bell *bell, int epoll_fd,
                                              struct fabosd__doorbell *out)
{
    int rc = has_rung(bell) ? take_completion(bell) : 0;
    if (rc == 0 && !bell->submitted)
        rc = submit(bell, epoll_fd);
    if (rc == 0)
        rc = open_valve(bell, epoll_fd);
    if (rc == 0)
        *out = (struct fabosd__doorbell){&bell->ring->tail, bell->ring->head};
    return rc;
}

void fabosd__bell_detach(struct fabosd__bell *bell, int epoll_fd)
{
    for (size_t i = 0; i < FABOSD__COUNT(bell->valves); i++) {
        struct fabosd__valve *valve = &bell->valves[i];
        if (valve->state != FABOSD__DETACHED)
            (void)epoll_ctl(valve->fd, EPOLL_CTL_DEL, epoll_fd, NULL);
        valve->state = FABOSD__DETACHED;
    }
}

/* Ends the request as an event would. io_cancel() would leave that to a worker. */
static int ring_by_hand(struct fabosd__bell *bell, int epoll_fd)
{
    int rc = has_rung(bell) ? 0 : open_valve(bell, epoll_fd);
    if (rc == 0)
        rc = fabosd_wakeup_signal(&bell->wakeup);
    if (rc == 0)
        rc = fabosd_wakeup_drain(&bell->wakeup);
    return rc >= 0 ? take_completion(bell) : rc;
}

static void release(struct fabosd__bell *bell, void (*give_up)(struct fabosd__ring *ring))
{
    const struct fabosd__bell old = *bell;
    *bell = (struct fabosd__bell){0}; /* first, or a child forked in between would release it too */
    if (old.ring != NULL && give_up != NULL)
        give_up(old.ring);
    for (size_t i = 0; i < FABOSD__COUNT(old.valves); i++) {
        if (old.valves[i].fd >= 0)
            (void)close(old.valves[i].fd);
    }
}

int fabosd__bell_open(struct fabosd__bell *bell, int epoll_fd, int wake_fd)
{
    *bell = (struct fabosd__bell){
        .owner = getpid(), .wakeup = {{wake_fd, wake_fd}}, .valves = {{.fd = -1}, {.fd = -1}}};
    int rc = 0;
    for (size_t i = 0; i < FABOSD__COUNT(bell->valves) && rc >= 0; i++)
        rc = bell->valves[i].fd = fabosd__fd_adopt(epoll_create1(EPOLL_CLOEXEC));
    if (rc >= 0)
        rc = fabosd__ring_take(&bell->ring);
    if (rc == 0)
        rc = submit(bell, epoll_fd);
    if (rc == 0)
        rc = ring_by_hand(bell, epoll_fd);
    if (rc != 0)
        release(bell, fabosd__ring_destroy);
    return rc;
}

void fabosd__bell_close(struct fabosd__bell *bell, int epoll_fd)
{
    if (bell->ring == NULL)
        return;
    if (bell->owner != getpid())
        release(bell, NULL);
    else if (!fabosd__ring_is_usable(bell->ring) ||
             (bell->submitted && ring_by_hand(bell, epoll_fd) != 0))
        release(bell, fabosd__ring_destroy);
    else
        release(bell, fabosd__ring_keep);
}
