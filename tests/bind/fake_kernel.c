/* Machines and moments that only a model of the kernel can show. */
#include "bind/common.h"
#include "support/fake_cpus.h"

#include <string.h>

static struct fabosd_bind_report report;

static int bind_list(const char *list, uint32_t flags)
{
    const struct fabosd_cpuset cpus = cpus_of(list);
    return fabosd_bind_thread(0, &cpus, flags, &report);
}

static int bind_process_list(const char *list, uint32_t flags)
{
    const struct fabosd_cpuset cpus = cpus_of(list);
    return fabosd_bind_process(0, &cpus, flags, &report);
}

TEST(mask_wider_than_1024_bits_is_read_and_bound)
{
    fake_cpus_start("0-4095", "1024,4095");
    CHECK_BOUND(0, "1024,4095");
    CHECK_OK(bind_list("4095", 0));
    CHECK_BOUND(0, "4095");
    CHECK_OK(bind_list("31-32,63-64,1023-1024", 0));
    CHECK_BOUND(0, "31-32,63-64,1023-1024");
    CHECK_EQ(bind_list("4095-4096", 0), -ENXIO);
    CHECK_CPUS(&report.allowed, "0-4095");
    fake_cpus_start("0-8191", NULL);
    CHECK_OK(bind_list("8191", 0));
    CHECK_BOUND(0, "8191");
}

TEST(sparse_cpus_go_by_number)
{
    fake_cpus_start("0-152:8", NULL);
    const struct fabosd_cpuset all = bound_cpus(0);
    CHECK_EQ(fabosd_cpuset_count(&all), 20);
    CHECK_EQ(fabosd_cpuset_last(&all), 152);
    CHECK_EQ(fabosd_cpuset_nth(&all, 1), 8);
    CHECK_EQ(bind_list("1", 0), -ENXIO);
    CHECK_OK(bind_list("152", 0));
    CHECK_BOUND(0, "152");
}

TEST(cpu_outside_the_cpuset_fails_and_names_the_allowed)
{
    struct fabosd_error err;
    fake_cpus_start("2,4", NULL);
    CHECK_BOUND(0, "2,4");
    CHECK_EQ(fabosd_bind_string("0", 0, &err), -ENXIO);
    CHECK_STR(err.message, "cannot bind to CPU 0: this thread may use 2,4");
    CHECK_BOUND(0, "2,4");
}

TEST(gap_in_a_range_fails_or_is_dropped)
{
    struct fabosd_error err;
    fake_cpus_start("0-1,3-7", "7");
    CHECK_EQ(bind_list("0-4", 0), -ENXIO);
    CHECK_CPUS(&report.missing, "2");
    CHECK_BOUND(0, "7");
    CHECK_OK(fabosd_bind_string("0-4", FABOSD_BIND_BEST_EFFORT, &err));
    CHECK_STR(err.message, "dropped CPU 2: this thread may use 0-1,3-7");
    CHECK_BOUND(0, "0-1,3-4");
}

TEST(cpu_outside_the_inherited_mask_can_be_had)
{
    fake_cpus_start("0-1", "0");
    CHECK_SAME_CPUS(allowed_cpus(1), cpus_of("0-1"));
    CHECK_BOUND(0, "0");
    CHECK_OK(bind_list("1", 0));
    CHECK_BOUND(0, "1");
}

TEST(long_lists_in_a_message_are_summed_up)
{
    struct fabosd_error err;
    fake_cpus_start("0-4095:2", NULL);
    CHECK_EQ(fabosd_bind_string("0-4095", 0, &err), -ENXIO);
    CHECK_STR(err.message, "cannot bind to CPUs 1,...,4095 (2048 in all): "
                           "this thread may use 0,...,4094 (2048 in all)");
}

static const char *shrunken_cpuset;

static int shrink_at_request_for_2_and_3(pid_t tid, const struct fabosd_cpuset *request)
{
    if (strcmp(cpus_text(request), "2-3") == 0)
        fake_cpus_confine(tid, shrunken_cpuset);
    return 0;
}

static int bind_while_cpuset_shrinks(const char *cpuset, uint32_t flags)
{
    fake_cpus_start("0-7", "0-3");
    shrunken_cpuset = cpuset;
    fake_cpus_set_hook(shrink_at_request_for_2_and_3);
    return bind_list("2-3", flags);
}

TEST(silent_narrowing_is_caught_by_reading_back)
{
    CHECK_EQ(bind_while_cpuset_shrinks("0-2,7", 0), -ENXIO);
    CHECK_CPUS(&report.missing, "3");
    CHECK_CPUS(&report.allowed, "0-2,7");
    CHECK_BOUND(0, "0-2");

    CHECK_OK(bind_while_cpuset_shrinks("0-2,7", FABOSD_BIND_BEST_EFFORT));
    CHECK_CPUS(&report.effective, "2");
    CHECK_CPUS(&report.missing, "3");

    CHECK_EQ(bind_while_cpuset_shrinks("0-1", FABOSD_BIND_BEST_EFFORT), -ENXIO);
    CHECK_CPUS(&report.missing, "2-3");
    CHECK_BOUND(0, "0-1");
}

static int move_before_restoring(pid_t tid, const struct fabosd_cpuset *request)
{
    if (fabosd_cpuset_count(request) == 1)
        fake_cpus_confine(tid, "2-3");
    return 0;
}

TEST(old_binding_that_leaves_the_cpuset_is_no_error)
{
    fake_cpus_start("0-3", "0");
    fake_cpus_set_hook(move_before_restoring);
    CHECK_OK(bind_list("2-3", 0));
    CHECK_BOUND(0, "2-3");
}

static pid_t protected_tid;

static int protect(pid_t tid, const struct fabosd_cpuset *request)
{
    (void)request;
    return tid == protected_tid ? EPERM : 0;
}

TEST(refusal_by_the_kernel_keeps_its_cause)
{
    struct fabosd_error err;
    fake_cpus_start("0-3", "0-1");
    fake_cpus_set_hook(protect);
    CHECK_EQ(bind_list("1", 0), -EPERM);
    CHECK_EQ(fabosd_bind_string("3", FABOSD_BIND_BEST_EFFORT, &err), -EPERM);
    CHECK_STR(err.message, "this process is not permitted to bind threads");
    CHECK_BOUND(0, "0-1");
}

TEST(process_rolls_back_whichever_thread_refuses)
{
    static const char *const before[] = {"0", "1-2", "3", "0-3"};
    struct sleeper sleepers[COUNT(before)];
    fake_cpus_start("0-7", "7");
    for (size_t i = 0; i < COUNT(sleepers); i++) {
        sleeper_start(&sleepers[i]);
        bind_to(sleepers[i].tid, cpus_of(before[i]));
    }
    fake_cpus_set_hook(protect);
    for (size_t refusing = 0; refusing < COUNT(sleepers); refusing++) {
        protected_tid = sleepers[refusing].tid;
        CHECK_EQ(bind_process_list("4-5", 0), -EPERM);
        CHECK_BOUND(0, "7");
        for (size_t i = 0; i < COUNT(sleepers); i++)
            CHECK_BOUND(sleepers[i].tid, before[i]);
    }
    for (size_t i = 0; i < COUNT(sleepers); i++)
        sleeper_stop(&sleepers[i]);
}

TEST(thread_in_a_narrower_cpuset_fails_or_narrows_alone)
{
    struct sleeper confined;
    fake_cpus_start("0-7", "0");
    sleeper_start(&confined);
    fake_cpus_confine(confined.tid, "0-4");
    CHECK_EQ(bind_process_list("4-5", 0), -ENXIO);
    CHECK_CPUS(&report.missing, "5");
    CHECK_CPUS(&report.allowed, "0-4");
    CHECK_BOUND(0, "0");
    CHECK_OK(bind_process_list("4-5", FABOSD_BIND_BEST_EFFORT));
    CHECK_CPUS(&report.missing, "5");
    CHECK_BOUND(0, "4-5");
    CHECK_BOUND(confined.tid, "4");
    sleeper_stop(&confined);
}
