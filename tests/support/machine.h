/* Looking at a Linux machine, and changing one that is disposable. */
#ifndef TEST_MACHINE_H
#define TEST_MACHINE_H

#include "support/test.h"

#define TEST_CGROUP "/sys/fs/cgroup/fabosd-test"

/* Skips unless FABOSD_TEST_DISPOSABLE=1 permits the test to change the machine. */
void skip_unless_disposable(void);

/* Writes a text to an existing file. Returns 0 or -errno. */
int write_setting(const char *dir, const char *name, const char *text);

/* Runs `body` in a child and then `restore`, also if the child fails or skips. */
void run_and_restore(void (*body)(void *arg), void (*restore)(void));

/* Runs `body` in a child, in the new cgroup TEST_CGROUP with this setting. Skips if it cannot. */
void run_in_cgroup(const char *name, const char *value, void (*body)(void *arg));

/* Gives the caller, which must have one thread, mounts of its own. Skips if it cannot. */
void enter_mount_namespace(void);

/* Hides a directory behind an empty one, after enter_mount_namespace(). */
void hide_directory(const char *dir);

/* Makes the kernel answer a system call of this process with `error` from now on, as a container's
 * seccomp profile does. Skips if it cannot. */
void refuse_call(unsigned number, unsigned error);

#endif
