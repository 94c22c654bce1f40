/* Thread affinity through sched_setaffinity(2). */
#include "core/base/util.h"
#include "core/bind/sys.h"
#include "linux/cpuset_cgroup.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LONG_BITS = sizeof(long) * CHAR_BIT,
    LONGS = FABOSD_CPU_MAX / LONG_BITS
};

/* cpu_set_t stops at 1,024 CPUs. */
union mask {
    unsigned long longs[LONGS];
    cpu_set_t set;
};

int fabosd__affinity_get(struct fabosd_cpuset *out, pid_t tid)
{
    union mask mask = {{0}};
    if (sched_getaffinity(tid, sizeof mask, &mask.set) != 0)
        return fabosd__errno();
    *out = (struct fabosd_cpuset){0};
    for (size_t i = 0; i < LONGS; i++)
        out->words[i * LONG_BITS / 64] |= (uint64_t)mask.longs[i] << (i * LONG_BITS % 64);
    return 0;
}

int fabosd__affinity_set(pid_t tid, const struct fabosd_cpuset *cpus)
{
    union mask mask;
    for (size_t i = 0; i < LONGS; i++)
        mask.longs[i] = (unsigned long)(cpus->words[i * LONG_BITS / 64] >> (i * LONG_BITS % 64));
    if (sched_setaffinity(tid, sizeof mask, &mask.set) != 0)
        return errno == EINVAL ? -ENXIO : fabosd__errno();
    return 0;
}

/* Widening never moves a thread off the CPU that it is on. */
static int limit_by_trial(struct fabosd_cpuset *out, pid_t tid, const struct fabosd_cpuset *old)
{
    struct fabosd_cpuset limit;
    memset(&limit, 0xff, sizeof limit);
    int rc = fabosd__affinity_set(tid, &limit);
    if (rc == -ENXIO) { /* a kernel thread that cannot be moved at all */
        *out = *old;
        return 0;
    }
    if (rc != 0)
        return rc;
    rc = fabosd__affinity_get(&limit, tid);
    /* Restoring the same set would still pin the thread to it if the cpuset grew later. */
    const int restored =
        rc == 0 && fabosd_cpuset_equal(&limit, old) ? 0 : fabosd__affinity_set(tid, old);
    if (rc == 0 && restored != -ENXIO) /* else the cpuset has just lost all of the old CPUs */
        rc = restored;
    if (rc == 0)
        *out = limit;
    return rc;
}

/* Many of these cannot be moved, whatever their cpuset says. Only they run no program. */
static bool is_kernel_thread(pid_t tid)
{
    char path[32];
    char byte;
    (void)snprintf(path, sizeof path, "/proc/%d/exe", tid);
    return tid != 0 && readlink(path, &byte, 1) < 0 && errno == ENOENT;
}

/* Takes what the cgroup's files say, if that agrees with the binding. Out of line, so that its sets
 * are not on the stack while those files are read. */
__attribute__((noinline)) static int confirm_limit(struct fabosd_cpuset *out, pid_t tid,
                                                   const struct fabosd_cpuset *read /* or NULL */)
{
    struct fabosd_cpuset old;
    const int rc = fabosd__affinity_get(&old, tid);
    if (rc != 0)
        return rc;
    if (read == NULL || !fabosd_cpuset_is_subset(&old, read))
        return limit_by_trial(out, tid, &old);
    *out = *read;
    return 0;
}

/* From Linux 6.2 on, the kernel remembers what a thread last asked for, and applies it again when
 * the cpuset changes. That request cannot be read, and so a trial destroys it. */
int fabosd__affinity_limit(struct fabosd_cpuset *out, pid_t tid)
{
    struct fabosd_cpuset limit;
    const bool found = !is_kernel_thread(tid) && fabosd__cpuset_cgroup_cpus(&limit, tid) == 0;
    return confirm_limit(out, tid, found ? &limit : NULL);
}

int fabosd__online_cpus(struct fabosd_cpuset *out)
{
    return fabosd_file_read_cpuset(out, "/sys/devices/system/cpu", "online");
}

int fabosd__own_cpu(void)
{
    return fabosd__check(sched_getcpu());
}

int fabosd__own_node(void)
{
    unsigned node = 0;
    return syscall(SYS_getcpu, NULL, &node, NULL) != 0 ? fabosd__errno() : (int)node;
}
