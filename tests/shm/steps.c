#include "shm/steps.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    int left;
    fault_hook *action, *others;
} steps;

static int count_down(const char *call, const char *path)
{
    const int error = steps.others != NULL ? steps.others(call, path) : 0;
    if (error != 0)
        return error;
    return steps.left-- == 0 ? steps.action(call, path) : 0;
}

void at_step(int step, fault_hook *action, fault_hook *others)
{
    steps.left = step;
    steps.action = action;
    steps.others = others;
    fault_set_hook(count_down);
}

bool step_reached(void)
{
    fault_stop();
    return steps.left < 0;
}

static int die(const char *call, const char *path)
{
    (void)call;
    (void)path;
    return kill(getpid(), SIGKILL);
}

struct doom {
    int step;
    void (*body)(void);
    fault_hook *others;
};

static void meet_doom(void *arg)
{
    const struct doom *doom = arg;
    at_step(doom->step, die, doom->others);
    doom->body();
}

bool killed_at_step(int step, void (*body)(void), fault_hook *others)
{
    int status = 0;
    const pid_t child = child_start(meet_doom, &(struct doom){step, body, others});
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK(status == 0 ? step > 0 : WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    return status != 0;
}

void live_a_whole_life(void)
{
    struct fabosd_shm *shm = create(NULL);
    fill(shm);
    fabosd_shm_close(shm);
}

int fail_with_eio(const char *call, const char *path)
{
    (void)path;
    return strcmp(call, "munmap") == 0 || strstr(call, "unlink") != NULL ? 0 : EIO;
}

/* Deadlines are set by this clock and then held against the true one, which shares its object file
 * with the code that waits and so is not wrapped there. */
static int64_t lag;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker's names */
int64_t __real_fabosd_clock_ns(void);
int64_t __wrap_fabosd_clock_ns(void);
int64_t __wrap_fabosd_clock_ns(void)
{
    return __real_fabosd_clock_ns() - lag;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

void shorten_wait(int64_t ns)
{
    lag = ns - SHORT_WAIT;
}
