/* cpuset_getaffinity(2) and cpuset_setaffinity(2), which really bind. */
#include "model.h"

#include <string.h>

/* The caller's numbered set, which the model takes for that of every process. */
static cpuset_t numbered_set;
static cpusetid_t set_id = 1;

/* Linux shows a cpuset only by trial, which is safe while there is one thread. */
__attribute__((constructor)) static void find_cpuset(void)
{
    cpuset_t inherited;
    cpuset_t *all = memset(&numbered_set, 0xff, sizeof *all);
    MODELLED(sched_getaffinity(0, sizeof inherited, &inherited) == 0);
    (void)sched_setaffinity(0, sizeof *all, all);
    (void)sched_getaffinity(0, sizeof *all, all);
    (void)sched_setaffinity(0, sizeof inherited, &inherited);
}

/* Even a reader needs the right to reschedule the thread. */
static int check_right(pid_t tid)
{
    char path[32];
    struct stat status;
    (void)snprintf(path, sizeof path, "/proc/%d", tid);
    if (geteuid() == 0 || syscall(SYS_tgkill, getpid(), tid, 0) == 0)
        return 0;
    return stat(path, &status) != 0 ? fail(ESRCH) : status.st_uid != geteuid() ? fail(EPERM) : 0;
}

static int add_mask(pid_t pid, pid_t tid, void *sum)
{
    cpuset_t mask;
    (void)pid;
    if (check_right(tid) != 0 || sched_getaffinity(tid, sizeof mask, &mask) != 0)
        return -1;
    CPU_OR((cpuset_t *)sum, (cpuset_t *)sum, &mask);
    return 0;
}

static int set_mask(pid_t pid, pid_t tid, void *mask)
{
    (void)pid;
    return sched_setaffinity(tid, sizeof(cpuset_t), mask);
}

static int each_target(cpuwhich_t which, id_t id, int (*visit)(pid_t, pid_t, void *), void *arg)
{
    if (which == CPU_WHICH_PID)
        return each_thread(id == -1 ? getpid() : (pid_t)id, visit, arg);
    MODELLED(which == CPU_WHICH_TID);
    if (id == -1)
        return visit(0, gettid(), arg);
    return id > TID_BASE && id <= INT_MAX ? visit(0, (pid_t)(id - TID_BASE), arg) : fail(ESRCH);
}

static int get_domain_cpus(cpulevel_t level, id_t domain, cpuset_t *mask)
{
    char path[64];
    if (level != CPU_LEVEL_WHICH)
        return fail(EINVAL);
    if (domain < 0 || domain >= MAXMEMDOM)
        return fail(ESRCH);
    (void)snprintf(path, sizeof path, "/sys/devices/system/node/node%d/cpulist", (int)domain);
    const bool uniform = domain == 0 && access(path, F_OK) != 0;
    *mask = read_list(uniform ? "/sys/devices/system/cpu/online" : path);
    return 0;
}

/* Sizes are checked as by the older kernels, which are the stricter. */
int cpuset_getaffinity(cpulevel_t level, cpuwhich_t which, id_t id, size_t size, cpuset_t *mask)
{
    cpuset_t sum = {0};
    if (size != sizeof *mask)
        return fail(ERANGE);
    if (which == CPU_WHICH_DOMAIN)
        return get_domain_cpus(level, id, mask);
    if (each_target(which, id, add_mask, &sum) != 0)
        return -1;
    if (level == CPU_LEVEL_ROOT)
        sum = read_list("/sys/devices/system/cpu/online");
    *mask = level == CPU_LEVEL_CPUSET ? numbered_set : sum;
    return 0;
}

int cpuset_setaffinity(cpulevel_t level, cpuwhich_t which, id_t id, size_t size,
                       const cpuset_t *mask)
{
    cpuset_t allowed;
    MODELLED(level == CPU_LEVEL_WHICH || (level == CPU_LEVEL_CPUSET && set_id != 1 && id == -1));
    if (cpuset_getaffinity(CPU_LEVEL_CPUSET, which, id, size, &allowed) != 0)
        return -1;
    if (CPU_COUNT(mask) == 0)
        return fail(EDEADLK);
    CPU_AND(&allowed, &allowed, mask);
    if (!CPU_EQUAL(&allowed, mask))
        return fail(EINVAL);
    if (level == CPU_LEVEL_CPUSET && geteuid() != 0)
        return fail(EPERM);
    if (level == CPU_LEVEL_CPUSET)
        numbered_set = allowed;
    return each_target(which, id, set_mask, &allowed);
}

/* The new set can only shrink, and doing so replaces the caller's binding. */
int cpuset(cpusetid_t *id)
{
    *id = ++set_id;
    return 0;
}
