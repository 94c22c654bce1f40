/* NUMA policies on a system that has none. */
#include "numa/common.h"

TEST(a_preference_goes_unplaced_and_the_rest_is_refused)
{
    struct fabosd_cpuset nodes = cpus_of("0");
    struct fabosd_mem_policy *policy = NULL;
    struct fabosd_mem_usage usage;
    struct fabosd_error err;
    check_every_use(policy_of(FABOSD_MEM_PREFER, "0"), 0);
    CHECK_EQ(fabosd_mem_policy_open(&policy, FABOSD_MEM_BIND, &nodes, &err), -ENOSYS);
    CHECK_STR(err.message, "cannot bind memory to node 0: this system has no NUMA policies");
    CHECK_EQ(fabosd_mem_nodes_allowed(&nodes), -ENOSYS);
    CHECK_EQ(fabosd_mem_locate(&usage, "", 1), -ENOSYS);
    CHECK_EQ(fabosd_mem_locate_process(&usage, 0), -ENOSYS);
}
