/* Choosing the backend of a memory monitor, and keeping it out of forked children. */
#ifndef FABOSD_CORE_MEMMON_BACKEND_H
#define FABOSD_CORE_MEMMON_BACKEND_H

#include "core/memmon/sys.h"

struct fabosd__memmon_source {
    enum fabosd_memmon_backend backend;
    const struct fabosd__memmon_ops *ops;
    struct fabosd__release_feed feed;
    unsigned forks; /* between the first process and the one that opened it */
};

int fabosd__memmon_connect(struct fabosd__memmon_source *out, enum fabosd_memmon_backend wanted);
void fabosd__memmon_disconnect(struct fabosd__memmon_source *source);

/* Whether an ancestor of this process opened it. Makes no system call. */
bool fabosd__memmon_inherited(const struct fabosd__memmon_source *source);

#endif
