/* Whether a thread may be inside clone(2), which copies the binding long before the new thread
 * shows in /proc. */
#include "core/bind/sys.h"
#include "linux/threads.h"

int64_t fabosd__thread_busy_ns(pid_t pid, pid_t tid)
{
    struct fabosd_thread_info thread = {0};
    const int state = tid != fabosd__gettid() ? fabosd__read_thread_stat(&thread, pid, tid) : 0;
    return state == 'R' || state == 'D' ? thread.cpu_time_ns : -1;
}
