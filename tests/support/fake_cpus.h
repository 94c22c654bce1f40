/* A model of Linux's sched_getaffinity(2) and sched_setaffinity(2), for machines that we do not
 * have. Link test_fake_cpus, which exists with the linux layer. As Linux does, it narrows a request
 * silently, refuses one of which nothing is left, and refuses a buffer that is too short. Unlike
 * Linux, it gives a new thread the initial binding and not its parent's.
 *
 * Until fake_cpus_start() is called, the lists in FAKE_CPUS_ALLOWED and FAKE_CPUS_BOUND stand for
 * its arguments, and the latter follows the main thread's binding, so that it survives an exec.
 * With neither the call nor FAKE_CPUS_ALLOWED, the real kernel answers. */
#ifndef TEST_FAKE_CPUS_H
#define TEST_FAKE_CPUS_H

#include <fabosd.h>

/* Starts afresh. `allowed` is every thread's cpuset, and `bound` (NULL: all) its binding. */
void fake_cpus_start(const char *allowed, const char *bound);

/* Moves one thread (0: the caller) to another cpuset, which narrows its binding. */
void fake_cpus_confine(pid_t tid, const char *allowed);

/* Runs before each sched_setaffinity(). Returns 0, or the errno to fail it with. */
typedef int fake_cpus_hook(pid_t tid, const struct fabosd_cpuset *request);
void fake_cpus_set_hook(fake_cpus_hook *hook /* or NULL */);

#endif
