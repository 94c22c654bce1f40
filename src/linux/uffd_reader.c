/* The userfaultfds, the thread that reads their events, and the ring that it puts them in.
 *
 * A thread that releases registered memory sleeps until its event is read, perhaps holding any lock
 * of the process. So the reader never allocates, locks or calls out, even to read(), poll() and
 * close(), which tracers and socket libraries wrap. Pages are registered for write protection,
 * which is never switched on: no fault needs service, not even the reader's own. */
#include "linux/uffd_reader.h"
#include "core/base/clock.h"
#include "core/base/fd.h"
#include "core/base/sys.h"
#include "core/base/thread.h"
#include "core/base/wakeup.h"
#include "linux/abi.h"
#include "linux/mappings.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#define RING_SIZE       4096U
#define READER_PATIENCE FABOSD_MSEC(20)

_Atomic uint64_t fabosd__uffd_generation;

static struct slot {
    _Atomic uintptr_t start, end, moved_to;
    _Atomic uint8_t change, lane;
} ring[RING_SIZE];

/* Each has a cache line of its own, so that events of one do not slow look-ups in the others. */
static struct lane {
    _Alignas(64) atomic_int fd; /* 0 while closed, which fabosd__fd_adopt() never gives */
    atomic_uint takes;          /* odd while the reader takes an event from this lane */
} lanes[FABOSD__MAX_LANES];

static pthread_t reader;
static struct fabosd_wakeup bell;  /* has the reader look at `reader_owner` and `lanes` again */
static _Atomic pid_t reader_owner; /* the reader's process, until the reader is told to end */
static atomic_bool proving, probe_failed;

static int lane_ioctl(const struct lane *lane, unsigned long request, void *arg)
{
    const int fd = lane->fd;
    const int rc = fd != 0 ? fabosd__ioctl(fd, request, arg) : -EBADF;
    return lane->fd == fd ? rc : -EBADF;
}

/* The kernel turns this call away while any event is in flight, before it sees that it is empty.
 * Any other refusal, as by a seccomp filter, leaves the same doubt. */
static int probe(const struct lane *lane)
{
    const int rc =
        lane_ioctl(lane, FABOSD__UFFDIO_WRITEPROTECT, &(struct fabosd__uffdio_writeprotect){0});
    if (rc == -EINVAL)
        return 0;
    return rc == -EBADF || rc == -ENOTTY || rc >= 0 ? -EBADF : -EAGAIN;
}

static void read_event(struct lane *lane)
{
    if (proving && probe(lane) != -EAGAIN)
        probe_failed = true;
    /* Both counts are raised first, because the read lets the releasing thread return. */
    lane->takes++;
    struct slot *slot = &ring[fabosd__uffd_generation++ / 2 % RING_SIZE];
    struct fabosd__uffd_msg message = {0};
    if (syscall(SYS_read, (long)lane->fd, &message, sizeof message) != (long)sizeof message)
        message = (struct fabosd__uffd_msg){0};
    const bool moved = message.event == FABOSD__UFFD_EVENT_REMAP;
    slot->start = (uintptr_t)message.from;
    slot->end = (uintptr_t)(moved ? message.from + message.len : message.to);
    slot->moved_to = (uintptr_t)message.to;
    slot->change = moved                                       ? FABOSD__UFFD_MOVED
                   : message.event == FABOSD__UFFD_EVENT_UNMAP ? FABOSD__UFFD_UNMAPPED
                                                               : FABOSD__UFFD_DROPPED;
    slot->lane = (uint8_t)(lane - lanes);
    fabosd__uffd_generation++;
    lane->takes++;
}

static void close_lanes(void)
{
    for (size_t i = 0; i < FABOSD__COUNT(lanes); i++) {
        const int fd = atomic_exchange(&lanes[i].fd, 0);
        if (fd != 0)
            (void)syscall(SYS_close, (long)fd);
    }
}

/* Waits for events, and takes one from each lane that has any. Returns false if the reader must
 * end, which it also does when the program has closed one of its descriptors. */
static bool serve_lanes(void)
{
    struct pollfd fds[1 + FABOSD__MAX_LANES] = {{.fd = bell.fds[0], .events = POLLIN}};
    size_t count = 0;
    for (; count < FABOSD__COUNT(lanes) && lanes[count].fd != 0; count++)
        fds[1 + count] = (struct pollfd){.fd = lanes[count].fd, .events = POLLIN};
    if (syscall(SYS_ppoll, fds, 1 + count, NULL, NULL, 0L) < 0)
        return errno == EINTR || errno == ENOMEM;

    bool intact = (fds[0].revents & ~POLLIN) == 0;
    for (size_t i = 0; i < count; i++) {
        if (fds[1 + i].revents == POLLIN)
            read_event(&lanes[i]);
        else if (fds[1 + i].revents != 0)
            intact = false;
        if (fds[1 + i].revents & POLLNVAL)
            lanes[i].fd = 0;
    }
    if (fds[0].revents == POLLIN)
        (void)syscall(SYS_read, (long)bell.fds[0], &(uint64_t){0}, sizeof(uint64_t));
    return intact && reader_owner != 0;
}

static void *read_events(void *arg)
{
    (void)prctl(PR_SET_NAME, "fabosd-memmon", 0L, 0L, 0L);
    while (serve_lanes())
        continue;
    /* Not left to the joiner: an ending thread releases its stack, which may be registered. */
    close_lanes();
    return arg;
}

int fabosd__uffd_register(unsigned lane, uintptr_t start, uintptr_t end)
{
    struct fabosd__uffdio_register range = {
        .start = start, .len = end - start, .mode = FABOSD__UFFDIO_REGISTER_MODE_WP};
    return lane_ioctl(&lanes[lane], FABOSD__UFFDIO_REGISTER, &range);
}

/* Older kernels let any userfaultfd unregister another's pages, but none lets it register them. */
void fabosd__uffd_unregister(unsigned lane, uintptr_t start, uintptr_t end)
{
    struct fabosd__uffdio_range range = {.start = start, .len = end - start};
    if (fabosd__uffd_register(lane, start, end) == 0)
        (void)lane_ioctl(&lanes[lane], FABOSD__UFFDIO_UNREGISTER, &range);
}

/* Waits until the event that the reader is taking from a lane, if any, is in the ring. */
static int await_take(const struct lane *lane)
{
    const unsigned take = lane->takes;
    if (take % 2 == 0)
        return 0;

    /* Most likely the thread that the reader woke has taken its CPU. */
    (void)sched_yield();
    struct fabosd__backoff backoff = {.deadline = fabosd__deadline(READER_PATIENCE)};
    while (lane->takes == take) {
        if (!fabosd__backoff(&backoff))
            return -EAGAIN;
    }
    return 0;
}

void fabosd__uffd_await_reader(void)
{
    for (size_t i = 0; i < FABOSD__COUNT(lanes) && fabosd__uffd_generation % 2 != 0; i++)
        (void)await_take(&lanes[i]);
}

/* The order matters. Once the probe finds nothing in flight, every earlier event has been read, so
 * the reader has begun to take it, and at most the last is still on its way into the ring. */
static int settle_lane(const struct lane *lane)
{
    const int rc = probe(lane);
    return rc != 0 ? rc : await_take(lane);
}

int fabosd__uffd_settle(uint32_t set)
{
    int rc = 0;
    for (; set != 0 && rc == 0; set &= set - 1)
        rc = settle_lane(&lanes[__builtin_ctz(set)]);
    return rc;
}

bool fabosd__uffd_event(struct fabosd__uffd_event *out, uint64_t number)
{
    const struct slot *slot = &ring[number % RING_SIZE];
    *out = (struct fabosd__uffd_event){.change = (enum fabosd__uffd_change)slot->change,
                                       .lane = slot->lane,
                                       .start = slot->start,
                                       .end = slot->end,
                                       .moved_to = slot->moved_to};
    return fabosd__uffd_generation <= 2 * (number + RING_SIZE);
}

static int open_uffd(const char **why)
{
    const int fd = fabosd__fd_adopt((int)syscall(
        SYS_userfaultfd, (long)(O_CLOEXEC | O_NONBLOCK | FABOSD__UFFD_USER_MODE_ONLY)));
    if (fd < 0) {
        if (!fabosd__is_shortage(fd))
            *why = fd == -EPERM ? "userfaultfd is forbidden, as by a container's seccomp profile"
                                : "the kernel gives no userfaultfd for user mode";
        return fd == -EINVAL ? -ENOSYS : fd;
    }
    struct fabosd__uffdio_api handshake = {.api = FABOSD__UFFD_API,
                                           .features = FABOSD__UFFD_FEATURE_EVENT_REMAP |
                                                       FABOSD__UFFD_FEATURE_EVENT_REMOVE |
                                                       FABOSD__UFFD_FEATURE_EVENT_UNMAP};
    if (fabosd__ioctl(fd, FABOSD__UFFDIO_API, &handshake) == 0)
        return fd;
    *why = "the kernel's userfaultfd sends no events";
    (void)close(fd);
    return -ENOTSUP;
}

int fabosd__uffd_open_all_lanes(const char **why)
{
    int fds[FABOSD__MAX_LANES];
    if (lanes[0].fd == 0 || lanes[1].fd != 0)
        return 0;
    for (size_t i = 1; i < FABOSD__COUNT(fds); i++) {
        const int rc = fds[i] = open_uffd(why);
        if (rc < 0) {
            while (--i > 0)
                (void)close(fds[i]);
            return rc;
        }
    }
    for (size_t i = 1; i < FABOSD__COUNT(fds); i++)
        lanes[i].fd = fds[i];
    (void)fabosd_wakeup_signal(&bell);
    return 0;
}

static int start_reader(void)
{
    int rc = fabosd__wakeup_open_ends(bell.fds);
    if (rc != 0)
        return rc;
    reader_owner = getpid();
    rc = fabosd__thread_start(&reader, read_events, NULL, FABOSD__OWN_STACK);
    if (rc != 0) {
        reader_owner = 0;
        fabosd__wakeup_release(&bell);
    }
    return rc;
}

void fabosd__uffd_end_reader(void)
{
    /* A child that has run no fork handlers shares the bell with its parent, but has no reader. */
    pid_t self = getpid();
    if (atomic_compare_exchange_strong(&reader_owner, &self, 0)) {
        (void)fabosd_wakeup_signal(&bell);
        (void)pthread_join(reader, NULL);
    }
}

/* Moving one registered page onto another puts two events in flight at once. The probe must
 * show each, which it does not where the kernel keeps a flag instead of a count (before 5.15). */
static int prove(const char **why)
{
    const size_t page = fabosd_page_size();
    char *pages = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return fabosd__errno();
    int rc = fabosd__uffd_register(0, (uintptr_t)pages, (uintptr_t)pages + 2 * page);
    if (rc == -EINVAL) {
        *why = "the kernel's userfaultfd has no write-protect mode on this architecture";
        rc = -ENOTSUP;
    }

    const uint64_t before = fabosd__uffd_generation;
    probe_failed = false;
    proving = true;
    /* UCX patches the C library's mremap(), and its 1.13 loses the last argument. */
    const long how = MREMAP_MAYMOVE | MREMAP_FIXED | FABOSD__MREMAP_DONTUNMAP;
    if (rc == 0 && syscall(SYS_mremap, pages, page, page, how, pages + page) == -1)
        rc = fabosd__errno();
    proving = false;
    (void)munmap(pages, 2 * page);

    if (rc == 0 && (fabosd__uffd_generation == before || probe_failed || probe(&lanes[0]) != 0)) {
        *why = "the kernel does not show releases in flight";
        rc = -ENOTSUP;
    }
    return rc;
}

int fabosd__uffd_start(const char **why)
{
    int rc = open_uffd(why);
    if (rc < 0)
        return rc;
    lanes[0].fd = rc;
    rc = start_reader();
    if (rc != 0) {
        *why = "cannot start its thread";
        close_lanes();
        return rc;
    }
    rc = prove(why);
    if (rc != 0)
        fabosd__uffd_stop();
    return rc;
}

void fabosd__uffd_stop(void)
{
    fabosd__uffd_end_reader();
    close_lanes(); /* any that were opened while the reader was giving up */
    fabosd__wakeup_release(&bell);
}

/* A child that kept a descriptor would keep the parent's registrations alive past its reader. */
void fabosd__uffd_abandon(void)
{
    reader_owner = 0;
    close_lanes();
    fabosd__wakeup_release(&bell);
    fabosd__uffd_generation += fabosd__uffd_generation % 2;
    for (size_t i = 0; i < FABOSD__COUNT(lanes); i++)
        lanes[i].takes = 0;
}
