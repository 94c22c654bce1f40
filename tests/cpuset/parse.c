/* The parser, case by case. The expected results are model-labelled, from the grammar. */
#include "support/test.h"

#include <stdio.h>
#include <string.h>

#define BOM            "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define EN_DASH        "\xe2\x80\x93"

#define KERNEL_MASK_HINT "this looks like a kernel mask: write mask: before it"
#define DECIMAL_HINT     "CPU numbers are decimal: write 0x or mask: before a mask"
#define TOO_HIGH(cpu)    "CPU " cpu " is out of range: the highest is 8191"

static const struct {
    const char *text, *list;
} accepted[] = {
    {"0-7:2,12", "0,2,4,6,12"},
    {"3", "3"},
    {"0-3,2-5", "0-5"},
    {"1,0,1", "0-1"},
    {"0-7:3", "0,3,6"},
    {"1-7:100", "1"},
    {"5-5", "5"},
    {"0-7:2/4", "0-1,4-5"},
    {"0-1023:2/256", "0-1,256-257,512-513,768-769"},
    {"010", "10"},
    {"08", "8"},
    {"63-65,1023-1025", "63-65,1023-1025"},
    {"8191", "8191"},
    {"0-8191", "0-8191"},
    {"", ""},
    {"\n", ""},
    {",", ""},
    {"0,", "0"},
    {",0", "0"},
    {"0,,1", "0-1"},
    {" 1 ", "1"},
    {"0, 2", "0,2"},
    {"0 2\t4", "0,2,4"},
    {"0 - 3", "0-3"},
    {"0-7 : 2", "0,2,4,6"},
    {"0-3\r\n", "0-3"},
    {"0\n2\n", "0,2"},
    {BOM "1", "1"},
    {"0" EN_DASH "3", "0-3"},
    {"0," NO_BREAK_SPACE "2", "0,2"},
    {"0x10", "4"},
    {"0X3", "0-1"},
    {"0xF0", "4-7"},
    {"0x0", ""},
    {"0x100000000", "32"},
    {"0x1,0x0", "32"},
    {"0x1,,0x5", "0,2,64"},
    {"0x1,00000000", "32"},
    {"mask:ff", "0-7"},
    {"mask:00000001,00000000\n", "32"},
    {"MASK:1,3", "0-1,32"},
    {"mask:0000,00000000,00000002", "1"},
    {"0007", "7"},
    {"0-7:2 / 4", "0-1,4-5"},
    {"0-7:0/4", ""},
    {"3-9:4/4", "3-9"},
    {"1-8191:99999999999999999999999", "1"},
    {BOM " Mask : F\r\n", "0-3"},
};

static const struct refusal {
    const char *text;
    int rc;
    size_t offset;
    const char *message;
} refused[] = {
    {"00000001,00000000", -EINVAL, 0, KERNEL_MASK_HINT},
    {"00000003", -EINVAL, 0, KERNEL_MASK_HINT},
    {"0000,00000000,00000002", -EINVAL, 5, KERNEL_MASK_HINT},
    {"0x1,0", -EINVAL, 4, "a list cannot follow a mask: each word needs 0x, or all 8 digits"},
    {"ff", -EINVAL, 0, DECIMAL_HINT},
    {"0x", -EINVAL, 2, "expected a hexadecimal digit, but the text ends"},
    {"0xg", -EINVAL, 2, "expected a hexadecimal digit, but found 'g'"},
    {"0xf...f", -EINVAL, 3, "expected a comma or the end of the mask, but found '.'"},
    {"mask:", -EINVAL, 5, "expected a hexadecimal digit, but the text ends"},
    {"1,0x2", -EINVAL, 2, "a mask cannot be part of a list"},
    {"0-7:0", -EINVAL, 4, "the stride must be at least 1"},
    {"0-7:", -EINVAL, 4, "expected a stride, as in 0-7:2, but the text ends"},
    {"0-7:-1", -EINVAL, 4, "expected a stride, as in 0-7:2, but found '-'"},
    {"0-7:2:3", -EINVAL, 5, "expected a comma, but found ':'"},
    {"0-7:5/4", -EINVAL, 4, "cannot use more CPUs than a group has: write USED/GROUP"},
    {"0-7:1/0", -EINVAL, 6, "the group size must be at least 1"},
    {"0:4", -EINVAL, 0, "a stride needs a range, as in 0-7:2"},
    {"7-0", -EINVAL, 0, "the range runs backwards: write 0-7"},
    {"3-1,5", -EINVAL, 0, "the range runs backwards: write 1-3"},
    {"0-", -EINVAL, 2, "expected the last CPU of the range, but the text ends"},
    {"-1", -EINVAL, 0, "expected a CPU number, but found '-'"},
    {"-", -EINVAL, 0, "expected a CPU number, but found '-'"},
    {"0--1", -EINVAL, 2, "expected the last CPU of the range, but found '-'"},
    {"1-2-3", -EINVAL, 3, "expected a comma, but found '-'"},
    {"abc", -EINVAL, 0, DECIMAL_HINT},
    {"1x,2", -EINVAL, 1, "expected a comma, but found 'x'"},
    {"1.5", -EINVAL, 1, "expected a comma, but found '.'"},
    {"0;1", -EINVAL, 1, "expected a comma, but found ';'"},
    {"{0,1}", -EINVAL, 0, "expected a CPU number, but found '{'"},
    {"8192", -ERANGE, 0, TOO_HIGH("8192")},
    {"0-2147483647", -ERANGE, 2, TOO_HIGH("2147483647")},
    {"4294967297", -ERANGE, 0, TOO_HIGH("4294967297")},
    {"99999999999999999999", -ERANGE, 0, TOO_HIGH("99999999999999999999")},
    {"18446744073709551617", -ERANGE, 0, TOO_HIGH("18446744073709551617")},
    {"1,123456789012345678901", -ERANGE, 2, TOO_HIGH("12345678901234567890...")},
    {"10000000", -ERANGE, 0, TOO_HIGH("10000000") " (write mask: before a kernel mask)"},
    {"00007", -EINVAL, 0, KERNEL_MASK_HINT},
    {"0-\n3", -EINVAL, 2, "expected the last CPU of the range, but the line ends"},
    {"0-7:2/", -EINVAL, 6, "expected a group size, as in 0-7:2/4, but the text ends"},
    {"1,\033[2J", -EINVAL, 2, "expected a CPU number, but found byte 0x1b"},
    {BOM "0\xe2\x80", -EINVAL, 4, "expected a comma, but found byte 0xe2"},
    {"0x1,0x100000000", -EINVAL, 6, "a word between commas has at most 8 digits"},
    {"0xff,", -EINVAL, 5, "a mask cannot end in a comma: drop it, or add 0x0"},
    {"0x1,,\r\n", -EINVAL, 7, "a mask cannot end in a comma: drop it, or add 0x0"},
    {"mask:1,,1", -EINVAL, 7, "expected a hexadecimal digit, but found ','"},
    {NULL, -EINVAL, 0, "no CPU set was given"},
};

static char long_text[FABOSD_CPUSET_INPUT_MAX + 2];

static void check_refused(const struct refusal *row)
{
    struct fabosd_cpuset set = cpus_of("77");
    struct fabosd_error err = {0};
    const int rc = fabosd_cpuset_parse(&set, row->text, &err);
    CHECK_STR(err.message, row->message);
    CHECK_EQ(err.offset, row->offset);
    CHECK_EQ(rc, row->rc);
    CHECK_EQ(fabosd_cpuset_parse(&set, row->text, NULL), row->rc);
    CHECK_CPUS(&set, "77");
}

TEST(good_texts_give_their_sets)
{
    for (size_t i = 0; i < COUNT(accepted); i++) {
        struct fabosd_cpuset set = cpus_of("77");
        (void)printf("%s\n", accepted[i].text);
        CHECK_OK(fabosd_cpuset_parse(&set, accepted[i].text, NULL));
        CHECK_CPUS(&set, accepted[i].list);
    }
}

TEST(bad_texts_give_cause_offset_and_message)
{
    for (size_t i = 0; i < COUNT(refused); i++)
        check_refused(&refused[i]);
}

/* `head`, then `count` times `unit`. */
static const char *repeated(const char *head, const char *unit, size_t count)
{
    char *end = stpcpy(long_text, head);
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, unit);
    return long_text;
}

TEST(masks_end_at_the_highest_cpu)
{
    static const char too_wide[] = "the mask is too wide: the highest CPU is 8191";
    check_refused(&(struct refusal){repeated("0x1", "0", 2048), -ERANGE, 2, too_wide});
    check_refused(&(struct refusal){repeated("mask:1", ",0", 256), -ERANGE, 5, too_wide});
    struct fabosd_cpuset set = cpus_of(repeated("0x0008", "0", 2047));
    CHECK_CPUS(&set, "8191");
    set = cpus_of(repeated("mask:0,80000000", ",0", 255));
    CHECK_CPUS(&set, "8191");
}

TEST(text_may_have_1_mib_and_no_more)
{
    const struct fabosd_cpuset set = cpus_of(repeated("5", " ", MIB - 1));
    CHECK_CPUS(&set, "5");
    check_refused(
        &(struct refusal){repeated("5", " ", MIB), -E2BIG, MIB, "the text is longer than 1 MiB"});
}

/* Quadratic work on any of these would take far longer than a test may. */
TEST(longest_texts_parse_in_linear_time)
{
    static const struct {
        const char *head, *unit;
        int count;
    } rows[] = {
        {"", "0-8191,", 8192}, {"", "0-8191:2,", 4096}, {"", "0-8191:64,", 128},
        {"1", ",", 1},         {"1", "\n", 1},          {"0x", "0", 0},
        {"0x0", ",,,,0x0", 0}, {"mask:0", ",0", 0},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        const size_t count = (size_t)test_rounds((int)((MIB - 8) / strlen(rows[i].unit)));
        const struct fabosd_cpuset set = cpus_of(repeated(rows[i].head, rows[i].unit, count));
        CHECK_EQ(fabosd_cpuset_count(&set), rows[i].count);
    }
}
