/* uffd and the kernel's mappings. */
#include "memmon/kernel.h"
#include "memmon/support.h"

#include <fcntl.h>
#include <sys/shm.h>
#include <unistd.h>

#define MOVE_TO   (MREMAP_MAYMOVE | MREMAP_FIXED)
#define DONTUNMAP 4

TEST(moved_mapping_is_reported_and_can_be_watched_at_both_places)
{
    struct fabosd_memmon *mon = open_monitor();
    for (int extra = 0; extra <= DONTUNMAP; extra += DONTUNMAP) {
        char *from = map_pages(2);
        char *to = map_pages(2);
        CHECK_OK(fabosd_memmon_watch(mon, from + PAGE, 1));
        CHECK(mremap(from, 2 * PAGE, 2 * PAGE, MOVE_TO | extra, to) == to);
        CHECK_REPORTS(mon, from + PAGE, 1);

        if (extra == 0)
            map_over(from, 2 * PAGE);
        CHECK_OK(fabosd_memmon_watch(mon, from, 1));
        CHECK_OK(fabosd_memmon_watch(mon, to, 1));
        release(mon, from, PAGE);
        CHECK_REPORTS(mon, from, 1);
        release(mon, to, PAGE);
        CHECK_REPORTS(mon, to, 1);
    }
    fabosd_memmon_close(mon);
}

TEST(partly_watched_mapping_stays_whole_and_can_grow)
{
    struct fabosd_memmon *mon = open_monitor();
    char *pages = map_pages(8);
    CHECK_OK(fabosd_memmon_watch(mon, pages + 2 * PAGE, 1));
    CHECK_OK(fabosd_memmon_watch(mon, pages + 4 * PAGE, 1));
    CHECK_EQ(count_mappings(pages, 8 * PAGE), 1);
    CHECK_OK(munmap(pages + 6 * PAGE, 2 * PAGE));
    CHECK(mremap(pages, 6 * PAGE, 8 * PAGE, 0) == pages);
    CHECK_OK(fabosd_memmon_watch(mon, pages + 7 * PAGE, 1));
    CHECK(mremap(pages, 8 * PAGE, 7 * PAGE, 0) == pages);
    CHECK_REPORTS(mon, pages + 7 * PAGE, 1);
    CHECK(mremap(pages, 7 * PAGE, 64 * PAGE, MREMAP_MAYMOVE) != MAP_FAILED);
    CHECK_EQ(drained(mon).count, 2);
    fabosd_memmon_close(mon);
}

static char *contested;

static void unmap_neighbour(void)
{
    CHECK_OK(munmap(contested + PAGE, 2 * PAGE));
}

TEST(hole_made_during_a_watch_is_not_taken_for_registered)
{
    struct fabosd_memmon *mon = open_monitor();
    contested = map_pages(4);
    before_register = unmap_neighbour;
    CHECK_OK(fabosd_memmon_watch(mon, contested, 1));
    map_over(contested + PAGE, 2 * PAGE);
    contested[PAGE] = 1;
    CHECK_OK(fabosd_memmon_watch(mon, contested + PAGE, 1));
    CHECK(mremap(contested + PAGE, 2 * PAGE, 8 * PAGE, MREMAP_MAYMOVE) != MAP_FAILED);
    CHECK_REPORTS(mon, contested + PAGE, 1);
    fabosd_memmon_close(mon);
}

static void attach_over_neighbour(void)
{
    attach_segment(contested + PAGE);
}

TEST(neighbour_that_turns_unsupported_does_not_fail_a_watch)
{
    struct fabosd_memmon *mon = open_monitor();
    contested = map_pages(2);
    before_register = attach_over_neighbour;
    CHECK_OK(fabosd_memmon_watch(mon, contested, 1));
    release(mon, contested, PAGE);
    CHECK_REPORTS(mon, contested, 1);
    fabosd_memmon_close(mon);
}

TEST(unseen_release_does_not_blind_later_watches)
{
    struct fabosd_memmon *mon = open_monitor();
    char *page = map_pages(1);
    CHECK_OK(fabosd_memmon_watch(mon, page, 1));
    CHECK_OK(fabosd_memmon_unwatch(mon, page, 1));
    attach_segment(page);
    CHECK_EQ(fabosd_memmon_watch(mon, page, 1), -ENOTSUP);
    CHECK_OK(shmdt(page));
    map_over(page, PAGE);
    CHECK_OK(fabosd_memmon_watch(mon, page, 1));
    release(mon, page, PAGE);
    CHECK_REPORTS(mon, page, 1);
    fabosd_memmon_close(mon);
}

TEST(shared_memory_needs_the_flag_and_sysv_is_always_refused)
{
    struct fabosd_memmon *plain = open_monitor();
    struct fabosd_memmon *sharing = open_backend(FABOSD_MEMMON_UFFD, FABOSD_MEMMON_SHARED);
    const int fd = memfd_create("a name with spaces\n---p 0", MFD_CLOEXEC);
    CHECK(fd >= 0 && ftruncate(fd, (off_t)PAGE) == 0);
    const int kinds[] = {MAP_SHARED, MAP_PRIVATE, MAP_SHARED | MAP_ANONYMOUS};
    char *pages = map_pages(2);
    char *page = pages + PAGE;
    for (size_t i = 0; i < COUNT(kinds); i++) {
        CHECK(mmap(page, PAGE, PROT_READ | PROT_WRITE, kinds[i] | MAP_FIXED, fd, 0) == page);
        CHECK_OK(fabosd_memmon_watch(sharing, page, 1));
        CHECK_EQ(fabosd_memmon_watch(plain, page, 1), -ENOTSUP);
        CHECK_EQ(fabosd_memmon_watch(plain, pages, 2 * PAGE), -ENOTSUP);
        release(sharing, page, PAGE);
        CHECK_REPORTS(sharing, page, 1);
    }
    attach_segment(page);
    CHECK_EQ(fabosd_memmon_watch(sharing, page, 1), -ENOTSUP);
    CHECK_OK(close(fd));
    fabosd_memmon_close(sharing);
    fabosd_memmon_close(plain);
}

TEST(private_huge_pages_are_watched)
{
    struct fabosd_memmon *mon = open_monitor_with(FABOSD_MEMMON_EXACT);
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | MAP_NORESERVE;
    size_t size = 0;
    char *huge = mmap(NULL, 1, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (huge == MAP_FAILED)
        test_skip("needs a kernel with reserved huge pages");
    CHECK_OK(fabosd_page_size_at(&size, huge));
    CHECK_OK(fabosd_memmon_watch(mon, huge + PAGE, 1));
    CHECK_OK(fabosd_memmon_watch(mon, huge + PAGE, 1));
    CHECK_OK(munmap(huge, size));
    CHECK_EQ(drained(mon).count, 2);
    fabosd_memmon_close(mon);
}

TEST(kernel_still_reads_into_watched_pages)
{
    struct fabosd_memmon *mon = open_monitor();
    char *pages = map_pages(2);
    const int fd = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    CHECK_OK(fabosd_memmon_watch(mon, pages, 2 * PAGE));
    CHECK_EQ(read(fd, pages, 2 * PAGE), 2 * PAGE);
    CHECK_OK(madvise(pages, PAGE, MADV_DONTNEED));
    CHECK_REPORTS(mon, pages, 2 * PAGE);
    CHECK_EQ(read(fd, pages, 2 * PAGE), 2 * PAGE);
    CHECK_OK(close(fd));
    fabosd_memmon_close(mon);
}

TEST(known_mapping_costs_two_calls_and_an_idle_drain_one)
{
    struct fabosd_memmon *mon = open_monitor();
    char *pages = map_pages(3);
    CHECK_OK(fabosd_memmon_watch(mon, pages, 1));
    CHECK_OK(fabosd_memmon_watch(mon, pages + 2 * PAGE, 1));
    CHECK_OK(madvise(pages, PAGE, MADV_DONTNEED));
    CHECK_REPORTS(mon, pages, 1);
    ioctl_count = 0;
    CHECK_OK(fabosd_memmon_watch(mon, pages + PAGE, 1));
    CHECK_EQ(ioctl_count, 2);
    CHECK_QUIET(mon);
    CHECK_EQ(ioctl_count, 3);
    CHECK_OK(fabosd_memmon_unwatch(mon, pages + PAGE, 1));
    CHECK_EQ(ioctl_count, 3);
    fabosd_memmon_close(mon);
}

/* As the C library's arenas grow. */
TEST(growth_into_a_reserve_makes_no_new_mappings)
{
    enum {
        STEPS = 40
    };
    struct fabosd_memmon *mon = open_monitor();
    char *heap = map_pages(STEPS);
    CHECK(mmap(heap, STEPS * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
          heap);
    for (char *page = heap; page < heap + STEPS * PAGE; page += PAGE) {
        CHECK_OK(mprotect(page, PAGE, PROT_READ | PROT_WRITE));
        *page = 1;
        CHECK_OK(fabosd_memmon_watch(mon, page, PAGE));
    }
    CHECK_EQ(count_mappings(heap, STEPS * PAGE), 1);
    release(mon, heap, STEPS * PAGE);
    CHECK_EQ(drained(mon).count, STEPS);
    fabosd_memmon_close(mon);
}

TEST(mapping_of_another_userfaultfd_is_busy)
{
    struct fabosd_memmon *mon = open_monitor();
    char *pages = map_pages(3);
    const int other = register_elsewhere(pages + PAGE, PAGE);
    CHECK_EQ(fabosd_memmon_watch(mon, pages + PAGE, 1), -EBUSY);

    /* The harm that this suite's other tests show the monitor not to do. */
    const int zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    CHECK(read(zero, pages + PAGE, 1) < 0 && errno == EFAULT);
    CHECK_EQ(count_mappings(pages, 3 * PAGE), 3);
    CHECK(mremap(pages, 3 * PAGE, 9 * PAGE, MREMAP_MAYMOVE) == MAP_FAILED && errno == EFAULT);

    CHECK(close(zero) == 0 && close(other) == 0);
    CHECK_OK(fabosd_memmon_watch(mon, pages + PAGE, 1));
    fabosd_memmon_close(mon);
}
