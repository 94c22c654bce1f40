/* Members at the edges of a set. */
#include "support/test.h"

#include <limits.h>

TEST(zeroed_set_is_empty)
{
    const struct fabosd_cpuset set = {0};
    CHECK(fabosd_cpuset_is_empty(&set) && fabosd_cpuset_is_subset(&set, &set));
    CHECK(!fabosd_cpuset_intersects(&set, &set));
    CHECK_EQ(fabosd_cpuset_count(&set), 0);
    CHECK_EQ(fabosd_cpuset_next(&set, -1), -ENOENT);
    CHECK_EQ(fabosd_cpuset_nth(&set, 0), -ENOENT);
    CHECK_EQ(fabosd_cpuset_last(&set), -ENOENT);
}

TEST(numbers_out_of_range_change_nothing)
{
    static const int numbers[] = {INT_MIN, -64, -1, FABOSD_CPU_MAX, INT_MAX};
    struct fabosd_cpuset set = cpus_of("0-8191");
    for (size_t i = 0; i < COUNT(numbers); i++) {
        CHECK_EQ(fabosd_cpuset_add(&set, numbers[i]), -ERANGE);
        CHECK_EQ(fabosd_cpuset_remove(&set, numbers[i]), -ERANGE);
        CHECK(!fabosd_cpuset_has(&set, numbers[i]));
        CHECK_EQ(fabosd_cpuset_nth(&set, numbers[i]), -ENOENT);
        CHECK_EQ(fabosd_cpuset_next(&set, numbers[i]), numbers[i] < 0 ? 0 : -ENOENT);
    }
    CHECK_EQ(fabosd_cpuset_next(&set, 8190), 8191);
    CHECK_EQ(fabosd_cpuset_next(&set, 8191), -ENOENT);
    CHECK_CPUS(&set, "0-8191");
}
