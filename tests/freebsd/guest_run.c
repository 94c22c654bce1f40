/* `guest-run USER_ID PROGRAM [ARGUMENT...]` runs one test in the FreeBSD guest of scripts/matrix,
 * as that user. The test starts on a machine without shared memory objects, has a time limit, and
 * leaves no process behind. */
#include "freebsd/shm_objects.h"

#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/procctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TIME_LIMIT_SECONDS = 240
};

static void remove_object(const char *path)
{
    if (shm_unlink(path) != 0)
        err(EXIT_FAILURE, "%s", path);
}

static void kill_descendants(int signal_number)
{
    (void)signal_number;
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): it is a plain system call */
    (void)procctl(P_PID, 0, PROC_REAP_KILL, &(struct procctl_reaper_kill){.rk_sig = SIGKILL});
}

static _Noreturn void become(uid_t id, char **command)
{
    const gid_t group = id;
    if (setgroups(1, &group) == 0 && setgid(group) == 0 && setuid(id) == 0)
        execvp(command[0], command);
    err(EXIT_FAILURE, "%s", command[0]);
}

int main(int argc, char **argv)
{
    if (argc < 3 || getenv("FABOSD_TEST_DISPOSABLE") == NULL)
        errx(2, "usage, in a disposable machine: guest-run USER_ID PROGRAM [ARGUMENT...]");
    if (each_shm_object("/", remove_object) < 0 || procctl(P_PID, 0, PROC_REAP_ACQUIRE, NULL) != 0)
        err(EXIT_FAILURE, "preparing the machine");
    const pid_t test = fork();
    if (test == 0)
        become((uid_t)strtoul(argv[1], NULL, 10), argv + 2);

    int status = 0;
    (void)signal(SIGALRM, kill_descendants);
    (void)alarm(TIME_LIMIT_SECONDS);
    if (test < 0 || waitpid(test, &status, 0) != test)
        err(EXIT_FAILURE, "running the test");
    kill_descendants(0);
    while (wait(NULL) > 0)
        continue;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
