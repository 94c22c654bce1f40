/* What binding a thread and binding a process share. */
#ifndef FABOSD_CORE_BIND_BIND_H
#define FABOSD_CORE_BIND_BIND_H

#include <fabosd.h>

/* Checks a request and starts its report. */
int fabosd__bind_begin(struct fabosd_bind_report *report, const struct fabosd_cpuset *cpus,
                       uint32_t flags);

/* Rebinds one thread from `old`, and adds to the report what it got and what it missed. After a
 * failure the thread is bound to `old`. */
int fabosd__bind_one(struct fabosd_bind_report *report, pid_t tid, const struct fabosd_cpuset *old,
                     const struct fabosd_cpuset *cpus, uint32_t flags);

/* Works like fabosd_bind_thread(), but writes straight to `report`, which means nothing unless the
 * result is 0 or -ENXIO. That saves the 3 KiB of stack that a second report takes. */
int fabosd__bind_reporting(struct fabosd_bind_report *report, pid_t tid,
                           const struct fabosd_cpuset *cpus, uint32_t flags);

/* Hands the report out, if `rc` is a result that has one. Returns `rc`. */
int fabosd__bind_end(struct fabosd_bind_report *out, const struct fabosd_bind_report *report,
                     int rc);

#endif
