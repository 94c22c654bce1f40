/* What /proc tells of each thread. */
#include "core/bind/sys.h"
#include "linux/threads.h"

#include <stdlib.h>

int fabosd__thread_facts(struct fabosd_thread_info **out, pid_t pid)
{
    pid_t *tids = NULL;
    const int listed = fabosd__thread_ids(&tids, pid);
    if (listed < 0)
        return listed;
    struct fabosd_thread_info *threads = calloc((size_t)listed + 1, sizeof *threads);
    int count = threads != NULL ? 0 : -ENOMEM;
    for (int i = 0; i < listed && count >= 0; i++) {
        const int rc = fabosd__read_thread_stat(&threads[count], pid, tids[i]);
        if (rc != -ESRCH)
            count = rc > 0 ? count + 1 : rc;
    }
    free(tids);
    if (count >= 0)
        *out = threads;
    else
        free(threads);
    return count;
}
