/* Helpers for descriptors. */
#ifndef FABOSD_CORE_BASE_FD_H
#define FABOSD_CORE_BASE_FD_H

#include <stdint.h>

/* Moves a descriptor off 0, 1 and 2, where a program that closed them may still print. After a
 * failure the descriptor is as it was. */
int fabosd__fd_avoid_stdio(int *fd);

/* Takes the result of a call that opens a descriptor or sets errno. Returns the descriptor, moved
 * off 0, 1 and 2, or else -errno with nothing left open. */
int fabosd__fd_adopt(int result);

/* Until a descriptor has been moved, another thread's output can still reach it. Where that would
 * destroy data, these two go around the call that opens it: they occupy those of 0, 1 and 2 that
 * are closed, and free them again. Both keep errno. */
unsigned fabosd__stdio_guard(void);
void fabosd__stdio_unguard(unsigned guards);

/* Waits for poll(2)'s `events` until a deadline, and returns those reported, or -ETIMEDOUT. */
int fabosd__fd_wait(int fd, short events, int64_t deadline);

#endif
