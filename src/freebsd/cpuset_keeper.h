/* Keeping the caller's cpuset alive while the process is outside it. The kernel frees a cpuset with
 * its last member, and only root can make one like it. A "keeper" is a child that stays behind. */
#ifndef FABOSD_FREEBSD_CPUSET_KEEPER_H
#define FABOSD_FREEBSD_CPUSET_KEEPER_H

#include <sys/types.h>

/* Returns the keeper's pid, 0 if none is needed, or -errno. There can be only one at a time. */
pid_t fabosd__keeper_start(void);

/* Ends and reaps a keeper; 0 is none. */
void fabosd__keeper_stop(pid_t keeper);

#endif
