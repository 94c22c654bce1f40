/* The library's threads in a program with much thread-local data, as Fortran's threadprivate
 * arrays make it, and under the host's limits. */
#include "conditions/limits.h"

#include <stdlib.h>
#include <sys/mman.h>

static _Thread_local volatile char locals[MIB];

/* Goes down the stack in steps too small to jump over a guard page. */
static __attribute__((noinline)) int descend(uintptr_t floor) /* NOLINT(misc-no-recursion) */
{
    volatile char frame[512] = {1};
    return ((uintptr_t)__builtin_frame_address(0) > floor ? descend(floor) : 0) + frame[0];
}

static void use_stack(void *arg, int index)
{
    size_t *size = arg;
    locals[index] = 1;
    CHECK(descend((uintptr_t)__builtin_frame_address(0) - *size) > 0);
    *size = 0;
}

static int run_thread(size_t stack_size, size_t used)
{
    struct fabosd_threads *group = NULL;
    const struct fabosd_threads_opts opts = {.stack_size = stack_size};
    const int rc = fabosd_threads_start(&group, 1, use_stack, &used, &opts, NULL);
    if (rc == 0) {
        CHECK_OK(fabosd_threads_release(group));
        fabosd_threads_close(group);
        CHECK_EQ(used, 0);
    }
    return rc;
}

/* Its reader is the only other thread of the library. Returns what opening gave. */
static int run_monitor(void)
{
    struct fabosd_memmon *mon = NULL;
    const struct fabosd_memmon_opts opts = {.backend = FABOSD_MEMMON_UFFD};
    const int rc = fabosd_memmon_open(&mon, &opts);
    fabosd_memmon_close(mon);
    return rc;
}

static void check_monitor_starts(void)
{
    const int rc = run_monitor();
    CHECK(rc == 0 || rc == -ENOSYS || rc == -EPERM || rc == -ENOTSUP);
}

TEST(a_body_gets_its_stack_beside_thread_locals)
{
    CHECK_OK(run_thread(1, 1));
    CHECK_OK(run_thread(64 * KIB, 64 * KIB));
    CHECK_OK(run_thread(2 * MIB, 2 * MIB));
    check_monitor_starts();
}

/* glibc does this at the program's start, with the stack limit. */
static void set_default_stack(size_t size)
{
#ifdef __GLIBC__
    pthread_attr_t attributes;
    CHECK_OK(pthread_attr_init(&attributes));
    CHECK_OK(pthread_attr_setstacksize(&attributes, size));
    CHECK_OK(pthread_setattr_default_np(&attributes));
    CHECK_OK(pthread_attr_destroy(&attributes));
#else
    (void)size;
    test_skip("only glibc sizes stacks by the stack limit");
#endif
}

TEST(threads_start_under_a_huge_stack_limit)
{
    set_default_stack(PTRDIFF_MAX - 16 * MIB);
    CHECK_OK(run_thread(0, MIB));
    check_monitor_starts();
}

TEST(threads_start_under_a_stack_limit_that_thread_locals_fill)
{
    set_default_stack(sizeof locals / 4);
    CHECK_OK(run_thread(0, sizeof locals / 4));
}

TEST(threads_start_in_locked_memory)
{
    lock_memory(MCL_FUTURE, 6 * MIB);
    check_monitor_starts();
    CHECK_OK(run_thread(64 * KIB, 64 * KIB));
    if (layer_has("deferred-locking"))
        CHECK_EQ(run_thread(8 * MIB, 1), -EAGAIN);
}
