/* A thread and a process write while the waiter spins. Each announces a byte after writing it, and
 * a wait that begins after the announcement must report it.
 * FABOSD_TEST_RACE_SECONDS makes the race longer. */
#include "pollset/fixture.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>

enum {
    LEAD_MAX = 8 /* the bytes by which a writer may be ahead of the waiter */
};

struct writer {
    struct fabosd_pollset *set; /* NULL in the other process */
    struct pair pair;
    atomic_int announced, taken;
};

struct race {
    struct fabosd_pollset *set;
    struct writer writers[2];
    struct pair
        decoy; /* the thread takes back what it writes here, so its events come to nothing */
    atomic_bool over;
    uint64_t seed;
};

static struct race *race; /* in shared memory */

/* About as long as it takes to arm the doorbell. A sleep cuts in also on the waiter's own CPU. */
static void dawdle(uint64_t *seed)
{
    const uint32_t delay = random_below(seed, 40000) >> random_below(seed, 4);
    if (delay % 32 == 0) {
        (void)nanosleep(&(struct timespec){.tv_nsec = (long)delay}, NULL);
        return;
    }
    for (const int64_t end = fabosd_clock_ns() + delay; fabosd_clock_ns() < end;)
        continue;
}

/* The thread also makes its byte count by a change of the set, wakes the waiter, and decoys it. */
static void write_bytes(void *arg)
{
    struct writer *writer = arg;
    const struct pair pair = writer->pair;
    uint64_t seed = (uint64_t)pair.near;
    while (!race->over) {
        const uint32_t dice = writer->set != NULL ? random_below(&seed, 4) : 2;
        const int lead = dice == 0 ? 1 : LEAD_MAX; /* a delete would hide the bytes before it */
        while (writer->announced - writer->taken >= lead && !race->over)
            (void)nanosleep(&(struct timespec){.tv_nsec = 1}, NULL);
        if (dice == 0)
            CHECK_OK(fabosd_pollset_del(writer->set, pair.near));
        if (dice == 1)
            CHECK_OK(fabosd_pollset_wake(writer->set));
        dawdle(&seed);
        for (int i = 0; dice == 3 && i < 4; i++) {
            put_byte(race->decoy.far);
            take_byte(race->decoy.near);
        }
        put_byte(pair.far);
        if (dice == 0)
            CHECK_OK(fabosd_pollset_add(writer->set, pair.near, FABOSD_IN, writer));
        writer->announced++;
    }
}

static void write_in_process(void *writer)
{
    CHECK_OK(prctl(PR_SET_PDEATHSIG, SIGKILL));
    write_bytes(writer);
}

static void *write_in_thread(void *writer)
{
    write_bytes(writer);
    return NULL;
}

static void wait_once(void)
{
    const int announced[] = {race->writers[0].announced, race->writers[1].announced};
    struct fabosd_event events[4];
    const int count = fabosd_pollset_wait(race->set, events, COUNT(events), 0);
    CHECK(count >= 0);
    for (int i = 0; i < count; i++) {
        if (events[i].fd == race->decoy.near)
            continue;
        char bytes[LEAD_MAX];
        const ssize_t size = read(events[i].fd, bytes, sizeof bytes);
        CHECK(size > 0);
        ((struct writer *)events[i].context)->taken += (int)size;
    }
    for (size_t i = 0; i < COUNT(race->writers); i++)
        CHECK(race->writers[i].taken >= announced[i]);
}

static void *work_a_shift(void *unused)
{
    const int64_t end = fabosd_clock_ns() + random_below(&race->seed, FABOSD_MSEC(10));
    do {
        wait_once();
    } while (fabosd_clock_ns() < end);
    return unused;
}

static void work_shifts(bool changing)
{
    const char *seconds = getenv("FABOSD_TEST_RACE_SECONDS");
    const int64_t end =
        fabosd_clock_ns() + FABOSD_MSEC(seconds != NULL ? strtol(seconds, NULL, 10) * 1000 : 200);
    while (fabosd_clock_ns() < end || race->writers[0].taken < 4 || race->writers[1].taken < 4) {
        work_a_shift(NULL);
        if (changing) {
            pthread_t relief;
            CHECK_OK(pthread_create(&relief, NULL, work_a_shift, NULL));
            CHECK_OK(pthread_join(relief, NULL));
        }
    }
}

static void run_race(uint32_t flags, bool changing)
{
    race = mmap(NULL, sizeof *race, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(race != MAP_FAILED);
    race->set = open_set_with((struct fabosd_pollset_opts){.flags = flags});
    struct writer *writers = race->writers;
    for (size_t i = 0; i < COUNT(race->writers); i++) {
        writers[i].pair = open_pair();
        CHECK_OK(fabosd_pollset_add(race->set, writers[i].pair.near, FABOSD_IN, &writers[i]));
    }
    race->decoy = open_pair();
    watch(race->set, race->decoy.near, FABOSD_IN);
    writers[1].set = flags & FABOSD_POLLSET_SINGLE_THREADED ? NULL : race->set;
    const pid_t process = child_start(write_in_process, &writers[0]);
    pthread_t thread;
    CHECK_OK(pthread_create(&thread, NULL, write_in_thread, &writers[1]));

    work_shifts(changing);
    race->over = true;
    CHECK_OK(pthread_join(thread, NULL));
    child_finish(process);
    printf("%d bytes from the process, %d from the thread\n", writers[0].taken, writers[1].taken);
    CHECK(fabosd_pollset_spins(race->set)); /* it stops if the kernel ever rings late */
    fabosd_pollset_close(race->set);
}

TEST(no_event_is_missed_by_one_waiter)
{
    run_race(FABOSD_POLLSET_SINGLE_THREADED, false);
}

TEST(no_event_is_missed_while_the_waiter_changes)
{
    run_race(0, true);
}
