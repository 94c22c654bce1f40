/* The blocking toggle. */
#include "support/test.h"

#include <fcntl.h>
#include <unistd.h>

TEST(toggle_keeps_o_append_and_returns_the_old_state)
{
    static const bool steps[] = {false, false, true, true, false};
    int ends[2];
    CHECK_OK(pipe(ends));
    CHECK_OK(fcntl(ends[1], F_SETFL, O_APPEND));
    const int flags = fcntl(ends[1], F_GETFL);
    CHECK(flags & O_APPEND);
    for (size_t i = 0; i < COUNT(steps); i++) {
        bool was_blocking = steps[i];
        CHECK_OK(fabosd_fd_set_blocking(ends[1], steps[i], &was_blocking));
        CHECK_EQ(was_blocking, i == 0 || steps[i - 1]);
        CHECK_EQ(fcntl(ends[1], F_GETFL), steps[i] ? flags : flags | O_NONBLOCK);
    }
}

TEST(toggle_reaches_a_dup)
{
    int ends[2];
    char byte;
    CHECK_OK(pipe(ends));
    const int copy = dup(ends[0]);
    CHECK(copy >= 0);
    CHECK_OK(fabosd_fd_set_blocking(ends[0], false, NULL));
    CHECK(read(copy, &byte, 1) == -1 && errno == EAGAIN);
}

TEST(toggle_of_a_closed_descriptor_is_ebadf)
{
    bool was_blocking = true;
    CHECK_EQ(fabosd_fd_set_blocking(-1, false, &was_blocking), -EBADF);
    CHECK_EQ(fabosd_fd_set_blocking(1000, true, &was_blocking), -EBADF);
    CHECK(was_blocking);
}
