#include "support/fake_cpus.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LONG_BITS = sizeof(long) * CHAR_BIT,
    MAX_THREADS = 256
};

struct thread {
    pid_t tid;
    struct fabosd_cpuset allowed, requested;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct thread initial, threads[MAX_THREADS];
static size_t thread_count;
static bool started, from_environment;
static fake_cpus_hook *current_hook;

static struct fabosd_cpuset parse(const char *list)
{
    struct fabosd_cpuset set;
    if (fabosd_cpuset_parse(&set, list, NULL) != 0 || fabosd_cpuset_is_empty(&set)) {
        (void)fprintf(stderr, "fake_cpus: \"%s\" names no CPUs\n", list);
        abort();
    }
    return set;
}

void fake_cpus_start(const char *allowed, const char *bound)
{
    initial.allowed = parse(allowed);
    initial.requested = parse(bound != NULL && *bound != '\0' ? bound : allowed);
    thread_count = 0;
    started = true;
    from_environment = false;
}

__attribute__((constructor)) static void start_from_environment(void)
{
    const char *allowed = getenv("FAKE_CPUS_ALLOWED");
    if (allowed != NULL) {
        fake_cpus_start(allowed, getenv("FAKE_CPUS_BOUND"));
        from_environment = true;
    }
}

/* Returns with the lock held. */
static struct thread *lock_thread(pid_t tid)
{
    tid = tid != 0 ? tid : fabosd_current_tid();
    (void)pthread_mutex_lock(&lock);
    for (size_t i = 0; i < thread_count; i++) {
        if (threads[i].tid == tid)
            return &threads[i];
    }
    if (thread_count == MAX_THREADS)
        abort();
    threads[thread_count] = initial;
    threads[thread_count].tid = tid;
    return &threads[thread_count++];
}

void fake_cpus_confine(pid_t tid, const char *allowed)
{
    lock_thread(tid)->allowed = parse(allowed);
    (void)pthread_mutex_unlock(&lock);
}

void fake_cpus_set_hook(fake_cpus_hook *hook)
{
    current_hook = hook;
}

static struct fabosd_cpuset binding_of(const struct thread *thread)
{
    struct fabosd_cpuset binding;
    fabosd_cpuset_and(&binding, &thread->requested, &thread->allowed);
    return fabosd_cpuset_is_empty(&binding) ? thread->allowed : binding;
}

static void export_binding(const struct thread *thread)
{
    static char text[FABOSD_CPUSET_TEXT_MAX];
    const struct fabosd_cpuset binding = binding_of(thread);
    if (fabosd_cpuset_format(&binding, FABOSD_CPUSET_LIST, text, sizeof text) < 0 ||
        setenv("FAKE_CPUS_BOUND", text, 1) != 0)
        abort();
}

static int get_mask(pid_t tid, size_t size, unsigned long *mask)
{
    const struct thread *thread = lock_thread(tid);
    const struct fabosd_cpuset binding = binding_of(thread);
    const size_t highest = (size_t)fabosd_cpuset_last(&thread->allowed);
    (void)pthread_mutex_unlock(&lock);
    if (size % sizeof(long) != 0 || size * CHAR_BIT <= highest)
        return EINVAL;
    memset(mask, 0, size);
    for (int cpu = -1; (cpu = fabosd_cpuset_next(&binding, cpu)) >= 0;)
        mask[cpu / LONG_BITS] |= 1UL << (cpu % LONG_BITS);
    return 0;
}

static int set_mask(pid_t tid, size_t size, const unsigned long *mask)
{
    struct fabosd_cpuset request = {0};
    for (size_t cpu = 0; cpu < size * CHAR_BIT; cpu++) {
        if (mask[cpu / LONG_BITS] >> (cpu % LONG_BITS) & 1)
            (void)fabosd_cpuset_add(&request, (int)cpu);
    }
    const int error = current_hook != NULL ? current_hook(tid, &request) : 0;
    if (error != 0)
        return error;

    struct thread *thread = lock_thread(tid);
    const bool possible = fabosd_cpuset_intersects(&request, &thread->allowed);
    if (possible)
        thread->requested = request;
    if (from_environment && thread->tid == getpid())
        export_binding(thread);
    (void)pthread_mutex_unlock(&lock);
    return possible ? 0 : EINVAL;
}

static int result_of(int error)
{
    if (error != 0)
        errno = error;
    return error != 0 ? -1 : 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker chooses these names */

int __real_sched_getaffinity(pid_t tid, size_t size, cpu_set_t *mask);
int __real_sched_setaffinity(pid_t tid, size_t size, const cpu_set_t *mask);

static bool exists(pid_t tid)
{
    cpu_set_t real[FABOSD_CPU_MAX / CPU_SETSIZE];
    return __real_sched_getaffinity(tid, sizeof real, real) == 0;
}

int __wrap_sched_getaffinity(pid_t tid, size_t size, cpu_set_t *mask)
{
    if (!started)
        return __real_sched_getaffinity(tid, size, mask);
    return exists(tid) ? result_of(get_mask(tid, size, (unsigned long *)mask)) : -1;
}

int __wrap_sched_setaffinity(pid_t tid, size_t size, const cpu_set_t *mask)
{
    if (!started)
        return __real_sched_setaffinity(tid, size, mask);
    return exists(tid) ? result_of(set_mask(tid, size, (const unsigned long *)mask)) : -1;
}

/* The model has no cgroup files, so the library asks it by trial. */
int __real_fabosd__cpuset_cgroup_cpus(struct fabosd_cpuset *out, pid_t tid);
int __wrap_fabosd__cpuset_cgroup_cpus(struct fabosd_cpuset *out, pid_t tid)
{
    return started ? -ENOENT : __real_fabosd__cpuset_cgroup_cpus(out, tid);
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */
