/* The keeper shares the caller's memory and has no descriptors, so it copies nothing. It raises no
 * SIGCHLD, and the host's own calls of wait(2) do not see it. */
#include "freebsd/cpuset_keeper.h"

#include "core/base/util.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined(RFTSIGZMB) && (defined(__amd64__) || defined(__i386__))

#include <sys/param.h>

#include <pthread.h>
#include <sys/cpuset.h>
#include <sys/procctl.h>
#include <sys/syscall.h>

enum {
    DEFAULT_CPUSET = 1 /* This one and the root set before it are never freed. */
};

static struct {
    _Alignas(16) char stack[8192];
    sigset_t all_signals;
    pid_t parent;
} shared;

/* This runs on the thread-local data of the caller, so it must keep out of libthr and of the
 * dynamic linker. It calls only syscall(), which the caller has already resolved. */
static int stay_behind(void *arg)
{
    int signal_number = SIGKILL;
    (void)arg;
    if (syscall(SYS_procctl, P_PID, (id_t)0, PROC_PDEATHSIG_CTL, &signal_number) == 0 &&
        syscall(SYS_getppid) == shared.parent)
        (void)syscall(SYS_sigsuspend, &shared.all_signals);
    return 0;
}

pid_t fabosd__keeper_start(void)
{
    cpusetid_t id = 0;
    if (cpuset_getid(CPU_LEVEL_CPUSET, CPU_WHICH_TID, -1, &id) != 0)
        return fabosd__errno();
    if (id <= DEFAULT_CPUSET)
        return 0;

    sigset_t mask;
    shared.parent = syscall(SYS_getpid);
    (void)sigfillset(&shared.all_signals);
    (void)pthread_sigmask(SIG_SETMASK, &shared.all_signals, &mask);
    const pid_t keeper =
        fabosd__check(rfork_thread(RFPROC | RFMEM | RFCFDG | RFTSIGZMB | RFTSIGFLAGS(0),
                                   shared.stack + sizeof shared.stack, stay_behind, NULL));
    (void)pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return keeper;
}

void fabosd__keeper_stop(pid_t keeper)
{
    if (keeper == 0)
        return;
    (void)kill(keeper, SIGKILL);
    while (waitpid(keeper, NULL, (int)WLINUXCLONE) < 0 && errno == EINTR)
        continue;
}

#else /* Only on x86 does hwloc leave the cpuset. */

pid_t fabosd__keeper_start(void)
{
    return 0;
}

void fabosd__keeper_stop(pid_t keeper)
{
    (void)keeper;
}

#endif
