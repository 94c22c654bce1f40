/* Another thread's call lands before each instruction of a wait in turn, by x86-64's trap flag.
 * Unlike a race, this does not depend on what else the machine is doing. */
#include "pollset/fixture.h"

#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>

#define TRAP_FLAG 0x100

static struct {
    _Atomic(struct fabosd_pollset *) set;
    void (*_Atomic call)(void);
    atomic_int ready_fd, steps_left, sleeps_left;
    atomic_bool locked;
} plan;

static void toggle_lock(void *arg)
{
    (void)arg;
    plan.locked = !plan.locked;
}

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
    if (plan.locked || (--plan.steps_left > 0 && plan.sleeps_left > 0))
        return;
    registers[REG_EFL] &= ~TRAP_FLAG;
    plan.call();
}

/* The set has just changed. With a snapshot that signals, so the wait goes round before it sleeps.
 */
static struct fabosd_pollset *open_changed_set(enum fabosd_poll_backend backend, bool goes_round)
{
    const struct fabosd_pollset_opts opts = {.backend = backend,
                                             .lock = {.lock = toggle_lock, .unlock = toggle_lock}};
    struct fabosd_pollset *set = NULL;
    struct pollfd first;
    CHECK_OK(fabosd_pollset_open(&set, &opts));
    if (goes_round)
        CHECK_EQ(fabosd_pollset_snapshot(set, &first, 1, NULL), 1);
    spin_idly(set, 1); /* so that the loader's look-ups are not among the steps */
    watch(set, plan.ready_fd, FABOSD_IN);
    CHECK_OK(fabosd_pollset_mod(set, plan.ready_fd, 0, NULL));
    return set;
}

static void call_at_each_step(enum fabosd_poll_backend backend, void (*call)(void), bool goes_round,
                              int result)
{
    const struct sigaction action = {.sa_sigaction = step, .sa_flags = SA_SIGINFO};
    CHECK_OK(sigaction(SIGTRAP, &action, NULL));
    plan.ready_fd = open_readable_pair().near;
    plan.call = call;
    int steps = 0;
    do {
        plan.set = open_changed_set(backend, goes_round);
        plan.steps_left = ++steps;
        plan.sleeps_left = 1 + goes_round;
        alarm(20); /* ends the test if the call is lost */
        struct fabosd_event events[2];
        CHECK_OK(raise(SIGTRAP));
        CHECK_EQ(fabosd_pollset_wait(plan.set, events, COUNT(events), FABOSD_FOREVER), result);
        fabosd_pollset_close(plan.set);
    } while (plan.sleeps_left > 0);
    CHECK(steps > 20);
}

static void wake(void)
{
    CHECK_OK(fabosd_pollset_wake(plan.set));
}

TEST(no_wake_is_lost_at_any_instruction_before_the_sleep)
{
    call_at_each_step(FABOSD_POLL_EPOLL, wake, false, 0);
}

TEST(no_wake_is_lost_at_any_instruction_between_two_sleeps)
{
    call_at_each_step(FABOSD_POLL_EPOLL, wake, true, 0);
}

static void ask_for_events(void)
{
    CHECK_OK(fabosd_pollset_mod(plan.set, plan.ready_fd, FABOSD_IN, NULL));
}

TEST(no_change_is_lost_at_any_instruction_before_a_sleep_on_a_copy)
{
    call_at_each_step(FABOSD_POLL_POLL, ask_for_events, false, 1);
}
