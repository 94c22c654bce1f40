#include "linux/linux.h"

#include <dirent.h>

int fabosd__each_entry(const char *dir, fabosd__entry_visit *visit, void *arg)
{
    DIR *stream = opendir(dir);
    if (stream == NULL)
        return fabosd__errno();
    int rc = 0;
    while (rc == 0) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (entry == NULL) {
            rc = -errno;
            break;
        }
        rc = visit(arg, dirfd(stream), entry->d_name);
    }
    (void)closedir(stream);
    return rc;
}
