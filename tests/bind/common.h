/* What the binding tests share. */
#ifndef TEST_BIND_COMMON_H
#define TEST_BIND_COMMON_H

#include "support/test.h"

#define CHECK_SAME_CPUS(actual, expected)                                                          \
    CHECK(same_cpus(#actual, (struct fabosd_cpuset[]){actual}, (struct fabosd_cpuset[]){expected}))
#define CHECK_BOUND(tid, list) CHECK_SAME_CPUS(bound_cpus(tid), cpus_of(list))

bool same_cpus(const char *what, const struct fabosd_cpuset *actual,
               const struct fabosd_cpuset *expected);

/* The caller's allowed CPUs. Skips if there are fewer than `needed`, or binding is not to be had.
 */
struct fabosd_cpuset allowed_cpus(int needed);

/* The allowed CPU at `index`, and a CPU that is not allowed, each alone in a set. */
struct fabosd_cpuset allowed_cpu(int index);
struct fabosd_cpuset absent_cpu(void);

/* Skips unless all of these CPUs are allowed. */
void need_cpus(const char *list);

/* Checks the caller's binding without the calls under test. Each witness_*.c has one way. */
void check_kernel_says(const char *list);

struct fabosd_cpuset bound_cpus(pid_t tid);
void bind_to(pid_t tid, struct fabosd_cpuset cpus);

/* A thread that sleeps until it is stopped. */
struct sleeper {
    pthread_t thread;
    pid_t tid;
    int to_thread[2], from_thread[2];
};

void sleeper_start(struct sleeper *sleeper);
void sleeper_stop(struct sleeper *sleeper);

#endif
