/* Pages on Linux, when a step fails and in what order the steps come. */
#include "support/faults.h"
#include "core/pages/policy.h"
#include "pages/common.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static size_t resident_pages(void *addr, size_t size)
{
    unsigned char states[64];
    const size_t count = size / fabosd_page_size();
    size_t resident = 0;
    CHECK(count <= COUNT(states));
    CHECK_OK(mincore(addr, size, states));
    for (size_t i = 0; i < count; i++)
        resident += states[i] & 1;
    return resident;
}

static int place_result;
static void *placed_at;

static int place(const struct fabosd_mem_policy *policy, void *addr, size_t size,
                 enum fabosd_backing backing)
{
    CHECK(policy->place == place && backing == FABOSD_BACKING_SMALL);
    CHECK_EQ(resident_pages(addr, size), 0);
    placed_at = addr;
    return place_result;
}

static const struct fabosd_mem_policy recording_policy = {.place = place};

static void check_released(void)
{
    CHECK(placed_at != NULL && msync(placed_at, 1, MS_ASYNC) != 0);
}

TEST(policy_comes_before_the_first_fault)
{
    const struct fabosd_pages_opts opts = {
        .huge = FABOSD_HUGE_NEVER, .flags = FABOSD_PAGES_POPULATE, .policy = &recording_policy};
    for (place_result = 0; place_result <= 1; place_result++) {
        struct fabosd_pages pages = map_pages(8 * fabosd_page_size(), opts);
        CHECK(placed_at == pages.addr && pages.placed == place_result);
        CHECK_EQ(resident_pages(pages.addr, pages.size), 8);
        use_and_unmap(&pages);
    }
    place_result = -EPERM;
    CHECK_EQ(map_error(1, opts), -EPERM);
    check_released();
}

TEST(failed_step_keeps_its_cause_and_releases_the_range)
{
    struct fabosd_pages_opts opts = {.flags = FABOSD_PAGES_LOCK, .policy = &recording_policy};
    fault_fail("mlock", 0, 1, EAGAIN);
    CHECK_EQ(map_error(1, opts), -EAGAIN);
    check_released();

    opts.flags = FABOSD_PAGES_POPULATE;
    fault_fail("madvise", 0, 1, EFAULT);
    CHECK_EQ(map_error(1, opts), -ENOMEM);
    check_released();

    opts.flags = FABOSD_PAGES_NO_FORK;
    fault_fail("madvise", 0, 1, EAGAIN);
    CHECK_EQ(map_error(1, opts), -EAGAIN);
    fault_fail("mmap", 0, 1, ENOMEM);
    CHECK_EQ(map_error(1, opts), -ENOMEM);
    fault_fail("munmap", 0, 1, ENOMEM);
    CHECK_EQ(map_error(1, (struct fabosd_pages_opts){.alignment = 16 * MIB}), -ENOMEM);
    CHECK_EQ(fault_stop(), 2);
}

TEST(populating_survives_signals_and_old_kernels)
{
    static const int errors[] = {EINTR, EINVAL};
    for (size_t i = 0; i < COUNT(errors); i++) {
        fault_fail("madvise", 0, 1, errors[i]);
        struct fabosd_pages pages = map_pages(
            8 * fabosd_page_size(), (struct fabosd_pages_opts){.flags = FABOSD_PAGES_POPULATE});
        fault_stop();
        CHECK_EQ(resident_pages(pages.addr, pages.size), 8);
        use_and_unmap(&pages);
    }
}

TEST(kernel_without_transparent_pages_gives_small_ones)
{
    struct fabosd_pages_opts opts = {.huge = FABOSD_HUGE_NEVER};
    fault_fail("madvise", 0, -1, EINVAL);
    struct fabosd_pages pages = map_pages(1, opts);
    use_and_unmap(&pages);
    opts = (struct fabosd_pages_opts){.huge = FABOSD_HUGE_PREFER, .huge_size = fabosd_page_size()};
    pages = map_pages(1, opts);
    CHECK_EQ(pages.backing, FABOSD_BACKING_SMALL);
    use_and_unmap(&pages);
}

TEST(failed_unmap_keeps_the_description)
{
    struct fabosd_pages pages = map_pages(1, (struct fabosd_pages_opts){0});
    fault_fail("munmap", 0, 1, ENOMEM);
    CHECK_EQ(fabosd_pages_unmap(&pages), -ENOMEM);
    CHECK(pages.addr != NULL);
    use_and_unmap(&pages);
}

static void lock_without_the_right(void *arg)
{
    const struct fabosd_pages_opts opts = {.flags = FABOSD_PAGES_LOCK};
    const size_t page = fabosd_page_size();
    (void)arg;
    if (mlock(NULL, page) == 0)
        test_skip("mlock() does nothing in this build");
    if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){page, page}) != 0 ||
        (geteuid() == 0 && setuid(65534) != 0))
        test_skip("cannot limit locked memory");
    struct fabosd_pages pages = map_pages(page, opts);
    CHECK_EQ(map_error(page, opts), -ENOMEM);
    use_and_unmap(&pages);
    pages = map_pages(page, opts);
    use_and_unmap(&pages);
}

TEST(locked_pages_count_against_the_limit)
{
    child_finish(child_start(lock_without_the_right, NULL));
}
