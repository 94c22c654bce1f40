/* A wake lands before each instruction of a wait in turn, by x86-64's trap flag. Unlike a race,
 * this does not depend on what else the machine is doing. */
#include "pollset/fixture.h"

#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>

#define TRAP_FLAG 0x100

static struct {
    _Atomic(struct fabosd_pollset *) set;
    atomic_int steps_left, sleeps_left;
} plan;

static bool is_about_to_sleep(const greg_t *registers)
{
    const uint8_t *next = (const uint8_t *)registers[REG_RIP]; /* NOLINT(performance-*) */
    const greg_t call = registers[REG_RAX];
    if (next[0] != 0x0f || next[1] != 0x05) /* syscall */
        return false;
    if (call == SYS_poll)
        return (int)registers[REG_RDX] != 0;
    return (call == SYS_epoll_wait || call == SYS_epoll_pwait) && (int)registers[REG_R10] != 0;
}

static void step(int signal_number, siginfo_t *info, void *context)
{
    (void)signal_number;
    (void)info;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    registers[REG_EFL] |= TRAP_FLAG;
    plan.sleeps_left -= is_about_to_sleep(registers);
    if (--plan.steps_left > 0 && plan.sleeps_left > 0)
        return;
    registers[REG_EFL] &= ~TRAP_FLAG;
    (void)fabosd_pollset_wake(plan.set);
}

/* A change to a set with a snapshot signals, so that the wait goes round once before it sleeps. */
static void wake_at_each_step(struct fabosd_pollset *set, bool goes_round)
{
    const struct sigaction action = {.sa_sigaction = step, .sa_flags = SA_SIGINFO};
    CHECK_OK(sigaction(SIGTRAP, &action, NULL));
    const int fd = open_pair().near;
    plan.set = set;
    int steps = 0;
    do {
        spin_idly(set, 1);
        if (goes_round) {
            watch(set, fd, FABOSD_IN);
            CHECK_OK(fabosd_pollset_del(set, fd));
        }
        plan.steps_left = ++steps;
        plan.sleeps_left = 1 + goes_round;
        alarm(20); /* ends the test if the wake is lost */
        struct fabosd_event events[2];
        CHECK_OK(raise(SIGTRAP));
        CHECK_EQ(fabosd_pollset_wait(set, events, COUNT(events), FABOSD_FOREVER), 0);
    } while (plan.sleeps_left > 0);
    CHECK(steps > 20);
    fabosd_pollset_close(set);
}

TEST(no_wake_is_lost_at_any_instruction_before_the_sleep)
{
    wake_at_each_step(open_set(), false);
}

TEST(no_wake_is_lost_at_any_instruction_between_two_sleeps)
{
    struct fabosd_pollset *set = open_set();
    struct pollfd first;
    CHECK_EQ(fabosd_pollset_snapshot(set, &first, 1, NULL), 1);
    wake_at_each_step(set, true);
}
