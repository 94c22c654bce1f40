/* Binding where the kernel never narrows, and thread ids are not pids. */
#include "freebsd_model.h"
#include "support/test.h"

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
    const int cpu = fabosd_current_cpu();
    CHECK_OK(fabosd_cpus_online(&online));
    if (fabosd_cpuset_count(&online) < 2)
        test_skip("needs two CPUs");
    CPU_ZERO(&freebsd_model.cpuset);
    CPU_SET(cpu, &freebsd_model.cpuset);
    CHECK_OK(sched_setaffinity(0, sizeof freebsd_model.cpuset, &freebsd_model.cpuset));

    CHECK_EQ(fabosd_bind_thread(0, &online, 0, &report), -ENXIO);
    CHECK_EQ(fabosd_cpuset_count(&report.allowed), 1);
    CHECK_OK(fabosd_bind_process(0, &online, FABOSD_BIND_BEST_EFFORT, &report));
    CHECK_EQ(fabosd_cpuset_count(&report.effective), 1);
    CHECK(fabosd_cpuset_has(&report.effective, cpu));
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
