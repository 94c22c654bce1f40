/* Binding threads to CPUs. Part of <fabosd.h>. */
#ifndef FABOSD_BIND_H
#define FABOSD_BIND_H

/* Threads go by the kernel's ids, and 0 means the calling thread or process. Each call here that
 * takes a target can fail with -ESRCH or -EPERM. On the generic layer every call is -ENOSYS.
 *
 * The limit of a binding is the set of allowed CPUs: those that are online and in the target's
 * cpuset (its cgroup on Linux). The inherited binding is no limit, so isolated CPUs can be had.
 * On Linux that set is read from the cgroup's files. Only where they cannot be read is it found by
 * trial: the target is then unbound for an instant, and if it was bound to all of its cpuset, it
 * will grow with that. Do not rebind one thread from two places at once. */

enum fabosd_bind_flag {
    FABOSD_BIND_BEST_EFFORT = 1 << 0 /* drop the CPUs that cannot be had; one must remain */
};

/* Filled on success and on -ENXIO. */
struct fabosd_bind_report {
    struct fabosd_cpuset effective; /* the binding now, as read back; empty after a failure */
    struct fabosd_cpuset missing;   /* asked for, but not to be had */
    struct fabosd_cpuset allowed;   /* what could be had; filled only if some CPUs are missing */
};

/* Binds one thread to exactly `cpus`. After a failure the old binding stays.
 * Errors: -ENXIO if a CPU cannot be had; -EINVAL for an empty set. */
int fabosd_bind_thread(pid_t tid, const struct fabosd_cpuset *cpus, uint32_t flags,
                       struct fabosd_bind_report *report /* or NULL */);

/* The same for every thread of a process, also those that start meanwhile: all or none.
 * On Linux it waits for each running thread that it has moved to sleep or use 20 ms of CPU time (up
 * to a second for all), in case that one was starting another. After a failure, a thread that
 * started meanwhile and inherited the attempt gets the old binding of the oldest thread.
 * More errors: -ENOMEM; -EAGAIN if new threads keep turning up bound elsewhere for a second;
 * -ENOTSUP on Linux without a /proc of the caller's PID namespace. */
int fabosd_bind_process(pid_t pid, const struct fabosd_cpuset *cpus, uint32_t flags,
                        struct fabosd_bind_report *report /* or NULL */);

/* Parses `text` and binds the calling thread, with the errors of both steps. `err` explains any
 * failure; after a best-effort success it names the dropped CPUs, or holds an empty message. */
int fabosd_bind_string(const char *text, uint32_t flags, struct fabosd_error *err /* or NULL */);

/* A thread's binding, and its allowed CPUs. */
int fabosd_cpus_bound(struct fabosd_cpuset *out, pid_t tid);
int fabosd_cpus_allowed(struct fabosd_cpuset *out, pid_t tid);

/* The machine's online CPUs (FreeBSD: the jail's, inside one).
 * Errors: on Linux those of fabosd_file_read_cpuset(), such as -ENOENT without /sys. */
int fabosd_cpus_online(struct fabosd_cpuset *out);

/* The calling thread's id, and the CPU and NUMA node that it runs on at this moment. */
pid_t fabosd_current_tid(void);
int fabosd_current_cpu(void);
int fabosd_current_node(void);

#endif
