/* NUMA policies through cpuset_setdomain(2), which knows threads but no ranges. */
#include "core/pages/map.h"
#include "freebsd/freebsd.h"
#include "topo/numa_sys.h"

#include <sys/param.h>

#include <sys/cpuset.h>
#include <sys/domainset.h>
#include <sys/mman.h>
#include <sys/sysctl.h>

struct domains {
    domainset_t mask;
    int policy;
};

static int get(struct domains *out, cpulevel_t level)
{
    *out = (struct domains){0};
    return fabosd__check(
        cpuset_getdomain(level, CPU_WHICH_TID, -1, sizeof out->mask, &out->mask, &out->policy));
}

static int set(const struct domains *domains)
{
    if (cpuset_setdomain(CPU_LEVEL_WHICH, CPU_WHICH_TID, -1, sizeof domains->mask, &domains->mask,
                         domains->policy) == 0)
        return 0;
    return errno == EINVAL || errno == EDEADLK ? -ENXIO : fabosd__errno();
}

static struct fabosd_cpuset nodes_of(const struct domains *domains)
{
    struct fabosd_cpuset nodes = {0};
    for (size_t node = 0; node < DOMAINSET_SETSIZE; node++) {
        if (DOMAINSET_ISSET(node, &domains->mask))
            (void)fabosd_cpuset_add(&nodes, (int)node);
    }
    return nodes;
}

/* A cpuset that prefers a domain shows only that one, so the root set must stand in for it. */
int fabosd__numa_allowed(struct fabosd_cpuset *out)
{
    struct domains domains;
    int rc = get(&domains, CPU_LEVEL_CPUSET);
    if (rc == 0 && domains.policy == DOMAINSET_POLICY_PREFER)
        rc = get(&domains, CPU_LEVEL_ROOT);
    if (rc == 0)
        *out = nodes_of(&domains);
    return rc;
}

/* 0 if the kernel has no such value. */
static int sysctl_number(const char *name)
{
    int value = 0;
    size_t size = sizeof value;
    (void)sysctlbyname(name, &value, &size, NULL, 0);
    return value;
}

/* The kernel keeps domains without memory out of the root set. A jail has a root set of its own,
 * which may lack a domain for any reason, so there each counts as having memory. */
int fabosd__numa_nodes(struct fabosd_cpuset *existing, struct fabosd_cpuset *with_memory)
{
    struct domains root;
    const int rc = get(&root, CPU_LEVEL_ROOT);
    if (rc != 0)
        return rc;
    *existing = *with_memory = nodes_of(&root);
    const int count = sysctl_number("vm.ndomains");
    for (int node = 0; node < count; node++)
        (void)fabosd_cpuset_add(existing, node);
    if (sysctl_number("security.jail.jailed") != 0)
        *with_memory = *existing;
    return 0;
}

/* Leaves the thread's former policy in `old`. */
static int exchange(struct domains *old, enum fabosd_mem_mode mode,
                    const struct fabosd_cpuset *nodes)
{
    static const int policies[] = {[FABOSD_MEM_BIND] = DOMAINSET_POLICY_FIRSTTOUCH,
                                   [FABOSD_MEM_PREFER] = DOMAINSET_POLICY_PREFER,
                                   [FABOSD_MEM_INTERLEAVE] = DOMAINSET_POLICY_INTERLEAVE};
    if (mode == FABOSD_MEM_PREFER && fabosd_cpuset_count(nodes) > 1)
        return -ENOTSUP;
    struct domains domains = {.policy = policies[mode]};
    for (size_t node = 0; node < DOMAINSET_SETSIZE; node++) {
        if (fabosd_cpuset_has(nodes, (int)node))
            DOMAINSET_SET(node, &domains.mask);
    }
    int rc = get(old, CPU_LEVEL_WHICH);
    if (rc == 0)
        rc = set(&domains);
    if (rc != 0)
        return rc;

    /* The kernel silently drops domains without memory, and takes all others if none is left. */
    rc = get(&domains, CPU_LEVEL_WHICH);
    const struct fabosd_cpuset got = nodes_of(&domains);
    if (rc == 0 && fabosd_cpuset_equal(&got, nodes))
        return 0;
    (void)set(old);
    return rc != 0 ? rc : -ENXIO;
}

int fabosd__numa_set_thread(enum fabosd_mem_mode mode, const struct fabosd_cpuset *nodes)
{
    struct domains old;
    return exchange(&old, mode, nodes);
}

static bool is_only_choice(void)
{
    struct fabosd_cpuset allowed;
    return fabosd__numa_allowed(&allowed) == 0 && fabosd_cpuset_count(&allowed) == 1;
}

static bool is_resident(const void *addr)
{
    char state = 0;
    return mincore(addr, fabosd_page_size(), &state) == 0 && (state & MINCORE_INCORE);
}

/* A page follows the policy of the thread that faults it in, and never moves. Reserved pages exist
 * before that, and so do all under mlockall(MCL_FUTURE). */
int fabosd__numa_set_range(enum fabosd_mem_mode mode, const struct fabosd_cpuset *nodes, void *addr,
                           size_t size, enum fabosd_backing backing)
{
    if (backing == FABOSD_BACKING_RESERVED || is_resident(addr))
        return is_only_choice() ? 0 : -ENOTSUP;
    struct domains old;
    const int rc = exchange(&old, mode, nodes);
    if (rc != 0)
        return rc;
    fabosd__touch(addr, size);
    return set(&old);
}
