/* Binding every thread of a process, while threads come and go. */
#include "core/bind.h"
#include "core/sys.h"
#include "core/util.h"

#include <stdlib.h>

enum {
    QUIET_SCANS = 2, /* in a row, since one listing can miss a thread */
    MAX_SCANS = 200
};

struct thread {
    pid_t tid;
    struct fabosd_cpuset old;
};

struct rebinding {
    pid_t pid;
    const struct fabosd_cpuset *cpus;
    uint32_t flags;
    struct fabosd_bind_report report;
    struct thread *done; /* in the order of their rebinding */
    size_t count, capacity;
    bool moved;    /* the last scan found a thread to rebind */
    bool vanished; /* or one that ended unseen, and may have started another */
};

static const struct thread *find_done(const struct rebinding *job, pid_t tid)
{
    for (size_t i = 0; i < job->count; i++) {
        if (job->done[i].tid == tid)
            return &job->done[i];
    }
    return NULL;
}

static int make_room(struct rebinding *job)
{
    if (job->count < job->capacity)
        return 0;
    const size_t capacity = job->capacity * 2 + 8;
    struct thread *done = realloc(job->done, capacity * sizeof *done);
    if (done == NULL)
        return -ENOMEM;
    job->done = done;
    job->capacity = capacity;
    return 0;
}

static int rebind(struct rebinding *job, pid_t tid, bool first_scan)
{
    if (!first_scan && find_done(job, tid) != NULL)
        return 0;
    int rc = make_room(job);
    if (rc != 0)
        return rc;
    struct thread *thread = &job->done[job->count];
    thread->tid = tid;
    rc = fabosd__affinity_get(&thread->old, tid);
    if (rc != 0)
        return rc;
    /* A thread started by one that was already rebound needs nothing. */
    if (!first_scan && fabosd_cpuset_equal(&thread->old, &job->report.effective))
        return 0;

    job->moved = true;
    rc = fabosd__bind_one(&job->report, tid, &thread->old, job->cpus, job->flags);
    job->count += rc == 0;
    return rc;
}

static int scan(struct rebinding *job, bool first_scan)
{
    pid_t *tids = NULL;
    const int count = fabosd__thread_ids(&tids, job->pid);
    int rc = count < 0 ? count : 0;
    job->moved = job->vanished = false;
    for (int i = 0; i < count && rc == 0; i++) {
        rc = rebind(job, tids[i], first_scan);
        if (rc == -ESRCH) {
            job->vanished = true;
            rc = 0;
        }
    }
    free(tids);
    return rc;
}

static int rebind_all(struct rebinding *job)
{
    int quiet = 0;
    int since_move = 0;
    for (int scans = 0; scans < MAX_SCANS && quiet < QUIET_SCANS; scans++) {
        const int rc = scan(job, scans == 0);
        if (rc != 0)
            return rc;
        quiet = job->moved || job->vanished ? 0 : quiet + 1;
        since_move = job->moved ? 0 : since_move + 1;
    }
    if (job->count == 0)
        return -ESRCH;
    return since_move >= QUIET_SCANS ? 0 : -EAGAIN;
}

/* A thread that started meanwhile may have inherited the new binding. Its parent is not known, so
 * it gets the old binding of the first thread. */
static void undo_newcomers(const struct rebinding *job, const pid_t *known, int known_count)
{
    pid_t *tids = NULL;
    const int count = fabosd__thread_ids(&tids, job->pid);
    for (int i = 0; i < count; i++) {
        bool is_new = find_done(job, tids[i]) == NULL;
        for (int k = 0; k < known_count && is_new; k++)
            is_new = known[k] != tids[i];
        struct fabosd_cpuset now;
        if (is_new && fabosd__affinity_get(&now, tids[i]) == 0 &&
            fabosd_cpuset_equal(&now, &job->report.effective))
            (void)fabosd__affinity_set(tids[i], &job->done[0].old);
    }
    free(tids);
}

int fabosd_bind_process(pid_t pid, const struct fabosd_cpuset *cpus, uint32_t flags,
                        struct fabosd_bind_report *report)
{
    struct rebinding job = {.pid = pid, .cpus = cpus, .flags = flags};
    int rc = fabosd__bind_begin(&job.report, cpus, flags);
    if (rc != 0)
        return rc;
    pid_t *known = NULL;
    const int known_count = pid < 0 ? -ESRCH : fabosd__thread_ids(&known, pid);
    if (known_count < 0)
        return known_count;

    rc = rebind_all(&job);
    if (rc != 0 && job.count > 0) {
        for (size_t i = 0; i < job.count; i++)
            (void)fabosd__affinity_set(job.done[i].tid, &job.done[i].old);
        undo_newcomers(&job, known, known_count);
    }
    free(known);
    free(job.done);
    return fabosd__bind_end(report, &job.report, rc);
}
