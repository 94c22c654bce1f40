#include "support/test.h"

#include <fabosd-ofi.h>

#include <stdio.h>

TEST(affinity_narrows_to_the_cpus_that_exist)
{
    struct fabosd_cpuset cpus;
    if (!layer_has("binding")) {
        CHECK_EQ(ofi_set_thread_affinity("0"), -ENOSYS);
        return;
    }
    CHECK_OK(fabosd_cpus_bound(&cpus, 0));
    const int cpu = fabosd_cpuset_last(&cpus);
    char list[32];
    (void)snprintf(list, sizeof list, "%d,8000-8190:2", cpu);
    CHECK_OK(ofi_set_thread_affinity(list));
    CHECK_OK(fabosd_cpus_bound(&cpus, 0));
    CHECK_EQ(fabosd_cpuset_count(&cpus), 1);
    CHECK(fabosd_cpuset_has(&cpus, cpu));
}

TEST(refused_affinity_changes_nothing)
{
    struct fabosd_cpuset before = {0};
    struct fabosd_cpuset after = {0};
    const int readable = fabosd_cpus_bound(&before, 0);
    const char *const malformed[] = {"0-1:0", "abc", "1-0", "-", ""};
    for (size_t i = 0; i < COUNT(malformed); i++)
        CHECK_EQ(ofi_set_thread_affinity(malformed[i]), -EINVAL);
    CHECK_EQ(ofi_set_thread_affinity("8191"), layer_has("binding") ? -ENXIO : -ENOSYS);
    CHECK_EQ(fabosd_cpus_bound(&after, 0), readable);
    CHECK(fabosd_cpuset_equal(&before, &after));
}
