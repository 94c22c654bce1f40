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

int fabosd__memmon_connect(struct fabosd__memmon_source *out,
                           const struct fabosd_memmon_opts *opts);
void fabosd__memmon_disconnect(struct fabosd__memmon_source *source);

/* The forks between the first process and this one. */
extern unsigned fabosd__memmon_forks;

/* Whether an ancestor of this process opened it. */
static inline bool fabosd__memmon_inherited(const struct fabosd__memmon_source *source)
{
    return source->forks != fabosd__memmon_forks;
}

#endif
