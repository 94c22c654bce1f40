/* The contract of thread groups. */
#include "threads/common.h"

#include <signal.h>

static struct fabosd_threads *start(int count, fabosd_thread_body *body, void *arg,
                                    struct fabosd_threads_opts opts)
{
    struct fabosd_threads *group = NULL;
    CHECK_OK(fabosd_threads_start(&group, count, body, arg, &opts, NULL));
    return group;
}

static void finish(struct fabosd_threads *group)
{
    CHECK_OK(fabosd_threads_release(group));
    fabosd_threads_close(group);
}

static void double_own_value(void *values, int index)
{
    ((int *)values)[index] *= 2;
}

/* The values are plain, so a body that passed the gate early or outlived the close is a race. */
TEST(each_body_runs_once_between_release_and_close)
{
    for (int round = 0; round < test_rounds(30); round++) {
        int values[GROUP_SIZE] = {0};
        struct fabosd_threads *group = NULL;
        CHECK_OK(fabosd_threads_start(&group, GROUP_SIZE, double_own_value, values, NULL, NULL));
        for (int k = 0; k < GROUP_SIZE; k++)
            values[k] = k + 1;
        CHECK_OK(fabosd_threads_release(group));
        finish(group);
        for (int k = 0; k < GROUP_SIZE; k++)
            CHECK_EQ(values[k], 2 * (k + 1));
    }
}

TEST(closing_a_shut_gate_runs_no_body)
{
    atomic_int runs = 0;
    for (int round = 0; round < test_rounds(30); round++)
        fabosd_threads_close(
            start(GROUP_SIZE, count_run, &runs, (struct fabosd_threads_opts){.name = "aborted"}));
    fabosd_threads_close(NULL);
    AWAIT(count_named("aborted") == 0);
    CHECK_EQ(runs, 0);
}

static void meet_and_exit(void *runs, int index)
{
    count_run(runs, index);
    AWAIT(atomic_load((atomic_int *)runs) == GROUP_SIZE);
    pthread_exit(NULL);
}

TEST(bodies_run_side_by_side_and_may_exit_their_thread)
{
    atomic_int runs = 0;
    finish(start(GROUP_SIZE, meet_and_exit, &runs, (struct fabosd_threads_opts){0}));
    CHECK_EQ(runs, GROUP_SIZE);
}

static void check_cpu(void *cpus, int index)
{
    CHECK(fabosd_cpuset_has((struct fabosd_cpuset *)cpus + index, fabosd_current_cpu()));
}

TEST(threads_are_named_and_bound_at_the_gate)
{
    skip_unless_layer_has("binding");
    skip_unless_layer_has("thread-listing");
    skip_unless_layer_has("thread-naming");
    struct fabosd_cpuset inherited;
    struct fabosd_cpuset cpus[GROUP_SIZE] = {0};
    CHECK_OK(fabosd_cpus_bound(&inherited, 0));
    for (int k = 1; k < GROUP_SIZE; k++) {
        const int cpu = fabosd_cpuset_nth(&inherited, k % fabosd_cpuset_count(&inherited));
        CHECK_OK(fabosd_cpuset_add(&cpus[k], cpu));
    }
    struct fabosd_threads *group =
        start(GROUP_SIZE, check_cpu, cpus, (struct fabosd_threads_opts){"rx", cpus, 0});

    cpus[0] = inherited;
    for (int k = 0; k < GROUP_SIZE; k++) {
        const struct fabosd_thread_info info = own_thread(fabosd_threads_tid(group, k));
        const char name[] = {'r', 'x', '-', (char)('0' + k), '\0'};
        CHECK_STR(info.name, name);
        CHECK(fabosd_cpuset_equal(&info.cpus, &cpus[k]));
    }
    const struct fabosd_thread_info starter = own_thread(fabosd_current_tid());
    CHECK(fabosd_cpuset_equal(&starter.cpus, &inherited));
    CHECK_EQ(fabosd_threads_tid(group, -1), -ENOENT);
    CHECK_EQ(fabosd_threads_tid(group, GROUP_SIZE), -ENOENT);
    finish(group);
}

TEST(a_long_name_keeps_its_number_and_whole_characters)
{
    static const struct {
        const char *stem;
        int index;
        const char *name;
    } cases[] = {
        {"progress-engine-of-rail", 9, "progress-engi-9"},
        {"progress-engine-of-rail", 10, "progress-eng-10"},
        {"twelve-bytes\xc3\xa9", 0, "twelve-bytes-0"},
        {"eleven-byte\xc3\xa9", 0, "eleven-byte\xc3\xa9-0"},
        {"", 0, "-0"},
    };
    skip_unless_layer_has("thread-listing");
    skip_unless_layer_has("thread-naming");
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct fabosd_threads *group = start(cases[i].index + 1, count_run, NULL,
                                             (struct fabosd_threads_opts){.name = cases[i].stem});
        const struct fabosd_thread_info info =
            own_thread(fabosd_threads_tid(group, cases[i].index));
        CHECK_STR(info.name, cases[i].name);
        fabosd_threads_close(group);
    }
}

TEST(an_impossible_cpu_at_any_thread_fails_the_whole_group)
{
    for (int k = 0; k < GROUP_SIZE; k++) {
        struct fabosd_cpuset cpus[GROUP_SIZE] = {0};
        cpus[k] = cpus[GROUP_SIZE - 1] = cpus_of("8191");
        if (!layer_has("binding")) {
            start_doomed(cpus, k, -ENOSYS);
            continue;
        }
        CHECK_OK(fabosd_cpuset_add(&cpus[k], fabosd_current_cpu()));
        const struct fabosd_error err = start_doomed(cpus, k, -ENXIO);
        CHECK(strstr(err.message, " to CPU 8191: it may use ") != NULL);
    }
}

TEST(bad_requests_are_refused)
{
    const struct fabosd_threads_opts huge_stack = {.stack_size = SIZE_MAX};
    struct fabosd_threads *group = NULL;
    struct fabosd_error err;
    CHECK_EQ(fabosd_threads_start(&group, 0, count_run, NULL, NULL, &err), -EINVAL);
    CHECK_STR(err.message,
              "cannot create thread 0: the count, the body or the stack size is invalid");
    CHECK_EQ(fabosd_threads_start(&group, -1, count_run, NULL, NULL, NULL), -EINVAL);
    CHECK_EQ(fabosd_threads_start(&group, 1, NULL, NULL, NULL, NULL), -EINVAL);
    CHECK_EQ(fabosd_threads_start(&group, 1, count_run, NULL, &huge_stack, NULL), -EINVAL);
    CHECK(group == NULL);
}

static void use_12_mib_of_stack(void *runs, int index)
{
    volatile char room[12 * MIB];
    for (size_t at = sizeof room; at > 0; at -= 4 * KIB)
        room[at - 1] = 1;
    count_run(runs, index);
}

TEST(stacks_can_be_tiny_or_larger_than_the_default)
{
    atomic_int runs = 0;
    finish(start(1, count_run, &runs, (struct fabosd_threads_opts){.stack_size = 1}));
    finish(
        start(1, use_12_mib_of_stack, &runs, (struct fabosd_threads_opts){.stack_size = 14 * MIB}));
    CHECK_EQ(runs, 2);
}

static bool is_blocked(int signal_number)
{
    sigset_t mask;
    CHECK_OK(pthread_sigmask(SIG_BLOCK, NULL, &mask));
    return sigismember(&mask, signal_number) == 1;
}

static void check_mask(void *runs, int index)
{
    CHECK(is_blocked(SIGINT) && is_blocked(SIGTERM) && is_blocked(SIGALRM));
    CHECK(!is_blocked(SIGSEGV) && !is_blocked(SIGBUS));
    count_run(runs, index);
}

TEST(threads_block_all_signals_but_faults_and_the_caller_keeps_its_mask)
{
    sigset_t mask;
    atomic_int runs = 0;
    CHECK(sigemptyset(&mask) == 0 && sigaddset(&mask, SIGUSR1) == 0);
    CHECK_OK(pthread_sigmask(SIG_SETMASK, &mask, NULL));
    interrupt_every(FABOSD_MSEC(1));
    finish(start(GROUP_SIZE, check_mask, &runs, (struct fabosd_threads_opts){0}));
    interrupt_every(0);
    CHECK_EQ(runs, GROUP_SIZE);
    CHECK(is_blocked(SIGUSR1) && !is_blocked(SIGINT));
}

static void close_inherited(void *group)
{
    CHECK_EQ(fabosd_threads_release(group), -EPERM);
    fabosd_threads_close(group);
}

TEST(a_forked_child_closes_without_harm)
{
    atomic_int runs = 0;
    struct fabosd_threads *group =
        start(GROUP_SIZE, count_run, &runs, (struct fabosd_threads_opts){0});
    child_finish(child_start(close_inherited, group));
    CHECK_EQ(runs, 0);
    finish(group);
    CHECK_EQ(runs, GROUP_SIZE);
}
