/* The wakeup object on its own. */
#include "pollset/fixture.h"

#include <fcntl.h>

static struct fabosd_wakeup *open_wakeup(void)
{
    struct fabosd_wakeup *wakeup = NULL;
    CHECK_OK(fabosd_wakeup_open(&wakeup));
    return wakeup;
}

static void expect_one_signal(struct fabosd_wakeup *wakeup)
{
    CHECK(is_readable(fabosd_wakeup_fd(wakeup), 0));
    CHECK_EQ(fabosd_wakeup_drain(wakeup), 1);
    CHECK(!is_readable(fabosd_wakeup_fd(wakeup), 0));
    CHECK_EQ(fabosd_wakeup_drain(wakeup), 0);
}

/* 64 fill one read of a pipe exactly, and 20,000 fill the pipe. */
TEST(any_number_of_signals_merge_without_blocking_or_touching_errno)
{
    struct fabosd_wakeup *wakeup = open_wakeup();
    CHECK_EQ(fabosd_wakeup_drain(wakeup), 0);
    static const int counts[] = {1, 2, 64, 20000};
    for (size_t i = 0; i < COUNT(counts); i++) {
        for (int sent = 0; sent < counts[i]; sent++) {
            errno = EDOM;
            const int rc = fabosd_wakeup_signal(wakeup);
            CHECK(errno == EDOM && rc == 0);
        }
        expect_one_signal(wakeup);
    }
    fabosd_wakeup_close(wakeup);
}

static void signal_and_close(void *wakeup)
{
    CHECK_OK(fabosd_wakeup_signal(wakeup));
    fabosd_wakeup_close(wakeup);
}

TEST(forked_child_signals_its_parent)
{
    struct fabosd_wakeup *wakeup = open_wakeup();
    child_finish(child_start(signal_and_close, wakeup));
    expect_one_signal(wakeup);
    fabosd_wakeup_close(wakeup);
}

TEST(descriptor_is_close_on_exec_and_goes_with_the_handle)
{
    const int before = count_open_fds();
    struct fabosd_wakeup *wakeup = open_wakeup();
    CHECK_EQ(fcntl(fabosd_wakeup_fd(wakeup), F_GETFD), FD_CLOEXEC);
    fabosd_wakeup_close(wakeup);
    fabosd_wakeup_close(NULL);
    CHECK_EQ(count_open_fds(), before);
}
