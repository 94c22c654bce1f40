/* Listing shared memory, and sweeping up the drafts of killed processes. */
#include "core/shm/sys.h"
#include "linux/linux.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct listing {
    fabosd__shm_name_visit *visit;
    void *arg;
    int error; /* the first */
};

static int list_entry(void *arg, int dir_fd, const char *name)
{
    struct listing *listing = arg;
    struct stat status;
    const int rc = fabosd__check(fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW));
    if (rc == 0 && S_ISREG(status.st_mode))
        listing->visit(listing->arg, name, &status);
    else if (rc != -ENOENT && listing->error == 0)
        listing->error = rc;
    return 0;
}

int fabosd__shm_names(fabosd__shm_name_visit *visit, void *arg)
{
    struct listing listing = {.visit = visit, .arg = arg};
    const int rc = fabosd__each_entry(FABOSD__SHM_DIR, list_entry, &listing);
    return rc != 0 ? rc : listing.error;
}

static void sweep_draft(void *arg, const char *name, const struct stat *status)
{
    char path[FABOSD__SHM_PATH_SIZE];
    (void)arg;
    (void)status;
    if (!fabosd__shm_is_helper(name))
        return;
    (void)snprintf(path, sizeof path, "/%s", name);
    const int fd = fabosd__shm_open_existing(path, false);
    if (fd < 0)
        return;
    if (fabosd__shm_creator_lives(fd, FABOSD__PROOF_LOCK) == 0)
        (void)fabosd__shm_remove_name(path, fd);
    (void)close(fd);
}

void fabosd__shm_sweep(void)
{
    (void)fabosd__shm_names(sweep_draft, NULL);
}
