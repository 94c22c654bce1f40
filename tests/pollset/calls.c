/* System calls, counted from outside with ptrace. */
#include "pollset/fixture.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum {
    REPEATS = 100
};

struct subject {
    void (*prepare)(struct subject *subject); /* or NULL */
    void (*work)(struct subject *subject);
    uint32_t flags;
    struct fabosd_pollset *set;
    struct pair pair;
    atomic_bool *counting; /* in shared memory */
};

static void be_traced(void *arg)
{
    struct subject *subject = arg;
    subject->set = open_set_with((struct fabosd_pollset_opts){.flags = subject->flags});
    subject->pair = open_pair();
    watch(subject->set, subject->pair.near, FABOSD_IN);
    if (subject->prepare != NULL)
        subject->prepare(subject);
    subject->work(subject); /* a sanitizer may map memory the first time */
    if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
        test_skip("cannot trace a child");
    CHECK_OK(raise(SIGSTOP));
    *subject->counting = true;
    for (int i = 0; i < REPEATS; i++)
        subject->work(subject);
    *subject->counting = false;
}

/* A call stops its caller twice. */
static int count_calls(struct subject subject)
{
    subject.counting =
        mmap(NULL, sizeof(atomic_bool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(subject.counting != MAP_FAILED);
    const pid_t child = child_start(be_traced, &subject);
    for (int stops = 0;;) {
        int status = 0;
        CHECK_EQ(waitpid(child, &status, 0), child);
        if (WIFEXITED(status) && WEXITSTATUS(status) == 77)
            _exit(77);
        if (!WIFSTOPPED(status)) {
            CHECK_OK(status);
            return stops / 2;
        }
        CHECK(WSTOPSIG(status) == SIGSTOP || WSTOPSIG(status) == SIGTRAP);
        stops += *subject.counting;
        CHECK_OK(ptrace(PTRACE_SYSCALL, child, NULL, NULL));
    }
}

static void wait_idly(struct subject *subject)
{
    spin_idly(subject->set, 1);
}

static void add_many(struct subject *subject)
{
    for (int i = 0; i < 400; i++)
        watch(subject->set, open_pair().near, FABOSD_IN);
}

static void pass_an_event(struct subject *subject)
{
    put_byte(subject->pair.far);
    expect_only(subject->set, subject->pair.near, FABOSD_IN);
    take_byte(subject->pair.near);
}

static void have_an_event(struct subject *subject)
{
    pass_an_event(subject);
    spin_idly(subject->set, SPINS_TO_ARM);
}

static void be_woken_while_nested(struct subject *subject)
{
    (void)nested_fd_of(subject->set);
    CHECK_OK(fabosd_pollset_wake(subject->set));
    spin_idly(subject->set, SPINS_TO_ARM);
}

static void rebuild(struct subject *subject)
{
    put_byte(delete_too_late(subject->set).far);
    spin_idly(subject->set, SPINS_TO_ARM);
}

static void *take_over(void *subject)
{
    have_an_event(subject);
    return NULL;
}

static void take_over_from_a_dead_thread(struct subject *subject)
{
    pthread_t thread;
    CHECK_OK(pthread_create(&thread, NULL, take_over, subject));
    CHECK_OK(pthread_join(thread, NULL));
}

TEST(idle_wait_makes_none_if_spinning_and_else_one)
{
    void (*const histories[])(struct subject *) = {add_many, have_an_event, be_woken_while_nested,
                                                   rebuild, take_over_from_a_dead_thread};
    const int expected = spin_under_test() ? 0 : REPEATS;
    for (size_t i = 0; i < (spin_under_test() ? COUNT(histories) : 1); i++)
        CHECK_EQ(count_calls((struct subject){.prepare = histories[i], .work = wait_idly}),
                 expected);
    const struct subject alone = {.work = wait_idly, .flags = FABOSD_POLLSET_SINGLE_THREADED};
    CHECK_EQ(count_calls(alone), expected);
}

static void pass_an_event_and_pause(struct subject *subject)
{
    pass_an_event(subject);
    spin_idly(subject->set, 3);
}

static void pass_an_event_and_idle(struct subject *subject)
{
    pass_an_event(subject);
    spin_idly(subject->set, 100);
}

static void settle(struct subject *subject)
{
    for (int i = 0; i < 10; i++)
        subject->work(subject);
}

/* An event takes a write, a wait and a read. Arming takes three calls, before an empty wait. */
TEST(spinning_set_arms_only_where_lulls_are_long)
{
    void (*const works[])(struct subject *) = {pass_an_event, pass_an_event_and_pause,
                                               pass_an_event_and_idle};
    const int each[] = {3, 3 + 3, spin_under_test() ? 3 + 3 + 1 : 3 + 100};
    for (size_t i = 0; i < COUNT(works); i++)
        CHECK_EQ(count_calls((struct subject){.prepare = settle, .work = works[i]}),
                 each[i] * REPEATS);
}

static void wake_and_change_nothing(struct subject *subject)
{
    CHECK_OK(fabosd_pollset_wake(subject->set));
    CHECK_OK(fabosd_pollset_mod(subject->set, subject->pair.near, FABOSD_IN, subject));
}

TEST(wake_with_nobody_asleep_and_mod_that_changes_nothing_make_none)
{
    CHECK_EQ(count_calls((struct subject){.work = wake_and_change_nothing}), 0);
}
