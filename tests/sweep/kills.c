/* An owner is killed at every step of create, reclaim and close, while others race it. */
#include "shm/isolate.h"
#include "shm/steps.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    atomic_int owner; /* from its create's return until its close, or until it is doomed */
    atomic_int lives; /* that racers have completed */
    atomic_bool over;
} * board;

static void set_up(void)
{
    isolate_names();
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
    CHECK(board != MAP_FAILED);
}

static void give_up_claim(pid_t pid)
{
    int owner = pid;
    (void)atomic_compare_exchange_strong(&board->owner, &owner, 0);
}

/* Returns the segment, or NULL if another process stood in the way. */
static struct fabosd_shm *claim(void)
{
    struct fabosd_shm *shm = NULL;
    const int rc = fabosd_shm_create(&shm, name, SIZE, NULL);
    CHECK(rc == 0 || rc == -EEXIST || rc == -EBUSY);
    if (rc == 0) {
        CHECK_EQ(atomic_exchange(&board->owner, getpid()), 0); /* never two owners */
        CHECK(is_zero(shm));
        *(atomic_int *)fabosd_shm_addr(shm) = getpid();
    }
    return shm;
}

/* Checks that the name is still this segment's. */
static void release(struct fabosd_shm *shm)
{
    struct fabosd_shm *named = attach(NULL);
    CHECK_EQ(*(atomic_int *)fabosd_shm_addr(named), getpid());
    fabosd_shm_close(named);
    give_up_claim(getpid());
    fabosd_shm_close(shm);
}

static void live(void)
{
    struct fabosd_shm *shm = claim();
    if (shm != NULL)
        release(shm);
}

/* Part of format version 1, beside the bytes that shm/format.c holds: a release that looked for the
 * proof elsewhere would take an older one's live segment. */
TEST(version_1_proves_life_in_a_fixed_place)
{
    skip_unless_layer_has("shm-recovery");
    struct fabosd_shm *shm = create(NULL);
    if (layer_uses("linux/shm.c")) {
        struct flock lock = {.l_type = F_RDLCK};
        CHECK_OK(fcntl(fabosd_shm_fd(shm), F_OFD_GETLK, &lock));
        CHECK(lock.l_type == F_WRLCK && lock.l_start == INT64_MAX - 1 && lock.l_len == 1);
    } else {
        skip_unless_layer_uses("freebsd/shm.c");
        char token[64];
        struct stat status;
        CHECK_OK(fstat(fabosd_shm_fd(shm), &status));
        (void)snprintf(token, sizeof token, "/.fabosd-owner-%llx",
                       (unsigned long long)status.st_ino);
        CHECK(exists(token));
    }
    fabosd_shm_close(shm);
}

/* ---- Every step of the victim against every step of one rival ---- */

static pid_t victim;

static int stop(const char *call, const char *path)
{
    (void)call;
    (void)path;
    return raise(SIGSTOP);
}

static void live_until_step(void *step)
{
    at_step(*(int *)step, stop, NULL);
    live();
}

/* False if the victim's life has fewer steps. */
static bool stop_victim_at(int step)
{
    int status = 0;
    victim = child_start(live_until_step, &step);
    CHECK_EQ(waitpid(victim, &status, WUNTRACED), victim);
    CHECK(status == 0 || WIFSTOPPED(status));
    return status != 0;
}

static int kill_victim(const char *call, const char *path)
{
    (void)call;
    (void)path;
    give_up_claim(victim);
    child_kill(victim);
    return 0;
}

/* False if the rival's create has fewer steps. The victim is killed all the same. */
static bool rival_kills_at(int step)
{
    at_step(step, kill_victim, NULL);
    struct fabosd_shm *shm = claim();
    const bool reached = step_reached();
    if (!reached)
        kill_victim(NULL, NULL);
    if (shm == NULL && !can_recover())
        (void)shm_unlink(name);
    if (shm == NULL)
        shm = claim();
    CHECK(shm != NULL);
    CHECK_EQ(try_create(name, SIZE, NULL), -EEXIST);
    release(shm);
    return reached;
}

static void pit_step_against_step(bool over_an_orphan)
{
    /* FreeBSD takes several times as many steps. */
    const int stride = 100 / test_rounds(layer_uses("freebsd/shm.c") ? 20 : 100);
    set_up();
    shorten_wait(FABOSD_MSEC(2000)); /* for a turn that the stopped victim has */
    for (int step = 0;; step++) {
        bool reached = true;
        for (int rivals_step = step % stride; reached; rivals_step += stride) {
            if (over_an_orphan)
                make_orphan(name, NULL);
            if (!stop_victim_at(step)) {
                CHECK(step > 0 && !exists(name));
                return;
            }
            reached = rival_kills_at(rivals_step);
        }
    }
}

TEST(creator_dies_at_any_step_of_a_rival)
{
    pit_step_against_step(false);
}

TEST(reclaimer_dies_at_any_step_of_a_rival)
{
    skip_unless_layer_has("shm-recovery");
    pit_step_against_step(true);
}

/* ---- Every step of the victim against a crowd ---- */

static void race_to_own(void *arg)
{
    (void)arg;
    for (const pid_t test = getppid(); !board->over && getppid() == test; board->lives++) {
        live();
        (void)sched_yield();
    }
}

static void attach_and_clean(void *arg)
{
    (void)arg;
    for (const pid_t test = getppid(); !board->over && getppid() == test; (void)sched_yield()) {
        struct fabosd_shm *shm = NULL;
        const int rc = fabosd_shm_attach(&shm, name, NULL);
        CHECK(rc == 0 || rc == -ENOENT || rc == -EOWNERDEAD);
        CHECK(rc != 0 || ((volatile char *)fabosd_shm_addr(shm))[SIZE - 1] == 0);
        fabosd_shm_close(shm);
        const int cleaned = fabosd_shm_clean(0, NULL, NULL);
        CHECK(cleaned >= 0 || cleaned == -EBUSY);
    }
}

static int die(const char *call, const char *path)
{
    (void)call;
    (void)path;
    give_up_claim(getpid());
    return raise(SIGKILL);
}

/* Goes on until its step comes, however often it loses. */
static void race_until_step(void *step)
{
    at_step(*(int *)step, die, NULL);
    for (;;)
        live();
}

TEST(owners_die_at_any_step_in_a_crowd)
{
    skip_unless_layer_has("shm-recovery");
    set_up();
    const pid_t crowd[] = {child_start(race_to_own, NULL), child_start(race_to_own, NULL),
                           child_start(attach_and_clean, NULL)};
    for (int round = 0; round < test_rounds(200) || board->lives == 0; round++) {
        int status = 0;
        int step = round * 37 % 100;
        const pid_t doomed = child_start(race_until_step, &step);
        CHECK_EQ(waitpid(doomed, &status, 0), doomed);
        CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    }
    board->over = true;
    for (size_t i = 0; i < COUNT(crowd); i++)
        child_finish(crowd[i]);
    live();
    CHECK(!exists(name));
}
