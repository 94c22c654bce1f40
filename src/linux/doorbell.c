/* The doorbell is a poll request whose completion is never waited for. Whoever makes the descriptor
 * readable queues work on the ring and raises a flag in its shared memory, before that call
 * returns.
 *
 * DEFER_TASKRUN keeps the work on the ring until we ask for it. Otherwise it would be queued on the
 * thread, where it interrupts the program's own calls, lowers the flag at any moment, and raises
 * none if another ring's work is there already. */
#include "linux/doorbell.h"
#include "core/base/fd.h"
#include "core/base/util.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_io_uring_setup /* the same everywhere but on Alpha and MIPS */
#define SYS_io_uring_setup 425
#define SYS_io_uring_enter 426
#endif

/* The kernel's ABI, as far as it is used here. */
enum {
    SETUP_TASKRUN_FLAG = 1 << 9,
    SETUP_SINGLE_ISSUER = 1 << 12,
    SETUP_DEFER_TASKRUN = 1 << 13,
    OFFSET_OF_QUEUES = 0,
    OFFSET_OF_REQUESTS = 0x10000000,
    ENTER_GETEVENTS = 1 << 0,
    OP_POLL_ADD = 6,
    POLL_ADD_MULTI = 1 << 0,
    OP_ASYNC_CANCEL = 14,
    ASYNC_CANCEL_ANY = 1 << 2
};

struct parameters {
    uint32_t submit_entries, done_entries, flags, unused[7];
    struct {
        uint32_t head, tail, mask, entries, flags, dropped, array, unused[3];
    } submit;
    struct {
        uint32_t head, tail, unused[8];
    } done;
};

struct request {
    uint8_t opcode, unused[3];
    int32_t fd;
    uint64_t offset, address;
    uint32_t poll_flags;
    union {
        uint16_t poll_events;
        uint32_t cancel_flags;
    };
    uint64_t rest[4];
};

_Static_assert(sizeof(struct parameters) == 120 && sizeof(struct request) == 64, "io_uring's ABI");

static void *map(int fd, size_t size, off_t offset)
{
    void *addr = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, offset);
    return addr != MAP_FAILED ? addr : NULL;
}

int fabosd__ring_open(struct fabosd__ring *ring)
{
    struct parameters layout = {.flags =
                                    SETUP_SINGLE_ISSUER | SETUP_DEFER_TASKRUN | SETUP_TASKRUN_FLAG};
    const int fd = fabosd__fd_adopt((int)syscall(SYS_io_uring_setup, 4L, &layout));
    if (fd < 0)
        return fd == -EINVAL ? -ENOSYS : fd;
    *ring = (struct fabosd__ring){.fd = fd,
                                  .queues_size = layout.submit.array,
                                  .submit_head = layout.submit.head,
                                  .submit_tail = layout.submit.tail,
                                  .flags = layout.submit.flags,
                                  .done_head = layout.done.head,
                                  .done_tail = layout.done.tail};
    ring->queues = map(fd, ring->queues_size, OFFSET_OF_QUEUES);
    if (ring->queues != NULL)
        ring->request = map(fd, sizeof(struct request), OFFSET_OF_REQUESTS);
    if (ring->request != NULL)
        return 0;
    const int rc = fabosd__errno();
    fabosd__ring_close(ring);
    return rc;
}

void fabosd__ring_close(struct fabosd__ring *ring)
{
    const struct fabosd__ring old = *ring;
    *ring = FABOSD__NO_RING; /* first, or a child forked in between would release it again */
    if (old.request != NULL)
        (void)munmap(old.request, sizeof(struct request));
    if (old.queues != NULL)
        (void)munmap(old.queues, old.queues_size);
    if (old.fd >= 0)
        (void)close(old.fd);
}

static atomic_uint *word_at(const struct fabosd__ring *ring, uint32_t offset)
{
    return (atomic_uint *)(void *)(ring->queues + offset);
}

/* The queue's entries stay zero, so each of them names the first request. */
static int submit(const struct fabosd__ring *ring, const struct request *request, long flags)
{
    *(struct request *)ring->request = *request;
    *word_at(ring, ring->submit_tail) = *word_at(ring, ring->submit_head) + 1;
    const long taken = syscall(SYS_io_uring_enter, (long)ring->fd, 1L, 0L, flags, NULL, 0L);
    if (taken < 0)
        return fabosd__errno();
    return taken == 1 ? 0 : -EAGAIN;
}

int fabosd__ring_arm(struct fabosd__ring *ring, int fd, struct fabosd__doorbell *out)
{
    const struct request cancel = {.opcode = OP_ASYNC_CANCEL, .cancel_flags = ASYNC_CANCEL_ANY};
    int rc = submit(ring, &cancel, ENTER_GETEVENTS);
    if (rc != 0)
        return rc;
    const unsigned done = *word_at(ring, ring->done_tail);
    *word_at(ring, ring->done_head) = done;

    /* A one-shot poll stops listening just before it raises the flag, so a second writer could
     * return while the doorbell is still silent. */
    const struct request watch = {
        .opcode = OP_POLL_ADD, .fd = fd, .poll_flags = POLL_ADD_MULTI, .poll_events = POLLIN};
    rc = submit(ring, &watch, 0);
    if (rc == 0)
        *out = (struct fabosd__doorbell){word_at(ring, ring->flags), word_at(ring, ring->done_tail),
                                         done};
    return rc;
}
