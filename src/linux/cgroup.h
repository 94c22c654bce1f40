/* Which cgroup a thread is in, for one controller. */
#ifndef FABOSD_LINUX_CGROUP_H
#define FABOSD_LINUX_CGROUP_H

#include <stdbool.h>

struct fabosd__cgroup {
    const char *path; /* within its hierarchy, from "/" on; NULL if there is none */
    bool unified;     /* that is, of version 2 */
};

/* Looks through the text of a thread's file "cgroup", which it cuts up. The path points into it. */
struct fabosd__cgroup fabosd__cgroup_find(char *lines, const char *controller);

/* Whether the controller is among words that commas separate. */
bool fabosd__cgroup_lists(const char *words, const char *controller);

#endif
