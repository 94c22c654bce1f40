#include "freebsd/shm_objects.h"

#include <sys/param.h>

#include <string.h>
#include <sys/sysctl.h>
#include <sys/user.h>

int each_shm_object(const char *prefix, void (*visit)(const char *path))
{
    static struct kinfo_file list[256];
    size_t size = sizeof list;
    if (sysctlbyname("kern.ipc.posix_shm_list", list, &size, NULL, 0) != 0)
        return -1;
    int count = 0;
    for (size_t at = 0; at < size;) {
        const struct kinfo_file *record = (const void *)((const char *)list + at);
        at += (size_t)record->kf_structsize;
        if (strncmp(record->kf_path, prefix, strlen(prefix)) != 0)
            continue;
        count++;
        if (visit != NULL)
            visit(record->kf_path);
    }
    return count;
}
