/* Multishot receives into a ring of buffers: the data arrives without a call of the receiver's. The
 * kernel's follow-up work waits for us, and a flag in the ring tells an idle turn that there is
 * none.
 */
#include "loop.h"

#include <liburing.h>
#include <string.h>

enum {
    BUFFERS = 64,
    BUFFER_SIZE = 64
};

static struct io_uring ring;
static char buffers[BUFFERS][BUFFER_SIZE];
static union {
    _Alignas(65536) struct io_uring_buf entries[BUFFERS]; /* on a page of any size */
    struct io_uring_buf_ring ring;
} offered;

static void offer(unsigned short id)
{
    io_uring_buf_ring_add(&offered.ring, buffers[id], BUFFER_SIZE, id, BUFFERS - 1, 0);
    io_uring_buf_ring_advance(&offered.ring, 1);
}

static void open_loop(void)
{
    const int rc = io_uring_queue_init(EVENTS_MAX, &ring,
                                       IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN |
                                           IORING_SETUP_TASKRUN_FLAG);
    if (rc != 0)
        bench_unavailable("io_uring: %s", strerror(-rc));
    struct io_uring_buf_reg place = {.ring_addr = (uintptr_t)&offered, .ring_entries = BUFFERS};
    BENCH_CHECK(io_uring_register_ring_fd(&ring) == 1);
    BENCH_CHECK(io_uring_register_buf_ring(&ring, &place, 0) == 0);
    for (int id = 0; id < BUFFERS; id++)
        offer((unsigned short)id);
}

static void add(int fd)
{
    struct io_uring_sqe *request = io_uring_get_sqe(&ring);
    io_uring_prep_recv_multishot(request, fd, NULL, 0, 0);
    io_uring_sqe_set_flags(request, IOSQE_BUFFER_SELECT);
    request->buf_group = 0;
    BENCH_CHECK(io_uring_submit(&ring) == 1);
}

static void turn(uint64_t count)
{
    while (count-- > 0) {
        if (IO_URING_READ_ONCE(*ring.sq.kflags) & IORING_SQ_TASKRUN)
            BENCH_CHECK(io_uring_get_events(&ring) == 0);
        while (io_uring_cq_ready(&ring) > 0) {
            struct io_uring_cqe *done = NULL;
            BENCH_CHECK(io_uring_peek_cqe(&ring, &done) == 0 && (done->flags & IORING_CQE_F_MORE));
            count_consumed((size_t)done->res);
            offer((unsigned short)(done->flags >> IORING_CQE_BUFFER_SHIFT));
            io_uring_cqe_seen(&ring, done);
        }
    }
}

const struct loop loop_liburing = {.open = open_loop, .add = add, .turn = turn};
