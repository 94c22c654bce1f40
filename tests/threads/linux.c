/* The parser of /proc's "stat". */
#include "linux/threads.h"
#include "threads/common.h"

#define TICK FABOSD_MSEC(10)

/* Fields 4 to 38 hold their own numbers, except the two times. */
#define FIELDS(user, cpu)                                                                          \
    " 4 5 6 7 -8 9 10 11 12 13 " user " 50 16 17 18 19 20 21 22 23 24 18446744073709551615 26 27 " \
    "28 29 30 31 32 33 34 35 36 37 38 " cpu

TEST(stat_is_parsed_behind_a_name_that_mimics_it)
{
    struct fabosd_thread_info info;
    CHECK_OK(fabosd__parse_thread_stat(&info, "77 () Z 1\n(x)) R" FIELDS("200", "4095 40"), TICK));
    CHECK_EQ(info.tid, 77);
    CHECK_STR(info.name, ") Z 1\n(x)");
    CHECK(info.running);
    CHECK_EQ(info.last_cpu, 4095);
    CHECK_EQ(info.cpu_time_ns, FABOSD_MSEC(2500));

    CHECK_OK(fabosd__parse_thread_stat(&info, "1 () D" FIELDS("5000000000", "0"), TICK));
    CHECK_STR(info.name, "");
    CHECK(!info.running);
    CHECK_EQ(info.cpu_time_ns, 5000000050 * TICK);
}

TEST(an_overlong_name_is_cut)
{
    struct fabosd_thread_info info;
    char text[512];
    (void)snprintf(text, sizeof text, "1 (%0100d) S" FIELDS("0", "0"), 0);
    CHECK_OK(fabosd__parse_thread_stat(&info, text, TICK));
    CHECK_EQ(strlen(info.name), sizeof info.name - 1);
}

TEST(stat_of_an_ended_thread_is_no_thread)
{
    struct fabosd_thread_info info;
    CHECK_EQ(fabosd__parse_thread_stat(&info, "1 (x) Z" FIELDS("0", "0"), TICK), -ESRCH);
    CHECK_EQ(fabosd__parse_thread_stat(&info, "1 (x) X" FIELDS("0", "0"), TICK), -ESRCH);
    CHECK_EQ(fabosd__parse_thread_stat(&info, "0 (x) R" FIELDS("0", "0"), TICK), -ESRCH);
}

TEST(damaged_or_cut_stat_is_refused)
{
    static const char *const damaged[] = {
        "1 (x) S" FIELDS("-1", "0"), "1 (x) S" FIELDS("99999999999999999999", "0"),
        "1 (x) S" FIELDS("1x", "0"), "1 (x) S" FIELDS("0", "8192"),
        "1 )x( S" FIELDS("0", "0"),  "4294967297 (x) S" FIELDS("0", "0"),
    };
    struct fabosd_thread_info info = {.tid = 5};
    for (size_t i = 0; i < COUNT(damaged); i++)
        CHECK_EQ(fabosd__parse_thread_stat(&info, damaged[i], TICK), -EBADMSG);

    static const char whole[] = "1 (x) S" FIELDS("0", "0");
    for (size_t length = 0; length < strlen(whole); length++) {
        char *cut = strndup(whole, length);
        CHECK_EQ(fabosd__parse_thread_stat(&info, cut, TICK), -EBADMSG);
        free(cut);
    }
    CHECK_EQ(info.tid, 5);
}
