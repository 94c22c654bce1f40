/* Whether a thread may be inside clone(2), which copies the binding long before the new thread
 * shows in /proc. */
#include "core/sys.h"
#include "core/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    STATE_FIELD = 3,
    UTIME_FIELD = 14 /* followed by stime */
};

int64_t fabosd__thread_busy_ns(pid_t pid, pid_t tid)
{
    char path[64];
    char text[2048];
    (void)snprintf(path, sizeof path, "/proc/%d/task/%d/stat", pid != 0 ? pid : getpid(), tid);
    if (tid == fabosd_current_tid() || fabosd_file_read(NULL, path, text, sizeof text) < 0)
        return -1;

    /* The name before the state may hold any character. */
    char *at = strrchr(text, ')');
    if (at == NULL || (strncmp(at, ") R ", 4) != 0 && strncmp(at, ") D ", 4) != 0))
        return -1;
    at += 4;
    for (int field = STATE_FIELD + 1; field < UTIME_FIELD; field++)
        (void)strtoull(at, &at, 10);
    const int64_t user_ticks = strtoll(at, &at, 10);
    const int64_t system_ticks = strtoll(at, NULL, 10);
    return (user_ticks + system_ticks) * (FABOSD__NS_PER_SECOND / sysconf(_SC_CLK_TCK));
}
