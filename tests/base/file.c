/* Reading small files. */
#include "base/scratch.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static char big[FABOSD_CPUSET_INPUT_MAX + 1];

TEST(file_without_a_final_newline_is_terminated)
{
    char text[8] = "#######";
    CHECK_EQ(fabosd_file_read(NULL, scratch_file(BYTES("abc")), text, sizeof text), 3);
    CHECK_STR(text, "abc");
}

TEST(text_loses_one_line_end_and_is_never_cut)
{
    static const struct {
        const char *data;
        size_t size;
        const char *text;
    } rows[] = {
        {BYTES(""), ""},
        {BYTES("\n"), ""},
        {BYTES("abc\n"), "abc"},
        {BYTES("abc\r\n"), "abc"},
        {BYTES("abc\0"), "abc"},
        {BYTES("abc\n\0"), "abc"},
        {BYTES("abc\0\n"), "abc"},
        {BYTES("abc\r\n\0"), "abc"},
        {BYTES("abc\n\n"), "abc\n"},
        {BYTES(" a\r"), " a\r"},
        {BYTES("first line\nsecond line\n"), "first line\nsecond line"},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        const char *path = scratch_file(rows[i].data, rows[i].size);
        const size_t length = strlen(rows[i].text);
        for (size_t size = 0; size < length + 6; size++) {
            char text[32];
            memset(text, '#', sizeof text);
            const ssize_t result = fabosd_file_read(NULL, path, text, size);
            CHECK_EQ(result, size > length ? (ssize_t)length : -EOVERFLOW);
            CHECK_EQ(text[size], '#');
            if (size > 0)
                CHECK_STR(text, size > length ? rows[i].text : "");
        }
    }
}

TEST(directory_and_name_are_joined)
{
    char text[8];
    const char *name = strrchr(scratch_file(BYTES("abc")), '/') + 1;
    CHECK_EQ(fabosd_file_read("/tmp", name, text, sizeof text), 3);
    CHECK_EQ(fabosd_file_read("/tmp/", name, text, sizeof text), 3);
}

static void check_every_reader_fails(const char *dir, const char *name, int error)
{
    char text[8] = "stale";
    int64_t number = 77;
    struct fabosd_cpuset set = cpus_of("77");
    char *data = text;
    const int fds = count_open_fds();
    CHECK_EQ(fabosd_file_read(dir, name, text, sizeof text), error);
    CHECK_EQ(fabosd_file_read_int(&number, dir, name), error);
    CHECK_EQ(fabosd_file_read_cpuset(&set, dir, name), error);
    CHECK_EQ(fabosd_file_load(&data, dir, name, 100), error);
    CHECK(text[0] == '\0' && number == 77 && data == text);
    CHECK_CPUS(&set, "77");
    CHECK_EQ(count_open_fds(), fds);
}

TEST(readers_fail_with_the_real_cause)
{
    const char *path = scratch_file(BYTES("1"));
    memset(big, 'x', PATH_MAX);
    check_every_reader_fails("/tmp", "fabosd-no-such-file", -ENOENT);
    check_every_reader_fails(path, "below", -ENOTDIR);
    check_every_reader_fails(NULL, "/tmp", -EISDIR);
    check_every_reader_fails(big, "name", -ENAMETOOLONG);
    check_every_reader_fails("/tmp", NULL, -EINVAL);
}

TEST(integers_are_decimal_or_hexadecimal)
{
    static const struct {
        const char *data;
        size_t size;
        int rc;
        int64_t value;
    } rows[] = {
        {BYTES("42\n"), 0, 42},
        {BYTES("-1"), 0, -1},
        {BYTES(" \t+010 \r\n\n"), 0, 10},
        {BYTES("08"), 0, 8},
        {BYTES("0x1f\n"), 0, 31},
        {BYTES("-0X1F"), 0, -31},
        {BYTES("\xef\xbb\xbf"
               "7"),
         0, 7},
        {BYTES("\f0x10\v"), 0, 16},
        {BYTES("9223372036854775807"), 0, INT64_MAX},
        {BYTES("-9223372036854775808"), 0, INT64_MIN},
        {BYTES("9223372036854775808"), -ERANGE, 77},
        {BYTES("0xffffffffffffffff"), -ERANGE, 77},
        {BYTES(""), -EINVAL, 77},
        {BYTES(" \n"), -EINVAL, 77},
        {BYTES("max"), -EINVAL, 77},
        {BYTES("0x"), -EINVAL, 77},
        {BYTES("- 1"), -EINVAL, 77},
        {BYTES("1 2"), -EINVAL, 77},
        {BYTES("4 kB"), -EINVAL, 77},
        {BYTES("1\0"
               "2"),
         -EINVAL, 77},
    };
    for (size_t i = 0; i < COUNT(rows); i++) {
        int64_t value = 77;
        const int rc = fabosd_file_read_int(&value, NULL, scratch_file(rows[i].data, rows[i].size));
        CHECK_EQ(value, rows[i].value);
        CHECK_EQ(rc, rows[i].rc);
    }
}

TEST(integer_has_fewer_than_128_bytes)
{
    int64_t value = 77;
    memset(big, '0', 128);
    CHECK_EQ(fabosd_file_read_int(&value, NULL, scratch_file(big, 128)), -EOVERFLOW);
    CHECK_OK(fabosd_file_read_int(&value, NULL, scratch_file(big, 127)));
    CHECK_EQ(value, 0);
}

TEST(cpu_set_file_follows_the_parser)
{
    struct fabosd_cpuset set;
    CHECK_OK(fabosd_file_read_cpuset(&set, NULL, scratch_file(BYTES("\n"))));
    CHECK_CPUS(&set, "");
    CHECK_OK(fabosd_file_read_cpuset(&set, NULL, scratch_file(BYTES("0-3,8\n\0"))));
    CHECK_EQ(fabosd_file_read_cpuset(&set, NULL, scratch_file(BYTES("1\0,2"))), -EINVAL);
    CHECK_EQ(fabosd_file_read_cpuset(&set, NULL, scratch_file(BYTES("7-0"))), -EINVAL);
    CHECK_EQ(fabosd_file_read_cpuset(&set, NULL, scratch_file(BYTES("8192"))), -ERANGE);
    memset(big, ' ', sizeof big);
    CHECK_EQ(fabosd_file_read_cpuset(&set, NULL, scratch_file(big, MIB + 1)), -E2BIG);
    CHECK_CPUS(&set, "0-3,8");
    big[MIB - 1] = '5';
    CHECK_OK(fabosd_file_read_cpuset(&set, NULL, scratch_file(big, MIB)));
    CHECK_CPUS(&set, "5");
}

TEST(load_gives_every_byte_up_to_its_limit)
{
    static const size_t sizes[] = {0, 1, 4095, 4096, 4097, 8192, 100000};
    for (size_t i = 0; i < 100000; i++)
        big[i] = (char)(i % 11);
    for (size_t i = 0; i < COUNT(sizes); i++) {
        const size_t limits[] = {sizes[i], sizes[i] + 1, SIZE_MAX};
        const char *path = scratch_file(big, sizes[i]);
        char *data = NULL;
        if (sizes[i] > 0)
            CHECK_EQ(fabosd_file_load(&data, NULL, path, sizes[i] - 1), -EFBIG);
        for (size_t k = 0; k < COUNT(limits); k++) {
            CHECK_EQ(fabosd_file_load(&data, NULL, path, limits[k]), sizes[i]);
            CHECK(memcmp(data, big, sizes[i]) == 0 && data[sizes[i]] == '\0');
            free(data);
        }
    }
}

TEST(endless_file_ends_at_the_limit)
{
    char text[16];
    char *data = NULL;
    CHECK_EQ(fabosd_file_read("/dev", "zero", text, sizeof text), -EOVERFLOW);
    CHECK_EQ(fabosd_file_load(&data, "/dev", "zero", 10000), -EFBIG);
}
