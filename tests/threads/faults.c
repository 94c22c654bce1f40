/* Thread groups and listings when a call fails. */
#include "support/faults.h"
#include "threads/common.h"

TEST(a_failed_creation_of_any_thread_fails_the_whole_group)
{
    for (int k = 0; k < GROUP_SIZE; k++) {
        fault_fail("pthread_create", k, 1, EAGAIN);
        const struct fabosd_error err = start_doomed(NULL, k, -EAGAIN);
        CHECK_EQ(fault_stop(), k + 1);
        CHECK(strstr(err.message, "cannot create") != NULL);
    }
}

TEST(a_group_without_memory_starts_nothing)
{
    static const char *const calls[] = {"malloc", "calloc"};
    for (size_t i = 0; i < COUNT(calls); i++) {
        struct fabosd_threads *group = NULL;
        fault_fail(calls[i], 0, 1, ENOMEM);
        CHECK_EQ(fabosd_threads_start(&group, 2, count_run, NULL, NULL, NULL), -ENOMEM);
        CHECK(group == NULL);
    }
}

TEST(a_listing_without_memory_says_so)
{
    struct fabosd_thread_info *threads = NULL;
    skip_unless_layer_has("thread-listing");
    fault_fail("calloc", 0, -1, ENOMEM);
    CHECK_EQ(fabosd_thread_list(&threads, 0), -ENOMEM);
    fault_stop();
    CHECK(threads == NULL);
}

TEST(only_the_end_of_a_thread_drops_it_from_a_listing)
{
    static const struct {
        const char *call;
        int error, result; /* 0: one thread fewer */
    } cases[] = {{"open", ENOENT, 0},
                 {"read", ESRCH, 0},
                 {"open", EMFILE, -EMFILE},
                 {"open", EACCES, -EPERM},
                 {"opendir", EACCES, -EPERM}};
    struct fabosd_threads *group = NULL;
    skip_unless_layer_uses("linux/thread_facts.c");
    CHECK_OK(fabosd_threads_start(&group, 2, count_run, NULL, NULL, NULL));
    const int all = count_named("");
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct fabosd_thread_info *threads = NULL;
        fault_fail(cases[i].call, 0, 1, cases[i].error);
        const int count = fabosd_thread_list(&threads, 0);
        fault_stop();
        CHECK_EQ(count, cases[i].result != 0 ? cases[i].result : all - 1);
        free(threads);
    }
    fabosd_threads_close(group);
}
