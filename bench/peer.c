/* Copying scattered pieces out of another process, beside the bare system call. */
#include "harness.h"

#include <fabosd.h>

#include <string.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PIECES = 16,
    PIECE_SIZE = 1024
};

static char source[PIECES][2 * PIECE_SIZE], target[PIECES][2 * PIECE_SIZE];
static struct iovec local[PIECES], remote[PIECES];
static struct fabosd_peer *peer;
static pid_t child;
static int line;

static void start_child(const void *arg)
{
    int ends[2];
    char byte;
    (void)arg;
    memset(source, 'x', sizeof source);
    for (int i = 0; i < PIECES; i++) {
        local[i] = (struct iovec){target[i], PIECE_SIZE};
        remote[i] = (struct iovec){source[i], PIECE_SIZE};
    }
    BENCH_CHECK(pipe(ends) == 0 && (child = fork()) >= 0);
    if (child == 0)
        _exit(close(ends[1]) != 0 || read(ends[0], &byte, 1) != 0);
    line = ends[1];
    BENCH_CHECK(fabosd_peer_open(&peer, child) == 0);
    struct fabosd_error err;
    if (fabosd_peer_probe(peer, &err) != 0)
        bench_unavailable("%s", err.message);
}

static void end_child(const void *arg)
{
    (void)arg;
    fabosd_peer_close(peer);
    BENCH_CHECK(target[PIECES - 1][PIECE_SIZE - 1] == 'x');
    BENCH_CHECK(close(line) == 0 && waitpid(child, NULL, 0) == child);
}

static void read_ours(const void *arg, uint64_t count)
{
    (void)arg;
    while (count--)
        BENCH_CHECK(fabosd_peer_readv(peer, local, PIECES, remote, PIECES) == 0);
}

static void read_raw(const void *arg, uint64_t count)
{
    (void)arg;
    while (count--)
        BENCH_CHECK(process_vm_readv(child, local, PIECES, remote, PIECES, 0) ==
                    (ssize_t)PIECES * PIECE_SIZE);
}

void bench_rows(void)
{
    bench_row(&(struct bench_row){
        .name = "Read 16 pieces of 1 KiB from another process",
        .contenders = {
            {.name = "fabosd", .setup = start_child, .teardown = end_child, .run = read_ours},
            {.name = "raw process_vm_readv",
             .setup = start_child,
             .teardown = end_child,
             .run = read_raw,
             .within = 1.15},
        }});
}
