/* This machine's topology inside a cpuset, which hwloc does not read on FreeBSD. */
#include "freebsd/cpusets.h"
#include "topo/machine.h"

TEST(allowed_cpus_are_those_of_the_cpuset)
{
    const struct fabosd_cpuset one = enter_cpuset_of_one();
    struct fabosd_topo *topo = use_source(NULL);
    struct fabosd_cpuset found;
    fabosd_topo_allowed(topo, &found, NULL);
    CHECK(fabosd_cpuset_equal(&found, &one));
    CHECK_EQ(fabosd_topo_find(&found, topo, FABOSD_TOPO_CORE, NULL), 1);
}

TEST(another_machine_is_not_limited_by_the_cpuset)
{
    struct fabosd_cpuset found;
    (void)enter_cpuset_of_one();
    fabosd_topo_allowed(use_source("core:4 pu:1"), &found, NULL);
    CHECK_CPUS(&found, "0-3");
}
