/* Binding where the kernel never narrows, and thread ids are not pids. */
#include "freebsd/cpusets.h"

#include <stdlib.h>
#include <unistd.h>

TEST(caller_is_found_by_zero_and_by_its_id_but_not_by_its_pid)
{
    struct fabosd_cpuset by_zero;
    struct fabosd_cpuset by_id;
    CHECK(fabosd_current_tid() > 99999);
    CHECK_OK(fabosd_cpus_bound(&by_zero, 0));
    CHECK_OK(fabosd_cpus_bound(&by_id, fabosd_current_tid()));
    CHECK(fabosd_cpuset_equal(&by_zero, &by_id));
    CHECK_EQ(fabosd_cpus_bound(&by_id, getpid()), -ESRCH);
}

TEST(limit_is_the_numbered_set_and_not_the_machine)
{
    struct fabosd_cpuset online;
    struct fabosd_bind_report report;
    const struct fabosd_cpuset one = enter_cpuset_of_one();
    CHECK_OK(fabosd_cpus_online(&online));
    CHECK_EQ(fabosd_bind_thread(0, &online, 0, &report), -ENXIO);
    CHECK_EQ(fabosd_cpuset_count(&report.allowed), 1);
    CHECK_OK(fabosd_bind_process(0, &online, FABOSD_BIND_BEST_EFFORT, &report));
    CHECK(fabosd_cpuset_equal(&report.effective, &one));
}

TEST(cpus_beyond_the_kernels_set_are_reported_missing)
{
    struct fabosd_cpuset cpus = cpus_of("1024,8191");
    struct fabosd_bind_report report;
    CHECK_OK(fabosd_cpuset_add(&cpus, fabosd_current_cpu()));
    CHECK_EQ(fabosd_bind_thread(0, &cpus, 0, &report), -ENXIO);
    CHECK_OK(fabosd_bind_thread(0, &cpus, FABOSD_BIND_BEST_EFFORT, &report));
    CHECK_CPUS(&report.missing, "1024,8191");
}

TEST(running_thread_shows_the_cpu_that_it_moved_to)
{
    struct fabosd_cpuset allowed;
    CHECK_OK(fabosd_cpus_allowed(&allowed, 0));
    for (int i = 0; i < fabosd_cpuset_count(&allowed); i++) {
        struct fabosd_cpuset one = {0};
        struct fabosd_thread_info *threads = NULL;
        CHECK_OK(fabosd_cpuset_add(&one, fabosd_cpuset_nth(&allowed, i)));
        CHECK_OK(fabosd_bind_thread(0, &one, 0, NULL));
        CHECK_EQ(fabosd_thread_list(&threads, 0), 1);
        CHECK_EQ(threads[0].last_cpu, fabosd_cpuset_nth(&allowed, i));
        free(threads);
    }
}
