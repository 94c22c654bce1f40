/* The seam of the base: what every subsystem may need from an OS. Each other subsystem has its own
 * seam in its sys.h, and a layer's layer.cmake says which files fill them.
 *
 * These rules hold for the functions of all seams, unless a declaration says otherwise:
 *  - A function returns 0 or -errno, with -ENOSYS for what the OS lacks. After a failure it leaves
 *    nothing behind.
 *  - It trusts its arguments, because the core has checked them.
 *  - It may run on several threads at once, and takes no lock that a fork could leave held.
 *  - It retries after EINTR, and opens descriptors close-on-exec.
 *  - A descriptor that outlives the call must not be 0, 1 or 2; fabosd__fd_adopt() sees to that.
 *  - It may call the base, CPU sets, other functions of a seam, and the helpers in core/pages/map.h
 *    and core/shm/trailer.h, but nothing else in the core.
 */
#ifndef FABOSD_CORE_BASE_SYS_H
#define FABOSD_CORE_BASE_SYS_H

#include <fabosd.h>

/* Works like getenv(), but returns NULL in a program that gained privileges at exec. */
const char *fabosd__getenv(const char *name);

/* Fills a buffer of at most 256 bytes from the OS's random generator. */
int fabosd__entropy(void *buf, size_t size);

/* Initialises a condition variable whose timed waits ignore changes of the wall clock. */
int fabosd__cond_init(pthread_cond_t *cond);

/* Waits once, until a deadline on fabosd_clock_ns(). It may return 0 early. */
int fabosd__cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, int64_t deadline);

/* At least as many bytes as libc takes out of a new thread's stack for thread-local data. */
size_t fabosd__thread_locals_on_stack(void);

/* Opens the two non-blocking ends of a wakeup. Writing 8 bytes to fds[1] makes fds[0] readable.
 * Both may be the same descriptor, and their numbers are above 2. */
int fabosd__wakeup_open_ends(int fds[2]);

/* Each returns a socket that is non-blocking, and whose number is above 2. */
int fabosd__socket_open(int family, int type);
int fabosd__socket_accept(int listener);

#endif
