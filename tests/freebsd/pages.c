/* Large-page objects, which stand in for a pool of reserved huge pages. */
#include "support/faults.h"
#include "support/test.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define LARGE (2 * MIB)

static const struct fabosd_pages_opts require = {.huge = FABOSD_HUGE_REQUIRE};

TEST(large_pages_are_whole_aligned_and_seen_as_such)
{
    const struct fabosd_pages_opts opts = {.huge = FABOSD_HUGE_REQUIRE, .alignment = 1024 * MIB};
    const int fds = count_open_fds();
    struct fabosd_pages pages;
    size_t size = 0;
    CHECK_OK(fabosd_pages_map(&pages, LARGE + 1, &opts));
    CHECK_EQ(pages.backing, FABOSD_BACKING_RESERVED);
    CHECK_EQ(pages.size, 2 * LARGE);
    CHECK_EQ((uintptr_t)pages.addr % opts.alignment, 0);
    CHECK_OK(fabosd_page_size_at(&size, (char *)pages.addr + LARGE + 1));
    CHECK_EQ(size, LARGE);
    CHECK_EQ(count_open_fds(), fds);
    CHECK_OK(fabosd_pages_unmap(&pages));
}

TEST(more_large_pages_than_the_machine_has_are_refused_untried)
{
    struct fabosd_pages pages;
    fault_count("ftruncate");
    CHECK_EQ(fabosd_pages_map(&pages, (size_t)1 << 60, &require), -ENOMEM);
    CHECK_EQ(fault_stop(), 0);
}

static int next_fd;

static int check_next_fd(const char *call, const char *path)
{
    (void)path;
    return strcmp(call, "ftruncate") == 0 && fcntl(next_fd, F_GETFD) != FD_CLOEXEC ? EBADF : 0;
}

TEST(large_page_object_is_close_on_exec_from_birth)
{
    struct fabosd_pages pages;
    next_fd = dup(STDERR_FILENO);
    CHECK_OK(close(next_fd));
    fault_set_hook(check_next_fd);
    CHECK_OK(fabosd_pages_map(&pages, LARGE, &require));
    CHECK(fault_stop() > 0);
    CHECK_OK(fabosd_pages_unmap(&pages));
}
