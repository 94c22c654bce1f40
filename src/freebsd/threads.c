/* A process's threads, from sysctl(3). */
#include "freebsd/freebsd.h"

#include <stdlib.h>
#include <sys/sysctl.h>
#include <sys/user.h>
#include <unistd.h>

int fabosd__thread_ids(pid_t **out, pid_t pid)
{
    const int mib[] = {CTL_KERN, KERN_PROC, KERN_PROC_PID | KERN_PROC_INC_THREAD,
                       pid != 0 ? pid : getpid()};
    void *data = NULL;
    const ssize_t length = fabosd__sysctl_load(&data, mib, FABOSD__COUNT(mib));
    if (length < 0)
        return (int)length;

    const struct kinfo_proc *threads = data;
    const size_t count = (size_t)length / sizeof *threads;
    pid_t *ids = calloc(count + 1, sizeof *ids);
    if (ids != NULL) {
        for (size_t i = 0; i < count; i++)
            ids[i] = threads[i].ki_tid;
        *out = ids;
    }
    free(data);
    return ids != NULL ? (int)count : -ENOMEM;
}
