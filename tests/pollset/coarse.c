/* The epoll backend where epoll_pwait2 is lacking or filtered. */
#include "pollset/fixture.h"

#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>

static int refusal = ENOSYS;
static int refused;
static int64_t asked_ns; /* all the sleep that the kernel was asked for */

/* This suite links the library's syscall() here, which it uses for nothing else in a pollset. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
long __wrap_syscall(long number, ...)
{
    (void)number;
    refused++;
    errno = refusal;
    return -1;
}

int __real_epoll_wait(int fd, struct epoll_event *events, int max, int timeout_ms);
int __wrap_epoll_wait(int fd, struct epoll_event *events, int max, int timeout_ms)
{
    asked_ns += FABOSD_MSEC(timeout_ms);
    return __real_epoll_wait(fd, events, max, timeout_ms);
}

int __real_ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                 const void *mask);
int __wrap_ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const void *mask)
{
    asked_ns += FABOSD_MSEC(1000) * timeout->tv_sec + timeout->tv_nsec;
    return __real_ppoll(fds, count, timeout, mask);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void count_mentions(void *count, enum fabosd_log_level level, const char *message)
{
    *(int *)count += level == FABOSD_LOG_INFO && strstr(message, "epoll_pwait2") != NULL;
}

TEST(timeouts_fall_back_once_and_say_so)
{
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

static void wait_out(struct fabosd_pollset *set, int64_t timeout_ns)
{
    struct fabosd_event event;
    const int64_t start = fabosd_clock_ns();
    CHECK_EQ(fabosd_pollset_wait(set, &event, 1, timeout_ns), 0);
    CHECK(fabosd_clock_ns() - start >= timeout_ns);
}

TEST(timeouts_are_not_rounded_up_to_milliseconds)
{
    static const int64_t timeouts[] = {1, 50000, 999999, 1000000, 1050000, 3500000};
    struct fabosd_pollset *set = open_set();
    for (size_t i = 0; i < COUNT(timeouts); i++) {
        asked_ns = 0;
        wait_out(set, timeouts[i]);
        CHECK(asked_ns <= timeouts[i]);
    }
    fabosd_pollset_close(set);
}

TEST(short_timeout_holds_at_a_descriptor_limit_of_zero)
{
    struct fabosd_pollset *set = open_set();
    struct rlimit limit;
    CHECK_OK(getrlimit(RLIMIT_NOFILE, &limit));
    CHECK_OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max}));
    wait_out(set, 900000);
    CHECK_OK(setrlimit(RLIMIT_NOFILE, &limit));
    fabosd_pollset_close(set);
}
