/* The contract of the listing of a process's threads. */
#include "threads/common.h"

#include <signal.h>
#include <sys/wait.h>

/* Returns the result of one listing, which must be in order. */
static int list_once(pid_t pid)
{
    struct fabosd_thread_info *threads = NULL;
    const int count = fabosd_thread_list(&threads, pid);
    CHECK(count != 0 && (count > 0) == (threads != NULL));
    for (int i = 0; i < count; i++) {
        CHECK(threads[i].tid > (i > 0 ? threads[i - 1].tid : 0));
        CHECK_EQ(fabosd_cpuset_is_empty(&threads[i].cpus), !layer_has("binding"));
    }
    free(threads);
    return count;
}

TEST(a_missing_process_is_an_error)
{
    CHECK_EQ(list_once(-1), -ESRCH);
    CHECK_EQ(list_once(INT32_MAX), layer_has("thread-listing") ? -ESRCH : -ENOSYS);
}

TEST(own_threads_are_listed_with_or_without_binding)
{
    skip_unless_layer_has("thread-listing");
    const int before = list_once(0);
    CHECK(own_thread(fabosd_current_tid()).running);
    struct fabosd_threads *group = NULL;
    CHECK_OK(fabosd_threads_start(&group, GROUP_SIZE, count_run, NULL, NULL, NULL));
    CHECK(list_once(0) >= before + GROUP_SIZE); /* a sanitizer may start one of its own */
    for (int i = 0; i < GROUP_SIZE; i++)
        CHECK(own_thread(fabosd_threads_tid(group, i)).tid != fabosd_current_tid());
    fabosd_threads_close(group);
}

TEST(names_come_back_byte_for_byte)
{
    static const char *const stems[] = {"a) R 1 (b", "))", "line\nfeed", "\x1b[31m\\", "\xff\xfe "};
    skip_unless_layer_has("thread-listing");
    skip_unless_layer_has("thread-naming");
    for (size_t i = 0; i < COUNT(stems); i++) {
        const struct fabosd_threads_opts opts = {.name = stems[i]};
        struct fabosd_threads *group = NULL;
        char name[32];
        CHECK_OK(fabosd_threads_start(&group, 1, count_run, NULL, &opts, NULL));
        const struct fabosd_thread_info info = own_thread(fabosd_threads_tid(group, 0));
        (void)snprintf(name, sizeof name, "%s-0", stems[i]);
        CHECK_STR(info.name, name);
        fabosd_threads_close(group);
    }
}

static void spin_until_told(void *stop, int index)
{
    (void)index;
    while (!atomic_load((atomic_bool *)stop))
        continue;
}

TEST(a_busy_thread_shows_its_cpu_and_its_time)
{
    skip_unless_layer_has("thread-listing");
    skip_unless_layer_has("binding");
    struct fabosd_cpuset cpus;
    CHECK_OK(fabosd_cpus_bound(&cpus, 0));
    const int cpu = fabosd_cpuset_last(&cpus);
    cpus = (struct fabosd_cpuset){0};
    CHECK_OK(fabosd_cpuset_add(&cpus, cpu));

    const struct fabosd_threads_opts opts = {.cpus = &cpus};
    const int64_t began = fabosd_clock_ns();
    struct fabosd_threads *group = NULL;
    atomic_bool stop = false;
    CHECK_OK(fabosd_threads_start(&group, 1, spin_until_told, &stop, &opts, NULL));
    const pid_t tid = fabosd_threads_tid(group, 0);
    AWAIT(!own_thread(tid).running);
    const int64_t at_gate = own_thread(tid).cpu_time_ns;

    CHECK_OK(fabosd_threads_release(group));
    AWAIT(own_thread(tid).cpu_time_ns >= at_gate + FABOSD_MSEC(20));
    AWAIT(own_thread(tid).running);
    const struct fabosd_thread_info info = own_thread(tid);
    CHECK_EQ(info.last_cpu, cpu);
    CHECK(info.cpu_time_ns < fabosd_clock_ns() - began + FABOSD_MSEC(100));
    stop = true;
    fabosd_threads_close(group);
}

static void churn(void *ready_fd)
{
    const pid_t parent = getppid();
    CHECK_EQ(write(*(int *)ready_fd, "", 1), 1);
    while (getppid() == parent) {
        struct fabosd_threads *group = NULL;
        CHECK_OK(fabosd_threads_start(&group, GROUP_SIZE, count_run, NULL, NULL, NULL));
        fabosd_threads_close(group);
    }
}

TEST(threads_and_the_process_may_end_meanwhile)
{
    skip_unless_layer_has("thread-listing");
    int ready[2];
    char byte = 0;
    CHECK_OK(pipe(ready));
    for (int round = 0; round < test_rounds(5); round++) {
        const pid_t child = child_start(churn, &ready[1]);
        CHECK_EQ(read(ready[0], &byte, 1), 1);
        int rc = 0;
        for (int i = 0; i < test_rounds(100) && rc >= 0; i++)
            rc = list_once(child);
        CHECK_OK(kill(child, SIGKILL));
        CHECK(rc > 0);
        AWAIT((rc = list_once(child)) < 0);
        CHECK_EQ(rc, -ESRCH);
        CHECK_EQ(waitpid(child, NULL, 0), child);
    }
}
