/* Attaching, for create-or-attach. */
#ifndef FABOSD_CORE_SHM_ATTACH_H
#define FABOSD_CORE_SHM_ATTACH_H

#include "core/shm/inspect.h"

/* One attempt to attach. Errors that may pass are -ENOENT, -EOWNERDEAD and -ERANGE; `facts` then
 * tells more, and is zeroed if there was nothing to inspect. */
int fabosd__shm_try_attach(struct fabosd_shm **out, struct fabosd__shm_facts *facts,
                           const char *path, const struct fabosd_shm_opts *opts);

#endif
