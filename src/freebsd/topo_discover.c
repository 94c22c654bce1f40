/* Loading this machine inside a jail or a cpuset, neither of which hwloc reads on FreeBSD. */
#include "core/base/util.h"
#include "freebsd/cpuset_keeper.h"
#include "topo/discover.h"

#include <fabosd.h>

/* On x86, hwloc moves the whole process to the machine's root cpuset in order to run on every CPU.
 * It then moves it back by the old set's number, so that set must still exist. */
static int load_and_return(hwloc_topology_t hwloc)
{
    const pid_t keeper = fabosd__keeper_start();
    if (keeper < 0)
        return keeper;
    const int rc = fabosd__check(hwloc_topology_load(hwloc));
    fabosd__keeper_stop(keeper);
    return rc;
}

/* Returns a bitmap for the caller to free, or NULL. */
static hwloc_bitmap_t bitmap_of(const struct fabosd_cpuset *set)
{
    hwloc_bitmap_t bitmap = hwloc_bitmap_alloc();
    for (int i = fabosd_cpuset_next(set, -1); i >= 0 && bitmap != NULL;
         i = fabosd_cpuset_next(set, i)) {
        if (hwloc_bitmap_set(bitmap, (unsigned)i) != 0) {
            hwloc_bitmap_free(bitmap);
            bitmap = NULL;
        }
    }
    return bitmap;
}

static int allow_only_the_cpuset(hwloc_topology_t hwloc)
{
    struct fabosd_cpuset cpus;
    struct fabosd_cpuset nodes;
    int rc = fabosd_cpus_allowed(&cpus, 0);
    if (rc == 0)
        rc = fabosd_mem_nodes_allowed(&nodes);
    if (rc != 0)
        return rc;
    hwloc_bitmap_t cpu_bits = bitmap_of(&cpus);
    hwloc_bitmap_t node_bits = bitmap_of(&nodes);
    rc = cpu_bits != NULL && node_bits != NULL
             ? fabosd__check(
                   hwloc_topology_allow(hwloc, cpu_bits, node_bits, HWLOC_ALLOW_FLAG_CUSTOM))
             : -ENOMEM;
    hwloc_bitmap_free(cpu_bits);
    hwloc_bitmap_free(node_bits);
    return rc;
}

int fabosd__hwloc_discover(hwloc_topology_t hwloc)
{
    /* A load that began during another would take the root cpuset for the one to return to. */
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    (void)pthread_mutex_lock(&one_at_a_time);
    int rc = load_and_return(hwloc);
    if (rc == 0 && hwloc_topology_is_thissystem(hwloc))
        rc = allow_only_the_cpuset(hwloc);
    (void)pthread_mutex_unlock(&one_at_a_time);
    return rc;
}
