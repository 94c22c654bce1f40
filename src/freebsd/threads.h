/* What the listings of threads share. */
#ifndef FABOSD_FREEBSD_THREADS_H
#define FABOSD_FREEBSD_THREADS_H

#include "freebsd/freebsd.h"

#include <sys/user.h>

/* Returns the number of a process's threads, and their records in an array to free(). */
int fabosd__thread_records(struct kinfo_proc **out, pid_t pid);

#endif
