/* Which NUMA nodes memory comes from. Part of <fabosd.h>; link libfabosd-topo. */
#ifndef FABOSD_NUMA_H
#define FABOSD_NUMA_H

/* A set of nodes is a struct fabosd_cpuset of the OS's node numbers. A kernel without NUMA has the
 * one node 0. The generic layer knows no nodes: there all is -ENOSYS, and a preference is unplaced.
 */

#define FABOSD_MEM_NODE_MAX 1024 /* node numbers are below this, the kernel's own ceiling */

enum fabosd_mem_mode {
    FABOSD_MEM_BIND = 1,  /* only these nodes, even when they are full */
    FABOSD_MEM_PREFER,    /* these first; where the OS cannot or may not, memory goes unplaced */
    FABOSD_MEM_INTERLEAVE /* these in turn; Linux turns to others when one is full */
};

/* Makes a policy for fabosd_mem_policy_apply() and the options of pages and shared memory. It never
 * changes, so threads may share it, and memory stays placed after its close. In every mode each
 * node must be allowed: the set is never narrowed. To prefer several nodes takes Linux 5.15.
 * Errors, which `err` explains: -ENXIO for a node that does not exist, has no memory or is outside
 * the cpuset; -EINVAL for an empty set or an unknown mode; -ENOMEM. */
int fabosd_mem_policy_open(struct fabosd_mem_policy **out, enum fabosd_mem_mode mode,
                           const struct fabosd_cpuset *nodes,
                           struct fabosd_error *err /* or NULL */);
void fabosd_mem_policy_close(struct fabosd_mem_policy *policy);

/* Sets the policy for the pages that the calling thread faults in from now on. New threads and
 * children inherit it, and it survives exec. Returns 1, or 0 for a preference that goes unplaced.
 * `err` explains all results but 1, and then the old policy stays.
 * Errors, also of a map or create with a policy: -EPERM if the system forbids policies, as a
 * container's seccomp profile may; -ENXIO if a node is no longer allowed; -ENOTSUP on FreeBSD
 * for pages that exist before their mapping returns: reserved huge ones, and all under mlockall. */
int fabosd_mem_policy_apply(const struct fabosd_mem_policy *policy,
                            struct fabosd_error *err /* or NULL */);

/* The nodes that have memory and that the calling thread's cpuset allows. */
int fabosd_mem_nodes_allowed(struct fabosd_cpuset *out);

/* Resident memory, by node. */
struct fabosd_mem_usage {
    struct fabosd_cpuset nodes; /* those that hold any */
    uint64_t bytes[FABOSD_MEM_NODE_MAX];
};

/* Where the bytes of a range are now. It faults nothing in, so only pages that this process has
 * touched count. Errors: -EFAULT if a part is not mapped; -EPERM as above; -ENOSYS on FreeBSD. */
int fabosd_mem_locate(struct fabosd_mem_usage *out, const void *addr, size_t size);

/* The same for all that a process (0: the caller) has mapped. Slow for a large one.
 * Errors: -ESRCH; -EPERM for another user's; -ENOTSUP without a /proc of the caller's PID
 * namespace; -ENOSYS on FreeBSD. */
int fabosd_mem_locate_process(struct fabosd_mem_usage *out, pid_t pid);

#endif
