/* Binding a process whose threads come and go, on the real kernel. */
#include "bind/common.h"
#include "support/faults.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>

enum {
    CHAINS = 2
};

static struct fabosd_cpuset choices[2];
static atomic_int target = -1; /* which of them every thread must have, if any */
static atomic_int checks[CHAINS], running;
static atomic_bool stopping;
static atomic_uint epoch;

/* Counts for the chain if the binding was read within one stretch of `target`. */
static void check_binding(atomic_int *count)
{
    const unsigned began = epoch;
    const int choice = target;
    const struct fabosd_cpuset bound = bound_cpus(0);
    if (choice >= 0 && epoch == began) {
        CHECK_SAME_CPUS(bound, choices[choice]);
        ++*count;
    }
}

static void start_detached(void *(*body)(void *), void *arg)
{
    pthread_t thread;
    pthread_attr_t attr;
    CHECK_OK(pthread_attr_init(&attr));
    CHECK_OK(pthread_attr_setdetachstate(&attr, PTHREAD_CREATE_DETACHED));
    running++;
    CHECK_OK(pthread_create(&thread, &attr, body, arg));
    CHECK_OK(pthread_attr_destroy(&attr));
}

static void *start_next_and_exit(void *count)
{
    check_binding(count);
    if (!stopping)
        start_detached(start_next_and_exit, count);
    running--;
    return NULL;
}

static void *check_and_exit(void *count)
{
    check_binding(count);
    return NULL;
}

static void *start_one_after_another(void *count)
{
    while (!stopping) {
        pthread_t thread;
        CHECK_OK(pthread_create(&thread, NULL, check_and_exit, count));
        CHECK_OK(pthread_join(thread, NULL));
    }
    running--;
    return NULL;
}

static void expect_everywhere(int choice)
{
    target = choice;
    for (int i = 0; i < CHAINS; i++) {
        for (const int before = checks[i]; checks[i] < before + 3;)
            (void)poll(NULL, 0, 1);
    }
    target = -1;
    epoch++;
}

static void rebind_under_churn(void *(*body)(void *), bool refused)
{
    choices[0] = allowed_cpu(0);
    choices[1] = allowed_cpu(1);
    CHECK_OK(fabosd_bind_process(0, &choices[0], 0, NULL));
    for (int i = 0; i < CHAINS; i++)
        start_detached(body, &checks[i]);
    for (int round = 1; round <= test_rounds(10); round++) {
        const struct fabosd_cpuset request = refused ? absent_cpu() : choices[round % 2];
        CHECK_EQ(fabosd_bind_process(0, &request, 0, NULL), refused ? -ENXIO : 0);
        expect_everywhere(refused ? 0 : round % 2);
    }
    stopping = true;
    while (running > 0)
        (void)poll(NULL, 0, 1);
}

TEST(process_that_keeps_starting_threads_is_bound)
{
    rebind_under_churn(start_one_after_another, false);
}

TEST(chains_of_threads_are_bound)
{
    rebind_under_churn(start_next_and_exit, false);
}

TEST(refusal_leaves_chains_of_threads_as_they_were)
{
    rebind_under_churn(start_next_and_exit, true);
}

static void *spin(void *arg)
{
    (void)arg;
    running++;
    while (!stopping)
        (void)sched_yield();
    return NULL;
}

static int state_reads;

static int count_state_reads(const char *call, const char *path)
{
    state_reads += strcmp(call, "open") == 0 && strstr(path, "/stat") != NULL;
    return 0;
}

/* Its name makes it look asleep to a careless reader of /proc. */
TEST(thread_that_never_sleeps_is_bound_and_watched)
{
    const struct fabosd_cpuset second = allowed_cpu(1);
    pthread_t thread;
    cpu_set_t mask;
    CHECK_OK(fabosd_bind_process(0, (struct fabosd_cpuset[]){allowed_cpu(0)}, 0, NULL));
    CHECK_OK(pthread_create(&thread, NULL, spin, NULL));
    while (running == 0)
        (void)poll(NULL, 0, 1);
    CHECK_OK(pthread_setname_np(thread, ") S 1 (\n"));
    fault_set_hook(count_state_reads);
    CHECK_OK(fabosd_bind_process(0, &second, 0, NULL));
    fault_stop();
    CHECK(state_reads >= 2);
    CHECK_OK(pthread_getaffinity_np(thread, sizeof mask, &mask));
    CHECK(CPU_COUNT(&mask) == 1 && CPU_ISSET(fabosd_cpuset_last(&second), &mask));
    stopping = true;
    CHECK_OK(pthread_join(thread, NULL));
}

static struct sleeper newcomers[2];
static int listings;

/* Before the second listing the caller has the new binding, and hands it on. */
static int start_newcomers_then_fail(const char *call, const char *path)
{
    (void)path;
    if (strcmp(call, "opendir") != 0 || ++listings != 2)
        return 0;
    sleeper_start(&newcomers[0]);
    sleeper_start(&newcomers[1]);
    bind_to(newcomers[1].tid, allowed_cpus(2));
    return EMFILE;
}

TEST(rollback_reaches_threads_that_started_meanwhile)
{
    const struct fabosd_cpuset second = allowed_cpu(1);
    const struct fabosd_cpuset first = allowed_cpu(0);
    CHECK_OK(fabosd_bind_process(0, &first, 0, NULL));
    fault_set_hook(start_newcomers_then_fail);
    CHECK_EQ(fabosd_bind_process(0, &second, 0, NULL), -EMFILE);
    fault_stop();
    CHECK_SAME_CPUS(bound_cpus(0), first);
    for (size_t i = 0; i < COUNT(newcomers); i++) {
        CHECK_SAME_CPUS(bound_cpus(newcomers[i].tid), first);
        sleeper_stop(&newcomers[i]);
    }
}

static int replace_the_stray(const char *call, const char *path)
{
    (void)path;
    if (strcmp(call, "opendir") == 0) {
        sleeper_stop(&newcomers[0]);
        sleeper_start(&newcomers[0]);
        bind_to(newcomers[0].tid, choices[0]);
    }
    return 0;
}

TEST(endless_strays_end_in_eagain)
{
    const struct fabosd_cpuset second = allowed_cpu(1);
    choices[0] = allowed_cpu(0);
    bind_to(0, choices[0]);
    sleeper_start(&newcomers[0]);
    fault_set_hook(replace_the_stray);
    CHECK_EQ(fabosd_bind_process(0, &second, 0, NULL), -EAGAIN);
    fault_stop();
    CHECK_SAME_CPUS(bound_cpus(0), choices[0]);
    sleeper_stop(&newcomers[0]);
}

TEST(process_rolls_back_whichever_allocation_fails)
{
    const struct fabosd_cpuset second = allowed_cpu(1);
    const struct fabosd_cpuset first = allowed_cpu(0);
    bind_to(0, first);
    sleeper_start(&newcomers[0]);
    int rc = -ENOMEM;
    int skip = 0;
    for (; rc == -ENOMEM; skip++) {
        fault_fail("realloc", skip, -1, ENOMEM);
        rc = fabosd_bind_process(0, &second, 0, NULL);
        fault_stop();
        CHECK_SAME_CPUS(bound_cpus(0), rc == 0 ? second : first);
        CHECK_SAME_CPUS(bound_cpus(newcomers[0].tid), rc == 0 ? second : first);
    }
    CHECK_OK(rc);
    CHECK(skip > 3);
    sleeper_stop(&newcomers[0]);
}
