/* Binding one thread, strictly or as far as possible. */
#include "core/bind/bind.h"
#include "core/base/util.h"
#include "core/bind/sys.h"

int fabosd_cpus_bound(struct fabosd_cpuset *out, pid_t tid)
{
    return tid < 0 ? -ESRCH : fabosd__affinity_get(out, tid);
}

int fabosd_cpus_allowed(struct fabosd_cpuset *out, pid_t tid)
{
    return tid < 0 ? -ESRCH : fabosd__affinity_limit(out, tid);
}

int fabosd__bind_begin(struct fabosd_bind_report *report, const struct fabosd_cpuset *cpus,
                       uint32_t flags)
{
    if ((flags & ~(uint32_t)FABOSD_BIND_BEST_EFFORT) != 0 || fabosd_cpuset_is_empty(cpus))
        return -EINVAL;
    *report = (struct fabosd_bind_report){0};
    return 0;
}

/* Notes which of `cpus` are not `available`, and decides whether the rest will do. Out of line,
 * so that its set is not on the stack while the limit is read. */
__attribute__((noinline)) static int accept_subset(struct fabosd_bind_report *report,
                                                   const struct fabosd_cpuset *cpus,
                                                   const struct fabosd_cpuset *available,
                                                   uint32_t flags)
{
    struct fabosd_cpuset missing;
    fabosd_cpuset_minus(&missing, cpus, available);
    if (fabosd_cpuset_is_empty(&missing))
        return 0;
    fabosd_cpuset_or(&report->missing, &report->missing, &missing);
    report->allowed = *available;
    return (flags & FABOSD_BIND_BEST_EFFORT) && !fabosd_cpuset_equal(&missing, cpus) ? 0 : -ENXIO;
}

int fabosd__bind_one(struct fabosd_bind_report *report, pid_t tid, const struct fabosd_cpuset *old,
                     const struct fabosd_cpuset *cpus, uint32_t flags)
{
    /* Asking first means that a refused request never moves the thread. */
    struct fabosd_cpuset allowed = *old;
    int rc = fabosd_cpuset_is_subset(cpus, old) ? 0 : fabosd__affinity_limit(&allowed, tid);
    if (rc == 0)
        rc = accept_subset(report, cpus, &allowed, flags);
    if (rc != 0)
        return rc;

    struct fabosd_cpuset wanted;
    struct fabosd_cpuset got = {0};
    fabosd_cpuset_and(&wanted, cpus, &allowed);
    rc = fabosd__affinity_set(tid, &wanted);
    const bool changed = rc == 0;
    if (changed)
        rc = fabosd__affinity_get(&got, tid);
    else if (rc != -ENXIO)
        return rc;

    /* The limit can shrink at any moment. */
    if ((rc == 0 || rc == -ENXIO) && !fabosd_cpuset_is_subset(&wanted, &got)) {
        (void)fabosd__affinity_limit(&allowed, tid);
        fabosd_cpuset_minus(&allowed, &allowed, cpus);
        fabosd_cpuset_or(&allowed, &allowed, &got);
        rc = accept_subset(report, cpus, &allowed, flags);
    }
    if (rc == 0)
        fabosd_cpuset_or(&report->effective, &report->effective, &got);
    else if (changed)
        (void)fabosd__affinity_set(tid, old);
    return rc;
}

int fabosd__bind_end(struct fabosd_bind_report *out, const struct fabosd_bind_report *report,
                     int rc)
{
    if (out != NULL && (rc == 0 || rc == -ENXIO)) {
        *out = *report;
        if (rc != 0)
            out->effective = (struct fabosd_cpuset){0};
    }
    return rc;
}

int fabosd__bind_reporting(struct fabosd_bind_report *report, pid_t tid,
                           const struct fabosd_cpuset *cpus, uint32_t flags)
{
    struct fabosd_cpuset old;
    int rc = fabosd__bind_begin(report, cpus, flags);
    if (rc == 0)
        rc = fabosd_cpus_bound(&old, tid);
    return rc != 0 ? rc : fabosd__bind_one(report, tid, &old, cpus, flags);
}

int fabosd_bind_thread(pid_t tid, const struct fabosd_cpuset *cpus, uint32_t flags,
                       struct fabosd_bind_report *report)
{
    struct fabosd_bind_report found;
    return fabosd__bind_end(report, &found, fabosd__bind_reporting(&found, tid, cpus, flags));
}
