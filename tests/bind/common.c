#include "bind/common.h"

#include <stdio.h>
#include <unistd.h>

bool same_cpus(const char *what, const struct fabosd_cpuset *actual,
               const struct fabosd_cpuset *expected)
{
    char text[FABOSD_CPUSET_TEXT_MAX];
    CHECK(fabosd_cpuset_format(expected, FABOSD_CPUSET_LIST, text, sizeof text) >= 0);
    return test_same_text(what, cpus_text(actual), text);
}

struct fabosd_cpuset allowed_cpus(int needed)
{
    struct fabosd_cpuset allowed;
    skip_unless_layer_has("binding");
    CHECK_OK(fabosd_cpus_allowed(&allowed, 0));
    if (fabosd_cpuset_count(&allowed) < needed)
        test_skip("too few CPUs are allowed");
    return allowed;
}

struct fabosd_cpuset allowed_cpu(int index)
{
    const struct fabosd_cpuset allowed = allowed_cpus(index + 1);
    struct fabosd_cpuset one = {0};
    CHECK_OK(fabosd_cpuset_add(&one, fabosd_cpuset_nth(&allowed, index)));
    return one;
}

struct fabosd_cpuset absent_cpu(void)
{
    const struct fabosd_cpuset allowed = allowed_cpus(1);
    struct fabosd_cpuset one = {0};
    CHECK_OK(fabosd_cpuset_add(&one, fabosd_cpuset_last(&allowed) + 1));
    return one;
}

struct fabosd_cpuset bound_cpus(pid_t tid)
{
    struct fabosd_cpuset bound;
    CHECK_OK(fabosd_cpus_bound(&bound, tid));
    return bound;
}

void bind_to(pid_t tid, struct fabosd_cpuset cpus)
{
    CHECK_OK(fabosd_bind_thread(tid, &cpus, 0, NULL));
}

static void *sleep_until_stopped(void *arg)
{
    const struct sleeper *sleeper = arg;
    const pid_t tid = fabosd_current_tid();
    char byte;
    CHECK_EQ(write(sleeper->from_thread[1], &tid, sizeof tid), sizeof tid);
    CHECK_EQ(read(sleeper->to_thread[0], &byte, 1), 1);
    return NULL;
}

void sleeper_start(struct sleeper *sleeper)
{
    CHECK_OK(pipe(sleeper->to_thread));
    CHECK_OK(pipe(sleeper->from_thread));
    CHECK_OK(pthread_create(&sleeper->thread, NULL, sleep_until_stopped, sleeper));
    CHECK_EQ(read(sleeper->from_thread[0], &sleeper->tid, sizeof(pid_t)), sizeof(pid_t));
}

void sleeper_stop(struct sleeper *sleeper)
{
    CHECK_EQ(write(sleeper->to_thread[1], "", 1), 1);
    CHECK_OK(pthread_join(sleeper->thread, NULL));
    for (int end = 0; end < 2; end++) {
        CHECK_OK(close(sleeper->to_thread[end]));
        CHECK_OK(close(sleeper->from_thread[end]));
    }
}

void need_cpus(const char *list)
{
    const struct fabosd_cpuset needed = cpus_of(list);
    const struct fabosd_cpuset allowed = allowed_cpus(1);
    char why[64];
    (void)snprintf(why, sizeof why, "needs CPUs %s", list);
    if (!fabosd_cpuset_is_subset(&needed, &allowed))
        test_skip(why);
}
