/* The contract of NUMA policies, on any machine. */
#include "numa/common.h"

TEST(each_mode_places_pages_shared_memory_and_the_thread)
{
    const char *node = usable_node();
    check_every_use(policy_of(FABOSD_MEM_BIND, node), 1);
    check_every_use(policy_of(FABOSD_MEM_PREFER, node), 1);
    check_every_use(policy_of(FABOSD_MEM_INTERLEAVE, node), 1);
}

TEST(one_missing_node_refuses_the_whole_set)
{
    char list[32];
    char message[512];
    struct fabosd_cpuset allowed;
    (void)snprintf(list, sizeof list, "%s,1023,8191", usable_node());
    CHECK_OK(fabosd_mem_nodes_allowed(&allowed));
    (void)snprintf(message, sizeof message,
                   "cannot bind memory to nodes 1023,8191: no such node; "
                   "this process may use node%s %.100s",
                   fabosd_cpuset_count(&allowed) > 1 ? "s" : "", cpus_text(&allowed));
    check_refused(list, message);
}

TEST(an_empty_set_or_an_unknown_mode_is_refused)
{
    const struct fabosd_cpuset none = {0};
    const struct fabosd_cpuset zero = cpus_of("0");
    struct fabosd_mem_policy *policy = NULL;
    struct fabosd_error err;
    CHECK_EQ(fabosd_mem_policy_open(&policy, FABOSD_MEM_PREFER, &none, &err), -EINVAL);
    CHECK_STR(err.message, "a memory policy needs at least one node");
    CHECK_EQ(fabosd_mem_policy_open(&policy, 0, &zero, NULL), -EINVAL);
    CHECK_EQ(fabosd_mem_policy_open(&policy, FABOSD_MEM_INTERLEAVE + 1, &zero, NULL), -EINVAL);
    CHECK(policy == NULL);
    fabosd_mem_policy_close(NULL);
}
