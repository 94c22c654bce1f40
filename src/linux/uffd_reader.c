/* The userfaultfd, the thread that reads its events, and the ring that it puts them in.
 *
 * A thread that releases registered memory sleeps until its event is read, perhaps holding any lock
 * of the process. So the reader never allocates, locks or calls out, even to read(), poll() and
 * close(), which tracers and socket libraries wrap. Mappings are registered for write protection,
 * which is never switched on: no fault needs service, not even the reader's own. */
#include "linux/uffd_reader.h"
#include "core/base/clock.h"
#include "core/base/fd.h"
#include "core/base/sys.h"
#include "core/base/wakeup.h"
#include "linux/mappings.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

/* The kernel's ABI, whose header not every C library brings. */
struct handshake {
    uint64_t api, features, ioctls;
};
struct registration {
    uint64_t start, length, mode, ioctls;
};
struct protection {
    uint64_t start, length, mode;
};
struct event {
    uint8_t kind, reserved[7];
    uint64_t start, end; /* for EVENT_REMAP: from, to */
    uint64_t length;     /* for EVENT_REMAP */
};
#define HANDSHAKE _IOWR(0xAA, 0x3F, struct handshake)
#define REGISTER  _IOWR(0xAA, 0x00, struct registration)
#define PROTECT   _IOWR(0xAA, 0x06, struct protection)
enum {
    API = 0xAA,
    USER_MODE_ONLY = 1,
    MODE_WRITE_PROTECT = 2,
    FEATURES = 1 << 2 | 1 << 3 | 1 << 6, /* the three events below */
    EVENT_REMAP = 0x14,
    EVENT_REMOVE = 0x15,
    EVENT_UNMAP = 0x16
};

#define RING_SIZE       4096U
#define READER_PATIENCE FABOSD_MSEC(20)

_Atomic uint64_t fabosd__uffd_generation;

static struct slot {
    _Atomic uintptr_t start, end;
    atomic_bool unmapped;
} ring[RING_SIZE];

static atomic_int uffd = -1;
static struct fabosd_wakeup stop;
static pthread_t reader;
static atomic_bool proving, probe_failed;

/* The kernel turns this call away while any event is in flight, before it sees that it is empty. */
static int probe(void)
{
    const int rc = fabosd__ioctl(uffd, PROTECT, &(struct protection){0});
    if (rc == -EINVAL)
        return 0;
    return rc == -EAGAIN ? rc : -EBADF;
}

static void read_event(void)
{
    if (proving && probe() != -EAGAIN)
        probe_failed = true;
    /* Raised first, because the read lets the releasing thread return. */
    struct slot *slot = &ring[fabosd__uffd_generation++ / 2 % RING_SIZE];
    struct event event = {0};
    if (syscall(SYS_read, (long)uffd, &event, sizeof event) != (long)sizeof event)
        event = (struct event){0};
    slot->start = (uintptr_t)event.start;
    slot->end = (uintptr_t)(event.kind == EVENT_REMAP ? event.start + event.length : event.end);
    slot->unmapped = event.kind == EVENT_UNMAP || event.kind == EVENT_REMAP;
    fabosd__uffd_generation++;
}

static void close_uffd(void)
{
    const int fd = atomic_exchange(&uffd, -1);
    if (fd >= 0)
        (void)syscall(SYS_close, (long)fd);
}

static void *read_events(void *arg)
{
    struct pollfd fds[] = {{.fd = uffd, .events = POLLIN}, {.fd = stop.fds[0], .events = POLLIN}};
    (void)prctl(PR_SET_NAME, "fabosd-memmon", 0L, 0L, 0L);
    for (;;) {
        if (syscall(SYS_ppoll, fds, FABOSD__COUNT(fds), NULL, NULL, 0L) < 0) {
            if (errno == EINTR || errno == ENOMEM)
                continue;
            break;
        }
        if (fds[0].revents & POLLNVAL)
            uffd = -1;
        if (fds[0].revents != POLLIN || fds[1].revents != 0)
            break;
        read_event();
    }
    /* Not left to the joiner: an ending thread releases its stack, which may be registered. */
    close_uffd();
    return arg;
}

int fabosd__uffd_register(uintptr_t start, uintptr_t end)
{
    struct registration range = {.start = start, .length = end - start, .mode = MODE_WRITE_PROTECT};
    return fabosd__ioctl(uffd, REGISTER, &range);
}

/* The order matters. Once the probe finds nothing in flight, every earlier event has been read, so
 * the generation has been raised for it, and at most the last is still on its way into the ring. */
int fabosd__uffd_settle(void)
{
    const int rc = probe();
    const uint64_t generation = fabosd__uffd_generation;
    if (rc != 0 || generation % 2 == 0)
        return rc;

    /* Most likely the thread that the reader woke has taken its CPU. */
    (void)sched_yield();
    struct fabosd__backoff backoff = {.deadline = fabosd__deadline(READER_PATIENCE)};
    while (fabosd__uffd_generation == generation) {
        if (!fabosd__backoff(&backoff))
            return -EAGAIN;
    }
    return 0;
}

void fabosd__uffd_collect(uint64_t *cursor, bool unmapped_only, fabosd__release_visit *visit,
                          void *arg)
{
    const uint64_t head = fabosd__uffd_generation / 2;
    for (; *cursor < head; ++*cursor) {
        const struct slot *slot = &ring[*cursor % RING_SIZE];
        const uintptr_t start = slot->start;
        const uintptr_t end = slot->end;
        const bool wanted = slot->unmapped || !unmapped_only;
        if (fabosd__uffd_generation > 2 * (*cursor + RING_SIZE)) {
            visit(arg, 0, UINTPTR_MAX);
            *cursor = head;
            return;
        }
        if (wanted)
            visit(arg, start, end);
    }
}

static int open_uffd(const char **why)
{
    int fd = fabosd__check(
        (int)syscall(SYS_userfaultfd, (long)(O_CLOEXEC | O_NONBLOCK | USER_MODE_ONLY)));
    if (fd < 0) {
        *why = fd == -EPERM ? "userfaultfd is forbidden, as by a container's seccomp profile"
                            : "the kernel gives no userfaultfd for user mode";
        return fd == -EINVAL ? -ENOSYS : fd;
    }
    int rc = fabosd__fd_avoid_stdio(&fd);
    if (rc == 0 &&
        fabosd__ioctl(fd, HANDSHAKE, &(struct handshake){.api = API, .features = FEATURES}) != 0) {
        *why = "the kernel's userfaultfd sends no events";
        rc = -ENOTSUP;
    }
    if (rc == 0)
        uffd = fd;
    else
        (void)close(fd);
    return rc;
}

static int start_reader(void)
{
    sigset_t all;
    sigset_t before;
    int rc = fabosd__wakeup_open_ends(stop.fds);
    if (rc != 0)
        return rc;
    rc = fabosd__fd_avoid_stdio(&stop.fds[0]);
    stop.fds[1] = stop.fds[0]; /* an eventfd is both ends */
    if (rc == 0) {
        (void)sigfillset(&all);
        (void)pthread_sigmask(SIG_SETMASK, &all, &before);
        rc = -pthread_create(&reader, NULL, read_events, NULL);
        (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
    }
    if (rc != 0)
        fabosd__wakeup_release(&stop);
    return rc;
}

/* Moving one registered page onto another puts several events in flight at once. The probe must
 * show each, which it does not where the kernel keeps a flag instead of a count (before 5.15). */
static int prove(const char **why)
{
    const size_t page = fabosd_page_size();
    char *pages = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return fabosd__errno();
    int rc = fabosd__uffd_register((uintptr_t)pages, (uintptr_t)pages + 2 * page);
    if (rc == -EINVAL) {
        *why = "the kernel's userfaultfd has no write-protect mode on this architecture";
        rc = -ENOTSUP;
    }

    const uint64_t before = fabosd__uffd_generation;
    probe_failed = false;
    proving = true;
    if (rc == 0 &&
        mremap(pages, page, page, MREMAP_MAYMOVE | MREMAP_FIXED, pages + page) == MAP_FAILED)
        rc = fabosd__errno();
    proving = false;
    /* After the move, the first page's address may be another thread's. */
    (void)munmap(rc == 0 ? pages + page : pages, rc == 0 ? page : 2 * page);

    if (rc == 0 && (fabosd__uffd_generation == before || probe_failed || probe() != 0)) {
        *why = "the kernel does not show releases in flight";
        rc = -ENOTSUP;
    }
    return rc;
}

int fabosd__uffd_start(const char **why)
{
    int rc = open_uffd(why);
    if (rc != 0)
        return rc;
    rc = start_reader();
    if (rc != 0) {
        *why = "cannot start its thread";
        close_uffd();
        return rc;
    }
    rc = prove(why);
    if (rc != 0)
        fabosd__uffd_stop();
    return rc;
}

void fabosd__uffd_stop(void)
{
    (void)fabosd_wakeup_signal(&stop);
    (void)pthread_join(reader, NULL);
    fabosd__wakeup_release(&stop);
}

/* A child that kept the descriptor would keep the parent's registrations alive past its reader. */
void fabosd__uffd_abandon(void)
{
    close_uffd();
    fabosd__wakeup_release(&stop);
    fabosd__uffd_generation += fabosd__uffd_generation % 2;
}
