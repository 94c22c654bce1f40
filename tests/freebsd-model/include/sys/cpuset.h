#ifndef MODEL_SYS_CPUSET_H
#define MODEL_SYS_CPUSET_H

#include <sched.h>
#include <stdint.h>
#include <sys/types.h>

/* FreeBSD's is signed and 64 bits wide, so an unsigned -1 does not name the caller. */
#define id_t int64_t

#define MAXMEMDOM 8

#define CPU_LEVEL_ROOT   1
#define CPU_LEVEL_CPUSET 2
#define CPU_LEVEL_WHICH  3

#define CPU_WHICH_TID    1
#define CPU_WHICH_PID    2
#define CPU_WHICH_DOMAIN 6

typedef cpu_set_t cpuset_t; /* 1,024 CPUs on both systems */
typedef int cpulevel_t;
typedef int cpuwhich_t;
typedef int cpusetid_t;

int cpuset(cpusetid_t *id);
int cpuset_getaffinity(cpulevel_t level, cpuwhich_t which, id_t id, size_t size, cpuset_t *mask);
int cpuset_setaffinity(cpulevel_t level, cpuwhich_t which, id_t id, size_t size,
                       const cpuset_t *mask);

#endif
