/* Reading a thread's cpuset without touching the thread. */
#ifndef FABOSD_LINUX_CPUSET_CGROUP_H
#define FABOSD_LINUX_CPUSET_CGROUP_H

#include <fabosd.h>

/* Finds the online CPUs of the cpuset of a thread (0: the caller). It fails unless /proc and that
 * cgroup are mounted where the caller can read them. */
int fabosd__cpuset_cgroup_cpus(struct fabosd_cpuset *out, pid_t tid);

#endif
