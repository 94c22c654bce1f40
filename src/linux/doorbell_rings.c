#include "linux/doorbell_rings.h"
#include "core/base/exit.h"
#include "core/base/log.h"
#include "linux/linux.h"

#include <sys/mman.h>

#define RING_MAGIC 0xa10a10a1U

enum {
    SPARES_MAX = 256
};

static _Atomic(struct fabosd__ring *) spares[SPARES_MAX];
static _Atomic pid_t spares_owner;
static atomic_bool exiting, unloading;

static int create(struct fabosd__ring **out)
{
    unsigned long context = 0;
    if (syscall(SYS_io_setup, 1L, &context) != 0) {
        const int rc = fabosd__errno();
        return rc == -EAGAIN ? fabosd__log(FABOSD_LOG_INFO, rc, "fs.aio-max-nr is used up") : rc;
    }
    struct fabosd__ring *ring = fabosd__pointer_to(context);
    if (ring->magic != RING_MAGIC || ring->incompat_features != 0 ||
        ring->header_length != sizeof *ring) {
        fabosd__ring_destroy(ring);
        return fabosd__log(FABOSD_LOG_INFO, -ENOSYS, "the kernel's AIO ring has an unknown layout");
    }
    /* Only some kernels keep the ring from a forked child, which so could not tell whether it has
     * a page to unmap there. If this fails, children carry that page. */
    (void)madvise(ring, sizeof *ring + ring->nr * sizeof ring->events[0], MADV_DONTFORK);
    *out = ring;
    return 0;
}

/* A forked child must forget its parent's spares before a ring of its own can get their address. */
static struct fabosd__ring *take_spare(void)
{
    const pid_t self = getpid();
    if (spares_owner != self) {
        for (size_t i = 0; i < SPARES_MAX; i++)
            spares[i] = NULL;
        spares_owner = self;
    }
    for (size_t i = 0; i < SPARES_MAX; i++) {
        struct fabosd__ring *ring = spares[i] != NULL ? atomic_exchange(&spares[i], NULL) : NULL;
        if (ring != NULL)
            return ring;
    }
    return NULL;
}

int fabosd__ring_take(struct fabosd__ring **out)
{
    for (struct fabosd__ring *ring; (ring = take_spare()) != NULL;) {
        if (fabosd__ring_is_usable(ring)) {
            *out = ring;
            return 0;
        }
        fabosd__ring_destroy(ring);
    }
    return create(out);
}

bool fabosd__ring_is_usable(const struct fabosd__ring *ring)
{
    return syscall(SYS_io_submit, ring, 0L, NULL) == 0;
}

void fabosd__ring_destroy(struct fabosd__ring *ring)
{
    (void)syscall(SYS_io_destroy, ring);
}

/* The spares must go when a library that embeds us is unloaded. At exit they are better left to the
 * kernel, which destroys all in the time that one takes. Exit handlers run before destructors at
 * exit, and after them in dlclose(), which tells the two apart. */
__attribute__((destructor)) static void destroy_spares(void)
{
    if (exiting)
        return;
    unloading = true;
    for (struct fabosd__ring *ring; (ring = take_spare()) != NULL;)
        fabosd__ring_destroy(ring);
}

static void note_exit(void *unused)
{
    (void)unused;
    exiting = true;
}

void fabosd__ring_keep(struct fabosd__ring *ring)
{
    static atomic_flag has_handler = ATOMIC_FLAG_INIT;
    for (size_t i = 0; i < SPARES_MAX && !unloading; i++) {
        struct fabosd__ring *vacant = NULL;
        if (!atomic_compare_exchange_strong(&spares[i], &vacant, ring))
            continue;
        if (!atomic_flag_test_and_set(&has_handler))
            (void)fabosd__at_exit(note_exit); /* or else exit is slower */
        return;
    }
    fabosd__ring_destroy(ring);
}
