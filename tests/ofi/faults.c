#include "support/faults.h"
#include "base/scratch.h"

#include <fabosd-ofi.h>

#include <sys/mman.h>
#include <time.h>

static time_t wall_clock_lag;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __real_clock_gettime(clockid_t clock, struct timespec *now);

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    const int rc = __real_clock_gettime(clock, now);
    if (clock == CLOCK_REALTIME)
        now->tv_sec -= wall_clock_lag;
    return rc;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* A reading that lags is what a wait sees if the clock steps forward just after it. */
TEST(wall_clock_step_is_no_early_timeout)
{
    static pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    wall_clock_lag = 3600;
    CHECK_OK(pthread_mutex_lock(&mutex));
    const int64_t start = fabosd_clock_ns();
    const int error = ofi_wait_cond(&cond, &mutex, 200);
    CHECK(error == 0 || (error == ETIMEDOUT && fabosd_clock_ns() - start >= FABOSD_MSEC(200)));
    CHECK_OK(pthread_mutex_unlock(&mutex));
}

TEST(read_absorbs_interruptions_and_reports_the_rest)
{
    const char *file = scratch_file(BYTES("abc\n")) + 1;
    const int fds = count_open_fds();
    const char *const calls[] = {"open", "read"};
    char buf[8];
    for (size_t i = 0; i < COUNT(calls); i++) {
        fault_fail(calls[i], 0, 3, EINTR);
        CHECK_EQ(fi_read_file("", file, buf, sizeof buf), 3);
        CHECK(fault_stop() > 3);
        CHECK_STR(buf, "abc");
    }
    fault_fail("read", 1, 1, EIO);
    CHECK_EQ(fi_read_file("", file, buf, sizeof buf), -1);
    CHECK_EQ(errno, EIO);
    CHECK_EQ(fault_stop(), 2);
    CHECK_STR(buf, "");
    CHECK_EQ(count_open_fds(), fds);
}

TEST(page_calls_give_the_real_cause)
{
    void *pages = NULL;
    fault_fail("mmap", 0, 1, EAGAIN);
    CHECK_EQ(ofi_mmap_anon_pages(&pages, 1, 0), -EAGAIN);
    CHECK(pages == MAP_FAILED);
    CHECK_OK(ofi_mmap_anon_pages(&pages, 1, 0));
    fault_fail("munmap", 0, 1, ENOMEM);
    CHECK_EQ(ofi_unmap_anon_pages(pages, 1), -ENOMEM);
    CHECK_EQ(fault_stop(), 1);
    CHECK_OK(ofi_unmap_anon_pages(pages, 1));
}
