/* Bindings that the kernel confirms or refuses, on a machine with enough CPUs or users. */
#include "bind/common.h"

#include <unistd.h>

TEST(stride_binds_to_every_second_cpu)
{
    need_cpus("0-7");
    CHECK_OK(fabosd_bind_string("0-7:2", 0, NULL));
    check_kernel_says("0,2,4,6");
    CHECK_EQ(fabosd_current_cpu() % 2, 0);
}

TEST(cpu_above_63_binds)
{
    need_cpus("1,63-65");
    CHECK_OK(fabosd_bind_string("65", 0, NULL));
    check_kernel_says("65");
    CHECK_EQ(fabosd_current_cpu(), 65);
    CHECK_OK(fabosd_bind_string("1,63-64", 0, NULL));
    check_kernel_says("1,63-64");
    CHECK_BOUND(0, "1,63-64");
}

static void bind_parent_as_another_user(void *tid)
{
    const struct fabosd_cpuset one = allowed_cpu(0);
    if (geteuid() != 0 || setuid(65534) != 0)
        test_skip("needs the right to become another user");
    CHECK_EQ(fabosd_bind_thread(*(const pid_t *)tid, &one, 0, NULL), -EPERM);
    CHECK_EQ(fabosd_bind_process(getppid(), &one, 0, NULL), -EPERM);
}

TEST(process_of_another_user_is_eperm)
{
    const struct fabosd_cpuset before = bound_cpus(0);
    pid_t tid = fabosd_current_tid();
    child_finish(child_start(bind_parent_as_another_user, &tid));
    CHECK_SAME_CPUS(bound_cpus(0), before);
}
