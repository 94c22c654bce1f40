/* Listing and removing segments by name. */
#include "core/base/log.h"
#include "core/shm/inspect.h"
#include "core/shm/shm.h"

#include <unistd.h>

struct walk {
    fabosd_shm_visit *visit;
    void *arg;
    uint32_t flags;
    bool clean;
    int count;
    int error; /* the first */
};

int fabosd_shm_remove(const char *name, uint32_t flags)
{
    char path[FABOSD__SHM_PATH_SIZE];
    if ((flags & ~(uint32_t)(FABOSD_SHM_FORCE | FABOSD_SHM_ANY_USER)) != 0)
        return -EINVAL;
    int rc = fabosd__shm_path(path, name);
    if (rc != 0)
        return rc;

    struct fabosd__shm_facts facts;
    const int fd = fabosd__shm_find(&facts, path, flags | FABOSD_SHM_READONLY);
    if (fd < 0)
        return fd;
    const bool unowned =
        facts.info.state == FABOSD_SHM_KEPT || facts.info.state == FABOSD_SHM_STALE;
    rc = unowned || (flags & FABOSD_SHM_FORCE) ? fabosd__shm_remove_name(path, fd) : -EBUSY;
    (void)close(fd);
    return rc;
}

/* Returns 1 if the segment is one to visit, 0 if not. */
static int examine(const struct walk *walk, const char *path, struct fabosd__shm_facts *facts)
{
    const int fd = fabosd__shm_open_existing(path, false);
    if (fd < 0)
        return fd == -EACCES ? !walk->clean : fd;
    int rc = fabosd__shm_inspect(facts, fd);
    if (rc == 0 && !walk->clean) {
        rc = 1;
    } else if (rc == 0 && facts->info.state == FABOSD_SHM_STALE &&
               (facts->info.uid == geteuid() || (walk->flags & FABOSD_SHM_ANY_USER))) {
        rc = fabosd__shm_remove_name(path, fd);
        rc = rc == 0 ? 1 : rc == -EACCES ? 0 : rc;
    }
    (void)close(fd);
    return rc;
}

static void visit_name(void *arg, const char *name, const struct stat *status)
{
    struct walk *walk = arg;
    char path[FABOSD__SHM_PATH_SIZE];
    if (fabosd__shm_path(path, name) != 0)
        return;
    struct fabosd__shm_facts facts = {.info = {.state = FABOSD_SHM_UNREADABLE,
                                               .size = (uint64_t)status->st_size,
                                               .uid = status->st_uid,
                                               .mode = status->st_mode & 0777}};
    const int rc = examine(walk, path, &facts);
    if (rc > 0) {
        walk->count++;
        if (walk->visit != NULL)
            walk->visit(walk->arg, name, &facts.info);
    } else if (rc < 0 && rc != -ENOENT && rc != -ENODEV && walk->error == 0) {
        walk->error = fabosd__log(FABOSD_LOG_WARN, rc, "shared memory %s", path);
    }
}

static int walk_names(struct walk *walk)
{
    const int rc = fabosd__shm_names(visit_name, walk);
    return rc != 0 ? rc : walk->error != 0 ? walk->error : walk->count;
}

int fabosd_shm_list(fabosd_shm_visit *visit, void *arg)
{
    return walk_names(&(struct walk){.visit = visit, .arg = arg});
}

int fabosd_shm_clean(uint32_t flags, fabosd_shm_visit *visit, void *arg)
{
    if ((flags & ~(uint32_t)FABOSD_SHM_ANY_USER) != 0)
        return -EINVAL;
    const int rc =
        walk_names(&(struct walk){.visit = visit, .arg = arg, .flags = flags, .clean = true});
    fabosd__shm_sweep();
    return rc;
}
