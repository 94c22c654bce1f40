/* What the tests of threads share. */
#ifndef TEST_THREADS_COMMON_H
#define TEST_THREADS_COMMON_H

#include "support/test.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    GROUP_SIZE = 5
};

/* Repeats a condition until it holds; a minute of failing ends the test. */
#define AWAIT(condition)                                                                           \
    for (const int64_t give_up = fabosd_clock_ns() + FABOSD_MSEC(60000); !(condition);             \
         (void)sched_yield())                                                                      \
    CHECK(fabosd_clock_ns() < give_up)

static inline void count_run(void *runs, int index)
{
    (void)index;
    atomic_fetch_add((atomic_int *)runs, 1);
}

/* Looks a thread up in the listing of a process. */
static inline bool find_thread(struct fabosd_thread_info *out, pid_t pid, pid_t tid)
{
    struct fabosd_thread_info *threads = NULL;
    const int count = fabosd_thread_list(&threads, pid);
    bool found = false;
    CHECK(count > 0);
    for (int i = 0; i < count && !found; i++) {
        *out = threads[i];
        found = out->tid == tid;
    }
    free(threads);
    return found;
}

static inline struct fabosd_thread_info own_thread(pid_t tid)
{
    struct fabosd_thread_info info;
    CHECK(find_thread(&info, 0, tid));
    return info;
}

/* The number of threads whose name begins so; always 0 on a layer that cannot list them. */
static inline int count_named(const char *stem)
{
    struct fabosd_thread_info *threads = NULL;
    const int count = fabosd_thread_list(&threads, 0);
    int named = 0;
    CHECK(count > 0 || !layer_has("thread-listing"));
    for (int i = 0; i < count; i++)
        named += strncmp(threads[i].name, stem, strlen(stem)) == 0;
    free(threads);
    return named;
}

/* Starts a group that must fail at thread `culprit`, and returns the message. */
static inline struct fabosd_error start_doomed(const struct fabosd_cpuset *cpus, int culprit,
                                               int expected)
{
    const struct fabosd_threads_opts opts = {.name = "doomed", .cpus = cpus};
    struct fabosd_threads *group = NULL;
    struct fabosd_error err;
    atomic_int runs = 0;
    char words[32];
    CHECK_EQ(fabosd_threads_start(&group, GROUP_SIZE, count_run, &runs, &opts, &err), expected);
    CHECK(group == NULL);
    CHECK_EQ(err.offset, culprit);
    (void)snprintf(words, sizeof words, "thread %d", culprit);
    CHECK(strstr(err.message, words) != NULL);
    AWAIT(count_named("doomed") == 0); /* the kernel lists a joined thread a little longer */
    CHECK_EQ(runs, 0);
    return err;
}

#endif
