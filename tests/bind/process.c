/* Binding every thread of a process. */
#include "bind/common.h"

#include <sys/socket.h>
#include <unistd.h>

static struct sleeper sleepers[20];

/* Gives the threads different bindings, where there are CPUs for that. */
static struct fabosd_cpuset first_binding(size_t index)
{
    return index % 2 == 0 ? allowed_cpus(1) : allowed_cpu(0);
}

static void start_sleepers(void)
{
    bind_to(0, allowed_cpus(1));
    for (size_t i = 0; i < COUNT(sleepers); i++) {
        sleeper_start(&sleepers[i]);
        bind_to(sleepers[i].tid, first_binding(i));
    }
}

static void stop_sleepers(const struct fabosd_cpuset *expected /* NULL: as they began */)
{
    CHECK_SAME_CPUS(bound_cpus(0), expected != NULL ? *expected : allowed_cpus(1));
    for (size_t i = 0; i < COUNT(sleepers); i++) {
        CHECK_SAME_CPUS(bound_cpus(sleepers[i].tid), expected ? *expected : first_binding(i));
        sleeper_stop(&sleepers[i]);
    }
}

TEST(process_binds_every_thread)
{
    const struct fabosd_cpuset second = allowed_cpu(1);
    struct fabosd_bind_report report;
    start_sleepers();
    CHECK_OK(fabosd_bind_process(0, &second, 0, &report));
    CHECK_SAME_CPUS(report.effective, second);
    CHECK_CPUS(&report.missing, "");
    stop_sleepers(&second);
}

TEST(process_refusal_changes_no_thread)
{
    struct fabosd_cpuset request = allowed_cpu(0);
    struct fabosd_bind_report report;
    CHECK_OK(fabosd_cpuset_add(&request, 8191));
    start_sleepers();
    CHECK_EQ(fabosd_bind_process(getpid(), &request, 0, &report), -ENXIO);
    CHECK_CPUS(&report.effective, "");
    CHECK_CPUS(&report.missing, "8191");
    CHECK_SAME_CPUS(report.allowed, allowed_cpus(1));
    stop_sleepers(NULL);
}

TEST(process_best_effort_narrows_every_thread)
{
    const struct fabosd_cpuset first = allowed_cpu(0);
    struct fabosd_cpuset request = first;
    struct fabosd_bind_report report;
    CHECK_OK(fabosd_cpuset_add(&request, 8191));
    start_sleepers();
    CHECK_OK(fabosd_bind_process(0, &request, FABOSD_BIND_BEST_EFFORT, &report));
    CHECK_SAME_CPUS(report.effective, first);
    CHECK_CPUS(&report.missing, "8191");
    stop_sleepers(&first);
}

static void report_tid_and_sleep(void *arg)
{
    const int *channel = arg;
    pid_t tid = fabosd_current_tid();
    CHECK_OK(close(channel[0]));
    CHECK_EQ(write(channel[1], &tid, sizeof tid), sizeof tid);
    CHECK_EQ(read(channel[1], &tid, sizeof tid), 0);
}

TEST(another_process_is_bound_alone)
{
    const struct fabosd_cpuset second = allowed_cpu(1);
    int channel[2];
    pid_t tid = 0;
    bind_to(0, allowed_cpu(0));
    CHECK_OK(socketpair(AF_UNIX, SOCK_STREAM, 0, channel));
    const pid_t child = child_start(report_tid_and_sleep, channel);
    CHECK_EQ(read(channel[0], &tid, sizeof tid), sizeof tid);
    CHECK_OK(fabosd_bind_process(child, &second, 0, NULL));
    CHECK_SAME_CPUS(bound_cpus(tid), second);
    CHECK_SAME_CPUS(bound_cpus(0), allowed_cpu(0));
    CHECK_OK(close(channel[0]));
    child_finish(child);
    CHECK_EQ(fabosd_bind_process(child, &second, 0, NULL), -ESRCH);
}
