/* Named shared memory. */
#include <fabosd-ofi.h>
#include <fabosd.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static int open_segment(struct fabosd_shm **out, const char *name, size_t size, bool create)
{
    char plain[sizeof "/" + FABOSD_SHM_NAME_MAX];
    if (size == 0)
        return -EINVAL;
    if ((size_t)snprintf(plain, sizeof plain, "%s", name) >= sizeof plain)
        return -ENAMETOOLONG;
    for (char *space = strchr(plain, ' '); space != NULL; space = strchr(space, ' '))
        *space = '_';

    const struct fabosd_shm_opts opts = {.min_size = size};
    return create ? fabosd_shm_open(out, plain, size, &opts, NULL)
                  : fabosd_shm_attach(out, plain, &opts);
}

int ofi_shm_map(struct util_shm *shm, const char *name, size_t size, int readonly, void **mapped)
{
    memset(shm, 0, sizeof *shm);
    *mapped = MAP_FAILED;
    const int rc = open_segment(&shm->handle, name, size, !readonly);
    if (rc != 0)
        return rc;
    shm->shared_fd = fabosd_shm_fd(shm->handle);
    shm->ptr = fabosd_shm_addr(shm->handle);
    shm->size = size;
    *mapped = shm->ptr;
    return 0;
}

int ofi_shm_unmap(struct util_shm *shm)
{
    fabosd_shm_close(shm->handle);
    memset(shm, 0, sizeof *shm);
    return 0;
}
