/* Event counts between two processes, beside a raw futex and pure spinning. */
#include "harness.h"

#include <fabosd.h>

#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define WARM_UP   64     /* rounds that are not timed, while the partner starts */
#define ASLEEP_NS 150000 /* a partner is surely asleep after this */

/* One direction. */
struct line {
    _Alignas(128) struct fabosd_eventcount count;
    atomic_uint word;
};

static struct shared {
    struct line there, back;
    _Alignas(128) _Atomic int64_t woke_at;
} * shared;

struct way {
    void (*signal)(struct line *line, uint32_t round);
    void (*wait)(struct line *line, uint32_t round);
};

static void signal_ours(struct line *line, uint32_t round)
{
    (void)round;
    fabosd_eventcount_signal(&line->count);
}

static void wait_ours(struct line *line, uint32_t round)
{
    BENCH_CHECK(fabosd_eventcount_wait(&line->count, round, FABOSD_FOREVER) == 0);
}

static void signal_spinner(struct line *line, uint32_t round)
{
    atomic_store_explicit(&line->word, round + 1, memory_order_release);
}

static void wait_spinning(struct line *line, uint32_t round)
{
    while (atomic_load_explicit(&line->word, memory_order_acquire) == round)
        continue;
}

static void signal_futex(struct line *line, uint32_t round)
{
    signal_spinner(line, round);
    BENCH_CHECK(syscall(SYS_futex, &line->word, FUTEX_WAKE, 1) >= 0);
}

static void wait_futex(struct line *line, uint32_t round)
{
    while (atomic_load_explicit(&line->word, memory_order_acquire) == round)
        (void)syscall(SYS_futex, &line->word, FUTEX_WAIT, round, NULL);
}

struct game {
    struct way way;
    int partner_cpu;
    bool one_way; /* the partner only notes when it woke */
};

static void map_shared(const void *arg)
{
    bench_pin(((const struct game *)arg)->partner_cpu); /* or this contender is unavailable */
    bench_pin(0);
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
    BENCH_CHECK(shared != MAP_FAILED);
}

static _Noreturn void answer(const struct game *game, uint32_t rounds)
{
    bench_pin(game->partner_cpu);
    for (uint32_t round = 0; round < rounds; round++) {
        game->way.wait(&shared->there, round);
        if (game->one_way)
            shared->woke_at = fabosd_clock_ns();
        else
            game->way.signal(&shared->back, round);
    }
    _exit(0);
}

static int64_t time_wake(const struct game *game, uint32_t round)
{
    int64_t start;
    for (const int64_t until = fabosd_clock_ns() + ASLEEP_NS; (start = fabosd_clock_ns()) < until;)
        continue;
    game->way.signal(&shared->there, round);
    while (shared->woke_at < start)
        continue;
    return shared->woke_at - start;
}

static int64_t play(const struct game *game, uint32_t first, uint32_t end)
{
    const int64_t start = fabosd_clock_ns();
    int64_t waking = 0;
    for (uint32_t round = first; round < end; round++) {
        if (game->one_way) {
            waking += time_wake(game, round);
        } else {
            game->way.signal(&shared->there, round);
            game->way.wait(&shared->back, round);
        }
    }
    return game->one_way ? waking : fabosd_clock_ns() - start;
}

/* The partner lives for one measurement, so that it never spins during another contender's. */
static double measure(const void *arg, uint64_t count)
{
    const uint32_t rounds = WARM_UP + (uint32_t)count;
    *shared = (struct shared){0};
    const pid_t partner = fork();
    BENCH_CHECK(partner >= 0);
    if (partner == 0)
        answer(arg, rounds);
    (void)play(arg, 0, WARM_UP);
    const int64_t time = play(arg, WARM_UP, rounds);
    int status = 0;
    BENCH_CHECK(waitpid(partner, &status, 0) == partner && status == 0);
    return (double)time;
}

static void row(const char *name, struct game ours, const char *peer, struct way way, double within,
                uint64_t count)
{
    struct game theirs = ours;
    ours.way = (struct way){signal_ours, wait_ours};
    theirs.way = way;
    bench_row(&(struct bench_row){
        .name = name,
        .count = bench_quick() ? 10 : count,
        .contenders = {
            {.name = "fabosd", .arg = &ours, .setup = map_shared, .measure = measure},
            {.name = peer,
             .arg = &theirs,
             .setup = map_shared,
             .measure = measure,
             .within = within},
        }});
}

void bench_rows(void)
{
    const struct way futex = {signal_futex, wait_futex};
    row("Wake a sleeping process", (struct game){.partner_cpu = 1, .one_way = true}, "raw futex",
        futex, 1.1, 200);
    row("Round trip between two busy CPUs", (struct game){.partner_cpu = 1}, "pure spinning",
        (struct way){signal_spinner, wait_spinning}, 1.2, 100000);
    row("Round trip on one shared CPU", (struct game){0}, "raw futex", futex, 1.15, 10000);
}
