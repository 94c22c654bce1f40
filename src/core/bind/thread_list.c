/* Describing the threads of a process, while they come and go. */
#include "core/base/util.h"
#include "core/bind/sys.h"

#include <stdlib.h>
#include <string.h>

static int by_id(const void *a, const void *b)
{
    const struct fabosd_thread_info *left = a;
    const struct fabosd_thread_info *right = b;
    return (left->tid > right->tid) - (left->tid < right->tid);
}

/* Drops the threads that have ended since they were listed, and returns how many remain. A binding
 * that the OS hides, or does not have, stays empty. */
static int add_bindings(struct fabosd_thread_info *threads, int count)
{
    int kept = 0;
    for (int i = 0; i < count; i++) {
        const int rc = fabosd__affinity_get(&threads[i].cpus, threads[i].tid);
        if (rc == 0 || rc == -EPERM || rc == -EACCES || rc == -ENOSYS)
            memmove(&threads[kept++], &threads[i], sizeof *threads);
        else if (rc != -ESRCH)
            return rc;
    }
    return kept > 0 ? kept : -ESRCH;
}

int fabosd_thread_list(struct fabosd_thread_info **out, pid_t pid)
{
    struct fabosd_thread_info *threads = NULL;
    int count = pid < 0 ? -ESRCH : fabosd__thread_facts(&threads, pid);
    if (count >= 0)
        count = add_bindings(threads, count);
    if (count < 0) {
        free(threads);
        return count;
    }
    qsort(threads, (size_t)count, sizeof *threads, by_id);
    *out = threads;
    return count;
}
