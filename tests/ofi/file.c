#include "base/scratch.h"

#include <fabosd-ofi.h>

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

TEST(blocking_toggles_and_other_flags_stay)
{
    const int fd = open(scratch_file(BYTES("")), O_WRONLY | O_APPEND);
    CHECK_OK(fi_fd_nonblock(fd));
    CHECK_EQ(fcntl(fd, F_GETFL) & (O_APPEND | O_NONBLOCK), O_APPEND | O_NONBLOCK);
    CHECK_OK(fi_fd_block(fd));
    CHECK_EQ(fcntl(fd, F_GETFL) & (O_APPEND | O_NONBLOCK), O_APPEND);
    CHECK_OK(close(fd));
    CHECK_EQ(fi_fd_nonblock(-1), -EBADF);
    CHECK_EQ(fi_fd_block(-1), -EBADF);
}

static void check_read(const char *content, size_t size, const char *expected)
{
    char buf[16];
    memset(buf, '#', sizeof buf);
    CHECK_EQ(fi_read_file("/", scratch_file(content, strlen(content)) + 1, buf, size),
             strlen(expected));
    CHECK_STR(buf, expected);
    CHECK_EQ(buf[size], '#');
}

TEST(text_is_terminated_and_loses_one_newline)
{
    check_read("abc\n", 8, "abc");
    check_read("abc", 8, "abc");
    check_read("a\nb\n\n", 8, "a\nb\n");
    check_read("\n", 8, "");
    check_read("", 8, "");
    check_read("abc\n", 4, "abc");
}

TEST(long_file_gives_its_start)
{
    check_read("abcdefghijklmnopqrstuvwxyz\n", 8, "abcdefg");
    check_read("abcd", 4, "abc");
    check_read("abcd", 1, "");
    char buf[8];
    CHECK_EQ(fi_read_file("/dev", "zero", buf, sizeof buf), 7);
}

static void check_read_fails(const char *dir, const char *file, int error)
{
    char buf[8] = "old";
    CHECK_EQ(fi_read_file(dir, file, buf, sizeof buf), -1);
    CHECK_EQ(errno, error);
    CHECK_STR(buf, "");
}

TEST(failed_read_is_minus_one_with_errno)
{
    char dir[PATH_MAX] = {0};
    memset(dir, '/', sizeof dir - 1);
    check_read_fails(dir, "dev/null", ENAMETOOLONG);
    check_read_fails("/dev", "fabosd-absent", ENOENT);
    CHECK_EQ(fi_read_file("/dev", "null", dir, 0), -1);
    CHECK_EQ(errno, EOVERFLOW);
    CHECK_EQ(dir[0], '/');
}
