#include "support/machine.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void skip_unless_disposable(void)
{
    const char *setting = getenv("FABOSD_TEST_DISPOSABLE");
    if (setting == NULL || strcmp(setting, "1") != 0)
        test_skip("needs a machine that it may change (FABOSD_TEST_DISPOSABLE=1)");
}

int write_setting(const char *dir, const char *name, const char *text)
{
    char path[256];
    (void)snprintf(path, sizeof path, "%s/%s", dir, name);
    const int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    const int rc = write(fd, text, strlen(text)) < 0 ? -errno : 0;
    CHECK_OK(close(fd));
    return rc;
}

void run_and_restore(void (*body)(void *arg), void (*restore)(void))
{
    const pid_t child = child_start(body, NULL);
    siginfo_t info;
    CHECK_OK(waitid(P_PID, (id_t)child, &info, WEXITED | WNOWAIT));
    restore();
    child_finish(child);
}

static struct {
    const char *name, *value;
    void (*body)(void *arg);
} cgroup;

static void enter_cgroup(void *arg)
{
    const int rc = write_setting(TEST_CGROUP, cgroup.name, cgroup.value);
    if (rc == -ENOENT)
        test_skip("the cgroup controller is not delegated");
    CHECK_OK(rc);
    CHECK_OK(write_setting(TEST_CGROUP, "cgroup.procs", "0"));
    cgroup.body(arg);
}

static void remove_cgroup(void)
{
    CHECK_OK(rmdir(TEST_CGROUP));
}

void run_in_cgroup(const char *name, const char *value, void (*body)(void *arg))
{
    skip_unless_disposable();
    if (mkdir(TEST_CGROUP, 0755) != 0)
        test_skip("cannot make a cgroup");
    cgroup.name = name;
    cgroup.value = value;
    cgroup.body = body;
    run_and_restore(enter_cgroup, remove_cgroup);
}

void enter_mount_namespace(void)
{
    if (unshare(CLONE_NEWNS) != 0 || mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
        test_skip("needs the right to make a mount namespace");
}

void hide_directory(const char *dir)
{
    if (access(dir, F_OK) == 0 && mount("none", dir, "tmpfs", 0, NULL) != 0)
        test_skip("needs the right to mount a tmpfs");
}

/* In numbers, since musl comes without the kernel's headers. */
void refuse_call(unsigned number, unsigned error)
{
    const struct {
        uint16_t code;
        uint8_t if_true, if_false;
        uint32_t operand;
    } filter[] = {
        {0x20, 0, 0, 0},               /* load the call's number */
        {0x15, 0, 1, number},          /* compare */
        {0x06, 0, 0, 0x50000 | error}, /* fail */
        {0x06, 0, 0, 0x7fff0000},      /* allow */
    };
    const struct {
        unsigned short length;
        const void *filter;
    } program = {COUNT(filter), filter};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) != 0 || prctl(PR_SET_SECCOMP, 2L, &program) != 0)
        test_skip("no seccomp filters");
}
