/* Copying many pieces. The other process is this one, which the calls do not treat differently. */
#include "support/test.h"

#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    TOTAL = 20000,
    MAX_PIECES = 3 * TOTAL
};

static struct fabosd_peer *peer;

static void open_self(void)
{
    skip_unless_layer_has("peer-copying");
    if (fabosd_peer_open(&peer, getpid()) != 0 || fabosd_peer_probe(peer, NULL) != 0)
        test_skip("no process_vm_readv, as under qemu-user");
}

/* TOTAL bytes in pieces, some of them empty, with a byte between neighbours that is left out. */
struct side {
    uint8_t memory[TOTAL + MAX_PIECES];
    struct iovec pieces[MAX_PIECES];
    int count;
};

static void cut_up(struct side *side, uint64_t *seed, uint32_t longest)
{
    uint8_t *at = memset(side->memory, 0, sizeof side->memory);
    side->count = 0;
    for (size_t left = TOTAL; left > 0;) {
        const size_t wanted = random_below(seed, longest + 1);
        const size_t size = wanted < left ? wanted : left;
        CHECK(side->count < MAX_PIECES - 1);
        side->pieces[side->count++] = (struct iovec){size > 0 ? at : NULL, size};
        at += size + 1;
        left -= size;
    }
    side->pieces[side->count++] = (struct iovec){NULL, 0};
}

/* Puts the same run of bytes into any side's pieces. */
static void fill(uint8_t *memory, const struct side *side)
{
    size_t done = 0;
    for (int i = 0; i < side->count; i++) {
        for (size_t k = 0; k < side->pieces[i].iov_len; k++)
            memory[(uint8_t *)side->pieces[i].iov_base - side->memory + (ptrdiff_t)k] =
                (uint8_t)(1 + done++ % 251);
    }
}

TEST(sides_may_be_cut_differently_and_past_iov_max)
{
    static const uint32_t longest[] = {1, 7, 100, 4 * TOTAL};
    static struct side from;
    static struct side to;
    static uint8_t expected[sizeof to.memory];
    uint64_t seed = 1;
    open_self();
    for (size_t round = 0; round < 2 * COUNT(longest) * COUNT(longest); round++) {
        cut_up(&from, &seed, longest[round / 2 % COUNT(longest)]);
        cut_up(&to, &seed, longest[round / 2 / COUNT(longest)]);
        fill(from.memory, &from);
        fill(memset(expected, 0, sizeof expected), &to);
        if (round % 2 == 0)
            CHECK_OK(fabosd_peer_readv(peer, to.pieces, to.count, from.pieces, from.count));
        else
            CHECK_OK(fabosd_peer_writev(peer, from.pieces, from.count, to.pieces, to.count));
        CHECK_OK(memcmp(to.memory, expected, sizeof expected));
    }
    fabosd_peer_close(peer);
}

TEST(sides_that_do_not_match_copy_nothing)
{
    char from[] = "ab";
    char to[] = "..";
    const struct iovec one = {to, 1};
    const struct iovec two = {from, 2};
    const struct iovec huge[] = {{from, SSIZE_MAX}, {from, 1}};
    open_self();
    CHECK_EQ(fabosd_peer_readv(peer, &one, 1, &two, 1), -EINVAL);
    CHECK_EQ(fabosd_peer_writev(peer, &two, 1, &one, 1), -EINVAL);
    CHECK_EQ(fabosd_peer_readv(peer, &one, -1, &two, -1), -EINVAL);
    CHECK_EQ(fabosd_peer_readv(peer, &one, 1, huge, 2), -EOVERFLOW);
    CHECK_OK(fabosd_peer_readv(peer, NULL, 0, NULL, 0));
    CHECK_STR(to, "..");
    fabosd_peer_close(peer);
}

TEST(bad_piece_on_either_side_is_a_fault)
{
    char good[4] = "";
    void *closed = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    const struct iovec whole = {good, 2};
    const struct iovec torn[] = {{good + 2, 1}, {closed, 1}};
    open_self();
    CHECK_EQ(fabosd_peer_readv(peer, &whole, 1, torn, 2), -EFAULT);
    CHECK_EQ(fabosd_peer_writev(peer, &whole, 1, torn, 2), -EFAULT);
    CHECK_EQ(fabosd_peer_readv(peer, torn, 2, &whole, 1), -EFAULT);
    fabosd_peer_close(peer);
}

static void sleep_until_killed(void *unused)
{
    (void)unused;
    for (;;)
        (void)pause();
}

TEST(pieces_of_a_dead_process_or_of_a_layer_without_copying_are_refused)
{
    char byte = 0;
    const struct iovec piece = {&byte, 1};
    skip_unless_layer_has("peer-watching");
    if (fabosd_peer_open(&peer, getpid()) != 0)
        test_skip("needs pidfd_open or EVFILT_PROC");
    if (!layer_has("peer-copying"))
        CHECK_EQ(fabosd_peer_readv(peer, &piece, 1, &piece, 1), -ENOSYS);
    fabosd_peer_close(peer);

    const pid_t child = child_start(sleep_until_killed, NULL);
    const int rc = fabosd_peer_open(&peer, child);
    child_kill(child);
    CHECK_OK(rc);
    CHECK_EQ(fabosd_peer_readv(peer, &piece, 1, &piece, 1), -ESRCH);
    CHECK_EQ(fabosd_peer_writev(peer, &piece, 1, &piece, 1), -ESRCH);
    fabosd_peer_close(peer);
}
