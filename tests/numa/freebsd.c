/* NUMA policies as FreeBSD's domain sets. */
#include "numa/common.h"

#include <sys/param.h>

#include <sys/cpuset.h>
#include <sys/domainset.h>

static void check_thread_has(int expected, const char *node)
{
    domainset_t mask;
    int policy = 0;
    CHECK_OK(cpuset_getdomain(CPU_LEVEL_WHICH, CPU_WHICH_TID, -1, sizeof mask, &mask, &policy));
    CHECK_EQ(policy, expected);
    for (size_t domain = 0; domain < DOMAINSET_SETSIZE; domain++)
        CHECK_EQ(DOMAINSET_ISSET(domain, &mask), domain == strtoul(node, NULL, 10));
}

TEST(a_thread_gets_its_policy_and_keeps_it_while_placing_pages)
{
    static const int policies[] = {[FABOSD_MEM_BIND] = DOMAINSET_POLICY_FIRSTTOUCH,
                                   [FABOSD_MEM_PREFER] = DOMAINSET_POLICY_PREFER,
                                   [FABOSD_MEM_INTERLEAVE] = DOMAINSET_POLICY_INTERLEAVE};
    const char *node = usable_node();
    for (int mode = FABOSD_MEM_BIND; mode <= FABOSD_MEM_INTERLEAVE; mode++) {
        check_every_use(policy_of(mode, node), 1);
        check_thread_has(policies[mode], node);

        struct fabosd_mem_policy *other = policy_of(mode % FABOSD_MEM_INTERLEAVE + 1, node);
        struct fabosd_pages pages;
        CHECK_OK(fabosd_pages_map(&pages, MIB, &(struct fabosd_pages_opts){.policy = other}));
        check_thread_has(policies[mode], node);
        CHECK_OK(fabosd_pages_unmap(&pages));
        fabosd_mem_policy_close(other);
    }
}

TEST(pages_cannot_be_located)
{
    struct fabosd_mem_usage usage;
    CHECK_EQ(fabosd_mem_locate(&usage, "", 1), -ENOSYS);
    CHECK_EQ(fabosd_mem_locate_process(&usage, 0), -ENOSYS);
}
