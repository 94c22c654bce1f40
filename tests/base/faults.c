/* Descriptors, files and condition variables when a call fails or falls short. */
#include "support/faults.h"
#include "base/scratch.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TEST(toggle_without_a_change_makes_one_call)
{
    const int fd = open("/dev/null", O_WRONLY);
    fault_count("fcntl");
    CHECK_OK(fabosd_fd_set_blocking(fd, true, NULL));
    CHECK_EQ(fault_stop(), 1);
}

TEST(failed_toggle_keeps_its_output)
{
    const int fd = open("/dev/null", O_WRONLY);
    bool was_blocking = false;
    fault_fail("fcntl", 1, 1, EPERM);
    CHECK_EQ(fabosd_fd_set_blocking(fd, false, &was_blocking), -EPERM);
    CHECK(!was_blocking);
}

TEST(readers_absorb_signals)
{
    static const char *const calls[] = {"open", "read"};
    const char *path = scratch_file(BYTES("42\n"));
    for (size_t i = 0; i < COUNT(calls); i++) {
        int64_t value = 0;
        fault_fail(calls[i], 0, 3, EINTR);
        CHECK_OK(fabosd_file_read_int(&value, NULL, path));
        CHECK(fault_stop() > 3 && value == 42);
    }
}

TEST(late_read_error_leaves_no_partial_text)
{
    const char *path = scratch_file(BYTES("abc\n"));
    const int fds = count_open_fds();
    for (size_t size = 4; size <= 5; size++) {
        char text[5];
        fault_fail("read", 1, 1, EIO);
        CHECK_EQ(fabosd_file_read(NULL, path, text, size), -EIO);
        CHECK_STR(text, "");
    }
    CHECK_EQ(count_open_fds(), fds);
}

static int feed;

static int feed_one_byte(const char *call, const char *path)
{
    static const char *rest = "one by one\n";
    (void)path;
    if (strcmp(call, "read") == 0)
        CHECK(*rest != '\0' ? write(feed, rest++, 1) == 1 : close(feed) == 0);
    return 0;
}

TEST(pipe_is_read_to_its_end)
{
    char name[16];
    char text[32];
    int ends[2];
    CHECK_OK(pipe(ends));
    feed = ends[1];
    (void)snprintf(name, sizeof name, "/dev/fd/%d", ends[0]);
    if (access(name, R_OK) != 0)
        test_skip("needs /dev/fd");
    fault_set_hook(feed_one_byte);
    CHECK_EQ(fabosd_file_read(NULL, name, text, sizeof text), 10);
    fault_stop();
    CHECK_STR(text, "one by one");
}

static int expected_fd;

static int check_close_on_exec(const char *call, const char *path)
{
    (void)path;
    if (strcmp(call, "read") == 0)
        CHECK_EQ(fcntl(expected_fd, F_GETFD), FD_CLOEXEC);
    return 0;
}

TEST(file_is_close_on_exec_while_it_is_read)
{
    char text[8];
    const char *path = scratch_file(BYTES("abc"));
    expected_fd = open(path, O_RDONLY);
    CHECK_OK(close(expected_fd));
    fault_set_hook(check_close_on_exec);
    CHECK_EQ(fabosd_file_read(NULL, path, text, sizeof text), 3);
    CHECK(fault_stop() > 1);
}

TEST(load_survives_each_failed_allocation)
{
    static const char zeros[10000];
    const char *path = scratch_file(zeros, sizeof zeros);
    const int fds = count_open_fds();
    char *data = NULL;
    ssize_t length = -ENOMEM;
    int skip = 0;
    for (; length == -ENOMEM; skip++) {
        CHECK(data == NULL);
        fault_fail("realloc", skip, 1, ENOMEM);
        length = fabosd_file_load(&data, NULL, path, MIB);
    }
    fault_stop();
    free(data);
    CHECK(skip > 2 && length == sizeof zeros);
    CHECK_EQ(count_open_fds(), fds);
}

TEST(cond_without_memory_is_enomem)
{
    struct fabosd_cond *cond = NULL;
    fault_fail("calloc", 0, 1, ENOMEM);
    CHECK_EQ(fabosd_cond_open(&cond), -ENOMEM);
    CHECK(cond == NULL);
}
