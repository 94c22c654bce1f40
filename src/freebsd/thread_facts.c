/* What sysctl(3) tells of each thread. */
#include "core/bind/sys.h"
#include "freebsd/threads.h"

#include <stdio.h>
#include <stdlib.h>

static void describe(struct fabosd_thread_info *info, const struct kinfo_proc *record)
{
    info->tid = record->ki_tid;
    /* `ki_lastcpu` changes only when a thread leaves a CPU. */
    info->last_cpu = record->ki_oncpu != NOCPU ? record->ki_oncpu : record->ki_lastcpu;
    info->running = record->ki_stat == SRUN;
    info->cpu_time_ns = (int64_t)record->ki_runtime * 1000;
    /* A thread without a name goes by its program's, as on Linux. */
    (void)snprintf(info->name, sizeof info->name, "%s%s",
                   record->ki_tdname[0] != '\0' ? record->ki_tdname : record->ki_comm,
                   record->ki_moretdname);
}

int fabosd__thread_facts(struct fabosd_thread_info **out, pid_t pid)
{
    struct kinfo_proc *records = NULL;
    const int listed = fabosd__thread_records(&records, pid);
    if (listed < 0)
        return listed;
    struct fabosd_thread_info *threads = calloc((size_t)listed + 1, sizeof *threads);
    int count = 0;
    if (threads != NULL) {
        for (int i = 0; i < listed; i++) {
            if (records[i].ki_stat != SZOMB)
                describe(&threads[count++], &records[i]);
        }
        *out = threads;
    }
    free(records);
    return threads != NULL ? count : -ENOMEM;
}
