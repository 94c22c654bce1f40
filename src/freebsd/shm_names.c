/* Listing shared memory, and sweeping up the helper objects of killed processes. */
#include "freebsd/shm_token.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysctl.h>
#include <sys/user.h>
#include <unistd.h>

int fabosd__shm_names(fabosd__shm_name_visit *visit, void *arg)
{
    int mib[CTL_MAXNAME];
    size_t depth = CTL_MAXNAME;
    if (sysctlnametomib("kern.ipc.posix_shm_list", mib, &depth) != 0)
        return errno == ENOENT ? -ENOSYS : fabosd__errno();
    void *data = NULL;
    const ssize_t length = fabosd__sysctl_load(&data, mib, (unsigned)depth);
    if (length < 0)
        return (int)length;

    /* Records are packed: each ends soon after its path. */
    const size_t least = offsetof(struct kinfo_file, kf_path) + 1;
    for (size_t at = 0; at + least <= (size_t)length;) {
        const struct kinfo_file *record = (const void *)((const char *)data + at);
        if (record->kf_structsize < (int)least)
            break;
        const struct stat status = {.st_mode = record->kf_un.kf_file.kf_file_mode,
                                    .st_size = (off_t)record->kf_un.kf_file.kf_file_size,
                                    .st_uid = (uid_t)-1};
        if (record->kf_path[0] == '/')
            visit(arg, record->kf_path + 1, &status);
        at += (size_t)record->kf_structsize;
    }
    free(data);
    return 0;
}

/* Whether `path` may still name the object with this inode. */
static bool still_named(const char *path, unsigned long long inode)
{
    const int fd = path[0] == '/' ? fabosd__shm_open_existing(path, false) : -ENOENT;
    if (fd < 0)
        return fd != -ENOENT;
    struct stat status;
    const bool same = fstat(fd, &status) != 0 || status.st_ino == inode;
    (void)close(fd);
    return same;
}

static bool has_prefix(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static void sweep_draft(void *arg, const char *name, const struct stat *status)
{
    char path[FABOSD__SHM_PATH_SIZE];
    (void)arg;
    (void)status;
    (void)snprintf(path, sizeof path, "/%s", name);
    const int fd = has_prefix(name, FABOSD__SHM_HELPER_PREFIX "draft-")
                       ? fabosd__shm_open_existing(path, false)
                       : -1;
    if (fd < 0)
        return;
    if (fabosd__shm_creator_lives(fd, FABOSD__PROOF_TOKEN) == 0)
        (void)shm_unlink(path);
    (void)close(fd);
}

/* A dead token is still needed while the segment that it is about has its name. */
static void sweep_token(void *arg, const char *name, const struct stat *status)
{
    char path[FABOSD__SHM_PATH_SIZE];
    char note[FABOSD__SHM_PATH_SIZE];
    (void)arg;
    (void)status;
    const bool ticket = has_prefix(name, FABOSD__SHM_HELPER_PREFIX "ticket-");
    if (!ticket && !has_prefix(name, FABOSD__OWNER_PREFIX) &&
        !has_prefix(name, FABOSD__TURN_PREFIX))
        return;
    (void)snprintf(path, sizeof path, "/%s", name);
    const char *inode = strchr(name + strlen(FABOSD__SHM_HELPER_PREFIX), '-') + 1;
    if (fabosd__token_lives(path, (uid_t)-1, note) == 0 &&
        (ticket || !still_named(note, strtoull(inode, NULL, 16))))
        (void)shm_unlink(path);
}

/* Drafts go first, since their tokens are what shows them dead. */
void fabosd__shm_sweep(void)
{
    (void)fabosd__shm_names(sweep_draft, NULL);
    (void)fabosd__shm_names(sweep_token, NULL);
}
