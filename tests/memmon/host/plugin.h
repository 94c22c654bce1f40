/* A second copy of the library, in a shared object whose symbol "copy" is this. */
#ifndef MEMMON_PLUGIN_H
#define MEMMON_PLUGIN_H

#include <fabosd.h>

struct copy {
    int (*open)(struct fabosd_memmon **out, const struct fabosd_memmon_opts *opts);
    int (*watch)(struct fabosd_memmon *mon, const void *addr, size_t size);
    int (*drain)(struct fabosd_memmon *mon, void (*released)(void *arg, void *addr, size_t size),
                 void *arg);
    void (*close)(struct fabosd_memmon *mon);
};

#endif
