/* Binding every thread of a process, while threads come and go. */
#include "core/base/clock.h"
#include "core/base/util.h"
#include "core/bind/bind.h"
#include "core/bind/sys.h"

#include <stdlib.h>

enum {
    QUIET_SCANS = 3,    /* in a row, since a listing can miss a thread */
    UNMOVED_SCANS = 32, /* the same, if listed threads keep ending before they are seen */
    MIN_SCANS = 256     /* before giving up, however slow they are */
};

/* A chain of threads that each start the next and end can outrun hundreds of quick scans. */
#define CHASE_NS FABOSD_MSEC(1000)

/* Far more CPU time than starting a thread takes, and the longest wait for one to get it. */
#define START_CPU_NS  FABOSD_MSEC(20)
#define START_WAIT_NS FABOSD_MSEC(1000)

struct thread {
    pid_t tid;
    bool visited;
    int64_t busy_ns; /* its CPU time when it was moved; negative once it cannot be starting one */
    struct fabosd_cpuset old;
};

struct rebinding {
    pid_t pid;
    const struct fabosd_cpuset *cpus;
    uint32_t flags;
    struct fabosd_bind_report *report;
    struct thread *threads; /* those of the first listing, newest first, and then newcomers */
    size_t count, capacity, first_count;
    bool moved;    /* the last scan changed a binding */
    bool vanished; /* or listed a thread that ended unseen, and may have started another */
};

typedef int thread_action(struct rebinding *job, struct thread *thread);

/* ---- Reaching every thread ---- */

static int add_thread(struct rebinding *job, pid_t tid, const struct fabosd_cpuset *binding)
{
    for (size_t i = 0; job->first_count > 0 && i < job->count; i++) {
        if (job->threads[i].tid == tid)
            return 0;
    }
    if (job->count == job->capacity) {
        const size_t capacity = job->capacity * 2 + 8;
        struct thread *threads = realloc(job->threads, capacity * sizeof *threads);
        if (threads == NULL)
            return -ENOMEM;
        job->threads = threads;
        job->capacity = capacity;
    }
    job->threads[job->count++] = (struct thread){.tid = tid, .busy_ns = -1, .old = *binding};
    return 0;
}

/* Notes the threads not seen before. The newest come first, as they are the likeliest to end. */
static int scan(struct rebinding *job)
{
    pid_t *tids = NULL;
    const int count = fabosd__thread_ids(&tids, job->pid);
    int rc = count < 0 ? count : 0;
    job->moved = job->vanished = false;
    for (int i = count; i > 0 && rc == 0; i--) {
        struct fabosd_cpuset binding;
        rc = fabosd__affinity_get(&binding, tids[i - 1]);
        if (rc == 0) {
            rc = add_thread(job, tids[i - 1], &binding);
        } else if (rc == -ESRCH) {
            job->vanished = true;
            rc = 0;
        }
    }
    free(tids);
    return rc;
}

static void note_move(struct rebinding *job, struct thread *thread)
{
    job->moved = true;
    thread->busy_ns = fabosd__thread_busy_ns(job->pid, thread->tid);
}

static bool may_be_starting_one(const struct rebinding *job, struct thread *thread)
{
    if (thread->busy_ns >= 0) {
        const int64_t now = fabosd__thread_busy_ns(job->pid, thread->tid);
        if (now < 0 || now - thread->busy_ns >= START_CPU_NS)
            thread->busy_ns = -1;
    }
    return thread->busy_ns >= 0;
}

/* A thread that was moved while it started another has handed its former binding to one that no
 * listing shows yet. */
static void await_starts(struct rebinding *job)
{
    struct fabosd__backoff backoff = {.deadline = fabosd__deadline(START_WAIT_NS)};
    for (size_t i = 0; i < job->count; i++) {
        while (may_be_starting_one(job, &job->threads[i]) && fabosd__backoff(&backoff)) {
        }
        job->threads[i].busy_ns = -1;
    }
}

static int visit_unvisited(struct rebinding *job, thread_action *action)
{
    int rc = 0;
    for (size_t i = job->count; i > 0 && (rc == 0 || rc == -ESRCH); i--) {
        struct thread *thread = &job->threads[i - 1];
        if (!thread->visited)
            rc = action(job, thread);
        thread->visited = true;
    }
    await_starts(job);
    return rc == -ESRCH ? 0 : rc;
}

/* Applies `action` to each thread once, until no more turn up that it has to move. */
static int visit_all(struct rebinding *job, thread_action *action)
{
    for (size_t i = 0; i < job->count; i++)
        job->threads[i].visited = false;
    int rc = visit_unvisited(job, action);
    const int64_t deadline = fabosd__deadline(CHASE_NS);
    int quiet = 0;
    int unmoved = 0;
    for (int scans = 0; rc == 0 && quiet < QUIET_SCANS && unmoved < UNMOVED_SCANS; scans++) {
        rc = scans < MIN_SCANS || fabosd__time_left(deadline) > 0 ? scan(job) : -EAGAIN;
        if (rc == 0)
            rc = visit_unvisited(job, action);
        quiet = job->moved || job->vanished ? 0 : quiet + 1;
        unmoved = job->moved ? 0 : unmoved + 1;
    }
    return rc;
}

/* ---- Doing and undoing ---- */

static bool is_newcomer(const struct rebinding *job, const struct thread *thread)
{
    return (size_t)(thread - job->threads) >= job->first_count;
}

static int rebind(struct rebinding *job, struct thread *thread)
{
    if (is_newcomer(job, thread) && fabosd_cpuset_equal(&thread->old, &job->report->effective))
        return 0;
    const int rc = fabosd__bind_one(job->report, thread->tid, &thread->old, job->cpus, job->flags);
    if (!fabosd_cpuset_equal(&thread->old, job->cpus))
        note_move(job, thread);
    return rc;
}

/* A newcomer may have inherited the new binding, or the wide one of a trial. Its parent is not
 * known, so it then gets what the oldest thread had. */
static const struct fabosd_cpuset *binding_to_restore(const struct rebinding *job,
                                                      const struct thread *thread)
{
    const struct fabosd_cpuset *oldest = &job->threads[job->first_count - 1].old;
    bool is_ours =
        is_newcomer(job, thread) && (fabosd_cpuset_equal(&thread->old, &job->report->effective) ||
                                     fabosd_cpuset_is_subset(oldest, &thread->old));
    for (size_t i = 0; i < job->first_count && is_ours; i++)
        is_ours = !fabosd_cpuset_equal(&thread->old, &job->threads[i].old);
    return is_ours ? oldest : &thread->old;
}

/* Never fails, so that one thread does not keep the others from being restored. */
static int restore(struct rebinding *job, struct thread *thread)
{
    const struct fabosd_cpuset *wanted = binding_to_restore(job, thread);
    struct fabosd_cpuset now = {0}; /* a binding that cannot be read may well have changed */
    (void)fabosd__affinity_get(&now, thread->tid);
    if (!fabosd_cpuset_equal(&now, wanted) && fabosd__affinity_set(thread->tid, wanted) != -EPERM)
        note_move(job, thread);
    return 0;
}

static int rebind_all(struct rebinding *job)
{
    int rc = job->pid < 0 ? -ESRCH : scan(job);
    job->first_count = job->count;
    if (rc != 0 || job->count == 0)
        return rc != 0 ? rc : -ESRCH;
    rc = visit_all(job, rebind);
    if (rc == 0 && fabosd_cpuset_is_empty(&job->report->effective))
        rc = -ESRCH;
    if (rc != 0)
        (void)visit_all(job, restore);
    return rc;
}

int fabosd_bind_process(pid_t pid, const struct fabosd_cpuset *cpus, uint32_t flags,
                        struct fabosd_bind_report *report)
{
    struct fabosd_bind_report found;
    struct rebinding job = {.pid = pid, .cpus = cpus, .flags = flags, .report = &found};
    int rc = fabosd__bind_begin(&found, cpus, flags);
    if (rc == 0)
        rc = rebind_all(&job);
    free(job.threads);
    return fabosd__bind_end(report, &found, rc);
}
