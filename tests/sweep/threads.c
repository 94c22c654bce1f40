/* Binding, and groups and lists of threads. */
#include "sweep/sweep.h"

#include <stdatomic.h>
#include <stdlib.h>

/* The test starts each run on `home`, so that a binding to `all` has to ask for the limit. */
static struct fabosd_cpuset all, home;

static void need_binding(void)
{
    skip_unless_layer_has("binding");
    CHECK_OK(fabosd_cpus_allowed(&all, 0));
    CHECK_OK(fabosd_cpuset_add(&home, fabosd_cpuset_last(&all)));
}

static bool is_bound(pid_t tid, const struct fabosd_cpuset *cpus)
{
    struct fabosd_cpuset bound;
    return fabosd_cpus_bound(&bound, tid) == 0 && fabosd_cpuset_equal(&bound, cpus);
}

/* Nothing can restore a binding if the call that restores it fails. */
static bool stayed_home(pid_t tid)
{
    return is_bound(tid, &home) || sweep_struck_in("setaffinity");
}

static void go_home(void)
{
    CHECK_OK(fabosd_bind_thread(0, &home, 0, NULL));
}

TEST(binding_a_thread)
{
    need_binding();
    while (sweep_next()) {
        struct fabosd_bind_report report;
        struct fabosd_cpuset cpus;
        go_home();
        CHECK_OK(TRY_AND(cpus, fabosd_cpus_allowed(&cpus, 0), stayed_home(0)));
        CHECK(fabosd_cpuset_equal(&cpus, &all) && stayed_home(0));
        CHECK_OK(TRY_AND(report, fabosd_bind_thread(0, &all, 0, &report), stayed_home(0)));
        CHECK(is_bound(0, &all) && fabosd_cpuset_equal(&report.effective, &all));
        go_home();
        CHECK_OK(TRY_AND(sweep_nothing, fabosd_bind_string("0-8191", FABOSD_BIND_BEST_EFFORT, &why),
                         stayed_home(0)));
        CHECK_OK(TRY_OUT(cpus, fabosd_cpus_bound(&cpus, 0)));
        CHECK(fabosd_cpuset_equal(&cpus, &all));
        CHECK_OK(TRY_OUT(cpus, fabosd_cpus_online(&cpus)));
        CHECK(fabosd_cpuset_is_subset(&all, &cpus));
        CHECK(fabosd_cpuset_has(&all, (int)TRY(fabosd_current_cpu())));
        CHECK(TRY(fabosd_current_node()) >= 0);
        CHECK(TRY(fabosd_current_tid()) > 0);
    }
}

static void count_body(void *arg, int index)
{
    (void)index;
    atomic_fetch_add((atomic_int *)arg, 1);
}

static struct fabosd_threads *start_sleeper(void)
{
    struct fabosd_threads *group = NULL;
    CHECK_OK(fabosd_threads_start(&group, 1, count_body, NULL, NULL, NULL));
    return group;
}

TEST(binding_a_process)
{
    need_binding();
    while (sweep_next()) {
        struct fabosd_bind_report report;
        go_home();
        struct fabosd_threads *group = start_sleeper();
        const pid_t other = fabosd_threads_tid(group, 0);
        CHECK_OK(TRY_AND(report, fabosd_bind_process(0, &all, 0, &report),
                         stayed_home(0) && stayed_home(other)));
        CHECK(is_bound(0, &all) && is_bound(other, &all));
        fabosd_threads_close(group);
    }
}

TEST(listing_threads)
{
    skip_unless_layer_has("thread-listing");
    need_binding();
    while (sweep_next()) {
        struct fabosd_thread_info *threads;
        struct fabosd_threads *group = start_sleeper();
        int found = 0;
        for (int64_t i = TRY_OUT(threads, fabosd_thread_list(&threads, 0)); i-- > 0;) {
            found += threads[i].tid == fabosd_current_tid() ||
                     threads[i].tid == fabosd_threads_tid(group, 0);
            CHECK(!fabosd_cpuset_is_empty(&threads[i].cpus) || sweep_refused());
        }
        CHECK_EQ(found, 2);
        free(threads);
        fabosd_threads_close(group);
    }
}

TEST(thread_group)
{
    if (layer_has("binding"))
        need_binding();
    const struct fabosd_cpuset cpus[] = {home, all};
    const struct fabosd_threads_opts opts = {.name = "sweep", .cpus = cpus, .stack_size = MIB};
    while (sweep_next()) {
        struct fabosd_threads *group;
        atomic_int ran = 0;
        CHECK_OK(TRY_OUT(group, fabosd_threads_start(&group, 2, count_body, &ran, &opts, &why)));
        CHECK(!layer_has("binding") || is_bound(fabosd_threads_tid(group, 0), &home));
        CHECK_EQ(ran, 0);
        CHECK_OK(TRY(fabosd_threads_release(group)));
        TRY_VOID(fabosd_threads_close(group));
        CHECK_EQ(ran, 2);
    }
}
