/* Binding on real Linux machines that have more CPUs, or that may be changed. */
#include "bind/common.h"

#include "support/machine.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define CPU_3 "/sys/devices/system/cpu/cpu3"

TEST(current_node_is_that_of_the_cpu)
{
    const struct fabosd_cpuset allowed = allowed_cpus(1);
    if (access("/sys/devices/system/node", F_OK) != 0)
        test_skip("the kernel shows no NUMA nodes");
    for (int i = 0; i < fabosd_cpuset_count(&allowed); i++) {
        char name[32];
        struct fabosd_cpuset local;
        bind_to(0, allowed_cpu(i));
        (void)snprintf(name, sizeof name, "node%d/cpulist", fabosd_current_node());
        CHECK_OK(fabosd_file_read_cpuset(&local, "/sys/devices/system/node", name));
        CHECK(fabosd_cpuset_has(&local, fabosd_cpuset_nth(&allowed, i)));
    }
}

static void bind_around_offline_cpu(void *arg)
{
    struct fabosd_cpuset online;
    struct fabosd_error err;
    (void)arg;
    CHECK_OK(fabosd_bind_string("0", 0, NULL));
    CHECK_OK(write_setting(CPU_3, "online", "0"));
    CHECK_OK(fabosd_cpus_online(&online));
    CHECK(!fabosd_cpuset_has(&online, 3) && fabosd_cpuset_has(&online, 4));
    CHECK_EQ(fabosd_bind_string("2-4", 0, &err), -ENXIO);
    CHECK(strstr(err.message, "cannot bind to CPU 3: this thread may use 0-2,4") != NULL);
    check_kernel_says("0");
    CHECK_OK(fabosd_bind_string("2-4", FABOSD_BIND_BEST_EFFORT, NULL));
    check_kernel_says("2,4");
}

static void bring_cpu_back(void)
{
    CHECK_OK(write_setting(CPU_3, "online", "1"));
}

TEST(offline_cpu_is_missing)
{
    skip_unless_disposable();
    need_cpus("0-4");
    run_and_restore(bind_around_offline_cpu, bring_cpu_back);
}

static void bind_inside_cpuset(void *arg)
{
    struct fabosd_error err;
    (void)arg;
    CHECK_SAME_CPUS(allowed_cpus(1), cpus_of("2,4"));
    CHECK_EQ(fabosd_bind_string("0", 0, &err), -ENXIO);
    CHECK_STR(err.message, "cannot bind to CPU 0: this thread may use 2,4");
    CHECK_EQ(fabosd_bind_string("2-4", 0, NULL), -ENXIO);

    /* Finding the limit must not have pinned the thread to it. */
    CHECK_OK(write_setting(TEST_CGROUP, "cpuset.cpus", "2,4-5"));
    check_kernel_says("2,4-5");
    CHECK_OK(fabosd_bind_string("0-3", FABOSD_BIND_BEST_EFFORT, NULL));
    check_kernel_says("2");
    CHECK_OK(fabosd_bind_string("4", 0, NULL));
    check_kernel_says("4");
}

TEST(cgroup_cpuset_is_the_limit)
{
    need_cpus("0-5");
    run_in_cgroup("cpuset.cpus", "2,4", bind_inside_cpuset);
}

static void expect_no_usable_proc(void *arg)
{
    const struct fabosd_cpuset one = allowed_cpu(0);
    (void)arg;
    CHECK_EQ(fabosd_bind_process(0, &one, 0, NULL), -ENOTSUP);
    bind_to(0, one);
}

static void hide_proc(void *arg)
{
    enter_mount_namespace();
    hide_directory("/proc");
    expect_no_usable_proc(arg);
}

TEST(process_needs_proc_but_a_thread_does_not)
{
    child_finish(child_start(hide_proc, NULL));
}

static void enter_pid_namespace(void *arg)
{
    if (unshare(CLONE_NEWPID) != 0)
        test_skip("needs the right to make a PID namespace");
    child_finish(child_start(expect_no_usable_proc, arg));
}

TEST(proc_of_another_pid_namespace_is_not_trusted)
{
    child_finish(child_start(enter_pid_namespace, NULL));
}
