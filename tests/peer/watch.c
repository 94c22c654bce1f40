/* The contract of a handle on another process. */
#include "peer/common.h"

#include <fcntl.h>
#include <signal.h>

TEST(each_layer_offers_what_it_says)
{
    struct fabosd_peer *self = NULL;
    CHECK_EQ(fabosd_peer_open(&self, getpid()), layer_has("peer-watching") ? 0 : -ENOSYS);
    if (self != NULL && !layer_has("peer-copying")) {
        struct fabosd_error err;
        char byte = 0;
        CHECK_EQ(fabosd_peer_read(self, &byte, (uintptr_t)&byte, 1), -ENOSYS);
        CHECK_EQ(fabosd_peer_write(self, &byte, (uintptr_t)&byte, 1), -ENOSYS);
        CHECK_EQ(fabosd_peer_probe(self, &err), -ENOSYS);
    }
    fabosd_peer_close(self);
}

TEST(death_is_reported_to_a_pollset_and_stays_so)
{
    const struct subject subject = subject_start(NULL);
    struct fabosd_pollset *set = NULL;
    struct fabosd_event event;
    skip_without_descriptor(&subject);
    CHECK_OK(fabosd_pollset_open(&set, NULL));
    CHECK_OK(fabosd_pollset_add(set, fabosd_peer_fd(subject.peer), FABOSD_IN, NULL));
    CHECK_EQ(fabosd_pollset_wait(set, &event, 1, 0), 0);
    CHECK_OK(kill(subject.pid, SIGKILL));
    CHECK_EQ(fabosd_pollset_wait(set, &event, 1, FABOSD_FOREVER), 1);
    CHECK(event.events & FABOSD_IN);
    CHECK_OK(fabosd_peer_wait(subject.peer, 0));
    child_kill(subject.pid); /* it was still there to reap */
    CHECK_EQ(fabosd_pollset_wait(set, &event, 1, 0), 1);
    CHECK_OK(fabosd_peer_wait(subject.peer, FABOSD_FOREVER));
    fabosd_pollset_close(set);
    subject_finish(&subject);
}

TEST(stopped_process_is_not_dead_and_the_wait_is_never_early)
{
    const struct subject subject = subject_start(NULL);
    CHECK_OK(kill(subject.pid, SIGSTOP));
    interrupt_every(FABOSD_MSEC(2));
    const int64_t start = fabosd_clock_ns();
    CHECK_EQ(fabosd_peer_wait(subject.peer, FABOSD_MSEC(20)), -ETIMEDOUT);
    CHECK(fabosd_clock_ns() - start >= FABOSD_MSEC(20));
    interrupt_every(0);
    subject_finish(&subject);
}

TEST(zombie_reaped_and_impossible_ids_do_not_open)
{
    const int before = count_open_fds();
    const struct subject subject = subject_start(NULL);
    struct fabosd_peer *peer = NULL;
    subject_kill(&subject);
    CHECK_EQ(fabosd_peer_open(&peer, subject.pid), -ESRCH);
    subject_finish(&subject);
    const pid_t ids[] = {subject.pid, 0, -1, INT32_MAX};
    for (size_t i = 0; i < COUNT(ids); i++)
        CHECK_EQ(fabosd_peer_open(&peer, ids[i]), -ESRCH);
    CHECK(peer == NULL);
    CHECK_EQ(count_open_fds(), before);
}

/* Where the descriptor is not inherited, a file takes its number first. */
static void close_inherited(void *peer)
{
    const int number = fabosd_peer_fd(peer);
    const bool inherited = fcntl(number, F_GETFD) >= 0;
    if (!inherited)
        CHECK_EQ(dup2(STDERR_FILENO, number), number);
    fabosd_peer_close(peer);
    CHECK_EQ(fcntl(number, F_GETFD) < 0, inherited);
}

TEST(forked_childs_close_harms_neither_process)
{
    const struct subject subject = subject_start(NULL);
    skip_without_descriptor(&subject);
    child_finish(child_start(close_inherited, subject.peer));
    CHECK_EQ(fabosd_peer_wait(subject.peer, 0), -ETIMEDOUT);
    CHECK_OK(kill(subject.pid, SIGKILL));
    CHECK_OK(fabosd_peer_wait(subject.peer, FABOSD_FOREVER));
    subject_finish(&subject);
}
