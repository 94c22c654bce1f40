/* What the files of src/linux share. */
#ifndef FABOSD_LINUX_H
#define FABOSD_LINUX_H

#include "core/base/util.h"

#include <sys/syscall.h>
#include <unistd.h>

#define FABOSD__SHM_DIR "/dev/shm"
#define FABOSD__THP_DIR "/sys/kernel/mm/transparent_hugepage"

/* glibc has gettid() only from 2.30 on. */
static inline pid_t fabosd__gettid(void)
{
    return (pid_t)syscall(SYS_gettid);
}

/* Calls `visit` for each entry of a directory until it returns an error. */
typedef int fabosd__entry_visit(void *arg, int dir_fd, const char *name);
int fabosd__each_entry(const char *dir, fabosd__entry_visit *visit, void *arg);

/* The size of a transparent huge page, enabled or not; 0 in a kernel without them. */
size_t fabosd__pmd_size(void);

#endif
