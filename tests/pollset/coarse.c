/* The epoll backend where epoll_pwait2 is lacking or filtered. */
#include "pollset/fixture.h"

#include <string.h>
#include <sys/syscall.h>

static int refusal;
static int refused;

/* This suite links the library's syscall() here, which it uses for nothing else in a pollset. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's name */
long __wrap_syscall(long number, ...)
{
    (void)number;
    refused++;
    errno = refusal;
    return -1;
}

static void count_mentions(void *count, enum fabosd_log_level level, const char *message)
{
    *(int *)count += level == FABOSD_LOG_INFO && strstr(message, "epoll_pwait2") != NULL;
}

TEST(timeouts_fall_back_to_milliseconds_once_and_say_so)
{
#ifndef SYS_epoll_pwait2
    test_skip("the C library does not know epoll_pwait2");
#endif
    int mentions = 0;
    const struct fabosd_logger logger = {count_mentions, &mentions, FABOSD_LOG_INFO};
    fabosd_log_set(&logger);
    static const int refusals[] = {ENOSYS, EPERM};
    for (int i = 0; i < (int)COUNT(refusals); i++) {
        struct fabosd_pollset *set = open_set();
        refusal = refusals[i];
        const int fd = open_readable_pair().near;
        watch(set, fd, FABOSD_IN);
        expect_only(set, fd, FABOSD_IN);
        take_byte(fd);
        expect_quiet(set);
        CHECK_EQ(refused, i + 1);
        CHECK_EQ(mentions, i + 1);
        fabosd_pollset_close(set);
    }
    fabosd_log_set(NULL);
}
