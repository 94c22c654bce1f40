/* The contract of anonymous pages, whatever huge pages this machine has. */
#include "pages/common.h"

#include <sys/mman.h>
#include <unistd.h>

static bool is_mapped(void *addr)
{
    return msync(addr, fabosd_page_size(), MS_ASYNC) == 0;
}

TEST(default_pages_are_small_zeroed_and_writable)
{
    struct fabosd_pages pages;
    CHECK_EQ(fabosd_page_size(), sysconf(_SC_PAGESIZE));
    CHECK_OK(fabosd_pages_map(&pages, 1, NULL));
    CHECK_EQ(pages.size, fabosd_page_size());
    CHECK_EQ(pages.backing, FABOSD_BACKING_SMALL);
    CHECK(pages.only_in == 0 && !pages.placed);
    use_and_unmap(&pages);
}

TEST(size_is_rounded_up_to_whole_pages)
{
    const size_t page = fabosd_page_size();
    for (size_t size = page - 1; size <= page + 1; size++) {
        struct fabosd_pages pages = map_pages(size, (struct fabosd_pages_opts){0});
        CHECK_EQ(pages.size, size > page ? 2 * page : page);
        use_and_unmap(&pages);
    }
}

TEST(every_alignment_is_met)
{
    for (size_t alignment = 1; alignment <= 64 * MIB; alignment *= 2) {
        struct fabosd_pages pages = map_pages(
            5000, (struct fabosd_pages_opts){.huge = FABOSD_HUGE_NEVER, .alignment = alignment});
        CHECK_EQ(pages.backing, FABOSD_BACKING_SMALL);
        use_and_unmap(&pages);
    }
}

TEST(size_zero_and_size_max_do_not_wrap)
{
    for (enum fabosd_huge huge = FABOSD_HUGE_DEFAULT; huge <= FABOSD_HUGE_REQUIRE; huge++) {
        const struct fabosd_pages_opts opts = {.huge = huge};
        CHECK_EQ(map_error(0, opts), -EINVAL);
        CHECK_EQ(map_error(SIZE_MAX, opts), -EOVERFLOW);
        CHECK_EQ(map_error(SIZE_MAX - fabosd_page_size() + 1, opts), -EOVERFLOW);
    }
    CHECK_EQ(map_error(SIZE_MAX / 2 - MIB, (struct fabosd_pages_opts){.alignment = 4 * MIB}),
             -EOVERFLOW);
}

TEST(bad_options_are_refused)
{
    static const struct fabosd_pages_opts bad[] = {
        {.huge = (enum fabosd_huge)(FABOSD_HUGE_REQUIRE + 1)},
        {.huge = (enum fabosd_huge)(-1)},
        {.flags = FABOSD_PAGES_NO_FORK << 1},
        {.alignment = 3 * MIB},
        {.huge = FABOSD_HUGE_PREFER, .huge_size = 3 * MIB},
        {.huge = FABOSD_HUGE_NEVER, .huge_size = 2 * MIB},
    };
    for (size_t i = 0; i < COUNT(bad); i++)
        CHECK_EQ(map_error(1, bad[i]), -EINVAL);
}

TEST(unmap_releases_the_range_once)
{
    struct fabosd_pages pages = map_pages(1, (struct fabosd_pages_opts){0});
    void *addr = pages.addr;
    CHECK(is_mapped(addr));
    CHECK_OK(fabosd_pages_unmap(&pages));
    CHECK(!is_mapped(addr));
    CHECK_OK(fabosd_pages_unmap(&pages));
    CHECK_OK(fabosd_pages_unmap(NULL));
}

TEST(prefer_always_works_and_says_what_it_got)
{
    struct fabosd_pages pages =
        map_pages(2 * MIB + 1, (struct fabosd_pages_opts){.huge = FABOSD_HUGE_PREFER});
    if (!layer_has("huge-pages"))
        CHECK_EQ(pages.backing, FABOSD_BACKING_SMALL);
    if (pages.backing == FABOSD_BACKING_RESERVED)
        CHECK_EQ(page_size_at(pages.addr), pages.page_size);
    use_and_unmap(&pages);
}

TEST(require_gives_reserved_pages_or_an_error)
{
    struct fabosd_pages pages;
    const int rc =
        fabosd_pages_map(&pages, 1, &(struct fabosd_pages_opts){.huge = FABOSD_HUGE_REQUIRE});
    if (!layer_has("huge-pages")) {
        CHECK_EQ(rc, -ENOSYS);
    } else if (rc != 0) {
        CHECK(rc == -ENOMEM || rc == -ENOTSUP);
    } else {
        CHECK_EQ(pages.backing, FABOSD_BACKING_RESERVED);
        CHECK_EQ(page_size_at(pages.addr), pages.page_size);
        use_and_unmap(&pages);
    }
}

TEST(huge_size_that_the_system_lacks_fails_only_if_required)
{
    struct fabosd_pages_opts opts = {.huge = FABOSD_HUGE_REQUIRE, .huge_size = fabosd_page_size()};
    CHECK_EQ(map_error(1, opts), layer_has("huge-pages") ? -ENOTSUP : -ENOSYS);
    opts.huge = FABOSD_HUGE_PREFER;
    struct fabosd_pages pages = map_pages(1, opts);
    CHECK(pages.backing != FABOSD_BACKING_RESERVED);
    use_and_unmap(&pages);
}

TEST(populated_and_locked_pages_are_resident)
{
    static const uint32_t flags[] = {FABOSD_PAGES_POPULATE,
                                     FABOSD_PAGES_POPULATE | FABOSD_PAGES_LOCK};
    for (size_t i = 0; i < COUNT(flags); i++) {
        struct fabosd_pages pages = map_pages(1, (struct fabosd_pages_opts){.flags = flags[i]});
        unsigned char state = 0;
        CHECK_OK(mincore(pages.addr, pages.size, (void *)&state));
        CHECK(state & 1);
        use_and_unmap(&pages);
    }
}

static void write_and_unmap(void *arg)
{
    use_and_unmap(arg);
}

TEST(child_gets_a_copy_of_its_own)
{
    struct fabosd_pages pages = map_pages(1, (struct fabosd_pages_opts){0});
    child_finish(child_start(write_and_unmap, &pages));
    use_and_unmap(&pages);
}

static void reuse_the_address(void *arg)
{
    struct fabosd_pages *pages = arg;
    void *addr = pages->addr;
    if (is_mapped(addr) && madvise(addr, pages->size, -1) == 0)
        test_skip("this emulator ignores advice");
    CHECK(!is_mapped(addr));
    CHECK(mmap(addr, pages->size, PROT_READ, MAP_PRIVATE | MAP_ANON | MAP_FIXED, -1, 0) == addr);
    CHECK_OK(fabosd_pages_unmap(pages));
    CHECK(pages->addr == NULL && is_mapped(addr));
}

TEST(no_fork_keeps_the_range_from_a_child)
{
    const struct fabosd_pages_opts opts = {.flags = FABOSD_PAGES_NO_FORK};
    struct fabosd_pages pages;
    const int rc = fabosd_pages_map(&pages, 1, &opts);
    CHECK_EQ(rc == -ENOSYS, !layer_has("no-fork-pages"));
    skip_unless_layer_has("no-fork-pages");
    CHECK_OK(rc);
    CHECK_EQ(pages.only_in, getpid());
    child_finish(child_start(reuse_the_address, &pages));
    use_and_unmap(&pages);
}

TEST(page_sizes_ascend_from_the_small_one)
{
    size_t sizes[32] = {0};
    const int count = fabosd_page_sizes(NULL, 0);
    CHECK(count >= 1 && count < (int)COUNT(sizes));
    CHECK_EQ(fabosd_page_sizes(sizes, 1), count);
    CHECK(sizes[0] == fabosd_page_size() && sizes[1] == 0);
    CHECK_EQ(fabosd_page_sizes(sizes, COUNT(sizes)), count);
    for (int i = 1; i < count; i++)
        CHECK(sizes[i] > sizes[i - 1] && (sizes[i] & (sizes[i] - 1)) == 0);
    CHECK_EQ(sizes[count], 0);
}

TEST(page_size_at_tells_a_small_page_from_a_hole)
{
    struct fabosd_pages pages = map_pages(
        1, (struct fabosd_pages_opts){.huge = FABOSD_HUGE_NEVER, .flags = FABOSD_PAGES_POPULATE});
    size_t size = 77;
    CHECK_EQ(fabosd_page_size_at(&size, NULL), layer_has("huge-pages") ? -EFAULT : -ENOSYS);
    CHECK_EQ(size, 77);
    if (layer_has("huge-pages"))
        CHECK_EQ(page_size_at((char *)pages.addr + pages.size - 1), fabosd_page_size());
    use_and_unmap(&pages);
}
