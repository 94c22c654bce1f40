/* Binding one thread, on whatever CPUs this machine has. */
#include "bind/common.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static struct fabosd_cpuset with_absent_cpu(struct fabosd_cpuset cpus)
{
    const struct fabosd_cpuset absent = absent_cpu();
    fabosd_cpuset_or(&cpus, &cpus, &absent);
    return cpus;
}

TEST(layer_without_binding_answers_enosys)
{
    skip_if_layer_has("binding");
    struct fabosd_cpuset cpus = cpus_of("0");
    struct fabosd_error err;
    CHECK_EQ(fabosd_bind_thread(0, &cpus, 0, NULL), -ENOSYS);
    CHECK_EQ(fabosd_bind_process(0, &cpus, FABOSD_BIND_BEST_EFFORT, NULL), -ENOSYS);
    CHECK_EQ(fabosd_bind_string("0", 0, &err), -ENOSYS);
    CHECK_STR(err.message, "this system cannot bind threads to CPUs");
    CHECK_EQ(fabosd_cpus_bound(&cpus, 0), -ENOSYS);
    CHECK_EQ(fabosd_cpus_allowed(&cpus, 0), -ENOSYS);
    CHECK_EQ(fabosd_cpus_online(&cpus), -ENOSYS);
    CHECK(layer_has("thread-listing") ? fabosd_current_tid() > 0 : fabosd_current_tid() == -ENOSYS);
    CHECK_EQ(fabosd_current_cpu(), -ENOSYS);
    CHECK_EQ(fabosd_current_node(), -ENOSYS);
    CHECK_CPUS(&cpus, "0");
}

TEST(bound_lies_in_allowed_and_allowed_in_online)
{
    const struct fabosd_cpuset allowed = allowed_cpus(1);
    const struct fabosd_cpuset bound = bound_cpus(0);
    struct fabosd_cpuset online;
    CHECK_OK(fabosd_cpus_online(&online));
    CHECK(!fabosd_cpuset_is_empty(&bound));
    CHECK(fabosd_cpuset_is_subset(&bound, &allowed));
    CHECK(fabosd_cpuset_is_subset(&allowed, &online));
}

TEST(thread_runs_on_each_cpu_it_is_bound_to)
{
    const struct fabosd_cpuset allowed = allowed_cpus(1);
    for (int i = 0; i < fabosd_cpuset_count(&allowed); i++) {
        const struct fabosd_cpuset one = allowed_cpu(i);
        struct fabosd_bind_report report;
        memset(&report, 0xff, sizeof report);
        CHECK_OK(fabosd_bind_thread(0, &one, 0, &report));
        CHECK_EQ(fabosd_current_cpu(), fabosd_cpuset_nth(&allowed, i));
        CHECK(fabosd_current_node() >= 0);
        CHECK_SAME_CPUS(bound_cpus(fabosd_current_tid()), one);
        CHECK_SAME_CPUS(report.effective, one);
        CHECK_CPUS(&report.missing, "");
        CHECK_CPUS(&report.allowed, "");
    }
}

TEST(inherited_binding_is_no_limit)
{
    const struct fabosd_cpuset allowed = allowed_cpus(2);
    const struct fabosd_cpuset first = allowed_cpu(0);
    bind_to(0, first);
    CHECK_SAME_CPUS(allowed_cpus(1), allowed);
    CHECK_SAME_CPUS(bound_cpus(0), first);
    bind_to(0, allowed);
    CHECK_SAME_CPUS(bound_cpus(0), allowed);
}

TEST(another_thread_is_bound_alone)
{
    struct sleeper other;
    bind_to(0, allowed_cpu(0));
    const struct fabosd_cpuset second = allowed_cpu(1);
    sleeper_start(&other);
    CHECK(other.tid > 0 && other.tid != fabosd_current_tid());
    bind_to(other.tid, second);
    CHECK_SAME_CPUS(bound_cpus(other.tid), second);
    CHECK_SAME_CPUS(bound_cpus(0), allowed_cpu(0));
    sleeper_stop(&other);
}

TEST(cpu_that_does_not_exist_is_an_error)
{
    const struct fabosd_cpuset requests[] = {absent_cpu(), cpus_of("8191")};
    bind_to(0, allowed_cpu(0));
    for (size_t i = 0; i < COUNT(requests); i++) {
        CHECK_EQ(fabosd_bind_thread(0, &requests[i], 0, NULL), -ENXIO);
        CHECK_EQ(fabosd_bind_thread(0, &requests[i], FABOSD_BIND_BEST_EFFORT, NULL), -ENXIO);
        CHECK_SAME_CPUS(bound_cpus(0), allowed_cpu(0));
    }
}

TEST(strict_failure_keeps_the_binding_and_names_the_missing)
{
    const struct fabosd_cpuset request = with_absent_cpu(allowed_cpus(1));
    struct fabosd_bind_report report;
    bind_to(0, allowed_cpu(0));
    CHECK_EQ(fabosd_bind_thread(0, &request, 0, &report), -ENXIO);
    CHECK_SAME_CPUS(bound_cpus(0), allowed_cpu(0));
    CHECK_CPUS(&report.effective, "");
    CHECK_SAME_CPUS(report.missing, absent_cpu());
    CHECK_SAME_CPUS(report.allowed, allowed_cpus(1));
}

TEST(best_effort_narrows_and_reports)
{
    const struct fabosd_cpuset request = with_absent_cpu(allowed_cpu(0));
    struct fabosd_bind_report report;
    CHECK_OK(fabosd_bind_thread(0, &request, FABOSD_BIND_BEST_EFFORT, &report));
    CHECK_SAME_CPUS(bound_cpus(0), allowed_cpu(0));
    CHECK_SAME_CPUS(report.effective, allowed_cpu(0));
    CHECK_SAME_CPUS(report.missing, absent_cpu());
    CHECK_SAME_CPUS(report.allowed, allowed_cpus(1));
}

TEST(empty_set_and_unknown_flag_are_refused)
{
    const struct fabosd_cpuset one = allowed_cpu(0);
    const struct fabosd_cpuset before = bound_cpus(0);
    const struct fabosd_cpuset empty = {0};
    struct fabosd_bind_report report = {.missing = cpus_of("77")};
    CHECK_EQ(fabosd_bind_thread(0, &empty, 0, &report), -EINVAL);
    CHECK_EQ(fabosd_bind_thread(0, &empty, FABOSD_BIND_BEST_EFFORT, &report), -EINVAL);
    CHECK_EQ(fabosd_bind_thread(0, &one, 2, &report), -EINVAL);
    CHECK_EQ(fabosd_bind_process(0, &empty, 0, &report), -EINVAL);
    CHECK_EQ(fabosd_bind_process(0, &one, 2, &report), -EINVAL);
    CHECK_CPUS(&report.missing, "77");
    CHECK_SAME_CPUS(bound_cpus(0), before);
}

TEST(target_that_does_not_exist_is_esrch)
{
    static const pid_t targets[] = {-1, INT_MIN, INT_MAX};
    struct fabosd_cpuset cpus = allowed_cpu(0);
    for (size_t i = 0; i < COUNT(targets); i++) {
        CHECK_EQ(fabosd_bind_thread(targets[i], &cpus, 0, NULL), -ESRCH);
        CHECK_EQ(fabosd_bind_process(targets[i], &cpus, 0, NULL), -ESRCH);
        CHECK_EQ(fabosd_cpus_bound(&cpus, targets[i]), -ESRCH);
        CHECK_EQ(fabosd_cpus_allowed(&cpus, targets[i]), -ESRCH);
    }
    CHECK_SAME_CPUS(cpus, allowed_cpu(0));
}

TEST(string_binds_the_calling_thread)
{
    const struct fabosd_cpuset one = allowed_cpu(0);
    struct fabosd_error err = {.message = "stale"};
    CHECK_OK(fabosd_bind_string(cpus_text(&one), 0, &err));
    CHECK_STR(err.message, "");
    CHECK_SAME_CPUS(bound_cpus(0), one);
    CHECK_OK(fabosd_bind_string(cpus_text(&one), 0, NULL));
}

TEST(string_names_the_cpus_that_it_cannot_have)
{
    const struct fabosd_cpuset allowed = allowed_cpus(1);
    struct fabosd_error err;
    char text[32];
    (void)snprintf(text, sizeof text, "%d,8190-8191", fabosd_cpuset_last(&allowed));
    CHECK_EQ(fabosd_bind_string(text, 0, &err), -ENXIO);
    CHECK(strstr(err.message, "cannot bind to CPUs 8190-8191: this thread may use ") != NULL);
    CHECK_OK(fabosd_bind_string(text, FABOSD_BIND_BEST_EFFORT, &err));
    CHECK(strstr(err.message, "dropped CPUs 8190-8191: ") != NULL);
    CHECK_EQ(fabosd_current_cpu(), fabosd_cpuset_last(&allowed));
}

TEST(string_tells_an_empty_set_from_an_unknown_flag)
{
    struct fabosd_error err;
    CHECK_EQ(fabosd_bind_string(" ,", 0, &err), -EINVAL);
    CHECK_STR(err.message, "the CPU set is empty");
    CHECK_EQ(fabosd_bind_string("0", 2, &err), -EINVAL);
    CHECK_STR(err.message, "a flag is unknown");
}

TEST(malformed_string_leaves_the_binding)
{
    static const char *const texts[] = {"0-1:0", "abc", "1-0", "", " ,", NULL};
    const struct fabosd_cpuset allowed = allowed_cpus(1);
    bind_to(0, allowed);
    for (size_t i = 0; i < COUNT(texts); i++) {
        struct fabosd_error err = {0};
        CHECK_EQ(fabosd_bind_string(texts[i], FABOSD_BIND_BEST_EFFORT, &err), -EINVAL);
        CHECK(err.message[0] != '\0');
    }
    CHECK_EQ(fabosd_bind_string("0,8192", FABOSD_BIND_BEST_EFFORT, NULL), -ERANGE);
    CHECK_SAME_CPUS(bound_cpus(0), allowed);
}
