/* What the tests of the Linux layer share. */
#ifndef TEST_PEER_LINUX_H
#define TEST_PEER_LINUX_H

#include "peer/common.h"

/* Runs before each transfer that is not empty, unless NULL. Returns 0 or the errno to fail it
 * with, and may shorten it. */
extern int (*before_transfer)(pid_t *pid, size_t *size);

/* Like subject_start(), but skips unless the kernel lets a parent copy from its child. */
struct subject copy_subject_start(void (*prepare)(void));

#endif
