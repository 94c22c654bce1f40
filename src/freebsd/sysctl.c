#include "freebsd/freebsd.h"

#include <stdlib.h>
#include <sys/sysctl.h>

enum {
    MAX_TRIES = 16
};

ssize_t fabosd__sysctl_load(void **out, const int *mib, unsigned depth)
{
    /* The size is only right for an instant, so each try leaves more room. */
    for (size_t tries = 1; tries <= MAX_TRIES; tries++) {
        size_t size = 0;
        if (sysctl(mib, depth, NULL, &size, NULL, 0) != 0)
            return fabosd__errno();
        size += tries * (size / 4 + 4096);
        void *data = malloc(size);
        if (data == NULL)
            return -ENOMEM;
        const int rc = fabosd__check(sysctl(mib, depth, data, &size, NULL, 0));
        if (rc == 0) {
            *out = data;
            return (ssize_t)size;
        }
        free(data);
        if (rc != -ENOMEM)
            return rc;
    }
    return -EAGAIN;
}
