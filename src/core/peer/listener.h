/* What channels need of listeners. */
#ifndef FABOSD_CORE_PEER_LISTENER_H
#define FABOSD_CORE_PEER_LISTENER_H

#include "core/peer/sys.h"

struct fabosd_listener {
    int fd;
    struct fabosd__listener_lease lease;
    char name[FABOSD_CHANNEL_NAME_MAX + 1];
};

/* Returns 0 if a listener could have this name, and else -EINVAL or -ENAMETOOLONG. */
int fabosd__listener_check_name(const char *name);

#endif
