/* uffd's thread, ring and descriptor. */
#include "memmon/kernel.h"
#include "memmon/support.h"
#include "support/machine.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    RING_SIZE = 4096
};

static void drop(char *page, int times)
{
    while (times-- > 0)
        CHECK_OK(madvise(page, PAGE, MADV_DONTNEED));
}

TEST(slow_handle_overflows_alone_and_loses_nothing)
{
    struct fabosd_memmon *quick = open_monitor();
    struct fabosd_memmon *just_in_time = open_monitor();
    struct fabosd_memmon *slow = open_monitor();
    char *pages = map_pages(3);
    char *kept = pages + PAGE;
    char *noise = pages + 2 * PAGE;
    CHECK_OK(fabosd_memmon_watch(quick, kept, 1));
    CHECK_OK(fabosd_memmon_watch(just_in_time, pages, 1));
    CHECK_OK(fabosd_memmon_watch(slow, pages, 1));
    CHECK_OK(fabosd_memmon_watch(slow, kept, 1));

    release(slow, pages, PAGE);
    drop(noise, RING_SIZE - 1);
    CHECK_REPORTS(just_in_time, pages, 1);
    CHECK_QUIET(quick);
    drop(noise, 1);
    CHECK_REPORTS(slow, NULL, SIZE_MAX);
    CHECK_EQ(fabosd_memmon_unwatch(slow, kept, 1), -ENOENT);

    CHECK_OK(fabosd_memmon_watch(slow, pages, 1));
    release(slow, pages, 2 * PAGE);
    CHECK_REPORTS(slow, pages, 1);
    CHECK_REPORTS(quick, kept, 1);
    fabosd_memmon_close(slow);
    fabosd_memmon_close(just_in_time);
    fabosd_memmon_close(quick);
}

static void *drop_often(void *page)
{
    drop(page, 50);
    return NULL;
}

static void wait_for_releases(void *page, void *addr, size_t size)
{
    pthread_t thread;
    (void)addr;
    (void)size;
    CHECK_OK(pthread_create(&thread, NULL, drop_often, page));
    CHECK_OK(pthread_join(thread, NULL));
}

TEST(stalled_callback_blocks_no_release)
{
    struct fabosd_memmon *mon = open_monitor();
    char *pages = map_pages(2);
    CHECK_OK(fabosd_memmon_watch(mon, pages, 1));
    CHECK_OK(fabosd_memmon_watch(mon, pages + PAGE, 1));
    CHECK_OK(fabosd_memmon_report(mon, pages, 1));
    CHECK_EQ(fabosd_memmon_drain(mon, wait_for_releases, pages + PAGE), 1);
    CHECK_REPORTS(mon, pages + PAGE, 1);
    fabosd_memmon_close(mon);
}

/* The reader's stack and ring are among them. */
TEST(every_mapping_of_the_process_can_be_watched_at_once)
{
    struct fabosd_memmon *mon = open_backend(FABOSD_MEMMON_UFFD, FABOSD_MEMMON_SHARED);
    char *page = map_pages(1);
    char *text = NULL;
    CHECK(fabosd_file_load(&text, "/proc/self", "maps", 16 * MIB) > 0);
    int watched = 0;
    for (const char *line = text; *line != '\0'; line = strchr(line, '\n') + 1) {
        void *start = NULL;
        CHECK_EQ(sscanf(line, "%p", &start), 1);
        const int rc = fabosd_memmon_watch(mon, start, 1);
        CHECK(rc == 0 || rc == -ENOTSUP || rc == -EFAULT);
        watched += rc == 0;
    }
    free(text);
    CHECK(watched > 4);
    drop(page, 50);
    const struct reports reports = drained(mon);
    CHECK_EQ(times_reported(&reports, page, 1), 1);
    fabosd_memmon_close(mon);
}

static atomic_bool done;

static void *drop_until_done(void *page)
{
    while (!done)
        drop(page, 1);
    return NULL;
}

TEST(last_close_frees_releases_in_flight)
{
    pthread_t threads[3];
    char *page = map_pages(1);
    fabosd_memmon_close(open_monitor());
    const int fds = count_open_fds();
    for (size_t i = 0; i < COUNT(threads); i++)
        CHECK_OK(pthread_create(&threads[i], NULL, drop_until_done, page));
    for (int round = test_rounds(10); round > 0; round--) {
        struct fabosd_memmon *mon = open_monitor();
        CHECK_OK(fabosd_memmon_watch(mon, page, 1));
        while (!fabosd_memmon_changed(mon))
            (void)sched_yield();
        fabosd_memmon_close(mon);
    }
    done = true;
    for (size_t i = 0; i < COUNT(threads); i++)
        CHECK_OK(pthread_join(threads[i], NULL));
    CHECK_EQ(count_open_fds(), fds);
}

static void linger(void *ends)
{
    char byte;
    CHECK_OK(close(((int *)ends)[1]));
    CHECK_EQ(read(((int *)ends)[0], &byte, 1), 0);
}

TEST(living_child_does_not_block_releases_after_close)
{
    int ends[2];
    struct fabosd_memmon *mon = open_monitor();
    char *page = map_pages(1);
    CHECK_OK(fabosd_memmon_watch(mon, page, 1));
    CHECK_OK(pipe(ends));
    const pid_t child = child_start(linger, ends);
    fabosd_memmon_close(mon);
    CHECK_OK(munmap(page, PAGE));
    CHECK_OK(close(ends[1]));
    child_finish(child);
}

static void *reopen_until_done(void *page)
{
    while (!done) {
        struct fabosd_memmon *mon = open_monitor();
        const int rc = fabosd_memmon_watch(mon, page, 1);
        /* A child that has yet to run still holds the last descriptor. */
        CHECK(rc == 0 || rc == -EBUSY);
        fabosd_memmon_close(mon);
    }
    return NULL;
}

static int find_userfaultfd(void)
{
    for (int fd = 0; fd < 32; fd++) {
        char path[32];
        char target[64] = "";
        (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
        if (readlink(path, target, sizeof target - 1) > 0 && strstr(target, "userfaultfd") != NULL)
            return fd;
    }
    return -1;
}

static void check_no_userfaultfd(void *arg)
{
    (void)arg;
    CHECK_EQ(find_userfaultfd(), -1);
}

TEST(fork_during_open_and_close_inherits_no_userfaultfd)
{
    pthread_t thread;
    fabosd_memmon_close(open_monitor());
    CHECK_OK(pthread_create(&thread, NULL, reopen_until_done, map_pages(1)));
    for (int round = test_rounds(40); round > 0; round--)
        child_finish(child_start(check_no_userfaultfd, NULL));
    done = true;
    CHECK_OK(pthread_join(thread, NULL));
}

TEST(descriptors_are_close_on_exec_and_clear_of_stdio)
{
    bool was_open[64];
    CHECK_OK(close(STDIN_FILENO));
    for (int fd = 0; fd < (int)COUNT(was_open); fd++)
        was_open[fd] = fcntl(fd, F_GETFD) >= 0;
    struct fabosd_memmon *first = open_monitor();
    struct fabosd_memmon *second = open_monitor();
    CHECK_OK(fabosd_memmon_watch(second, map_pages(1), 1));
    int opened = 0;
    for (int fd = 0; fd < (int)COUNT(was_open); fd++) {
        const int flags = fcntl(fd, F_GETFD);
        if (flags >= 0 && !was_open[fd]) {
            CHECK(fd > STDERR_FILENO && (flags & FD_CLOEXEC));
            opened++;
        }
    }
    CHECK_EQ(opened, 2);
    fabosd_memmon_close(second);
    fabosd_memmon_close(first);
}

TEST(reader_takes_no_signal)
{
    sigset_t set;
    int number = 0;
    struct fabosd_memmon *mon = open_monitor();
    CHECK(sigemptyset(&set) == 0 && sigaddset(&set, SIGUSR1) == 0);
    CHECK_OK(pthread_sigmask(SIG_BLOCK, &set, NULL));
    CHECK_OK(kill(getpid(), SIGUSR1));
    fabosd_memmon_close(mon);
    CHECK_OK(sigwait(&set, &number));
}

TEST(closed_descriptor_ends_all_watches_and_is_refused_for_good)
{
    struct fabosd_memmon *mon = open_monitor();
    char *page = map_pages(1);
    CHECK_OK(fabosd_memmon_watch(mon, page, 1));
    CHECK_OK(close(find_userfaultfd()));
    struct reports reports = {0};
    for (int i = 0; i < 2; i++) {
        CHECK_EQ(fabosd_memmon_drain(mon, note_report, &reports), -EBADF);
        CHECK_EQ(fabosd_memmon_watch(mon, page, 1), -EBADF);
    }
    CHECK(reports.count == 1 && times_reported(&reports, NULL, SIZE_MAX) == 1);
    CHECK_OK(munmap(page, PAGE));
    fabosd_memmon_close(mon);
}

TEST(blind_backend_does_not_open_again_until_its_handles_are_closed)
{
    const struct fabosd_memmon_opts opts = {.backend = FABOSD_MEMMON_UFFD};
    struct fabosd_memmon *first = open_monitor();
    struct fabosd_memmon *second = NULL;
    CHECK_OK(close(find_userfaultfd()));
    CHECK_EQ(fabosd_memmon_open(&second, &opts), -ENOTSUP);
    fabosd_memmon_close(first);
    CHECK_OK(fabosd_memmon_open(&second, &opts));
    fabosd_memmon_close(second);
}

static struct fabosd_memmon *left_open;

/* It is registered first, and so runs last, as a leak checker's does. */
static void check_late_in_exit(void)
{
    struct reports reports = {0};
    if (find_userfaultfd() != -1 || fabosd_memmon_drain(left_open, note_report, &reports) != -EBADF)
        _exit(EXIT_FAILURE);
}

TEST(exit_ends_the_reader_while_a_thread_releases)
{
    pthread_t thread;
    char *page = map_pages(1);
    CHECK_OK(atexit(check_late_in_exit));
    left_open = open_monitor();
    CHECK_OK(fabosd_memmon_watch(left_open, page, 1));
    CHECK_OK(pthread_create(&thread, NULL, drop_until_done, page));
    CHECK_OK(pthread_detach(thread));
    while (!fabosd_memmon_changed(left_open))
        (void)sched_yield();
}

TEST(kernel_that_hides_releases_in_flight_is_refused)
{
    struct fabosd_memmon *mon = NULL;
    fabosd_memmon_close(open_monitor());
    const int fds = count_open_fds();
    probe_is_blind = true;
    CHECK_EQ(fabosd_memmon_open(&mon, &(struct fabosd_memmon_opts){.backend = FABOSD_MEMMON_UFFD}),
             -ENOTSUP);
    CHECK_EQ(count_open_fds(), fds);
}

TEST(seccomp_denial_is_the_cause_only_when_required)
{
    struct fabosd_memmon *mon = NULL;
    refuse_call(SYS_userfaultfd, EPERM);
    CHECK_EQ(fabosd_memmon_open(&mon, NULL), -ENOTSUP);
    CHECK_OK(setenv("FABOSD_MEMMON_UFFD", "on", 1));
    CHECK_EQ(fabosd_memmon_open(&mon, NULL), -EPERM);
}
