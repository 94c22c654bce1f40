/* What the files of shared memory have in common. */
#ifndef FABOSD_CORE_SHM_H
#define FABOSD_CORE_SHM_H

#include "core/shm/trailer.h"

#include <stdatomic.h>

struct fabosd_shm {
    void *addr;
    size_t size;   /* the user's */
    size_t mapped; /* whole pages, short of the trailer */
    /* An attacher uses only `object.fd`. */
    struct fabosd__shm_object object;
    bool created;
    off_t trailer_at;
    atomic_uchar marks;
    atomic_bool named; /* `path` was given to this segment, and has not been removed here */
    char path[FABOSD__SHM_PATH_SIZE];
};

/* What can be told of a segment from its descriptor. */
struct fabosd__shm_facts {
    struct fabosd_shm_info info;
    uint64_t length; /* of the whole object */
    int fault;       /* why it is FABOSD_SHM_UNREADABLE */
    int owner;       /* as fabosd__shm_maker_lives() returns it */
    bool building;   /* unfinished, and not by the choice of its creator */
};

/* Checks a name and writes it as "/name". */
int fabosd__shm_path(char path[FABOSD__SHM_PATH_SIZE], const char *name);

/* Checks options, and replaces NULL by the defaults. */
int fabosd__shm_options(const struct fabosd_shm_opts **opts);

int fabosd__shm_inspect(struct fabosd__shm_facts *out, int fd);

/* Opens and inspects `path`; returns the descriptor. Heeds FABOSD_SHM_ANY_USER and READONLY. */
int fabosd__shm_find(struct fabosd__shm_facts *facts, const char *path, uint32_t flags);

/* -EACCES for another user's segment, unless `flags` allow it. */
int fabosd__shm_check_user(const struct fabosd__shm_facts *facts, const char *path, uint32_t flags);

/* Maps `shm->mapped` bytes, at a multiple of `alignment` unless that is 0. */
int fabosd__shm_map(struct fabosd_shm *shm, size_t alignment, const struct fabosd_shm_opts *opts);

/* One attempt to attach. Errors that may pass are -ENOENT, -EOWNERDEAD and -ERANGE; `facts` then
 * tells more, and is zeroed if there was nothing to inspect. */
int fabosd__shm_try_attach(struct fabosd_shm **out, struct fabosd__shm_facts *facts,
                           const char *path, const struct fabosd_shm_opts *opts);

#endif
