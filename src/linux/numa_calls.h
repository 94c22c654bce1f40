/* The NUMA system calls, as their manual pages describe them. libnuma has them too, but it reads
 * sysfs as it loads, which would slow the start of every program that links this. */
#ifndef FABOSD_LINUX_NUMA_CALLS_H
#define FABOSD_LINUX_NUMA_CALLS_H

long fabosd__get_mempolicy(int *mode, unsigned long *mask, unsigned long maxnode, void *addr,
                           unsigned flags);
long fabosd__set_mempolicy(int mode, const unsigned long *mask, unsigned long maxnode);
long fabosd__mbind(void *addr, unsigned long size, int mode, const unsigned long *mask,
                   unsigned long maxnode, unsigned flags);
long fabosd__move_pages(int pid, unsigned long count, void **pages, const int *nodes, int *status,
                        int flags);

#endif
