/* The clock, and the arithmetic that every timeout and size goes through. */
#include "core/base/clock.h"
#include "core/base/util.h"
#include "support/test.h"

#include <limits.h>

TEST(os_name_is_that_of_the_layer)
{
    CHECK_STR(fabosd_os_name(), layer_name());
}

TEST(clock_is_the_monotonic_one_in_nanoseconds)
{
    struct timespec now;
    const int64_t before = fabosd_clock_ns();
    CHECK_OK(clock_gettime(CLOCK_MONOTONIC, &now));
    const int64_t between = FABOSD_MSEC(now.tv_sec) * 1000 + now.tv_nsec;
    CHECK(before <= between && between <= fabosd_clock_ns());
    CHECK_EQ(FABOSD_MSEC(INT_MAX), INT64_C(2147483647000000));
}

TEST(deadlines_saturate)
{
    static const int64_t forever[] = {FABOSD_FOREVER, INT64_MIN, INT64_MAX, INT64_MAX - 1};
    for (size_t i = 0; i < COUNT(forever); i++)
        CHECK_EQ(fabosd__time_left(fabosd__deadline(forever[i])), FABOSD_FOREVER);
    CHECK_EQ(fabosd__time_left(fabosd__deadline(0)), 0);
    CHECK_EQ(fabosd__time_left(fabosd_clock_ns() - 1), 0);
    const int64_t left = fabosd__time_left(fabosd__deadline(FABOSD_MSEC(1000000)));
    CHECK(left > 0 && left <= FABOSD_MSEC(1000000));
}

TEST(timeouts_round_up_and_never_wrap)
{
    CHECK_EQ(fabosd__milliseconds(INT64_MIN), -1);
    CHECK_EQ(fabosd__milliseconds(0), 0);
    CHECK_EQ(fabosd__milliseconds(1), 1);
    CHECK_EQ(fabosd__milliseconds(FABOSD_MSEC(1)), 1);
    CHECK_EQ(fabosd__milliseconds(FABOSD_MSEC(1) + 1), 2);
    CHECK_EQ(fabosd__milliseconds(INT64_MAX), INT32_MAX);
    const struct timespec time = fabosd__timespec(FABOSD_MSEC(2500));
    CHECK(time.tv_sec == 2 && time.tv_nsec == 500000000);
    CHECK_EQ(fabosd__timespec(INT64_MAX).tv_sec, INT32_MAX);
}

TEST(sizes_round_up_and_never_wrap)
{
    size_t size = 0;
    CHECK_OK(fabosd__round_up(&size, SIZE_MAX - 4095, 4096));
    CHECK_EQ(fabosd__round_up(&size, SIZE_MAX - 4094, 4096), -EOVERFLOW);
    CHECK(size == SIZE_MAX - 4095);
}

TEST(backoff_lasts_until_its_deadline)
{
    struct fabosd__backoff backoff = {.deadline = fabosd__deadline(FABOSD_MSEC(20))};
    int pauses = 0;
    while (fabosd__backoff(&backoff))
        pauses++;
    CHECK(fabosd_clock_ns() >= backoff.deadline && pauses < 100);
    CHECK(!fabosd__backoff(&(struct fabosd__backoff){.deadline = fabosd__deadline(0)}));
}
