/* A process's threads, from sysctl(3). */
#include "freebsd/threads.h"
#include "core/bind/sys.h"

#include <pthread_np.h>
#include <stdlib.h>
#include <sys/sysctl.h>
#include <unistd.h>

int fabosd__thread_records(struct kinfo_proc **out, pid_t pid)
{
    const int mib[] = {CTL_KERN, KERN_PROC, KERN_PROC_PID | KERN_PROC_INC_THREAD,
                       pid != 0 ? pid : getpid()};
    void *data = NULL;
    const ssize_t length = fabosd__sysctl_load(&data, mib, FABOSD__COUNT(mib));
    if (length < 0)
        return (int)length;
    *out = data;
    return (int)((size_t)length / sizeof **out);
}

int fabosd__thread_ids(pid_t **out, pid_t pid)
{
    struct kinfo_proc *records = NULL;
    const int count = fabosd__thread_records(&records, pid);
    if (count < 0)
        return count;
    pid_t *ids = calloc((size_t)count + 1, sizeof *ids);
    if (ids != NULL) {
        for (int i = 0; i < count; i++)
            ids[i] = records[i].ki_tid;
        *out = ids;
    }
    free(records);
    return ids != NULL ? count : -ENOMEM;
}

pid_t fabosd__own_tid(void)
{
    return pthread_getthreadid_np();
}
