#ifndef MODEL_SYS_DOMAINSET_H
#define MODEL_SYS_DOMAINSET_H

#include <sys/cpuset.h>

#define DOMAINSET_SETSIZE 256

#define DOMAINSET_POLICY_INVALID    0
#define DOMAINSET_POLICY_ROUNDROBIN 1
#define DOMAINSET_POLICY_FIRSTTOUCH 2
#define DOMAINSET_POLICY_PREFER     3
#define DOMAINSET_POLICY_INTERLEAVE 4

typedef struct {
    unsigned long bits[DOMAINSET_SETSIZE / 64];
} domainset_t;

#define DOMAINSET_ZERO(set)     ((void)(*(set) = (domainset_t){{0}}))
#define DOMAINSET_SET(n, set)   ((void)((set)->bits[(n) / 64] |= 1UL << (n) % 64))
#define DOMAINSET_ISSET(n, set) (((set)->bits[(n) / 64] >> (n) % 64 & 1) != 0)

int cpuset_getdomain(cpulevel_t level, cpuwhich_t which, id_t id, size_t size, domainset_t *mask,
                     int *policy);
int cpuset_setdomain(cpulevel_t level, cpuwhich_t which, id_t id, size_t size,
                     const domainset_t *mask, int policy);

#endif
