/* Helpers for descriptors. */
#ifndef FABOSD_CORE_BASE_FD_H
#define FABOSD_CORE_BASE_FD_H

#include <stdint.h>

/* Moves a descriptor off 0, 1 and 2, where a program that closed them may still print. After a
 * failure the descriptor is as it was. */
int fabosd__fd_avoid_stdio(int *fd);

/* Waits for poll(2)'s `events` until a deadline, and returns those reported, or -ETIMEDOUT. */
int fabosd__fd_wait(int fd, short events, int64_t deadline);

#endif
