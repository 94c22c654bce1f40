/* Starting threads inside someone else's process. */
#ifndef FABOSD_CORE_BASE_THREAD_H
#define FABOSD_CORE_BASE_THREAD_H

#include <pthread.h>
#include <stddef.h>

/* The stack for a thread that runs only the library's own code. The system's default follows the
 * host's stack limit, and can be more than the host may map or lock. */
#define FABOSD__OWN_STACK ((size_t)32 << 10)

/* Starts a joinable thread whose `run` has at least `stack_size` bytes of stack, whatever the
 * host's stack limit and thread-local data. The thread blocks every signal except those that a
 * fault raises. Errors: -EAGAIN for too many threads or no room for the stack; -EINVAL for a size
 * that no stack can have; -ENOMEM. */
int fabosd__thread_start(pthread_t *out, void *(*run)(void *arg), void *arg, size_t stack_size);

#endif
